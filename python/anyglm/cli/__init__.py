"""The `anyglm` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import importlib
import io
import os
import re
import sys
import warnings
from collections.abc import Sequence

from anyglm._base.build_info import __version__
from anyglm._base.text import printable

COMMANDS: dict[str, str] = {
    "simulate": "compare policies on a simulated bandit: regret, coverage and time",
    "reproduce": "the paper's Figure 1, as a table and a picture",
    "fit": "fit a regression to a table of data, with anytime-valid intervals",
    "experiment": "compare the randomised arms in a table: difference and lift",
    "rank": "rank the items in a table of votes or matches",
    "replay": "evaluate policies on a log of random decisions",
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="anyglm", description="Anytime-valid inference and bandits for GLMs."
    )
    parser.add_argument("--version", action="version", version=f"anyglm {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        module = importlib.import_module(f"anyglm.cli.{name}")
        command = commands.add_parser(name, help=summary, description=summary)
        # Left alone, argparse takes -1e3 and -inf for flags.
        command._negative_number_matcher = re.compile(r"-(?:\.?\d|inf$)")
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(f"anyglm: warning: {printable(str(message))}", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    args = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack a letter of a label
        # An ASCII locale is one that nobody set, so write UTF-8 there, as Python mostly does.
        is_unset = sys.stdout.encoding == "ascii" and "PYTHONIOENCODING" not in os.environ
        sys.stdout.reconfigure(encoding="utf-8" if is_unset else None, errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            status = int(args.run(args))
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        print("anyglm: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # so that exit is quiet
        return 1
    except MemoryError:
        print("anyglm: error: out of memory", file=sys.stderr)
        return 1
    except (ValueError, OverflowError, OSError, ImportError) as error:
        print(f"anyglm: error: {error}", file=sys.stderr)
        return 2
