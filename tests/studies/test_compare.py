import threading
from concurrent.futures import ThreadPoolExecutor

import anyglm as ag
import numpy as np
import pytest
from studies.players import BANDIT, FAMILY, SPACE, Explorer, Scripted, assert_same, field, study_of


def test_each_run_is_the_simulation_of_that_repeat():
    study = study_of(field())
    for name, policy in field().items():
        for repeat in range(6):
            run = ag.simulate(policy, BANDIT, 300, 7, repeat=repeat)
            np.testing.assert_array_equal(study.regret[name][repeat], run.regret[study.rounds - 1])
            np.testing.assert_array_equal(study.theta[repeat], run.theta)
        assert len(set(study.regret[name][:, -1])) == 6


def test_runs_do_not_depend_on_the_other_policies_or_the_number_of_repeats():
    alone = study_of({"renamed": Explorer()}, repeats=2)
    np.testing.assert_array_equal(alone.regret["renamed"], study_of(field()).regret["explorer"][:2])


def test_seeds_of_every_kind_agree_and_a_missing_one_is_recorded():
    sequence = np.random.SeedSequence(7)
    for seed in (np.int32(7), sequence, sequence):
        assert_same(study_of([Explorer()], seed=seed), study_of([Explorer()]))
    for seed in (None, np.random.SeedSequence([1, 2]).spawn(2)[1]):
        first = study_of([Explorer()], seed=seed)
        assert_same(first, study_of([Explorer()], seed=first.seed))
        assert not np.array_equal(first.theta, study_of([Explorer()], seed=None).theta)


def test_a_trained_policy_keeps_its_data_and_is_left_alone():
    bandit = ag.Bandit(FAMILY, [3.0, 0.0], ag.RandomArms(5))
    fresh = ag.OFUMix(FAMILY, SPACE)
    trained = ag.simulate(fresh, bandit, 5000, seed=1).policy
    summary = study_of({"fresh": fresh, "trained": trained}, bandit=bandit).summary()
    assert summary["trained"].regret < summary["fresh"].regret / 3
    assert (fresh.confidence_set.n, trained.confidence_set.n) == (0, 5000)


@pytest.mark.parametrize(
    ("horizon", "points", "rounds"),
    [
        (1, 1000, [1]),
        (4, 1000, [1, 2, 3, 4]),
        (10, 3, [3, 6, 10]),
        (10, 1, [10]),
        (100, np.array([10, 1, 10]), [1, 10, 100]),
    ],
)
def test_curves_are_thinned(horizon, points, rounds):
    study = study_of([Explorer()], horizon=horizon, points=points, repeats=2)
    assert study.rounds.tolist() == rounds
    assert study.regret["Explorer"].shape == (2, len(rounds))


def test_by_default_a_long_run_keeps_a_thousand_points():
    study = ag.compare([ag.OFUMix(FAMILY, SPACE)], BANDIT, 12_345, 1, seed=0)
    assert (len(study.rounds), study.rounds[-1]) == (1000, 12_345)


def no_radius(*_):
    return 0.3


def test_coverage_tells_a_kept_set_from_a_lost_one_and_from_none():
    narrow = ag.OFUGLB(FAMILY, SPACE, squared_radius=no_radius)
    study = study_of({"narrow": narrow, **field()})
    assert study.covered["OFUGLB"].tolist() == [1] * 6
    assert study.covered["narrow"].tolist() == [0] * 6
    assert np.isnan(study.covered["explorer"]).all() and np.isnan(study.first_miss["OFUGLB"]).all()
    run = ag.simulate(narrow, BANDIT, 300, 7, repeat=4)
    assert (study.first_miss["narrow"][4], run.covered) == (run.first_miss, False)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_failing_run_is_reported_and_the_others_kept(tmp_path, n_jobs):
    (tmp_path / "raise-2").touch()
    with pytest.warns(ag.FailedRunWarning, match="'shaky', repeat 2: ZeroDivisionError") as heard:
        study = study_of({"shaky": Scripted(tmp_path), "sound": Explorer()}, n_jobs=n_jobs)
    assert len(heard) == 1
    (failure,) = study.failures
    assert (failure.policy, failure.repeat) == ("shaky", 2)
    assert "players.py" in failure.traceback
    assert np.isnan(study.regret["shaky"][2]).all()
    kept = [0, 1, 3, 4, 5]
    np.testing.assert_array_equal(study.regret["shaky"][kept], study.regret["sound"][kept])
    row = study.summary()["shaky"]
    assert (row.runs, row.failed, row.difference) == (5, 1, 0)
    assert "failed" in str(study)


