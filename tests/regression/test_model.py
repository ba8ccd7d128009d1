"""AnytimeGLM's answers, against statsmodels, SciPy and its own set."""

import copy
import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import anyglm as ag
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from anyglm._base.errors import GuaranteeWarning
from scipy import integrate, optimize, special, stats

pytestmark = pytest.mark.filterwarnings("error::anyglm._base.errors.GuaranteeWarning")

ARMS = {"arm": ["A", "B", "C"]}
THETA = np.array([-1.0, 1.5, 0.0, 0.3])
FAMILIES = {
    "bernoulli": (ag.Bernoulli(), sm.families.Binomial()),
    "poisson": (ag.Poisson(), sm.families.Poisson()),
    "gaussian": (ag.Gaussian(2.0), sm.families.Gaussian()),
}


def experiment(family="bernoulli", n=3000):
    rng = np.random.default_rng(1)
    arm, x = rng.choice(ARMS["arm"], n), rng.normal(size=n)
    features = np.column_stack([np.ones(n), arm == "B", arm == "C", x])
    z = features @ THETA
    draws = {
        "bernoulli": rng.binomial(1, special.expit(z)),
        "poisson": rng.poisson(np.exp(z)),
        "gaussian": rng.normal(z, 2.0),
    }
    return pd.DataFrame({"arm": arm, "x": x, "y": draws[family]}), features


def fit(frame, family="bernoulli", formula="y ~ arm + x", **options):
    model = ag.AnytimeGLM(formula, FAMILIES[family][0], bound=10, levels=ARMS, **options)
    return model.update(frame)


def two_arms(clicks, views, bound=10, **options):
    model = ag.AnytimeGLM(
        "y ~ arm", ag.Bernoulli(), bound=bound, levels={"arm": ["A", "B"]}, **options
    )
    return model.update({"arm": ["A", "B"], "y": clicks, "w": views}, trials="w")


def mixture_half_width(error, effect=1.0, delta=0.05):
    """Where the normal mixture's likelihood ratio, found by quadrature, reaches 1/delta."""

    def log_ratio(distance):
        def density(shift):
            return stats.norm.pdf(distance, shift, error) * stats.norm.pdf(shift, 0, effect)

        mixed = integrate.quad(density, distance - 12 * error, distance + 12 * error)[0]
        return np.log(mixed) - stats.norm.logpdf(distance, 0, error) + np.log(delta)

    return optimize.brentq(log_ratio, error, 8 * error, xtol=1e-10)


@pytest.mark.parametrize("family", FAMILIES)
def test_estimates_and_asymptotic_intervals_match_statsmodels(family):
    frame, features = experiment(family)
    reference = sm.GLM(frame["y"], features, FAMILIES[family][1]).fit(cov_type="HC0", tol=1e-12)
    model = fit(frame, family, effect_size=0.5)
    exact, asymptotic = model.conf_int(), model.conf_int("asymptotic")
    assert list(exact.index) == ["Intercept", "arm[T.B]", "arm[T.C]", "x"]
    assert list(exact) == list(asymptotic) == ["estimate", "lower", "upper"]
    np.testing.assert_allclose(exact["estimate"], reference.params, atol=1e-6)
    half_width = mixture_half_width(reference.bse.iloc[1], effect=0.5)
    np.testing.assert_allclose(
        asymptotic.iloc[1], reference.params.iloc[1] + np.array([0, -1, 1]) * half_width, atol=1e-6
    )
    assert (exact["lower"] < asymptotic["lower"]).all() and (asymptotic["lower"] < THETA).all()
    assert (exact["upper"] > asymptotic["upper"]).all() and (asymptotic["upper"] > THETA).all()


def test_exposure_matches_statsmodels():
    frame, features = experiment()
    rng = np.random.default_rng(2)
    frame["days"] = rng.uniform(0.5, 4, len(frame))
    frame["y"] = rng.poisson(frame["days"] * np.exp(features @ THETA))
    reference = sm.GLM(frame["y"], features, sm.families.Poisson(), exposure=frame["days"]).fit()
    model = fit(frame.iloc[:0], "poisson").update(frame, exposure="days")
    np.testing.assert_allclose(model.ratios()["estimate"], np.exp(reference.params), rtol=1e-6)


