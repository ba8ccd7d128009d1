"""Evaluating a policy on a log of uniformly random decisions.

The method is that of Li, Chu, Langford and Wang (WSDM 2011). The rows on which the policy agrees
with the log are distributed as a live run of that policy would be.
"""

import copy
import hashlib
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from anyglm import _core
from anyglm._base.adapter import action_count, check_plays, native_of
from anyglm._base.arguments import FloatArray, Seed, as_seed_sequence
from anyglm._base.column_order import ColumnOrder, column_order_of
from anyglm._base.logs import LogError, log_column, refuse_first
from anyglm._base.progress import progress_bar
from anyglm.families.rows import family_of

# A logged 1/K may have been rounded to two significant digits.
_ROUNDING = 0.05
# A uniform log fails the test of its counts with at most this probability.
_FALSE_REFUSAL = 1e-6
# The counts are tested in the whole log, and with it cut into this many equal stretches.
_CUTS = (1, 4, 16, 64)
_WHY = (
    "replay would be biased, so it needs a log whose actions were drawn uniformly at random. Other "
    "logs can be weighted by their propensities, with policy_value or anyglm replay --weighted"
)


@dataclass(frozen=True, eq=False, repr=False)
class Replay:
    """What a policy earned on the rows of a log where it chose the logged action.

    Attributes:
        rows: the number of rows in the log.
        matched_rows: the positions of those where the policy agreed, shape (matched,).
        rewards: their rewards, shape (matched,).
        logged_reward: the mean reward of the whole log, which is what random play earns.
        logged_standard_error: its standard error.
        policy: the policy after it has learned from the matched rows.

    >>> import anyglm as ag
    >>> policy = ag.OFUMix(ag.Bernoulli(), ag.Ball(2, 3.0))
    >>> result = ag.replay(policy, np.eye(2), actions=[1, 0, 0, 1], rewards=[0, 1, 1, 0])
    >>> result.matched_rows.tolist(), result.reward
    ([1, 2], 1.0)
    """

    rows: int
    matched_rows: NDArray[np.intp]
    rewards: FloatArray
    logged_reward: float
    logged_standard_error: float
    policy: Any

    @property
    def matched(self) -> int:
        """The length of the live run that the replay stands for: about one row in K."""
        return len(self.rewards)

    @property
    def reward(self) -> float:
        """The mean reward of a matched row; NaN if there is none."""
        return float(self.rewards.mean()) if self.matched else math.nan

    @property
    def standard_error(self) -> float:
        """The noise in `reward`, given the arms that were played; NaN below two matched rows.

        It is a large-sample figure: with fewer than about ten clicks it is too small.
        """
        return _standard_error(self.rewards)

    def __repr__(self) -> str:
        return (
            f"Replay(rows={self.rows}, matched={self.matched}, reward={self.reward:.4g}, "
            f"standard_error={self.standard_error:.2g})"
        )


def replay(
    policy: Any,
    arms: ArrayLike | Callable[[int], ArrayLike],
    actions: ArrayLike,
    rewards: ArrayLike,
    *,
    propensities: ArrayLike | None = None,
    seed: Seed = None,
    progress: bool | None = None,
) -> Replay:
    """Play a copy of `policy` on a log of T uniformly random choices, each among K arms.

    The policy chooses in every row, and sees the reward only if the log made the same choice.

    Args:
        policy: any object with ``select(arms)`` and ``update(x, reward)``.
        arms: the arms on offer: (K, d) for all rows, (T, K, d), or a function of the row's
            position that returns (K, d). A `PerAction` takes each row's context: (T, d),
            (T, K, d), or a function that returns (d,) or (K, d).
        actions: the index of the logged arm, shape (T,).
        rewards: its reward, shape (T,).
        propensities: the logged chance of each action, shape (T,), if the log has it.
        seed: for a randomised policy. By default the copy continues the policy's own stream.
        progress: whether to show a bar; by default, on a terminal once a second has passed.

    Raises:
        ValueError: a propensity is not 1/K, the actions' counts are too uneven for chance in some
            stretch of the log, or the log is sorted by reward.

    >>> import anyglm as ag
    >>> rng = np.random.default_rng(0)
    >>> actions = rng.integers(3, size=6000)
    >>> clicks = rng.random(6000) < np.array([0.1, 0.1, 0.5])[actions]
    >>> result = ag.replay(ag.OFUMix(ag.Bernoulli(), ag.Ball(3, 5.0)), np.eye(3), actions, clicks)
    >>> round(result.logged_reward, 1), round(result.reward, 1)
    (0.2, 0.5)
    """

    def check_uniform(logged: FloatArray, count: int) -> None:
        if propensities is not None:
            chances = log_column("propensities", propensities, ("actions", len(logged)))
            _check_propensities(chances, count)
        _check_counts(logged.astype(np.intp), count)
        _check_not_sorted(log_column("rewards", rewards))

    return play_on_log(policy, arms, actions, rewards, seed, progress, check_uniform)


