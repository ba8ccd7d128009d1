"""Checked access to the columns of the user's DataFrame."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from numbers import Real
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from anyglm._base.arguments import FloatArray
from anyglm._base.extras import require
from anyglm._base.messages import quote, quote_all
from anyglm.inference.levels import Level, as_level, positions

if TYPE_CHECKING:
    import pandas as pd


class ArrowTable(Protocol):
    """A table of Polars, pyarrow or any library that speaks Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Table: TypeAlias = "pd.DataFrame | pd.Series[Any] | Mapping[str, Any] | ArrowTable"


def is_table(value: object) -> bool:
    """Whether `Columns` takes this kind of object."""
    pandas = require("pandas", "data")
    known = pandas.DataFrame | pandas.Series | Mapping
    return isinstance(value, known) or hasattr(value, "__arrow_c_stream__")


def _open(table: Table) -> tuple[list[Any], Callable[[int], Any], Any]:
    """The names, a function from a position to that column as a pandas Series, and the index.

    A column is converted only when it is used, so the others may be of any type.
    """
    pandas = require("pandas", "data")
    source: Any = table
    if isinstance(table, pandas.Series | Mapping):
        cells = dict(enumerate(cell for _, cell in source.items()))
        one_row = all(np.ndim(cell) == 0 for cell in cells.values())
        source = pandas.DataFrame([cells] if one_row else cells)
        source.columns = pandas.Index(list(table.keys()), tupleize_cols=False)
    if isinstance(source, pandas.DataFrame):
        names, index = list(source.columns), source.index
        levels = [name for name in index.names if name is not None and name not in names]
        return (
            names + levels,
            lambda at: (
                source.iloc[:, at]
                if at < len(names)
                else index.get_level_values(levels[at - len(names)]).to_series()
            ),
            index,
        )
    if hasattr(source, "get_column") and not hasattr(source, "collect"):
        return source.columns, lambda at: _of_polars(source[:, at]), pandas.RangeIndex(len(source))
    if is_table(source):
        arrow = require("pyarrow", "data").table(source)
        return arrow.column_names, lambda at: _of_arrow(arrow[at]), pandas.RangeIndex(len(arrow))
    kind = type(table)
    raise TypeError(
        "frame must be a DataFrame of pandas or Polars, an Arrow table or a dict of columns, "
        f"got {kind.__module__.partition('.')[0]}.{kind.__name__}".replace("builtins.", "")
        + "; collect() it first" * hasattr(table, "collect")
    )


def _of_polars(column: Any) -> Any:
    if str(column.dtype).endswith("Int128"):  # Arrow has no such type
        return require("pandas", "data").Series(column.to_list())
    return column.to_pandas()


def _of_arrow(column: Any) -> Any:
    if require("pyarrow", "data").types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)  # pandas takes only some dictionaries
    return column.to_pandas()


class Columns:
    """A DataFrame, a mapping of columns, or one row. Its errors name the row and the value.

    A named level of a pandas index counts as a column.
    """

    def __init__(self, table: Table) -> None:
        self._names, self._convert, self.index = _open(table)

    def __len__(self) -> int:
        return len(self.index)

    def first_row(self, names: Sequence[str]) -> dict[str, Any]:
        """The first cell of each of these columns that is there."""
        return {name: as_level(self._column(name).iloc[0]) for name in names if name in self._names}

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
        found, distinct = self.factorize(name)
        codes = np.array(positions(distinct, levels), dtype=np.intp)[found]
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
        found, distinct = self.factorize(name)
        distinct = [as_level(cell) for cell in distinct]
        self.refuse(
            np.array([not isinstance(cell, str) for cell in distinct], dtype=bool)[found],
            lambda row: (
                f"column {quote(name)} has {distinct[found[row]]}, "
                f"which cannot be compared with the text {quote(text)}"
            ),
        )
        return np.array([cell == text for cell in distinct], dtype=bool)[found]

    def factorize(self, name: str) -> tuple[NDArray[np.intp], list[Any]]:
        """The position of each cell among the column's distinct values, and those values."""
        found, distinct = self._column(name).array.factorize()
        self.refuse(found < 0, lambda _: f"column {quote(name)} has a missing value")
        return found, list(distinct)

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
        if name not in self._names:
            raise ValueError(
                f"no column is named {quote(name)}; there are {quote_all(self._names)}"
            )
        if self._names.count(name) > 1:
            raise ValueError(f"several columns are named {quote(name)}")
        return self._convert(self._names.index(name))

    def _refuse_missing(self, name: str, column: Any) -> None:
        self.refuse(column.isna().to_numpy(), lambda _: f"column {quote(name)} has a missing value")
