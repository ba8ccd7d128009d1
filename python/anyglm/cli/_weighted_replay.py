"""`anyglm replay` on a log that is not uniform: each policy's value by `policy_value`."""

from __future__ import annotations

import argparse
import math
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from anyglm._base.arguments import as_bounds
from anyglm._base.errors import GuaranteeWarning
from anyglm._base.text import align, counted
from anyglm.cli._logged_arms import LoggedArms
from anyglm.inference import wording
from anyglm.inference.policy_value import checked_log, policy_value
from anyglm.serving.replay import play_on_log

if TYPE_CHECKING:
    import pandas as pd


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("a log that is not uniform")
    group.add_argument(
        "--weighted",
        action="store_true",
        help="weight rewards by the propensities, and give anytime intervals",
    )
    group.add_argument(
        "--target",
        metavar="COLUMN",
        help="your own policy's chance of each logged action; implies --weighted",
    )
    group.add_argument(
        "--reward-bounds", nargs=2, type=float, metavar=("LEAST", "MOST"), help="default 0 1"
    )


def report(
    args: argparse.Namespace,
    log: pd.DataFrame,
    propensity: str | None,
    arms: LoggedArms | None,
    policies: dict[str, Any],
    notices: list[str],
) -> dict[str, Any]:
    if propensity is None:
        raise ValueError("weighting needs the chance of each logged action: give --propensity")
    bounds = as_bounds(args.reward_bounds or (0, 1))
    rewards, chances = checked_log(log[args.reward], log[propensity], bounds)

    def value(target: Any) -> dict[str, Any]:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", GuaranteeWarning)
            found = policy_value(rewards, chances, target, args.delta, bounds=bounds)
        notices.extend(found.warnings)
        ends = (end if math.isfinite(end) else None for end in found)
        return {
            "matched": int(np.count_nonzero(target)),
            **dict(zip(("reward", "lower", "upper"), ends, strict=True)),
            "doubts": found.doubts,
        }

    logged = value(chances)
    values = {} if args.target is None else {"target": value(log[args.target])}
    for name, policy in policies.items():
        assert arms is not None
        # Given its own random draws, a policy takes the logged action surely or not at all.
        chosen = np.zeros(len(log))
        chosen[play_on_log(policy, arms, arms.actions, rewards, args.seed).matched_rows] = 1
        values[name] = value(chosen)
    return {
        "rows": len(log),
        "delta": args.delta,
        "logged": logged,
        "policies": values,
        "warnings": notices,
    }


def table(found: dict[str, Any]) -> str:
    def row(name: str, matched: int, doubts: object, **figures: float | None) -> list[str]:
        cells = ("-" if value is None else f"{value:.4g}" for value in figures.values())
        return [name, f"{matched:,}", *cells]

    heading = (
        f"{counted(found['rows'], 'row')}, weighted by their propensities; "
        f"{wording.confidence(found['delta'])} anytime intervals, each on its own"
    )
    rows = [row(name, **figures) for name, figures in found["policies"].items()]
    header = ["policy", "rows matched", "mean reward", "lower", "upper"]
    return heading + "\n" + align([header, *rows, row("(the log)", **found["logged"])])
