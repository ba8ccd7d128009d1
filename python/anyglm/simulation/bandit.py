"""Simulated environments."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from anyglm import _core
from anyglm._base.arguments import (
    FloatArray,
    as_array,
    as_count,
    as_float,
    frozen_copy,
)
from anyglm._base.streams import Stream, Streams
from anyglm._base.wrapper import describe
from anyglm.families.canonical import Family
from anyglm.policies.optimistic import as_arm_space
from anyglm.simulation.stage import Stage
from anyglm.spaces import Ball, Box, Space

ArmFunction: TypeAlias = Callable[[int, np.random.Generator], ArrayLike]


@dataclass(frozen=True)
class RandomArms:
    """k fresh arms each round, uniform in the unit ball.

    >>> RandomArms(10)
    RandomArms(k=10)
    """

    k: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "k", as_count("the number of arms", self.k, _core.MAX_ARMS))


@dataclass(frozen=True)
class RandomDirection:
    """A new true parameter for each run, uniform on the sphere of this norm.

    >>> RandomDirection(dim=2, norm=5.0)
    RandomDirection(dim=2, norm=5.0)
    """

    dim: int
    norm: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "dim", as_count("dim", self.dim, _core.MAX_DIM))
        object.__setattr__(self, "norm", as_float("norm", self.norm))
        if not 0 <= self.norm < np.inf:
            raise ValueError(f"norm must be finite and not negative, got {self.norm}")


class Bandit(Stage):
    """A GLM bandit: playing x earns a draw from `family` at z = x.theta.

    Args:
        family: the distribution of the rewards.
        theta: the true parameter, shape (d,), or a `RandomDirection`.
        arms: `RandomArms`; a fixed array (K, d); an array (T, K, d) with each round's arms; a
            function of ``(round, rng)`` that returns an array (K, d), where K may vary; or a
            `Ball` or `Box`, every point of which is an arm.

    >>> import anyglm as ag
    >>> ag.Bandit(ag.Bernoulli(), theta=[3.0, 4.0], arms=ag.RandomArms(10)).dim
    2
    """

    def __init__(
        self,
        family: Family,
        theta: ArrayLike | RandomDirection,
        arms: RandomArms | ArrayLike | ArmFunction | Ball | Box,
    ) -> None:
        if not isinstance(family, Family):
            raise TypeError(f"family must be a family such as Bernoulli(), got {family!r}")
        family._native.require_dispersion("Bandit")
        self._family = family
        self._theta = theta if isinstance(theta, RandomDirection) else _checked_theta(theta)
        self._arms = _checked_arms(arms, self.dim)

    @property
    def family(self) -> Family:
        """The distribution of the rewards."""
        return self._family

    @property
    def theta(self) -> FloatArray | RandomDirection:
        """The true parameter, or the rule that draws one for each run."""
        return self._theta

    @property
    def arms(self) -> RandomArms | FloatArray | ArmFunction | Ball | Box:
        """Where the arms come from."""
        return self._arms

    @property
    def dim(self) -> int:
        """d, the length of theta and of each arm."""
        return self._theta.dim if isinstance(self._theta, RandomDirection) else len(self._theta)

    def __repr__(self) -> str:
        return (
            f"Bandit({describe({'family': self.family, 'theta': self.theta, 'arms': self.arms})})"
        )

    @property
    def _arm_space(self) -> Space | None:
        return self._arms if isinstance(self._arms, Space) else None

    @property
    def _bytes(self) -> int:
        return self._arms.nbytes if isinstance(self._arms, np.ndarray) else 0

    def _check_horizon(self, horizon: int) -> None:
        arms = self._arms
        if isinstance(arms, np.ndarray) and arms.ndim == 3 and len(arms) < horizon:
            raise ValueError(f"arms has {len(arms)} rounds, but the horizon is {horizon}")

    def _thetas(self, streams: Streams, repeats: range) -> FloatArray:
        if not isinstance(self._theta, RandomDirection):
            return np.tile(self._theta, (len(repeats), 1))
        directions = streams.native.theta_normals(repeats.start, len(repeats), self.dim)
        lengths = np.sqrt(np.sum(directions**2, axis=1, keepdims=True))
        scaled: FloatArray = directions * (self._theta.norm / lengths)
        return scaled

    def _environment(
        self, policy: Any, theta: FloatArray, horizon: int, streams: Streams, repeat: int
    ) -> _core.Environment:
        seed = streams.sequence(repeat, Stream.ARMS) if callable(self._arms) else None
        return _core.Bandit(self._family._native, theta, self._arm_source(seed))

    def _arm_source(self, seed: np.random.SeedSequence | None) -> _core.ArmSource:
        """The seed is for a function that supplies the arms."""
        arms = self._arms
        if isinstance(arms, RandomArms):
            return _core.RandomArms(arms.k, self.dim)
        if isinstance(arms, np.ndarray):
            return _scheduled(arms)
        if isinstance(arms, Space):
            return _core.InfiniteArms(arms._native)
        rng = np.random.default_rng(seed)
        return _core.PythonArms(lambda round: as_array("arms", arms(round, rng)), self.dim)


def _checked_theta(theta: ArrayLike) -> FloatArray:
    vector = frozen_copy("theta", theta)
    if vector.ndim != 1 or not 1 <= len(vector) <= _core.MAX_DIM:
        raise ValueError(
            f"theta must have shape (d,) with d from 1 to {_core.MAX_DIM}, got {vector.shape}"
        )
    if not np.isfinite(vector).all():
        raise ValueError(f"theta must be finite, got {vector}")
    return vector


def _checked_arms(
    arms: RandomArms | ArrayLike | ArmFunction | Space, dim: int
) -> RandomArms | FloatArray | ArmFunction | Ball | Box:
    if isinstance(arms, Space):
        if arms.dim != dim:
            raise ValueError(f"arms has dimension {arms.dim}, but theta has dimension {dim}")
        return as_arm_space(arms)
    return arms if isinstance(arms, RandomArms) or callable(arms) else _checked_table(arms, dim)


def _checked_table(arms: ArrayLike, dim: int) -> FloatArray:
    table = frozen_copy("arms", arms)
    if table.size == 0:
        raise ValueError("arms is empty: at least one arm is needed")
    if table.ndim not in (2, 3) or table.shape[-1] != dim:
        raise ValueError(
            f"arms must have shape (K, {dim}) or (T, K, {dim}) to match theta's dimension, "
            f"got {table.shape}"
        )
    _scheduled(table)  # checks the values
    return table


def _scheduled(table: FloatArray) -> _core.ArmSource:
    rows = np.ascontiguousarray(table.reshape(-1, table.shape[-1]))
    return _core.ScheduledArms(rows, table.shape[-2])
