"""An experiment's intervals against its blocks."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from anyglm._base.extras import require
from anyglm.plot.intervals import interval
from anyglm.plot.styles import plain_label

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_LONGEST_TICK = 20


def draw_blocks(
    paths: Mapping[str, pd.DataFrame], name: str, ax: Axes | None, *, percent: bool
) -> Axes:
    """One band for each treatment's path. The paths have the same blocks."""
    labels = [str(label) for label in next(iter(paths.values()))["block"]]
    if not labels:
        raise ValueError("there is nothing to draw before the first block")
    for position, (arm, path) in enumerate(paths.items()):
        ends = path[["estimate", "lower", "upper"]].replace(np.inf, np.nan)
        numbered = ends.assign(n=np.arange(len(labels)))
        ax = interval(numbered, ax, truth=0.0, label=arm, color=f"C{position}")
    assert ax is not None

    def tick(value: float, _position: object) -> str:
        known = value == round(value) and 0 <= value < len(labels)
        return plain_label(labels[round(value)][:_LONGEST_TICK]) if known else ""

    ax.xaxis.set_major_formatter(tick)
    if percent:
        ax.yaxis.set_major_formatter(require("matplotlib.ticker", "plot").PercentFormatter(1))
    ax.set(xlabel="block", ylabel=plain_label(name))
    return ax
