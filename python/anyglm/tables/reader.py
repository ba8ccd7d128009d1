"""Reading a table, or refusing it with the line and the cause."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from anyglm._support.extras import require
from anyglm._support.messages import quote
from anyglm.tables.cells import Column, clean
from anyglm.tables.decoding import looks_western, read_text
from anyglm.tables.errors import TableError
from anyglm.tables.layout import Layout, find_layout, fits, locate
from anyglm.tables.numbers import DECIMAL_MARKS, customary_mark
from anyglm.tables.records import Record, records

if TYPE_CHECKING:
    import pandas as pd

_BLOCK_RECORDS = 500  # few enough to stay in the cache, and young for the garbage collector
_TOTALS_LABEL = re.compile(
    r"(?:(?:\S+ )?(?:sub)?totals?|totale|totaal|sum|summe|gesamt|gesamtergebnis|somme|average"
    r"|total général|итого|合计|合計|总计|총계|합계)(?: \(.*\))?:?",
    re.IGNORECASE,
)


def read_table(
    path: str | os.PathLike[str],
    columns: Sequence[str] | None = None,
    *,
    numbers: Collection[str] = (),
    labels: Collection[str] = (),
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a CSV or TSV file, however it was saved. Nothing in it is evaluated.

    Args:
        path: The file, of at most `MAX_FILE_BYTES`.
        columns: The columns to read, in any letter case. They identify the header, and may have
            no missing value. By default all columns are read, with missing values as NaN.
        numbers: Columns that must hold numbers or truth values.
        labels: Columns to keep as labels, even if they look like numbers or truth values.
        separator: The character between cells. By default it is found from the file.
        decimal: "." or ",". By default it is found from the file.
        encoding: The encoding of a file that has no byte-order mark and is not UTF-8.

    Returns:
        A DataFrame whose index, named "line", is the line of the file that each row came from.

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
    pandas = require("pandas", "data")
    if isinstance(columns, str) or isinstance(numbers, str) or isinstance(labels, str):
        raise TypeError("columns, numbers and labels take a list of names, not one string")
    if separator is not None and (len(separator) != 1 or separator in '"\r\n\x00'):
        raise ValueError(f"separator must be one character between cells, got {separator!r}")
    if decimal is not None and decimal not in DECIMAL_MARKS:
        raise ValueError(f"decimal must be '.' or ',', got {decimal!r}")

    try:
        text, guessed = read_text(path, encoding)
        wanted = list(dict.fromkeys([*(columns or ()), *numbers, *labels]))
        layout = find_layout(text, wanted, separator)
        if columns is None:
            renamed = {position: name for name, position in locate(layout, wanted).items()}
            wanted = [renamed.get(position, name) for position, name in enumerate(layout.names)]
        lines, joined = _gather(text, layout, locate(layout, wanted))
        del text

        sample = (clean(cell) for _, cells in layout.sample for cell in cells)
        customary = customary_mark(layout.separator, sample)
        values = {}
        for name in wanted:
            column = Column(name, joined.pop(name), lines, decimal, customary, columns is not None)
            if name in labels:
                values[name] = column.as_labels()
            else:
                values[name] = column.as_values(allow_text=name not in numbers)
            if guessed:
                _check_guessed_encoding(column, values[name])
    except TableError as error:
        raise TableError(f"{os.fspath(path)}: {error}") from None
    frame: pd.DataFrame = pandas.DataFrame(values, index=pandas.Index(lines, name="line"))
    return frame


def _gather(
    text: str, layout: Layout, positions: dict[str, int]
) -> tuple[NDArray[np.int64], dict[str, str]]:
    """The line of each row, and the cells of each wanted column joined by NULs."""
    rows = _data_rows(text, layout)
    lines = []
    pieces: dict[str, list[str]] = {name: [] for name in positions}
    while block := list(islice(rows, _BLOCK_RECORDS)):
        lines.append(np.array([line for line, _ in block], dtype=np.int64))
        for name, position in positions.items():
            pieces[name].append("\x00".join([cells[position] for _, cells in block]))
    if not lines:
        raise TableError(f"line {layout.header_line}: the header has no rows below it")
    return np.concatenate(lines), {name: "\x00".join(pieces.pop(name)) for name in positions}


def _data_rows(text: str, layout: Layout) -> Iterator[Record]:
    rows = records(text, layout.separator, first_line=layout.header_line)
    _, header = next(rows)
    width = len(layout.names)
    last = None
    for line, cells in rows:
        if len(cells) != width and not fits(cells, width):
            hint = f" (quote any cell that holds {layout.separator!r})" * (len(cells) > width)
            raise TableError(
                f"line {line}: {len(cells)} {'cell' if len(cells) == 1 else 'cells'}, but the "
                f"header on line {layout.header_line} names {width}{hint}: "
                f"{quote(layout.separator.join(cells))}"
            )
        if cells != header:  # files that were joined end to end repeat it
            yield (last := (line, cells))
    if last is not None:
        _refuse_totals(last, layout)


def _refuse_totals(last: Record, layout: Layout) -> None:
    """A row of totals would count every observation twice."""
    line, cells = last
    above = [row for at, row in layout.sample if at < line and len(row) >= len(layout.names)]
    for position, cell in enumerate(cells[: len(layout.names)]):
        seen = {clean(row[position]) for row in above}
        label = clean(cell)
        if label in seen or not above:
            continue
        if _TOTALS_LABEL.fullmatch(label):
            raise TableError(
                f"line {line}: {quote(label)} marks a row of totals; "
                "delete the row, or change that label if it is data"
            )
        if position == 0 and not label:
            raise TableError(
                f"line {line}: the last row alone has an empty first cell, as a row of totals "
                "does; delete the row, or fill the cell if it is data"
            )


def _check_guessed_encoding(column: Column, values: NDArray[Any]) -> None:
    """An encoding that was guessed matters only where it spells a label."""
    if values.dtype != object:
        return
    accented = [label for label in dict.fromkeys(values) if label and not label.isascii()]
    advice = "give its encoding (such as --encoding cp1251 or shift_jis), or save it as UTF-8"
    for label in accented:
        if not looks_western(label):
            raise column.refusal(label, f"is garbled, because the file is not UTF-8; {advice}")
    if accented:
        warnings.warn(
            f"the file is not UTF-8 and was read as Windows-1252; if {quote(accented[0])} on "
            f"line {column.line_of(accented[0])} is misspelt, {advice}",
            UnicodeWarning,
            stacklevel=3,
        )
