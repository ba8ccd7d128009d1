"""A band on an unknown function."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

from anyglm._base.arguments import FloatArray, as_array
from anyglm.plot.styles import add_legend, prepare, style
from anyglm.sets.kernel_set import KernelSet

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DEFAULT_INPUTS = 101


def band(
    confidence_set: KernelSet,
    X: ArrayLike | None = None,
    *,
    against: ArrayLike | None = None,
    scale: Literal["link", "mean"] = "link",
    truth: Callable[[FloatArray], ArrayLike] | ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a `KernelSet`'s band and estimate along one coordinate of the input.

    Args:
        confidence_set: the set, as it is now.
        X: inputs, shape (K, p), that differ in one coordinate. If p is 1 the default is up to
            101 of the points.
        against: one input; the band is then on ``f(x) - f(against)``, as duels need.
        scale: "link" draws f, and "mean" the mean response.
        truth: the values that the band is on, shape (K,), or a function of X that gives them. They
            are on the link's scale.
        ax: the axes to draw on; by default those of a new figure.

    >>> import anyglm as ag, numpy as np
    >>> cs = ag.KernelSet(ag.Gaussian(), lambda A, B: np.exp(-abs(A - B.T)), [0.0, 0.5, 1.0], 3.0)
    >>> cs.update([0.0, 1.0], [10, 90], exposure=100)
    >>> ag.plot.band(cs, np.linspace(0, 1, 21)).get_ylabel()
    'f(x)'
    """
    if not isinstance(confidence_set, KernelSet):
        raise TypeError(f"confidence_set must be a KernelSet, got {confidence_set!r}")
    if scale not in ("link", "mean"):
        raise ValueError(f"scale must be 'link' or 'mean', got {scale!r}")
    inputs = _default_inputs(confidence_set) if X is None else _checked_inputs(confidence_set, X)
    curves = [confidence_set.estimate(inputs, against=against)]
    column = _varying_column(inputs)
    if truth is not None:
        values = as_array("truth", truth(inputs.copy()) if callable(truth) else truth).ravel()
        if len(values) != len(inputs):
            raise ValueError(f"truth has {len(values)} value(s) for {len(inputs)} inputs")
        curves.append(values)
    curves += [end(inputs, against=against) for end in (confidence_set.lower, confidence_set.upper)]
    order = np.argsort(inputs[:, column], kind="stable")
    table = np.array(curves)[:, order]
    estimate, *true, lower, upper = confidence_set.family.mean(table) if scale == "mean" else table

    ax, x, colour = prepare(ax), inputs[order, column], style("OFUMix")["color"]
    level = f"{100 * (1 - confidence_set.delta):.6g}% band"
    ax.fill_between(x, lower, upper, color=colour, alpha=0.2, linewidth=0, label=level)
    ax.plot(x, estimate, color=colour, linewidth=1.5, label="estimate")
    for values in true:
        ax.plot(x, values, color="black", linewidth=1, linestyle="--", label="truth")
    ax.set_xlabel("x" if inputs.shape[1] == 1 else f"x[{column}]")
    quantity = "f(x)" if against is None else "f(x) - f(against)"
    ax.set_ylabel(quantity if scale == "link" else f"mean response at {quantity}")
    ax.margins(x=0)
    add_legend(ax)
    return ax


def _default_inputs(confidence_set: KernelSet) -> FloatArray:
    """Only points: the kernel of a finite domain need not take other inputs."""
    points = confidence_set._rows
    if points.shape[1] != 1:
        raise ValueError(
            f"the inputs have {points.shape[1]} coordinates, so give X: inputs along one of them"
        )
    distinct = np.unique(points)
    places = np.linspace(0, len(distinct) - 1, min(len(distinct), _DEFAULT_INPUTS))
    chosen: FloatArray = distinct[places.round().astype(int), None]
    return chosen


def _checked_inputs(confidence_set: KernelSet, X: ArrayLike) -> FloatArray:
    inputs = confidence_set._column_order.array("X", X)
    if inputs.ndim != 2:
        raise ValueError(f"X must hold several inputs, with shape (K, p), got {inputs.shape}")
    return inputs


def _varying_column(inputs: FloatArray) -> int:
    varying = np.flatnonzero((inputs != inputs[:1]).any(axis=0))
    if len(varying) != 1:
        raise ValueError(f"X must vary in exactly one coordinate, but varies in {len(varying)}")
    return int(varying[0])
