"""Named columns are matched by name, and a mask is seen wherever it lies."""

import collections
import copy
import pickle

import anyglm as ag
import numpy as np
import pandas as pd
import pytest

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.uniform(-0.5, 0.5, (60, 3)), columns=["a", "b", "columns"])
R = X.to_numpy() @ [2.0, -1.0, 0.0] + RNG.normal(size=60)
TURNED = X[["b", "columns", "a"]]
MODEL = ag.Gaussian(), ag.Ball(3, 4.0)


def trained(make, rows=X):
    learner = make(*MODEL)
    learner.update(rows, R)
    return learner


@pytest.mark.parametrize("method", ["upper", "lower", "loss", "contains", "gradient", "p_value"])
def test_a_set_answers_by_name(method):
    ask = getattr(trained(ag.MixtureSet), method)
    assert np.array_equal(ask(TURNED.iloc[0]), ask(X.to_numpy()[0]))
    if method not in ("gradient", "p_value"):
        assert np.array_equal(ask(TURNED[:5]), ask(X.to_numpy()[:5]))


@pytest.mark.parametrize("make", [ag.OFUMix, ag.OFUGLBe, ag.baselines.OFUL])
def test_a_policy_learns_and_chooses_by_name(make):
    named, plain = trained(make), trained(make, X.to_numpy())
    named.update(TURNED, R)
    plain.update(X.to_numpy(), R)
    assert named.scores(TURNED).tolist() == plain.scores(X.to_numpy()).tolist()
    assert named.select(TURNED) == plain.select(X.to_numpy()) != plain.select(TURNED)


def test_the_names_are_shared_with_the_set_and_kept_by_every_copy(tmp_path):
    policy = trained(ag.OFUMix)
    ag.save(policy, tmp_path / "file")
    expected = policy.confidence_set.upper(X).tolist()
    for twin in (copy.deepcopy(policy), pickle.loads(pickle.dumps(policy))):
        assert twin.confidence_set.upper(TURNED).tolist() == expected
    assert ag.load(tmp_path / "file").confidence_set.upper(TURNED).tolist() == expected


def test_other_names_go_by_position_unless_a_known_one_has_moved():
    cs = trained(ag.MixtureSet)
    for names in (["x", "y", "z"], ["a", "b", "z"], range(3)):
        assert cs.upper(X.set_axis(names, axis=1)).tolist() == cs.upper(X).tolist()
    for names in (["b", "z", "columns"], ["a", "a", "columns"]):
        with pytest.raises(ValueError, match="x has the columns .* but the earlier rows had 'a'"):
            cs.upper(X.set_axis(names, axis=1))


def test_a_refused_batch_leaves_no_names():
    cs = ag.MixtureSet(*MODEL)
    with pytest.raises(ValueError, match="finite"):
        cs.update(TURNED, R * np.nan)
    cs.update(X, R)
    assert cs.mle.tolist() == trained(ag.MixtureSet).mle.tolist()


def test_delayed_rows_replayed_arms_and_paths_go_by_name():
    now = 0
    feedback = ag.DelayedFeedback(ag.MixtureSet(*MODEL), 1, clock=lambda: now)
    for row in range(60):
        feedback.report(feedback.issue((TURNED if row % 2 else X).iloc[row]), R[row])
    now = 1
    feedback.release()
    assert feedback.policy.mle.tolist() == trained(ag.MixtureSet).mle.tolist()

    policy, actions = trained(ag.OFUMix), np.arange(60) % 4
    first, second = (ag.replay(policy, arms[:4], actions, R) for arms in (X, TURNED))
    assert first.policy.scores(X).tolist() == second.policy.scores(X).tolist()

    cs = ag.MixtureSet(*MODEL)
    first, second = (ag.plot.interval_path(cs, x.iloc[0], X, R, points=2) for x in (X, TURNED))
    assert first["upper"].tolist() == second["upper"].tolist()


MASKED = np.ma.array([[1.0, 0.0, 0.0], [0.0, 9.0, 0.0]], mask=[[0, 0, 0], [0, 1, 0]])


@pytest.mark.parametrize(
    "rows",
    [
        [MASKED[0], MASKED[1]],
        ([1.0, 0.0, 0.0], MASKED[1]),
        collections.deque(MASKED),
        [[True, False, False], [False, np.ma.array(True, mask=True), False]],
    ],
)
def test_a_masked_value_inside_a_list_is_refused_by_its_row(rows):
    cs = ag.MixtureSet(*MODEL)
    with pytest.raises(ValueError, match="row 1"):
        cs.update(rows, [1.0, 2.0])
    cs.update([MASKED[0], MASKED[0]], [1.0, 2.0])  # nothing in these is hidden
    assert cs.n == 2
