"""The base of the policies that stand around another."""

from abc import abstractmethod
from typing import Any

from anyglm.policies.policy import NativePolicy, Policy
from anyglm.sets.confidence_set import ConfidenceSet


class Wrapping(Policy[NativePolicy]):
    """Its model and what it has learned are those of the `policy` inside it."""

    @property
    @abstractmethod
    def policy(self) -> Any:
        """The policy inside."""

    @property
    def confidence_set(self) -> ConfidenceSet[Any]:
        """The policy's confidence set, if it has one."""
        confidence_set: ConfidenceSet[Any] = self.policy.confidence_set
        return confidence_set

    @property
    def actions(self) -> int | None:  # type: ignore[override]
        """The policy's number of actions, if it has a model for each."""
        return self._native.actions() or None
