"""A verdict names its scale and its assumptions, and none is given in doubt."""

import pickle

import anyglm as ag
import numpy as np
import pandas as pd
import pytest
from scipy import special

pytestmark = pytest.mark.filterwarnings("error::anyglm.GuaranteeWarning")

METHODS = pytest.mark.parametrize("method", ["exact", "asymptotic"])
VOUCHED = ["unchecked variance"]


def fit(frame, family, formula="y ~ v", bound=10, dismiss=(), **columns):
    levels = {"v": ["A", "B"]} if formula.endswith("~ v") else None
    model = ag.AnytimeGLM(formula, family, bound=bound, levels=levels, dismiss=dismiss)
    return model.update(frame, **columns)


@METHODS
def test_a_sigma_that_the_rows_cannot_check_is_named(method):
    frame = {"v": ["A", "B"], "y": [50_000, 50_400], "n": [1000, 1000]}
    model = fit(frame, ag.Gaussian(), bound=100, dismiss=VOUCHED, exposure="n")
    result = model.contrast("B", "A", method=method)
    assert result.significant and "sigma = 1" in result.rests_on
    assert "If that is right" in str(result)
    for shown in (
        result,
        model.summary(method),
        model.summary(method)._repr_html_(),
        model.conf_int(method),
        model.predict({"v": "A"}, method),
        model.path("B", "A", method=method),
    ):
        assert "rests on the family" in str(shown) and "sigma = 1" in str(shown)


@METHODS
def test_the_assumption_is_named_only_until_the_rows_can_check_it(method):
    counts = np.random.default_rng(0).poisson([100, 150] * 20)
    frame = pd.DataFrame({"v": ["A", "B"] * 20, "y": counts})
    early, late = (
        fit(rows, ag.Poisson()).contrast("B", "A", method=method) for rows in (frame[:2], frame)
    )
    assert early.rests_on == "the family's variance (Poisson)"
    assert late.rests_on is None and "The log rate ratio is above 0; you may stop." in str(late)
    single_trials = fit({"v": ["A", "B"] * 2, "y": [0, 0, 1, 1]}, ag.Bernoulli())
    assert single_trials.contrast("B", "A", method=method).rests_on is None


@pytest.mark.parametrize(
    ("family", "linear", "contrast"),
    [
        (ag.Bernoulli(), "log odds", "log odds ratio"),
        (ag.Poisson(), "log rate", "log rate ratio"),
        (ag.Gaussian(), "mean", "difference in mean"),
    ],
)
def test_every_result_names_its_scale(family, linear, contrast):
    model = fit({"v": ["A", "B"], "y": [100, 180], "n": [1000, 1000]}, family, exposure="n")
    result = model.contrast("B", "A")
    assert result.scale == contrast and f"\n  {contrast}  {result.estimate:.4f}" in str(result)
    assert f"coefficients of the {linear}" in str(model.summary())
    assert model.conf_int().attrs["scale"] == linear
    assert model.path("B", "A").attrs["scale"] == contrast
    assert model.predict({"v": "A"}).attrs["scale"] == "mean"
    assert model.predict({"v": "A"}, scale="linear").attrs["scale"] == linear


@METHODS
@pytest.mark.parametrize(
    ("family", "rate", "total"),
    [
        (ag.Bernoulli(), 0.5, "I(y * n)"),
        (ag.Bernoulli(), 4.7, "I(y * n / 100)"),
        (ag.Poisson(), 0.03, "I(y * n)"),
        (ag.Poisson(), 2.31, "I(y * n)"),
        (ag.Gaussian(20.0), 51.3, "I(y * n)"),
    ],
)
def test_a_rate_given_as_a_total_is_noticed(method, family, rate, total):
    frame = {"v": ["A", "B"] * 30, "y": [rate] * 60, "n": [900, 100] * 30}
    with pytest.warns(ag.GuaranteeWarning, match="looks like a rate") as caught:
        result = fit(frame, family, bound=99, trials="n").contrast("B", "A", method=method)
    assert total in str(caught[0].message)
    assert result.doubts == ("rate",) and not result.significant
    mended = fit(frame, family, f"{total} ~ v", bound=99, trials="n").contrast("B", "A")
    assert mended.estimate == pytest.approx(0, abs=1e-6)


def test_ties_scores_and_rare_events_are_not_taken_for_rates():
    rng = np.random.default_rng(1)
    trials = rng.integers(1, 9, 300)
    ties = rng.binomial(2 * trials, 0.4) / 2
    scores = [rng.uniform(size=count).sum() for count in trials]
    for response in (ties, scores, rng.binomial(trials, 0.05)):
        assert (
            not fit({"y": response, "n": trials}, ag.Bernoulli(), "y ~ 1", trials="n")
            .summary()
            .warnings
        )


def test_overdispersion_withholds_the_exact_verdict_alone():
    counts = np.random.default_rng(2).negative_binomial(20, 20 / (20 + np.array([500, 900] * 30)))
    model = fit({"v": ["A", "B"] * 30, "y": counts}, ag.Poisson())
    with pytest.warns(ag.GuaranteeWarning, match="overdispersed"):
        exact = model.contrast("B", "A")
    assert exact.p_value < 1e-9 and not exact.significant
    assert "No verdict: the guarantee is in doubt (overdispersion)" in str(exact)
    assert "stop" not in str(exact)
    assert model.contrast("B", "A", method="asymptotic").significant


