"""The observations in their order of arrival, which the set does not keep."""

from typing import NamedTuple

import numpy as np

from anyglm._support.arguments import FloatArray
from anyglm._support.messages import quote
from anyglm.families import Bernoulli, Family, Poisson
from anyglm.regression.columns import Columns
from anyglm.regression.design import Design


class Rows(NamedTuple):
    features: FloatArray  # (n, d)
    response: FloatArray  # (n,)
    exposure: FloatArray  # (n,), positive

    def between(self, start: int, stop: int) -> "Rows":
        return Rows(*(array[start:stop] for array in self))


def join(batches: list[Rows]) -> Rows:
    batches = [batch for batch in batches if len(batch.response)] or batches[:1]
    if len(batches) == 1:
        return batches[0]
    return Rows(*(np.concatenate(arrays) for arrays in zip(*batches, strict=True)))


def read_rows(design: Design, family: Family, columns: Columns, weight: str | None) -> Rows:
    """Copy checked rows out of a table. `weight` names its column of trials or exposure."""
    response = design.evaluate(design.formula.response, columns).copy()
    exposure = np.ones(len(columns)) if weight is None else columns.numbers(weight).copy()

    def has(row: int) -> str:
        return f"the response {quote(design.formula.response.text)} is {response[row]:.15g}"

    def over(row: int) -> str:
        return f"column {quote(weight)} is {exposure[row]:.15g}"

    # The set checks these too, but knows neither the columns' names nor the file's lines.
    columns.refuse(exposure < 0, lambda row: f"{over(row)}, which is negative")
    columns.refuse((exposure == 0) & (response != 0), lambda row: f"{has(row)}, but {over(row)}")
    if isinstance(family, Bernoulli | Poisson):
        columns.refuse(response < 0, lambda row: f"{has(row)}, which is negative")
    if isinstance(family, Bernoulli):
        columns.refuse(
            response > exposure,
            lambda row: (
                f"{has(row)}, more successes than trials: {over(row)}"
                if weight is not None
                else f"{has(row)}, above 1; if it counts successes, name the column of trials"
            ),
        )

    rows = Rows(design.matrix(columns), response, exposure)
    return rows if exposure.all() else Rows(*(array[exposure > 0] for array in rows))
