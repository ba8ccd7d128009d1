"""Noticing responses that vary far more than their family allows."""

import numpy as np

from anyglm.inference.regression.fitted import Fitted
from anyglm.inference.regression.sandwich import Sandwich

_LEAST_RATIO = 1.5
_LEAST_UNEVEN_RATIO = 3.0
_LEAST_Z_SCORE = 5.0
_CHECKING_FREEDOM = 30  # with fewer, three times the family's variance would go unnoticed


def can_check_variance(fitted: Fitted) -> bool:
    """False if results rest on the family's variance, and the rows could not refute it."""
    count = len(fitted.rows.response)
    needless = count == 0 or fitted.single_trials or not fitted.known_variance
    return needless or count - len(fitted.mle) >= _CHECKING_FREEDOM


def overdispersion(fitted: Fitted) -> float | None:
    """Pearson's dispersion, if it is both large and far beyond chance."""
    count = len(fitted.rows.response)
    freedom = count - len(fitted.mle)
    if freedom <= 0 or fitted.single_trials or not fitted.known_variance:
        return None
    with np.errstate(all="ignore"):
        squares = fitted.scores**2 * fitted.dispersion
        expected = fitted.information * fitted.dispersion
        # The floor keeps one event in a row that expects next to none from deciding alone.
        unit = np.maximum(expected, expected.mean() / 10)
        total = (expected / unit).sum()
        ratio = (squares / unit).sum() / total * count / freedom
        variances = (2 * expected + fitted.facts.kurtosis) * expected  # of the squares, at most
        spread = np.sqrt((variances / unit**2).sum() * count / freedom) / total
    # Wilson and Hilferty's cube root makes a chi-square with few degrees of freedom near normal.
    is_clear = ratio > _LEAST_RATIO and 3 * (np.cbrt(ratio) - 1) > _LEAST_Z_SCORE * spread
    return float(ratio) if is_clear else None


def unequal_variances(fitted: Fitted) -> float | None:
    """For a Gaussian response, how far a coefficient's variance clearly exceeds the model's."""
    dim = len(fitted.mle)
    freedom = len(fitted.rows.response) - dim
    if not fitted.facts.has_units or freedom <= 0:
        return None
    errors = Sandwich(fitted).errors(np.eye(dim))
    pooled = (fitted.scores**2 / fitted.information).sum() / freedom
    with np.errstate(all="ignore"):
        ratios = errors.variance / errors.modelled / (1 if fitted.known_variance else pooled)
        scores = 3 * (np.cbrt(ratios) - 1) * np.sqrt(errors.freedom / 2)
    clear = ratios[(ratios > _LEAST_UNEVEN_RATIO) & (scores > _LEAST_Z_SCORE)]
    return float(clear.max()) if len(clear) else None
