"""A policy for a world that changes."""

import copy
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from anyglm import _core
from anyglm._base.adapter import runs_python
from anyglm._base.column_order import ColumnOrder
from anyglm.policies.optimistic import Optimistic
from anyglm.policies.per_action import update_by_action
from anyglm.policies.policy import fresh_copy
from anyglm.policies.sieved import Sieved
from anyglm.serving.wrapping import Wrapping


class Tracking(Wrapping[_core.Tracking]):
    """Plays like the policy, watches for a change in the parameter, and starts again after one.

    While the parameter stands still, the chance that the alarm ever fires or the confidence set
    ever loses the parameter is at most the policy's delta: each gets half of it. After an alarm the
    set holds only the rows that follow. A sieved policy also bases its favourite arm on the recent
    rows, and learns from the data how many of them to use. Give it the rows in the order of time.

    Args:
        policy: an optimistic or sieved policy that has learned no rows, or a `PerAction` of one.
            Only its settings are used: read what has been learned from the `Tracking`.

    >>> import anyglm as ag
    >>> tracking = ag.Tracking(ag.SievedMix(ag.Gaussian(), ag.Ball(1, 5.0)))
    >>> tracking.update([[1.0]] * 200, [0.0] * 100 + [3.0] * 100)
    >>> tracking.changes, tracking.confidence_set.n
    ((108,), 92)
    """

    def __init__(self, policy: Any) -> None:
        _check_pattern(policy)
        self._configure(policy=fresh_copy(policy, 1.0))

    def _configure(self, current: Any = None, **settings: Any) -> None:
        self._settings, self._column_order = settings, ColumnOrder()
        self._column_order.takes_contexts = bool(settings["policy"].actions)
        self._native = self._build(current)

    def _build(self, current: Any = None) -> _core.Tracking:
        pattern = self._settings["policy"]
        renew = partial(_renewed, pattern)
        return _core.Tracking(renew(pattern.actions or 0) if current is None else current, renew)

    @property
    def policy(self) -> Any:
        """The policy that has the rows since the last change. Read it, but do not update it."""
        policy = self._native.with_current(lambda current: current)
        policy._column_order.restore(self._column_order.names)
        return policy

    @property
    def changes(self) -> tuple[int, ...]:
        """How many rows had been learned each time that the alarm fired."""
        return tuple(self._native.changes())

    def add_action(self) -> int:
        """Add an action that has no rows yet to a `PerAction`, and return its index."""
        if not self.actions:
            raise TypeError("the policy has one parameter for all the arms, and no actions")
        return self._native.with_current(lambda current: int(current.add_action()))

    def _update_actions(
        self, x: Any, r: ArrayLike, exposure: ArrayLike | None, action: Any
    ) -> None:
        if not self.actions:
            super()._update_actions(x, r, exposure, action)
        update_by_action(self, self._native.update_actions, x, r, exposure, action)

    def _check_as_pattern(self) -> None:
        raise TypeError("Tracking cannot be copied for each action: use Tracking(PerAction(...))")

    def __getstate__(self) -> dict[str, Any]:
        current, learned = self._native.with_state(copy.deepcopy)
        return super().__getstate__() | {"current": current, "learned": learned}

    def __setstate__(self, state: dict[str, Any]) -> None:
        pattern, current = state["settings"]["policy"], state["current"]
        _check_pattern(pattern)
        if type(current) is not type(pattern) or current.space != pattern.space:
            raise ValueError("the tracked policy is not of the pattern's kind")
        super().__setstate__(state | {"settings": {"policy": pattern, "current": current}})

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._settings['policy']!r})"


def _renewed(pattern: Any, actions: int) -> Any:
    """A policy with no rows and half the delta. Without `actions`, it has a single parameter."""
    policy = fresh_copy(pattern if actions else _members(pattern)[0], 0.5)
    while actions and policy.actions < actions:
        policy.add_action()
    return policy


def _members(policy: Any) -> tuple[Any, ...]:
    return getattr(policy, "policies", (policy,))


def _check_pattern(policy: Any) -> None:
    if not isinstance(_members(policy)[0], Optimistic | Sieved):
        raise TypeError(
            "policy must be an optimistic or sieved policy such as SievedMix(...), or a PerAction "
            f"of one, and any Exploring goes outside the Tracking; got {policy!r}"
        )
    if runs_python(policy):
        raise TypeError(
            f"{type(policy).__name__} has its own select or update, which Tracking would not call: "
            "subclass Tracking instead"
        )
    if any(member.confidence_set.n for member in _members(policy)):
        raise ValueError(
            "the policy has already learned rows, which the alarm has not watched: pass a new "
            "policy, and give the rows to the Tracking's update in the order of time"
        )
