"""The samples that it takes to name the best arm, as the tables of docs/benchmarks/policies.md.

python bench/statistics/best_arm.py [--only angle votes actions growth] [--votes FILE]
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import anyglm as ag
import numpy as np
from anyglm import preferences
from scipy.special import expit, xlogy

BERNOULLI, DELTA = ag.Bernoulli(), 0.05
# A rule is asked again once the samples have grown by this share, so a count is that much too high
# at most. Every method gets the same.
GROWTH = 0.01

Result = tuple[int, bool]  # the samples, and whether the winner was wrong


def step(samples: int) -> int:
    return max(1, int(GROWTH * samples))


def draw(family: ag.Family, rng: np.random.Generator, z: Any, count: Any) -> Any:
    if family == BERNOULLI:
        return rng.binomial(count, expit(z))
    return rng.normal(z * count, np.sqrt(count))


def repeat(run: Callable[[np.random.Generator], Result], runs: int) -> np.ndarray:
    return np.array([run(np.random.default_rng([2024, each])) for each in range(runs)])


def cell(results: np.ndarray) -> str:
    samples = results[:, 0]
    error = samples.std(ddof=1) / len(samples) ** 0.5
    return f"{samples.mean():,.0f} ± {error:,.0f} ({results[:, 1].sum()})"


def ratio(first: np.ndarray, second: np.ndarray) -> str:
    return f"{first[:, 0].mean() / second[:, 0].mean():.2f}"


def row(*cells: Any) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*titles: str) -> None:
    print()
    row(*titles)
    print("|---|" + "--:|" * (len(titles) - 1))


def close_arm(kind: type, family: ag.Family, adaptive: bool, rng: np.random.Generator) -> Result:
    arms = np.vstack([np.eye(5), [np.cos(0.1), np.sin(0.1), 0, 0, 0]])
    search, z, samples = ag.BestArmSearch(kind(family, ag.Ball(5, 3.0), DELTA)), 2 * arms[:, 0], 0
    while (found := search.winner(arms)) is None:
        played = [search.select(arms)] if adaptive else range(6)
        count = max(1, step(samples) // len(played))
        search.update(arms[played], draw(family, rng, z[played], count), exposure=count)
        samples += count * len(played)
    return samples, found != 0


def angle(runs: int) -> None:
    header("rewards", "set", "BestArmSearch", "round robin", "ratio")
    for family in (ag.Gaussian(), BERNOULLI):
        for kind in (ag.MixtureSet, ag.LikelihoodRatioSet, ag.EllipsoidalSet):
            ours, turns = (repeat(partial(close_arm, kind, family, a), runs) for a in (True, False))
            row(type(family).__name__, kind.__name__, cell(ours), cell(turns), ratio(ours, turns))


def fitted_strengths(path: str) -> np.ndarray:
    """Of every model, the strongest first."""
    table = ag.read_table(path, ["left", "right", "winner"])
    names = sorted({*table["left"], *table["right"]})
    cs = ag.MixtureSet(BERNOULLI, ag.Ball(len(names), 30.0))
    wins = preferences.outcomes(table["winner"], first="left", second="right")
    cs.update(preferences.pair_features(names, table["left"], table["right"]), wins)
    return np.sort(cs.mle)[::-1]


def ask(strengths: np.ndarray, goal: Any, rng: np.random.Generator) -> Result:
    items, cs, samples = np.eye(10), ag.MixtureSet(BERNOULLI, ag.Ball(10, 3.0), DELTA), 0
    first, second = np.triu_indices(10, k=1)
    while (found := preferences.winner(cs, items)) is None:
        if goal is None:
            X, counts = items[first] - items[second], rng.multinomial(step(samples), [1 / 45] * 45)
        else:
            X = preferences.pair_features(items, *preferences.next_pair(cs, items, goal=goal))[None]
            counts = np.array([step(samples)])
        cs.update(X, draw(BERNOULLI, rng, X @ strengths, counts), exposure=counts)
        samples += counts.sum()
    return samples, found != 0


def votes(runs: int, path: str) -> None:
    strengths = fitted_strengths(path)
    header("ten models", "lead", 'goal="best"', 'goal="all"', "random pairs", "ratio")
    for name, ten in (("the best ten", strengths[:10]), ("every sixth", strengths[::6])):
        best, every, chance = (repeat(partial(ask, ten, g), runs) for g in ("best", "all", None))
        row(name, f"{ten[0] - ten[1]:.2f}", *map(cell, (best, every, chance)), ratio(best, chance))


def chernoff_winner(wins: np.ndarray, each: int) -> int | None:
    """Garivier and Kaufmann's rule (COLT 2016) for equal counts, where the runner-up is closest."""

    def fit(rate: float) -> float:
        return each * (xlogy(rate, rate) + xlogy(1 - rate, 1 - rate))

    second, first = np.sort(wins / each)[-2:]
    evidence = fit(first) + fit(second) - 2 * fit((first + second) / 2)
    threshold = np.log(2 * each * len(wins) * (len(wins) - 1) / DELTA)
    return int(wins.argmax()) if evidence > threshold else None


