"""The favourite and the guard, written from their definitions on ends solved from scratch."""

import anyglm as ag
import numpy as np
from scipy.special import expit

TOLERANCE = 1e-6


def margins(high, low, alpha, family=None):
    """By how much each arm passes the guard. For Bernoulli rewards the means may pass it too."""
    passed = high - (alpha * high.max() + (1 - alpha) * low.max())
    if isinstance(family, ag.Bernoulli):
        return np.maximum(passed, margins(expit(high), expit(low), alpha))
    return passed


def fit_for(policy):
    return ag.RunningFit(policy.family, policy.space)


def indices(fits, arms, optimism):
    """Each arm's index under its own fit; None if a skew or the cap on the ratio may matter."""
    z = np.array([x @ fit.theta for fit, x in zip(fits, arms, strict=False)])
    q = np.array([x @ fit.covariance @ x for fit, x in zip(fits, arms, strict=False)])
    ratios = q / q[z.argmax()]
    capped = np.minimum(ratios, 1 + q * min(fit.n for fit in fits) / 10)
    plain, least = (z + np.sqrt(4.4 * optimism * q * np.log1p(each)) for each in (ratios, capped))
    return None if optimism and (q.max() > 0.75 or plain.argmax() != least.argmax()) else plain


def check_choice(choice, high, low, ranks, policy):
    """Whether the guard changed the choice. It must be the favourite, or else the highest arm."""
    passed = margins(high, low, policy.alpha, policy.family)
    assert passed[choice] >= -TOLERANCE
    if ranks is None or abs(passed[ranks.argmax()]) < TOLERANCE:
        return False
    if passed[ranks.argmax()] > 0:
        assert ranks[choice] >= ranks.max() - TOLERANCE
        return False
    assert high[choice] >= high.max() - TOLERANCE
    return True
