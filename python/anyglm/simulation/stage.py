"""What `simulate` and `compare` need of every kind of environment."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from anyglm import _core
from anyglm._base.arguments import FloatArray
from anyglm._base.column_order import ColumnOrder, column_order_of
from anyglm._base.messages import quote_all
from anyglm._base.streams import Streams
from anyglm.spaces import Space


class Stage(ABC):
    """An environment's description, from which the core's environment is made for each run."""

    _columns: ColumnOrder | None = None  # the names of the arms' columns, which are not stored

    @property
    @abstractmethod
    def dim(self) -> int:
        """d, the length of an arm."""

    @abstractmethod
    def _environment(
        self, policy: Any, theta: FloatArray, horizon: int, streams: Streams, repeat: int
    ) -> _core.Environment:
        """The environment of one run, for a policy that `_arm_length` has accepted."""

    @property
    def _arm_space(self) -> Space | None:
        """The arms, if there are infinitely many."""
        return None

    @property
    def _bytes(self) -> int:
        """About how much travels to a worker with each run."""
        return 0

    @property
    def _every(self) -> int | None:
        """For how many rounds each row of `_path` holds. None if the parameter stands still."""
        return None

    def _check_horizon(self, horizon: int) -> None:  # noqa: B027
        """Refuse more rounds than there are."""

    def _arm_length(self, policy: Any) -> int:
        """The length of the arms that this policy is offered. It refuses one that cannot play."""
        space = getattr(policy, "space", None)
        if isinstance(space, Space) and space.dim != self.dim:
            raise ValueError(
                f"the policy has dimension {space.dim}, but the bandit has dimension {self.dim}"
            )
        self._check_columns(policy)
        return self.dim

    def _check_columns(self, policy: Any) -> None:
        """Arms reach a policy by position, so names in another order would mislead it."""
        offered, learned = self._columns and self._columns.names, column_order_of(policy).names
        if offered and learned and offered != learned and sorted(offered) == sorted(learned):
            raise ValueError(
                f"the policy learned from the columns {quote_all(learned)}, but the environment "
                f"has {quote_all(offered)}: put them in the same order"
            )

    def _thetas(self, streams: Streams, repeats: range) -> FloatArray:
        """Each repeat's first true parameter, shape (repeats, d); NaN where there is none."""
        return np.full((len(repeats), self.dim), np.nan)

    def _path(self, theta: FloatArray, horizon: int, streams: Streams, repeat: int) -> FloatArray:
        """The parameters of a run that starts at `theta`, in order, with a row for each."""
        return theta[None]
