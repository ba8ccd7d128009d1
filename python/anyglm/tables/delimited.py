"""A table of text: CSV, TSV and their like."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from anyglm._base.extras import require
from anyglm._base.messages import quote
from anyglm.tables.cells import clean, is_missing
from anyglm.tables.errors import TableError
from anyglm.tables.layout import Layout, find_layout, fits
from anyglm.tables.numbers import customary_mark, is_number
from anyglm.tables.records import Record, records
from anyglm.tables.table import Cells, Table, gather

_HEAD_CHARACTERS = 2**16
_NUL_INSIDE_CELL = re.compile(r'\x00[^\x00\n\t ,;|"]')


class Delimited(Table):
    def __init__(self, data: bytes, separator: str | None, encoding: str | None) -> None:
        # A byte-order mark comes first. Latin-1 takes any bytes, so the library never goes on to
        # ask chardet or charset-normalizer, and the text does not depend on what is installed.
        decoded = require("bs4", "data").UnicodeDammit(
            data or b"\n", user_encodings=[encoding or "utf-8", "windows-1252", "latin-1"]
        )
        self._guessed = decoded.original_encoding if len(decoded.tried_encodings) > 1 else None
        if encoding and self._guessed:
            raise TableError(f"the file is not in {quote(encoding)}, or no encoding has that name")
        self._text = _plain_lines(decoded.unicode_markup)
        self._separator = separator

    def layout(self, wanted: Sequence[str]) -> Layout:
        return find_layout(self._text, wanted, self._separator)

    def cells(self, layout: Layout, positions: Collection[int]) -> Cells:
        found = gather(self._records(layout), layout, positions)
        sample = (clean(cell) for _, cells in layout.sample for cell in cells)
        customary = customary_mark(layout.separator, sample)
        return replace(found, customary=customary, guessed=self._guessed)

    def _records(self, layout: Layout) -> Iterator[Record]:
        """The header, then the records below it, each checked to be one whole row."""
        rows = records(self._text, layout.separator, first_line=layout.header_line)
        yield (header := next(rows))
        width, quoted = len(layout.names), '"' in self._text
        stray_quotes = _StrayQuotes(layout, self._text)
        for record in rows:
            line, cells = record
            if quoted and "\n" in "".join(cells):
                stray_quotes.refuse(line, cells)
            if len(cells) != width and not fits(cells, width) and cells != header[1]:
                hint = f" (quote any cell that holds {layout.separator!r})" * (len(cells) > width)
                raise TableError(
                    f"line {line}: {len(cells)} {'cell' if len(cells) == 1 else 'cells'}, but the "
                    f"header on line {layout.header_line} names {width}{hint}: "
                    f"{quote(layout.separator.join(cells))}"
                )
            yield record


def _plain_lines(text: str) -> str:
    """End every line in a line feed, and drop the marks and padding that hold no data."""
    # "\r\r\n" is what a CSV writer leaves on Windows when the file was opened as text.
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if match := _NUL_INSIDE_CELL.search(text):
        line = text.count("\n", 0, match.start()) + 1
        raise TableError(
            f"line {line}: a NUL byte inside a cell; the file is damaged or not text, or it is "
            "UTF-16 without a byte-order mark (give --encoding utf-16-le or utf-16-be)"
        )
    return text.replace("\x00", "").replace("\ufeff", "").removesuffix("\x1a")


class _StrayQuotes:
    """Two stray quotation marks in one column make a valid cell of the rows between them.

    Such a cell differs from a postal address in that it is spaced as the rest of the file is, and
    its pieces suit the other columns.
    """

    def __init__(self, layout: Layout, text: str) -> None:
        self._separator = layout.separator
        head = text[:_HEAD_CHARACTERS].split("\n", layout.header_line - 1)[-1]
        outside_quotes = '"'.join(head.split('"')[::2])
        self._is_tight = layout.separator != " " and layout.separator + " " not in outside_quotes
        self._tight_separator = re.compile(re.escape(layout.separator) + r"(?![ \n])")
        rows = [cells for _, cells in layout.sample if fits(cells, len(layout.names))]
        self._columns = [[clean(cell) for cell in column] for column in zip(*rows, strict=False)]
        self._numeric = [2 * sum(map(is_number, each)) > len(each) for each in self._columns]
        self._labels = [set(each) for each in self._columns]

    def refuse(self, line: int, cells: list[str]) -> None:
        for position, cell in enumerate(cells):
            if "\n" in cell and self._holds_rows(cell, position, len(cells)):
                end = line + cell.count("\n")
                raise TableError(
                    f"line {line}: a quotation mark opens a cell that runs to line {end} "
                    "and holds whole rows; remove the mark or close it"
                )

    def _holds_rows(self, cell: str, position: int, width: int) -> bool:
        if self._is_tight and self._separator in cell and not self._tight_separator.search(cell):
            return False
        whole = self._separator * position + cell + self._separator * (width - 1 - position)
        rows = [row.split(self._separator) for row in re.split(r"\n+", whole)]
        if any(len(row) != width for row in rows):
            return False
        votes = [
            self._suits(column, clean(piece))
            for row in rows
            for column, piece in enumerate(row[: len(self._columns)])
            if column != position and not is_missing(clean(piece))
        ]
        return sum(votes) >= 0

    def _suits(self, column: int, piece: str) -> int:
        """1 if it does, -1 if it does not, and 0 where any text would."""
        if self._numeric[column]:
            return 1 if is_number(piece) else -1
        if piece in self._labels[column]:
            return 1
        return -1 if 2 * len(self._labels[column]) <= len(self._columns[column]) else 0
