"""Figure 1 of Lee, Yun and Jun as a table and a picture, and its like for other benchmarks."""

import argparse
import dataclasses
import importlib.util
import warnings
from pathlib import Path

import numpy as np

from anyglm._base.errors import GuaranteeWarning
from anyglm._base.text import align, counted, printable
from anyglm.cli import _running
from anyglm.cli._benchmark import Benchmark, policy_names
from anyglm.cli._figure import Column, draw_figure
from anyglm.families.canonical import Bernoulli, Gaussian, Poisson
from anyglm.studies import compare
from anyglm.studies.summary import figure, mean_and_error, percentage

_DEFAULT_PICTURE = "figure1.png"
_OURS = ("OFUGLB", "OFUGLB-e", "OFUMix", "SievedMix")
_LOGISTIC = (
    *_OURS,
    "OFULog+",
    "EMK",
    "EMK-bias",
    "ECOLog-published",
    "RS-GLinCB-tuned",
    "Thompson",
)
# For each flag, its benchmarks (one a column) and its policies.
_SUITES = {
    "paper": ([Benchmark(Bernoulli(), S) for S in (4, 6, 8, 10)], _LOGISTIC),
    "poisson": (
        [Benchmark(Poisson(), S) for S in (2, 3, 4, 5)],
        (*_OURS, "EMK", "GLB-OMD-tuned", "Thompson"),
    ),
    "gaussian": (
        [Benchmark(Gaussian(), S) for S in (4, 6, 8, 10)],
        (*_OURS, "EMK", "OFUL", "GLM-UCB", "Thompson"),
    ),
    "d10": ([Benchmark(Bernoulli(), 6, dim=10, arms=20, horizon=4000)], _LOGISTIC),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    more = parser.add_argument_group("more benchmarks, each with its own table and picture")
    more.add_argument("--poisson", action="store_true", help="counts, with S = 2, 3, 4 and 5")
    more.add_argument("--gaussian", action="store_true", help="real rewards, with sigma = 1")
    more.add_argument("--d10", action="store_true", help="d = 10, 20 arms, S = 6 and 4,000 rounds")
    _running.add_study_arguments(parser, "the paper's, with OFUMix, SievedMix and Thompson")
    parser.add_argument("-T", "--horizon", type=int, help="rounds (default: each benchmark's own)")
    picture = parser.add_mutually_exclusive_group()
    picture.add_argument(
        "--plot", metavar="FILE", help=f"a PNG, PDF or SVG (default {_DEFAULT_PICTURE})"
    )
    picture.add_argument("--no-plot", action="store_true", help="print the tables only")


def run(args: argparse.Namespace) -> int:
    plans = {name: _plan(name, args) for name in _SUITES if name == "paper" or vars(args)[name]}
    picture = _picture_path(args)
    status = 0
    for suite, plan in plans.items():
        with warnings.catch_warnings():
            # The model is right, so a set empties only by its chance of delta; coverage counts it.
            warnings.simplefilter("ignore", GuaranteeWarning)
            columns = [_play(suite, benchmark, policies, args) for benchmark, policies in plan]
            if suite != "paper":
                print()
            print(_table(columns, args.seed), flush=True)
            if picture is not None:
                path = picture if suite == "paper" else picture.with_stem(f"{picture.stem}-{suite}")
                _running.save_figure(draw_figure(columns), path)
                print(f"\nThe picture is in {printable(str(path))}")
        status |= any(column.study.failures for column in columns)
    return status


def _plan(suite: str, args: argparse.Namespace) -> list[tuple[Benchmark, dict[str, object]]]:
    benchmarks, usual = _SUITES[suite]
    names = policy_names(args.policies or usual)
    plan = []
    for benchmark in benchmarks:
        if isinstance(benchmark.family, Bernoulli):
            benchmark = dataclasses.replace(benchmark, lipschitz=args.lipschitz)
        if args.horizon is not None:
            benchmark = dataclasses.replace(benchmark, horizon=args.horizon)
        plan.append((benchmark, benchmark.policies(names)))
    return plan


def _picture_path(args: argparse.Namespace) -> Path | None:
    if args.no_plot:
        return None
    if args.plot is None and importlib.util.find_spec("matplotlib") is None:
        warnings.warn(
            "the picture needs matplotlib, from anyglm's 'plot' extra; only the table is made",
            stacklevel=1,
        )
        return None
    path = _DEFAULT_PICTURE if args.plot is None else args.plot
    _running.check_picture(path)
    return Path(path)


def _play(
    suite: str, benchmark: Benchmark, policies: dict[str, object], args: argparse.Namespace
) -> Column:
    folder = args.checkpoint and Path(args.checkpoint, f"{suite}-S{benchmark.radius:g}")
    study = compare(
        policies,
        benchmark.bandit(),
        benchmark.horizon,
        args.repeats,
        args.seed,
        n_jobs=args.jobs,
        checkpoint=folder or None,
    )
    return Column(benchmark, policies, study)


def _table(columns: list[Column], seed: int) -> str:
    first = columns[0]
    summaries = [column.study.summary() for column in columns]
    rows = [["policy", *(f"S = {c.benchmark.radius:g}" for c in columns), "coverage", "us/round"]]
    for name in first.study.names:
        figures = [summary[name] for summary in summaries]
        coverage, _ = mean_and_error(np.concatenate([c.study.covered[name] for c in columns]))
        seconds, _ = mean_and_error(np.array([row.seconds_per_round for row in figures]))
        regrets = [f"{figure(row.regret)} ({figure(row.regret_se)})" for row in figures]
        rows.append([name, *regrets, percentage(coverage), figure(1e6 * seconds)])
    return (
        f"{first.benchmark.describe()}\n"
        f"Mean regret (standard error) after {first.study.horizon:,} rounds, |theta| = S - 1, "
        f"{counted(first.study.repeats, 'repeat')}, seed {seed}\n\n{align(rows)}"
    )
