"""The garbage collector cannot see what the core holds, so a cycle through it would never be freed.

A user's object makes such a cycle if it holds one of ours, and has given that itself or one of its
methods. So the core gets a weak reference, and its Python owner keeps the strong one.
"""

import weakref
from typing import TypeVar

_T = TypeVar("_T")


def weakly(value: _T) -> _T:
    """A stand-in for a value that the caller keeps alive."""
    try:
        proxy: _T = weakref.proxy(value)
    except TypeError:  # such as a function of NumPy's
        return value
    return proxy
