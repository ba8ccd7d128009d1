"""Response distributions, given the predictor z = x.theta: their base, and the canonical three."""

from typing import ClassVar, NamedTuple

from numpy.typing import ArrayLike

from anyglm import _core
from anyglm._base.arguments import FloatArray, as_array, as_float
from anyglm._base.wrapper import Value


class Facts(NamedTuple):
    """What tables and commands say of a family."""

    command_name: str
    scale: str  # what z is
    ratio: str | None = None  # what the exponential of a difference in z is
    parameter: str | None = None  # its one argument, and so its flag
    needs_parameter: bool = False
    counts: bool = False  # responses are whole numbers, as a rule
    bounded: bool = False  # by the exposure, which is then a number of trials
    positive: bool = False  # responses are above zero
    has_units: bool = False  # z is in the response's units
    kurtosis: float = 1.0  # a score's excess kurtosis is at most this over its information
    remedy: str = ""  # for overdispersion, a family that would do


class Family(Value[_core.Family]):
    """The base of all families. Each method takes z of any shape and returns that shape.

    >>> Poisson().mean([0.0]), Poisson().dispersion
    (array([1.]), 1.0)
    """

    _facts: ClassVar[Facts] = Facts("custom", "predictor")

    @property
    def dispersion(self) -> float:
        """g, which divides the loss. With a canonical link, `variance` is g times `slope`."""
        self._native.require_dispersion("dispersion")
        return self._native.dispersion

    @property
    def self_concordance(self) -> float | None:
        """R: the loss's third derivative in z is at most R times its second. None if unknown."""
        return self._native.self_concordance

    def log_partition(self, z: ArrayLike) -> FloatArray:
        """m(z): the part of a row's loss that does not involve the response."""
        return self._derivative(0, z)

    def mean(self, z: ArrayLike) -> FloatArray:
        """mu(z), the mean response. With a canonical link it is m'(z)."""
        return self._derivative(1, z)

    def slope(self, z: ArrayLike) -> FloatArray:
        """mu'(z)."""
        return self._derivative(2, z)

    def variance(self, z: ArrayLike) -> FloatArray:
        """The variance of one response."""
        self._native.require_dispersion("variance")
        return self._native.variance(as_array("z", z))[()]

    def _derivative(self, order: int, z: ArrayLike) -> FloatArray:
        return self._native.derivative(order, as_array("z", z))[()]


class Bernoulli(Family):
    """Successes, with mean 1 / (1 + exp(-z)). Exposure is the number of trials.

    Any response between 0 and the trials keeps the guarantee, so a tie may count as 1/2.

    >>> float(Bernoulli().mean(0.0))
    0.5
    """

    _facts = Facts("bernoulli", "log odds", "odds ratio", counts=True, bounded=True)

    def __init__(self) -> None:
        self._configure()

    def _build(self) -> _core.Family:
        return _core.bernoulli()


class Gaussian(Family):
    """Real responses, with mean z and standard deviation `sigma`.

    With exposure w, the response is the sum of w observations. With `sigma=None` the variance is
    unknown: `MixtureSet`, `OFUMix` and `AnytimeGLM` then allow for it exactly, if the noise is
    normal with one variance, and whatever needs a sigma refuses the family.

    >>> Gaussian(sigma=0.5).dispersion
    0.25
    """

    _facts = Facts(
        "gaussian", "mean", parameter="sigma", has_units=True, remedy="Gaussian(sigma=None)"
    )

    def __init__(self, sigma: float | None = 1.0) -> None:
        self._configure(sigma=None if sigma is None else as_float("sigma", sigma))

    def __repr__(self) -> str:
        return f"{type(self).__name__}(sigma={self.sigma!r})"

    def _build(self) -> _core.Family:
        return _core.gaussian(self.sigma)

    @property
    def sigma(self) -> float | None:
        """The standard deviation of one response, or None if it is unknown."""
        sigma: float | None = self._settings["sigma"]
        return sigma


class Poisson(Family):
    """Counts, with mean exp(z) for each unit of exposure.

    >>> float(Poisson().slope(0.0))
    1.0
    """

    _facts = Facts(
        "poisson", "log rate", "rate ratio", counts=True, remedy="NegativeBinomial(shape)"
    )

    def __init__(self) -> None:
        self._configure()

    def _build(self) -> _core.Family:
        return _core.poisson()


def as_family(value: object) -> Family:
    if not isinstance(value, Family):
        raise TypeError(f"family must be a family such as Bernoulli(), got {value!r}")
    return value
