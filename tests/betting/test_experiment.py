"""Experiment: against every logarithm taken, its guarantee, its power, and its handling of rows."""

import copy
import datetime
import pickle
from concurrent.futures import ThreadPoolExecutor

import anyglm as ag
import numpy as np
import pandas as pd
import pytest
from betting import scenarios
from betting.scenarios import new_experiment
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from reference import betting
from scipy import stats

DAY = {"variant": ["A", "B"], "clicks": [300, 450], "views": [10_000, 10_000]}


def users(count=3000, seed=0, days=6):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "day": np.arange(count) * days // count,
            "variant": rng.choice(["A", "B"], count),
            "age": rng.normal(40, 10, count),
            "town": rng.choice(["Bern", "Genf"], count),
        }
    )
    rate = 0.1 + 0.5 * (frame["town"] == "Bern") + 0.1 * (frame["variant"] == "B")
    return frame.assign(clicks=rng.random(count) < rate)


def answers(test):
    return [
        test.path(arm, effect).to_csv()
        for arm in test.arms[1:]
        for effect in ("difference", "lift")
    ]


@pytest.mark.filterwarnings("ignore::anyglm.GuaranteeWarning")
@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.booleans(), st.sampled_from([0.0, 2.5]))
def test_ends_are_just_outside_those_of_the_exact_wealth(seed, counted, low):
    rng, blocks, rows = np.random.default_rng(seed), [], []
    for day in range(rng.integers(1, 5)):
        blocks.append([])
        for arm, mean in zip("AB", rng.uniform(0.05, 0.9, 2), strict=True):
            units = (
                rng.integers(2, 10 ** rng.integers(1, 7), 2)
                if counted
                else np.ones(rng.integers(1, 300))
            )
            totals = rng.binomial(units, mean) if counted else rng.beta(mean, 1 - mean, len(units))
            blocks[-1].append((totals, units))
            rows += [(day, arm, low * n + 2 * r, n) for r, n in zip(totals, units, strict=True)]
    frame = pd.DataFrame(rows, columns=["day", "variant", "clicks", "n"])
    test = new_experiment(bounds=(low, low + 2)).update(frame, trials="n", block="day")
    exact, difference, lift = betting.TwoArms(blocks), test.difference("B"), test.lift("B")

    lower, upper = 2 * np.clip(exact.difference(0.05), -1, 1)
    slack = 0.003 * (upper - lower)
    assert lower - slack <= difference.lower <= lower and upper <= difference.upper <= upper + slack
    least_p = min(1, np.exp(-exact.log_wealth(1)))
    assert least_p <= difference.p_value * (1 + 1e-9) and lift.p_value == pytest.approx(
        difference.p_value, rel=1e-3
    )
    decided = difference.p_value <= 0.05 and not difference.doubts
    assert difference.significant == decided == lift.significant
    for end, outwards in ((1 + lift.lower, [1, 0.9, 0.1]), (1 + lift.upper, [1, 1.1, 10])):
        if 0 < end < np.inf:
            wealth = [exact.log_wealth(end * factor, low / 2) for factor in outwards]
            assert min(wealth) >= np.log(20) and wealth[0] < np.log(20) + 0.2


@pytest.mark.parametrize("units", [1, 2, 3, 10, 60, 400])
def test_a_group_may_guess_its_own_mean_at_the_stated_price(units):
    """The expected wealth, summed over every outcome, is at most 1. Without the price it is not."""
    clicks, bets, n = (
        np.arange(units + 1),
        betting.STAKES[np.abs(betting.STAKES) > 0.01],
        np.array([units]),
    )
    paid = np.array([betting.hindsight_cost(bets, np.array([r]), n) for r in clicks])
    free = np.array([betting.bounded_cost(bets, r / units, np.array([r]), n) for r in clicks])

    def largest(costs):
        return max(
            (
                stats.binom.pmf(clicks, units, p)
                @ np.exp(np.outer(clicks - units * p, bets) - costs)
            ).max()
            for p in (0.001, 0.05, 0.3, 0.5, 0.9)
        )

    assert largest(paid) <= 1 + 1e-12
    assert largest(free) > 1 + 1e-6 or units > 10


@pytest.mark.parametrize(
    ("lift", "effect"), [(0.0, "difference"), (0.2, "difference"), (0.2, "lift")]
)
def test_it_holds_while_baseline_and_allocation_drift(lift, effect):
    kept, cut = scenarios.miss_rates(scenarios.experiment_miss, 60, [0.05, 0.5], lift, effect)
    assert kept <= 0.05 < cut


def test_it_stops_as_early_as_approximate_tests():
    assert np.median([scenarios.stopping_day(run) for run in scenarios.daily_clicks(200, 30)]) <= 20


