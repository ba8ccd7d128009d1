"""Seeded random problems with hostile numerics, for bench/robustness/soak.py."""

from dataclasses import dataclass

import anyglm as ag
import numpy as np

DESIGNS = ("generic", "collinear", "separated", "indicators")


@dataclass
class Problem:
    seed: int
    design: str
    confidence_set: ag.ConfidenceSet
    X: np.ndarray
    r: np.ndarray
    w: np.ndarray
    directions: np.ndarray

    def __str__(self) -> str:
        cs = self.confidence_set
        return (
            f"seed {self.seed}: {type(cs).__name__}, {cs.family}, {type(cs.space).__name__}, "
            f"S = {cs.space.radius:.3g}, {self.design} {self.X.shape}, "
            f"max |x| = {np.abs(self.X).max(initial=0):.1g}, max w = {self.w.max(initial=0):.1g}"
        )


def _log_uniform(rng, low, high, size=None):
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def _space(rng, dim, radius):
    """A space that holds the origin, and a random point of it."""
    theta = rng.normal(size=dim)
    theta *= radius * rng.choice([1.0, rng.uniform()]) / np.linalg.norm(theta)
    kind = rng.choice(["ball", "box", "polytope"], p=[0.7, 0.15, 0.15])
    if kind == "ball":
        return ag.Ball(dim, radius), theta
    if kind == "box":
        side = radius / np.sqrt(dim)
        lower = -side * rng.uniform(size=dim) * (rng.uniform(size=dim) < 0.7)
        upper = side * rng.uniform(0.1, 1, dim)
        return ag.Box(lower, upper), np.clip(theta, lower, upper)
    A = rng.normal(size=(rng.integers(1, 2 * dim + 2), dim))
    b = radius * rng.uniform(0.05, 1, len(A))
    return ag.Polytope(A, b, radius), theta / max(1, np.max(A @ theta / b))


def _responses(rng, family, z, w, separated):
    if family == ag.Bernoulli():
        if separated:
            return w * (z > 0)
        return rng.binomial(w.astype(np.int64), family.mean(z)).astype(float)
    if family == ag.Poisson():
        return rng.poisson(w * np.exp(np.minimum(z, 12))) * (z > 0 if separated else 1.0)
    return w * z + family.sigma * np.sqrt(w) * rng.normal(size=len(z))


def make_long_problem(seed: int, most_rows: int = 8000) -> Problem:
    """Rows enough, and tame enough, for the cubic model and the searches by gradients.

    The last rows are still to be added to the set, so that the model meets rows newer than itself.
    """
    rng = np.random.default_rng([seed, 1])
    dim, rows = int(_log_uniform(rng, 5, 25)), int(_log_uniform(rng, 600, most_rows))
    family = (ag.Bernoulli(), ag.Poisson())[rng.integers(2)]
    shape = rng.integers(3)
    X = (rng.normal, rng.uniform, rng.laplace)[shape](size=(rows, dim)) / np.sqrt(dim)
    design = rng.choice(["generic", "collinear", "indicators"], p=[0.6, 0.2, 0.2])
    if design == "indicators":
        X = 1.0 * (rng.uniform(size=(rows, dim)) < 0.4)
    elif design == "collinear":
        X[:, -1] = X[:, 1] + X[:, 2] * rng.choice([0, 1e-3, 0.3])
    X[:, 0] = 1
    theta = rng.normal(size=dim) * _log_uniform(rng, 0.01, 2) / (1 + 3 * (design == "indicators"))
    theta[0] = rng.uniform(-5, 2)
    scales = _log_uniform(rng, 1e-4, 1e4) * _log_uniform(rng, 1, rng.choice([1, 3, 1e3]), dim)
    X, theta = X * scales, theta / scales
    w = np.round(_log_uniform(rng, 1, rng.choice([1, 30, 1e4]), rows))
    r = _responses(rng, family, X @ theta, w, separated=False)
    space = ag.Ball(dim, np.linalg.norm(theta) * rng.choice([1, 1.2, 10]))
    confidence_set = (ag.LikelihoodRatioSet, ag.MixtureSet)[rng.integers(2)](family, space)
    first = rows - int(_log_uniform(rng, 1, 200))
    confidence_set.update(X[:first], r[:first], exposure=w[:first])
    directions = np.array([rng.normal(size=dim), np.eye(dim)[rng.integers(dim)], X[0]])
    directions *= rng.choice([-1, 1], size=(3, 1))
    return Problem(seed, design, confidence_set, X, r, w, directions)


def make_problem(seed: int, most_rows: int = 400) -> Problem:
    rng = np.random.default_rng(seed)
    dim = int(_log_uniform(rng, 1, 51))
    rows = int(_log_uniform(rng, 1, most_rows)) - 1
    space, theta = _space(rng, dim, _log_uniform(rng, 0.01, 1000))
    family = (ag.Bernoulli(), ag.Poisson(), ag.Gaussian(_log_uniform(rng, 0.1, 10)))[
        rng.integers(3)
    ]

    design = DESIGNS[rng.integers(len(DESIGNS))]
    X = rng.normal(size=(rows, dim))
    if design == "indicators":
        X = np.eye(dim)[rng.integers(dim, size=rows)]
        X[:, 0] = 1
    elif design == "collinear":
        X[:, rng.integers(dim)] = X[:, 0]
        X[:, -1] = X[:, 0] + X[:, dim // 2]
    scales = _log_uniform(rng, 1e-6, 1e6, dim) if rng.uniform() < 0.5 else np.ones(dim)
    X *= scales
    w = np.ones(rows)
    if rng.uniform() < 0.3:
        w = np.round(_log_uniform(rng, 1, _log_uniform(rng, 1e3, 1e9), rows))
    if rng.uniform() < 0.7:  # predictors of a size that real data have
        theta = theta / np.maximum(1, np.abs(theta) * scales * np.sqrt(dim) / 3)
    r = _responses(rng, family, X @ theta, w, design == "separated")

    kind = (ag.LikelihoodRatioSet, ag.MixtureSet, ag.EllipsoidalSet)[
        rng.choice(3, p=[0.5, 0.35, 0.15])
    ]
    confidence_set = kind(family, space)
    confidence_set.update(X, r, exposure=w)
    row = X[rng.integers(rows)] if rows else np.ones(dim)
    directions = np.array([rng.normal(size=dim), np.eye(dim)[rng.integers(dim)], row])
    directions *= rng.choice([-1, 1], size=(3, 1))
    return Problem(seed, design, confidence_set, X, r, w, directions)
