"""The loss and its derivatives in 50-digit arithmetic."""

import mpmath
import numpy as np

from reference.families import exposures, twin
from reference.twofold import dot

mp = mpmath.mp.clone()
mp.dps = 50


def derivatives(family, z):
    """m(z), mu(z) and mu'(z)."""
    name, z = twin(family).name, mp.mpf(z)
    if name == "Gaussian":
        return z * z / 2, z, mp.one
    e = mp.exp(z)
    return (e, e, e) if name == "Poisson" else (mp.log1p(e), e / (1 + e), e / (1 + e) ** 2)


def expansion(family, X, r, theta, w=None):
    """L, its gradient and its Hessian's row weights w mu'(z) / g, all as mpmath numbers."""
    g, theta = mp.mpf(twin(family).dispersion), [mp.mpf(t) for t in theta]
    loss, residuals, weights = mp.zero, [], []
    for x, response, exposure in zip(X.tolist(), r.tolist(), exposures(r, w).tolist(), strict=True):
        z = mp.fdot(x, theta)
        m, mean, slope = derivatives(family, z)
        loss += (exposure * m - response * z) / g
        residuals.append((exposure * mean - response) / g)
        weights.append(exposure * slope / g)
    return loss, [mp.fdot(residuals, column) for column in X.T.tolist()], weights


def loss(family, X, r, theta, w=None):
    return expansion(family, X, r, theta, w)[0]


def rounded_expansion(family, X, r, theta, w=None):
    """L, its gradient and its Hessian as floats. The Hessian's sum is in extended precision."""
    value, gradient, weights = expansion(family, X, r, theta, w)
    hessian = dot((X.T * np.array(weights, dtype=float))[:, None], X.T)
    return float(value), np.array(gradient, dtype=float), hessian


def mixture_threshold(cs, X, r, w):
    """U for the posterior that a MixtureSet has fitted; for Gaussian rewards, for the best one."""
    family, dim, variance = twin(cs.family), cs.space.dim, mp.mpf(cs.prior_scale) ** 2
    rows = [
        (mp.matrix(x), *rest) for x, *rest in zip(X.tolist(), r.tolist(), w.tolist(), strict=True)
    ]
    if family.name == "Gaussian":
        precision = sum(
            (w * x * x.T / family.dispersion for x, _, w in rows), mp.eye(dim) / variance
        )
        covariance = precision**-1
        mean = covariance * sum((r * x / family.dispersion for x, r, _ in rows), mp.zeros(dim, 1))
    else:
        state = cs._native.state()
        root = mp.matrix(state["posterior.root"].reshape(dim, dim, order="F").tolist())
        mean, covariance = mp.matrix(state["posterior.mean"].tolist()), root.T * root
    second_moment = sum(covariance[j, j] + mean[j] ** 2 for j in range(dim)) / variance
    total = (second_moment - dim - mp.log(mp.det(covariance / variance))) / 2 - mp.log(cs.delta)
    for x, response, exposure in rows:
        z, q = mp.fdot(x, mean), mp.fdot(x, covariance * x)
        total += (exposure * _smoothed(family, z, q) - response * z) / family.dispersion
    return total


def _smoothed(family, z, q):
    if family.name != "Bernoulli":
        return (z * z + q) / 2 if family.name == "Gaussian" else mp.exp(z + q / 2)
    m, _, slope = derivatives(family, z)
    tail = max(z, 0) + derivatives(family, q / 2 - abs(z))[0]
    return min(m + slope * mp.expm1(q / 2), m + q / 8, tail)
