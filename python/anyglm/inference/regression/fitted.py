"""What every method starts from: the rows so far, their set, and the fit to them."""

import math
from functools import cached_property
from typing import TypeAlias

from anyglm import _core
from anyglm._base.arguments import FloatArray
from anyglm.inference.regression.rows import Rows
from anyglm.inference.residuals import Residuals
from anyglm.sets.parametric import MixtureSet

Bets: TypeAlias = dict[bytes, _core.FocusedIntervals]


class Fitted(Residuals):
    """Good until the set is next updated. `bets`, the focused method's work, outlives it."""

    def __init__(self, joint: MixtureSet, rows: Rows, effect_size: float | None, bets: Bets):
        data = rows.response, rows.exposure, joint.space.dim
        super().__init__(joint.family, *data, lambda: rows.features @ joint.mle)
        self.set, self.rows, self.effect_size, self.bets = joint, rows, effect_size, bets
        self.has_bound = math.isfinite(joint.space.radius)

    @cached_property
    def mle(self) -> FloatArray:
        return self.set.mle
