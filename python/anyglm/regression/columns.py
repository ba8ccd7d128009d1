"""Checked access to the columns of the user's DataFrame."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from anyglm._support.arguments import FloatArray
from anyglm._support.extras import require
from anyglm._support.messages import quote, quote_all

if TYPE_CHECKING:
    import pandas as pd

Level: TypeAlias = str | int | float | bool
Table: TypeAlias = "pd.DataFrame | pd.Series[Any] | Mapping[str, Any]"


class Columns:
    """A DataFrame, a mapping of columns, or one row. Its errors name the row and the value."""

    def __init__(self, table: Table) -> None:
        pandas = require("pandas", "data")
        if isinstance(table, pandas.Series | Mapping):
            cells = dict(table.items())
            one_row = all(np.ndim(cell) == 0 for cell in cells.values())
            table = pandas.DataFrame([cells] if one_row else cells)
        elif not isinstance(table, pandas.DataFrame):
            raise TypeError(
                f"frame must be a pandas DataFrame or a dict of columns, got {type(table).__name__}"
            )
        self._frame: Any = table

    def __len__(self) -> int:
        return len(self._frame)

    @property
    def index(self) -> Any:
        return self._frame.index

    def numbers(self, name: str) -> FloatArray:
        """A column of finite numbers or truth values."""
        column = self._column(name)
        if column.dtype.kind not in "biuf":
            self._refuse_missing(name, column)
            cells = column.to_numpy(dtype=object)
            self.refuse(
                np.array([not isinstance(cell, Real | Decimal | np.bool_) for cell in cells], bool),
                lambda row: (
                    f"column {quote(name)} has {quote(cells[row])}, which is not a number; "
                    f"a categorical predictor needs its levels declared: levels={{{name!r}: [...]}}"
                ),
            )
        elif not isinstance(column.dtype, np.dtype):
            self._refuse_missing(name, column)
        values: FloatArray = column.to_numpy(dtype=np.float64)
        self.refuse(
            ~np.isfinite(values),
            lambda row: (
                f"column {quote(name)} has a missing value (NaN)"
                if np.isnan(values[row])
                else f"column {quote(name)} has {values[row]}, which is not finite"
            ),
        )
        return values

    def codes(self, name: str, levels: Sequence[Level]) -> NDArray[np.intp]:
        """The position of each cell among the declared levels."""
        found, distinct = self._factorize(name)
        positions = {level: position for position, level in enumerate(levels)}
        codes = np.array([positions.get(cell, -1) for cell in distinct], dtype=np.intp)[found]
        self.refuse(
            codes < 0,
            lambda row: (
                f"column {quote(name)} has the undeclared level {quote(distinct[found[row]])}; "
                f"its levels are {quote_all(levels)}"
            ),
        )
        return codes

    def equals(self, name: str, text: str) -> NDArray[np.bool_]:
        """Which cells of a column hold this text."""
        found, distinct = self._factorize(name)
        self.refuse(
            np.array([not isinstance(cell, str) for cell in distinct], dtype=bool)[found],
            lambda row: (
                f"column {quote(name)} has {distinct[found[row]]}, "
                f"which cannot be compared with the text {quote(text)}"
            ),
        )
        return np.array([cell == text for cell in distinct], dtype=bool)[found]

    def refuse(self, faulty: NDArray[np.bool_], cause: Callable[[int], str]) -> None:
        """Raise for the first faulty row, if there is one."""
        if not faulty.any():
            return
        row = int(faulty.argmax())
        index = self.index
        if index.name == "line":  # as read_table names it
            raise ValueError(f"line {index[row]}: {cause(row)}")
        label = "" if str(index[row]) == str(row) else f" (index {quote(index[row])})"
        raise ValueError(f"row {row}{label}: {cause(row)}")

    def _column(self, name: str) -> Any:
        if name not in self._frame.columns:
            raise ValueError(
                f"no column is named {quote(name)}; there are {quote_all(list(self._frame))}"
            )
        column = self._frame[name]
        if column.ndim != 1:
            raise ValueError(f"several columns are named {quote(name)}")
        return column

    def _factorize(self, name: str) -> tuple[NDArray[np.intp], list[Any]]:
        found, distinct = self._column(name).array.factorize()
        self.refuse(found < 0, lambda _: f"column {quote(name)} has a missing value")
        return found, list(distinct)

    def _refuse_missing(self, name: str, column: Any) -> None:
        self.refuse(column.isna().to_numpy(), lambda _: f"column {quote(name)} has a missing value")


def checked_levels(name: str, declared: Iterable[Any]) -> list[Level]:
    """One column's levels as a list of plain values."""
    if isinstance(declared, str | set | frozenset) or not isinstance(declared, Iterable):
        raise TypeError(f"levels[{name!r}] must be a list, with the reference level first")
    levels = [level.item() if isinstance(level, np.generic) else level for level in declared]
    for level in levels:
        if not isinstance(level, str | int | float) or level != level:
            raise ValueError(f"levels[{name!r}] has {level!r}, which is neither text nor a number")
    if len(levels) < 2:
        raise ValueError(
            f"column {quote(name)} needs at least two levels, got [{quote_all(levels)}]"
        )
    if min(len(set(levels)), len(set(map(str, levels)))) < len(levels):
        raise ValueError(f"levels[{name!r}] repeats a level: {quote_all(levels)}")
    return levels
