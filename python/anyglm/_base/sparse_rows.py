"""Rows kept by their nonzeros. SciPy's matrices are read through their own methods."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anyglm import _core

_MOST_DENSE_ENTRIES = 2**28


@dataclass(frozen=True, eq=False)
class SparseRows:
    """Row i has `values` in ascending `columns`, from ``starts[i]`` to ``starts[i + 1]``."""

    starts: NDArray[np.int64]
    columns: NDArray[np.int32]
    values: NDArray[np.float64]
    dim: int

    ndim = 2

    @classmethod
    def of_slots(cls, columns: NDArray[Any], values: NDArray[np.float64], dim: int) -> SparseRows:
        """From two arrays of shape (n, k). The columns of a row's nonzero values must ascend."""
        kept = values != 0
        return cls(_starts_of(kept.sum(axis=1)), columns[kept].astype(np.int32), values[kept], dim)

    @classmethod
    def of_dense(cls, matrix: NDArray[np.float64]) -> SparseRows:
        dim = matrix.shape[1]
        return cls.of_slots(np.broadcast_to(np.arange(dim), matrix.shape), matrix, dim)

    @classmethod
    def joined(cls, parts: Sequence[SparseRows]) -> SparseRows:
        return cls(
            _starts_of(np.concatenate([np.diff(part.starts) for part in parts])),
            np.concatenate([part.columns for part in parts]),
            np.concatenate([part.values for part in parts]),
            parts[0].dim,
        )

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.dim

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        dense = np.zeros(self.shape, dtype)
        dense[self._row_of_each_entry(), self.columns] = self.values
        return dense

    def __getitem__(self, key: Any) -> Any:
        """Some rows, by an index, slice, mask or indices; or one dense column, as ``[:, j]``."""
        if isinstance(key, tuple):
            there = np.where(self.columns == key[1], self.values, 0)
            return np.bincount(self._row_of_each_entry(), there, len(self))[key[0]]
        firsts, ends = np.atleast_1d(self.starts[:-1][key], self.starts[1:][key])
        starts = _starts_of(ends - firsts)
        entries = np.arange(starts[-1]) + np.repeat(firsts - starts[:-1], ends - firsts)
        return SparseRows(starts, self.columns[entries], self.values[entries], self.dim)

    def __matmul__(self, other: NDArray[np.float64]) -> NDArray[np.float64]:
        """With shape (d,) or (d, m). It takes the first entry of every row, then the second."""
        product, sizes = np.zeros((len(self), *other.shape[1:])), np.diff(self.starts)
        for slot in range(sizes.max(initial=0)):
            rows = np.flatnonzero(sizes > slot)
            entries = self.starts[rows] + slot
            product[rows] += (other[self.columns[entries]].T * self.values[entries]).T
        return product

    def _row_of_each_entry(self) -> NDArray[np.intp]:
        return np.repeat(np.arange(len(self)), np.diff(self.starts))


def _starts_of(sizes: NDArray[Any]) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64, copy=False)


def is_scipy_sparse(values: object) -> bool:
    return hasattr(type(values), "tocsr")


def sparse_rows(name: str, matrix: Any) -> SparseRows:
    """A copy of a SciPy matrix of any format. A vector counts as one row."""
    if matrix.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, not values of type {matrix.dtype}")
    if matrix.ndim > 2:
        raise ValueError(f"{name} must have shape (d,) or (rows, d), got {matrix.shape}")
    if (dim := matrix.shape[-1]) > _core.MAX_DIM:
        raise ValueError(f"{name} has dimension {dim}; the limit is {_core.MAX_DIM}")
    rows = (matrix.reshape((1, dim)) if matrix.ndim == 1 else matrix).tocsr(copy=True)
    try:
        rows.check_format(full_check=True)
    except ValueError as error:
        raise ValueError(f"{name} is a damaged sparse matrix: {error}") from None
    rows.sum_duplicates()
    with np.errstate(over="ignore"):
        values = rows.data.astype(np.float64, copy=False)
    return SparseRows(
        rows.indptr.astype(np.int64), rows.indices.astype(np.int32, copy=False), values, dim
    )


def dense_copy(name: str, matrix: Any) -> Any:
    """For arms and contrasts, which are not stored, and cost more to solve for than to copy."""
    if math.prod(matrix.shape) > _MOST_DENSE_ENTRIES:
        raise ValueError(
            f"{name} has shape {matrix.shape}, but one call takes at most "
            f"{_MOST_DENSE_ENTRIES:,} entries, zeros included: give it in parts"
        )
    return matrix.toarray()
