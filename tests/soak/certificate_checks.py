"""Checks of anyglm's certificates that share no code with it, for bench/robustness/soak.py.

A lower bound is checked outright: its witness must be in the set. An upper bound is attacked:
Newton's method, started at the witness, looks for a point of the set beyond it. Losses are taken
as each row's change from the MLE, with exact products in its predictor, or in 60 digits of mpmath.
"""

import math

import anyglm as ag
import mpmath
import numpy as np
from reference.twofold import dot, product, split_dot


def faces(space):
    if isinstance(space, ag.Box):
        identity = np.eye(space.dim)
        return np.vstack([identity, -identity]), np.concatenate([space.upper, -space.lower])
    if isinstance(space, ag.Polytope):
        lengths = np.linalg.norm(space.A, axis=1)
        return space.A / lengths[:, None], space.b / lengths
    return np.zeros((0, space.dim)), np.zeros(0)


class Reference:
    """The function whose sublevel set is the problem's set, less its value at the MLE."""

    def __init__(self, problem, use_mpmath):
        cs = self.cs = problem.confidence_set
        self.use_mpmath = use_mpmath
        self.mle = cs.mle
        self.A, self.b = faces(cs.space)
        self.X, self.r, self.w = problem.X, problem.r, problem.w
        self.kind = type(cs.family).__name__
        self.scale = 1 / cs.family.dispersion
        self.at_mle = split_dot(self.X, self.mle)
        self.matrix = None
        if isinstance(cs, ag.EllipsoidalSet):
            radius, norms = cs.space.radius, np.linalg.norm(problem.X, axis=1)
            stretch = 1 + radius * cs.family.self_concordance * norms.max(initial=1)
            self.ridge = stretch / (2 * radius**2)
            self.weights = self._slopes(*self.at_mle)[1] * self.scale
            self.matrix = (self.X.T * self.weights) @ self.X + self.ridge * np.eye(cs.space.dim)
        self.level = cs.squared_radius / (1 if self.matrix is None else 2)

    def _slopes(self, coarse, fine):
        """Each row's slope and curvature at the predictor coarse + fine."""
        z, w, r = coarse + fine, self.w, self.r
        if self.kind == "Gaussian":
            rounded, rest = product(w, coarse)
            return (rounded - r) + (rest + w * fine), w
        if self.kind == "Poisson":
            mean = w * np.exp(z)
            return mean - r, mean
        mean, miss = np.exp(-np.logaddexp(0, -z)), np.exp(-np.logaddexp(0, z))
        return (w - r) * mean - r * miss, w * mean * miss

    def _rises(self, theta):
        """Each row's rise of loss from the MLE, and the size that its rounding is relative to."""
        (coarse0, fine0), (coarse, fine) = self.at_mle, split_dot(self.X, theta)
        z0, z, step = coarse0 + fine0, coarse + fine, (coarse - coarse0) + (fine - fine0)
        reach = np.abs(step) + 1e-12 * np.abs(self.X) @ (np.abs(theta) + np.abs(self.mle))
        w, r = self.w, self.r
        if self.kind == "Gaussian":
            residual = self._slopes(coarse0, fine0)[0]
            return step * (residual + w * step / 2), reach * (np.abs(residual) + w * reach)
        if self.kind == "Poisson":
            m0 = mean0 = np.exp(z0)
            m = mean = np.exp(np.minimum(z, 600))  # already far outside any set
            near = mean0 * np.expm1(np.clip(step, -1, 1))
        else:  # with successes and failures exchanged, if need be, so that the mean is small
            sign, r = np.where(z0 > 0, -1, 1), np.where(z0 > 0, w - r, r)
            z0, z, step = sign * z0, sign * z, sign * step
            m0, m = np.logaddexp(0, z0), np.logaddexp(0, z)
            mean0, mean = -np.expm1(-m0), -np.expm1(-m)
            near = np.log1p(mean0 * np.expm1(np.clip(step, -1, 1)))
        is_near, size0 = np.abs(step) < 1, m0 + mean0 * np.abs(z0)
        size = np.where(is_near, size0 * reach, size0 + m + mean * np.abs(z))
        return w * np.where(is_near, near, m - m0) - r * step, w * size + r * reach

    def _exact_loss(self, theta):
        m = {"Gaussian": lambda z: z * z / 2, "Poisson": mpmath.exp}.get(
            self.kind, lambda z: max(z, 0) + mpmath.log1p(mpmath.exp(-abs(z)))
        )
        total = 0
        for x, w, r in zip(self.X.tolist(), self.w.tolist(), self.r.tolist(), strict=True):
            z = mpmath.fdot(x, theta.tolist())
            total += w * m(z) - r * z
        return total / self.cs.family.dispersion

    def loss_above_mle(self, theta):
        """The rise of the loss from the MLE, and a bound on the error of that figure."""
        if self.use_mpmath:
            with mpmath.workdps(60):
                rise = float(self._exact_loss(theta) - self._exact_loss(self.mle))
            return rise, 1e-15 * abs(rise)
        rises, sizes = self._rises(theta)
        return math.fsum(rises.tolist()) * self.scale, 1e-15 * sizes.sum() * self.scale

    def height(self, theta):
        if self.matrix is None:
            return self.loss_above_mle(theta)
        (coarse0, fine0), (coarse, fine) = self.at_mle, split_dot(self.X, theta)
        moves, step = (coarse - coarse0) + (fine - fine0), theta - self.mle
        height = (self.weights @ moves**2 + self.ridge * step @ step) / 2
        # The MLE's own last digits move the weights.
        return height, height * 1e-14 * (100 + np.max(np.abs(self.X) @ np.abs(self.mle), initial=0))

    def derivatives(self, theta, of_loss):
        if self.matrix is not None and not of_loss:
            step = theta - self.mle
            pulls = self.weights * dot(self.X, step)
            return dot(self.X.T, pulls) + self.ridge * step, self.matrix
        slope, curvature = self._slopes(*split_dot(self.X, theta))
        return dot(self.X.T, slope) * self.scale, (self.X.T * (curvature * self.scale)) @ self.X

    def outside(self, theta):
        """By how much theta leaves the space, as a share of S."""
        radius = self.cs.space.radius
        beyond = dot(self.A, theta, less=self.b).max() if len(self.b) else -np.inf
        if not isinstance(self.cs.space, ag.Box):
            squares = dot(np.append(theta, radius), np.append(theta, -radius))
            beyond = max(beyond, squares / (np.linalg.norm(theta) + radius))
        return beyond / radius

    def retract(self, theta):
        space = self.cs.space
        if isinstance(space, ag.Box):
            return np.clip(theta, space.lower, space.upper)
        excess = max(
            np.linalg.norm(theta) / space.radius, np.max(self.A @ theta / self.b, initial=0)
        )
        return theta / max(1, excess * (1 + 1e-15))

    def newton_points(self, theta, x=None, target=None):
        """Points that lower the function from theta, on x.theta = target if that is given."""
        radius = self.cs.space.radius
        for _ in range(3):
            gradient, hessian = self.derivatives(theta, of_loss=x is None)
            normals = self.A[self.b - self.A @ theta < 1e-9 * radius]
            on_sphere = np.linalg.norm(theta) > radius * (1 - 1e-9) and not isinstance(
                self.cs.space, ag.Box
            )
            if on_sphere:
                normals = np.vstack([normals, theta / radius])
            moves = np.full(len(normals), -1e-15 * radius)  # so that rounding leaves it inside
            if x is not None:
                normals, moves = np.vstack([x, normals]), np.append(target - x @ theta, moves)
            if not np.isfinite(gradient).all() or not np.isfinite(hessian).all():
                return
            if on_sphere:
                pull = -np.linalg.lstsq(normals.T, gradient, rcond=None)[0][-1] / radius
                hessian = hessian + max(pull, 0) * np.eye(len(theta))
            unit = 1 / np.sqrt(np.diag(hessian) + 1e-9 / radius**2)
            lengths = np.linalg.norm(normals * unit, axis=1)
            rows = normals * unit / lengths[:, None]
            system = np.block(
                [[hessian * np.outer(unit, unit), rows.T], [rows, np.zeros((len(rows),) * 2)]]
            )
            right = np.concatenate([-gradient * unit, moves / lengths])
            try:
                step = np.linalg.solve(system + 1e-14 * np.eye(len(system)), right)[: len(theta)]
            except np.linalg.LinAlgError:
                return
            theta = self.retract(theta + unit * step)
            if not np.isfinite(theta).all():
                return
            yield theta


