"""The base of the sets and rivals that are given a kernel, points and a bound."""

import copy
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from anyglm import _core
from anyglm._base.arguments import FloatArray, as_array, as_float, frozen_copy, is_sparse
from anyglm._base.column_order import ColumnOrder
from anyglm._base.weak import weakly
from anyglm._base.wrapper import Learner, Native
from anyglm.families.canonical import Family, as_family
from anyglm.spaces import Ball

Kernel: TypeAlias = Callable[[FloatArray, FloatArray], ArrayLike]

DEFAULT_CUTOFF = 2e-7  # about the root of the kernel's own rounding

_Self = TypeVar("_Self", bound="OnKernel[Any]")


class _Inputs(ColumnOrder):
    """Inputs are dense. Where each is one number, a flat array of arms or rows holds several."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self._width = width

    def array(self, name: str, values: ArrayLike) -> FloatArray:
        array = super().array(name, values)
        if self._width > 1 or array.ndim > 1:
            return array
        is_list = name in ("arms", "X", "against") and array.size != 1
        is_several = is_list or (name == "arms" and not self.takes_contexts)
        return array.reshape(-1, 1) if is_several else array.reshape(-1)

    def requests(self, values: Any) -> FloatArray:
        array = super().requests(values)
        if self._width > 1 or np.ndim(values) != 2:
            return array.reshape(-1, 1) if self._width == 1 and np.ndim(values) == 1 else array
        return array if self.takes_contexts and array.shape[1] == 1 else array[..., None]

    def update(
        self, native_update: Callable[..., None], x: Any, r: ArrayLike, exposure: ArrayLike | None
    ) -> None:
        is_named = self._width > 1 and not is_sparse(x)
        super().update(native_update, x if is_named else self.array("X", x), r, exposure)


class OnKernel(Learner[Native]):
    """Holds the feature map, which is saved because the rows are in its coordinates."""

    _map: _core.FeatureMap

    def _configure(self, **settings: Any) -> None:
        kernel, given = settings["kernel"], settings["points"]
        if isinstance(kernel, type) or not callable(kernel):
            raise TypeError(
                f"kernel must be a function of two arrays of inputs, such as scikit-learn's "
                f"RBF(0.2), got {kernel!r}"
            )
        points = frozen_copy("points", given)
        if points.ndim not in (1, 2):
            raise ValueError(f"points must have shape (N, p) or (N,), got {points.shape}")
        self._settings = settings | {"points": points}
        self._model(1)  # its faults are found before the kernel is called
        self._column_order = _Inputs(self._rows.shape[1])
        if points.ndim == 2:
            self._column_order.remember(given)

        lent = weakly(kernel)

        def gram(a: FloatArray, b: FloatArray) -> FloatArray:
            return as_array("the kernel's result", lent(a, b))

        if (saved := vars(self).pop("_saved_map", None)) is not None:
            self._map = _core.saved_feature_map(gram, self._rows, saved)
        elif "_map" not in vars(self):
            _refuse_white_noise(kernel, self._rows[:1])
            self._map = _core.feature_map(gram, self._rows, as_float("cutoff", settings["cutoff"]))
        self._native = self._build()

    def _model(self, dim: int) -> tuple[_core.Family, _core.Space]:
        if not 1e-30 <= self.bound <= 1e30:
            raise ValueError(f"bound must be positive, from 1e-30 to 1e30, got {self.bound}")
        return self.family._native, Ball(dim, self.bound)._native

    @property
    def _rows(self) -> FloatArray:
        return self.points[:, None] if self.points.ndim == 1 else self.points

    @property
    def _input_width(self) -> int:
        return int(self._rows.shape[1])

    def _inputs(
        self, X: ArrayLike, against: ArrayLike | None
    ) -> tuple[FloatArray, FloatArray | None]:
        """Both sides as arrays. One input against several is repeated."""
        inputs = self._column_order.array("X", X)
        others = None if against is None else self._column_order.array("against", against)
        if others is not None and others.ndim != inputs.ndim and 1 in (others.ndim, inputs.ndim):
            count = len(max(inputs, others, key=np.ndim))
            inputs, others = (
                np.tile(v, (count, 1)) if v.ndim == 1 else v for v in (inputs, others)
            )
        return inputs, others

    def _lift(self, X: ArrayLike, against: ArrayLike | None = None) -> tuple[FloatArray, bool]:
        """The rows (phi, eps), and whether the caller gave one input and not a list of them."""
        inputs, others = self._inputs(X, against)
        is_one = inputs.ndim == 1 and (
            self.points.ndim == 2 or not (np.ndim(X) or (against is not None and np.ndim(against)))
        )
        return self._map.lift(inputs, others), is_one

    @property
    def family(self) -> Family:
        """The distribution of the responses."""
        return as_family(self._settings["family"])

    @property
    def kernel(self) -> Kernel:
        """The kernel function."""
        kernel: Kernel = self._settings["kernel"]
        return kernel

    @property
    def points(self) -> FloatArray:
        """The inputs that the features were made from, in the shape that they were given."""
        points: FloatArray = self._settings["points"]
        return points

    @property
    def bound(self) -> float:
        """S, the most that the function's norm in the kernel's space can be."""
        return as_float("bound", self._settings["bound"])

    @property
    def delta(self) -> float:
        """The chance that the proven band ever misses the function is at most this."""
        return as_float("delta", self._settings["delta"])

    @property
    def rank(self) -> int:
        """The number of features."""
        return self._map.rank()

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        own = {k: v for k, v in state.pop("attributes").items() if k not in ("_map", "_parts")}
        return state | {"features": self._map.state()} | ({"attributes": own} if own else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self)["_saved_map"] = dict(state["features"])
        super().__setstate__(state)

    def __deepcopy__(self: _Self, memo: dict[int, Any]) -> _Self:
        """The copy shares the kernel and the features, which never change."""
        twin = memo[id(self)] = type(self).__new__(type(self))
        twin._map = self._map
        state = self.__getstate__()
        state["attributes"] = copy.deepcopy(state.get("attributes", {}), memo)
        Learner.__setstate__(twin, state)
        return twin


def _refuse_white_noise(kernel: Any, point: FloatArray) -> None:
    """scikit-learn's WhiteKernel adds to `diag`, and vanishes from ``kernel(A, B)``."""
    if not (hasattr(kernel, "diag") and point.size and np.isfinite(point).all()):
        return
    if not np.allclose(kernel.diag(point), kernel(point, point), rtol=1e-6, atol=0):
        raise ValueError(
            "the kernel has a white-noise term, such as WhiteKernel, which kernel(A, B) leaves "
            "out. Remove it: the family describes the noise, as in Gaussian(sigma). To let each "
            "input have an effect of its own, add RBF with a tiny length scale"
        )
