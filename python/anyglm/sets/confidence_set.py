"""What all confidence sets can do."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeVar

from numpy.typing import ArrayLike

from anyglm import _core
from anyglm._base.arguments import FloatArray, as_float
from anyglm._base.wrapper import Learner
from anyglm.families.canonical import Family, as_family
from anyglm.spaces import Space, as_space

DEFAULT_TOLERANCE = 1e-6

NativeSet = TypeVar("NativeSet", bound=_core.ConfidenceSet)


@dataclass(frozen=True, eq=False)
class Maximum:
    """The largest x.theta over a set, which is certain to lie in ``[value, value + gap]``.

    Attributes:
        theta: a parameter in the set, shape (d,).
        value: x.theta at that parameter.
        gap: how much larger the optimum can be. On `Unbounded` it is infinite if the data set no
            end; `on_boundary` is then true, and `status` is "converged".
        status: "converged" if ``gap <= tolerance * max(1, |value|)``, otherwise "inexact".
        on_boundary: whether the space sets this end: a larger space would move it noticeably.

    >>> import anyglm as ag
    >>> best = ag.MixtureSet(ag.Bernoulli(), ag.Ball(2, 5.0)).maximize([1.0, 0.0])
    >>> round(best.value, 6), best.status, best.on_boundary
    (5.0, 'converged', True)
    """

    theta: FloatArray
    value: float
    gap: float
    status: Literal["converged", "inexact"]
    on_boundary: bool


class ConfidenceSet(Learner[NativeSet]):
    """A set that holds the true parameter at all times at once, with probability 1 - delta.

    Each row's features and exposure may depend on earlier rows. Neither they, nor whether and when
    the row arrives, may depend on its own response. Sets are safe to share between threads.

    >>> import anyglm as ag
    >>> cs = ag.MixtureSet(ag.Bernoulli(), ag.Unbounded(1))
    >>> cs.update([1.0], 30, exposure=100)
    >>> round(cs.lower([1.0]), 2), round(cs.upper([1.0]), 2), cs.contains([0.0])
    (-1.66, -0.11, False)
    """

    _estimates_dispersion: ClassVar[bool] = False
    _needs_bound: ClassVar[bool] = True
    _scores_names: ClassVar[bool] = True  # a list of names means a coefficient for each

    def _common(self) -> tuple[_core.Family, _core.Space, float, float]:
        """The leading arguments of every native set."""
        if not self._estimates_dispersion:
            self.family._native.require_dispersion(type(self).__name__)
        if self._needs_bound:
            self.space._native.require_bound(type(self).__name__)
        return self.family._native, self.space._native, self.delta, self.tolerance

    def _beliefs(self) -> Any:
        """What a rule reads of the set."""
        return _core.SetBeliefs(self._native)

    @property
    def _input_width(self) -> int:
        return self.space.dim

    def _directions(self, inputs: FloatArray) -> FloatArray:
        """Inputs (K, d) in the coordinates of the native set's estimate and Hessian."""
        return inputs

    @property
    def family(self) -> Family:
        """The distribution of the responses."""
        return as_family(self._settings["family"])

    @property
    def space(self) -> Space:
        """The parameter space."""
        return as_space(self._settings["space"])

    @property
    def delta(self) -> float:
        """The chance that the set ever loses the true parameter is at most this."""
        return as_float("delta", self._settings["delta"])

    @property
    def tolerance(self) -> float:
        """The accuracy of bounds and of choices between arms, on the scale of x.theta."""
        return as_float("tolerance", self._settings["tolerance"])

    def update(self, X: ArrayLike, r: ArrayLike, *, exposure: ArrayLike | None = None) -> None:
        """Add one row, X of shape (d,), or a batch, X of shape (n, d) and r of shape (n,).

        `exposure` is each row's binomial trials or Poisson exposure, and r the total over it.
        If any row is invalid, none is added. After a DataFrame or a Series, later ones are matched
        to its columns by name, in every method.
        """
        self._column_order.update(self._native.update, X, r, exposure)

    @property
    def n(self) -> int:
        """The number of rows seen, apart from those with exposure 0."""
        return self._native.rows_seen()

    @property
    def mle(self) -> FloatArray:
        """The least-loss parameter in the space, shape (d,); of several, the shortest."""
        return self._native.mle()

    @property
    def mle_on_boundary(self) -> bool:
        """Whether the space constrains the MLE; on `Unbounded`, whether the rows are separated."""
        return self._native.mle_on_boundary()

    @property
    def least_loss_bounds(self) -> tuple[float, float]:
        """Certified lower and upper bounds on the least loss over the space."""
        return self._native.least_loss()

    @property
    def squared_radius(self) -> float:
        """The loss allowed above ``loss(mle)``; gamma^2 for the ellipsoid."""
        return self._native.squared_radius()

    @property
    def is_empty(self) -> bool:
        """Whether the data reject every parameter. Bounds then raise `EmptySetError`."""
        return self._native.is_empty()

    def loss(self, theta: ArrayLike) -> Any:
        """``sum(w m(x.theta) - r x.theta) / g``: a float for shape (d,), (m,) for (m, d)."""
        points = self._column_order.array("theta", theta)
        return _like_rows(self._native.losses(points), points)

    def gradient(self, theta: ArrayLike) -> FloatArray:
        """The gradient of the loss at theta; both have shape (d,)."""
        return self._native.gradient(self._column_order.vector("theta", theta))

    def hessian(self, theta: ArrayLike) -> FloatArray:
        """The Hessian of the loss, shape (d, d), at theta of shape (d,)."""
        return self._native.hessian(self._column_order.vector("theta", theta))

    def contains(self, theta: ArrayLike) -> Any:
        """Whether theta is in the set: a bool for shape (d,), an array (m,) for (m, d)."""
        points = self._column_order.array("theta", theta)
        return _like_rows(self._native.contains(points), points)

    def upper(self, x: ArrayLike) -> Any:
        """The largest x.theta over the set, never too low: a float for (d,), (K,) for (K, d)."""
        rows = self._column_order.array("x", x)
        return _like_rows(self._native.extremes(rows, 1.0), rows)

    def lower(self, x: ArrayLike) -> Any:
        """The least x.theta over the set, never too high: a float for (d,), (K,) for (K, d)."""
        rows = self._column_order.array("x", x)
        return _like_rows(self._native.extremes(rows, -1.0), rows)

    def maximize(self, x: ArrayLike) -> Maximum:
        """The parameter with the largest x.theta, for x of shape (d,), with its certificate."""
        theta, value, gap, converged, on_boundary = self._native.maximize(
            self._column_order.vector("x", x)
        )
        return Maximum(theta, value, gap, "converged" if converged else "inexact", on_boundary)


