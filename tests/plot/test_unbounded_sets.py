"""Pictures of sets that have no bound."""

import anyglm as ag
import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.path import Path

ROWS = {
    "no rows": (np.zeros((0, 2)), []),
    "one group": ([[1, 0]], [30]),
    "equal columns": ([[1, 1]], [30]),
    "no success in a group": ([[1, 0], [1, 1]], [30, 0]),
    "separated": ([[1, -1], [1, 1]], [0, 300]),
    "an income": ([[1, 2e4], [1, 9e4]], [30, 90]),
}


@pytest.mark.parametrize("name", ROWS)
def test_the_outline_holds_the_points_of_the_view_that_the_set_does(name):
    cs = ag.MixtureSet(ag.Bernoulli(), ag.Unbounded(2))
    cs.update(*ROWS[name], exposure=300)
    ax = ag.plot.confidence_sets(cs, Figure().add_subplot())
    corners = np.array([ax.get_xlim(), ax.get_ylim()]).T
    points = np.random.default_rng(0).uniform(*corners, size=(2000, 2))
    inside = cs.contains(points)
    assert np.abs(corners).max() < 100 and inside.mean() > 0.03
    assert np.mean(Path(ax.lines[0].get_xydata()).contains_points(points) == inside) > 0.99
