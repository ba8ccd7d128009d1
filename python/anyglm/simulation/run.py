"""One run of one policy on one bandit."""

import pickle
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anyglm import _core
from anyglm._base.arguments import FloatArray, Seed, as_count, as_seed_sequence
from anyglm._base.errors import GuaranteeWarning
from anyglm._base.progress import progress_bar
from anyglm._base.streams import Stream, Streams
from anyglm.simulation.bandit import Bandit
from anyglm.simulation.constants import ProblemConstants, problem_constants
from anyglm.simulation.match import Match, Played, as_stage, is_outside
from anyglm.simulation.stage import Stage
from anyglm.spaces import Space


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """The record of one simulation of T rounds.

    Attributes:
        regret: the best arm's mean less the played arm's, summed over the rounds; shape (T,).
        choices: the index of each arm played, shape (T,); -1 in an infinite arm set.
        features: the arms played, shape (T, d).
        rewards: shape (T,).
        theta: the true parameter, shape (d,), or each round's, shape (T, d), if a `Bandit`'s
            moves. NaN if the environment has none.
        policy: the policy after the last round.
        first_miss: the first round, counted from 0, whose confidence set did not hold that round's
            theta; T if only the final set did not. None if theta was never lost, or the policy
            has no set.
        covered: whether the policy's set held theta in every round; None without both. A policy on
            a kernel has no theta: in your own environment, its band must hold the offered means.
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
            raise ValueError(
                "the constants need a Bandit, but this run had another environment, or was pickled "
                "without its bandit, which could not be pickled"
            )
        if self.theta.ndim > 1:
            raise ValueError("the constants are for a parameter that stands still, not for a path")
        return problem_constants(self._bandit, self.theta, space, self.features, self._arm_seed)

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


def simulate(
    policy: Any,
    bandit: Any,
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
        bandit: a `Bandit`, a `LabelledData`, or any object whose ``offer(round, rng)`` returns
            arms (K, d) and their mean rewards (K,). Its `family` draws the reward, unless it has
            ``reward(round, arm, rng)``. The run plays a copy, after ``reset(rng)`` if it has that.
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
    streams = Streams(as_seed_sequence(seed))
    repeat = as_count("repeat", repeat, 2**32 - 1, least=0)
    stage = as_stage(bandit, horizon)
    match = Match(policy, stage, horizon, streams)
    (theta,) = stage._thetas(streams, range(repeat, repeat + 1))
    if is_outside(policy, stage._path(theta, horizon, streams, repeat)):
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
        played = match.play_once(repeat, theta, None if progress is False else show)
        if progress:
            show(horizon)
    finally:
        if bar is not None:
            bar.close()
    return recorded(played, stage, theta, streams, repeat)


def recorded(played: Played, stage: Stage, theta: FloatArray, streams: Streams, repeat: int) -> Run:
    """The `Run` of what was played from the parameter `theta`."""
    if stage._every is not None:
        horizon = len(played.regret)
        theta = stage._path(theta, horizon, streams, repeat)[np.arange(horizon) // stage._every]
    return Run(
        **played._asdict(),
        theta=theta,
        _bandit=stage if isinstance(stage, Bandit) else None,
        _arm_seed=streams.sequence(repeat, Stream.ARMS),
    )
