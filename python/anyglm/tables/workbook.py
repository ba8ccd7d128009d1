"""A sheet of an Excel workbook, read by openpyxl. No formula is evaluated."""

import io
import warnings
import zipfile
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any
from xml.etree import ElementTree

from anyglm._base.extras import require
from anyglm._base.messages import quote, quote_all
from anyglm.tables.cells import spell
from anyglm.tables.errors import TableError
from anyglm.tables.layout import SAMPLE_RECORDS, Layout, names_all, sheet_layout
from anyglm.tables.numbers import is_number
from anyglm.tables.records import Record
from anyglm.tables.source import check_size, check_total
from anyglm.tables.table import Cells, Table, gather, reading

_MOST_ROWS = 2**20  # Excel's own limit
_CELL_BYTES = 8
_XML = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"

Range = tuple[int, int, int, int]  # the first column and row, then the last, counted from 1


class Workbook(Table):
    def __init__(self, data: bytes, sheet: str | None, decimal: str | None) -> None:
        self._decimal = decimal
        self._fractions: set[int] = set()
        with reading("the workbook"), warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
            archive = zipfile.ZipFile(io.BytesIO(data))
            check_total(part.file_size for part in archive.infolist())  # zipfile reads no more
            main = [name for name in archive.namelist() if name.endswith("workbook.xml")]
            if not main:
                raise TableError(
                    "this is a zip archive but no .xlsx workbook; "
                    "unpack it, or save its data as .xlsx or CSV"
                )
            # A program that cannot calculate sets this flag, and may store 0 for every formula.
            # openpyxl reports the flag as set even where it is absent.
            self._is_stale = any(
                each.get("fullCalcOnLoad") in ("1", "true")
                for each in ElementTree.fromstring(archive.read(main[0])).iter(_XML + "calcPr")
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
        width, (sheet,) = len(layout.names), self._sheets
        merged, uncalculated = self._ranges(sheet)
        for left, top, right, bottom in uncalculated:
            used = [at for at in positions if left <= at + 1 <= right]
            if used and bottom >= layout.header_line:
                raise TableError(
                    f"line {top}: the formula in column {quote(layout.names[used[0]])} was never "
                    "calculated; open the workbook in a spreadsheet, recalculate it and save it"
                )
        rows = (
            (line, cells[:width] + [""] * (width - len(cells)))
            for line, cells in self._records(sheet)
            if line >= layout.header_line and any(map(str.strip, cells[:width]))
        )
        found = gather(_unmerged(rows, merged, layout, positions), layout, positions)
        return replace(found, stored_fractions=self._fractions)

    def _ranges(self, sheet: Any) -> tuple[list[Range], list[Range]]:
        """The merged cells and the formulas without a value, which openpyxl's stream leaves out."""
        bounds = require("openpyxl.utils", "data").range_boundaries
        merged, uncalculated = [], []
        with reading("the workbook"), sheet._get_source() as xml:
            for _, element in ElementTree.iterparse(xml):
                if element.tag == _XML + "c" and (formula := element.find(_XML + "f")) is not None:
                    value = element.findtext(_XML + "v")
                    if self._is_stale or value is None or not (value or element.get("t") == "str"):
                        is_array = formula.get("t") == "array"
                        uncalculated.append(
                            bounds(formula.get("ref") if is_array else element.get("r"))
                        )
                elif element.tag == _XML + "mergeCell":
                    merged.append(bounds(element.get("ref")))
                elif element.tag == _XML + "row":
                    element.clear()
        return merged, uncalculated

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
                        cells[position] = _unescaped(spell(value, self._decimal))
                        if isinstance(value, float) and value % 1:
                            self._fractions.add(position)
                size += _CELL_BYTES * len(cells) + len(text := "".join(cells))
                check_size(size, unpacked=True)
                if line > _MOST_ROWS:
                    raise TableError(f"the sheet has more than Excel's {_MOST_ROWS:,} rows")
                if text.strip():
                    yield line, cells


def _unescaped(text: str) -> str:
    """Excel writes a character that XML cannot hold by its UTF-16 code, as in _x000D_."""
    if "_x" not in text:
        return text
    units: str = require("openpyxl.utils.escape", "data").unescape(text).replace("\r\n", "\n")
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unmerged(
    rows: Iterator[Record], merged: list[Range], layout: Layout, positions: Collection[int]
) -> Iterator[Record]:
    """Repeat each merged cell down its rows. An amount might be their total, so it is refused."""
    ends = {(top, left - 1): bottom for left, top, _, bottom in merged if top > layout.header_line}
    columns = {at for _, at in ends if at < len(layout.names)}
    first = next((at for at, name in enumerate(layout.names) if name != f"Unnamed: {at}"), 0)
    spans: dict[int, tuple[int, str]] = {}  # each column's latest merged cell, with its last row
    for line, cells in rows:
        for at in columns:
            if (line, at) in ends:
                spans[at] = ends[line, at], cells[at]
            elif at in spans and line <= spans[at][0]:
                cells[at] = spans[at][1]
                if at > first and at in positions and is_number(cells[at]):
                    raise TableError(
                        f"line {line}: the number in column {quote(layout.names[at])} is merged "
                        "with the row above, and may be a total of both; give each row its own"
                    )
        yield line, cells
