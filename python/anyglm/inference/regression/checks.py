"""The doubts that need a model's columns, beside those that its residuals alone can raise."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from anyglm._base.arguments import FloatArray
from anyglm._base.messages import quote_all
from anyglm.inference.doubts import Doubt, doubt
from anyglm.inference.regression.design import Design
from anyglm.inference.regression.fitted import Fitted
from anyglm.inference.regression.intervals import Intervals
from anyglm.inference.regression.rows import Clusters
from anyglm.inference.regression.sandwich import Sandwich
from anyglm.inference.residuals import Grouping

_MOST_LABELS = 20
_MOST_GROUPINGS = 10  # each takes a pass over the rows
_LEAST_Z_SCORE = 3.5
_LEAST_FREEDOM = 5
_LEAST_UNEVEN_RATIO, _LEAST_UNEVEN_Z_SCORE = 3.0, 5.0


def find_doubts(fitted: Fitted, design: Design, numbered: Mapping[str, int]) -> list[Doubt]:
    """`numbered` gives the position of each numeric term whose values may be labels."""
    independent = fitted.rows.cluster is None
    on_boundary = fitted.has_bound and bool(fitted.set.mle_on_boundary)
    found = doubt("empty", independent and bool(fitted.set.is_empty))
    found += doubt("boundary", on_boundary)
    found += fitted.doubts(_groupings(fitted, design), independent)
    if on_boundary:
        return found
    if independent and all(each.kind != "overdispersion" for each in found):
        ratio = _unequal_variances(fitted)
        found += doubt("unequal variances", ratio > 0, "exact", ratio=ratio)
        found += doubt("intercept", "Intercept" not in design.names and _leans(fitted), "exact")
    least = math.sqrt(_LEAST_Z_SCORE**2 + 2 * math.log(len(numbered) or 1))
    if bent := [name for name, at in numbered.items() if _bend(fitted, at) > least]:
        columns = (
            f"Column {quote_all(bent)} is" if len(bent) == 1 else f"Each of {quote_all(bent)} is"
        )
        features = [numbered[name] for name in bent]
        found += doubt(
            "nonlinear", True, None, features, columns=columns, remedy=as_levels(bent[0])
        )
    return found


def touches(each: Doubt, vector: FloatArray, approximate: bool) -> bool:
    involved = not approximate or not each.features or vector[list(each.features)].any()
    return bool(involved) and each.only in (None, "approximate" if approximate else "exact")


def refuted_kinds(looks: Sequence[Intervals]) -> Iterator[str]:
    """Each kind of interval whose looks at one contrast have no point in common."""
    # A first approximate look that leans on the family's variance says nothing of the later ones.
    kept = [look for look in looks if not (look.approximate & look.variance_assumed).item()]
    for kind in ("exact", "approximate"):
        alike = [look for look in kept if look.approximate.item() == (kind == "approximate")]
        lower = np.fmax.reduce([look.lower.item() for look in alike], initial=-np.inf)
        upper = np.fmin.reduce([look.upper.item() for look in alike], initial=np.inf)
        if lower > upper:
            yield kind


def as_levels(column: str) -> str:
    """How to say that a column's numbers are labels."""
    term = column if column.isidentifier() else f"`{column}`"
    return f"If its values name groups, write C({term}) and, in Python, declare their `levels`."


def looks_like_labels(column: FloatArray) -> bool:
    """Whether a numeric column holds a few whole numbers. Through two, any line fits."""
    for part in (column[:1000], column):  # most columns fail on their first rows
        distinct = np.unique(part)
        if len(distinct) > _MOST_LABELS or (distinct % 1).any():
            return False
    return len(distinct) > 2


