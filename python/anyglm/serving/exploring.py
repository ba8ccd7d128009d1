"""Random choices of known probability, so that a live policy writes a log that can be evaluated."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from anyglm import _core
from anyglm._base.arguments import (
    FloatArray,
    Seed,
    as_count,
    as_float,
    as_seed_sequence,
    seed_words,
)
from anyglm._base.column_order import column_order_of
from anyglm._base.interrupts import uninterrupted
from anyglm._base.streams import descendant
from anyglm.families.canonical import Family
from anyglm.policies.optimistic import Policy
from anyglm.serving.choices import action_count, checked_choice, chooses_by_sets
from anyglm.sets.confidence_set import ConfidenceSet
from anyglm.spaces import Space


class Exploring(Policy[Any]):
    """Plays the policy's choice, or with probability `epsilon` one of the K arms at random.

    Every arm then has a known probability of at least ``epsilon / K``, which is what
    `policy_value` needs of a log. The policy's confidence set keeps its guarantee.

    Args:
        policy: any object with `select` and `update`. It is shared, not copied.
        epsilon: the share of random choices, from 0 to 1.
        seed: starts the stream of those choices, which is saved with the policy.

    >>> import anyglm as ag
    >>> policy = ag.Exploring(ag.OFUMix(ag.Bernoulli(), ag.Ball(2, 6.0)), epsilon=0.1, seed=0)
    >>> policy.probabilities([[0.5, 0.0], [0.0, 1.0]]).round(6)
    array([0.05, 0.95])
    """

    def __init__(self, policy: Any, epsilon: float, *, seed: Seed = None) -> None:
        self._configure(policy=policy, epsilon=as_float("epsilon", epsilon))
        self._restart(as_seed_sequence(seed))

    def _build(self) -> _core.Exploration:
        policy = self.policy
        if isinstance(policy, type) or not all(hasattr(policy, m) for m in ("select", "update")):
            raise TypeError(f"policy must be an object with select and update, got {policy!r}")
        if isinstance(policy, Exploring):
            raise TypeError("the policy is already Exploring: give that one a larger epsilon")
        self._column_order = column_order_of(policy)
        return _core.Exploration(self.epsilon)

    @property
    def policy(self) -> Any:
        """The policy that makes the other choices, and learns from all."""
        return self._settings["policy"]

    @property
    def epsilon(self) -> float:
        """The share of random choices."""
        return as_float("epsilon", self._settings["epsilon"])

    @property
    def family(self) -> Family:
        """The policy's family, if it has one."""
        family: Family = self.policy.family
        return family

    @property
    def space(self) -> Space:
        """The policy's parameter space, if it has one."""
        space: Space = self.policy.space
        return space

    @property
    def confidence_set(self) -> ConfidenceSet[Any]:
        """The policy's confidence set, if it has one."""
        confidence_set: ConfidenceSet[Any] = self.policy.confidence_set
        return confidence_set

    @property
    def actions(self) -> int | None:  # type: ignore[override]
        """The policy's number of actions, if it has a model for each."""
        return action_count(self.policy)

    def probabilities(self, arms: ArrayLike) -> FloatArray:
        """The chance, shape (K,), that the next `select` of `arms`, shape (K, d), gives each.

        It changes nothing. For a randomised policy it is the chance given that policy's next draw.
        """
        policy = self.policy if chooses_by_sets(self.policy) else copy.deepcopy(self.policy)
        choice, count = policy.select(arms), self._count(arms)
        chances = np.full(count, self._native.probability(False, count))
        chances[checked_choice(choice, count)] = self._native.probability(True, count)
        return chances

    def select(self, arms: ArrayLike) -> int:  # type: ignore[override]
        """The index of a row of `arms`, shape (K, d), drawn with `probabilities`."""
        return self._perturb([self.policy.select(arms)], self._count(arms))[0][0]

    def select_many(self, arms: ArrayLike) -> NDArray[np.intp]:  # type: ignore[override]
        """`select` for each of B requests: shape (B, K, d) gives (B,)."""
        requests = self._column_order.requests(arms)
        actions = self.actions
        if requests.ndim != 3 and (actions is None or requests.ndim != 2):
            raise ValueError(f"arms must have shape (B, K, d), got {requests.shape}")
        if requests.ndim == 3 and hasattr(self.policy, "select_many"):
            choices = self.policy.select_many(requests)
        else:
            choices = [self.policy.select(request) for request in requests]
        count = self.actions or requests.shape[1]
        with uninterrupted():
            return np.array([self._perturb([c], count)[0][0] for c in choices], dtype=np.intp)

    def select_top(self, arms: ArrayLike, k: int) -> NDArray[np.intp]:  # type: ignore[override]
        """The policy's k best, shape (k,), or with probability `epsilon` k arms at random."""
        choices = self.policy.select_top(arms, as_count("k", k, _core.MAX_ARMS))
        return np.array(self._perturb(choices, self._count(arms))[0], dtype=np.intp)

    def select_from(self, space: Any) -> FloatArray:
        """There is no uniform choice of known probability from an infinite arm set."""
        raise TypeError("Exploring cannot choose from an infinite arm set")

    def scores(self, arms: ArrayLike) -> FloatArray:
        """The policy's scores, shape (K,). The random choices ignore them."""
        scores: FloatArray = self.policy.scores(arms)
        return scores

    def update(
        self,
        x: ArrayLike,
        r: ArrayLike,
        *,
        exposure: ArrayLike | None = None,
        action: ArrayLike | None = None,
    ) -> None:
        """The policy's `update`. `action` is for a policy with a model for each."""
        options = {"exposure": exposure, "action": action}
        self.policy.update(x, r, **{k: v for k, v in options.items() if v is not None})

    def reseed(self, seed: Seed) -> None:
        """Restart the stream of random choices, and the policy's own if it has one."""
        sequence = as_seed_sequence(seed)
        with uninterrupted():
            if hasattr(self.policy, "reseed"):
                self.policy.reseed(sequence)
            self._restart(sequence)

    def _restart(self, seed: np.random.SeedSequence) -> None:
        self._native.reseed(seed_words(descendant(seed, 0)))  # the policy may have the same seed

    def _count(self, arms: Any) -> int:
        return self.actions or (arms.shape[0] if hasattr(arms, "shape") else len(arms))

    def _perturb(self, choices: Sequence[Any], count: int) -> tuple[list[int], list[float]]:
        """The arms to play in place of the policy's choices, and the probability of each."""
        played: tuple[list[int], list[float]] = self._native.perturb(
            [checked_choice(choice, count) for choice in choices], count
        )
        return played
