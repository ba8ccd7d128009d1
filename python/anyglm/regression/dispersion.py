"""Noticing responses that vary far more than their family allows."""

import numpy as np

from anyglm._support.arguments import FloatArray
from anyglm.families import Bernoulli, Family
from anyglm.regression.rows import Rows

_LEAST_RATIO = 1.5
_LEAST_Z_SCORE = 5.0


def overdispersion(family: Family, rows: Rows, mle: FloatArray) -> float | None:
    """Pearson's dispersion, if it is both large and far beyond chance."""
    count, freedom = len(rows.response), len(rows.response) - len(mle)
    if freedom <= 0 or (isinstance(family, Bernoulli) and rows.exposure.max() <= 1):
        return None  # one trial cannot vary more than its mean allows
    with np.errstate(all="ignore"):
        z = rows.features @ mle
        squares = (rows.response - rows.exposure * family.mean(z)) ** 2 / family.dispersion
        expected = rows.exposure * family.slope(z)
        # The floor keeps one event in a row that expects next to none from deciding alone.
        unit = np.maximum(expected, expected.mean() / 10)
        total = (expected / unit).sum()
        ratio = (squares / unit).sum() / total * count / freedom
        # A squared Poisson residual has variance 2 v^2 + v; binomial and normal ones have less.
        spread = np.sqrt(((2 * expected + 1) * expected / unit**2).sum() * count / freedom) / total
    # Wilson and Hilferty's cube root makes a chi-square with few degrees of freedom near normal.
    is_clear = ratio > _LEAST_RATIO and 3 * (np.cbrt(ratio) - 1) > _LEAST_Z_SCORE * spread
    return float(ratio) if is_clear else None
