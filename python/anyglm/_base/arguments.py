"""Conversion of users' arguments. The core checks shapes and values."""

import numbers
import operator
from collections import deque
from collections.abc import Collection
from itertools import chain
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from anyglm._base.sparse_rows import SparseRows, dense_copy, is_scipy_sparse, sparse_rows

FloatArray: TypeAlias = NDArray[np.float64]
Seed: TypeAlias = int | np.integer[Any] | np.random.SeedSequence | None

_T = TypeVar("_T")
_FLOAT = np.dtype(np.float64)
_NESTING = (list, tuple, deque)
_NUMBERS = {bool, int, float}
SCALAR_TYPES = {bool, float, np.bool_, np.int64, np.float64}


def as_array(name: str, values: ArrayLike) -> FloatArray:
    """`values` as float64. A missing value becomes NaN, which the core refuses by its row."""
    if type(values) is np.ndarray and values.dtype is _FLOAT:
        flags = values.flags  # `_packed`, without the cost of a call in every round
        return values if flags.aligned and flags.c_contiguous else values.copy()
    if type(values) in SCALAR_TYPES or (type(values) is int and values.bit_length() < 64):
        return np.array(values, _FLOAT)  # a live loop's reward
    if is_scipy_sparse(values):
        values = dense_copy(name, values)
    try:
        array = np.asarray(values)
    except (ValueError, np.ma.MaskError) as error:
        raise ValueError(f"{name} must be a rectangular array of numbers: {error}") from None
    if array.dtype.kind == "O":
        array = _from_objects(name, array)
    elif array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, not values of type {array.dtype}")
    with np.errstate(over="ignore"):
        array = array.astype(np.float64, copy=False)
    if isinstance(values, np.ma.MaskedArray):
        array = np.where(np.ma.getmaskarray(values), np.nan, array)
    elif isinstance(values, _NESTING) and _holds_masked(values):
        array = np.array([as_array(name, item) for item in values])
    return _packed(array)


def _holds_masked(items: Collection[Any]) -> bool:
    """NumPy drops the mask of an array that it finds inside a list."""
    kinds = set(map(type, items)) - _NUMBERS
    if any(issubclass(kind, np.ma.MaskedArray) for kind in kinds):
        return True
    return any(issubclass(kind, _NESTING) for kind in kinds) and _holds_masked(
        list(chain.from_iterable(item for item in items if isinstance(item, _NESTING)))
    )


def _packed(array: FloatArray) -> FloatArray:
    # The bindings would copy it too, but report a lack of memory as a TypeError.
    flags = array.flags
    return array if flags.aligned and flags.c_contiguous else array.copy()


def _from_objects(name: str, array: NDArray[Any]) -> FloatArray:
    result = np.empty(array.shape)
    for index, value in np.ndenumerate(array):
        try:
            if isinstance(value, str | bytes):
                raise TypeError
            result[index] = float(value)
        except (TypeError, ValueError, OverflowError):
            row = f" in row {index[0]}" if index else ""
            raise ValueError(f"{name} has {value!r}{row}: it is missing or not a number") from None
    return result


def frozen_copy(name: str, values: ArrayLike) -> FloatArray:
    """A read-only copy, for an array that an object keeps."""
    array = np.array(as_array(name, values), order="C")
    array.flags.writeable = False
    return array


def as_rows(
    features: ArrayLike, responses: ArrayLike, exposure: ArrayLike | None
) -> tuple[FloatArray, FloatArray, FloatArray | None]:
    """The arguments of an `update`. One exposure may stand for every row."""
    return _with_responses(as_array("X", features), responses, exposure)


def as_sparse_rows(
    features: Any, responses: ArrayLike, exposure: ArrayLike | None
) -> tuple[SparseRows, FloatArray, FloatArray | None]:
    """The same for features that `is_sparse`."""
    x = features if isinstance(features, SparseRows) else sparse_rows("X", features)
    return _with_responses(x, responses, exposure)


def is_sparse(features: object) -> bool:
    return isinstance(features, SparseRows) or is_scipy_sparse(features)


def _with_responses(
    x: _T, responses: ArrayLike, exposure: ArrayLike | None
) -> tuple[_T, FloatArray, FloatArray | None]:
    r = as_array("r", responses)
    if exposure is None:
        return x, r, None
    w = as_array("exposure", exposure)
    return x, r, np.full(r.size, w) if w.ndim == 0 else w


def as_float(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, got {value!r}")
    return float(value)


def as_bounds(bounds: Any) -> tuple[float, float]:
    """The least and the most that a response can be."""
    try:
        low, high = bounds
    except (TypeError, ValueError):
        raise TypeError(f"bounds must be a pair such as (0, 500), got {bounds!r}") from None
    low, high = as_float("each of bounds", low), as_float("each of bounds", high)
    if not -np.inf < low < high < np.inf:
        raise ValueError(f"bounds must be finite and in rising order, got ({low:g}, {high:g})")
    return low, high


def as_count(name: str, value: Any, most: int, least: int = 1) -> int:
    """`value` as an int from `least` to `most`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be an integer, got {value!r}")
    count = operator.index(value)
    if not least <= count <= most:
        raise ValueError(f"{name} must lie between {least} and {most:,}, got {count}")
    return count


def expect(name: str, value: object, kind: type[_T], example: str) -> _T:
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be {example}, got {value!r}")
    return value


def as_seed_sequence(seed: Seed) -> np.random.SeedSequence:
    """None gives fresh entropy."""
    if isinstance(seed, np.random.SeedSequence):
        return seed
    if seed is None:
        return np.random.SeedSequence()
    if isinstance(seed, bool) or not isinstance(seed, int | np.integer):
        raise TypeError(f"seed must be an integer or a numpy.random.SeedSequence, got {seed!r}")
    if seed < 0:
        raise ValueError(f"seed must not be negative, got {seed}")
    return np.random.SeedSequence(int(seed))


def seed_words(sequence: np.random.SeedSequence) -> list[int]:
    """The state of one of the core's random streams."""
    return [int(word) for word in sequence.generate_state(4, np.uint64)]
