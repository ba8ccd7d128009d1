"""Checks the passes of the kernel in use against mpmath. test_kernels.py runs it for each one.

It reads a pickle of cases with their exact sums, and writes its other answers to a second file.
"""

import pickle
import sys
from pathlib import Path

import anyglm as ag
import numpy as np

# Relative to the sum of the sizes of the terms.
ACCURACY = 2e-14


def check(case):
    family, X, r, w, theta, exact = case
    cs = ag.LikelihoodRatioSet(family, ag.Ball(len(theta), 1e3))
    cs.update(X, r, exposure=w)
    for name, (value, size) in exact.items():
        error = np.abs(getattr(cs, name)(theta) - value)
        assert (error <= ACCURACY * size + 1e-300).all(), (name, family, X.shape, error / size)


def answers(family, dim):
    """What the other passes produce: batched membership, smoothed sums and curvature floors."""
    bandit = ag.Bandit(family, ag.RandomDirection(dim, 2.0), ag.RandomArms(8))
    paper = ag.simulate(ag.OFUGLB(family, ag.Ball(dim, 3.0)), bandit, 203, seed=dim)
    mixture = ag.MixtureSet(family, ag.Ball(dim, 3.0))
    mixture.update(paper.features, paper.rewards)
    points = paper.theta + np.random.default_rng(0).normal(size=(301, dim)) / dim
    return np.concatenate(
        [
            paper.choices,
            mixture.contains(points),
            mixture.upper(np.eye(dim)),
            [mixture.squared_radius],
        ]
    )


def check_rough_pass(family, term, mean, extremes):
    """Single precision errs by no more than it declares, in the loss and along any unit step."""
    one = ag.LikelihoodRatioSet(family, ag.Ball(1, 1.0))
    one.update([1.0], 0)
    for z in [*np.linspace(-20, 20, 10_001), *extremes]:
        loss, gradient, at_point, a_step_away = one._native.rough_tangent(np.array([z]))
        assert abs(loss - term(z)) <= at_point < 1e-4 * (1 + abs(z)) * (1 + term(z))
        assert abs(loss - term(z)) + abs(gradient[0] - mean(z)) <= a_step_away

    rng = np.random.default_rng(0)
    for rows in (1, 7, 9, 130, 1100, 20_000):
        X, theta = rng.uniform(-1, 1, (rows, 11)), rng.normal(size=11)
        many = ag.LikelihoodRatioSet(family, ag.Ball(11, 1.0))
        many.update(X, rng.integers(2, size=rows))
        loss, gradient, at_point, a_step_away = many._native.rough_tangent(theta)
        error = abs(loss - many.loss(theta))
        assert error <= at_point
        assert error + np.linalg.norm(gradient - many.gradient(theta)) <= a_step_away


if __name__ == "__main__":
    check_rough_pass(
        ag.Bernoulli(),
        lambda z: np.logaddexp(0, z),
        lambda z: np.exp(-np.logaddexp(0, -z)),
        [-1e3, -81, -79, 79, 81, 1e3],
    )
    check_rough_pass(ag.Poisson(), np.exp, np.exp, [-1e3, -81, -79, 30])
    for case in pickle.loads(Path(sys.argv[1]).read_bytes()):
        check(case)
    families = ag.Bernoulli(), ag.Gaussian(), ag.Poisson()
    results = [answers(family, dim) for family in families for dim in (1, 2, 5, 9, 17)]
    np.save(sys.argv[2], np.concatenate(results))
    print(ag.build_info()["kernel"])
