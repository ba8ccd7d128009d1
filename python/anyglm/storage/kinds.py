"""The classes that a file can hold. Their names here are part of the format and never change."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from anyglm import baselines
from anyglm._base.arguments import FloatArray
from anyglm._base.seed_record import LARGEST_POOL, plain_words
from anyglm.families.custom import CustomFamily
from anyglm.families.table import FAMILIES
from anyglm.inference.experiments import Experiment
from anyglm.inference.focused import FocusedInterval
from anyglm.inference.ranking import Leaderboard
from anyglm.inference.regression import AnytimeGLM
from anyglm.policies.optimistic import OFUGLB, OFUGLBe, OFUMix, Optimistic
from anyglm.policies.per_action import PerAction
from anyglm.policies.policy import Policy
from anyglm.policies.running_fit import RunningFit
from anyglm.policies.search import BestArmSearch
from anyglm.policies.sieved import Sieved, SievedMix
from anyglm.serving.delayed import DelayedFeedback
from anyglm.serving.exploring import Exploring
from anyglm.serving.tracking import Tracking
from anyglm.sets.kernel_set import KernelSet
from anyglm.sets.parametric import EllipsoidalSet, LikelihoodRatioSet, MixtureSet
from anyglm.simulation.bandit import Bandit, RandomArms, RandomDirection
from anyglm.simulation.labelled import LabelledData
from anyglm.simulation.run import Run
from anyglm.spaces import Ball, Box, Polytope, Unbounded
from anyglm.studies import Study


class Kind(NamedTuple):
    cls: type
    state_of: Callable[[Any], dict[str, Any]]
    build: Callable[[dict[str, Any]], Any]


def _by_state(cls: Any) -> Kind:
    def build(state: dict[str, Any]) -> Any:
        instance = cls.__new__(cls)
        instance.__setstate__(state)
        return instance

    return Kind(cls, cls.__getstate__, build)


def _by_arguments(cls: type, *names: str) -> Kind:
    return Kind(
        cls,
        lambda instance: {name: getattr(instance, name) for name in names},
        lambda state: cls(**{name: state[name] for name in names}),
    )


def _custom_family() -> Kind:
    """A few values of the functions are kept, so that other functions are not taken for them."""
    plain = _by_state(CustomFamily)

    def values(family: CustomFamily, z: FloatArray) -> FloatArray:
        return np.array([family.log_partition(z), family.mean(z), family.slope(z)])

    def state_of(family: CustomFamily) -> dict[str, Any]:
        low, high = family.domain
        centre = min(max(0.0, low), high)
        z = np.linspace(max(low, centre - 3), min(high, centre + 3), 10)[1:-1]
        return plain.state_of(family) | {"z": z, "values": values(family, z)}

    def build(state: dict[str, Any]) -> Any:
        family, saved = plain.build(state), state["values"]
        with np.errstate(all="ignore"):
            found = values(family, state["z"])
            agrees = np.isclose(found, saved, rtol=1e-7, atol=1e-9 * np.abs(saved).max())
        for order, position in np.argwhere(~agrees)[:1]:
            raise ValueError(
                f"the {('log_partition', 'mean', 'slope')[order]} supplied gives "
                f"{found[order, position]:.9g} at z = {state['z'][position]:.6g}, but the saved "
                f"family's gave {saved[order, position]:.9g}"
            )
        return family

    return Kind(CustomFamily, state_of, build)


def _without_rows(cls: type) -> Kind:
    """A rival that keeps only a vector and a matrix, which must still make an ellipsoid."""
    plain = _by_state(cls)

    def build(state: dict[str, Any]) -> Any:
        rival = plain.build(state)
        if np.isnan(rival.scores(np.eye(rival.space.dim)[[0, -1]])).any():
            raise ValueError("its vector and matrix give no scores")
        return rival

    return plain._replace(build=build)


def _study() -> Kind:
    plain = _by_state(Study)

    def build(state: dict[str, Any]) -> Any:
        study = plain.build(state)
        _ = study.seed, study.summary()  # a study reads these parts only when asked
        return study

    return plain._replace(build=build)


def _run() -> Kind:
    arrays = ("regret", "choices", "features", "rewards", "theta")
    public = (*arrays, "policy", "first_miss", "covered", "seconds")

    def state_of(run: Run) -> dict[str, Any]:
        # As in a pickle, a function that supplies the arms is left behind.
        bandit = None if run._bandit is None or callable(run._bandit.arms) else run._bandit
        state = {name: getattr(run, name) for name in public}
        return state | {"bandit": bandit, "arm_seed": run._arm_seed}

    def build(state: dict[str, Any]) -> Run:
        rounds, dim = state["features"].shape
        shapes = [(rounds,), (rounds,), (rounds, dim), (rounds,)]
        bandit, seed = state["bandit"], state["arm_seed"]
        if not (
            rounds
            and [state[name].shape for name in arrays[:-1]] == shapes
            and state["theta"].shape in ((dim,), (rounds, dim))
            and (bandit is None or (isinstance(bandit, Bandit) and bandit.dim == dim))
            and isinstance(state["policy"], Policy)
            and isinstance(seed, np.random.SeedSequence)
        ):
            raise ValueError("its arrays, policy, bandit and seed do not agree")
        return Run(**{name: state[name] for name in public}, _bandit=bandit, _arm_seed=seed)

    return Kind(Run, state_of, build)


def _seed_sequence() -> Kind:
    plain = _by_arguments(
        np.random.SeedSequence, "entropy", "spawn_key", "pool_size", "n_children_spawned"
    )

    def state_of(seed: np.random.SeedSequence) -> dict[str, Any]:
        words = {"entropy": plain_words(seed.entropy), "spawn_key": (*plain_words(seed.spawn_key),)}
        return plain.state_of(seed) | words

    def build(state: dict[str, Any]) -> Any:
        if state["pool_size"] > LARGEST_POOL:
            raise ValueError("its pool is too large")
        return plain.build(state)

    return plain._replace(state_of=state_of, build=build)


KINDS: dict[str, Kind] = {
    **{family.__name__: _by_state(family) for family in FAMILIES.values()},
    "CustomFamily": _custom_family(),
    "Ball": _by_state(Ball),
    "Box": _by_state(Box),
    "Polytope": _by_state(Polytope),
    "Unbounded": _by_state(Unbounded),
    "LikelihoodRatioSet": _by_state(LikelihoodRatioSet),
    "EllipsoidalSet": _by_state(EllipsoidalSet),
    "MixtureSet": _by_state(MixtureSet),
    "KernelSet": _by_state(KernelSet),
    "LGPUCB": _by_state(baselines.LGPUCB),
    "Optimistic": _by_state(Optimistic),
    "OFUGLB": _by_state(OFUGLB),
    "OFUGLBe": _by_state(OFUGLBe),
    "OFUMix": _by_state(OFUMix),
    "Sieved": _by_state(Sieved),
    "SievedMix": _by_state(SievedMix),
    "PerAction": _by_state(PerAction)._replace(state_of=PerAction._state),
    "BestArmSearch": _by_state(BestArmSearch),
    "RunningFit": _by_state(RunningFit),
    "OFULogPlusSet": _by_state(baselines.OFULogPlusSet),
    "OFULogPlus": _by_state(baselines.OFULogPlus),
    "EMKSet": _by_state(baselines.EMKSet),
    "EMK": _by_state(baselines.EMK),
    "ECOLog": _without_rows(baselines.ECOLog),
    "RSGLinCB": _by_state(baselines.RSGLinCB),
    "GLMUCB": _by_state(baselines.GLMUCB),
    "OFUL": _without_rows(baselines.OFUL),
    "GLBOMD": _without_rows(baselines.GLBOMD),
    "GLOC": _without_rows(baselines.GLOC),
    "OL2M": _without_rows(baselines.OL2M),
    "LogisticUCB1": _by_state(baselines.LogisticUCB1),
    "DiscountedThompson": _by_state(baselines.DiscountedThompson),
    "SlidingWindow": _by_state(baselines.SlidingWindow),
    "Restarting": _by_state(baselines.Restarting),
    "Thompson": _by_state(baselines.Thompson),
    "EVILL": _by_state(baselines.EVILL),
    "Greedy": _by_state(baselines.Greedy),
    "Uniform": _by_state(baselines.Uniform),
    "Exploring": _by_state(Exploring),
    "Tracking": _by_state(Tracking),
    "DelayedFeedback": _by_state(DelayedFeedback)._replace(state_of=DelayedFeedback._state),
    "AnytimeGLM": _by_state(AnytimeGLM),
    "Experiment": _by_state(Experiment),
    "Leaderboard": _by_state(Leaderboard),
    "FocusedInterval": _by_state(FocusedInterval),
    "Study": _study(),
    "Bandit": _by_arguments(Bandit, "family", "theta", "arms"),
    "LabelledData": _by_state(LabelledData),
    "RandomArms": _by_state(RandomArms),
    "RandomDirection": _by_state(RandomDirection),
    "Run": _run(),
    "SeedSequence": _seed_sequence(),
}
