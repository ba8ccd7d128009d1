"""Rewards that arrive late, without letting their speed bias the confidence set."""

import contextlib
import copy
import math
import time
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from anyglm import _core
from anyglm._base.adapter import CHOOSING, action_count, native_of, runs_python
from anyglm._base.arguments import as_array, as_count, as_float
from anyglm._base.column_order import column_order_of
from anyglm._base.errors import GuaranteeWarning
from anyglm._base.interrupts import uninterrupted
from anyglm._base.locks import new_lock
from anyglm._base.messages import quote
from anyglm.families.rows import family_of
from anyglm.policies.policy import as_available, available_in_each
from anyglm.spaces import Space

_NUMBERS = frozenset([float, bool, np.float64, np.bool_])
_ALL = 2**62


def arm_length(policy: Any) -> int:
    """d, or p on a kernel; 0 if the policy does not say."""
    if isinstance(space := getattr(policy, "space", None), Space):
        return space.dim
    return getattr(getattr(policy, "confidence_set", policy), "_input_width", 0)


class _ArmAndTicket(NamedTuple):
    arm: int
    ticket: str


class Decision(_ArmAndTicket):
    """The index of the `arm` to play, and the `ticket` under which to report its reward.

    Attributes:
        probability: the chance that this arm was the choice, to be logged for `policy_value`.
            `Exploring` knows it, given any draw of the policy inside it. It is 1 for a built-in
            policy that draws nothing at random, and otherwise None. It is no part of the tuple.

    >>> arm, ticket = decision = Decision(3, "0-0000000000000000", probability=0.25)
    >>> decision.probability
    0.25
    """

    probability: float | None = None

    def __new__(cls, arm: int, ticket: str, probability: float | None = None) -> "Decision":
        decision = tuple.__new__(cls, (arm, ticket))
        decision.probability = probability
        return decision

    def _replace(self, **changes: Any) -> "Decision":
        return Decision(**{**self._asdict(), "probability": self.probability, **changes})


