"""Regression on named columns, over a `MixtureSet` in a ball."""

from __future__ import annotations

import copy
import math
import operator
import threading
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from anyglm._support.arguments import FloatArray, as_float
from anyglm._support.extras import require
from anyglm._support.messages import quote, quote_all
from anyglm.errors import GuaranteeWarning
from anyglm.families import Bernoulli, Family, Poisson
from anyglm.regression import wording
from anyglm.regression.analysis import Alternative, Analysis, Intervals, Method
from anyglm.regression.columns import Columns, Level, Table
from anyglm.regression.comparison import Side, compare
from anyglm.regression.contrast import Contrast
from anyglm.regression.design import Design
from anyglm.regression.formula import Formula
from anyglm.regression.rows import Rows, join, read_rows
from anyglm.regression.summary import Summary
from anyglm.sets import MixtureSet
from anyglm.spaces import Ball

if TYPE_CHECKING:
    import pandas as pd

_ENDS = ["estimate", "lower", "upper"]


class AnytimeGLM:
    """A generalized linear model whose intervals hold at all times at once.

    Look after every row and stop when you like: with probability `1 - delta`, no exact interval
    or p-value ever misleads, for any term, contrast or prediction, even under adaptive assignment.

    Args:
        formula: Such as `"clicked ~ variant + log(price)"`. There is an intercept unless it has
            `0 +`. Its expressions are interpreted, never run as Python.
        family: The distribution of the response, such as `Bernoulli()`.
        bound: A bound, chosen in advance, on the Euclidean norm of all the coefficients, the
            intercept included. Be generous: it costs little, and one too small is not safe.
        delta: The chance of ever being wrong.
        levels: The levels of each categorical column, the reference first.
        prior_scale: The typical size of a coefficient; by default `bound / sqrt(d)`. It affects
            the width of the exact intervals, never their validity.
        effect_size: The size of effect that the asymptotic method is tuned for.

    Example:
        >>> import anyglm as ag
        >>> model = ag.AnytimeGLM(
        ...     "clicks ~ variant", ag.Bernoulli(), bound=8, levels={"variant": ["A", "B"]}
        ... )
        >>> today = {"variant": ["A", "B"], "clicks": [300, 450], "views": [10_000, 10_000]}
        >>> model.update(today, trials="views").terms
        ['Intercept', 'variant[T.B]']
        >>> model.conf_int().loc["variant[T.B]"].round(2).to_dict()
        {'estimate': 0.42, 'lower': 0.04, 'upper': 0.81}
    """

    def __init__(
        self,
        formula: str,
        family: Family,
        *,
        bound: float,
        delta: float = 0.05,
        levels: Mapping[str, Iterable[Level]] | None = None,
        prior_scale: float | None = None,
        effect_size: float = 1.0,
    ) -> None:
        self._design = Design(Formula(formula), {} if levels is None else levels)
        self._family = family
        self._bound = _positive("bound", bound)
        self._delta = as_float("delta", delta)
        self._prior_scale = None if prior_scale is None else _positive("prior_scale", prior_scale)
        self._effect_size = _positive("effect_size", effect_size)
        self._set = self._new_set()
        self._batches = [Rows(np.empty((0, len(self.terms))), np.empty(0), np.empty(0))]
        self._analysis: Analysis | None = None
        self._warned: list[str] = []
        self._lock = threading.RLock()

    @property
    def formula(self) -> str:
        """The formula as it was given."""
        return self._design.formula.text

    @property
    def family(self) -> Family:
        """The distribution of the response."""
        return self._family

    @property
    def bound(self) -> float:
        """The radius of the ball that holds the coefficients."""
        return self._bound

    @property
    def delta(self) -> float:
        """The chance of ever being wrong."""
        return self._delta

    @property
    def levels(self) -> dict[str, list[Level]]:
        """The declared levels of each categorical column."""
        return copy.deepcopy(self._design.levels)

    @property
    def terms(self) -> list[str]:
        """The names of the d coefficients."""
        return list(self._design.names)

    @property
    def n(self) -> int:
        """The number of rows so far, apart from those with no trials or exposure."""
        return self._set.n

    @property
    def confidence_set(self) -> MixtureSet:
        """A copy of the set as it is now, with coordinates in the order of `terms`."""
        with self._lock:
            return copy.deepcopy(self._set)

    def update(
        self, frame: Table, *, trials: str | None = None, exposure: str | None = None
    ) -> AnytimeGLM:
        """Add new rows, never running totals, and return the model. A fault adds none of them.

        Args:
            frame: A DataFrame, a dict of columns, or one row as a dict or Series.
            trials: The column of binomial trials; the response then counts their successes.
            exposure: The column of exposure; the response is then the total over it.
        """
        if trials is not None and exposure is not None:
            raise ValueError("give trials or exposure, not both")
        weight = exposure if trials is None else trials
        if not isinstance(weight, str | None):
            raise TypeError(
                f"trials and exposure take a column's name, got {type(weight).__name__}"
            )
        rows = read_rows(self._design, self._family, Columns(frame), weight)
        if len(rows.response):
            with self._lock:
                self._set.update(rows.features, rows.response, exposure=rows.exposure)
                self._analysis = None
                self._batches.append(rows)
        return self

    def conf_int(self, method: Method = "exact", *, details: bool = False) -> pd.DataFrame:
        """Each term's `estimate`, `lower` and `upper`, in a DataFrame indexed by term.

        Args:
            method: "exact", or "asymptotic": narrower, but approximate, for one term at a time,
                and not for adaptive assignment. A term with too few events stays exact.
            details: Add `lower_set_by_bound`, `upper_set_by_bound`, `approximate` and `p_value`.
        """
        with self._look() as analysis:
            return self._term_table(analysis, method, details)

    def ratios(self, method: Method = "exact") -> pd.DataFrame:
        """`conf_int` as odds ratios (Bernoulli) or rate ratios (Poisson).

        The intercept's row holds the odds or the rate itself, at the reference levels.
        """
        if self._ratio_name is None:
            raise ValueError("only Bernoulli and Poisson models have odds or rate ratios")
        with self._look() as analysis, np.errstate(over="ignore"):
            return self._term_table(analysis, method, details=False).apply(np.exp)

    def contrast(
        self,
        first: Side,
        second: Side,
        *,
        at: Mapping[str, Any] | None = None,
        method: Method = "exact",
        value: float = 0.0,
        alternative: Alternative = "two-sided",
    ) -> Contrast:
        """The first minus the second on the linear scale, with its anytime p-value.

        Args:
            first, second: Two levels of one column, as in `contrast("B", "A")`, or two rows, as in
                `contrast({"price": 12}, {"price": 10})`. Omitted columns are held equal.
            at: Values for both rows, of the columns that the difference interacts with.
            method: As for `conf_int`.
            value: The difference under the null hypothesis.
            alternative: "two-sided", "greater" or "less".
        """
        label, vector = compare(self._design, first, second, at)
        with self._look() as analysis:
            p_value = analysis.p_values(vector[None], method, value, alternative).item()
            intervals = analysis.intervals(vector[None], method)
            doubts = () if intervals.approximate.item() else tuple(analysis.doubts)
        return Contrast(
            label=label,
            p_value=p_value,
            value=float(value),
            alternative=alternative,
            delta=self._delta,
            ratio_name=self._ratio_name,
            doubts=doubts,
            **{name: array.item() for name, array in intervals._asdict().items()},
        )

    def predict(
        self,
        frame: Table,
        method: Method = "exact",
        *,
        scale: Literal["mean", "linear"] = "mean",
        details: bool = False,
    ) -> pd.DataFrame:
        """Each row's mean response, per trial or unit of exposure: `estimate`, `lower`, `upper`.

        The interval is for the mean, not for a new observation. `scale="linear"` gives x.theta
        instead, and `details` adds `lower_set_by_bound`, `upper_set_by_bound` and `approximate`.
        """
        if scale not in ("mean", "linear"):
            raise ValueError(f"scale must be 'mean' or 'linear', got {scale!r}")
        columns = Columns(frame)
        distinct, positions = np.unique(self._design.matrix(columns), axis=0, return_inverse=True)
        with self._look() as analysis:
            intervals = analysis.intervals(distinct, method)
        table = _table(intervals, None, method, details)
        for name in _ENDS if scale == "mean" else ():
            table[name] = self._mean(table[name].to_numpy())
        return table.iloc[positions.ravel()].set_axis(columns.index)

    def path(
        self,
        first: Side,
        second: Side | None = None,
        *,
        at: Mapping[str, Any] | None = None,
        method: Method = "exact",
        looks: int | Iterable[int] = 50,
    ) -> pd.DataFrame:
        """An interval as it stood over time: `n` (rows so far), `estimate`, `lower`, `upper`.

        Args:
            first, second, at: One term's name, or two levels or rows as for `contrast`.
            method: As for `conf_int`.
            looks: How many evenly spaced looks to take, or the row counts at which to look.
        """
        if second is not None:
            _, vector = compare(self._design, first, second, at)
        elif isinstance(first, str) and first in self.terms:
            vector = np.eye(len(self.terms))[self.terms.index(first)]
        else:
            raise ValueError(f"no term is named {quote(first)}; there are {quote_all(self.terms)}")
        with self._look():
            rows = self._rows()
        counts = _row_counts(looks, len(rows.response))
        replay, ends = self._new_set(), []
        for start, stop in zip([0, *counts], counts, strict=False):
            if stop > start:
                new = rows.between(start, stop)
                replay.update(new.features, new.response, exposure=new.exposure)
            intervals = self._analyse(replay, rows.between(0, stop)).intervals(vector[None], method)
            ends.append(intervals)
        table = _table(
            Intervals(*map(np.concatenate, zip(*ends, strict=True))), None, method, False
        )
        table.insert(0, "n", counts)
        return table

    def summary(self, method: Method = "exact") -> Summary:
        """A table to print or to show in a notebook. It marks each end that `bound` has set."""
        with self._look() as analysis:
            table = self._term_table(analysis, method, details=True)
            heading = (
                self.formula,
                f"{type(self._family).__name__}, {self.n:,} row{'s' * (self.n != 1)}, "
                f"bound {self._bound:g}",
                f"{wording.confidence(self._delta)} anytime intervals, "
                + wording.METHOD_LABELS[method],
            )
            return Summary(heading, table, (*analysis.doubts.values(),), method, self._ratio_name)

    def __repr__(self) -> str:
        return f"<AnytimeGLM {self.formula!r}, {self._family!r}, bound={self._bound:g}, n={self.n}>"

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return {
                "formula": self.formula,
                "family": self._family,
                "options": {
                    "bound": self._bound,
                    "delta": self._delta,
                    "levels": self.levels,
                    "prior_scale": self._prior_scale,
                    "effect_size": self._effect_size,
                },
                "set": self.confidence_set,  # a copy: it is written after the lock is released
                "rows": self._rows()._asdict(),
                "warned": list(self._warned),
            }

    def __setstate__(self, state: dict[str, Any]) -> None:
        try:
            AnytimeGLM.__init__(self, state["formula"], state["family"], **state["options"])
            rows = Rows(*(np.asarray(state["rows"][name], np.float64) for name in Rows._fields))
            saved, self._warned = state["set"], list(state["warned"])
        except (KeyError, TypeError) as error:
            raise ValueError(f"this is not the state of an AnytimeGLM: {error}") from None
        d = len(self.terms)
        if not (
            isinstance(saved, MixtureSet)
            and saved.mle.shape == (d,)
            and [array.shape for array in rows] == [(saved.n, d), (saved.n,), (saved.n,)]
        ):
            raise ValueError("the saved rows, set and formula of this AnytimeGLM do not agree")
        self._set, self._batches = saved, [rows]

    @property
    def _ratio_name(self) -> str | None:
        if isinstance(self._family, Bernoulli):
            return "odds ratio"
        return "rate ratio" if isinstance(self._family, Poisson) else None

    def _new_set(self) -> MixtureSet:
        space = Ball(len(self.terms), self._bound)
        return MixtureSet(self._family, space, self._delta, prior_scale=self._prior_scale)

    def _rows(self) -> Rows:
        self._batches = [join(self._batches)]
        return self._batches[0]

    def _analyse(self, confidence_set: MixtureSet, rows: Rows) -> Analysis:
        return Analysis(confidence_set, self._family, rows, self._delta, self._effect_size)

    @contextmanager
    def _look(self) -> Iterator[Analysis]:
        """Hold the model still for one query, then warn of doubts that the last did not have."""
        with self._lock:
            if self._analysis is None:
                self._analysis = self._analyse(self._set, self._rows())
            yield self._analysis
            doubts = self._analysis.doubts
            new = [text for kind, text in doubts.items() if kind not in self._warned]
            self._warned = list(doubts)
        if new:
            warnings.warn(" ".join(new), GuaranteeWarning, stacklevel=4)

    def _term_table(self, analysis: Analysis, method: Method, details: bool) -> pd.DataFrame:
        vectors = np.eye(len(self.terms))
        index = require("pandas", "data").Index(self.terms, name="term")
        table = _table(analysis.intervals(vectors, method), index, method, details)
        if details:
            table["p_value"] = analysis.p_values(vectors, method, 0.0, "two-sided")
        return table

    def _mean(self, z: FloatArray) -> FloatArray:
        means, known = np.full(len(z), np.nan), ~np.isnan(z)
        means[known] = self._family.mean(z[known])
        return means


def _positive(name: str, value: float) -> float:
    if not 0 < as_float(name, value) < math.inf:
        raise ValueError(f"{name} must be positive and finite, got {value}")
    return float(value)


def _row_counts(looks: int | Iterable[int], n: int) -> list[int]:
    if not isinstance(looks, Iterable):
        if operator.index(looks) < 1:
            raise ValueError(f"looks must be at least 1, got {looks}")
        steps = max(min(looks, n), 1)
        return [n * step // steps for step in range(1, steps + 1)]
    counts = sorted({operator.index(count) for count in looks})
    if not counts or counts[0] < 0 or counts[-1] > n:
        raise ValueError(f"looks must be row counts from 0 to {n}, got [{quote_all(counts)}]")
    return counts


def _table(intervals: Intervals, index: Any, method: Method, details: bool) -> pd.DataFrame:
    columns = {name: getattr(intervals, name) for name in (Intervals._fields if details else _ENDS)}
    table: pd.DataFrame = require("pandas", "data").DataFrame(columns, index=index)
    if method != "exact":
        table.columns.name = wording.METHOD_LABELS[method]  # pandas prints it in the corner
    return table
