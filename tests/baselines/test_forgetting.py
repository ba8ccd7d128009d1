"""A sliding window and a periodic restart around any policy."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import anyglm as ag
import numpy as np
import pytest
from anyglm.baselines import OFUL, Restarting, SlidingWindow, Thompson
from baselines.lineup import BERNOULLI, same_state
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from reference.problems import each, fed, in_ball, rows
from sklearn.gaussian_process.kernels import RBF

BALL = ag.Ball(2, 4.0)
JUMPING = ag.Bandit(BERNOULLI, ag.RandomDirection(2, 3.0, every=200), ag.RandomArms(5))
X, R, _ = rows(BERNOULLI, np.random.default_rng(0), 200, 2, 2.0)


class Remembering:
    """A user's policy, which takes one row at a time."""

    def __init__(self):
        self.rewards = []

    def select(self, arms):
        return len(self.rewards) % len(arms)

    def update(self, x, reward):
        if reward < 0:
            self.rewards.append("half a change")
            raise ValueError("a negative reward")
        self.rewards.append(reward)


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.integers(1, 30), st.integers(1, 30), st.lists(st.integers(0, 40), max_size=5))
def test_a_window_knows_the_latest_rows_however_they_are_batched(window, step, sizes):
    pattern, n = OFUL(BERNOULLI, BALL), 0
    sliding, restarting = SlidingWindow(pattern, window, step=step), Restarting(pattern, step)
    for size in sizes:
        n += size
        for policy, held in [
            (sliding, min(n, window + (n - window) % step)),
            (restarting, n % step),
        ]:
            policy.update(X[n - size : n], R[n - size : n])
            expected = fed(copy.deepcopy(pattern), X[n - held : n], R[n - held : n])
            assert_array_equal(policy.scores(X[:3]), expected.scores(X[:3]))
            assert same_state(policy.current(), expected)


def test_copies_keep_what_the_policy_knew_and_ignore_what_it_learns_later():
    pattern = fed(ag.OFUMix(BERNOULLI, BALL), X[:50], R[:50])
    policy = Restarting(pattern, 10)
    pattern.update(X, R)
    policy.update(X[:14], R[:14], exposure=2)
    assert policy.current().confidence_set.n == 54


@pytest.mark.filterwarnings("ignore:the confidence set is empty")
def test_restarts_at_the_jumps_keep_the_parameter_and_cut_the_regret():
    plain = ag.OFUMix(BERNOULLI, BALL)
    policies = {
        "plain": plain,
        "restarting": Restarting(plain, 200),
        "window": SlidingWindow(plain, 100),
    }
    summary = ag.compare(policies, JUMPING, 1200, 8, seed=0).summary()
    assert summary["plain"].coverage == 0 and summary["restarting"].coverage > 0.7
    assert summary["restarting"].regret < summary["window"].regret < summary["plain"].regret


@each("make", [Thompson, ag.SievedMix, lambda *model: ag.Exploring(Thompson(*model), 0.2)])
def test_a_stored_copy_goes_on_bit_for_bit(make, tmp_path):
    policy, rng = SlidingWindow(make(BERNOULLI, BALL), 30), np.random.default_rng(0)
    policy.update(X[:40], R[:40])
    policy.select(X[:5])
    ag.save(policy, tmp_path / "policy")
    twins = [pickle.loads(pickle.dumps(policy)), ag.load(tmp_path / "policy")]
    for _ in range(40):
        arms, reward = in_ball(rng, 20, 2), rng.integers(2)
        (choice,) = {each.select(arms) for each in (policy, *twins)}
        for each_policy in (policy, *twins):
            each_policy.update(arms[choice], reward)
    assert repr(twins[1]) == repr(policy)


def test_draws_follow_the_policys_seed_and_never_repeat_after_a_restart():
    def draws(seed):
        policy = Restarting(Thompson(BERNOULLI, BALL, seed=seed), 1)
        found = []
        for _ in range(20):
            found.append(policy.scores(np.eye(2)))
            assert policy.select(np.eye(2)) == found[-1].argmax()
            policy.update(X[0], 1)
        return np.ravel(found).tolist()

    assert draws(1) == draws(1) != draws(2) and len(set(draws(1))) == 40


def test_a_checkpoint_ignores_the_seed(tmp_path):
    def seconds():
        policy = SlidingWindow(Thompson(BERNOULLI, BALL), 20)
        return ag.compare([policy], JUMPING, 50, 1, 0, checkpoint=tmp_path).seconds["SlidingWindow"]

    assert seconds() == seconds()


def test_a_users_policy_and_an_update_that_fails():
    policy = SlidingWindow(Remembering(), 3, step=2)
    for reward in range(6):
        policy.update([1.0], reward)
    with pytest.raises(ValueError, match="negative"):
        policy.update([1.0], -1)
    with pytest.raises(ValueError, match="dimension 2"):
        policy.update([1.0, 0.0], 1)
    assert policy.current().rewards == [2, 3, 4, 5] and policy.select(np.ones((9, 1))) == 4
    run = ag.simulate(Restarting(Remembering(), 3), JUMPING, 7, seed=0)
    assert run.choices.tolist() == [0, 1, 2, 0, 1, 2, 0]


def test_actions_kernels_and_infinite_arms():
    each_action = SlidingWindow(ag.PerAction(ag.OFUMix(BERNOULLI, BALL), 3), 4, step=1)
    each_action.update(X[:6], R[:6], action=[0, 0, 1, 2, 2, 1])
    each_action.update(X[6], 1, action=1)
    assert [p.confidence_set.n for p in each_action.current().policies] == [0, 2, 2]
    assert each_action.select(X[0], available=[1, 2]) == each_action.current().select(
        X[0], available=[1, 2]
    )
    with pytest.raises((TypeError, ValueError), match="action"):
        each_action.update(X[0], 1)
    assert len(ag.simulate(each_action, ag.LabelledData(X[:9], [0, 1, 2] * 3), 20).regret) == 20

    on_kernel = ag.Optimistic(ag.KernelSet(BERNOULLI, RBF(0.5), X[:8], 3.0))
    policy = fed(Restarting(on_kernel, 10), X[:13], R[:13])
    assert_array_equal(policy.scores(X[:3]), fed(on_kernel, X[10:13], R[10:13]).scores(X[:3]))
    policy = fed(Restarting(OFUL(BERNOULLI, BALL), 10), X[:13], R[:13])
    assert_array_equal(policy.select_from(BALL), policy.current().select_from(BALL))


def test_threads_lose_no_row():
    policy = SlidingWindow(ag.OFUMix(BERNOULLI, BALL), 20, step=7)

    def work(_):
        for i in range(40):
            policy.update(X[policy.select(X[:4])], R[i])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert policy.current().confidence_set.n == 20 + 300 % 7


def test_refusals():
    pattern = ag.OFUMix(BERNOULLI, BALL)
    with pytest.raises(ValueError, match="window must lie between"):
        SlidingWindow(pattern, 0)
    with pytest.raises(TypeError, match="period must be an integer"):
        Restarting(pattern, 2.5)
    with pytest.raises(TypeError, match="with select and update"):
        Restarting(ag.OFUMix, 5)
    policy = fed(Restarting(pattern, 5), X[:3], R[:3])
    state = policy.__getstate__()
    with pytest.raises(ValueError, match="r is 7 in row 1"):
        policy.update(X[:2], [1, 7])
    assert_array_equal(policy.__getstate__()["learned"]["rows"], state["learned"]["rows"])
    state["learned"]["rows"] = state["learned"]["rows"][:-1]
    with pytest.raises(ValueError, match="damaged"):
        policy.__setstate__(state)
