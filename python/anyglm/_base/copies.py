"""Many copies of one policy, each for a run of its own."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from anyglm._base.wrapper import Learner, Value

_IMMUTABLE = (type(None), bool, int, float, str, Value)
_COPYING = ("__getstate__", "__setstate__", "__reduce_ex__", "__reduce__", "__deepcopy__")


def copier(policy: Any) -> Callable[[], Any]:
    """A function that gives deep copies of a policy, which must not change meanwhile.

    A built-in policy's state is read once, and is restored only if it has learned something.
    """
    return _rebuilder(policy) or partial(copy.deepcopy, policy)


def _rebuilder(learner: Any) -> Callable[[], Any] | None:
    cls = type(learner)
    if any(getattr(cls, name, None) is not getattr(Learner, name, None) for name in _COPYING):
        return None
    state = learner.__getstate__()
    settings = state["settings"]
    changing = [(k, v) for k, v in settings.items() if not isinstance(v, _IMMUTABLE)]
    if state.keys() != {"settings", "learned"} or len(changing) > 1:  # two might share a part
        return None
    parts = {name: made for name, value in changing if (made := _rebuilder(value))}
    if len(parts) < len(changing):
        return None

    def configured() -> Any:
        twin = object.__new__(cls)
        twin._configure(**settings | {name: make() for name, make in parts.items()})
        return twin

    def restored() -> Any:
        twin = configured()
        twin._native.restore(state["learned"])
        return twin

    return restored if what_is_learned(learner, state["learned"]) else configured


def what_is_learned(wrapper: Any, stored: dict[str, Any]) -> dict[str, Any]:
    """The stored fields in which an object differs from a new one with the same settings."""
    twin = object.__new__(type(wrapper))
    vars(twin).update(vars(wrapper))
    new = twin._build().state()
    return {name: part for name, part in stored.items() if not np.array_equal(part, new.get(name))}
