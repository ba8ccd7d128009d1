"""Regression on named columns, with intervals that may be read at any time."""

from anyglm.inference.regression.contrast import Contrast
from anyglm.inference.regression.model import AnytimeGLM
from anyglm.inference.regression.summary import Summary

__all__ = ["AnytimeGLM", "Contrast", "Summary"]
