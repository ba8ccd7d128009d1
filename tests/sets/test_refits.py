"""Past its first rows the mixture fits from scratch, and a batch skips all but the last fits."""

import pickle

import anyglm as ag
import numpy as np
import pytest
from families import custom_families
from reference import families, mixture
from reference.problems import each, fed, in_ball, rows, threshold

each_fitted_family = each("family", [ag.Bernoulli(), ag.Poisson()])
DIM = 41  # fits are from scratch from 256 rows on


def ordinary(family, rng, count):
    return *rows(family, rng, count, DIM, norm=3.0)[:2], np.ones(count)


def separated(family, rng, count):
    X = in_ball(rng, count, DIM)
    return X, 1.0 * (X[:, 0] > 0), np.ones(count)


def sorted_totals(family, rng, count):
    """Each level comes in turn, with a large exposure."""
    X, w = np.eye(DIM)[np.arange(count) * DIM // count], rng.choice([0, 3e3, 1e6], count)
    return X, families.sample(family, rng, X @ rng.normal(size=DIM), w), w


def drifting(family, rng, count):
    X = np.column_stack([np.ones(count), in_ball(rng, count, DIM - 1)])
    return X, 1.0 * (np.arange(count) > 0.8 * count), np.ones(count)


each_history = each("history", [ordinary, separated, sorted_totals, drifting])


def best_threshold(cs, X, r, w):
    """By damped fixed-point steps in NumPy, with the derivatives of M taken numerically."""
    family, variance = cs.family, cs.prior_scale**2
    mean, covariance = mixture.fitted_posterior(cs)
    best = np.inf
    for _ in range(15):
        best = min(best, mixture.threshold_of(family, (mean, covariance), variance, X, r, w))
        z, q = X @ mean, np.sum(X @ covariance * X, axis=1)
        first, second = (
            (mixture.smoothed(family, z + a, q + b) - mixture.smoothed(family, z - a, q - b)) / 2e-6
            for a, b in ((1e-6, 0), (0, 1e-6))
        )
        wanted = np.eye(DIM) / variance + X.T * (2 * w * second) @ X
        covariance = np.linalg.inv(0.7 * np.linalg.inv(covariance) + 0.3 * wanted)
        mean = mean - 0.3 * covariance @ (X.T @ (w * first - r) + mean / variance)
    return best


@each_fitted_family
@each_history
def test_rows_one_by_one_leave_the_state_of_a_batch_and_the_lemmas_threshold(family, history):
    X, r, w = history(family, np.random.default_rng(0), 620)
    space = ag.Ball(DIM, 12.0)
    cs = ag.MixtureSet(family, space)
    for n in range(1, len(r) + 1):
        cs.update(X[n - 1], r[n - 1], exposure=w[n - 1])
        state = cs._native.state()
        if n % 37 != 0:
            continue
        whole = fed(ag.MixtureSet(family, space), X[:n], r[:n], w[:n])
        np.testing.assert_equal(whole._native.state(), state)
        lemma = mixture.threshold_of(
            family, mixture.fitted_posterior(cs), cs.prior_scale**2, X[:n], r[:n], w[:n]
        )
        assert threshold(cs) == pytest.approx(lemma, rel=1e-10, abs=1e-6)
        cs = pickle.loads(pickle.dumps(cs))


@each_fitted_family
@each_history
@each("count", [511, 9001])
def test_skipping_fits_costs_little_width(family, history, count):
    X, r, w = history(family, np.random.default_rng(1), count)
    cs = fed(ag.MixtureSet(family, ag.Ball(DIM, 12.0)), X, r, w)
    excess = threshold(cs) - best_threshold(cs, X, r, w)
    assert (
        excess
        <= (0.06 if history is not drifting else 0.5) * max(cs.squared_radius, 0) + 0.09 * DIM
    )


def test_a_batch_visits_each_row_a_few_times():
    visited = []

    def log_partition(z):
        visited.append(np.size(z))
        return np.exp(z)

    family = ag.CustomFamily(log_partition, np.exp, np.exp, self_concordance=1.0)
    X, r, _ = rows(ag.Poisson(), np.random.default_rng(0), 20_000, DIM, norm=3.0)
    cs = fed(ag.MixtureSet(family, ag.Ball(DIM, 6.0)), X, r)
    visited.clear()
    cs._native.state()
    assert 15_000 < sum(visited) < 8 * 20_000


def test_a_custom_family_does_not_depend_on_batches_either():
    X, r, _ = ordinary(ag.Bernoulli(), np.random.default_rng(2), 400)
    whole, pieces = (ag.MixtureSet(custom_families.bernoulli(), ag.Ball(DIM, 6.0)) for _ in "ab")
    whole.update(X, r)
    for part in np.array_split(np.arange(400), 57):
        fed(pieces, X[part], r[part])._native.state()
    np.testing.assert_equal(pieces._native.state(), whole._native.state())


@each("rows_at_fit", [200, 301, 320])
def test_a_state_from_another_schedule_goes_on(rows_at_fit):
    X, r, w = ordinary(ag.Bernoulli(), np.random.default_rng(3), 400)
    space = ag.Ball(DIM, 6.0)
    state = fed(ag.MixtureSet(ag.Bernoulli(), space), X[:330], r[:330])._native.state()
    cs = ag.MixtureSet(ag.Bernoulli(), space)
    cs._native.restore(state | {"posterior.rows_at_fit": np.array([float(rows_at_fit)])})
    for n in range(331, 401):
        cs.update(X[n - 1], r[n - 1])
        arguments = cs.family, mixture.fitted_posterior(cs), 36 / DIM, X[:n], r[:n]
        assert threshold(cs) == pytest.approx(mixture.threshold_of(*arguments), rel=1e-10)
    assert threshold(cs) == threshold(fed(ag.MixtureSet(cs.family, space), X, r, w))


@each("dim", [31, 32, 57, 130])
@each("count", [20, 300])
def test_large_systems_agree_with_numpy(dim, count):
    """The Gaussian threshold is a log determinant and a solve; the MLE is the least-norm one."""
    X, r, _ = rows(ag.Gaussian(), np.random.default_rng(dim), count, dim)
    X[:, -1] = X[:, 0]
    cs = fed(ag.MixtureSet(ag.Gaussian(), ag.Ball(dim, 1e4), prior_scale=2.0), X, r)
    precision = X.T @ X + np.eye(dim) / 4
    exact = np.linalg.slogdet(4 * precision)[1] - r @ X @ np.linalg.solve(precision, X.T @ r)
    assert threshold(cs) == pytest.approx(exact / 2 - np.log(0.05), abs=1e-6)
    np.testing.assert_allclose(cs.mle, np.linalg.lstsq(X, r, rcond=1e-10)[0], atol=1e-6)


@each("last_scale", [1.0, 1e-5])
def test_a_p_value_at_large_d_is_that_of_the_fit_under_the_null(last_scale):
    X, r, _ = rows(ag.Gaussian(), np.random.default_rng(0), 400, DIM)
    cs = fed(
        ag.MixtureSet(ag.Gaussian(), ag.Ball(DIM, 1e7), prior_scale=1.0),
        X * last_scale ** (np.arange(DIM) == DIM - 1),
        r,
    )
    contrast = np.append(np.linspace(-1, 2, DIM - 1), 0)
    spread = np.linalg.solve(cs.hessian(cs.mle), contrast) @ contrast
    value = contrast @ cs.mle + np.sqrt(2 * (cs.squared_radius + 1) * spread)
    assert cs.p_value(contrast, value) == pytest.approx(cs.delta / np.e, rel=1e-4)
