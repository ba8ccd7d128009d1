"""`Exploring` draws with the probabilities that it states."""

import copy
import os
import pickle
import subprocess
import sys
import threading

import anyglm as ag
import numpy as np
import pandas as pd
import pytest
from scipy import stats

FAMILY, SPACE = ag.Bernoulli(), ag.Ball(2, 4.0)
ARMS = np.array([[0.2, 0.0], [0.0, 1.0], [-0.5, 0.0], [0.3, 0.3]])
BANDIT = ag.Bandit(FAMILY, [1.0, -2.0], ag.RandomArms(5))


def exploring(epsilon=0.4, seed=0):
    return ag.Exploring(ag.OFUMix(FAMILY, SPACE), epsilon, seed=seed)


def fits(draws, chances):
    counts = np.bincount(draws, minlength=len(chances))
    return stats.chisquare(counts, np.array(chances) * len(draws)).pvalue > 1e-3


class RoundRobin:
    turn = 0

    def select(self, arms):
        self.turn += 1
        return self.turn % len(arms)

    def update(self, x, reward):
        self.last = reward


def test_select_follows_its_probabilities():
    policy = exploring()
    np.testing.assert_allclose(policy.probabilities(ARMS), [0.1, 0.7, 0.1, 0.1])
    assert fits([policy.select(ARMS) for _ in range(4000)], [0.1, 0.7, 0.1, 0.1])


def test_each_place_of_a_list_has_the_probability_that_is_logged():
    feedback = ag.DelayedFeedback(exploring(), 60)
    best = feedback.policy.policy.select_top(ARMS, 3)
    lists = [feedback.select_top(ARMS, 3) for _ in range(1500)]
    assert all(len({arm for arm, _ in shown}) == 3 for shown in lists)
    for place, decisions in enumerate(zip(*lists, strict=True)):
        chances = np.where(np.arange(4) == best[place], 0.7, 0.1)
        arms = [decision.arm for decision in decisions]
        assert fits(arms, chances)
        np.testing.assert_allclose([decision.probability for decision in decisions], chances[arms])


@pytest.mark.parametrize(
    "inner", [RoundRobin(), ag.baselines.Thompson(FAMILY, SPACE, seed=1)], ids=["own", "Thompson"]
)
def test_probabilities_foretell_a_policy_that_moves_and_do_not_move_it(inner):
    alone, policy = copy.deepcopy(inner), ag.Exploring(copy.deepcopy(inner), 0.0)
    for _ in range(20):
        foretold = policy.probabilities(ARMS).argmax()
        assert foretold == policy.select(ARMS) == alone.select(ARMS)


def test_select_many_is_so_many_selects():
    requests = np.random.default_rng(0).normal(size=(60, 5, 2))
    for make in (exploring, lambda: ag.Exploring(RoundRobin(), 0.4, seed=0)):
        one_by_one = make()
        assert make().select_many(requests).tolist() == [one_by_one.select(r) for r in requests]


def test_the_native_loop_plays_as_python_does():
    class ByHand(ag.Exploring):
        def select(self, arms):
            return super().select(arms)

    native = ag.simulate(exploring(), BANDIT, 80, seed=3)
    by_hand = ag.simulate(ByHand(ag.OFUMix(FAMILY, SPACE), 0.4), BANDIT, 80, seed=3)
    assert native.choices.tolist() == by_hand.choices.tolist()
    assert native.covered is by_hand.covered is True
    assert native.policy.confidence_set.n == 80
    plain = ag.simulate(ag.OFUMix(FAMILY, SPACE), BANDIT, 80, seed=3).choices.tolist()
    assert ag.simulate(exploring(0.0), BANDIT, 80, seed=3).choices.tolist() == plain
    assert native.choices.tolist() != plain


def test_each_run_of_a_study_has_its_own_draws(tmp_path):
    bandit = ag.Bandit(FAMILY, [1.0, -2.0], ARMS)
    ag.compare([exploring(1.0)], bandit, 30, 1, seed=0, checkpoint=tmp_path)
    study = ag.compare([exploring(1.0, seed=9)], bandit, 30, 3, seed=0, checkpoint=tmp_path)
    assert len(set(study.regret["Exploring"][:, -1])) == 3
    again = ag.simulate(exploring(1.0), bandit, 30, seed=0, repeat=2)
    assert again.regret[-1] == study.regret["Exploring"][2, -1]


