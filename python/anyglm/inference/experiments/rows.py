"""An experiment's responses and covariates, checked by row."""

from collections.abc import Mapping, Sequence

import numpy as np

from anyglm._base.arguments import FloatArray
from anyglm._base.messages import quote
from anyglm.inference.columns import Columns
from anyglm.inference.levels import Level

_MOST_UNITS = 2.0**53  # whole numbers are exact up to here
_LARGEST_COVARIATE = 1e30
_ROUNDING_OF_TOTALS = 1e-12


def read_responses(
    columns: Columns, response: str, trials: str | None, bounds: tuple[float, float]
) -> tuple[FloatArray, FloatArray]:
    """Each row's total response and its number of units."""
    totals = columns.numbers(response)
    units = np.ones(len(columns)) if trials is None else columns.numbers(trials)
    columns.refuse(
        (units < 0) | (units != np.floor(units)) | (units > _MOST_UNITS),
        lambda row: f"column {quote(trials)} is {units[row]:.15g}, which is no count of units",
    )
    low, high = bounds
    slack = 0 if trials is None else _ROUNDING_OF_TOTALS * max(abs(low), abs(high))

    def cause(row: int) -> str:
        found = f"the response {quote(response)} is {totals[row]:.15g}"
        if trials is not None:
            return (
                f"{found}, but column {quote(trials)} is {units[row]:.15g}, and each unit's "
                f"response lies within bounds ({low:g}, {high:g})"
            )
        return (
            f"{found}, outside bounds ({low:g}, {high:g}); if it is a total, name the column of "
            "trials, and otherwise give bounds that were fixed in advance"
        )

    columns.refuse((totals < units * (low - slack)) | (totals > units * (high + slack)), cause)
    return totals, units


def read_covariates(
    columns: Columns, names: Sequence[str], levels: Mapping[str, Sequence[Level]]
) -> FloatArray:
    """A column for each: its number, or its level's position."""

    def coded(name: str) -> FloatArray:
        if name in levels:
            return columns.codes(name, levels[name])[:, None].astype(np.float64)
        values = columns.numbers(name)
        columns.refuse(
            np.abs(values) > _LARGEST_COVARIATE,
            lambda row: f"column {quote(name)} has {values[row]:g}, which is too large",
        )
        return values[:, None]

    return np.hstack([np.empty((len(columns), 0)), *map(coded, names)])
