"""Rewards that arrive late, without letting their speed bias the confidence set."""

import copy
import math
import os
import re
import struct
import time
import warnings
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from anyglm import _core
from anyglm._base.arguments import FloatArray, as_array, as_count, as_float, is_sparse
from anyglm._base.column_order import column_order_of
from anyglm._base.errors import GuaranteeWarning
from anyglm._base.interrupts import uninterrupted
from anyglm._base.locks import new_lock
from anyglm._base.messages import quote
from anyglm.families.rows import check_rows_for
from anyglm.serving.choices import action_count, checked_choice, has_own, is_certain
from anyglm.serving.exploring import Exploring
from anyglm.serving.pending import HeldRow, PendingCount
from anyglm.serving.steady_clock import SteadyTime
from anyglm.sets.confidence_set import ConfidenceSet
from anyglm.sets.kernel_set import KernelSet
from anyglm.sets.on_kernel import input_width
from anyglm.spaces import Space

_SETS = ConfidenceSet, KernelSet
_TICKET = re.compile(r"[0-9]{1,19}-[0-9a-f]{16}")
_COUNTS = ("issued", "released", "late_reports")


class _ArmAndTicket(NamedTuple):
    arm: int
    ticket: str


class Decision(_ArmAndTicket):
    """The index of the `arm` to play, and the `ticket` under which to report its reward.

    Attributes:
        probability: the chance that this arm was the choice, to be logged for `policy_value`. It
            is exact for `Exploring`, given any draw of the policy inside it; 1 for a built-in
            policy that draws nothing at random; and otherwise None. It is no part of the tuple.

    >>> arm, ticket = decision = Decision(3, "0-0000000000000000", probability=0.25)
    >>> decision.probability
    0.25
    """

    probability: float | None = None

    def __new__(cls, arm: int, ticket: str, probability: float | None = None) -> "Decision":
        decision = super().__new__(cls, arm, ticket)
        decision.probability = probability
        return decision

    def _replace(self, **changes: Any) -> "Decision":
        return Decision(**{**self._asdict(), "probability": self.probability, **changes})


# Given the arms: those to play, and the probability of each.
_Choose = Callable[[FloatArray], tuple[list[int], Sequence[float | None]]]


