"""What the commands share in their reports: flags, warnings and JSON."""

import argparse
import json
import math
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from anyglm._base.errors import GuaranteeWarning
from anyglm._base.text import printable


def add_report_arguments(group: argparse._ArgumentGroup) -> None:
    group.add_argument(
        "--dismiss",
        action="append",
        default=[],
        metavar="DOUBT",
        help="a doubt that you have ruled out, such as 'running totals'; may be repeated",
    )
    group.add_argument("--json", action="store_true", help="print one JSON object")
    group.add_argument("--plot", metavar="PATH", help="draw the intervals to a PNG, PDF or SVG")


def assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected a name, = and a value, got {text!r}")
    return name, value


@contextmanager
def collected_notices() -> Iterator[list[str]]:
    """The warnings of the block, once it has ended. Results carry their own doubts."""
    notices: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        for category in (UserWarning, UnicodeWarning):
            warnings.simplefilter("always", category)
        warnings.simplefilter("ignore", GuaranteeWarning)
        yield notices
    notices[:0] = [str(each.message) for each in caught]


def print_report(
    as_json: bool, results: Sequence[Any], report: dict[str, Any], notices: list[str]
) -> None:
    """Each of the results has `doubts` and `warnings`."""
    if as_json:
        notices = notices + [text for each in results for text in each.warnings]
        doubts = [kind for each in results for kind in each.doubts]
        report |= {"doubts": list(dict.fromkeys(doubts)), "warnings": list(dict.fromkeys(notices))}
        print_json(report)
    else:
        print("\n\n".join(map(str, results)))
    print_notices(notices)


def print_json(report: dict[str, Any]) -> None:
    print(json.dumps(_finite(report), indent=2, allow_nan=False))


def print_notices(notices: Iterable[str]) -> None:
    for notice in dict.fromkeys(notices):
        print(f"anyglm: warning: {printable(notice)}", file=sys.stderr)


def _finite(value: Any) -> Any:
    """JSON has no NaN and no infinity, so each becomes null."""
    if isinstance(value, dict):
        return {str(name): _finite(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_finite(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
