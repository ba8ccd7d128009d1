"""The table of `anyglm fit`: the columns that its model uses, and their levels."""

from __future__ import annotations

import argparse
import re
import warnings
from typing import TYPE_CHECKING, Any

from anyglm._base.messages import quote, quote_all
from anyglm.cli._flags import open_table
from anyglm.inference.levels import Level
from anyglm.inference.regression.formula import Formula
from anyglm.tables.cells import clean, fold, is_missing
from anyglm.tables.numbers import DECIMAL_MARKS, required_mark, to_python

if TYPE_CHECKING:
    import pandas as pd

_DATE_NAME = re.compile(r"\b(?:date|day|week|month|datum|tag|jour|fecha)\b")
_SERIAL_DATES = (25_569, 73_051)  # 1970 to 2100, as a spreadsheet counts days


def read(args: argparse.Namespace, formula: Formula) -> tuple[pd.DataFrame, dict[str, list[Level]]]:
    """The columns that the model uses, and the levels that occur anywhere in the file."""
    expressions = [formula.response, *formula.factors]
    declared = [each.column for each in expressions if each.marked_categorical and each.column]
    named = [pair for each in expressions for pair in each.compared_text] + args.reference
    for column, *words in [*args.contrast, *args.at]:
        named += [(column, word) for word in words if to_python(word, ".") is None]
    labels = declared + [column for column, _ in named]
    literal = declared + [column for column, word in named if is_missing(word)]
    numbers = [column for each in expressions for column in each.numeric_columns]
    numbers += [name for name in (formula.response.column, args.trials, args.exposure) if name]

    used = [*formula.response.columns, *formula.predictors]
    # Read as text, long identifiers keep all their digits.
    identifiers = [args.cluster] if args.cluster not in (None, *used, *numbers) else []
    frame = open_table(args.file, args, args.sheet).read(
        used + identifiers,
        numbers=numbers,
        labels=labels + identifiers,
        literal=literal,
        drop_missing=args.drop_missing,
    )
    levels = {
        name: sorted(frame[name].unique().tolist())
        for name in frame.columns
        if name in labels or (name not in identifiers and frame[name].dtype.kind not in "biuf")
    }
    for column, text in args.reference:
        levels[column].sort(key=value(column, text, levels).__ne__)
    for column, each in levels.items():
        if slip := look_alikes(frame[column], each):
            if column not in declared:
                raise ValueError(f"{slip}; spell them alike, or write C(column) if they differ")
            warnings.warn(f"{slip}; they count as two levels", stacklevel=1)
        if column not in literal and (marks := [x for x in each if is_missing(str(x))]):
            warnings.warn(
                f"{quote(marks[0])} in column {quote(column)} counts as a level; if it marks a "
                "missing value, --drop-missing leaves out such rows",
                stacklevel=1,
            )
    for name in [x.column for x in formula.factors if x.column and x.column not in levels]:
        if _DATE_NAME.search(fold(name)) and frame[name].between(*_SERIAL_DATES).all():
            warnings.warn(
                f"column {quote(name)} seems to hold dates as a spreadsheet's serial numbers, and "
                "is fitted as a slope; write C(column) to give each date a level",
                stacklevel=1,
            )
    return frame, levels


def value(column: str, text: str, levels: dict[str, list[Level]]) -> Level:
    """What a word on the command line stands for in a column. 2.0 also names the level 2."""
    if column not in levels:
        return float(to_python(text, ".") or text)
    word = clean(text)
    found = [level for level in levels[column] if str(level) == word]
    if not found and (number := _number(word)) is not None:
        found = [level for level in levels[column] if _number(str(level)) == number]
    if len(found) != 1:
        raise ValueError(
            f"column {quote(column)} has no level {quote(text)}; it has {quote_all(levels[column])}"
        )
    return found[0]


def _number(word: str) -> float | None:
    digits = to_python(word, required_mark(word) or DECIMAL_MARKS[0])
    return None if digits is None else float(digits)


def look_alikes(cells: pd.Series[Any], levels: list[Level]) -> str | None:
    """Both "control" and "Control" are more likely a slip than two groups."""
    spellings: dict[str, Level] = {}
    for level in levels:
        other = spellings.setdefault(fold(str(level)), level)
        if other != level:
            (first, one), (line, two) = sorted((cells.eq(x).idxmax(), x) for x in (other, level))
            return (
                f"line {line}: {quote(two)} in column {quote(cells.name)} "
                f"looks like {quote(one)} on line {first}"
            )
    return None
