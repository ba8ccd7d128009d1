"""Randomised experiments, without a model."""

from anyglm.inference.effect import Effect
from anyglm.inference.experiments.experiment import Experiment
from anyglm.inference.experiments.results import ExperimentSummary

__all__ = ["Effect", "Experiment", "ExperimentSummary"]
