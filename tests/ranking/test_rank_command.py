"""anyglm rank, from the file to the report."""

import json

import anyglm as ag
import numpy as np
import pandas as pd
import pytest
from anyglm.cli import main


@pytest.fixture
def votes():
    rng = np.random.default_rng(0)
    left = rng.integers(3, size=900)
    right = (left + rng.integers(1, 3, 900)) % 3
    names, result = np.array(["Zürich", "7", "Bern"]), rng.binomial(2, 0.5 + (left - right) / 6) / 2
    return pd.DataFrame({"first": names[left], "second": names[right], "result": result})


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(table, options="", **saved_as):
        table.to_csv("votes.csv", index=False, **saved_as)
        return main(f"rank votes.csv {options}".split()), *capsys.readouterr()

    return run


def test_every_way_to_write_a_result_gives_the_boards_summary(run, votes):
    wanted = 0, f"{ag.Leaderboard().update(**votes).summary()}\n", ""
    won, lost = votes["result"] == 1, votes["result"] == 0
    assert run(votes) == run(votes, sep=";", decimal=",") == wanted
    by_name = np.select([won, lost], [votes["first"], votes["second"]], "Draw")
    assert run(votes.assign(result=by_name)) == wanted
    arena = votes.set_axis(["model_a", "model_b", "winner"], axis=1)
    arena["winner"] = np.select([won, lost], ["model_a", "model_b"], "tie (bothbad)")
    assert run(arena, "--first model_a --second model_b --result winner") == wanted
    games = votes.set_axis(["away_team", "home_team", "result"], axis=1)
    games["result"] = np.select([won, lost], ["Away", "Home"], "Draw")
    assert run(games, "--first away_team --second home_team") == wanted
    assert run(votes.assign(x=1 + won, y=1 + lost), "--scores x y") == wanted
    assert run(votes.value_counts().reset_index(), "--count count") == wanted


def test_json_has_the_advantage_and_the_clusters(run, votes, tmp_path):
    votes = votes.assign(neutral=np.arange(900) % 3 == 0, day=np.arange(900) // 2)
    status, out, _ = run(votes, "--neutral neutral --cluster day --delta 0.1 --json --plot r.svg")
    summary = (
        ag.Leaderboard(0.1).update(*votes.T.values[:3], 1, ~votes.neutral, votes.day).summary()
    )
    report = json.loads(out)
    assert status == 0 and report["items"] == summary.table.to_dict("index")
    assert tuple(report["advantage"]["asymptotic"].values()) == summary.advantage["asymptotic"]
    assert "Zürich" in (tmp_path / "r.svg").read_text(encoding="utf-8")
    assert run(votes, "--advantage") == run(votes.assign(home=1), "--advantage home")


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        (["Bern", "7", "0.7", 1], "", "line 3: column 'result' has '0.7'"),
        (["Bern", "Bern", "1", 1], "", "line 3: 'Bern' meets itself"),
        (["bern", "7", "1", 1], "", "spell them alike"),
        (["Bern", "7", "1", 2.5], "--count n", "line 3: column 'n' has 2.5"),
        (["Bern", "7", "1", 2], "--neutral n", "line 3: column 'n' has 2"),
        (["Bern", "7", "1", 1], "--cluster first", "named twice"),
    ],
)
def test_a_fault_is_named_with_its_line(run, row, options, message):
    table = pd.DataFrame([["Bern", "7", "1", 1], row], columns=["first", "second", "result", "n"])
    status, out, error = run(table, options)
    assert (status, out) == (2, "") and message in error


def test_results_that_could_be_names_are_refused(run):
    table = pd.DataFrame({"first": [0, 1], "second": [1, 0], "result": [1, 1]})
    assert "can be read as results or as the winners' names" in run(table)[2]
