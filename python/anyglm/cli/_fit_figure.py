"""The picture of `anyglm fit --plot`."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from anyglm._base.arguments import FloatArray
from anyglm._base.extras import require
from anyglm._base.text import printable
from anyglm.cli import _running
from anyglm.inference import wording
from anyglm.inference.regression.analysis import METHODS, Method
from anyglm.inference.regression.comparison import Side
from anyglm.inference.regression.model import AnytimeGLM

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_PANELS = 9
_LONGEST_LABEL = 60
_COLOUR = "#0072B2"
_PLAIN_TEXT = {"text.parse_math": False, "text.usetex": False}


def save_figure(
    path: str,
    model: AnytimeGLM,
    method: Method,
    contrasts: Mapping[str, tuple[Side, Side]],
    at: Mapping[str, Any],
) -> None:
    """Draw every term's interval, and below it the contrasts (or else the terms) over time."""
    table = model.conf_int(method, details=True)
    effects = [term for term in model.terms if term != "Intercept"] or model.terms
    if contrasts:
        paths = {
            label: model.path(*pair, at=at, method=method) for label, pair in contrasts.items()
        }
    elif len(effects) <= _MOST_PANELS:
        paths = {term: model.path(term, method=method) for term in effects}
    else:
        paths = {}

    across = min(len(paths), 3) or 1
    heights = [min(1.3 + 0.25 * len(table), 60), *[2.6] * math.ceil(len(paths) / across)]
    with require("matplotlib", "plot").rc_context(_PLAIN_TEXT):
        figure: Figure = require("matplotlib.figure", "plot").Figure(
            figsize=(max(7.0, 3.6 * across), sum(heights) + 0.6), layout="constrained"
        )
        figure.suptitle(
            f"{_label(model.formula)}\n{wording.confidence(model.delta)} anytime intervals, "
            + METHODS[method].label
        )
        grid = figure.add_gridspec(len(heights), across, height_ratios=heights)
        _draw_terms(figure.add_subfigure(grid[0, :]).add_subplot(), table)
        for panel, (label, history) in enumerate(paths.items()):
            cell = figure.add_subfigure(grid[1 + panel // across, panel % across])
            _draw_path(cell.add_subplot(), label, history)
        _running.save_figure(figure, path, dpi=150)


def _draw_terms(axes: Axes, table: pd.DataFrame) -> None:
    rows = np.arange(len(table))
    axes.axvline(0, color="0.4", linewidth=0.8)
    # An estimate beside an infinite end may be far out, and mean nothing.
    ends = table[["lower", "upper"]].to_numpy()
    estimates = table["estimate"].where(np.isfinite(ends).all(axis=1))
    drawn = ends.clip(*_view(ends))
    axes.hlines(rows, *drawn.T, color=_COLOUR)
    axes.plot(estimates, rows, "o", color=_COLOUR)
    for side, (end, marker) in enumerate((("lower", "<"), ("upper", ">"))):
        flagged = table[f"{end}_set_by_bound"].to_numpy() | np.isinf(ends[:, side])
        if flagged.any():
            axes.plot(drawn[flagged, side], rows[flagged], marker, color="#D55E00")
            axes.set_title("A triangle marks an end that the data do not set", fontsize="small")
    axes.set_yticks(rows, [_label(term) for term in table.index])
    axes.set(xlabel=f"coefficient of the {table.attrs['scale']}", ylim=(len(table) - 0.5, -0.5))


def _draw_path(axes: Axes, label: str, path: pd.DataFrame) -> None:
    axes.axhline(0, color="0.4", linewidth=0.8)
    # The first intervals are very wide, and would flatten the later ones.
    ends = path[["lower", "upper"]].to_numpy()
    low, high = _view(ends[len(path) // 5 :])
    band = ends.clip(2 * low - high, 2 * high - low).T
    axes.fill_between(path["n"], *band, color=_COLOUR, alpha=0.2, linewidth=0)
    axes.plot(path["n"], path["estimate"], ".-", color=_COLOUR, markersize=3)
    axes.set_title(_label(label), fontsize="medium")
    axes.set(xlabel="rows", ylabel=path.attrs["scale"])
    axes.locator_params(axis="x", integer=True, nbins=5)
    axes.set_ylim(low, high)


def _view(ends: FloatArray) -> tuple[float, float]:
    """A range around 0 and the finite ends."""
    finite = np.append(ends[np.isfinite(ends)], 0.0)
    margin = np.ptp(finite) / 10 or 1.0
    return finite.min() - margin, finite.max() + margin


def _label(text: str) -> str:
    text = printable(text)
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 3] + "..."
