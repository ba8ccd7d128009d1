"""How often each confidence set ever loses the true parameter, beside Wald intervals; and p-values.

    python bench/statistics/coverage.py [--quick]

Each set is judged on the rows that its own optimistic policy collects. No figure is a time.
"""

import argparse
import warnings

import anyglm as ag
import numpy as np
from scipy.stats import beta, norm

DELTA = 0.05
FAMILIES = [(ag.Bernoulli(), 6.0), (ag.Gaussian(), 6.0), (ag.Poisson(), 3.0)]  # each with its S
POLICIES = [ag.OFUMix, ag.OFUGLB, ag.OFUGLBe]
SETS = [ag.MixtureSet, ag.LikelihoodRatioSet]
HORIZON = 1000
# Wald intervals are first read after this many rows for each coefficient.
WALD_ROWS_PER_DIM = 25
WALD_RUNS = 200


def wald_misses(family, run):
    """Whether the Wald interval for theta[0] misses in any round, and whether in the last.

    Where the MLE does not exist there is no interval, which counts in Wald's favour.
    """
    dim, quantile = len(run.theta), norm.ppf(1 - DELTA / 2)
    estimate, ever = run.theta, False
    rounds = range(WALD_ROWS_PER_DIM * dim, HORIZON + 1)
    for count in rounds:
        if ever and count < HORIZON:
            continue
        fit = newton(family, run.features[:count], run.rewards[:count], estimate)
        estimate, error = fit or (run.theta, np.inf)
        missed = abs(estimate[0] - run.theta[0]) > quantile * error
        ever |= missed
    return ever, missed


def newton(family, X, r, theta):
    """The unconstrained MLE and the standard error of its first entry, or None if it diverges."""
    for _ in range(30):
        z = X @ theta
        if np.abs(z).max() > 100:
            break
        try:
            inverse = np.linalg.inv((X.T * family.slope(z)) @ X)
        except np.linalg.LinAlgError:
            break
        gradient = (family.mean(z) - r) @ X
        step = inverse @ gradient
        theta = theta - step / max(1, np.linalg.norm(step))
        if gradient @ step < 1e-3:  # what is left after this step is below 1e-3 standard errors
            return theta, np.sqrt(family.dispersion * abs(inverse[0, 0]))
    return None


def share(events):
    """A percentage with its exact 95% interval."""
    k, n = sum(events), len(events)
    low, high = (
        beta.ppf(0.025, k, n - k + 1) if k else 0,
        beta.ppf(0.975, k + 1, n - k) if k < n else 1,
    )
    return f"{100 * k / n:.1f} ({100 * low:.1f} to {100 * high:.1f})"


def show(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*names):
    print()
    show(*names)
    print("|---" * len(names) + "|")


def coverage(thinning):
    header(
        "family",
        "d",
        "theta*",
        "runs",
        *(f"{p.__name__}, %" for p in POLICIES),
        "Wald, every round, %",
        "Wald, last round, %",
    )
    for seed, (family, radius) in enumerate(FAMILIES):
        for dim, arms, runs in (2, 10, 2000 // thinning), (10, 20, 200 // thinning):
            for place, size in ("inside", radius / 2), ("boundary", radius):
                bandit = ag.Bandit(family, ag.RandomDirection(dim, size), ag.RandomArms(arms))
                cells, wald = [], []
                for make_policy in POLICIES:
                    policy, lost = make_policy(family, ag.Ball(dim, radius), DELTA), []
                    for repeat in range(runs):
                        run = ag.simulate(policy, bandit, HORIZON, seed, repeat=repeat)
                        lost.append(run.first_miss is not None)
                        if make_policy is ag.OFUMix and repeat < WALD_RUNS // thinning:
                            wald.append(wald_misses(family, run))
                    cells.append(
                        share(lost) if make_policy is ag.OFUMix else f"{100 * np.mean(lost):.1f}"
                    )
                show(
                    type(family).__name__,
                    dim,
                    place,
                    runs,
                    *cells,
                    *(f"{100 * m:.0f}" for m in np.mean(wald, axis=0)),
                )


def rows_to_reject(family, effect, seed):
    """For each set, the rows after which an A/B test's p-value first falls below delta.

    It looks 100 times, in batches that grow, and gives three quarters of each to the leader.
    """
    rng, X = np.random.default_rng(seed), np.array([[1.0, 0.0], [1.0, 1.0]])
    means = family.mean(X @ [-1.0, effect])
    sets = [make_set(family, ag.Ball(2, 3.0), DELTA) for make_set in SETS]
    rows, totals, rejected = np.zeros(2), np.zeros(2), [np.inf] * len(sets)
    for look in range(1, 101):
        w = look * np.array([1, 3] if totals[1] * rows[0] > totals[0] * rows[1] else [3, 1])
        if isinstance(family, ag.Gaussian):
            r = rng.normal(w * means, np.sqrt(w))
        else:
            r = rng.poisson(w * means) if isinstance(family, ag.Poisson) else rng.binomial(w, means)
        rows, totals = rows + w, totals + r
        for i, cs in enumerate(sets):
            if rejected[i] == np.inf:
                cs.update(X, r, exposure=w)
                if cs.p_value([0.0, 1.0]) < DELTA:
                    rejected[i] = rows.sum()
    return rejected


def p_values(thinning):
    names = [make_set.__name__ for make_set in SETS]
    header(
        "family",
        *(f"no effect, ever rejected, %: {name}" for name in names),
        *(f"effect 0.5, median rows to reject: {name}" for name in names),
    )
    for family, _ in FAMILIES:
        null, real = (
            np.array([rows_to_reject(family, effect, seed) for seed in range(runs // thinning)]).T
            for effect, runs in [(0.0, 1000), (0.5, 200)]
        )
        show(
            type(family).__name__,
            *map(share, np.isfinite(null)),
            *(f"{rows:,.0f}" for rows in np.median(real, axis=1)),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="make a fiftieth of the runs")
    thinning = 50 if parser.parse_args().quick else 1
    warnings.filterwarnings("ignore", "the confidence set is empty")  # it counts as a loss
    coverage(thinning)
    p_values(thinning)


if __name__ == "__main__":
    main()
