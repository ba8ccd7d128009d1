"""Policies that play boldly among the arms which a confidence set proves safe."""

from typing import Any

from anyglm import _core
from anyglm._base.arguments import as_float
from anyglm._base.wrapper import describe
from anyglm.families.canonical import Family
from anyglm.policies.policy import OnSet
from anyglm.sets.confidence_set import DEFAULT_TOLERANCE, ConfidenceSet
from anyglm.sets.kernel_set import KernelSet
from anyglm.sets.parametric import MixtureSet
from anyglm.spaces import Space


class Sieved(OnSet[_core.Player]):
    """Plays a nearly greedy favourite, unless a confidence set shows that it could cost too much.

    With z and q the mean and variance of x.theta by a `RunningFit`, the favourite has the largest
    ``z + sqrt(4.4 optimism q log(1 + q / q_leader))``, where the leader has the largest z. With h
    and l the set's upper and lower ends, a guard keeps the arms with
    ``h(x) >= alpha max h + (1 - alpha) max l``. If it drops the favourite, the arm with the largest
    h is played. While the set holds the true parameter, a round loses at most ``(h - l) / alpha``.
    With Bernoulli rewards, an arm is also kept if the means at the ends pass that test, and the
    bound is then in means. On `Unbounded`, only the means count.

    Args:
        confidence_set: any set, which the policy shares and updates. While it is empty, the policy
            plays as `Optimistic` does.
        alpha: in (0, 1]. The regret bound grows as it falls; at 1 the policy is `Optimistic`.
        optimism: how much the favourite explores; 0 is greedy. The bound holds for any.

    >>> import anyglm as ag
    >>> policy = ag.Sieved(ag.LikelihoodRatioSet(ag.Bernoulli(), ag.Ball(2, 3.0)))
    >>> policy.update([[1.0, 0.0], [0.0, 1.0]], [700, 300], exposure=1000)
    >>> policy.scores([[1.0, 0.0], [0.0, 1.0]]).round(2)
    array([0.91, -inf])
    """

    def __init__(
        self,
        confidence_set: ConfidenceSet[Any] | KernelSet,
        *,
        alpha: float = 0.2,
        optimism: float = 0.3,
    ) -> None:
        self._configure(confidence_set=confidence_set, alpha=alpha, optimism=optimism)

    def _build(self) -> _core.Player:
        return _core.sieved(self._new_beliefs(), self.alpha, self.optimism)

    @property
    def alpha(self) -> float:
        """How strict the guard is."""
        return as_float("alpha", self._settings["alpha"])

    @property
    def optimism(self) -> float:
        """How much the favourite explores."""
        return as_float("optimism", self._settings["optimism"])

    def __repr__(self) -> str:
        first = self.confidence_set
        text = repr(first) if type(self) is Sieved else describe(first._settings)
        return f"{type(self).__name__}({text}, alpha={self.alpha}, optimism={self.optimism})"


class SievedMix(Sieved):
    """`Sieved` on a `MixtureSet`, with the arguments of both. It is the recommended policy.

    >>> import anyglm as ag
    >>> policy = ag.SievedMix(ag.Bernoulli(), ag.Ball(2, 6.0))
    >>> policy.update([[1.0, 0.0], [0.0, 1.0]], [12, 4], exposure=20)
    >>> policy.select([[1.0, 0.0], [0.0, 1.0]]), policy.confidence_set.n
    (0, 2)
    """

    def __init__(
        self,
        family: Family,
        space: Space,
        delta: float = 0.05,
        *,
        alpha: float = 0.2,
        optimism: float = 0.3,
        prior_scale: float | None = None,
        tolerance: float = DEFAULT_TOLERANCE,
    ) -> None:
        mixture = MixtureSet(family, space, delta, prior_scale=prior_scale, tolerance=tolerance)
        super().__init__(mixture, alpha=alpha, optimism=optimism)
