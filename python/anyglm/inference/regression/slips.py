"""Noticing columns that do not mean what the model takes them to mean."""

import numpy as np

from anyglm._base.arguments import FloatArray
from anyglm.inference.regression.fitted import Fitted
from anyglm.inference.regression.rows import Clusters

_MOST_LABELS = 20
_LEAST_Z_SCORE = 3.5
_LEAST_FREEDOM = 5


def are_mostly_fractions(totals: FloatArray, units: FloatArray) -> bool:
    """Whether most of the nonzero totals over several units lie between 0 and 1."""
    several = (units != 1) & (totals != 0)
    fractions = (totals > 0) & (totals < 1) & (units > 2)
    return bool(several.any() and fractions[several].mean() >= 0.5)


def looks_like_rates(fitted: Fitted) -> bool:
    """Whether the responses seem to be for one trial or unit of exposure, and not totals."""
    rows, counts = fitted.rows, fitted.facts.counts
    several = (rows.exposure != 1) & (rows.response != 0)
    response, exposure = rows.response[several], rows.exposure[several]
    if not len(response):
        return False
    if counts and are_mostly_fractions(response, exposure):
        return True
    # Percentages and means: fractions that stay put while the exposure varies. A tie is half a win.
    fractional = np.mean(response % (0.5 if counts else 1) != 0) >= 0.5
    if not fractional or response.min() < 0 or len(response) < (2 if counts else 6):
        return False
    spread = np.log(exposure).std()
    return bool(spread > 0.2 and np.log(response).std() < spread / 3)


def looks_like_labels(column: FloatArray) -> bool:
    """Whether a numeric column holds a few whole numbers. Through two, any line fits."""
    for part in (column[:1000], column):  # most columns fail on their first rows
        distinct = np.unique(part)
        if len(distinct) > _MOST_LABELS or (distinct % 1).any():
            return False
    return len(distinct) > 2


def departs_from_line(fitted: Fitted, column: FloatArray) -> bool:
    """An F test of the mean score at each of the column's values, far beyond chance."""
    _, group = np.unique(column, return_inverse=True)
    scores, information = fitted.scores, fitted.information
    with np.errstate(all="ignore"):
        sums, expected = np.bincount(group, scores), np.bincount(group, information)
        centred = scores - information * (sums / expected)[group]
        freedom = len(scores) - len(sums) - max(len(fitted.mle) - 2, 0)
        measured = np.bincount(group, centred**2)
        if fitted.rows.cluster is not None:
            # Keys have 48 bits, so a key and a group fit in one float.
            cells = Clusters.of(fitted.rows.cluster * _MOST_LABELS + group)
            measured = np.bincount(group[cells.order[cells.starts]], cells.sums(centred) ** 2)
            freedom = min(freedom, len(cells.starts) - len(sums))
            if freedom < _LEAST_FREEDOM:
                return False
        # The largest of three variances: the group's own, all groups' pooled, and the family's.
        dispersion = np.nansum(centred**2 / information) / freedom if freedom > 0 else 0.0
        if fitted.facts.counts or (freedom <= 0 and fitted.known_variance):
            dispersion = max(dispersion, 1.0)
        elif freedom <= 0 or dispersion < 1e-20 * np.mean(fitted.rows.response**2):
            return False
        bends = len(sums) - 2
        ratio = np.nansum(sums**2 / np.maximum(measured, dispersion * expected)) / bends
    # Paulson's normal approximation to F.
    above, below = 2 / (9 * bends), 2 / (9 * freedom) if freedom > 0 else 0.0
    root = np.cbrt(ratio)
    score = ((1 - below) * root - (1 - above)) / np.sqrt(above + below * root**2)
    return bool(score > _LEAST_Z_SCORE)
