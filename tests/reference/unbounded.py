"""The unbounded mixture set from first principles, for every built-in family.

Losses leave out what anyglm's do: the terms of the log density that have no theta.
"""

import anyglm as ag
import cvxpy as cp
import numpy as np
from scipy.optimize import linprog
from scipy.special import expit, logsumexp

from reference import cvx

FAMILIES = [
    ag.Bernoulli(),
    ag.Poisson(),
    ag.Gaussian(0.7),
    ag.Gamma(2.0),
    ag.NegativeBinomial(3.0),
    ag.Gaussian(sigma=None),
]
NOISE = 0.7  # where sigma is unknown


def kind(family):
    return type(family).__name__


def is_unknown(family):
    return family == ag.Gaussian(sigma=None)


def unit(family):
    """The dispersion, or 1 if it is unknown."""
    return 1.0 if is_unknown(family) else family.dispersion


def sample(family, rng, z, w=1.0):
    """Total responses at the predictors z."""
    w = np.broadcast_to(w, np.shape(z))
    if kind(family) == "Bernoulli":
        return 1.0 * rng.binomial(w.astype(np.int64), expit(z))
    if kind(family) == "Gaussian":
        return rng.normal(w * z, (family.sigma or NOISE) * np.sqrt(w))
    if kind(family) == "Poisson":
        return 1.0 * rng.poisson(w * np.exp(z))
    amount = rng.gamma(w * family.shape, np.exp(z) / family.shape)
    return amount if kind(family) == "Gamma" else 1.0 * rng.poisson(amount)


def row_losses(family, z, r, w):
    """Each row's loss and its first two derivatives in z. Gaussian losses are squared residuals."""
    with np.errstate(over="ignore"):
        if kind(family) == "Gaussian":
            g = unit(family)
            return (w * z - r) ** 2 / (2 * w * g), (w * z - r) / g, w / g + 0 * z
        if kind(family) == "Poisson":
            mean = w * np.exp(z)
            return mean - r * z, mean - r, mean
        if kind(family) == "Gamma":
            ratio = family.shape * r * np.exp(-z)
            return ratio + family.shape * w * z, family.shape * w - ratio, ratio
        if kind(family) == "NegativeBinomial":
            z, w = z - np.log(family.shape), r + w * family.shape
        up, down = np.logaddexp(0, z), np.logaddexp(0, -z)
        slope = (w - r) * np.exp(-down) - r * np.exp(-up)
        return (w - r) * up + r * down, slope, w * np.exp(-up - down)


def loss(family, X, r, theta, w=1.0):
    """L at theta of shape (d,), or at each row of theta of shape (m, d)."""
    return row_losses(family, np.asarray(theta) @ X.T, r, w)[0].sum(-1)


def level(cs, X, r, w=1.0):
    """U, on the scale of `loss`."""
    return loss(cs.family, X, r, cs.mle, w) + cs.squared_radius


def is_open(family, X, r, x, w=1.0):
    """Whether some direction raises x.theta and no row's loss, by a linear program."""
    w = np.broadcast_to(w, np.shape(r))
    may_fall = (r == 0) & (kind(family) in ("Bernoulli", "Poisson", "NegativeBinomial"))
    may_rise = (r == w) & (kind(family) == "Bernoulli")
    if len(X) and not (may_fall | may_rise).any():
        outside = x - X.T @ np.linalg.lstsq(X.T, x, rcond=1e-12)[0]
        return np.linalg.norm(outside) > 1e-7 * np.linalg.norm(x)
    walls = np.vstack([X[~may_rise], -X[~may_fall], np.zeros((1, len(x)))])
    best = linprog(-x, A_ub=walls, b_ub=np.zeros(len(walls)), bounds=(-1, 1))
    return -best.fun > 1e-7 * np.linalg.norm(x)


def maximize(family, X, r, x, bound, w=1.0):
    """The largest x.theta with ``loss <= bound``, by Clarabel."""
    theta, w = cp.Variable(len(x)), np.broadcast_to(w, np.shape(r))
    z = X @ theta
    if kind(family) == "Gaussian":
        residuals = cp.multiply(w, z) - r
        inside = cp.norm(residuals / np.sqrt(2 * w * unit(family))) <= np.sqrt(bound)
    elif kind(family) == "Poisson":
        inside = w @ cp.exp(z) - r @ z <= bound
    elif kind(family) == "Gamma":
        inside = family.shape * (r @ cp.exp(-z) + w @ z) <= bound
    else:
        if kind(family) == "NegativeBinomial":
            z, w = z - np.log(family.shape), r + w * family.shape
        inside = w @ cp.logistic(z) - r @ z <= bound
    return float(x @ cvx.solve(cp.Maximize(x @ theta), [inside], theta))


