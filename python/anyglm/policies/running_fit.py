"""A fit that keeps up with the rows, for policies of one's own."""

from numpy.typing import ArrayLike

from anyglm import _core
from anyglm._base.arguments import FloatArray
from anyglm._base.wrapper import Learner
from anyglm.families.canonical import Family, as_family
from anyglm.spaces import Space, as_space


class RunningFit(Learner[_core.RunningFit]):
    """A ridge fit and its covariance, at a cost for each row that does not grow with their number.

    It is the fit behind the favourite of `SievedMix`: a normal approximation with no guarantee.
    Each row makes one rank-one update, and all the rows are fitted again whenever they have grown
    by a tenth. The result depends on the rows and their order alone. Safe to share between threads.

    Args:
        family: the distribution of the responses.
        space: sets the ridge, and does not constrain the fit. In a `Ball` each coefficient has a
            prior variance of ``1.6 S^2 / d``, or more while the rows resolve few directions. With
            `Unbounded` the ridge follows the spread of the columns, so their units do not matter.

    >>> import anyglm as ag
    >>> fit = ag.RunningFit(ag.Bernoulli(), ag.Ball(2, 6.0))
    >>> fit.update([[1.0, 0.0], [0.0, 1.0]], [500, 100], exposure=1000)
    >>> fit.theta.round(2) + 0, fit.covariance.diagonal().round(3)
    (array([ 0. , -2.2]), array([0.004, 0.011]))
    """

    def __init__(self, family: Family, space: Space) -> None:
        self._configure(family=family, space=space)

    def _build(self) -> _core.RunningFit:
        return _core.RunningFit(self.family._native, self.space._native)

    @property
    def family(self) -> Family:
        """The distribution of the responses."""
        return as_family(self._settings["family"])

    @property
    def space(self) -> Space:
        """The space that sets the ridge."""
        return as_space(self._settings["space"])

    def update(self, X: ArrayLike, r: ArrayLike, exposure: ArrayLike | None = None) -> None:
        """Add one row, X of shape (d,), or a batch, X of shape (n, d) and r of shape (n,).

        `exposure` is each row's trials or exposure. If any row is invalid, none is added.
        """
        self._column_order.update(self._native.update, X, r, exposure)

    @property
    def n(self) -> int:
        """The number of rows seen, apart from those with exposure 0."""
        return self._native.rows_seen()

    @property
    def theta(self) -> FloatArray:
        """The estimate, shape (d,)."""
        return self._native.theta()

    @property
    def covariance(self) -> FloatArray:
        """The inverse of the Hessian plus the ridge, shape (d, d)."""
        return self._native.covariance()
