"""Numbers that a function of the user's computes from each finished run."""

import pickle
import time
from concurrent.futures import ProcessPoolExecutor

import anyglm as ag
import numpy as np
import pandas as pd
import pytest

FAMILY, SPACE = ag.Bernoulli(), ag.Ball(2, 4.0)
BANDIT = ag.Bandit(FAMILY, ag.RandomDirection(2, 3.0), ag.RandomArms(5))
POLICIES = {"ours": ag.OFUMix(FAMILY, SPACE), "theirs": ag.baselines.Thompson(FAMILY, SPACE)}


def signal(run):
    return np.mean(run.features @ run.theta)


def width(run):
    found = getattr(run.policy, "confidence_set", None)
    return found and found.upper([1, 0]) - found.lower([1, 0])


def study(**options):
    return ag.compare(POLICIES, BANDIT, 60, 3, seed=0, **options)


def test_measures_are_those_of_the_single_runs_on_any_workers():
    measures = {"signal": signal, "width": width, "held": lambda run: np.bool_(run.covered)}
    found = study(measures=measures)
    for name, policy in POLICIES.items():
        runs = [ag.simulate(policy, BANDIT, 60, 0, repeat=i) for i in range(3)]
        for title, measure in measures.items():
            expected = np.array([measure(run) for run in runs], float)
            np.testing.assert_array_equal(found.measures[title][name], expected)
    np.testing.assert_equal(found.regret, study().regret)
    np.testing.assert_equal(study(measures=measures, n_jobs=2).measures, found.measures)
    with ProcessPoolExecutor(1) as pool:
        far = study(measures={"signal": signal}, executor=pool)
    np.testing.assert_equal(far.measures["signal"], found.measures["signal"])


def test_tables_and_files_keep_them(tmp_path):
    found = study(measures={"=width": width})
    widths = found.measures["=width"]["ours"]
    head, ours, theirs = str(found.summary()).splitlines()
    assert (head.split()[-1], theirs.split()[-1]) == ("=width", "-")
    assert float(ours.split()[-1]) == pytest.approx(widths.mean(), rel=1e-3)
    assert found.summary().to_frame().loc["ours", "=width"] == widths.mean()
    found.to_csv(tmp_path / "runs.csv", per="run")
    np.testing.assert_allclose(pd.read_csv(tmp_path / "runs.csv")["'=width"][:3], widths)
    ag.save(found, tmp_path / "study")
    for again in (ag.load(tmp_path / "study"), pickle.loads(pickle.dumps(found))):
        np.testing.assert_equal(again.measures, found.measures)
    assert "measures" not in study().__getstate__()


def test_a_checkpoint_plays_again_only_for_a_new_or_changed_measure(tmp_path, monkeypatch):
    monkeypatch.setattr("time.thread_time", time.perf_counter)  # Windows counts it in long ticks

    def resumed(**measures):
        return study(measures=measures, checkpoint=tmp_path)

    def same_runs(a, b):
        return np.array_equal(a.seconds["ours"], b.seconds["ours"])

    plain, first = resumed(), resumed(m=width, inf=lambda run: np.inf)
    again = resumed(m=width, inf=lambda run: np.inf)
    assert not same_runs(plain, first) and same_runs(first, again) and same_runs(first, resumed())
    np.testing.assert_equal(again.measures, first.measures)
    np.testing.assert_equal(resumed(m=signal).measures, study(measures={"m": signal}).measures)


def test_bad_measures():
    with pytest.raises(TypeError, match="measures must be a dict"):
        study(measures=signal)
    with pytest.raises(TypeError, match="needs a name and a function"):
        study(measures={"signal": 3})
    with pytest.raises(ValueError, match="already has a column 'regret'"):
        study(measures={"regret": signal})
    with pytest.warns(ag.FailedRunWarning, match="'all' must return one number or None"):
        assert np.isnan(study(measures={"all": lambda run: run.rewards}).regret["ours"]).all()
