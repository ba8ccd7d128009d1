"""Verifies the two inequalities of docs/theory/brackets.md in interval arithmetic.

A Bernoulli row has a mean mu in [0, 1] and a step u; by symmetry u >= 0. A Poisson row is mu = 0,
or mu = 1 if its step is negative. The rectangle is halved until each cell is proved.
"""

from functools import cache

import numpy as np
import pytest
from anyglm import _core
from mpmath import iv


class Interval:
    """Arrays of intervals. Each result is widened by far more than its rounding."""

    def __init__(self, low, high):
        self.low, self.high = low - 1e-14 * np.abs(low), high + 1e-14 * np.abs(high)

    @staticmethod
    def of(value):
        return value if isinstance(value, Interval) else Interval(value, value)

    def __add__(self, other):
        other = Interval.of(other)
        return Interval(self.low + other.low, self.high + other.high)

    def __sub__(self, other):
        other = Interval.of(other)
        return Interval(self.low - other.high, self.high - other.low)

    def __mul__(self, other):
        other = Interval.of(other)
        ends = [a * b for a in (self.low, self.high) for b in (other.low, other.high)]
        return Interval(np.minimum.reduce(ends), np.maximum.reduce(ends))

    def __pow__(self, n):
        return self if n == 1 else self * self ** (n - 1)

    def exp(self):
        return Interval(np.exp(self.low), np.exp(self.high))

    def inverse(self):
        assert (self.low > 0).all()
        return Interval(1 / self.high, 1 / self.low)


ONE = Interval(1.0, 1.0)


def value_remainder(mu, u):
    """The integral of (1 - t)^3 m''''(z + t u) / (6 m''(z)) over [0, 1], from above."""
    edges = np.linspace(0, 1, 2 + int(min(1000, 4 * u.high.max() / (u.high - u.low).max())))
    total = Interval(0.0, 0.0)
    for start, end in zip(edges[:-1], edges[1:], strict=True):
        half = (u * Interval(start / 2, end / 2)).exp()
        growth = ((ONE - mu) * half.inverse() + mu * half).inverse() ** 2  # of m''
        fourth = growth * (ONE - mu * (ONE - mu) * growth * 6)
        total += fourth * ((ONE - start) ** 4 - (ONE - end) ** 4) * (1 / 24)
    return total


@cache
def entropy_table():
    """r(a) = ((1 + a) log(1 + a) - a - a^2 / 2 + a^3 / 6) / a^4, which decreases, from above."""
    points = (np.arange(-512, 2100) + 0.5) / 512
    values = [
        float((((1 + a) * iv.log(1 + a) - a - a**2 / 2 + a**3 / 6) / a**4).b)
        for a in map(iv.mpf, points)
    ]
    return points, np.array([1 / 3, *values])  # r(-1) = 1/3


def plane_remainder(mu, u):
    """(KL / m'' - u^2 / 2 - k u^3 / 3) / u^4 from above."""
    points, values = entropy_table()

    def r(a):
        value = values[np.searchsorted(points, a.low)]
        return Interval(value, value)

    k = ONE - mu * 2
    stretch = ONE + k * u * 0.5
    t = u * stretch
    tail = (ONE - mu) ** 3 * r((ONE - mu) * t) + mu**3 * r(mu * t * -1)
    return stretch**4 * tail - k**2 * ((ONE + k * u) * (1 / 8) + (k * u) ** 2 * (1 / 48))


def holds(remainder, which, longest, lowered=0.0):
    width = 1 / 32
    mu, u = np.indices((32, 32)).reshape(2, -1) * width
    while 0 < len(mu) < 100_000 and width > 1e-5:
        # The factors grow with rho, so a cell's shortest step has the least.
        factors = np.array([_core.cubic_factors(rho)[which] for rho in longest * u]) - lowered
        even, skewed = (Interval.of(column) for column in factors.T)
        means = Interval(mu, mu + width)
        allowed = even + (skewed - even) * (ONE - means * 2) ** 2
        found = remainder(means, Interval(longest * u, longest * (u + width)))
        open_cells = ~(found.high < allowed.low)
        width /= 2
        mu = (mu[open_cells, None] + [0, width, 0, width]).ravel()
        u = (u[open_cells, None] + [0, 0, width, width]).ravel()
    return len(mu) == 0


CLAIMS = {"value": (value_remainder, 0, 3.5), "plane": (plane_remainder, 1, 2.0)}


@pytest.mark.parametrize("name", CLAIMS)
def test_the_inequality_holds_for_every_mean_and_step(name):
    _, which, longest = CLAIMS[name]
    factors = [_core.cubic_factors(rho)[which] for rho in np.linspace(0, longest, 1000)]
    assert (np.diff(factors, axis=0) >= 0).all()
    assert holds(*CLAIMS[name])


def test_smaller_factors_are_not_proved():
    assert not holds(*CLAIMS["plane"], lowered=0.005)


@pytest.mark.parametrize("mu, u", [(0.02, 1.9), (0.3, 0.7), (0.5, 1.99), (0.9, 1.2)])
def test_the_remainders_are_those_of_the_logistic_term(mu, u):
    z, s, k = np.log(mu / (1 - mu)), mu * (1 - mu), 1 - 2 * mu
    value = np.logaddexp(0, z + u) - np.logaddexp(0, z) - mu * u - s * (u**2 / 2 + k * u**3 / 6)
    slope = mu + s * (u + k * u**2 / 2)
    divergence = slope * np.log(slope / mu) + (1 - slope) * np.log((1 - slope) / (1 - mu))
    plane = divergence - s * (u**2 / 2 + k * u**3 / 3)
    point = Interval.of(np.array([mu])), Interval.of(np.array([u]))
    for remainder, exact in (value_remainder, value), (plane_remainder, plane):
        assert 0 <= remainder(*point).high[0] - exact / (s * u**4) < 5e-4
