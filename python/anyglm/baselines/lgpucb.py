"""The rival for kernel logistic bandits."""

from numpy.typing import ArrayLike

from anyglm import _core
from anyglm._base.arguments import FloatArray, as_float
from anyglm.families.canonical import Family
from anyglm.policies.policy import Policy
from anyglm.sets.on_kernel import DEFAULT_CUTOFF, Kernel, OnKernel
from anyglm.spaces import Space


class LGPUCB(OnKernel[_core.KernelPolicy], Policy[_core.KernelPolicy]):
    """Optimism on the band of Pasztor, Kassraie and Krause (NeurIPS 2024), for Bernoulli rewards.

    The band on the mean is ``sigmoid(fit(x)) +- beta sd(x)``, for a kernel ridge fit. It is
    computed on the features of `points`. The default beta grows to allow for rows that those
    features do not cover, and for a kernel that is above 1. Exposures must be whole.

    Args:
        family, kernel, points, bound, delta, cutoff: as for `anyglm.KernelSet`.
        ridge: their lambda.
        beta: by default the radius of their theorem. Their experiments take 1, which has no
            guarantee.

    >>> import anyglm as ag, numpy as np
    >>> def kernel(A, B):
    ...     return np.exp(-((A - B.T) ** 2) / (2 * 0.3**2))
    >>> rival = ag.baselines.LGPUCB(ag.Bernoulli(), kernel, np.linspace(0, 1, 50), 4.0, beta=1.0)
    >>> rival.update([0.2, 0.7], [300, 800], exposure=1000)
    >>> np.round(rival.band([0.2, 0.7]), 2)
    array([[0.23, 0.72],
           [0.38, 0.87]])
    """

    def __init__(
        self,
        family: Family,
        kernel: Kernel,
        points: ArrayLike,
        bound: float,
        delta: float = 0.05,
        *,
        ridge: float = 0.1,
        beta: float | None = None,
        cutoff: float = DEFAULT_CUTOFF,
    ) -> None:
        self._configure(
            family=family,
            kernel=kernel,
            points=points,
            bound=bound,
            delta=delta,
            ridge=ridge,
            beta=beta,
            cutoff=cutoff,
        )

    def _build(self) -> _core.KernelPolicy:
        beta = self._settings["beta"]
        self._parts = _core.lgpucb(
            *self._model(self.rank + 1),
            self.delta,
            as_float("ridge", self._settings["ridge"]),
            None if beta is None else as_float("beta", beta),
        )
        return _core.KernelPolicy(self._parts, self._map)

    @property
    def space(self) -> Space:
        """A policy on a kernel has none."""
        raise AttributeError("LGPUCB has a kernel and a bound, and no parameter space")

    def band(self, X: ArrayLike) -> tuple[FloatArray, FloatArray]:
        """The lower and upper ends of the mean reward, each (K,), at inputs of shape (K, p)."""
        centres, half_widths = self._parts.band(self._lift(X)[0])
        return centres - half_widths, centres + half_widths