def test_exact_intervals_are_those_of_the_set():
    frame, features = experiment()
    reference = ag.MixtureSet(ag.Bernoulli(), ag.Ball(4, 10), delta=0.01, prior_scale=2.0)
    reference.update(features, frame["y"])
    model = fit(frame, delta=0.01, prior_scale=2.0)

    def check(lower, upper, vectors, link=lambda z: z):
        np.testing.assert_allclose(lower, link(reference.lower(vectors)), atol=1e-5)
        np.testing.assert_allclose(upper, link(reference.upper(vectors)), atol=1e-5)

    check(*model.conf_int()[["lower", "upper"]].T.to_numpy(), np.eye(4))
    check(*model.ratios()[["lower", "upper"]].T.to_numpy(), np.eye(4), np.exp)
    contrast = model.contrast("B", "C")
    check(contrast.lower, contrast.upper, np.array([0.0, 1, -1, 0]))
    check(*contrast.ratio[1:], np.array([0.0, 1, -1, 0]), np.exp)

    chosen = [9, 2, 9, 4]
    rows = frame.iloc[chosen].drop(columns="y")
    means, linear = model.predict(rows), model.predict(rows, scale="linear")
    assert means.index.tolist() == chosen
    check(means["lower"], means["upper"], features[chosen], special.expit)
    check(linear["lower"], linear["upper"], features[chosen])
    np.testing.assert_allclose(means["estimate"], special.expit(features[chosen] @ reference.mle))
    assert model.predict(rows.iloc[:0]).shape == (0, 3)


@pytest.mark.parametrize("method", ["exact", "asymptotic"])
def test_the_p_value_is_delta_at_the_ends_of_the_interval(method):
    model = fit(experiment()[0])
    result = model.contrast("B", "A", method=method)

    def p_value(value, alternative):
        return model.contrast("B", "A", method=method, value=value, alternative=alternative).p_value

    assert result.significant and not model.contrast("C", "A", method=method).significant
    assert p_value(result.lower, "two-sided") == pytest.approx(0.05, rel=1e-3)
    assert p_value(result.lower, "greater") == pytest.approx(0.05, rel=1e-3)
    assert p_value(result.upper, "less") == pytest.approx(0.05, rel=1e-3)
    assert p_value(result.lower, "less") == 1


