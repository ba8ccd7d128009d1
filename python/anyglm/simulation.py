"""One run of one policy on one bandit."""

import copy
import pickle
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from anyglm import _core
from anyglm._support.adapter import native_policy
from anyglm._support.arguments import FloatArray, Seed, as_count, as_seed_sequence, seed_words
from anyglm._support.progress import progress_bar
from anyglm.bandit import Bandit
from anyglm.constants import ProblemConstants, problem_constants
from anyglm.errors import GuaranteeWarning
from anyglm.policies import Policy, cannot_select_from
from anyglm.spaces import Space


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """The record of one simulation of T rounds.

    Attributes:
        regret: cumulative ``mu(best x.theta) - mu(x.theta)``, shape (T,).
        choices: the index of each arm played, shape (T,); -1 in an infinite arm set.
        features: the arms played, shape (T, d).
        rewards: shape (T,).
        theta: the true parameter, shape (d,).
        policy: the policy after the last round.
        first_miss: the first round, counted from 0, whose confidence set did not hold theta; T if
            only the final set did not. None if theta was never lost, or the policy has no set.
        covered: whether the policy's set held theta in every round; None if it has no set.
        seconds: the processor time of the round loop, with the bandit and the coverage check.

    >>> import anyglm as ag
    >>> bandit = ag.Bandit(ag.Gaussian(), [1.0, 0.0], ag.RandomArms(5))
    >>> run = ag.simulate(ag.OFUMix(ag.Gaussian(), ag.Ball(2, 2.0)), bandit, 100, seed=0)
    >>> run.features.shape, run.policy.confidence_set.n
    ((100, 2), 100)
    """

    regret: FloatArray
    choices: NDArray[np.int64]
    features: FloatArray
    rewards: FloatArray
    theta: FloatArray
    policy: Any
    first_miss: int | None
    covered: bool | None
    seconds: float
    _bandit: Bandit | None
    _arm_seed: np.random.SeedSequence

    def constants(self, space: Space | None = None) -> ProblemConstants:
        """The constants of the paper's regret bound, over the arms that this run was offered.

        `space` is the parameter space; by default the policy's. The arms are drawn again, so a
        function that supplies them must depend on its round and its generator alone.

        >>> import anyglm as ag
        >>> bandit = ag.Bandit(ag.Gaussian(), [1.0, 0.0], ag.RandomArms(5))
        >>> ag.simulate(ag.OFUMix(ag.Gaussian(), ag.Ball(2, 2.0)), bandit, 100).constants()
        ProblemConstants(kappa_star=1.0, kappa_X=1.0, kappa=1.0, R_mu=1.0)
        """
        if space is None:
            space = getattr(self.policy, "space", None)
        if not isinstance(space, Space):
            raise TypeError(
                f"space must be a space such as Ball(2, 6.0), or the policy must have one; "
                f"got {space!r}"
            )
        if self._bandit is None:
            raise ValueError("this run was pickled without its bandit, which could not be pickled")
        return problem_constants(self._bandit, self.theta, space, len(self.regret), self._arm_seed)

    def __getstate__(self) -> dict[str, Any]:
        try:
            pickle.dumps(self._bandit)
        except (pickle.PicklingError, AttributeError, TypeError):  # arms from a lambda, say
            return {**vars(self), "_bandit": None}
        return vars(self)

    def __repr__(self) -> str:
        return (
            f"Run(rounds={len(self.regret)}, regret={self.regret[-1]:.4g}, "
            f"first_miss={self.first_miss})"
        )


class Streams(NamedTuple):
    """A run's independent random streams. They depend on the seed and the repeat alone."""

    theta: np.random.SeedSequence
    arms: np.random.SeedSequence
    noise: np.random.SeedSequence
    policy: np.random.SeedSequence

    @classmethod
    def of(cls, seed: np.random.SeedSequence, repeat: int) -> "Streams":
        # Unlike `spawn`, this leaves the caller's sequence as it was.
        return cls(
            *(
                np.random.SeedSequence(
                    seed.entropy,
                    spawn_key=(*seed.spawn_key, repeat, stream),
                    pool_size=seed.pool_size,
                )
                for stream in range(4)
            )
        )


