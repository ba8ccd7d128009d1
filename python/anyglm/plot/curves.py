"""Regret curves."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

import numpy as np

from anyglm._base.arguments import FloatArray, expect
from anyglm.plot.styles import Styles, add_legend, grouped_digits, line_keywords, prepare
from anyglm.studies import Study

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WIDEST_LINEAR_RATIO = 8
_LOG_FLOOR = 1 / 4  # of the least final regret: the first few rounds would take half the axis


def regret(
    study: Study,
    ax: Axes | None = None,
    *,
    policies: Iterable[str] | None = None,
    band: Literal["error", "runs"] | None = "error",
    scale: Literal["auto", "linear", "log"] = "auto",
    styles: Styles | None = None,
    legend: bool = True,
) -> Axes:
    """Draw each policy's mean cumulative regret over its finished runs.

    Args:
        study: the result of `compare`.
        ax: the axes to draw on; by default a new figure's.
        policies: the names to draw; by default all.
        band: "error" is two standard errors either side of the mean; "runs" holds the middle 80%
            of the runs at each round.
        scale: of the regret axis. "auto" is logarithmic if one policy ends with over 8 times
            another's regret, so that one with linear regret does not flatten the rest.
        styles: for any name, keywords of matplotlib's `plot` that replace those of `style`.
        legend: whether to add one.

    >>> import anyglm as ag
    >>> from matplotlib.figure import Figure
    >>> bandit = ag.Bandit(ag.Bernoulli(), [3.0, 4.0], ag.RandomArms(10))
    >>> study = ag.compare([ag.OFUMix(ag.Bernoulli(), ag.Ball(2, 6.0))], bandit, 100, seed=0)
    >>> ag.plot.regret(study, Figure().add_subplot()).get_xlabel()
    'round'
    """
    expect("study", study, Study, "the result of compare")
    if band not in ("error", "runs", None):
        raise ValueError(f"band must be 'error', 'runs' or None, got {band!r}")
    if scale not in ("auto", "linear", "log"):
        raise ValueError(f"scale must be 'auto', 'linear' or 'log', got {scale!r}")
    curves = _finished_runs(study, policies)
    ax = prepare(ax)

    rounds = np.append(0, study.rounds)
    finals = []
    for name, runs in curves.items():
        runs = np.pad(runs, ((0, 0), (1, 0)))
        mean = runs.mean(axis=0)
        (line,) = ax.plot(rounds, mean, **line_keywords(name, styles))
        if band is not None and len(runs) > 1:
            low, high = _band(runs, band)
            ax.fill_between(rounds, low, high, color=line.get_color(), alpha=0.12, linewidth=0)
        finals.append(float(mean[-1]))

    positive = [final for final in finals if 0 < final < np.inf]
    is_wide = bool(positive) and max(positive) > _WIDEST_LINEAR_RATIO * min(positive)
    if positive and (scale == "log" or (scale == "auto" and is_wide)):
        _use_log_scale(ax, min(positive), max(positive), has_zero=0 in finals)
    else:
        ax.set_ylim(bottom=0, auto=None)
    ax.yaxis.set_major_formatter(grouped_digits)
    ax.xaxis.set_major_formatter(grouped_digits)
    ax.locator_params(axis="x", nbins=5, integer=True, steps=[1, 2, 2.5, 5, 10])
    note = "" if ax.get_yscale() == "linear" else " (log scale)"
    ax.set(xlim=(0, study.horizon), xlabel="round", ylabel=f"cumulative regret{note}")
    ax.grid(axis="y", color="0.92", linewidth=0.6)
    ax.set_axisbelow(True)
    if legend:
        add_legend(ax)
    return ax


def _finished_runs(study: Study, policies: Iterable[str] | None) -> dict[str, FloatArray]:
    if isinstance(policies, str):
        policies = [policies]
    curves = {}
    for name in study.names if policies is None else policies:
        if name not in study.regret:
            raise ValueError(f"the study has no policy {name!r}; it has {study.names}")
        finished = ~np.isnan(study.regret[name][:, -1])
        if finished.any():
            curves[name] = study.regret[name][finished]
    if not curves:
        raise ValueError("there is no finished run to draw")
    return curves


def _band(runs: FloatArray, kind: str) -> tuple[FloatArray, FloatArray]:
    if kind == "runs":
        low, high = np.quantile(runs, [0.1, 0.9], axis=0)
        return low, high
    mean, error = runs.mean(axis=0), runs.std(axis=0, ddof=1) / np.sqrt(len(runs))
    return np.maximum(mean - 2 * error, 0), mean + 2 * error


def _use_log_scale(ax: Axes, least: float, greatest: float, has_zero: bool) -> None:
    from matplotlib.ticker import LogLocator, NullFormatter

    if has_zero:  # linear near 0, so that a policy without regret stays in view
        ax.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(least)))
        ax.set_ylim(0, 1.6 * greatest)
        return
    ax.set_yscale("log")
    ax.set_ylim(_LOG_FLOOR * least, 1.6 * greatest)
    if greatest < 30 * least:
        ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    ax.yaxis.set_minor_formatter(NullFormatter())
