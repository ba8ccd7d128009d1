"""From a file's bytes to its text, with every line ending in a line feed."""

import math
import re
from typing import NamedTuple

from anyglm._base.extras import require
from anyglm._base.messages import quote
from anyglm.tables.errors import TableError

MAX_FILE_BYTES = 2**30
"""The largest file that `read_table` takes, before and after unpacking."""

# In order of preference. Latin-1 takes the five bytes that Windows-1252 lacks, so that another
# encoding in an unused column does no harm.
_ENCODINGS = ["utf_32", "utf_16", "utf_8", "cp1252", "latin_1", "utf_16_le", "utf_16_be"]
_NUL_INSIDE_CELL = re.compile(r'\x00[^\x00\r\n\t ,;|"]')


class Decoded(NamedTuple):
    text: str
    guessed: bool  # not Unicode and not declared, so read as Windows-1252


def decode(data: bytes, encoding: str | None) -> Decoded:
    """A byte-order mark overrules `encoding`."""
    valid, marked = _valid_encodings(data)
    guessed = False
    if encoding is None or marked:
        encoding = next((name for name in valid if _gives_lines(data, name)), valid[0])
        guessed = not encoding.startswith("utf")
    text = _unify_line_ends(_decode_as(data, encoding)).replace("\ufeff", "").removesuffix("\x1a")
    return Decoded(_strip_padding(text), guessed)


def _valid_encodings(data: bytes) -> tuple[list[str], bool]:
    """Not the library's `best()`, which looks for prose and misreads short or symbolic cells."""
    readings = require("charset_normalizer", "data").from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    names = [name for each in readings for name in each.could_be_from_charset]
    return sorted(names, key=_ENCODINGS.index), any(each.bom for each in readings)


def _gives_lines(data: bytes, encoding: str) -> bool:
    """Unmarked UTF-16 is often valid UTF-8 too, but then has NULs inside its cells."""
    head = data[: 2**16].decode(encoding, "ignore")
    return bool(re.search("[\r\n]", head)) and not _NUL_INSIDE_CELL.search(head)


def _decode_as(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except LookupError:
        raise TableError(f"{quote(encoding)} is not a text encoding that Python knows") from None
    except UnicodeDecodeError as error:
        line = _unify_line_ends(data[: error.start].decode(encoding, "replace")).count("\n") + 1
        raise TableError(
            f"line {line}: byte {data[error.start]:#04x} is not valid in {encoding}"
        ) from None


def _unify_line_ends(text: str) -> str:
    # "\r\r\n" is what a CSV writer leaves on Windows when the file was opened as text.
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def _strip_padding(text: str) -> str:
    """Drop the NULs that pad fixed-width cells. Anywhere else they mean binary data."""
    if "\x00" not in text:
        return text
    if match := _NUL_INSIDE_CELL.search(text):
        line = text.count("\n", 0, match.start()) + 1
        raise TableError(f"line {line}: a NUL byte inside a cell; the file is damaged or not text")
    return text.replace("\x00", "")
