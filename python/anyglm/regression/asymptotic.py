"""The asymptotic confidence sequence of one contrast. It is approximate.

With s the sandwich standard error and t the effect size expected in advance, the half-width is

    s sqrt((1 + s^2/t^2) (2 log(1/delta) + log(1 + t^2/s^2))),

where the N(0, t^2) mixture of likelihood ratios for an estimate N(effect, s^2) reaches 1/delta.
"""

import numpy as np

from anyglm._support.arguments import FloatArray
from anyglm.families import Family
from anyglm.regression.rows import Rows

MIN_EVENTS = 20  # ten in each of two arms
_MAX_LEVERAGE = 0.02
_RANK_TOLERANCE = 1e-11
_BLOCK_CELLS = 2**18


def half_width(error: FloatArray, effect_size: float, delta: float) -> FloatArray:
    ratio = (error / effect_size) ** 2
    width: FloatArray = error * np.sqrt((1 + ratio) * (np.log1p(1 / ratio) - 2 * np.log(delta)))
    return width


def p_value(distance: float, error: float, effect_size: float) -> float:
    """The least delta at which `half_width` falls short of the distance."""
    ratio = (error / effect_size) ** 2
    log_p = (np.log1p(1 / ratio) - (distance / error) ** 2 / (1 + ratio)) / 2
    return float(np.exp(min(log_p, 0.0)))


class Sandwich:
    """Heteroscedasticity-consistent (HC0) standard errors at an interior MLE."""

    def __init__(self, family: Family, rows: Rows, mle: FloatArray, hessian: FloatArray) -> None:
        self._features = rows.features
        self._dispersion = family.dispersion
        z = rows.features @ mle
        self._squared_scores = (
            (rows.response - rows.exposure * family.mean(z)) / self._dispersion
        ) ** 2
        self._information = rows.exposure * family.slope(z) / self._dispersion

        # A generalised inverse, at unit diagonal so that the columns' units do not decide the rank.
        self._scale = np.sqrt(np.where(np.diag(hessian) > 0, np.diag(hessian), 1.0))
        values, vectors = np.linalg.eigh(hessian / np.outer(self._scale, self._scale))
        kept = values > _RANK_TOLERANCE
        self._null_space = vectors[:, ~kept]
        self._root = vectors[:, kept] / np.sqrt(values[kept]) / self._scale[:, None]
        self._few_rows = any(
            (
                ((self._features[block] @ self._root) ** 2).sum(axis=1) * self._information[block]
            ).max()
            > _MAX_LEVERAGE
            for block in self._blocks(len(mle))
        )

    def standard_errors(self, contrasts: FloatArray) -> FloatArray:
        """One for each row of `contrasts`; NaN where the normal approximation does not apply."""
        directions = self._root @ (contrasts @ self._root).T
        sandwich, modelled, third = np.zeros((3, len(contrasts)))
        for block in self._blocks(len(contrasts)):
            influence = np.abs(self._features[block] @ directions)
            squared = influence**2
            sandwich += self._squared_scores[block] @ squared
            modelled += self._information[block] @ squared
            third += self._information[block] @ (squared * influence)

        # Lyapunov's ratio, scaled to equal k for the log rate of one group with k events.
        with np.errstate(divide="ignore", invalid="ignore"):
            events = self._dispersion * modelled * (modelled / third) ** 2
        scaled = contrasts / self._scale
        unidentified = np.linalg.norm(scaled @ self._null_space, axis=1)
        identified = unidentified <= 1e-8 * np.linalg.norm(scaled, axis=1)
        # Rows that the fit follows closely, such as one per arm, leave no residual to learn from.
        variance = np.maximum(sandwich, modelled) if self._few_rows else sandwich
        usable = identified & (events >= MIN_EVENTS) & (variance > 0)
        return np.sqrt(np.where(usable, variance, np.nan))

    def _blocks(self, width: int) -> list[slice]:
        step = max(_BLOCK_CELLS // max(width, 1), 1)
        return [slice(start, start + step) for start in range(0, len(self._features), step)]
