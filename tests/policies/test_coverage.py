"""The guarantee under adaptive sampling. bench/statistics/coverage.py is the full study."""

import anyglm as ag
import numpy as np
import pytest
from reference.problems import each, each_family, each_policy

pytestmark = pytest.mark.filterwarnings("ignore:the confidence set is empty")


def share_lost(policy, norm, runs, horizon=300):
    bandit = ag.Bandit(policy.family, ag.RandomDirection(2, norm), ag.RandomArms(10))
    misses = [ag.simulate(policy, bandit, horizon, 0, repeat=i).first_miss for i in range(runs)]
    return np.mean([miss is not None for miss in misses])


@each_family
@each_policy
@each("norm", [1.5, 3.0])
def test_theta_is_ever_lost_in_at_most_delta_of_the_runs(family, make_policy, norm):
    assert share_lost(make_policy(family, ag.Ball(2, 3.0)), norm, runs=100) <= 0.05


@each_family
def test_the_mixture_spends_much_of_a_large_delta_but_no_more(family):
    assert 0.1 < share_lost(ag.OFUMix(family, ag.Ball(2, 3.0), delta=0.6), 1.5, runs=200) <= 0.6


def cut_radius(factor):
    def squared_radius(n, exposure, dim, radius, delta, log_lipschitz):
        slope = 2 * radius * np.exp(log_lipschitz)
        beta_squared = -np.log(delta) + (dim * np.log(np.e * slope / dim) if slope > dim else slope)
        return factor * beta_squared

    return squared_radius


@each_family
@each("factor", [0.1, 0.1**2])
def test_the_same_test_fails_with_a_tenth_of_the_radius_or_of_its_square(family, factor):
    policy = ag.OFUGLB(family, ag.Ball(2, 3.0), squared_radius=cut_radius(factor))
    assert share_lost(policy, 1.5, runs=40) > 0.05
