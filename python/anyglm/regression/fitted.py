"""What every method starts from: the rows so far, their set, and the fit to them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from anyglm._support.arguments import FloatArray
from anyglm.regression.family_facts import Facts, facts_of
from anyglm.regression.rows import Rows
from anyglm.sets import MixtureSet


@dataclass(frozen=True, eq=False)
class Fitted:
    """Good until the set is next updated."""

    set: MixtureSet
    rows: Rows
    bound: float
    effect_size: float | None

    @cached_property
    def facts(self) -> Facts:
        return facts_of(self.set.family)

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
        return self.facts.has_trials and self.rows.exposure.max(initial=0) <= 1

    @cached_property
    def _row_terms(self) -> tuple[FloatArray, FloatArray]:
        family, rows = self.set.family, self.rows
        with np.errstate(all="ignore"):
            z = rows.features @ self.mle
            weight = self.facts.score_weight(z)
            residuals = rows.response - rows.exposure * family.mean(z)
            return weight * residuals, weight * rows.exposure * family.slope(z)
