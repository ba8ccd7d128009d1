"""What the reports and checks need to know of a family."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from anyglm._support.arguments import FloatArray
from anyglm.families import Bernoulli, Family, Gaussian, Poisson


class Facts(NamedTuple):
    name: str  # with its parameter
    scale: str  # of z
    ratio_name: str | None
    counts: bool
    has_trials: bool
    has_units: bool  # z is in the response's units
    dispersion: float
    known_variance: bool
    kurtosis: float  # a score's excess kurtosis is at most this over its information
    remedy: str  # for overdispersion
    score_weight: Callable[[FloatArray], FloatArray]

    @property
    def contrast_scale(self) -> str:
        return f"log {self.ratio_name}" if self.ratio_name else f"difference in {self.scale}"


def facts_of(family: Family) -> Facts:
    dispersion = family.dispersion
    plain = Facts(
        type(family).__name__, "linear predictor", None, False, False, False, dispersion, True, 1.0,
        "", lambda z: np.full(len(z), 1 / dispersion),
    )  # fmt: skip
    if isinstance(family, Bernoulli):
        return plain._replace(
            scale="log odds", ratio_name="odds ratio", counts=True, has_trials=True
        )
    if isinstance(family, Poisson):
        return plain._replace(scale="log rate", ratio_name="rate ratio", counts=True)
    if isinstance(family, Gaussian):
        return plain._replace(
            name=f"Gaussian with sigma = {family.sigma:g}", scale="mean", has_units=True
        )
    return plain
