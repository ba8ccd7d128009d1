"""The paper's benchmark and its variants, with the policies that can play them by name."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from anyglm import baselines
from anyglm._base.text import counted
from anyglm.families.canonical import Bernoulli, Family
from anyglm.policies.optimistic import OFUGLB, OFUGLBe, OFUMix
from anyglm.policies.sieved import SievedMix
from anyglm.sets.parametric import Lipschitz
from anyglm.simulation.bandit import Bandit, RandomArms, RandomDirection
from anyglm.spaces import Ball


@dataclass(frozen=True)
class Benchmark:
    """Fresh arms each round, uniform in the unit ball, and a new direction of theta each repeat."""

    family: Family
    radius: float
    dim: int = 2
    arms: int = 10
    horizon: int = 10_000
    delta: float = 0.05
    norm: float | None = None
    lipschitz: Lipschitz | None = None

    @property
    def theta_norm(self) -> float:
        return max(self.radius - 1, self.radius / 2) if self.norm is None else self.norm

    @property
    def bound(self) -> Lipschitz:
        """The paper's experiments have their own Lipschitz bound, for Bernoulli rewards only."""
        return self.lipschitz or ("paper" if isinstance(self.family, Bernoulli) else "data")

    @property
    def model(self) -> tuple[Family, Ball]:
        return self.family, Ball(self.dim, self.radius)

    def bandit(self) -> Bandit:
        theta = RandomDirection(self.dim, self.theta_norm)
        return Bandit(self.family, theta, RandomArms(self.arms))

    def policies(self, names: Iterable[str]) -> dict[str, Any]:
        """Among the names, "all" stands for every policy that can play this benchmark."""
        OFUMix(*self.model, self.delta)  # a bad space or delta is no one policy's fault
        chosen = {}
        for name in names:
            for each in POLICIES if name == "all" else [name]:
                try:
                    chosen[each] = POLICIES[each](self)
                except ValueError as error:
                    if name != "all":
                        raise ValueError(f"policy {name}: {error}") from None
        return chosen

    def describe(self) -> str:
        parameter = self.family._facts.parameter
        noise = f" ({parameter} = {getattr(self.family, parameter):g})" if parameter else ""
        return (
            f"{type(self.family).__name__} rewards{noise}, d = {self.dim}, "
            f"{counted(self.arms, 'fresh arm')} a round, delta = {self.delta:g}, "
            f"lipschitz = {self.bound}"
        )


POLICIES: dict[str, Callable[[Benchmark], Any]] = {
    "OFUGLB": lambda b: OFUGLB(*b.model, b.delta, lipschitz=b.bound),
    "OFUGLB-e": lambda b: OFUGLBe(*b.model, b.delta, lipschitz=b.bound),
    "OFUMix": lambda b: OFUMix(*b.model, b.delta),
    "SievedMix": lambda b: SievedMix(*b.model, b.delta),
    "OFULog+": lambda b: baselines.OFULogPlus(*b.model, b.delta),
    "EMK": lambda b: baselines.EMK(*b.model, b.delta),
    "EMK-bias": lambda b: baselines.EMK(*b.model, b.delta, weights="bias"),
    "ECOLog": lambda b: baselines.ECOLog(*b.model, b.delta),
    "ECOLog-published": lambda b: baselines.ECOLog(*b.model, b.delta, preset="published"),
    "GLOC": lambda b: baselines.GLOC(*b.model, b.delta),
    "GLOC-published": lambda b: baselines.GLOC(*b.model, b.delta, preset="published"),
    "OL2M": lambda b: baselines.OL2M(*b.model, b.delta),
    "OL2M-published": lambda b: baselines.OL2M(*b.model, b.delta, preset="published"),
    "Logistic-UCB-1": lambda b: baselines.LogisticUCB1(*b.model, b.delta, horizon=b.horizon),
    "Logistic-UCB-1-published": lambda b: baselines.LogisticUCB1(
        *b.model, b.delta, preset="published"
    ),
    "RS-GLinCB": lambda b: baselines.RSGLinCB(*b.model, b.delta, horizon=b.horizon),
    "RS-GLinCB-tuned": lambda b: baselines.RSGLinCB(
        *b.model, b.delta, horizon=b.horizon, preset="tuned"
    ),
    "GLM-UCB": lambda b: baselines.GLMUCB(*b.model, b.delta),
    "OFUL": lambda b: baselines.OFUL(*b.model, b.delta),
    "GLB-OMD": lambda b: baselines.GLBOMD(*b.model, b.delta),
    "GLB-OMD-tuned": lambda b: baselines.GLBOMD(*b.model, b.delta, preset="tuned"),
    "Thompson": lambda b: baselines.Thompson(*b.model),
    "EVILL": lambda b: baselines.EVILL(*b.model),
    "Greedy": lambda b: baselines.Greedy(*b.model),
    "Uniform": lambda b: baselines.Uniform(*b.model),
}


def policy_names(words: Iterable[str]) -> list[str]:
    """The listed names for words in any case and punctuation, apart or joined by commas."""

    def key(name: str) -> str:
        return re.sub(r"[\s_-]", "", name.lower().replace("+", "plus"))

    known = {key(name): name for name in [*POLICIES, "all"]}
    given = [part for word in words for part in word.split(",") if part.strip()]
    for name in given or [""]:
        if key(name) not in known:
            raise ValueError(
                f"there is no policy {name!r}; choose from {', '.join(known.values())}"
            )
    return [known[key(name)] for name in given]
