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

import math
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from anyglm import _core
from anyglm._base.arguments import FloatArray, as_array, as_count, as_float
from anyglm._base.column_order import ColumnOrder
from anyglm._base.messages import quote, quote_all
from anyglm.inference.pair_choice import Gain, Spread, best_pair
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
    """The pair whose difference x the data know least: the largest ``x' (H + ridge I)^-1 x``.

    H is the Hessian of the loss at the MLE. The rule is after Das, Chakraborty, Pacchiano and Ray
    Chowdhury (arXiv 2402.10500). It looks at past rows alone, so the set keeps its guarantee.

    Args:
        confidence_set: the set that holds the comparisons so far.
        items: as in `pair_features`.
        candidates: the pairs that can be asked; by default all. Ties go to the earliest.
        ridge: the information credited to every direction before any data.
        goal: "all" learns every difference. "best" asks what tells most about the leader's margins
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

    Each pair adds its expected information to H before the next is chosen, so the batch spreads
    out. A pair is repeated if it is still the least known.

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

    family, features = confidence_set.family, table.features
    family._native.require_dispersion("choosing pairs")
    if isinstance(confidence_set, KernelSet):  # no duel tells anything of the residual
        features = np.pad(confidence_set.features(features), [(0, 0), (0, 1)])
    mle = confidence_set._native.mle()
    curvatures, axes = np.linalg.eigh(confidence_set._native.hessian(mle))
    # In these coordinates x' (H + ridge I)^-1 x is a squared distance.
    centred = features - features.mean(axis=0)
    points = centred @ (axes / np.sqrt(np.maximum(curvatures, 0) + ridge))
    leader, weights = 0, np.zeros(0)
    if goal == "best":
        leader, weights = BestArmSearch(confidence_set)._native.plan(table.features)
    scores, chosen = centred @ mle, []
    for _ in range(count):
        # Once there is a winner, no margin is left to learn.
        worth = Gain(points, leader, weights, scores, family) if weights.any() else Spread(points)
        i, j = best_pair(worth, pairs)
        chosen.append((table.names[i], table.names[j]))
        weight = float(family.slope((centred[i] - centred[j]) @ mle)) / family.dispersion
        # (I + weight u u')^(-1/2) = I - weight u u' / (s (1 + s)), where s^2 = 1 + weight u.u
        u = points[i] - points[j]
        s = math.sqrt(1 + weight * float(u @ u))
        points -= np.outer(points @ u, u * (weight / (s * (1 + s))))
    return chosen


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
    if isinstance(confidence_set, KernelSet):
        return _inputs_for(confidence_set, items)
    if not isinstance(confidence_set, ConfidenceSet):
        raise TypeError(
            f"confidence_set must be a set such as MixtureSet(...), got {confidence_set!r}"
        )
    table, dim = _Items(items, confidence_set._column_order), confidence_set.space.dim
    if table.features.shape[1] != dim:
        raise ValueError(
            f"the items have {table.features.shape[1]} features, but the set has dimension {dim}"
        )
    return table


def _inputs_for(kernel_set: KernelSet, items: Any) -> "_Items":
    width = kernel_set._rows.shape[1]
    if isinstance(items, Mapping):
        items = {name: np.atleast_1d(value) for name, value in items.items()}
    elif np.ndim(items) == 1:
        if width > 1 or np.asarray(items).dtype.kind not in "iuf":
            raise ValueError(
                f"on a kernel each item needs its input: give a mapping from names to inputs, or "
                f"an array of shape (K, {width})"
            )
        items = {value: [value] for value in np.asarray(items).tolist()}
    table = _Items(items, kernel_set._column_order)
    if table.features.shape[1] != width:
        raise ValueError(
            f"the items have {table.features.shape[1]} columns, but the set's points have {width}"
        )
    return table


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

    def positions(self, argument: str, names: Iterable[Any]) -> NDArray[np.intp]:
        return np.array(_look_up(argument, names, self._positions), dtype=np.intp)

    def pairs(self, candidates: Iterable[tuple[Any, Any]] | None) -> NDArray[np.intp] | None:
        """The candidates' positions, shape (m, 2); None for all pairs."""
        if candidates is None:
            as_count("the number of items, without candidates,", len(self.names), MAX_ITEMS, 2)
            return None
        listed = list(candidates)
        if not listed or any(self.is_one(pair) or len(pair) != 2 for pair in listed):
            raise ValueError("candidates must be a list of at least one pair of items")
        sides = zip(*listed, strict=True)
        return np.column_stack([self.positions("candidates", side) for side in sides])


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
