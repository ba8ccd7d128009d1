"""The bytes of a file or of standard input, unpacked and within the size limit."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO

from anyglm.tables.errors import TableError

MAX_FILE_BYTES = 2**30
"""The largest file that `read_table` takes, before and after unpacking."""

_BLOCK_BYTES = 2**22
_BEST_RATIO = 1032  # of gzip's compression


def name_of(path: str | os.PathLike[str]) -> str:
    """The file as messages call it."""
    return "standard input" if path == "-" else os.fsdecode(path)


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """All of a file, or of standard input for "-". A gzip archive gives what it holds."""
    if path != "-":
        with open(path, "rb") as file:
            check_size(os.fstat(file.fileno()).st_size)
            data = _read_stream(file)
    elif sys.stdin is None:
        raise TableError("it is closed")
    else:
        data = _read_stream(sys.stdin.buffer)
    return _unpack(data) if data.startswith(b"\x1f\x8b") else data


def check_size(size: int, *, unpacked: bool = False) -> None:
    if size > MAX_FILE_BYTES:
        raise TableError(
            f"the file is larger than the limit of {MAX_FILE_BYTES:,} bytes"
            f"{' once unpacked' * unpacked}; "
            "read it in pieces with pandas and update the model with each"
        )


def check_total(sizes: Iterable[int]) -> None:
    """Refuse as soon as the unpacked pieces pass the limit."""
    total = 0
    for size in sizes:
        check_size(total := total + size, unpacked=True)


def _blocks(file: IO[bytes] | gzip.GzipFile) -> Iterator[bytes]:
    return iter(partial(file.read, _BLOCK_BYTES), b"")


def _read_stream(file: IO[bytes]) -> bytes:
    data = io.BytesIO()
    for block in _blocks(file):
        check_size(data.tell() + len(block))  # a pipe has no size to check beforehand
        data.write(block)
    return data.getvalue()


def _unpack(data: bytes) -> bytes:
    stated = int.from_bytes(data[-4:], "little")  # the unpacked size modulo 2^32, if it is whole
    if MAX_FILE_BYTES < stated <= _BEST_RATIO * len(data):
        raise TableError(
            f"the file is larger than the limit of {MAX_FILE_BYTES:,} bytes once "
            f"unpacked (it states {stated:,}), or else it is cut short"
        )
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as archive:
            check_total(map(len, _blocks(archive)))  # keeps nothing, so a refusal takes no memory
            size = archive.tell()
            archive.seek(0)
            return archive.read(size)
    except (OSError, EOFError, zlib.error) as error:
        raise TableError(f"the gzip archive is damaged or cut short: {error}") from None
