"""Keeps users' names and messages plain text wherever they are written, and lays out tables."""

import unicodedata
from collections.abc import Sequence

_INVISIBLE = {"Cc", "Cn", "Cs", "Zl", "Zp"}
_REORDERING = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def printable(text: str) -> str:
    """One line, with terminal controls spelt out. The joiners that some scripts need are kept."""
    return "".join(
        ascii(character)[1:-1]
        if unicodedata.category(character) in _INVISIBLE
        or unicodedata.bidirectional(character) in _REORDERING
        else character
        for character in text
    )


def spreadsheet_text(text: str) -> str:
    """An apostrophe stops a spreadsheet from reading the cell as a formula."""
    text = printable(text)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def align(rows: Sequence[Sequence[str]], gap: int = 3) -> str:
    """A table of `printable` cells, with its first column to the left and the rest to the right."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        pads = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = [row[0] + pads[0], *map(str.__add__, pads[1:], row[1:])]
        lines.append((" " * gap).join(cells).rstrip())
    return "\n".join(lines)


def _width(text: str) -> int:
    """The columns that a terminal gives to this text."""
    return sum(
        1 + (unicodedata.east_asian_width(each) in "WF")
        for each in text
        if unicodedata.category(each) not in ("Mn", "Me", "Cf")
    )
