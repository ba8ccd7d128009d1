"""Simulated environments."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from anyglm import _core
from anyglm._base.adapter import action_count
from anyglm._base.arguments import (
    FloatArray,
    as_array,
    as_count,
    as_float,
    expect,
    frozen_copy,
)
from anyglm._base.column_order import ColumnOrder
from anyglm._base.streams import Stream, Streams
from anyglm._base.wrapper import describe
from anyglm.families.canonical import Family, as_family
from anyglm.policies.policy import as_arm_space
from anyglm.simulation.stage import Stage
from anyglm.spaces import Ball, Box, Space

ArmFunction: TypeAlias = Callable[[int, np.random.Generator], ArrayLike]


@dataclass(frozen=True, repr=False)
class _Recipe:
    """A rule for random draws. It shows and stores only what differs from its defaults."""

    def __getstate__(self) -> dict[str, Any]:
        values = ((each, getattr(self, each.name)) for each in fields(self))
        return {each.name: value for each, value in values if value is not each.default}

    def __setstate__(self, state: dict[str, Any]) -> None:
        type(self).__init__(self, **state)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({describe(self.__getstate__())})"


@dataclass(frozen=True, repr=False)
class RandomArms(_Recipe):
    """k arms, drawn uniformly from the unit ball, afresh in each round.

    Attributes:
        k: the number of arms.
        fixed: draw them once for each run instead, and offer the same ones in every round.
        unit: scale each arm to length 1.

    >>> RandomArms(10), RandomArms(20, fixed=True)
    (RandomArms(k=10), RandomArms(k=20, fixed=True))
    """

    k: int
    fixed: bool = field(default=False, kw_only=True)
    unit: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "k", as_count("the number of arms", self.k, _core.MAX_ARMS))
        expect("fixed", self.fixed, bool, "True or False")
        expect("unit", self.unit, bool, "True or False")


@dataclass(frozen=True, repr=False)
class RandomDirection(_Recipe):
    """A new true parameter for each run, uniform on the sphere of this norm.

    Attributes:
        dim: d, its length.
        norm: its norm.
        every: if given, the parameter jumps to a new direction after every so many rounds.

    >>> RandomDirection(dim=2, norm=5.0), RandomDirection(5, 3.0, every=2000)
    (RandomDirection(dim=2, norm=5.0), RandomDirection(dim=5, norm=3.0, every=2000))
    """

    dim: int
    norm: float
    every: int | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "dim", as_count("dim", self.dim, _core.MAX_DIM))
        object.__setattr__(self, "norm", as_float("norm", self.norm))
        if not 0 <= self.norm < np.inf:
            raise ValueError(f"norm must be finite and not negative, got {self.norm}")
        if self.every is not None:
            object.__setattr__(self, "every", as_count("every", self.every, _core.MAX_HORIZON))

    def _scaled(self, normals: FloatArray) -> FloatArray:
        rows = normals.reshape(-1, self.dim)
        scaled: FloatArray = rows * (self.norm / np.sqrt(np.sum(rows**2, axis=1, keepdims=True)))
        return scaled


class Bandit(Stage):
    """A GLM bandit: playing x earns a draw from `family` at z = x.theta.

    Args:
        family: the distribution of the rewards.
        theta: the true parameter, shape (d,); a path (T, d) with each round's parameter; or a
            `RandomDirection`.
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
        as_family(family)._native.require_dispersion("Bandit")
        self._family = family
        self._theta = theta if isinstance(theta, RandomDirection) else _checked_theta(theta)
        self._columns = ColumnOrder()
        self._arms = _checked_arms(arms, self.dim)
        if isinstance(self._theta, np.ndarray):
            self._columns.remember(theta)  # type: ignore[arg-type]
        if isinstance(self._arms, np.ndarray):
            self._columns.remember(arms)  # type: ignore[arg-type]
            if self._columns.names is not None:
                self._arms = frozen_copy("arms", self._columns.array("arms", arms))  # type: ignore[arg-type]

    @property
    def family(self) -> Family:
        """The distribution of the rewards."""
        return self._family

    @property
    def theta(self) -> FloatArray | RandomDirection:
        """The true parameter, its path, or the rule that draws one for each run."""
        return self._theta

    @property
    def arms(self) -> RandomArms | FloatArray | ArmFunction | Ball | Box:
        """Where the arms come from."""
        return self._arms

    @property
    def dim(self) -> int:
        """d, the length of theta and of each arm."""
        theta = self._theta
        return theta.dim if isinstance(theta, RandomDirection) else int(theta.shape[-1])

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_columns"}

    def __repr__(self) -> str:
        return (
            f"Bandit({describe({'family': self.family, 'theta': self.theta, 'arms': self.arms})})"
        )

    @property
    def _arm_space(self) -> Space | None:
        return self._arms if isinstance(self._arms, Space) else None

    @property
    def _bytes(self) -> int:
        return sum(a.nbytes for a in (self._theta, self._arms) if isinstance(a, np.ndarray))

    @property
    def _every(self) -> int | None:
        if isinstance(self._theta, RandomDirection):
            return self._theta.every
        return 1 if self._theta.ndim == 2 else None

    def _check_horizon(self, horizon: int) -> None:
        for name, table, ndim in [("theta", self._theta, 2), ("arms", self._arms, 3)]:
            if isinstance(table, np.ndarray) and table.ndim == ndim and len(table) < horizon:
                raise ValueError(f"{name} has {len(table)} rounds, but the horizon is {horizon}")

    def _arm_length(self, policy: Any) -> int:
        arms, actions = self._arms, action_count(policy)
        if actions is not None and isinstance(arms, Space):
            raise TypeError(
                "a policy with a parameter for each action cannot choose from an infinite arm set: "
                f"offer it {actions} arms"
            )
        if actions is not None and isinstance(arms, RandomArms | np.ndarray):
            offered = arms.k if isinstance(arms, RandomArms) else arms.shape[-2]
            if offered != actions:
                raise ValueError(
                    f"the policy has {actions} actions, but the bandit offers {offered} arms"
                )
        return super()._arm_length(policy)

    def _thetas(self, streams: Streams, repeats: range) -> FloatArray:
        if not isinstance(self._theta, RandomDirection):
            return np.tile(np.atleast_2d(self._theta)[0], (len(repeats), 1))
        normals = streams.native.theta_normals(repeats.start, len(repeats), self.dim)
        return self._theta._scaled(normals)

    def _path(self, theta: FloatArray, horizon: int, streams: Streams, repeat: int) -> FloatArray:
        if self._every is None:
            return super()._path(theta, horizon, streams, repeat)
        if not isinstance(self._theta, RandomDirection):
            return self._theta[:horizon]
        count = -(-horizon // self._every)
        return self._theta._scaled(streams.native.theta_normals(repeat, 1, count * self.dim))

    def _environment(
        self, policy: Any, theta: FloatArray, horizon: int, streams: Streams, repeat: int
    ) -> _core.Environment:
        seed = streams.sequence(repeat, Stream.ARMS) if callable(self._arms) else None
        path = np.ascontiguousarray(self._path(theta, horizon, streams, repeat))
        return _core.Bandit(self._family._native, path, self._every or 1, self._arm_source(seed))

    def _arm_source(self, seed: np.random.SeedSequence | None) -> _core.ArmSource:
        """The seed is for a function that supplies the arms."""
        arms = self._arms
        if isinstance(arms, RandomArms):
            return _core.RandomArms(arms.k, self.dim, arms.fixed, arms.unit)
        if isinstance(arms, np.ndarray):
            return _scheduled(arms)
        if isinstance(arms, Space):
            return _core.InfiniteArms(arms._native)
        rng = np.random.default_rng(seed)
        return _core.PythonArms(lambda round: as_array("arms", arms(round, rng)), self.dim)


def _checked_theta(theta: ArrayLike) -> FloatArray:
    values = frozen_copy("theta", theta)
    is_path = values.ndim == 2 and len(values) > 1
    if not (values.ndim == 1 or is_path) or not 1 <= values.shape[-1] <= _core.MAX_DIM:
        raise ValueError(
            f"theta must have shape (d,) with d from 1 to {_core.MAX_DIM}, or (T, d) for a path "
            f"of two or more rounds, got {values.shape}"
        )
    if not np.isfinite(values).all():
        round = int(np.argwhere(~np.isfinite(values))[0, 0])
        found = f"{values[round]} in round {round}" if is_path else values
        raise ValueError(f"theta must be finite, got {found}")
    return values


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
