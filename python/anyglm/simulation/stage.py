"""What `simulate` and `compare` need of every kind of environment."""

from abc import abstractmethod
from typing import Any

import numpy as np

from anyglm import _core
from anyglm._base.arguments import FloatArray
from anyglm._base.streams import Streams
from anyglm.spaces import Space


class Stage:
    """An environment that never changes, and sets up the core's one for each run.

    It is no `ABC`, because the digest of a `Bandit` in a checkpoint covers its metaclass.
    """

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

    def _check_horizon(self, horizon: int) -> None:
        """Refuse more rounds than there are."""

    def _arm_length(self, policy: Any) -> int:
        """The length of the arms that this policy is offered. It refuses one that cannot play."""
        space = getattr(policy, "space", None)
        if isinstance(space, Space) and space.dim != self.dim:
            raise ValueError(
                f"the policy has dimension {space.dim}, but the bandit has dimension {self.dim}"
            )
        return self.dim

    def _thetas(self, streams: Streams, repeats: range) -> FloatArray:
        """The true parameter of each repeat, shape (repeats, d); NaN where there is none."""
        return np.full((len(repeats), self.dim), np.nan)
