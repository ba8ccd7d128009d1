"""The pair of items that is most worth asking about, found in blocks of bounded size.

Items are centred points, in coordinates where the variance of a difference is a squared distance.
"""

import math
from collections.abc import Iterable, Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from anyglm._base.arguments import FloatArray
from anyglm.families.canonical import Family

_Positions: TypeAlias = NDArray[np.intp]

_BLOCK_VALUES = 2**20
_TIE = 1e-9  # relative; rounding must not decide between equally good pairs


class Spread:
    """A pair is worth the variance of its difference."""

    def __init__(self, points: FloatArray) -> None:
        self.points, self._squares = points, (points**2).sum(axis=1)

    def of_pairs(self, first: _Positions, second: _Positions) -> FloatArray:
        distances: FloatArray = ((self.points[first] - self.points[second]) ** 2).sum(axis=1)
        return distances

    def against_all(self, first: _Positions) -> FloatArray:
        """The points are centred, so the largest distance loses no digits to cancellation."""
        squares, products = self._squares, self.points[first] @ self.points.T
        distances: FloatArray = squares[first, None] + squares - 2 * products
        return distances


class Gain(Spread):
    """A pair is worth the fall that it brings in the weighted variances of the leader's margins."""

    def __init__(
        self,
        points: FloatArray,
        leader: int,
        weights: FloatArray,
        scores: FloatArray,
        family: Family,
    ) -> None:
        super().__init__(points)
        rivals = np.argsort(-weights, kind="stable")[: 4 * points.shape[1]]
        rivals = rivals[weights[rivals] > 0]
        margins = (points[leader] - points[rivals]) * np.sqrt(weights[rivals, None])
        self._covariances, self._scores, self._family = Spread(points @ margins.T), scores, family

    def of_pairs(self, first: _Positions, second: _Positions) -> FloatArray:
        gaps, variances = (
            self._scores[first] - self._scores[second],
            super().of_pairs(first, second),
        )
        return self._covariances.of_pairs(first, second) * self._yield(gaps, variances)

    def against_all(self, first: _Positions) -> FloatArray:
        gaps, variances = self._scores[first, None] - self._scores, super().against_all(first)
        return self._covariances.against_all(first) * self._yield(gaps, np.maximum(variances, 0))

    def _yield(self, gaps: FloatArray, variances: FloatArray) -> FloatArray:
        """A gap is taken a standard error nearer 0, lest a run of wins make a vote look useless."""
        nearer = np.sign(gaps) * np.maximum(np.abs(gaps) - np.sqrt(variances), 0)
        information = np.clip(self._family.slope(nearer) / self._family.dispersion, 1e-100, 1e100)
        return 1 / (1 / information + variances)


def best_pair(worth: Spread, candidates: _Positions | None) -> tuple[int, int]:
    """The first of the best among the candidates, shape (m, 2), or among all pairs."""
    total, dim = worth.points.shape
    if candidates is not None:
        step = max(_BLOCK_VALUES // dim, 1)
        parts = (candidates[start : start + step] for start in range(0, len(candidates), step))
        i, j = candidates[_first_largest(worth.of_pairs(*part.T) for part in parts)]
        return int(i), int(j)

    def blocks() -> Iterator[FloatArray]:
        step = max(_BLOCK_VALUES // total, 1)
        for start in range(0, total - 1, step):
            rows = np.arange(start, min(start + step, total))
            yield np.where(rows[:, None] < np.arange(total), worth.against_all(rows), -math.inf)

    return divmod(_first_largest(blocks()), int(total))


def _first_largest(blocks: Iterable[FloatArray]) -> int:
    """The position of the largest value in the blocks, laid end to end."""
    best, position, start = -math.inf, 0, 0
    for block in blocks:
        if (largest := float(block.max())) > best * (1 + _TIE):
            best = largest
            position = start + int((block >= largest - _TIE * abs(largest)).argmax())
        start += block.size
    return position
