"""The blocks of a table: their labels, and their order in time."""

import re
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from anyglm._base.extras import require
from anyglm._base.messages import quote
from anyglm.inference.columns import Columns
from anyglm.inference.levels import as_level
from anyglm.tables.totals import TOTALS_LABEL

Label: TypeAlias = str | int | float

_TIME = re.compile(r"(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d.*)")
_TOTAL = re.compile(f"{TOTALS_LABEL}|all$", re.IGNORECASE)
_DAY_AND_MONTH = re.compile(r"(\d\d?)[-/. ]+(\d\d?)[-/. ]+((?:19|20)?\d\d)(?![-/.\d])(.*)")
_HAS_YEAR = re.compile(r"\b(?:19|20)\d\d|^\d\d?[- ][A-Za-z]{3}[- ]\d\d\b")


def read_blocks(columns: Columns, name: str) -> tuple[list[Label], NDArray[np.intp]]:
    """The labels in order, and each row's position among them.

    Numbers and dates are sorted. Other labels keep the order in which they first appear.
    """
    found, distinct = columns.factorize(name)
    labels = [_label(cell) for cell in distinct]
    words = {x for x in labels if isinstance(x, str) and _TOTAL.match(x)}
    if not all(x in words or re.search(r"\d", str(x)) for x in labels):
        words = {x for x in words if "total" in x.lower()}  # among words, "average" is one more
    columns.refuse(
        np.array([label in words for label in labels], dtype=bool)[found],
        lambda row: (
            f"the block {quote(labels[found[row]])} marks a row of totals, so its units would "
            "count twice; delete every such row"
        ),
    )
    ordered = list(dict.fromkeys(labels))
    texts = [label for label in ordered if isinstance(label, str)]
    if not texts:
        ordered.sort()
    elif len(texts) == len(ordered):
        ordered = [texts[position] for position in _order_in_time(name, texts)]
    positions = {label: position for position, label in enumerate(ordered)}
    return ordered, np.array([positions[label] for label in labels], dtype=np.intp)[found]


def _order_in_time(name: str, texts: list[str]) -> Sequence[int]:
    """Read 3/4/2025 both ways. The readings that suit every label must agree on the order."""
    orders = []
    for dates in dict.fromkeys(_year_first(texts, day_first) for day_first in (False, True)):
        if all(map(_HAS_YEAR.search, dates)):
            times = require("pandas", "data").to_datetime(
                list(dates), format="mixed", errors="coerce", utc=True
            )
            if not times.hasnans:
                orders.append(times.argsort(kind="stable").tolist())
    for one, other in zip(*orders, strict=True) if len(orders) == 2 else ():
        if one != other:
            raise ValueError(
                f"column {quote(name)}: whether {quote(texts[one])} comes before "
                f"{quote(texts[other])} depends on whether the day or the month is written first; "
                "write the dates with the year first, as in 2025-03-15"
            )
    return orders[0] if orders else range(len(texts))


def _year_first(texts: list[str], day_first: bool) -> tuple[str, ...]:
    """The dates in ISO's order. One that has no such month becomes empty."""

    def rewritten(match: re.Match[str]) -> str:
        month, day, year, time = match.group(1 + day_first, 2 - day_first, 3, 4)
        return f"{('20' + year)[-4:]}-{month:0>2}-{day:0>2}{time}" * (int(month) <= 12)

    return tuple(rewritten(x) if (x := _DAY_AND_MONTH.fullmatch(text)) else text for text in texts)


def _label(cell: Any) -> Label:
    """One plain spelling, so that 3.0 is the block 3 and a timestamp the block of its date."""
    level = as_level(cell)
    if isinstance(level, float) and level.is_integer():
        return int(level)
    if isinstance(level, int | float):
        return level
    time = _TIME.fullmatch(str(level))
    return f"{time[1]} {time[2]}".removesuffix(" 00:00:00") if time else str(level)
