"""Anytime-valid inference and bandits for generalized linear models."""

from anyglm import baselines, plot, preferences
from anyglm._base.build_info import __version__, build_info
from anyglm._base.errors import EmptySetError, GuaranteeWarning, StorageError
from anyglm._base.public import publish as _publish
from anyglm.families.canonical import Bernoulli, Family, Gaussian, Poisson
from anyglm.families.custom import CustomFamily
from anyglm.families.gamma import Gamma
from anyglm.families.negative_binomial import NegativeBinomial
from anyglm.inference.experiments import Effect, Experiment, ExperimentSummary
from anyglm.inference.focused import FocusedInterval
from anyglm.inference.policy_value import PolicyValue, policy_value
from anyglm.inference.ranking import Leaderboard, LeaderboardSummary
from anyglm.inference.regression import AnytimeGLM, Contrast, Summary
from anyglm.policies.optimistic import OFUGLB, BestArm, OFUGLBe, OFUMix, Optimistic
from anyglm.policies.per_action import PerAction
from anyglm.policies.policy import Policy
from anyglm.policies.running_fit import RunningFit
from anyglm.policies.search import BestArmSearch
from anyglm.policies.sieved import Sieved, SievedMix
from anyglm.serving.delayed import Decision, DelayedFeedback
from anyglm.serving.exploring import Exploring
from anyglm.serving.replay import Replay, replay
from anyglm.serving.tracking import Tracking
from anyglm.sets.confidence_set import ConfidenceSet, Maximum
from anyglm.sets.kernel_set import KernelSet
from anyglm.sets.parametric import EllipsoidalSet, LikelihoodRatioSet, MixtureSet
from anyglm.simulation.bandit import Bandit, RandomArms, RandomDirection
from anyglm.simulation.constants import ProblemConstants
from anyglm.simulation.labelled import LabelledData
from anyglm.simulation.run import Run, simulate
from anyglm.spaces import Ball, Box, Polytope, Space, Unbounded
from anyglm.storage import load, save
from anyglm.storage.upgrade import open_former_modules as _open_former_modules
from anyglm.studies import FailedRunWarning, Study, compare
from anyglm.tables import read_table

__all__ = [
    "OFUGLB",
    "AnytimeGLM",
    "Ball",
    "Bandit",
    "Bernoulli",
    "BestArm",
    "BestArmSearch",
    "Box",
    "ConfidenceSet",
    "Contrast",
    "CustomFamily",
    "Decision",
    "DelayedFeedback",
    "Effect",
    "EllipsoidalSet",
    "EmptySetError",
    "Experiment",
    "ExperimentSummary",
    "Exploring",
    "FailedRunWarning",
    "Family",
    "FocusedInterval",
    "Gamma",
    "Gaussian",
    "GuaranteeWarning",
    "KernelSet",
    "LabelledData",
    "Leaderboard",
    "LeaderboardSummary",
    "LikelihoodRatioSet",
    "Maximum",
    "MixtureSet",
    "NegativeBinomial",
    "OFUGLBe",
    "OFUMix",
    "Optimistic",
    "PerAction",
    "Poisson",
    "Policy",
    "PolicyValue",
    "Polytope",
    "ProblemConstants",
    "RandomArms",
    "RandomDirection",
    "Replay",
    "Run",
    "RunningFit",
    "Sieved",
    "SievedMix",
    "Space",
    "StorageError",
    "Study",
    "Summary",
    "Tracking",
    "Unbounded",
    "__version__",
    "baselines",
    "build_info",
    "compare",
    "load",
    "plot",
    "policy_value",
    "preferences",
    "read_table",
    "replay",
    "save",
    "simulate",
]

for _package in ("anyglm.baselines", "anyglm.studies", "anyglm.tables", "anyglm"):
    _publish(_package)
_open_former_modules(globals())
