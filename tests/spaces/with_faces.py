"""Seeded problems on spaces with faces."""

import itertools

import anyglm as ag
import numpy as np
from reference import families

FAMILIES = {"bernoulli": ag.Bernoulli(), "gaussian": ag.Gaussian(0.7), "poisson": ag.Poisson()}
SETS = [ag.LikelihoodRatioSet, ag.EllipsoidalSet, ag.MixtureSet]


def box(rng, dim):
    return ag.Box(-rng.uniform(0.1, 1, dim), rng.uniform(0.1, 1, dim)), np.zeros(dim)


def signs(rng, dim):
    """The origin, where solvers start, is a corner."""
    return ag.Box(np.zeros(dim), rng.uniform(0.5, 2, dim)), np.full(dim, 0.1)


def far_box(rng, dim):
    """The origin is outside."""
    middle = rng.choice([-1, 1], dim) * rng.uniform(0.5, 1, dim)
    return ag.Box(middle - 0.4, middle + 0.4), middle


def polytope(rng, dim):
    A, middle = rng.normal(size=(3 * dim, dim)), rng.normal(size=dim) / np.sqrt(dim) / 2
    return ag.Polytope(A, A @ middle + rng.uniform(0.1, 1, 3 * dim), 3.0), middle


def redundant(rng, dim):
    """Each face comes again as a copy, a multiple, a looser copy, and in a sum with the next."""
    A, b = rng.normal(size=(dim + 1, dim)), rng.uniform(0.05, 0.5, dim + 1)
    A = np.vstack([A, A, 1e6 * A, A, A + np.roll(A, 1, axis=0), np.zeros((1, dim))])
    b = np.concatenate([b, b, 1e6 * b, b + 0.1, b + np.roll(b, 1), [0]])
    order = rng.permutation(len(b))
    return ag.Polytope(A[order], b[order], 2.0), np.zeros(dim)


def apex(rng, dim):
    """A cone with four times as many faces through its apex as there are dimensions."""
    axis, tip = np.ones(dim) / np.sqrt(dim), rng.normal(size=dim) / np.sqrt(dim) / 4
    A = rng.normal(size=(4 * dim, dim))
    A -= np.outer(A @ axis + rng.uniform(0.5, 1, 4 * dim), axis)
    return ag.Polytope(A, A @ tip, 2.5), tip + 0.05 * axis


def ordered(rng, dim):
    """0 <= theta[0] <= theta[1] <= ..., with some of the inequalities that this implies."""
    eye = np.eye(dim)
    pairs = [eye[i] - eye[j] for i, j in itertools.combinations(range(dim), 2) if j - i <= 3]
    A = np.array([*-eye, *pairs])
    return ag.Polytope(A, np.zeros(len(A)), 2.0), np.linspace(0.01, 0.2, dim)


def slab(rng, dim):
    normal = rng.normal(size=dim)
    normal /= np.linalg.norm(normal)
    return ag.Polytope([normal, -normal], [0.5 + 1e-4, -0.5 + 1e-4], 2.0), normal / 2


SPACES = [box, signs, far_box, polytope, redundant, apex, ordered, slab]


def rows(rng, family, theta, n):
    X = rng.normal(size=(n, len(theta))) / np.sqrt(len(theta))
    return X, families.sample(family, rng, X @ theta)
