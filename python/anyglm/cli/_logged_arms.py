"""The arms that each row of a logged file offered, as feature vectors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from anyglm import _core
from anyglm._base.arguments import FloatArray
from anyglm._base.messages import quote
from anyglm.tables.errors import TableError

if TYPE_CHECKING:
    import pandas as pd

_MOST_VALUES = 10**8  # in the features of all arms


class LoggedArms:
    """A function from a row's position to its arms, shape (count, dim).

    An arm is ``kron([1, context], [1, item]) / divisor``, where the divisor makes the longest arm
    1 long. Numbers stand for themselves, and a column of labels for one indicator a label.
    """

    def __init__(
        self, log: pd.DataFrame, action: str, context: Sequence[str], items: pd.DataFrame | None
    ) -> None:
        if items is None:
            items = log[[action]].drop_duplicates().sort_values(action)
            item_columns = [_Coded(items[action], as_labels=True)]
        else:
            item_columns = [_Coded(items[name]) for name in items.columns if name != action]
        self.count = len(items)
        self.actions = _positions(log[action], items[action])
        self._context = [_Coded(log[name]) for name in context]

        self.dim = _width(item_columns) * _width(self._context)
        if self.dim > _core.MAX_DIM or self.dim * self.count > _MOST_VALUES:
            raise ValueError(
                f"{self.count:,} arms with {self.dim:,} features each are too many (at most "
                f"{_core.MAX_DIM:,} features, and {_MOST_VALUES:,} values in all); describe them "
                "with fewer --features from --items, or with less --context"
            )
        self.divisor = _longest(item_columns) * _longest(self._context) * (1 + 1e-12)
        vectors = [_vector(item_columns, position) for position in range(self.count)]
        self._items: FloatArray = np.array(vectors) / self.divisor

    def __call__(self, row: int) -> FloatArray:
        if not self._context:
            return self._items
        crossed = _vector(self._context, row)[None, :, None] * self._items[:, None, :]
        return crossed.reshape(self.count, self.dim)


class _Coded:
    """One column as features."""

    def __init__(self, column: pd.Series[Any], *, as_labels: bool = False) -> None:
        self._codes: NDArray[np.intp] | None = None
        if as_labels or column.dtype.kind not in "biuf":
            self._codes, labels = column.factorize(sort=True)
            self.width, self.values = len(labels), np.ones(len(column))
            return
        self.width, self.values = 1, column.to_numpy(np.float64)
        if (huge := ~(np.abs(self.values) <= 1e20)).any():
            raise TableError(
                f"line {column.index[int(huge.argmax())]}: column {quote(column.name)} has "
                f"{self.values[huge.argmax()]:g}, which is too large for a feature"
            )

    def at(self, position: int) -> FloatArray:
        features = np.zeros(self.width)
        features[0 if self._codes is None else self._codes[position]] = self.values[position]
        return features


def _width(columns: list[_Coded]) -> int:
    return 1 + sum(column.width for column in columns)


def _longest(columns: list[_Coded]) -> float:
    return float(np.sqrt(1 + np.max(sum(column.values**2 for column in columns))))


def _vector(columns: list[_Coded], position: int) -> FloatArray:
    return np.concatenate([[1.0], *(column.at(position) for column in columns)])


def _positions(logged: pd.Series[Any], listed: pd.Series[Any]) -> NDArray[np.intp]:
    """Labels are compared as text, since one file may hold only those that look like numbers."""
    known: dict[str, int] = {}
    for line, label in zip(listed.index, map(str, listed), strict=True):
        if label in known:
            raise TableError(f"--items: line {line}: action {quote(label)} is listed twice")
        known[label] = len(known)
    positions = np.array([known.get(str(label), -1) for label in logged], dtype=np.intp)
    if positions.min() < 0:
        row = int(positions.argmin())
        raise TableError(
            f"line {logged.index[row]}: action {quote(str(logged.iloc[row]))} is not in --items"
        )
    return positions
