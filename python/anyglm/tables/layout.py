"""Finding the separator and the header."""

import re
from collections.abc import Sequence
from statistics import median_high
from typing import NamedTuple

from anyglm._base.messages import quote, quote_all
from anyglm.tables.cells import clean, fold, is_missing
from anyglm.tables.errors import TableError
from anyglm.tables.numbers import is_number
from anyglm.tables.records import Record, records

_SEPARATORS = (",", ";", "\t", "|")
_SEPARATOR_HINT = re.compile(r'"?sep=([^\w"\n])"?[,;\t]*\n', re.IGNORECASE)  # Excel's first line
_HEADER_LINES = 100
_NO_HEADER = f"no row of column names in the first {_HEADER_LINES} lines"
_YEAR = r"(?:19|20)\d\d"
SAMPLE_RECORDS = 300
_SAMPLE_CHARACTERS = 2**20
_QUOTED_NAMES = re.compile(  # R's header, or its first row where it has one column
    r'[ \t]*"[^"\n]*"(?:(?: [ \t]*"[^"\n]*")+[ \t]*$|\n"[^"\n]*" +[^\s,;|])', re.MULTILINE
)


class Layout(NamedTuple):
    separator: str
    header_line: int  # 0 in a file that keeps its names apart
    names: list[str]
    preamble: list[Record]  # the records above the header
    sample: list[Record]  # the first records below the header

    @property
    def regularity(self) -> float:
        """The share of the sample that is as wide as the header."""
        fitting = sum(fits(cells, len(self.names)) for _, cells in self.sample)
        return fitting / len(self.sample) if self.sample else 1.0


def fits(cells: list[str], width: int) -> bool:
    """Whether a record has `width` cells, apart from empty ones at its end."""
    return len(cells) >= width and not any(map(str.strip, cells[width:]))


def find_layout(text: str, wanted: Sequence[str], separator: str | None) -> Layout:
    """The header is the first row that names every wanted column, or else the likeliest row."""
    if not text or text.isspace():
        raise TableError("the file is empty")
    if separator is None and (hint := _SEPARATOR_HINT.match(text)):
        separator = hint[1]
    head = text[:_SAMPLE_CHARACTERS]
    # Spaces are also found inside names, so they separate only when quotes or wanted names say so.
    candidates = (
        (separator,) if separator else (*_SEPARATORS, *" " * bool(_QUOTED_NAMES.match(head)))
    )
    samples = {each: _sample(head, each) for each in candidates}
    quoted = {line for line, raw in enumerate(head.split("\n"), start=1) if raw.startswith('"')}

    layouts = [_named_header(each, sample, wanted) for each, sample in samples.items() if wanted]
    if not any(layouts) and not separator and len(wanted) > 1:
        layouts = [_named_header(" ", _sample(head, " "), wanted)]
    layouts = [layout and (_with_row_names(layout, quoted) or layout) for layout in layouts]
    if not any(layouts):
        layouts = [
            _with_row_names(_layout(each, sample, 0), quoted) or _likely_header(each, sample)
            for each, sample in samples.items()
            if sample
        ]
    if not any(layouts):
        next(records(text, candidates[0]), None)  # a broken first record explains itself
        raise TableError(_NO_HEADER)
    best = _best([layout for layout in layouts if layout])
    if not wanted and len(best.names) == 1 and not separator:
        for sample in samples.values():  # a table without a header is not one column of text
            widths = {len(cells) for _, cells in sample}
            if len(widths) == 1 and widths != {1}:
                raise TableError(_NO_HEADER)
    _refuse_data_above(best)
    return best


def sheet_layout(sample: list[Record], wanted: Sequence[str]) -> Layout:
    """The same for the first records of a sheet, whose cells are already apart."""
    width = max(len(cells) for _, cells in sample)
    sample = [(line, cells + [""] * (width - len(cells))) for line, cells in sample]
    layout = (wanted and _named_header("", sample, wanted)) or _likely_header("", sample)
    if layout is None:
        raise TableError(_NO_HEADER)
    _refuse_data_above(layout)
    return layout


def names_all(sample: list[Record], wanted: Sequence[str]) -> bool:
    return _named_header("", sample, wanted) is not None


def locate(layout: Layout, wanted: Sequence[str]) -> dict[str, int]:
    """The position of each wanted column. Case and spacing count only between look-alikes."""
    exact: dict[str, list[int]] = {}
    folded: dict[str, list[int]] = {}
    for position, name in enumerate(layout.names):
        exact.setdefault(name, []).append(position)
        folded.setdefault(fold(name), []).append(position)
    positions = {}
    where = f"line {layout.header_line}: " if layout.header_line else ""
    for name in wanted:
        found = exact.get(clean(name)) or folded.get(fold(clean(name)))
        if not found:
            raise TableError(
                f"{where}no column is named {quote(name)}; the header has {quote_all(layout.names)}"
            )
        if len(found) > 1:
            raise TableError(
                f"{where}columns {found[0] + 1} and {found[1] + 1} "
                f"are both named {quote(name)}; rename one"
            )
        positions[name] = found[0]
    return positions


