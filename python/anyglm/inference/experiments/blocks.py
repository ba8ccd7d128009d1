"""The blocks of a table: their labels, and their order in time."""

import re
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from anyglm._base.extras import require
from anyglm.inference.regression.columns import Columns
from anyglm.inference.regression.levels import as_level

Label: TypeAlias = str | int | float

_TIME = re.compile(r"(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d.*)")


def read_blocks(columns: Columns, name: str) -> tuple[list[Label], NDArray[np.intp]]:
    """The labels in order, and each row's position among them.

    Numbers and dates are sorted. Other labels keep the order in which they first appear.
    """
    found, distinct = columns.factorize(name)
    labels = [_label(cell) for cell in distinct]
    ordered = list(dict.fromkeys(labels))
    if not any(isinstance(label, str) for label in ordered):
        ordered.sort()
    elif all(isinstance(label, str) for label in ordered):
        times = require("pandas", "data").to_datetime(
            ordered, format="ISO8601", errors="coerce", utc=True
        )
        if not times.hasnans:
            ordered = [ordered[position] for position in times.argsort(kind="stable")]
    positions = {label: position for position, label in enumerate(ordered)}
    return ordered, np.array([positions[label] for label in labels], dtype=np.intp)[found]


def _label(cell: Any) -> Label:
    """One plain spelling, so that 3.0 is the block 3 and a timestamp the block of its date."""
    level = as_level(cell)
    if isinstance(level, float) and level.is_integer():
        return int(level)
    if isinstance(level, int | float):
        return level
    time = _TIME.fullmatch(str(level))
    return f"{time[1]} {time[2]}".removesuffix(" 00:00:00") if time else str(level)
