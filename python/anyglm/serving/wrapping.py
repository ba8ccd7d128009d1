"""The base of the policies that stand around another."""

from abc import abstractmethod
from typing import Any

from anyglm.families.canonical import Family
from anyglm.policies.policy import NativePolicy, Policy
from anyglm.sets.confidence_set import ConfidenceSet
from anyglm.spaces import Space


class Wrapping(Policy[NativePolicy]):
    """Its model and what it has learned are those of the `policy` inside it."""

    @property
    @abstractmethod
    def policy(self) -> Any:
        """The policy inside."""

    @property
    def family(self) -> Family:
        """The policy's family, if it has one."""
        family: Family = self.policy.family
        return family

    @property
    def space(self) -> Space:
        """The policy's parameter space, if it has one."""
        space: Space = self.policy.space
        return space

    @property
    def confidence_set(self) -> ConfidenceSet[Any]:
        """The policy's confidence set, if it has one."""
        confidence_set: ConfidenceSet[Any] = self.policy.confidence_set
        return confidence_set

    @property
    def actions(self) -> int | None:  # type: ignore[override]
        """The policy's number of actions, if it has a model for each."""
        return self._native.actions() or None
