"""The focused method: a `FocusedInterval` for each contrast, at the model's whole delta."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from anyglm import _core
from anyglm._base.arguments import FloatArray
from anyglm.inference.regression.exact import NEEDS_INDEPENDENCE
from anyglm.inference.regression.fitted import Fitted
from anyglm.inference.regression.intervals import Alternative, Intervals

# A contrast has a weight for each row, so a group as large as a row is long doubles the memory.
_LEAST_GROUP = 64
_KEPT_GROUPS = 4


class Focused:
    """The ends and p-values are NaN while the set is empty."""

    label: ClassVar[str] = "focused (exact, each on its own)"

    def __init__(self, fitted: Fitted) -> None:
        if fitted.rows.cluster is not None:
            raise ValueError(NEEDS_INDEPENDENCE.replace("exact", "focused", 1))
        if not fitted.known_variance:
            raise ValueError(
                "the focused method needs a known sigma, or a bound on it; with an unknown one, "
                "use the exact or the asymptotic method"
            )
        self._fitted = fitted

    def intervals(self, vectors: FloatArray) -> Intervals:
        found = Intervals.blank(vectors @ self._fitted.mle)
        for index, bets, which in self._answerable(vectors):
            (
                found.estimate[index],
                found.lower[index],
                found.upper[index],
                found.lower_set_by_bound[index],
                found.upper_set_by_bound[index],
                found.inexact[index],
            ) = bets.ends(which)
        found.lower_set_by_bound[:] &= self._fitted.has_bound
        found.upper_set_by_bound[:] &= self._fitted.has_bound
        found.variance_assumed[~np.isnan(found.lower)] = self._fitted.variance_unchecked
        return found

    def p_values(self, vectors: FloatArray, value: float, alternative: Alternative) -> FloatArray:
        found = np.full(len(vectors), np.nan)
        for index, bets, which in self._answerable(vectors):
            found[index] = bets.p_value(which, value, alternative)
        return found

    def _answerable(self, vectors: FloatArray) -> Iterator[tuple[int, _core.FocusedIntervals, int]]:
        """Each vector's position, its group, and its position there. Grouping changes no answer."""
        size = max(vectors.shape[1], _LEAST_GROUP)
        for start in range(0, len(vectors), size):
            group = np.ascontiguousarray(vectors[start : start + size], np.float64)
            bets = self._caught_up(group)
            if self._fitted.set.is_empty or bets.is_empty():
                return
            yield from ((start + which, bets, which) for which in range(len(group)))

    def _caught_up(self, group: FloatArray) -> _core.FocusedIntervals:
        """The latest groups are kept, so that asking again weighs only the new rows."""
        joint, rows, kept = self._fitted.set, self._fitted.rows, self._fitted.bets
        key = group.tobytes()
        bets = kept.pop(key, None) or _core.FocusedIntervals(
            joint.family._native, joint.space._native, joint.delta, joint.prior_scale, group
        )
        new = rows.between(bets.rows_seen(), len(rows.response))
        if len(new.response):
            bets.update(*new.for_update())
        kept[key] = bets
        for stale in list(kept)[:-_KEPT_GROUPS]:
            del kept[stale]
        return bets
