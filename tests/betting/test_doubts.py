"""No verdict on misleading rows, from any door. bench/statistics/verdicts.py has the long runs."""

import json
import pickle

import anyglm as ag
import numpy as np
import pandas as pd
import pytest
from anyglm.cli import main
from betting import trials
from betting.trials import ARMS, experiment, model

pytestmark = pytest.mark.filterwarnings("ignore::anyglm.GuaranteeWarning")


def table(y, n):
    y, n = np.broadcast_arrays(np.reshape(y, (-1, 2)), np.reshape(n, (-1, 2)))
    return pd.DataFrame(
        {"t": np.arange(y.size) // 2, "v": np.resize(ARMS, y.size), "y": y.ravel(), "n": n.ravel()}
    )


DAYS = np.arange(1, 11)[:, None]
RUNNING = table(DAYS * [100, 110], DAYS * [1000, 1000])
RAMP = np.array([[90_000, 10_000]] * 7 + [[50_000, 50_000]] * 7)
HABITS = np.random.default_rng(0).beta(0.4, 3.6, (300, 2)) * [1, 1.5]
SLIPS = {
    "running totals": (RUNNING, "t"),
    "running totals: newest first": (RUNNING[::-1], None),
    "running totals: shuffled": (RUNNING.sample(frac=1, random_state=0), None),
    "running totals: an idle day": (pd.concat([RUNNING[:8], RUNNING[6:]]), None),
    "running totals: a sum": (
        table([100, 130, 100, 130, 200, 260], np.repeat([1000, 1000, 2000], 2)),
        "t",
    ),
    "rate": (table([0.5] * 60, [900, 100]), "t"),
    "rate: percentages": (table([30.0] * 60, [900, 100]), "t"),
    "changing split": (table(RAMP * np.repeat([3, 4], 7)[:, None] // 100, RAMP), None),
    "overdispersion": (table(np.round(30 * HABITS.clip(0, 1)), [30, 30]), None),
}


@pytest.mark.parametrize("name", SLIPS)
def test_every_door_has_the_same_doubt(name, tmp_path, capsys):
    (rows, block), kind = SLIPS[name], name.partition(":")[0]
    test = pickle.loads(pickle.dumps(experiment().update(rows, trials="n", block=block)))
    fit = model(ag.Bernoulli()).update(rows, trials="n")
    focus = ag.FocusedInterval(ag.Bernoulli(), ag.Unbounded(2), [0, 1])
    focus.update(np.column_stack([np.ones(len(rows)), rows["v"] == "B"]), rows["y"], rows["n"])
    for ask in (lambda: test.lift("B"), lambda: fit.contrast("B", "A"), focus.effect):
        with pytest.warns(ag.GuaranteeWarning) as caught:
            result = ask()
        assert kind in result.doubts and not result.significant and caught[0].filename == __file__
        assert result.warnings[0] in str(caught[0].message)
    assert kind in test.path("B").attrs["doubts"] and kind in fit.conf_int().attrs["doubts"]

    rows.to_csv(path := str(tmp_path / "rows.csv"), index=False)
    commands = [
        ["fit", path, "--formula", "y ~ v", "--family", "bernoulli", "--contrast", "v", "B", "A"],
        [
            "experiment",
            path,
            *["--response", "y", "--arm", "v", "--control", "A"],
            *["--block", "t"] * bool(block),
        ],
    ]
    for command in commands:
        assert main([*command, "--trials", "n"]) == 0
        text = capsys.readouterr().out
        assert "No verdict" in text and "may stop" not in text
        assert main([*command, "--trials", "n", "--json"]) == 0
        text = capsys.readouterr().out
        assert kind in json.loads(text)["doubts"] and '"significant": true' not in text


@pytest.mark.parametrize("kind", trials.MISLEADING)
def test_misleading_rows_seldom_get_a_verdict(kind):
    assert trials.share_of_runs(*trials.MISLEADING[kind][0], runs=12) <= 1 / 12


@pytest.mark.parametrize("kind", trials.SOUND)
def test_sound_rows_raise_no_doubt(kind):
    assert trials.share_of_runs(*trials.SOUND[kind][0], 8, lambda look: look.doubts) == 0


@pytest.mark.parametrize(
    "rows",
    [
        table([0, 0, 300, 450], [9700, 9550, 300, 450]),  # frequencies
        table([300, 450, 300, 450], [10_000, 10_000]),  # two equal days
        table([90, 150, 2000, 2200, 40, 45], np.repeat([9000, 5000, 200], 2)),  # countries
    ],
)
def test_sound_totals_in_one_block_keep_their_verdict(rows):
    assert experiment().update(rows, trials="n").difference("B").significant


def test_visitors_sorted_by_their_response_keep_their_verdict():
    rows = pd.DataFrame(trials.visitors(np.random.default_rng(0), 20_000, 0.5, 0.2, lift=0.5))
    for columns in (["y"], ["y", "v"], ["v", "y"]):
        assert experiment().update(rows.sort_values(columns)).difference("B").significant


def test_a_doubt_can_be_dismissed_and_stays_so():
    test = experiment(dismiss=["running totals"]).update(RUNNING, trials="n", block="t")
    assert pickle.loads(pickle.dumps(test)).difference("B").significant
    with pytest.raises(ValueError, match="'totals', which is no doubt"):
        experiment(dismiss=["totals"])


def test_an_effect_keeps_its_doubts_and_still_unpacks():
    effect = experiment().update(RUNNING, trials="n", block="t").difference("B")
    _, lower, _, p_value, significant = twin = pickle.loads(pickle.dumps(effect))
    assert lower > 0 and p_value < 1e-4 and not significant
    assert twin.doubts == ("running totals",) and "running totals" in repr(twin)


@pytest.mark.parametrize("split", [{"A": 0.5, "B": 0.5}, {"B": 50, "A": 50}])
def test_counts_that_depart_from_the_plan_get_no_verdict(split):
    lost, whole = table([6400, 6400], [32_063, 27_743]), table([6400, 7400], [32_063, 31_900])
    test = pickle.loads(pickle.dumps(experiment(split=split).update(lost, trials="n")))
    assert (
        test.lift("B").doubts == ("split mismatch",)
        and "32,063 against 27,743" in test.lift("B").warnings[0]
    )
    assert experiment(split=split).update(whole, trials="n").lift("B").significant
    assert experiment(split={"A": 32, "B": 27.7}).update(lost, trials="n").lift("B").significant


@pytest.mark.parametrize(
    ("split", "message"),
    [
        ({"A": 1}, "but the arms are"),
        ({"A": 0.5, "C": 0.5}, "but the arms are"),
        ({"A": 1, "B": 0}, "positive share"),
        ({"A": 0.5, "B": 0.4}, "sum to 0.9"),
        ([0.5, 0.5], "map each arm"),
    ],
)
def test_bad_splits(split, message):
    with pytest.raises((TypeError, ValueError), match=message):
        experiment(split=split)


@pytest.mark.parametrize("method", ["exact", "asymptotic"])
def test_counts_get_a_verdict_once_their_variance_is_checked_or_vouched_for(method):
    rows = {"v": np.tile(ARMS, 6), "y": np.random.default_rng(0).poisson([500, 800] * 6)}
    first = {name: column[:2] for name, column in rows.items()}

    def ask(rows, **options):
        return model(ag.Poisson(), **options).update(rows).contrast("B", "A", method=method)

    assert ask(first).doubts == ("unchecked variance",) and ask(first).p_value < 0.05
    assert ask(rows).significant and ask(first, dismiss="unchecked variance").significant


def test_an_arm_in_which_nobody_has_bought_decides_nothing():
    rows = {"v": ["A"] * 400 + ["B"] * 10, "y": [20] * 20 + [0] * 390, "user": range(410)}
    for columns in ({}, {"cluster": "user"}):
        fit = model(ag.Gaussian(sigma=None)).update(rows, **columns)
        assert fit.contrast("B", "A", method="asymptotic").p_value > 0.5


def test_a_bias_towards_one_side_is_not_blamed_on_the_columns():
    rng, names = np.random.default_rng(0), list("abcdef")
    duels = np.eye(7)[rng.integers(7, size=8000)] - np.eye(7)[rng.integers(7, size=8000)]
    rows = pd.DataFrame(duels[:, :6], columns=names)
    rows["won"] = rng.logistic(size=8000) < 0.4 + rows["a"]
    fit = ag.AnytimeGLM("won ~ 0 + " + " + ".join(names), ag.Bernoulli()).update(rows)
    assert fit.summary().doubts == ("intercept",)
    assert fit.contrast({"a": 1}, {"a": 0}, method="asymptotic").significant


def test_an_offset_is_not_said_to_be_the_exposure_in_every_family():
    with pytest.raises(ValueError, match="negative binomial or gamma the two are different"):
        ag.AnytimeGLM("y ~ offset(log(t))", ag.NegativeBinomial(1.0))
