"""Rivals that claim a set keep the true parameter in it, and report when they do not."""

import anyglm as ag
import numpy as np
import pytest
from anyglm import baselines
from baselines.lineup import BERNOULLI, GAUSSIAN, WITHOUT_SET, each_pairing
from reference import rivals
from reference.problems import each_space
from scipy import stats


def claims_set(rival, family):
    return rival.kind not in WITHOUT_SET and (
        rival.kind is not baselines.OFUL or family == GAUSSIAN
    )


def holds(policy, theta):
    if hasattr(policy, "confidence_set"):
        return policy.confidence_set.contains(theta)
    return rivals.Ellipsoid(**vars(policy.ellipsoid)).contains(theta)


def count_misses(policy, norm, repeats, horizon=200):
    bandit = ag.Bandit(policy.family, ag.RandomDirection(2, norm), ag.RandomArms(5))
    runs = (ag.simulate(policy, bandit, horizon, seed=0, repeat=i) for i in range(repeats))
    return sum(run.first_miss is not None for run in runs)


@each_pairing(claims_set)
@pytest.mark.filterwarnings("ignore:the confidence set is empty")
def test_the_parameter_is_lost_no_more_often_than_delta(rival, family):
    misses = count_misses(rival(family, ag.Ball(2, 2.0), delta=0.2), 1.9, 150)
    assert misses <= stats.binom.ppf(0.99, 150, 0.2)


@each_space
@pytest.mark.filterwarnings("ignore:the confidence set is empty")
def test_emk_is_tight_enough_for_misses_to_be_seen(make_space):
    misses = count_misses(baselines.EMK(BERNOULLI, make_space(2, 3.0), 0.3), 1.0, 200, 50)
    assert 10 <= misses <= stats.binom.ppf(0.99, 200, 0.3)


@each_pairing(lambda rival, family: claims_set(rival, family) and "horizon" not in rival.options)
@pytest.mark.filterwarnings("ignore::anyglm.GuaranteeWarning")
def test_first_miss_is_the_first_set_without_the_parameter(rival, family):
    # The policy is taught a wrong parameter until it gives up the true one.
    theta, x = np.array([-1.9]), np.ones(1)
    bandit, policy = ag.Bandit(family, theta, [[0.0]]), rival(family, ag.Ball(1, 2.0), delta=0.5)
    wrong = float(family.mean(1.8))
    for count in 2 ** np.arange(20):
        inside = holds(policy, theta)
        assert ag.simulate(policy, bandit, 1, seed=0).first_miss == (None if inside else 0)
        if not inside:
            return
        policy.update(np.tile(x, (count, 1)), np.full(count, wrong))
    pytest.fail("the set never lost the parameter")


def test_rsglincb_needs_both_its_ellipsoids():
    def first_miss(policy, theta):
        return ag.simulate(policy, ag.Bandit(BERNOULLI, [theta], [[0.0]]), 1, seed=0).first_miss

    policy = baselines.RSGLinCB(BERNOULLI, ag.Ball(1, 4.0), 0.9, horizon=1, preset="tuned")
    twin = rivals.RSGLinCB(4.0, 1, 1, 0.9, "tuned")
    for _ in range(9):  # warm-up rows
        policy.update([1.0], 0.9), twin.update(np.ones(1), 0.9)
    rough = rivals.Ellipsoid(twin.rough, twin.V, twin.gamma * np.sqrt(twin.kappa))
    seen = set()
    for theta in np.linspace(-4, 4, 41):
        both = rough.contains(np.array([theta])), holds(policy, np.array([theta]))
        assert (first_miss(policy, theta) is None) == all(both)
        seen.add(both)
    assert {(True, True), (True, False), (False, True)} <= seen


@each_pairing(lambda rival, family: not claims_set(rival, family))
@pytest.mark.filterwarnings("ignore::anyglm.GuaranteeWarning")
def test_no_set_no_miss(rival, family):
    bandit = ag.Bandit(family, [5.0, 0.0], ag.RandomArms(5))
    assert ag.simulate(rival(family, ag.Ball(2, 0.1)), bandit, 300, seed=0).first_miss is None
