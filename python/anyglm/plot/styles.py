"""One look for each policy, and for the axes."""

from __future__ import annotations

import itertools
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from anyglm._base.extras import require
from anyglm._base.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Styles: TypeAlias = Mapping[str, Mapping[str, Any]]

# Colours of Okabe and Ito and of Paul Tol. The dashes tell curves apart in grey print, and where
# they coincide: ours are solid, rivals with a set dashed, and rivals without one dotted.
_SOLID, _DASHED, _DASH_DOT, _DOTTED = "-", (0, (4, 1.6)), (0, (5, 1.5, 1, 1.5)), (0, (1, 1.3))
_KNOWN = {
    "ofuglb": ("#0072B2", _SOLID),
    "ofuglbe": ("#56B4E9", _SOLID),
    "ofumix": ("#D55E00", _SOLID),
    "sievedmix": ("#CC0033", _SOLID),
    "ofulogplus": ("#E69F00", _DASHED),
    "emk": ("#009E73", _DASHED),
    "emkbias": ("#999933", _DASH_DOT),
    "ecolog": ("#AA4499", _DASHED),
    "ecologpublished": ("#AA4499", _DASH_DOT),
    "gloc": ("#44AA99", _DASHED),
    "glocpublished": ("#44AA99", _DASH_DOT),
    "ol2m": ("#6699CC", _DASHED),
    "ol2mpublished": ("#6699CC", _DASH_DOT),
    "logisticucb1": ("#997700", _DASHED),
    "logisticucb1published": ("#997700", _DASH_DOT),
    "discountedthompson": ("#004488", _DOTTED),
    "rsglincb": ("#882255", _DASH_DOT),
    "rsglincbtuned": ("#777777", _DASH_DOT),
    "glmucb": ("#8C510A", _DASHED),
    "oful": ("#332288", _DASHED),
    "glbomd": ("#CC6677", _DASHED),
    "glbomdtuned": ("#EE99AA", _DASH_DOT),
    "thompson": ("#000000", _DOTTED),
    "evill": ("#117733", _DOTTED),
    "greedy": ("#EE3377", _DOTTED),
    "uniform": ("#999999", _DOTTED),
}
_SPARE_COLOURS = ("#6F4C9B", "#44AA99", "#EE3377", "#DDAA33", "#555555", "#A50026", "#88BB22")
_spare = itertools.cycle(
    (colour, dashes) for dashes in (_SOLID, _DASHED, _DOTTED) for colour in _SPARE_COLOURS
)
_assigned: dict[str, tuple[str, Any]] = {}


def style(name: str) -> dict[str, Any]:
    """The `color` and `linestyle` of a policy, as keywords for matplotlib's `plot`.

    A built-in policy's name, in any case and punctuation, has a fixed style. Any other name takes
    the next spare one when first drawn, and keeps it in all later pictures of the process.

    >>> style("OFUGLB-e") == style("OFUGLBe") != style("OFUGLB")
    True
    """
    key = re.sub(r"[\s()_-]", "", name.lower().replace("+", "plus"))
    if key not in _KNOWN and name not in _assigned:
        _assigned.setdefault(name, next(_spare))
    colour, dashes = _KNOWN.get(key) or _assigned[name]
    return {"color": colour, "linestyle": dashes}


def line_keywords(name: str, styles: Styles | None) -> dict[str, Any]:
    from matplotlib.cbook import normalize_kwargs
    from matplotlib.lines import Line2D

    chosen = normalize_kwargs(dict((styles or {}).get(name, {})), Line2D)
    return {**style(name), "linewidth": 1.5, "label": plain_label(name), **chosen}


def plain_label(text: str) -> str:
    """Dollar signs would start mathtext, and a leading underscore would hide the label."""
    settings = require("matplotlib", "plot").rcParams
    text = printable(text)
    if settings["text.parse_math"] or settings["text.usetex"]:
        text = text.replace("$", r"\$")
    return " " + text if text.startswith("_") or not text else text


def prepare(ax: Axes | None) -> Axes:
    """The given axes, or those of a new figure, without the top and right frame."""
    axes_type = require("matplotlib.axes", "plot").Axes
    if ax is None:
        pyplot = require("matplotlib.pyplot", "plot")
        ax = pyplot.subplots(figsize=(6.4, 4.0), layout="constrained")[1]
    if not isinstance(ax, axes_type):
        raise TypeError(f"ax must be one matplotlib Axes, got a {type(ax).__name__}")
    axes: Axes = ax
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def add_legend(ax: Axes) -> None:
    """Beside the axes, where it hides nothing."""
    ax.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize="small")


def grouped_digits(value: float, _position: object = None) -> str:
    """A tick's label."""
    return f"{value:,.10g}" if abs(value) < 1e7 else f"{value:.3g}"
