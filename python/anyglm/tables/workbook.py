"""A sheet of an Excel workbook, read by openpyxl. No formula is evaluated."""

import io
import warnings
import zipfile
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from anyglm._base.extras import require
from anyglm._base.messages import quote, quote_all
from anyglm.tables.errors import TableError
from anyglm.tables.layout import SAMPLE_RECORDS, Layout, data_rows, names_all, sheet_layout
from anyglm.tables.records import Record
from anyglm.tables.source import check_size, check_total
from anyglm.tables.table import Cells, Table, gather, reading, spell

_MOST_ROWS = 2**20  # Excel's own limit
_CELL_BYTES = 8


class Workbook(Table):
    def __init__(self, data: bytes, sheet: str | None, decimal: str | None) -> None:
        self._decimal = decimal
        self._fractions: set[int] = set()
        with reading("the workbook"), warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
            parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
            check_total(part.file_size for part in parts)  # zipfile reads no more than these
            if not any(part.filename.endswith("workbook.xml") for part in parts):
                raise TableError(
                    "this is a zip archive but no .xlsx workbook; "
                    "unpack it, or save its data as .xlsx or CSV"
                )
            book = require("openpyxl", "data").load_workbook(
                io.BytesIO(data), read_only=True, data_only=True, keep_links=False
            )
        self._sheets = [
            each
            for each in book.worksheets
            if (each.sheet_state == "visible" if sheet is None else each.title == sheet)
        ]
        if not self._sheets:
            titles = quote_all([each.title for each in book.worksheets])
            cause = "is visible" if sheet is None else f"is named {quote(sheet)}"
            raise TableError(f"no sheet {cause}; the workbook has {titles}")

    def layout(self, wanted: Sequence[str]) -> Layout:
        """Also settles the sheet: the one with any cells, or else the one with these columns."""
        samples = {each: list(islice(self._records(each), SAMPLE_RECORDS)) for each in self._sheets}
        filled = [each for each in samples if samples[each]]
        fitting = [each for each in filled if wanted and names_all(samples[each], wanted)]
        self._sheets = fitting or filled
        if not self._sheets:
            raise TableError("the sheet is empty")
        if len(self._sheets) > 1:
            cause = "have these columns" if fitting else "hold data"
            raise TableError(
                f"the sheets {quote_all([each.title for each in self._sheets])} all {cause}; "
                "name one (--sheet NAME)"
            )
        return sheet_layout(samples[self._sheets[0]], wanted)

    def cells(self, layout: Layout, positions: Collection[int]) -> Cells:
        width = len(layout.names)
        rows = (
            (line, cells[:width] + [""] * (width - len(cells)))
            for line, cells in self._records(self._sheets[0])
            if line >= layout.header_line and any(map(str.strip, cells[:width]))
        )
        found = gather(data_rows(rows, layout), layout, positions)
        return replace(found, stored_fractions=self._fractions)

    def _records(self, sheet: Any) -> Iterator[Record]:
        """A small file can repeat a long text, or reach a far cell, so the cells are measured."""
        size = 0
        self._fractions.clear()
        with reading("the workbook"):
            sheet.reset_dimensions()  # some programs state too few rows
            for line, values in enumerate(sheet.iter_rows(values_only=True), start=1):
                cells = [""] * len(values)
                for position, value in enumerate(values):
                    if value is not None:
                        cells[position] = spell(value, self._decimal)
                        if isinstance(value, float) and value % 1:
                            self._fractions.add(position)
                size += _CELL_BYTES * len(cells) + len(text := "".join(cells))
                check_size(size, unpacked=True)
                if line > _MOST_ROWS:
                    raise TableError(f"the sheet has more than Excel's {_MOST_ROWS:,} rows")
                if text.strip():
                    yield line, cells
