"""Intervals with no bound, beside those with a well-guessed one, on logistic models.

python bench/statistics/no_bound.py [--focused] [--seeds 3] [--times 1]

A width is the mean over the coefficients of the ratio of the two widths. A time is that of a fit
with all its intervals, in CPU time, with the two sides taking turns.
"""

import argparse
import time
import warnings

import anyglm as ag
import numpy as np
from scipy.special import expit
from statsmodels.datasets import randhie


def drawn(rng, columns, theta):
    X = np.column_stack([np.ones(len(columns)), columns])
    return X, 1.0 * (rng.random(len(X)) < expit(X @ theta))


def ab_test(rng, times):
    return drawn(rng, rng.integers(2, size=40_000 * times), [-4.6, 0.1])


def year_and_income(rng, times):
    count = 5000 * times
    columns = np.column_stack([rng.integers(2010, 2025, count), rng.lognormal(10.7, 0.5, count)])
    return drawn(rng, columns, [-102.0, 0.05, 1e-5])


def any_visit(rng, times):
    data = randhie.load_pandas()
    order = rng.permutation(len(data.endog) * times) % len(data.endog)
    X = np.column_stack([np.ones(len(order)), data.exog.to_numpy()[order]])
    return X, 1.0 * (data.endog.to_numpy()[order] > 0)


def normal_covariates(rng, times):
    return drawn(rng, rng.normal(size=(50_000 * times, 49)), rng.normal(size=50) / np.sqrt(50))


def sorted_polynomial(rng, times):
    """The worst kind of rows for the prior: its anchors all lie at the start of time."""
    powers = np.vander(np.linspace(-1, 1, 5000 * times), 4, increasing=True)[:, 1:]
    return drawn(rng, powers, [-1.0, 1.0, 0.5, -1.0])


MODELS = {
    "A/B test at 1%": ab_test,
    "a year and an income": year_and_income,
    "`randhie`, any visit": any_visit,
    "normal covariates": normal_covariates,
    "a cubic trend, in order of time": sorted_polynomial,
}


def joint_widths(space, X, r):
    cs = ag.MixtureSet(ag.Bernoulli(), space)
    cs.update(X, r)
    axes = np.eye(space.dim)
    return cs.upper(axes) - cs.lower(axes), cs.mle


def focused_widths(space, X, r):
    interval = ag.FocusedInterval(ag.Bernoulli(), space, np.eye(space.dim)[1])
    interval.update(X, r)
    return np.diff(interval.interval()), None


def timed(widths, *arguments):
    start = time.process_time()
    found = widths(*arguments)[0]
    return found, time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--focused", action="store_true", help="the first slope's FocusedInterval")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--times", type=int, default=1, help="multiplies the rows")
    args = parser.parse_args()
    warnings.simplefilter("ignore", ag.GuaranteeWarning)  # real rows fit no model exactly
    widths = focused_widths if args.focused else joint_widths

    print("| model | d | rows | width over S = 1.5 norms | worst seed | over S = 10 norms | time |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, model in MODELS.items():
        near, far, seconds = [], [], []
        for seed in range(args.seeds):
            X, r = model(np.random.default_rng(seed), args.times)
            dim = X.shape[1]
            norm = np.linalg.norm(joint_widths(ag.Unbounded(dim), X, r)[1])
            spaces = ag.Unbounded(dim), ag.Ball(dim, 1.5 * norm)
            repeats = 1 if X.size > 1e6 else 3
            runs = [[timed(widths, space, X, r) for space in spaces] for _ in range(repeats)]
            (free, _), (bounded, _) = runs[0]
            near.append(np.mean(free / bounded))
            far.append(np.mean(free / widths(ag.Ball(dim, 10 * norm), X, r)[0]))
            seconds.append(np.min([[run[1] for run in pair] for pair in runs], axis=0))
        ours, theirs = np.sum(seconds, axis=0)
        print(
            f"| {name} | {dim} | {len(X):,} | {np.mean(near):.2f} | {max(near):.2f} | "
            f"{np.mean(far):.2f} | {ours / theirs:.2f} ({1e3 * ours / args.seeds:.1f} ms) |",
            flush=True,
        )


if __name__ == "__main__":
    main()
