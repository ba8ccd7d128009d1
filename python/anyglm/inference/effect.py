"""Results that unpack as tuples, and carry their doubts beside."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from anyglm.inference.doubts import Doubt, kinds, texts

_Result = TypeVar("_Result", bound="Doubted")


class Doubted:
    doubts: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def _with(self: _Result, doubts: Sequence[Doubt]) -> _Result:
        if doubts:
            self.doubts, self.warnings = kinds(doubts), texts(doubts)
        return self

    def __repr__(self) -> str:
        fields = super().__repr__()
        return f"{fields[:-1]}, doubts={self.doubts!r})" if self.doubts else fields


class _Effect(NamedTuple):
    estimate: float
    lower: float
    upper: float
    p_value: float
    significant: bool


class Effect(Doubted, _Effect):
    """One effect with its verdict, such as an `Experiment`'s difference or lift.

    Attributes:
        estimate: NaN until there is something to compare.
        lower, upper: The anytime interval.
        p_value: The anytime p-value against no effect. An experiment's is already multiplied by
            the number of treatments.
        significant: Whether the interval excludes 0 and there are no `doubts`. You may stop as
            soon as it is true.
        doubts, warnings: The names of the signs that the guarantee may not hold, and the cause and
            remedy of each. They are no part of the tuple.

    >>> import anyglm as ag
    >>> test = ag.Experiment("clicks", arm="variant", control="A", arms=["A", "B"])
    >>> test.difference("B")
    Effect(estimate=nan, lower=-1.0, upper=1.0, p_value=1.0, significant=False)
    """


def judged_effect(
    estimate: float, lower: float, upper: float, p_value: float, doubts: Sequence[Doubt]
) -> Effect:
    """`doubts` are those that stand, as from `Judge.weigh`."""
    significant = (lower > 0 or upper < 0) and not doubts
    return Effect(estimate, lower, upper, p_value, significant)._with(doubts)
