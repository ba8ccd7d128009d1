"""Regret on the unit ball of arms, and the cost of a round. See docs/benchmarks/rivals.md.

python bench/statistics/infinite_arms.py [--quick] [--plot docs/images/unit-ball-regret.png]
"""

import argparse

import anyglm as ag
import numpy as np
from anyglm.plot import style
from matplotlib.figure import Figure

FAMILIES = [ag.Bernoulli(), ag.Gaussian(), ag.Poisson()]
POLICIES = [ag.OFUGLB, ag.OFUMix]
OTHERS = [
    ag.SievedMix,
    ag.baselines.Thompson,
    ag.baselines.Greedy,
    ag.baselines.OFUL,
]
NORM, RADIUS = 2.0, 3.0  # of theta, and of the parameter space


def play(kind, family, arms, horizon, repeat=0):
    bandit = ag.Bandit(family, ag.RandomDirection(arms.dim, NORM), arms)
    policy = kind(family, ag.Ball(arms.dim, RADIUS))
    return ag.simulate(policy, bandit, horizon, seed=0, repeat=repeat, progress=False)


def growth(horizon, repeats):
    print(f"\nUnit disc, T = {horizon:,}, mean of {repeats} runs\n")
    print("| family | policy | regret | exponent | exponent of regret / radius | ms a round |")
    print("|---|---|---|---|---|---|")
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    rounds, start = np.arange(1, horizon + 1), horizon // 10
    for axes, family in zip(figure.subplots(1, 3), FAMILIES, strict=True):
        name, ends = type(family).__name__, []
        for kind in POLICIES:
            runs = [play(kind, family, ag.Ball(2, 1.0), horizon, i) for i in range(repeats)]
            regret = np.mean([run.regret for run in runs], axis=0)
            exponent = np.log10(regret[-1] / regret[start - 1])
            widening = np.mean([radius_growth(run, start) for run in runs])
            cost = 1e3 * np.mean([run.seconds for run in runs]) / horizon
            print(
                f"| {name} | {kind.__name__} | {regret[-1]:.0f} | {exponent:.2f} "
                f"| {exponent - np.log10(widening):.2f} | {cost:.3f} |"
            )
            axes.loglog(rounds[9:], regret[9:], label=kind.__name__, **style(kind.__name__))
            ends.append(regret[-1])
        guide = 1.5 * max(ends) * np.sqrt(rounds[9:] / horizon)
        axes.loglog(rounds[9:], guide, "--", color="0.4", linewidth=1, label=r"$\propto\sqrt{T}$")
        axes.set(title=name, xlabel="round T", ylabel="mean regret")
        axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    return figure


def radius_growth(run, start):
    """By what factor the set's radius, a root of logarithms, has grown since round `start`."""
    final = run.policy.confidence_set
    early = type(final)(final.family, final.space)
    early.update(run.features[:start], run.rewards[:start])
    return np.sqrt(final.squared_radius / early.squared_radius)


def others(horizon, repeats):
    print("\nRegret, its exponent, and microseconds a round on the same runs\n")
    print("| policy |", " | ".join(type(family).__name__ for family in FAMILIES), "|")
    for kind in OTHERS:
        cells = []
        for family in FAMILIES:
            runs = [play(kind, family, ag.Ball(2, 1.0), horizon, i) for i in range(repeats)]
            regret = np.mean([run.regret for run in runs], axis=0)
            exponent = np.log10(regret[-1] / regret[horizon // 10 - 1])
            cost = 1e6 * np.mean([run.seconds for run in runs]) / horizon
            cells.append(f"{regret[-1]:,.0f} ({exponent:.2f}), {cost:.0f}")
        print(f"| {kind.__name__} |", " | ".join(cells), "|", flush=True)


def costs(horizon):
    print(f"\nOFUMix, Bernoulli, T = {horizon:,}\n")
    print("| arms | d | ms a round | final score | final gap |")
    print("|---|---|---|---|---|")
    balls = [ag.Ball(dim, 1.0) for dim in (2, 3, 5, 10)]
    boxes = [ag.Box(np.full(dim, -(dim**-0.5)), np.full(dim, dim**-0.5)) for dim in (3, 8)]
    for arms in balls + boxes:
        run = play(ag.OFUMix, ag.Bernoulli(), arms, horizon)
        best = run.policy.best_arm(arms)
        print(
            f"| {type(arms).__name__} | {arms.dim} | {1e3 * run.seconds / horizon:.3f} "
            f"| {best.score:.3f} | {best.gap:.1g} |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="shorter and fewer runs")
    parser.add_argument("--plot", metavar="FILE", help="where to save the regret curves")
    parser.add_argument("--only", choices=["regret", "others", "costs"])
    arguments = parser.parse_args()
    horizon, repeats = (1000, 2) if arguments.quick else (10_000, 6)
    if arguments.only in (None, "regret"):
        figure = growth(horizon, repeats)
        if arguments.plot:
            figure.savefig(arguments.plot, dpi=110)
    if arguments.only in (None, "others"):
        others(horizon, repeats)
    if arguments.only in (None, "costs"):
        costs(horizon)
