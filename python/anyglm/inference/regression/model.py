"""Regression on named columns, over a `MixtureSet`."""

from __future__ import annotations

import copy
import math
import operator
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from anyglm._base.arguments import FloatArray, as_float
from anyglm._base.extras import require
from anyglm._base.interrupts import uninterrupted
from anyglm._base.locks import new_lock
from anyglm._base.messages import quote, quote_all
from anyglm._base.text import counted
from anyglm.families.canonical import Family
from anyglm.inference import wording
from anyglm.inference.columns import Columns, Table
from anyglm.inference.doubts import Doubt, Judge, doubt, kinds, texts
from anyglm.inference.levels import Level
from anyglm.inference.regression.analysis import METHODS, Alternative, Analysis, Method
from anyglm.inference.regression.checks import as_levels, refuted_kinds, touches
from anyglm.inference.regression.comparison import Side, compare
from anyglm.inference.regression.contrast import Contrast
from anyglm.inference.regression.design import Design
from anyglm.inference.regression.exact import NEEDS_INDEPENDENCE
from anyglm.inference.regression.fitted import Bets, Fitted
from anyglm.inference.regression.formula import Formula
from anyglm.inference.regression.frames import ENDS, interval_frame
from anyglm.inference.regression.intervals import Intervals
from anyglm.inference.regression.rows import Rows, join, read_rows
from anyglm.inference.regression.summary import Summary
from anyglm.sets.parametric import MixtureSet
from anyglm.spaces import Ball, Unbounded

if TYPE_CHECKING:
    import pandas as pd


