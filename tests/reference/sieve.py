"""The sieve, written from its definition on ends that are solved from scratch."""

import anyglm as ag
import numpy as np

TOLERANCE = 1e-6


def margins(high, low, alpha):
    """By how much each arm passes the sieve."""
    return high - (alpha * high.max() + (1 - alpha) * low.max())


def _small_radius(optimism):
    return lambda n, *_: max(1e-6, optimism * np.log(n + 3))


def small_set(policy):
    """A set without rows that, given the policy's, ranks the kept arms."""
    radius = _small_radius(policy.optimism)
    return ag.LikelihoodRatioSet(policy.family, policy.space, squared_radius=radius)


def check_choice(choice, high, low, ranks, alpha):
    """Whether the sieve changed the choice, which must be the best of the arms that it keeps."""
    passed = margins(high, low, alpha)
    assert passed[choice] >= -TOLERANCE
    assert ranks[choice] >= ranks[passed >= 0].max(initial=-np.inf) - TOLERANCE
    return ranks[choice] < ranks.max() - TOLERANCE
