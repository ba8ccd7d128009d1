"""What an experiment reports."""

from __future__ import annotations

import html
import math
import textwrap
from dataclasses import dataclass
from typing import TYPE_CHECKING

from anyglm._base.text import align, printable
from anyglm.inference.regression import wording

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class ExperimentSummary:
    """What `Experiment.summary` returns. Print it, or let a notebook show it.

    Attributes:
        heading: The lines that describe the experiment.
        table: A DataFrame with a row for each arm, the control first: `units`, `mean`, `difference`
            and `lift` with their `_lower` and `_upper` ends, and the difference's `p_value` and
            `significant`.
        notes: The verdicts, and what was left out.
        doubts, warnings: The names of the signs that the guarantee may not hold for some arm, and
            the cause and remedy of each.

    >>> import anyglm as ag
    >>> test = ag.Experiment("clicks", arm="variant", control="A", arms=["A", "B"])
    >>> day = {"variant": ["A", "B"], "clicks": [300, 450], "views": [10_000, 10_000]}
    >>> test.update(day, trials="views").summary().table["mean"].tolist()
    [0.03, 0.045]
    """

    heading: tuple[str, ...]
    table: pd.DataFrame
    notes: tuple[str, ...]
    doubts: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def __repr__(self) -> str:
        notes = [textwrap.fill(printable(note), wording.LINE_WIDTH) for note in self.notes]
        return "\n".join(
            [*map(printable, self.heading), "", align(self._rows(), gap=2), "", *notes]
        )

    def _repr_html_(self) -> str:
        # The classes keep MathJax away from dollar signs in names.
        return f'<pre class="tex2jax_ignore mathjax_ignore">{html.escape(repr(self))}</pre>'

    def _rows(self) -> list[list[str]]:
        rows = [["arm", "units", "mean", "difference", "interval", "lift", "interval", "p-value"]]
        for position, (arm, entry) in enumerate(self.table.to_dict("index").items()):
            cells = [str(arm), f"{entry['units']:,.0f}", wording.number(entry["mean"])]
            for name, show in (("difference", wording.number), ("lift", _percent)):
                lower, upper = entry[f"{name}_lower"], entry[f"{name}_upper"]
                ends = "-" if math.isnan(lower) else f"[{show(lower)}, {show(upper)}]"
                cells += [show(entry[name]), ends]
            cells.append(wording.probability(entry["p_value"]))
            rows.append(cells if position else cells[:3] + [""] * (len(cells) - 3))
        return rows


def _percent(value: float) -> str:
    return f"{value:+,.1%}" if math.isfinite(value) else wording.number(value)
