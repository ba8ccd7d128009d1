"""Rivals that are optimistic over a likelihood-ratio set with another threshold."""

from typing import Literal, TypeAlias

from anyglm import _core
from anyglm._base.arguments import as_float
from anyglm.families.canonical import Family
from anyglm.policies.optimistic import Optimistic
from anyglm.sets.confidence_set import DEFAULT_TOLERANCE, SublevelSet
from anyglm.spaces import Space

Weights: TypeAlias = Literal["uniform", "bias"]


class OFULogPlusSet(SublevelSet[_core.SublevelSet]):
    """The set of `OFULogPlus`, whose arguments it takes. It gives no p-values.

    >>> import anyglm as ag
    >>> round(ag.baselines.OFULogPlusSet(ag.Bernoulli(), ag.Ball(2, 4.0)).squared_radius, 2)
    48.27
    """

    def __init__(
        self,
        family: Family,
        space: Space,
        delta: float = 0.05,
        *,
        tolerance: float = DEFAULT_TOLERANCE,
    ) -> None:
        self._configure(family=family, space=space, delta=delta, tolerance=tolerance)

    def _build(self) -> _core.SublevelSet:
        return _core.ofulog_plus_set(*self._common())


class OFULogPlus(Optimistic):
    """OFULog+ (Lee, Yun and Jun, AISTATS 2024), for Bernoulli rewards, a ball and ``||x|| <= 1``.

    After n trials it is optimistic over the parameters with
    ``loss(theta) - loss(mle) <= 10 d log(e + S n / (2 d)) + 2 (e - 2 + S) log(1 / delta)``.

    >>> import anyglm as ag
    >>> policy = ag.baselines.OFULogPlus(ag.Bernoulli(), ag.Ball(1, 4.0))
    >>> policy.update([1.0], 300, exposure=1000)
    >>> policy.confidence_set.contains([0.0]), policy.confidence_set.contains([1.0])
    (True, False)
    """

    def __init__(
        self,
        family: Family,
        space: Space,
        delta: float = 0.05,
        *,
        tolerance: float = DEFAULT_TOLERANCE,
    ) -> None:
        super().__init__(OFULogPlusSet(family, space, delta, tolerance=tolerance))


class EMKSet(SublevelSet[_core.SublevelSet]):
    """The set of `EMK`, whose arguments it takes. Its `loss` and `mle` use the weighted rows.

    It depends on the order of the rows, and can be empty.

    >>> import anyglm as ag
    >>> cs = ag.baselines.EMKSet(ag.Gaussian(), ag.Ball(1, 5.0))
    >>> cs.update([1.0], 1.0)
    >>> round(cs.lower([1.0]), 2), round(cs.upper([1.0]), 2)
    (-1.64, 3.64)
    """

    def __init__(
        self,
        family: Family,
        space: Space,
        delta: float = 0.05,
        *,
        weights: Weights = "uniform",
        ridge: float | None = None,
        tolerance: float = DEFAULT_TOLERANCE,
    ) -> None:
        self._configure(
            family=family,
            space=space,
            delta=delta,
            weights=weights,
            ridge=ridge,
            tolerance=tolerance,
        )

    def _build(self) -> _core.SublevelSet:
        ridge = self._settings["ridge"]
        return _core.emk_set(
            *self._common(),
            str(self._settings["weights"]),
            None if ridge is None else as_float("ridge", ridge),
        )


class EMK(Optimistic):
    """The sequential likelihood ratio of Emmenegger, Mutny and Krause (NeurIPS 2023).

    Each reward is predicted by a ridge fit to the rows before it. The set holds the parameters
    whose weighted loss is at most that of the predictions plus ``log(1 / delta)``.

    Args:
        family: any family.
        space: any space.
        delta: the chance of ever losing the true parameter.
        weights: "uniform", or "bias", which discounts rows whose prediction may be biased and
            needs exposure 1. Both are valid.
        ridge: the penalty of the fit, ``ridge ||theta||^2 / 2``; by default ``d / S^2``.
        tolerance: the accuracy of scores, on the scale of x.theta.

    >>> import anyglm as ag
    >>> policy = ag.baselines.EMK(ag.Poisson(), ag.Ball(2, 3.0))
    >>> policy.update([[1.0, 0.0]] * 20, [0] * 20)
    >>> policy.select([[1.0, 0.0], [0.0, 0.5]])
    1
    """

    def __init__(
        self,
        family: Family,
        space: Space,
        delta: float = 0.05,
        *,
        weights: Weights = "uniform",
        ridge: float | None = None,
        tolerance: float = DEFAULT_TOLERANCE,
    ) -> None:
        super().__init__(
            EMKSet(family, space, delta, weights=weights, ridge=ridge, tolerance=tolerance)
        )
