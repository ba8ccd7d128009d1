"""Simulated runs with a known truth, for the tests and for bench/statistics/one_effect.py.

A function named `..._miss` plays one run, reads it after every batch, and returns whether it was
ever wrong, for each of some deltas. A larger delta is the same bet with its threshold cut.
"""

import anyglm as ag
import numpy as np
from scipy.linalg import orth
from scipy.special import expit

FAMILIES = {"Bernoulli": ag.Bernoulli(), "Poisson": ag.Poisson(), "Gaussian": ag.Gaussian()}
DESIGNS = {
    "random": ag.baselines.Uniform,
    "greedy": ag.baselines.Greedy,
    "Thompson": ag.baselines.Thompson,
}


def responses(family, z, rng, exposure=1):
    if isinstance(family, ag.Bernoulli):
        return rng.binomial(exposure, expit(z)).astype(float)
    if isinstance(family, ag.Poisson):
        return rng.poisson(exposure * np.exp(z)).astype(float)
    return rng.normal(exposure * z, np.sqrt(family.dispersion * exposure))


def treatment_beside_covariates(family, dim, rows, intercept, seed):
    """An intercept, a 50/50 treatment of 0.1, and normal covariates that add an sd near 0.6."""
    rng = np.random.default_rng(seed)
    X, theta = rng.normal(size=(rows, dim)), rng.normal(size=dim) * 0.6 / np.sqrt(dim)
    X[:, 0], X[:, 1], theta[:2] = 1, rng.integers(2, size=rows), (intercept, 0.1)
    return X, responses(family, X @ theta, rng), theta


def wald_width(family, X, r, contrast, exposure=None):
    """Of the 95% interval, from a fit of statsmodels."""
    import statsmodels.api as sm

    w = np.ones(len(r)) if exposure is None else exposure
    law = {ag.Bernoulli: sm.families.Binomial, ag.Poisson: sm.families.Poisson}
    if np.linalg.matrix_rank(X) < X.shape[1]:  # work in the span of the rows
        basis = orth(X.T @ X)
        X, contrast = X @ basis, contrast @ basis
    model = sm.GLM(r / w, X, law.get(type(family), sm.families.Gaussian)(), var_weights=w)
    covariance = model.fit(scale=family.dispersion).cov_params()
    return 2 * 1.959964 * np.sqrt(contrast @ covariance @ contrast)


def focused_miss(seed, deltas, family, design, rows=1000, looks=10):
    """A policy chooses each row among 5 fresh arms, at d = 3.

    A run is also wrong if the bet alone loses its total, which the certificate's slack could hide.
    """
    space, theta, contrast = ag.Ball(3, 2.0), np.array([1.0, -0.6, 0.4]), np.array([0.0, 1, -1])
    bandit = ag.Bandit(family, theta, ag.RandomArms(5))
    run = ag.simulate(design(family, space), bandit, rows, seed=seed)
    means = family.mean(run.features @ theta)

    def ever_wrong(delta):
        focus = ag.FocusedInterval(family, space, contrast, delta)
        for batch in np.array_split(np.arange(rows), looks):
            focus.update(run.features[batch], run.rewards[batch])
            try:
                lower, upper = focus.interval()
            except ag.EmptySetError:
                return True
            weights, least, most = focus._native.bet(0)
            total = weights @ means[: len(weights)]
            if not (lower <= contrast @ theta <= upper and least <= total <= most):
                return True
        return False

    return [ever_wrong(delta) for delta in deltas]


