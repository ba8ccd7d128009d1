"""False alarms and power of A/B tests that are read 200 times. See docs/benchmarks/inference.md.

python bench/statistics/peeking.py [--quick]
"""

import argparse

import anyglm as ag
import numpy as np
from scipy import stats

LOOKS = 200
VIEWS = 200  # for each arm, between looks
RATE = 0.05


def alarms(seed: int, lift: float) -> dict[str, np.ndarray]:
    """For each method, whether its interval for B - A excludes zero at each look."""
    clicks = np.random.default_rng(seed).binomial(VIEWS, [RATE, RATE * lift], size=(LOOKS, 2))
    model = ag.AnytimeGLM("clicks ~ arm", ag.Bernoulli(), bound=8, levels={"arm": ["A", "B"]})
    rows = {"arm": ["A", "B"] * LOOKS, "clicks": clicks.ravel(), "views": [VIEWS] * 2 * LOOKS}
    model.update(rows, trials="views")

    hits = clicks.cumsum(axis=0)
    misses = VIEWS * np.arange(1, LOOKS + 1)[:, None] - hits
    with np.errstate(divide="ignore", invalid="ignore"):
        z = np.diff(np.log(hits / misses)).ravel() / np.sqrt((1 / hits + 1 / misses).sum(axis=1))
    found = {"Wald": np.abs(z) > stats.norm.ppf(0.975)}
    for method in ("asymptotic", "exact"):
        path = model.path("B", "A", method=method, looks=LOOKS)
        found[method] = ~((path["lower"] <= 0) & (path["upper"] >= 0)).to_numpy()
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a twentieth of the runs")
    scale = 1 if parser.parse_args().quick else 20
    for title, lift, count in [("A/A", 1.0, 50 * scale), ("B is 20% better", 1.2, 10 * scale)]:
        runs = [alarms(seed, lift) for seed in range(count)]
        print(f"{title}: {count} runs, {LOOKS} looks, {VIEWS} views for each arm and look")
        for method in runs[0]:
            found = np.array([run[method] for run in runs])
            first = np.where(found.any(axis=1), found.argmax(axis=1) + 1, np.inf)
            share, look = found.any(axis=1).mean(), np.median(first)
            when = f", half of all runs by look {look:g}" if share > 0.5 else ""
            print(f"  {method:<10} alarm in {share:6.1%} of runs{when}")


if __name__ == "__main__":
    main()
