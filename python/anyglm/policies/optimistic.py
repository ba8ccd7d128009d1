"""The optimistic policies."""

from dataclasses import dataclass
from typing import Any, Literal

from anyglm import _core
from anyglm._base.arguments import FloatArray
from anyglm._base.wrapper import describe
from anyglm.families.canonical import Family
from anyglm.policies.policy import OnSet, as_arm_space
from anyglm.sets.confidence_set import DEFAULT_TOLERANCE, ConfidenceSet
from anyglm.sets.kernel_set import KernelSet
from anyglm.sets.parametric import (
    EllipsoidalSet,
    LikelihoodRatioSet,
    Lipschitz,
    MixtureSet,
    RadiusFormula,
)
from anyglm.spaces import Ball, Box, Space


@dataclass(frozen=True, eq=False)
class BestArm:
    """The arm that a search of an infinite arm set found, and how far from the best it can be.

    Attributes:
        arm: shape (d,).
        score: the arm's score, as `Policy.scores` gives it.
        gap: no arm of the set beats this one by more, the solver's own error included.
        status: "converged" if ``gap <= tolerance * max(1, |score|)``, otherwise "inexact".

    >>> import anyglm as ag
    >>> best = ag.OFUGLB(ag.Bernoulli(), ag.Ball(2, 6.0)).best_arm(ag.Ball(2, 1.0))
    >>> round(best.score, 6), best.gap < 1e-6, best.status
    (6.0, True, 'converged')
    """

    arm: FloatArray
    score: float
    gap: float
    status: Literal["converged", "inexact"]


class Optimistic(OnSet[_core.Player]):
    """Plays the arm with the largest x.theta over a confidence set, which it shares and updates.

    While the set is empty it plays the best arm under the MLE, after one `GuaranteeWarning`.

    >>> import anyglm as ag
    >>> policy = ag.Optimistic(ag.EllipsoidalSet(ag.Gaussian(), ag.Ball(2, 2.0)))
    >>> policy.scores([[1.0, 0.0], [0.0, 0.5]]).round(6)
    array([2., 1.])
    """

    def __init__(self, confidence_set: ConfidenceSet[Any] | KernelSet) -> None:
        self._configure(confidence_set=confidence_set)

    def _build(self) -> _core.Player:
        return _core.optimistic(self._new_beliefs())

    def best_arm(self, space: Ball | Box) -> BestArm:
        """The arm of `select_from`, with its score and a certified gap to the best.

        It is certain to be the best for a ball up to d = 3 and a box up to d = 10. Beyond that it
        is the best of several climbs, and the gap tells how much better another could be.
        """
        arm, score, gap, converged = self._native.best_arm(as_arm_space(space)._native)
        return BestArm(arm, score, gap, "converged" if converged else "inexact")

    def __repr__(self) -> str:
        if type(self) is Optimistic:
            return f"Optimistic({self.confidence_set!r})"
        return f"{type(self).__name__}({describe(self.confidence_set._settings)})"


class OFUGLB(Optimistic):
    """The paper's algorithm: optimism over a `LikelihoodRatioSet`, whose arguments it takes.

    >>> import anyglm as ag
    >>> policy = ag.OFUGLB(ag.Bernoulli(), ag.Ball(2, 6.0), lipschitz="paper")
    >>> policy.select([[0.5, 0.0], [0.0, 1.0]])
    1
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
        super().__init__(
            LikelihoodRatioSet(
                family,
                space,
                delta,
                lipschitz=lipschitz,
                squared_radius=squared_radius,
                tolerance=tolerance,
            )
        )


class OFUGLBe(Optimistic):
    """The paper's OFUGLB-e, on an `EllipsoidalSet`, whose arguments it takes.

    Its score is the closed form ``x.mle + gamma sqrt(x' A^-1 x)``, which ignores the space.

    >>> import anyglm as ag
    >>> policy = ag.OFUGLBe(ag.Gaussian(), ag.Ball(1, 1.0))
    >>> policy.scores([[1.0]]).round(2)
    array([4.])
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
        super().__init__(
            EllipsoidalSet(
                family,
                space,
                delta,
                lipschitz=lipschitz,
                squared_radius=squared_radius,
                tolerance=tolerance,
            )
        )

    def _build(self) -> _core.Player:
        return _core.optimistic(_core.ClosedFormBeliefs(self.confidence_set._native))


class OFUMix(Optimistic):
    """Optimism over a `MixtureSet`, whose arguments it takes.

    >>> import anyglm as ag
    >>> policy = ag.OFUMix(ag.Poisson(), ag.Ball(2, 3.0))
    >>> policy.update([1.0, 0.0], 4)
    >>> policy.confidence_set.n
    1
    """

    def __init__(
        self,
        family: Family,
        space: Space,
        delta: float = 0.05,
        *,
        prior_scale: float | None = None,
        tolerance: float = DEFAULT_TOLERANCE,
    ) -> None:
        super().__init__(
            MixtureSet(family, space, delta, prior_scale=prior_scale, tolerance=tolerance)
        )
