"""From a file's bytes to its text, with every line ending in a line feed."""

import codecs
import math
import re
from typing import NamedTuple

from anyglm._support.extras import require
from anyglm._support.messages import quote
from anyglm.tables.errors import TableError

MAX_FILE_BYTES = 2**30
"""The largest file that `read_table` takes, before and after unpacking."""

# Each with its rank, for bytes that are valid in several. Latin-1 takes the five that Windows-1252
# lacks, so that another encoding in an unused column does no harm.
_ENCODINGS = {"utf_32": 0, "utf_16": 0, "utf_8": 1, "cp1252": 2, "latin_1": 3}
_ENCODINGS |= {"utf_16_le": 4, "utf_16_be": 4}
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_NUL_INSIDE_CELL = re.compile(r'\x00[^\x00\r\n\t ,;|"]')


class Decoded(NamedTuple):
    text: str
    guessed: bool  # not Unicode and not declared, so read as Windows-1252


def decode(data: bytes, encoding: str | None) -> Decoded:
    """A byte-order mark overrules `encoding`."""
    guessed = False
    if encoding is None or data.startswith(_MARKS):
        readings = require("charset_normalizer", "data").from_bytes(
            data, cp_isolation=list(_ENCODINGS), threshold=math.inf, preemptive_behaviour=False
        )
        # Not `best()`, which looks for prose: it takes a UTF-8 table of "×" for Windows-1252.
        reading = min(readings, key=lambda each: _rank(data, each.encoding))
        text, guessed = str(reading), not reading.encoding.startswith("utf")
    else:
        text = _decode_as(data, encoding)
    text = _unify_line_ends(text).replace("\ufeff", "").removesuffix("\x1a")
    return Decoded(_strip_padding(text), guessed)


def _rank(data: bytes, encoding: str) -> tuple[bool, int]:
    """A table has lines, and no NUL inside a cell."""
    head = data[: 2**16].decode(encoding, "ignore")
    return bool(_NUL_INSIDE_CELL.search(head) or not re.search("[\r\n]", head)), _ENCODINGS[
        encoding
    ]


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