def test_a_study_in_which_every_run_fails_still_prints():
    bandit = ag.Bandit(FAMILY, [1.0, 0.0], lambda round, rng: [[np.nan, 0.0]])
    with pytest.warns(ag.FailedRunWarning, match="(?s)6 of 6 runs failed.*and 1 more"):
        study = study_of([Explorer()], bandit=bandit)
    assert study.summary().best is None
    assert "Explorer" in str(study)


def test_a_parameter_outside_the_space_warns_once():
    bandit = ag.Bandit(FAMILY, [4.01, 0.0], ag.RandomArms(5))
    policies = {"small": ag.OFUGLB(FAMILY, SPACE), "large": ag.OFUGLB(FAMILY, ag.Ball(2, 5.0))}
    with pytest.warns(ag.GuaranteeWarning, match="space of 'small', so") as heard:
        study_of(policies, bandit=bandit, n_jobs=2)
    assert len(heard) == 1


def test_the_progress_bar_counts_runs(capsys):
    study_of(field(), progress=True)
    assert "18/18" in capsys.readouterr().err
    study_of(field(), progress=False)
    assert capsys.readouterr().err == ""


class Locked(Explorer):
    def __init__(self):
        self.lock = threading.Lock()


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"policies": {}}, ValueError, "policies is empty"),
        ({"policies": Explorer()}, TypeError, "policies must be a dict"),
        ({"policies": {1: Explorer()}}, TypeError, "name must be a string"),
        ({"policies": [Explorer(), Explorer()]}, ValueError, "two policies are called"),
        ({"policies": {"a": Explorer}}, TypeError, "'a'.*select and update"),
        ({"policies": {"a": Locked()}}, TypeError, "'a'.*lock"),
        ({"policies": {"a": ag.OFUMix(FAMILY, ag.Ball(3, 1.0))}}, ValueError, "'a'.*dimension 3"),
        ({"bandit": None}, TypeError, "bandit must be"),
        ({"bandit": ag.Bandit(FAMILY, [1, 0], np.ones((9, 2, 2)))}, ValueError, "9 rounds"),
        ({"horizon": 0}, ValueError, "horizon"),
        ({"repeats": 2.5}, TypeError, "repeats"),
        ({"seed": -1}, ValueError, "seed"),
        ({"points": 0}, ValueError, "points"),
        ({"points": [301]}, ValueError, "points.*301"),
        ({"n_jobs": 0}, ValueError, "n_jobs"),
        ({"executor": 4}, TypeError, "executor must be"),
        ({"executor": ThreadPoolExecutor(), "n_jobs": 2}, ValueError, "not both"),
        ({"checkpoint": True}, TypeError, "checkpoint must be"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(tmp_path, options, error, message):
    with pytest.raises(error, match=message):
        study_of(**{"policies": [Explorer()], "checkpoint": tmp_path / "saved", **options})
    assert not (tmp_path / "saved").exists()


@pytest.mark.parametrize(
    ("wrap", "arms", "cause"),
    [
        (lambda policy: ag.PerAction(policy, 3), ag.Ball(SPACE.dim, 1.0), "infinite arm set"),
        (lambda policy: ag.Exploring(policy, 0.1), ag.Ball(SPACE.dim, 1.0), "infinite arm set"),
        (lambda policy: ag.PerAction(policy, 3), ag.RandomArms(4), "3 actions, .* offers 4 arms"),
    ],
)
def test_a_policy_that_cannot_play_the_arms_is_refused_before_any_run(wrap, arms, cause, tmp_path):
    bandit = ag.Bandit(FAMILY, np.ones(SPACE.dim), arms)
    with pytest.raises((TypeError, ValueError), match=f"policy 'mine': .*{cause}"):
        ag.compare({"mine": wrap(ag.OFUMix(FAMILY, SPACE))}, bandit, 5, checkpoint=tmp_path)
    assert not any(tmp_path.iterdir())
