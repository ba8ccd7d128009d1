"""A leaderboard's scores and intervals of ranks."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from anyglm._base.extras import require
from anyglm.plot.styles import plain_label, prepare

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_LONGEST_NAME = 32
_BARS = {"exact": (0.7, "#BBD7EA"), "asymptotic": (0.3, "#0072B2")}  # height and colour


def figure_size(rows: int) -> tuple[float, float]:
    """In inches. Past 300 rows the names overlap instead."""
    return 7.5, 1.5 + 0.2 * min(rows, 300)


def draw_ranks(table: pd.DataFrame, ax: Axes | None) -> Axes:
    """A bar for each method in each row of a summary's table, with the scores on the right."""
    if table.empty:
        raise ValueError("there is nothing to draw before the first item")
    is_new = ax is None
    ax = prepare(ax)
    if is_new:
        require("matplotlib.pyplot", "plot").gcf().set_size_inches(figure_size(len(table)))
    rows = np.arange(len(table))
    for method, (height, colour) in _BARS.items():
        best, worst = table[f"{method}_best"], table[f"{method}_worst"]
        ax.barh(rows, worst - best + 0.8, height, left=best - 0.4, color=colour, label=method)
    ax.plot(rows + 1, rows, "o", color="black", markersize=3.5, label="by score")
    ax.set_yticks(rows, [plain_label(str(name)[:_LONGEST_NAME]) for name in table.index])
    ax.set(xlabel="rank", xlim=(0.4, None), ylim=(len(table) - 0.4, -0.6))
    ax.xaxis.set_major_locator(require("matplotlib.ticker", "plot").MaxNLocator(integer=True))
    scores = ax.secondary_yaxis("right")
    scores.set_yticks(rows, [f"{score:.2f}" for score in table["score"]])
    scores.set_ylabel("score")
    for axes in (ax, scores):
        axes.tick_params(axis="y", length=0, labelsize="small")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
    return ax
