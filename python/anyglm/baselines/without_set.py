"""Rivals that have no confidence set. All take any exposure.

For a randomised one, each choice uses up a draw, and `scores` shows the next
draw without using it. The seed only starts the stream, which is saved with the learned state.
"""

from anyglm import _core
from anyglm._base.arguments import Seed
from anyglm.baselines._rival import Rival
from anyglm.families.canonical import Family
from anyglm.spaces import Space


class PerturbedFit(Rival[_core.Policy]):
    """A rival that plays greedily on a randomly perturbed ridge fit."""

    def __init__(
        self,
        family: Family,
        space: Space,
        *,
        ridge: float = 1.0,
        scale: float = 1.0,
        seed: Seed = None,
    ) -> None:
        self._configure(family=family, space=space, ridge=ridge, scale=scale)
        self.reseed(seed)


class Thompson(PerturbedFit):
    """Thompson sampling from a Laplace approximation (Kveton et al., AISTATS 2020).

    It plays the best arm for a draw from ``N(fit, scale^2 P^-1)``. The fit minimises
    ``loss(theta) + ridge ||theta||^2 / 2`` and P is that function's Hessian there. The space
    bounds the fit only if the family is not defined on the whole line.

    >>> import anyglm as ag
    >>> policy = ag.baselines.Thompson(ag.Bernoulli(), ag.Ball(2, 6.0), seed=0)
    >>> policy.update([[1.0, 0.0], [0.0, 1.0]], [100, 900], exposure=1000)
    >>> policy.select([[1.0, 0.0], [0.0, 1.0]])
    1
    """

    def _build(self) -> _core.Policy:
        return _core.thompson(*self._model(), self._number("ridge"), self._number("scale"))


class EVILL(PerturbedFit):
    """Exploration by linear loss perturbations (Janz, Liu, Ayoub and Szepesvari, AISTATS 2024).

    It plays the best arm for the minimiser of ``loss(theta) + ridge ||theta||^2 / 2 + w.theta``,
    with w drawn from ``N(0, scale^2 P)`` and P as in `Thompson`.

    >>> import anyglm as ag
    >>> policy = ag.baselines.EVILL(ag.Poisson(), ag.Ball(2, 3.0), seed=0)
    >>> policy.update([[1.0, 0.0], [0.0, 1.0]], [900, 100], exposure=100)
    >>> policy.select([[1.0, 0.0], [0.0, 1.0]])
    0
    """

    def _build(self) -> _core.Policy:
        return _core.evill(*self._model(), self._number("ridge"), self._number("scale"))


class DiscountedThompson(Rival[_core.Policy]):
    """Thompson sampling that forgets, for a parameter that moves.

    It keeps no rows, only a normal approximation to the posterior, which each row updates.

    Args:
        family: any family that is defined on the whole line.
        space: gives the dimension.
        discount: multiplies the weight of all earlier rows at each new one, so the policy
            remembers about ``1 / (1 - discount)`` rows. It is above 0 and at most 1.
        ridge, scale, seed: as for `Thompson`. The ridge is not discounted.

    >>> import anyglm as ag
    >>> policy = ag.baselines.DiscountedThompson(ag.Gaussian(0.1), ag.Ball(1, 2.0), 0.9, seed=0)
    >>> policy.update([[1.0]] * 1050, [1.0] * 1000 + [-1.0] * 50)
    >>> policy.select([[1.0], [-1.0]])
    1
    """

    def __init__(
        self,
        family: Family,
        space: Space,
        discount: float,
        *,
        ridge: float = 1.0,
        scale: float = 1.0,
        seed: Seed = None,
    ) -> None:
        self._configure(family=family, space=space, discount=discount, ridge=ridge, scale=scale)
        self.reseed(seed)

    def _build(self) -> _core.Policy:
        numbers = map(self._number, ("discount", "ridge", "scale"))
        return _core.discounted_thompson(*self._model(), *numbers)


class Greedy(Rival[_core.Policy]):
    """Plays the best arm under the MLE over the space, and never explores.

    >>> import anyglm as ag
    >>> policy = ag.baselines.Greedy(ag.Gaussian(), ag.Ball(2, 3.0))
    >>> policy.update([1.0, 0.0], 0.5)
    >>> policy.scores([[1.0, 0.0], [0.0, 1.0]]).round(6)
    array([0.5, 0. ])
    """

    _needs_dispersion = False

    def __init__(self, family: Family, space: Space) -> None:
        self._configure(family=family, space=space)

    def _build(self) -> _core.Policy:
        return _core.greedy(*self._model())


class Uniform(Rival[_core.Policy]):
    """Plays an arm at random. Its scores are uniform on (0, 1).

    >>> import anyglm as ag
    >>> policy = ag.baselines.Uniform(ag.Bernoulli(), ag.Ball(1, 1.0), seed=0)
    >>> sorted({policy.select([[1.0], [0.0], [-1.0]]) for _ in range(50)})
    [0, 1, 2]
    """

    _needs_dispersion = False

    def __init__(self, family: Family, space: Space, *, seed: Seed = None) -> None:
        self._configure(family=family, space=space)
        self.reseed(seed)

    def _build(self) -> _core.Policy:
        return _core.uniform(*self._model())
