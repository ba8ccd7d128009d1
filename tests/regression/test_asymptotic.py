"""The asymptotic method: units, few degrees of freedom, covariates and clusters."""

import pickle

import anyglm as ag
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

pytestmark = pytest.mark.filterwarnings("ignore::anyglm.GuaranteeWarning")

ARMS = {"v": ["A", "B"]}


def fit(frame, family, formula="y ~ v", bound=1e4, effect_size=None, **columns):
    model = ag.AnytimeGLM(formula, family, bound=bound, levels=ARMS, effect_size=effect_size)
    return model.update(frame, **columns)


def effect(model, **options):
    return model.contrast("B", "A", method="asymptotic", **options)


def visits(users=200, seed=0):
    """About ten rows for each user, whose habits persist."""
    rng = np.random.default_rng(seed)
    user = rng.permutation(np.repeat(np.arange(users), 1 + rng.poisson(9, users)))
    x = rng.normal(size=len(user))
    z = rng.normal(size=users)[user] * 0.7 + 0.3 * (user % 2) + 0.2 * x
    return pd.DataFrame(
        {
            "user": user,
            "v": np.array(ARMS["v"])[user % 2],
            "x": x,
            "y": z + rng.normal(size=len(z)),
            "click": rng.binomial(1, special.expit(z)),
            "count": rng.poisson(np.exp(z)),
        }
    )


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(-4, 4), st.integers(-4, 4), st.sampled_from([12, 400]))
def test_units_of_the_response_and_of_a_column_change_nothing(of_y, of_x, rows):
    frame = visits().iloc[:rows]
    scaled = frame.assign(y=frame["y"] * 10.0**of_y, x=frame["x"] * 10.0**of_x)
    for response, family, unit in [("y", ag.Gaussian(), 10.0**of_y), ("count", ag.Poisson(), 1)]:
        plain, other = (
            fit(each, family, f"{response} ~ v + x", 1e10).conf_int("asymptotic", details=True)
            for each in (frame, scaled)
        )
        kept = plain["approximate"] & ~plain["lower_set_by_bound"]
        assert kept.all() or rows == 12
        units = unit * np.array([1, 1, 10.0**-of_x])
        for end in ("lower", "upper"):
            np.testing.assert_allclose((other[end] / units)[kept], plain[end][kept], rtol=1e-5)
        np.testing.assert_allclose(other["p_value"][kept], plain["p_value"][kept], rtol=1e-4)


@pytest.mark.parametrize("family", [ag.Poisson(), ag.Gaussian()])
def test_units_of_exposure_change_nothing(family):
    rng = np.random.default_rng(0)
    days = rng.uniform(1, 2, 20)
    frame = pd.DataFrame({"v": ARMS["v"] * 10, "w": days, "y": rng.poisson(days * ([50, 60] * 10))})
    p_values = [
        effect(fit(frame.assign(w=days * unit), family, exposure="w")).p_value for unit in (1, 24)
    ]
    assert p_values[0] == pytest.approx(p_values[1]) and p_values[0] < 0.5


@pytest.mark.parametrize("days", [4, 14])
def test_few_rows_give_the_mixture_of_noncentral_t_densities(days):
    rng = np.random.default_rng(1)
    a, b = rng.normal(50, 1, days), rng.normal(53, 1, days)
    model = fit({"v": ["A"] * days + ["B"] * days, "y": [*a, *b]}, ag.Gaussian(), effect_size=3.0)
    result, pooled = effect(model), stats.ttest_ind(b, a)
    assert result.degrees_of_freedom == pytest.approx(pooled.df)
    assert result.estimate / result.standard_error == pytest.approx(pooled.statistic)

    def evidence(t):
        spread = 3.0 / result.standard_error
        shifts = np.linspace(-6 * spread, 6 * spread, 801)
        # The noncentral t density, as a mixture over the variance's estimate.
        scales = np.linspace(0.001, 4, 800)[:, None]
        density = stats.norm.pdf(t * scales, shifts) * scales
        density *= stats.chi.pdf(scales, pooled.df, scale=pooled.df**-0.5)
        mixed = integrate.trapezoid(density * stats.norm.pdf(shifts, 0, spread), shifts)
        return integrate.trapezoid(mixed, scales[:, 0]) / stats.t.pdf(t, pooled.df)

    assert result.p_value == pytest.approx(1 / evidence(pooled.statistic), rel=1e-3)
    reach = (result.upper - result.estimate) / result.standard_error
    assert evidence(reach) == pytest.approx(20, rel=1e-3)


def test_too_few_degrees_of_freedom_leave_the_range_of_the_bound():
    frame = {"v": ["A", "B", "A"], "y": [1000, 1300, 1200]}
    result = effect(fit(frame, ag.Poisson(), bound=10))
    assert result.degrees_of_freedom == 1 and result.rests_on is None
    assert (result.lower, result.upper) == (-10, 10) and not result.significant


@pytest.mark.parametrize("spread", [0, 1])
def test_counts_that_agree_by_chance_do_not_shrink_the_interval(spread):
    frame = pd.DataFrame({"v": ARMS["v"] * 5, "y": [100, 104] * 4 + [100 + spread, 104]})
    result = effect(fit(frame, ag.Poisson()))
    assert result.approximate and not result.significant
    assert result.upper - result.estimate > 3 * np.sqrt(2 / 520)


def test_a_perfect_fit_does_not_make_rounding_significant():
    x = np.random.default_rng(2).normal(size=2000)
    model = fit({"v": ARMS["v"] * 1000, "x": x, "y": 0.1 + 3 * x}, ag.Gaussian(), "y ~ v + x")
    assert not effect(model).approximate and not effect(model).significant


