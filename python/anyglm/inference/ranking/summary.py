"""What a leaderboard reports."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from anyglm._base.text import counted
from anyglm.inference import wording
from anyglm.inference.report import Report

if TYPE_CHECKING:
    import pandas as pd

METHODS = ("exact", "asymptotic")

Advantage: TypeAlias = dict[str, tuple[float, float, float]]


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class LeaderboardSummary(Report):
    """What `Leaderboard.summary` returns. Print it, or let a notebook show it.

    Attributes:
        table: A DataFrame with a row for each item, the best score first. Its columns are `score`,
            `votes`, `exact_best`, `exact_worst`, `asymptotic_best`, `asymptotic_worst` and `group`.
            Items are in one group if a chain of votes joins them.
        heading, notes: The lines above and below the table.
        ordered_pairs: By method, the number of pairs of items whose order is decided.
        advantage: By method, the advantage in log odds as (estimate, lower, upper). It is empty if
            no vote had one.

    >>> import anyglm as ag
    >>> ag.Leaderboard().update("a", "b", [1, 0], count=[80, 20]).summary().ordered_pairs
    {'exact': 1, 'asymptotic': 1}
    """

    ordered_pairs: dict[str, int]
    advantage: Advantage

    def _rows(self) -> list[list[str]]:
        grouped = self.table["group"].nunique() > 1
        rows = [["item", "score", "votes", "exact rank", "asymptotic rank", *["group"] * grouped]]
        for item, entry in self.table.to_dict("index").items():
            ends = [(entry[f"{method}_best"], entry[f"{method}_worst"]) for method in METHODS]
            ranks = [f"{best} to {worst}" if best < worst else str(best) for best, worst in ends]
            cells = [str(item), f"{entry['score']:.3f}", f"{entry['votes']:,}", *ranks]
            rows.append(cells + [str(entry["group"])] * grouped)
        return rows


def summarize(
    table: pd.DataFrame, advantage: Advantage, clusters: int, delta: float
) -> LeaderboardSummary:
    """`clusters` is the number of them, or 0 if no vote named one."""
    ordered = {method: int((table[f"{method}_best"] - 1).sum()) for method in METHODS}
    votes = counted(int(table["votes"].sum()) // 2, "vote")
    heading = (
        f"{counted(len(table), 'item')}, {votes}"
        + f" in {counted(clusters, 'cluster')}" * bool(clusters),
        f"{wording.confidence(delta)} anytime intervals of ranks, for all items at once",
    )
    unit, pairs = "cluster" if clusters else "vote", counted(math.comb(len(table), 2), "pair")
    notes = [
        f"Exact ranks order {ordered['exact']:,} of {pairs}. They hold at every sample size, and "
        f"rest only on each {unit} being a fresh draw.",
        f"Asymptotic ranks order {ordered['asymptotic']:,}. They also rest on a normal "
        f"approximation, which needs about 30 {unit}s for each item.",
    ]
    if (groups := table["group"].nunique()) > 1:
        notes.append(
            f"The items form {groups} groups that no vote joins. Scores from different groups "
            "cannot be compared."
        )
    if advantage:
        notes.append(_advantage_note(advantage))
    return LeaderboardSummary(
        heading, table, tuple(notes), ordered_pairs=ordered, advantage=advantage
    )


def _advantage_note(advantage: Advantage) -> str:
    ends = [
        f"[{lower:.3f}, {upper:.3f}] ({method})"
        for method, (_, lower, upper) in advantage.items()
        if math.isfinite(lower) or math.isfinite(upper)
    ]
    if not ends:
        return (
            "The votes cannot tell the advantage from the scores. Let each side have it in some "
            "votes."
        )
    estimate = advantage["exact"][0]
    return f"The advantage is worth {estimate:.3f} in log odds, within {' and '.join(ends)}."