def check(problem, use_mpmath):
    """The faults found, and each solve's result."""
    cs = problem.confidence_set
    reference = Reference(problem, use_mpmath)
    low, high = cs.least_loss_bounds
    high = max(high, np.nextafter(cs.loss(reference.mle), np.inf))
    if not np.isfinite([low, high, reference.level, *reference.mle]).all():
        return ["not finite"], []
    faults = ["the MLE is outside the space"] if reference.outside(reference.mle) > 1e-14 else []
    for theta in reference.newton_points(reference.mle):
        rise, error = reference.loss_above_mle(theta)
        if reference.outside(theta) <= 0 and rise + error < low - high:
            faults.append("a loss below the certified least")
    if cs.is_empty:
        return faults, []

    # The set's threshold is known to us only through the loss at the MLE.
    doubt = high - low if reference.matrix is None else 0
    results = [cs.maximize(x) for x in problem.directions]
    for x, best in zip(problem.directions, results, strict=True):
        bound = best.value + best.gap
        if not (np.isfinite(bound) and best.gap >= 0):
            faults.append("not finite")
            continue
        height, error = reference.height(best.theta)
        if reference.outside(best.theta) > 1e-14 or height - error > reference.level + doubt:
            faults.append("a witness outside the set")
        beyond = bound + 1e-14 * (np.abs(x) @ np.abs(best.theta)) + 1e-12 * best.gap
        rivals = [other.theta for other in results if other is not best]
        if (rise := x @ (best.theta - reference.mle)) > 0:  # straight on from the MLE
            rivals.append(
                best.theta + 2 * (beyond - best.value) / rise * (best.theta - reference.mle)
            )
        for theta in [*rivals, *reference.newton_points(best.theta, x, beyond)]:
            if dot(x, theta, less=bound) <= 0 or reference.outside(theta) > 0:
                continue
            height, error = reference.height(theta)
            if height + error < reference.level - doubt:
                faults.append("a point of the set beyond the bound")

    values = np.array([[best.value, best.value + best.gap] for best in results])
    return faults + check_choice(ag.Optimistic(cs), problem.directions, values), results


