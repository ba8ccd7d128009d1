"""Finds where a user's log-partition function is finite, and tests what is claimed of it there.

The tests run on a grid, so they catch mistakes but prove nothing.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from anyglm._base.arguments import FloatArray

# z of shape (n,) -> m, mu and mu' as the rows of an array (3, n)
Derivatives: TypeAlias = Callable[[FloatArray], FloatArray]
_Mask: TypeAlias = NDArray[np.bool_]

NAMES = ("log_partition", "mean", "slope")
_ROUNDING = 64 * float(np.finfo(float).eps)
_ACCURACY = 1e-6  # relative, of derivatives and of the declared constant
_HUGE = 1e300
_FAR = np.geomspace(40.1, 1e12, 500)
_NEAR = np.geomspace(1e-2, 1, 40, endpoint=False)
_LINE = np.unique(np.concatenate([-_FAR, -_NEAR, np.arange(-800, 801) / 20, _NEAR, _FAR]))


class Domain(NamedTuple):
    """The closed interval on which the functions may be called."""

    low: float
    high: float
    whole_line: bool  # any finite end is floating point's, not the family's


def inspect_family(derivatives: Derivatives, self_concordance: float | None) -> Domain:
    """The family's domain, or a ValueError that says what is wrong with it and where."""
    with np.errstate(all="ignore"):
        domain = _find_domain(derivatives)
        probe = _Probe(derivatives, domain)
        probe.check_convexity()
        probe.check_derivatives()
        return domain if self_concordance is None else probe.concordant_part(self_concordance)


def _usable(values: FloatArray) -> _Mask:
    return np.asarray((np.abs(values) < _HUGE).all(axis=0))


def _run_around(mask: _Mask, index: int) -> tuple[int, int]:
    """The first and last index of the run of true values that holds `index`."""
    gaps = np.flatnonzero(~mask)
    return (
        int(gaps[gaps < index].max(initial=-1)) + 1,
        int(gaps[gaps > index].min(initial=len(mask))) - 1,
    )


def _last_good(is_good: Callable[[FloatArray], _Mask], good: float, bad: float) -> float:
    """Narrows the step from a good point to a bad one by a factor of 64^8."""
    for _ in range(8):
        z = np.linspace(good, bad, 65)
        first_bad = 1 + int(np.argmin(np.append(is_good(z[1:-1]), False)))
        good, bad = float(z[first_bad - 1]), float(z[first_bad])
    return good


def _find_domain(derivatives: Derivatives) -> Domain:
    values = derivatives(_LINE)
    finite = np.abs(values[0]) < 1e250
    interior = finite & np.roll(finite, 1) & np.roll(finite, -1) & (np.abs(_LINE) <= 30)
    for order in (1, 2):
        if (broken := interior & ~np.isfinite(values[order])).any():
            i = _most_central(_LINE, broken)
            raise ValueError(
                f"{NAMES[order]} is {_spell(values[order, i])} at z = {_LINE[i]:.6g}, "
                "where log_partition is finite"
            )
    usable = _usable(values)
    if usable.sum() < 2:
        raise ValueError("log_partition, mean or slope is NaN or infinite at every z tried")
    centre = _most_central(_LINE, usable)
    first, last = _run_around(usable, centre)
    # Like -log(cos z), a formula may be finite on other branches too; the one at 0 is meant.
    if _LINE[centre] != 0 and usable.sum() > last - first + 1:
        gap = first - 1 if usable[:first].any() else last + 1
        raise ValueError(
            f"the family is NaN or infinite at z = {_LINE[gap]:.6g} but finite on both sides of "
            "it, so log_partition is not convex"
        )

    def end(inside: int, outside: int) -> tuple[float, bool]:
        if not 0 <= outside < len(_LINE):
            return float(np.copysign(np.inf, outside)), True
        z = _last_good(lambda z: _usable(derivatives(z)), _LINE[inside], _LINE[outside])
        at_end, before = np.abs(derivatives(np.array([z, 0.99 * z]))).T
        # Either the values overflow, or a term such as exp(z) does while the slope stays level.
        return z, bool(at_end.max() > 1e290 or (abs(z) > 300 and at_end[2] <= 1.001 * before[2]))

    (low, low_overflows), (high, high_overflows) = end(first, first - 1), end(last, last + 1)
    if not high - low > 1e-6 * max(1, abs(_LINE[centre])):
        raise ValueError(f"the family is NaN or infinite everywhere but at z = {low:.6g}")
    return Domain(low, high, low_overflows and high_overflows)


def _most_central(z: FloatArray, mask: _Mask) -> int:
    return int(np.argmin(np.where(mask, np.abs(z), np.inf)))


def _spell(value: float) -> str:
    return "NaN" if np.isnan(value) else f"{value:.6g}"


class _Stencil(NamedTuple):
    """Values at z - step, z and z + step, with the error that rounding may leave in them."""

    z: FloatArray
    step: FloatArray
    below: FloatArray
    at: FloatArray
    above: FloatArray
    noise: FloatArray


