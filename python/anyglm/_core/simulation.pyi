from collections.abc import Callable, Sequence

import numpy as np
from anyglm._core.aliases import _Floats, _Seed
from anyglm._core.model import (
    Family,
    Space,
)
from anyglm._core.policies import Policy
from numpy.typing import NDArray

class ArmSource: ...

class InfiniteArms(ArmSource):
    def __init__(self, arms: Space, /) -> None: ...

class FiniteArmSource(ArmSource):
    def replay(self, rounds: int, seed: _Seed, /) -> _Floats: ...
    def scan(
        self, rounds: int, seed: _Seed, visit: Callable[[_Floats, NDArray[np.intp]], None], /
    ) -> None: ...

class RandomArms(FiniteArmSource):
    def __init__(self, count: int, dim: int, fixed: bool, unit: bool, /) -> None: ...

class PythonArms(FiniteArmSource):
    def __init__(self, function: Callable[[int], _Floats], dim: int, /) -> None: ...

class ScheduledArms(FiniteArmSource):
    def __init__(self, table: _Floats, count: int, /) -> None: ...

class Environment: ...

class Bandit(Environment):
    def __init__(self, family: Family, path: _Floats, every: int, arms: ArmSource, /) -> None: ...

class LabelledData(Environment):
    def __init__(
        self, rows: _Floats, labels: NDArray[np.int64], actions: int, in_blocks: bool, /
    ) -> None: ...

class PythonEnvironment(Environment):
    def __init__(self, episode: object, dim: int, family: Family | None, /) -> None: ...

class SeedTree:
    def __init__(self, pool: Sequence[int], later_words: int, /) -> None: ...
    def seed(self, repeat: int, stream: int, /) -> list[int]: ...
    def theta_normals(self, first: int, repeats: int, dim: int, /) -> _Floats: ...

def normals(count: int, seed: _Seed, /) -> _Floats: ...
def simulate(
    policy: Policy,
    environment: Environment,
    horizon: int,
    seeds: SeedTree,
    repeat: int,
    keep_features: bool,
    progress: Callable[[int], None] | None,
    /,
) -> tuple[_Floats, NDArray[np.int64], _Floats, _Floats, int | None, bool]: ...
