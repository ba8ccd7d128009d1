"""anyglm replay on a log that is not uniform."""

import json

import anyglm as ag
import numpy as np
import pandas as pd
import pytest
from anyglm.cli import main

CHANCES, RATES = np.array([0.6, 0.25, 0.15]), np.array([0.1, 0.3, 0.7])


@pytest.fixture
def log():
    rng = np.random.default_rng(0)
    item = rng.choice(3, 4000, p=CHANCES)
    click = 1 * (rng.random(4000) < RATES[item])
    return pd.DataFrame({"item": item, "click": click, "pscore": CHANCES[item], "mine": 1 / 3})


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(log, options):
        log.to_csv("log.csv", index=False)
        status = main(f"replay log.csv --action item --reward click {options}".split())
        return status, *capsys.readouterr()

    return run


def test_a_target_column_agrees_with_the_function(run, log):
    found = json.loads(run(log, "--target mine --json")[1])["policies"]["target"]
    wanted = ag.policy_value(log["click"], log["pscore"], log["mine"])
    assert (found["reward"], found["lower"], found["upper"]) == wanted
    assert wanted.lower < RATES.mean() < wanted.upper
    assert f"{wanted.lower:.4g}" in run(log, "--target mine")[1]


def test_learning_policies_are_weighted(run, log):
    found = json.loads(run(log, "--weighted --bound 6 --policy OFUMix Uniform --json")[1])
    ours, uniform = found["policies"].values()
    assert found["logged"]["lower"] < CHANCES @ RATES < found["logged"]["upper"]
    assert uniform["lower"] < RATES.mean() < uniform["upper"] < ours["lower"] < RATES.max()


@pytest.mark.parametrize(
    ("edit", "options", "message"),
    [
        (lambda log: log, "--bound 6", "--weighted"),
        (lambda log: log.drop(columns="pscore"), "--target mine", "give --propensity"),
        (lambda log: log.assign(pscore=60), "--target mine", "line 2: the propensity is 60"),
        (lambda log: log.assign(mine=2), "--target mine", "line 2: the target's probability"),
        (lambda log: log.assign(click=5), "--target mine", "outside bounds"),
        (lambda log: log, "--bound 6 --reward-bounds 0 5", "belongs to --weighted"),
    ],
)
def test_refusals(run, log, edit, options, message):
    status, out, err = run(edit(log), options)
    assert (status, out) == (2, "") and message in err