class _Probe:
    def __init__(self, derivatives: Derivatives, domain: Domain) -> None:
        self._derivatives, self._domain = derivatives, domain
        low, high, _ = domain
        approach = np.geomspace(1e-9, 1, 200)
        z = [_LINE]
        z += [
            end + sign * max(1, abs(end)) * approach
            for end, sign in ((low, 1), (high, -1))
            if np.isfinite(end)
        ]
        if np.isfinite(high - low):
            z.append(np.linspace(low, high, 200))
        grid = np.unique(np.concatenate(z))
        grid = grid[self._room(grid) >= 0.9e-9 * np.maximum(1, np.abs(grid))]
        # A formula such as log(1 + exp(z)) errs by epsilon times its size at an ordinary z.
        margin = min(1, (high - low) / 2)
        ordinary = np.array([np.clip(0.0, low + margin, high - margin)])
        self._size = float(np.abs(derivatives(ordinary)).max())
        self._grid = self._stencil(grid)

    def _room(self, z: FloatArray) -> FloatArray:
        return np.asarray(np.minimum(z - self._domain.low, self._domain.high - z))

    def _stencil(self, z: FloatArray) -> _Stencil:
        room, reach = self._room(z), np.maximum(1, np.abs(z))
        step = 1e-3 * np.minimum(room, np.maximum(1, reach / 30))
        points = np.concatenate([z - step, z, z + step])
        values = self._derivatives(points)
        if not np.isfinite(values).all():
            order, i = np.argwhere(~np.isfinite(values))[0]
            raise ValueError(
                f"{NAMES[order]} is {_spell(values[order, i])} at z = {points[i]:.6g}, "
                "between points where it is finite"
            )
        below, at, above = np.split(values, 3, axis=1)
        size = np.abs(at)
        noise = _ROUNDING * size * reach / np.minimum(1, room) + _ROUNDING * self._size
        noise[:2] += _ROUNDING * size[1:] * reach
        noise[2] += _ROUNDING * size[1]  # mu (1 - mu) cancels
        return _Stencil(z, step, below, at, above, noise)

    def check_convexity(self) -> None:
        z, _, _, at, _, noise = self._grid
        if (concave := at[2] < -noise[2]).any():
            i = _most_central(z, concave)
            raise ValueError(
                f"log_partition is not convex: slope is {at[2, i]:.6g} at z = {z[i]:.6g}"
            )
        width = np.diff(z)
        chord, error = np.diff(at[0]) / width, (noise[0, :-1] + noise[0, 1:]) / width
        if (concave := np.diff(chord) < -error[:-1] - error[1:]).any():
            i = _most_central(z[1:-1], concave)
            raise ValueError(f"log_partition is not convex near z = {z[i + 1]:.6g}")
        if not (at[2] > 0).any() and np.ptp(at[1]) == 0:
            raise ValueError("slope is 0 everywhere, so the responses say nothing of z")

    def check_derivatives(self) -> None:
        z, step, below, at, above, noise = self._grid
        for order in (1, 2):
            secant = (above[order - 1] - below[order - 1]) / ((z + step) - (z - step))
            # By Simpson's rule; the second difference also covers a jump in the slope.
            bend = above[order] - 2 * at[order] + below[order]
            allowed = np.abs(bend) + _ACCURACY * np.abs(at[order]) + noise[order - 1] / step
            if (wrong := np.abs(secant - at[order] - bend / 6) > allowed + noise[order]).any():
                i = _most_central(
                    z, wrong & (np.abs(z) >= 1) if wrong[abs(z) >= 1].any() else wrong
                )
                raise ValueError(
                    f"{NAMES[order]} is not the derivative of {NAMES[order - 1]}: at "
                    f"z = {z[i]:.6g} it is {at[order, i]:.8g}, but differences give {secant[i]:.8g}"
                )

    def concordant_part(self, constant: float) -> Domain:
        """Where |mu''| <= R mu', which is to say that log mu' changes at a rate of at most R."""
        z, step, below, at, above, noise = self._grid
        rate = constant * (1 + _ACCURACY)

        def holds(s: _Stencil) -> _Mask:
            return np.asarray(_excess(s.below[2], s.above[2], 2 * s.step * rate) <= s.noise[2])

        good = holds(self._grid)
        jumps = _excess(at[2, :-1], at[2, 1:], np.diff(z) * rate) > noise[2, :-1] + noise[2, 1:]
        good[1:] &= ~(jumps & good[:-1])
        if good.all():
            return self._domain
        surely = good & (_excess(below[2], above[2], 2 * step * constant) < -noise[2])
        if self._domain.whole_line or not surely.any():
            needed = np.abs(np.log(above[2] / below[2])) / (2 * step)
            i = _most_central(z, ~good)
            if (clear := ~good & (at[2] > 1e6 * noise[2]) & np.isfinite(needed)).any():
                i = int(np.argmax(np.where(clear, needed, 0)))
            seen = f"is {needed[i]:.6g}" if needed[i] > constant else "is larger"
            raise ValueError(
                f"self_concordance={constant:g} does not hold: |mu''| / mu' {seen} "
                f"near z = {z[i]:.6g}"
            )

        # mu' grows without bound towards a true end, so a constant can only hold short of it.
        def end(inside: int, outside: int, otherwise: float) -> float:
            if not 0 <= outside < len(z):
                return otherwise
            if holds(self._stencil(z[[outside]]))[0]:  # mu' jumps somewhere between
                return float(z[inside])
            return _last_good(lambda z: holds(self._stencil(z)), z[inside], z[outside])

        first, last = _run_around(good, _most_central(z, surely))
        low, high, _ = self._domain
        return Domain(end(first, first - 1, low), end(last, last + 1, high), False)


def _excess(a: FloatArray, b: FloatArray, log_ratio: FloatArray) -> FloatArray:
    """By how much the smaller value falls short of the larger times exp(-log_ratio)."""
    return np.asarray(np.maximum(a, b) * np.exp(-log_ratio) - np.minimum(a, b))
