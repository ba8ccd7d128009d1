"""Numbers written with a decimal point or a decimal comma, and perhaps grouped in thousands."""

import re
from collections.abc import Iterable, Mapping

DECIMAL_MARKS = (".", ",")

_SPACERS = " '’"
_TO_ASCII = str.maketrans("０１２３４５６７８９．，＋－−–", "0123456789.,+---")


def _grammar(decimal: str, grouping: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<mark>[{grouping}{_SPACERS}])\d{{3}}(?:(?P=mark)\d{{3}})*"
    plain = rf"(?:\d+(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?"
    return re.compile(rf"[+-]?(?:{plain}|{grouped}(?:[{decimal}]\d*)?)", re.ASCII)


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}
_TO_PYTHON = {
    ".": str.maketrans("", "", "," + _SPACERS),
    ",": str.maketrans(",", ".", "." + _SPACERS),
}
# $12, 12 kg, 12%, (12), 12-, <12, USD 12.50: meant as numbers, but not safe to read as such.
_DRESSED_NUMBER = re.compile(
    r"[-+(<>~=\"'$€£¥₹ ]{0,4}(?:(?:USD|EUR|GBP|CHF|JPY|R\$) ?)?[-+]?[.,]?\d[\d.,'\s]{0,30}"
    r"(?:[^\W\d_]|[-%‰°$€£¥₹/²³)\"*.]){0,12}"
)

_DOTTED_PARTS = re.compile(r"\d{1,4}\.\d{1,2}\.\d{1,4}\.?(?: .*)?")  # a date or a version
# <25, 2nd, 4G: the names of classes. K, M and B are thousands, millions and billions.
_CLASS_NAME = re.compile(r"[<>].*|\d+(?:st|nd|rd|th)|\d[A-JN-Z]")
_MOST_CLASSES = 12


def to_python(cell: str, decimal: str) -> str | None:
    """The cell as `float` reads it, or None if it is no number under this decimal mark."""
    if not cell.isascii():
        cell = cell.translate(_TO_ASCII)
    return cell.translate(_TO_PYTHON[decimal]) if _GRAMMARS[decimal].fullmatch(cell) else None


def is_number(cell: str) -> bool:
    """Whether the cell is a number under either decimal mark."""
    return any(to_python(cell, mark) for mark in DECIMAL_MARKS)


def resembles_number(cell: str) -> bool:
    """Whether the cell is a number, perhaps with a unit or a sign that is not read."""
    return is_number(cell) or bool(
        _DRESSED_NUMBER.fullmatch(cell) and not _DOTTED_PARTS.fullmatch(cell)
    )


def meant_as_numbers(counts: Mapping[str, int]) -> bool:
    """Whether a column holds amounts, well or badly written, given how often each cell occurs.

    It does if half of its cells resemble numbers. But a few kinds of such cell, with no plain
    number and beside a word or a bound, are labels: control, 5mg and 10mg.
    """
    alike = [cell for cell in counts if resembles_number(cell)]
    if 2 * sum(counts[cell] for cell in alike) < sum(counts.values()):
        return False
    if len(alike) > _MOST_CLASSES or any(map(is_number, alike)):
        return True
    return len(alike) == len(counts) and not any(map(_CLASS_NAME.fullmatch, alike))


def required_mark(cell: str) -> str | None:
    """The decimal mark of a number that can be read in only one way."""
    marks = [mark for mark in DECIMAL_MARKS if to_python(cell, mark)]
    return marks[0] if len(marks) == 1 else None


def customary_mark(separator: str, cells: Iterable[str]) -> dict[str, str]:
    """For cells like 1.234 and 1,234: the decimal mark of the file, by the sign in the cell.

    The file's other numbers decide, unless they contradict each other or its separator: a column
    of versions or of lists looks like evidence, too. Only 1.234 between commas needs none.
    """
    evidence = {mark for cell in cells if (mark := required_mark(cell))}
    unusual = {",": ",", ";": "."}.get(separator)
    if len(evidence) == 1 and unusual not in evidence:
        return dict.fromkeys(DECIMAL_MARKS, evidence.pop())
    return {".": "."} if separator == "," and evidence != {","} else {}
