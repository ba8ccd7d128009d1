from collections.abc import Callable

from anyglm._core.aliases import _Floats
from anyglm._core.model import (
    Family,
    Space,
)
from anyglm._core.policies import Beliefs, Policy
from anyglm._core.sets import ConfidenceSet, SublevelSet

class FeatureMap:
    def rank(self) -> int: ...
    def lift(self, inputs: _Floats, against: _Floats | None, /) -> _Floats: ...
    def state(self) -> dict[str, _Floats]: ...

def feature_map(
    kernel: Callable[[_Floats, _Floats], _Floats], points: _Floats, cutoff: float, /
) -> FeatureMap: ...
def saved_feature_map(
    kernel: Callable[[_Floats, _Floats], _Floats], points: _Floats, state: dict[str, _Floats], /
) -> FeatureMap: ...

class KernelSet:
    def __init__(
        self,
        family: Family,
        space: Space,
        delta: float,
        tolerance: float,
        prior_scale: float | None,
        /,
    ) -> None: ...
    def set(self) -> SublevelSet: ...
    def update(self, inputs: _Floats, rows: _Floats, r: _Floats, w: _Floats | None, /) -> None: ...
    def prior_scale(self) -> float: ...
    def allowance(self) -> float: ...

class KernelPolicy(Policy):
    def __init__(self, inner: Policy, features: FeatureMap, /) -> None: ...

class KernelBeliefs(Beliefs):
    def __init__(self, confidence_set: ConfidenceSet, features: FeatureMap, /) -> None: ...