def simulate(
    policy: Any,
    bandit: Bandit,
    horizon: int,
    seed: Seed = None,
    *,
    repeat: int = 0,
    progress: bool | None = None,
) -> Run:
    """Play a copy of `policy` on `bandit` for `horizon` rounds.

    For a built-in policy the whole loop is native and releases the GIL. Ctrl-C stops it.

    Args:
        policy: any object with ``select(arms)`` and ``update(x, reward)``. Its copy keeps what it
            has learned, and is given a `numpy.random.SeedSequence` if it has ``reseed(seed)``.
        bandit: the environment.
        horizon: the number of rounds.
        seed: an integer or a `numpy.random.SeedSequence`; None takes fresh entropy. With one seed
            and repeat, every policy meets the same parameter, arms and noise.
        repeat: which of the seed's independent runs to play, as numbered by `compare`.
        progress: whether to show a bar; by default, on a terminal once a second has passed.

    >>> import anyglm as ag
    >>> bandit = ag.Bandit(ag.Bernoulli(), [3.0, 4.0], ag.RandomArms(10))
    >>> run = ag.simulate(ag.OFUGLB(ag.Bernoulli(), ag.Ball(2, 6.0)), bandit, 1000, seed=0)
    >>> run.regret.shape, run.first_miss
    ((1000,), None)
    """
    horizon = as_count("horizon", horizon, _core.MAX_HORIZON)
    streams = Streams.of(as_seed_sequence(seed), as_count("repeat", repeat, 2**32 - 1, least=0))
    check_players(policy, bandit)
    if is_outside(policy, bandit._draw_theta(streams.theta)):
        warnings.warn(
            "the bandit's theta is outside the policy's space, so the guarantee does not hold",
            GuaranteeWarning,
            stacklevel=2,
        )
    bar = None

    def show(rounds: int) -> None:
        nonlocal bar
        if bar is None:  # most runs end before the first report
            bar = progress_bar(
                progress, total=horizon, unit="round", unit_scale=True, leave=bool(progress)
            )
        bar.update(rounds - bar.n)

    try:
        run = play(policy, bandit, horizon, streams, None if progress is False else show)
        if progress:
            show(horizon)
        return run
    finally:
        if bar is not None:
            bar.close()


def check_players(policy: Any, bandit: Bandit) -> None:
    """Refuse a policy or a bandit that is none, or a pair of different dimensions."""
    if not isinstance(bandit, Bandit):
        raise TypeError(f"bandit must be a Bandit, got {bandit!r}")
    choose = "select"
    if isinstance(bandit.arms, Space) and any(hasattr(policy, m) for m in (choose, "select_from")):
        choose = "select_from"
        method = getattr(policy, choose, Policy.select_from)
        if (
            not isinstance(policy, type)
            and getattr(method, "__func__", method) is Policy.select_from
        ):
            raise cannot_select_from(policy)
    if isinstance(policy, type) or not all(hasattr(policy, m) for m in (choose, "update")):
        raise TypeError(f"a policy must be an object with {choose} and update, got {policy!r}")
    space = getattr(policy, "space", None)
    if isinstance(space, Space) and space.dim != bandit.dim:
        raise ValueError(
            f"the policy has dimension {space.dim}, but the bandit has dimension {bandit.dim}"
        )


def is_outside(policy: Any, theta: FloatArray) -> bool:
    """Whether the policy has a parameter space that does not hold theta."""
    space = getattr(policy, "space", None)
    return isinstance(space, Space) and not space.contains(theta)


def fresh_copy(policy: Any, seed: np.random.SeedSequence) -> Any:
    """A copy that keeps what the policy has learned, but not its random stream."""
    player = copy.deepcopy(policy)
    if hasattr(player, "reseed"):
        player.reseed(seed)
    return player


def play(
    policy: Any,
    bandit: Bandit,
    horizon: int,
    streams: Streams,
    report: Callable[[int], None] | None,
) -> Run:
    """`simulate` for checked players. `report` hears the rounds done, and may raise to stop."""
    theta = bandit._draw_theta(streams.theta)
    source = bandit._arm_source(horizon, streams.arms)
    player = fresh_copy(policy, streams.policy)
    start = time.thread_time()
    regret, choices, features, rewards, first_miss, has_set = _core.simulate(
        native_policy(player, bandit.dim, bandit.arms if isinstance(bandit.arms, Space) else None),
        bandit.family._native,
        theta,
        source,
        horizon,
        seed_words(streams.arms),
        seed_words(streams.noise),
        report,
    )
    return Run(
        regret,
        choices,
        features,
        rewards,
        theta,
        player,
        first_miss,
        covered=first_miss is None if has_set else None,
        seconds=time.thread_time() - start,
        _bandit=bandit,
        _arm_seed=streams.arms,
    )
