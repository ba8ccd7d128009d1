"""Anytime-valid inference and bandits for generalized linear models."""

import anyglm._support.former_paths as _former_paths  # noqa: F401
from anyglm import baselines, plot, preferences
from anyglm._build_info import __version__, build_info
from anyglm.bandit import Bandit, RandomArms, RandomDirection
from anyglm.confidence_set import ConfidenceSet, Maximum
from anyglm.constants import ProblemConstants
from anyglm.custom_family import CustomFamily
from anyglm.delayed import Decision, DelayedFeedback
from anyglm.errors import EmptySetError, GuaranteeWarning, StorageError
from anyglm.experiments import Effect, Experiment, ExperimentSummary
from anyglm.exploring import Exploring
from anyglm.families import Bernoulli, Family, Gaussian, Poisson
from anyglm.focused import FocusedInterval
from anyglm.gamma import Gamma
from anyglm.kernel_set import KernelSet
from anyglm.labelled import LabelledData
from anyglm.negative_binomial import NegativeBinomial
from anyglm.off_policy import PolicyValue, policy_value
from anyglm.offline import Replay, replay
from anyglm.per_action import PerAction
from anyglm.policies import OFUGLB, BestArm, OFUGLBe, OFUMix, Optimistic, Policy
from anyglm.regression import AnytimeGLM, Contrast, Summary
from anyglm.search import BestArmSearch
from anyglm.sets import EllipsoidalSet, LikelihoodRatioSet, MixtureSet
from anyglm.sieved import Sieved, SievedMix
from anyglm.simulation import Run, simulate
from anyglm.spaces import Ball, Box, Polytope, Space
from anyglm.storage import load, save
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
    "LabelledData",
    "KernelSet",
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
    "Sieved",
    "SievedMix",
    "Space",
    "StorageError",
    "Summary",
    "Study",
    "__version__",
    "baselines",
    "build_info",
    "compare",
    "plot",
    "load",
    "policy_value",
    "preferences",
    "read_table",
    "replay",
    "save",
    "simulate",
]
