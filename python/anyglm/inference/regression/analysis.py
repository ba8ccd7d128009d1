"""What the rows so far say about linear combinations of the coefficients, by each method."""

from __future__ import annotations

from functools import cached_property
from typing import Literal, TypeAlias, get_args

import numpy as np

from anyglm._base.arguments import FloatArray
from anyglm.inference.doubts import Doubt
from anyglm.inference.regression.asymptotic import Asymptotic
from anyglm.inference.regression.checks import find_doubts, looks_like_labels
from anyglm.inference.regression.design import Design
from anyglm.inference.regression.exact import Exact
from anyglm.inference.regression.fitted import Fitted
from anyglm.inference.regression.focused import Focused
from anyglm.inference.regression.intervals import Alternative as Alternative
from anyglm.inference.regression.intervals import Inference
from anyglm.inference.regression.intervals import Intervals as Intervals

# A new method is an `Inference`, named in these two.
Method: TypeAlias = Literal["exact", "asymptotic", "focused"]
METHODS: dict[str, type[Inference]] = {"exact": Exact, "asymptotic": Asymptotic, "focused": Focused}


class Analysis:
    """A view of a set and of the rows in it, good until the set is next updated."""

    def __init__(self, fitted: Fitted, design: Design) -> None:
        self.fitted, self._design = fitted, design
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

    def unchecked(self, vectors: FloatArray, null: FloatArray) -> list[Doubt]:
        """Against findings that rest on the family's variance, unless the measured one agrees."""
        if not len(vectors):
            return []
        measured = self.intervals(vectors, "asymptotic")
        agrees = measured.excludes(null) & measured.approximate & ~measured.variance_assumed
        return [] if agrees.all() else self.fitted.unchecked()

    @cached_property
    def doubts(self) -> list[Doubt]:
        """Each sign in these rows that the guarantee of some method may not hold."""
        return find_doubts(self.fitted, self._design, self.numbered)

    @cached_property
    def numbered(self) -> dict[str, int]:
        """The position of each term that is a numeric column of only a few whole numbers."""
        bare = {factor.text: factor.column for factor in self._design.formula.factors}
        return {
            column: at
            for at, name in enumerate(self._design.names)
            if (column := bare.get(name)) and looks_like_labels(self.fitted.rows.features[:, at])
        }

    def _method(self, name: Method) -> Inference:
        if name not in list(METHODS):
            raise ValueError(f"method must be {' or '.join(map(repr, METHODS))}, got {name!r}")
        if name not in self._methods:
            self._methods[name] = METHODS[name](self.fitted)
        return self._methods[name]
