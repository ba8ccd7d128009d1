"""Confidence sets in two dimensions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from anyglm._base.arguments import FloatArray, as_array
from anyglm.plot.outlines import (
    ellipse_outline,
    endless_outline,
    endless_view,
    intersection,
    is_endless,
    set_outline,
    space_outline,
)
from anyglm.plot.styles import Styles, add_legend, line_keywords, prepare
from anyglm.sets.confidence_set import ConfidenceSet
from anyglm.simulation.run import Run
from anyglm.spaces import Space

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_SQUASHED = 10  # beyond this ratio of its sides, a view without a bound is not square
_MOST_TINTED = 3  # more tints mix to the grey of the outside


def confidence_sets(
    sets: Any,
    ax: Axes | None = None,
    *,
    theta: ArrayLike | None = None,
    focus: Iterable[str] | None = None,
    styles: Styles | None = None,
    legend: bool = True,
) -> Axes:
    """Draw the outlines of two-dimensional sets, with what lies outside the space in grey.

    Args:
        sets: a confidence set, a policy that has one or a `Run` of such a policy; or a dict from
            names to these. A rival's ellipsoid is cut by the space, as the other sets are. An
            empty set appears only in the legend, and an unbounded one runs off the picture.
        ax: the axes to draw on; by default a new figure's.
        theta: a parameter to mark, shape (2,); by default the runs' true one, at their end.
        focus: the names of the sets that the view must hold whole; by default all.
        styles: for any name, keywords of matplotlib's `plot` that replace those of `style`.
        legend: whether to add one.

    >>> import anyglm as ag
    >>> from matplotlib.figure import Figure
    >>> cs = ag.MixtureSet(ag.Bernoulli(), ag.Ball(2, 6.0))
    >>> cs.update([[1.0, 0.0], [0.0, 1.0]], [30, 80], exposure=100)
    >>> ag.plot.confidence_sets(cs, Figure().add_subplot()).get_legend_handles_labels()[1]
    ['MixtureSet']
    """
    if not isinstance(sets, Mapping):
        listed = sets if isinstance(sets, list | tuple) else [sets]
        sets = {type(_unwrapped(item)).__name__: item for item in listed}
        if len(sets) < len(listed):
            raise ValueError("two of the sets are of one class: name them in a dict")
    if not sets:
        raise ValueError("sets is empty: at least one set is needed")
    owners = {str(name): _owner(name, _unwrapped(item)) for name, item in sets.items()}
    endless = [n for n, o in owners.items() if isinstance(o, ConfidenceSet) and is_endless(o)]
    shapes = {n: endless_view(o) if n in endless else _outline(o) for n, o in owners.items()}
    marks = _marks(sets, theta)
    framed = list(shapes if focus is None else [focus] if isinstance(focus, str) else focus)
    for name in framed:
        if name not in shapes:
            raise ValueError(f"focus names {name!r}, but the sets are {list(shapes)}")
    ax = prepare(ax)

    spaces = {owner.space for owner in owners.values()}
    borders = [space_outline(space) for space in spaces if space.radius < np.inf]
    shown = np.concatenate([marks, *(shapes[name] for name in framed)])
    if len(shown) == len(marks):
        shown = np.concatenate([marks, *(borders or shapes.values())])
    corners = _frame(ax, shown, any_units=not borders)
    for name, outline in shapes.items():
        if name in endless:
            reach = 2 * np.abs(corners - outline[0]).max(axis=0)
            outline = endless_outline(owners[name], outline[0], reach)
        keywords = line_keywords(name, styles)
        if len(outline) == 0:
            keywords["label"] += " (empty)"
        (line,) = ax.plot(*_closed(outline).T, **keywords)
        if len(shapes) <= _MOST_TINTED:
            ax.fill(*outline.T, color=line.get_color(), alpha=0.08, linewidth=0)
    if len(marks):
        ax.plot(*marks.T, "k*", markersize=8, markeredgewidth=0, label=r"$\theta^\star$", zorder=3)

    for border in borders:
        _draw_space(ax, border, shade=len(spaces) == 1)
    ax.set(xlabel=r"$\theta_1$", ylabel=r"$\theta_2$")
    if legend:
        add_legend(ax)
    return ax


def _unwrapped(item: Any) -> Any:
    return item.policy if isinstance(item, Run) else item


def _owner(name: object, item: Any) -> Any:
    owner = getattr(item, "confidence_set", item)
    if not isinstance(owner, ConfidenceSet) and not hasattr(owner, "ellipsoid"):
        raise TypeError(f"{name!r} has none of anyglm's confidence sets: it is {item!r}")
    space: Space = owner.space
    if space.dim != 2:
        raise ValueError(f"only a set of dimension 2 can be drawn, but {name!r} has {space.dim}")
    return owner


def _outline(owner: Any) -> FloatArray:
    if isinstance(owner, ConfidenceSet):
        return set_outline(owner)
    ellipsoid = owner.ellipsoid
    ellipse = ellipse_outline(ellipsoid.centre, ellipsoid.matrix, ellipsoid.radius)
    return intersection(ellipse, space_outline(owner.space))


def _marks(sets: Mapping[Any, Any], theta: ArrayLike | None) -> FloatArray:
    if theta is None:
        truths = {tuple(np.atleast_2d(r.theta)[-1]) for r in sets.values() if isinstance(r, Run)}
        return np.array(sorted(truths)).reshape(-1, 2)
    point = as_array("theta", theta)
    if point.shape != (2,) or not np.isfinite(point).all():
        raise ValueError(f"theta must be two finite numbers, got {point}")
    return point[None]


def _closed(polygon: FloatArray) -> FloatArray:
    return np.concatenate([polygon, polygon[:1]])


def _frame(ax: Axes, points: FloatArray, any_units: bool) -> FloatArray:
    """Fits the view to the points, with one scale on both axes as a rule. Returns its corners."""
    low, high = points.min(axis=0), points.max(axis=0)
    reach = 0.55 * (high - low)
    square = not (any_units and 0 < _MOST_SQUASHED * reach.min() < reach.max())
    corners: FloatArray = (low + high) / 2 + np.array([[-1], [1]]) * (
        (reach.max() or 1.0) if square else reach
    )
    ax.set(xlim=corners[:, 0], ylim=corners[:, 1], aspect="equal" if square else "auto")
    ax.locator_params(nbins=5, steps=[1, 2, 5, 10])
    return corners


def _draw_space(ax: Axes, border: FloatArray, shade: bool) -> None:
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    ax.plot(*_closed(border).T, color="0.7", linewidth=0.7, zorder=0.6)
    if shade:  # a far larger square, with the space as a hole
        far = 10 * np.abs([*border.ravel(), *ax.get_xlim(), *ax.get_ylim()]).max()
        square = far * np.array([[1.0, 1.0], [1.0, -1.0], [-1.0, -1.0], [-1.0, 1.0]])
        rings = (Path(_closed(ring), closed=True) for ring in (square, border))
        outside = Path.make_compound_path(*rings)
        ax.add_artist(PathPatch(outside, facecolor="0.94", linewidth=0, zorder=0.5))
