"""An exact interval for one effect, which does not pay for the other coefficients."""

import math
from collections.abc import Iterable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from anyglm import _core
from anyglm._base.arguments import FloatArray, as_float, frozen_copy
from anyglm._base.wrapper import Learner
from anyglm.families.canonical import Family, as_family
from anyglm.inference.doubts import Doubt, Judge, doubt
from anyglm.inference.effect import Effect, judged_effect
from anyglm.inference.residuals import Residuals
from anyglm.spaces import Space, as_space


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
        dismiss: the names of doubts that you have ruled out, as for `AnytimeGLM`.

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
        *,
        dismiss: Iterable[str] | None = None,
    ) -> None:
        dismissed = None if dismiss is None else Judge(dismiss).dismissed
        self._configure(
            family=family,
            space=space,
            contrast=contrast,
            delta=delta,
            prior_scale=prior_scale,
            dismiss=dismissed,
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
        return as_family(self._settings["family"])

    @property
    def space(self) -> Space:
        """The parameter space."""
        return as_space(self._settings["space"])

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
        that are sorted or grouped by their response get that of a `MixtureSet`.
        """
        self._column_order.update(self._native.update, X, r, exposure)

    def interval(self) -> tuple[float, float]:
        """The lower and upper ends, with rounding and solver error on the wide side.

        Raises:
            EmptySetError: the data reject every parameter in the space.
        """
        return self._judged(0.0)[:2]

    def effect(self) -> Effect:
        """The interval and the p-value against 0, with the verdict and any doubts about it."""
        lower, upper, doubts = self._judged(0.0)
        p_value = self._native.p_value(0, 0.0, "two-sided")
        return judged_effect(self.estimate, lower, upper, p_value, doubts)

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
        self._judged(value)
        return found

    def _judged(self, null: float) -> tuple[float, float, list[Doubt]]:
        """The ends, and the doubts that stand."""
        _, lower, upper, *_ = self._native.ends(0)
        (response, exposure, z, along), on_boundary = self._native.fitted_rows(self.contrast)
        rows = Residuals(self.family, response, exposure, self.space.dim, lambda: z)
        # Rows make two groups if the contrast takes two values on them, as a treatment's does.
        second = along == along.max(initial=-math.inf)
        second &= bool((second | (along == along.min(initial=math.inf))).all())
        doubts = doubt("boundary", on_boundary and math.isfinite(self.space.radius))
        doubts += rows.doubts([(second.astype(np.float64), ())])
        if rows.facts.has_units and not doubts:
            ratio = max(rows.overdispersion(second), rows.overdispersion(~second))
            doubts += doubt("unequal variances", ratio > 0, ratio=ratio)
        finding = not lower <= null <= upper
        doubts += rows.unchecked() if finding and rows.variance_unchecked else []
        return lower, upper, Judge(self._settings.get("dismiss") or ()).weigh(doubts, finding)
