"""The three uses of the betting bound. See docs/benchmarks/inference.md.

python bench/statistics/one_effect.py validity | widths | stopping | speed [--runs N]

`stopping` also measures savvi and gbstats if they are installed. They pin different NumPys, but
work together after `pip install savvi pydantic && pip install --no-deps gbstats`.
"""

import argparse
import importlib.util
import sys
import time
from pathlib import Path

import anyglm as ag
import numpy as np
from threadpoolctl import threadpool_limits

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests"))
from betting import scenarios  # noqa: E402

DELTA, CUT = 0.05, 0.9


def validity(runs: int) -> None:
    cases = {
        f"FocusedInterval, {name}, {design}": (scenarios.focused_miss, family, policy)
        for name, family in scenarios.FAMILIES.items()
        for design, policy in scenarios.DESIGNS.items()
    }
    for effect in ("difference", "lift"):
        for lift in (0.0, 0.2):
            cases[f"Experiment, {effect}, lift {lift}"] = (scenarios.experiment_miss, lift, effect)
    cases["policy_value"] = (scenarios.policy_value_miss,)
    print(f"ever wrong in {runs} runs, at delta = {DELTA} and with the threshold cut to {CUT}'s")
    for name, (scenario, *settings) in cases.items():
        (rate,) = scenarios.miss_rates(scenario, runs, [DELTA], *settings)
        (cut,) = scenarios.miss_rates(scenario, runs // 5, [CUT], *settings)
        print(f"{name:40}{rate:8.2%}{cut:8.1%}", flush=True)


def thompson_log(seed: int, fixed: bool):
    family, dim, rng = ag.Bernoulli(), 10, np.random.default_rng(seed)
    arms = rng.normal(size=(6, dim))
    arms /= np.linalg.norm(arms, axis=1, keepdims=True)
    bandit = ag.Bandit(family, ag.RandomDirection(dim, 2.0), arms if fixed else ag.RandomArms(10))
    policy = ag.baselines.Thompson(family, ag.Ball(dim, 6.0))
    run = ag.simulate(policy, bandit, 30_000, seed=seed)
    return family, run.features, run.rewards, arms[0] - arms[1] if fixed else np.eye(dim)[1]


def widths(runs: int) -> None:
    def randomised(family, dim, rows, intercept):
        def make(seed):
            X, r, _ = scenarios.treatment_beside_covariates(family, dim, rows, intercept, seed)
            return family, X, r, np.eye(dim)[1]

        return f"{type(family).__name__}, d = {dim}, {rows:,} rows, intercept {intercept}", make

    logistic = ag.Bernoulli()
    designs = [
        randomised(logistic, 2, 100_000, -3),
        randomised(logistic, 7, 10_000, -1.7),
        randomised(logistic, 20, 50_000, -1.7),
        randomised(logistic, 20, 50_000, -4.5),
        randomised(logistic, 50, 100_000, -1),
        randomised(logistic, 20, 1_000, -1.7),
        randomised(ag.Poisson(), 10, 20_000, 0.5),
        randomised(ag.Gaussian(), 50, 10_000, 0),
        ("Thompson's log, fresh arms, d = 10", lambda seed: thompson_log(seed, False)),
        ("Thompson's log, 6 fixed arms, d = 10", lambda seed: thompson_log(seed, True)),
    ]
    print(f"over Wald's, {runs} seeds: joint; focused, its worst; its worst over the joint's")
    for name, make in designs:
        found = []
        for seed in range(runs):
            family, X, r, contrast = make(seed)
            space = ag.Ball(X.shape[1], 6.0)
            joint, focus = ag.MixtureSet(family, space), ag.FocusedInterval(family, space, contrast)
            joint.update(X, r), focus.update(X, r)
            both = joint.upper(contrast) - joint.lower(contrast), np.ptp(focus.interval())
            found.append(np.array(both) / scenarios.wald_width(family, X, r, contrast))
        joint, focus = np.array(found).T
        figures = np.median(joint), np.median(focus), focus.max(), (focus / joint).max()
        print(f"{name:52}" + "".join(f"{figure:7.2f}" for figure in figures), flush=True)


def savvi_day(clicks, users=2000):
    """Its test of conversions: given a click, either arm is equally likely under the null."""
    from savvi.multinomial import Multinomial

    test = Multinomial(DELTA, np.array([0.5, 0.5]))
    for day, counts in enumerate(clicks, 1):
        test.update(counts)
        if test.calculate_p_value() <= DELTA:
            return day
    return np.inf


def growthbook_day(clicks, users=2000, **tuning):
    from gbstats.frequentist.tests import SequentialConfig, SequentialTwoSidedTTest
    from gbstats.models.statistics import ProportionStatistic

    for day, totals in enumerate(clicks.cumsum(axis=0), 1):
        arms = [ProportionStatistic(n=day * users, sum=float(total)) for total in totals]
        test = SequentialTwoSidedTTest(*arms, SequentialConfig(alpha=DELTA, **tuning))
        if test.compute_result().ci[0] > 0:
            return day
    return np.inf


def stopping(runs: int) -> None:
    methods = {"Experiment": scenarios.stopping_day}
    if importlib.util.find_spec("savvi"):
        methods["savvi"] = savvi_day
    if importlib.util.find_spec("gbstats"):
        methods["gbstats"] = growthbook_day
        methods["gbstats, tuned to 70,000 users"] = lambda clicks: growthbook_day(
            clicks, sequential_tuning_parameter=70_000
        )
    clicks = scenarios.daily_clicks(runs, days=45)
    print(f"users an arm at the stop, {runs} runs: median, 80th percentile, share by 38,000")
    for name, method in methods.items():
        users = 2000 * np.minimum([method(run) for run in clicks], clicks.shape[1])
        median, most = np.percentile(users, [50, 80])
        print(f"{name:34}{median:10,.0f}{most:10,.0f}{np.mean(users <= 38_000):8.0%}", flush=True)
    ratios = [scenarios.narrowing_by_a_covariate(seed) for seed in range(20)]
    print(
        f"width with a covariate over without: {np.median(ratios):.3f}, at most {max(ratios):.3f}"
    )


def seconds(work, *arguments) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def speed(runs: int) -> None:
    family, space, contrast = ag.Bernoulli(), ag.Ball(20, 6.0), np.eye(20)[1]

    def joint(X, r):
        fit = ag.MixtureSet(family, space)
        fit.update(X, r)
        return fit.lower(contrast), fit.upper(contrast)

    def focused(X, r):
        fit = ag.FocusedInterval(family, space, contrast)
        fit.update(X, r)
        return fit.interval()

    print(f"one interval from rows of 20 columns, least of {runs}: joint s, focused s, their ratio")
    ours = []
    for rows in (10**5, 10**6):
        X, r, _ = scenarios.treatment_beside_covariates(family, 20, rows, -1.7, seed=0)
        times = np.min([[seconds(f, X, r) for f in (joint, focused)] for _ in range(runs)], axis=0)
        print(f"{rows:>12,}{times[0]:8.2f}{times[1]:8.2f}{times[1] / times[0]:8.2f}", flush=True)
        ours.append(times[1])
    print(f"ten times the rows take {ours[1] / ours[0]:.1f} times as long")

    def looks(test, day):
        for _ in range(100):
            test.update(day, trials="views").difference("B"), test.lift("B")

    print("Experiment, a day of 4,000 users and a look: users before, ms")
    day = {"variant": ["A", "B"], "views": 2000, "clicks": [100, 110]}
    for before in (10**3, 10**6, 10**9):
        earlier = day | {"views": before // 2, "clicks": [before // 40] * 2}
        tests = [scenarios.new_experiment().update(earlier, trials="views") for _ in range(runs)]
        print(f"{before:>14,}{10 * min(seconds(looks, test, day) for test in tests):8.2f}")


def main() -> None:
    studies = {
        "validity": (validity, 2000),
        "widths": (widths, 5),
        "stopping": (stopping, 1000),
        "speed": (speed, 3),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=list(studies))
    parser.add_argument("--runs", type=int)
    args = parser.parse_args()
    study, runs = studies[args.study]
    with threadpool_limits(1):
        study(args.runs or runs)


if __name__ == "__main__":
    main()