def _groupings(fitted: Fitted, design: Design) -> list[Grouping]:
    """By each factor or column of 0 and 1, and by the first two together."""

    def each_factor() -> Iterator[Grouping]:
        for positions in design.main_effects():
            numbers = np.zeros(fitted.dim)
            numbers[positions] = 1 + np.arange(len(positions))
            if len(positions) == 1 and not np.isin(features[:100] @ numbers, (0, 1)).all():
                continue
            codes = features @ numbers
            if len(positions) > 1 or np.isin(codes, (0, 1)).all():
                yield codes - codes.min(), positions

    features = fitted.rows.features
    if not len(features):
        return []
    found = list(itertools.islice(each_factor(), _MOST_GROUPINGS))
    if len(found) > 1 and fitted.variance_matters:
        (first, one), (second, other) = found[:2]
        if (first.max() + 1) * (second.max() + 1) <= _MOST_LABELS**2:
            found.append((first * (second.max() + 1) + second, [*one, *other]))
    return found or [(np.zeros(len(features)), [])]


def _unequal_variances(fitted: Fitted) -> float:
    """For a Gaussian response, how far a coefficient's variance clearly exceeds the model's."""
    if not fitted.facts.has_units or len(fitted.response) <= fitted.dim:
        return 0.0
    errors = Sandwich(fitted).errors(np.eye(fitted.dim))
    with np.errstate(all="ignore"):
        ratios = (
            errors.variance / errors.modelled / (1 if fitted.known_variance else fitted.pearson)
        )
        scores = 3 * (np.cbrt(ratios) - 1) * np.sqrt(errors.freedom / 2)
    clear = (ratios > _LEAST_UNEVEN_RATIO) & (scores > _LEAST_UNEVEN_Z_SCORE)
    return float(ratios[clear].max(initial=0))


def _leans(fitted: Fitted) -> bool:
    """Whether the scores' sum, which an intercept would make 0, is far beyond chance."""
    variance = np.fmax(fitted.pearson, float(fitted.known_variance)) * fitted.information.sum()
    variance = max(variance, (fitted.scores**2).sum())
    return bool(fitted.scores.sum() ** 2 > (_LEAST_Z_SCORE + 1) ** 2 * variance > 1e-12)


def _bend(fitted: Fitted, position: int) -> float:
    """The z score of an F test of the mean score at each of a column's values."""
    _, group = np.unique(fitted.rows.features[:, position], return_inverse=True)
    information = fitted.information
    with np.errstate(all="ignore"):
        # Without an intercept the scores may all lean one way, which is no bend.
        scores = fitted.scores - information * (fitted.scores.sum() / information.sum())
        sums, expected = np.bincount(group, scores), np.bincount(group, information)
        centred = scores - information * (sums / expected)[group]
        freedom = len(scores) - len(sums) - max(fitted.dim - 2, 0)
        measured = np.bincount(group, centred**2)
        if fitted.rows.cluster is not None:
            # Keys have 48 bits, so a key and a group fit in one float.
            cells = Clusters.of(fitted.rows.cluster * _MOST_LABELS + group)
            measured = np.bincount(group[cells.order[cells.starts]], cells.sums(centred) ** 2)
            freedom = min(freedom, len(cells.starts) - len(sums))
            if freedom < _LEAST_FREEDOM:
                return 0.0
        # The largest of three variances: the group's own, all groups' pooled, and the family's.
        dispersion = np.nansum(centred**2 / information) / freedom if freedom > 0 else 0.0
        if fitted.facts.counts or (freedom <= 0 and fitted.known_variance):
            dispersion = max(dispersion, 1.0)
        elif freedom <= 0 or dispersion < 1e-20 * np.mean(fitted.response**2):
            return 0.0
        bends = len(sums) - 2
        ratio = np.nansum(sums**2 / np.maximum(measured, dispersion * expected)) / bends
    # Paulson's normal approximation to F.
    above, below = 2 / (9 * bends), 2 / (9 * freedom) if freedom > 0 else 0.0
    root = np.cbrt(ratio)
    return float(((1 - below) * root - (1 - above)) / np.sqrt(above + below * root**2))
