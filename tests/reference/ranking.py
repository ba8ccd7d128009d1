"""The leaderboard's true scores and its two tests, from docs/theory/ranking.md, in NumPy and SciPy.

A row of X is e_i - e_k, with the advantage in one more column.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logsumexp

STAKES = np.outer([1, -1], 0.95 * 2 ** (-np.arange(48) / 2)).ravel()
PRIOR = np.minimum(np.abs(STAKES), 0.03) * np.tile([0.5] + [1] * 47, 2)
GUESSES = {0.5: 0.94, 0.0: 0.03, 1.0: 0.03}
EARLY_ITEMS, MOST_ITEMS, RIDGES = 16, 2001, 4.0 ** np.arange(20)


def design(items, first, second, advantage=0):
    X = np.eye(items + 1)[first] - np.eye(items + 1)[second]
    X[:, items] = advantage
    return X


def true_scores(X, counts, points):
    """The scores that expect these points, with a mean of 0 in each group."""
    theta = np.zeros(X.shape[1])
    for _ in range(100):
        mean = expit(X @ theta)
        hessian = X.T * (counts * mean * (1 - mean)) @ X
        step = np.linalg.lstsq(hessian, X.T @ (points - counts * mean), rcond=1e-11)[0]
        theta += step / max(np.abs(step).max(), 1)
        if np.abs(step).max() < 1e-9:
            return theta
    raise AssertionError("the true scores are not finite")


class NoiseTests:
    """`tallies` has each row's wins, ties and losses."""

    def __init__(self, X, tallies, delta):
        self.X, self.counts, self.points = X, tallies.sum(axis=1), tallies @ [1, 0.5, 0]
        dim = X.shape[1]
        seen = (X == 1).T @ tallies + (X == -1).T @ tallies[:, ::-1]
        share = 1 / max(dim, EARLY_ITEMS) / (1 + np.log(MOST_ITEMS / EARLY_ITEMS))
        logs = []
        for guess, weight in GUESSES.items():
            x = np.outer(np.array([1, 0.5, 0]) - guess, STAKES)
            start = np.log(PRIOR / PRIOR.sum() * weight * share * 0.95 * delta)
            logs.append(start - seen @ (x - np.log1p(x)))
        self.logs = np.array(logs)
        self.variances, self.axes = np.linalg.eigh(X.T * (tallies @ [1 / 4, 1 / 16, 1 / 4]) @ X)
        self.radii = np.log1p(np.outer(1 / RIDGES, self.variances)).sum(axis=1)
        self.radii += 2 * np.log(len(RIDGES) / (0.05 * delta))

    def slack(self, theta):
        """At least 0 in each entry if theta passes."""
        noise = self.X.T @ (self.counts * expit(self.X @ theta) - self.points)
        forms = ((noise @ self.axes) ** 2 / (self.variances + RIDGES[:, None])).sum(axis=1)
        return np.append(1 - forms / self.radii, -logsumexp(self.logs - np.outer(noise, STAKES)))

    def farthest(self, direction, start, limit=15):
        """The largest direction @ theta that a local search finds among those that pass."""
        found = minimize(
            lambda theta: -direction @ theta,
            start,
            jac=lambda _: -direction,
            method="SLSQP",
            bounds=[(-limit, limit)] * len(start),
            constraints={"type": "ineq", "fun": lambda theta: self.slack(theta) - 1e-6},
            options={"maxiter": 60},
        )
        return direction @ found.x if self.slack(found.x).min() >= 0 else -np.inf


def gains_of_pairs(differences, theta, covariance, dim, asked=()):
    """What a vote on each difference would be worth, once those `asked` are counted."""
    variances, gaps = np.sum(differences @ covariance * differences, axis=1), differences @ theta
    weights = ((1 + gaps**2 / variances / 4) ** -2 + 0.5 / dim) / variances
    information = expit(gaps) * expit(-gaps)

    def open_variance(pairs):
        rows = differences[pairs]
        after = np.linalg.inv(np.linalg.inv(covariance) + rows.T * information[pairs] @ rows)
        return weights @ np.sum(differences @ after * differences, axis=1)

    return open_variance([*asked]) - np.array(
        [open_variance([*asked, j]) for j in range(len(gaps))]
    )
