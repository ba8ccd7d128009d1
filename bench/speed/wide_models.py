"""The cost of wide models: mixture refits, large d and sparse rows. It needs SciPy and statsmodels.

python bench/speed/wide_models.py [--old COMMIT_OR_FOLDER] [--new FOLDER] [--only TABLE ...]
"""

import argparse
import resource
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np


def timed(work: Callable[[], object]) -> float:
    start = time.thread_time()
    work()
    return time.thread_time() - start


def logistic_rows(rows: int, dim: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, dim)) / np.sqrt(dim)
    return X, 1.0 * (rng.logistic(size=rows) < X @ rng.normal(size=dim))


def one_batch(rows: int, dim: int) -> tuple[float, float, float]:
    """Seconds for the mixture's threshold and for one MLE, and the squared radius."""
    import anyglm as ag

    X, r = logistic_rows(rows, dim)
    space = ag.Ball(dim, 2 * np.sqrt(dim))
    mixture, plain = (
        kind(ag.Bernoulli(), space) for kind in (ag.MixtureSet, ag.LikelihoodRatioSet)
    )
    threshold = timed(lambda: (mixture.update(X, r), mixture.loss(np.zeros(dim))))
    return threshold, timed(lambda: (plain.update(X, r), plain.mle)), mixture.squared_radius


def upkeep(rows: int, dim: int) -> float:
    """Seconds a row that the mixture's threshold adds to rounds whose choice is free."""
    import anyglm as ag

    arms = ag.RandomArms(1)
    bandit = ag.Bandit(ag.Bernoulli(), ag.RandomDirection(dim, 5.0), arms)
    run = ag.simulate(ag.baselines.Uniform(bandit.family, ag.Ball(dim, 6.0)), bandit, rows, 0)
    cs, origin = ag.MixtureSet(bandit.family, ag.Ball(dim, 6.0)), np.empty((0, dim))
    cuts = np.unique(np.geomspace(1, rows, 1500).astype(int))

    def feed() -> None:
        for start, stop in zip([0, *cuts], cuts, strict=False):
            cs.update(run.features[start:stop], run.rewards[start:stop])
            cs.loss(origin)

    return timed(feed) / rows


def preference_pairs() -> float:
    import anyglm as ag

    rng = np.random.default_rng(0)
    items = rng.normal(size=(200, 768)) / np.sqrt(768)
    X = items[rng.integers(200, size=500)] - items[rng.integers(200, size=500)]
    won = 1.0 * (rng.logistic(size=500) < X @ rng.normal(size=768) / 6)
    cs = ag.MixtureSet(ag.Bernoulli(), ag.Ball(768, 10.0))
    return timed(lambda: (cs.update(X, won), ag.preferences.next_pairs(cs, items, 10)))


def factor_frame(rows: int, levels: int) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(0)
    shop, x = rng.integers(levels, size=rows), rng.normal(size=rows)
    z = 0.5 * rng.normal(size=levels)[shop] + 0.5 * x - 0.3
    return {"y": 1.0 * (rng.logistic(size=rows) < z), "x": x, "shop": shop}


def factor_model(levels: int) -> Any:
    import anyglm as ag

    declared = {"shop": list(range(levels))}
    return ag.AnytimeGLM("y ~ x + C(shop)", ag.Bernoulli(), bound=2 * levels**0.5, levels=declared)


def factor_fit(rows: int, levels: int) -> float:
    """Seconds from the table to one contrast, with its p-value."""
    warnings.simplefilter("ignore")
    frame = factor_frame(rows, levels)
    factor_model(2)  # the imports
    return timed(lambda: factor_model(levels).update(frame).contrast({"shop": 2}, {"shop": 1}))


def factor_memory(rows: int, levels: int) -> float:
    """The megabytes by which that raises the peak of a fresh process."""
    factor_fit(100, 3)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    factor_fit(rows, levels)
    return (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024


def statsmodels_fit(rows: int, levels: int) -> float:
    import pandas as pd
    import statsmodels.api as sm

    warnings.simplefilter("ignore")
    frame = pd.DataFrame(factor_frame(rows, levels))

    def fit() -> object:
        result = sm.GLM.from_formula("y ~ x + C(shop)", frame, family=sm.families.Binomial()).fit()
        return result.t_test("C(shop)[T.2] - C(shop)[T.1]")

    return timed(fit)


def batches(old: Any, new: Any) -> None:
    print("| one batch | threshold, ms | in MLEs | old, ms | squared radius / old |")
    print("|---|--:|--:|--:|--:|")
    for rows, dim in (100_000, 10), (10**6, 10), (20_000, 100), (200_000, 100), (5000, 400):
        (ours, mle, radius), was = (each.call(one_batch, rows, dim) for each in (new, old))
        figures = (
            f"{1e3 * ours:.0f} | {ours / mle:.1f} | {1e3 * was[0]:.0f} | {radius / was[2]:.3f}"
        )
        print(f"| {rows:,} rows, d = {dim} | {figures} |")


def streams(old: Any, new: Any) -> None:
    print("| the threshold's upkeep | µs a row | old |\n|---|--:|--:|")
    for rows, dim in (10**6, 5), (10**6, 10), (40_000, 20), (10_000, 50), (10_000, 100):
        ours, was = (1e6 * each.call(upkeep, rows, dim) for each in (new, old))
        print(f"| {rows:,} rows, d = {dim} | {ours:.2f} | {was:.2f} |")


def preferences(old: Any, new: Any) -> None:
    ours, was = (each.call(preference_pairs) for each in (new, old))
    print(
        f"ten pairs at d = 768, after 500 rows: {ours:.2f} s; old {was:.1f} s ({was / ours:.0f}x)"
    )


def factors(_: Any, new: Any) -> None:
    print("| 20,000 rows, fit and one contrast | s | statsmodels | ratio |\n|---|--:|--:|--:|")
    for levels in 300, 1000:
        ours, theirs = (new.call(each, 20_000, levels) for each in (factor_fit, statsmodels_fit))
        print(f"| {levels:,} levels | {ours:.2f} | {theirs:.1f} | {ours / theirs:.3f} |")


def main() -> None:
    sys.path.append(str(Path(__file__).parents[1]))
    from builds import Build

    tables = {each.__name__: each for each in (batches, streams, preferences, factors)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--old", default="a190c80")
    parser.add_argument("--new")
    parser.add_argument("--only", nargs="+", choices=[*tables, "memory"])
    args = parser.parse_args()
    for name in args.only or [*tables, "memory"]:
        if name in tables:
            with Build(args.old) as old, Build(args.new) as new:
                tables[name](old, new)
        else:
            print("| 300 levels | peak MB | the dense rows alone |\n|---|--:|--:|")
            for rows in 20_000, 200_000, 2_000_000:
                with Build(args.new) as new:
                    peak = new.call(factor_memory, rows, 300)
                print(f"| {rows:,} rows | {peak:.0f} | {rows * 301 * 8 / 2**20:,.0f} |")
        print(flush=True)


if __name__ == "__main__":
    main()
