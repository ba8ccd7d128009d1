"""Lets a policy written in Python play in the native round loop."""

import numbers
from typing import Any

import numpy as np

from anyglm import _core
from anyglm._support.arguments import FloatArray, as_array
from anyglm.policies import Optimistic, Policy
from anyglm.spaces import Box, Space


class PolicyAdapter:
    def __init__(self, policy: Any, arm_space: Space | None) -> None:
        self._policy = policy
        self._arm_space = arm_space

    def select(self, arms: FloatArray) -> int:
        choice = self._policy.select(arms)
        if not isinstance(choice, numbers.Integral):
            raise TypeError(f"the policy's select must return an arm's index, got {choice!r}")
        if not 0 <= int(choice) < len(arms):
            raise ValueError(f"the policy chose arm {choice}, but there are {len(arms)} arms")
        return int(choice)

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

    def update(self, x: FloatArray, reward: float) -> None:
        self._policy.update(x, reward)

    def covers(self, theta: FloatArray) -> bool | None:
        confidence_set = getattr(self._policy, "confidence_set", None)
        return None if confidence_set is None else bool(confidence_set.contains(theta))


def _nearly_inside(arm: FloatArray, arms: Space, share: float) -> bool:
    nearest = np.clip(arm, arms.lower, arms.upper) if isinstance(arms, Box) else arm
    excess = np.linalg.norm(arm - nearest) + max(0.0, float(np.linalg.norm(nearest)) - arms.radius)
    return bool(excess <= share * arms.radius)


def native_policy(policy: Any, dim: int, arm_space: Space | None = None) -> _core.Policy:
    """The policy's own native object, unless Python code has a say in its play."""
    choose = Policy.select if arm_space is None else Optimistic.select_from
    if isinstance(policy, Policy) and all(
        getattr(getattr(policy, method.__name__), "__func__", None) is method
        for method in (choose, Policy.update)
    ):
        native: _core.Policy = policy._native
        return native
    return _core.PythonPolicy(PolicyAdapter(policy, arm_space), dim)
