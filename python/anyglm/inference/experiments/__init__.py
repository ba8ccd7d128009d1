"""Randomised experiments, without a model."""

from anyglm.inference.experiments.experiment import Experiment
from anyglm.inference.experiments.results import Effect, ExperimentSummary

__all__ = ["Effect", "Experiment", "ExperimentSummary"]
