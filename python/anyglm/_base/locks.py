"""The lock of an object that keeps state in Python.

A forked process has only the thread that forked. A lock that another thread held would stay held
for ever, over a change half made, so the child's copy of that object refuses every call.
"""

import os
import threading
import weakref
from contextlib import AbstractContextManager
from typing import Any

_owners: "weakref.WeakValueDictionary[int, Any]" = weakref.WeakValueDictionary()


def new_lock(owner: object) -> AbstractContextManager[Any]:
    """A reentrant lock, for the owner to keep as `_lock`.

    It is the interpreter's own: a wrapper written in Python could be interrupted while holding it.
    """
    _owners[id(owner)] = owner
    return threading.RLock()


class _Abandoned:
    def __enter__(self) -> None:
        raise RuntimeError(
            "this process was forked while another thread was using this object, so its copy may "
            "be half changed: fork before starting threads, or use the 'spawn' start method"
        )

    def __exit__(self, *_: object) -> None:
        """Never reached."""


def _abandon_held_locks() -> None:
    for owner in list(_owners.values()):
        lock = getattr(owner, "_lock", None)
        if lock is None or isinstance(lock, _Abandoned):
            continue
        if lock.acquire(blocking=False):
            lock.release()
        else:
            owner._lock = _Abandoned()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandon_held_locks)