def independent(count: int, rule: str, rng: np.random.Generator) -> Result:
    """The two rules that take turns meet the same rewards."""
    search = ag.BestArmSearch(ag.PerAction(ag.SievedMix(BERNOULLI, ag.Ball(1, 3.0), DELTA), count))
    rates, wins, samples, found = np.r_[[0.4] * (count - 1), 0.5], np.zeros(count), 0, None
    while found is None:
        each = step(samples // count)
        played = [search.select([1.0])] if rule == "search" else np.arange(count)
        each *= 5 if rule == "search" else 1
        rewards = rng.binomial(each, rates[played])
        wins[played] += rewards
        samples += each * len(played)
        if rule == "Chernoff":
            found = chernoff_winner(wins, samples // count)
        else:
            search.update(np.ones((len(played), 1)), rewards, exposure=each, action=played)
            found = search.winner([1.0])
    return samples, found != count - 1


def actions(runs: int) -> None:
    header("K", "round robin, PerAction", "round robin, Chernoff", "ratio", "BestArmSearch")
    for count in (5, 20, 50):
        turns, chernoff, ours = (
            repeat(partial(independent, count, rule), runs)
            for rule in ("turns", "Chernoff", "search")
        )
        row(count, cell(turns), cell(chernoff), ratio(turns, chernoff), cell(ours))


def growth() -> None:
    """Fresh arms, so that no rows repeat and the search never settles."""
    search = ag.BestArmSearch(ag.MixtureSet(BERNOULLI, ag.Ball(5, 4.0)))
    bandit = ag.Bandit(BERNOULLI, ag.RandomDirection(5, 3.0), ag.RandomArms(10))
    short, long = (
        sum(ag.simulate(search, bandit, rounds, seed, progress=False).seconds for seed in range(3))
        for rounds in (2_000, 20_000)
    )
    print(
        f"\n20,000 rounds take {long / short:.1f} times as long as 2,000: {long / 0.06:.0f} µs each"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=["angle", "votes", "actions", "growth"])
    parser.add_argument("--votes", metavar="FILE", help="LLMFAO's crowd comparisons")
    parser.add_argument("--runs", type=int, default=20)
    arguments = parser.parse_args()
    wanted = arguments.only or ["angle", "actions", "growth", *["votes"] * bool(arguments.votes)]
    if "votes" in wanted and not arguments.votes:
        parser.error("the table of votes needs --votes FILE")
    print("Mean samples ± their standard error (runs with a wrong winner)")
    if "angle" in wanted:
        angle(arguments.runs)
    if "actions" in wanted:
        actions(arguments.runs)
    if "growth" in wanted:
        growth()
    if "votes" in wanted:
        votes(arguments.runs, arguments.votes)


if __name__ == "__main__":
    main()
