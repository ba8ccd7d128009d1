"""A policy for each action, when the actions share a context and no parameter."""

import copy
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from anyglm import _core
from anyglm._base.adapter import PolicyAdapter, is_native
from anyglm._base.arguments import as_array, as_count, as_seed_sequence, seed_words
from anyglm._base.interrupts import uninterrupted
from anyglm._base.locks import new_lock
from anyglm.families.rows import family_of
from anyglm.policies.policy import Policy, fresh_copy

MAX_ACTIONS = 100_000
_MAX_MATRIX_ENTRIES = 10**8  # actions times d^2


class PerAction(Policy[_core.PerAction]):
    """Gives each action its own parameter, and its own copy of a policy to learn it.

    `select`, `select_top` and `scores` take a context of shape (d,), or (actions, d) with a row for
    each action, and apply the policy's rule across the actions. `update` needs ``action=``.

    All the sets hold their parameters at once with probability 1 - delta. The first K share nine
    tenths of the policy's delta. The rest is kept for `add_action`.

    Args:
        policy: the pattern, which has learned no rows: ``SievedMix(family, space)``, a policy on a
            `KernelSet`, a rival, or any object with `scores` and `update`. For the last two, the
            action whose copy gives the highest score is played.
        actions: how many there are at first, K.

    >>> import anyglm as ag
    >>> policy = ag.PerAction(ag.SievedMix(ag.Bernoulli(), ag.Ball(2, 4.0)), actions=3)
    >>> policy.update([[1.0, 0.5]] * 3, [10, 80, 30], action=[0, 1, 2], exposure=100)
    >>> policy.select([1.0, 0.5]), policy.policies[1].confidence_set.n
    (1, 1)
    """

    _members: list[Any]

    def __init__(self, policy: Any, actions: int) -> None:
        _check_pattern(policy)
        pattern = _copy_of(policy, 1.0)
        if _is_built_in(pattern):
            pattern.reseed(0)
        actions = as_count("actions", actions, _most_actions(pattern))
        self._configure(policy=pattern, actions=actions)
        # The pattern's learned state holds its random stream, if it has one.
        words = b"".join(values.tobytes() for values in _native_of(policy).state().values())
        self._native.reseed(seed_words(as_seed_sequence(zlib.crc32(words or bytes(8)))))

    def _build(self) -> _core.PerAction:
        self._lock = new_lock(self)
        if "_members" not in vars(self):
            self._members = list(map(self._new_member, range(self._settings["actions"])))
        self._column_order = copy.deepcopy(
            getattr(self._pattern, "_column_order", self._column_order)
        )
        self._column_order.takes_contexts = True
        members = list(map(self._admit, self._members))
        return _core.PerAction(family_of(self._pattern)._native, members, self._settings["actions"])

    def _new_member(self, action: int) -> Any:
        return _copy_of(self._pattern, _core.action_share(action, self._settings["actions"]))

    def _admit(self, member: Any) -> _core.Policy:
        for part in (member, getattr(member, "confidence_set", None)):
            if hasattr(part, "_column_order"):
                part._column_order = self._column_order  # type: ignore[union-attr]
        return _native_of(member)

    def _beliefs(self) -> _core.Beliefs:
        if not self._native.has_rule():
            raise TypeError(
                f"each action needs a confidence set, and {type(self._pattern).__name__} has none "
                "to choose by: use PerAction(SievedMix(...))"
            )
        return self._native.beliefs()

    def _check_as_pattern(self) -> None:
        raise TypeError("the policy is a PerAction already: use its add_action for more actions")

    @property
    def _pattern(self) -> Any:
        return self._settings["policy"]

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
            member = self._new_member(action)
            native = self._admit(member)
            with uninterrupted() as block:
                block.first(self._native.add, native)
                self._members.append(member)
        return action

    def _update_actions(
        self, x: Any, r: ArrayLike, exposure: ArrayLike | None, action: Any
    ) -> None:
        update_by_action(self, self._learn_several, x, r, exposure, action)

    def _learn_several(self, taken: NDArray[np.int64], x: Any, r: Any, w: Any) -> None:
        # A row that one action's policy would refuse must stop them all.
        _native_of(_copy_of(self._pattern, 1.0)).update(x, r, w)
        with self._lock, uninterrupted():
            self._native.update_actions(taken, x, r, w)

    def _state(self) -> dict[str, Any]:
        """The state, with the live policies: hold the lock until they have been read too."""
        state = super().__getstate__() | {"policies": list(self._members)}
        attributes: Any = state.pop("attributes")
        del attributes["_members"], attributes["_lock"]
        return state | {"attributes": attributes} if attributes else state

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:  # pickle reads the policies after the lock is released, so it gets copies
            return self._state() | {"policies": copy.deepcopy(self._members)}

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


