"""An experiment's units wait for the other arm, and its summary says what became of them."""

import pickle

import anyglm as ag
import numpy as np
import pandas as pd
import pytest
from betting import trials
from betting.trials import experiment

pytestmark = pytest.mark.filterwarnings("error::anyglm.GuaranteeWarning")


def day(a, b, rate=0.03, **columns):
    return pd.DataFrame(
        {"v": ["A", "B"], "n": [a, b], "y": [round(a * rate), round(b * rate)], **columns}
    )


def test_visitors_may_come_one_at_a_time_and_be_saved_between():
    rows = pd.DataFrame(trials.visitors(np.random.default_rng(0), 120, 0.2, 0.3))
    rows["x"] = rows["y"] + np.arange(120) % 3
    test, stamped = experiment(covariates=["x"]), experiment(covariates=["x"])
    for row in rows.to_dict("records"):
        test = pickle.loads(pickle.dumps(test.update(row)))
    stamped.update(rows.assign(t=pd.date_range("2025-01-01", periods=120, freq="s")), block="t")
    assert test.difference("B") == stamped.difference("B") and test.n == stamped.n == 120
    assert test.path("B")["n"].iloc[-1] > 100


def test_one_at_a_time_is_at_most_half_as_wide_again():
    assert trials.width_one_at_a_time(np.random.default_rng(0), 0.5, 0.1) < 1.5


def test_each_treatment_waits_by_itself():
    rng = np.random.default_rng(1)
    rows = pd.DataFrame({"v": rng.choice(list("ABC"), 300, p=[0.5, 0.45, 0.05]), "t": range(300)})
    rows["y"] = rng.random(300) < 0.3
    three = ag.Experiment("y", arm="v", control="A", arms=list("ABC"), delta=0.1).update(
        rows, block="t"
    )
    for arm in "BC":
        pair = ag.Experiment("y", arm="v", control="A", arms=["A", arm])
        pair.update(rows[rows["v"].isin(["A", arm])], block="t")
        assert three.difference(arm)[:3] == pytest.approx(pair.difference(arm)[:3])


def test_covariates_help_visitors_who_come_one_at_a_time():
    rng = np.random.default_rng(2)
    x = rng.uniform(size=1500)
    rows = {
        "v": rng.choice(trials.ARMS, 1500),
        "x": x,
        "y": x > rng.normal(0.5, 0.1, 1500),
        "t": range(1500),
    }
    plain, adjusted = (
        experiment(covariates=names).update(rows, block="t").difference("B")
        for names in ([], ["x"])
    )
    assert adjusted.lower < 0 < adjusted.upper < adjusted.lower + 0.75 * (plain.upper - plain.lower)


def test_the_arms_of_one_period_may_come_in_turn():
    rows, test = day(10_000, 9_000).assign(y=[300, 450]), experiment()
    assert "10,000 units will count once" in " ".join(
        test.update(rows[:1], trials="n").summary().notes
    )
    whole = experiment().update(rows, trials="n")
    assert test.update(rows[1:], trials="n").lift("B") == pytest.approx(whole.lift("B"))


@pytest.mark.parametrize("block", [None, "t"])
def test_a_period_before_the_launch_is_counted_but_not_compared(block):
    test = experiment().update(day(50_000, 0, t=1), trials="n", block=block)
    test.update(day(20_000, 20_000, 0.05, t=2), trials="n", block=block)
    assert test.difference("B").estimate == pytest.approx(0, abs=1e-12) and test.n == 90_000
    notes = " ".join(test.summary().notes)
    assert "without 50,000 units" in notes and "The means of B and A differ by 0.0143" in notes


def test_whole_days_of_one_arm_are_not_taken_for_random_units():
    days = [day(9000 * (t % 2), 9000 * (1 - t % 2), 0.03 + 0.02 * (t % 2), t=t) for t in range(6)]
    assert experiment().update(pd.concat(days), trials="n", block="t").difference("B").p_value == 1


def test_the_summary_explains_pooled_means_only_when_they_mislead():
    for first, explained in ((day(18_000, 2000, t=1), True), (day(10_000, 10_000, t=1), False)):
        rows = pd.concat([first, day(10_000, 10_000, 0.06, t=2)])
        notes = experiment().update(rows, trials="n", block="t").summary().notes
        assert any("within each block" in note for note in notes) == explained


def test_rows_of_several_units_are_adjusted_for_levels_but_not_for_numbers():
    rng = np.random.default_rng(3)
    rows = pd.DataFrame(
        {"t": np.arange(40) // 4, "v": ["A", "B"] * 20, "town": list("xxyy") * 10, "n": 500}
    )
    rows["y"] = rng.binomial(500, np.where(rows["town"] == "x", 0.1, 0.9))

    def fitted(ages, **options):
        return experiment(**options).update(rows.assign(age=ages), trials="n", block="t")

    both = {"covariates": ["town", "age"], "levels": {"town": ["x", "y"]}}
    one, other = fitted(rows["y"], **both), fitted(rng.normal(size=40), **both)
    assert one.difference("B") == other.difference("B")
    assert np.ptp(one.difference("B")[1:3]) < 0.75 * np.ptp(fitted(0).difference("B")[1:3])
    assert "not adjusted for 'age'" in one.summary().notes[-1]


def test_a_covariate_of_many_levels_predicts_as_least_squares_would():
    rng = np.random.default_rng(4)
    shop, year = rng.integers(300, size=30_000), rng.normal(1e9, 1, 30_000)
    y = rng.uniform(20, 60, 300)[shop] + 3 * (year - 1e9) + rng.normal(size=30_000)
    rows = {"v": rng.choice(trials.ARMS, 30_000), "shop": shop, "year": year, "y": y}
    options = {"covariates": ["shop", "year"], "levels": {"shop": range(300)}}
    paths = [
        experiment(bounds=(0, 80), **each)
        .update(rows | {"t": np.arange(30_000) // 3000}, block="t")
        .path("B")
        for each in ({}, options)
    ]
    plain, adjusted = (path["upper"].iloc[-1] - path["lower"].iloc[-1] for path in paths)
    assert adjusted < 0.4 * plain  # the first of ten blocks has no prediction
    with pytest.raises(ValueError, match="at most 2000 covariates, where each level"):
        experiment(covariates=["shop"], levels={"shop": range(2001)})
