"""Evaluate policies on a CSV or TSV log of uniformly random decisions."""

from __future__ import annotations

import argparse
import json
import math
import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from anyglm._support.messages import quote
from anyglm._support.text import align
from anyglm.cli._benchmark import POLICIES, Benchmark, policy_names
from anyglm.cli._flags import add_family_arguments, add_reading_arguments, chosen_family
from anyglm.cli._logged_arms import LoggedArms
from anyglm.offline import LogError, Replay, replay
from anyglm.tables import read_table
from anyglm.tables.decoding import read_text
from anyglm.tables.errors import TableError
from anyglm.tables.layout import find_layout

if TYPE_CHECKING:
    import pandas as pd

_PROPENSITY_NAMES = ("propensity", "propensity_score", "propensities", "pscore", "action_prob")
_FEW_REWARDS = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", help="a CSV or TSV log with one decision in each row, in order")

    log = parser.add_argument_group("log")
    log.add_argument("--action", required=True, metavar="COLUMN", help="the arm that was shown")
    log.add_argument("--reward", required=True, metavar="COLUMN", help="what it earned")
    log.add_argument(
        "--propensity",
        metavar="COLUMN",
        help=f"the chance of showing it (default: any of {', '.join(_PROPENSITY_NAMES)})",
    )

    features = parser.add_argument_group("features (default: an intercept and one for each arm)")
    features.add_argument("--items", metavar="FILE", help="a table with a row for each action")
    features.add_argument("--features", nargs="+", metavar="COLUMN", help="its columns to use")
    features.add_argument(
        "--context", nargs="+", default=[], metavar="COLUMN", help="log columns to cross them with"
    )

    model = parser.add_argument_group("policies")
    model.add_argument(
        "--policy",
        nargs="+",
        action="extend",
        metavar="NAME",
        help=f"any of {', '.join(POLICIES)}, or all (default OFUMix)",
    )
    add_family_arguments(model, "bernoulli", sigma="the noise's largest size; default 1")
    model.add_argument(
        "--bound",
        required=True,
        type=float,
        metavar="S",
        help="a generous bound on the norm of all coefficients, the intercept included",
    )
    model.add_argument("--delta", type=float, default=0.05, help="chance of error (default 0.05)")
    model.add_argument("--seed", type=int, default=0, help="for randomised policies (default 0)")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> int:
    family, names = chosen_family(args), policy_names(args.policy or ["OFUMix"])
    if not 0 < args.bound < math.inf:
        raise ValueError(f"--bound must be positive and finite, got {args.bound}")
    if (args.items is None) != (args.features is None):
        raise ValueError("--items and --features go together: a table, and its columns to use")
    log, propensity = _read_log(args)
    items = None
    if args.items is not None:
        items = read_table(args.items, [args.action, *args.features], **_reading(args))
    arms = LoggedArms(log, args.action, args.context, items)

    # Some rivals need ||x|| <= 1. Shorter features in a larger ball are the same model.
    setting = Benchmark(
        family,
        radius=args.bound * arms.divisor,
        dim=arms.dim,
        horizon=max(len(log) // arms.count, 1),
        delta=args.delta,
        lipschitz="data",
    )
    results = {}
    for name, policy in setting.policies(names).items():
        try:
            results[name] = replay(
                policy,
                arms,
                arms.actions,
                log[args.reward],
                propensities=None if propensity is None else log[propensity],
                seed=args.seed,
            )
        except LogError as error:
            raise TableError(f"{args.file}: line {log.index[error.row]}: {error.cause}") from None

    report = _report(arms, results, propensity)
    print(json.dumps(report, indent=2, allow_nan=False) if args.json else _table(report))
    for notice in report["warnings"]:
        print(f"anyglm: warning: {notice}", file=sys.stderr)
    return 0


def _reading(args: argparse.Namespace) -> dict[str, Any]:
    return {
        "labels": [args.action],
        "separator": "\t" if args.separator in ("tab", "\\t") else args.separator,
        "decimal": args.decimal,
        "encoding": args.encoding,
    }


def _read_log(args: argparse.Namespace) -> tuple[pd.DataFrame, str | None]:
    """The log, and the name of its column of propensities if it has one."""
    columns, reading = [args.action, args.reward, *args.context], _reading(args)
    roles = [name.casefold() for name in [*columns, args.propensity] if name is not None]
    if repeated := [name for name in roles if roles.count(name) > 1]:
        raise ValueError(f"column {quote(repeated[0])} is named twice; each can have one role")
    propensity = args.propensity or _propensity_column(args.file, columns, reading)
    numbers = [name for name in (args.reward, propensity) if name is not None]
    return read_table(args.file, columns, numbers=numbers, **reading), propensity


def _propensity_column(path: str, columns: list[str], reading: dict[str, Any]) -> str | None:
    try:
        text, _ = read_text(path, reading["encoding"])
        names = find_layout(text, columns, reading["separator"]).names
    except ValueError:
        return None  # read_table says why
    return next((n for n in names if n.casefold().replace(" ", "_") in _PROPENSITY_NAMES), None)


def _report(arms: LoggedArms, results: dict[str, Replay], propensity: str | None) -> dict[str, Any]:
    def estimate(reward: float, error: float) -> dict[str, float | None]:
        pairs = ("reward", reward), ("standard_error", error)
        return {name: value if math.isfinite(value) else None for name, value in pairs}

    notices = [
        f"{name} has a reward in {count} of its {result.matched:,} matched rows, too few to "
        "trust its error or to rank it"
        for name, result in results.items()
        if (count := np.count_nonzero(result.rewards)) < _FEW_REWARDS
    ]
    if propensity is None:
        notices.append("the log names no propensities, so only its actions' counts were checked")
    first = next(iter(results.values()))
    return {
        "rows": first.rows,
        "arms": arms.count,
        "dim": arms.dim,
        "logged": estimate(first.logged_reward, first.logged_standard_error),
        "policies": {
            name: {"matched": result.matched, **estimate(result.reward, result.standard_error)}
            for name, result in results.items()
        },
        "warnings": notices,
    }


def _table(report: dict[str, Any]) -> str:
    def row(
        name: str, matched: int, reward: float | None, standard_error: float | None
    ) -> list[str]:
        figures = ("-" if value is None else f"{value:.4g}" for value in (reward, standard_error))
        return [name, f"{matched:,}", *figures]

    rows = [
        ["policy".ljust(16), "rows matched", "mean reward", "standard error"],
        *(row(name, **figures) for name, figures in report["policies"].items()),
        row("(the log)", report["rows"], **report["logged"]),
    ]
    return "{rows:,} rows, {arms:,} arms, {dim:,} features\n".format(**report) + align(rows, gap=2)