def test_contrasts_of_rows_and_interactions():
    frame, _ = experiment()
    model = fit(frame, formula="y ~ arm * x")
    theta = model.conf_int()["estimate"]
    at_two = model.contrast("B", "A", at={"x": 2})
    assert at_two.estimate == pytest.approx(theta["arm[T.B]"] + 2 * theta["arm[T.B]:x"])
    assert at_two.label == "arm=B vs arm=A at x=2"
    assert model.contrast("B", "A", at={"x": 0}).estimate == pytest.approx(theta["arm[T.B]"])
    linear = model.predict(frame.iloc[:2], scale="linear")["estimate"]
    assert model.contrast(frame.iloc[0], frame.iloc[[1]]).estimate == pytest.approx(
        linear[0] - linear[1]
    )
    additive = fit(frame)
    assert additive.contrast({"x": 3}, {"x": 1}).estimate == pytest.approx(
        2 * additive.conf_int().loc["x", "estimate"]
    )
    for first, second, options, message in [
        ("B", "A", {}, "depends on column 'x'"),
        ("B", "D", {}, "no column has the levels"),
        ("B", "B", {}, "same features"),
        ({"arm": "B"}, {"arm": "A", "x": 1}, {}, "only one of the two rows"),
        ("B", "A", {"at": {"z": 1}}, "at names 'z'"),
        ("B", "A", {"at": {"x": 1}, "method": "wald"}, "method must be"),
        ("B", "A", {"at": {"x": 1}, "alternative": "bigger"}, "alternative must be"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.contrast(first, second, **options)
    with pytest.raises(ValueError, match="depends on column 'x'"):
        fit(frame, formula="y ~ I((arm == 'B') * x)").contrast("B", "A")


@pytest.mark.parametrize("method", ["exact", "asymptotic"])
def test_the_path_is_what_each_look_would_have_shown(method):
    frame, _ = experiment()
    path = fit(frame).path("B", "C", method=method, looks=4)
    assert list(path) == ["n", "estimate", "lower", "upper"]
    assert path["n"].tolist() == [750, 1500, 2250, 3000]
    for n, *interval in path.itertuples(index=False):
        then = fit(frame.iloc[:n]).contrast("B", "C", method=method)
        np.testing.assert_allclose(interval, [then.estimate, then.lower, then.upper], atol=1e-6)
    np.testing.assert_allclose(fit(frame).path("x", method=method, looks=[0]), [[0, 0, -10, 10]])
    with pytest.raises(ValueError, match="from 0 to 3000"):
        fit(frame).path("x", looks=[3001])
    with pytest.raises(ValueError, match="no term is named 'B'"):
        fit(frame).path("B")


def test_one_row_per_arm_gives_the_sandwich_of_the_single_trials():
    result = two_arms([100, 130], [1000, 1000]).contrast("B", "A", method="asymptotic")
    woolf = np.sqrt(1 / 100 + 1 / 900 + 1 / 130 + 1 / 870)
    assert result.approximate
    assert result.upper - result.estimate == pytest.approx(mixture_half_width(woolf), rel=1e-6)


def test_too_few_events_keep_the_exact_interval():
    model = fit(pd.DataFrame({"arm": [], "y": []}), formula="y ~ arm")
    model.update({"arm": ["A", "B", "C"], "y": [50, 60, 2], "w": [900] * 3}, trials="w")
    table = model.conf_int("asymptotic", details=True)
    assert table["approximate"].tolist() == [True, True, False]
    assert table.iloc[2, :3].tolist() == model.conf_int().iloc[2].tolist()


def test_identical_columns_leave_only_their_sum_identified():
    frame, _ = experiment()
    model = fit(frame.assign(twin=frame["x"]), formula="y ~ arm + x + twin")
    for method in ("exact", "asymptotic"):
        twin = model.conf_int(method, details=True).loc["twin"]
        assert twin["lower_set_by_bound"] and twin["upper"] > 5 and not twin["approximate"]
        both = model.contrast({"x": 1, "twin": 1}, {"x": 0, "twin": 0}, method=method)
        assert both.upper - both.lower < 0.6 and both.approximate == (method == "asymptotic")


def test_the_asymptotic_method_is_always_labelled():
    model = fit(experiment()[0])
    for method in ("exact", "asymptotic"):
        for shown in (
            model.conf_int(method),
            model.ratios(method),
            model.predict({"arm": "A", "x": 0}, method),
            model.path("x", method=method, looks=2),
            model.contrast("B", "A", method=method),
            model.summary(method),
            model.summary(method)._repr_html_(),
        ):
            assert ("approximate" in str(shown)) == (method == "asymptotic")


def test_an_arm_without_clicks_has_one_end_set_by_the_bound():
    model = two_arms([30, 0], [300, 300])
    with pytest.warns(GuaranteeWarning, match="on the boundary") as caught:
        summary = model.summary()
    assert caught[0].filename == __file__
    row = summary.table.loc["arm[T.B]"]
    assert row["lower_set_by_bound"] and not row["upper_set_by_bound"] and row["upper"] < 0
    assert f"{row['lower']:.4f}*" in str(summary) and f"{row['upper']:.4f}*" not in str(summary)
    result = model.contrast("B", "A", method="asymptotic")
    assert not result.approximate and result.doubts == ("boundary",)
    assert result.p_value < 0.05 and not result.significant and "stop" not in str(result)


def test_a_small_bound_warns_once_and_always_shows_in_the_summary():
    model = two_arms([30, 45], [3000, 3000], bound=4.3)
    with pytest.warns(GuaranteeWarning, match="bound is too small") as caught:
        model.conf_int()
        model.update({"arm": "A", "y": 0}).contrast("B", "A")
    assert len(caught) == 1
    assert "on the boundary" in str(model.summary())


def test_an_empty_set_warns_and_decides_nothing():
    model = two_arms([30, 45], [30_000, 30_000], bound=2)
    with pytest.warns(GuaranteeWarning, match="set is empty"):
        table = model.conf_int()
    assert table[["lower", "upper"]].isna().all(axis=None)
    result = model.contrast("B", "A")
    assert not result.significant and "empty" in str(result)
    assert model.predict({"arm": "A"})["upper"].isna().all()
    assert model.path("B", "A")["upper"].isna().all()


def test_randhie_is_overdispersed_and_matches_statsmodels():
    data = sm.datasets.randhie.load_pandas()
    reference = sm.GLM(data.endog, sm.add_constant(data.exog), sm.families.Poisson()).fit()
    model = ag.AnytimeGLM("mdvis ~ " + " + ".join(data.exog), ag.Poisson(), bound=5)
    pearson = reference.pearson_chi2 / reference.df_resid
    with pytest.warns(GuaranteeWarning, match=f"overdispersed: they vary {pearson:.1f} times"):
        table = model.update(data.data).conf_int()
    np.testing.assert_allclose(table["estimate"], reference.params, atol=1e-6)


def test_overdispersion_of_trials_and_of_gaussian_noise_is_noticed():
    rng = np.random.default_rng(3)
    batches = {"y": rng.binomial(1000, rng.beta(10, 90, 60)), "w": [1000] * 60}
    with pytest.warns(GuaranteeWarning, match="overdispersed"):
        ag.AnytimeGLM("y ~ 1", ag.Bernoulli(), bound=5).update(batches, trials="w").conf_int()
    with pytest.warns(GuaranteeWarning, match="overdispersed"):
        ag.AnytimeGLM("y ~ 1", ag.Gaussian(), bound=5).update(
            {"y": rng.normal(0, 2, 200)}
        ).summary()


@pytest.mark.parametrize("mean", [0.01, 1, 100])
def test_true_poisson_counts_are_never_called_overdispersed(mean):
    rng = np.random.default_rng(4)
    model = ag.AnytimeGLM("y ~ 1", ag.Poisson(), bound=10)
    for _ in range(100):
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The estimate is on the boundary")
            summary = model.update({"y": rng.poisson(mean, 3)}).summary()
        assert not any("overdispersed" in text for text in summary.warnings)


def test_names_stay_text_in_reports():
    levels = ["A", "<b>$x$\x1b[31m\n"]
    model = ag.AnytimeGLM("y ~ arm", ag.Bernoulli(), bound=5, levels={"arm": levels})
    for text in (str(model.summary()), str(model.contrast(*levels))):
        assert "\x1b" not in text and r"\x1b[31m\n" in text
    assert "<b>" not in model.summary()._repr_html_()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_continues_as_the_original(clone):
    frame, _ = experiment()
    original = fit(frame.iloc[:1000], effect_size=0.3, delta=0.1)
    twin = clone(original).update(frame.iloc[1000:])
    assert original.n == 1000
    original.update(frame.iloc[1000:])
    for method in ("exact", "asymptotic"):
        assert twin.conf_int(method).equals(original.conf_int(method))
        assert twin.path("x", method=method, looks=3).equals(
            original.path("x", method=method, looks=3)
        )


def test_a_saved_state_is_checked_like_any_input():
    state = fit(experiment()[0]).__getstate__()
    for change, message in [
        ({"formula": "y ~ arm + print(x)"}, "is refused"),
        ({"formula": "y ~ arm"}, "do not agree"),
        ({"options": {}}, "not the state"),
    ]:
        with pytest.raises(ValueError, match=message):
            ag.AnytimeGLM.__new__(ag.AnytimeGLM).__setstate__(state | change)


def test_threads_lose_no_row():
    frame, _ = experiment()
    model = fit(frame.iloc[:1000])

    def work(start):
        return model.update(frame.iloc[start : start + 50]).conf_int("asymptotic")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(1000, 3000, 50)))
    pd.testing.assert_frame_equal(
        model.conf_int("asymptotic"), fit(frame).conf_int("asymptotic"), atol=1e-6
    )
