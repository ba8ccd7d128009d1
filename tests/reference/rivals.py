"""NumPy twins of the rivals: slow, direct transcriptions of their formulas.

Each takes the rows so far, with exposure 1, and a ball of radius S.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from reference import families


class Ellipsoid(NamedTuple):
    centre: np.ndarray
    matrix: np.ndarray
    radius: float

    def scores(self, arms):
        return arms @ self.centre + self.radius * np.sqrt(leverage(self.matrix, arms))

    def scores_on_mean(self, arms):
        return expit(arms @ self.centre) + self.radius * np.sqrt(leverage(self.matrix, arms))

    def contains(self, theta):
        return (theta - self.centre) @ self.matrix @ (theta - self.centre) <= self.radius**2


def leverage(matrix, arms):
    return np.sum(arms * np.linalg.solve(matrix, arms.T).T, axis=-1)


def project(point, matrix, S):
    """The point of the ball that is nearest in the norm of the matrix."""
    if np.linalg.norm(point) <= S:
        return point

    def at(tau):
        return np.linalg.solve(matrix + tau * np.eye(len(point)), matrix @ point)

    most = 2 * np.linalg.norm(matrix @ point) / S
    return at(brentq(lambda tau: np.linalg.norm(at(tau)) - S, 0, most, xtol=1e-14))


def fit(family, X, r, penalty, *, w=None, centre=0.0, tilt=0.0, S=np.inf):
    """Minimises L + ||theta - centre||^2_penalty / 2 + tilt.theta in the ball, by Newton steps."""
    dim = X.shape[1]
    penalty = penalty * np.eye(dim) if np.ndim(penalty) == 0 else penalty
    theta = np.zeros(dim) + centre
    for _ in range(500):
        gradient = families.gradient(family, X, r, theta, w) + penalty @ (theta - centre) + tilt
        hessian = families.hessian(family, X, theta, w) + penalty
        step = project(theta - np.linalg.solve(hessian, gradient), hessian, S) - theta
        rho = families.twin(family).self_concordance * np.abs(X @ step).max(initial=0)
        theta = theta + step * (np.log1p(rho) / rho if rho > 1e-3 else 1)
        if np.linalg.norm(step) < 1e-9:
            return theta
    raise AssertionError("the reference fit did not converge")


def slope_range(family, S):
    slopes = families.twin(family).slope(np.linspace(-S, S, 1001))
    return slopes.min(), slopes.max()


def noise_scale(family):
    family = families.twin(family)
    return 0.5 if family.name == "Bernoulli" else np.sqrt(family.dispersion)


def ofulog_plus_squared_radius(S, X, delta=0.05):
    n, d = X.shape
    return 10 * d * np.log(np.e + S * n / (2 * d)) + 2 * (np.e - 2 + S) * np.log(1 / delta)


def emk(family, S, X, r, delta=0.05, weights="uniform", ridge=None):
    """The rows' weights u, and the threshold on the weighted loss."""
    d, g = X.shape[1], families.twin(family).dispersion
    (c, C), ridge = slope_range(family, S), ridge or d / S**2
    u, threshold = np.ones(len(r)), np.log(1 / delta)
    for s, x in enumerate(X):
        if weights == "bias":
            V = np.eye(d) + c / g * X[: s + 1].T @ X[: s + 1]
            u[s] = 1 / (1 + 2 * C / g * S**2 * leverage(V, x))
        prediction = fit(family, X[:s], r[:s], ridge, S=S)
        threshold += u[s] * families.loss(family, X[s : s + 1], r[s : s + 1], prediction)
    return u, threshold


def ecolog(S, X, r, delta=0.05):
    family, eta = families.BERNOULLI, 1 / (2 + 2 * S)
    theta, W, total = np.zeros(X.shape[1]), np.eye(X.shape[1]), 0.0
    for x, reward in zip(X[:, None], r[:, None], strict=True):
        blind = fit(family, x, np.ones(1), 2 * eta * W, w=2.0, centre=theta, S=S)
        theta = fit(family, x, reward, 2 * eta * W, centre=theta, S=S)
        total += families.loss(family, x, reward, blind) - families.loss(family, x, reward, theta)
        W = W + families.hessian(family, x, theta)
    return Ellipsoid(theta, W, np.sqrt(max(0, S**2 + (np.log(1 / delta) + total) / eta)))


