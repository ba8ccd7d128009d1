"""The asymptotic confidence sequence of one contrast. It is approximate.

Let T be the estimate's distance from a value in standard errors s, with v degrees of freedom.
Mixing the t statistic's likelihood ratio over effects N(0, t^2) gives, with g = t^2 / s^2,

    evidence = (1 + g)^(-1/2) ((1 + T^2/v) / (1 + T^2/(v (1 + g))))^((v + 1)/2).

The interval holds the values whose evidence is below 1/delta. As v grows, its half-width falls to

    s sqrt((1 + 1/g) (2 log(1/delta) + log(1 + g))).
"""

from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from anyglm._base.arguments import FloatArray
from anyglm.inference.regression.exact import Exact
from anyglm.inference.regression.fitted import Fitted
from anyglm.inference.regression.intervals import Alternative, Flags, Intervals
from anyglm.inference.regression.sandwich import Errors, Sandwich

MIN_EVENTS = 20  # ten in each of two arms
_FEW_FREEDOM = 50  # below this, counts may agree by chance, so the family's variance is a floor
_POOLED_SLACK = 1.2  # the pooled variance counts only where it is clearly the larger
_NORMAL_FREEDOM = 500  # from here on, Student's widening is about 1% or less, and is left out


class Mixture(NamedTuple):
    """s, g and v for each contrast. The evidence is NaN where s is."""

    error: FloatArray
    gain: FloatArray
    freedom: FloatArray

    def half_width(self, delta: float) -> FloatArray:
        """Infinite where no distance gives enough evidence."""
        error, gain, freedom = self
        needed = np.log1p(gain) - 2 * np.log(delta)
        with np.errstate(all="ignore"):
            growth = np.expm1(needed / (freedom + 1))
            student = np.where(
                growth < gain, freedom * growth * (1 + gain) / (gain - growth), np.inf
            )
            squared = np.where(freedom < _NORMAL_FREEDOM, student, (1 + 1 / gain) * needed)
        return error * np.sqrt(squared)

    def p_value(self, distance: FloatArray) -> FloatArray:
        """The least delta at which `half_width` falls short of the distance."""
        error, gain, freedom = self
        with np.errstate(all="ignore"):
            squared = (distance / error) ** 2
            student = (freedom + 1) * np.log1p(gain / (1 + freedom * (1 + gain) / squared))
            fit = np.where(freedom < _NORMAL_FREEDOM, student, squared / (1 + 1 / gain))
            return np.asarray(np.exp(np.minimum((np.log1p(gain) - fit) / 2, 0.0)))


class _Plan(NamedTuple):
    """A value is rejected only if each mixture that applies rejects it."""

    measured: Mixture  # from the residuals
    assumed: Mixture  # from the family's variance
    pooled: Mixture  # from all rows' residuals, where a group's own may have missed rare values

    @property
    def applies(self) -> Flags:
        return (self.measured.error > 0) | (self.assumed.error > 0)


class Asymptotic:
    """Where it does not apply, it gives the exact interval; for clusters, every value."""

    label: ClassVar[str] = "asymptotic (approximate)"

    def __init__(self, fitted: Fitted) -> None:
        self._fitted = fitted
        self._exact = Exact(fitted) if fitted.rows.cluster is None else None

    def intervals(self, vectors: FloatArray) -> Intervals:
        plan, delta = self._plan(vectors), self._fitted.set.delta
        found = Intervals.blank(vectors @ self._fitted.mle)
        radius = np.fmax.reduce([mixture.half_width(delta) for mixture in plan])
        radius[~plan.applies] = np.inf
        found.lower[:], found.upper[:] = found.estimate - radius, found.estimate + radius
        if self._fitted.has_bound:
            reach = self._fitted.set.space.radius * np.linalg.norm(vectors, axis=1)
            found.lower_set_by_bound[:] = (found.lower <= -reach) & (reach > 0)
            found.upper_set_by_bound[:] = (found.upper >= reach) & (reach > 0)
            found.lower[:] = np.maximum(found.lower, -reach)
            found.upper[:] = np.minimum(found.upper, reach)
        found.approximate[:] = True
        measured = plan.measured.error > 0
        found.variance_assumed[:] = plan.applies & ~measured
        found.standard_error[:] = np.where(measured, plan.measured.error, plan.assumed.error)
        found.degrees_of_freedom[plan.applies] = plan.measured.freedom[plan.applies]
        if self._exact is not None and not plan.applies.all():
            found.assign(~plan.applies, self._exact.intervals(vectors[~plan.applies]))
        return found

    def p_values(self, vectors: FloatArray, value: float, alternative: Alternative) -> FloatArray:
        plan = self._plan(vectors)
        shift = vectors @ self._fitted.mle - value
        signed = {"two-sided": np.abs(shift), "greater": shift, "less": -shift}[alternative]
        distance = np.maximum(signed, 0.0)
        p_values: FloatArray = np.fmax.reduce([mixture.p_value(distance) for mixture in plan])
        rest = ~plan.applies
        p_values[rest] = (
            1.0 if self._exact is None else self._exact.p_values(vectors[rest], value, alternative)
        )
        return p_values

    def _plan(self, vectors: FloatArray) -> _Plan:
        fitted, facts = self._fitted, self._fitted.facts
        if fitted.set.mle_on_boundary or not len(fitted.rows.response):
            errors = Errors(*np.full((len(Errors._fields), len(vectors)), np.nan))
        else:
            errors = self._sandwich.errors(vectors)

        def mixture(variance: FloatArray, freedom: FloatArray, wanted: Flags) -> Mixture:
            variance = np.where(wanted & (variance > 0), variance, np.nan)
            if fitted.effect_size is not None:
                gain = fitted.effect_size**2 / variance
            elif facts.has_units:  # t settles at the spread of one unit's mean, twice for two arms
                gain = errors.units
            else:
                gain = errors.step**2 / variance
            return Mixture(np.sqrt(variance), gain, freedom)

        enough = (errors.events >= MIN_EVENTS) | facts.has_units  # Student's t suits a mean
        unmeasured = (errors.freedom == 0) & fitted.known_variance & (self._exact is not None)
        floored = facts.counts & (errors.freedom > 0) & (errors.freedom < _FEW_FREEDOM)
        return _Plan(
            mixture(errors.variance, errors.freedom, enough),
            mixture(
                errors.modelled, np.full(len(vectors), np.inf), enough & (unmeasured | floored)
            ),
            mixture(
                errors.pooled,
                errors.freedom,
                enough & (errors.pooled > _POOLED_SLACK * errors.variance),
            ),
        )

    @cached_property
    def _sandwich(self) -> Sandwich:
        return Sandwich(self._fitted)
