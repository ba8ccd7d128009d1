"""Anytime bands on an unknown function."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from anyglm import _core
from anyglm._base.arguments import FloatArray, as_float, as_rows
from anyglm.families.canonical import Family
from anyglm.sets.confidence_set import DEFAULT_TOLERANCE
from anyglm.sets.on_kernel import DEFAULT_CUTOFF, Kernel, OnKernel


class KernelSet(OnKernel[_core.SublevelSet]):
    """A band that holds a function f at all inputs and all times, with probability 1 - delta.

    A response at x is drawn from `family` at z = f(x), and f has norm at most `bound` in the
    kernel's space. Inputs may depend on earlier rows, and need not be among `points`. Safe to share
    between threads. `Optimistic`, `Sieved` and `BestArmSearch` play it, with inputs as their arms.

    Args:
        family: any built-in family.
        kernel: ``kernel(A, B)`` gives the matrix (n, m) for inputs (n, p) and (m, p), as
            scikit-learn's kernels do. It must be fixed before any response is seen. Once the set
            is made, it is called only for inputs that are not among `points`.
        points: the domain, or a grid that covers it; shape (N, p), or (N,) if an input is one
            number. Points that are too coarse cost width, and never coverage.
        bound: S, the most that f's norm can be. It implies ``|f(x)| <= S sqrt(k(x, x))``.
        delta: the chance of ever missing f.
        prior_scale: the mixture's prior is a Gaussian process with covariance ``prior_scale^2 k``;
            by default ``S / 4``. It affects width alone. For ``Gaussian(sigma=None)`` it is in
            units of sigma, as in `MixtureSet`.
        cutoff: features are added until no point's `residual` is much above this share of the
            largest ``S sqrt(k(x, x))``. A larger one is faster and wider; 0 takes every point.
        tolerance: the accuracy of bounds, on the scale of f.

    >>> import anyglm as ag, numpy as np
    >>> def kernel(A, B):
    ...     return np.exp(-((A - B.T) ** 2) / (2 * 0.3**2))
    >>> cs = ag.KernelSet(ag.Bernoulli(), kernel, np.linspace(0, 1, 50), bound=4.0)
    >>> cs.update([0.2, 0.7], [300, 800], exposure=1000)
    >>> cs.lower([0.2, 0.7]).round(1), cs.upper([0.2, 0.7]).round(1)
    (array([-1.2,  1. ]), array([-0.5,  1.8]))
    >>> cs.lower(0.7, against=0.2) > 0
    True
    """

    _scores_names = False  # a list of numbers holds inputs, and does not name items

    def __init__(
        self,
        family: Family,
        kernel: Kernel,
        points: ArrayLike,
        bound: float,
        delta: float = 0.05,
        prior_scale: float | None = None,
        *,
        cutoff: float = DEFAULT_CUTOFF,
        tolerance: float = DEFAULT_TOLERANCE,
    ) -> None:
        self._configure(
            family=family,
            kernel=kernel,
            points=points,
            bound=bound,
            delta=delta,
            prior_scale=prior_scale,
            cutoff=cutoff,
            tolerance=tolerance,
        )

    def _build(self) -> _core.SublevelSet:
        scale = self._settings["prior_scale"]
        self._parts = _core.KernelSet(
            *self._model(self.rank + 1),
            self.delta,
            self.tolerance,
            None if scale is None else as_float("prior_scale", scale),
        )
        return self._parts.set()

    def _beliefs(self) -> _core.Beliefs:
        """What a rule reads of the set."""
        return _core.KernelBeliefs(self._native, self._map)

    def _directions(self, inputs: FloatArray) -> FloatArray:
        """The inputs' rows as the likelihood learns them, shape (K, rank + 1)."""
        return np.pad(self.features(inputs), [(0, 0), (0, 1)])

    @property
    def tolerance(self) -> float:
        """The accuracy of bounds and of choices between arms, on the scale of f."""
        return as_float("tolerance", self._settings["tolerance"])

    @property
    def prior_scale(self) -> float:
        """The prior's standard deviation at an input with k(x, x) = 1."""
        return self._parts.prior_scale()

    @property
    def n(self) -> int:
        """The number of rows seen, apart from those with exposure 0."""
        return self._native.rows_seen()

    @property
    def squared_radius(self) -> float:
        """The loss allowed above the least, with the `allowance`."""
        return self._native.squared_radius()

    @property
    def allowance(self) -> float:
        """The part of `squared_radius` that pays for the `residual` of the rows so far.

        If it is a large part, finer `points` would narrow the band.
        """
        return self._parts.allowance()

    @property
    def is_empty(self) -> bool:
        """Whether the data reject every function. Bounds then raise `EmptySetError`."""
        return self._native.is_empty()

    def update(
        self,
        X: ArrayLike,
        r: ArrayLike,
        *,
        against: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
    ) -> None:
        """Add one row, X of shape (p,), or a batch, X of shape (n, p) and r of shape (n,).

        With `against`, a row is a duel: r is drawn at ``f(X) - f(against)``, so for the Bernoulli
        family it is 1 where X won. `exposure` is each row's trials or exposure, and r the total
        over it. If any row is invalid, none is added.
        """

        def add(inputs: FloatArray, responses: FloatArray, weights: FloatArray | None) -> None:
            sides = self._inputs(inputs, against)
            rows = self._map.lift(*sides)
            if len(rows) != responses.size:
                raise ValueError(
                    f"lengths differ: X has {len(rows)} input(s), but r has {responses.size}"
                )
            origins = np.hstack([np.atleast_2d(side) for side in sides if side is not None])
            self._parts.update(origins, *as_rows(rows, responses, weights))

        self._column_order.update(add, X, r, exposure)

    def upper(self, X: ArrayLike, *, against: ArrayLike | None = None) -> Any:
        """The largest f(x), never too low: a float for one input, shape (K,) for K.

        With `against`, one input or K, it is the largest ``f(x) - f(against)``.
        """
        rows, is_one = self._lift(X, against)
        return _shaped(self._native.extremes(rows, 1.0), is_one)

    def lower(self, X: ArrayLike, *, against: ArrayLike | None = None) -> Any:
        """The least f(x), never too high. Its arguments and shapes are those of `upper`."""
        rows, is_one = self._lift(X, against)
        return _shaped(self._native.extremes(rows, -1.0), is_one)

    def estimate(self, X: ArrayLike, *, against: ArrayLike | None = None) -> Any:
        """The least-loss function within the bound, with the arguments and shapes of `upper`."""
        rows, is_one = self._lift(X, against)
        return _shaped(rows @ self._native.mle(), is_one)

    def residual(self, X: ArrayLike) -> Any:
        """The most of f(x) that the features can leave out, with the shapes of `upper`.

        Both ends already pay for it. No number of rows removes it; finer `points` do.
        """
        rows, is_one = self._lift(X)
        return _shaped(self.bound * rows[:, -1], is_one)

    def features(self, X: ArrayLike) -> FloatArray:
        """phi(x), shape (rank,) for one input and (K, rank) for K.

        One theta of norm at most `bound` has ``|f(x) - phi(x) @ theta| <= residual(x)`` everywhere.
        """
        rows, is_one = self._lift(X)
        return (rows[0, :-1] if is_one else rows[:, :-1]).copy()


def _shaped(values: FloatArray, is_one: bool) -> Any:
    return values[0].item() if is_one else values
