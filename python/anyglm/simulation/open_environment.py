"""Lets an environment written in Python take part in the native round loop."""

import copy
import math
import pickle
from typing import Any

import numpy as np

from anyglm import _core
from anyglm._base.adapter import action_count
from anyglm._base.arguments import FloatArray, as_array
from anyglm._base.streams import Stream, Streams
from anyglm.families.canonical import Family
from anyglm.families.custom import CustomFamily
from anyglm.simulation.stage import Stage


class Episode:
    """One run's own copy of the user's environment, with the run's random streams."""

    def __init__(self, environment: Any, streams: Streams, repeat: int) -> None:
        self._environment = copy.deepcopy(environment)
        self._arm_rng = streams.generator(repeat, Stream.ARMS)
        self._noise_rng = streams.generator(repeat, Stream.NOISE)
        if hasattr(environment, "reset"):
            self._environment.reset(streams.generator(repeat, Stream.THETA))
        self.theta_shapes: list[tuple[int, ...]] = []

    def offer(self, round: int) -> tuple[FloatArray, FloatArray]:
        offered = self._environment.offer(round, self._arm_rng)
        if not isinstance(offered, tuple | list) or len(offered) != 2:
            raise TypeError(
                f"the environment's offer must return (arms, means), got a {type(offered).__name__}"
            )
        arms, means = as_array("arms", offered[0]), as_array("means", offered[1])
        if arms.ndim == 1 and arms.shape == means.shape:
            arms = arms[:, None]
        if arms.ndim != 2 or not arms.size or means.shape != arms.shape[:1]:
            raise ValueError(
                f"in round {round} the environment offered arms of shape {arms.shape} and means of "
                f"shape {means.shape}; they must be (K, d) and (K,), with K and d at least 1"
            )
        return arms, means

    def reward(self, round: int, arm: int) -> float:
        reward = as_array("the reward", self._environment.reward(round, arm, self._noise_rng))
        if reward.ndim != 0 or not math.isfinite(reward):
            raise ValueError(
                f"in round {round} the environment's reward must be a finite number, got {reward}"
            )
        return float(reward)

    def theta(self) -> FloatArray | None:
        """A `theta` of another shape belongs to some other model, and is not the policy's."""
        theta = getattr(self._environment, "theta", None)
        if not isinstance(theta, np.ndarray | list | tuple):
            return None
        return as_array("theta", theta) if np.shape(theta) in self.theta_shapes else None


class OpenEnvironment(Stage):
    """An object with ``offer(round, rng)``, as it was when this was made."""

    def __init__(self, environment: Any) -> None:
        self.source = copy.deepcopy(environment)
        self._family = None if callable(getattr(environment, "reward", None)) else self._drawn_by()
        trial = Episode(self.source, Streams(np.random.SeedSequence(0)), 0)
        self._dim: int = trial.offer(0)[0].shape[1]
        self._has_theta = hasattr(trial._environment, "theta")

    @property
    def dim(self) -> int:
        return self._dim

    @property
    def _bytes(self) -> int:
        try:
            return len(pickle.dumps(self.source))
        except (pickle.PicklingError, AttributeError, TypeError):  # an executor may still ship it
            return 0

    def _drawn_by(self) -> Family:
        family = getattr(self.source, "family", None)
        if isinstance(family, CustomFamily):
            raise TypeError(
                "a CustomFamily cannot draw a reward from its mean alone: give the environment a "
                "method reward(round, arm, rng)"
            )
        if not isinstance(family, Family):
            raise TypeError(
                "an environment needs a `family` such as Bernoulli(), or a method "
                f"reward(round, arm, rng); its family is {family!r}"
            )
        return family

    def _episode(self, streams: Streams, repeat: int) -> Episode:
        episode = Episode(self.source, streams, repeat)
        episode.theta_shapes.append((self._dim,))
        return episode

    def _thetas(self, streams: Streams, repeats: range) -> FloatArray:
        thetas = super()._thetas(streams, repeats)
        for row, repeat in enumerate(repeats if self._has_theta else ()):
            if (theta := self._episode(streams, repeat).theta()) is not None:
                thetas[row] = theta
        return thetas

    def _environment(
        self, policy: Any, theta: FloatArray, horizon: int, streams: Streams, repeat: int
    ) -> _core.Environment:
        family = None if self._family is None else self._family._native
        episode = self._episode(streams, repeat)
        if (actions := action_count(policy)) is not None:
            episode.theta_shapes.append((actions, self._dim))
        return _core.PythonEnvironment(episode, self._dim, family)