def test_a_covariate_that_explains_half_the_variance_narrows_by_a_quarter():
    assert scenarios.narrowing_by_a_covariate(0) < 0.75


def test_covariates_keep_the_guarantee_under_drift():
    def wrong(seed, delta):
        rng, day = np.random.default_rng(seed), np.arange(2000) // 100
        x, treated = rng.normal(day / 5, 1), rng.random(2000) < 0.2 + 0.03 * day
        clicks = rng.random(2000) < 0.1 + 0.6 * (x > 2) + 0.1 * treated
        frame = {"day": day, "x": x, "variant": np.where(treated, "B", "A"), "clicks": clicks}
        path = new_experiment(delta, covariates=["x"]).update(frame, block="day").path("B")
        return ((path["lower"] > 0.1) | (path["upper"] < 0.1)).any()

    assert np.mean([wrong(seed, 0.05) for seed in range(80)]) <= 0.05
    assert np.mean([wrong(seed, 0.7) for seed in range(80)]) > 0.05


def test_categorical_and_useless_covariates():
    frame = users().assign(one=1.0, twin=lambda f: f["age"])

    def width(**options):
        effect = new_experiment(**options).update(frame, block="day").difference("B")
        return effect.upper - effect.lower

    assert width(covariates=["town"], levels={"town": ["Bern", "Genf"]}) < 0.92 * width()
    assert width(covariates=["age", "twin", "one"]) < 1.03 * width()


def test_rows_counts_and_calls_agree():
    frame = users()
    whole, daily = new_experiment().update(frame, block="day"), new_experiment()
    for _, rows in frame.groupby("day"):
        daily.update(rows)
    counts = (
        frame.groupby(["variant", "day"])["clicks"].agg(clicks="sum", views="size").reset_index()
    )
    counted = new_experiment().update(counts[::-1], trials="views", block="day")
    assert daily.lift("B") == whole.lift("B") == pytest.approx(counted.lift("B"))
    assert (whole.blocks, daily.blocks, whole.n) == ([0, 1, 2, 3, 4, 5], [1, 2, 3, 4, 5, 6], 3000)
    assert tuple(whole.path("B").iloc[-1])[1:] == (3000, *whole.difference("B")[:4])


@pytest.mark.parametrize(
    ("given", "taken"),
    [
        ([10, 2.0], [2, 10]),
        (["Tue", "Mon"], ["Tue", "Mon"]),
        (["2024-02-01", "2024-01-31"], ["2024-01-31", "2024-02-01"]),
        ([pd.Timestamp("2024-02-01"), datetime.date(2024, 1, 31)], ["2024-01-31", "2024-02-01"]),
    ],
)
def test_blocks_are_ordered_and_never_taken_twice(given, taken):
    frame = pd.concat(
        [pd.DataFrame(DAY).assign(day=[label] * 2).astype({"day": object}) for label in given]
    )
    test = pickle.loads(pickle.dumps(new_experiment().update(frame, trials="views", block="day")))
    before = answers(test)
    assert test.blocks == taken
    again = pd.concat([pd.DataFrame(DAY).assign(day=label) for label in ("new", taken[0])])
    with pytest.raises(ValueError, match="row 2.*was added before"):
        test.update(again, trials="views", block="day")
    assert answers(test) == before
    assert test.update(again[:2], trials="views", block="day").blocks == [*taken, "new"]


def test_treatments_share_delta():
    three = ag.Experiment("clicks", arm="variant", control="A", arms=["C", "A", "B"], delta=0.1)
    three.update(
        {name: [*cells, "C" if name == "variant" else 50] for name, cells in DAY.items()},
        trials="views",
    )
    alone = new_experiment().update(DAY, trials="views").difference("B")
    assert three.difference("B")[:4] == pytest.approx((*alone[:3], 2 * alone.p_value))
    assert three.arms == ["A", "C", "B"] and three.summary().table["significant"].tolist() == [
        False,
        True,
        True,
    ]


def test_extreme_data():
    assert new_experiment().lift("B")[1:] == (-1, np.inf, 1, False)
    none = new_experiment().update(DAY | {"clicks": [0, 0]}, trials="views")
    assert none.lift("B")[1:3] == (-1, np.inf) and 0 < none.difference("B").upper < 0.002
    one_sided = new_experiment().update(DAY | {"clicks": [0, 100]}, trials="views").lift("B")
    assert one_sided.lower > 1 and one_sided.upper == one_sided.estimate == np.inf
    vast = new_experiment().update(
        DAY | {"clicks": [1e13, 2e13], "views": [1e14] * 2}, trials="views"
    )
    assert 1 - 1e-4 < vast.lift("B").lower < 1 < vast.lift("B").upper < 1 + 1e-4


