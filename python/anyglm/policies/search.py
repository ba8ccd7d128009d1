"""Finding the best arm with as few samples as it takes."""

from typing import Any

from numpy.typing import ArrayLike

from anyglm import _core
from anyglm._base.arguments import as_float
from anyglm.policies.per_action import PerAction
from anyglm.policies.policy import OnSet
from anyglm.sets.confidence_set import ConfidenceSet
from anyglm.sets.kernel_set import KernelSet


class BestArmSearch(OnSet[_core.BestArmSearch]):
    """Samples the arms so as to name the best soon. A `winner` is wrong with probability at most
    delta, however often you ask, if each response is a fresh draw from the model.

    `select` gives the arm that tells most about the leader's closest challengers, which is often
    none of them, and it cares nothing for the reward. Once there is a winner, it gives the winner.

    Args:
        confidence_set: a set, or a `PerAction` of policies that have one. It is shared and updated.
            With a `PerAction` the arms are the actions at one context, and delta is for each
            context that you ask about. Each row must then come from a unit of its own: actions
            that were all scored on the same users or test items are outside the model.
        slack: by how much, in x.theta, the winner may fall short of the best. With 0, two tied
            arms are never told apart.

    >>> import anyglm as ag
    >>> search = ag.BestArmSearch(ag.MixtureSet(ag.Bernoulli(), ag.Ball(2, 3.0)))
    >>> arms, rates = [[1.0, 0.0], [0.0, 1.0]], [0.3, 0.5]
    >>> while search.winner(arms) is None:
    ...     arm = search.select(arms)
    ...     search.update(arms[arm], 100 * rates[arm], exposure=100)
    >>> search.winner(arms)
    1
    """

    def __init__(
        self, confidence_set: ConfidenceSet[Any] | KernelSet | PerAction, *, slack: float = 0.0
    ) -> None:
        self._configure(confidence_set=confidence_set, slack=slack)

    def _build(self) -> _core.BestArmSearch:
        return _core.BestArmSearch(self._new_beliefs(), self.slack)

    @property
    def confidence_set(self) -> ConfidenceSet[Any]:
        """The set that the search stops on. With a `PerAction`, see `per_action`."""
        if self.actions:
            raise AttributeError(
                "each action has its own confidence_set, in the search's per_action.policies"
            )
        return super().confidence_set

    @property
    def per_action(self) -> PerAction | None:
        """The `PerAction` that the search was given; None for a set."""
        return self._settings["confidence_set"] if self.actions else None

    @property
    def actions(self) -> int | None:  # type: ignore[override]
        """The number of a `PerAction`'s actions; None for a set."""
        return self._native.actions() or None

    @property
    def slack(self) -> float:
        """By how much the winner may fall short of the best."""
        return as_float("slack", self._settings["slack"])

    @property
    def stopped_at(self) -> int | None:
        """The number of rows that had been seen when `select` first met a winner, if it has."""
        return self._native.stopped_at()

    def winner(self, arms: ArrayLike, slack: float | None = None) -> int | None:
        """The index of an arm that no other beats by `slack` or more; None while undecided.

        `arms` is as for `select`, and `slack` is by default the search's own. Of identical arms the
        first wins. If the set is empty, this raises `EmptySetError`.
        """
        slack = self.slack if slack is None else as_float("slack", slack)
        return self._native.winner(self._column_order.array("arms", arms), slack)

    def _update_actions(
        self, x: Any, r: ArrayLike, exposure: ArrayLike | None, action: Any
    ) -> None:
        if self.per_action is None:
            return super()._update_actions(x, r, exposure, action)
        self.per_action.update(x, r, exposure=exposure, action=action)

    def _check_as_pattern(self) -> None:
        raise TypeError(
            "a search cannot be copied for each action: use BestArmSearch(PerAction(...))"
        )

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._settings['confidence_set']!r}, slack={self.slack})"
