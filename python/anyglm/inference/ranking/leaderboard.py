"""Names and tables, over the core's bounds on scores."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from anyglm import _core
from anyglm._base.arguments import FloatArray, as_array, as_count, as_float
from anyglm._base.extras import require
from anyglm._base.messages import quote, quote_all
from anyglm.inference.effect import Effect, judged_effect
from anyglm.inference.levels import Level
from anyglm.inference.ranking.labels import from_keys, read_labels, to_key
from anyglm.inference.ranking.summary import METHODS, Advantage, LeaderboardSummary, summarize
from anyglm.plot.ranks import draw_ranks

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

Method: TypeAlias = Literal["exact", "asymptotic"]
Names: TypeAlias = Level | Iterable[Level]

MAX_BATCH = 1_000_000


class Leaderboard:
    """Ranks items from votes between pairs of them, with intervals that hold at every look.

    An item's true score is the Bradley-Terry score that it would get if each vote so far were
    replaced by its expected result. The votes need not follow that model. With probability
    `1 - delta`, no exact interval ever misses, however pairs are chosen and whenever items join.

    Args:
        delta: The chance of ever being wrong, about any item or pair.

    >>> import anyglm as ag
    >>> board = ag.Leaderboard()
    >>> _ = board.update("new", "old", [1, 0.5, 0], count=[300, 100, 200])
    >>> _ = board.update("lucky", "new", 1)
    >>> board.ranks().round(2).reset_index()
        item  score  best_rank  worst_rank
    0    new   0.14          1           2
    1  lucky   0.04          1           3
    2    old  -0.18          2           3
    """

    def __init__(self, delta: float = 0.05) -> None:
        self._delta = as_float("delta", delta)
        self._native = _core.Leaderboard(self._delta)

    @property
    def delta(self) -> float:
        """The chance of ever being wrong."""
        return self._delta

    @property
    def items(self) -> list[Level]:
        """The names of the items so far."""
        return from_keys(self._native.items())

    @property
    def n(self) -> int:
        """The number of votes so far."""
        return int(self._native.count())

    def add(self, items: Names) -> Leaderboard:
        """Enter items before their first vote, so that `next_pairs` can ask about them."""
        keys: dict[str, int] = {}
        read_labels("items", items, keys)
        self._native.update(0, list(keys), [], *np.zeros((6, 0)))
        return self

    def update(
        self,
        first: Names,
        second: Names,
        result: ArrayLike,
        count: ArrayLike | None = None,
        advantage: ArrayLike | None = None,
        cluster: Names | None = None,
    ) -> Leaderboard:
        """Add new votes, never running totals, and return the board. A fault adds none of them.

        Their order does not matter. Each argument has shape (n,), or is one value for all rows.

        Args:
            first, second: The names of the two items, as text or numbers. A new name joins.
            result: 1 if the first item won, 0 if the second did, and 0.5 for a tie.
            count: How many votes the row stands for.
            advantage: 1 or True if the first item had the advantage, such as playing at home or
                being shown on the left; -1 if the second had it; 0 if neither did.
            cluster: A label shared by votes that may depend on each other, such as those of several
                judges on one pair of answers. A label means the same cluster in every call.
        """
        items: dict[str, int] = {}
        clusters: dict[str, int] = {}
        columns = {
            "first": read_labels("first", first, items),
            "second": read_labels("second", second, items),
            "result": as_array("result", result),
            "count": as_array("count", 1 if count is None else count),
            "advantage": as_array("advantage", 0 if advantage is None else advantage),
            "cluster": np.array(-1.0)
            if cluster is None
            else read_labels("cluster", cluster, clusters),
        }
        if size := _common_length(columns):
            flat = (column.reshape(-1) for column in columns.values())
            self._native.update(size, list(items), list(clusters), *flat)
        return self

    def ranks(self, method: Method = "exact") -> pd.DataFrame:
        """A row for each item, the best score first, with `score`, `best_rank` and `worst_rank`.

        Each item's true rank lies between those two, where 1 is the top. The score is in log odds,
        and is shrunk towards 0 while an item has few votes.
        """
        table = self._standings([method])[0]
        columns = {"score": "score", f"{method}_best": "best_rank", f"{method}_worst": "worst_rank"}
        return table[list(columns)].rename(columns=columns)

    def difference(self, a: Level, b: Level, method: Method = "exact") -> Effect:
        """The score of `a` less that of `b`, which is about the log odds that `a` wins.

        An end is infinite if the votes do not bound it. The p-value allows for all the pairs. The
        exact one is the least of delta over 1, 10, 100, 1e4 and 1e8 that orders the pair, or 1.
        """
        keys = to_key("a", a), to_key("b", b)
        if keys[0] == keys[1]:
            raise ValueError(f"a difference needs two items, got {quote(a)} twice")
        found = self._native.difference(*keys, _native_method(method))
        if found is None:
            unknown = b if keys[0] in self._native.items() else a
            raise ValueError(f"{quote(unknown)} is none of the items [{quote_all(self.items)}]")
        estimate, lower, upper, p_value = found
        return judged_effect(estimate, lower, upper, p_value, [])

    def next_pairs(self, count: int) -> list[tuple[Level, Level]]:
        """The `count` pairs whose votes would do most to settle the order. A pair may repeat.

        If the side on which an item is shown can sway a vote, choose the sides at random.
        """
        keys, pairs = self._native.next_pairs(as_count("count", count, MAX_BATCH))
        names = from_keys(keys)
        return [(names[i], names[k]) for i, k in pairs]

    def summary(self) -> LeaderboardSummary:
        """Both kinds of rank side by side, as a table to print or to show in a notebook."""
        return summarize(*self._standings(METHODS), self._delta)

    def plot(self, top: int = 30, ax: Axes | None = None) -> Axes:
        """Draw the scores and ranks of the `top` items. It needs the `plot` extra."""
        top = as_count("top", top, _core.MAX_DIM)
        return draw_ranks(self.summary().table.head(top), ax)

    def __repr__(self) -> str:
        return f"<Leaderboard delta={self._delta:g}, items={len(self._native.items())}, n={self.n}>"

    def __getstate__(self) -> dict[str, Any]:
        items, clusters, tallies = self._native.stored()
        return {
            "settings": {"delta": self._delta},
            "items": from_keys(items),
            "clusters": from_keys(clusters),
            "tallies": tallies,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        Leaderboard.__init__(self, **state["settings"])
        items, clusters = ([to_key(n, label) for label in state[n]] for n in ("items", "clusters"))
        self._native.restore(items, clusters, as_array("tallies", state["tallies"]))

    def _standings(self, methods: Sequence[str]) -> tuple[pd.DataFrame, Advantage, int]:
        """A summary's table and advantage, and the number of clusters."""
        pandas, wanted = require("pandas", "data"), [_native_method(each) for each in methods]
        keys, scores, records, clusters, has_advantage, results = self._native.standings(wanted)
        order = np.argsort(-scores[:-1], kind="stable")
        votes, groups = records[order].astype(np.int64).T
        columns = {"score": scores[order], "votes": votes}
        advantage = {}
        for method, (ranks, lower, upper) in zip(methods, results, strict=True):
            columns[f"{method}_best"], columns[f"{method}_worst"] = ranks[order].astype(np.int64).T
            if has_advantage:
                advantage[method] = float(scores[-1]), lower, upper
        columns["group"] = pandas.factorize(groups)[0] + 1
        index = pandas.Index(from_keys(keys[i] for i in order), name="item")
        return pandas.DataFrame(columns, index), advantage, clusters


def _native_method(method: str) -> _core.RankMethod:
    if not isinstance(method, str) or method not in METHODS:
        raise ValueError(f"method must be 'exact' or 'asymptotic', got {method!r}")
    return _core.RankMethod.exact if method == "exact" else _core.RankMethod.asymptotic


def _common_length(columns: dict[str, FloatArray]) -> int:
    """The number of rows, which is 1 if every argument is a single value."""
    for name, column in columns.items():
        if column.shape[1:] not in ((), (1,)):
            raise ValueError(f"{name} must have one value in each row, got shape {column.shape}")
    lengths = {name: len(column) for name, column in columns.items() if column.ndim}
    if len(set(lengths.values())) > 1:
        listed = ", ".join(f"{name} has {length}" for name, length in lengths.items())
        raise ValueError(f"lengths differ: {listed}")
    return next(iter(lengths.values()), 1)
