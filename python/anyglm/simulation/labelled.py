"""A classification data set as a bandit."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from anyglm import _core
from anyglm._base.adapter import action_count
from anyglm._base.arguments import FloatArray, frozen_copy
from anyglm._base.column_order import ColumnOrder
from anyglm._base.streams import Streams
from anyglm.families.canonical import Gaussian
from anyglm.simulation.stage import Stage
from anyglm.spaces import Space


class LabelledData(Stage):
    """Each round shows a row of X. The action that is its label earns 1, and the others 0.

    Regret is the number of mistakes. Each run takes the rows in its own random order, and shuffles
    them again when they run out. A `PerAction` policy needs a space of dimension `dim`. Any other
    needs ``actions * dim``: its arm k has the row in block k, and zeros elsewhere.

    Args:
        X: the rows, shape (n, d).
        labels: numbers or text, shape (n,). Action k stands for ``classes[k]``.

    >>> import anyglm as ag
    >>> data = ag.LabelledData([[1.0, 0.0], [0.0, 1.0]], ["cat", "dog"])
    >>> policy = ag.OFUMix(ag.Bernoulli(), ag.Ball(data.actions * data.dim, 10.0))
    >>> float(ag.simulate(policy, data, 100, seed=0).rewards[50:].mean())
    1.0
    """

    def __init__(self, X: ArrayLike, labels: ArrayLike) -> None:
        self._rows = rows = frozen_copy("X", X)
        if rows.ndim != 2 or not len(rows) or not 1 <= rows.shape[1] <= _core.MAX_DIM:
            raise ValueError(
                f"X must have shape (n, d), with n at least 1 and d from 1 to {_core.MAX_DIM}, "
                f"got {rows.shape}"
            )
        zeros = np.zeros(len(rows))
        _core.check_batch(Gaussian()._native, self.dim, rows, zeros, zeros + 1)
        self._classes, codes = np.unique(_checked_labels(labels, len(rows)), return_inverse=True)
        self._codes = codes.astype(np.int64)
        self._classes.flags.writeable = False
        self._columns = ColumnOrder()
        self._columns.remember(X)

    @property
    def X(self) -> FloatArray:
        """The rows, shape (n, d)."""
        return self._rows

    @property
    def labels(self) -> NDArray[Any]:
        """Each row's label, shape (n,)."""
        return self._classes[self._codes]

    @property
    def classes(self) -> NDArray[Any]:
        """The distinct labels in ascending order, shape (actions,)."""
        return self._classes

    @property
    def actions(self) -> int:
        """The number of distinct labels."""
        return len(self._classes)

    @property
    def dim(self) -> int:
        """d, the length of a row."""
        return int(self._rows.shape[1])

    def __repr__(self) -> str:
        return f"LabelledData(rows={len(self._rows)}, dim={self.dim}, actions={self.actions})"

    def __getstate__(self) -> dict[str, Any]:
        labels = self.labels  # a file holds arrays of numbers, and lists of text
        return {"X": self._rows, "labels": labels.tolist() if labels.dtype.kind == "U" else labels}

    def __setstate__(self, state: dict[str, Any]) -> None:
        LabelledData.__init__(self, state["X"], state["labels"])

    @property
    def _bytes(self) -> int:
        return self._rows.nbytes

    def _arm_length(self, policy: Any) -> int:
        actions, joint = action_count(policy), self.actions * self.dim
        if actions is not None:
            if actions != self.actions:
                raise ValueError(
                    f"the policy has {actions} actions, but the data have {self.actions} labels"
                )
            return super()._arm_length(policy)
        space = getattr(policy, "space", None)
        if (isinstance(space, Space) and space.dim != joint) or joint > _core.MAX_DIM:
            raise ValueError(
                f"one parameter for {self.actions} labels and {self.dim} columns needs a policy of "
                f"dimension {joint}{', which is too large' if joint > _core.MAX_DIM else ''}; or "
                f"use PerAction(policy, actions={self.actions}) with dimension {self.dim}"
            )
        return joint

    def _environment(
        self, policy: Any, theta: FloatArray, horizon: int, streams: Streams, repeat: int
    ) -> _core.Environment:
        in_blocks = action_count(policy) is None
        return _core.LabelledData(self._rows, self._codes, self.actions, in_blocks)


def _checked_labels(labels: ArrayLike, rows: int) -> NDArray[Any]:
    """All text or all numbers, and none missing."""
    # Among text in a list, NumPy would turn a NaN into the label "nan".
    values = np.asarray(labels, dtype=object if isinstance(labels, list | tuple) else None)
    if values.shape not in ((rows,), (rows, 1)):
        raise ValueError(f"labels must have shape ({rows},) to match X, got {values.shape}")
    if isinstance(labels, np.ma.MaskedArray) and np.ma.is_masked(labels):
        values = np.where(np.ma.getmaskarray(labels), np.array(None), values)
    values = values.reshape(rows)
    if values.dtype.kind in "OT":
        items = values.tolist()
        is_text = any(isinstance(item, str) for item in items)
        for row, item in enumerate(items):
            if not isinstance(item, str if is_text else (int, float, np.number, np.bool_)):
                raise ValueError(
                    f"labels has {item!r} in row {row}: it is missing, or not "
                    f"{'text like the others' if is_text else 'a number or text'}"
                )
        values = np.array(items)
    if values.dtype.kind not in "biufU":
        raise TypeError(f"labels must be numbers or text, not values of type {values.dtype}")
    if (
        values.dtype.kind == "f"
        and (wrong := ~np.isfinite(values) | (values != values.round())).any()
    ):
        row = int(wrong.argmax())
        raise ValueError(f"labels has {values[row]} in row {row}: it is missing, or names no class")
    return values