class DelayedFeedback:
    """Holds each decision for a fixed time, then gives it to the policy with the reward it earned.

    A click arrives at once, while "no click" is known only after a wait. Fed as they arrive, the
    rows are mostly clicks and the guarantee is lost. Here every row waits equally long, and rows
    are released in the order of the decisions. The model's response is then the reward earned
    within the window. Safe to share between threads.

    Args:
        policy: any object with `select` and `update`, or a confidence set for use with `issue`.
            It is shared, not copied.
        window: how long a decision waits for its reward, in the clock's units.
        count_pending: whether waiting decisions narrow the widths that the choice rests on, as rows
            whose reward is their fitted mean. That spreads them over the arms. They never enter
            the confidence set. It needs an optimistic or sieved policy, which may be inside a
            `PerAction` or an `Exploring`.
        default_reward: the reward of a decision for which none is reported.
        clock: a function that gives the time; by default `time.time`, in seconds. A step
            backwards of up to one window is waited out. After a longer one, time runs on from
            where it stood, with a `GuaranteeWarning`.

    >>> import anyglm as ag
    >>> now = 0.0
    >>> policy = ag.OFUMix(ag.Bernoulli(), ag.Ball(2, 6.0))
    >>> feedback = ag.DelayedFeedback(policy, window=60, clock=lambda: now)
    >>> arm, ticket = feedback.select([[1.0, 0.0], [0.0, 1.0]])
    >>> feedback.report(ticket, 1), policy.confidence_set.n
    (True, 0)
    >>> now = 60.0
    >>> feedback.release(), policy.confidence_set.n
    (1, 1)
    """

    def __init__(
        self,
        policy: Any,
        window: float,
        *,
        count_pending: bool = False,
        default_reward: float = 0.0,
        clock: Callable[[], float] | None = None,
    ) -> None:
        plays = all(hasattr(policy, name) for name in ("select", "update"))
        if isinstance(policy, type) or not (plays or isinstance(policy, _SETS)):
            raise TypeError(
                f"policy must have select and update, or be a confidence set; got {policy!r}"
            )
        if clock is not None and not callable(clock):
            raise TypeError(f"clock must be a function that gives the time, got {clock!r}")
        self._window = as_float("window", window)
        if not 0 < self._window < math.inf:
            raise ValueError(f"window must be positive and finite, got {window}")
        if not isinstance(count_pending, bool | np.bool_):
            raise TypeError(f"count_pending must be True or False, got {count_pending!r}")
        self._policy, self._clock = policy, clock
        self._exploring = policy if has_own(policy, "select", Exploring) else None
        self._chooser = policy if self._exploring is None else policy.policy
        self._pending_count = PendingCount(self._chooser) if count_pending else None
        self._is_per_action = action_count(policy) is not None
        space = getattr(policy, "space", None)
        self._dim = space.dim if isinstance(space, Space) else input_width(self._chooser)
        self._default_reward = as_float("default_reward", default_reward)
        try:
            self._check(np.zeros(self._dim or 1), self._default_reward, 1.0)
        except ValueError as error:
            raise ValueError(f"default_reward is not a valid reward: {error}") from None
        self._rows: OrderedDict[str, HeldRow] = OrderedDict()
        self._steady = SteadyTime()
        self._is_clock_behind = False
        self._column_order = column_order_of(policy)
        self._counts = dict.fromkeys(_COUNTS, 0)
        self._lock = new_lock(self)

    @property
    def policy(self) -> Any:
        """The policy, which has learned from the released rows alone."""
        return self._policy

    @property
    def window(self) -> float:
        """How long each decision waits."""
        return self._window

    @property
    def count_pending(self) -> bool:
        """Whether the choices take the waiting decisions into account."""
        return self._pending_count is not None

    @property
    def pending(self) -> int:
        """The number of decisions that are held."""
        return len(self._rows)

    @property
    def released(self) -> int:
        """The number of rows that the policy has been given."""
        return self._counts["released"]

    @property
    def late_reports(self) -> int:
        """How often `report` has returned False. If that is common, the window is too short."""
        return self._counts["late_reports"]

    def select(self, arms: ArrayLike, *, exposure: float = 1.0) -> Decision:
        """Release what is due, choose a row of `arms`, shape (K, d), and open its window.

        A policy with a model for each action takes its context, (d,) or (actions, d).
        """
        return self._decide(arms, exposure, self._choose)[0]

    def select_top(self, arms: ArrayLike, k: int, *, exposure: float = 1.0) -> list[Decision]:
        """As `select`, for the k best arms, best first. Each has its own ticket."""
        return self._decide(arms, exposure, lambda rows: self._choose(rows, k))

    def select_many(self, arms: ArrayLike, *, exposure: float = 1.0) -> list[Decision]:
        """`select` for each of B requests, shape (B, K, d). If one is refused, none is held."""
        return self._decide(arms, exposure, self._choose, many=True)

    def issue(self, x: ArrayLike, *, exposure: float = 1.0, action: int | None = None) -> str:
        """Open a window for an arm x, shape (d,), that was chosen elsewhere. Returns its ticket.

        A policy with a model for each action needs the `action` too.
        """
        if is_sparse(x):
            x = self._column_order.vector("x", x)
        shape, actions = self._column_order.array("x", x).shape, action_count(self._policy)
        if len(shape) != 1:
            raise ValueError(f"x must have shape (d,), got {shape}")
        if actions is None and action is not None:
            raise TypeError("the policy has one parameter for all the arms, so it takes no action")
        arm = 0 if actions is None else as_count("action", action, actions - 1, least=0)
        return self._decide(x, exposure, lambda _: ([arm], [None]), name="x")[0].ticket

    def report(self, ticket: str, reward: float = 1.0) -> bool:
        """Set a decision's total reward so far. A repeated report replaces the earlier one.

        Returns False, and leaves the reward out, if the ticket's window is no longer open.
        """
        if not isinstance(ticket, str):
            raise TypeError(f"ticket must be the string from select or issue, got {ticket!r}")
        if not _TICKET.fullmatch(ticket):
            raise ValueError(f"{quote(ticket)} is not a ticket")
        value = as_array("reward", reward)
        if value.ndim != 0:
            raise ValueError(f"reward must be one number, got shape {value.shape}")
        with self._lock:
            row = self._rows.get(ticket)
            if row is None or self._is_due(row, self._now()):
                self._counts["late_reports"] += 1
                return False
            self._check(row.x, float(value), row.exposure)
            row.reward = float(value)
            return True

    def release(self) -> int:
        """Give the policy each row whose window has closed, and return how many there were.

        `select`, `select_top` and `issue` do this first, so it is needed only in their absence.
        """
        with self._lock:
            now, before = self._now(), self.released
            while self._rows and self._is_due(next(iter(self._rows.values())), now):
                self._release_oldest()
            return self.released - before

    def discard_pending(self) -> int:
        """Forget every held decision, whatever its reward, and return how many there were.

        Call it after reports were lost, as in an outage: those rows would count as unrewarded.
        """
        with self._lock:
            count = len(self._rows)
            self._rows.clear()
            return count

    def __repr__(self) -> str:
        return f"DelayedFeedback({self._policy!r}, window={self._window}, pending={self.pending})"

    def _choose(
        self, arms: FloatArray, k: int | None = None
    ) -> tuple[list[int], Sequence[float | None]]:
        """As `select` without k, and as `select_top` with it."""
        chooser = self._chooser
        if isinstance(chooser, _SETS):
            raise TypeError("a confidence set cannot choose: use issue(x), or Optimistic(set)")
        if self._pending_count is not None:
            top = 1 if k is None else as_count("k", k, _core.MAX_ARMS)
            choices = self._pending_count.choose(self._rows, arms, top)
        else:
            choices = [chooser.select(arms)] if k is None else chooser.select_top(arms, k)
        count = len(arms) if arms.ndim == 2 else action_count(chooser) or 0
        if self._exploring is not None:
            played: tuple[list[int], list[float]] = self._exploring._perturb(choices, count)
            return played
        chosen = [checked_choice(c if k is None else int(c), count) for c in choices]
        return chosen, [1.0 if is_certain(chooser) else None] * len(chosen)

    def _decide(
        self,
        arms: ArrayLike,
        exposure: float,
        choose: _Choose,
        *,
        many: bool = False,
        name: str = "arms",
    ) -> list[Decision]:
        weight = as_float("exposure", exposure)
        self._check(np.zeros(self._dim or 1), self._default_reward, weight)
        held: dict[str, tuple[int, float | None]] = {}
        try:
            with self._lock:
                order = self._column_order
                given = order.requests(arms) if many else order.array(name, arms)
                if name == "arms":
                    self._check_shape(given.shape, many)
                self.release()
                for request in given if many else [given]:
                    self._hold(request, weight, *choose(request), held)
                self._column_order.remember(arms)
            decisions = []
            for ticket, (arm, probability) in held.items():
                decisions.append(Decision(arm, ticket))
                decisions[-1].probability = probability
            return decisions
        except BaseException:
            # The caller gets no ticket and shows no arm, so its row would be a false non-click.
            if held:
                with self._lock, uninterrupted():
                    for ticket in held:
                        self._rows.pop(ticket, None)
            raise

    def _check_shape(self, shape: tuple[int, ...], many: bool) -> None:
        request, each = shape[many:], "B, " * many
        if self._is_per_action and len(request) not in (1, 2):
            raise ValueError(
                f"the context must have shape ({each}d) or ({each}actions, d), got {shape}"
            )
        if not self._is_per_action and (len(request) != 2 or not request[0]):
            raise ValueError(f"arms must have shape ({each}K, d) with K at least 1, got {shape}")

    def _hold(
        self,
        arms: FloatArray,
        exposure: float,
        chosen: list[int],
        probabilities: Sequence[float | None],
        held: dict[str, tuple[int, float | None]],
    ) -> None:
        """Each ticket goes into `held` before its row is queued, so that it can be taken back."""
        features = [arms if arms.ndim == 1 else arms[arm] for arm in chosen]
        for x in features:
            self._check(x, self._default_reward, exposure)
        self._dim = arms.shape[-1]
        for x, arm, probability in zip(features, chosen, probabilities, strict=True):
            held[ticket := self._new_ticket()] = arm, probability
            action = arm if self._is_per_action else None
            row = HeldRow(self._steady.time, x.copy(), exposure, self._default_reward, action)
            self._rows[ticket] = row

    def _new_ticket(self) -> str:
        # After a restart from an old file the serial numbers repeat. A sound clock's times do not,
        # and they keep a test's tickets reproducible.
        mark = os.urandom(8) if self._is_clock_behind else struct.pack(">d", self._steady.time)
        self._counts["issued"] += 1
        return f"{self._counts['issued'] - 1}-{mark.hex()}"

    def _check(self, x: FloatArray, reward: float, exposure: float) -> None:
        """A row that the policy would refuse is refused now, while the caller can hear of it."""
        dim = self._dim or x.shape[-1]
        check_rows_for(self._policy, dim, x, np.array(reward), np.array(exposure))

    def _now(self) -> float:
        now = as_float("the clock's time", time.time() if self._clock is None else self._clock())
        if not math.isfinite(now):
            raise ValueError(f"the clock's time must be finite, got {now}")
        before, after = self._steady, self._steady.after(now, self._window)
        self._steady, self._is_clock_behind = after, after.time != now
        if after.offset > before.offset:
            warnings.warn(
                f"the clock went back by {after.set_back:.6g}, more than the window. Learning goes "
                "on, but decisions from around that step had a window of another length",
                GuaranteeWarning,
                stacklevel=3,
            )
        return after.time

    def _is_due(self, row: HeldRow, now: float) -> bool:
        return now - row.time >= self._window

    def _release_oldest(self) -> None:
        ticket, row = next(iter(self._rows.items()))
        options: dict[str, float] = {} if row.exposure == 1 else {"exposure": row.exposure}
        if row.action is not None:
            options["action"] = row.action
        with uninterrupted():
            del self._rows[ticket]
            try:
                self._policy.update(row.x, row.reward, **options)
            except ValueError as error:  # kept, it would block every later row
                message = f"the policy refused the row of ticket {ticket}, which is dropped"
                warnings.warn(f"{message}: {error}", GuaranteeWarning, stacklevel=3)
            except BaseException:
                self._rows[ticket] = row
                self._rows.move_to_end(ticket, last=False)
                raise
            else:
                self._counts["released"] += 1

    def _state(self) -> dict[str, Any]:
        """The state, with the live policy: hold the lock until that has been read too."""
        rows = self._rows.values()
        parts = (ticket.split("-") for ticket in self._rows)
        tickets = np.array([(int(serial), int(mark, 16)) for serial, mark in parts], np.uint64)
        optional: dict[str, Any] = {}
        if self._is_per_action:
            optional["actions"] = np.array([row.action for row in rows], np.int64)
        if self._pending_count is not None:
            optional["count_pending"] = self._pending_count.native.state()
        return {
            **optional,
            "policy": self._policy,
            "window": self._window,
            "default_reward": self._default_reward,
            "clock": self._clock,
            **self._steady._asdict(),
            "columns": self._column_order.names,
            **self._counts,
            "tickets": tickets.reshape(len(rows), 2),
            "times": np.array([row.time for row in rows]),
            "features": np.array([row.x for row in rows]).reshape(len(rows), self._dim or 0),
            "exposures": np.array([row.exposure for row in rows]),
            "rewards": np.array([row.reward for row in rows]),
        }

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:  # pickle reads the policy after the lock is released, so it gets a copy
            return self._state() | {"policy": copy.deepcopy(self._policy)}

    def __deepcopy__(self, memo: dict[int, Any]) -> "DelayedFeedback":
        twin = type(self).__new__(type(self))
        with self._lock:
            twin.__setstate__(self._state() | {"policy": copy.deepcopy(self._policy, memo)})
        return twin

    def __setstate__(self, state: dict[str, Any]) -> None:
        DelayedFeedback.__init__(
            self,
            state["policy"],
            state["window"],
            count_pending="count_pending" in state,
            default_reward=state["default_reward"],
            clock=state["clock"],
        )
        if self._pending_count is not None:
            self._pending_count.native.restore(state["count_pending"])
        self._steady = SteadyTime(
            as_float("time", state["time"]),
            *(as_float(name, state.get(name, 0.0)) for name in ("offset", "set_back")),
        )
        self._column_order.restore(state.get("columns"))
        self._counts = {name: as_count(name, state[name], 2**62, least=0) for name in _COUNTS}
        times, features, exposures, rewards = (
            as_array(name, state[name]) for name in ("times", "features", "exposures", "rewards")
        )
        ordered = np.append(times, self._steady.time)
        if not (
            features.ndim == 2
            and times.shape == exposures.shape == rewards.shape == features.shape[:1]
            and len(times) <= self._counts["issued"]
            and np.isfinite(times).all()
            and self._steady.time < math.inf
            and np.isfinite(self._steady[1:]).all()
            and (ordered[:-1] <= ordered[1:]).all()
        ):
            raise ValueError("the saved decisions do not agree in number or in time")
        if len(times):
            self._dim = self._dim or features.shape[1]
            check_rows_for(self._policy, self._dim, features, rewards, exposures)
        tickets = _saved_tickets(state.get("tickets"), times, self._counts["issued"])
        actions = _saved_actions(state.get("actions"), len(times), action_count(self._policy))
        rows = map(HeldRow, times.tolist(), features, exposures.tolist(), rewards.tolist(), actions)
        self._rows.update(zip(tickets, rows, strict=True))


def _saved_actions(saved: Any, rows: int, actions: int | None) -> Sequence[int | None]:
    if actions is None:
        return [None] * rows
    if not (
        isinstance(saved, np.ndarray)
        and (saved.dtype, saved.shape) == (np.int64, (rows,))
        and ((saved >= 0) & (saved < actions)).all()
    ):
        raise ValueError("the saved actions do not agree with the decisions")
    return [int(action) for action in saved]


def _saved_tickets(saved: Any, times: FloatArray, issued: int) -> list[str]:
    if saved is None:  # release 0.1 kept none: they were the last serial numbers, with the times
        serials = np.arange(issued - len(times), issued, dtype=np.uint64)
        saved = np.column_stack([serials, times.view(np.uint64)])
    if not (
        isinstance(saved, np.ndarray)
        and (saved.dtype, saved.shape) == (np.uint64, (len(times), 2))
        and (saved[:-1, 0] < saved[1:, 0]).all()
        and (saved[:, 0] < issued).all()
    ):
        raise ValueError("the saved tickets do not agree with the decisions")
    return [f"{serial}-{mark:016x}" for serial, mark in saved.tolist()]
