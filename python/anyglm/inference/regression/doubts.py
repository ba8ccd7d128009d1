"""The signs that a guarantee may not hold, and which results each one touches."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from anyglm._base.arguments import FloatArray
from anyglm._base.messages import quote
from anyglm.inference.regression.dispersion import overdispersion, unequal_variances
from anyglm.inference.regression.fitted import Fitted
from anyglm.inference.regression.intervals import Intervals
from anyglm.inference.regression.slips import departs_from_line, looks_like_rates
from anyglm.inference.row_order import fault_of_order


class Doubt(NamedTuple):
    kind: str
    text: str
    only: str | None = None  # "exact" (which includes focused), "approximate" or "focused" results
    feature: int | None = None  # if it spares approximate results that leave out this coefficient

    @property
    def key(self) -> str:
        """What tells it from other doubts, while the figures in its text change."""
        return self.text if self.kind in ("drift", "nonlinear") else self.kind

    def touches(self, vector: FloatArray, method: str, approximate: bool) -> bool:
        involved = not approximate or self.feature is None or bool(vector[self.feature])
        return involved and self.only in (None, method, _kind_of(approximate))


def _kind_of(approximate: bool) -> str:
    return "approximate" if approximate else "exact"


def refuted_kinds(looks: Sequence[Intervals]) -> Iterator[str]:
    """Each kind of interval whose looks at one contrast have no point in common."""
    # A first approximate look that leans on the family's variance says nothing of the later ones.
    kept = [look for look in looks if not (look.approximate & look.variance_assumed).item()]
    for approximate in (False, True):
        alike = [look for look in kept if look.approximate.item() == approximate]
        lower = np.fmax.reduce([look.lower.item() for look in alike], initial=-np.inf)
        upper = np.fmin.reduce([look.upper.item() for look in alike], initial=np.inf)
        if lower > upper:
            yield _kind_of(approximate)


def drift(kind: str) -> Doubt:
    return Doubt(
        "drift",
        f"The {kind} intervals of a path have no point in common, which refutes the model: the "
        "coefficients have changed over time, the responses vary more than the method allows, "
        "or the rows are not in their order of arrival.",
        only=kind,
    )


def doubts_of_order(fitted: Fitted) -> Iterator[Doubt]:
    """A bet's weights come from the earlier rows, so these must not foretell a row's noise."""
    current = [each for each in fitted.bets.values() if each.rows_seen() == fitted.set.n]
    if current and (text := fault_of_order(current[0], fitted.set.family)):
        yield Doubt("order", text, only="focused")


def as_categories(column: str) -> str:
    """How to say that a column's numbers are labels."""
    term = column if column.isidentifier() else f"`{column}`"
    return f"If its values name groups, write C({term}) and, in Python, declare their `levels`."


def find_doubts(fitted: Fitted, numbered: Mapping[str, int]) -> Iterator[Doubt]:
    """`numbered` gives the position of each numeric term whose values may be labels."""
    independent = fitted.rows.cluster is None
    if independent and fitted.set.is_empty:
        yield Doubt(
            "empty",
            "The confidence set is empty: the data reject every coefficient vector within "
            "`bound`, so there are no exact intervals. The bound is too small or the model "
            "is wrong.",
        )
    if on_boundary := fitted.set.mle_on_boundary:
        yield Doubt(
            "boundary",
            "The estimate is on the boundary set by `bound`. Either some group has only one "
            "kind of response so far, or the bound is too small, which can even reverse the "
            "sign of an effect. It must cover all coefficients together, with the intercept.",
        )
    if independent and (ratio := overdispersion(fitted)):
        remedy = f", and so does {fitted.facts.remedy}" if fitted.facts.remedy else ""
        yield Doubt(
            "overdispersion",
            f"The responses are overdispersed: they vary {ratio:.1f} times as much as the "
            "family allows, so the exact intervals are not guaranteed. The asymptotic method "
            f"allows for this{remedy}.",
            only="exact",
        )
    elif independent and not on_boundary and (ratio := unequal_variances(fitted)):
        yield Doubt(
            "unequal variances",
            f"The noise differs between rows: an estimate varies {ratio:.1f} times as much as the "
            "family allows, so the exact intervals are not guaranteed. The asymptotic method "
            "allows for this, and so does a sigma that covers the noisiest rows.",
            only="exact",
        )
    if looks_like_rates(fitted):
        yield Doubt(
            "rate",
            "The response looks like a rate or a mean, but beside trials or exposure it must be "
            "the total over them. If y is a rate and n its trials or exposure, write the "
            "response as I(y * n), or for a percentage as I(y * n / 100).",
        )
    for name, position in numbered.items() if not on_boundary else ():
        if departs_from_line(fitted, fitted.rows.features[:, position]):
            yield Doubt(
                "nonlinear",
                f"Column {quote(name)} is fitted as a slope, but the responses do not follow a "
                f"line in it. {as_categories(name)}",
                feature=position,
            )
