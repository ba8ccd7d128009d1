from collections.abc import Sequence

from anyglm._core.aliases import _Floats

def policy_value(
    rewards: _Floats, logged: _Floats, target: _Floats, low: float, high: float, delta: float, /
) -> tuple[float, float, float]: ...
def overdispersion(
    residuals: _Floats, variances: _Floats, kurtosis: float, dim: int, /
) -> float: ...
def rate_sign(totals: _Floats, units: _Floats, counts: bool, most: float, /) -> int: ...
def group_signs(
    codes: _Floats,
    totals: _Floats,
    units: _Floats,
    scores: _Floats,
    information: _Floats,
    counts: bool,
    most: float,
    variance: float,
    /,
) -> tuple[int, bool]: ...

class Experiment:
    def __init__(
        self,
        arms: int,
        levels: Sequence[int],
        low: float,
        high: float,
        delta: float,
        shares: _Floats,
        /,
    ) -> None: ...
    def state(self) -> dict[str, _Floats]: ...
    def restore(self, state: dict[str, _Floats], /) -> None: ...
    def update(
        self,
        arms: _Floats,
        totals: _Floats,
        units: _Floats,
        covariates: _Floats,
        grouped: bool,
        ends: Sequence[int],
        labelled: bool,
        /,
    ) -> None: ...
    def blocks(self) -> int: ...
    def unused(self, arm: int, /) -> tuple[float, float]: ...
    def signs(self, arm: int, /) -> tuple[float, int, int, int, int, int, int]: ...
    def tallies(self) -> _Floats: ...
    def looks(self, arm: int, first: int, /) -> _Floats: ...
