"""Convex sets in the plane as polygons, listed anticlockwise."""

from typing import Any

import numpy as np

from anyglm._base.arguments import FloatArray
from anyglm.families.canonical import Gaussian
from anyglm.sets.confidence_set import ConfidenceSet
from anyglm.sets.parametric import LikelihoodRatioSet
from anyglm.spaces import Space

_FLATNESS = 2e-4  # how far the set may reach beyond an edge, relative to its own width that way
_DEEPEST = 10
_ELLIPSE_POINTS = 720
_RAYS, _HALVINGS = 360, 16
_COMPASS = np.array([[1.0, 0.0], [0.0, 1.0], [-1.0, 0.0], [0.0, -1.0]])


def set_outline(confidence_set: ConfidenceSet[Any]) -> FloatArray:
    """Points of the boundary, shape (m, 2); none if the set is empty.

    Each edge is split at the set's farthest point beyond it. Unlike a grid, this finds a set
    however small or thin it is.
    """
    if confidence_set.is_empty:
        return np.empty((0, 2))
    points = [confidence_set.maximize(direction).theta for direction in _COMPASS]
    is_flat = [False] * len(points)  # of the edge that starts at each point
    for _ in range(_DEEPEST):
        known = np.array(points)
        for index in reversed(range(len(known))):
            edge = known[(index + 1) % len(known)] - known[index]
            if is_flat[index] or not edge.any():
                continue
            normal = np.array([edge[1], -edge[0]]) / np.hypot(*edge)
            farthest = confidence_set.maximize(normal).theta
            if (farthest - known[index]) @ normal <= _FLATNESS * np.ptp(known @ normal):
                is_flat[index] = True
            else:
                points.insert(index + 1, farthest)
                is_flat.insert(index + 1, False)
    return np.array(points)


def is_endless(confidence_set: ConfidenceSet[Any]) -> bool:
    """Whether the set goes on for ever in some direction."""
    unbounded = confidence_set.space.radius == np.inf
    return unbounded and bool(np.isinf(confidence_set.upper(_COMPASS)).any())


def endless_view(confidence_set: ConfidenceSet[Any]) -> FloatArray:
    """A point of an endless set, then two corners of a view of its near end: shape (3, 2)."""
    mle = confidence_set.mle
    ends = [confidence_set.maximize(direction) for direction in _COMPASS]
    shrunk = np.geomspace(1e-6, 1, 60)[:, None] * mle
    points = [end.theta for end in ends if end.gap < np.inf]
    points += [*shrunk[confidence_set.contains(shrunk)], mle]
    near = min(points, key=lambda point: float(point @ point))
    reach = 2 * np.where(near == 0, 1, np.abs(near))
    upper, lower = np.reshape([end.value + end.gap for end in ends], (2, 2)) * [[1], [-1]]
    low = np.where(np.isfinite(lower), lower, near - reach)
    high = np.where(np.isfinite(upper), upper, near + reach)
    steps = np.max(2 * np.abs(mle - near) / (high - low), initial=1)
    return np.array([near + (mle - near) / steps, low, high])


def endless_outline(
    confidence_set: ConfidenceSet[Any], inner: FloatArray, reach: FloatArray
) -> FloatArray:
    """The part of the set within `reach` of its point `inner`, by halving along rays."""
    angles = np.linspace(0, 2 * np.pi, _RAYS, endpoint=False)
    rays = reach * np.column_stack([np.cos(angles), np.sin(angles)])
    shares = np.zeros((_RAYS, 1))
    for step in 0.5 ** np.arange(1, _HALVINGS + 1):
        shares[confidence_set.contains(inner + (shares + step) * rays)] += step
    points: FloatArray = inner + shares * rays
    return points


def space_outline(space: Space) -> FloatArray:
    return set_outline(LikelihoodRatioSet(Gaussian(), space))  # with no data, the whole space


def ellipse_outline(centre: FloatArray, matrix: FloatArray, radius: float) -> FloatArray:
    """The points with ``(theta - centre) @ matrix @ (theta - centre) = radius**2``."""
    angles = np.linspace(0, 2 * np.pi, _ELLIPSE_POINTS, endpoint=False)
    circle = radius * np.array([np.cos(angles), np.sin(angles)])
    points: FloatArray = centre + np.linalg.solve(np.linalg.cholesky(matrix).T, circle).T
    return points


def intersection(polygon: FloatArray, window: FloatArray) -> FloatArray:
    """The part of `polygon` inside the convex `window`, by Sutherland and Hodgman's method."""
    for start, end in zip(window, np.roll(window, -1, axis=0), strict=True):
        depth = (polygon - start) @ np.array([start[1] - end[1], end[0] - start[0]])
        inside = depth >= 0
        if inside.all():
            continue
        crosses = inside != np.roll(inside, -1)
        share = depth / np.where(crosses, depth - np.roll(depth, -1), 1.0)
        crossings = polygon + share[:, None] * (np.roll(polygon, -1, axis=0) - polygon)
        polygon = np.stack([polygon, crossings], axis=1)[np.stack([inside, crosses], axis=1)]
    return polygon