NativeSublevel = TypeVar("NativeSublevel", bound=_core.SublevelSet)


class SublevelSet(ConfidenceSet[NativeSublevel]):
    """A set of the form ``loss(theta) <= threshold``, which also gives anytime p-values.

    >>> import anyglm as ag
    >>> cs = ag.MixtureSet(ag.Bernoulli(), ag.Unbounded(1))
    >>> cs.update([1.0], 30, exposure=100)
    >>> round(cs.p_value([1.0], 0.0), 4), cs.p_value([1.0], 0.0, alternative="greater")
    (0.0062, 1.0)
    """

    def p_value(
        self,
        x: ArrayLike,
        value: float = 0.0,
        alternative: Literal["two-sided", "less", "greater"] = "two-sided",
    ) -> float:
        """An anytime p-value against ``x.theta = value``, for x of shape (d,).

        With "greater" the null is ``x.theta <= value``, and with "less" it is ``>= value``.
        Under the null, the chance that this ever falls to alpha is at most alpha. So it may be
        read after every row, and the least value read so far is a p-value too.
        """
        return self._native.p_value(
            self._column_order.vector("x", x), as_float("value", value), str(alternative)
        )


def _like_rows(values: Any, rows: FloatArray) -> Any:
    return values[0].item() if rows.ndim == 1 else values
