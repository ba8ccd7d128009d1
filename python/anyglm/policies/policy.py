"""What every built-in policy can do."""

import traceback
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from anyglm import _core
from anyglm._base.arguments import (
    SCALAR_TYPES,
    FloatArray,
    Seed,
    as_array,
    as_count,
    as_seed_sequence,
    seed_words,
)
from anyglm._base.wrapper import _OWN, Learner
from anyglm.families.canonical import Family
from anyglm.sets.confidence_set import ConfidenceSet
from anyglm.spaces import Ball, Box, Space

NativePolicy = TypeVar("NativePolicy", bound=_core.Policy)


class Policy(Learner[NativePolicy]):
    """The base of the built-in policies, which are safe to share between threads.

    Your own policy needs no base class: any object with `select` and `update` can be simulated.

    >>> import anyglm as ag
    >>> policy = ag.OFUMix(ag.Bernoulli(), ag.Ball(2, 6.0))
    >>> arms = [[1.0, 0.0], [0.0, 1.0]]
    >>> policy.update(arms[0], 0, exposure=50)
    >>> policy.select(arms), policy.select_top(arms, 2)
    (1, array([1, 0]))
    """

    actions: int | None = None  # how many, if each has its own parameter as in `PerAction`

    @property
    def family(self) -> Family:
        """The distribution of the rewards."""
        family: Family = self._of_model("family")
        return family

    @property
    def space(self) -> Space:
        """The parameter space; with `actions`, that of each action's parameter."""
        space: Space = self._of_model("space")
        return space

    def _of_model(self, name: str) -> Any:
        """A policy that holds a set or another policy has its family and space, if it has any."""
        inner = self._settings.get("policy", self._settings.get("confidence_set"))
        return self._settings[name] if inner is None else getattr(inner, name)

    def select(self, arms: ArrayLike, *, available: ArrayLike | None = None) -> int:
        """The index of the row of `arms`, shape (K, d), to play. Ties go to the lowest.

        `available` limits the choice to some of the arms: give their indices, or a mask of K
        booleans. The policy then chooses as if it had been offered no others.
        """
        rows = self._column_order.array("arms", arms)
        if available is None:
            return self._native.select(rows)
        return self._native.select_among(rows, as_available(available, self._count(rows)), 1)[0]

    def select_many(
        self, arms: ArrayLike, *, available: ArrayLike | None = None
    ) -> NDArray[np.intp]:
        """The choices, shape (B,), of B calls of `select` on `arms`, shape (B, K, d).

        Nothing is learned in between. `available` is as for `select`, or a mask of shape (B, K).

        >>> import anyglm as ag
        >>> policy = ag.OFUMix(ag.Bernoulli(), ag.Ball(2, 6.0))
        >>> policy.select_many([[[1, 0], [0, 0.5]], [[0.5, 0], [0, 1]]])
        array([0, 1])
        """
        requests = self._column_order.requests(arms)
        if available is None and not self._defers_to_select():
            return np.array(self._native.select_many(requests), dtype=np.intp)
        among = available_in_each(requests, available, self._native.actions())
        return np.array(list(map(self._select_among, requests, among)), dtype=np.intp)

    def select_top(
        self, arms: ArrayLike, k: int, *, available: ArrayLike | None = None
    ) -> NDArray[np.intp]:
        """The indices of k rows of `arms`, shape (K, d): each is the choice among those left."""
        count, rows = as_count("k", k, _core.MAX_ARMS), self._column_order.array("arms", arms)
        defers = self._defers_to_select()
        if available is None and not defers:
            return np.array(self._native.select_top(rows, count), dtype=np.intp)
        total = self._count(rows)
        left = list(range(total)) if available is None else as_available(available, total)
        if not defers:
            return np.array(self._native.select_among(rows, left, count), dtype=np.intp)
        chosen = np.empty(as_count("k", count, len(left)), dtype=np.intp)
        for place in range(count):
            chosen[place] = self._select_among(rows, left if len(left) < total else None)
            left.remove(chosen[place])
        return chosen

    def _count(self, rows: FloatArray) -> int:
        return self._native.actions() or len(np.atleast_1d(rows))

    def _defers_to_select(self) -> bool:
        """Whether a subclass has its own `select`, and that is not the one who asks."""
        select = getattr(self.select, "__func__", self.select)
        if select is Policy.select:
            return False
        code = getattr(select, "__code__", None)
        return all(frame.f_code is not code for frame, _ in traceback.walk_stack(None))

    def _select_among(self, rows: FloatArray, among: list[int] | None) -> int:
        """A subclass's `select` need not take `available`, unless the arms are actions."""
        select = self.select if self._defers_to_select() else Policy.select.__get__(self)
        if among is None:
            return int(select(rows))
        if self._native.actions():
            return int(select(rows, available=among))
        return among[int(select(rows[among]))]

    def select_from(self, space: Ball | Box) -> FloatArray:
        """The arm to play, shape (d,), when every point of a `Ball` or a `Box` is an arm.

        >>> import anyglm as ag
        >>> policy = ag.OFUMix(ag.Gaussian(), ag.Ball(2, 6.0))
        >>> policy.update([[1.0, 0.0], [0.0, 1.0]], [300, -400], exposure=100)
        >>> policy.select_from(ag.Ball(2, 1.0)).round(3)
        array([ 0.6, -0.8])
        >>> policy.select_from(ag.Box([0, -1], [2, 1]))
        array([ 2., -1.])
        """
        return self._native.select_from(as_arm_space(space)._native)

    def scores(self, arms: ArrayLike) -> FloatArray:
        """Each arm's score, shape (K,), for `arms` of shape (K, d). It costs more than `select`."""
        return self._native.scores(self._column_order.array("arms", arms))

    def update(
        self,
        x: ArrayLike,
        r: ArrayLike,
        *,
        exposure: ArrayLike | None = None,
        action: ArrayLike | None = None,
    ) -> None:
        """Learn from one row, x of shape (d,), or from a batch (n, d) with r of shape (n,).

        Rows may come late and in any order that does not depend on their rewards. A policy with
        `actions` needs `action`: one index for all the rows, or one for each, shape (n,).
        """
        is_one_row = type(r) in SCALAR_TYPES and type(x) is np.ndarray and x.ndim == 1
        if is_one_row and exposure is None and action is None:  # a live loop's usual call
            self._native.update_row(as_array("X", x), r)  # type: ignore[arg-type]
        elif action is None:
            self._column_order.update(self._native.update, x, r, exposure)
        else:
            self._update_actions(x, r, exposure, action)

    def _update_actions(
        self, x: Any, r: ArrayLike, exposure: ArrayLike | None, action: Any
    ) -> None:
        raise TypeError(
            f"this {type(self).__name__} has one parameter for all the arms, so update takes the "
            "arm's features and no action; PerAction(policy, actions) has one for each action"
        )

    def reseed(self, seed: Seed) -> None:
        """Restart a randomised policy's random stream. Other policies ignore it."""
        self._native.reseed(seed_words(as_seed_sequence(seed)))

    def _check_as_pattern(self) -> None:
        """Refuse to be copied for each action of a `PerAction`, if that makes no sense."""
        if "policy" in self._settings:
            name = type(self).__name__
            raise TypeError(f"{name} cannot be copied for each action: use {name}(PerAction(...))")