class AnytimeGLM:
    """A generalized linear model whose intervals hold at all times at once.

    Look after every row and stop when you like: with probability `1 - delta`, no exact interval
    or p-value ever misleads, for any term, contrast or prediction, even under adaptive assignment.

    Args:
        formula: Such as `"clicked ~ variant + log(price)"`. There is an intercept unless it has
            `0 +`. Its expressions are interpreted, never run as Python.
        family: The distribution of the response, such as `Bernoulli()`.
        bound: Only if you know one in advance: a bound on the Euclidean norm of all coefficients,
            the intercept included. One that is too small can reverse an effect. Without it, columns
            may have any units, and an end that the data do not set is infinite.
        delta: The chance of ever being wrong.
        levels: The levels of each categorical column, the reference first.
        prior_scale: Beside a `bound`, the typical size of a coefficient; by default
            `bound / sqrt(d)`. It affects the width of the exact intervals, never their validity.
            With `Gaussian(sigma=None)` it is in units of sigma.
        effect_size: The size of effect that the asymptotic method is tuned for. By default it is
            tuned for each contrast in a way that does not depend on units.
        dismiss: The names of doubts that you have ruled out, such as "unchecked variance".

    Example:
        >>> import anyglm as ag
        >>> model = ag.AnytimeGLM("clicks ~ arm", ag.Bernoulli(), levels={"arm": ["A", "B"]})
        >>> today = {"arm": ["A", "B"], "clicks": [300, 450], "views": [10_000, 10_000]}
        >>> model.update(today, trials="views").terms
        ['Intercept', 'arm[T.B]']
        >>> model.conf_int().loc["arm[T.B]"].round(2).to_dict()
        {'estimate': 0.42, 'lower': 0.05, 'upper': 0.8}
    """

    def __init__(
        self,
        formula: str,
        family: Family,
        *,
        bound: float | None = None,
        delta: float = 0.05,
        levels: Mapping[str, Iterable[Level]] | None = None,
        prior_scale: float | None = None,
        effect_size: float | None = None,
        dismiss: Iterable[str] = (),
    ) -> None:
        self._design = Design(Formula(formula), {} if levels is None else levels)
        self._family = family
        self._bound = _positive("bound", bound)
        self._delta = as_float("delta", delta)
        self._prior_scale = _positive("prior_scale", prior_scale)
        self._effect_size = _positive("effect_size", effect_size)
        self._set = self._new_set()
        self._batches = [Rows(np.empty((0, len(self.terms))), np.empty(0), np.empty(0))]
        self._analysis: Analysis | None = None
        self._bets: Bets = {}
        self._judge = Judge(dismiss)
        self._refuted: list[str] = []  # "exact" and "approximate", once a path of that kind fails
        self._lock = new_lock(self)

    @property
    def formula(self) -> str:
        """The formula as it was given."""
        return self._design.formula.text

    @property
    def family(self) -> Family:
        """The distribution of the response."""
        return self._family

    @property
    def bound(self) -> float | None:
        """The radius of the ball that holds the coefficients, if one was given."""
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
            if self._clustered:
                raise ValueError(NEEDS_INDEPENDENCE)
            return copy.deepcopy(self._set)

    def update(
        self,
        frame: Table,
        *,
        trials: str | None = None,
        exposure: str | None = None,
        cluster: str | None = None,
    ) -> AnytimeGLM:
        """Add new rows, never running totals, and return the model. A fault adds none of them.

        Args:
            frame: A DataFrame, a dict of columns, or one row as a dict or Series.
            trials: The column of binomial trials; the response then counts their successes.
            exposure: The column of exposure; the response is then the total over it.
            cluster: A column, such as the user, whose rows are not independent of each other. A
                label may come again in later batches. Only the asymptotic method then applies.
        """
        if trials is not None and exposure is not None:
            raise ValueError("give trials or exposure, not both")
        weight = exposure if trials is None else trials
        for name in (weight, cluster):
            if not isinstance(name, str | None):
                raise TypeError(
                    f"trials, exposure and cluster take a column's name, got {type(name).__name__}"
                )
        rows = read_rows(self._design, self._family, Columns(frame), weight, cluster)
        if len(rows.response):
            arrays = rows.for_update()
            with self._lock, uninterrupted() as block:
                if self.n and self._clustered != (cluster is not None):
                    raise ValueError(
                        f"the earlier rows came {'with' if self._clustered else 'without'} "
                        "cluster=; give it for every batch or for none"
                    )
                block.first(self._set._native.update, *arrays)
                self._analysis = None
                self._batches.append(rows)
        return self

    def conf_int(self, method: Method = "exact", *, details: bool = False) -> pd.DataFrame:
        """Each term's `estimate`, `lower` and `upper`, in a DataFrame indexed by term.

        They are on the linear scale, such as log odds, which the table's `attrs["scale"]` names.

        Args:
            method: "exact" covers all terms at once. "focused" is exact for each term on its own,
                and with many rows is about twice Wald's width however many terms there are; it
                needs the rows in their order of arrival.
                "asymptotic" is approximate, for each term on its own, and not for adaptive
                assignment; a term with too few events stays exact.
            details: Add `p_value` and the flags of a `Contrast`; for the asymptotic method, also
                `standard_error` and `degrees_of_freedom`.
        """
        return self._term_table(method, details)[0]

    def ratios(self, method: Method = "exact") -> pd.DataFrame:
        """`conf_int` as ratios of odds (Bernoulli), or of rates or means (a log link).

        The intercept's row holds the odds or the rate itself, at the reference levels.
        """
        ratio_name = self._family._facts.ratio
        if ratio_name is None:
            raise ValueError(wording.NO_RATIOS)
        table = self.conf_int(method)
        with np.errstate(over="ignore"):
            table[ENDS] = np.exp(table[ENDS])
        table.attrs["scale"] = ratio_name
        return table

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
        with self._lock:
            analysis = self._current()
            p_value = analysis.p_values(vector[None], method, value, alternative).item()
            intervals, doubts = self._ask(vector[None], method, value)
            features, numbered = analysis.fitted.rows.features, analysis.numbered.items()
            # Labels are seldom negative, but the columns of a paired comparison are.
            slopes = [name for name, j in numbered if vector[j] and features[:, j].min() >= 0]
        found = {name: array.item() for name, array in intervals.columns().items()}
        doubts = [each for each in doubts if touches(each, vector, found["approximate"])]
        if math.isnan(found["standard_error"]):  # NaN would make equal results unequal
            found["standard_error"] = found["degrees_of_freedom"] = None
        fell_back = method == "asymptotic" and not found["approximate"]
        return Contrast(
            label=label,
            p_value=p_value,
            value=float(value),
            alternative=alternative,
            delta=self._delta,
            ratio_name=self._family._facts.ratio,
            doubts=kinds(doubts),
            warnings=texts(doubts),
            scale=wording.contrast_scale(self._family),
            rests_on=wording.assumption(self._family) if found.pop("variance_assumed") else None,
            notes=tuple(
                f"Column {quote(name)} is read as a number, so this comes from one slope through "
                f"all its values. {as_levels(name)}"
                for name in slopes
            ),
            method=METHODS["exact" if fell_back else method].label,
            **found,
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
        instead, and `details` adds the flags of `conf_int`.
        """
        if scale not in ("mean", "linear"):
            raise ValueError(f"scale must be 'mean' or 'linear', got {scale!r}")
        columns = Columns(frame)
        distinct, positions = self._design.distinct_rows(columns)
        intervals, doubts = self._ask(distinct, method)
        table = interval_frame([intervals], doubts, self._family, method, details)
        if scale == "mean":
            table.attrs["scale"] = "mean"
        for name in ENDS if scale == "mean" else ():
            table[name] = self._mean(table[name].to_numpy())
        return table.iloc[positions].set_axis(columns.index)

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
            method: As for `conf_int`. If the intervals have no point in common, the model is
                refuted: this warns, and later verdicts of that method carry the doubt "drift".
            looks: How many evenly spaced looks to take, or the row counts at which to look.
        """
        if second is not None:
            _, vector = compare(self._design, first, second, at)
        elif isinstance(first, str) and first in self.terms:
            vector = np.eye(len(self.terms))[self.terms.index(first)]
        else:
            raise ValueError(f"no term is named {quote(first)}; there are {quote_all(self.terms)}")
        with self._lock:
            rows = self._rows()
        counts = _row_counts(looks, len(rows.response))
        replay, ends = self._new_set(), []
        bets: Bets = {}
        for start, stop in zip([0, *counts], counts, strict=False):
            if stop > start:
                new = rows.between(start, stop)
                replay.update(new.features, new.response, exposure=new.exposure)
            analysis = self._analyse(replay, rows.between(0, stop), bets)
            ends.append(analysis.intervals(vector[None], method))
        with self._lock:
            self._refuted = sorted({*self._refuted, *refuted_kinds(ends)})
            doubts = self._judge.weigh(self._doubts(), finding=False)
        table = interval_frame(ends, doubts, self._family, method)
        table.insert(0, "n", counts)
        if second is not None:
            table.attrs["scale"] = wording.contrast_scale(self._family)
        return table

    def summary(self, method: Method = "exact") -> Summary:
        """A table to print or to show in a notebook. It marks each end that `bound` has set."""
        with self._lock:
            table, doubts = self._term_table(method, details=True)
            facts, clusters = self._family._facts, self._rows().clusters()
            size = counted(self.n, "row")
            if clusters is not None:
                size += f" in {counted(len(clusters.starts), 'cluster')}"
            heading = (
                self.formula,
                f"{wording.family_name(self._family)}, {size}{self._bound_text(' ')}",
                f"{wording.confidence(self._delta)} anytime intervals, {METHODS[method].label}; "
                f"coefficients of the {facts.scale}",
            )
        rests_on = wording.assumption(self._family) if table["variance_assumed"].any() else None
        return Summary(
            heading, table, texts(doubts), method, facts.ratio, facts.scale, rests_on, kinds(doubts)
        )

    def __repr__(self) -> str:
        return f"<AnytimeGLM {self.formula!r}, {self._family!r}{self._bound_text('=')}, n={self.n}>"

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
                    "dismiss": list(self._judge.dismissed),
                },
                "set": copy.deepcopy(self._set),  # it is written after the lock is released
                "rows": self._rows().state(),
                "warned": list(self._judge.warned),
                "refuted": list(self._refuted),
            }

    def __setstate__(self, state: dict[str, Any]) -> None:
        try:
            options = dict(state["options"])
            bound = options.pop("bound")  # a state that lacks it must not pass for unbounded
            AnytimeGLM.__init__(self, state["formula"], state["family"], bound=bound, **options)
            rows = Rows.from_state(state["rows"], self._design)
            self._refuted = list(state["refuted"])
            saved, self._judge.warned = state["set"], list(state["warned"])
        except (AttributeError, KeyError, TypeError) as error:
            raise ValueError(f"this is not the state of an AnytimeGLM: {error}") from None
        d = len(self.terms)
        if not (
            isinstance(saved, MixtureSet)
            and saved.mle.shape == (d,)
            and all(
                array.shape == ((saved.n, d) if name == "features" else (saved.n,))
                for name, array in rows.arrays().items()
            )
        ):
            raise ValueError("the saved rows, set and formula of this AnytimeGLM do not agree")
        self._set, self._batches = saved, [rows]

    @property
    def _clustered(self) -> bool:
        return self._batches[-1].cluster is not None

    def _bound_text(self, between: str) -> str:
        return "" if self._bound is None else f", bound{between}{self._bound:g}"

    def _new_set(self) -> MixtureSet:
        dim = len(self.terms)
        space = Unbounded(dim) if self._bound is None else Ball(dim, self._bound)
        return MixtureSet(self._family, space, self._delta, prior_scale=self._prior_scale)

    def _rows(self) -> Rows:
        self._batches = [join(self._batches)]
        return self._batches[0]

    def _analyse(self, confidence_set: MixtureSet, rows: Rows, bets: Bets) -> Analysis:
        return Analysis(Fitted(confidence_set, rows, self._effect_size, bets), self._design)

    def _current(self) -> Analysis:
        if self._analysis is None:
            self._analysis = self._analyse(self._set, self._rows(), self._bets)
        return self._analysis

    def _doubts(self) -> list[Doubt]:
        refuted = [
            each for kind in self._refuted for each in doubt("drift", only=kind, method=kind)
        ]
        return self._current().doubts + refuted

    def _ask(
        self, vectors: FloatArray, method: Method, null: float | FloatArray = math.nan
    ) -> tuple[Intervals, list[Doubt]]:
        """The intervals, and the doubts that stand. `null` is NaN where nothing is tested."""
        with self._lock:
            analysis = self._current()
            found = analysis.intervals(vectors, method)
            findings = found.excludes(null)
            assumed = findings & found.variance_assumed
            doubts = analysis.unchecked(
                vectors[assumed], np.broadcast_to(null, len(vectors))[assumed]
            )
            return found, self._judge.weigh(self._doubts() + doubts, findings.any().item())

    def _term_table(self, method: Method, details: bool) -> tuple[pd.DataFrame, list[Doubt]]:
        vectors = np.eye(len(self.terms))
        index = require("pandas", "data").Index(self.terms, name="term")
        with self._lock:
            found, doubts = self._ask(vectors, method, np.where(index == "Intercept", np.nan, 0))
            table = interval_frame([found], doubts, self._family, method, details, index)
            if details:
                table["p_value"] = self._current().p_values(vectors, method, 0.0, "two-sided")
        return table, doubts

    def _mean(self, z: FloatArray) -> FloatArray:
        means, known = np.full(len(z), np.nan), ~np.isnan(z)
        means[known] = self._family.mean(z[known])
        return means


def _positive(name: str, value: float | None) -> float | None:
    if value is not None and not 0 < as_float(name, value) < math.inf:
        raise ValueError(f"{name} must be positive and finite, got {value}")
    return None if value is None else float(value)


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
