"""From named columns to rows of features. The coding is fixed before any row is seen."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from anyglm import _core
from anyglm._base.arguments import FloatArray
from anyglm._base.extras import require
from anyglm._base.messages import quote, quote_all
from anyglm._base.sparse_rows import SparseRows
from anyglm.inference.columns import Columns
from anyglm.inference.levels import Level, checked_levels
from anyglm.inference.regression.expressions import Expression
from anyglm.inference.regression.formula import Formula

_MAX_COEFFICIENTS = _core.MAX_DIM
_SPARSE_FROM_DIM, _SPARSE_UP_TO_SHARE = 32, 1 / 5
_MAX_CROSSED = 6  # the time to find a full-rank coding grows exponentially with this
_BLOCK_ROWS = 4096
_OVERFLOW = "an interaction overflows"
_STAND_IN = re.compile(r"f(\d+)(?:\[(T\.)?(\d+)\])?")


class _Part(NamedTuple):
    """A factor of one feature: its value, or the indicator of one of its levels."""

    factor: Expression
    code: int | None


class Design:
    """The features of a formula: their `names`, and their values for any rows."""

    def __init__(self, formula: Formula, levels: Mapping[str, Iterable[Any]]) -> None:
        if not isinstance(levels, Mapping):
            raise TypeError("levels must map each categorical column to the list of its levels")
        self.formula = formula
        self.levels = {name: checked_levels(name, each) for name, each in levels.items()}
        self._check_declarations()
        stand_ins = self._stand_in_names()
        _check_size(len(stand_ins))
        self.names: list[str] = []
        self._features: list[list[_Part]] = []
        for stand_in in stand_ins:
            self._add_feature(stand_in)
        # Features with the same factors differ in their levels, so a row has one of them at most.
        self._groups: dict[tuple[Expression, ...], list[int]] = {}
        for position, parts in enumerate(self._features):
            self._groups.setdefault(tuple(part.factor for part in parts), []).append(position)

    @property
    def is_sparse(self) -> bool:
        dim = len(self.names)
        return dim >= _SPARSE_FROM_DIM and len(self._groups) <= _SPARSE_UP_TO_SHARE * dim

    def main_effects(self) -> list[list[int]]:
        """The positions of the features of each term that has one factor."""
        return [positions for factors, positions in self._groups.items() if len(factors) == 1]

    def rows(self, columns: Columns) -> FloatArray | SparseRows:
        """As `matrix`, but sparse if factors leave most of each row zero."""
        if not self.is_sparse:
            return self.matrix(columns)
        return SparseRows.of_slots(*self._slots(columns), len(self.names))

    def distinct_rows(self, columns: Columns) -> tuple[FloatArray, NDArray[np.intp]]:
        """The rows of `matrix` without repeats, and each row's position among them."""
        table: FloatArray = (
            np.hstack(self._slots(columns)) if self.is_sparse else self.matrix(columns)
        )
        distinct, positions = np.unique(table, axis=0, return_inverse=True)
        if self.is_sparse:
            places, values = np.hsplit(distinct, 2)
            distinct = np.asarray(SparseRows.of_slots(places, values, len(self.names)))
        return distinct, positions.ravel()

    def matrix(self, columns: Columns) -> FloatArray:
        """The features of each row, shape (n, d)."""
        values = {factor: self._values(factor, columns) for factor in self.formula.factors}
        matrix = np.empty((len(columns), len(self.names)))
        for start in range(0, len(columns), _BLOCK_ROWS):  # strided writes then stay in the cache
            rows = slice(start, start + _BLOCK_ROWS)
            block = {factor: each[rows] for factor, each in values.items()}
            for position, parts in enumerate(self._features):
                matrix[rows, position] = _product(parts, block)
        if any(len(parts) > 1 for parts in self._features):
            overflows = np.asarray(~np.isfinite(matrix).all(axis=1))
            columns.refuse(overflows, lambda _: _OVERFLOW)
        return matrix

    def difference(self, first: Mapping[str, Any], second: Mapping[str, Any]) -> FloatArray:
        """The features of one row minus another's. Columns that both omit are held equal."""
        predictors = self.formula.predictors
        for name in predictors:
            if (name in first) != (name in second):
                raise ValueError(f"column {quote(name)} is given for only one of the two rows")
        given = [name for name in predictors if name in first]
        differing = {name for name in given if first[name] != second[name]}
        columns = Columns({name: [first[name], second[name]] for name in given})
        values = {
            factor: self._values(factor, columns)
            for factor in self.formula.factors
            if set(factor.columns) <= set(given)
        }

        vector = np.zeros(len(self.names))
        for position, parts in enumerate(self._features):
            known = [part for part in parts if part.factor in values]
            open_columns = [
                name for part in parts if part.factor not in values for name in part.factor.columns
            ]
            one, other = np.broadcast_to(_product(known, values), 2)
            if open_columns and (one != other or (one and differing.intersection(open_columns))):
                omitted = next(name for name in open_columns if name not in given)
                raise ValueError(
                    f"through {quote(self.names[position])} this contrast depends on column "
                    f"{quote(omitted)}; give its value, as in at={{{omitted!r}: ...}}"
                )
            vector[position] = one - other
        if not vector.any():
            raise ValueError(
                f"the two rows have the same features; the model reads {quote_all(predictors)}"
            )
        return vector

    def _slots(self, columns: Columns) -> tuple[NDArray[np.intp], FloatArray]:
        """The position and value of each row's feature in each group; -1 and 0 if it has none."""
        values = {factor: self._values(factor, columns) for factor in self.formula.factors}
        shape = len(columns), len(self._groups)
        places, products = np.empty(shape, np.intp), np.empty(shape)
        for slot, (factors, positions) in enumerate(self._groups.items()):
            coded = [factor for factor in factors if self._levels_of(factor)]
            table = np.full([len(self._levels_of(factor)) for factor in coded], -1)
            for position in positions:
                codes = tuple(code for _, code in self._features[position] if code is not None)
                table[codes] = position
            places[:, slot] = table[tuple(values[factor] for factor in coded)]
            numeric = [part for part in self._features[positions[0]] if part.code is None]
            products[:, slot] = _product(numeric, values)
        columns.refuse(np.asarray(~np.isfinite(products).all(axis=1)), lambda _: _OVERFLOW)
        products[places < 0] = 0
        order = np.argsort(places, axis=1)
        return np.take_along_axis(places, order, 1), np.take_along_axis(products, order, 1)

    def _levels_of(self, factor: Expression) -> list[Level]:
        return [] if factor.column is None else self.levels.get(factor.column, [])

    def _values(self, factor: Expression, columns: Columns) -> NDArray[Any]:
        if factor.column in self.levels:
            return columns.codes(factor.column, self.levels[factor.column])
        return self.evaluate(factor, columns)

    def evaluate(self, expression: Expression, columns: Columns) -> FloatArray:
        """A numeric expression, after checking the levels of the columns that it reads."""
        for name in expression.columns:
            if name in self.levels:
                columns.codes(name, self.levels[name])
        return expression.evaluate(columns)

    def _check_declarations(self) -> None:
        formula = self.formula
        for name in self.levels:
            if name not in formula.predictors + formula.response.columns:
                raise ValueError(f"levels names {quote(name)}, which the formula does not use")
        for factor in [formula.response, *formula.factors]:
            if factor.marked_categorical and factor.column not in self.levels:
                raise ValueError(
                    f"{quote(factor.text)} needs its levels declared in advance, "
                    f"the reference first: levels={{{factor.column!r}: [...]}}"
                )
            for name, text in factor.compared_text:
                if name in self.levels and text not in self.levels[name]:
                    raise ValueError(
                        f"formula: {quote(text)} is not a level of column {quote(name)}, "
                        f"which has {quote_all(self.levels[name])}"
                    )
        # With one level of each factor as its reference, a term can have no fewer features.
        sizes = [[len(self._levels_of(factor)) or 1 for factor in term] for term in formula.terms]
        fewest = sum(math.prod(max(size - 1, 1) for size in term) for term in sizes)
        if any(sum(size > 1 for size in term) > _MAX_CROSSED for term in sizes):
            raise ValueError(f"an interaction may cross at most {_MAX_CROSSED} categorical columns")
        _check_size(max(fewest, *(math.prod(term) for term in sizes)))

    def _stand_in_names(self) -> list[str]:
        """formulaic's full-rank coding, of stand-in columns f0, f1, ... with levels 0, 1, ..."""
        pandas, formulaic = require("pandas", "data"), require("formulaic", "data")
        names = {factor: f"f{position}" for position, factor in enumerate(self.formula.factors)}
        frame = pandas.DataFrame(
            {
                name: pandas.Categorical([0], range(len(self._levels_of(factor))))
                if self._levels_of(factor)
                else [1.0]
                for factor, name in names.items()
            },
            index=[0],
        )
        terms = [":".join(names[factor] for factor in term) or "1" for term in self.formula.terms]
        return list(formulaic.Formula(terms).get_model_matrix(frame).columns)

    def _add_feature(self, stand_in: str) -> None:
        parts, words = [], []
        for position, treatment, code in _STAND_IN.findall(stand_in):
            factor = self.formula.factors[int(position)]
            parts.append(_Part(factor, int(code) if code else None))
            level = f"[{treatment}{self._levels_of(factor)[int(code)]}]" if code else ""
            words.append(factor.text + level)
        name = ":".join(words) or "Intercept"
        if name in self.names:
            raise ValueError(f"two terms would be named {quote(name)}; rename a column")
        self.names.append(name)
        self._features.append(parts)


def _check_size(coefficients: int) -> None:
    if coefficients > _MAX_COEFFICIENTS:
        raise ValueError(
            f"the formula and its levels make more than {_MAX_COEFFICIENTS:,} coefficients"
        )


def _product(parts: list[_Part], values: Mapping[Expression, NDArray[Any]]) -> Any:
    factors = [values[factor] if code is None else values[factor] == code for factor, code in parts]
    if len(factors) == 1:
        return factors[0] * 1.0
    with np.errstate(over="ignore", invalid="ignore"):
        return math.prod(factors, start=1.0)
