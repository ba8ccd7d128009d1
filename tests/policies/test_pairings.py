"""Every rule plays on every kind of beliefs, inside every wrapper."""

import copy
import itertools
import pickle

import anyglm as ag
import numpy as np
import pytest
from anyglm import baselines
from reference.problems import each

BERNOULLI, SPACE = ag.Bernoulli(), ag.Ball(3, 3.0)
ARMS, RATES = np.eye(3), np.array([0.2, 0.8, 0.3])


def kernel(A, B):
    return np.exp(-((A[:, None] - B[None]) ** 2).sum(axis=2))


SETS = {
    "mixture": lambda: ag.MixtureSet(BERNOULLI, SPACE),
    "likelihood ratio": lambda: ag.LikelihoodRatioSet(BERNOULLI, SPACE),
    "ellipsoid": lambda: ag.EllipsoidalSet(BERNOULLI, SPACE),
    "kernel": lambda: ag.KernelSet(BERNOULLI, kernel, ARMS, 4.0),
}


def make(rule, kind, per_action):
    if rule is ag.BestArmSearch and per_action:
        return rule(ag.PerAction(ag.Optimistic(SETS[kind]()), 3))
    return ag.PerAction(rule(SETS[kind]()), 3) if per_action else rule(SETS[kind]())


def learn(policy, arm, exposure=200):
    action = {"action": arm} if policy.actions else {}
    policy.update(ARMS[arm], exposure * RATES[arm], exposure=exposure, **action)


each_pairing = each(
    "pairing",
    list(itertools.product([ag.Optimistic, ag.Sieved, ag.BestArmSearch], SETS, [False, True])),
)


@each_pairing
@each("wrapper", [None, "exploring"])
def test_it_finds_the_best_arm_and_its_copies_go_on_alike(pairing, wrapper):
    policy = make(*pairing)
    if wrapper:
        policy = ag.Exploring(policy, 0.05, seed=0)
    for _ in range(25):
        learn(policy, policy.select(ARMS))
    twin = pickle.loads(pickle.dumps(policy))
    choices = [policy.select(ARMS) for _ in range(9)]
    assert choices == twin.select_many([ARMS] * 9).tolist()
    assert np.median(choices) == 1
    assert sorted(policy.select_top(ARMS, 3)) == [0, 1, 2]


@each_pairing
def test_pending_decisions_spread_over_the_arms(pairing):
    now, policy = 0.0, make(*pairing)
    feedback = ag.DelayedFeedback(policy, 10, count_pending=True, clock=lambda: now)
    first = [feedback.select(ARMS, exposure=100) for _ in range(12)]
    assert {decision.arm for decision in first} == {0, 1, 2}
    for arm, ticket in first:
        feedback.report(ticket, 100 * RATES[arm])
    now = 10.0
    assert feedback.release() == 12
    for arm in range(3):
        learn(policy, arm, 10_000)
    assert [feedback.select(ARMS).arm for _ in range(3)] == [1, 1, 1]


@each_pairing
def test_only_available_arms_are_chosen(pairing):
    policy = make(*pairing)
    for arm in range(3):
        learn(policy, arm, 10**6)
    assert policy.select(ARMS, available=[2, 0]) == 2
    assert policy.select(ARMS, available=[True, False, False]) == 0
    assert policy.select_top(ARMS, 2, available={0, 2}).tolist() == [2, 0]
    masks = [[True, True, True], [True, False, True]]
    assert policy.select_many([ARMS, ARMS], available=masks).tolist() == [1, 2]


@each("rival", [baselines.Thompson, baselines.Greedy, baselines.OFUL])
@each("per_action", [False, True])
def test_rivals_take_available_too(rival, per_action):
    policy = ag.PerAction(rival(BERNOULLI, SPACE), 3) if per_action else rival(BERNOULLI, SPACE)
    for arm in range(3):
        learn(policy, arm, 20_000)
    assert (policy.select(ARMS), policy.select(ARMS, available=[0, 2])) == (1, 2)


@pytest.mark.parametrize(
    ("available", "error", "message"),
    [
        ([], ValueError, "empty"),
        ([False] * 3, ValueError, "empty"),
        ([True] * 2, ValueError, "mask of 2"),
        ([3], ValueError, "between 0 and 2"),
        ([-1], ValueError, "between 0 and 2"),
        ([1, 0, 1], ValueError, "twice"),
        ([0.5], TypeError, "indices"),
        (1, TypeError, "indices"),
    ],
)
def test_bad_lists_of_available_actions(available, error, message):
    with pytest.raises(error, match=message):
        make(ag.Sieved, "mixture", True).select(ARMS, available=available)


def test_a_kernel_for_each_action_takes_one_number_as_its_context():
    line = np.linspace(0, 1, 20)
    pattern = ag.Sieved(ag.KernelSet(BERNOULLI, lambda A, B: kernel(2 * A, 2 * B), line, 5.0))
    policy = ag.PerAction(pattern, 2)
    policy.update([0, 1, 0, 1], [800, 200, 200, 800], exposure=1000, action=[0, 0, 1, 1])
    policy.update(0.5, 1, action=0)
    assert (policy.select(0.1), policy.select([0.9])) == (0, 1)
    assert policy.select_many([0.1, 0.9]).tolist() == policy.select_many([[0.1], [0.9]]).tolist()
    assert policy.policies[0].confidence_set.delta == pytest.approx(0.0225)


class Midpoint:
    """A user's own policy, with a set and a generator."""

    def __init__(self):
        self.confidence_set, self.rng = SETS["mixture"](), np.random.default_rng(0)

    def scores(self, arms):
        ends = self.confidence_set.lower(arms), self.confidence_set.upper(arms)
        return self.rng.uniform(*ends)

    def update(self, x, r, exposure=None):
        self.confidence_set.update(x, r, exposure=exposure)


def test_a_policy_of_ones_own_for_each_action():
    policy = ag.PerAction(Midpoint(), 3)
    assert len({policy.select(np.ones(3)) for _ in range(30)}) == 3
    policy.update(ARMS, 1000 * RATES, exposure=1000, action=[0, 1, 2])
    twin = copy.deepcopy(policy)
    assert policy.scores(ARMS).tolist() == twin.scores(ARMS).tolist()
    assert policy.select(ARMS) == 1 and policy.select(ARMS, available=[0]) == 0
    assert [each.confidence_set.delta for each in policy.policies] == pytest.approx([0.015] * 3)
    assert policy.add_action() == 3
    with pytest.raises(TypeError, match="confidence set"):
        ag.BestArmSearch(policy)


class Last(ag.OFUMix):
    def select(self, arms):
        return len(arms) - 1


class RunnerUp(ag.OFUMix):
    def select(self, arms):
        return int(self.select_top(arms, min(2, len(arms)))[-1])


def test_a_subclass_select_makes_every_choice():
    policy = Last(BERNOULLI, SPACE)
    assert policy.select_many([ARMS, ARMS]).tolist() == [2, 2]
    assert policy.select_top(ARMS, 3).tolist() == [2, 1, 0]
    assert policy.select_many([ARMS], available=[0, 1]).tolist() == [1]
    assert ag.Exploring(policy, 0).select_many([ARMS]).tolist() == [2]
    assert ag.DelayedFeedback(policy, 1).select_top(ARMS, 1)[0].arm == 2


def test_a_subclass_select_may_use_the_built_in_choices():
    policy, arms = RunnerUp(BERNOULLI, SPACE), np.diag([1, 0.5, 0.8])
    assert policy.select(arms) == 2 and policy.select_many([arms]).tolist() == [2]
