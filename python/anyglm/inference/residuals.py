"""The doubts that any fitted model can raise from its rows' residuals."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from anyglm import _core
from anyglm._base.arguments import FloatArray
from anyglm.families.canonical import Family, Gaussian, Poisson
from anyglm.inference import wording
from anyglm.inference.doubts import Doubt, doubt

_CHECKING_FREEDOM = 30  # with fewer, twice the family's variance would go unnoticed
_ADD_PERIODS = "Give the model a term for the day, or for whatever else orders the rows."

# Each row's group 0, 1, ..., and the coefficients that compare the groups.
Grouping = tuple[FloatArray, Sequence[int]]


class Residuals:
    """`predictors` gives each row's x.theta at the MLE, and is called only if needed."""

    def __init__(
        self,
        family: Family,
        response: FloatArray,
        exposure: FloatArray,
        dim: int,
        predictors: Callable[[], FloatArray],
    ) -> None:
        self.family, self.facts, self.dim = family, family._facts, dim
        self.response, self.exposure, self._predictors = response, exposure, predictors
        self.known_variance = family._native.known_dispersion
        self.dispersion = family._native.dispersion  # divides the loss; 1 if it is unknown

    @property
    def scores(self) -> FloatArray:
        """The derivative in z of each row's log-likelihood, at the MLE."""
        return self._row_terms[0]

    @property
    def information(self) -> FloatArray:
        """The variance that the family gives to each score."""
        return self._row_terms[1]

    @cached_property
    def pearson(self) -> float:
        """The scores' variance over the family's, from all rows. NaN if none is left to tell."""
        freedom = len(self.response) - self.dim
        with np.errstate(all="ignore"):
            return np.nansum(self.scores**2 / self.information) / freedom if freedom > 0 else np.nan

    @cached_property
    def variance_matters(self) -> bool:
        """One trial cannot vary more than its mean allows, and an unknown sigma is learned."""
        single_trials = self.facts.bounded and self.exposure.max(initial=0) <= 1
        return self.known_variance and not single_trials

    @property
    def variance_unchecked(self) -> bool:
        """Whether results rest on the family's variance, and the rows could not refute it."""
        return self.variance_matters and 0 < len(self.response) < self.dim + _CHECKING_FREEDOM

    def unchecked(self) -> list[Doubt]:
        """Against a finding that rests on a variance which the user did not have to choose."""
        by_default = self.family in (Poisson(), Gaussian())
        return doubt("unchecked variance", by_default, assumption=wording.assumption(self.family))

    def overdispersion(self, rows: slice | NDArray[np.bool_] = slice(None)) -> float:
        """Pearson's dispersion if it is both large and far beyond chance, and otherwise 0."""
        if not self.variance_matters:
            return 0.0
        scores = self.scores[rows] * math.sqrt(self.dispersion)
        variances = self.information[rows] * self.dispersion
        return _core.overdispersion(scores, variances, self.facts.kurtosis, self.dim)

    def doubts(self, groupings: Iterable[Grouping], independent: bool = True) -> list[Doubt]:
        """`independent` is false for clustered rows, whose residuals may vary and lean freely."""
        kind = self.facts.counts, 1.0 if self.facts.bounded else math.inf
        found = doubt("rate", _core.rate_sign(self.response, self.exposure, *kind))
        if independent and (ratio := self.overdispersion()):
            other = f", and so does {self.facts.remedy}" if self.facts.remedy else ""
            remedy = f"The asymptotic method allows for this{other}."
            if self.facts.bounded and not (self.response % self.exposure).any():
                remedy += " In a table of frequencies, give each cell's successes in one row."
            limit = "the family allows"
            found += doubt("overdispersion", only="exact", ratio=ratio, limit=limit, remedy=remedy)
        variance = np.fmax(self.pearson, 1.0) if self.facts.counts else self.pearson
        for codes, features in groupings:
            repeats, shift = _core.group_signs(
                codes, self.response, self.exposure, self.scores, self.information, *kind, variance
            )
            found += doubt("running totals", repeats)
            found += doubt(
                "changing split", shift and independent, None, features, remedy=_ADD_PERIODS
            )
        return found

    @cached_property
    def _row_terms(self) -> tuple[FloatArray, FloatArray]:
        with np.errstate(all="ignore"):
            z = self._predictors()
            slope, variance = self.family.slope(z), self.family._native.variance(z)
            weight = np.where(variance > 0, slope / variance, 1 / self.dispersion)
            residuals = self.response - self.exposure * self.family.mean(z)
            return weight * residuals, weight * self.exposure * slope
