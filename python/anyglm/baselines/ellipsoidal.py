"""Rivals whose bonus for an arm is a multiple of ``sqrt(x' matrix^-1 x)``.

The preset "theory" has the constants of a rival's theorem. "published" has those of
github.com/nick-jhlee/logistic_bandit, which papers compare with, and like that code adds the bonus
to the mean reward instead of x.theta.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from anyglm import _core
from anyglm._base.arguments import FloatArray, as_count
from anyglm.baselines._rival import Rival
from anyglm.families.canonical import Family
from anyglm.spaces import Space

Preset: TypeAlias = Literal["theory", "tuned"]
Published: TypeAlias = Literal["theory", "published"]


@dataclass(frozen=True, eq=False)
class Ellipsoid:
    """All theta with ``(theta - centre) @ matrix @ (theta - centre) <= radius**2``.

    Attributes:
        centre: shape (d,).
        matrix: shape (d, d).
        radius: not squared.

    >>> import anyglm as ag
    >>> policy = ag.baselines.OFUL(ag.Gaussian(), ag.Ball(1, 2.0))
    >>> policy.update([1.0], 3.0)
    >>> policy.ellipsoid.centre.round(6), policy.ellipsoid.matrix
    (array([1.5]), array([[2.]]))
    """

    centre: FloatArray
    matrix: FloatArray
    radius: float


class EllipsoidalRival(Rival[_core.EllipsoidalRival]):
    """A rival that keeps an ellipsoid of parameters."""

    @property
    def ellipsoid(self) -> Ellipsoid:
        """A copy of the current ellipsoid. It is not cut by the space."""
        return Ellipsoid(*self._native.ellipsoid())


class _OfTheRepository(EllipsoidalRival):
    def __init__(
        self, family: Family, space: Space, delta: float = 0.05, *, preset: Published = "theory"
    ) -> None:
        self._configure(family=family, space=space, delta=delta, preset=preset)

    def _arguments(self) -> tuple[_core.Family, _core.Space, float, bool]:
        return *self._model(), self._number("delta"), self._has_preset("published")


class ECOLog(_OfTheRepository):
    """ECOLog, after Faury, Abeille, Jun and Calauzenes (AISTATS 2022): a proximal step a row.

    It needs Bernoulli rewards, a ball, ``||x|| <= 1`` and exposure 1. The default radius is
    derived for this library, and is far smaller than the one that papers compare with. To reproduce
    their figures, take ``preset="published"``, which has no guarantee.

    >>> import anyglm as ag
    >>> policy = ag.baselines.ECOLog(ag.Bernoulli(), ag.Ball(2, 4.0))
    >>> policy.scores([[1.0, 0.0]]).round(2)
    array([6.78])
    """

    def _build(self) -> _core.EllipsoidalRival:
        return _core.ecolog(*self._arguments())


class GLOC(_OfTheRepository):
    """GLOC (Jun, Bhargava, Nowak and Willett, NeurIPS 2017): a set around an online Newton step.

    It needs Bernoulli or Gaussian rewards, a ball, ``||x|| <= 1`` and exposure 1. The preset
    "published" reproduces the figures of papers, and is for Bernoulli rewards.

    >>> import anyglm as ag
    >>> ag.baselines.GLOC(ag.Bernoulli(), ag.Ball(2, 4.0)).select([[0.5, 0.0], [0.0, 1.0]])
    1
    """

    def _build(self) -> _core.EllipsoidalRival:
        return _core.gloc(*self._arguments())


class OL2M(_OfTheRepository):
    """OL2M (Zhang, Yang, Jin, Xiao and Zhou, ICML 2016): an online Newton step a row.

    It needs Bernoulli rewards, a ball, ``||x|| <= 1`` and exposure 1. The preset "published"
    reproduces the figures of papers.

    >>> import anyglm as ag
    >>> ag.baselines.OL2M(ag.Bernoulli(), ag.Ball(2, 4.0)).select([[0.5, 0.0], [0.0, 1.0]])
    1
    """

    def _build(self) -> _core.EllipsoidalRival:
        return _core.ol2m(*self._arguments())


class LogisticUCB1(EllipsoidalRival):
    """Logistic-UCB-1 (Faury, Abeille, Calauzenes and Fercoq, ICML 2020): `GLMUCB`, less wide.

    It needs Bernoulli rewards, a ball, ``||x|| <= 1`` and whole exposures. Its scores are on the
    scale of the mean reward. A convex projection stands in for the theorem's.

    Args:
        family: `Bernoulli`.
        space: a `Ball`.
        delta: the confidence level in its constants.
        horizon: sets the theorem's ridge, ``d log(horizon)``. It may play for longer.
        preset: the constants of the "theory", or the smaller "published" ones that papers compare
            with, which have no guarantee.

    >>> import anyglm as ag
    >>> ag.baselines.LogisticUCB1(ag.Bernoulli(), ag.Ball(2, 4.0)).select([[0.5, 0], [0, 1]])
    1
    """

    def __init__(
        self,
        family: Family,
        space: Space,
        delta: float = 0.05,
        *,
        horizon: int = 10_000,
        preset: Published = "theory",
    ) -> None:
        horizon = as_count("horizon", horizon, _core.MAX_HORIZON)
        self._configure(family=family, space=space, delta=delta, horizon=horizon, preset=preset)

    def _build(self) -> _core.EllipsoidalRival:
        horizon = as_count("horizon", self._settings["horizon"], _core.MAX_HORIZON)
        published = self._has_preset("published")
        return _core.logistic_ucb1(*self._model(), self._number("delta"), horizon, published)


class RSGLinCB(EllipsoidalRival):
    """RS-GLinCB (Sawarni, Das, Barman and Sinha, NeurIPS 2024), which refits only rarely.

    It needs Bernoulli rewards, a ball, ``||x|| <= 1`` and exposure 1. While some arm's leverage
    is above a threshold, the scores are the leverages. Otherwise they are upper bounds from
    `ellipsoid`, and arms that a rougher fit rules out are moved below all others. The paper's
    projection is left out, so neither preset has a guarantee.

    Args:
        family: `Bernoulli`.
        space: a `Ball`.
        delta: the confidence level in its constants.
        horizon: the number of rounds that its constants are set for.
        preset: the constants of the "theory", or the "tuned" ones of the authors' experiments.

    >>> import anyglm as ag
    >>> policy = ag.baselines.RSGLinCB(ag.Bernoulli(), ag.Ball(2, 4.0), horizon=1000)
    >>> policy.select([[0.5, 0.0], [0.0, 1.0]])
    1
    """

    def __init__(
        self,
        family: Family,
        space: Space,
        delta: float = 0.05,
        *,
        horizon: int,
        preset: Preset = "theory",
    ) -> None:
        horizon = as_count("horizon", horizon, _core.MAX_HORIZON)
        self._configure(family=family, space=space, delta=delta, horizon=horizon, preset=preset)

    def _build(self) -> _core.EllipsoidalRival:
        horizon = as_count("horizon", self._settings["horizon"], _core.MAX_HORIZON)
        tuned = self._has_preset("tuned")
        return _core.rsglincb(*self._model(), self._number("delta"), horizon, tuned)


class GLMUCB(EllipsoidalRival):
    """GLM-UCB (Filippi, Cappe, Garivier and Szepesvari, NeurIPS 2010), with a ridge.

    It needs Bernoulli or Gaussian rewards, a ball, ``||x|| <= 1`` and whole exposures. Unlike
    those of other policies, its scores are on the scale of the mean reward. For Bernoulli rewards
    a convex projection stands in for the theorem's when the fit leaves the ball.

    >>> import anyglm as ag
    >>> policy = ag.baselines.GLMUCB(ag.Gaussian(), ag.Ball(1, 1.0))
    >>> policy.scores([[1.0]]).round(2)
    array([5.84])
    """

    def __init__(
        self, family: Family, space: Space, delta: float = 0.05, *, ridge: float = 1.0
    ) -> None:
        self._configure(family=family, space=space, delta=delta, ridge=ridge)

    def _build(self) -> _core.EllipsoidalRival:
        return _core.glmucb(*self._model(), self._number("delta"), self._number("ridge"))


class OFUL(EllipsoidalRival):
    """OFUL (Abbasi-Yadkori, Pal and Szepesvari, NeurIPS 2011): optimistic ridge regression.

    Its guarantee is for Gaussian rewards. On other families it is the usual LinUCB, which fits a
    straight line to the rewards and claims no set. Of the space it uses only the radius.

    >>> import anyglm as ag
    >>> policy = ag.baselines.OFUL(ag.Gaussian(), ag.Ball(1, 1.0))
    >>> policy.scores([[1.0]]).round(2)
    array([3.45])
    """

    def __init__(
        self, family: Family, space: Space, delta: float = 0.05, *, ridge: float = 1.0
    ) -> None:
        self._configure(family=family, space=space, delta=delta, ridge=ridge)

    def _build(self) -> _core.EllipsoidalRival:
        return _core.oful(*self._model(), self._number("delta"), self._number("ridge"))


class GLBOMD(EllipsoidalRival):
    """GLB-OMD (Zhang, Xu, Zhao and Sugiyama, NeurIPS 2025): a step of mirror descent a row.

    It needs a self-concordant family, a ball, ``||x|| <= 1`` and exposure 1. The preset "theory"
    has the ridge of its theorem; "tuned" has the ridge d of its experiments, and no guarantee.

    >>> import anyglm as ag
    >>> ag.baselines.GLBOMD(ag.Bernoulli(), ag.Ball(1, 4.0)).ellipsoid.matrix
    array([[70.]])
    """

    def __init__(
        self, family: Family, space: Space, delta: float = 0.05, *, preset: Preset = "theory"
    ) -> None:
        self._configure(family=family, space=space, delta=delta, preset=preset)

    def _build(self) -> _core.EllipsoidalRival:
        return _core.glbomd(*self._model(), self._number("delta"), self._has_preset("tuned"))
