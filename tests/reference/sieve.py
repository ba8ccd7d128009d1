"""The favourite and the guard, written from their definitions on ends solved from scratch."""

import anyglm as ag
import numpy as np

TOLERANCE = 1e-6


def margins(high, low, alpha):
    """By how much each arm passes the guard."""
    return high - (alpha * high.max() + (1 - alpha) * low.max())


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


def check_choice(choice, high, low, ranks, alpha):
    """Whether the guard changed the choice. It must be the favourite, or else the highest arm."""
    passed = margins(high, low, alpha)
    assert passed[choice] >= -TOLERANCE
    if ranks is None or abs(passed[ranks.argmax()]) < TOLERANCE:
        return False
    if passed[ranks.argmax()] > 0:
        assert ranks[choice] >= ranks.max() - TOLERANCE
        return False
    assert high[choice] >= high.max() - TOLERANCE
    return True
