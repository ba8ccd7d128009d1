"""A table with a heading and notes, for a terminal and for a notebook."""

from __future__ import annotations

import html
import textwrap
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

from anyglm._base.text import align, printable
from anyglm.inference import wording

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class Report(ABC):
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

    @abstractmethod
    def _rows(self) -> list[list[str]]:
        """The header and the cells of the printed table."""