def _sample(head: str, separator: str) -> list[Record]:
    """The first records, skipping lines that this separator cannot split, as a title may be."""
    sample: list[Record] = []
    line = 0
    while line < _HEADER_LINES:
        try:
            for record in records(head, separator, first_line=line + 1):
                line = record[0]
                if not _SEPARATOR_HINT.fullmatch(separator.join(record[1]) + "\n"):
                    sample.append(record)
                if len(sample) == SAMPLE_RECORDS:
                    break
            break
        except TableError:
            line += 1
    return sample


def _layout(separator: str, sample: list[Record], index: int) -> Layout:
    """Blank cells at the header's end are columns only if most rows fill them."""
    (line, cells), below = sample[index], sample[index + 1 :]
    named = _filled_width(cells)
    wider = [
        end for _, row in below if len(row) == len(cells) and (end := _filled_width(row)) > named
    ]
    names = [clean(cell) for cell in cells[: max(wider) if 2 * len(wider) > len(below) else named]]
    names = [name or f"Unnamed: {position}" for position, name in enumerate(names)]
    return Layout(separator, line, names, sample[:index], below)


def _filled_width(cells: list[str]) -> int:
    return max((at for at, cell in enumerate(cells, start=1) if cell.strip()), default=0)


def _named_header(separator: str, sample: list[Record], wanted: Sequence[str]) -> Layout | None:
    keys = {fold(clean(name)) for name in wanted}
    for index, (line, cells) in enumerate(sample):
        if line <= _HEADER_LINES and keys <= {fold(clean(cell)) for cell in cells}:
            return _layout(separator, sample, index)
    return None


def _likely_header(separator: str, sample: list[Record]) -> Layout | None:
    """The fullest row above the first row of data, leaving out comments and short titles."""
    rows = [[clean(cell) for cell in cells] for _, cells in sample]
    filled = [sum(map(bool, row)) for row in rows]
    usual, width = median_high(filled), median_high(map(_filled_width, rows))
    above: list[int] = []
    for index, row in enumerate(rows):
        if 2 * filled[index] < usual or row[0].startswith("# ") or sample[index][0] > _HEADER_LINES:
            continue
        values = [cell for cell in row if cell and (is_number(cell) or is_missing(cell))]
        words = {(at, cell) for at, cell in enumerate(row) if cell and cell not in values}
        later = (each for each in rows[index + 1 :] if values or each != row)
        recurs = any(not words.isdisjoint(enumerate(each)) for each in later)
        if not values and not (recurs and above):
            above.append(index)
        elif _filled_width(row) >= width or 2 * filled[index] > usual:  # unlike "Rows:,4,,"
            # Whole numbers may be names, as in dose,5,10. Below a title only years are.
            are_names = all(re.fullmatch(_YEAR if index else r"\d+", cell) for cell in values)
            if are_names and len(values) < len(row) and not recurs and not above:
                above.append(index)
            break
    else:  # nothing tells names from data, so the first row with most of its cells has the names
        above = [index for index in above if 2 * filled[index] > usual][:1]
    return _layout(separator, sample, max(above, key=filled.__getitem__)) if above else None


def _with_row_names(layout: Layout, quoted: set[int]) -> Layout | None:
    """R starts each row with a name that has no cell in the header.

    An unquoted separator in every row looks the same, so the names must be quoted, as the header
    is, or else count the rows.
    """
    rows, width = layout.sample, len(layout.names) + 1
    if len(rows) > 1 and not fits(rows[-1][1], width):
        rows = rows[:-1]  # the sample may end inside it
    names = [cells[0] for _, cells in rows]
    if not all(fits(cells, width) for _, cells in rows) or len(set(names)) < len(names):
        return None
    if not any(cells[width - 1].strip() for _, cells in rows):
        return None
    are_quoted = quoted >= {layout.header_line, *(line for line, _ in rows)}
    count_rows = len(rows) > 1 and names == [str(row + 1) for row in range(len(rows))]
    if are_quoted or (count_rows and layout.separator != ","):
        return layout._replace(names=["Unnamed: 0", *layout.names])
    return None


def _best(layouts: list[Layout]) -> Layout:
    def merit(layout: Layout) -> tuple[bool, float, int]:
        return len(layout.names) > 1, layout.regularity, -layout.header_line

    best, *others = sorted(layouts, key=merit, reverse=True)
    if others and merit(others[0]) == merit(best) and others[0].names != best.names:
        raise TableError(
            f"line {best.header_line}: both {best.separator!r} and {others[0].separator!r} "
            "split the file into a table; give the separator"
        )
    return best


def _refuse_data_above(layout: Layout) -> None:
    """Sorting a sheet can move its header down, and the rows above it are then no title."""

    def shape(cells: list[str]) -> list[tuple[bool, bool]]:
        return [(bool(cell.strip()), is_number(clean(cell))) for cell in cells]

    shapes = [shape(cells) for _, cells in layout.sample[:10]] if layout.preamble else []
    for line, cells in layout.preamble:
        if shape(cells) in shapes and any(is_number(clean(cell)) for cell in cells):
            raise TableError(
                f"line {line} looks like data, but the header is on line {layout.header_line}; "
                "move the header to the top, or delete the line"
            )
