"""Random choices of known probability, so that a live policy writes a log that can be evaluated."""

import contextlib
import copy
import os
import weakref
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from anyglm import _core
from anyglm._base.adapter import check_plays, native_of
from anyglm._base.arguments import FloatArray, Seed, as_float, as_seed_sequence, seed_words
from anyglm._base.column_order import column_order_of
from anyglm._base.streams import descendant
from anyglm.policies.policy import as_available
from anyglm.serving.wrapping import Wrapping

# Workers that are forked, or that load one file, must not all make the same draws: their joint log
# would not have the stated probabilities. So a stream that has no seed restarts in a new process.
_process = os.urandom(8).hex()
_unseeded: "weakref.WeakSet[Exploring]" = weakref.WeakSet()


class Exploring(Wrapping[_core.Exploring]):
    """Plays the policy's choice, or with probability `epsilon` one of the K arms at random.

    Every available arm then has a known probability of at least ``epsilon / K``, which is what
    `policy_value` needs of a log. The policy's confidence set keeps its guarantee.

    Args:
        policy: any object with `select` and `update`. It is shared, not copied.
        epsilon: the share of random choices, from 0 to 1.
        seed: starts the stream of those choices, which is saved with the policy. Without a seed,
            each process that gets a copy makes draws of its own.

    >>> import anyglm as ag
    >>> policy = ag.Exploring(ag.OFUMix(ag.Bernoulli(), ag.Ball(2, 6.0)), epsilon=0.1, seed=0)
    >>> policy.probabilities([[0.5, 0.0], [0.0, 1.0]]).round(6)
    array([0.05, 0.95])
    """

    def __init__(self, policy: Any, epsilon: float, *, seed: Seed = None) -> None:
        self._configure(policy=policy, epsilon=as_float("epsilon", epsilon))
        self._restart(seed)

    def _build(self) -> _core.Exploring:
        check_plays(self.policy)
        self._column_order = column_order_of(self.policy)
        self._adapters: list[Any] = []
        return _core.Exploring(native_of(self.policy, keeper=self._adapters), self.epsilon)

    @property
    def policy(self) -> Any:
        """The policy that makes the other choices, and learns from all."""
        return self._settings["policy"]

    @property
    def epsilon(self) -> float:
        """The share of random choices."""
        return as_float("epsilon", self._settings["epsilon"])

    def probabilities(self, arms: ArrayLike, *, available: ArrayLike | None = None) -> FloatArray:
        """The chance, shape (K,), that the next `select` of `arms`, shape (K, d), gives each.

        It changes nothing. For a randomised policy it is the chance given that policy's next draw.
        """
        rows, chooser = self._column_order.array("arms", arms), native_of(self.policy)
        if not chooser.has_rule():  # a choice may change it
            chooser = native_of(copy.deepcopy(self.policy))
        count = self._count(rows)
        among = list(range(count)) if available is None else as_available(available, count)
        choice = chooser.select(rows) if available is None else chooser.select_among(rows, among, 1)
        chances = np.zeros(count)
        chances[among] = self._native.probability(False, len(among))
        chances[choice] = self._native.probability(True, len(among))
        return chances

    def _update_actions(
        self, x: Any, r: ArrayLike, exposure: ArrayLike | None, action: Any
    ) -> None:
        options = {} if exposure is None else {"exposure": exposure}
        self.policy.update(x, r, action=action, **options)

    def reseed(self, seed: Seed) -> None:
        """Restart the stream of random choices, and the policy's own if it has one."""
        if hasattr(self.policy, "reseed"):
            self.policy.reseed(as_seed_sequence(seed))
        self._restart(seed)

    def _restart(self, seed: Seed) -> None:
        # A descendant, because the policy may have the same seed.
        self._native.reseed(seed_words(descendant(as_seed_sequence(seed), 0)))
        (_unseeded.add if seed is None else _unseeded.discard)(self)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | ({"unseeded_in": _process} if self in _unseeded else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if state.get("unseeded_in") == _process:
            _unseeded.add(self)
        elif "unseeded_in" in state:
            self._restart(None)


def _restart_in_child() -> None:
    global _process
    _process = os.urandom(8).hex()
    for policy in list(_unseeded):
        with contextlib.suppress(RuntimeError):  # it was busy at the fork, and refuses every call
            policy._restart(None)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_restart_in_child)
