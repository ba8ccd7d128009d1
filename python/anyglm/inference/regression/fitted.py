"""What every method starts from: the rows so far, their set, and the fit to them."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from anyglm import _core
from anyglm._base.arguments import FloatArray
from anyglm.families.canonical import Facts
from anyglm.inference.regression.rows import Rows
from anyglm.sets.parametric import MixtureSet

Bets: TypeAlias = dict[bytes, _core.FocusedIntervals]


@dataclass(frozen=True, eq=False)
class Fitted:
    """Good until the set is next updated."""

    set: MixtureSet
    rows: Rows
    bound: float
    effect_size: float | None
    bets: Bets  # the focused method's work on these rows or the first of them; it outlives a look

    @property
    def facts(self) -> Facts:
        return self.set.family._facts

    @property
    def known_variance(self) -> bool:
        return self.set.family._native.known_dispersion

    @property
    def dispersion(self) -> float:
        """What the set's loss is divided by: 1 if the variance is unknown."""
        return self.set.family._native.dispersion

    @cached_property
    def mle(self) -> FloatArray:
        return self.set.mle

    @property
    def scores(self) -> FloatArray:
        """The derivative in z of each row's log-likelihood, at the MLE."""
        return self._row_terms[0]

    @property
    def information(self) -> FloatArray:
        """The variance that the family gives to each score."""
        return self._row_terms[1]

    @cached_property
    def single_trials(self) -> bool:
        """One trial cannot vary more than its mean allows."""
        return self.facts.bounded and self.rows.exposure.max(initial=0) <= 1

    @cached_property
    def _row_terms(self) -> tuple[FloatArray, FloatArray]:
        family, rows = self.set.family, self.rows
        with np.errstate(all="ignore"):
            z = rows.features @ self.mle
            slope, variance = family.slope(z), family._native.variance(z)
            weight = np.where(variance > 0, slope / variance, 1 / self.dispersion)
            residuals = rows.response - rows.exposure * family.mean(z)
            return weight * residuals, weight * rows.exposure * slope
