"""Regret on the paper's benchmark, in fewer runs than bench/statistics/regret.py makes."""

import functools

import anyglm as ag
import numpy as np
import pytest
from reference.problems import each

RADII = [4, 6, 8, 10]
# Means of 100 runs of a separate implementation. Single runs of the authors' code gave 26.9, 26.2
# and 17.7 at S = 4, 6 and 10.
EXPECTED = {"paper": [28.3, 22.7, 19.0, 16.1], "data": [25.8, 20.5, 17.2, 14.2]}


@functools.cache
def mean_regret(name, radius):
    family, space = ag.Bernoulli(), ag.Ball(2, radius)
    policy = ag.OFUMix(family, space) if name == "mix" else ag.OFUGLB(family, space, lipschitz=name)
    bandit = ag.Bandit(family, ag.RandomDirection(2, radius - 1), ag.RandomArms(10))
    return np.mean([ag.simulate(policy, bandit, 10_000, 0, repeat=i).regret[-1] for i in range(25)])


@each("lipschitz", ["paper", "data"])
@each("radius", RADII)
def test_ofuglb_has_its_known_regret(lipschitz, radius):
    expected = EXPECTED[lipschitz][RADII.index(radius)]
    assert mean_regret(lipschitz, radius) == pytest.approx(expected, rel=0.1)


@each("radius", RADII)
def test_ofumix_has_about_half_of_it(radius):
    assert mean_regret("mix", radius) <= 0.6 * mean_regret("paper", radius)
