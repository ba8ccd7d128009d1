"""`Tracking` as a policy: it forgets, goes inside the wrappers, and is saved and shared."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import anyglm as ag
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import sparse
from soak import ctrl_c

FAMILY, SPACE = ag.Bernoulli(), ag.Ball(2, 4.0)
ARMS = np.eye(2)


def tracking(actions=None):
    policy = ag.SievedMix(FAMILY, SPACE)
    return ag.Tracking(ag.PerAction(policy, actions) if actions else policy)


def jumping_rows(count=900):
    rng = np.random.default_rng(0)
    x = ARMS[rng.integers(2, size=count)]
    return x, rng.random(count) < np.where(np.arange(count) < count // 2, *(x @ RATES).T)


RATES = np.array([[0.8, 0.1], [0.3, 0.9]])  # for each arm, before and after


def test_it_follows_a_turning_parameter_and_costs_little_on_a_still_one():
    angle = np.linspace(0, 2 * np.pi, 3000)
    turning = 3 * np.column_stack([np.cos(angle), np.sin(angle)])
    policies = {"ours": tracking(), "plain": ag.SievedMix(FAMILY, SPACE)}
    for theta, most in ((turning, 0.2), (turning[0], 1.2)):
        bandit = ag.Bandit(FAMILY, theta, ag.RandomArms(10))
        regret = ag.compare(policies, bandit, 3000, 4, seed=0).regret
        assert regret["ours"][:, -1].mean() < most * regret["plain"][:, -1].mean()


def test_the_favourite_moves_before_any_alarm():
    rng, ours, plain = np.random.default_rng(1), tracking(), ag.SievedMix(FAMILY, SPACE)
    angle = np.linspace(0, 0.6, 1500)
    x = rng.normal(size=(1500, 2))
    clicks = rng.random(1500) < FAMILY.mean(2 * (x[:, 0] * np.cos(angle) + x[:, 1] * np.sin(angle)))
    fan = np.column_stack([np.cos(angle[::30]), np.sin(angle[::30])])
    ours.update(x, clicks), plain.update(x, clicks)
    assert ours.changes == () and ours.select(fan) > plain.select(fan) + 3


@pytest.mark.parametrize("actions", [None, 2])
def test_batches_questions_and_restarts_change_nothing(actions, tmp_path):
    x, r = jumping_rows()
    named = {"action": x[:, 1].astype(int)} if actions else {}
    whole, apart = tracking(actions), tracking(actions)
    whole.update(x, r, **named)
    for row in range(len(x)):
        apart.update(x[row], r[row], **{name: each[row] for name, each in named.items()})
        if row % 7 == 0:
            apart.select(ARMS)
        if row % 150 == 0:
            ag.save(apart, tmp_path / "file")
            apart = pickle.loads(pickle.dumps(ag.load(tmp_path / "file")))
    assert apart.changes == whole.changes != ()
    np.testing.assert_equal(apart._native.state(), whole._native.state())
    assert apart.scores(ARMS).tolist() == whole.scores(ARMS).tolist()


def test_sparse_rows_named_columns_and_empty_rows():
    x, r = jumping_rows()
    dense, thin, named = tracking(), tracking(), tracking()
    dense.update(x, r)
    thin.update(sparse.csr_array(np.vstack([x[:1], x])), [0, *r], exposure=[0, *np.ones(len(r))])
    frame = pd.DataFrame(x, columns=["a", "b"])
    named.update(frame[:10], r[:10])
    named.update(frame[10:][["b", "a"]], r[10:])
    assert dense.changes == thin.changes == named.changes
    b_first = pd.Series({"b": 1.0, "a": 0.0})
    assert named.confidence_set.upper(b_first) == dense.confidence_set.upper([0.0, 1.0])


@pytest.mark.parametrize("count_pending", [False, True])
@pytest.mark.parametrize("actions", [None, 2])
def test_it_serves_inside_exploring_and_delayed_feedback(actions, count_pending):
    now, rng, inner = 0, np.random.default_rng(0), tracking(actions)
    policy = ag.Exploring(inner, 0.1, seed=0)
    feedback = ag.DelayedFeedback(policy, 20, count_pending=count_pending, clock=lambda: now)
    shown = []
    for now in range(1000):
        arm, ticket = feedback.select(ARMS)
        feedback.report(ticket, rng.random() < RATES[arm, int(now >= 500)])
        shown.append(arm)
        if now == 510:
            feedback = copy.deepcopy(feedback)
    assert len(feedback.policy.policy.changes) == 1
    assert np.mean(shown[300:500]) < 0.15 and np.mean(shown[800:]) > 0.85


def test_it_replays_a_log_and_plays_on_a_ball_of_arms():
    x, r = jumping_rows(2000)
    result = ag.replay(tracking(), ARMS, x[:, 1], r)
    assert result.reward > 0.8
    assert max(result.policy.changes, default=0) + result.policy.confidence_set.n == result.matched
    jump = np.repeat([[3.0, 0.0], [-3.0, 0.0]], 150, axis=0)
    run = ag.simulate(tracking(), ag.Bandit(FAMILY, jump, ag.Ball(2, 1.0)), 300, seed=0)
    assert len(run.policy.changes) == 1 and run.features[-50:, 0].mean() < -0.7


def test_threads_lose_no_row_across_alarms():
    policy = tracking()

    def serve(thread):
        for step in range(200):
            policy.select(ARMS)
            policy.update(ARMS[0], float(step // 50 % 2))
            if step % 60 == thread:
                twin = copy.deepcopy(policy)
                twin.update(ARMS[0], 1.0)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(serve, range(4)))
    assert max(policy.changes, default=0) + policy.confidence_set.n == 800


def test_a_refused_batch_changes_nothing():
    policy = ag.Tracking(ag.OFUGLB(FAMILY, SPACE, lipschitz="paper"))
    x, r = jumping_rows()
    before = pickle.dumps(policy)
    with pytest.raises(ValueError, match="row 899"):
        policy.update(x, [*r[:-1], 7])
    with pytest.raises(ValueError, match="norm"):
        policy.update(np.vstack([x, [[3.0, 0.0]]]), [*r, 1])
    with pytest.raises(ValueError, match="norm"):
        policy.update([3.0, 0.0], 1)
    with pytest.raises(TypeError, match="no action"):
        policy.update(x, r, action=0)
    assert pickle.dumps(policy) == before
    with pytest.raises(ValueError, match="action is 2 in row 1"):
        tracking(2).update(ARMS, [0, 1], action=[0, 2])


def test_rows_that_go_past_it_are_an_error_and_no_alarm():
    policy = tracking()
    policy.policy.update(*jumping_rows())
    with pytest.raises(RuntimeError, match="given rows directly"):
        policy.update(ARMS[0], 1.0)
    assert policy.changes == ()


def test_what_it_cannot_track_is_refused_by_name():
    from sklearn.gaussian_process.kernels import RBF

    class Own(ag.OFUMix):
        def select(self, arms):
            return 0

    custom = ag.CustomFamily(lambda z: z**2 / 2, lambda z: z, np.ones_like, self_concordance=0)
    thompson = ag.baselines.Thompson(FAMILY, SPACE)
    for policy, message in [
        (thompson, "optimistic or sieved"),
        (ag.PerAction(thompson, 2), "optimistic or sieved"),
        (ag.Exploring(ag.OFUMix(FAMILY, SPACE), 0.1), "Exploring goes outside"),
        (ag.Sieved(ag.KernelSet(FAMILY, RBF(), ARMS, 3.0)), "KernelSet"),
        (ag.OFUMix(custom, SPACE), "CustomFamily"),
        (Own(FAMILY, SPACE), "its own select"),
    ]:
        with pytest.raises(TypeError, match=message):
            ag.Tracking(policy)
    with pytest.raises(TypeError, match=r"Tracking\(PerAction"):
        ag.PerAction(tracking(), 2)
    (trained := ag.OFUMix(FAMILY, SPACE)).update(ARMS[0], 1.0)
    with pytest.raises(ValueError, match="already learned"):
        ag.Tracking(trained)


@pytest.mark.parametrize("actions", [None, 2])
def test_the_picture_of_an_arm_breaks_at_each_alarm(actions):
    x, r = jumping_rows()
    named = {"action": x[:, 1]} if actions else {}
    of = {"of": 1} if actions else {}
    path = ag.plot.interval_path(tracking(actions), ARMS[1], x, r, points=20, **named, **of)
    (whole := tracking(actions)).update(x, r, **named)
    assert path["n"][np.isnan(path["upper"])].tolist() == list(whole.changes)
    assert path["lower"][-1] < np.log(0.9 / 0.1) < path["upper"][-1]
    assert path["upper"][path["n"] <= 450][-1] < 0
    ax = ag.plot.interval(pd.DataFrame(path), Figure().add_subplot())
    assert [line.get_xdata()[0] for line in ax.lines[3:]] == list(whole.changes)


def test_an_infinite_end_is_filled_to_the_edge_of_the_picture():
    path = {"n": [1, 2, 3], "estimate": [0, 0, 0], "lower": [-1] * 3, "upper": [np.inf, np.inf, 1]}
    ax = ag.plot.interval(path, Figure().add_subplot())
    assert ax.collections[0].get_paths()[0].contains_point((1.5, ax.get_ylim()[1]))


class CatchingUp(ctrl_c.Scene):
    def start(self):
        self.subject = tracking()
        self.subject.update(*jumping_rows(self.rows))

    def call(self):
        self.subject.select(ARMS)

    def check(self):
        return self.subject.changes, self.subject.scores(ARMS).tolist()


def test_ctrl_c_while_a_batch_is_worked_through_changes_no_answer(tmp_path):
    ctrl_c.at_random_moments(CatchingUp(tmp_path, rows=3000), 10, np.random.default_rng(0))
