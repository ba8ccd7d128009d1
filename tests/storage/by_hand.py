"""A second reader and writer of the container, from docs/reference/storage.md alone."""

import hashlib
import json
import struct

MAGIC = b"\x89ANYGLM\n"


def split(data):
    """A file's index and the bytes of its arrays."""
    magic, version, index_bytes, array_bytes = struct.unpack("<8sQQQ", data[:32])
    assert (magic, version, len(data)) == (MAGIC, 1, 64 + index_bytes + array_bytes)
    assert hashlib.sha256(data[:-32]).digest() == data[-32:]
    return json.loads(data[32 : 32 + index_bytes]), data[32 + index_bytes : -32]


def join(index, arrays=b"", version=1):
    """A file with a correct checksum. The index may be given as bytes."""
    text = index if isinstance(index, bytes) else json.dumps(index).encode()
    body = struct.pack("<8sQQQ", MAGIC, version, len(text), len(arrays)) + text + bytes(arrays)
    return body + hashlib.sha256(body).digest()


def index_of(root, objects=(), arrays=()):
    return {"arrays": list(arrays), "functions": [], "objects": list(objects), "root": root}
