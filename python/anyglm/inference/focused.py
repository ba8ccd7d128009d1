"""An exact interval for one effect, which does not pay for the other coefficients."""

import warnings
from typing import Literal

from numpy.typing import ArrayLike

from anyglm import _core
from anyglm._base.arguments import FloatArray, as_float, expect, frozen_copy
from anyglm._base.errors import GuaranteeWarning
from anyglm._base.wrapper import Learner
from anyglm.families.canonical import Family
from anyglm.inference.row_order import fault_of_order
from anyglm.spaces import Space

_CONTRADICTED = (
    "The bet rules out the estimate itself, so the focused interval is not guaranteed. The rows "
    "are not in their order of arrival, or the model is wrong, or the space is too small."
)


class FocusedInterval(Learner[_core.FocusedIntervals]):
    """An interval that holds ``contrast @ theta`` at all times, with probability 1 - delta.

    It covers this one contrast, chosen in advance, and no other. It is valid under adaptive
    designs, as a `MixtureSet` is. Given enough rows it is about twice as wide as Wald's interval
    whatever the dimension; otherwise it is about as wide as that set's. The same rows in the same
    order give the same answers, however they are batched. It keeps every row.

    Args:
        family: `Bernoulli()`, `Poisson()`, or `Gaussian(sigma)` with a known sigma.
        space: the parameter space, which must hold the true parameter.
        contrast: the combination of coefficients, shape (d,).
        delta: the chance of ever losing its true value.
        prior_scale: as for `MixtureSet`.

    >>> import anyglm as ag, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = np.column_stack([rng.integers(2, size=5000), rng.normal(size=(5000, 9))])
    >>> focus = ag.FocusedInterval(ag.Gaussian(), ag.Ball(10, 3.0), contrast=np.eye(10)[0])
    >>> focus.update(X, 0.5 * X[:, 0] + rng.normal(size=5000))
    >>> [round(end, 1) for end in focus.interval()], focus.p_value(0.0) < 0.05
    ([0.4, 0.6], True)
    """

    def __init__(
        self,
        family: Family,
        space: Space,
        contrast: ArrayLike,
        delta: float = 0.05,
        prior_scale: float | None = None,
    ) -> None:
        self._configure(
            family=family, space=space, contrast=contrast, delta=delta, prior_scale=prior_scale
        )
        self._column_order.remember(contrast)

    def _build(self) -> _core.FocusedIntervals:
        given = self._column_order.vector("contrast", self._settings["contrast"])
        contrast = self._settings["contrast"] = frozen_copy("contrast", given)
        if contrast.shape != (self.space.dim,):
            raise ValueError(f"contrast must have shape ({self.space.dim},), got {contrast.shape}")
        if not contrast.any():
            raise ValueError("contrast is all zeros, so there is no effect to bound")
        scale = self._settings["prior_scale"]
        return _core.FocusedIntervals(
            self.family._native,
            self.space._native,
            self.delta,
            None if scale is None else as_float("prior_scale", scale),
            contrast[None],
        )

    @property
    def family(self) -> Family:
        """The distribution of the responses."""
        return expect("family", self._settings["family"], Family, "a family such as Bernoulli()")  # type: ignore[type-abstract]

    @property
    def space(self) -> Space:
        """The parameter space."""
        return expect("space", self._settings["space"], Space, "a space such as Ball(2, 6.0)")  # type: ignore[type-abstract]

    @property
    def contrast(self) -> FloatArray:
        """The combination of coefficients, shape (d,)."""
        contrast: FloatArray = self._settings["contrast"]
        return contrast

    @property
    def delta(self) -> float:
        """The chance that the interval ever loses the true value is at most this."""
        return as_float("delta", self._settings["delta"])

    @property
    def prior_scale(self) -> float:
        """The prior's standard deviation for each coefficient."""
        return self._native.prior_scale()

    @property
    def n(self) -> int:
        """The number of rows seen, apart from those with exposure 0."""
        return self._native.rows_seen()

    @property
    def estimate(self) -> float:
        """The contrast of the maximum-likelihood estimate. The interval always holds it."""
        return self._native.estimate(0)

    def update(self, X: ArrayLike, r: ArrayLike, exposure: ArrayLike | None = None) -> None:
        """Add one row, X of shape (d,), or a batch, X of shape (n, d) and r of shape (n,).

        `exposure` is each row's trials or exposure, and r the total over it. If any row is invalid,
        none is added. Keep the order of time: rows sorted by arm make a wide interval, and rows
        sorted or grouped by their response an invalid one.
        """
        self._column_order.update(self._native.update, X, r, exposure)

    def interval(self) -> tuple[float, float]:
        """The lower and upper ends, with rounding and solver error on the wide side.

        Raises:
            EmptySetError: the data reject every parameter in the space.
        """
        return self._checked_ends()

    def p_value(
        self,
        value: float = 0.0,
        alternative: Literal["two-sided", "greater", "less"] = "two-sided",
    ) -> float:
        """An anytime p-value against ``contrast @ theta == value``.

        It is at most delta exactly when `value` is outside the interval. "greater" tests the null
        of at most `value`, and "less" that of at least `value`.
        """
        found = self._native.p_value(0, as_float("value", value), str(alternative))
        self._checked_ends()
        return found

    def _checked_ends(self) -> tuple[float, float]:
        estimate, lower, upper, lower_by_space, upper_by_space, _ = self._native.ends(0)
        if text := fault_of_order(self._native, self.family):
            warnings.warn(text, GuaranteeWarning, stacklevel=3)
        elif (lower >= estimate and not lower_by_space) or (
            upper <= estimate and not upper_by_space
        ):
            warnings.warn(_CONTRADICTED, GuaranteeWarning, stacklevel=3)
        return lower, upper
