"""The columns of a log of decisions, refused by row."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from anyglm._base.arguments import FloatArray, as_array


class LogError(ValueError):
    """A log is refused at a row, which the command line turns into a line of the file."""

    def __init__(self, row: int, cause: str) -> None:
        super().__init__(row, cause)
        self.row, self.cause = row, cause

    def __str__(self) -> str:
        return f"row {self.row}: {self.cause}"


def refuse_first(wrong: NDArray[np.bool_], cause: Callable[[int], str]) -> None:
    if wrong.any():
        row = int(wrong.argmax())
        raise LogError(row, cause(row))


def log_column(name: str, values: ArrayLike, like: tuple[str, int] | None = None) -> FloatArray:
    """Finite numbers, shape (T,). `like` is the name and length of a column that it must match."""
    column = as_array(name, values)
    if column.ndim == 2 and column.shape[1] == 1:
        column = column[:, 0]
    if column.ndim != 1 or not len(column):
        raise ValueError(f"{name} must have shape (T,) with T at least 1, got {column.shape}")
    if like is not None and len(column) != like[1]:
        raise ValueError(
            f"lengths differ: {like[0]} has {like[1]} rows, but {name} has {len(column)}"
        )
    refuse_first(~np.isfinite(column), lambda row: f"{name} has {column[row]}")
    return column
