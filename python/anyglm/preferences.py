"""Learning scores from pairwise comparisons (the Bradley-Terry model).

Item i beats item j with probability ``sigmoid((features(i) - features(j)) . theta)``, so a
comparison is a Bernoulli row. Every function takes its `items` in one of three forms:

- an array (K, d) of features: the items are 0 to K - 1;
- a mapping from names to features of shape (d,), or a DataFrame with a row for each name;
- a list of K names: each item gets a score of its own, and d = K.

With a `KernelSet` an item's features are its input, and a list of numbers names its own inputs.
Record those duels with the set's ``update(first, r, against=second)``.

>>> import anyglm as ag
>>> items = ["a", "b", "c"]
>>> cs = ag.MixtureSet(ag.Bernoulli(), ag.Ball(3, 5.0))
>>> cs.update(pair_features(items, "a", "b"), 90, exposure=100)
>>> cs.lower(pair_features(items, "a", "b")) > 0, "c" in next_pair(cs, items)
(True, True)
"""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Literal

import numpy as np

from anyglm import _core
from anyglm._base.arguments import FloatArray, as_array, as_count, as_float
from anyglm._base.column_order import ColumnOrder
from anyglm._base.messages import quote, quote_all
from anyglm.policies.search import BestArmSearch
from anyglm.sets.confidence_set import ConfidenceSet
from anyglm.sets.kernel_set import KernelSet

__all__ = ["next_pair", "next_pairs", "outcomes", "pair_features", "winner"]

MAX_ITEMS = 30_000  # for a search of all pairs; candidates may be drawn from any number


def pair_features(items: Any, first: Any, second: Any) -> FloatArray:
    """``features(first) - features(second)``: shape (d,) for one pair, (n, d) for n of each.

    Its product with theta is the log-odds that `first` wins, so it also serves as the direction
    for `lower`, `upper` and `p_value`.

    >>> pair_features(["a", "b", "c"], ["a", "c"], ["b", "a"])
    array([[ 1., -1.,  0.],
           [-1.,  0.,  1.]])
    """
    table = _Items(items)
    single = table.is_one(first), table.is_one(second)
    left = table.positions("first", [first] if single[0] else first)
    right = table.positions("second", [second] if single[1] else second)
    if not any(single) and len(left) != len(right):
        raise ValueError(f"lengths differ: first has {len(left)} items and second {len(right)}")
    rows: FloatArray = table.features[left] - table.features[right]
    return rows[0] if all(single) else rows


def outcomes(
    winners: Iterable[Any],
    *,
    first: Hashable = "first",
    second: Hashable = "second",
    tie: Any = "tie",
) -> FloatArray:
    """The responses, shape (n,): 1 where the first item won, 0 for the second and 1/2 for a tie.

    The keywords give the labels that `winners` uses; `tie` may be a list of several. With ties,
    the model describes the expected score, and the guarantee holds for that.

    >>> outcomes(["left", "tie", "right"], first="left", second="right")
    array([1. , 0.5, 0. ])
    """
    if isinstance(winners, str):
        raise TypeError("winners must be a sequence of labels, not one string")
    ties = list(tie) if isinstance(tie, list | tuple | set) else [tie]
    values = {first: 1.0, second: 0.0} | dict.fromkeys(ties, 0.5)
    if len(values) != 2 + len(ties):
        raise ValueError(f"the labels must differ, got {quote_all([first, second, *ties])}")
    return np.array(_look_up("winners", winners, values), dtype=np.float64)


def next_pair(
    confidence_set: ConfidenceSet[Any] | KernelSet,
    items: Any,
    candidates: Iterable[tuple[Any, Any]] | None = None,
    *,
    ridge: float = 1.0,
    goal: Literal["all", "best"] = "all",
) -> tuple[Any, Any]:
    """The pair whose comparison would do most to settle the order of the items.

    A comparison is worth the fall that it brings in the variances of the differences whose sign is
    still open. The rule looks at past rows alone, so the set keeps its guarantee.

    Args:
        confidence_set: the set that holds the comparisons so far.
        items: as in `pair_features`.
        candidates: the pairs that can be asked; by default all. Theirs are the differences that
            count. Of equally good pairs, the earliest is taken.
        ridge: the information credited to every direction before any data.
        goal: "all" learns the whole order. "best" asks what tells most about the leader's margins
            over its closest challengers, as `BestArmSearch` does; ask until there is a `winner`.

    >>> import anyglm as ag
    >>> cs = ag.MixtureSet(ag.Bernoulli(), ag.Ball(1, 5.0))
    >>> next_pair(cs, {"short": [0.1], "medium": [0.4], "long": [0.9]})
    ('short', 'long')
    """
    return next_pairs(confidence_set, items, 1, candidates, ridge=ridge, goal=goal)[0]


def next_pairs(
    confidence_set: ConfidenceSet[Any] | KernelSet,
    items: Any,
    count: int,
    candidates: Iterable[tuple[Any, Any]] | None = None,
    *,
    ridge: float = 1.0,
    goal: Literal["all", "best"] = "all",
) -> list[tuple[Any, Any]]:
    """A batch of `count` pairs to ask at once, by the rule of `next_pair`.

    Each pair's expected information is counted before the next is chosen, so the batch spreads
    out. A pair is repeated if it is still the best.

    >>> import anyglm as ag
    >>> next_pairs(ag.MixtureSet(ag.Bernoulli(), ag.Ball(4, 5.0)), ["a", "b", "c", "d"], 2)
    [('a', 'b'), ('c', 'd')]
    """
    table = _items_for(confidence_set, items)
    count, ridge = as_count("count", count, 1_000_000), as_float("ridge", ridge)
    if not 1e-100 <= ridge <= 1e100:
        raise ValueError(f"ridge must be positive, from 1e-100 to 1e100, got {ridge}")
    if not isinstance(goal, str) or goal not in ("all", "best"):
        raise ValueError(f"goal must be 'all' or 'best', got {goal!r}")
    pairs = table.pairs(candidates)

    native, leader, weights = confidence_set._native, 0, np.zeros(0)
    directions, mle = confidence_set._directions(table.features), native.mle()
    if goal == "best":
        leader, weights = BestArmSearch(confidence_set)._native.plan(table.features)
    fit = confidence_set.family._native, as_array("items", directions), mle, native.hessian(mle)
    chosen = _core.choose_pairs(*fit, ridge, count, pairs, leader, weights)
    return [(table.names[i], table.names[k]) for i, k in chosen]