def anchors(X):
    """The rows that are independent of those before them."""
    found = X[:0]
    for x in X:
        if np.linalg.matrix_rank(np.vstack([found, x])) > len(found):
            found = np.vstack([found, x])
        if len(found) == X.shape[1]:
            break
    return found


def grid():
    """Arrays of s, m and the log of their weight, as far as the tests' rows need them."""
    j, k = np.meshgrid(np.arange(-24, 28), np.arange(8))
    i = np.maximum(1, np.maximum(j - 5, -6 - j))
    spread = np.where(j > 5, 0.16, 0.04) / (i * (i + 1))
    spread[(j >= -6) & (j <= 5)] = 0.8 / 12
    weights = spread / (4 * np.maximum(1, (k - 2) * (k - 1)) ** (k > 2))
    return 2.0 ** j.ravel(), (2 * 16.0 ** (k - 1) * (k > 0)).ravel(), np.log(weights).ravel()


def second_shape(A):
    """The W that whitens the anchors' predictors if their standardised columns matter alike."""
    W = np.zeros((len(A), len(A)))
    for k in range(len(A)):
        known = A[: 2 ** int(np.log2(k + 1))] - A[0]
        Z = A[: k + 1] - A[0] - known.mean(axis=0)
        first_change = np.abs(Z[(Z != 0).argmax(axis=0), np.arange(A.shape[1])])
        scales = np.where(known.any(axis=0), known.std(axis=0), first_change / 2)
        Z = np.clip(Z / np.where(scales > 0, scales, 1), -1e6, 1e6)
        kernel = (1 + Z @ Z.T / A.shape[1]) * (1 + 1e-6 * np.eye(k + 1))
        W[k, : k + 1] = np.linalg.inv(np.linalg.cholesky(kernel))[k]
    return W


def log_prior(A, z, unit=1.0):
    """The log density of the predictors of the anchors A, for z of shape (points, rank)."""
    (s, m, log_weights), rank, halves = grid(), len(A), []
    for W in np.eye(rank), second_shape(A):
        v, y = W.sum(axis=1), z @ W.T
        along = (y @ v)[:, None] ** 2 / (v @ v)
        across = np.sum((y - np.outer(y @ v, v) / (v @ v)) ** 2, axis=1, keepdims=True)
        t = 2 * np.pi * unit * (s + m * (v @ v))
        logs = across / (unit * s) + 2 * np.pi * along / t
        logs += (rank - 1) * np.log(2 * np.pi * unit * s) + np.log(t)
        halves.append(logsumexp(log_weights - logs / 2, axis=1) + np.log(np.diag(W)).sum())
    return np.logaddexp(*halves) - np.log(2)


def gaussian_level(cs, X, r):
    """log(1/delta) - log E_Q exp(-L) for a known sigma, summed over the grid in closed form."""
    A, g = anchors(X), cs.family.dispersion
    U = X @ np.linalg.pinv(A)
    z = np.linalg.lstsq(U, r, rcond=None)[0]
    noise, (s, m, log_weights), halves = g * np.linalg.inv(U.T @ U), grid(), []
    for W in np.eye(len(A)), second_shape(A):
        total = g * (s[:, None, None] * np.linalg.inv(W.T @ W) + m[:, None, None]) + noise
        logs = np.linalg.solve(total, z[None, :, None])[..., 0] @ z + np.linalg.slogdet(total)[1]
        halves.append(logsumexp(log_weights - logs / 2))
    evidence = np.logaddexp(*halves) - np.log(2) + np.linalg.slogdet(noise)[1] / 2
    return loss(cs.family, U, r, z) - np.log(cs.delta) - evidence


def exact_level(cs, X, r, w=1.0):
    """log(1/delta) - log E_Q exp(-L) by quadrature, for a rank of 1 or 2 and a known dispersion.

    The grid is fine near the MLE and grows like sinh. Without an MLE it is centred at zero.
    """
    A = anchors(X)
    U = X @ np.linalg.pinv(A)
    centre, axes = np.zeros(len(A)), np.eye(len(A)) / 2
    if not cs.mle_on_boundary:
        centre = A @ cs.mle
        precisions, axes = np.linalg.eigh((U.T * row_losses(cs.family, U @ centre, r, w)[2]) @ U)
        axes = axes / np.sqrt(np.maximum(precisions, 1))
    end, count = (12, 81) if cs.mle_on_boundary else (4, 41)
    t, step = np.linspace(-end, end, count if len(A) == 2 else 801, retstep=True)
    points = np.stack(np.meshgrid(*[np.sinh(t)] * len(A)), axis=-1).reshape(-1, len(A))
    z = centre + points @ axes.T
    log_volumes = np.log(np.hypot(1, points) * step).sum(1) + np.linalg.slogdet(axes)[1]
    terms = log_volumes - loss(cs.family, U, r, z, w)
    kept = terms > terms.max() - 40
    return -np.log(cs.delta) - logsumexp(terms[kept] + log_prior(A, z[kept], cs.family.dispersion))
