"""Looks for parameters that pass both of a focused interval's tests, by a grid and then SLSQP."""

import itertools

import anyglm as ag
import numpy as np
from betting.scenarios import FAMILIES, responses
from scipy.optimize import minimize
from scipy.special import expit


def random_problem(seed):
    """d is 2 or 3. The rows run from few and lopsided to many, in a ball or a box."""
    rng, family = np.random.default_rng(seed), list(FAMILIES.values())[seed % 3]
    dim, rows = 2 + seed // 3 % 2, int(10 ** rng.uniform(1.5, 3))
    X = rng.normal(size=(rows, dim)) * rng.uniform(0.3, 1.5, dim)
    X[:, 0] = 1
    if rng.random() < 0.6:
        X[:, 1] = rng.random(rows) < rng.uniform(0.2, 0.8)
    theta = np.r_[rng.uniform(-2.5, 0.5), rng.uniform(-0.6, 0.6, dim - 1)]
    w = rng.integers(1, rng.choice([2, 5, 50]), rows)
    contrast = np.eye(dim)[1] if rng.random() < 0.6 else rng.normal(size=dim)
    space = (
        ag.Ball(dim, rng.choice([2.7, 8.0]))
        if rng.random() < 0.7
        else ag.Box([-3] * dim, [0.7] * dim)
    )
    focus, r = ag.FocusedInterval(family, space, contrast), responses(family, X @ theta, rng, w)
    focus.update(X, r, w)
    return focus, (X, r, w)


def farthest_found(focus, X, r, w):
    """The least and the most of the contrast among parameters that were checked to be feasible."""
    family, space, contrast = focus.family, focus.space, focus.contrast
    joint = ag.MixtureSet(family, space, focus.delta / 2)
    joint.update(X, r, exposure=w)
    weights, least, most = focus._native.bet(0)
    partition, mean = {
        ag.Bernoulli: (lambda z: np.logaddexp(0, z), expit),
        ag.Poisson: (np.exp, np.exp),
        ag.Gaussian: (lambda z: z**2 / 2, lambda z: z),
    }[type(family)]

    def loss(z):
        return partition(z) @ w - z @ r

    level = loss(X @ joint.mle) + joint.squared_radius

    def room(theta):
        z = np.clip(theta @ X.T, -100, 100)
        total = mean(z) @ (weights * w)
        inside = [space.radius**2 - (theta**2).sum(axis=-1)]
        if isinstance(space, ag.Box):
            inside = [*(theta - space.lower).T, *(space.upper - theta).T]
        return np.array([level - loss(z), total - least, most - total, *inside])

    # The grid follows the joint set's own axes, so that a thin set is covered as well.
    axes = np.linalg.cholesky(joint.hessian(joint.mle) + np.eye(space.dim)).T
    steps = [
        np.linspace(joint.lower(axis), joint.upper(axis), (41, 15)[space.dim - 2]) for axis in axes
    ]
    grid = np.vstack(
        [np.linalg.solve(axes, np.array(list(itertools.product(*steps))).T).T, joint.mle]
    )
    feasible = grid[(room(grid) >= 0).all(axis=0)]
    found = list(feasible @ contrast)
    for sign in (-1, 1):
        ranked = feasible[np.argsort(-sign * feasible @ contrast)]
        for start in ranked[[0, len(ranked) // 20, len(ranked) // 6]]:
            theta = minimize(
                lambda theta, sign=sign: -sign * contrast @ theta,
                start,
                method="SLSQP",
                constraints={"type": "ineq", "fun": lambda theta: room(theta) - 1e-6},
            ).x
            found += [contrast @ theta] * bool((room(theta) >= 0).all())
    return min(found), max(found)
