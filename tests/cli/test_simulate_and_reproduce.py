import json
import re
import sys

import anyglm as ag
import numpy as np
import pandas as pd
import pytest
from anyglm.cli import main
from anyglm.cli._benchmark import POLICIES

SMALL = ["--horizon", "60", "--repeats", "2"]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def output(capsys, *words):
    assert main(words) == 0
    return capsys.readouterr().out


def regrets(table):
    """Each policy's (mean, standard error) in each column."""
    cell = r"([\d,.]+) \(([\d,.]+)\)"
    return {
        line.split()[0]: np.char.replace(re.findall(cell, line), ",", "").astype(float)
        for line in table.splitlines()
        if re.search(cell, line)
    }


def test_simulate_alone_runs_the_papers_benchmark(capsys, tmp_path):
    text = output(capsys, "simulate")
    assert "10 repeats of 10,000 rounds" in text and "us/round" in text
    row = next(line.split() for line in text.splitlines() if line.startswith("OFUGLB "))
    assert float(row[1]) == pytest.approx(22.7, rel=0.1)  # an independent implementation's mean
    assert row[-2] == "100%" and not list(tmp_path.iterdir())


def test_the_flags_make_the_study_that_they_say(capsys):
    flags = (
        "--family gaussian --sigma 0.5 --dim 3 --arms 4 -S 3 --norm 1.5 --delta 0.1 --seed 5 "
        "--policies ofumix,OFUGLBe thompson --json --csv out.csv --plot out.svg"
    )
    report = json.loads(output(capsys, "simulate", *SMALL, *flags.split()))
    family, space = ag.Gaussian(0.5), ag.Ball(3, 3.0)
    policies = {
        "OFUMix": ag.OFUMix(family, space, 0.1),
        "OFUGLB-e": ag.OFUGLBe(family, space, 0.1),
        "Thompson": ag.baselines.Thompson(family, space),
    }
    bandit = ag.Bandit(family, ag.RandomDirection(3, 1.5), ag.RandomArms(4))
    study = ag.compare(policies, bandit, 60, 2, seed=5)
    assert {name: row["regret"] for name, row in report["policies"].items()} == {
        name: row.regret for name, row in study.summary().items()
    }
    assert report["policies"]["Thompson"]["coverage"] is None
    np.testing.assert_allclose(pd.read_csv("out.csv").regret, study.to_frame().regret)
    with open("out.svg") as picture:
        assert "Thompson" in picture.read()


def test_all_is_every_policy_that_suits_the_family(capsys):
    def names(family):
        words = ["--policies", "all", "--family", family, "--json"]
        return list(json.loads(output(capsys, "simulate", *SMALL, *words))["policies"])

    assert names("bernoulli") == list(POLICIES)
    assert "EMK" in names("poisson") and "ECOLog" not in names("poisson")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("simulate --policies OFUGLB best", "no policy 'best'; choose from OFUGLB"),
        ("simulate --family poisson --policies OFULog+", "policy OFULog+: "),
        ("simulate --family poisson --lipschitz paper", "Bernoulli"),
        ("simulate --sigma 2", "--sigma belongs"),
        ("simulate -S -1", "radius"),
        ("simulate -S nan --policies all", "radius"),
        ("simulate --delta 2 --policies Uniform", "delta"),
        ("simulate --horizon 0", "horizon"),
        ("simulate --arms 0", "arms"),
        ("simulate --plot out.doc", "must end in"),
        ("simulate --csv nowhere/out.csv", "does not exist"),
        ("simulate --csv .", "cannot be written"),
        ("reproduce --repeats 0", "repeats"),
        ("reproduce --plot nowhere/out.png", "does not exist"),
        ("reproduce --poisson --policies ECOLog", "policy ECOLog: "),
    ],
)
def test_bad_flags_are_refused_before_any_work(capsys, tmp_path, words, message):
    assert main([*words.split(), "--checkpoint", "saved"]) == 2
    printed = capsys.readouterr()
    assert message in printed.err and printed.out == ""
    assert not list(tmp_path.iterdir())


def test_failed_runs_are_named_and_set_the_status(capsys):
    overflowing = ["--family", "poisson", "-S", "5000", "--plot", "out.png"]
    assert main(["simulate", *SMALL, *overflowing]) == 1
    printed = capsys.readouterr()
    assert "'OFUGLB', repeat 0" in printed.err and "failed" in printed.out


def test_reproduce_agrees_with_an_independent_implementation(capsys):
    known = {
        "OFUGLB": [28.3, 22.7, 19.0, 16.1],
        "OFULog+": [143.6, 116.8, 89.6, 72.3],
    }  # means of 100 runs, with standard errors up to 0.5
    found = regrets(output(capsys, "reproduce", "--no-plot", "--policies", *known))
    for name, means in known.items():
        assert np.all(np.abs(found[name][:, 0] - means) < 3 * np.hypot(found[name][:, 1], 0.5))


def test_reproduce_writes_a_table_and_a_picture_for_each_benchmark(capsys, tmp_path):
    text = output(capsys, "reproduce", *SMALL)
    assert (tmp_path / "figure1.png").read_bytes().startswith(b"\x89PNG")
    assert {"OFUGLB", "OFUMix", "SievedMix", "ECOLog-published", "Thompson"} < set(regrets(text))
    output(capsys, "reproduce", *SMALL, "--d10", "--policies", "Thompson", "--plot", "f.pdf")
    assert {path.stem for path in tmp_path.glob("*.pdf")} == {"f", "f-d10"}


def test_reproduce_adds_benchmarks_and_resumes(capsys, tmp_path):
    words = ["reproduce", *SMALL, "--poisson", "--gaussian", "--no-plot", "--checkpoint", "saved"]
    text = output(capsys, *words)
    assert all(f"{family} rewards" in text for family in ("Bernoulli", "Poisson", "Gaussian"))
    assert output(capsys, *words) == text  # even the times
    assert [path.name for path in tmp_path.iterdir()] == ["saved"]


def test_without_matplotlib_reproduce_still_prints_its_table(capsys, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert main(["reproduce", *SMALL]) == 0
    printed = capsys.readouterr()
    assert "OFUMix" in printed.out and "'plot' extra" in printed.err
    assert main(["reproduce", *SMALL, "--plot", "f.png"]) == 2
    assert not list(tmp_path.iterdir())
