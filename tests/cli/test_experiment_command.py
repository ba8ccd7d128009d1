"""anyglm experiment, from the file to the report."""

import json

import anyglm as ag
import numpy as np
import pandas as pd
import pytest
from anyglm.cli import main

COUNTS = "--trials views --block day"


@pytest.fixture
def days():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"day": pd.date_range("2024-01-28", periods=8).repeat(3)})
    frame = frame.assign(variant=["old", "new", "grün"] * 8, views=rng.integers(1500, 2500, 24))
    return frame.assign(clicks=rng.binomial(frame["views"], [0.04, 0.06, 0.04] * 8))


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(table, options=COUNTS, **saved_as):
        table.to_csv("test.csv", index=False, **saved_as)
        command = f"experiment test.csv --response clicks --arm variant --control old {options}"
        return main(command.split()), *capsys.readouterr()

    return run


def test_it_agrees_with_the_class(run, days):
    test = ag.Experiment("clicks", arm="variant", control="old", arms=["old", "grün", "new"])
    test.update(days, trials="views", block="day")
    assert run(days) == (0, f"{test.summary()}\n", "")
    report = json.loads(run(days, f"{COUNTS} --json")[1])
    new = report["arms"]["new"]
    assert (new["lift"], new["lift_lower"], new["lift_upper"]) == test.lift("new")[:3]
    assert new["significant"] and not report["arms"]["grün"]["significant"]
    assert (report["n"], report["blocks"], report["warnings"]) == (days["views"].sum(), 8, [])


def test_a_spreadsheets_file_gives_the_same_report(run, days):
    assert (
        run(days[::-1].rename(columns=str.title), sep=";", encoding="utf-16")[:2] == run(days)[:2]
    )


def test_one_block_is_said_to_be_one_look(run, days):
    status, _, err = run(days, "--trials views")
    assert status == 0 and "this look alone" in err


def test_users_with_covariates_and_a_plot(run, tmp_path):
    rng = np.random.default_rng(0)
    users = pd.DataFrame({"day": np.arange(3000) // 500, "town": rng.choice(["a", "b"], 3000)})
    users["variant"] = rng.choice(["old", "new"], 3000)
    users["clicks"] = 60 * (users["town"] == "a") + rng.uniform(0, 40, 3000)

    def width(options):
        out = run(users, f"--block day --bounds 0 100 --json {options}")[1]
        new = json.loads(out)["arms"]["new"]
        return new["difference_upper"] - new["difference_lower"]

    assert width("--covariates town --plot paths.svg") < 0.7 * width("")
    assert "<svg" in (tmp_path / "paths.svg").read_text()


@pytest.mark.parametrize(
    ("edit", "options", "message"),
    [
        (lambda days: days, "--block day", "line 2: the response 'clicks'"),
        (lambda days: days.assign(clicks=days["clicks"].mask(days.index == 7)), COUNTS, "line 9"),
        (lambda days: days.replace({"variant": {"grün": "New"}}), COUNTS, "spell them alike"),
        (lambda days: days[days["variant"] == "old"], COUNTS, "name all --arms"),
        (lambda days: days[days["variant"] != "old"], COUNTS, "no level 'old'"),
        (lambda days: days, f"{COUNTS} --arms old nwe", "'nwe', which column 'variant' lacks"),
        (lambda days: days, f"{COUNTS} --plot paths.txt", ".png"),
        (lambda days: days, "--trials views --block week", "'week'"),
    ],
)
def test_refusals_name_the_line_and_the_cause(run, days, edit, options, message):
    status, out, err = run(edit(days), options)
    assert (status, out) == (2, "") and message in err


def test_other_arms_are_left_out_and_counted(run, days):
    status, out, err = run(days, f"{COUNTS} --arms old new")
    assert (status, out) == run(days[days["variant"] != "grün"])[:2]
    assert "left out 8 rows of other arms: 'grün'" in err


def test_a_planned_split_is_checked(run, days):
    def doubts(shares):
        options = f"{COUNTS} --json --split old=1 new=1 grün={shares}"
        return json.loads(run(days.assign(views=2000), options)[1])["doubts"]

    assert (doubts(1), doubts(1.2)) == ([], ["split mismatch"])


def test_numbers_may_be_declared_as_labels(run, days):
    named = run(days.assign(zip=["a", "b"] * 12), f"{COUNTS} --covariates zip")
    assert run(days.assign(zip=[3000, 8000] * 12), f"{COUNTS} --covariates C(zip)") == named
