"""The picture of `anyglm reproduce`: regret above and final sets below, a column for each S."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from anyglm import plot
from anyglm.cli._benchmark import Benchmark
from anyglm.cli._running import new_figure
from anyglm.simulation.run import simulate
from anyglm.studies import Study

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_PANEL_INCHES = 2.75
_LEGEND_COLUMNS = 7


class Column(NamedTuple):
    benchmark: Benchmark
    policies: dict[str, Any]
    study: Study


def draw_figure(columns: list[Column]) -> Figure:
    if len(columns) == 1:
        figure = new_figure(6.4, 4.0)
        benchmark, _, study = columns[0]
        title = f"$d = {benchmark.dim}$, $S = {benchmark.radius:g}$"
        plot.regret(study, figure.add_subplot()).set_title(title)
        return figure

    has_sets = any(_with_sets(column.study) for column in columns)
    rows = 1 + has_sets
    figure = new_figure(_PANEL_INCHES * len(columns), _PANEL_INCHES * rows + 1.0)
    grid = figure.subplots(rows, len(columns), squeeze=False)
    _draw_regret(columns, list(grid[0]))
    if has_sets:
        for column, ax in zip(columns, grid[1], strict=True):
            _draw_sets(column, ax)
    for ax in grid.flat:
        ax.tick_params(labelsize="small")
    for ax in grid[:, 1:].flat:
        ax.set_ylabel("")

    entries = {
        label: handle
        for ax in grid[:, 0]
        for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    figure.legend(
        entries.values(),
        entries.keys(),
        loc="outside lower center",
        ncols=math.ceil(len(entries) / math.ceil(len(entries) / _LEGEND_COLUMNS)),
        frameon=False,
        handlelength=2.8,
        borderpad=0.8,
    )
    return figure


def _draw_regret(columns: list[Column], axes: list[Axes]) -> None:
    from matplotlib.ticker import LogLocator

    for column, ax in zip(columns, axes, strict=True):
        plot.regret(column.study, ax, scale="log", legend=False)
        ax.set_title(f"$S = {column.benchmark.radius:g}$")
        ax.locator_params(axis="x", nbins=2)
    limits = np.array([ax.get_ylim() for ax in axes])
    if all(ax.get_yscale() == "log" for ax in axes):
        for ax in axes[1:]:
            ax.sharey(axes[0])
            ax.tick_params(labelleft=False)
        axes[0].set_ylim(limits.min(), limits.max())
        if limits.max() > 1000 * limits.min():
            axes[0].yaxis.set_major_locator(LogLocator())


def _with_sets(study: Study) -> list[str]:
    return [name for name in study.names if not np.isnan(study.covered[name][0])]


def _draw_sets(column: Column, ax: Axes) -> None:
    """A study keeps no policies, so its first repeat is played again."""
    benchmark, policies, study = column
    runs = {
        name: simulate(policies[name], benchmark.bandit(), study.horizon, study.seed)
        for name in _with_sets(study)
    }
    if runs:
        # The one-pass rivals' ellipsoids can fill the whole ball, and would dwarf the rest.
        focus = [name for name in runs if hasattr(policies[name], "confidence_set")]
        plot.confidence_sets(runs, ax, focus=focus or None, legend=False)
        ax.set_ylabel(f"final sets of one run\n{ax.get_ylabel()}")
