"""From the two levels or rows that a user names to a label and a vector of features."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from anyglm._base.arguments import FloatArray
from anyglm._base.extras import require
from anyglm._base.messages import quote, quote_all
from anyglm.inference.columns import Columns, Table, is_table  # noqa: F401 (named in Side)
from anyglm.inference.levels import Level, as_level, positions  # noqa: F401 (named in Side)
from anyglm.inference.regression.design import Design

Side: TypeAlias = "Level | Table"


def compare(
    design: Design, first: Side, second: Side, at: Mapping[str, Any] | None
) -> tuple[str, FloatArray]:
    """The label of first minus second, and the difference of their features."""
    one, other = _as_row(design, first), _as_row(design, second)
    if one is None and other is None:
        column = _column_with(design, first, second)
        one, other = {column: as_level(first)}, {column: as_level(second)}
    elif one is None or other is None:
        raise TypeError("a contrast is between two levels or two rows, not one of each")
    predictors = design.formula.predictors
    shared = dict(at or {})
    for name in shared:
        if name not in predictors or name in one or name in other:
            raise ValueError(f"at names {quote(name)}, which is no other column of the formula")
    vector = design.difference(one | shared, other | shared)

    differing = [name for name in predictors if name in one and one[name] != other[name]]
    sides = (", ".join(f"{name}={row[name]}" for name in differing) for row in (one, other))
    condition = ", ".join(f"{name}={value}" for name, value in shared.items())
    return " vs ".join(sides) + f" at {condition}" * bool(shared), vector


def _as_row(design: Design, side: Any) -> dict[str, Any] | None:
    pandas = require("pandas", "data")
    if not is_table(side):
        return None
    for name, value in side.items() if isinstance(side, pandas.Series | Mapping) else ():
        if not pandas.api.types.is_scalar(value):
            raise ValueError(f"each side of a contrast is one row, but {quote(name)} is {value!r}")
    columns = Columns(side)
    if len(columns) != 1:
        raise ValueError(f"each side of a contrast is one row, got {len(columns)}")
    return columns.first_row(design.formula.predictors)


def _column_with(design: Design, first: Any, second: Any) -> str:
    """The one categorical predictor that has both levels."""
    found = [
        name
        for name in design.formula.predictors
        if name in design.levels and min(positions((first, second), design.levels[name])) >= 0
    ]
    if len(found) != 1:
        raise ValueError(
            f"{f'columns {quote_all(found)} all have' if found else 'no column has'} the levels "
            f"{quote(first)} and {quote(second)}; name the column, as in "
            f"contrast({{'column': {first!r}}}, {{'column': {second!r}}})"
        )
    return found[0]
