"""The bytes of a saved file: a prefix, a JSON index, raw arrays and a SHA-256 of all three."""

import hashlib
import json
import math
import os
import stat
import struct
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from anyglm._base.build_info import __version__
from anyglm._base.errors import StorageError

FORMAT = 1
MAX_INDEX_BYTES = 2**29
MAX_ARRAY_BYTES = 2**36
MAX_AXES = 8
DTYPES = {
    name: np.dtype(name).newbyteorder("<")
    for name in (
        *("bool", "float32", "float64"),
        *(f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)),
    )
}

# Either byte order is saved. Asking a dtype for its name takes longer than saving a small array.
DTYPE_NAMES = {
    each: name for name, dtype in DTYPES.items() for each in (dtype, dtype.newbyteorder())
}
_MAGIC = b"\x89ANYGLM\n"
_PREFIX = struct.Struct("<8sQQQ")  # magic, format, bytes of the index, bytes of the arrays
_DIGEST_BYTES = 32
_BLOCK_BYTES = 2**20


def damaged(cause: str) -> StorageError:
    return StorageError(f"the file is damaged: {cause}")


def pack(contents: dict[str, Any], arrays: Sequence[NDArray[Any]]) -> Iterator[bytes | memoryview]:
    """The file, piece by piece."""
    table = [[DTYPE_NAMES[array.dtype], list(array.shape)] for array in arrays]
    index = json.dumps(
        {"written_by": __version__, "arrays": table, **contents},
        separators=(",", ":"),
        allow_nan=False,
    ).encode("ascii")
    array_bytes = sum(array.nbytes for array in arrays)
    _check_limits(len(index), array_bytes)
    for shape in {array.shape for array in arrays}:
        if not _is_shape(list(shape), array_bytes):
            raise StorageError(
                f"cannot save an empty array whose other axes are as long as {list(shape)}"
            )

    digest = hashlib.sha256(head := _PREFIX.pack(_MAGIC, FORMAT, len(index), array_bytes) + index)
    yield head
    for array in arrays:
        piece = _bytes_of(np.ascontiguousarray(array, DTYPES[DTYPE_NAMES[array.dtype]]))
        digest.update(piece)
        yield piece
    yield digest.digest()


def unpack(path: str) -> tuple[dict[str, Any], list[NDArray[Any]]]:
    """The index and the arrays. Nothing is parsed or allocated until the checksum agrees."""
    mode = os.stat(path).st_mode
    if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):  # opening a pipe would wait for ever
        raise StorageError("this is not a regular file")
    with open(path, "rb") as file:
        index_bytes, array_bytes = _verify(file)
        file.seek(_PREFIX.size)
        try:
            index = json.loads(file.read(index_bytes).decode("ascii"))
        except (ValueError, RecursionError):
            raise damaged("its index is not JSON") from None
        if not isinstance(index, dict):
            raise damaged("its index is not a JSON object")
        layouts = _layouts(index.get("arrays"), array_bytes)
        return index, [_read_array(file, dtype, shape) for dtype, shape in layouts]


def _check_limits(index_bytes: int, array_bytes: int) -> None:
    if index_bytes > MAX_INDEX_BYTES or array_bytes > MAX_ARRAY_BYTES:
        raise StorageError(
            f"a file holds at most {MAX_ARRAY_BYTES:,} bytes of arrays and {MAX_INDEX_BYTES:,} of "
            f"other values; this one has {array_bytes:,} and {index_bytes:,}"
        )


def _verify(file: BinaryIO) -> tuple[int, int]:
    size = os.fstat(file.fileno()).st_size
    prefix = file.read(_PREFIX.size)
    if not prefix:
        raise StorageError("the file is empty")
    if not _MAGIC.startswith(prefix[: len(_MAGIC)]):
        hint = "; it looks like a pickle" if prefix[0] == 0x80 else ""
        raise StorageError(f"this file was not written by anyglm.save{hint}")
    if len(prefix) < _PREFIX.size:
        raise StorageError(f"the file is truncated: it has only {size} bytes")

    _, version, index_bytes, array_bytes = _PREFIX.unpack(prefix)
    if version > FORMAT:
        doubt = "" if size <= MAX_ARRAY_BYTES and _is_intact(file, size) else "is damaged, or "
        raise StorageError(
            f"the file {doubt}has format {version}, which is newer than the format {FORMAT} of "
            f"anyglm {__version__}: upgrade anyglm"
        )
    if version < 1:
        raise damaged("its format number is 0")
    expected = _PREFIX.size + index_bytes + array_bytes + _DIGEST_BYTES
    if size != expected:
        fault = "truncated or damaged" if size < expected else "damaged"
        raise StorageError(f"the file is {fault}: it has {size:,} bytes and declares {expected:,}")
    _check_limits(index_bytes, array_bytes)
    if not _is_intact(file, size):
        raise damaged("its checksum does not match")
    return index_bytes, array_bytes


def _is_intact(file: BinaryIO, size: int) -> bool:
    digest, covered = hashlib.sha256(), size - _DIGEST_BYTES
    file.seek(0)
    for start in range(0, covered, _BLOCK_BYTES):
        digest.update(file.read(min(_BLOCK_BYTES, covered - start)))
    return file.read() == digest.digest()


def _layouts(table: Any, array_bytes: int) -> list[tuple[np.dtype[Any], list[int]]]:
    if not isinstance(table, list):
        raise damaged("it has no table of arrays")
    layouts = []
    for position, entry in enumerate(table):
        match entry:
            case [str(name), list(shape)] if name in DTYPES and _is_shape(shape, array_bytes):
                layouts.append((DTYPES[name], shape))
            case _:
                raise damaged(f"array {position} has an invalid type or shape")
    if sum(dtype.itemsize * math.prod(shape) for dtype, shape in layouts) != array_bytes:
        raise damaged("the shapes of its arrays do not add up to their size")
    return layouts


def _is_shape(shape: list[Any], array_bytes: int) -> bool:
    # An empty array takes no bytes, so its other axes need a bound of their own.
    return (
        len(shape) <= MAX_AXES
        and all(type(length) is int and length >= 0 for length in shape)
        and math.prod(max(length, 1) for length in shape) <= max(array_bytes, 2**24)
    )


def _read_array(file: Any, dtype: np.dtype[Any], shape: list[int]) -> NDArray[Any]:
    array = np.empty(shape, dtype)
    if file.readinto(_bytes_of(array)) != array.nbytes:
        raise StorageError("the file changed while it was being read")
    if dtype.kind == "b":
        return np.asarray(array.view(np.uint8) != 0)
    return array if dtype.isnative else array.astype(dtype.newbyteorder("="))


def _bytes_of(array: NDArray[Any]) -> memoryview:
    return array.reshape(-1).view(np.uint8).data
