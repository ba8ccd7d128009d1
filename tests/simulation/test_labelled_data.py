"""A classification data set as a bandit."""

import pickle

import anyglm as ag
import numpy as np
import pandas as pd
import pytest

FAMILY = ag.Bernoulli()
X = np.random.default_rng(0).uniform(-1, 1, (60, 2))
LABELS = np.array(["b", "c", "a"])[(X @ [[1, -1, 0], [0, 1, -1]]).argmax(axis=1)]
DATA = ag.LabelledData(X, LABELS)


def per_action(actions=3, dim=2):
    return ag.PerAction(ag.SievedMix(FAMILY, ag.Ball(dim, 10.0)), actions)


def positions(rows):
    return [int(np.flatnonzero((row == X).all(axis=1))[0]) for row in rows]


def test_each_pass_shows_every_row_once_and_pays_for_its_label():
    run = ag.simulate(per_action(), DATA, 180, seed=0)
    passes = np.reshape(positions(run.features), (3, 60))
    assert (np.sort(passes) == np.arange(60)).all() and len({*map(tuple, passes)}) == 3
    assert run.rewards.tolist() == (DATA.classes[run.choices] == LABELS[passes.ravel()]).tolist()
    assert run.regret.tolist() == np.cumsum(1 - run.rewards).tolist()
    assert run.rewards[120:].mean() > 0.8 and run.covered is None
    assert [each.confidence_set.n for each in run.policy.policies] == [*np.bincount(run.choices)]


def test_a_joint_policy_meets_the_same_rows_in_blocks():
    joint = ag.simulate(ag.OFUMix(FAMILY, ag.Ball(6, 10.0)), DATA, 50, seed=0)
    expected = np.zeros((50, 3, 2))
    expected[np.arange(50), joint.choices] = ag.simulate(per_action(), DATA, 50, seed=0).features
    assert joint.features.tolist() == expected.reshape(50, 6).tolist()


def test_a_policy_in_python_may_ask_for_the_action():
    class Counting:
        actions = 3

        def __init__(self):
            self.seen = []

        def select(self, contexts):
            assert contexts.shape == (3, 2)
            return len(self.seen) % 3

        def update(self, context, reward, *, action):
            self.seen.append(action)

    class Joint(Counting):
        def select(self, arms):
            return arms.shape[1] - 5

        def update(self, action, reward):
            self.seen.append(len(action))

    assert ag.simulate(Counting(), DATA, 5).policy.seen == [0, 1, 2, 0, 1]
    assert ag.simulate(Joint(), DATA, 2).policy.seen == [6, 6]


def test_the_first_row_is_uniform():
    firsts = [ag.simulate(per_action(), DATA, 1, seed=0, repeat=i).features[0] for i in range(400)]
    counts = np.bincount(positions(firsts), minlength=60)
    assert counts.min() > 0 and counts.max() < 20


def test_a_study_resumes_only_on_the_same_data(tmp_path):
    policies = {"each": per_action(), "joint": ag.SievedMix(FAMILY, ag.Ball(6, 10.0))}
    ag.save(DATA, tmp_path / "data")
    ag.compare(policies, DATA, 40, 1, seed=0, checkpoint=tmp_path / "runs")
    for data in (ag.load(tmp_path / "data"), pickle.loads(pickle.dumps(DATA))):
        study = ag.compare(policies, data, 40, 2, n_jobs=2, checkpoint=tmp_path / "runs")
        assert data.labels.tolist() == LABELS.tolist() and "each" in str(study)
    run = ag.simulate(per_action(), DATA, 40, seed=0, repeat=1)
    assert study.regret["each"][1].tolist() == run.regret.tolist()
    with pytest.raises(ValueError, match="differs in its bandit"):
        ag.compare(policies, ag.LabelledData(X, LABELS[::-1]), 40, checkpoint=tmp_path / "runs")


@pytest.mark.parametrize(
    "labels",
    [
        [7, 2, 7],
        [[7.0], [2.0], [7.0]],
        np.array([True, False, True]),
        pd.Series(["yes", "no", "yes"], index=[5, 3, 1]),
        pd.Categorical(["yes", "no", "yes"]),
        pd.array([7, 2, 7], dtype="Int64"),
    ],
)
def test_labels_of_any_kind(labels):
    rows = np.eye(3)
    data = ag.LabelledData(pd.DataFrame(rows), labels)
    rows[:] = 5
    assert data.actions == 2 and data.X.tolist() == np.eye(3).tolist()
    assert data.classes[[1, 0, 1]].tolist() == np.ravel(labels).tolist()


@pytest.mark.parametrize(
    ("rows", "labels", "message"),
    [
        (np.eye(2), ["a", None], "None in row 1"),
        (np.eye(2), ["a", np.nan], "nan in row 1"),
        (np.eye(2), pd.array(["a", None], dtype="string"), "<NA> in row 1"),
        (np.eye(2), [np.nan, 1], "nan in row 0"),
        (np.eye(2), np.ma.array([0, 1], mask=[0, 1]), "row 1"),
        (np.eye(2), [0, 0.37], "0.37 in row 1.*names no class"),
        (np.eye(2), [0, 1, 1], r"shape \(2,\)"),
        (np.eye(2), np.eye(2), r"shape \(2,\)"),
        ([[0, 1], [np.inf, 0]], [0, 1], "X.*row 1"),
        ([1.0, 2.0], [0, 1], r"shape \(n, d\)"),
        (np.zeros((0, 2)), [], "n at least 1"),
    ],
)
def test_bad_data_is_named(rows, labels, message):
    with pytest.raises(ValueError, match=message):
        ag.LabelledData(rows, labels)


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (ag.OFUMix(FAMILY, ag.Ball(2, 1.0)), r"dimension 6; or use PerAction\(policy, actions=3\)"),
        (per_action(actions=4), "4 actions, but the data have 3 labels"),
        (per_action(dim=6), "dimension 6, but the bandit has dimension 2"),
    ],
)
def test_a_policy_of_the_wrong_size_is_told_the_right_one(policy, message):
    with pytest.raises(ValueError, match=message):
        ag.compare([policy], DATA, 5)


def test_replay_takes_each_rows_context():
    rng = np.random.default_rng(0)
    rows, actions = rng.integers(60, size=900), rng.integers(3, size=900)
    rewards = DATA.classes[actions] == LABELS[rows]
    forms = X[rows], np.repeat(X[rows, None], 3, axis=1), lambda row: X[rows[row]]
    first, *others = (ag.replay(per_action(), form, actions, rewards) for form in forms)
    assert all(other.matched_rows.tolist() == first.matched_rows.tolist() for other in others)
    assert first.reward > 0.75
    learned = [each.confidence_set.n for each in first.policy.policies]
    assert learned == np.bincount(actions[first.matched_rows]).tolist()
    with pytest.raises(ValueError, match="lengths differ"):
        ag.replay(per_action(), X[:3], actions, rewards)
