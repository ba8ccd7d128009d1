"""What `Gaussian(sigma=None)` covers, and what it costs. See docs/benchmarks/inference.md.

python bench/statistics/unknown_variance.py [--runs 1000]
"""

import argparse
import time

import anyglm as ag
import numpy as np

ROWS = (30, 100, 1000, 10_000, 100_000)
RADIUS, NORM = 4.0, 3.0


def greedy_misses(runs: int, delta: float, sigma: float, rounds: int = 300, dim: int = 3) -> float:
    """The share of runs in which the set ever loses theta, while the MLE's best arm is played."""
    missed = 0
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        theta = rng.normal(size=dim)
        theta *= NORM / np.linalg.norm(theta)
        cs = ag.MixtureSet(ag.Gaussian(sigma=None), ag.Ball(dim, RADIUS), delta)
        for arms in rng.normal(size=(rounds, 5, dim)) / np.sqrt(dim):
            x = arms[np.argmax(arms @ cs.mle)]
            cs.update(x, x @ theta + sigma * rng.normal())
            if not cs.contains(theta):
                missed += 1
                break
    return missed / runs


def width_ratio(dim: int, sigma: float, rows: int, runs: int) -> float:
    """The median width of the coefficients' intervals, over that for the true sigma."""
    ratios, axes = [], np.eye(dim)
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(rows, dim))
        r = X @ np.full(dim, NORM / np.sqrt(dim)) + sigma * rng.normal(size=rows)
        widths = []
        for declared in (None, sigma):
            cs = ag.MixtureSet(ag.Gaussian(declared), ag.Ball(dim, RADIUS))
            cs.update(X, r)
            widths.append(np.mean(cs.upper(axes) - cs.lower(axes)))
        ratios.append(widths[0] / widths[1])
    return float(np.median(ratios))


def play(dim: int, runs: int) -> list[float]:
    """OFUMix without sigma, over OFUMix with it: regret and CPU time in 4,000 rounds."""
    bandit = ag.Bandit(ag.Gaussian(), ag.RandomDirection(dim, NORM), ag.RandomArms(20))
    totals = np.zeros((2, 2))
    for seed in range(runs):
        for side, declared in enumerate((None, 1.0)):
            policy, start = (
                ag.OFUMix(ag.Gaussian(declared), ag.Ball(dim, RADIUS)),
                time.thread_time(),
            )
            regret = ag.simulate(policy, bandit, 4000, seed=seed).regret[-1]
            totals[side] += regret, time.thread_time() - start
    return list(totals[0] / totals[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="greedy runs for each delta")
    runs = parser.parse_args().runs
    for delta, sigma in [(0.05, 1.0), (0.2, 5.0), (0.5, 0.2)]:
        print(f"delta {delta}, sigma {sigma}: {greedy_misses(runs, delta, sigma):.1%} missed")
    print("\nwidth over that for a known sigma\n  d sigma" + "".join(f"{n:>9,}" for n in ROWS))
    for dim, sigma in [(1, 1), (2, 1), (3, 1), (3, 0.01), (3, 5), (10, 1), (30, 1)]:
        ratios = [width_ratio(dim, sigma, rows, 41 if rows <= 1000 else 9) for rows in ROWS]
        print(f"{dim:3}{sigma:6}" + "".join(f"{ratio:9.2f}" for ratio in ratios))
    for dim in (2, 5, 20):
        print("d = {}: {:.2f} times the regret, {:.2f} times the time".format(dim, *play(dim, 10)))


if __name__ == "__main__":
    main()
