"""The three confidence sets."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

from anyglm import _core
from anyglm._base.arguments import FloatArray, as_float
from anyglm._base.weak import weakly
from anyglm.families.canonical import Family
from anyglm.sets.confidence_set import DEFAULT_TOLERANCE, ConfidenceSet, SublevelSet
from anyglm.spaces import Space, Unbounded

Lipschitz: TypeAlias = Literal["data", "paper"]
# (rows, total exposure, d, S, delta, log Lip) -> beta^2
RadiusFormula: TypeAlias = Callable[[int, float, int, float, float, float], float]


def _radius_arguments(settings: dict[str, Any]) -> tuple[str, RadiusFormula | None]:
    lipschitz, formula = str(settings["lipschitz"]), settings["squared_radius"]
    if formula is None:
        return lipschitz, None
    if not callable(formula):
        raise TypeError(
            "squared_radius must be a function of (n, exposure, dim, radius, delta, "
            f"log_lipschitz), got {formula!r}"
        )
    formula = weakly(formula)
    return lipschitz, lambda *values: as_float("the result of squared_radius", formula(*values))


class LikelihoodRatioSet(SublevelSet[_core.LikelihoodRatioSet]):
    """Theorem 3.1 of Lee, Yun and Jun: all theta with ``loss(theta) - loss(mle) <= beta^2``.

    Args:
        family: the distribution of the responses.
        space: the parameter space, which must hold the true parameter.
        delta: the chance of ever losing the true parameter.
        lipschitz: how the loss's gradient is bounded in beta^2. "data" uses the rows; "paper" is
            the cruder bound of the paper's experiments, for Bernoulli rows with ``||x|| <= 1``.
        squared_radius: your own beta^2, as a function of
            ``(n, exposure, dim, radius, delta, log_lipschitz)``. Its validity is yours to prove.
        tolerance: the accuracy of bounds, on the scale of x.theta.

    >>> import anyglm as ag
    >>> cs = ag.LikelihoodRatioSet(ag.Poisson(), ag.Ball(1, 3.0))
    >>> cs.update([[1.0], [1.0]], [40, 60], exposure=50)
    >>> round(cs.lower([1.0]), 2), round(cs.upper([1.0]), 2)
    (-0.57, 0.48)
    """

    def __init__(
        self,
        family: Family,
        space: Space,
        delta: float = 0.05,
        *,
        lipschitz: Lipschitz = "data",
        squared_radius: RadiusFormula | None = None,
        tolerance: float = DEFAULT_TOLERANCE,
    ) -> None:
        self._configure(
            family=family,
            space=space,
            delta=delta,
            lipschitz=lipschitz,
            squared_radius=squared_radius,
            tolerance=tolerance,
        )

    def _build(self) -> _core.LikelihoodRatioSet:
        return _core.LikelihoodRatioSet(*self._common(), *_radius_arguments(self._settings))


class EllipsoidalSet(ConfidenceSet[_core.EllipsoidalSet]):
    """Theorem 3.2: all theta in the space with ``(theta - mle) @ A @ (theta - mle) <= gamma^2``.

    It contains the `LikelihoodRatioSet` and takes the same arguments; `squared_radius` replaces
    beta^2 inside gamma^2. The family must be self-concordant.

    >>> import anyglm as ag
    >>> cs = ag.EllipsoidalSet(ag.Gaussian(), ag.Ball(1, 1.0))
    >>> cs.update([2.0], 1.0)
    >>> cs.matrix
    array([[4.5]])
    """

    def __init__(
        self,
        family: Family,
        space: Space,
        delta: float = 0.05,
        *,
        lipschitz: Lipschitz = "data",
        squared_radius: RadiusFormula | None = None,
        tolerance: float = DEFAULT_TOLERANCE,
    ) -> None:
        self._configure(
            family=family,
            space=space,
            delta=delta,
            lipschitz=lipschitz,
            squared_radius=squared_radius,
            tolerance=tolerance,
        )

    def _build(self) -> _core.EllipsoidalSet:
        return _core.EllipsoidalSet(*self._common(), *_radius_arguments(self._settings))

    @property
    def matrix(self) -> FloatArray:
        """A, shape (d, d): the Hessian at the MLE plus a ridge."""
        return self._native.matrix()


NativeMixture: TypeAlias = _core.MixtureSet | _core.UnknownVarianceSet | _core.UnboundedSet


class MixtureSet(SublevelSet[NativeMixture]):
    """Usually the tightest of the three sets, with their guarantee: a bound on a normal mixture.

    Args:
        family: the distribution of the responses; self-concordant on the whole line. It may be
            `Gaussian(sigma=None)`; `loss` is then half the sum of squared residuals.
        space: `Unbounded(dim)`, or a smaller space that is known to hold the true parameter.
        delta: the chance of ever losing the true parameter.
        prior_scale: the standard deviation of each coefficient under the mixture's prior; by
            default ``S / sqrt(d)``. Any value fixed in advance is valid; it affects width alone.
            With `Gaussian(sigma=None)` it is in units of sigma, and 2 by default. `Unbounded`
            has a prior that needs no scale, and takes none.
        tolerance: the accuracy of bounds, on the scale of x.theta.

    >>> import anyglm as ag
    >>> cs = ag.MixtureSet(ag.Poisson(), ag.Unbounded(1))
    >>> cs.update([[1.0], [1.0]], [40, 60], exposure=50)
    >>> round(cs.lower([1.0]), 2), round(cs.upper([1.0]), 2)
    (-0.36, 0.33)
    """

    _estimates_dispersion = True
    _needs_bound = False

    def __init__(
        self,
        family: Family,
        space: Space,
        delta: float = 0.05,
        *,
        prior_scale: float | None = None,
        tolerance: float = DEFAULT_TOLERANCE,
    ) -> None:
        self._configure(
            family=family, space=space, delta=delta, prior_scale=prior_scale, tolerance=tolerance
        )

    def _build(self) -> NativeMixture:
        scale, known = self._settings["prior_scale"], self.family._native.known_dispersion
        if isinstance(self.space, Unbounded):
            if scale is not None:
                raise ValueError("prior_scale needs a bounded space: Unbounded sets its own prior")
            return _core.UnboundedSet(*self._common())
        return (_core.MixtureSet if known else _core.UnknownVarianceSet)(
            *self._common(), None if scale is None else as_float("prior_scale", scale)
        )

    @property
    def prior_scale(self) -> float | None:
        """The prior's standard deviation for each coefficient, or None on `Unbounded`."""
        if isinstance(self._native, _core.UnboundedSet):
            return None
        return self._native.prior_scale()
