"""A policy for each action, when the actions share a context and no parameter."""

import copy
import zlib
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from anyglm import _core
from anyglm._base.arguments import as_array, as_count, as_seed_sequence, seed_words
from anyglm._base.interrupts import uninterrupted
from anyglm._base.locks import new_lock
from anyglm._base.wrapper import _OWN, Learner
from anyglm.families.canonical import Family
from anyglm.policies.optimistic import OnSet, Policy
from anyglm.spaces import Space

MAX_ACTIONS = 100_000
_MAX_MATRIX_ENTRIES = 10**8  # actions times d^2
_RESERVE = 0.1  # of delta, for the actions that are added later


class PerAction(Policy[_core.PerAction]):
    """Gives each action its own parameter, and its own copy of a policy to learn it.

    `select`, `select_top` and `scores` take a context of shape (d,), or (actions, d) with a row for
    each action, and apply the policy's rule across the actions. `update` needs ``action=``.

    All the sets hold their parameters at once with probability 1 - delta. The first K share nine
    tenths of the policy's delta. The rest is kept for `add_action`.

    Args:
        policy: the pattern, such as ``SievedMix(family, space)`` or a rival. Only its settings are
            used, and its seed.
        actions: how many there are at first, K.

    >>> import anyglm as ag
    >>> policy = ag.PerAction(ag.SievedMix(ag.Bernoulli(), ag.Ball(2, 4.0)), actions=3)
    >>> policy.update([[1.0, 0.5]] * 3, [10, 80, 30], action=[0, 1, 2], exposure=100)
    >>> policy.select([1.0, 0.5]), policy.policies[1].confidence_set.n
    (1, 1)
    """

    _members: list[Policy[Any]]

    def __init__(self, policy: Policy[Any], actions: int) -> None:
        _check_pattern(policy)
        pattern = _remade(policy, 1.0)
        pattern.reseed(0)
        actions = as_count("actions", actions, _most_actions(pattern))
        self._members = [_remade(pattern, _share(k, actions)) for k in range(actions)]
        self._configure(policy=pattern, actions=actions)
        # The pattern's learned state holds its random stream, if it has one.
        words = b"".join(values.tobytes() for values in policy._native.state().values())
        self._native.reseed(seed_words(as_seed_sequence(zlib.crc32(words))))

    def _build(self) -> _core.PerAction:
        self._lock = new_lock(self)
        for member in self._members:
            self._share_columns(member)
        return _core.PerAction(self.family._native, [member._native for member in self._members])

    @property
    def _pattern(self) -> Policy[Any]:
        pattern: Policy[Any] = self._settings["policy"]
        return pattern

    @property
    def family(self) -> Family:
        """The distribution of the rewards."""
        return self._pattern.family

    @property
    def space(self) -> Space:
        """The space of each action's parameter."""
        return self._pattern.space

    @property
    def actions(self) -> int:  # type: ignore[override]
        """How many actions there are now."""
        return self._native.actions()

    @property
    def policies(self) -> tuple[Any, ...]:
        """Each action's policy, which holds its rows and its `confidence_set`."""
        return tuple(self._members)

    def add_action(self) -> int:
        """Add an action that has no rows yet, and return its index.

        The m-th action in all gets ``delta K / (10 m (m - 1))``, so the guarantee stays whole.

        >>> import anyglm as ag
        >>> policy = ag.PerAction(ag.OFUMix(ag.Bernoulli(), ag.Ball(1, 4.0)), actions=2)
        >>> policy.update([[1.0], [1.0]], [10, 20], action=[0, 1], exposure=100)
        >>> policy.add_action(), policy.select([1.0])
        (2, 2)
        """
        with self._lock:
            action = len(self._members)
            as_count("actions", action + 1, _most_actions(self._pattern))
            member = _remade(self._pattern, _share(action, self._settings["actions"]))
            self._share_columns(member)
            with uninterrupted() as block:
                block.first(self._native.add, member._native)
                self._members.append(member)
        return action

    def _share_columns(self, member: Policy[Any]) -> None:
        self._column_order.takes_contexts = True
        member._column_order = self._column_order
        if isinstance(member, OnSet):
            member.confidence_set._column_order = self._column_order

    def _update_actions(
        self, x: Any, r: ArrayLike, exposure: ArrayLike | None, action: Any
    ) -> None:
        if type(action) is int and 0 <= action <= MAX_ACTIONS:
            learn = partial(self._learn_one, action)
        elif (taken := _as_actions(action)).ndim == 0:
            learn = partial(self._learn_one, int(taken))
        else:
            learn = partial(self._learn_several, taken)
        self._column_order.update(learn, x, r, exposure)

    def _learn_one(self, action: int, x: Any, r: Any, w: Any) -> None:
        if x.ndim == 2 and r.ndim == 0 and len(x) == self.actions and 0 <= action < len(x):
            x = x[action]  # the context as `select` took it
        self._native.update_action(action, x, r, w)

    def _learn_several(self, taken: NDArray[np.int64], x: Any, r: Any, w: Any) -> None:
        # A row that one action's policy would refuse must stop them all.
        _remade(self._pattern, 1.0)._native.update(x, r, w)
        with self._lock, uninterrupted():
            self._native.update_actions(taken, x, r, w)

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            state = super().__getstate__()
            state["policies"] = copy.deepcopy(self._members)
        attributes = state.pop("attributes")
        del attributes["_members"], attributes["_lock"]
        return state | {"attributes": attributes} if attributes else state

    def __setstate__(self, state: dict[str, Any]) -> None:
        pattern, first = state["settings"]["policy"], state["settings"]["actions"]
        _check_pattern(pattern)
        self._members = list(state["policies"])
        as_count("actions", first, len(self._members))
        if any(type(member) is not type(pattern) for member in self._members):
            raise ValueError("the actions' policies are not of the pattern's kind")
        if len(set(map(id, self._members))) < len(self._members):
            raise ValueError("two actions share one policy")
        super().__setstate__(state)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._pattern!r}, actions={self.actions})"


