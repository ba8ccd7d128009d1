"""Any policy as one of the core's, so that a wrapper or the round loop need not know which it has.

A built-in policy is one already. One that is written in Python, or a subclass with methods of its
own, is called through a `PolicyAdapter`.
"""

import inspect
import numbers
from typing import Any

import numpy as np

from anyglm import _core
from anyglm._base.arguments import FloatArray, as_array
from anyglm._base.weak import weakly

CHOOSING = ("select", "select_top", "select_from")
PLAYING = (*CHOOSING, "update")


def native_of(
    policy: Any,
    dim: int = 0,
    arm_space: Any = None,
    methods: tuple[str, ...] = PLAYING,
    keeper: list[Any] | None = None,
) -> _core.Policy:
    """The core's form of a policy, of which only these `methods` will be used.

    `dim` is the length of an arm, or 0 for any. `arm_space` is what `select_from` is offered.
    An owner that the policy may itself hold gives a `keeper`, which holds it in the core's place.
    """
    if is_native(policy, methods):
        native: _core.Policy = policy._native
        return native
    chooser = policy._native if is_native(policy, CHOOSING) else None
    adapter = PolicyAdapter(policy, arm_space)
    if keeper is not None:
        keeper.append(adapter)
        adapter = weakly(adapter)
    return _core.AdaptedPolicy(adapter, dim, action_count(policy) is not None, chooser)


def is_native(policy: Any, methods: tuple[str, ...] = PLAYING) -> bool:
    """Whether these methods are the built-in ones, which only call the core."""
    return _core_policy(policy) is not None and all(
        str(getattr(getattr(policy, name), "__module__", "")).startswith("anyglm.policies.")
        for name in methods
    )


def runs_python(policy: Any) -> bool:
    """Whether the policy, or one inside it, has methods that are not the built-in ones."""
    if not is_native(policy):
        return True
    return "policy" in policy._settings and runs_python(policy._settings["policy"])


def check_plays(policy: Any, choose: str = "select") -> None:
    if isinstance(policy, type) or not all(hasattr(policy, name) for name in (choose, "update")):
        raise TypeError(f"a policy must be an object with {choose} and update, got {policy!r}")


def action_count(policy: Any) -> int | None:
    """The number of actions of a policy whose `update` must be told the action, otherwise None.

    An attribute `actions` alone says nothing: a user's policy may have one for any purpose.
    """
    if (native := _core_policy(policy)) is not None:
        return native.actions() or None
    actions = getattr(policy, "actions", None)
    if not isinstance(actions, numbers.Integral):
        return None
    action = _parameter(policy.update, "action")
    return int(actions) if action is not None and action.kind is action.KEYWORD_ONLY else None


class PolicyAdapter:
    """The methods that `_core.AdaptedPolicy` calls. They check what the policy returns."""

    def __init__(self, policy: Any, arm_space: Any) -> None:
        self._policy, self._arm_space = policy, arm_space
        self._watched: tuple[Any, _core.Beliefs | None] = None, None  # a set, and its beliefs

    def actions(self) -> int:
        return int(self._policy.actions)

    def scores(self, arms: FloatArray) -> FloatArray:
        scores = as_array("the policy's scores", self._policy.scores(arms))
        if scores.shape != arms.shape[:1]:
            raise ValueError(f"the policy gave scores of shape {scores.shape} for {len(arms)} arms")
        return scores

    def select(self, arms: FloatArray) -> int:
        return _checked_choice(self._choosing("select")(arms), len(arms))

    def select_top(self, arms: FloatArray, k: int) -> list[int]:
        return _checked_choices(self._choosing("select_top")(arms, k), k, len(arms))

    def select_among(self, arms: FloatArray, available: list[int], k: int) -> list[int] | None:
        """None if the policy takes no `available`, and must be shown those arms alone."""
        method = self._choosing("select" if k == 1 else "select_top")
        if _parameter(method, "available") is None and action_count(self._policy) is None:
            return None
        options = {"available": available}
        choices = [method(arms, **options)] if k == 1 else method(arms, k, **options)
        chosen = _checked_choices(choices, k, len(arms))
        if not set(chosen) <= set(available):
            raise ValueError(f"the policy chose {chosen}, but only {available} are available")
        return chosen

    def _choosing(self, name: str) -> Any:
        if not hasattr(self._policy, name):
            raise TypeError(
                f"{type(self._policy).__name__} has no {name}, so it cannot choose: use issue(x) "
                "for an arm that was chosen elsewhere, or a policy such as Optimistic(set)"
            )
        return getattr(self._policy, name)

    def select_from(self) -> FloatArray:
        if (arms := self._arm_space) is None:
            raise TypeError(
                "inside a wrapper, a policy written in Python cannot choose from a Ball or a Box"
            )
        arm = as_array("the policy's arm", self._policy.select_from(arms))
        if arm.shape != (arms.dim,):
            raise ValueError(
                f"the policy's select_from must return an arm of shape ({arms.dim},), got {arm!r}"
            )
        # An arm normalised in single precision may stick out by this much.
        if not (np.abs(arm) <= 2 * arms.radius).all() or _excess(arm, arms) > 1e-6 * arms.radius:
            raise ValueError(f"the policy chose the arm {arm}, which is outside {arms!r}")
        return arm

    def update(self, x: FloatArray, reward: Any, exposure: Any, action: Any) -> None:
        options = {} if exposure is None else {"exposure": exposure}
        if action is not None:
            options["action"] = action
        self._policy.update(x, reward, **options)

    def covers(self, theta: FloatArray) -> bool | None:
        """The core keeps the loss at theta, so asking again after a new row costs no pass."""
        if (native := _core_policy(self._policy)) is not None:
            return native.covers(theta)
        confidence_set: Any = getattr(self._policy, "confidence_set", None)
        if not hasattr(confidence_set, "_beliefs"):  # none, or a set of the user's
            return None if confidence_set is None else bool(confidence_set.contains(theta))
        watched, beliefs = self._watched
        if beliefs is None or watched is not confidence_set:
            self._watched = confidence_set, (beliefs := confidence_set._beliefs())
        return beliefs.covers(theta)

    def reseed(self, words: list[int]) -> None:
        if hasattr(self._policy, "reseed"):
            self._policy.reseed(np.random.SeedSequence(words))


def _core_policy(policy: Any) -> _core.Policy | None:
    native = getattr(policy, "_native", None)
    return native if isinstance(native, _core.Policy) else None


def _parameter(function: Any, name: str) -> inspect.Parameter | None:
    try:
        return inspect.signature(function).parameters.get(name)
    except ValueError:  # a compiled function
        return None


def _checked_choice(choice: Any, arms: int) -> int:
    if type(choice) is not int and not isinstance(choice, numbers.Integral):
        raise TypeError(f"the policy's select must return an arm's index, got {choice!r}")
    if not 0 <= int(choice) < arms:
        raise ValueError(f"the policy chose arm {choice}, but there are {arms} arms")
    return int(choice)


def _checked_choices(choices: Any, k: int, arms: int) -> list[int]:
    chosen = [_checked_choice(int(choice), arms) for choice in choices]
    if len(chosen) != k:
        raise ValueError(f"the policy's select_top gave {len(chosen)} arms, but k is {k}")
    return chosen


def _excess(arm: FloatArray, arms: Any) -> float:
    """How far an arm lies outside a ball or a box."""
    nearest = np.clip(arm, getattr(arms, "lower", -np.inf), getattr(arms, "upper", np.inf))
    return float(np.linalg.norm(arm - nearest) + max(0.0, np.linalg.norm(nearest) - arms.radius))
