"""The problem constants in Theorem 4.1 of Lee, Yun and Jun."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from anyglm import _core
from anyglm._base.arguments import FloatArray, seed_words
from anyglm.families.canonical import Family, Gaussian
from anyglm.sets.parametric import LikelihoodRatioSet
from anyglm.simulation.bandit import Bandit
from anyglm.spaces import Ball, Box, Space

_GRID = 4097


@dataclass(frozen=True)
class ProblemConstants:
    """How hard a run's problem was. `Run.constants` computes them.

    Up to constants and logarithms, OFUGLB's regret after T rounds is at most
    ``d sqrt(g T / kappa_star) + d^2 R R_mu sqrt(g) kappa``. That is an order of growth, not a
    number to plot as a bound. A constant beyond the range of a float is infinite.

    Attributes:
        kappa_star: one over the mean, across rounds, of mu' at the best arm.
        kappa_X: the largest ``1 / mu'(x.theta)`` over the arms offered, at the true parameter.
        kappa: the largest ``1 / mu'(x.theta)`` over those arms and the whole parameter space.
        R_mu: the largest ``mu'(x.theta)`` over those arms and the whole parameter space.

    >>> import anyglm as ag
    >>> bandit = ag.Bandit(ag.Bernoulli(), [3.0], arms=[[1.0], [0.5]])
    >>> found = ag.simulate(ag.OFUGLB(ag.Bernoulli(), ag.Ball(1, 4.0)), bandit, 10).constants()
    >>> round(found.kappa_star, 1), round(found.kappa, 1), found.R_mu
    (22.1, 56.6, 0.25)
    """

    kappa_star: float
    kappa_X: float
    kappa: float
    R_mu: float


def problem_constants(
    bandit: Bandit,
    theta: FloatArray,
    space: Space,
    played: FloatArray,
    seed: np.random.SeedSequence,
) -> ProblemConstants:
    """The constants for the arms that `seed` gives, which are never all held at once.

    `played` has the arm of each round, shape (T, d), which must be among that round's.
    """
    if space.dim != bandit.dim:
        raise ValueError(
            f"space has dimension {space.dim}, but the bandit has dimension {bandit.dim}"
        )
    space._native.require_bound("Run.constants")
    family, arms = bandit.family, bandit.arms
    at_truth, in_space = _SlopeRange(family), _SlopeRange(family)
    best_slopes: list[float] = []  # each block's share of the mean

    def visit(block: FloatArray, starts: NDArray[np.intp]) -> None:
        nonlocal played
        if callable(arms):
            _check_redrawn(block, starts, played[: len(starts)])
            played = played[len(starts) :]
        z = block @ theta
        best_slopes.append(float(family.slope(np.maximum.reduceat(z, starts)).sum()) / rounds)
        at_truth.add_points(z)
        in_space.add_intervals(-_support(space, -block), _support(space, block))

    with np.errstate(over="ignore", divide="ignore"):
        if isinstance(arms, Space):
            highest, negated_lowest = _support(arms, np.array([theta, -theta]))[:, None]
            best_slopes.append(float(family.slope(highest)[0]))
            at_truth.add_intervals(-negated_lowest, highest)
            in_space.add_intervals(*np.array(_product_range(arms, space))[:, None])
        else:
            rounds = 1 if isinstance(arms, np.ndarray) and arms.ndim == 2 else len(played)
            source = bandit._arm_source(seed)
            assert isinstance(source, _core.FiniteArmSource)
            source.scan(rounds, seed_words(seed), visit)
        kappas = 1 / np.array([sum(best_slopes), at_truth.least, in_space.least])
    return ProblemConstants(float(kappas[0]), float(kappas[1]), float(kappas[2]), in_space.greatest)


def _check_redrawn(block: FloatArray, starts: NDArray[np.intp], played: FloatArray) -> None:
    expected = np.repeat(played, np.diff(starts, append=len(block)), axis=0)
    if not np.logical_or.reduceat(np.isclose(block, expected).all(axis=1), starts).all():
        raise ValueError(
            "the constants need the run's arms again, but the bandit's function now gives others: "
            "it must depend on its round and its generator alone"
        )


class _SlopeRange:
    """The extremes of mu' over the predictors seen so far."""

    def __init__(self, family: Family) -> None:
        self._family = family
        self.least, self.greatest = float("inf"), 0.0

    def add_points(self, z: FloatArray) -> None:
        slopes = self._family.slope(z)
        self.least = min(self.least, float(slopes.min()))
        self.greatest = max(self.greatest, float(slopes.max()))

    def add_intervals(self, low: FloatArray, high: FloatArray) -> None:
        # A built-in family's extremes are at an end or at 0. The grid finds a custom family's.
        grid = np.append(np.linspace(low.min(), high.max(), _GRID), 0.0)
        begun = np.searchsorted(np.sort(low), grid, side="right")
        ended = np.searchsorted(np.sort(high), grid, side="left")
        self.add_points(np.concatenate([low, high, grid[begun > ended]]))


def _support(space: Space, rows: FloatArray) -> FloatArray:
    """The largest product of each row with a point of the space, which is a set with no data."""
    highest: FloatArray = LikelihoodRatioSet(Gaussian(), space, tolerance=1e-9).upper(rows)
    return highest


def _product_range(arms: Space, space: Space) -> tuple[float, float]:
    """The least and greatest x.theta over two convex sets."""
    if isinstance(arms, Box) and isinstance(space, Box):
        corners = [x * t for x in (arms.lower, arms.upper) for t in (space.lower, space.upper)]
        return float(np.min(corners, axis=0).sum()), float(np.max(corners, axis=0).sum())
    if isinstance(arms, Ball | Box) and isinstance(space, Ball | Box):
        return -arms.radius * space.radius, arms.radius * space.radius
    raise ValueError(
        "kappa and R_mu over infinitely many arms and a Polytope are not a convex problem: "
        f"pass space=Ball({space.dim}, {space.radius}) for upper bounds on them"
    )
