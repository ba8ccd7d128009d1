"""A family defined by the user's own NumPy functions."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from anyglm import _core
from anyglm._base.arguments import FloatArray, as_array, as_float
from anyglm._base.weak import weakly
from anyglm.families.canonical import Family
from anyglm.families.custom_checks import NAMES, inspect_family

ArrayFunction: TypeAlias = Callable[[FloatArray], ArrayLike]
Sampler: TypeAlias = Callable[[Any, np.random.Generator], ArrayLike]


class CustomFamily(Family):
    """Responses with density ``exp((r z - m(z)) / g + h(r))``, for any convex m.

    The three functions take an array of shape (n,) and return that shape. They are called on
    blocks of rows, and are checked here against each other on a grid. m may be finite on an
    interval only: rows are then accepted if the space keeps x.theta inside `domain`.
    The family pickles if its functions do.

    Args:
        log_partition: m.
        mean: m'.
        slope: m''.
        dispersion: g.
        self_concordance: R with ``|m'''| <= R m''``. `LikelihoodRatioSet` and `OFUGLB` do without;
            `EllipsoidalSet` needs it, and `MixtureSet` needs it on the whole line. If m is finite
            on an interval only, `domain` shrinks to where R holds.
        sample: ``sample(z, rng)`` draws one response at the number z, from a
            `numpy.random.Generator`. Only simulations need it.

    >>> import anyglm as ag
    >>> exponential = ag.CustomFamily(lambda z: -np.log(-z), lambda z: -1 / z, lambda z: z**-2)
    >>> cs = ag.LikelihoodRatioSet(exponential, ag.Box([-10.0], [-0.1]))
    >>> cs.update([1.0], 50.0, exposure=100)  # 100 waiting times that add up to 50
    >>> cs.mle.round(6)
    array([-2.])
    """

    def __init__(
        self,
        log_partition: ArrayFunction,
        mean: ArrayFunction,
        slope: ArrayFunction,
        *,
        dispersion: float = 1.0,
        self_concordance: float | None = None,
        sample: Sampler | None = None,
    ) -> None:
        if self_concordance is not None:
            self_concordance = as_float("self_concordance", self_concordance)
        self._configure(
            log_partition=log_partition,
            mean=mean,
            slope=slope,
            dispersion=as_float("dispersion", dispersion),
            self_concordance=self_concordance,
            sample=sample,
        )

    def _build(self) -> _core.Family:
        settings = self._settings
        for name in NAMES:
            if not callable(settings[name]):
                raise TypeError(f"{name} must be a function of an array, got {settings[name]!r}")
        sample, constant = settings["sample"], settings["self_concordance"]
        if sample is not None and not callable(sample):
            raise TypeError(f"sample must be a function of (z, rng), got {sample!r}")
        if constant is not None and not 0 <= constant < math.inf:
            raise ValueError(f"self_concordance must be finite and not negative, got {constant}")
        m, mean, slope = (partial(_evaluate, name, weakly(settings[name])) for name in NAMES)
        domain = inspect_family(
            lambda z: np.array([function(z.copy()) for function in (m, mean, slope)]), constant
        )
        return _core.custom_family(
            m,
            mean,
            slope,
            partial(_draw, weakly(sample)),
            settings["dispersion"],
            constant,
            *domain,
        )

    @property
    def domain(self) -> tuple[float, float]:
        """The least and greatest z at which the functions are finite and any declared R holds.

        Outside it `log_partition` is infinite, and `mean` and `slope` are NaN.
        """
        return _core.custom_domain(self._native)


def _evaluate(name: str, function: ArrayFunction, z: FloatArray) -> FloatArray:
    with np.errstate(all="ignore"):
        values = function(z)
    if values is None:
        raise TypeError(f"{name} must return an array, but returned None")
    array = as_array(f"the result of {name}", values)
    if array.ndim == 0:  # a constant
        return np.full(z.shape, array)
    if array.shape != z.shape:
        raise ValueError(f"{name} returned shape {array.shape} for z of shape {z.shape}")
    return array


def _draw(sample: Sampler | None, z: float, noise: int) -> float:
    if sample is None:
        raise ValueError("to simulate a CustomFamily, give it sample=, a function of (z, rng)")
    drawn = as_array("the result of sample", sample(np.float64(z), np.random.default_rng(noise)))
    if drawn.size != 1 or not math.isfinite(drawn.item()):
        raise ValueError(f"sample must return one finite number, but gave {drawn} at z = {z:.6g}")
    return float(drawn.item())
