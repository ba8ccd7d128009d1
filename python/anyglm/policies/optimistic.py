"""The policy interface and the optimistic policies."""

from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from anyglm import _core
from anyglm._base.arguments import (
    FloatArray,
    Seed,
    as_array,
    as_count,
    as_seed_sequence,
    seed_words,
)
from anyglm._base.wrapper import Learner, describe
from anyglm.families.canonical import Family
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

_PLAIN_REWARDS = frozenset([float, bool, np.float64])

NativePolicy = TypeVar("NativePolicy", bound=_core.Policy)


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


def as_arm_space(arms: object) -> Ball | Box:
    if not isinstance(arms, Ball | Box):
        raise TypeError(f"an infinite arm set must be a Ball or a Box, got {arms!r}")
    return arms


def cannot_select_from(policy: object) -> TypeError:
    return TypeError(
        f"{type(policy).__name__} cannot choose from an infinite arm set: use an optimistic policy "
        "such as OFUMix, one of your own with select_from, or a finite array of arms"
    )


class Policy(Learner[NativePolicy]):
    """The base of the built-in policies, which are safe to share between threads.

    Your own policy needs no base class: any object with `select` and `update` can be simulated.

    >>> import anyglm as ag
    >>> policy = ag.OFUMix(ag.Bernoulli(), ag.Ball(2, 6.0))
    >>> arms = [[1.0, 0.0], [0.0, 1.0]]
    >>> policy.update(arms[0], 0, exposure=50)
    >>> policy.select(arms), policy.select_top(arms, 2)
    (1, array([1, 0]))
    """

    actions: int | None = None  # how many, if each has its own parameter as in `PerAction`

    @property
    def family(self) -> Family:
        """The distribution of the rewards."""
        family: Family = self._settings["family"]
        return family

    @property
    def space(self) -> Space:
        """The parameter space."""
        space: Space = self._settings["space"]
        return space

    def select(self, arms: ArrayLike) -> int:
        """The index of the best-scoring row of `arms`, shape (K, d). Ties go to the lowest."""
        return self._native.select(self._column_order.array("arms", arms))

    def select_many(self, arms: ArrayLike) -> NDArray[np.intp]:
        """The choices, shape (B,), of B calls of `select` on `arms`, shape (B, K, d).

        Nothing is learned in between. If any request is refused, none is served.

        >>> import anyglm as ag
        >>> policy = ag.OFUMix(ag.Bernoulli(), ag.Ball(2, 6.0))
        >>> policy.select_many([[[1, 0], [0, 0.5]], [[0.5, 0], [0, 1]]])
        array([0, 1])
        """
        choices = self._native.select_many(self._column_order.requests(arms))
        return np.array(choices, dtype=np.intp)

    def select_top(self, arms: ArrayLike, k: int) -> NDArray[np.intp]:
        """The indices of the k best-scoring rows of `arms`, shape (K, d), best first."""
        count = as_count("k", k, _core.MAX_ARMS)
        return np.array(
            self._native.select_top(self._column_order.array("arms", arms), count), dtype=np.intp
        )

    def select_from(self, space: Ball | Box) -> FloatArray:
        """An arm, shape (d,), of an infinite set. Only the `Optimistic` policies can choose one."""
        raise cannot_select_from(self)

    def scores(self, arms: ArrayLike) -> FloatArray:
        """Each arm's score, shape (K,), for `arms` of shape (K, d). It costs more than `select`."""
        return self._native.scores(self._column_order.array("arms", arms))

    def update(
        self,
        x: ArrayLike,
        r: ArrayLike,
        *,
        exposure: ArrayLike | None = None,
        action: ArrayLike | None = None,
    ) -> None:
        """Learn from one row, x of shape (d,), or from a batch (n, d) with r of shape (n,).

        Rows may come late and in any order that does not depend on their rewards. A policy with
        `actions` needs `action`: one index for all the rows, or one for each, shape (n,).
        """
        is_one_row = type(r) in _PLAIN_REWARDS and type(x) is np.ndarray and x.ndim == 1
        if is_one_row and exposure is None and action is None:  # a live loop's usual call
            self._native.update_row(as_array("X", x), r)  # type: ignore[arg-type]
        elif action is None:
            self._column_order.update(self._native.update, x, r, exposure)
        else:
            self._update_actions(x, r, exposure, action)

    def _update_actions(
        self, x: Any, r: ArrayLike, exposure: ArrayLike | None, action: Any
    ) -> None:
        raise TypeError(
            f"this {type(self).__name__} has one parameter for all the arms, so update takes the "
            "arm's features and no action; PerAction(policy, actions) has one for each action"
        )

    def reseed(self, seed: Seed) -> None:
        """Restart a randomised policy's random stream. Other policies ignore it."""
        self._native.reseed(seed_words(as_seed_sequence(seed)))


