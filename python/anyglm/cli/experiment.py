"""Compare the arms of a randomised experiment in a table."""

from __future__ import annotations

import argparse
import json
import math
import sys
import warnings
from typing import TYPE_CHECKING, Any

from anyglm._base.messages import quote, quote_all
from anyglm.cli import _fit_table, _running
from anyglm.cli._flags import add_reading_arguments, open_table
from anyglm.inference.experiments import Experiment, ExperimentSummary
from anyglm.inference.regression.levels import Level
from anyglm.tables.cells import clean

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
        "--covariates", nargs="+", default=[], metavar="COLUMN", help="known before assignment"
    )

    design = parser.add_argument_group("design")
    design.add_argument("--control", required=True, metavar="ARM", help="the arm to compare with")
    design.add_argument("--arms", nargs="+", metavar="ARM", help="default: those in the file")
    design.add_argument(
        "--bounds",
        nargs=2,
        type=float,
        default=(0, 1),
        metavar=("LEAST", "MOST"),
        help="of one unit's response, fixed in advance (default 0 1)",
    )
    design.add_argument("--delta", type=float, default=0.05, help="chance of error (default 0.05)")

    report = parser.add_argument_group("report")
    report.add_argument("--json", action="store_true", help="print one JSON object")
    report.add_argument("--plot", metavar="PATH", help="draw the paths to a PNG, PDF or SVG")
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> int:
    if args.plot is not None:
        _running.check_picture(args.plot)
    with warnings.catch_warnings(record=True) as caught:
        for category in (UserWarning, UnicodeWarning):
            warnings.simplefilter("always", category)
        frame, levels = _read(args)
    arms = levels[args.arm]
    if args.arms is not None:
        spelt = {str(level): level for level in arms}
        arms = [spelt.get(clean(text), text) for text in args.arms]
    elif len(arms) < 2:
        raise ValueError(f"column {quote(args.arm)} has only {quote_all(arms)}; name all --arms")
    test = Experiment(
        args.response,
        arm=args.arm,
        control=_fit_table.value(args.arm, args.control, {args.arm: arms}),
        arms=arms,
        delta=args.delta,
        bounds=args.bounds,
        covariates=args.covariates,
        levels={name: levels[name] for name in args.covariates if name in levels},
    )
    summary = test.update(frame, trials=args.trials, block=args.block).summary()
    if args.plot is not None:
        _save_plot(test, args.plot)
    notices = [str(each.message) for each in caught] + [_ONE_LOOK] * (args.block is None)
    if args.json:
        print(json.dumps(_report(test, summary) | {"warnings": notices}, indent=2, allow_nan=False))
    else:
        print(summary)
    for notice in notices:
        print(f"anyglm: warning: {notice}", file=sys.stderr)
    return 0


def _read(args: argparse.Namespace) -> tuple[pd.DataFrame, dict[str, list[Level]]]:
    """The columns in use, and the levels of the arm and of each covariate that holds text."""
    frame = open_table(args.file, args, args.sheet).read(
        [args.response, args.arm, *[args.block] * (args.block is not None), *args.covariates],
        numbers=[name for name in (args.response, args.trials) if name is not None],
        labels=[args.arm],
        drop_missing=args.drop_missing,
    )
    texts = [name for name in args.covariates if frame[name].dtype.kind not in "biuf"]
    levels = {name: sorted(set(frame[name].tolist())) for name in [args.arm, *texts]}
    if slip := _fit_table._look_alikes(frame[args.arm], levels[args.arm]):
        raise ValueError(f"{slip}; spell them alike")
    return frame, levels


def _save_plot(test: Experiment, path: str) -> None:
    effects: list[Any] = ["difference", "lift"] if test.bounds[0] >= 0 else ["difference"]
    figure = _running.new_figure(7.5, 3.4 * len(effects))
    for row, effect in enumerate(effects, 1):
        test.plot(effect=effect, ax=figure.add_subplot(len(effects), 1, row))
    _running.save_figure(figure, path)


def _report(test: Experiment, summary: ExperimentSummary) -> dict[str, Any]:
    def finite(value: Any) -> Any:
        return None if isinstance(value, float) and not math.isfinite(value) else value

    return {
        "control": test.control,
        "delta": test.delta,
        "bounds": test.bounds,
        "n": test.n,
        "blocks": len(test.blocks),
        "arms": {
            str(arm): {name: finite(value) for name, value in row.items()}
            for arm, row in summary.table.to_dict("index").items()
        },
        "notes": summary.notes,
    }