def winner(confidence_set: ConfidenceSet[Any] | KernelSet, items: Any, slack: float = 0.0) -> Any:
    """The item that no other beats by `slack` or more in log odds; None while undecided.

    However the pairs were chosen and however often you ask, it is wrong with probability at most
    the set's delta.

    >>> import anyglm as ag
    >>> cs = ag.MixtureSet(ag.Bernoulli(), ag.Ball(2, 5.0))
    >>> cs.update(pair_features(["a", "b"], "b", "a"), 80, exposure=100)
    >>> winner(cs, ["a", "b"])
    'b'
    """
    table = _items_for(confidence_set, items)
    found = BestArmSearch(confidence_set).winner(table.features, slack)
    return None if found is None else table.names[found]


def _items_for(confidence_set: ConfidenceSet[Any] | KernelSet, items: Any) -> "_Items":
    if not hasattr(confidence_set, "_directions"):
        raise TypeError(
            f"confidence_set must be a set such as MixtureSet(...), got {confidence_set!r}"
        )
    width = confidence_set._input_width
    if not confidence_set._scores_names:
        items = _as_inputs(items, width)
    table = _Items(items, confidence_set._column_order)
    if table.features.shape[1] != width:
        raise ValueError(
            f"the items have {table.features.shape[1]} columns of features, but the set's inputs "
            f"have dimension {width}"
        )
    return table


def _as_inputs(items: Any, width: int) -> Any:
    """On a kernel, one number can be an item's input, and also its name."""
    if isinstance(items, Mapping):
        return {name: np.atleast_1d(value) for name, value in items.items()}
    if np.ndim(items) != 1:
        return items
    if width > 1 or np.asarray(items).dtype.kind not in "iuf":
        raise ValueError(
            f"on a kernel each item needs its input: give a mapping from names to inputs, or "
            f"an array of shape (K, {width})"
        )
    return {value: [value] for value in np.asarray(items).tolist()}


class _Items:
    """Names with their features, shape (K, d)."""

    def __init__(self, items: Any, order: ColumnOrder | None = None) -> None:
        order = order or ColumnOrder()
        if isinstance(items, str) or not isinstance(items, Iterable):
            raise TypeError(f"items must be a list of names, a mapping or an array, got {items!r}")
        given: Any = items
        if isinstance(given, Mapping):
            rows = [order.array("items", x) if hasattr(x, "iloc") else x for x in given.values()]
            self.names, self.features = list(given), as_array("items", rows)
        elif hasattr(given, "columns"):
            self.features = order.array("items", given)
            self.names = list(given.index if hasattr(given, "iloc") else range(len(self.features)))
        elif isinstance(given, set | frozenset):
            raise TypeError("items must have an order, which a set lacks: use sorted(items)")
        elif getattr(given, "ndim", 1) != 1 or np.ndim(next(iter(given := list(given)), 0)):
            self.features = as_array("items", given)
            self.names = list(range(len(self.features)))
        else:
            self.names = [name.item() if isinstance(name, np.generic) else name for name in given]
            self.features = np.eye(as_count("the number of names", len(given), _core.MAX_DIM))
        if self.features.ndim != 2 or not self.features.size:
            raise ValueError(f"items' features must have shape (K, d), got {self.features.shape}")
        usable = (np.abs(self.features) <= 1e100).all(axis=1)
        if not usable.all():
            name = quote(self.names[int(usable.argmin())])
            raise ValueError(f"item {name} has a feature that is missing, infinite or above 1e100")
        self._positions = {name: position for position, name in enumerate(self.names)}
        for position, name in enumerate(self.names):
            if self._positions[name] != position:
                raise ValueError(f"items names {quote(name)} twice")

    def is_one(self, value: Any) -> bool:
        if isinstance(value, tuple):
            return value in self._positions
        return isinstance(value, str | bytes) or not isinstance(value, Iterable)

    def positions(self, argument: str, names: Iterable[Any]) -> list[int]:
        return _look_up(argument, names, self._positions)

    def pairs(self, candidates: Iterable[tuple[Any, Any]] | None) -> list[tuple[int, int]]:
        """The candidates' positions. An empty list stands for all pairs."""
        if candidates is None:
            as_count("the number of items, without candidates,", len(self.names), MAX_ITEMS, 2)
            return []
        listed = list(candidates)
        if not listed or any(self.is_one(pair) or len(pair) != 2 for pair in listed):
            raise ValueError("candidates must be a list of at least one pair of items")
        first, second = (self.positions("candidates", side) for side in zip(*listed, strict=True))
        return list(zip(first, second, strict=True))


def _look_up(argument: str, labels: Iterable[Any], table: Mapping[Any, Any]) -> list[Any]:
    found = []
    for row, label in enumerate(labels):
        if not isinstance(label, Hashable) or label not in table:
            raise ValueError(
                f"{argument} has {quote(label)} in row {row}, which is none of "
                f"{quote_all(list(table))}"
            )
        found.append(table[label])
    return found
