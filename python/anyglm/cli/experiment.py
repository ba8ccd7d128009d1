"""Compare the arms of a randomised experiment in a table."""

from __future__ import annotations

import argparse
import re
import warnings
from typing import TYPE_CHECKING, Any

from anyglm._base.messages import quote, quote_all
from anyglm._base.text import counted
from anyglm.cli import _fit_table, _running, _verdicts
from anyglm.cli._flags import add_reading_arguments, open_table
from anyglm.inference.experiments import Experiment, ExperimentSummary
from anyglm.inference.levels import Level
from anyglm.tables.cells import clean, fold

if TYPE_CHECKING:
    import pandas as pd

_ONE_LOOK = (
    "without --block the file is one block, so these intervals hold for this look alone; "
    "to look again as it grows, name a column such as the day"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", help="a table, or - for stdin; rows are increments, not running totals"
    )

    columns = parser.add_argument_group("columns")
    columns.add_argument("--response", required=True, metavar="COLUMN", help="such as the clicks")
    columns.add_argument("--arm", required=True, metavar="COLUMN", help="each row's arm")
    columns.add_argument("--trials", metavar="COLUMN", help="the units behind each total")
    columns.add_argument("--block", metavar="COLUMN", help="such as the day (default: one block)")
    columns.add_argument(
        "--covariates",
        nargs="+",
        default=[],
        metavar="COLUMN",
        help="known before assignment; write 'C(zip)' if a column's numbers are labels",
    )

    design = parser.add_argument_group("design")
    design.add_argument("--control", required=True, metavar="ARM", help="the arm to compare with")
    design.add_argument(
        "--arms", nargs="+", metavar="ARM", help="the arms to compare (default: all in the file)"
    )
    design.add_argument(
        "--split",
        nargs="+",
        type=_verdicts.assignment,
        metavar="ARM=SHARE",
        help="the planned shares; there is no verdict while the counts depart from them",
    )
    design.add_argument(
        "--bounds",
        nargs=2,
        type=float,
        default=(0, 1),
        metavar=("LEAST", "MOST"),
        help="of one unit's response, fixed in advance (default 0 1)",
    )
    design.add_argument("--delta", type=float, default=0.05, help="chance of error (default 0.05)")

    _verdicts.add_report_arguments(parser.add_argument_group("report"))
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> int:
    if args.plot is not None:
        _running.check_picture(args.plot)
    marked = [re.fullmatch(r"C\((.+)\)", name) for name in args.covariates]
    covariates = [
        mark[1] if mark else name for mark, name in zip(marked, args.covariates, strict=True)
    ]
    with _verdicts.collected_notices() as notices:
        frame, levels = _read(args, covariates, [mark[1] for mark in marked if mark])
        frame, arms = _chosen_arms(frame, args, levels.pop(args.arm))
        test = Experiment(
            args.response,
            arm=args.arm,
            control=_fit_table.value(args.arm, args.control, {args.arm: arms}),
            arms=arms,
            delta=args.delta,
            bounds=args.bounds,
            covariates=covariates,
            levels=levels,
            split=args.split and _planned(args, arms),
            dismiss=args.dismiss,
        )
        summary = test.update(frame, trials=args.trials, block=args.block).summary()
        if args.plot is not None:
            _save_plot(test, args.plot)
    notices += [_ONE_LOOK] * (args.block is None)
    _verdicts.print_report(args.json, [summary], _report(test, summary), notices)
    return 0


def _read(
    args: argparse.Namespace, covariates: list[str], declared: list[str]
) -> tuple[pd.DataFrame, dict[str, list[Level]]]:
    """The columns in use, and the levels of the arm and of each categorical covariate."""
    frame = open_table(args.file, args, args.sheet).read(
        [args.response, args.arm, *[args.block] * (args.block is not None), *covariates],
        numbers=[name for name in (args.response, args.trials) if name is not None],
        labels=[args.arm, *declared],
        drop_missing=args.drop_missing,
    )
    texts = [
        name for name in covariates if name in declared or frame[name].dtype.kind not in "biuf"
    ]
    levels = {name: sorted(frame[name].unique().tolist()) for name in [args.arm, *texts]}
    if slip := _fit_table.look_alikes(frame[args.arm], levels[args.arm]):
        raise ValueError(f"{slip}; spell them alike")
    return frame, levels


def _chosen_arms(
    frame: pd.DataFrame, args: argparse.Namespace, found: list[Level]
) -> tuple[pd.DataFrame, list[Level]]:
    """The rows of the arms to compare, and those arms."""
    if args.arms is None:
        if len(found) < 2:
            raise ValueError(
                f"column {quote(args.arm)} has only {quote_all(found)}; name all --arms"
            )
        return frame, found
    spelt = {fold(str(level)): level for level in found}
    arms = [spelt.get(fold(clean(text)), text) for text in args.arms]
    if not (others := [level for level in found if level not in arms]):
        return frame, arms
    if absent := [arm for arm in arms if arm not in found]:  # more likely misspelt than late
        raise ValueError(
            f"--arms names {quote_all(absent)}, which column {quote(args.arm)} lacks; "
            f"it has {quote_all(found)}"
        )
    kept = frame[args.arm].isin(arms)
    left_out = counted(int((~kept).sum()), "row")
    warnings.warn(f"left out {left_out} of other arms: {quote_all(others)}", stacklevel=1)
    return frame[kept], arms


def _planned(args: argparse.Namespace, arms: list[Level]) -> dict[Level, float]:
    try:
        shares = {name: float(share.removesuffix("%")) for name, share in args.split}
    except ValueError:
        raise ValueError("--split takes a number for each arm, as in A=0.5 B=0.5") from None
    return {_fit_table.value(args.arm, name, {args.arm: arms}): x for name, x in shares.items()}


def _save_plot(test: Experiment, path: str) -> None:
    effects: list[Any] = ["difference", "lift"] if test.bounds[0] >= 0 else ["difference"]
    figure = _running.new_figure(7.5, 3.4 * len(effects))
    for row, effect in enumerate(effects, 1):
        test.plot(effect=effect, ax=figure.add_subplot(len(effects), 1, row))
    _running.save_figure(figure, path)


def _report(test: Experiment, summary: ExperimentSummary) -> dict[str, Any]:
    return {
        "control": test.control,
        "delta": test.delta,
        "bounds": test.bounds,
        "n": test.n,
        "blocks": len(test.blocks),
        "arms": summary.table.to_dict("index"),
        "notes": summary.notes,
    }