class OnSet(Policy[NativePolicy]):
    """A policy that chooses by one confidence set, which it shares and updates."""

    def _configure_on(
        self, confidence_set: ConfidenceSet[Any] | KernelSet, **settings: Any
    ) -> None:
        if not isinstance(confidence_set, ConfidenceSet | KernelSet):
            raise TypeError(
                f"confidence_set must be a set such as MixtureSet(...), got {confidence_set!r}"
            )
        self._configure(confidence_set=confidence_set, **settings)

    def _on_arms(self, native: _core.Policy) -> Any:
        """The arms of a policy on a `KernelSet` are inputs, which it first turns into features."""
        chosen_by = self._settings["confidence_set"]
        if not isinstance(chosen_by, KernelSet):
            return native
        return _core.KernelPolicy(native, chosen_by._map, chosen_by._native)

    @property
    def confidence_set(self) -> ConfidenceSet[Any]:
        """The set that the policy chooses by."""
        confidence_set: ConfidenceSet[Any] = self._settings["confidence_set"]
        return confidence_set

    @property
    def family(self) -> Family:
        """The distribution of the rewards."""
        return self.confidence_set.family

    @property
    def space(self) -> Space:
        """The parameter space."""
        return self.confidence_set.space


class Optimistic(OnSet[_core.Optimistic]):
    """Plays the arm with the largest x.theta over a confidence set, which it shares and updates.

    While the set is empty it plays the best arm under the MLE, after one `GuaranteeWarning`.

    >>> import anyglm as ag
    >>> policy = ag.Optimistic(ag.EllipsoidalSet(ag.Gaussian(), ag.Ball(2, 2.0)))
    >>> policy.scores([[1.0, 0.0], [0.0, 0.5]]).round(6)
    array([2., 1.])
    """

    def __init__(self, confidence_set: ConfidenceSet[Any] | KernelSet) -> None:
        self._configure_on(confidence_set)

    def _build(self) -> Any:
        return self._on_arms(_core.Optimistic(self.confidence_set._native))

    def _arm_space(self, space: Ball | Box) -> _core.Space:
        if isinstance(self._native, _core.KernelPolicy):
            raise TypeError(
                "a policy on a KernelSet cannot choose from a Ball or a Box: give select an array "
                "of inputs, which may be drawn afresh in each round"
            )
        return as_arm_space(space)._native

    def select_from(self, space: Ball | Box) -> FloatArray:
        """The best-scoring arm, shape (d,), of a `Ball` or a `Box` of arms.

        It is certain to be the best for a ball up to d = 3 and a box up to d = 10. Beyond that it
        is the best of several climbs, and `best_arm` tells how much better another could be.

        >>> import anyglm as ag
        >>> policy = ag.OFUMix(ag.Gaussian(), ag.Ball(2, 6.0))
        >>> policy.update([[1.0, 0.0], [0.0, 1.0]], [300, -400], exposure=100)
        >>> policy.select_from(ag.Ball(2, 1.0)).round(3)
        array([ 0.6, -0.8])
        >>> policy.select_from(ag.Box([0, -1], [2, 1]))
        array([ 2., -1.])
        """
        arms = self._arm_space(space)
        return self._native.select_from(arms)

    def best_arm(self, space: Ball | Box) -> BestArm:
        """The arm of `select_from`, with its score and a certified gap to the best."""
        arms = self._arm_space(space)
        arm, score, gap, converged = self._native.best_arm(arms)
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

    def _build(self) -> _core.Optimistic:
        return _core.ClosedFormOptimistic(self.confidence_set._native)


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
