"""The answer to "is B better than A, and may I stop?"."""

import math
import textwrap
from dataclasses import dataclass

import numpy as np

from anyglm._base.text import printable
from anyglm.inference import wording
from anyglm.inference.doubts import verdict


@dataclass(frozen=True, repr=False)
class Contrast:
    """The difference between two levels or rows on the linear scale, from `AnytimeGLM.contrast`.

    Attributes:
        label: What is compared.
        estimate: The first minus the second, at the maximum-likelihood coefficients.
        lower, upper: The two-sided interval. NaN if the confidence set is empty.
        p_value: The anytime p-value against `value`, in the direction of `alternative`.
        lower_set_by_bound, upper_set_by_bound: Whether the model's `bound` limits that end.
        approximate: Whether the asymptotic method gave this result.
        ratio_name: What `ratio` is, such as "odds ratio"; None for a family that has none.
        doubts, warnings: The names of the signs that put this result in doubt, and the cause and
            remedy of each.
        scale: What `estimate`, the ends and `value` are, such as "log odds ratio".
        rests_on: An assumption about the variance that the rows are too few to check, or None.
        inexact: Whether the solver fell short of its tolerance. The interval is still valid.
        standard_error, degrees_of_freedom: Those of the asymptotic method, or else None.
        notes: Remarks on how the question was read.
        method: The label of the method that gave this result.

    Example:
        >>> import anyglm as ag
        >>> model = ag.AnytimeGLM("y ~ arm", ag.Bernoulli(), levels={"arm": ["A", "B"]})
        >>> _ = model.update({"arm": ["A", "B"], "y": [100, 200], "n": [1000, 1000]}, trials="n")
        >>> result = model.contrast("B", "A")
        >>> result.significant, round(result.ratio[0], 2)
        (True, 2.25)
    """

    label: str
    estimate: float
    lower: float
    upper: float
    p_value: float
    lower_set_by_bound: bool
    upper_set_by_bound: bool
    approximate: bool
    value: float
    alternative: str
    delta: float
    ratio_name: str | None
    doubts: tuple[str, ...]
    scale: str = "difference"
    rests_on: str | None = None
    inexact: bool = False
    standard_error: float | None = None
    degrees_of_freedom: float | None = None
    notes: tuple[str, ...] = ()
    method: str = ""
    warnings: tuple[str, ...] = ()

    @property
    def significant(self) -> bool:
        """Whether `p_value <= delta` and there are no `doubts`. You may stop as soon as it is."""
        return self.p_value <= self.delta and not self.doubts

    @property
    def ratio(self) -> tuple[float, float, float]:
        """The ratio of odds, rates or means, as (estimate, lower, upper)."""
        if self.ratio_name is None:
            raise ValueError(wording.NO_RATIOS)
        with np.errstate(over="ignore"):
            estimate, lower, upper = np.exp([self.estimate, self.lower, self.upper]).tolist()
        return estimate, lower, upper

    def __repr__(self) -> str:
        method = self.method or ("asymptotic (approximate)" if self.approximate else "exact")
        figures = {self.scale: self._interval(self.estimate, self.lower, self.upper)}
        if self.ratio_name is not None:
            figures[self.ratio_name] = self._interval(*self.ratio)
        figures["p-value"] = f"{wording.probability(self.p_value)} ({self.alternative})"
        width = max(map(len, figures))
        level = wording.confidence(self.delta)
        lines = [f"{printable(self.label)}: {level} anytime interval, {method}"]
        lines += [f"  {name:{width}}  {text}" for name, text in figures.items()]
        lines += [f"  {sentence}" for sentence in self._verdict()]
        remarks = [wording.BOUND_LEGEND] * (self.lower_set_by_bound or self.upper_set_by_bound)
        remarks += [wording.INFINITE_LEGEND] * math.isinf(self.upper - self.lower)
        remarks += [f"This is {wording.INEXACT_NOTE}"] * self.inexact
        for remark in [*remarks, *map(printable, self.warnings + self.notes)]:
            lines.append(textwrap.indent(textwrap.fill(remark, wording.LINE_WIDTH), "  "))
        return "\n".join(lines)

    def _interval(self, estimate: float, lower: float, upper: float) -> str:
        low = wording.number(lower) + wording.BOUND_MARK * self.lower_set_by_bound
        high = wording.number(upper) + wording.BOUND_MARK * self.upper_set_by_bound
        return f"{wording.number(estimate)}  [{low}, {high}]"

    def _verdict(self) -> list[str]:
        if math.isnan(self.p_value):
            return ["No answer: the confidence set is empty."]
        side = "above" if self.estimate > self.value else "below"
        finding = f"{self.scale} is {side} {self.value:g}"
        if self.rests_on is None or self.doubts:
            return [verdict(self.doubts, f"The {finding}" if self.significant else None)]
        return [
            f"This rests on {self.rests_on}, which the rows are too few to check.",
            verdict((), f"If that is right, the {finding}" if self.significant else None),
        ]
