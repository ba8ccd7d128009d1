"""Standard errors that do not trust the family's variance, and how well the rows pin them down.

A unit is a row, or a cluster of rows. For a contrast c, row i has the influence x_i' H^-1 c. Let
e_u be the sum of influence times score over unit u, and a_u the variance that the family gives it.
The fit absorbs a share h_u of that variance, the unit's leverage. Then

    variance = sum e_u^2 / (1 - h_u),      freedom = (sum a_u)^2 / sum (a_u^2 / (1 - h_u)).

The second is a lower bound on Satterthwaite's degrees of freedom for the first, and equals the
number of units less the number of groups when equal groups are compared.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from anyglm._base.arguments import FloatArray
from anyglm.inference.regression.fitted import Fitted

# The textbook variance (HC0 for rows, CR1 for clusters) stands unless leverage adds more than this.
_ROW_SLACK, _CLUSTER_SLACK = 0.01, 0.1
_SATURATED = 1e-6  # a unit with less than this of 1 - h is fitted exactly
_SMALL_LEVERAGE = 0.03
_ROUNDING = 1e-11  # residuals below this share of the responses measure only the solver
_RELIABLE_FREEDOM = 100  # for normal residuals; heavier tails need more, by their kurtosis
_RANK_TOLERANCE = 1e-11
_BLOCK_CELLS = 2**21


class Errors(NamedTuple):
    """One entry for each contrast."""

    variance: FloatArray  # NaN if the rows say nothing of it
    freedom: FloatArray  # 0 if the contrast leans on a unit that has no residual
    modelled: FloatArray  # the variance under the family
    pooled: FloatArray  # if all units shared one dispersion; NaN where `variance` is reliable
    events: FloatArray  # Lyapunov's ratio: k for the log rate of one group with k events
    units: FloatArray  # the same ratio, as a number of units
    step: FloatArray  # the contrast's value if groups differ by 1 in z: 1 for two arms


class Sandwich:
    """At an interior MLE."""

    def __init__(self, fitted: Fitted) -> None:
        self._fitted = fitted
        self._features, self._information = fitted.rows.features, fitted.information

        # A generalised inverse, at unit diagonal so that the columns' units do not decide the rank.
        hessian = fitted.set.hessian(fitted.mle)
        self._scale = np.sqrt(np.where(np.diag(hessian) > 0, np.diag(hessian), 1.0))
        values, vectors = np.linalg.eigh(hessian / np.outer(self._scale, self._scale))
        kept = values > _RANK_TOLERANCE
        self._null_space = vectors[:, ~kept]
        self._root = vectors[:, kept] / np.sqrt(values[kept]) / self._scale[:, None]
        self._residual_freedom = len(self._features) - int(kept.sum())

        self._clusters = fitted.rows.clusters()
        blocks = _blocks(len(self._features), len(hessian))
        leverage = np.concatenate([(self._whitened(rows) ** 2).sum(axis=1) for rows in blocks])
        if self._residual_freedom <= 0:
            leverage[:] = 1  # whatever rounding says
        self._leverage = self._by_unit(leverage)
        self._rounding = _ROUNDING**2
        if fitted.facts.has_units:
            sizes = fitted.rows.response**2 / fitted.rows.exposure
            self._rounding *= sizes.mean() / fitted.dispersion

    def errors(self, contrasts: FloatArray) -> Errors:
        blocks = _blocks(len(contrasts), len(self._features))
        with np.errstate(divide="ignore", invalid="ignore"):
            return Errors(*np.hstack([self._errors(contrasts[block]) for block in blocks]))

    def _errors(self, contrasts: FloatArray) -> Errors:
        directions = contrasts @ self._root
        influence = self._predictors(directions @ self._root.T)
        squares = self._by_unit(influence * self._fitted.scores) ** 2
        row_shares = influence**2 * self._information
        shares = self._by_unit(row_shares)
        modelled = shares.sum(axis=1)

        spare = 1 - self._leverage_for(directions)
        saturated = spare < _SATURATED
        inflation = np.where(saturated, 0, 1 / spare)
        variance = self._variance(squares, inflation)
        freedom = modelled**2 / (shares**2 * inflation).sum(axis=1)
        unchecked = (shares * saturated).sum(axis=1) > _SATURATED * modelled
        freedom[unchecked] = 0
        if self._clusters is None and self._residual_freedom > 0 and unchecked.any():
            # Other rows have residuals, and lend their dispersion.
            pearson = np.nansum(self._fitted.scores**2 / self._information)
            variance[unchecked] = modelled[unchecked] * pearson / self._residual_freedom
            freedom[unchecked] = self._residual_freedom

        variance[(variance <= modelled * self._rounding) | (freedom == 0)] = np.nan
        sizes = np.abs(influence)
        third = (row_shares * sizes).sum(axis=1)
        events = self._fitted.dispersion * modelled * (modelled / third) ** 2
        units = (modelled**1.5 / (shares * np.sqrt(shares)).sum(axis=1)) ** 2
        known = np.where(self._identified(contrasts), 1, np.nan)
        return Errors(
            variance * known,
            freedom,
            modelled * known,
            self._pooled(influence, modelled, freedom),
            events,
            units,
            sizes @ self._information / 2,
        )

    def _pooled(
        self, influence: FloatArray, modelled: FloatArray, freedom: FloatArray
    ) -> FloatArray:
        """A small group in which nobody has bought shows no variance, so it borrows the others'."""
        scores, information = self._fitted.scores, self._information
        sums, sizes = self._by_unit(scores), self._by_unit(information)
        squares = sums**2 / sizes
        kurtosis = np.nanmean(squares**2) / np.nanmean(squares) ** 2
        pooled = modelled * self._fitted.pearson
        if self._clusters is not None:  # the part of the variance that a cluster's rows share
            shared = (sums @ sums - scores @ scores) / (sizes @ sizes - information @ information)
            shared = np.clip(np.nan_to_num(shared), 0, self._fitted.pearson / information.mean())
            by_cluster = (self._by_unit(influence * information) ** 2).sum(axis=1)
            pooled += shared * (by_cluster - modelled * information.mean())
        return np.where(3 * freedom / kurtosis < _RELIABLE_FREEDOM, pooled, np.nan)

    def _variance(self, squares: FloatArray, inflation: FloatArray) -> FloatArray:
        textbook, slack = squares.sum(axis=1), _ROW_SLACK
        if self._clusters is not None:
            rows, clusters = len(self._features), len(self._clusters.starts)
            textbook *= clusters / max(clusters - 1, 1)
            textbook *= (rows - 1) / max(self._residual_freedom, 1)
            slack = _CLUSTER_SLACK
        corrected = (squares * inflation).sum(axis=1)
        return np.asarray(np.where(corrected > (1 + slack) * textbook, corrected, textbook))

    def _leverage_for(self, directions: FloatArray) -> FloatArray:
        """A cluster's depends on the contrast. The sum over its rows bounds it, and may do."""
        if self._clusters is None:
            return self._leverage[None]
        leverage = np.tile(self._leverage, (len(directions), 1))
        for cluster in np.flatnonzero(self._leverage > _SMALL_LEVERAGE).tolist():
            whitened = self._whitened(self._clusters.rows_of(cluster))
            influence = directions @ whitened.T
            absorbed = ((influence @ whitened) ** 2).sum(axis=1)
            leverage[:, cluster] = absorbed / (influence**2).sum(axis=1)
        return np.nan_to_num(leverage)  # 0 for a cluster that has no influence

    def _identified(self, contrasts: FloatArray) -> NDArray[np.bool_]:
        scaled = contrasts / self._scale
        unidentified = np.linalg.norm(scaled @ self._null_space, axis=1)
        return np.asarray(unidentified <= 1e-8 * np.linalg.norm(scaled, axis=1))

    def _predictors(self, thetas: FloatArray) -> FloatArray:
        """From shape (m, d) to (m, rows)."""
        if isinstance(self._features, np.ndarray):
            return thetas @ self._features.T
        return (self._features @ thetas.T).T

    def _whitened(self, rows: slice | NDArray[np.intp]) -> FloatArray:
        whitened: FloatArray = self._features[rows] @ self._root
        whitened *= np.sqrt(self._information[rows, None])
        return whitened

    def _by_unit(self, values: FloatArray) -> FloatArray:
        return values if self._clusters is None else self._clusters.sums(values)


def _blocks(count: int, width: int) -> list[slice]:
    step = max(_BLOCK_CELLS // max(width, 1), 1)
    return [slice(start, start + step) for start in range(0, max(count, 1), step)]
