"""From objects to JSON values and arrays."""

import contextlib
import math
import numbers
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from anyglm._base.interrupts import uninterrupted
from anyglm.policies.per_action import PerAction
from anyglm.serving.delayed import DelayedFeedback
from anyglm.storage.container import DTYPE_NAMES, MAX_AXES
from anyglm.storage.kinds import KINDS

MAX_DEPTH = 50

_NAMES = {kind.cls: name for name, kind in KINDS.items()}


class Encoded(NamedTuple):
    contents: dict[str, Any]  # of the index
    arrays: list[NDArray[Any]]
    functions: dict[str, Callable[..., Any]]  # those that `load` must be given


def encode(root: Any) -> Encoded:
    encoder = _Encoder()
    with contextlib.ExitStack() as held:
        # A row is either waiting or in the policy, so the two must be read at one moment.
        with uninterrupted():  # Ctrl-C inside the stack's own code could leave a lock held
            for queue in sorted(_queues(root), key=id):
                held.enter_context(queue._lock)
        node = encoder.value(root, "the object", 0, None)  # it may first fit a large batch
        with uninterrupted():
            held.close()
    index = {"functions": list(encoder.functions), "objects": encoder.objects, "root": node}
    return Encoded(index, encoder.arrays, encoder.functions)


def _queues(root: Any) -> Iterator[DelayedFeedback]:
    stack, seen = [root], set()
    while stack:
        value = stack.pop()
        if isinstance(value, list | tuple | dict | DelayedFeedback) and id(value) not in seen:
            seen.add(id(value))
            if isinstance(value, DelayedFeedback):
                yield value
            else:
                stack.extend(value.values() if isinstance(value, dict) else value)


class _Encoder:
    def __init__(self) -> None:
        self.objects: list[dict[str, Any]] = []
        self.arrays: list[NDArray[Any]] = []
        self.functions: dict[str, Callable[..., Any]] = {}
        self._roles: Counter[str] = Counter()
        # Each entry keeps its object alive, so that no id is used twice.
        self._references: dict[tuple[int, str], tuple[Any, dict[str, Any]]] = {}

    def value(self, value: Any, where: str, depth: int, role: str | None) -> Any:
        """`role` is the key under which an object's state holds the value; None outside one."""
        if depth > MAX_DEPTH:
            raise ValueError(f"cannot save {where[:60]}...: it is too deep or contains itself")
        if value is None or isinstance(value, bool | str):
            return value
        if type(value) is np.ndarray:
            return self._array(value, where)
        if type(value) in _NAMES:
            return self._object(value, where, depth)
        if isinstance(value, np.bool_):
            return bool(value)
        if isinstance(value, numbers.Integral) and not isinstance(value, np.timedelta64):
            return int(value)
        if isinstance(value, numbers.Real) and not isinstance(value, np.timedelta64):
            number = float(value)
            return number if math.isfinite(number) else {"float": repr(number)}
        if isinstance(value, list | tuple):
            items = [self.value(v, f"{where}[{i}]", depth + 1, role) for i, v in enumerate(value)]
            return items if isinstance(value, list) else {"tuple": items}
        if isinstance(value, dict):
            return {"dict": [self._pair(*pair, where, depth + 1, role) for pair in value.items()]}
        if role is not None and callable(value):
            return self._function(value, role)
        raise TypeError(
            f"cannot save {where}, of type {type(value).__qualname__}: a file holds anyglm's own "
            "classes, numbers, text, arrays, lists and dicts. For a class of your own use pickle"
        )

    def _pair(self, key: Any, value: Any, where: str, depth: int, role: str | None) -> list[Any]:
        return [
            self.value(key, f"a key of {where}", depth, None),
            self.value(value, f"{where}[{key!r}]", depth, None if role is None else str(key)),
        ]

    def _array(self, array: NDArray[Any], where: str) -> dict[str, Any]:
        if array.dtype not in DTYPE_NAMES or array.ndim > MAX_AXES:
            raise TypeError(
                f"cannot save {where}, an array of {array.dtype} with {array.ndim} axes: arrays "
                f"must hold integers, floats or booleans, on at most {MAX_AXES} axes"
            )
        self.arrays.append(array)
        return {"array": len(self.arrays) - 1}

    def _object(self, value: Any, where: str, depth: int) -> dict[str, Any]:
        key = id(value), ""
        if key not in self._references:
            name = _NAMES[type(value)]
            # A batch for several actions must be in all of their policies, or in none.
            with value._lock if isinstance(value, PerAction) else contextlib.nullcontext():
                state = self.value(
                    KINDS[name].state_of(value), f"{where}.state", depth + 1, "state"
                )
            self.objects.append({"class": name, "state": state})
            self._references[key] = value, {"object": len(self.objects) - 1}
        return self._references[key][1]

    def _function(self, function: Any, role: str) -> dict[str, Any]:
        key = id(function), role
        if key not in self._references:
            self._roles[role] += 1
            name = role if self._roles[role] == 1 else f"{role}_{self._roles[role]}"
            self.functions[name] = function
            self._references[key] = function, {"function": name}
        return self._references[key][1]
