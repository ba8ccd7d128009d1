"""The picture of a band shows the set's own numbers."""

import anyglm as ag
import numpy as np
import pytest
from matplotlib.figure import Figure
from reference.kernels import grid
from scipy.special import expit
from sklearn.gaussian_process.kernels import RBF


def drawn(cs, *arguments, **options):
    ax = ag.plot.band(cs, *arguments, ax=Figure().subplots(), **options)
    return ax, np.unique(ax.collections[0].get_paths()[0].vertices[:, 1])


def test_the_band_estimate_and_truth_are_drawn_on_either_scale():
    cs = ag.KernelSet(ag.Bernoulli(), RBF(0.3), (x := np.linspace(0, 1, 9))[::-1], 3.0, 0.1)
    cs.update([0.25, 0.75], [30, 80], exposure=100)
    ax, heights = drawn(cs, scale="mean", truth=np.sin)
    np.testing.assert_allclose(heights, np.unique(expit([cs.lower(x), cs.upper(x)])))
    np.testing.assert_allclose(ax.lines[0].get_xydata().T, [x, expit(cs.estimate(x))])
    np.testing.assert_allclose(ax.lines[1].get_ydata(), expit(np.sin(x)))
    assert ax.get_legend_handles_labels()[1] == ["90% band", "estimate", "truth"]


def test_a_slice_of_two_inputs_against_a_reference():
    cs = ag.KernelSet(ag.Bernoulli(), RBF(0.5), grid(3, 2), 3.0)
    line = np.column_stack([np.full(5, 0.5), np.linspace(1, 0, 5)])
    ax, heights = drawn(cs, line, against=[0.5, 0.0])
    assert ax.get_xlabel() == "x[1]" and heights.max() == cs.upper(line[0], against=[0.5, 0.0])
    for X, cause in [(None, "give X"), (grid(2, 2), "exactly one"), (line[0], "several inputs")]:
        with pytest.raises(ValueError, match=cause):
            ag.plot.band(cs, X)
    with pytest.raises(TypeError, match="must be a KernelSet"):
        ag.plot.band(ag.MixtureSet(ag.Bernoulli(), ag.Ball(1, 1.0)))
