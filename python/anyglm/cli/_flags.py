"""Flags that several commands share."""

import argparse

from anyglm.families.canonical import Family
from anyglm.families.table import FAMILIES
from anyglm.tables.reader import TableFile


def add_family_arguments(
    group: argparse._ArgumentGroup, default: str | None, sigma: str = "default 1"
) -> None:
    """--family, which is required without a default, and the flags of the families' parameters."""
    group.add_argument(
        "--family",
        type=str.lower,
        choices=list(FAMILIES),
        default=default,
        required=default is None,
        help="of the responses" + (f" (default {default})" if default else ""),
    )
    for parameter, owners in _parameters().items():
        note = f" ({sigma})" if parameter == "sigma" else ""
        group.add_argument(f"--{parameter}", type=float, help=f"of --family {owners}{note}")


def chosen_family(args: argparse.Namespace) -> Family:
    """The family of those flags."""
    family = FAMILIES[args.family]
    given = {name: getattr(args, name) for name in _parameters() if getattr(args, name) is not None}
    for name in given.keys() - {family._facts.parameter}:
        raise ValueError(f"--{name} belongs to --family {_parameters()[name]}")
    if family._facts.needs_parameter and not given:
        raise ValueError(f"--family {args.family} needs --{family._facts.parameter}")
    return family(**given)


def _parameters() -> dict[str, str]:
    """Each parameter with the families that take it."""
    owners: dict[str, list[str]] = {}
    for name, family in FAMILIES.items():
        if family._facts.parameter:
            owners.setdefault(family._facts.parameter, []).append(name)
    return {parameter: " or ".join(names) for parameter, names in owners.items()}


def add_reading_arguments(parser: argparse.ArgumentParser) -> None:
    reading = parser.add_argument_group("reading (found from the file by default)")
    reading.add_argument("--separator", metavar="CHARACTER", help="between cells; or 'tab'")
    reading.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="'.' or ','")
    reading.add_argument("--encoding", help="such as cp1251 or shift_jis")
    reading.add_argument("--sheet", metavar="NAME", help="of an Excel workbook")
    reading.add_argument(
        "--drop-missing",
        action="store_true",
        help="leave out the rows that lack a value in a used column, and say how many",
    )


def open_table(path: str, args: argparse.Namespace, sheet: str | None) -> TableFile:
    """A file, as those flags describe it."""
    separator = "\t" if args.separator in ("tab", "\\t") else args.separator
    return TableFile(
        path, separator=separator, decimal=args.decimal, encoding=args.encoding, sheet=sheet
    )
