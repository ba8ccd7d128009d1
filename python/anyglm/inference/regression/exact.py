"""The exact method: the ends of the confidence set in each direction."""

from typing import ClassVar

import numpy as np

from anyglm._base.arguments import FloatArray
from anyglm.inference.regression.fitted import Fitted
from anyglm.inference.regression.intervals import Alternative, Intervals

NEEDS_INDEPENDENCE = (
    "the exact method does not apply to clustered rows: its guarantee needs each row to be new "
    "evidence, and the rows of one cluster are not. Use the asymptotic method, or sum each "
    "cluster into one row"
)


class Exact:
    """The ends and p-values are NaN while the set is empty."""

    label: ClassVar[str] = "exact"

    def __init__(self, fitted: Fitted) -> None:
        if fitted.rows.cluster is not None:
            raise ValueError(NEEDS_INDEPENDENCE)
        self._fitted = fitted
        self._set = fitted.set

    def intervals(self, vectors: FloatArray) -> Intervals:
        found = Intervals.blank(vectors @ self._fitted.mle)
        if self._set.is_empty:
            return found
        found.variance_assumed[:] = self._fitted.variance_unchecked
        sides = (
            (-1.0, found.lower, found.lower_set_by_bound),
            (1.0, found.upper, found.upper_set_by_bound),
        )
        for index, vector in enumerate(vectors):
            for sign, ends, set_by_bound in sides:
                extreme = self._set.maximize(sign * vector)
                ends[index] = sign * (extreme.value + extreme.gap)
                set_by_bound[index] = extreme.on_boundary and self._fitted.has_bound
                found.inexact[index] |= extreme.status == "inexact"
        return found

    def p_values(self, vectors: FloatArray, value: float, alternative: Alternative) -> FloatArray:
        if self._set.is_empty:  # it would reject every value, for the wrong reason
            return np.full(len(vectors), np.nan)
        return np.array([self._set.p_value(vector, value, alternative) for vector in vectors])