def test_a_good_covariate_narrows_the_interval_despite_rows_of_high_leverage():
    rng = np.random.default_rng(3)
    x = rng.lognormal(0, 1.2, 20_000)
    frame = {"v": rng.choice(ARMS["v"], len(x)), "x": x, "y": x * rng.lognormal(0, 0.3, len(x))}
    assert (x**2).max() / (x**2).sum() > 0.02
    plain, adjusted = (effect(fit(frame, ag.Gaussian(10.0), f)) for f in ("y ~ v", "y ~ v + x"))
    assert adjusted.upper - adjusted.lower < 0.5 * (plain.upper - plain.lower)
    reference = smf.ols("y ~ v + x", pd.DataFrame(frame)).fit(cov_type="HC0").bse["v[T.B]"]
    assert adjusted.standard_error == pytest.approx(reference, rel=1e-6)


@pytest.mark.parametrize("users", [30, 400])
@pytest.mark.parametrize(
    ("response", "family", "twin"),
    [
        ("y", ag.Gaussian(), sm.families.Gaussian()),
        ("click", ag.Bernoulli(), sm.families.Binomial()),
        ("count", ag.Poisson(), sm.families.Poisson()),
    ],
)
def test_cluster_robust_errors_match_statsmodels(users, response, family, twin):
    frame, formula = visits(users), f"{response} ~ v + x"
    reference = smf.glm(formula, frame, family=twin).fit(
        cov_type="cluster", cov_kwds={"groups": frame["user"]}, tol=1e-12
    )
    table = fit(frame, family, formula, cluster="user").conf_int("asymptotic", details=True)
    np.testing.assert_allclose(table["standard_error"], reference.bse, rtol=1e-6)
    assert users / 3 < table.loc["v[T.B]", "degrees_of_freedom"] < users - 2


def test_few_equal_clusters_are_a_t_test_on_their_means():
    rng = np.random.default_rng(4)
    frame = pd.DataFrame({"shop": np.arange(120) % 6, "v": ARMS["v"] * 60})
    frame["y"] = rng.normal(size=6)[frame["shop"]] + rng.normal(size=120)
    result = effect(fit(frame, ag.Gaussian(), cluster="shop"))
    means = frame.groupby("shop")["y"].mean()
    pooled = stats.ttest_ind(means[1::2], means[::2])
    assert result.estimate / result.standard_error == pytest.approx(pooled.statistic)
    assert result.degrees_of_freedom == pytest.approx(4)


def test_one_cluster_in_each_arm_decides_nothing():
    result = effect(fit(visits(), ag.Poisson(), "count ~ v", bound=5, cluster="v"))
    assert (result.lower, result.upper, result.p_value) == (-5, 5, 1)
    assert result.lower_set_by_bound and result.upper_set_by_bound


def test_a_cluster_continues_across_batches_types_and_files(tmp_path):
    frame = visits()
    whole = fit(frame, ag.Gaussian(), cluster="user")
    model = fit(frame.iloc[:500], ag.Gaussian(), cluster="user")
    ag.save(model, tmp_path / "model.anyglm")
    model = ag.load(tmp_path / "model.anyglm")
    model.update(frame.iloc[500:900].astype({"user": float}), cluster="user")
    model = pickle.loads(pickle.dumps(model))
    model.update(frame.iloc[900:].astype({"user": str}), cluster="user")
    assert effect(model).upper == pytest.approx(effect(whole).upper)
    assert "in 200 clusters" in str(model.summary("asymptotic"))
    then = effect(fit(frame.iloc[:500], ag.Gaussian(), cluster="user"))
    path = model.path("B", "A", method="asymptotic", looks=[0, 500])
    assert path["upper"].tolist() == pytest.approx([1e4, then.upper])


def test_clusters_refuse_the_exact_method_and_incomplete_labels():
    frame = visits(20)
    model = fit(frame, ag.Gaussian(), cluster="user")
    for ask in (model.summary, model.conf_int, lambda: model.path("B", "A")):
        with pytest.raises(ValueError, match="exact method does not apply to clustered rows"):
            ask()
    with pytest.raises(ValueError, match="clustered rows"):
        _ = model.confidence_set
    with pytest.raises(ValueError, match="came with cluster="):
        model.update(frame)
    with pytest.raises(ValueError, match="came without cluster="):
        fit(frame, ag.Gaussian()).update(frame, cluster="user")
    with pytest.raises(ValueError, match="row 3: column 'user' has a missing value"):
        model.update(frame.assign(user=frame["user"].mask(frame.index == 3)), cluster="user")
    assert model.n == len(frame)


def test_a_state_saved_with_an_effect_size_of_one_keeps_it():
    frame = visits(400).assign(y=lambda rows: 100 * rows["y"])
    state = fit(frame, ag.Gaussian(100.0)).__getstate__()
    state["options"]["effect_size"] = 1.0  # what release 0.1 saved by default
    del state["refuted"]
    model = ag.AnytimeGLM.__new__(ag.AnytimeGLM)
    model.__setstate__(state)
    s = smf.ols("y ~ v", frame).fit(cov_type="HC0").bse["v[T.B]"]
    result = effect(pickle.loads(pickle.dumps(model)))
    expected = s * np.sqrt((1 + s**2) * (2 * np.log(20) + np.log1p(s**-2)))
    assert result.upper - result.estimate == pytest.approx(expected, rel=1e-9)
