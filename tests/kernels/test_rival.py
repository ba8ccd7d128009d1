"""LGPUCB against the formulas on the whole Gram matrix."""

import anyglm as ag
import numpy as np
import pytest
from anyglm.baselines import LGPUCB
from reference.kernels import grid, pasztor_band
from sklearn.gaussian_process.kernels import RBF, Matern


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
    np.testing.assert_allclose(rival.band(domain), expected, atol=1e-6)
    np.testing.assert_allclose(rival.scores(domain), expected[1], atol=1e-6)


def test_what_it_has_no_form_for_is_refused():
    with pytest.raises(ValueError, match="LGPUCB is for Bernoulli rewards only"):
        LGPUCB(ag.Poisson(), RBF(0.2), grid(5, 1), 3.0)
    with pytest.raises(ValueError, match="beta must be positive"):
        LGPUCB(ag.Bernoulli(), RBF(0.2), grid(5, 1), 3.0, beta=0.0)
    with pytest.raises(ValueError, match="exposure"):
        LGPUCB(ag.Bernoulli(), RBF(0.2), grid(5, 1), 3.0).update(0.5, 0, exposure=0.5)
