"""Intervals as DataFrames that say what they are."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from anyglm._base.extras import require
from anyglm.families.canonical import Family
from anyglm.inference import wording
from anyglm.inference.doubts import Doubt, kinds
from anyglm.inference.regression.analysis import METHODS, Method
from anyglm.inference.regression.intervals import Intervals

if TYPE_CHECKING:
    import pandas as pd

ENDS = ["estimate", "lower", "upper"]
_ASYMPTOTIC_ONLY = ("standard_error", "degrees_of_freedom")


def interval_frame(
    parts: Sequence[Intervals],
    doubts: Sequence[Doubt],
    family: Family,
    method: Method,
    details: bool = False,
    index: Any = None,
) -> pd.DataFrame:
    """The parts, one below the other, on the linear scale."""
    columns = {
        name: np.concatenate([getattr(part, name) for part in parts]) for name in parts[0].columns()
    }
    hidden = () if method == "asymptotic" else _ASYMPTOTIC_ONLY
    shown = {name: columns[name] for name in (columns if details else ENDS) if name not in hidden}
    table: pd.DataFrame = require("pandas", "data").DataFrame(shown, index=index)
    table.attrs = {"scale": family._facts.scale, "doubts": kinds(doubts)}

    # pandas prints this in the corner. An exact result mentions only a declared parameter.
    remarks = [] if method == "exact" else [METHODS[method].label]
    if columns["variance_assumed"].any() and (remarks or family._facts.parameter):
        remarks.append(f"rests on {wording.assumption(family)}")
    if columns["inexact"].any():
        remarks.append("inexact")
    table.columns.name = "; ".join(remarks) or None
    return table
