"""policy_value: against every logarithm taken, its guarantee, and its refusals."""

import anyglm as ag
import numpy as np
import pytest
from betting import scenarios
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import betting


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(1, 2000), st.sampled_from([0.001, 0.1, 0.5]))
def test_ends_are_outside_those_of_the_exact_wealth(seed, rows, chance):
    rng = np.random.default_rng(seed)
    shown, rewards = rng.random(rows) < chance, rng.beta(0.5, 0.8, rows)
    logged, target = np.where(shown, chance, 1 - chance), np.where(shown, 0.7, 0.3)
    found = ag.policy_value(10 * rewards - 4, logged, target, 0.1, bounds=(-4, 6))
    estimate, lower, upper = (np.array(found) + 4) / 10
    least = betting.least_mean(rewards * target / logged, 0.1)
    most = 1 - betting.least_mean((1 - rewards) * target / logged, 0.1)
    # A shuffled order may cost more, if it happens to put a heavy row first.
    slack = (most - least) * (0.01 + 3 / (rows * chance))
    assert least - slack <= lower <= least + 1e-15
    assert most - 1e-15 <= upper <= most + slack
    assert estimate == pytest.approx(np.clip(np.mean(rewards * target / logged), lower, upper))


@pytest.mark.filterwarnings("ignore:No value fits")  # the cut threshold's ends may cross
def test_it_holds_under_an_adaptive_logger():
    kept, cut = scenarios.miss_rates(scenarios.policy_value_miss, 80, [0.05, 0.9], 10, 100)
    assert kept <= 0.05 < cut


@pytest.mark.parametrize("rate", [0.01, 0.3])
def test_sorting_the_log_does_not_narrow_the_interval(rate):
    rewards, ones = np.random.default_rng(0).random(20_000) < rate, np.ones(20_000)
    wanted = ag.policy_value(rewards, ones, ones)
    for ordered in (np.sort(rewards), np.sort(rewards)[::-1]):
        found = ag.policy_value(ordered, ones, ones)
        assert 0.99 < (found.upper - found.lower) / (wanted.upper - wanted.lower) < 1.1


def test_actions_that_the_logger_never_takes_widen_the_interval():
    """The target's other half could earn anything from 0 to 1."""
    rewards = np.arange(20_000) % 5 == 0
    _, lower, upper = ag.policy_value(rewards, np.ones(20_000), np.full(20_000, 0.5))
    assert 0.09 < lower < 0.1 and 0.6 < upper < 0.61


def test_one_large_weight_does_not_spoil_the_rest():
    rewards, logged = np.arange(5000) % 2, np.r_[1, 1e-3, np.ones(4998)]
    _, lower, upper = ag.policy_value(rewards, logged, np.ones(5000))
    assert 0.45 < lower < 0.5 < upper < 0.55


def test_wrong_propensities_are_noticed():
    with pytest.warns(ag.GuaranteeWarning, match="averages 10"):
        found = ag.policy_value([0, 1] * 500, [0.1] * 1000, [1] * 1000)
    assert np.isnan(found).all() and found.doubts == ("propensities",)
    with pytest.warns(ag.GuaranteeWarning):  # a chance of 1e-30 does not come up in 1,000 rows
        assert np.isnan(ag.policy_value([1, 0] * 500, [1e-30] + [1] * 999, [1] * 1000)).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rewards": [0, 7]}, r"row 1: the reward is 7, outside bounds \(0, 1\)"),
        ({"rewards": [np.nan, 1]}, "row 0: rewards has nan"),
        ({"rewards": []}, "at least 1"),
        ({"logged": [0.5, 0]}, "row 1: the propensity is 0"),
        ({"logged": [50, 50]}, "row 0: the propensity is 50"),
        ({"logged": [1, 1.0000001]}, "row 1: the propensity is 1.0000001,"),
        ({"target": [1, -0.1]}, "row 1: the target's probability is -0.1"),
        ({"target": [1]}, "lengths differ"),
        ({"delta": 0}, "delta"),
        ({"bounds": (1, 0)}, "rising order"),
    ],
)
def test_refusals(change, message):
    with pytest.raises(ValueError, match=message):
        ag.policy_value(**{"rewards": [0, 1], "logged": [0.5, 0.5], "target": [1, 0]} | change)
