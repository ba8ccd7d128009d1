"""RunningFit stays near the ridge fit, and depends on the rows alone."""

import pickle

import anyglm as ag
import numpy as np
import pytest
import scipy.sparse
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.problems import FAMILIES, each, rows

TWINS = {
    ag.Bernoulli(): (sm.families.Binomial(), 1),
    ag.Poisson(): (sm.families.Poisson(), 1),
    ag.Gaussian(0.5): (sm.families.Gaussian(), 0.25),
    ag.Gaussian(None): (sm.families.Gaussian(), None),
    ag.Gamma(2.0): (sm.families.Gamma(sm.families.links.Log()), 0.5),
    ag.NegativeBinomial(2.0): (sm.families.NegativeBinomial(alpha=0.5), 1),
}


@each("family", TWINS)
@each("space", [ag.Ball(3, 8.0), ag.Box([-5] * 3, [6] * 3), ag.Unbounded(3)])
def test_it_agrees_with_statsmodels(family, space):
    world = ag.Gaussian(3.0) if family == ag.Gaussian(None) else family
    bandit = ag.Bandit(world, [0.5, -1.0, 0.2], ag.RandomArms(1))
    run = ag.simulate(ag.baselines.Uniform(world, ag.Ball(3, 8.0)), bandit, 3000, seed=0)
    fit, (twin, scale) = ag.RunningFit(family, space), TWINS[family]
    fit.update(run.features, run.rewards)
    expected = sm.GLM(run.rewards, run.features, twin).fit(scale=scale)
    assert (np.abs(fit.theta - expected.params) < 0.1 * expected.bse).all()
    np.testing.assert_allclose(np.sqrt(fit.covariance.diagonal()), expected.bse, rtol=0.03)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.sampled_from(FAMILIES), st.integers(1, 5), st.integers(0, 150), st.booleans())
def test_batches_questions_and_copies_change_nothing(family, dim, cut, is_bounded):
    X, r, _ = rows(family, np.random.default_rng(cut), 150, dim)
    space = ag.Ball(dim, 3.0) if is_bounded else ag.Unbounded(dim)
    single, batched = ag.RunningFit(family, space), ag.RunningFit(family, space)
    for x, response in zip(X, r, strict=True):
        single.update(x, response)
        assert np.linalg.eigvalsh(single.covariance).min() > 0
    batched.update(X[:cut], r[:cut])
    batched = pickle.loads(pickle.dumps(batched))
    batched.update(X[cut:], r[cut:])
    assert batched.theta.tolist() == single.theta.tolist()
    assert batched.covariance.tolist() == single.covariance.tolist()


@each("space", [ag.Ball(4, 50.0), ag.Unbounded(4)])
def test_awkward_rows(space):
    fit, X = ag.RunningFit(ag.Poisson(), space), np.eye(4)[[0, 1, 2, 2]]
    fit.update(scipy.sparse.csr_array(X), [0, 1e6, 0, 5e8], [1, 1, 0, 1e9])
    np.testing.assert_allclose(fit.theta[1:3], np.log([1e6, 0.5]), atol=1e-3)
    assert fit.n == 3 and fit.theta[0] < 0 and np.linalg.eigvalsh(fit.covariance).min() > 0


def test_bad_input_changes_nothing():
    fit = ag.RunningFit(ag.Bernoulli(), ag.Ball(2, 3.0))
    fit.update([1, 0], 1)
    before = pickle.dumps(fit)
    for X, r in [(np.eye(2), [1, 7]), ([1, np.nan], 1), ([1, 2, 3], 1)]:
        with pytest.raises(ValueError):
            fit.update(X, r)
    assert pickle.dumps(fit) == before
    with pytest.raises(TypeError, match="family"):
        ag.RunningFit(None, ag.Ball(2, 3.0))


@each("family", FAMILIES)
@each("make", [ag.Sieved, ag.BestArmSearch])
def test_refits_within_batches_leave_the_set_alone(family, make):
    """The rows repeat, so the set merges them in place while the fit works on its copy."""
    rng, space = np.random.default_rng(0), ag.Ball(3, 3.0)
    alone, policy = ag.MixtureSet(family, space), make(ag.MixtureSet(family, space))
    single, batched = ag.RunningFit(family, space), ag.RunningFit(family, space)
    X = rows(family, rng, 7, 3)[0]
    for _ in range(100):
        r = rng.integers(2, size=7)
        for learner in (alone, policy, batched):
            learner.update(X, r)
        for x, response in zip(X, r, strict=True):
            single.update(x, response)
        assert policy.confidence_set.loss(X[0]) == alone.loss(X[0])
    assert batched.theta.tolist() == single.theta.tolist()