@METHODS
@pytest.mark.parametrize("summed", [False, True])
def test_numbered_arms_fitted_as_a_slope_are_noticed(method, summed):
    rng = np.random.default_rng(3)
    arm = np.arange(1500) % 3
    frame = pd.DataFrame({"arm": arm, "y": rng.binomial(1, np.array([0.1, 0.3, 0.1])[arm]), "n": 1})
    frame = frame.groupby("arm", as_index=False).sum() if summed else frame
    model = fit(frame, ag.Bernoulli(), "y ~ arm", trials="n")
    with pytest.warns(ag.GuaranteeWarning, match=r"write C\(arm\)"):
        result = model.contrast({"arm": 1}, {"arm": 0}, method=method)
    assert "nonlinear" in result.doubts and "C(arm)" in result.notes[0]


def test_a_bend_in_one_column_leaves_asymptotic_verdicts_on_others():
    rng = np.random.default_rng(4)
    weekday, treated = rng.integers(0, 7, 4000), rng.integers(0, 2, 4000)
    clicks = rng.binomial(1, special.expit(treated - (weekday % 3 == 0)))
    model = fit({"y": clicks, "t": treated, "day": weekday}, ag.Bernoulli(), "y ~ t + day")
    with pytest.warns(ag.GuaranteeWarning, match="'day' is fitted as a slope"):
        result = model.contrast({"t": 1}, {"t": 0}, method="asymptotic")
    assert result.significant and not result.notes
    assert model.contrast({"t": 1}, {"t": 0}).doubts == ("nonlinear",)


@pytest.mark.parametrize("cluster", [None, "user"])
def test_a_true_slope_in_a_few_doses_raises_no_doubt(cluster):
    rng = np.random.default_rng(5)
    model = ag.AnytimeGLM("y ~ dose", ag.Gaussian(9.0), bound=10)
    for day in range(40):
        user = np.arange(40) // (1 if cluster is None else 8)
        noise = rng.normal(size=40)[user] * (1 + user % 4) + rng.normal(size=40)
        rows = {"user": user + 40 * day, "dose": user % 4, "y": user % 4 + noise}
        assert not model.update(rows, cluster=cluster).summary("asymptotic").warnings


@METHODS
def test_a_path_with_no_common_point_refutes_the_model(method):
    clicks = np.random.default_rng(6).binomial(1, np.repeat([0.2, 0.5], 3000))
    model = fit({"y": clicks, "v": ["A", "B"] * 3000}, ag.Bernoulli())
    model.path("Intercept", method=method, looks=range(100, 3001, 100))
    assert not model.contrast("B", "A", method=method).doubts
    with pytest.warns(ag.GuaranteeWarning, match="no point in common") as caught:
        model.path("Intercept", method=method)
    assert caught[0].filename == __file__
    model = pickle.loads(pickle.dumps(model))
    assert model.contrast("B", "A", method=method).doubts == ("drift",)
    assert "no point in common" in model.summary(method).warnings[0]


@pytest.mark.filterwarnings("ignore::anyglm.GuaranteeWarning")
def test_an_inexact_solve_shows_in_every_report():
    x = np.linspace(-8.8, -3.1, 82)  # the design of NIST's Filip problem
    frame = {"x": x, "y": 0.85 + 0.05 * np.tanh(2 * (x + 6.5))}
    formula = "y ~ " + " + ".join(f"I(x**{power})" for power in range(1, 11))
    model = fit(frame, ag.Gaussian(0.0033), formula, bound=1e5)
    cs = model.confidence_set
    expected = [
        any(cs.maximize(sign * axis).status == "inexact" for sign in (-1, 1)) for axis in np.eye(11)
    ]
    summary = model.summary()
    assert any(expected) and summary.table["inexact"].tolist() == expected
    assert "inexact" in str(summary) and "inexact" in str(model.conf_int())
    result = model.contrast({"x": 1}, {"x": 0})
    assert result.inexact and "inexact" in str(result)


@pytest.mark.parametrize("sigma", [None, 1.6])
def test_a_small_noisy_arm_withholds_the_exact_verdict_alone(sigma):
    rng = np.random.default_rng(7)
    arm = np.where(np.arange(4000) % 20, "A", "B")
    even = {"v": arm, "y": 3 * (arm == "B") + rng.normal(size=4000)}
    assert fit(even, ag.Gaussian(sigma)).contrast("B", "A").significant
    model = fit(even | {"y": even["y"] + (arm == "B") * rng.normal(0, 5, 4000)}, ag.Gaussian(sigma))
    with pytest.warns(ag.GuaranteeWarning, match="noise differs between rows"):
        assert model.contrast("B", "A").doubts == ("unequal variances",)
    assert model.contrast("B", "A", method="asymptotic").significant


@METHODS
def test_equal_results_are_equal(method):
    model = fit({"v": ["A", "B"], "y": [100, 180]}, ag.Poisson(), dismiss=VOUCHED)
    assert model.contrast("B", "A", method=method) == model.contrast("B", "A", method=method)
