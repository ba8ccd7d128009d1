"""Public data sets that ship with statsmodels and scikit-learn."""

import anyglm as ag
import numpy as np
import pytest
import statsmodels.api as sm
from reference.problems import each, each_set, fed
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA


@pytest.fixture(scope="module")
def visits():
    """The RAND Health Insurance Experiment: visits to a doctor, on raw features."""
    data = sm.datasets.randhie.load_pandas()
    X, r = sm.add_constant(data.exog).to_numpy(), data.endog.to_numpy()
    return X, r, sm.GLM(r, X, sm.families.Poisson()).fit(tol=1e-12)


@each_set
@pytest.mark.filterwarnings("ignore::anyglm.GuaranteeWarning")  # the counts are overdispersed
def test_randhie_matches_statsmodels_and_has_finite_intervals(visits, make_set):
    X, r, expected = visits
    cs = fed(make_set(ag.Poisson(), ag.Ball(10, 5.0)), X, r)
    np.testing.assert_allclose(cs.mle, expected.params, rtol=0, atol=1e-6)
    np.testing.assert_allclose(np.linalg.inv(cs.hessian(cs.mle)), expected.cov_params(), rtol=1e-5)
    lower, upper = cs.lower(np.eye(10)), cs.upper(np.eye(10))
    wald = expected.conf_int()
    assert (lower < wald[:, 0]).all()
    assert (wald[:, 1] < upper).all()
    assert (upper - lower < (1 if make_set is ag.MixtureSet else 10.001)).all()


@each("make_policy", [ag.OFUGLB, ag.OFUMix])
def test_on_digits_a_contextual_bandit_clearly_beats_random_play(make_policy):
    images, labels = load_digits(return_X_y=True)
    components = PCA(3, whiten=True, svd_solver="full").fit_transform(images)
    contexts = np.column_stack([np.ones(len(labels)), components])
    contexts /= np.linalg.norm(contexts, axis=1, keepdims=True)
    policy, rewards = make_policy(ag.Bernoulli(), ag.Ball(40, 30.0)), []
    for i in np.random.default_rng(0).permutation(len(labels))[:700]:
        arms = np.kron(np.eye(10), contexts[i])
        choice = policy.select(arms)
        rewards.append(float(choice == labels[i]))
        policy.update(arms[choice], rewards[-1])
    assert np.mean(rewards[400:]) > 0.25  # random play earns 0.1
