"""In a ball far wider than the rows' scale, brackets come from an interior point."""

import anyglm as ag
import numpy as np
import pytest
from reference.problems import each, in_ball
from scipy import sparse

pytestmark = pytest.mark.filterwarnings("ignore::anyglm.GuaranteeWarning")


def separable(rng, X, z):
    return X, 1.0 * (z > 0), 1


def noisy(rng, X, z):
    return X, 1.0 * (rng.logistic(size=len(z)) < 3 * z), 1


def totals(rng, X, z):
    w = rng.integers(1, 50, len(z))
    return X, rng.binomial(w, 1 / (1 + np.exp(-8 * z))), w


def uneven(rng, X, z):
    """Rows of every length, one of them zero, with repeats."""
    X = X * np.append(0, 10 ** rng.uniform(-3, 1, len(z) - 1))[:, None]
    chosen = rng.integers(len(z), size=3 * len(z))
    return sparse.csr_array(X[chosen]), 1.0 * (z[chosen] > 0), 1


@each("make", [ag.OFUMix, ag.OFUGLB])
@each("history", [separable, noisy, totals, uneven])
@pytest.mark.parametrize(("count", "radius"), [(5, 100.0), (25, 1000.0), (120, 300.0)])
def test_the_brackets_hold_the_solved_scores(make, history, count, radius):
    rng = np.random.default_rng(count)
    X, theta = in_ball(rng, count, 12), rng.normal(size=12)
    X, r, w = history(rng, X, X @ theta)
    policy = make(ag.Bernoulli(), ag.Ball(12, radius))
    policy.update(X, r, exposure=w)
    for scale in (1.0, 1e-3, 50.0):
        arms = scale * in_ball(rng, 8, 12)
        arms[5] = arms[2] * (1 + 1e-4)
        choice, brackets = policy._native.select_audited(arms)
        scores = policy.scores(arms)
        solved_to = 1e-6 * np.maximum(1, np.abs(scores))
        assert (brackets[:, 0] <= scores).all() and (scores - solved_to <= brackets[:, 1]).all()
        assert choice == np.argmax(scores >= scores.max() - 5e-7)
        policy.update(arms[choice] / scale, float(arms[choice] @ theta > 0))
