"""The words and number formats that all reports share."""

import math

from anyglm.families.canonical import Family

BOUND_MARK = "*"
BOUND_LEGEND = f"{BOUND_MARK} This end is set by `bound`, not by the data alone."
INFINITE_LEGEND = (
    "An infinite end is one that the data do not set yet, as when a group has no events or two "
    "columns repeat each other. The estimate beside it may mean nothing."
)
NO_RATIOS = "only a family with a log or logit link has odds or rate ratios"
LINE_WIDTH = 88
INEXACT_NOTE = (
    "inexact: the solver did not reach its tolerance, so the interval is valid but may be wider "
    "than it need be, and the estimate may be off. Centre and scale the columns."
)


def number(value: float) -> str:
    if math.isnan(value):
        return "-"
    return f"{value:.4f}" if value == 0 or 1e-3 <= abs(value) < 1e5 else f"{value:.2e}"


def probability(value: float) -> str:
    if value < 1e-300:
        return "<1e-300"
    return "-" if math.isnan(value) else f"{value:.3g}"


def family_name(family: Family) -> str:
    """With its parameter, on which results depend."""
    name, parameter = type(family).__name__, family._facts.parameter
    if parameter is None:
        return name
    value = getattr(family, parameter)
    return f"{name} with {parameter} " + ("unknown" if value is None else f"= {value:g}")


def assumption(family: Family) -> str:
    return f"the family's variance ({family_name(family)})"


def contrast_scale(family: Family) -> str:
    facts = family._facts
    return f"log {facts.ratio}" if facts.ratio else f"difference in {facts.scale}"


def confidence(delta: float) -> str:
    return f"{100 * (1 - delta):.10g}%"
