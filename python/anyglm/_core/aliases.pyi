from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from anyglm._base.sparse_rows import SparseRows
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.float64]

_Features: TypeAlias = _Floats | SparseRows

_Seed: TypeAlias = Sequence[int]

_Radius: TypeAlias = Callable[[int, float, int, float, float, float], float]
