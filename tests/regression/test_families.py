"""AnytimeGLM with the families that have a parameter to declare, or to leave out."""

import pickle

import anyglm as ag
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

pytestmark = pytest.mark.filterwarnings("error::anyglm.GuaranteeWarning")

SHAPED = {
    "count": (ag.NegativeBinomial, sm.families.NegativeBinomial(alpha=1 / 2)),
    "cost": (ag.Gamma, sm.families.Gamma(sm.families.links.Log())),
}


def table(n=4000, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {"t": np.arange(n) % 2, "x": rng.normal(size=n), "user": np.arange(n) // 4}
    )
    cost = rng.gamma(2, np.exp(1 + 0.4 * frame["t"] + 0.3 * frame["x"]) / 2)
    return frame.assign(cost=cost, count=rng.poisson(cost))


@pytest.mark.parametrize("cluster", [None, "user"])
@pytest.mark.parametrize("response", SHAPED)
def test_estimates_and_errors_match_statsmodels(response, cluster):
    frame, formula, (make, twin) = table(), f"{response} ~ t + x", SHAPED[response]
    robust = {"cov_type": "cluster", "cov_kwds": {"groups": frame["user"]}}
    reference = smf.glm(formula, frame, family=twin).fit(
        tol=1e-13, **(robust if cluster else {"cov_type": "HC0"})
    )
    model = ag.AnytimeGLM(formula, make(2.0), bound=10).update(frame, cluster=cluster)
    found = model.conf_int("asymptotic", details=True)
    np.testing.assert_allclose(found["estimate"], reference.params, atol=1e-6)
    np.testing.assert_allclose(found["standard_error"], reference.bse, rtol=1e-6)
    means = model.predict(frame[:3], "asymptotic")["estimate"]
    np.testing.assert_allclose(means, reference.fittedvalues[:3], rtol=1e-6)
    assert "with shape = 2" in str(model.summary("asymptotic"))


@pytest.mark.parametrize("response", SHAPED)
def test_only_a_wrong_shape_is_called_overdispersed(response):
    make, formula = SHAPED[response][0], f"{response} ~ t + x"
    model = ag.AnytimeGLM(formula, make(2.0), bound=10)
    for seed in range(40):
        result = model.update(table(12, seed)).contrast({"t": 1}, {"t": 0})
        assert result.lower < 0.4 < result.upper
    with pytest.warns(ag.GuaranteeWarning, match="overdispersed.*a smaller shape"):
        ag.AnytimeGLM(formula, make(20.0), bound=10).update(table()).conf_int()


def test_overdispersion_points_to_a_family_that_allows_it():
    for response, family, remedy in [
        ("count", ag.Poisson(), "NegativeBinomial"),
        ("cost", ag.Gaussian(), "sigma=None"),
    ]:
        with pytest.warns(ag.GuaranteeWarning, match=remedy):
            ag.AnytimeGLM(f"{response} ~ t", family, bound=10).update(table()).conf_int()


def test_impossible_responses_name_their_row_and_column():
    for family, value, message in [
        (ag.Gamma(2.0), 0, "row 1: the response 'y' is 0, which is not positive"),
        (ag.NegativeBinomial(2.0), -1, "row 1: the response 'y' is -1, which is negative"),
    ]:
        with pytest.raises(ValueError, match=message):
            ag.AnytimeGLM("y ~ 1", family, bound=5).update({"y": [1, value]})


@pytest.mark.parametrize("method", ["exact", "asymptotic"])
def test_with_unknown_variance_units_change_nothing(method):
    frame = table()
    dollars, cents = (
        ag.AnytimeGLM(f"I({unit} * cost) ~ t + x", ag.Gaussian(sigma=None), bound=1e4).update(frame)
        for unit in (1, 100)
    )
    found = pickle.loads(pickle.dumps(dollars)).conf_int(method, details=True)
    np.testing.assert_allclose(cents.conf_int(method) / 100, found.iloc[:, :3], rtol=1e-5)
    reference = smf.ols("cost ~ t + x", frame).fit()
    np.testing.assert_allclose(found["estimate"], reference.params, atol=1e-6)
    assert (found["lower"] < reference.conf_int()[0]).all() and (found["lower"] > 0).all()
    assert not found["variance_assumed"].any() and "sigma unknown" in str(dollars.summary(method))


@pytest.mark.parametrize("method", ["exact", "asymptotic"])
def test_with_unknown_variance_one_row_for_each_arm_decides_nothing(method):
    model = ag.AnytimeGLM("y ~ t", ag.Gaussian(sigma=None), bound=100)
    model.update({"t": [0, 1], "y": [50_000, 50_400], "n": [1000, 1000]}, exposure="n")
    result = model.contrast({"t": 1}, {"t": 0}, method=method)
    assert result.p_value == 1 and result.upper > 99 and result.rests_on is None
