"""Parameter spaces: what is known of theta before any data."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from anyglm import _core
from anyglm._base.arguments import FloatArray, as_array, as_count, as_float, frozen_copy
from anyglm._base.wrapper import Value


class Space(Value[_core.Space]):
    """The base of all parameter spaces. Each is convex and has an interior.

    >>> Ball(2, 1.0).contains([[0.6, 0.8], [1.0, 1.0]])
    array([ True, False])
    """

    @property
    def dim(self) -> int:
        """d, the length of theta."""
        return self._native.dim

    @property
    def radius(self) -> float:
        """S, the radius of a ball around the origin that holds the space; infinite if none does."""
        return self._native.radius

    def contains(self, theta: ArrayLike) -> Any:
        """Whether theta is in the space: a bool for shape (d,), an array (m,) for (m, d)."""
        points = as_array("theta", theta)
        inside = self._native.contains(points)
        return bool(inside[0]) if points.ndim == 1 else inside

    def _array(self, name: str) -> FloatArray:
        view: FloatArray = np.asarray(self._settings[name]).view()
        view.flags.writeable = False
        return view


class Unbounded(Space):
    """Every theta of length `dim`: there is no bound to choose, and columns may have any units.

    `MixtureSet`, `FocusedInterval` and the policies on them take it, with any built-in family. An
    end of an interval that the data do not set is infinite.

    >>> import anyglm as ag
    >>> cs = ag.MixtureSet(ag.Bernoulli(), ag.Unbounded(2))
    >>> cs.update([[1, 0], [1, 1]], [30, 0], exposure=300)  # no click in the second group
    >>> cs.lower([0, 1]), round(cs.upper([0, 1]), 1)
    (-inf, -1.0)
    """

    def __init__(self, dim: int) -> None:
        self._configure(dim=as_count("dim", dim, _core.MAX_DIM))

    def _build(self) -> _core.Space:
        return _core.unbounded(self._settings["dim"])


class Ball(Space):
    """All theta of length `dim` with ``||theta|| <= radius``.

    >>> Ball(dim=2, radius=6.0)
    Ball(dim=2, radius=6.0)
    """

    def __init__(self, dim: int, radius: float) -> None:
        self._configure(dim=as_count("dim", dim, _core.MAX_DIM), radius=as_float("radius", radius))

    def _build(self) -> _core.Space:
        return _core.ball(self._settings["dim"], self._settings["radius"])


class Box(Space):
    """All theta with ``lower <= theta <= upper``, both of shape (d,).

    Its `radius` is the norm of the farthest corner.

    >>> Box([0, -4], [3, 1]).radius
    5.0
    """

    def __init__(self, lower: ArrayLike, upper: ArrayLike) -> None:
        self._configure(lower=frozen_copy("lower", lower), upper=frozen_copy("upper", upper))

    def _build(self) -> _core.Space:
        return _core.box(self.lower, self.upper)

    @property
    def lower(self) -> FloatArray:
        """The least value of each coordinate, shape (d,)."""
        return self._array("lower")

    @property
    def upper(self) -> FloatArray:
        """The greatest value of each coordinate, shape (d,)."""
        return self._array("upper")


class Polytope(Space):
    """All theta with ``A @ theta <= b`` and ``||theta|| <= radius``; A is (m, d) and b is (m,).

    Redundant rows do no harm. An empty or flat polytope is refused.

    >>> ordered = Polytope([[1, -1]], [0], radius=5.0)  # theta[0] <= theta[1]
    >>> ordered.contains([1, 2]), ordered.contains([2, 1])
    (True, False)
    """

    def __init__(self, A: ArrayLike, b: ArrayLike, radius: float) -> None:
        self._configure(
            A=frozen_copy("A", A), b=frozen_copy("b", b), radius=as_float("radius", radius)
        )

    def _build(self) -> _core.Space:
        return _core.polytope(self.A, self.b, self._settings["radius"])

    @property
    def A(self) -> FloatArray:
        """The constraints' coefficients, shape (m, d)."""
        return self._array("A")

    @property
    def b(self) -> FloatArray:
        """The constraints' bounds, shape (m,)."""
        return self._array("b")


def as_space(value: object) -> Space:
    if not isinstance(value, Space):
        raise TypeError(f"space must be a space such as Ball(2, 6.0), got {value!r}")
    return value