def test_responses_that_may_be_negative_have_no_lift():
    test = new_experiment(bounds=(-1, 1)).update(users(), block="day")
    assert test.difference("B").lower < 0.1 < test.difference("B").upper
    assert test.summary().table["lift"].isna().all()
    with pytest.raises(ValueError, match="cannot be negative"):
        test.lift("B")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"clicks": [1, np.nan]}, "row 1: column 'clicks' has a missing value"),
        ({"clicks": [1, 10_001]}, "row 1: the response 'clicks' is 10001"),
        ({"clicks": [-1, 0]}, "row 0: the response 'clicks' is -1"),
        ({"views": [0, 1000]}, "row 0: the response 'clicks' is 300, but column 'views' is 0"),
        ({"views": [1000, 1000.5]}, "no count of units"),
        ({"variant": ["A", "b"]}, "undeclared level 'b'"),
        ({"day": [1, None]}, "row 1: column 'day' has a missing value"),
        ({"age": [1, np.inf]}, "not finite"),
        ({"age": [1, 1e300]}, "too large"),
    ],
)
def test_bad_rows_are_named_and_change_nothing(change, message):
    test = new_experiment(covariates=["age"]).update(users(), block="day")
    before, good = answers(test), DAY | {"day": [9, 9], "age": [30, 40]}
    with pytest.raises(ValueError, match=message):
        test.update(good | change, trials="views", block="day")
    assert answers(test) == before
    test.update(good, trials="views", block="day")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"control": "Z"}, "not among the arms"),
        ({"arms": ["A"]}, "at least two"),
        ({"arms": "AB"}, "list of all the arms"),
        ({"arms": ["A", *range(1000)]}, "1000 arms"),
        ({"delta": 1}, "delta"),
        ({"bounds": (1, 1)}, "rising order"),
        ({"bounds": (0, np.inf)}, "finite"),
        ({"bounds": 500}, "a pair"),
        ({"covariates": ["variant"]}, "named twice"),
        ({"covariates": "age"}, "list of columns"),
        ({"levels": {"town": ["a", "b"]}}, "not among the covariates"),
    ],
)
def test_bad_settings(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ag.Experiment("clicks", **{"arm": "variant", "control": "A", "arms": ["A", "B"]} | options)


def test_bad_questions():
    test = new_experiment()
    for ask, message in [
        (lambda: test.lift("A"), "is the control"),
        (lambda: test.difference("Z"), "is no arm"),
        (lambda: test.path("B", "ratio"), "effect must be"),
        (lambda: test.plot(), "nothing to draw"),
    ]:
        with pytest.raises(ValueError, match=message):
            ask()


def test_a_saved_experiment_goes_on_exactly(tmp_path):
    frame, options = users(), {"covariates": ["age", "town"], "levels": {"town": ["Bern", "Genf"]}}
    test = new_experiment(**options).update(frame[frame["day"] < 3], block="day")
    ag.save(test, tmp_path / "test.anyglm")
    wanted = answers(new_experiment(**options).update(frame, block="day"))
    for twin in (ag.load(tmp_path / "test.anyglm"), copy.deepcopy(test), test):
        assert answers(twin.update(frame[frame["day"] >= 3], block="day")) == wanted


def test_its_state_does_not_grow_with_the_users():
    small, large = (new_experiment().update(users(n), block="day") for n in (600, 60_000))
    assert len(pickle.dumps(large)) <= len(pickle.dumps(small)) + 100


def test_threads_lose_no_block_and_add_none_twice():
    test = new_experiment()

    def add(day):
        try:
            return bool(test.update(DAY | {"day": [day % 20] * 2}, trials="views", block="day"))
        except ValueError:
            return False

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(add, range(40))) == 20
    assert sorted(test.blocks) == list(range(20)) and test.n == 400_000


def test_names_stay_text_in_the_summary_and_the_plot():
    name = "<b>$x_{$\x1b"
    test = ag.Experiment("clicks", arm="variant", control="A", arms=["A", name])
    test.update(DAY | {"variant": ["A", name], "day": [name] * 2}, trials="views", block="day")
    assert "\x1b" not in str(test.summary()) and "<b>" not in test.summary()._repr_html_()
    axes = test.plot(effect="lift", ax=Figure().add_subplot())
    axes.figure.draw_without_rendering()
    assert axes.lines[0].get_ydata() == pytest.approx([0.5])
    assert any("<b>" in label.get_text() for label in axes.get_xticklabels())


@pytest.mark.parametrize(
    "text", ["2024-01-01 00:00:00", "2024-01-01T00:00:00", "2024-01-01T10:30:00"]
)
def test_a_time_as_text_is_the_same_block_as_that_time(text):
    test = new_experiment().update(DAY | {"day": [text] * 2}, trials="views", block="day")
    with pytest.raises(ValueError, match="added before"):
        test.update(DAY | {"day": pd.to_datetime([text] * 2)}, trials="views", block="day")
