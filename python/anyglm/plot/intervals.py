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
from anyglm.serving.tracking import Tracking
from anyglm.sets.confidence_set import ConfidenceSet

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLUMNS = ("n", "estimate", "lower", "upper")
_EARLY = 0.05  # the share of the axis whose intervals may run off the picture


def interval_path(
    confidence_set: ConfidenceSet[Any] | Tracking,
    x: ArrayLike,
    X: ArrayLike,
    r: ArrayLike,
    *,
    exposure: ArrayLike | None = None,
    points: int = 200,
    action: ArrayLike | None = None,
    of: int | None = None,
) -> dict[str, FloatArray]:
    """The interval for x.theta as the rows arrive, in the form that `interval` draws.

    Args:
        confidence_set: the set, or a `Tracking`, before these rows. A copy is updated.
        x: the contrast or the arm, shape (d,).
        X, r, exposure: the rows, as for `update`; X has shape (n, d).
        points: about how many intervals to compute. A set's are closer together early on.
        action, of: for a `Tracking` with actions, each row's action, shape (n,), and the one action
            whose interval is wanted.

    Returns:
        The arrays "n", "estimate", "lower" and "upper". The ends are NaN while the set is empty.
        A `Tracking` adds "since", the value of n at its last alarm. At an alarm the rest is NaN.

    >>> import anyglm as ag
    >>> cs = ag.MixtureSet(ag.Gaussian(), ag.Ball(1, 5.0))
    >>> ag.plot.interval_path(cs, [1.0], [[1.0]] * 3, [1.0, 2.0, 3.0])["estimate"].round(6)
    array([1. , 1.5, 2. ])
    """
    if not isinstance(confidence_set, ConfidenceSet | Tracking):
        raise TypeError(
            f"confidence_set must be a set such as MixtureSet(...), got {confidence_set!r}"
        )
    order = copy.deepcopy(column_order_of(confidence_set))
    order.remember(X)
    contrast = order.vector("x", x)
    features, responses, weights = as_rows(order.array("X", X), r, exposure)
    dim, rows = confidence_set.space.dim, len(np.atleast_1d(features))
    if contrast.shape != (dim,):
        raise ValueError(f"x must have shape ({dim},), got {contrast.shape}")
    if features.ndim != 2 or rows == 0:
        raise ValueError(f"X must have shape (n, {dim}) with n at least 1, got {features.shape}")
    if actions := getattr(confidence_set, "actions", None):
        of = as_count("of", of, actions - 1, least=0)
    elif action is not None or of is not None:
        raise TypeError("action and of are for a Tracking of a PerAction")
    given = {"exposure": weights, "action": action}
    options = {name: values for name, values in given.items() if values is not None}
    # Refuse a bad row by its place in the whole batch.
    whole: Any = copy.deepcopy(confidence_set)
    whole.update(features, responses, **options)

    growing: Any = copy.deepcopy(confidence_set)
    count = min(as_count("points", points, _core.MAX_HORIZON), rows)
    steps, is_tracking = np.arange(1, count + 1), isinstance(growing, Tracking)
    ends = steps + np.floor((rows - count) * (steps / count) ** (3 - 2 * is_tracking)).astype(int)
    if is_tracking:  # look at each alarm, and just before it
        learned = _tracked_row(growing, contrast, of)[0] + np.cumsum(
            np.ones(rows) if weights is None else weights.ravel() > 0
        )
        alarms = 1 + np.searchsorted(learned, whole.changes[len(growing.changes) :])
        ends = np.union1d(ends, [*alarms, *(alarms[alarms > 1] - 1)]).astype(int)
    table, by_row = [], {name: np.resize(values, rows) for name, values in options.items()}
    for part in map(slice, [0, *ends], ends):
        more = {name: values[part] for name, values in by_row.items()}
        growing.update(features[part], responses.ravel()[part], **more)
        table.append(
            _tracked_row(growing, contrast, of) if is_tracking else _row(growing, contrast)
        )
    return dict(zip((*_COLUMNS, "since"), np.array(table, dtype=float).T, strict=False))


def _row(confidence_set: ConfidenceSet[Any], x: FloatArray) -> list[Any]:
    ends: list[Any] = [np.nan] * 2
    if not confidence_set.is_empty:
        ends = [confidence_set.lower(x), confidence_set.upper(x)]
    return [confidence_set.n, x @ confidence_set.mle, *ends]


def _tracked_row(tracking: Tracking, x: FloatArray, action: int | None) -> list[Any]:
    members = [tracking.policy] if action is None else tracking.policy.policies
    since, rows = max(tracking.changes, default=0), sum(each.confidence_set.n for each in members)
    found = _row(members[action or 0].confidence_set, x)[1:] if rows else [np.nan] * 3
    return [since + rows, *found, since]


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
            `interval_path` or `AnytimeGLM.path`. NaN leaves a gap. If it has the column since,
            a vertical line marks each alarm.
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
    n, estimate, lower, upper, since = _columns(path)
    marked = [] if truth is None else [as_float("truth", truth)]
    ax = prepare(ax)
    earlier_view = ax.get_ylim() if ax.has_data() else None
    if color is None:
        color = f"C{len(ax.collections)}" if label is None else style(label)["color"]

    text = None if label is None else plain_label(label)
    ax.plot(n, estimate, color=color, linewidth=1.3, label=text, marker="o" if len(n) == 1 else "")
    ax.plot(n, lower, n, upper, color=color, linewidth=0.6, marker="_" if len(n) == 1 else "")
    for value in marked:
        ax.axhline(value, color="0.2", linewidth=0.8, linestyle=(0, (4, 3)))

    for alarm in np.unique(since[since > 0]):
        ax.axvline(alarm, color="0.2", linewidth=0.8, linestyle=(0, (1, 2)))

    position = np.log(np.maximum(n, 1)) if log else n
    later = position >= position.min() + _EARLY * np.ptp(position)
    if (settled := later & (n - since >= _EARLY * np.ptp(n))).any() and since.any():
        later = settled
    _fit_view(
        ax, np.concatenate([lower[later], upper[later], estimate[later], marked]), earlier_view
    )
    # An infinite end is drawn far outside the view.
    bottom, top = view = ax.get_ylim()
    far = 100 * (top - bottom)
    ends = np.nan_to_num([lower, upper], nan=np.nan, neginf=bottom - far, posinf=top + far)
    ax.fill_between(n, ends[0], ends[1], color=color, alpha=0.15, linewidth=0)
    ax.set_ylim(view)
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
    columns.append(
        as_array("since", path["since"]) if "since" in path else np.zeros_like(columns[0])
    )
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
