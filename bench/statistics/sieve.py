"""SievedMix beside Thompson sampling, as the tables of docs/benchmarks/policies.md.

python bench/statistics/sieve.py [--only regret|costs|added] [--problems ...] [--quick]
"""

import argparse
import sys
import time
import warnings
from typing import Any, NamedTuple

import anyglm as ag
import numpy as np
from scipy.special import logit

SEED = 2024
BERNOULLI, FRESH = ag.Bernoulli(), ag.RandomArms(10)


class Problem(NamedTuple):
    bandit: ag.Bandit
    radius: float
    horizon: int
    repeats: int


def drawn(family: ag.Family, dim: int, radius: float, arms: Any, *sizes: int) -> Problem:
    """A new direction of theta in each run, of norm S - 1."""
    return Problem(ag.Bandit(family, ag.RandomDirection(dim, radius - 1), arms), radius, *sizes)


def unit_arms(count: int, dim: int) -> np.ndarray:
    points = np.random.default_rng(SEED).normal(size=(count, dim))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def independent(family: ag.Family, theta: Any, *sizes: int) -> Problem:
    """One arm for each axis, in a ball of radius 3."""
    return Problem(ag.Bandit(family, theta, np.eye(len(theta))), 3.0, *sizes)


def rare_clicks() -> Problem:
    """An intercept for 1%, and ten fixed arms whose rates run from about 0.6% to 1.6%."""
    arms = np.column_stack([np.ones(10), unit_arms(10, 2)])
    return Problem(ag.Bandit(BERNOULLI, [-4.6, 0.4, 0.3], arms), 6.0, 50_000, 30)


def hard() -> Problem:
    """Twenty arms round the circle. The farthest has x.theta near 9, so kappa_X is above 7,000."""
    angles = 2 * np.pi * np.arange(20) / 20
    arms = np.column_stack([np.cos(angles), np.sin(angles)])
    return drawn(BERNOULLI, 2, 10.0, arms, 10_000, 100)


def hard_and_rare() -> Problem:
    """Every arm lies in the flat tail: rates from 0.01% to 12%."""
    angles = np.linspace(0, np.arccos(2 / 9), 10)
    arms = np.column_stack([np.cos(angles), np.sin(angles)])
    return Problem(ag.Bandit(BERNOULLI, [-9.0, 0.0], arms), 10.0, 10_000, 20)


PROBLEMS = {
    "2 arms": independent(BERNOULLI, logit([0.5, 0.4]), 5_000, 600),
    "10 arms": independent(BERNOULLI, logit([0.5] * 9 + [0.6]), 10_000, 100),
    "30 arms": independent(BERNOULLI, logit([*np.linspace(0.4, 0.5, 29), 0.6]), 10_000, 10),
    "3 Poisson arms": independent(ag.Poisson(), np.log([1.0, 1.2, 0.8]), 5_000, 200),
    "4 axes": drawn(BERNOULLI, 4, 3.0, np.eye(4), 4_000, 400),
    "20 fixed": drawn(BERNOULLI, 5, 4.0, unit_arms(20, 5), 4_000, 100),
    "rare": rare_clicks(),
    "hard": hard(),
    "hard, rare": hard_and_rare(),
    **{f"S={S}": drawn(BERNOULLI, 2, S, FRESH, 10_000, 50) for S in (4, 6, 8, 10)},
    "d=10": drawn(BERNOULLI, 10, 6.0, ag.RandomArms(20), 4_000, 150),
    "d=20": drawn(BERNOULLI, 20, 6.0, ag.RandomArms(20), 4_000, 15),
    "Poisson": drawn(ag.Poisson(), 2, 3.0, FRESH, 10_000, 50),
    "Gaussian": drawn(ag.Gaussian(), 2, 4.0, FRESH, 10_000, 50),
}
TIMED = {
    **{
        f"d={d}, 20 fresh": drawn(BERNOULLI, d, 6.0, ag.RandomArms(20), 4_000, 5)
        for d in (5, 10, 20)
    },
    "d=5, 20 fixed": drawn(BERNOULLI, 5, 4.0, unit_arms(20, 5), 4_000, 10),
    "d=10, 10,000 fixed": drawn(BERNOULLI, 10, 6.0, unit_arms(10_000, 10), 2_000, 2),
}


