"""Randomised experiments, without a model."""

from anyglm.experiments.experiment import Experiment
from anyglm.experiments.results import Effect, ExperimentSummary

__all__ = ["Effect", "Experiment", "ExperimentSummary"]
