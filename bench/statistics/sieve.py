"""SievedMix beside Thompson sampling and optimism, as the table of docs/benchmarks.md."""

import argparse
import time
import warnings
from typing import Any, NamedTuple

import anyglm as ag
import numpy as np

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
    return Problem(ag.Bandit(BERNOULLI, [-9.0, 0.0], arms), 10.0, 10_000, 100)


PROBLEMS = {
    **{f"S={S}": drawn(BERNOULLI, 2, S, FRESH, 10_000, 100) for S in (4, 6, 8, 10)},
    "d=10": drawn(BERNOULLI, 10, 6.0, ag.RandomArms(20), 4_000, 30),
    "d=20": drawn(BERNOULLI, 20, 6.0, ag.RandomArms(20), 4_000, 30),
    "Poisson": drawn(ag.Poisson(), 2, 3.0, FRESH, 10_000, 100),
    "Gaussian": drawn(ag.Gaussian(), 2, 4.0, FRESH, 10_000, 100),
    "20 fixed": drawn(BERNOULLI, 5, 4.0, unit_arms(20, 5), 4_000, 100),
    "4 axes": drawn(BERNOULLI, 4, 3.0, np.eye(4), 4_000, 1000),  # its regret has a long tail
    "rare": rare_clicks(),
    "hard": hard(),
    "hard, rare": hard_and_rare(),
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
    print("| problem | runs | SievedMix | Thompson | ratio | OFUMix | worst run of each |")
    print("|---|" + "--:|" * 6)
    remark = ""
    for name in names:
        problem = PROBLEMS[name]
        model, repeats = model_of(problem), problem.repeats // thinning
        makers = ag.SievedMix, ag.baselines.Thompson, ag.OFUMix
        found = ours, theirs, optimist = [play(m(*model), problem, repeats)[0] for m in makers]
        cells = [name, str(repeats), mean(ours), mean(theirs), f"{ours.mean() / theirs.mean():.2f}"]
        cells += [mean(optimist), ", ".join(f"{regret.max():.0f}" for regret in found)]
        print("|", " | ".join(cells), "|", flush=True)
        if name == "S=4":
            paper = play(ag.OFUGLB(*model, lipschitz="paper"), problem, repeats)[0]
            remark = f"\nAt S=4 the paper's OFUGLB has {mean(paper)}, "
            remark += f"and SievedMix {ours.mean() / paper.mean():.2f} of that.\n"
    print(end=remark)


def print_costs(names: list[str]) -> None:
    print("| problem | SievedMix, µs a round | OFUMix | ratio |\n|---|--:|--:|--:|")
    for name in names:
        problem = PROBLEMS[name]
        ours, base = (
            play(make(*model_of(problem)), problem, problem.repeats // 10)[1]
            for make in (ag.SievedMix, ag.OFUMix)
        )
        print(f"| {name} | {ours:.1f} | {base:.1f} | {ours / base:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a tenth of the runs")
    parser.add_argument("--costs", action="store_true", help="time a round instead")
    parser.add_argument("--problems", nargs="+", choices=list(PROBLEMS), default=list(PROBLEMS))
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "the confidence set is empty")
    if arguments.costs:
        print_costs(arguments.problems)
    else:
        print_regret(arguments.problems, 10 if arguments.quick else 1)


if __name__ == "__main__":
    main()