def published_ecolog(S, X, r, delta=0.05):
    family, t = families.BERNOULLI, len(r) + 1
    theta, W, total = np.zeros(X.shape[1]), S * np.eye(X.shape[1]), 0.0
    for x, reward in zip(X[:, None], r[:, None], strict=True):
        theta = fit(family, x, reward, W, centre=theta, S=S)
        blind = fit(family, x, np.ones(1), W, w=2.0, centre=theta, S=S)
        total += families.loss(family, x, reward, blind) - families.loss(family, x, reward, theta)
        W = W + families.hessian(family, x, theta)
    nu = 0.5 + 2 * np.log(2 * np.sqrt(1 + t / (4 * S)) / delta)
    squared = 6 * S**2 + (2 + S) ** 2 * nu / 2 + 2 * (2 + S) * total + 4 * np.log(1 + t)
    return Ellipsoid(theta, W, np.sqrt(squared))


def gloc(family, S, X, r, delta=0.05, preset="theory"):
    d, c, mean = X.shape[1], slope_range(family, S)[0], families.twin(family).mean
    theta, V, z, regret = np.zeros(d), d * np.eye(d), np.zeros(len(r)), 2 * c * S**2 * d
    for s, x in enumerate(X):
        z[s], V = x @ theta, V + np.outer(x, x)
        gradient = (mean(z[s]) - r[s]) * x
        regret += leverage(V, gradient) / (2 * c)
        theta = project(theta - np.linalg.solve(V, gradient) / c, V, S)
    centre, R = np.linalg.solve(V, z @ X), S if preset == "published" else noise_scale(family)
    root = np.sqrt(1 + 2 * regret / c + 4 * R**4 / (c**4 * delta**2))
    bound = 1 + 4 * regret / c + 8 * (R / c) ** 2 * np.log(2 / delta * root)
    least = np.sum((X @ centre - z) ** 2) + d * centre @ centre
    return Ellipsoid(centre, V, np.sqrt(bound + d * S**2 - least))


def ol2m(S, X, r, delta=0.05):
    (n, d), beta = X.shape, 1 / (2 + 2 * np.exp(S))
    theta, Z = np.zeros(d), d * np.eye(d)
    for x, reward in zip(X, r, strict=True):
        Z = Z + beta / 2 * np.outer(x, x)
        theta = project(theta - np.linalg.solve(Z, (expit(x @ theta) - reward) * x), Z, S)
    tau = np.log(2 * np.ceil(2 * np.log2(n)) * n**2 / delta)
    half = 4 * S + (4 / beta + 8 * S / 3) * tau + np.linalg.slogdet(Z / d)[1] / beta
    return Ellipsoid(theta, Z, np.sqrt(2 * half + d * S**2))


def logistic_ucb1(S, X, r, horizon, delta=0.05, preset="theory"):
    """Its radius is the bonus on the mean."""
    (n, d), family, kappa = X.shape, families.BERNOULLI, 1 / (expit(S) * expit(-S))
    lam = d * np.log(horizon if preset == "theory" else 2 + n)
    theta, root = fit(family, X, r, lam), np.sqrt(lam)
    if preset == "theory":
        V = X.T @ X + kappa * lam * np.eye(d)
        gamma = root * (S + 0.5) + 2 / root * np.log(
            2**d / delta * (1 + n / (4 * d * lam)) ** (d / 2)
        )
        return Ellipsoid(project(theta, V, S), V, np.sqrt((4 + 8 * S) * kappa) * gamma / 4)
    q = np.linalg.slogdet(np.eye(d) + families.hessian(family, X, theta) / lam)[1] / 2 - np.log(
        delta
    )
    gamma = min(root / 2 + 2 * q / root, 1 + q)
    bonus = np.sqrt(kappa) / 4 * min(np.sqrt(1 + 2 * S) * gamma, gamma + gamma**2 / root)
    return Ellipsoid(theta, X.T @ X + d * np.eye(d), bonus + root * S)


def glbomd(family, S, X, r, delta=0.05, preset="theory"):
    (n, d), twin = X.shape, families.twin(family)
    R, g, C = twin.self_concordance, twin.dispersion, slope_range(family, S)[1]
    eta = 1 + R * S
    ridge = d if preset == "tuned" else max(14 * d * eta * R**2, 6 * eta * R * S * C / g) or 1
    theta, W = np.zeros(d), ridge * np.eye(d)
    for x, reward in zip(X[:, None], r[:, None], strict=True):
        A = W + eta * families.hessian(family, x, theta)
        step = eta * np.linalg.solve(A, families.gradient(family, x, reward, theta))
        theta = project(theta - step, A, S)
        W = W + families.hessian(family, x, theta)
    growth = d * (6 * eta**2 + eta) * np.log(1 + C * n / (ridge * g))
    return Ellipsoid(theta, W, np.sqrt(4 * ridge * S**2 + 2 * eta * np.log(1 / delta) + growth))


