"""A parameter that moves, arms drawn once for a run, and columns with names."""

import pickle

import anyglm as ag
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference.problems import in_ball
from scipy.special import expit

CLICKS, BALL = ag.Bernoulli(), ag.Ball(2, 4.0)
ANGLES = np.linspace(0, 2 * np.pi, 1500)
TURNING = 3 * np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])


class Watcher:
    def __init__(self):
        self.offers = []

    def select(self, arms):
        self.offers.append(arms)
        return 0

    def update(self, x, reward):
        pass


def test_regret_and_rewards_follow_each_rounds_parameter():
    arms = in_ball(np.random.default_rng(0), 7, 2)
    bandit = ag.Bandit(ag.Gaussian(1e-9), TURNING, arms)
    run = ag.simulate(ag.baselines.Uniform(bandit.family, BALL), bandit, 1000, seed=0)
    assert_array_equal(run.theta, TURNING[:1000])
    played = np.sum(run.features * run.theta, axis=1)
    assert_allclose(run.rewards, played, atol=1e-7)
    assert_allclose(run.regret, np.cumsum((run.theta @ arms.T).max(axis=1) - played), atol=1e-9)


def test_a_path_that_stands_still_is_the_plain_bandit():
    plain, path = (
        ag.simulate(ag.OFUMix(CLICKS, BALL), ag.Bandit(CLICKS, theta, ag.RandomArms(5)), 300, 0)
        for theta in (TURNING[9], np.tile(TURNING[9], (300, 1)))
    )
    assert_array_equal(plain.regret, path.regret)
    assert plain.covered and path.covered


def test_coverage_is_judged_against_the_current_parameter():
    policy = ag.OFUMix(CLICKS, BALL)
    run = ag.simulate(policy, ag.Bandit(CLICKS, TURNING, ag.RandomArms(5)), 1000, seed=0)
    for round in range(run.first_miss + 1):
        assert policy.confidence_set.contains(TURNING[round]) == (round < run.first_miss)
        policy.update(run.features[round], run.rewards[round])
    # A jump just after the horizon is no miss.
    bandit = ag.Bandit(CLICKS, np.repeat([[3.0, 0], [-3.0, 0]], 500, axis=0), ag.RandomArms(5))
    misses = [ag.simulate(ag.OFUMix(CLICKS, BALL), bandit, T, 0).first_miss for T in (500, 501)]
    assert misses == [None, 500]


def test_jumps_are_drawn_for_each_run_and_shared_by_the_policies():
    def run(every, repeat=0, horizon=25):
        bandit = ag.Bandit(CLICKS, ag.RandomDirection(3, 2.0, every=every), np.eye(3))
        return ag.simulate(Watcher(), bandit, horizon, seed=1, repeat=repeat)

    path = run(10).theta
    assert np.flatnonzero(np.diff(path, axis=0).any(axis=1)).tolist() == [9, 19]
    assert_allclose(np.linalg.norm(path, axis=1), 2)
    assert_array_equal(path[0], run(None).theta)
    assert_array_equal(path, run(10, horizon=100).theta[:25])
    assert not np.isin(path, run(10, repeat=1).theta).any()
    assert_allclose(run(10).regret, np.cumsum(expit(path.max(axis=1)) - expit(path[:, 0])))


def test_a_study_of_a_path_keeps_the_first_parameter_and_sees_it_leave_the_space():
    bandit = ag.Bandit(CLICKS, np.repeat([[1.0, 0], [5.0, 0]], 20, axis=0), ag.RandomArms(3))
    policy = ag.OFUMix(CLICKS, BALL)
    assert ag.compare([policy], bandit, 20, 2, seed=0).theta.tolist() == [[1, 0], [1, 0]]
    for play in (
        lambda: ag.compare([policy], bandit, 21, 2),
        lambda: ag.simulate(policy, bandit, 21),
    ):
        with pytest.warns(ag.GuaranteeWarning, match="outside"):
            play()


def test_what_a_path_refuses():
    bandit = ag.Bandit(CLICKS, TURNING[:5], ag.RandomArms(3))
    with pytest.raises(ValueError, match="theta has 5 rounds, but the horizon is 6"):
        ag.simulate(Watcher(), bandit, 6)
    with pytest.raises(ValueError, match="not for a path"):
        ag.simulate(Watcher(), bandit, 5).constants(BALL)
    with pytest.raises(ValueError, match="in round 1"):
        ag.Bandit(CLICKS, [[0, 0], [np.nan, 0]], ag.RandomArms(3))
    with pytest.raises(ValueError, match="every must lie between"):
        ag.RandomDirection(2, 1.0, every=0)
    with pytest.raises(TypeError, match="fixed must be True or False"):
        ag.RandomArms(2, fixed="yes")


@pytest.mark.parametrize("dim", [1, 2, 5])
def test_fixed_arms_are_the_first_rounds_and_differ_between_runs(dim):
    def offers(repeat=0, **options):
        bandit = ag.Bandit(CLICKS, np.ones(dim), ag.RandomArms(40, **options))
        return ag.simulate(Watcher(), bandit, 3, seed=0, repeat=repeat).policy.offers

    first = offers()[0]
    assert_array_equal(offers(fixed=True), [first] * 3)
    assert not np.isin(offers(1, fixed=True), first).any()
    assert_allclose(offers(unit=True)[0], first / np.linalg.norm(first, axis=1, keepdims=True))


def test_settings_at_their_defaults_are_not_stored():
    assert ag.RandomArms(3).__getstate__() == {"k": 3}
    assert ag.RandomDirection(2, 1.0).__getstate__() == {"dim": 2, "norm": 1.0}
    for recipe in (ag.RandomArms(3, fixed=True, unit=True), ag.RandomDirection(2, 1.0, every=5)):
        assert pickle.loads(pickle.dumps(recipe)) == recipe


def test_named_columns_are_matched_or_refused():
    arms = pd.DataFrame({"b": [1.0, 0.0], "a": [0.0, 0.5]})
    bandit = ag.Bandit(CLICKS, pd.Series({"a": 1.0, "b": 2.0}), arms)
    assert bandit.arms.tolist() == [[0, 1], [0.5, 0]]
    policy = ag.OFUMix(CLICKS, BALL)
    policy.update(arms, [1, 0])
    with pytest.raises(ValueError, match="put them in the same order"):
        ag.simulate(policy, bandit, 5)
    assert len(ag.simulate(policy, ag.Bandit(CLICKS, [2.0, 1.0], arms), 5).regret) == 5
    each = ag.PerAction(ag.OFUMix(CLICKS, BALL), 2)
    each.update(arms, [1, 0], action=0)
    with pytest.raises(ValueError, match="put them in the same order"):
        ag.simulate(each, ag.LabelledData(arms[["a", "b"]], [0, 1]), 5)


def test_constants_are_refused_if_the_arms_cannot_be_drawn_again():
    outside = np.random.default_rng(0)
    bandit = ag.Bandit(CLICKS, [1.0, 0.0], lambda round, rng: in_ball(outside, 3, 2))
    with pytest.raises(ValueError, match="now gives others"):
        ag.simulate(Watcher(), bandit, 5).constants(BALL)
