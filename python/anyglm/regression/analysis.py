"""What the rows so far say about linear combinations of the coefficients."""

from __future__ import annotations

from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from anyglm._support.arguments import FloatArray
from anyglm.families import Family
from anyglm.regression import asymptotic
from anyglm.regression.dispersion import overdispersion
from anyglm.regression.rows import Rows
from anyglm.sets import MixtureSet

Method: TypeAlias = Literal["exact", "asymptotic"]
Alternative: TypeAlias = Literal["two-sided", "greater", "less"]


class Intervals(NamedTuple):
    """One entry for each combination. The ends are NaN where they come from an empty set."""

    estimate: FloatArray
    lower: FloatArray
    upper: FloatArray
    lower_set_by_bound: NDArray[np.bool_]
    upper_set_by_bound: NDArray[np.bool_]
    approximate: NDArray[np.bool_]


class Analysis:
    """A view of a set and of the rows in it, good until the set is next updated."""

    def __init__(
        self,
        confidence_set: MixtureSet,
        family: Family,
        rows: Rows,
        delta: float,
        effect_size: float,
    ) -> None:
        self._set = confidence_set
        self._family = family
        self._rows = rows
        self._delta = delta
        self._effect_size = effect_size

    def intervals(self, vectors: FloatArray, method: Method) -> Intervals:
        """Intervals for `vectors @ theta`. Where the asymptotic one does not apply, the exact."""
        errors = self._standard_errors(vectors, method)
        estimate = vectors @ self._set.mle
        radius = asymptotic.half_width(errors, self._effect_size, self._delta)
        ends = np.array([estimate - radius, estimate + radius])
        set_by_bound = np.zeros(ends.shape, dtype=bool)
        if not self._set.is_empty:
            for index in np.flatnonzero(np.isnan(errors)):
                for side, sign in enumerate((-1.0, 1.0)):
                    extreme = self._set.maximize(sign * vectors[index])
                    ends[side, index] = sign * (extreme.value + extreme.gap)
                    set_by_bound[side, index] = extreme.on_boundary
        return Intervals(estimate, ends[0], ends[1], set_by_bound[0], set_by_bound[1], errors > 0)

    def p_values(
        self, vectors: FloatArray, method: Method, value: float, alternative: Alternative
    ) -> FloatArray:
        """Anytime p-values against `vectors @ theta == value`, by the method of `intervals`."""
        if alternative not in get_args(Alternative):
            raise ValueError(
                f"alternative must be 'two-sided', 'greater' or 'less', got {alternative!r}"
            )
        if not np.isfinite(value):
            raise ValueError(f"value must be finite, got {value}")
        p_values = np.full(len(vectors), np.nan)
        for index, error in enumerate(self._standard_errors(vectors, method)):
            if error > 0:
                shift = float(vectors[index] @ self._set.mle) - value
                distance = {"two-sided": abs(shift), "greater": shift, "less": -shift}[alternative]
                p_values[index] = asymptotic.p_value(max(distance, 0.0), error, self._effect_size)
            elif not self._set.is_empty:  # which would reject every value, for the wrong reason
                p_values[index] = self._set.p_value(vectors[index], value, alternative)
        return p_values

    @cached_property
    def doubts(self) -> dict[str, str]:
        """Each sign that the guarantee may not hold, by kind."""
        doubts = {}
        if self._set.is_empty:
            doubts["empty"] = (
                "The confidence set is empty: the data reject every coefficient vector within "
                "`bound`, so there are no exact intervals. The bound is too small or the model "
                "is wrong."
            )
        if self._set.mle_on_boundary:
            doubts["boundary"] = (
                "The estimate is on the boundary set by `bound`. Either some group has only one "
                "kind of response so far, or the bound is too small, which can even reverse the "
                "sign of an effect. It must cover all coefficients together, with the intercept."
            )
        if ratio := overdispersion(self._family, self._rows, self._set.mle):
            doubts["overdispersion"] = (
                f"The responses are overdispersed: they vary {ratio:.1f} times as much as the "
                "family allows, so the exact intervals are not guaranteed. The asymptotic method "
                "allows for this, given many rows."
            )
        return doubts

    def _standard_errors(self, vectors: FloatArray, method: Method) -> FloatArray:
        """NaN stands for each combination that gets the exact interval."""
        if method not in get_args(Method):
            raise ValueError(f"method must be 'exact' or 'asymptotic', got {method!r}")
        if method == "exact" or self._set.mle_on_boundary or not len(self._rows.response):
            return np.full(len(vectors), np.nan)
        return self._sandwich.standard_errors(vectors)

    @cached_property
    def _sandwich(self) -> asymptotic.Sandwich:
        mle = self._set.mle
        return asymptotic.Sandwich(self._family, self._rows, mle, self._set.hessian(mle))