def oful(family, S, X, r, delta=0.05, ridge=1.0):
    V = X.T @ X + ridge * np.eye(X.shape[1])
    gain = np.linalg.slogdet(V / ridge)[1]
    radius = noise_scale(family) * np.sqrt(gain + 2 * np.log(1 / delta)) + np.sqrt(ridge) * S
    return Ellipsoid(np.linalg.solve(V, r @ X), V, radius)


def glmucb(family, S, X, r, arms, delta=0.05, ridge=1.0):
    """The scores, and the ellipsoid behind them."""
    (n, d), (c, C), twin = X.shape, slope_range(family, S), families.twin(family)
    V = X.T @ X + ridge / c * np.eye(d)
    theta = project(fit(family, X, r, ridge / twin.dispersion), V, S)
    noise = noise_scale(family) * np.sqrt(d * np.log((1 + (n + 1) * c / ridge) / delta))
    rho = 2 * C / c * (np.sqrt(ridge * c) * S + noise)
    return twin.mean(arms @ theta) + rho * np.sqrt(leverage(V, arms)), Ellipsoid(theta, V, rho / C)


class RSGLinCB:
    """Unlike the others, it is played round by round."""

    def __init__(self, S, d, horizon, delta=0.05, preset="theory"):
        self.kappa, log_term = 1 / (expit(S) * expit(-S)), d * np.log(horizon / delta)
        root, tuned = np.sqrt(log_term), preset == "tuned"
        self.ridge, self.gamma = (0.5, S * root) if tuned else (log_term, 25 * S * root)
        self.threshold = (100 / (S**2 * d) if tuned else 1 / self.gamma**2) / self.kappa
        self.f, self.beta, self.a = (1.5, 4 * root, 1) if tuned else (2, 150 * root, 1 / np.e)
        self.V = self.Hc = self.Ht = self.ridge * np.eye(d)
        self.rough = self.centre = np.zeros(d)
        self.warm_up, self.others, self.refits, self.dropped = [], [], 0, 0

    def _fit(self, rows):
        table = np.array(rows)
        return fit(families.BERNOULLI, table[:, :-1], table[:, -1], self.ridge)

    def select(self, arms):
        leverages = leverage(self.V, arms)
        if leverages.max() >= self.threshold:
            return np.argmax(leverages)
        if np.linalg.det(self.Hc) > self.f * np.linalg.det(self.Ht):
            self.Ht, self.centre, self.refits = self.Hc, self._fit(self.others), self.refits + 1
        values, widths = arms @ self.rough, self.gamma * np.sqrt(self.kappa * leverages)
        kept = values + widths >= np.max(values - widths)
        self.dropped += np.sum(~kept)
        scores = Ellipsoid(self.centre, self.Ht, self.beta).scores(arms)
        return np.argmax(np.where(kept, scores, -np.inf))

    def update(self, x, reward):
        if leverage(self.V, x) >= self.threshold:
            self.warm_up.append([*x, reward])
            self.V, self.rough = self.V + np.outer(x, x), self._fit(self.warm_up)
        else:
            self.others.append([*x, reward])
            self.Hc = self.Hc + self.a * families.BERNOULLI.slope(x @ self.rough) * np.outer(x, x)


def laplace(family, X, r, ridge):
    """The ridge fit, and the lower Cholesky factor of its Hessian."""
    theta = fit(family, X, r, ridge)
    hessian = families.hessian(family, X, theta) + ridge * np.eye(X.shape[1])
    return theta, np.linalg.cholesky(hessian)


def thompson(family, X, r, normals, ridge=1.0, scale=1.0):
    theta, factor = laplace(family, X, r, ridge)
    return theta + scale * np.linalg.solve(factor.T, normals)


def discounted_thompson(family, X, r, normals, discount, ridge=1.0, scale=1.0):
    prior = ridge * np.eye(X.shape[1])
    theta, P = np.zeros(X.shape[1]), prior
    for x, reward in zip(X[:, None], r[:, None], strict=True):
        kept = discount * P + (1 - discount) * prior
        theta = fit(family, x, reward, kept, centre=np.linalg.solve(kept, discount * P @ theta))
        P = kept + families.hessian(family, x, theta)
    return theta + scale * np.linalg.solve(np.linalg.cholesky(P).T, normals)


def evill(family, X, r, normals, ridge=1.0, scale=1.0):
    return fit(family, X, r, ridge, tilt=scale * laplace(family, X, r, ridge)[1] @ normals)