def test_it_explores_the_actions_of_a_per_action_policy():
    policy = ag.Exploring(ag.PerAction(ag.SievedMix(FAMILY, SPACE), 2), 0.3, seed=0)
    policy.update([[1.0, 0.0]] * 2, [10, 90], exposure=100, action=[0, 1])
    np.testing.assert_allclose(policy.probabilities([1.0, 0.0]), [0.15, 0.85])
    policy.policy.add_action()
    np.testing.assert_allclose(policy.probabilities([1.0, 0.0]), [0.1, 0.1, 0.8])
    assert fits(policy.select_many(np.tile([1.0, 0.0], (1000, 1))), [0.1, 0.1, 0.8])


def test_named_columns_are_put_in_order():
    policy = exploring(0.0)
    policy.update(pd.DataFrame({"a": [1.0], "b": [0.0]}), [0], exposure=50)
    assert policy.select(pd.DataFrame({"b": [0.0, 1.0], "a": [1.0, 0.0]})) == 1


def test_threads_share_one_stream():
    policy, alone, drawn = exploring(1.0), pickle.loads(pickle.dumps(exploring(1.0))), []

    def draw():
        drawn.extend([policy.select(ARMS) for _ in range(200)])

    threads = [threading.Thread(target=draw) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(drawn) == sorted(alone.select(ARMS) for _ in range(800))


def test_refusals_use_up_no_draw():
    for epsilon in (-0.1, 1.5, np.nan):
        with pytest.raises(ValueError, match="epsilon must lie between 0 and 1"):
            exploring(epsilon)
    with pytest.raises(TypeError, match="select and update"):
        ag.Exploring(ag.MixtureSet(FAMILY, SPACE), 0.1)
    with pytest.raises(TypeError, match="already Exploring"):
        ag.Exploring(exploring(), 0.1)
    with pytest.raises(TypeError, match="cannot choose from an infinite"):
        ag.simulate(exploring(), ag.Bandit(FAMILY, [1.0, 0.0], ag.Ball(2, 1.0)), 5)
    policy = exploring(1.0)
    before = pickle.dumps(policy)
    with pytest.raises(ValueError, match="row 1"):
        policy.select([[1.0, 0.0], [np.nan, 0.0]])
    with pytest.raises(ValueError):
        policy.select_many([ARMS, ARMS * np.nan])
    assert pickle.dumps(policy) == before


def test_it_explores_the_available_arms_alone():
    policy, among = exploring(), [0, 2, 3]
    chances = policy.probabilities(ARMS, available=among)
    np.testing.assert_allclose(chances, [0.4 / 3, 0, 0.6 + 0.4 / 3, 0.4 / 3])
    draws = [among.index(policy.select(ARMS, available=among)) for _ in range(2000)]
    assert fits(draws, chances[among])
    own = ag.Exploring(RoundRobin(), 0.5, seed=0)
    assert {own.select(ARMS, available=[1, 3]) for _ in range(50)} == {1, 3}


WORKERS = """
import os, pickle, sys
policies = pickle.loads(sys.stdin.buffer.read())
def show():
    draws = ("".join(str(each.select([[1.0, 0.0]] * 4)) for _ in range(40)) for each in policies)
    print(*draws, flush=True)
if hasattr(os, "fork"):
    os.wait() if os.fork() else (show(), os._exit(0))
show()
"""


def test_workers_repeat_each_other_s_draws_only_if_there_is_a_seed():
    policies = [exploring(1.0, seed=0), exploring(1.0, seed=None)]
    done = subprocess.run(
        [sys.executable, "-c", WORKERS], input=pickle.dumps(policies), capture_output=True
    )
    twins = copy.deepcopy(policies)
    here, again = (
        ["".join(str(each.select(ARMS)) for _ in range(40)) for each in pair]
        for pair in (policies, twins)
    )
    seeded, unseeded = zip(here, *map(str.split, done.stdout.decode().splitlines()), strict=True)
    assert here == again
    assert (len(set(seeded)), len(set(unseeded))) == (1, 2 + hasattr(os, "fork"))
