"""Hostile problems with no bound, and checks of their ends that share no code with anyglm.

A problem is drawn in tame coordinates, with entries of few binary digits. The set gets those rows
after a change of columns that rounds nothing: scales by powers of two, whole shifts beside an
intercept, and columns that repeat or add up. So the checks can work in the tame coordinates.
"""

import math
from dataclasses import dataclass

import anyglm as ag
import numpy as np
from reference import unbounded as twin
from reference.twofold import dot
from scipy import sparse

DESIGNS = ("generic", "separated", "indicators", "late", "sorted", "close")


@dataclass
class UnboundedProblem:
    seed: int
    design: str
    confidence_set: ag.MixtureSet
    X: np.ndarray  # tame
    r: np.ndarray
    w: np.ndarray
    change: np.ndarray  # the set has X @ change
    directions: np.ndarray  # tame

    def __str__(self):
        return (
            f"seed {self.seed}: Unbounded, {self.confidence_set.family}, {self.design} "
            f"{self.X.shape} as {self.change.shape[1]} columns, max w = {self.w.max(initial=0):.1g}"
        )


def _log_uniform(rng, low, high, size=None):
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def _short(values):
    return np.round(values * 1024) / 1024


def _tame_rows(rng, design, rows, dim):
    X = rng.normal(size=(rows, dim))
    if design == "indicators":
        X = 1.0 * (rng.uniform(size=(rows, dim)) < _log_uniform(rng, 0.02, 0.6, dim))
    elif design == "late":
        X *= np.arange(rows)[:, None] >= rng.integers(rows + 1, size=dim) * rng.integers(
            2, size=dim
        )
    elif design == "sorted":
        X[:, -1] = np.linspace(-1, 1, rows)
        X[:, dim // 2] = X[:, -1] ** 2
    elif design == "close":  # the first rows are nearly the same
        X[: 2 * dim] = X[:1] + X[: 2 * dim] / 256
    X[:, 0] = 1
    return _short(X)


def _change(rng, dim):
    change = np.eye(dim)
    if rng.uniform() < 0.5:
        shifts = np.round(_log_uniform(rng, 1, 1e6, dim - 1)) * rng.integers(-1, 2, dim - 1)
        change[0, 1:] = shifts
    if rng.uniform() < 0.4:
        extra = [change[:, rng.integers(dim, size=k)].sum(1) for k in rng.integers(3, size=2)]
        change = np.column_stack([change, *extra])
    if rng.uniform() < 0.7:
        change *= 2.0 ** rng.integers(-20, 21, change.shape[1])
    return change[:, rng.permutation(change.shape[1])]


def make_unbounded_problem(seed, most_rows=400):
    rng = np.random.default_rng([seed, 2])
    dim, rows = int(_log_uniform(rng, 1, 31)), int(_log_uniform(rng, 1, most_rows)) - 1
    family, design = twin.FAMILIES[rng.integers(6)], DESIGNS[rng.integers(len(DESIGNS))]
    X, w = _tame_rows(rng, design, rows, dim), np.ones(rows)
    if rng.uniform() < 0.3:
        w = np.round(_log_uniform(rng, 1, _log_uniform(rng, 1e3, 1e9), rows))
    z = X @ rng.normal(size=dim) * _log_uniform(rng, 0.1, rng.choice([3, 1000])) / np.sqrt(dim)
    if twin.kind(family) not in ("Bernoulli", "Gaussian"):
        z *= 12 / max(12, np.abs(z).max(initial=0))
    r = twin.sample(family, rng, z, w)
    if design == "separated" and twin.kind(family) != "Gamma":
        r = (w if twin.kind(family) == "Bernoulli" else r) * (z > 0)

    change = _change(rng, dim)
    cs = ag.MixtureSet(family, ag.Unbounded(change.shape[1]))
    cs.update(sparse.csr_array(X @ change) if rng.uniform() < 0.25 else X @ change, r, exposure=w)
    row = X[rng.integers(rows)] if rows else np.ones(dim)
    directions = np.array([_short(rng.normal(size=dim)), np.eye(dim)[rng.integers(dim)], row])
    directions *= rng.choice([-1, 1], size=(3, 1))
    return UnboundedProblem(seed, design, cs, X, r, w, change, directions)


class Tame:
    """The problem's loss in its tame coordinates, with exact products in its predictors."""

    def __init__(self, problem):
        self.problem, self.family = problem, problem.confidence_set.family
        self.X, self.r, self.w = problem.X, problem.r, problem.w
        self.level, self.doubt = self.loss_of_raw(problem.confidence_set.mle)
        self.level += problem.confidence_set.squared_radius
        self.doubt += 1e-15 * abs(self.level)

    def parameter(self, raw):
        return dot(self.problem.change, raw)

    def loss(self, theta, sizes=None):
        """The loss, and how far it can move if terms of these sizes are rounded to doubles."""
        losses, slopes, bends = twin.row_losses(self.family, dot(self.X, theta), self.r, self.w)
        if np.isposinf(losses).any():
            return np.inf, 0.0
        shifts = 1e-15 * np.abs(self.X) @ (np.abs(theta) if sizes is None else sizes)
        # These two losses are an exponential, which is also the bend, and a term of either sign.
        cancels = twin.kind(self.family) in ("Poisson", "Gamma")
        terms = bends + np.abs(losses - bends) if cancels else losses
        error = 4e-16 * terms.sum() + (np.abs(slopes) + bends * shifts) @ shifts
        return math.fsum(losses.tolist()), error

    def loss_of_raw(self, raw):
        return self.loss(self.parameter(raw), np.abs(self.problem.change) @ np.abs(raw))

    def holds(self, theta):
        loss, error = self.loss(theta)
        return loss + error < self.level - self.doubt

    def points_beyond(self, theta, x, target):
        """Newton's steps from theta towards the least loss with x.theta = target."""
        X = self.X
        for _ in range(3):
            _, slopes, bends = twin.row_losses(self.family, dot(X, theta), self.r, self.w)
            hessian, gradient = (X.T * bends) @ X, dot(X.T, slopes)
            if not (np.isfinite(hessian).all() and np.isfinite(gradient).all()):
                return
            unit = 1 / np.sqrt(np.diag(hessian) + 1e-12)
            length = np.linalg.norm(x * unit)
            normal = (x * unit / length)[None]
            system = np.block(
                [[hessian * np.outer(unit, unit), normal.T], [normal, np.zeros((1, 1))]]
            )
            right = np.append(-gradient * unit, -dot(x, theta, less=target) / length)
            theta = theta + unit * np.linalg.solve(system + 1e-13 * np.eye(len(system)), right)[:-1]
            yield theta


def check_unbounded(problem):
    """The faults found, each solve's result, and how many ends are infinite by the limit alone."""
    cs, X, r, w = problem.confidence_set, problem.X, problem.r, problem.w
    if not np.isfinite([cs.squared_radius, *cs.mle]).all():
        return ["not finite"], [], 0
    tame, faults, limited = Tame(problem), [], 0
    arms = problem.directions @ problem.change
    results = [cs.maximize(arm) for arm in arms]
    for x, best in zip(problem.directions, results, strict=True):
        loss, error = tame.loss_of_raw(best.theta)
        # The level has 0.001 to spare for the rounding of the rows.
        spare = 1e-3 * (tame.level / (len(r) + 1) if twin.is_unknown(cs.family) else 1)
        beyond_limit = cs.squared_radius < 0 and best.gap == np.inf  # the whole set is
        if loss - error > tame.level + tame.doubt + spare and not beyond_limit:
            faults.append("a witness outside the set")
        witness, bound = tame.parameter(best.theta), best.value + best.gap
        if bound == np.inf:
            if twin.is_open(cs.family, X, r, x, w):
                continue
            limited += 1
            unit = np.sqrt(np.mean(r**2 / w) / w.max()) if twin.kind(cs.family) == "Gaussian" else 1
            # The ball may have been sized for Gaussian responses a tenth as large.
            if np.abs(X @ witness).max() < (180 if unit != 1 else 1800) * unit:
                faults.append("an infinite end that neither the data nor the limit explains")
        elif not x.any():
            continue
        elif (cs.mle_on_boundary or len(r) < 3 * len(x)) and twin.is_open(cs.family, X, r, x, w):
            faults.append("a finite end where the set has none")
        elif twin.is_unknown(cs.family) and cs.p_value(x @ problem.change, bound) > 0.06:
            faults.append("a finite end where the rows do not bound sigma")
        else:
            tame.level -= spare
            beyond = bound + 1e-13 * (np.abs(x) @ np.abs(witness))
            points = tame.points_beyond(witness, x, beyond)
            if any(dot(x, p, less=bound) > 0 and tame.holds(p) for p in points):
                faults.append("a point of the set beyond the bound")
            tame.level += spare

    scores = np.array([best.value + best.gap for best in results])
    if not np.allclose(cs.upper(arms), scores, rtol=1e-12, atol=0):
        faults.append("upper and maximize disagree")
    lowest = np.where(np.isinf(scores), np.inf, [best.value for best in results])
    if scores[ag.Optimistic(cs).select(arms)] < lowest.max() - cs.tolerance:
        faults.append("a wrong choice")
    return faults, results, limited
