"""Microbenchmarks of the MLE, membership, maximisation and select. Run this file with pytest."""

import copy
import functools
import itertools

import anyglm as ag
import numpy as np
import pytest

FAMILIES = {"bernoulli": ag.Bernoulli(), "gaussian": ag.Gaussian(), "poisson": ag.Poisson()}
POLICIES = {"OFUGLB": ag.OFUGLB, "OFUGLBe": ag.OFUGLBe, "OFUMix": ag.OFUMix}
pytestmark = [
    pytest.mark.parametrize("dim", [2, 10, 20]),
    pytest.mark.parametrize("family", FAMILIES),
]


@functools.cache
def trained(family, dim, policy="OFUGLB"):
    """A run of 4,000 rounds, whose policy is shared: copy it before changing it."""
    model = FAMILIES[family]
    bandit = ag.Bandit(model, ag.RandomDirection(dim, 2.0), ag.RandomArms(20))
    return ag.simulate(POLICIES[policy](model, ag.Ball(dim, 3.0)), bandit, 4000, seed=0)


def test_mle(benchmark, family, dim):
    run = trained(family, dim)

    def fit():
        cs = ag.LikelihoodRatioSet(run.policy.family, run.policy.space)
        cs.update(run.features, run.rewards)
        return cs.mle

    np.testing.assert_allclose(benchmark(fit), run.policy.confidence_set.mle)


def test_membership(benchmark, family, dim):
    cs = trained(family, dim).policy.confidence_set
    rng = np.random.default_rng(0)
    edge = np.array([cs.maximize(x).theta for x in rng.normal(size=(1000, dim))])
    stretch = rng.uniform(0.5, 1.5, 1000)
    inside = benchmark(cs.contains, cs.mle + stretch[:, None] * (edge - cs.mle))
    assert np.array_equal(inside, stretch < 1)


def test_maximize(benchmark, family, dim):
    cs = trained(family, dim).policy.confidence_set
    assert benchmark(cs.maximize, np.ones(dim) / np.sqrt(dim)).status == "converged"


@pytest.mark.parametrize("policy", POLICIES)
def test_select(benchmark, family, dim, policy):
    player = copy.deepcopy(trained(family, dim, policy).policy)
    offers = np.random.default_rng(0).normal(size=(1000, 20, dim)) / np.sqrt(dim + 2)
    stream = itertools.cycle(offers)
    benchmark(lambda: player.select(next(stream)))
    assert player.select(offers[0]) == np.argmax(player.scores(offers[0]))