def update_by_action(
    policy: Policy[Any],
    learn_several: Callable[..., None],
    x: Any,
    r: ArrayLike,
    exposure: ArrayLike | None,
    action: Any,
) -> None:
    """`update` of a policy with actions. `learn_several` gets an action for each row, and rows."""
    if type(action) is int and 0 <= action <= MAX_ACTIONS:
        learn = partial(_learn_one, policy._native, action)
    elif (taken := _as_actions(action)).ndim == 0:
        learn = partial(_learn_one, policy._native, int(taken))
    else:
        learn = partial(learn_several, taken)
    policy._column_order.update(learn, x, r, exposure)


def _learn_one(native: _core.Policy, action: int, x: Any, r: Any, w: Any) -> None:
    if x.ndim == 2 and r.ndim == 0 and len(x) == native.actions() and 0 <= action < len(x):
        x = x[action]  # the context as `select` took it
    native.update_action(action, x, r, w)


def _is_built_in(policy: Any) -> bool:
    return is_native(policy, ("scores", "update"))


def _native_of(policy: Any) -> _core.Policy:
    if _is_built_in(policy):
        native: _core.Policy = policy._native
        return native
    return _core.AdaptedPolicy(PolicyAdapter(policy, None), _dim(policy), False)


def _dim(policy: Any) -> int:
    """The length of the policy's parameter, or 0 if it does not say."""
    return int(getattr(getattr(policy, "space", None), "dim", 0))


def _most_actions(pattern: Any) -> int:
    rank = getattr(getattr(pattern, "confidence_set", pattern), "rank", 1)
    return int(min(MAX_ACTIONS, _MAX_MATRIX_ENTRIES // max(1, _dim(pattern) or rank) ** 2))


def _copy_of(pattern: Any, share: float) -> Any:
    """The copy's sets get this share of their delta, and its generators a stream of their own."""
    if _is_built_in(pattern):
        return fresh_copy(pattern, share)
    parts: dict[int, Any] = {}
    for part in [*getattr(pattern, "__dict__", {}).values(), getattr(pattern, "confidence_set", 0)]:
        if hasattr(part, "_beliefs") or hasattr(part, "_check_as_pattern"):
            parts[id(part)] = fresh_copy(part, share)
        elif isinstance(part, np.random.Generator):
            parts[id(part)] = np.random.default_rng(part.integers(2**63, size=4))
    return copy.deepcopy(pattern, parts)


def _check_pattern(policy: Any) -> None:
    if isinstance(policy, type) or not all(hasattr(policy, m) for m in ("scores", "update")):
        raise TypeError(
            "policy must be a built-in policy such as SievedMix(...), or an object with scores "
            f"and update, by which its copies can be compared; got {policy!r}"
        )
    getattr(policy, "_check_as_pattern", lambda: None)()
    for method in ("select", "update"):
        if is_native(policy, ("scores",)) and not is_native(policy, (method,)):
            raise TypeError(
                f"{type(policy).__name__} has its own {method}, which the rule across the actions "
                "would not call: give it its own scores too, and the highest will be played"
            )
    if getattr(getattr(policy, "confidence_set", None), "n", 0):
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
