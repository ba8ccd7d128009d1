"""What every kind of file has in common: a header, and columns of cells."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anyglm._base.extras import require
from anyglm._base.text import printable
from anyglm.tables.errors import TableError
from anyglm.tables.layout import Layout
from anyglm.tables.numbers import is_number
from anyglm.tables.records import Record

LEADING_COLUMNS = 16  # these are searched for the label of a total, even if they are not used
_BLOCK_RECORDS = 500  # few enough to stay in the cache, and young for the garbage collector


@dataclass
class Cells:
    """The wanted and the leading columns of a table, by their positions."""

    lines: NDArray[np.int64]
    columns: dict[int, Any]  # Arrow arrays, of text or of the numbers that Parquet stored
    customary: Mapping[str, str] = field(default_factory=dict)  # see numbers.customary_mark
    stored_fractions: Collection[int] = ()  # the columns whose decimal marks `spell` wrote
    guessed: str | None = None  # the encoding that was assumed for a file that is not UTF-8


class Table(ABC):
    @abstractmethod
    def layout(self, wanted: Sequence[str]) -> Layout:
        """The header that names these columns, or else the likeliest one."""

    @abstractmethod
    def cells(self, layout: Layout, positions: Collection[int]) -> Cells:
        """These columns, in every row below the header."""


def gather(records: Iterator[Record], layout: Layout, positions: Collection[int]) -> Cells:
    """The cells of the records that follow the first, which is the header."""
    arrow, (_, header) = require("pyarrow", "data"), next(records)
    rows = (each for each in records if each[1] != header)  # joined files repeat the header
    leading = [at for at in range(len(layout.names))[:LEADING_COLUMNS] if _may_label(layout, at)]
    lines = []
    pieces: dict[int, list[Any]] = {position: [] for position in (*leading, *positions)}
    while block := list(islice(rows, _BLOCK_RECORDS)):
        lines.append(np.array([line for line, _ in block], dtype=np.int64))
        for position, column in pieces.items():
            column.append(arrow.array([cells[position] for _, cells in block], arrow.string()))
    if not lines:
        raise TableError(f"line {layout.header_line}: the header has no rows below it")
    columns = {position: arrow.concat_arrays(pieces.pop(position)) for position in list(pieces)}
    return Cells(np.concatenate(lines), columns)


def _may_label(layout: Layout, position: int) -> bool:
    """Whether a column may name its rows. One of measurements, which seldom repeat, does not."""
    cells = [row[position] for _, row in layout.sample if position < len(row)]
    return position == 0 or 2 * len(set(cells)) <= len(cells) or not all(map(is_number, cells))


@contextmanager
def reading(kind: str) -> Iterator[None]:
    """A library may fail in any way on a damaged file."""
    try:
        yield
    except (TableError, MemoryError, ImportError):
        raise
    except Exception as error:
        raise TableError(f"{kind} cannot be read: {printable(str(error)[:200])}") from None
