"""The table that sums up a study."""

import html
import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

import numpy as np

from anyglm._base.arguments import FloatArray
from anyglm._base.extras import require
from anyglm._base.text import align, printable

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class PolicySummary:
    """One policy's figures over its finished runs. One that they do not define is NaN.

    Attributes:
        regret: the mean final regret.
        regret_se: its standard error.
        difference: the mean excess over the best policy's regret in the same repeats.
        difference_se: its standard error. Pairing removes the luck that the two share.
        coverage: the share of runs in which the policy's set never lost theta.
        seconds_per_round: processor time, with the bandit and the coverage check.
        runs: how many runs finished.
        failed: how many did not.

    >>> import anyglm as ag
    >>> bandit = ag.Bandit(ag.Gaussian(), [1.0], arms=[[1.0]])
    >>> study = ag.compare([ag.OFUGLB(ag.Gaussian(), ag.Ball(1, 2.0))], bandit, 10, 3, seed=0)
    >>> row = study.summary()["OFUGLB"]
    >>> row.regret, row.coverage, row.runs
    (0.0, 1.0, 3)
    """

    regret: float
    regret_se: float
    difference: float
    difference_se: float
    coverage: float
    seconds_per_round: float
    runs: int
    failed: int


class StudySummary(Mapping[str, PolicySummary]):
    """Each policy's `PolicySummary` by name. It prints as a table.

    Attributes:
        best: the policy with the least mean regret, among those that finished the most runs.
            None if no run finished.
        median_stop: for each search, the median of `Study.stopped_at` over its finished runs.
        measures: the mean of each of `Study.measures`, as ``measures[measure][policy]``.

    >>> import anyglm as ag
    >>> bandit = ag.Bandit(ag.Gaussian(), [1.0], arms=[[1.0]])
    >>> ag.compare([ag.OFUGLB(ag.Gaussian(), ag.Ball(1, 2.0))], bandit, 10, 3).summary().best
    'OFUGLB'
    """

    def __init__(
        self,
        regret: Mapping[str, FloatArray],
        covered: Mapping[str, FloatArray],
        seconds_per_round: Mapping[str, FloatArray],
        stopped_at: Mapping[str, FloatArray] | None = None,
        measures: Mapping[str, Mapping[str, FloatArray]] | None = None,
    ) -> None:
        self.measures = {
            title: {name: mean_and_error(values)[0] for name, values in arrays.items()}
            for title, arrays in (measures or {}).items()
        }
        stops = (stopped_at or {}).items()
        self.median_stop = {name: float(np.nanmedian(rows)) for name, rows in stops}
        runs = {name: int(np.sum(~np.isnan(final))) for name, final in regret.items()}
        means = {name: mean_and_error(final) for name, final in regret.items()}
        finishers = [name for name in regret if runs[name]]
        self.best = min(finishers, key=lambda name: (-runs[name], means[name][0]), default=None)
        self._rows = {
            name: PolicySummary(
                *means[name],
                *mean_and_error(final - regret[name if self.best is None else self.best]),
                coverage=mean_and_error(covered[name])[0],
                seconds_per_round=mean_and_error(seconds_per_round[name])[0],
                runs=runs[name],
                failed=len(final) - runs[name],
            )
            for name, final in regret.items()
        }

    def __getitem__(self, name: str) -> PolicySummary:
        return self._rows[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def to_frame(self) -> "pd.DataFrame":
        """A DataFrame indexed by policy, with the fields of `PolicySummary` and the measures."""
        pandas = require("pandas", "data")
        frame: pd.DataFrame = pandas.DataFrame(
            [asdict(row) for row in self.values()], index=pandas.Index(list(self), name="policy")
        )
        for title, means in self.measures.items():
            frame[title] = [means[name] for name in self]
        return frame

    def __repr__(self) -> str:
        return align(self._cells())

    def _repr_html_(self) -> str:
        head, *body = self._cells()
        rows = [_html_row("th", head), *(_html_row("td", row) for row in body)]
        # The classes keep a notebook from typesetting a name with dollar signs.
        return f'<table class="tex2jax_ignore mathjax_ignore">{"".join(rows)}</table>'

    def _cells(self) -> list[list[str]]:
        table = [["policy", "regret", "s.e.", "above best", "s.e.", "coverage", "us/round"]]
        for name, row in self.items():
            paired = [figure(row.difference), figure(row.difference_se)]
            table.append(
                [
                    printable(name),
                    figure(row.regret),
                    figure(row.regret_se),
                    *(["best", ""] if name == self.best else paired),
                    percentage(row.coverage),
                    figure(1e6 * row.seconds_per_round),
                ]
            )
        more = [
            [printable(title), *(f"{means[name]:.4g}".replace("nan", "-") for name in self)]
            for title, means in self.measures.items()
        ]
        if self.median_stop:
            medians = (self.median_stop.get(name, math.nan) for name in self)
            more.append(
                ["median stop", *("never" if m == math.inf else figure(m) for m in medians)]
            )
        if any(row.failed for row in self.values()):
            more.append(["failed", *(str(row.failed) for row in self.values())])
        return [[*cells, *(column[i] for column in more)] for i, cells in enumerate(table)]


def mean_and_error(values: FloatArray) -> tuple[float, float]:
    """The mean of the values that are not NaN, and its standard error."""
    kept = values[~np.isnan(values)]
    with np.errstate(over="ignore", invalid="ignore"):
        mean = float(kept.mean()) if len(kept) else math.nan
        return mean, float(kept.std(ddof=1)) / math.sqrt(len(kept)) if len(kept) > 1 else math.nan


def figure(value: float) -> str:
    """One decimal, unless that would hide a small value or sprawl."""
    if math.isnan(value):
        return "-"
    return f"{value:,.1f}" if value == 0 or 0.095 <= abs(value) < 1e9 else f"{value:.2g}"


def percentage(share: float) -> str:
    """Never 100% unless it is."""
    return "-" if math.isnan(share) else f"{math.floor(1000 * share + 1e-9) / 10:g}%"


def _html_row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"
