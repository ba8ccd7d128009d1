"""The mean final regret of the optimistic policies, on the same random streams.

python bench/statistics/regret.py [--quick]
"""

import argparse
import warnings
from typing import NamedTuple

import anyglm as ag
import numpy as np


class Setting(NamedTuple):
    """Fresh arms uniform in the unit ball, and ||theta*|| = S - 1."""

    family: ag.Family
    dim: int
    radius: float
    arms: int = 10
    horizon: int = 10_000
    runs: int = 100


SETTINGS = [
    *(Setting(ag.Bernoulli(), 2, radius, runs=200) for radius in (4, 6, 8, 10)),
    Setting(ag.Bernoulli(), 10, 6, arms=20, horizon=4000, runs=40),
    Setting(ag.Bernoulli(), 20, 6, arms=20, horizon=4000, runs=20),
    Setting(ag.Poisson(), 2, 3),
    Setting(ag.Poisson(), 10, 3, arms=20, horizon=4000, runs=20),
    Setting(ag.Gaussian(), 2, 6),
    Setting(ag.Gaussian(), 10, 6, arms=20, horizon=4000, runs=20),
]
COLUMNS = ["family", "d", "S", "arms", "T", "runs"]
NAMES = ['OFUGLB, "paper"', 'OFUGLB, "data"', "OFUGLBe", "OFUMix"]


def final_regrets(setting):
    """For each of NAMES an array (runs,), or None where the policy does not apply."""
    family, space = setting.family, ag.Ball(setting.dim, setting.radius)
    theta = ag.RandomDirection(setting.dim, setting.radius - 1)
    bandit = ag.Bandit(family, theta, ag.RandomArms(setting.arms))
    paper = ag.OFUGLB(family, space, lipschitz="paper") if family == ag.Bernoulli() else None
    for policy in paper, *(make(family, space) for make in (ag.OFUGLB, ag.OFUGLBe, ag.OFUMix)):
        runs = (
            ag.simulate(policy, bandit, setting.horizon, 0, repeat=i) for i in range(setting.runs)
        )
        yield policy and np.array([run.regret[-1] for run in runs])


def standard_error(values):
    return values.std(ddof=1) / np.sqrt(len(values))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="make 2 short runs of each setting")
    quick = parser.parse_args().quick
    warnings.filterwarnings("ignore", "the confidence set is empty")
    columns = [*COLUMNS, *NAMES, "OFUMix / OFUGLB"]
    print("|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")
    for setting in SETTINGS:
        if quick:
            setting = setting._replace(horizon=500, runs=2)
        paper, data, _, ours = regrets = list(final_regrets(setting))
        theirs = data if paper is None else paper
        ratio = ours.mean() / theirs.mean()
        cells = [
            type(setting.family).__name__,
            *(f"{value:,}" for value in setting[1:]),
            *("" if r is None else f"{r.mean():.1f} ± {standard_error(r):.1f}" for r in regrets),
            f"{ratio:.3f} ± {standard_error(ours - ratio * theirs) / theirs.mean():.3f}",
        ]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
