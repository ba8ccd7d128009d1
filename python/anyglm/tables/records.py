"""From text to records: lists of cells that know their line."""

import importlib.util
import io
import re
from collections.abc import Iterator
from functools import cache
from itertools import chain
from types import ModuleType

from anyglm.tables.errors import TableError

Record = tuple[int, list[str]]

_BLOCK_CHARACTERS = 2**20
_QUOTED = r'"[^"]*(?:""[^"]*)*"'


def records(text: str, separator: str, first_line: int = 1) -> Iterator[Record]:
    """Each record that is not blank, from `first_line` on, with the line on which it starts."""
    text = _without_padding(text[_start_of(text, first_line) :], separator)
    lines = chain.from_iterable(_blocks(text))
    reader = _csv().reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = first_line
    try:
        for cells in reader:
            if any(map(str.strip, cells)) and not (len(cells) == 1 and cells[0].startswith("```")):
                yield line, cells
            line = first_line + reader.line_num
    except _csv().Error:
        raise TableError(
            f"line {line}: a quotation mark is not closed at the end of its cell "
            '(inside a quoted cell, write " as "")'
        ) from None


@cache
def _csv() -> ModuleType:
    """Our own instance of Python's CSV parser, whose limit on a cell all its users share."""
    spec = importlib.util.find_spec("_csv")
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(2**31 - 1)
    return module


def _start_of(text: str, line: int) -> int:
    start = 0
    for _ in range(line - 1):
        start = text.find("\n", start) + 1 or len(text)
    return start


def _without_padding(text: str, separator: str) -> str:
    """Drop the blanks around quoted cells. Each cell is matched whole, so its inside is kept."""
    if separator == " ":  # a tab separates as a space does
        pattern = rf"(?<![^ \t\n])({_QUOTED})(?![^ \t\n])|\t"
        return re.sub(pattern, lambda match: match[1] or " ", text) if "\t" in text else text
    blank, edge = " " if separator == "\t" else r"[ \t]", re.escape(separator) + r"\n"
    if not re.search(rf'"{blank}+(?![^{edge}])', text) and (
        separator == "\t" or not re.search(r'\t *"', text)
    ):
        return text
    return re.sub(rf"(?<![^{edge}]){blank}*({_QUOTED}){blank}*(?![^{edge}])", r"\1", text)


def _blocks(text: str) -> Iterator[io.StringIO]:
    """Whole lines, a block at a time: StringIO takes four bytes a character."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + _BLOCK_CHARACTERS) + 1 or len(text)
        yield io.StringIO(text[start:end], newline="\n")
        start = end
