"""Fit a regression to a file of data, with intervals that stay valid as the file grows."""

from __future__ import annotations

import argparse
import dataclasses
from typing import Any

from anyglm._base.messages import quote, quote_all
from anyglm.cli import _fit_figure, _fit_table, _running, _verdicts
from anyglm.cli._flags import add_family_arguments, add_reading_arguments, chosen_family
from anyglm.families.canonical import Gaussian
from anyglm.inference.levels import Level
from anyglm.inference.regression import AnytimeGLM, Contrast, Summary
from anyglm.inference.regression.analysis import METHODS, Method
from anyglm.inference.regression.formula import Formula

_Pair = tuple[dict[str, Level], dict[str, Level]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        help="CSV, Excel or Parquet, or - for stdin; rows are increments, not running totals",
    )

    model = parser.add_argument_group("model")
    model.add_argument("--formula", required=True, help="such as 'clicked ~ variant + log(price)'")
    add_family_arguments(model, None, sigma="the noise's largest size; estimated by default")
    model.add_argument(
        "--bound",
        type=float,
        metavar="S",
        help="only if you know one: a bound on the norm of all coefficients, with the intercept",
    )
    weight = model.add_mutually_exclusive_group()
    weight.add_argument("--trials", metavar="COLUMN", help="the trials behind each count")
    weight.add_argument("--exposure", metavar="COLUMN", help="the exposure behind each total")
    model.add_argument(
        "--cluster", metavar="COLUMN", help="such as the user, if its rows are not independent"
    )
    model.add_argument("--delta", type=float, default=0.05, help="chance of error (default 0.05)")
    model.add_argument(
        "--prior-scale", type=float, help="with --bound: a coefficient's typical size"
    )
    model.add_argument(
        "--effect-size", type=float, help="tunes the asymptotic method (default: free of units)"
    )
    model.add_argument(
        "--reference",
        action="append",
        default=[],
        type=_verdicts.assignment,
        metavar="COLUMN=LEVEL",
        help="the level that the others are compared with (default: the first in sorted order)",
    )

    report = parser.add_argument_group("report")
    report.add_argument(
        "--method",
        choices=list(METHODS),
        help="exact covers all terms at once; focused is narrower, and exact for each on its own; "
        "asymptotic is approximate (default exact; with --cluster, asymptotic)",
    )
    report.add_argument(
        "--contrast",
        action="append",
        default=[],
        nargs=3,
        metavar=("COLUMN", "FIRST", "SECOND"),
        help="also compare two values of a column; may be repeated",
    )
    report.add_argument(
        "--at",
        action="append",
        default=[],
        type=_verdicts.assignment,
        metavar="COLUMN=VALUE",
        help="the value of a column that the contrasts interact with",
    )
    _verdicts.add_report_arguments(report)
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> int:
    formula, family = Formula(args.formula), chosen_family(args)
    if args.sigma is None and family._facts.parameter == "sigma":
        family = Gaussian(sigma=None)
    _check_columns(args, formula)
    method: Method = args.method or ("exact" if args.cluster is None else "asymptotic")
    if args.plot is not None:
        _running.check_picture(args.plot)

    with _verdicts.collected_notices() as notices:
        frame, levels = _fit_table.read(args, formula)
        model = AnytimeGLM(
            args.formula,
            family,
            bound=args.bound,
            delta=args.delta,
            levels=levels,
            prior_scale=args.prior_scale,
            effect_size=args.effect_size,
            dismiss=args.dismiss + ["unchecked variance"] * (args.sigma is not None),
        )
        model.update(frame, trials=args.trials, exposure=args.exposure, cluster=args.cluster)
        pairs = _pairs(args, levels)
        at = {column: _fit_table.value(column, text, levels) for column, text in args.at}
        if args.plot is not None:  # first, because a path may refute the model
            labelled = {model.contrast(*pair, at=at, method=method).label: pair for pair in pairs}
            _fit_figure.save_figure(args.plot, model, method, labelled, at)
        summary = model.summary(method)
        contrasts = [model.contrast(*pair, at=at, method=method) for pair in pairs]

    notices += [note for each in contrasts for note in each.notes]
    report = _report(model, args.family, summary, contrasts)
    _verdicts.print_report(args.json, [summary, *contrasts], report, notices)
    return 0


def _check_columns(args: argparse.Namespace, formula: Formula) -> None:
    if args.at and not args.contrast:
        raise ValueError("--at belongs to a --contrast")
    for column, *_ in [*args.reference, *args.contrast, *args.at]:
        if column not in formula.predictors:
            raise ValueError(
                f"{quote(column)} is not a predictor; "
                f"the formula has [{quote_all(formula.predictors)}]"
            )


def _pairs(args: argparse.Namespace, levels: dict[str, list[Level]]) -> list[_Pair]:
    return [
        (
            {column: _fit_table.value(column, first, levels)},
            {column: _fit_table.value(column, second, levels)},
        )
        for column, first, second in args.contrast
    ]


def _report(
    model: AnytimeGLM, family: str, summary: Summary, contrasts: list[Contrast]
) -> dict[str, Any]:
    parameter = model.family._facts.parameter
    return {
        "formula": model.formula,
        "family": family,
        **({parameter: getattr(model.family, parameter)} if parameter else {}),
        "bound": model.bound,
        "delta": model.delta,
        "method": summary.method,
        "scale": summary.scale,
        "rests_on": summary.rests_on,
        "n": model.n,
        "levels": model.levels,
        "terms": summary.table.to_dict("index"),
        "contrasts": [
            dataclasses.asdict(each) | {"significant": each.significant} for each in contrasts
        ],
    }
