"""The base of every public class that wraps an object of the core."""

from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar

import numpy as np

from anyglm._base.column_order import ColumnOrder

Native = TypeVar("Native")

_OWN = ("_settings", "_native", "_column_order", "_adapters")


class Wrapper(ABC, Generic[Native]):
    """Holds settings and the native object made from them.

    The settings, with the native object's learned state if it has one, are all that pickle,
    deepcopy and `save` need.
    """

    _settings: dict[str, Any]
    _native: Native

    def _configure(self, **settings: Any) -> None:
        self._settings = settings
        self._native = self._build()

    @abstractmethod
    def _build(self) -> Native:
        """Check the settings and make the native object."""

    def __getstate__(self) -> dict[str, Any]:
        state = {"settings": dict(self._settings)}
        if hasattr(self._native, "state"):
            state["learned"] = self._native.state()
        attributes = {k: v for k, v in vars(self).items() if k not in _OWN}
        if attributes:  # a subclass's own
            state["attributes"] = attributes
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state.get("attributes", {}))
        self._configure(**state["settings"])
        if hasattr(self._native, "restore"):
            self._native.restore(state["learned"])

    def __repr__(self) -> str:
        return f"{type(self).__name__}({describe(self._settings)})"


class Learner(Wrapper[Native]):
    """A set or a policy. It reads every argument with d columns through `_column_order`."""

    _column_order: ColumnOrder

    def _configure(self, **settings: Any) -> None:
        # A policy over a set shares the set's rows, and so their names.
        inner = settings.get("confidence_set")
        self._column_order = inner._column_order if isinstance(inner, Learner) else ColumnOrder()
        super()._configure(**settings)

    def __getstate__(self) -> dict[str, Any]:
        state, names = super().__getstate__(), self._column_order.names
        return state if names is None else state | {"columns": names}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._column_order.restore(state.get("columns"))


class Value(Wrapper[Native]):
    """A wrapper that never changes, and so compares by its settings."""

    def _key(self) -> tuple[Any, ...]:
        return type(self), *(
            (v.shape, (v + 0.0).tobytes()) if isinstance(v, np.ndarray) else v
            for v in self._settings.values()
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Value) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __deepcopy__(self, memo: dict[int, Any]) -> "Value[Native]":
        return self


def describe(settings: dict[str, Any]) -> str:
    """Settings as the arguments of a call."""

    def text(value: Any) -> str:
        if not isinstance(value, np.ndarray):
            return repr(value)
        return repr(value.tolist()) if value.size <= 24 else f"<array of shape {value.shape}>"

    return ", ".join(f"{k}={text(v)}" for k, v in settings.items() if v is not None)
