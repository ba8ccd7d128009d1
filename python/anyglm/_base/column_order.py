"""Columns that carry names are matched by name, as in a DataFrame or a Series."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from anyglm._base.arguments import FloatArray, as_array, as_rows, as_sparse_rows, is_sparse
from anyglm._base.interrupts import uninterrupted
from anyglm._base.messages import quote_all

_PLAIN = (np.ndarray, list, tuple)


class ColumnOrder:
    """The names of the first labelled rows that a set or a policy learned from."""

    def __init__(self) -> None:
        self._first: dict[str, tuple[str, ...]] = {}  # `setdefault` settles a race of threads
        self.takes_contexts = False  # whether `arms` may be one row that all actions share

    @property
    def names(self) -> tuple[str, ...] | None:
        return self._first.get("names")

    def restore(self, names: Any) -> None:
        if names is None:
            return
        if not isinstance(names, tuple) or not all(isinstance(name, str) for name in names):
            raise ValueError("the saved names of the columns are not text")
        self._first.setdefault("names", names)

    def remember(self, values: ArrayLike) -> None:
        """Take the order of `values`, if they have names and are the first that do."""
        if type(values) not in _PLAIN and not self._first:
            self.restore(_names_of(values))

    def array(self, name: str, values: ArrayLike) -> FloatArray:
        """`as_array`, with named columns put in order. Other names are taken by position."""
        array = as_array(name, values)
        if type(values) in _PLAIN:
            return array
        if self.takes_contexts and name == "arms" and _is_sparse_row(values, array):
            return array.ravel()
        if (known := self.names) is None:
            return array
        given = _names_of(values)
        if given is None or given == known or len(given) != len(known):
            return array
        places = {label: place for place, label in enumerate(given)}
        if len(places) == len(known) and places.keys() == set(known):
            return np.ascontiguousarray(array[..., [places[label] for label in known]])
        if any(old != new and new in known for old, new in zip(known, given, strict=True)):
            raise ValueError(
                f"{name} has the columns {quote_all(given)}, but the earlier rows had "
                f"{quote_all(known)}"
            )
        return array

    def requests(self, values: Any) -> FloatArray:
        """The `arms` of several choices. Each of a list may be a table or a sparse matrix."""
        if type(values) in (list, tuple) and any(type(each) not in _PLAIN for each in values):
            values = [self.array("arms", each) for each in values]
        return self.array("arms", values)

    def vector(self, name: str, values: ArrayLike) -> FloatArray:
        """`array`, where shape (d,) is wanted. A sparse matrix gives its rows as (1, d)."""
        array = self.array(name, values)
        return array.ravel() if _is_sparse_row(values, array) else array

    def update(
        self, native_update: Callable[..., None], x: Any, r: ArrayLike, exposure: ArrayLike | None
    ) -> None:
        """Give rows to the core. The first names are kept if and only if their rows are."""
        if type(x) in _PLAIN:
            native_update(*as_rows(x, r, exposure))
            return
        if is_sparse(x):
            native_update(*as_sparse_rows(x, r, exposure))
            return
        if self._first or (names := _names_of(x)) is None:
            native_update(*as_rows(self.array("X", x), r, exposure))
            return
        with uninterrupted() as block:
            is_first = self._first.setdefault("names", names) is names
            try:
                block.first(native_update, *as_rows(self.array("X", x), r, exposure))
            except BaseException:
                if is_first:
                    self._first.clear()
                raise


def column_order_of(learner: Any) -> ColumnOrder:
    """A built-in set's or policy's own order; a new one for any other object."""
    order = getattr(learner, "_column_order", None)
    return order if isinstance(order, ColumnOrder) else ColumnOrder()


def _is_sparse_row(values: Any, array: FloatArray) -> bool:
    return array.ndim == 2 and len(array) == 1 and is_sparse(values)


def _names_of(values: Any) -> tuple[str, ...] | None:
    """The columns of a pandas, Polars or Arrow table, or the index of a pandas Series."""
    kind = type(values)  # a table's instance also has an attribute for each column
    for attribute in ("column_names", "columns", "index"):
        if hasattr(kind, attribute) and not callable(labels := getattr(values, attribute)):
            names = tuple(map(str, labels))
            is_default = all(name == str(place) for place, name in enumerate(names))
            return None if is_default else names
    return None
