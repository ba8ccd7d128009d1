from collections.abc import Sequence
from typing import ClassVar

from anyglm._core.aliases import _Floats
from anyglm._core.model import Family

class RankMethod:
    exact: ClassVar[RankMethod]
    asymptotic: ClassVar[RankMethod]

class Leaderboard:
    def __init__(self, delta: float, /) -> None: ...
    def update(
        self,
        size: int,
        items: Sequence[str],
        clusters: Sequence[str],
        first: _Floats,
        second: _Floats,
        result: _Floats,
        count: _Floats,
        advantage: _Floats,
        cluster: _Floats,
        /,
    ) -> None: ...
    def standings(
        self, methods: Sequence[RankMethod], /
    ) -> tuple[list[str], _Floats, _Floats, int, bool, list[tuple[_Floats, float, float]]]: ...
    def difference(self, a: str, b: str, method: RankMethod, /) -> list[float] | None: ...
    def upper_bounds(self, method: RankMethod, /) -> tuple[list[str], _Floats]: ...
    def stored(self) -> tuple[list[str], list[str], _Floats]: ...
    def restore(self, items: Sequence[str], clusters: Sequence[str], table: _Floats, /) -> None: ...
    def items(self) -> list[str]: ...
    def count(self) -> float: ...
    def next_pairs(self, count: int, /) -> tuple[list[str], list[tuple[int, int]]]: ...

def choose_pairs(
    family: Family,
    features: _Floats,
    mle: _Floats,
    hessian: _Floats,
    ridge: float,
    count: int,
    candidates: Sequence[tuple[int, int]],
    leader: int,
    weights: _Floats,
    /,
) -> list[tuple[int, int]]: ...
