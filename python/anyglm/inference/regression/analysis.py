"""What the rows so far say about linear combinations of the coefficients, by each method."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Literal, TypeAlias, get_args

import numpy as np

from anyglm._base.arguments import FloatArray
from anyglm.inference.regression.asymptotic import Asymptotic
from anyglm.inference.regression.doubts import Doubt, doubts_of_order, find_doubts
from anyglm.inference.regression.exact import Exact
from anyglm.inference.regression.fitted import Fitted
from anyglm.inference.regression.focused import Focused
from anyglm.inference.regression.intervals import Alternative as Alternative
from anyglm.inference.regression.intervals import Inference
from anyglm.inference.regression.intervals import Intervals as Intervals
from anyglm.inference.regression.slips import looks_like_labels

# A new method is an `Inference`, named in these two.
Method: TypeAlias = Literal["exact", "asymptotic", "focused"]
METHODS: dict[str, type[Inference]] = {"exact": Exact, "asymptotic": Asymptotic, "focused": Focused}


class Analysis:
    """A view of a set and of the rows in it, good until the set is next updated."""

    def __init__(self, fitted: Fitted, slopes: Mapping[str, int]) -> None:
        """`slopes` gives the position of each term that is a numeric column by itself."""
        self.fitted = fitted
        self._slopes = slopes
        self._methods: dict[str, Inference] = {}

    def intervals(self, vectors: FloatArray, method: Method) -> Intervals:
        """Intervals for `vectors @ theta`."""
        return self._method(method).intervals(vectors)

    def p_values(
        self, vectors: FloatArray, method: Method, value: float, alternative: Alternative
    ) -> FloatArray:
        """Anytime p-values against `vectors @ theta == value`."""
        if alternative not in get_args(Alternative):
            raise ValueError(
                f"alternative must be 'two-sided', 'greater' or 'less', got {alternative!r}"
            )
        if not np.isfinite(value):
            raise ValueError(f"value must be finite, got {value}")
        return self._method(method).p_values(vectors, value, alternative)

    @property
    def doubts(self) -> list[Doubt]:
        """Each sign in these rows that the guarantee of a method in use may not hold."""
        of_order = doubts_of_order(self.fitted) if "focused" in self._methods else ()
        return [*self._doubts, *of_order]

    @cached_property
    def _doubts(self) -> list[Doubt]:
        return list(find_doubts(self.fitted, self.numbered))

    @cached_property
    def numbered(self) -> dict[str, int]:
        """Those of the slopes whose column holds only a few whole numbers."""
        features = self.fitted.rows.features
        return {name: at for name, at in self._slopes.items() if looks_like_labels(features[:, at])}

    def _method(self, name: Method) -> Inference:
        if name not in list(METHODS):
            raise ValueError(f"method must be {' or '.join(map(repr, METHODS))}, got {name!r}")
        if name not in self._methods:
            self._methods[name] = METHODS[name](self.fitted)
        return self._methods[name]