def play_on_log(
    policy: Any,
    arms: ArrayLike | Callable[[int], ArrayLike],
    actions: ArrayLike,
    rewards: ArrayLike,
    seed: Seed = None,
    progress: bool | None = None,
    check_logger: Callable[[FloatArray, int], None] = lambda actions, count: None,
) -> Replay:
    """`replay` on any log. Unless it is uniform, the matched rewards need importance weights."""
    check_plays(policy)
    logged = log_column("actions", actions)
    rows = len(logged)
    earned = log_column("rewards", rewards, ("actions", rows))
    _check_rewards(policy, earned)
    player = copy.deepcopy(policy)
    arms_at = _arm_source(arms, rows, column_order_of(player), action_count(player))
    first = arms_at(0)
    count = len(first)
    refuse_first(
        (logged != np.floor(logged)) | (logged < 0) | (logged >= count),
        lambda row: f"the action is {logged[row]:g}, which is no index of one of {count} arms",
    )
    check_logger(logged, count)

    if seed is not None:
        sequence = as_seed_sequence(seed)
        if hasattr(player, "reseed"):
            player.reseed(sequence)
    chooser, matched = _Chooser(player), []
    with progress_bar(progress, total=rows, unit="row", leave=False) as bar:
        for row, action in enumerate(logged.astype(np.intp).tolist()):
            offered = arms_at(row) if row else first
            if len(offered) != count:
                raise LogError(
                    row,
                    f"there are {len(offered)} arms, after {count} in the first row; rows with "
                    "fewer arms would match more often, so replay each size on its own",
                )
            try:
                if chooser.select(offered) == action:
                    chooser.learn(offered[action], float(earned[row]), action)
                    matched.append(row)
            except ValueError as error:
                raise LogError(row, f"the policy failed: {error}") from error
            bar.update()
    positions = np.array(matched, dtype=np.intp)
    return Replay(
        rows, positions, earned[positions], float(earned.mean()), _standard_error(earned), player
    )


class _Chooser:
    """A rule's choice depends on the rows and the arms alone, so it holds until an update."""

    def __init__(self, policy: Any) -> None:
        self._native = native_of(policy)
        self._repeats = self._native.has_rule()
        self._choices: dict[bytes, int] = {}

    def select(self, arms: FloatArray) -> int:
        if not self._repeats:
            return self._native.select(arms)
        key = hashlib.sha256(arms.tobytes()).digest()
        if key not in self._choices:
            self._choices[key] = self._native.select(arms)
        return self._choices[key]

    def learn(self, x: FloatArray, reward: float, choice: int) -> None:
        self._choices.clear()
        self._native.update_action(choice, x, np.array(reward), None)


def _standard_error(rewards: FloatArray) -> float:
    return float(rewards.std(ddof=1)) / math.sqrt(len(rewards)) if len(rewards) > 1 else math.nan


def _check_rewards(policy: Any, rewards: FloatArray) -> None:
    try:
        ones = np.ones(len(rewards))
        _core.check_batch(family_of(policy)._native, 1, ones[:, None], rewards, ones)
    except ValueError as error:
        if refusal := re.fullmatch(r"r is (\S+) in row (\d+): (.*)", str(error)):
            raise LogError(int(refusal[2]), f"the reward is {refusal[1]}: {refusal[3]}") from None
        raise


def _arm_source(
    arms: Any, rows: int, order: ColumnOrder, actions: int | None
) -> Callable[[int], FloatArray]:
    def ordered(values: ArrayLike) -> FloatArray:
        order.remember(values)
        return order.array("arms", values)

    table = None if callable(arms) else ordered(arms)
    by_row = table is not None and table.ndim >= (3 if actions is None else 2)
    if table is not None and by_row and len(table) != rows:
        raise ValueError(f"lengths differ: actions has {rows} rows, but arms has {len(table)}")

    def arms_at(row: int) -> FloatArray:
        offered = ordered(arms(row)) if table is None else table
        if by_row:
            offered = offered[row]
        if actions is not None and offered.ndim == 1:
            offered = np.tile(offered, (actions, 1))
        if offered.ndim != 2 or not offered.size:
            raise LogError(row, f"arms must have shape (K, d), got {offered.shape}")
        return offered

    return arms_at


def _check_propensities(propensities: FloatArray, count: int) -> None:
    refuse_first(
        np.abs(propensities * count - 1) > _ROUNDING,
        lambda row: (
            f"the propensity is {propensities[row]:g}, but a uniform choice among {count} arms "
            f"has {1 / count:g}; {_WHY}"
        ),
    )
    refuse_first(
        np.abs(propensities / propensities[0] - 1) > 1e-6,
        lambda row: (
            f"the propensity is {propensities[row]:.8g}, after {propensities[0]:.8g} in the first "
            f"row; {_WHY}"
        ),
    )


def _check_counts(actions: NDArray[np.intp], arms: int) -> None:
    """Chernoff: a share q this far from p = 1/K has probability at most exp(-T KL(q, p))."""
    for cuts in _CUTS:
        most = math.log(2 * arms * cuts * len(_CUTS) / _FALSE_REFUSAL)
        ends = np.linspace(0, len(actions), cuts + 1).astype(int).tolist()
        for start, end in pairwise(ends):
            rows, counts = end - start, np.bincount(actions[start:end], minlength=arms)
            for arm in (int(counts.argmax()), int(counts.argmin())):
                seen, expected = int(counts[arm]), rows / arms
                pairs = (seen, expected), (rows - seen, rows - expected)
                if sum(n * math.log(n / mean) for n, mean in pairs if n) > most:
                    where = f"{rows:,} rows" + (f" from row {start:,} on" if cuts > 1 else "")
                    raise ValueError(
                        f"one of the {arms} actions (index {arm}) occurs {seen:,} times in "
                        f"{where}, where about {expected:,.0f} are expected; {_WHY}"
                    )


def _check_not_sorted(rewards: FloatArray) -> None:
    steps = np.diff(rewards)
    if (steps >= 0).all() or (steps <= 0).all():
        ties = np.unique(rewards, return_counts=True)[1]
        log_orders = math.lgamma(len(rewards) + 1) - sum(math.lgamma(n + 1) for n in ties)
        if log_orders > math.log(2 / _FALSE_REFUSAL):
            raise ValueError(
                "the log is sorted by reward, so a policy would learn what no live run could: "
                "put its rows in the order of time, or shuffle them"
            )
