"""The betting bound with every logarithm taken, row by row, as docs/theory/betting.md states it."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import digamma, logsumexp

SIZES = 0.95 * 2.0 ** (-np.arange(48) / 2)
STAKES = np.concatenate([SIZES, -SIZES])


def log_prior(knee):
    weights = np.minimum(1, np.abs(STAKES) / knee) * np.where(np.abs(STAKES) == 0.95, 0.5, 1)
    return np.log(weights / weights.sum())


def psi(x):
    return x - np.log1p(x)


def bounded_cost(bets, guess, totals, units):
    """For each bet u v, of rows that share a guess. A row of several units holds zeros and ones."""
    bets = np.asarray(bets)[:, None]
    several = totals * psi(bets * (1 - guess)) + (units - totals) * psi(-bets * guess)
    return np.where(units == 1, psi(bets * (np.minimum(totals, 1) - guess)), several).sum(axis=1)


def hindsight_cost(bets, totals, units):
    n, mean = units.sum(), totals.sum() / units.sum()
    several = totals * (1 - mean) ** 2 + (units - totals) * mean**2
    variance = np.where(units == 1, (totals - mean) ** 2, several).sum() / n
    price = (0.25 + variance * (3 + np.log(n))) * bets**2 / (2 * (1 - np.abs(bets)) ** 2)
    return bounded_cost(bets, mean, totals, units) + price


def harmonic(n):
    return digamma(n + 1) + np.euler_gamma


def block_terms(counts):
    """The stake and the share of each arm's cost, shape (2, 2): the cheaper of the two charges."""
    counts = np.asarray(counts, float)
    n, others = counts.sum(), counts[::-1]
    v = others / n
    stakes = counts / (n * (np.log1p((counts - 1) / (others + 1)) + (1 / (others + 1) + 1 / n) / 2))
    apart = np.array([stakes, np.maximum(v, psi(v) / psi(stakes))])
    together = np.array([v * (n - 1) / (n - harmonic(n)), [1, 1]])
    variance = [counts @ (stake**2 * share) for stake, share in (apart, together)]
    return (together if together[0].max() <= 1 and variance[1] < variance[0] else apart).T


def allowed_totals(total, costs, knee, delta):
    def excess(gap):
        return logsumexp(log_prior(knee) + STAKES * gap - costs) + np.log(delta)

    return total - brentq(excess, 0, 1e12), total - brentq(excess, -1e12, 0)


class TwoArms:
    """`blocks` holds, for each block, the control's and then the treatment's (totals, units)."""

    KNEE = 0.12

    def __init__(self, blocks):
        self.blocks = blocks
        self.counts = np.array([[units.sum() for _, units in block] for block in blocks])
        self.weight = (self.counts.prod(axis=1) / self.counts.sum(axis=1)).sum()

    def bet(self, arm, scale):
        """The arm's weighted total, and its cost at `scale` times each stake."""
        total, cost, seen, guess = 0.0, 0.0, 0.0, 0.5
        for block, counts in zip(self.blocks, self.counts, strict=True):
            (totals, units), n, v = block[arm], counts[arm], counts[1 - arm] / counts.sum()
            total += v * totals.sum()
            stake, share = block_terms(counts)[arm]
            if n > 1 and seen < min(n, 256):
                cost += share * hindsight_cost(scale * stake * STAKES, totals, units)
            else:
                cost += share * bounded_cost(scale * stake * STAKES, guess, totals, units)
            guess += n / (min(seen, 1000) + n) * (totals.sum() / n - guess)
            seen += n
        return total, cost

    def difference(self, delta):
        (a, cost_a), (b, cost_b) = self.bet(0, -1), self.bet(1, 1)
        return np.array(allowed_totals(b - a, cost_a + cost_b, self.KNEE, delta)) / self.weight

    def log_wealth(self, ratio, offset=0.0):
        control, treated = min(1, ratio), min(1, 1 / ratio)
        (a, cost_a), (b, cost_b) = self.bet(0, -control), self.bet(1, treated)
        gap = treated * (b + offset * self.weight) - control * (a + offset * self.weight)
        return logsumexp(log_prior(self.KNEE) + STAKES * gap - cost_a - cost_b)


def least_mean(values, delta):
    """One side of `policy_value`."""
    guesses, mean = [], 0.5
    for seen, value in enumerate(values, 1):
        guesses.append(min(mean, 1))
        mean += (value - mean) / (min(seen, 1000) + 1)
    costs = psi(SIZES[:, None] * (values - guesses)).sum(axis=1)

    def excess(gap):
        return logsumexp(log_prior(0.003)[:48] + SIZES * gap - costs) + np.log(delta)

    return max(0.0, (values.sum() - brentq(excess, 0, 1e12)) / len(values))
