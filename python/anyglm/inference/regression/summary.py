"""A model's table of coefficients, for a terminal and for a notebook."""

from __future__ import annotations

import html
import textwrap
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from anyglm._base.messages import quote_all
from anyglm._base.text import align, printable
from anyglm.inference import wording

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class Summary:
    """What `AnytimeGLM.summary` returns. Print it, or let a notebook show it.

    Attributes:
        heading: The lines that describe the model and the method.
        table: The DataFrame of `conf_int(method, details=True)`.
        doubts, warnings: The names of the signs that the guarantee may not hold, and the cause and
            remedy of each.
        scale: What the estimates and ends are, such as "log odds".
        rests_on: An assumption about the variance that the rows are too few to check, or None.

    Example:
        >>> import anyglm as ag
        >>> model = ag.AnytimeGLM("y ~ 1", ag.Bernoulli(), bound=3)
        >>> print(model.summary())
        y ~ 1
        Bernoulli, 0 rows, bound 3
        95% anytime intervals, exact; coefficients of the log odds
        <BLANKLINE>
        term       estimate    lower    upper   p-value  odds ratio
        Intercept    0.0000  -3.0000*  3.0000*        1           -
        <BLANKLINE>
        * This end is set by `bound`, not by the data alone.
    """

    heading: tuple[str, ...]
    table: pd.DataFrame
    warnings: tuple[str, ...]
    method: str
    ratio_name: str | None
    scale: str = "linear predictor"
    rests_on: str | None = None
    doubts: tuple[str, ...] = ()

    def __repr__(self) -> str:
        lines = [*map(printable, self.heading), "", align(self._rows(), gap=2)]
        if notes := self._notes():
            lines += ["", *(textwrap.fill(note, wording.LINE_WIDTH) for note in notes)]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        def row(cells: list[str], tag: str) -> str:
            term, *figures = (html.escape(cell.strip()) for cell in cells)
            data = "".join(f'<{tag} style="text-align:right">{cell}</{tag}>' for cell in figures)
            return f'<tr><th style="text-align:left">{term}</th>{data}</tr>'

        header, *body = self._rows()
        heading = "<br>".join(html.escape(printable(line)) for line in self.heading)
        return (
            # The classes keep MathJax away from dollar signs in names.
            f'<div class="tex2jax_ignore mathjax_ignore"><p>{heading}</p>'
            f"<table><thead>{row(header, 'th')}</thead>"
            f"<tbody>{''.join(row(cells, 'td') for cells in body)}</tbody></table>"
            f"{''.join(f'<p>{html.escape(note)}</p>' for note in self._notes())}</div>"
        )

    def _rows(self) -> list[list[str]]:
        """The header and one row of cells for each term."""

        def end(value: float, set_by_bound: bool) -> str:
            return wording.number(value) + (wording.BOUND_MARK if set_by_bound else " ")

        rows = [["term", "estimate", "lower ", "upper ", "p-value"]]
        rows[0] += [self.ratio_name] if self.ratio_name else []
        rows[0] += ["method"] if self.method == "asymptotic" else []
        for term, entry in self.table.to_dict("index").items():
            cells = [
                printable(str(term)),
                wording.number(entry["estimate"]),
                end(entry["lower"], entry["lower_set_by_bound"]),
                end(entry["upper"], entry["upper_set_by_bound"]),
                wording.probability(entry["p_value"]),
            ]
            if self.ratio_name:
                with np.errstate(over="ignore"):
                    ratio = np.nan if term == "Intercept" else np.exp(entry["estimate"])
                cells.append(wording.number(ratio))
            if self.method == "asymptotic":
                cells.append("approximate" if entry["approximate"] else "exact")
            rows.append(cells)
        return rows

    def _notes(self) -> list[str]:
        notes = []
        if self.table["lower_set_by_bound"].any() or self.table["upper_set_by_bound"].any():
            notes.append(wording.BOUND_LEGEND)
        if np.isinf(self.table[["lower", "upper"]].to_numpy()).any():
            notes.append(wording.INFINITE_LEGEND)
        if self.method == "asymptotic" and not self.table["approximate"].all():
            notes.append(
                "A term keeps its exact interval until it has enough events and the estimate "
                "is finite and inside any bound."
            )
        if self.method == "focused" and len(self.table) > 1:
            notes.append(
                "Each interval holds on its own, not all at once. To choose among k of them, "
                "divide delta by k."
            )
        if self.rests_on is not None:
            notes.append(
                f"{self._those('variance_assumed')} rests on {self.rests_on}, which the rows are "
                "too few to check."
            )
        if "inexact" in self.table and self.table["inexact"].any():
            notes.append(f"{self._those('inexact')} is {wording.INEXACT_NOTE}")
        return [*map(printable, notes + [f"Warning: {warning}" for warning in self.warnings])]

    def _those(self, flag: str) -> str:
        terms = list(self.table.index[self.table[flag]])
        return (
            "Each result" if len(terms) == len(self.table) else f"The result for {quote_all(terms)}"
        )
