"""The cost of a round as d and T grow, beside Thompson's, and of choosing among 1,000 candidates.

python bench/speed/dimensions.py [--only TABLE ...] [--old COMMIT_OR_FOLDER] [--new FOLDER]
"""

import argparse
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

OURS = ["OFUMix", "OFUGLB"]
FAMILIES = {"Bernoulli": (), "Poisson": (), "NegativeBinomial": (5.0,), "Gamma": (2.0,)}
SHORT, LONG = 4000, 10**6


def round_seconds(policy: str, dim: int, horizon: int, kind: str, runs: range) -> float:
    """With 20 arms and the environment. `kind` is empty, "fixed" for fixed arms, or a family."""
    import anyglm as ag

    family, radius = ag.Bernoulli(), 6.0
    if kind in FAMILIES:
        family, radius = getattr(ag, kind)(*FAMILIES[kind]), 3.0
    make = getattr(ag, policy, None) or getattr(ag.baselines, policy)
    start = time.thread_time()
    for repeat in runs:
        arms: Any = ag.RandomArms(20)
        if kind == "fixed":
            arms = np.random.default_rng(repeat).normal(size=(20, dim))
            arms /= np.linalg.norm(arms, axis=1, keepdims=True)
        bandit = ag.Bandit(family, ag.RandomDirection(dim, radius - 1), arms)
        player = make(family, ag.Ball(dim, radius))
        ag.simulate(player, bandit, horizon, seed=0, repeat=repeat, progress=False)
    return (time.thread_time() - start) / (len(runs) * horizon)


def enough_runs(dim: int, horizon: int) -> range:
    return range(max(1, 400_000 // (dim * horizon)))


def rounds(old: Any, new: Any) -> None:
    names = OURS if old else ["SievedMix", *OURS, "Thompson"]
    print("| µs a round | T |", " | ".join(names), "|\n|---|" + "--:|" * (1 + len(names)))
    settings = [(2, 10**4), (5, SHORT), (5, 10**5), (10, SHORT), (10, 10**5), (20, SHORT)]
    settings += [(20, 40_000), (50, 10**4), (20, SHORT, "fixed"), (10, SHORT, "Poisson")]
    for dim, horizon, *kind in settings:
        cells = []
        for name in names:
            work = round_seconds, name, dim, horizon, "".join(kind), enough_runs(dim, horizon)
            cells.append(beside(old, new, work, 1e6))
        label = ", ".join([f"d = {dim}", *kind])
        print(f"| {label} | {horizon:,} |", " | ".join(cells), "|", flush=True)


def beside(old: Any, new: Any, work: tuple[Any, ...], unit: float) -> str:
    ours = unit * new.call(*work)
    text = f"{ours:.3g}" if ours < 100 else f"{ours:,.0f}"
    if old:
        was = unit * old.call(*work)
        text += f" (old {was:,.1f}: {was / ours:.2f} times)"
    return text


def flat(_: Any, new: Any) -> None:
    print("| µs a round at T = 10^6 and at 4,000 |", " | ".join(OURS), "|\n|---|--:|--:|")
    for dim in 5, 10, 20:
        cells = []
        for name in OURS:
            before, long, after = (
                1e6 * new.call(round_seconds, name, dim, horizon, "", enough_runs(dim, horizon))
                for horizon in (SHORT, LONG, SHORT)
            )
            short = (before + after) / 2
            cells.append(f"{long:.1f} and {short:.1f}: {long / short:.2f}")
        print(f"| d = {dim} |", " | ".join(cells), "|", flush=True)


def families(_: Any, new: Any) -> None:
    print("| µs a round, S = 3 |", " | ".join(FAMILIES), "|\n|---|" + "--:|" * len(FAMILIES))
    for dim in 2, 10:
        for name in OURS:
            works = [
                (round_seconds, name, dim, SHORT, k, enough_runs(dim, SHORT)) for k in FAMILIES
            ]
            cells = (beside(None, new, work, 1e6) for work in works)
            print(f"| {name}, d = {dim} |", " | ".join(cells), "|", flush=True)


def with_intercept(rng: np.random.Generator, count: int, dim: int) -> np.ndarray:
    return np.column_stack([np.ones(count), rng.normal(size=(count, dim - 1)) / np.sqrt(dim - 1)])


@cache
def trained(rows: int, dim: int) -> tuple[Any, np.ndarray]:
    """A policy that has seen `rows` rows with an intercept of -3.5, and the true parameter."""
    import anyglm as ag

    rng = np.random.default_rng(0)
    effects = rng.normal(size=dim - 1)
    theta = np.r_[-3.5, 2 * effects / np.linalg.norm(effects)]
    X = with_intercept(rng, rows, dim)
    policy = ag.OFUMix(ag.Bernoulli(), ag.Ball(dim, 6.0))
    policy.update(X, 1.0 * (rng.logistic(size=rows) < X @ theta))
    return policy, theta


def request_seconds(question: str, rows: int, dim: int, count: int, requests: range) -> float:
    """Each request brings fresh candidates, and is followed by one new row."""
    policy, theta = trained(rows, dim)
    ask: Callable[[np.ndarray], object] = {
        "select": policy.select,
        "the top ten": lambda arms: policy.select_top(arms, 10),
        "scores": policy.scores,
    }[question]
    seconds = 0.0
    for request in requests:
        rng = np.random.default_rng([1, request])
        arms = with_intercept(rng, count, dim)
        start = time.thread_time()
        ask(arms)
        seconds += time.thread_time() - start
        policy.update(arms[0], float(rng.logistic() < arms[0] @ theta))
    return seconds / len(requests)


def candidates(old: Any, new: Any) -> None:
    print("| OFUMix, d = 30, 100,000 rows, 1,000 candidates | ms |\n|---|--:|")
    for label, question, requests in [
        ("select, the first 20 requests", "select", range(20)),
        ("select, the next 50", "select", range(20, 70)),
        ("the top ten", "the top ten", range(70, 75)),
        ("scores", "scores", range(75, 76)),
    ]:
        work = request_seconds, question, 100_000, 30, 1000, requests
        print(f"| {label} | {beside(old, new, work, 1e3)} |", flush=True)


def main() -> None:
    sys.path.append(str(Path(__file__).parents[1]))
    from builds import Build

    tables = {each.__name__: each for each in (rounds, flat, families, candidates)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--old", help="also time this build")
    parser.add_argument("--new", help="in place of the working tree")
    parser.add_argument("--only", nargs="+", choices=list(tables), default=list(tables))
    args = parser.parse_args()
    with Build(args.new) as new:
        for name in args.only:
            if args.old:
                with Build(args.old) as old:
                    tables[name](old, new)
            else:
                tables[name](None, new)
            print()


if __name__ == "__main__":
    main()
