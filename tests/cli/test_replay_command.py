"""anyglm replay, from the file to the report."""

import io
import json
import sys

import anyglm as ag
import numpy as np
import pandas as pd
import pytest
from anyglm.cli import main

ITEMS = "item,price,kind\na,0.1,toy\nb,0.5,toy\nc,0.9,book\n"


@pytest.fixture
def log():
    """Phones click on a and desks on c."""
    rng = np.random.default_rng(0)
    item, device = rng.choice(list("abc"), 1800), rng.choice(["phone", "desk"], 1800)
    liked = item == np.where(device == "phone", "a", "c")
    click = 1 * (rng.random(1800) < np.where(liked, 0.7, 0.1))
    return pd.DataFrame({"item": item, "device": device, "click": click, "Propensity": 0.3333})


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "items.csv").write_text(ITEMS)

    def run(log, options="", **saved_as):
        log.to_csv("log.csv", index=False, **saved_as)
        status = main(f"replay log.csv --action item --reward click --bound 6 {options}".split())
        return status, *capsys.readouterr()

    return run


def report(outcome):
    status, out, err = outcome
    assert status == 0, err
    return json.loads(out)


def test_it_agrees_with_the_function_on_unscaled_features(run, log):
    found = report(run(log, "--json"))
    arms, actions = np.hstack([np.ones((3, 1)), np.eye(3)]), log["item"].map("abc".index)
    wanted = ag.replay(ag.OFUMix(ag.Bernoulli(), ag.Ball(4, 6.0)), arms, actions, log["click"])
    assert found["policies"]["OFUMix"] == {
        "matched": wanted.matched,
        "reward": wanted.reward,
        "standard_error": wanted.standard_error,
    }
    assert (found["rows"], found["arms"], found["warnings"]) == (1800, 3, [])
    assert found["logged"]["reward"] == log["click"].mean()
    assert f"{wanted.matched}       {wanted.reward:.4g}" in run(log)[1]


def test_a_spreadsheets_file_gives_the_same_report(run, log):
    untidy = log.assign(click=log["click"].map({0: "no", 1: "yes"}))
    assert run(untidy, sep=";", decimal=",", encoding="utf-16") == run(log)


@pytest.mark.parametrize("items", ["", "--items items.csv --features price kind"])
def test_context_is_crossed_with_the_arms(run, log, items):
    blind, seeing = (report(run(log, f"--json {items} {c}")) for c in ("", "--context device"))
    assert (blind["dim"], seeing["dim"]) == (4, 12)
    assert blind["policies"]["OFUMix"]["reward"] < 0.45
    assert seeing["policies"]["OFUMix"]["reward"] > 0.6


def test_every_policy_runs_and_repeats_itself(run, log):
    first, again = (report(run(log[:90], "--json --policy all")) for _ in range(2))
    assert len(first["policies"]) == 25 and first == again


def test_thin_evidence_is_pointed_out(run, log):
    status, _, err = run(log[:12].drop(columns="Propensity"))
    assert status == 0 and "too few to trust" in err and "names no propensities" in err


@pytest.mark.parametrize("name", ["probability", "Prob. shown", "p", "share"])
def test_a_column_that_may_hold_propensities_must_be_named_or_ruled_out(run, log, name):
    doubtful = log.drop(columns="Propensity").assign(**{name: [0.9, 0.1] * 900})
    status, _, err = run(doubtful)
    assert status == 2 and f"{name!r} holds the chance" in err and "--propensity" in err
    assert run(doubtful, "--uniform") == run(log)


def test_a_piped_log_is_read_once(run, log, monkeypatch, capsys):
    expected = run(log)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(log.to_parquet())))
    status = main(["replay", "-", "--action", "item", "--reward", "click", "--bound", "6"])
    assert (status, *capsys.readouterr()) == expected


def test_dropped_rows_are_counted(run, log):
    found = report(run(changed("click", None)(log), "--drop-missing --json"))
    assert found["rows"] == 1799 and "dropped 1 of 1,800 rows" in found["warnings"][0]


def changed(column, value):
    return lambda log: log.assign(
        **{column: log[column].astype(object).mask(log.index == 7, value)}
    )


@pytest.mark.parametrize(
    ("edit", "options", "message"),
    [
        (changed("Propensity", 0.5), "", "log.csv: line 9: the propensity is 0.5"),
        (lambda log: log.assign(p=0.5), "--propensity p", "line 2: the propensity is 0.5"),
        (lambda log: log[(log["item"] != "b") | (log.index < 600)], "", "are expected"),
        (changed("click", 7), "", "line 9"),
        (changed("click", None), "", "line 9"),
        (changed("item", "\x1b[2J"), "--items items.csv --features kind", r"9: action '\x1b[2J'"),
        (
            lambda log: log.assign(item=log.index),
            "--context device",
            "1,800 arms with 5,403 features",
        ),
        (lambda log: log, "--context click", "'click' is named twice"),
        (lambda log: log, "--items items.csv", "go together"),
        (lambda log: log, "--policy best", "no policy 'best'"),
        (lambda log: log, "--context age", "'age'"),
        (lambda log: log, "--bound -1", "--bound must be positive"),
    ],
)
def test_refusals_name_the_line_and_the_cause(run, log, edit, options, message):
    status, out, err = run(edit(log), options)
    assert (status, out) == (2, "")
    assert message in err
