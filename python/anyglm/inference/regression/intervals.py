"""What a method of inference answers with, and what it must provide."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from anyglm._base.arguments import FloatArray
from anyglm.inference.regression.fitted import Fitted

Alternative: TypeAlias = Literal["two-sided", "greater", "less"]
Flags: TypeAlias = NDArray[np.bool_]


@dataclass(frozen=True)
class Intervals:
    """One entry for each combination of coefficients. `Contrast` explains the fields."""

    estimate: FloatArray
    lower: FloatArray
    upper: FloatArray
    lower_set_by_bound: Flags
    upper_set_by_bound: Flags
    approximate: Flags
    inexact: Flags
    variance_assumed: Flags
    standard_error: FloatArray
    degrees_of_freedom: FloatArray

    @classmethod
    def blank(cls, estimate: FloatArray) -> "Intervals":
        """NaN for each number and False for each flag, for a method to fill in."""
        lower, upper, error, freedom = np.full((4, len(estimate)), np.nan)
        low, high, approximate, inexact, assumed = np.zeros((5, len(estimate)), dtype=bool)
        return cls(estimate, lower, upper, low, high, approximate, inexact, assumed, error, freedom)

    def excludes(self, value: float | FloatArray) -> Flags:
        return (self.lower > value) | (self.upper < value)

    def columns(self) -> dict[str, NDArray[Any]]:
        return dict(vars(self))

    def assign(self, chosen: Flags, other: "Intervals") -> None:
        """Overwrite the chosen entries with those of `other`, in order."""
        for name, column in self.columns().items():
            column[chosen] = getattr(other, name)


class Inference(Protocol):
    """One value of `method=`, about `vectors @ theta` for vectors of shape (K, d)."""

    label: ClassVar[str]

    def __init__(self, fitted: Fitted) -> None:
        """Raise ValueError if the method does not apply to these rows."""

    def intervals(self, vectors: FloatArray) -> Intervals: ...

    def p_values(
        self, vectors: FloatArray, value: float, alternative: Alternative
    ) -> FloatArray: ...
