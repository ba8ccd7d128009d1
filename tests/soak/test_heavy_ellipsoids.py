"""With a huge exposure, the step that the fit leaves out is long in the ellipsoid's own norm."""

import anyglm as ag
import numpy as np
import pytest
from soak.certificate_checks import check_choice


@pytest.mark.parametrize("rows", [3, 2000])  # as given, and folded
def test_lazy_brackets_hold_the_solved_scores(rows):
    arms = np.array([[1.0], [-1.0]])
    for seed, theta in enumerate(np.geomspace(1e-12, 20, 200)):
        rng = np.random.default_rng(seed)
        X, w = 0.1 * rng.normal(size=(rows, 1)), np.full(rows, 1e12 / rows)
        cs = ag.EllipsoidalSet(ag.Gaussian(0.1), ag.Box([-30], [30]))
        cs.update(X, w * X[:, 0] * theta, exposure=w)
        values = np.array([[b.value, b.value + b.gap] for b in map(cs.maximize, arms)])
        assert not check_choice(ag.Optimistic(cs), arms, values), theta
