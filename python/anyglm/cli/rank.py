"""Rank the items of a table of votes or matches."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

import numpy as np

from anyglm._base.arguments import FloatArray
from anyglm._base.extras import require
from anyglm._base.messages import quote
from anyglm.cli import _fit_table, _running, _verdicts
from anyglm.cli._flags import add_reading_arguments, open_table
from anyglm.inference.columns import Columns
from anyglm.inference.ranking import Leaderboard, LeaderboardSummary
from anyglm.plot.ranks import figure_size
from anyglm.tables.cells import fold

if TYPE_CHECKING:
    import pandas as pd

_PLOTTED_ITEMS = 60
_SIDES = ("left", "right", "home", "away")
_RESULTS = {
    1.0: ("1", "1.0", "true", "first", "left", "home", "win"),
    0.5: ("0.5", "tie", "draw", "tie (bothbad)", "both_bad"),
    0.0: ("0", "0.0", "false", "second", "right", "away", "loss"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", help="a table with a row for each vote or match, or - for stdin")

    columns = parser.add_argument_group("columns")
    columns.add_argument("--first", default="first", metavar="COLUMN", help="one item's name")
    columns.add_argument("--second", default="second", metavar="COLUMN", help="the other's")
    outcome = columns.add_mutually_exclusive_group()
    outcome.add_argument(
        "--result",
        default="result",
        metavar="COLUMN",
        help="1, 0.5 or 0 for the first item; or the winner's name, its column's name, or 'tie'",
    )
    outcome.add_argument(
        "--scores", nargs=2, metavar="COLUMN", help="each side's goals or points; the higher wins"
    )
    columns.add_argument("--count", metavar="COLUMN", help="the votes that each row stands for")
    columns.add_argument(
        "--cluster", metavar="COLUMN", help="shared by votes that may depend on each other"
    )
    advantage = columns.add_mutually_exclusive_group()
    advantage.add_argument(
        "--advantage",
        nargs="?",
        const=True,
        metavar="COLUMN",
        help="1 if the first item has it, -1 if the second; without a column, always the first",
    )
    advantage.add_argument(
        "--neutral", metavar="COLUMN", help="the first item has an advantage unless this is true"
    )

    report = parser.add_argument_group("report")
    report.add_argument("--delta", type=float, default=0.05, help="chance of error (default 0.05)")
    report.add_argument("--json", action="store_true", help="print one JSON object")
    report.add_argument(
        "--plot", metavar="PATH", help=f"draw the top {_PLOTTED_ITEMS} to a PNG, PDF or SVG"
    )
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> int:
    if args.plot is not None:
        _running.check_picture(args.plot)
    board = Leaderboard(args.delta)
    with _verdicts.collected_notices() as notices:
        board.update(**_votes(_read(args), args))
    summary = board.summary()
    if args.plot is not None:
        figure = _running.new_figure(*figure_size(min(len(summary.table), _PLOTTED_ITEMS)))
        board.plot(_PLOTTED_ITEMS, figure.add_subplot())
        _running.save_figure(figure, args.plot)
    _verdicts.print_report(args.json, [summary], _report(board, summary), notices)
    return 0


def _read(args: argparse.Namespace) -> pd.DataFrame:
    def given(*flags: object) -> list[str]:
        return [flag for flag in flags if isinstance(flag, str)]

    labels = given(args.first, args.second, args.cluster, None if args.scores else args.result)
    numbers = given(*(args.scores or ()), args.count, args.advantage, args.neutral)
    for position, name in enumerate(names := labels + numbers):
        if name in names[:position]:
            raise ValueError(f"column {quote(name)} is named twice; each can have one role")
    return open_table(args.file, args, args.sheet).read(
        names, numbers=numbers, labels=labels, drop_missing=args.drop_missing
    )


def _votes(frame: pd.DataFrame, args: argparse.Namespace) -> dict[str, Any]:
    """The arguments of `update`. A fault is refused here, where its line is known."""
    columns = Columns(frame)
    # One column may have been read as numbers, and the other as text.
    first, second = frame[args.first].astype(str), frame[args.second].astype(str)
    names = require("pandas", "data").concat([first, second])
    if slip := _fit_table.look_alikes(names.rename(args.first), sorted(names.unique())):
        raise ValueError(f"{slip}; spell them alike")
    columns.refuse(
        (first == second).to_numpy(), lambda row: f"{quote(first.iloc[row])} meets itself"
    )

    def numbers(name: str, is_allowed: Any, allowed: str) -> FloatArray:
        values = columns.numbers(name)
        columns.refuse(
            ~is_allowed(values),
            lambda row: f"column {quote(name)} has {values[row]:g}, but must hold {allowed}",
        )
        return values

    votes: dict[str, Any] = {"first": first, "second": second}
    if args.scores:
        own, other = map(columns.numbers, args.scores)
        votes["result"] = (np.sign(own - other) + 1) / 2
    else:
        votes["result"] = _results(frame[args.result], first, second, args)
    if args.count:
        votes["count"] = numbers(args.count, lambda n: (n >= 0) & (n % 1 == 0), "whole counts")
    if args.neutral:
        votes["advantage"] = 1 - numbers(args.neutral, lambda n: n * n == n, "true or false")
    elif args.advantage is True:
        votes["advantage"] = 1
    elif args.advantage:
        votes["advantage"] = numbers(args.advantage, lambda n: np.isin(n, (-1, 0, 1)), "1, 0 or -1")
    if args.cluster:
        votes["cluster"] = frame[args.cluster]
    return votes


def _results(cells: Any, first: Any, second: Any, args: argparse.Namespace) -> FloatArray:
    """The whole column is read either as winners' names or as words, never as a mixture."""
    words = {word: result for result, spellings in _RESULTS.items() for word in spellings}
    own, other = fold(args.first), fold(args.second)
    for side in _SIDES:  # the first column may be away_team
        if (side in own) != (side in other):
            words[side] = float(side in own)
    words |= {own: 1.0, other: 0.0}
    texts = cells.astype(str)
    by_word = texts.map(
        {text: words.get(fold(text).replace(",", "."), np.nan) for text in texts.unique()}
    )
    by_word = by_word.to_numpy(dtype=np.float64)
    by_name = np.select([texts == first, texts == second, by_word == 0.5], [1, 0, 0.5], np.nan)
    results: FloatArray = min(by_word, by_name, key=lambda reading: np.isnan(reading).sum())
    Columns(cells.to_frame()).refuse(
        np.isnan(results),
        lambda row: (
            f"column {quote(args.result)} has {quote(texts.iloc[row])}; it must hold 1, 0.5 or 0, "
            "or else the winner's name, the name of its column, or 'tie'"
        ),
    )
    if not np.isnan(by_name).any() and not np.array_equal(by_name, results):
        raise ValueError(
            f"column {quote(args.result)} can be read as results or as the winners' names, which "
            "disagree; write 'first', 'second' and 'tie'"
        )
    return results


def _report(board: Leaderboard, summary: LeaderboardSummary) -> dict[str, Any]:
    ends = "estimate", "lower", "upper"
    return {
        "delta": board.delta,
        "n": board.n,
        "ordered_pairs": summary.ordered_pairs,
        "items": summary.table.to_dict("index"),
        "advantage": {
            method: dict(zip(ends, values, strict=True))
            for method, values in summary.advantage.items()
        },
        "notes": summary.notes,
    }
