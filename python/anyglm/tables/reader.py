"""Reading a table, or refusing it with the line and the cause."""

from __future__ import annotations

import os
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from anyglm._base.extras import require
from anyglm._base.messages import quote
from anyglm._base.text import counted
from anyglm.tables import source
from anyglm.tables.cells import Column
from anyglm.tables.delimited import Delimited
from anyglm.tables.errors import TableError
from anyglm.tables.layout import Layout, locate
from anyglm.tables.numbers import DECIMAL_MARKS
from anyglm.tables.parquet import Parquet
from anyglm.tables.table import Table
from anyglm.tables.totals import refuse_totals
from anyglm.tables.workbook import Workbook

if TYPE_CHECKING:
    import pandas as pd

_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an .xls workbook, or one with a password; save it as .xlsx or CSV",
    b"%PDF-": "a PDF document; save its data as CSV",
    b"ARROW1\0": "an Arrow (Feather) file; save its data as Parquet or CSV",
    b"BZh91AY&SY": "a bzip2 archive; unpack it",
    b"\xfd7zXZ": "an xz archive; unpack it",
    b"\x28\xb5\x2f\xfd": "a Zstandard archive; unpack it",
    b"\x1f\x8b": "a gzip archive inside another; unpack it",
}


def read_table(
    path: str | os.PathLike[str],
    columns: Sequence[str] | None = None,
    *,
    numbers: Collection[str] = (),
    labels: Collection[str] = (),
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    drop_missing: bool = False,
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel or Parquet file, however it was saved. Nothing in it is evaluated.

    Args:
        path: The file, a folder of Parquet parts, or "-" for standard input. It may be gzipped,
            and holds at most `MAX_FILE_BYTES` once unpacked. Its kind is told from its content.
        columns: The columns to read, in any letter case. They identify the header, and may have
            no missing value. By default all columns are read, with missing values as NaN.
        numbers: Columns that must hold numbers or truth values.
        labels: Columns to keep as labels, even if they look like numbers or truth values.
        separator: The character between cells. By default it is found from the file.
        decimal: "." or ",". By default it is found from the file.
        encoding: The encoding of a file that has no byte-order mark and is not UTF-8.
        sheet: The sheet of a workbook. By default the only one, or the only one with `columns`.
        drop_missing: Leave out each row that lacks a value in a column that is read, and warn of
            how many there were.

    Returns:
        A DataFrame whose index, named "line", is the line of the file that each row came from: the
        row of a sheet, or of a Parquet file counted from 1.

    Raises:
        TableError: The file is no table or is ambiguous. The message names the line and the cause.

    Example:
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "shop.csv")
        ...     _ = path.write_text("Sales;\\n\\nprice;bought\\n1,5;yes\\n1.200;no\\n")
        ...     read_table(path).to_dict("index")
        {4: {'price': 1.5, 'bought': True}, 5: {'price': 1200.0, 'bought': False}}
    """
    if isinstance(columns, str) or isinstance(numbers, str) or isinstance(labels, str):
        raise TypeError("columns, numbers and labels take a list of names, not one string")
    file = TableFile(path, separator=separator, decimal=decimal, encoding=encoding, sheet=sheet)
    return file.read(columns, numbers=numbers, labels=labels, drop_missing=drop_missing)


class TableFile:
    """A file that is loaded once, as a pipe must be, so that its header can be seen first."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        separator: str | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
    ) -> None:
        require("pandas", "data")
        if separator is not None and (len(separator) != 1 or separator in '"\r\n\x00'):
            raise ValueError(f"separator must be one character between cells, got {separator!r}")
        if decimal is not None and decimal not in DECIMAL_MARKS:
            raise ValueError(f"decimal must be '.' or ',', got {decimal!r}")
        self.name, self._decimal = source.name_of(path), decimal
        with self._naming_the_file():
            self._table = _open(path, separator, decimal, encoding, sheet)

    def layout(self, wanted: Sequence[str]) -> Layout:
        with self._naming_the_file():
            return self._table.layout(wanted)

    def read(
        self,
        columns: Sequence[str] | None,
        *,
        numbers: Collection[str] = (),
        labels: Collection[str] = (),
        literal: Collection[str] | None = None,
        drop_missing: bool = False,
    ) -> pd.DataFrame:
        """As `read_table`, and only once.

        Of the `labels`, those in `literal` (by default all) keep "NA" even under `drop_missing`.
        """
        with self._naming_the_file():
            found = self._columns(columns, [*numbers, *labels])
            if drop_missing:
                found = _complete_rows(found, labels if literal is None else literal)
            lines, values = found[0].lines, {}
            while found:  # each column's cells are freed as soon as it has its values
                column = found.pop(0)
                if column.name in labels:
                    values[column.name] = column.as_labels()
                else:
                    values[column.name] = column.as_values(allow_text=column.name not in numbers)
        pandas = require("pandas", "data")
        frame: pd.DataFrame = pandas.DataFrame(values, pandas.Index(lines, name="line"), copy=False)
        return frame

    def _columns(self, columns: Sequence[str] | None, declared: list[str]) -> list[Column]:
        wanted = list(dict.fromkeys([*(columns or ()), *declared]))
        layout = self._table.layout(wanted)
        if columns is None:
            renamed = {position: name for name, position in locate(layout, wanted).items()}
            wanted = [renamed.get(position, name) for position, name in enumerate(layout.names)]
        if not wanted:
            raise TableError("there is no column to read")
        positions = locate(layout, wanted)
        cells = self._table.cells(layout, set(positions.values()))
        del self._table  # the whole text need not be held beside its columns
        found = {
            position: Column(
                layout.names[position],
                cells.columns[position],
                cells.lines,
                self._decimal or ("." if position in cells.stored_fractions else None),
                cells.customary,
                complete=columns is not None,
                guessed=cells.guessed,
            )
            for position in cells.columns
        }
        refuse_totals(found, set(positions.values()))
        return [replace(found[position], name=name) for name, position in positions.items()]

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except TableError as error:
            raise TableError(f"{self.name}: {error}") from None


def _open(
    path: str | os.PathLike[str],
    separator: str | None,
    decimal: str | None,
    encoding: str | None,
    sheet: str | None,
) -> Table:
    if path != "-" and os.path.isdir(path):
        return Parquet(Path(path), decimal)
    data = source.read_bytes(path)
    if data.startswith(b"PK\x03\x04"):
        return Workbook(data, sheet, decimal)
    for signature, kind in _OTHER_FORMATS.items():
        if data.startswith(signature):
            raise TableError(f"this is {kind}")
    if sheet is not None:
        raise TableError(f"there is no sheet {quote(sheet)}, for this is no workbook")
    if data.startswith(b"PAR1\x15") or (data.startswith(b"PAR1") and data.endswith(b"\0PAR1")):
        return Parquet(data, decimal)
    return Delimited(data, separator, encoding)


def _complete_rows(columns: list[Column], literal: Collection[str]) -> list[Column]:
    gaps = {each.name: each.missing(literal=each.name in literal) for each in columns}
    dropped: NDArray[np.bool_] = np.any(list(gaps.values()), axis=0)
    if not dropped.any():
        return columns
    counts = ", ".join(f"{gap.sum():,} in {quote(name)}" for name, gap in gaps.items() if gap.any())
    if dropped.all():
        raise TableError(f"every row has a missing value ({counts})")
    warnings.warn(
        f"dropped {dropped.sum():,} of {counted(len(dropped), 'row')} for a missing value "
        f"({counts}), the first on line {columns[0].lines[dropped.argmax()]}",
        stacklevel=4,
    )
    return [each.without(dropped) for each in columns]
