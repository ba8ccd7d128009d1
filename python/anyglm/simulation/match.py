"""One policy against one environment. What its runs share is checked and prepared once."""

import copy
import math
import time
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from anyglm import _core
from anyglm._base.adapter import check_plays, is_native, native_of
from anyglm._base.arguments import FloatArray
from anyglm._base.copies import copier
from anyglm._base.streams import Stream, Streams
from anyglm.simulation.open_environment import OpenEnvironment
from anyglm.simulation.stage import Stage
from anyglm.spaces import Space

Report = Callable[[int], None] | None  # hears the rounds done, and may raise to stop the run


class Played(NamedTuple):
    regret: FloatArray
    choices: NDArray[np.int64]
    features: FloatArray
    rewards: FloatArray
    policy: Any
    first_miss: int | None
    covered: bool | None
    seconds: float


class Match:
    def __init__(self, policy: Any, stage: Stage, horizon: int, streams: Streams) -> None:
        _check_policy(policy, stage)
        self._policy, self._stage, self._horizon, self._streams = policy, stage, horizon, streams
        self._dim = stage._arm_length(policy)
        self._reseeds_natively = is_native(policy, ("reseed",))

    def __reduce__(self) -> tuple[Any, ...]:
        return Match, (self._policy, self._stage, self._horizon, self._streams)

    def play_once(self, repeat: int, theta: FloatArray, report: Report) -> Played:
        """A run in full, of the policy as it is now."""
        return self.play(copy.deepcopy(self._policy), repeat, theta, report, True)

    def play_one_of_many(self, repeat: int, theta: FloatArray, report: Report) -> Played:
        """A run without its features. The policy must not change between them."""
        return self.play(self._copy(), repeat, theta, report, False)

    @cached_property
    def _copy(self) -> Callable[[], Any]:
        return copier(self._policy)

    def play(
        self, player: Any, repeat: int, theta: FloatArray, report: Report, keep_features: bool
    ) -> Played:
        stage, horizon, streams = self._stage, self._horizon, self._streams
        if self._reseeds_natively:
            player._native.reseed(streams.native.seed(repeat, Stream.POLICY))
        elif hasattr(player, "reseed"):
            player.reseed(streams.sequence(repeat, Stream.POLICY))
        native = native_of(player, self._dim, stage._arm_space)
        environment = stage._environment(player, theta, horizon, streams, repeat)
        start = time.thread_time()
        regret, choices, features, rewards, first_miss, is_watched = _core.simulate(
            native, environment, horizon, streams.native, repeat, keep_features, report
        )
        seconds = time.thread_time() - start
        covered = first_miss is None if is_watched else None
        return Played(regret, choices, features, rewards, player, first_miss, covered, seconds)


def as_stage(bandit: Any, horizon: int) -> Stage:
    if isinstance(bandit, Stage):
        bandit._check_horizon(horizon)
        return bandit
    if isinstance(bandit, type) or not callable(getattr(bandit, "offer", None)):
        raise TypeError(
            "bandit must be a Bandit, a LabelledData or an object with offer(round, rng), "
            f"got {bandit!r}"
        )
    return OpenEnvironment(bandit)


def _check_policy(policy: Any, stage: Stage) -> None:
    is_infinite = stage._arm_space is not None
    plays = any(hasattr(policy, name) for name in ("select", "select_from"))
    check_plays(policy, "select_from" if is_infinite and plays else "select")


def is_outside(policy: Any, thetas: FloatArray) -> bool:
    """Whether the policy has a space that lacks one of these rows. NaN is no parameter."""
    space, known = getattr(policy, "space", None), thetas[~np.isnan(thetas).any(axis=1)]
    return isinstance(space, Space) and len(known) > 0 and not space.contains(known).all()


def reseeded_copy(policy: Any, seed: np.random.SeedSequence) -> Any:
    """A copy that keeps what the policy has learned, but not its random stream."""
    player = copy.deepcopy(policy)
    if hasattr(player, "reseed"):
        player.reseed(seed)
    return player


def stopping_time(policy: Any) -> float | None:
    """The rows after which a search had its winner, infinite if it has none; None for no search."""
    search = policy if hasattr(policy, "stopped_at") else getattr(policy, "policy", policy)
    if not hasattr(search, "stopped_at") or not hasattr(search, "winner"):
        return None
    return math.inf if search.stopped_at is None else float(search.stopped_at)
