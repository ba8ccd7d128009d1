"""All that exists to open what release 0.1 stored: its files, pickles and checkpoints.

Importing this module installs it. The classes themselves know only today's state.
"""

import sys
import types
from collections.abc import Callable
from typing import Any

import numpy as np

import anyglm.baselines as baselines
import anyglm.studies as studies
import anyglm.tables as tables
from anyglm._base.adapter import action_count
from anyglm.baselines import ECOLog
from anyglm.inference.experiments import Experiment
from anyglm.inference.regression import AnytimeGLM
from anyglm.policies.optimistic import Optimistic
from anyglm.policies.search import BestArmSearch
from anyglm.policies.sieved import Sieved
from anyglm.serving.delayed import DelayedFeedback, arm_length
from anyglm.simulation.stage import Stage
from anyglm.studies import StudySummary, checkpoint, fingerprint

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
_CHANGED_RULES = (
    "Sieved",
    "SievedMix",
    "BestArmSearch",
    "LGPUCB",
    "DelayedFeedback",
    "next_pair",
    "next_pairs",
)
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
        was_plain_class = isinstance(value, type) and issubclass(value, Stage)
        return "type" if was_plain_class else type(value).__name__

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


class _Names(fingerprint.Digest):
    """Collects the classes of all that a digest reads, and the names that its code mentions."""

    def __init__(self) -> None:
        self.found: set[str] = set()

    def kind(self, value: Any) -> str:
        classes = (value if isinstance(value, type) else type(value)).__mro__
        self.found.update([value] if isinstance(value, str) else (c.__name__ for c in classes))
        return ""


def _played_otherwise(policy: Any, bandit: Any) -> bool:
    """A user's policy counts as changed if it holds or mentions a rule that has."""
    names = _Names()
    names.with_helpers(policy)
    on_infinite_arms = getattr(bandit, "_arm_space", None) is not None  # ties break differently
    return on_infinite_arms or not names.found.isdisjoint(_CHANGED_RULES)


checkpoint.RELEASED["0.1.0"] = checkpoint.Release(_ReleasedDigest(), _played_otherwise)


# What each class stores has changed as follows.


@as_released(Optimistic, Sieved)
def _with_the_flag_alone(state: State) -> State:
    """Whether the warning of an empty set had been given was always written, and no fit."""
    return state | {"learned": {"warned": state["learned"].get("warned", np.zeros(1))}}


@as_released(BestArmSearch)
def _without_the_fit(state: State) -> State:
    return state | {"learned": {name: state["learned"][name] for name in ("stopped", "stopped_at")}}


@on_load(ECOLog)
def _with_preset(state: State) -> State:
    return state | {
        "settings": state["settings"] | {"preset": state["settings"].get("preset", "theory")}
    }


@as_released(ECOLog)
def _without_default_preset(state: State) -> State:
    settings = state["settings"].items()
    return state | {"settings": {k: v for k, v in settings if (k, v) != ("preset", "theory")}}


@on_load(StudySummary)
def _with_later_columns(state: State) -> State:
    return {"median_stop": {}, "measures": {}} | state


@on_load(DelayedFeedback)
def _decisions_in_one_table(state: State) -> State:
    """The waiting decisions were kept in one array for each field."""
    if "learned" in state:
        return state
    times = np.asarray(state["times"], dtype=np.float64)
    zeros = np.zeros(len(times))
    if "tickets" in state:
        serials, marks = np.asarray(state["tickets"], dtype=np.uint64).T
    else:  # they were the last serial numbers, marked with their times
        serials, marks = state["issued"] + np.arange(-len(times), 0), times.view(np.uint64)
    columns = [serials, *np.divmod(marks, np.uint64(2**32)), times, state["exposures"]]
    columns += [state["rewards"], state.get("actions", zeros), zeros]
    names = ("time", "offset", "set_back", "issued", "released", "late_reports", "lost")
    learned = {name: state.get(name, 0.0) for name in names}
    learned |= {"decisions": np.column_stack(columns), "features": state["features"]}
    return state | {
        "count_pending": "count_pending" in state,
        "columns": state.get("columns"),
        "saved_at": learned["time"] - learned["offset"],  # the save came at or after this reading
        "learned": learned,
    }


@as_released(DelayedFeedback)
def _with_an_array_for_each_field(state: State) -> State:
    """For a queue in which no decision waits, as a user's policy holds it before a study."""
    learned, policy = state["learned"], state["policy"]
    if learned["decisions"].size:
        return state
    dim, actions = arm_length(policy), action_count(policy)
    released: State = {"actions": np.zeros(0, np.int64)} if actions else {}
    if state["count_pending"]:  # each fit began at the centre of a ball
        released["count_pending"] = {f"anchor.{k}": np.zeros(dim) for k in range(actions or 1)}
    released |= {name: state[name] for name in ("policy", "window", "default_reward", "clock")}
    released |= {name: learned[name].item() for name in ("time", "offset", "set_back")}
    released["columns"] = None
    released |= {name: int(learned[name].item()) for name in ("issued", "released", "late_reports")}
    shapes = {"times": 0, "features": (0, dim), "exposures": 0, "rewards": 0}
    released["tickets"] = np.zeros((0, 2), np.uint64)
    return released | {name: np.zeros(shape) for name, shape in shapes.items()}


@on_load(AnytimeGLM)
def _without_refuted_paths(state: State) -> State:
    return {"refuted": [], **state}


@on_load(Experiment)
def _without_grouped_rows(state: State) -> State:
    return {"grouped": False, **state}
