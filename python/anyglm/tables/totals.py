"""Rows of totals, which would count every observation twice.

The word alone proves nothing, since Total is also a brand and "average" a rating. A row is refused
when its place, the rest of its column or its numbers agree with the word.
"""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from anyglm._base.arguments import FloatArray
from anyglm._base.messages import quote
from anyglm.tables.cells import Column, clean, spell
from anyglm.tables.errors import TableError

TOTALS_LABEL = (
    r"^\W*(?:(?:\S+ )?(?:sub-?)?totals?|totale|totaal|sum|summe|gesamt|gesamtergebnis|somme"
    r"|average|overall|total général|итого|合计|合計|总计|총계|합계)(?: \(.*\))?[ :.*\xa0]*$"
)
# Also "Total A", the "All" of pandas' margins, and the blank of SQL's ROLLUP.
_ANY_LABEL = TOTALS_LABEL + r"|total|^\W*all\b|^[ -]*(?:null|na|n/a)? *$"
_LEAST_SURE_SUM = 20  # one column of smaller counts adds up by chance too often


def refuse_totals(columns: Mapping[int, Column], used: Collection[int]) -> None:
    """`columns` has the used and the leading columns, by their positions."""
    amounts: dict[int, FloatArray] | None = None
    for position, column in columns.items():
        if not column.is_text and not column.cells.null_count:
            continue
        marked = column.matches(_ANY_LABEL) if column.is_text else column.missing(literal=False)
        if marked.all() or not marked.any():
            continue
        if amounts is None:
            amounts = _amounts({at: columns[at] for at in used})
        others = [values for at, values in amounts.items() if at != position]
        labelled = column.matches(TOTALS_LABEL) if column.is_text else np.zeros_like(marked)
        if labelled.any() and (_stands_out(column, labelled) or _are_large(labelled, others)):
            raise _refusal(column, labelled)
        if _add_up(marked, others):
            raise _refusal(column, marked)
        is_last = marked[-1] and marked.sum() == 1
        if position == 0 and is_last and column.is_text and not _cell(column, -1):
            raise _refusal(column, marked)


def _amounts(columns: Mapping[int, Column]) -> dict[int, FloatArray]:
    """The columns that hold numbers, with 0 for a missing one."""
    amounts = {}
    for position, column in columns.items():
        with suppress(TableError):  # it is reported when the column is read
            values = replace(column, complete=False).as_values(allow_text=False)
            amounts[position] = np.nan_to_num(values.astype(np.float64))
    return amounts


def _stands_out(column: Column, labelled: NDArray[np.bool_]) -> bool:
    """Whether the label is in the last row alone, or else among dates or numbers."""
    is_last = labelled[-1] and labelled.sum() == 1
    return bool(is_last or (not labelled.all() and column.matches(r"\d")[~labelled].all()))


def _are_large(rows: NDArray[np.bool_], amounts: list[FloatArray]) -> bool:
    """Whether these rows outweigh the others, as totals do even when they are out of date."""
    agreeing = 0
    for these, rest in ((np.abs(each[rows]), np.abs(each[~rows])) for each in amounts):
        is_copy = np.array_equal(these, rest) and these.max() > 1  # the totals of a single day
        is_larger = these.max() > rest.max() and these.mean() >= 1.5 * rest.mean()
        agreeing += bool(is_copy or (is_larger and 2 * these.sum() >= rest.sum()))
    return agreeing >= (2 if len(amounts) > 1 else 1)


def _add_up(rows: NDArray[np.bool_], amounts: list[FloatArray]) -> bool:
    """Whether these rows sum to the others, once for each of up to three levels of subtotals."""
    sums = [
        abs(float(rest.sum()))
        for these, rest in ((each[rows], each[~rows]) for each in amounts)
        if these.max() > rest.max() and np.isclose(these.sum(), rest.sum() * np.r_[1:4], 1e-9).any()
    ]
    return len(sums) >= (2 if len(amounts) > 1 else 1) and max(sums) >= _LEAST_SURE_SUM


def _cell(column: Column, row: int) -> str:
    return clean(spell(column.cells[row].as_py()))


def _refusal(column: Column, rows: NDArray[np.bool_]) -> TableError:
    row = int(rows.argmax())
    return TableError(
        f"line {column.lines[row]}: {quote(label) if (label := _cell(column, row)) else 'a blank'} "
        f"marks a row of totals in column {quote(column.name)}, so its units would count twice; "
        "delete every such row, or change that cell if the row is data"
    )
