"""The observations in their order of arrival, which the set does not keep."""

import hashlib
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from anyglm import _core
from anyglm._base.arguments import FloatArray, as_array
from anyglm._base.messages import quote
from anyglm._base.sparse_rows import SparseRows
from anyglm.families.canonical import Family, Gaussian
from anyglm.inference.columns import Columns
from anyglm.inference.regression.design import Design


class Clusters(NamedTuple):
    """The rows sorted by cluster, and where each cluster starts among them."""

    order: NDArray[np.intp]
    starts: NDArray[np.intp]

    @classmethod
    def of(cls, keys: FloatArray) -> "Clusters":
        order = np.argsort(keys, kind="stable")
        return cls(order, np.flatnonzero(np.diff(keys[order], prepend=np.nan) != 0))

    def sums(self, values: FloatArray) -> FloatArray:
        """From shape (..., rows) to (..., clusters)."""
        return np.add.reduceat(values.take(self.order, axis=-1), self.starts, axis=-1)

    def rows_of(self, cluster: int) -> NDArray[np.intp]:
        stop = self.starts[cluster + 1] if cluster + 1 < len(self.starts) else None
        return self.order[self.starts[cluster] : stop]


class Rows(NamedTuple):
    features: FloatArray | SparseRows  # (n, d)
    response: FloatArray  # (n,)
    exposure: FloatArray  # (n,), positive
    cluster: FloatArray | None = None  # (n,), a key for each row's label

    def between(self, start: int, stop: int) -> "Rows":
        return self.take(slice(start, stop))

    def take(self, chosen: slice | NDArray[np.bool_]) -> "Rows":
        return Rows(*(array[chosen] for array in self.arrays().values()))

    def arrays(self) -> dict[str, Any]:
        return {name: array for name, array in self._asdict().items() if array is not None}

    def for_update(self) -> tuple[FloatArray | SparseRows, FloatArray, FloatArray]:
        """The arguments of a native `update`."""
        x = self.features if isinstance(self.features, SparseRows) else as_array("X", self.features)
        return x, as_array("r", self.response), as_array("exposure", self.exposure)

    def state(self) -> dict[str, NDArray[Any]]:
        arrays = self.arrays()
        if isinstance(x := self.features, SparseRows):
            del arrays["features"]
            arrays |= {"starts": x.starts, "columns": x.columns, "values": x.values}
        return arrays

    @classmethod
    def from_state(cls, state: dict[str, Any], design: Design) -> "Rows":
        """In the design's layout, whichever they were saved in."""
        arrays: dict[str, Any] = {k: np.asarray(each, np.float64) for k, each in state.items()}
        if "starts" in arrays:
            starts, columns, values = (
                arrays.pop(name).ravel() for name in ("starts", "columns", "values")
            )
            with np.errstate(invalid="ignore"):
                x = SparseRows(
                    starts.astype(np.int64), columns.astype(np.int32), values, len(design.names)
                )
            zeros = np.zeros(starts[1:].size)
            _core.check_batch(Gaussian()._native, x.dim, x, zeros, zeros)
            arrays["features"] = x if design.is_sparse else np.asarray(x)
        elif design.is_sparse and arrays["features"].ndim == 2:
            arrays["features"] = SparseRows.of_dense(arrays["features"])
        return cls(**arrays)

    def clusters(self) -> Clusters | None:
        return None if self.cluster is None else Clusters.of(self.cluster)


def join(batches: list[Rows]) -> Rows:
    batches = [batch for batch in batches if len(batch.response)] or batches[:1]
    if len(batches) == 1:
        return batches[0]
    features, *others = zip(*(batch.arrays().values() for batch in batches), strict=True)
    stack = SparseRows.joined if isinstance(features[0], SparseRows) else np.concatenate
    return Rows(stack(features), *map(np.concatenate, others))


def read_rows(
    design: Design, family: Family, columns: Columns, weight: str | None, cluster: str | None
) -> Rows:
    """Copy checked rows out of a table. `weight` names its column of trials or exposure."""
    response = design.evaluate(design.formula.response, columns).copy()
    exposure = np.ones(len(columns)) if weight is None else columns.numbers(weight).copy()

    def has(row: int) -> str:
        return f"the response {quote(design.formula.response.text)} is {response[row]:.15g}"

    def over(row: int) -> str:
        return f"column {quote(weight)} is {exposure[row]:.15g}"

    # The set checks these too, but knows neither the columns' names nor the file's lines.
    columns.refuse(exposure < 0, lambda row: f"{over(row)}, which is negative")
    columns.refuse((exposure == 0) & (response != 0), lambda row: f"{has(row)}, but {over(row)}")
    if family._facts.positive:
        faulty = (response <= 0) & (exposure > 0)
        columns.refuse(faulty, lambda row: f"{has(row)}, which is not positive")
    if family._facts.counts:
        columns.refuse(response < 0, lambda row: f"{has(row)}, which is negative")
    if family._facts.bounded:
        columns.refuse(
            response > exposure,
            lambda row: (
                f"{has(row)}, more successes than trials: {over(row)}"
                if weight is not None
                else f"{has(row)}, above 1; if it counts successes, name the column of trials"
            ),
        )

    keys = None
    if cluster is not None:
        positions, labels = columns.factorize(cluster)
        keys = np.array([_key(label) for label in labels], dtype=np.float64)[positions]
    rows = Rows(design.rows(columns), response, exposure, keys)
    return rows if exposure.all() else rows.take(exposure > 0)


def _key(label: Any) -> int:
    """A 48-bit hash, so that a model keeps no user's name. Saved models rely on its definition.

    7, 7.0 and "7" are one label. A collision merges two clusters, which is harmless.
    """
    if isinstance(label, float | np.floating) and label.is_integer():
        label = int(label)
    digest = hashlib.blake2b(str(label).encode("utf-8", "surrogatepass"), digest_size=6).digest()
    return int.from_bytes(digest, "little")
