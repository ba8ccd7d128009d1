"""All that exists to open what release 0.1 stored: its files, pickles and checkpoints.

Importing this module installs it. The classes themselves know only today's state.
"""

import sys
import types
from collections.abc import Callable
from typing import Any

import anyglm.baselines as baselines
import anyglm.studies as studies
import anyglm.tables as tables
from anyglm.studies import checkpoint, fingerprint

State = dict[str, Any]
Change = Callable[[State], State]

# Where release 0.1 defined each public name. Its pickles and checkpoints record these modules.
FORMER_MODULES = {
    "bandit": "Bandit RandomArms RandomDirection",
    "baselines.ellipsoidal": "ECOLog Ellipsoid GLBOMD GLMUCB OFUL RSGLinCB",
    "baselines.lgpucb": "LGPUCB",
    "baselines.likelihood_ratio": "EMK EMKSet OFULogPlus OFULogPlusSet",
    "baselines.without_set": "EVILL Greedy Thompson Uniform",
    "confidence_set": "ConfidenceSet Maximum",
    "constants": "ProblemConstants",
    "custom_family": "CustomFamily",
    "delayed": "Decision DelayedFeedback",
    "errors": "EmptySetError GuaranteeWarning StorageError",
    "experiments.experiment": "Experiment",
    "experiments.results": "Effect ExperimentSummary",
    "exploring": "Exploring",
    "families": "Bernoulli Family Gaussian Poisson",
    "focused": "FocusedInterval",
    "gamma": "Gamma",
    "kernel_set": "KernelSet",
    "labelled": "LabelledData",
    "negative_binomial": "NegativeBinomial",
    "off_policy": "PolicyValue policy_value",
    "offline": "Replay replay",
    "per_action": "PerAction",
    "policies": "BestArm OFUGLB OFUGLBe OFUMix Optimistic Policy",
    "regression.contrast": "Contrast",
    "regression.model": "AnytimeGLM",
    "regression.summary": "Summary",
    "search": "BestArmSearch",
    "sets": "EllipsoidalSet LikelihoodRatioSet MixtureSet",
    "sieved": "Sieved SievedMix",
    "simulation": "Run simulate",
    "spaces": "Ball Box Polytope Space",
    "studies.comparison": "FailedRunWarning compare",
    "studies.study": "Study",
    "studies.summary": "PolicySummary StudySummary",
    "studies.trial": "Failure",
    "tables.errors": "TableError",
}
_FORMER_HOME = {
    name: f"anyglm.{module}" for module, names in FORMER_MODULES.items() for name in names.split()
}
_as_released: dict[type, Change] = {}


def on_load(*classes: type) -> Callable[[Change], Change]:
    """Marks a function that brings a stored state up to date, and leaves a current one alone."""

    def install(upgrade: Change) -> Change:
        for cls in classes:
            _upgrade_first(cls, upgrade)
        return upgrade

    return install


def _upgrade_first(cls: Any, upgrade: Change) -> None:
    restore = getattr(cls, "__setstate__", lambda self, state: self.__dict__.update(state))
    cls.__setstate__ = lambda self, state: restore(self, upgrade(state))


def as_released(*classes: type) -> Callable[[Change], Change]:
    """Marks a function that gives the state that release 0.1 would have had in this one's place.

    A released checkpoint knows its policies and its bandit only by a digest of that state.
    """

    def install(downgrade: Change) -> Change:
        _as_released.update(dict.fromkeys(classes, downgrade))
        return downgrade

    return install


class _ReleasedDigest(fingerprint.Digest):
    """Release 0.1 took our own objects as they pickle, and named each class by its module."""

    def kind(self, value: Any) -> str:
        return type(value).__name__

    def own_name(self, definition: Any) -> list[Any]:
        name = definition.__qualname__
        return [_FORMER_HOME.get(name, definition.__module__), name]

    def own_state(self, value: Any, state: State) -> State:
        for cls in type(value).__mro__:
            state = _as_released.get(cls, dict)(state)
        if "learned" in state:  # the precision of the sums was not recorded
            state["learned"] = {k: v for k, v in state["learned"].items() if k[-4:] != "wide"}
        return state


def open_former_modules(public: dict[str, Any]) -> None:
    """Lets pickle find each of the public names in the module where it once was."""
    public = vars(baselines) | vars(studies) | vars(tables) | public
    for name, home in _FORMER_HOME.items():
        setattr(_module(home), name, public[name])


def _module(name: str) -> types.ModuleType:
    if name not in sys.modules:
        _module(name.rpartition(".")[0])
        sys.modules[name] = types.ModuleType(name)
    return sys.modules[name]


checkpoint.RELEASED["0.1.0"] = _ReleasedDigest()