class DelayedFeedback:
    """Holds each decision for a fixed time, then gives it to the policy with the reward it earned.

    A click arrives at once, while "no click" is known only after a wait. Fed as they arrive, the
    rows are mostly clicks and the guarantee is lost. Here every row waits equally long, and rows
    are released in the order of the decisions. The model's response is then the reward earned
    within the window. Safe to share between threads.

    Reports that come between a save and the next load are gone. So unless the load follows within
    seconds, the decisions that were waiting at the save are not learned, and count as `lost`.

    Args:
        policy: any object with `select` and `update`, or a confidence set for use with `issue`.
            It is shared, not copied.
        window: how long a decision waits for its reward, in the clock's units.
        count_pending: whether waiting decisions narrow the widths that the choice rests on, as rows
            whose reward is their fitted mean. That spreads them over the arms. They never enter
            the confidence set. It needs a policy that chooses by a confidence set.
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
        has = {name for name in ("select", "upper", "update") if hasattr(policy, name)}
        if isinstance(policy, type) or not has > {"update"}:
            raise TypeError(
                f"policy must have select and update, or be a confidence set; got {policy!r}"
            )
        if clock is not None and not callable(clock):
            raise TypeError(f"clock must be a function that gives the time, got {clock!r}")
        if not isinstance(count_pending, bool | np.bool_):
            raise TypeError(f"count_pending must be True or False, got {count_pending!r}")
        self._policy, self._clock, self._count_pending = policy, clock, bool(count_pending)
        self._window = as_float("window", window)
        self._default_reward = as_float("default_reward", default_reward)
        dim = arm_length(policy)
        self._adapters: list[Any] = []
        self._native = _core.RewardQueue(
            native_of(policy, dim, methods=CHOOSING, keeper=self._adapters),
            native_of(policy, dim, keeper=self._adapters),
            family_of(policy)._native,
            dim,
            self._window,
            self._default_reward,
            self._count_pending,
            clock is None,
        )
        self._runs_python = runs_python(policy)
        self._column_order = column_order_of(policy)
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
        return self._count_pending

    @property
    def pending(self) -> int:
        """The number of decisions that are held."""
        return self._count("pending")

    @property
    def released(self) -> int:
        """The number of rows that the policy has been given."""
        return self._count("released")

    @property
    def lost(self) -> int:
        """How many decisions were never learned: after a restart, discarded, or refused."""
        return self._count("lost")

    @property
    def late_reports(self) -> int:
        """How often `report` has returned False. If that is common, the window is too short."""
        return self._count("late_reports")

    def select(
        self, arms: ArrayLike, *, exposure: float = 1.0, available: ArrayLike | None = None
    ) -> Decision:
        """Release what is due, choose a row of `arms`, shape (K, d), and open its window.

        A policy with a model for each action takes its context, (d,) or (actions, d). `available`
        limits the choice to some arms, by their indices or a mask.
        """
        return self._serve(self._decide, arms, exposure, None, available)[0]

    def select_top(
        self, arms: ArrayLike, k: int, *, exposure: float = 1.0, available: ArrayLike | None = None
    ) -> list[Decision]:
        """As `select`, for the k best arms, best first. Each has its own ticket."""
        count = as_count("k", k, _core.MAX_ARMS)
        return self._serve(self._decide, arms, exposure, count, available)

    def select_many(
        self, arms: ArrayLike, *, exposure: float = 1.0, available: ArrayLike | None = None
    ) -> list[Decision]:
        """`select` for each of B requests, shape (B, K, d). If one is refused, none is held.

        `available` is as for `select`, or a mask of shape (B, K).
        """
        return self._serve(self._decide_many, arms, exposure, available)

    def issue(self, x: ArrayLike, *, exposure: float = 1.0, action: int | None = None) -> str:
        """Open a window for an arm x, shape (d,), that was chosen elsewhere. Returns its ticket.

        A policy with a model for each action needs the `action` too.
        """
        return self._serve(self._issue, x, exposure, action)[0].ticket

    def report(self, ticket: str, reward: float = 1.0) -> bool:
        """Set a decision's total reward so far. A repeated report replaces the earlier one.

        Returns False, and leaves the reward out, if the ticket's window is no longer open.
        """
        if not isinstance(ticket, str):
            raise TypeError(f"ticket must be the string from select or issue, got {ticket!r}")
        if type(reward) not in _NUMBERS and not (type(reward) is int and 0 <= reward < _ALL):
            value = as_array("reward", reward)
            if value.ndim != 0:
                raise ValueError(f"reward must be one number, got shape {value.shape}")
            reward = float(value)
        with self._lock:
            is_open = self._native.report(self._now(), ticket, reward) if ticket.isascii() else None
        if is_open is None:
            raise ValueError(f"{quote(ticket)} is not a ticket")
        return is_open

    def release(self) -> int:
        """Give the policy each row whose window has closed, and return how many there were.

        `select`, `select_top` and `issue` do this first, so it is needed only in their absence.
        """
        with self._lock:
            before = self.released
            self._release()
            return self.released - before

    def discard_pending(self) -> int:
        """Forget every held decision, whatever its reward, and return how many there were.

        Call it if reports went missing while the service ran on, as when the link that counts the
        clicks was broken. Those rows would otherwise be learned as unrewarded.
        """
        with self._lock:
            return self._native.discard()

    def __repr__(self) -> str:
        return f"DelayedFeedback({self._policy!r}, window={self._window}, pending={self.pending})"

    def _count(self, name: str) -> int:
        with self._lock:
            return self._native.counts()[name]

    def _now(self) -> float:
        now = time.time() if self._clock is None else self._clock()
        return now if type(now) in (float, int) else as_float("the clock's time", now)

    def _release(self) -> None:
        self._native.read_clock(self._now())
        is_due = True
        while is_due:
            try:
                if self._runs_python:  # Ctrl-C must not come between its update and our record
                    with uninterrupted():
                        is_due = self._native.release(1)
                else:
                    is_due = self._native.release(_ALL)
            except ValueError as error:  # kept, the row would block every later one
                row = f"the row of ticket {self._native.drop_oldest()}, which is dropped"
                warnings.warn(f"the policy refused {row}: {error}", GuaranteeWarning, stacklevel=3)

    def _serve(
        self, decide: Callable[..., list[Decision]], arms: Any, exposure: float, *options: Any
    ) -> list[Decision]:
        weight = exposure if type(exposure) is float else as_float("exposure", exposure)
        with self._lock:
            self._release()
            try:
                decisions = decide(arms, weight, *options)
                self._column_order.remember(arms)
                return decisions
            except BaseException:
                # The caller gets no ticket and shows no arm, so the row would be a false non-click.
                self._native.take_back()
                raise

    def _decide(self, arms: Any, exposure: float, k: int | None, available: Any) -> list[Decision]:
        rows = self._column_order.array("arms", arms)
        if available is not None:
            available = as_available(available, action_count(self._policy) or len(rows))
        return [Decision(*each) for each in self._native.decide(rows, exposure, k, available)]

    def _decide_many(self, arms: Any, exposure: float, available: Any) -> list[Decision]:
        requests = self._column_order.requests(arms)
        among = available_in_each(requests, available, action_count(self._policy) or 0)
        return [
            Decision(*self._native.decide(request, exposure, None, arms)[0])
            for request, arms in zip(requests, among, strict=True)
        ]

    def _issue(self, x: Any, exposure: float, action: int | None) -> list[Decision]:
        actions = action_count(self._policy)
        if actions is None and action is not None:
            raise TypeError("the policy has one parameter for all the arms, so it takes no action")
        arm = 0 if actions is None else as_count("action", action, actions - 1, least=0)
        return [Decision(arm, self._native.issue(self._column_order.vector("x", x), exposure, arm))]

    def _state(self) -> dict[str, Any]:
        """The state, with the live policy: hold the lock until that has been read too."""
        return {
            "policy": self._policy,
            "window": self._window,
            "count_pending": self._count_pending,
            "default_reward": self._default_reward,
            "clock": self._clock,
            "columns": self._column_order.names,
            "saved_at": self._now(),
            "learned": self._native.state(),
        }

    def _restore(self, state: dict[str, Any]) -> None:
        options = {name: state[name] for name in ("count_pending", "default_reward", "clock")}
        DelayedFeedback.__init__(self, state["policy"], state["window"], **options)
        self._native.restore(state["learned"])
        self._column_order.restore(state["columns"])

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:  # pickle reads the policy after the lock is released, so it gets a copy
            return self._state() | {"policy": copy.deepcopy(self._policy)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._restore(state)
        loaded_at = math.inf
        with contextlib.suppress(AttributeError, NameError):  # its owner may not be unpickled yet
            loaded_at = self._now()
        self._native.resume(as_float("saved_at", state["saved_at"]), loaded_at)

    def __deepcopy__(self, memo: dict[int, Any]) -> "DelayedFeedback":
        twin = memo[id(self)] = type(self).__new__(type(self))
        with self._lock:
            state = self._state() | {"policy": copy.deepcopy(self._policy, memo)}
        # A clock is shared, unless it is part of what is being copied, as in a user's policy.
        if id(getattr(self._clock, "__self__", self._clock)) in memo:
            state["clock"] = copy.deepcopy(self._clock, memo)
        twin._restore(state)
        return twin
