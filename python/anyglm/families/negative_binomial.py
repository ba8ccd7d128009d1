"""Overdispersed counts."""

from anyglm import _core
from anyglm._base.arguments import as_float
from anyglm.families.canonical import Facts, Family


class NegativeBinomial(Family):
    """Counts with mean exp(z) and variance mean + mean^2 / `shape`, for each unit of exposure.

    The guarantee needs the shape to be fixed in advance, for instance from earlier data. With
    exposure w, the response is the total of w independent units.

    >>> float(NegativeBinomial(shape=2.0).variance(0.0))
    1.5
    """

    _facts = Facts(
        "negative-binomial",
        "log rate",
        "rate ratio",
        "shape",
        needs_parameter=True,
        counts=True,
        kurtosis=6.0,
        remedy="a smaller shape",
    )

    def __init__(self, shape: float) -> None:
        self._configure(shape=as_float("shape", shape))

    def _build(self) -> _core.Family:
        return _core.negative_binomial(self.shape)

    @property
    def shape(self) -> float:
        """Smaller is more dispersed, and the limit of a large one is `Poisson`."""
        return float(self._settings["shape"])
