"""Compare policies on the paper's benchmark, or on a variant of it."""

import argparse
import dataclasses
from typing import Any

from anyglm import plot
from anyglm.cli import _running, _verdicts
from anyglm.cli._benchmark import Benchmark, policy_names
from anyglm.cli._flags import add_family_arguments, chosen_family
from anyglm.studies import Study, compare

_DEFAULT_POLICIES = ("OFUGLB", "OFUGLB-e", "OFUMix", "SievedMix")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    bandit = parser.add_argument_group("bandit")
    add_family_arguments(bandit, "bernoulli")
    bandit.add_argument(
        "-d", "--dim", type=int, default=2, help="of theta and the arms (default 2)"
    )
    bandit.add_argument("--arms", type=int, default=10, help="fresh arms a round (default 10)")
    bandit.add_argument(
        "-S",
        "--radius",
        "--bound",
        type=float,
        default=6.0,
        metavar="S",
        help="the bound on theta's norm that the policies know (default 6)",
    )
    bandit.add_argument("--norm", type=float, help="theta's norm (default S - 1, at least S / 2)")
    bandit.add_argument("-T", "--horizon", type=int, default=10_000, help="rounds (default 10000)")
    bandit.add_argument("--delta", type=float, default=0.05, help="chance of error (default 0.05)")
    _running.add_study_arguments(parser, " ".join(_DEFAULT_POLICIES))
    report = parser.add_argument_group("report")
    report.add_argument("--plot", metavar="FILE", help="draw the regret to a PNG, PDF or SVG")
    report.add_argument("--csv", metavar="FILE", help="write every run's regret curve")
    report.add_argument("--json", action="store_true", help="print one JSON object, not the table")


def run(args: argparse.Namespace) -> int:
    benchmark = Benchmark(
        chosen_family(args),
        args.radius,
        args.dim,
        args.arms,
        args.horizon,
        args.delta,
        args.norm,
        args.lipschitz,
    )
    policies = benchmark.policies(policy_names(args.policies or _DEFAULT_POLICIES))
    if args.plot is not None:
        _running.check_picture(args.plot)
    if args.csv is not None:
        _running.check_writable("--csv", args.csv)

    study = compare(
        policies,
        benchmark.bandit(),
        args.horizon,
        args.repeats,
        args.seed,
        n_jobs=args.jobs,
        checkpoint=args.checkpoint,
    )
    if args.json:
        _verdicts.print_json(_report(study))
    else:
        print(benchmark.describe())
        print(
            f"S = {args.radius:g}, |theta| = {benchmark.theta_norm:g}, seed {args.seed}, ", end=""
        )
        print(str(study).replace("\n", "\n\n", 1))
    if args.csv is not None:
        study.to_csv(args.csv)
    if args.plot is not None and study.summary().best is not None:
        figure = _running.new_figure(6.4, 4.0)
        title = f"{type(benchmark.family).__name__}, $d = {args.dim}$, $S = {args.radius:g}$"
        plot.regret(study, figure.add_subplot()).set_title(title)
        _running.save_figure(figure, args.plot)
    return 1 if study.failures else 0


def _report(study: Study) -> dict[str, Any]:
    summary = study.summary()
    return {
        "policies": {name: dataclasses.asdict(row) for name, row in summary.items()},
        "best": summary.best,
        "failures": [str(failure) for failure in study.failures],
        "settings": study.settings,
    }
