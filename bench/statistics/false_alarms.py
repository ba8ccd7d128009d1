"""False alarms and power on data that ordinary models get wrong. See docs/benchmarks.md.

python bench/statistics/false_alarms.py [--runs 1000] [--only WORD]
"""

import argparse
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import anyglm as ag
import numpy as np

LOOKS = 14
ARMS = np.array(["A", "B"])
SHAPE = 20.0  # a day's rate varies by 22%

Days = Callable[[np.random.Generator, float], Iterator[dict[str, Any]]]


def revenue(rng: np.random.Generator, lift: float) -> Iterator[dict[str, Any]]:
    """Daily totals over about 1,000 visitors an arm, of whom 5% spend a lognormal amount."""
    for _ in range(LOOKS):
        visitors = rng.integers(800, 1200, 2)
        totals = [rng.lognormal(3.5, 1.2, rng.binomial(count, 0.05)).sum() for count in visitors]
        yield {"arm": ARMS, "y": np.multiply(totals, [1, lift]), "visitors": visitors}


def visits(rng: np.random.Generator, lift: float) -> Iterator[dict[str, Any]]:
    """400 users with their own habits come back about ten times in all."""
    habit = rng.beta(0.3, 0.7, 400) * np.minimum(1, np.tile([1 / lift, 1], 200))
    for _ in range(LOOKS):
        user = np.repeat(np.arange(400), rng.poisson(10 / LOOKS, 400))
        yield {"arm": ARMS[user % 2], "y": rng.binomial(1, habit[user]), "user": user}


def counts(rng: np.random.Generator, lift: float) -> Iterator[dict[str, Any]]:
    """One count near 500 for each arm and day, with 26 times the variance of a Poisson count."""
    for _ in range(LOOKS):
        yield {"arm": ARMS, "y": rng.poisson(rng.gamma(SHAPE, np.array([1, lift]) * 500 / SHAPE))}


class Case(NamedTuple):
    days: Days
    family: ag.Family
    columns: dict[str, str]
    methods: tuple[str, ...]
    lift: float


BOTH = ("exact", "asymptotic")
CASES = {
    "revenue, sigma unknown": Case(revenue, ag.Gaussian(None), {"exposure": "visitors"}, BOTH, 1.6),
    "visits, clustered": Case(visits, ag.Bernoulli(), {"cluster": "user"}, ("asymptotic",), 1.6),
    "visits, not clustered": Case(visits, ag.Bernoulli(), {}, BOTH, 1.6),
    "counts, negative binomial": Case(counts, ag.NegativeBinomial(SHAPE), {}, BOTH, 1.6),
    "counts, Poisson": Case(counts, ag.Poisson(), {}, BOTH, 1.6),
}


def alarms(case: Case, runs: int, lift: float = 1.0) -> Counter[tuple[str, str]]:
    """Runs with a significant look, by method: "any", and "plain" for one with no `rests_on`."""
    found: Counter[tuple[str, str]] = Counter()
    for seed in range(runs):
        model = ag.AnytimeGLM("y ~ arm", case.family, bound=20, levels={"arm": ARMS})
        seen = set()
        for day in case.days(np.random.default_rng(seed), lift):
            model.update(day, **case.columns)
            for method in case.methods:
                result = model.contrast("B", "A", method=method)
                if result.significant:
                    seen |= {(method, "any"), (method, "plain" if not result.rests_on else "any")}
        found.update(seen)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="A/A runs; a tenth as many A/B")
    parser.add_argument("--only", default="", help="the cases whose name holds this word")
    args = parser.parse_args()
    warnings.simplefilter("ignore", ag.GuaranteeWarning)  # a verdict carries its doubts
    print(f"{'case':26}{'method':12}{'false alarms':>14}{'no rests_on':>14}{'lift found':>14}")
    for name, case in CASES.items():
        if args.only not in name:
            continue
        trials = max(args.runs // 10, 1)
        false, true = alarms(case, args.runs), alarms(case, trials, case.lift)
        for method in case.methods:
            shares = [false[method, kind] / args.runs for kind in ("any", "plain")]
            shares.append(true[method, "any"] / trials)
            print(
                f"{name:26}{method:12}" + "".join(f"{share:14.1%}" for share in shares), flush=True
            )


if __name__ == "__main__":
    main()