def check_choice(policy, arms, values):
    """The faults of one choice, given each arm's solved bracket."""
    choice, brackets = policy._native.select_audited(arms)
    slack = 1e-12 * np.abs(values[:, 0])
    faults = []
    if not (
        (brackets[:, 0] <= values[:, 1] + slack) & (brackets[:, 1] >= values[:, 0] - slack)
    ).all():
        faults.append("a lazy bracket excludes the solved value")
    if values[choice, 1] < values[:, 0].max() - policy.confidence_set.tolerance:
        faults.append("a wrong choice")
    return faults


def check_long(problem):
    """As `check`, and then choices among near ties, which climb through the cubic model.

    Also returns how many brackets of those choices came from the model.
    """
    cs, rng = problem.confidence_set, np.random.default_rng(problem.seed)
    policy = ag.Optimistic(cs)
    if cs.is_empty:
        return [], [], 0
    arms = np.vstack([problem.directions, problem.X[1:6], rng.normal(size=(4, cs.space.dim))])
    arms[cs.upper(arms) < 0] *= -1
    arms /= cs.upper(arms)[:, None]
    for _ in range(4):  # the model is built once it would have paid
        policy.select(arms * rng.uniform(1, 1.001, (len(arms), 1)))
    before = policy._native.cubic_readings()
    cs.update(problem.X[cs.n :], problem.r[cs.n :], exposure=problem.w[cs.n :])
    faults, results = check(problem, use_mpmath=False)
    if results:
        values = np.array([[b.value, b.value + b.gap] for b in map(cs.maximize, arms)])
        for spread in (1e-1, 1e-2, 1e-4):
            sizes = rng.uniform(1, 1 + spread, (len(arms), 1)) / np.abs(values[:, 1:])
            faults += check_choice(policy, arms * sizes, values * sizes)
    return faults, results, policy._native.cubic_readings() - before
