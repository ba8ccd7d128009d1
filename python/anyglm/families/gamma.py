"""Positive amounts whose spread grows with their mean."""

from anyglm import _core
from anyglm._base.arguments import as_float
from anyglm.families.canonical import Facts, Family


class Gamma(Family):
    """Positive responses, such as costs or waits, with mean exp(z) and variance mean^2 / `shape`.

    The guarantee needs the shape to be fixed in advance, for instance from earlier data. With
    exposure w, the response is the total of w independent units.

    >>> float(Gamma(shape=4.0).variance(0.0))
    0.25
    """

    _facts = Facts(
        "gamma",
        "log mean",
        "ratio of means",
        "shape",
        needs_parameter=True,
        positive=True,
        kurtosis=6.0,
        remedy="a smaller shape",
    )

    def __init__(self, shape: float) -> None:
        self._configure(shape=as_float("shape", shape))

    def _build(self) -> _core.Family:
        return _core.gamma(self.shape)

    @property
    def shape(self) -> float:
        """One over the squared coefficient of variation; 1 is the exponential distribution."""
        return float(self._settings["shape"])
