"""The levels of a categorical column, and which of them a value stands for."""

import datetime
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from anyglm._base.extras import require
from anyglm._base.messages import quote, quote_all

Level: TypeAlias = str | int | float | bool


def as_level(value: Any) -> Any:
    """A value in the plain form that is shown and saved. A date is its ISO text."""
    if isinstance(value, np.float32 | np.float16):
        return float(str(value))  # its shortest digits, so that 0.1 stays 0.1
    if isinstance(value, np.datetime64):
        value = require("pandas", "data").Timestamp(value)
    if isinstance(value, datetime.date) and value == value:
        return str(value).removesuffix(" 00:00:00")
    return value.item() if isinstance(value, np.generic) else value


def positions(values: Iterable[Any], levels: Sequence[Level]) -> list[int]:
    """The position of each value among the levels, or -1."""
    known: dict[Any, int] = {}
    for at, level in enumerate(levels):
        # A fraction, as a level or as a cell, may have passed through single precision.
        if isinstance(level, float) and level % 1 and 1e-30 < abs(level) < 1e30:
            for form in (float(np.float32(level)), as_level(np.float32(level))):
                known[form] = at if known.get(form, at) == at else -1
    known |= {level: at for at, level in enumerate(levels)}
    return [
        known.get(as_level(value), -1) if isinstance(value, Hashable) else -1 for value in values
    ]


def checked_levels(name: str, declared: Iterable[Any]) -> list[Level]:
    """One column's levels as a list of plain values."""
    if isinstance(declared, str | set | frozenset) or not isinstance(declared, Iterable):
        raise TypeError(f"levels[{name!r}] must be a list, with the reference level first")
    levels = [as_level(level) for level in declared]
    for level in levels:
        if not isinstance(level, str | int | float) or level != level:
            raise ValueError(
                f"levels[{name!r}] has {level!r}, which is neither text nor a number nor a date"
            )
    if len(levels) < 2:
        raise ValueError(
            f"column {quote(name)} needs at least two levels, got [{quote_all(levels)}]"
        )
    if min(len(set(levels)), len(set(map(str, levels)))) < len(levels):
        raise ValueError(f"levels[{name!r}] repeats a level: {quote_all(levels)}")
    return levels
