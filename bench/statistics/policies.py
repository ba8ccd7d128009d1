"""Regret, coverage and time of every policy, as the table of docs/benchmarks/rivals.md."""

import argparse
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import anyglm as ag
import numpy as np
from anyglm import baselines


@dataclass(frozen=True)
class Problem:
    family: ag.Family
    dim: int
    radius: float
    arms: Any
    horizon: int
    repeats: int

    @property
    def bandit(self) -> ag.Bandit:
        return ag.Bandit(self.family, ag.RandomDirection(self.dim, self.radius - 1), self.arms)


PROBLEMS = {
    "S=4": Problem(ag.Bernoulli(), 2, 4.0, ag.RandomArms(10), 10_000, 100),
    "S=8": Problem(ag.Bernoulli(), 2, 8.0, ag.RandomArms(10), 10_000, 100),
    "d=10": Problem(ag.Bernoulli(), 10, 6.0, ag.RandomArms(20), 4_000, 10),
    "fixed": Problem(ag.Bernoulli(), 4, 3.0, np.eye(4), 4_000, 30),
    "Gaussian": Problem(ag.Gaussian(), 2, 4.0, ag.RandomArms(10), 10_000, 30),
    "Poisson": Problem(ag.Poisson(), 2, 3.0, ag.RandomArms(10), 10_000, 30),
}
TIMED = ("S=4", "d=10")
# The rivals with a preset "published", and whether their default takes Gaussian rewards.
REPOSITORY = [
    (baselines.ECOLog, False),
    (baselines.GLOC, True),
    (baselines.OL2M, False),
    (baselines.LogisticUCB1, False),
]


class Result(NamedTuple):
    regret: float
    standard_error: float
    misses: int
    microseconds: float


def lineup(problem: Problem) -> dict[str, Any]:
    """Every policy by name; None for one that does not take the problem's family."""
    bernoulli, poisson = (isinstance(problem.family, f) for f in (ag.Bernoulli, ag.Poisson))
    rarely_switching = partial(baselines.RSGLinCB, horizon=problem.horizon)
    makers: list[tuple[str, Callable[..., Any], bool]] = [
        ("SievedMix", ag.SievedMix, True),
        ("OFUMix", ag.OFUMix, True),
        ("OFUGLB", ag.OFUGLB, True),
        ("OFUGLB, paper", partial(ag.OFUGLB, lipschitz="paper"), bernoulli),
        ("OFUGLBe", ag.OFUGLBe, True),
        ("EMK", baselines.EMK, True),
        ("EMK, bias", partial(baselines.EMK, weights="bias"), True),
        ("OFULogPlus", baselines.OFULogPlus, bernoulli),
        *(
            (kind.__name__ + suffix, partial(kind, preset=preset), bernoulli or also)
            for kind, gaussian in REPOSITORY
            for preset, suffix, also in [
                ("theory", "", gaussian and not poisson),
                ("published", ", published", False),
            ]
        ),
        ("GLBOMD", baselines.GLBOMD, True),
        ("GLBOMD, tuned", partial(baselines.GLBOMD, preset="tuned"), True),
        ("GLMUCB", baselines.GLMUCB, not poisson),
        ("RSGLinCB", rarely_switching, bernoulli),
        ("RSGLinCB, tuned", partial(rarely_switching, preset="tuned"), bernoulli),
        ("OFUL", baselines.OFUL, True),
        ("Thompson", baselines.Thompson, True),
        ("EVILL", baselines.EVILL, True),
        ("Greedy", baselines.Greedy, True),
        ("Uniform", baselines.Uniform, True),
    ]
    space = ag.Ball(problem.dim, problem.radius)
    return {name: make(problem.family, space) if fits else None for name, make, fits in makers}


def measure(policy: Any, problem: Problem, repeats: int) -> Result:
    regrets, misses, start = [], 0, time.process_time()
    for repeat in range(repeats):
        run = ag.simulate(policy, problem.bandit, problem.horizon, 0, repeat=repeat, progress=False)
        regrets.append(run.regret[-1])
        misses += run.first_miss is not None
    microseconds = 1e6 * (time.process_time() - start) / (repeats * problem.horizon)
    return Result(np.mean(regrets), np.std(regrets, ddof=1) / repeats**0.5, misses, microseconds)


def regret_text(result: Result | None) -> str:
    if result is None:
        return ""
    digits = 1 if result.regret < 100 else 0
    text = f"{result.regret:,.{digits}f}"
    if result.standard_error >= 0.03 * result.regret:
        text += f" ± {result.standard_error:,.{digits}f}"
    return f"{text} ({result.misses})" if result.misses else text


def print_table(columns: dict[str, dict[str, Result | None]]) -> None:
    timed = [title for title in TIMED if title in columns]
    print("| policy |", " | ".join([*columns, *(f"µs, {title}" for title in timed)]), "|")
    print("|---|" + "--:|" * (len(columns) + len(timed)))
    for name in next(iter(columns.values())):
        times = (columns[title][name] for title in timed)
        cells = [regret_text(column[name]) for column in columns.values()]
        cells += [f"{result.microseconds:.1f}" for result in times if result]
        print(f"| {name} |", " | ".join(cells), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="two runs of each problem")
    parser.add_argument("--problems", nargs="+", choices=list(PROBLEMS), default=list(PROBLEMS))
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "the confidence set is empty")  # it counts as a miss

    columns = {}
    for title in arguments.problems:
        problem = PROBLEMS[title]
        repeats = 2 if arguments.quick else problem.repeats
        columns[title] = {
            name: None if policy is None else measure(policy, problem, repeats)
            for name, policy in lineup(problem).items()
        }
    print("Mean regret ± its standard error, if 3% or more (runs whose set lost the parameter)")
    print(f"Times are for one core, with the {ag.build_info()['kernel']} kernel\n")
    print_table(columns)


if __name__ == "__main__":
    main()
