"""Functions of known norm, and kernel bands from the whole Gram matrix, without features."""

import cvxpy as cp
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit


def grid(side, dim):
    axes = np.meshgrid(*[np.linspace(0, 1, side)] * dim, indexing="ij")
    return np.column_stack([axis.ravel() for axis in axes])


def random_function(kernel, dim, norm, rng, bumps=12):
    """A sum of kernel functions at random centres, so its norm is known exactly."""
    centres, weights = rng.random((bumps, dim)), rng.normal(size=bumps)
    weights *= norm / np.sqrt(weights @ kernel(centres, centres) @ weights)
    return lambda X: kernel(X, centres) @ weights


def gram_root(kernel, domain):
    values, vectors = np.linalg.eigh(kernel(domain, domain))
    return vectors * np.sqrt(np.maximum(values, 0))


def cone_ends(kernel, domain, rows, y, sigma, bound, delta, scale, directions):
    """The program of Flynn and Reeb, for combinations of f's values on a finite domain."""
    root, spread = gram_root(kernel, domain), scale**2 / sigma**2
    inflated = np.eye(len(y)) + spread * kernel(domain[rows], domain[rows])
    squared_radius = y @ np.linalg.solve(inflated, y) + sigma**2 * (
        np.linalg.slogdet(inflated)[1] - 2 * np.log(delta)
    )
    u, direction = cp.Variable(len(domain)), cp.Parameter(len(domain))
    fits = cp.norm(root[rows] @ u - y) <= np.sqrt(squared_radius)
    problem = cp.Problem(cp.Maximize(direction @ u), [fits, cp.norm(u) <= bound])
    ends = []
    for sign in (-1, 1):
        for weights in directions:
            direction.value = sign * weights @ root
            ends.append(sign * problem.solve(solver=cp.CLARABEL))
    return np.reshape(ends, (2, -1))


def pasztor_band(kernel, X, r, inputs, bound, delta, ridge, beta=None):
    root = gram_root(kernel, np.vstack([X, inputs]))
    seen, asked = root[: len(X)], root[len(X) :]

    def loss(u):
        z = seen @ u
        value = np.logaddexp(0, z).sum() - r @ z + ridge * u @ u / 2
        return value, seen.T @ (expit(z) - r) + ridge * u

    fit = minimize(loss, np.zeros(len(root)), jac=True, method="BFGS", tol=1e-10).x
    noise = ridge / (expit(bound) * expit(-bound))
    gram, cross = kernel(X, X), kernel(X, inputs)
    explained = (cross * np.linalg.solve(gram + noise * np.eye(len(X)), cross)).sum(axis=0)
    sd = np.sqrt(np.diag(kernel(inputs, inputs)) - explained)
    if beta is None:
        gain = np.linalg.slogdet(np.eye(len(X)) + gram / noise)[1]
        kappa = noise / ridge
        beta = bound + np.sqrt(2 * kappa / ridge * (gain / 2 + np.log(1 / delta))) / 2
    return expit(asked @ fit) - beta * sd, expit(asked @ fit) + beta * sd
