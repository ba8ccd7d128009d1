"""Gaussian rows whose columns dwarf the noise are folded in extended precision at first."""

import pickle

import anyglm as ag
import mpmath
import numpy as np
import pytest

DIM, RADIUS = 20, 100.0


def large_rows(seed, rows):
    rng = np.random.default_rng(seed)
    X = 1e6 * rng.normal(size=(rows, DIM))
    X[:, 0], X[:, -1] = 1, X[:, 1]
    return X, X @ rng.normal(size=DIM) + 0.5 * rng.normal(size=rows)


def new_set():
    return ag.LikelihoodRatioSet(ag.Gaussian(0.5), ag.Ball(DIM, RADIUS), tolerance=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_the_intercept_is_bracketed_tightly_beside_huge_collinear_columns(seed):
    X, y = large_rows(seed, 500)
    cs = new_set()
    cs.update(X, y)
    best = cs.maximize(np.eye(DIM)[0])
    with mpmath.workdps(50):  # least squares without the repeated column
        A = mpmath.matrix(X[:, :-1].tolist())
        inverse = (A.T * A) ** -1
        estimate = (inverse * (A.T * mpmath.matrix(y.tolist())))[0]
        exact = estimate + 0.5 * mpmath.sqrt(2 * cs.squared_radius * inverse[0, 0])
    assert best.value <= exact <= best.value + best.gap
    assert best.status == "converged"


@pytest.mark.parametrize("saved_at", [500, 40_000])
def test_a_copy_goes_on_alike_before_and_after_extended_precision_ends(saved_at):
    X, y = large_rows(0, 41_000)
    cs = new_set()
    cs.update(X[:saved_at], y[:saved_at])
    twin = pickle.loads(pickle.dumps(cs))
    for rows in slice(saved_at, saved_at + 200), slice(saved_at + 200, None):
        for each in cs, twin:
            each.update(X[rows], y[rows])
        assert twin.least_loss_bounds == cs.least_loss_bounds
        assert twin.upper(np.eye(DIM)[0]) == cs.upper(np.eye(DIM)[0])
