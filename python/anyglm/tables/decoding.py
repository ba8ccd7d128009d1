"""From a file's bytes to its text, with every line ending in a line feed."""

import codecs
import os
import re
from typing import NamedTuple

from anyglm._support.messages import quote
from anyglm.tables.errors import TableError

MAX_FILE_BYTES = 2**30
"""The largest file that `read_table` takes."""

_BLOCK_BYTES = 2**22

# UTF-32 comes first, because its little-endian mark starts with that of UTF-16.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_OTHER_FORMATS = {
    b"PK\x03\x04": "a workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\x1f\x8b": "a gzip archive",
    b"%PDF-": "a PDF document",
    b"PAR1\x15": "a Parquet file",
}
_NUL_INSIDE_CELL = re.compile(r'\x00[^\x00\n\t ,;|"]')

# What Windows-1252 makes of other encodings: rare signs, runs of accented letters, UTF-8 pairs.
_NOT_WESTERN = re.compile(
    r"[^\x00-\x7fÀ-ÖØ-öø-ÿœŒ\xa0€£°µ–—‘’“”«»…]|[À-ÿ]{3}|[ÂÃ][^\x00-\x7fÀ-ÿ]|[a-z][À-Þ€£°]"
)


class Decoded(NamedTuple):
    text: str
    guessed: bool  # not Unicode and not declared, so read as Windows-1252


def read_text(path: str | os.PathLike[str], encoding: str | None) -> Decoded:
    """Read and decode a whole file."""
    data = _read_bytes(path)
    encoding = _marked_encoding(data) or encoding or _unmarked_utf16(data)
    guessed = False
    try:
        text = data.decode(encoding or "utf-8")
    except LookupError:
        raise TableError(f"{quote(encoding)} is not a text encoding that Python knows") from None
    except UnicodeDecodeError as error:
        if encoding is not None:
            line = _unify_line_ends(data[: error.start].decode(encoding, "replace")).count("\n") + 1
            raise TableError(
                f"line {line}: byte {data[error.start]:#04x} is not valid in {encoding}"
            ) from None
        text, guessed = data.decode("cp1252", "replace"), True
    text = _unify_line_ends(text).replace("\ufeff", "").removesuffix("\x1a")
    return Decoded(_strip_padding(text), guessed)


def looks_western(text: str) -> bool:
    """Whether Windows-1252 is a believable reading of the bytes that gave this text."""
    return _NOT_WESTERN.search(text) is None


def _read_bytes(path: str | os.PathLike[str]) -> bytearray:
    too_large = TableError(
        f"the file is larger than the limit of {MAX_FILE_BYTES:,} bytes; "
        "read it in pieces with pandas and update the model with each"
    )
    with open(path, "rb") as file:
        if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
            raise too_large
        data = bytearray(file.read(_BLOCK_BYTES))
        for signature, kind in _OTHER_FORMATS.items():
            if data.startswith(signature):
                raise TableError(f"this is {kind}, not a text table; save its data as CSV")
        while block := file.read(_BLOCK_BYTES):
            data += block
            if len(data) > MAX_FILE_BYTES:  # a pipe has no size to check beforehand
                raise too_large
    return data


def _marked_encoding(data: bytearray) -> str | None:
    return next((name for mark, name in _BYTE_ORDER_MARKS.items() if data.startswith(mark)), None)


def _unmarked_utf16(data: bytearray) -> str | None:
    """Separators and digits in UTF-16 leave every other byte zero."""
    even, odd = data[0:4096:2], data[1:4096:2]
    for name, high, low in (("utf-16-le", odd, even), ("utf-16-be", even, odd)):
        if high.count(0) > len(high) / 4 and low.count(0) < len(low) / 20:
            return name
    return None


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
