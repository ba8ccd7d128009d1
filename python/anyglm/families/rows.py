"""The family by which rows are checked before a policy is given them."""

from typing import Any

from anyglm.families.canonical import Family, Gaussian

_ANY_FINITE_REWARD = Gaussian()


def family_of(policy: Any) -> Family:
    """The policy's own family. Without one, any finite reward will do."""
    family = getattr(policy, "family", None)
    return family if isinstance(family, Family) else _ANY_FINITE_REWARD
