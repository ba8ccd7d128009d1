"""Evaluate policies on a log of random decisions."""

from __future__ import annotations

import argparse
import math
import re
from typing import TYPE_CHECKING, Any

import numpy as np

from anyglm._base.logs import LogError
from anyglm._base.messages import quote, quote_all
from anyglm._base.text import align
from anyglm.cli import _verdicts, _weighted_replay
from anyglm.cli._benchmark import POLICIES, Benchmark, policy_names
from anyglm.cli._flags import add_family_arguments, add_reading_arguments, chosen_family, open_table
from anyglm.cli._logged_arms import LoggedArms
from anyglm.families.canonical import Family
from anyglm.serving.replay import Replay, replay
from anyglm.tables.cells import clean, fold
from anyglm.tables.errors import TableError
from anyglm.tables.layout import Layout
from anyglm.tables.source import name_of

if TYPE_CHECKING:
    import pandas as pd

_PROPENSITY_NAMES = ("propensity", "propensity_score", "propensities", "pscore", "action_prob")
_HINTS_OF_CHANCE = re.compile(r"prob(?!e|l)|propens|chance|likelihood|^p(?:r|i)?\b")
_FRACTION = re.compile(r"0?[.,]\d*[1-9]\d*")
_FEW_REWARDS = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", help="a CSV, Excel or Parquet log, or - for stdin; a decision in each row, in order"
    )

    log = parser.add_argument_group("log")
    log.add_argument("--action", required=True, metavar="COLUMN", help="the arm that was shown")
    log.add_argument("--reward", required=True, metavar="COLUMN", help="what it earned")
    chances = log.add_mutually_exclusive_group()
    chances.add_argument(
        "--propensity",
        metavar="COLUMN",
        help=f"the chance of showing it (default: any of {', '.join(_PROPENSITY_NAMES)})",
    )
    chances.add_argument(
        "--uniform", action="store_true", help="vouch that every arm always had the same chance"
    )

    _weighted_replay.add_arguments(parser)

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
        type=float,
        metavar="S",
        help="a generous bound on the norm of all coefficients, the intercept included; "
        "required, unless --target is the only policy",
    )
    model.add_argument("--delta", type=float, default=0.05, help="chance of error (default 0.05)")
    model.add_argument("--seed", type=int, default=0, help="for randomised policies (default 0)")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_reading_arguments(parser)
    parser.set_defaults(misused=parser.error)


def run(args: argparse.Namespace) -> int:
    names = policy_names(args.policy or ["OFUMix"]) if args.policy or not args.target else []
    family, weighted = chosen_family(args), args.weighted or args.target is not None
    if names and args.bound is None:
        args.misused("the following arguments are required: --bound")
    if names and not 0 < args.bound < math.inf:
        raise ValueError(f"--bound must be positive and finite, got {args.bound}")
    if (args.items is None) != (args.features is None):
        raise ValueError("--items and --features go together: a table, and its columns to use")
    if args.reward_bounds is not None and not weighted:
        raise ValueError("--reward-bounds belongs to --weighted or --target")
    with _verdicts.collected_notices() as notices:
        log, propensity, doubts = _read_log(args)
        items = None
        if args.items is not None:
            items = open_table(args.items, args, sheet=None).read(
                [args.action, *args.features], labels=[args.action], drop_missing=args.drop_missing
            )
    notices += doubts
    arms = LoggedArms(log, args.action, args.context, items) if names else None
    policies = {} if arms is None else _setting(args, family, arms, len(log)).policies(names)

    try:
        if weighted or arms is None:
            report = _weighted_replay.report(args, log, propensity, arms, policies, notices)
        else:
            chances = None if propensity is None else log[propensity]
            columns = arms, arms.actions, log[args.reward]
            results = {
                name: replay(policy, *columns, propensities=chances, seed=args.seed)
                for name, policy in policies.items()
            }
            report = _report(arms, results, notices)
    except LogError as error:
        line = log.index[error.row]
        raise TableError(f"{name_of(args.file)}: line {line}: {error.cause}") from None

    table = _weighted_replay.table if weighted else _table
    if args.json:
        _verdicts.print_json(report)
    else:
        print(table(report))
    _verdicts.print_notices(report["warnings"])
    return 0


def _setting(args: argparse.Namespace, family: Family, arms: LoggedArms, rows: int) -> Benchmark:
    # Some rivals need ||x|| <= 1. Shorter features in a larger ball are the same model.
    return Benchmark(
        family,
        radius=args.bound * arms.divisor,
        dim=arms.dim,
        horizon=max(rows // arms.count, 1),
        delta=args.delta,
        lipschitz="data",
    )


def _read_log(args: argparse.Namespace) -> tuple[pd.DataFrame, str | None, list[str]]:
    """The log, the name of its column of propensities, and a warning if it has none."""
    columns = [args.action, args.reward, *args.context]
    named = [*columns, args.propensity, args.target]
    roles = [name.casefold() for name in named if name is not None]
    if repeated := [name for name in roles if roles.count(name) > 1]:
        raise ValueError(f"column {quote(repeated[0])} is named twice; each can have one role")
    file = open_table(args.file, args, args.sheet)
    layout = file.layout(columns)
    known = (name for name in layout.names if fold(name).replace(" ", "_") in _PROPENSITY_NAMES)
    propensity = args.propensity or next(known, None)
    numbers = [name for name in (args.reward, propensity, args.target) if name is not None]
    log = file.read(columns, numbers=numbers, labels=[args.action], drop_missing=args.drop_missing)
    if propensity is not None or args.uniform:
        return log, propensity, []
    if suspects := _possible_propensities(layout, [*columns, *numbers]):
        raise ValueError(
            f"if {'one of ' * (len(suspects) > 1)}{quote_all(suspects)} holds the chance of each "
            "action, give it as --propensity, since a log that is not uniform gives a wrong "
            "estimate; if every action always had the same chance, say --uniform"
        )
    return log, None, ["the log names no propensities, so only its actions' counts were checked"]


def _possible_propensities(layout: Layout, used: list[str]) -> list[str]:
    """Unused columns that are named as chances, or else those that begin with fractions."""
    taken = set(map(fold, used))
    unused = {at: name for at, name in enumerate(layout.names) if fold(name) not in taken}
    rows = [cells for _, cells in layout.sample if len(cells) >= len(layout.names)]
    return [name for name in unused.values() if _HINTS_OF_CHANCE.search(fold(name))] or [
        name
        for at, name in unused.items()
        if rows and all(_FRACTION.fullmatch(clean(cells[at])) for cells in rows)
    ]


def _report(arms: LoggedArms, results: dict[str, Replay], notices: list[str]) -> dict[str, Any]:
    def estimate(reward: float, error: float) -> dict[str, float | None]:
        pairs = ("reward", reward), ("standard_error", error)
        return {name: value if math.isfinite(value) else None for name, value in pairs}

    thin = [
        f"{name} has a reward in {count} of its {result.matched:,} matched rows, too few to "
        "trust its error or to rank it"
        for name, result in results.items()
        if (count := np.count_nonzero(result.rewards)) < _FEW_REWARDS
    ]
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
        "warnings": notices + thin,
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