class OnSet(Policy[NativePolicy]):
    """A policy that chooses by one confidence set, which it shares and updates."""

    def _new_beliefs(self) -> _core.Beliefs:
        given = self._settings["confidence_set"]
        if isinstance(given, type) or not hasattr(given, "_beliefs"):
            hint = ": pass its confidence_set" if hasattr(given, "confidence_set") else ""
            raise TypeError(
                f"confidence_set must be a set such as MixtureSet(...), got {given!r}{hint}"
            )
        beliefs: _core.Beliefs = given._beliefs()
        return beliefs

    @property
    def confidence_set(self) -> ConfidenceSet[Any]:
        """The set that the policy chooses by."""
        confidence_set: ConfidenceSet[Any] = self._settings["confidence_set"]
        return confidence_set


def fresh_copy(learner: Any, share: float) -> Any:
    """A set or a policy with these settings and no rows, at a share of the delta."""
    settings = dict(learner._settings)
    for name in settings.keys() & {"confidence_set", "policy"}:
        settings[name] = fresh_copy(settings[name], share)
    if "delta" in settings:
        settings["delta"] = float(settings["delta"]) * share
    made = object.__new__(type(learner))
    vars(made).update({k: v for k, v in vars(learner).items() if k not in (*_OWN, "_members")})
    made._configure(**settings)
    return made


def as_arm_space(arms: object) -> Ball | Box:
    if not isinstance(arms, Ball | Box):
        raise TypeError(f"an infinite arm set must be a Ball or a Box, got {arms!r}")
    return arms


def available_in_each(requests: FloatArray, available: Any, actions: int) -> list[list[int] | None]:
    """`as_available` for the arguments of a `select_many`. Without `actions`, that is 0."""
    if requests.ndim != 3 and not (actions and requests.ndim == 2):
        raise ValueError(f"arms must have shape (B, K, d), got {requests.shape}")
    count = actions or requests.shape[1]
    if np.ndim(available) != 2:
        return [None if available is None else as_available(available, count)] * len(requests)
    if len(available) != len(requests):
        raise ValueError(f"available has {len(available)} rows for {len(requests)} requests")
    return [as_available(mask, count) for mask in np.asarray(available)]


def as_available(available: Any, count: int) -> list[int]:
    """The sorted indices of the available arms, from their indices or a mask of `count`."""
    values = np.asarray(sorted(available) if isinstance(available, set | frozenset) else available)
    if values.ndim != 1 or (values.size and values.dtype.kind not in "biu"):
        raise TypeError(f"available must be a list of indices or of booleans, got {available!r}")
    if values.dtype == bool:
        if len(values) != count:
            raise ValueError(f"available is a mask of {len(values)}, but there are {count} arms")
        values = np.flatnonzero(values)
    indices: list[int] = sorted(values.tolist())
    if not indices:
        raise ValueError("available is empty: at least one arm must be available")
    if indices[0] < 0 or indices[-1] >= count:
        raise ValueError(f"available must lie between 0 and {count - 1}, got {available!r}")
    if len(set(indices)) < len(indices):
        raise ValueError("available names an arm twice: a mask must hold True and False")
    return indices