def drifting_days(rng, lift, days=40, units=600):
    """The baseline triples while B's share grows, and the share also chases the latest leader."""
    rows, lead = [], 0.0
    for day in range(days):
        rate = 0.1 + 0.2 * day / days + 0.03 * np.sin(day)
        share = np.clip(0.2 + 0.6 * day / days + 0.1 * np.sign(lead), 0.1, 0.9)
        treated = rng.binomial(units, share)
        views, means = np.array([units - treated, treated]), rate * np.array([1, 1 + lift])
        clicks = rng.binomial(views, means)
        lead = clicks[1] / views[1] - clicks[0] / views[0]
        rows.append((views, clicks, means))
    views, clicks, means = map(np.array, zip(*rows, strict=True))
    weights = views.prod(axis=1) / units
    differences = np.cumsum(weights * (means[:, 1] - means[:, 0])) / np.cumsum(weights)
    frame = {
        "day": np.repeat(np.arange(days), 2),
        "variant": ["A", "B"] * days,
        "views": views.ravel(),
        "clicks": clicks.ravel(),
    }
    return frame, differences


def new_experiment(delta=0.05, **options):
    return ag.Experiment(
        "clicks", arm="variant", control="A", arms=["A", "B"], delta=delta, **options
    )


def experiment_miss(seed, deltas, lift, effect):
    frame, differences = drifting_days(np.random.default_rng(seed), lift)
    truth = differences if effect == "difference" else lift

    def ever_wrong(delta):
        path = new_experiment(delta).update(frame, trials="views", block="day").path("B", effect)
        return bool(((path["lower"] > truth) | (path["upper"] < truth)).any())

    return [ever_wrong(delta) for delta in deltas]


def policy_value_miss(seed, deltas, batches=20, size=200):
    """After each batch the logger favours its leader among 3 actions, whose rewards drift."""
    rng, target = np.random.default_rng(seed), np.array([0.6, 0.3, 0.1])
    wins, plays, rows, values = np.ones(3), np.full(3, 2.0), [], []
    for batch in range(batches):
        means = np.array([0.3, 0.5, 0.6]) + 0.2 * np.sin(batch / 3 + np.arange(3))
        chances = 0.1 + 0.7 * (np.arange(3) == np.argmax(wins / plays))
        actions = rng.choice(3, size, p=chances)
        rewards = rng.random(size) < means[actions]
        wins += np.bincount(actions, rewards, 3)
        plays += np.bincount(actions, minlength=3)
        rows.append([rewards, chances[actions], target[actions]])
        values.append(target @ means)
    log = np.concatenate(rows, axis=1)

    def ever_wrong(delta):
        for count in range(1, batches + 1):
            _, lower, upper = ag.policy_value(*log[:, : count * size], delta)
            if not lower <= np.mean(values[:count]) <= upper:
                return True
        return False

    return [ever_wrong(delta) for delta in deltas]


def miss_rates(scenario, runs, deltas, *settings):
    return np.mean([scenario(seed, deltas, *settings) for seed in range(runs)], axis=0)


def daily_clicks(runs, days=90, users=2000, rates=(0.05, 0.055)):
    """Shape (runs, days, 2)."""
    return np.random.default_rng(0).binomial(users, rates, size=(runs, days, 2))


def stopping_day(clicks, users=2000):
    days = len(clicks)
    frame = {"day": np.repeat(np.arange(days), 2), "variant": ["A", "B"] * days, "views": users}
    test = new_experiment().update(frame | {"clicks": clicks.ravel()}, trials="views", block="day")
    decided = np.flatnonzero(test.path("B")["lower"] > 0)
    return decided[0] + 1 if len(decided) else np.inf


def narrowing_by_a_covariate(seed, days=20, users=2000):
    """The difference's width with a covariate that explains half the variance, over without."""
    rng, n = np.random.default_rng(seed), days * users
    before = rng.uniform(0, 250, n)
    frame = {"day": np.arange(n) // users, "variant": rng.choice(["A", "B"], n), "before": before}
    frame["clicks"] = before + rng.uniform(0, 250, n)
    widths = []
    for covariates in (["before"], None):
        test = new_experiment(bounds=(0, 500), covariates=covariates).update(frame, block="day")
        widths.append(test.difference("B").upper - test.difference("B").lower)
    return widths[0] / widths[1]
