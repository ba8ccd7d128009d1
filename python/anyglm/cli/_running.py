"""What `simulate` and `reproduce` share: the flags of a study, and its files."""

from __future__ import annotations

import argparse
import io
import os
from pathlib import Path
from typing import TYPE_CHECKING

from anyglm._base.atomic import export_file, is_stream
from anyglm._base.extras import require
from anyglm.cli._benchmark import POLICIES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PICTURE_FORMATS = (".png", ".pdf", ".svg")
_DOTS_PER_INCH = 135


def add_study_arguments(parser: argparse.ArgumentParser, default_policies: str) -> None:
    study = parser.add_argument_group("study")
    study.add_argument(
        "--policies",
        nargs="+",
        metavar="NAME",
        help=f"any of {', '.join(POLICIES)}; or all (default: {default_policies})",
    )
    study.add_argument("--repeats", type=int, default=10, help="runs of each policy (default 10)")
    study.add_argument("--seed", type=int, default=0, help="fixes every result (default 0)")
    study.add_argument(
        "--lipschitz",
        choices=["paper", "data"],
        help="the bound in OFUGLB's radius (default: paper for Bernoulli, otherwise data)",
    )
    study.add_argument("--jobs", type=int, default=-1, help="threads (default: one for each core)")
    study.add_argument("--checkpoint", metavar="DIR", help="keep finished runs here, and resume")


def check_writable(flag: str, path: str) -> None:
    """Fail before the study rather than after it."""
    file = Path(path)
    if not file.parent.is_dir():
        raise ValueError(f"{flag}: the folder of {path!r} does not exist")
    needed = [file] if is_stream(path) else [file.resolve().parent, *[file] * file.exists()]
    if file.is_dir() or not all(os.access(each, os.W_OK) for each in needed):
        raise ValueError(f"{flag}: {path!r} cannot be written")


def check_picture(path: str) -> None:
    require("matplotlib", "plot")
    if Path(path).suffix.lower() not in _PICTURE_FORMATS:
        raise ValueError(f"--plot: the name must end in .png, .pdf or .svg, got {path!r}")
    check_writable("--plot", path)


def new_figure(width: float, height: float) -> Figure:
    """Not pyplot's, so that no display is needed."""
    figure: Figure = require("matplotlib.figure", "plot").Figure(
        figsize=(width, height), layout="constrained"
    )
    return figure


def save_figure(figure: Figure, path: str | Path, dpi: int = _DOTS_PER_INCH) -> None:
    picture = io.BytesIO()
    # Journals refuse matplotlib's default Type 3 fonts.
    with require("matplotlib", "plot").rc_context({"pdf.fonttype": 42}):
        figure.savefig(picture, dpi=dpi, format=Path(path).suffix[1:].lower())
    export_file(path, [picture.getvalue()])
