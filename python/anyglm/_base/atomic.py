"""Writing a file so that a reader, even after a crash, finds the old one or the new one."""

import contextlib
import errno
import os
import stat
from collections.abc import Iterable
from pathlib import Path

Pieces = Iterable[bytes | memoryview]


def replace_file(path: str | os.PathLike[str], pieces: Pieces) -> None:
    """Write beside `path`, flush to the disk, then rename.

    Symbolic links and permissions are kept, and so are the owner and group where the system allows.
    """
    path = os.fsdecode(path)
    target = os.path.realpath(path)
    folder, name = os.path.split(target)
    old = os.stat(target) if os.path.exists(target) else None
    if old is not None and not stat.S_ISREG(old.st_mode):
        refusal = IsADirectoryError if stat.S_ISDIR(old.st_mode) else OSError
        raise refusal(f"{path} exists and is not a regular file")

    draft = os.path.join(folder, f".{name[:50]}.{os.urandom(8).hex()}.tmp")
    mode = 0o666 if old is None else old.st_mode & 0o700  # private until it has its group
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if old is not None:
                _inherit(file.fileno(), old)
            for piece in pieces:
                file.write(piece)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except BaseException as error:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        if isinstance(error, OSError) and error.errno is not None:
            raise OSError(error.errno, error.strerror, path) from None  # not the draft's name
        raise
    _flush_folder(folder)


def export_file(path: str | os.PathLike[str], pieces: Pieces) -> None:
    """`replace_file` for a table or a picture, which may also go to a pipe or to /dev/stdout."""
    path = os.fsdecode(path)
    if is_stream(path):
        with open(path, "ab") as stream:
            stream.writelines(pieces)
    elif os.path.exists(path) and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
    else:
        replace_file(path, pieces)


def is_stream(path: str) -> bool:
    """Whether the path names a pipe, a device or an open descriptor, which cannot be replaced."""
    descriptors = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")
    return path.startswith(descriptors) or (os.path.exists(path) and not os.path.isfile(path))


def make_folder(folder: Path) -> None:
    """Make a folder and its missing parents, so that they outlast a crash."""
    missing = [each for each in (folder, *folder.parents) if not each.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    for each in missing:
        _flush_folder(each.parent)


def _inherit(descriptor: int, old: os.stat_result) -> None:
    """Only root may give a file away, and some file systems have no owners or permissions."""
    if os.name != "posix":
        return
    for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
        with contextlib.suppress(OSError):
            os.fchown(descriptor, owner, group)
    with contextlib.suppress(OSError):
        os.fchmod(descriptor, stat.S_IMODE(old.st_mode))


def _flush_folder(folder: str | Path) -> None:
    """Makes a rename or a new entry durable, on the systems that allow it."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
