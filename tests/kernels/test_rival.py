"""LGPUCB against the formulas on the whole Gram matrix."""

import pickle

import anyglm as ag
import numpy as np
import pytest
from anyglm.baselines import LGPUCB
from reference.kernels import grid, pasztor_band
from sklearn.gaussian_process.kernels import RBF, DotProduct, Matern


@pytest.mark.parametrize("kernel", [RBF(0.2), Matern(0.2, nu=2.5)])
@pytest.mark.parametrize("beta", [None, 1.0])
def test_the_band_and_the_choices_follow_the_formulas(kernel, beta):
    rng, domain = np.random.default_rng(0), grid(30, 1)
    rival = LGPUCB(ag.Bernoulli(), kernel, domain, 3.0, 0.1, ridge=0.3, beta=beta)
    X, r = [], []
    for _ in range(60):
        arm, scores = rival.select(domain), rival.scores(domain)
        assert arm == np.argmax(scores >= scores.max() - 5e-7)
        X.append(domain[arm])
        r.append(float(rng.random() < domain[arm, 0]))
        rival.update(X[-1], r[-1])
    expected = pasztor_band(kernel, np.array(X), np.array(r), domain, 3.0, 0.1, 0.3, beta)
    np.testing.assert_allclose(rival.band(domain), expected, 1e-5, 1e-6)
    np.testing.assert_allclose(rival.scores(domain), expected[1], 1e-5, 1e-6)


class Fixed:
    family = ag.Bernoulli()

    def __init__(self, arms, values):
        self.arms, self.means = arms, self.family.mean(values)

    def offer(self, round, rng):
        return self.arms, self.means


def test_the_band_holds_at_a_small_ridge_where_too_small_a_beta_misses():
    arms = np.array([[1.0, 0.0], [0.0, 1.0], [0.6, 0.6], [-0.7, 0.2]])

    def coverage(beta):
        rival = LGPUCB(ag.Bernoulli(), DotProduct(0), arms, 6.0, ridge=1e-3, beta=beta)
        study = ag.compare([rival], Fixed(arms, arms @ [0.5, -0.3]), 100, 40, seed=0)
        return study.summary()["LGPUCB"].coverage

    assert coverage(None) == 1 and coverage(1.0) < 0.9


def test_the_band_allows_for_rows_that_the_points_do_not_cover():
    # The points span the first axis alone. The rows' second input raises their rate.
    rival = LGPUCB(ag.Bernoulli(), DotProduct(0), [[1.0, 0.0]], 1.0)
    rival.update([0.6, 0.8], 1e9 * rival.family.mean(0.8), exposure=1e9)
    for policy in (rival, pickle.loads(pickle.dumps(rival))):
        (lower,), (upper,) = policy.band([[1.0, 0.0]])
        assert lower < 0.5 < upper < 2


def test_a_kernel_above_one_widens_the_band_by_the_least_slope():
    def beta(length):
        rival, unit = (
            LGPUCB(ag.Bernoulli(), DotProduct(0), [[3.0]], 2.0, beta=b) for b in (None, 1)
        )
        for policy in (rival, unit):
            policy.update([[length]], 0, exposure=36 / length**2)  # the same V
        return np.ptp(rival.band([[1.0]])) / np.ptp(unit.band([[1.0]]))

    slope = ag.Bernoulli().slope
    assert beta(0.5) == pytest.approx(beta(1.0))
    assert beta(3.0) / beta(1.0) == pytest.approx(slope(2.0) / slope(6.0))


def test_what_it_has_no_form_for_is_refused():
    with pytest.raises(ValueError, match="LGPUCB is for Bernoulli rewards only"):
        LGPUCB(ag.Poisson(), RBF(0.2), grid(5, 1), 3.0)
    with pytest.raises(ValueError, match="beta must be positive"):
        LGPUCB(ag.Bernoulli(), RBF(0.2), grid(5, 1), 3.0, beta=0.0)
    with pytest.raises(ValueError, match="exposure"):
        LGPUCB(ag.Bernoulli(), RBF(0.2), grid(5, 1), 3.0).update(0.5, 0, exposure=0.5)
