"""Checks of MixtureSet on Unbounded: its coverage, its level, its ends, and their invariance.

python bench/statistics/no_bound_coverage.py [--runs 1000] [--rounds 100] [--problems 50]
"""

import argparse
import sys
import warnings
from pathlib import Path

import anyglm as ag
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
from reference import unbounded as twin  # noqa: E402


def log_uniform(rng, low, high, size=None):
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def loses_parameter(family, seed, rounds):
    """One adaptive run. A tenth are played by OFUMix, and the rest repeat what did well."""
    rng = np.random.default_rng(seed)
    dim = rng.choice([1, 2, 3, 5])
    units, theta = log_uniform(rng, 1e-6, 1e6, dim), rng.normal(size=dim)
    theta *= log_uniform(rng, 0.1, 1000) / np.linalg.norm(theta)
    if seed % 3:  # otherwise the norm is in the raw units, and predictors reach 1e9
        theta /= units
    arms = rng.normal(size=(rounds, 4, dim))
    arms[:, :, 0] = 1
    arms[: rng.integers(rounds // 2), :, 1:][..., -1:] = 0  # the last column comes late
    arms *= units
    if twin.kind(family) not in ("Bernoulli", "Gaussian"):  # a mean of e^1000 cannot be drawn
        arms *= min(1, 12 / np.abs(arms @ theta).max())
    responses = twin.sample(family, rng, arms @ theta)

    policy, liked, usual = ag.OFUMix(family, ag.Unbounded(dim)), np.zeros(dim), 0.0
    for offered, outcomes in zip(arms, responses, strict=True):
        arm = policy.select(offered) if seed % 10 == 0 else np.argmax(offered / units @ liked)
        policy.update(offered[arm], outcomes[arm])
        if not policy.confidence_set.contains(theta):
            return True
        liked += np.sign(outcomes[arm] - usual) * offered[arm] / units
        usual += (outcomes[arm] - usual) / 5
    return False


def problem(family, rng, dim, most_rows):
    count = int(log_uniform(rng, 1, most_rows))
    X = np.column_stack([np.ones(count), rng.normal(size=(count, dim - 1))])
    r = twin.sample(family, rng, X @ rng.normal(size=dim) * log_uniform(rng, 0.3, 3) / dim**0.5)
    return X, r


def mixture(family, X, r):
    cs = ag.MixtureSet(family, ag.Unbounded(X.shape[1]))
    cs.update(X, r)
    return cs


def excess_level(family, rng):
    """The level less the exact mixture's."""
    X, r = problem(family, rng, rng.integers(1, 3), 300)
    cs = mixture(family, X, r)
    return twin.level(cs, X, r) - twin.exact_level(cs, X, r)


def end_error(family, rng):
    """The distance from Clarabel's end: 0 if both are infinite, and infinite if only one is."""
    X, r = problem(family, rng, rng.integers(1, 7), 200)
    cs, x = mixture(family, X, r), rng.normal(size=X.shape[1])
    if twin.is_open(family, X, r, x):
        return 0.0 if cs.upper(x) == np.inf else np.inf
    if twin.is_unknown(family) and cs.contains(1e3 * x / np.linalg.norm(x)):
        return 0.0 if cs.upper(x) == np.inf else np.inf  # too few rows to bound sigma
    expected = twin.maximize(family, X, r, x, twin.level(cs, X, r))
    return abs(cs.upper(x) - expected) / max(1, abs(expected))


def end_movement(family, rng):
    """How far an end moves, as a share of the width, when columns are rescaled and shifted."""
    dim = int(log_uniform(rng, 2, 41))
    X, r = problem(family, rng, dim, 20_000)
    change = np.diag(log_uniform(rng, 1e-6, 1e6, dim))
    change[0, 1:] = np.diag(change)[1:] * log_uniform(rng, 1, 1e6, dim - 1)
    order, xs = rng.permutation(dim), np.vstack([np.eye(dim)[-1], X[-1]])
    X, xs, change = X[:, order], xs[:, order], change[np.ix_(order, order)]
    plain, moved = (
        np.array([cs.lower(rows), cs.upper(rows)])
        for cs, rows in [(mixture(family, X, r), xs), (mixture(family, X @ change, r), xs @ change)]
    )
    if (np.isfinite(plain) != np.isfinite(moved)).any():
        return np.inf
    widths = np.ptp(plain, axis=0)
    finite = np.isfinite(widths)
    return np.max(np.abs(moved[:, finite] - plain[:, finite]) / widths[finite], initial=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--problems", type=int, default=50)
    args = parser.parse_args()
    warnings.simplefilter("ignore", ag.GuaranteeWarning)

    print("| family | ever lost, % | level above exact | end from Clarabel's | end moved |")
    print("|---|--:|--:|--:|--:|")
    for index, family in enumerate(twin.FAMILIES):
        seeds = range(index * args.runs, (index + 1) * args.runs)
        lost = sum(loses_parameter(family, seed, args.rounds) for seed in seeds)

        def over_problems(measure, family=family, index=index):
            return [
                measure(family, np.random.default_rng([index, k])) for k in range(args.problems)
            ]

        excess = [] if twin.is_unknown(family) else over_problems(excess_level)
        levels = f"{min(excess):.3f} to {max(excess):.1f}" if excess else ""
        print(
            f"| `{family}` | {100 * lost / max(1, args.runs):.1f} | {levels} | "
            f"{max(over_problems(end_error)):.0e} | {max(over_problems(end_movement)):.0e} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
