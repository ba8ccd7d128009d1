"""What is known of the choices that a policy makes."""

import inspect
import numbers
from typing import Any

from anyglm.baselines.without_set import PerturbedFit, Uniform
from anyglm.policies.per_action import PerAction
from anyglm.policies.policy import Policy


def checked_choice(choice: Any, arms: int) -> int:
    if type(choice) is not int and not isinstance(choice, numbers.Integral):
        raise TypeError(f"the policy's select must return an arm's index, got {choice!r}")
    if not 0 <= int(choice) < arms:
        raise ValueError(f"the policy chose arm {choice}, but there are {arms} arms")
    return int(choice)


def has_own(policy: Any, method: str, owner: type) -> bool:
    """Whether the policy is an `owner` whose method no Python code has replaced."""
    found = getattr(getattr(policy, method, None), "__func__", None)
    return found is getattr(owner, method) and isinstance(policy, owner)


def chooses_by_sets(policy: Any) -> bool:
    """Whether `select` is optimism or the sieve, which depend on the rows and the arms alone."""
    plays = has_own(policy, "select", Policy) and not hasattr(policy, "winner")
    return plays and policy._native.has_rule()


def is_certain(policy: Any) -> bool:
    """Whether `select` is known to draw nothing at random."""
    is_random = isinstance(_rule_of(policy), PerturbedFit | Uniform)
    return has_own(policy, "select", Policy) and not is_random


def _rule_of(policy: Any) -> Any:
    return policy._pattern if isinstance(policy, PerAction) else policy


def action_count(policy: Any) -> int | None:
    """The number of actions of a policy whose `update` must be told the action, otherwise None.

    An attribute `actions` alone says nothing: a user's policy may have one for any purpose.
    """
    if isinstance(policy, Policy) and hasattr(policy._native, "actions"):
        return int(policy._native.actions()) or None
    actions = getattr(policy, "actions", None)
    if not isinstance(actions, numbers.Integral):
        return None
    if isinstance(policy, Policy):  # it speaks for another
        return int(actions)
    try:
        action = inspect.signature(policy.update).parameters.get("action")
    except ValueError:  # a compiled function
        return None
    return int(actions) if action is not None and action.kind is action.KEYWORD_ONLY else None
