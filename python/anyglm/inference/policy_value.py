"""The value of one policy, from the log of another that recorded its propensities."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from anyglm import _core
from anyglm._base.arguments import FloatArray, as_bounds, as_float
from anyglm._base.logs import log_column, refuse_first
from anyglm.inference.doubts import Judge, doubt
from anyglm.inference.effect import Doubted

_LEAST_PROPENSITY = 1e-30


class _PolicyValue(NamedTuple):
    estimate: float
    lower: float
    upper: float


class PolicyValue(Doubted, _PolicyValue):
    """A policy's mean reward and its anytime interval, from `policy_value`.

    It unpacks as `estimate`, `lower` and `upper`, and has an `Effect`'s `doubts` and `warnings`.

    >>> import anyglm as ag
    >>> estimate, lower, upper = ag.policy_value([1, 0], [0.5, 0.5], [0.5, 0.5])
    >>> estimate, lower, upper
    (0.5, 0.0, 1.0)
    """


def policy_value(
    rewards: ArrayLike,
    logged: ArrayLike,
    target: ArrayLike,
    delta: float = 0.05,
    *,
    bounds: tuple[float, float] = (0, 1),
) -> PolicyValue:
    """What a target policy would have earned a row, averaged over the rows of a log.

    Ask again as the log grows: with probability `1 - delta` no answer is ever wrong. Both policies
    may have learned from earlier rows, but not from a row's own reward or from later ones. The
    upper end is wide when rewards are rare and propensities small.

    Args:
        rewards: each row's reward, shape (T,), in the order of time.
        logged: the chance that the logging policy gave to the action it took, shape (T,).
        target: the chance that the target policy gives to that same action, shape (T,).
        delta: the chance of ever being wrong.
        bounds: the least and the most that a reward can be.

    Returns:
        The importance-weighted mean, moved into the interval if it is outside, and the ends. All
        are NaN, with a doubt, if the log contradicts its own propensities.

    >>> import anyglm as ag
    >>> rng = np.random.default_rng(0)
    >>> shown = rng.random(20_000) < 0.25  # the log showed B a quarter of the time
    >>> clicks = rng.random(20_000) < np.where(shown, 0.6, 0.3)
    >>> always_b = ag.policy_value(clicks, np.where(shown, 0.25, 0.75), shown)
    >>> 0.5 < always_b.lower < 0.6 < always_b.upper < 0.7
    True
    """
    limits = as_bounds(bounds)
    earned, chances = checked_log(rewards, logged, limits)
    wanted = log_column("target", target, ("rewards", len(earned)))
    refuse_first(
        (wanted < 0) | (wanted > 1),
        lambda row: f"the target's probability is {wanted[row]:.16g}, which is not between 0 and 1",
    )
    value = PolicyValue(
        *_core.policy_value(earned, chances, wanted, *limits, as_float("delta", delta))
    )
    if value.lower <= value.upper:
        return value
    doubts = Judge().weigh(doubt("propensities", mean=np.mean(wanted / chances)), finding=True)
    return PolicyValue(math.nan, math.nan, math.nan)._with(doubts)


def checked_log(
    rewards: ArrayLike, logged: ArrayLike, bounds: tuple[float, float]
) -> tuple[FloatArray, FloatArray]:
    """The rewards and the logger's propensities, or a `LogError` for the first faulty row."""
    earned = log_column("rewards", rewards)
    chances = log_column("logged", logged, ("rewards", len(earned)))
    low, high = bounds
    refuse_first(
        (earned < low) | (earned > high),
        lambda row: f"the reward is {earned[row]:.16g}, outside bounds ({low:g}, {high:g})",
    )
    refuse_first(
        (chances < _LEAST_PROPENSITY) | (chances > 1),
        lambda row: (
            f"the propensity is {chances[row]:.16g}, but an action that was taken had a chance "
            f"from {_LEAST_PROPENSITY:g} to 1"
        ),
    )
    return earned, chances
