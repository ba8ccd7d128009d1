"""Replay estimates a live run, and refuses a log for which it would not."""

import math

import anyglm as ag
import numpy as np
import pytest

ARMS = np.eye(4)
RATES = np.array([0.1, 0.2, 0.3, 0.6])


class Always:
    def __init__(self, arm):
        self.arm, self.rewards = arm, []

    def select(self, arms):
        return self.arm

    def update(self, x, reward):
        self.rewards.append(reward)


def uniform_log(rows, seed=0):
    rng = np.random.default_rng(seed)
    actions = rng.integers(4, size=rows)
    return actions, 1.0 * (rng.random(rows) < RATES[actions])


def policy():
    return ag.OFUMix(ag.Bernoulli(), ag.Ball(4, 4.0))


def test_a_fixed_policy_earns_the_mean_of_its_arm():
    actions, rewards = uniform_log(2000)
    original, own = Always(2), rewards[actions == 2]
    result = ag.replay(original, ARMS, actions, rewards, propensities=np.full(2000, 0.25))
    assert result.matched_rows.tolist() == np.flatnonzero(actions == 2).tolist()
    assert (result.policy.rewards, original.rewards) == (own.tolist(), [])
    assert (result.rows, result.matched, result.reward) == (2000, len(own), own.mean())
    p = own.mean()
    assert result.standard_error == pytest.approx(math.sqrt(p * (1 - p) / (len(own) - 1)))
    assert result.logged_reward == rewards.mean()


def test_a_learning_policy_earns_what_it_would_live():
    horizon, theta = 100, np.log(RATES / (1 - RATES))
    bandit = ag.Bandit(ag.Bernoulli(), theta, ARMS)
    live = [ag.simulate(policy(), bandit, horizon, seed).rewards.mean() for seed in range(200)]
    replays = [ag.replay(policy(), ARMS, *uniform_log(600, seed)) for seed in range(100)]
    offline = [result.rewards[:horizon].mean() for result in replays]
    error = math.sqrt(np.var(live) / len(live) + np.var(offline) / len(offline))
    assert abs(np.mean(offline) - np.mean(live)) < 3 * error < np.mean(live) - RATES.mean()

    expected = [RATES[uniform_log(600, s)[0][r.matched_rows]].mean() for s, r in enumerate(replays)]
    z = [(r.reward - mean) / r.standard_error for r, mean in zip(replays, expected, strict=True)]
    assert 0.7 < np.std(z) < 1.2


def test_the_three_forms_of_arms_agree():
    actions, rewards = uniform_log(200)
    forms = ARMS.tolist(), np.tile(ARMS, (200, 1, 1)), lambda row: ARMS
    found = [ag.replay(policy(), arms, actions, rewards).matched_rows.tolist() for arms in forms]
    assert found[0] == found[1] == found[2]


def test_remembered_choices_are_those_of_a_plain_loop():
    (actions, rewards), live, matched = uniform_log(400), policy(), []
    arms = np.array([ARMS, ARMS[::-1]] * 200)
    for row in range(400):
        if live.select(arms[row]) == actions[row]:
            live.update(arms[row, actions[row]], rewards[row])
            matched.append(row)
    assert ag.replay(policy(), arms, actions, rewards).matched_rows.tolist() == matched


def test_each_row_is_offered_its_own_arms():
    rng = np.random.default_rng(0)
    arms, actions = rng.uniform(-1, 1, (1500, 4, 1)), rng.integers(4, size=1500)
    rewards = 2 * arms[np.arange(1500), actions, 0] + rng.normal(0, 0.1, 1500)
    result = ag.replay(ag.OFUMix(ag.Gaussian(0.1), ag.Ball(1, 3.0)), arms, actions, rewards)
    assert result.reward == pytest.approx(2 * 3 / 5, abs=3 * result.standard_error)  # best of four


def test_the_seed_fixes_a_randomised_policy():
    def matched(seed):
        random = ag.baselines.Uniform(ag.Bernoulli(), ag.Ball(4, 1.0))
        return ag.replay(random, ARMS, *uniform_log(100), seed=seed).matched_rows.tolist()

    assert matched(1) == matched(1) != matched(2)


def test_no_match_gives_no_estimate():
    result = ag.replay(Always(0), ARMS, [1, 2], [1, 0])
    assert result.matched == 0 and math.isnan(result.reward) and math.isnan(result.standard_error)


@pytest.mark.parametrize(("arms", "logged"), [(3, 0.33), (34, 0.029), (95, 0.011)])
def test_rounded_propensities_are_uniform(arms, logged):
    result = ag.replay(Always(0), np.eye(arms), [0, 1], [1, 0], propensities=[logged] * 2)
    assert result.matched == 1


def test_uneven_counts_are_refused_and_even_ones_are_not():
    rng = np.random.default_rng(0)
    for rows in (1, 5, 30, 100) * 25:
        ag.replay(Always(0), ARMS, rng.integers(4, size=rows), np.zeros(rows))
    for chances in ([0.3, 0.24, 0.23, 0.23], [0.27, 0.27, 0.27, 0.19]):
        with pytest.raises(ValueError, match="where about 2,500 are expected"):
            ag.replay(Always(0), ARMS, rng.choice(4, 10_000, p=chances), np.zeros(10_000))


def test_a_log_that_is_even_only_overall_or_is_sorted_by_reward_is_refused():
    actions, rewards = uniform_log(4000)
    with pytest.raises(ValueError, match="1,000 rows from row 0 on"):
        ag.replay(policy(), ARMS, np.sort(actions), rewards)
    order = np.argsort(rewards, kind="stable")
    for rows in (order, order[::-1]):
        with pytest.raises(ValueError, match="sorted by reward"):
            ag.replay(Always(0), ARMS, actions, rewards[rows])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"propensities": [0.25, 0.25, 0.4]}, "row 2: the propensity is 0.4, but .* has 0.25"),
        ({"propensities": [0.2] * 3}, "row 0: .* among 4 arms"),
        ({"propensities": [0.25, 0.251, 0.25]}, "row 1: the propensity is 0.251, after 0.25"),
        ({"propensities": [0.25, math.nan, 0.25]}, "row 1: propensities has nan"),
        ({"actions": [0, 4, 1]}, "row 1: the action is 4"),
        ({"actions": [0, 1, -1]}, "row 2: the action is -1"),
        ({"actions": [0.5, 1, 1]}, "row 0: the action is 0.5"),
        ({"actions": []}, "at least 1"),
        ({"rewards": [0, 1]}, "lengths differ"),
        ({"rewards": [0, 7, 0]}, "row 1: the reward is 7"),
        ({"arms": np.zeros((2, 4, 4))}, "lengths differ"),
        ({"arms": np.zeros(4)}, "arms must have shape"),
        ({"arms": np.eye(4, 5)}, "row 0: the policy failed: .*dimension"),
        ({"arms": lambda row: ARMS[: 4 - row]}, "row 1: there are 3 arms"),
        ({"policy": Always(9)}, "chose arm 9"),
    ],
)
def test_bad_logs_are_refused_by_row(change, message):
    good = {"policy": policy(), "arms": ARMS, "actions": [0, 1, 2], "rewards": [0, 1, 0]}
    with pytest.raises(ValueError, match=message):
        ag.replay(**good | change)
