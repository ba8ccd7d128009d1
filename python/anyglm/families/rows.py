"""Checking rows for a policy before it is given them."""

from typing import Any

from anyglm import _core
from anyglm._base.arguments import FloatArray
from anyglm.families.canonical import Family, Gaussian

_ANY_FINITE_REWARD = Gaussian()


def check_rows_for(policy: Any, dim: int, x: FloatArray, r: FloatArray, w: FloatArray) -> None:
    """Refuse rows that are not of length `dim`, or that the policy's family cannot produce."""
    family = getattr(policy, "family", None)
    known = family if isinstance(family, Family) else _ANY_FINITE_REWARD
    _core.check_batch(known._native, dim, x, r, w)
