from typing import Any

MAX_ARMS: int

MAX_DIM: int

MAX_HORIZON: int

def build_info() -> dict[str, Any]: ...
def cubic_factors(rho: float, /) -> tuple[tuple[float, float], tuple[float, float]]: ...
