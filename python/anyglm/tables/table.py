"""What every kind of file has in common: a header, and columns of cells as text."""

import datetime
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from anyglm._base.text import printable
from anyglm.tables.errors import TableError
from anyglm.tables.layout import Layout
from anyglm.tables.records import Record

_BLOCK_RECORDS = 500  # few enough to stay in the cache, and young for the garbage collector


@dataclass
class Cells:
    """The wanted columns of a table, by their positions."""

    lines: NDArray[np.int64]
    joined: dict[int, str]  # a column's cells, joined by NULs
    customary: Mapping[str, str] = field(default_factory=dict)  # see numbers.customary_mark
    stored_fractions: Collection[int] = ()  # the columns whose decimal marks `spell` wrote
    guessed: bool = False  # see decoding.Decoded


class Table(ABC):
    @abstractmethod
    def layout(self, wanted: Sequence[str]) -> Layout:
        """The header that names these columns, or else the likeliest one."""

    @abstractmethod
    def cells(self, layout: Layout, positions: Collection[int]) -> Cells:
        """These columns, in every row below the header."""


def gather(rows: Iterator[Record], layout: Layout, positions: Collection[int]) -> Cells:
    lines = []
    pieces: dict[int, list[str]] = {position: [] for position in positions}
    while block := list(islice(rows, _BLOCK_RECORDS)):
        lines.append(np.array([line for line, _ in block], dtype=np.int64))
        for position, column in pieces.items():
            column.append("\x00".join([cells[position] for _, cells in block]))
    if not lines:
        raise TableError(f"line {layout.header_line}: the header has no rows below it")
    joined = {position: "\x00".join(pieces.pop(position)) for position in list(pieces)}
    return Cells(np.concatenate(lines), joined)


def spell(value: object, decimal: str | None = None) -> str:
    """A stored value as a text file would hold it. A number keeps every digit."""
    if isinstance(value, str):
        return value.replace("\x00", "")
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        return repr(value).replace(".", decimal or ".")
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value).replace("\x00", "")


@contextmanager
def reading(kind: str) -> Iterator[None]:
    """A library may fail in any way on a damaged file."""
    try:
        yield
    except (TableError, MemoryError, ImportError):
        raise
    except Exception as error:
        raise TableError(f"{kind} cannot be read: {printable(str(error)[:200])}") from None