def play(policy: Any, problem: Problem, repeats: int) -> tuple[np.ndarray, float]:
    """Each run's regret, and the microseconds of a round."""
    start = time.process_time()
    runs = (
        ag.simulate(policy, problem.bandit, problem.horizon, SEED, repeat=repeat, progress=False)
        for repeat in range(repeats)
    )
    regret = np.array([run.regret[-1] for run in runs])
    return regret, 1e6 * (time.process_time() - start) / (repeats * problem.horizon)


def mean(regret: np.ndarray) -> str:
    return f"{regret.mean():.1f} ± {regret.std(ddof=1) / len(regret) ** 0.5:.1f}"


def model_of(problem: Problem) -> tuple[ag.Family, ag.Ball]:
    return problem.bandit.family, ag.Ball(problem.bandit.dim, problem.radius)


def print_regret(names: list[str], thinning: int) -> None:
    columns = "runs", "SievedMix", "Thompson", "best scale", "ratios", "99th percentiles", "no S"
    print("| problem |", " | ".join(columns), "|\n|---|" + "--:|" * len(columns))
    for name in names:
        problem = PROBLEMS[name]
        model, repeats = model_of(problem), problem.repeats // thinning
        ours = play(ag.SievedMix(*model), problem, repeats)[0]
        rivals = (ag.baselines.Thompson(*model, scale=scale) for scale in (1, 0.5, 0.25))
        theirs = [play(rival, problem, repeats)[0] for rival in rivals]
        best = min(regret.mean() for regret in theirs)
        unbounded = ag.SievedMix(model[0], ag.Unbounded(model[1].dim))
        cells = [name, str(repeats), mean(ours), f"{theirs[0].mean():.1f}", f"{best:.1f}"]
        cells.append(f"{ours.mean() / theirs[0].mean():.2f}, {ours.mean() / best:.2f}")
        cells.append(", ".join(f"{np.percentile(each, 99):.0f}" for each in (ours, theirs[0])))
        cells.append(f"{play(unbounded, problem, repeats)[0].mean():.1f}" if "=" in name else "")
        print("|", " | ".join(cells), "|", flush=True)
        if name == "2 arms":
            print(f"{(ours > 200).sum()} runs on 2 arms pass a regret of 200", file=sys.stderr)


def print_costs() -> None:
    print("| problem | SievedMix, µs a round | Thompson | ratio |\n|---|--:|--:|--:|")
    for name, problem in TIMED.items():
        policies = [make(*model_of(problem)) for make in (ag.SievedMix, ag.baselines.Thompson)]
        times = [[play(each, problem, problem.repeats)[1] for each in policies] for _ in range(3)]
        ours, base = np.min(times, axis=0)
        print(f"| {name} | {ours:.1f} | {base:.1f} | {ours / base:.2f} |", flush=True)


def print_added_action(runs: int) -> None:
    """An action at 6% joins three at 1% to 3% that have had 10,000 views each."""
    rates, shares = np.array([0.01, 0.02, 0.03, 0.06]), []
    for rng in map(np.random.default_rng, range(runs)):
        policy = ag.PerAction(ag.SievedMix(BERNOULLI, ag.Ball(1, 6.0)), 3)
        clicks, context = rng.binomial(10_000, rates[:3]), np.ones(1)
        policy.update([context] * 3, clicks, exposure=10_000, action=[0, 1, 2])
        policy.add_action()
        for luck in rng.random(3000):
            action = policy.select(context)
            policy.update(context, luck < rates[action], action=action)
        shares.append(policy.policies[3].confidence_set.n)
    enough = sum(share >= 2000 for share in shares)
    print(f"The added action got 2,000 of the next 3,000 rounds in {enough} runs of {runs}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a tenth of the runs")
    parser.add_argument("--only", choices=["regret", "costs", "added"])
    parser.add_argument("--problems", nargs="+", choices=list(PROBLEMS), default=list(PROBLEMS))
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "the confidence set is empty")
    thinning = 10 if arguments.quick else 1
    if arguments.only in (None, "regret"):
        print_regret(arguments.problems, thinning)
    if arguments.only in (None, "costs"):
        print_costs()
    if arguments.only in (None, "added"):
        print_added_action(100 // thinning)


if __name__ == "__main__":
    main()
