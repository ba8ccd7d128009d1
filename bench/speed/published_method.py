"""OFUGLB as its authors run it, written efficiently: the baseline of bench/speed/table.py.

Each round makes one warm-started SLSQP solve for the MLE and one for each arm, with analytic
gradients and tolerance 1e-5. The loss and its gradient share one vectorised `np.exp`.
"""

import copy
import time

import anyglm as ag
import numpy as np
from scipy.optimize import minimize

TOLERANCE = 1e-5


class Loss:
    """The loss of some rows and its gradient, which remember the last parameter."""

    def __init__(self, X: np.ndarray, r: np.ndarray, logistic: bool) -> None:
        self.columns = np.ascontiguousarray(X.T)
        self.response = X.T @ r
        self.logistic = logistic
        self.key = b""

    def _move(self, theta: np.ndarray) -> None:
        if theta.tobytes() != self.key:
            self.key = theta.tobytes()
            self.exp = np.exp(theta @ self.columns)
            self.one_plus = 1 + self.exp if self.logistic else None

    def value(self, theta: np.ndarray) -> float:
        self._move(theta)
        partition = np.log(self.one_plus) if self.logistic else self.exp
        return partition.sum() - self.response @ theta

    def gradient(self, theta: np.ndarray) -> np.ndarray:
        self._move(theta)
        mean = self.exp / self.one_plus if self.logistic else self.exp
        return self.columns @ mean - self.response


def _ball(radius: float) -> dict:
    return {"type": "ineq", "fun": lambda t: radius**2 - t @ t, "jac": lambda t: -2 * t}


def fit(loss: Loss, start: np.ndarray, radius: float):
    return minimize(
        loss.value,
        start,
        jac=loss.gradient,
        method="SLSQP",
        constraints=_ball(radius),
        tol=TOLERANCE,
    )


def scores(loss: Loss, start: np.ndarray, radius: float, squared_radius: float, arms: np.ndarray):
    """One round: each arm's optimistic score."""
    mle = fit(loss, start, radius)
    level = mle.fun + squared_radius
    inside = {
        "type": "ineq",
        "fun": lambda t: level - loss.value(t),
        "jac": lambda t: -loss.gradient(t),
    }
    return [
        -minimize(
            lambda t, c=-x: c @ t,
            mle.x,
            jac=lambda t, c=-x: c,
            method="SLSQP",
            constraints=[inside, _ball(radius)],
            tol=TOLERANCE,
        ).fun
        for x in arms
    ]


def random_arms(count: int, dim: int, rng: np.random.Generator) -> np.ndarray:
    sphere = rng.normal(size=(count, dim + 2))
    return sphere[:, :dim] / np.linalg.norm(sphere, axis=1, keepdims=True)


def seconds_per_round(policy: ag.OFUGLB, run: ag.Run, arm_count: int, samples: int) -> float:
    """The mean cost of a round, on rounds spread evenly along a run of the untrained `policy`."""
    rng = np.random.default_rng(0)
    replayed = copy.deepcopy(policy.confidence_set)
    radius, horizon = policy.space.radius, len(run.rewards)
    seconds, errors = [], []
    for rows in ((np.arange(samples) + 0.5) * horizon / samples).astype(int):
        replayed.update(run.features[replayed.n : rows - 1], run.rewards[replayed.n : rows - 1])
        previous_mle = replayed.mle
        replayed.update(run.features[rows - 1], run.rewards[rows - 1])
        loss = Loss(run.features[:rows], run.rewards[:rows], policy.family == ag.Bernoulli())
        arms = random_arms(arm_count, policy.space.dim, rng)
        squared_radius = replayed.squared_radius
        with np.errstate(all="ignore"):  # SLSQP's line search may leave the ball
            start = time.process_time()
            found = scores(loss, previous_mle, radius, squared_radius, arms)
            seconds.append(time.process_time() - start)
        errors.extend(np.abs(found - replayed.upper(arms)))
    if np.median(errors) > 1e-3:
        raise RuntimeError("the baseline and anyglm disagree about the scores")
    return float(np.mean(seconds))
