"""The names of items and clusters. The core holds each as its JSON text, so 1 and "1" differ."""

import json
import math
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anyglm._base.arguments import FloatArray
from anyglm._base.extras import require
from anyglm._base.messages import quote
from anyglm.inference.levels import Level, as_level

_BLOCK_ROWS = 2**18  # an array of text becomes Python objects only so many at a time


def to_key(argument: str, label: Any) -> str:
    """One key for the labels that Python takes as equal, such as 1 and 1.0."""
    label = as_level(label)
    if isinstance(label, int | float) and -math.inf < label < math.inf:
        return json.dumps(int(label) if label == int(label) else label)
    if not isinstance(label, str):
        raise ValueError(f"{argument} has {quote(label)}, but a name must be text or a number")
    return json.dumps(label)


def from_keys(keys: Iterable[str]) -> list[Level]:
    return [json.loads(key) for key in keys]


def read_labels(argument: str, labels: Any, keys: dict[str, int]) -> FloatArray:
    """Each label's position in `keys`, to which new ones are added. One label gives shape ()."""
    if isinstance(labels, Mapping | Set):
        raise TypeError(f"{argument} must be a name or a sequence of names, in the order of rows")
    if isinstance(labels, str | bytes | np.generic) or not isinstance(labels, Iterable):
        return np.array(keys.setdefault(to_key(argument, labels), len(keys)), dtype=np.float64)
    column = _as_column(argument, labels)
    positions, factorize = np.empty(len(column)), require("pandas", "data").factorize
    for start in range(0, len(column), _BLOCK_ROWS):
        try:
            codes, distinct = factorize(column[start : start + _BLOCK_ROWS])
        except TypeError as error:
            raise ValueError(f"{argument} must hold text or numbers: {error}") from None
        if (codes < 0).any():
            raise ValueError(f"{argument} has a missing value in row {start + codes.argmin()}")
        known = [keys.setdefault(to_key(argument, label), len(keys)) for label in distinct]
        positions[start : start + len(codes)] = np.array(known)[codes]
    return positions


def _as_column(argument: str, labels: Iterable[Any]) -> NDArray[Any]:
    if isinstance(labels, np.ma.MaskedArray):
        labels = labels.tolist()  # which has None for a masked value
    if not hasattr(labels, "__array__"):
        return np.fromiter(labels, dtype=object)
    column = np.asarray(labels)
    if column.ndim != 1:
        raise ValueError(f"{argument} must have one name in each row, got shape {column.shape}")
    return column
