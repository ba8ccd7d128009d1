"""The one way to a verdict: an interval that excludes the null value, and no doubt about it.

A doubt is a sign in the data that an assumption of the guarantee does not hold. It withholds the
verdict, and leaves the interval as it is. The core's `signs` folder finds most of them.
"""

import sys
import warnings
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from anyglm._base.errors import GuaranteeWarning
from anyglm._base.messages import quote

# Each kind of doubt, with its cause and its remedy.
DOUBTS = {
    "empty": "The confidence set is empty: the data reject every coefficient vector within "
    "`bound`, so there are no exact intervals. The bound is too small or the model is wrong.",
    "boundary": "The estimate is on the boundary set by `bound`. Either some group has only one "
    "kind of response so far, or the bound is too small, which can even reverse the sign of an "
    "effect. It must cover all coefficients together, with the intercept.",
    "overdispersion": "The responses are overdispersed: they vary {ratio:.1f} times as much as "
    "{limit}, so the exact intervals are not guaranteed. {remedy}",
    "unequal variances": "The noise differs between rows: an estimate varies {ratio:.1f} times as "
    "much as the family allows, so the exact intervals are not guaranteed. The asymptotic method "
    "allows for this, and so does a sigma that covers the noisiest rows.",
    "unchecked variance": "The finding rests on {assumption}, which the rows are too few to check. "
    "Wait for more rows, or if you can vouch for that variance, dismiss 'unchecked variance'.",
    "rate": "The response looks like a rate, a percentage or a mean, but beside trials or exposure "
    "it must be the total over them. Multiply the two, and divide a percentage by 100; in a "
    "formula, write I(y * n) or I(y * n / 100).",
    "running totals": "The rows look like running totals, or some are sums of the others, so the "
    "same units would count several times. Give each period's own counts, or if these are, dismiss "
    "'running totals'.",
    "changing split": "The split between the groups changes along the rows while the baseline "
    "drifts, so pooling the rows mistakes the drift for an effect. {remedy}",
    "split mismatch": "The arms' counts of units ({counts}) depart from the planned split "
    "beyond chance, so units seem to be lost or misassigned. Find that cause before you compare.",
    "nonlinear": "{columns} fitted as a slope, but the responses do not follow a line. {remedy}",
    "intercept": "The responses lean to one side, which a formula without an intercept cannot fit, "
    "so the exact intervals are not guaranteed. Remove the `0 +`.",
    "drift": "The {method} intervals of a path have no point in common, which refutes the model: "
    "the coefficients have changed over time, the responses vary more than the method allows, or "
    "the rows are not in their order of arrival.",
    "propensities": "No value fits this log: target / logged averages {mean:.3g}, and should "
    "average 1. Each must be its policy's probability of the action that was taken.",
}
_FAINT, _CLEAR = 1, 2  # as the core's Sign


class Doubt(NamedTuple):
    kind: str
    text: str
    faint: bool  # sound data may show it by chance, so it counts only against a finding
    only: str | None  # "exact" (which includes focused) or "approximate" results
    features: Sequence[int]  # if any, it spares approximate results that involve none of them


def doubt(
    kind: str,
    sign: int | bool = True,
    only: str | None = None,
    features: Sequence[int] = (),
    **figures: Any,
) -> list[Doubt]:
    """That doubt, or none. `sign` is a truth value, or a Sign of the core."""
    strength = _CLEAR if sign is True else sign
    if not strength:
        return []
    return [Doubt(kind, DOUBTS[kind].format(**figures), strength == _FAINT, only, features)]


def kinds(doubts: Iterable[Doubt]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each.kind for each in doubts))


def texts(doubts: Iterable[Doubt]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each.text for each in doubts))


def verdict(doubts: Sequence[str], finding: str | None) -> str:
    """What to tell the user. `finding` says which side of the null value the interval is on."""
    if doubts:
        return f"No verdict: the guarantee is in doubt ({', '.join(doubts)})."
    return "Undecided so far." if finding is None else f"{finding}; you may stop."


class Judge:
    """Decides which doubts stand, and warns of each when it first does. Its owner has the lock."""

    def __init__(self, dismiss: Iterable[str] = ()) -> None:
        self.dismissed = [dismiss] if isinstance(dismiss, str) else list(dismiss)
        self.warned: list[str] = []
        for kind in self.dismissed:
            if kind not in list(DOUBTS):
                raise ValueError(
                    f"dismiss names {quote(kind)}, which is no doubt; there are "
                    + ", ".join(map(quote, DOUBTS))
                )

    def weigh(self, doubts: Sequence[Doubt], finding: bool) -> list[Doubt]:
        """Those that stand. `finding` says whether the interval excludes the null value."""
        kept = [each for each in doubts if each.kind not in self.dismissed]
        standing = [each for each in kept if finding or not each.faint]
        new = [each for each in standing if each.kind not in self.warned]
        self.warned = [kind for kind in kinds(kept) if kind in (*self.warned, *kinds(new))]
        if new:
            warnings.warn(" ".join(texts(new)), GuaranteeWarning, stacklevel=_callers_level())
        return standing


def _callers_level() -> int:
    """The `stacklevel` of the first frame outside this package."""
    frame, level = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("anyglm."):
        frame, level = frame.f_back, level + 1
    return level
