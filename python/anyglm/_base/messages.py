"""Users' values as they appear in error messages."""

from collections.abc import Sequence

_LONGEST_QUOTE = 60
_LONGEST_LIST = 12


def quote(value: object) -> str:
    """A value for a message: short, and with its control characters escaped."""
    if isinstance(value, str):
        text = str(value)  # NumPy's strings have a repr of their own
        return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")
    return str(value)


def quote_all(values: Sequence[object]) -> str:
    """The first few of many values, for a message."""
    shown = ", ".join(quote(value) for value in values[:_LONGEST_LIST])
    hidden = len(values) - _LONGEST_LIST
    return f"{shown} and {hidden} more" if hidden > 0 else shown
