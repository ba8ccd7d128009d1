"""Many rows: rounding over 10^7 of them stays on the safe side, and their MLE is right."""

import math

import anyglm as ag
import numpy as np
import pytest
import statsmodels.api as sm

LOG_PARTITIONS = {
    ag.Bernoulli(): lambda z: np.log1p(np.exp(z)),
    ag.Poisson(): np.exp,
    ag.Gaussian(): lambda z: z * z / 2,
}


@pytest.mark.parametrize("family", LOG_PARTITIONS, ids=repr)
def test_the_brackets_hold_over_ten_million_rows(family):
    rng = np.random.default_rng(0)
    # 10^6 distinct rows, each taken ten times with fractional exposure, so that merges round too.
    X, w = rng.uniform(0.2, 1, (10**6, 1)), rng.uniform(0.5, 1.5, 10**6)
    r = w * family.mean(0.7 * X[:, 0]) * rng.uniform(0.6, 1.4, len(X))
    cs = ag.LikelihoodRatioSet(family, ag.Ball(1, 2.0))
    for _ in range(10):
        cs.update(X, r, exposure=w)

    def loss(theta):
        """The rows' roundings are independent and the sum is exact, so it is right to an ulp."""
        z = X[:, 0] * theta
        return 10 * math.fsum((w * LOG_PARTITIONS[family](z) - r * z).tolist())

    least = loss(cs.mle[0])
    low, high = cs.least_loss_bounds
    assert low <= least <= high < low + 1e-2
    best = cs.maximize([1.0])
    assert best.status == "converged"
    assert loss(best.value) <= least + cs.squared_radius <= loss(cs.upper([1.0]))


@pytest.mark.parametrize("sample", ["typical", "separated", "misses a column"])
def test_the_mle_of_many_rows_does_not_depend_on_the_sample_that_starts_it(sample):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80_000, 2))
    r = rng.binomial(1, ag.Bernoulli().mean(X @ [1.0, -0.5]))
    if sample == "separated":
        r[::61] = X[::61, 0] > 0
    elif sample == "misses a column":
        X[::61, 1] = 0
    cs = ag.LikelihoodRatioSet(ag.Bernoulli(), ag.Ball(2, 100.0))
    cs.update(X, r)
    expected = sm.GLM(r, X, sm.families.Binomial()).fit(tol=1e-12).params
    np.testing.assert_allclose(cs.mle, expected, rtol=0, atol=1e-9)
