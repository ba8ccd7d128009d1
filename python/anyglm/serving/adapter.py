"""Lets a policy written in Python play in the native round loop."""

from itertools import cycle
from typing import Any

import numpy as np

from anyglm import _core
from anyglm._base.arguments import FloatArray, as_array
from anyglm.policies.per_action import PerAction
from anyglm.policies.policy import Policy
from anyglm.serving.choices import action_count, checked_choice, has_own
from anyglm.serving.exploring import Exploring
from anyglm.sets.kernel_set import KernelSet
from anyglm.spaces import Box, Space


class PolicyAdapter:
    def __init__(self, policy: Any, arm_space: Space | None) -> None:
        self._policy = policy
        self._arm_space = arm_space
        self._is_per_action = action_count(policy) is not None

    def select(self, arms: FloatArray) -> int:
        return checked_choice(self._policy.select(arms), len(arms))

    def select_from(self) -> FloatArray:
        arms = self._arm_space
        assert arms is not None
        arm = as_array("the policy's arm", self._policy.select_from(arms))
        if arm.shape != (arms.dim,):
            raise ValueError(
                f"the policy's select_from must return an arm of shape ({arms.dim},), got {arm!r}"
            )
        # An arm normalised in single precision may stick out by this much.
        if not (np.abs(arm) <= 2 * arms.radius).all() or not _nearly_inside(arm, arms, 1e-6):
            raise ValueError(f"the policy chose the arm {arm}, which is outside {arms!r}")
        return arm

    def learn(self, x: FloatArray, reward: float, choice: int) -> None:
        self._policy.update(x, reward, **({"action": choice} if self._is_per_action else {}))

    def covers(self, theta: FloatArray) -> bool | None:
        return _covers(self._policy, theta)


def _covers(policy: Any, theta: FloatArray) -> bool | None:
    if isinstance(policy, Exploring):
        return _covers(policy.policy, theta)
    if isinstance(policy, PerAction):  # theta is every action's, or theirs end to end
        thetas = cycle(theta.reshape(-1, policy.space.dim))
        each = list(map(_covers, policy.policies, thetas))
        return None if None in each else all(each)
    confidence_set = getattr(policy, "confidence_set", None)
    if confidence_set is None or isinstance(confidence_set, KernelSet):
        return None
    if not hasattr(confidence_set, "_beliefs"):
        return bool(confidence_set.contains(theta))
    return bool(confidence_set._beliefs().covers(theta))


def _nearly_inside(arm: FloatArray, arms: Space, share: float) -> bool:
    nearest = np.clip(arm, arms.lower, arms.upper) if isinstance(arms, Box) else arm
    excess = np.linalg.norm(arm - nearest) + max(0.0, float(np.linalg.norm(nearest)) - arms.radius)
    return bool(excess <= share * arms.radius)


def plays_natively(policy: Any, arm_space: Space | None = None) -> bool:
    """Whether no Python code has a say in the policy's play."""
    if isinstance(policy, Exploring):
        is_own = all(has_own(policy, method, Exploring) for method in ("select", "update"))
        return is_own and arm_space is None and plays_natively(policy.policy)
    if arm_space is not None:
        return has_own(policy, "select_from", Policy) and has_own(policy, "update", Policy)
    return has_own(policy, "select", Policy) and has_own(policy, "update", Policy)


def native_policy(policy: Any) -> _core.Policy:
    """The core's form of a policy that `plays_natively`."""
    if isinstance(policy, Exploring):
        return _core.Exploring(policy.policy._native, policy._native)
    native: _core.Policy = policy._native
    return native
