"""An interval over time."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from anyglm import _core
from anyglm._base.arguments import FloatArray, as_array, as_count, as_float, as_rows
from anyglm._base.column_order import column_order_of
from anyglm.plot.styles import add_legend, grouped_digits, plain_label, prepare, style
from anyglm.sets.confidence_set import ConfidenceSet

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLUMNS = ("n", "estimate", "lower", "upper")
_EARLY = 0.05  # the share of the axis whose intervals may run off the picture


def interval_path(
    confidence_set: ConfidenceSet[Any],
    x: ArrayLike,
    X: ArrayLike,
    r: ArrayLike,
    *,
    exposure: ArrayLike | None = None,
    points: int = 200,
) -> dict[str, FloatArray]:
    """The interval for x.theta as the rows arrive, in the form that `interval` draws.

    Args:
        confidence_set: the set before these rows. A copy is updated.
        x: the contrast, shape (d,).
        X, r, exposure: the rows, as for `update`; X has shape (n, d).
        points: about how many intervals to compute. They are closer together early on.

    Returns:
        The arrays "n", "estimate", "lower" and "upper". The ends are NaN while the set is empty.

    >>> import anyglm as ag
    >>> cs = ag.MixtureSet(ag.Gaussian(), ag.Ball(1, 5.0))
    >>> ag.plot.interval_path(cs, [1.0], [[1.0]] * 3, [1.0, 2.0, 3.0])["estimate"].round(6)
    array([1. , 1.5, 2. ])
    """
    if not isinstance(confidence_set, ConfidenceSet):
        raise TypeError(
            f"confidence_set must be a set such as MixtureSet(...), got {confidence_set!r}"
        )
    order = copy.deepcopy(column_order_of(confidence_set))
    order.remember(X)
    contrast = order.array("x", x)
    features, responses, weights = as_rows(order.array("X", X), r, exposure)
    dim = confidence_set.space.dim
    if contrast.shape != (dim,):
        raise ValueError(f"x must have shape ({dim},), got {contrast.shape}")
    if features.ndim != 2 or len(features) == 0:
        raise ValueError(f"X must have shape (n, {dim}) with n at least 1, got {features.shape}")
    count = min(as_count("points", points, _core.MAX_HORIZON), len(features))
    # Refuse a bad row by its place in the whole batch.
    copy.deepcopy(confidence_set).update(features, responses, exposure=weights)

    steps = np.arange(1, count + 1)
    ends = steps + np.floor((len(features) - count) * (steps / count) ** 3).astype(int)
    growing, table = copy.deepcopy(confidence_set), []
    for rows in map(slice, [0, *ends], ends):
        part = None if weights is None else weights.ravel()[rows]
        growing.update(features[rows], responses.ravel()[rows], exposure=part)
        bounds = [np.nan] * 2
        if not growing.is_empty:
            bounds = [growing.lower(contrast), growing.upper(contrast)]
        table.append([growing.n, contrast @ growing.mle, *bounds])
    return dict(zip(_COLUMNS, np.array(table).T, strict=True))


def interval(
    path: Any,
    ax: Axes | None = None,
    *,
    truth: float | None = None,
    label: str | None = None,
    color: Any = None,
    log: bool = False,
) -> Axes:
    """Draw an estimate and its interval against the rows seen. Call it again to add another.

    The first intervals span the whole space, so the view is fitted to the later ones.

    Args:
        path: a DataFrame or dict with the columns n, estimate, lower and upper, as from
            `interval_path` or `AnytimeGLM.path`. NaN leaves a gap.
        ax: the axes to draw on; by default a new figure's.
        truth: a value to mark with a line, such as the true one or the null.
        label: the name in the legend.
        color: by default the label's, from `style`.
        log: whether the axis of rows is logarithmic.

    >>> import anyglm as ag
    >>> from matplotlib.figure import Figure
    >>> path = {"n": [10, 20], "estimate": [1, 0.9], "lower": [0, 0.4], "upper": [2, 1.4]}
    >>> ag.plot.interval(path, Figure().add_subplot(), truth=1.0).get_xlabel()
    'rows'
    """
    n, estimate, lower, upper = _columns(path)
    marked = [] if truth is None else [as_float("truth", truth)]
    ax = prepare(ax)
    earlier_view = ax.get_ylim() if ax.has_data() else None
    if color is None:
        color = f"C{len(ax.collections)}" if label is None else style(label)["color"]

    text = None if label is None else plain_label(label)
    ax.plot(n, estimate, color=color, linewidth=1.3, label=text, marker="o" if len(n) == 1 else "")
    ax.fill_between(n, lower, upper, color=color, alpha=0.15, linewidth=0)
    ax.plot(n, lower, n, upper, color=color, linewidth=0.6, marker="_" if len(n) == 1 else "")
    for value in marked:
        ax.axhline(value, color="0.2", linewidth=0.8, linestyle=(0, (4, 3)))

    position = np.log(np.maximum(n, 1)) if log else n
    later = position >= position.min() + _EARLY * np.ptp(position)
    _fit_view(
        ax, np.concatenate([lower[later], upper[later], estimate[later], marked]), earlier_view
    )
    if log:
        ax.set_xscale("log")
    else:
        ax.locator_params(axis="x", nbins=5, integer=True, steps=[1, 2, 2.5, 5, 10])
    ax.xaxis.set_major_formatter(grouped_digits)
    ax.margins(x=0)
    ax.set(xlabel="rows", ylabel="estimate and interval")
    if label is not None:
        add_legend(ax)
    return ax


def _columns(path: Any) -> list[FloatArray]:
    if not hasattr(path, "keys"):
        raise TypeError(f"path must be a DataFrame or a dict, got a {type(path).__name__}")
    missing = [name for name in _COLUMNS if name not in path]
    if missing:
        raise ValueError(f"path needs the columns {', '.join(_COLUMNS)}, but lacks {missing}")
    columns = [as_array(name, path[name]) for name in _COLUMNS]
    shapes = [column.shape for column in columns]
    if len(set(shapes)) > 1 or columns[0].ndim != 1 or len(columns[0]) == 0:
        raise ValueError(f"path's columns must be vectors of one length, not 0; got {shapes}")
    if not np.isfinite(columns[0]).all():
        raise ValueError("path's column n must be finite")
    order = np.argsort(columns[0], kind="stable")
    return [column[order] for column in columns]


def _fit_view(ax: Axes, values: FloatArray, earlier: tuple[float, float] | None) -> None:
    values = values[np.isfinite(values)]
    if len(values) == 0 or np.ptp(values) == 0:
        return
    margin = np.ptp(values) / 15
    limits = [values.min() - margin, values.max() + margin, *(earlier or ())]
    ax.set_ylim(min(limits), max(limits))