def _share(action: int, first: int) -> float:
    """Of delta. Those of the later actions telescope to the reserve."""
    if action < first:
        return (1 - _RESERVE) / first
    return _RESERVE * first / (action * (action + 1))


def _most_actions(pattern: Policy[Any]) -> int:
    return min(MAX_ACTIONS, _MAX_MATRIX_ENTRIES // pattern.space.dim**2)


def _remade(learner: Any, share: float) -> Any:
    """A set or a policy with these settings and no rows, at a share of the delta."""
    settings = dict(learner._settings)
    if "confidence_set" in settings:
        settings["confidence_set"] = _remade(settings["confidence_set"], share)
    if "delta" in settings:
        settings["delta"] = float(settings["delta"]) * share
    made: Learner[Any] = object.__new__(type(learner))
    vars(made).update({k: v for k, v in vars(learner).items() if k not in _OWN})
    made._configure(**settings)
    return made


def _check_pattern(policy: Any) -> None:
    if not isinstance(policy, Policy):
        raise TypeError(f"policy must be a built-in policy such as SievedMix(...), got {policy!r}")
    name = type(policy).__name__
    if isinstance(policy, PerAction):
        raise TypeError("the policy is a PerAction already: use its add_action for more actions")
    if isinstance(policy._native, _core.KernelPolicy):
        raise TypeError(
            f"PerAction does not take {name} on a kernel: make the action a column of the input, "
            "and let the kernel be zero between different actions"
        )
    if isinstance(policy._native, _core.BestArmSearch) or not (
        isinstance(policy, OnSet) or "family" in policy._settings
    ):
        raise TypeError(f"{name} cannot be copied for each action: use {name}(PerAction(...))")
    for method in ("select", "scores", "update"):
        if getattr(type(policy), method) is not getattr(Policy, method):
            raise TypeError(f"{name} has its own {method}, which PerAction would not call")
    if isinstance(policy, OnSet) and policy.confidence_set.n:
        raise ValueError(
            "the policy has already learned rows, which belong to no action: pass a new policy, "
            "and give the rows to update with action="
        )


def _as_actions(action: Any) -> NDArray[np.int64]:
    if np.asarray(action).dtype == bool:
        raise TypeError("action must be an action's index, not True or False")
    values = as_array("action", action)
    if values.shape[1:] not in ((), (1,)):
        raise ValueError(f"action must be one index or have shape (n,), got {values.shape}")
    whole = (np.abs(values) <= 2**53) & (values == np.floor(values))
    if not whole.all():
        row = int(whole.argmin())
        raise ValueError(f"action is {values.flat[row]} in row {row}: it must be an action's index")
    return values.astype(np.int64)
