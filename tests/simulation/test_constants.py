import dataclasses
import pickle
import tracemalloc

import anyglm as ag
import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.special import expit

THETA = np.array([1.5, 1.0])
SLOPES = {
    ag.Bernoulli(): lambda z: expit(z) * expit(-z),
    ag.Poisson(): np.exp,
    ag.Gaussian(2.0): np.ones_like,
}
BOX = ag.Box([1.0, 0.5], [2.0, 3.0])
TRIANGLE = ag.Polytope([[-1, 0], [0, -1], [1, 1]], [-1, -0.5, 4], radius=10.0)
SUPPORTS = {
    ag.Ball(2, 3.0): lambda x: 3 * np.linalg.norm(x),
    BOX: lambda x: np.maximum(x * BOX.lower, x * BOX.upper).sum(),
    TRIANGLE: lambda x: -linprog(-x, TRIANGLE.A, TRIANGLE.b, bounds=(None, None)).fun,
}


class Witness:
    """Keeps the arms that it is offered."""

    def __init__(self):
        self.offers = []

    def select(self, arms):
        self.offers.append(arms.copy())
        return 0

    def update(self, x, reward):
        pass


def by_definition(slope, offers, support):
    arms = np.concatenate(offers)
    anywhere = slope(np.array([np.linspace(-support(-x), support(x), 20_001) for x in arms]))
    at_best = np.mean([slope((offer @ THETA).max()) for offer in offers])
    return 1 / at_best, 1 / slope(arms @ THETA).min(), 1 / anywhere.min(), anywhere.max()


ARMS = {
    "random": ag.RandomArms(3),
    "fixed, far from zero": [[1.0, 0.2], [-0.5, -0.5]],
    "table longer than the run": np.linspace(-1, 3, 40 * 2 * 2).reshape(40, 2, 2),
    "varying number": lambda round, rng: rng.normal(size=(1 + round % 3, 2)),
}


@pytest.mark.parametrize("arms", ARMS.values(), ids=ARMS)
@pytest.mark.parametrize("space", SUPPORTS, ids=lambda space: type(space).__name__)
@pytest.mark.parametrize("family", SLOPES, ids=repr)
def test_the_constants_are_those_of_the_arms_offered(family, space, arms):
    run = ag.simulate(Witness(), ag.Bandit(family, THETA, arms), 6, seed=3, repeat=2)
    expected = by_definition(SLOPES[family], run.policy.offers, SUPPORTS[space])
    assert dataclasses.astuple(run.constants(space)) == pytest.approx(expected, rel=1e-6)


def samples(shape):
    """Points that reach every extreme of a ball or a box in the plane."""
    if isinstance(shape, ag.Box):
        return np.stack(np.meshgrid(*np.linspace(shape.lower, shape.upper, 21).T), -1).reshape(
            -1, 2
        )
    angles = np.linspace(0, 2 * np.pi, 720)
    return shape.radius * np.column_stack([np.cos(angles), np.sin(angles)])


@pytest.mark.parametrize("arms", [ag.Ball(2, 0.5), ag.Box([0.1, -1.0], [1.0, 0.3])], ids=repr)
@pytest.mark.parametrize("space", [ag.Ball(2, 3.0), BOX], ids=repr)
@pytest.mark.parametrize("family", [ag.Bernoulli(), ag.Poisson()], ids=repr)
def test_infinitely_many_arms_count_as_all_their_points(family, space, arms):
    run = ag.simulate(ag.OFUMix(family, space), ag.Bandit(family, THETA, arms), 2, seed=0)
    slope, z = SLOPES[family], samples(arms) @ THETA
    anywhere = slope(samples(arms) @ samples(space).T)
    expected = 1 / slope(z.max()), 1 / slope(z).min(), 1 / anywhere.min(), anywhere.max()
    assert dataclasses.astuple(run.constants()) == pytest.approx(expected, rel=1e-3)
    with pytest.raises(ValueError, match=r"Polytope.*Ball\(2, 10.0\)"):
        run.constants(TRIANGLE)


def test_a_custom_familys_peak_is_found_away_from_zero():
    family = ag.CustomFamily(
        lambda z: np.logaddexp(0, z - 1),
        lambda z: expit(z - 1),
        lambda z: expit(z - 1) * expit(1 - z),
        self_concordance=1.0,
        sample=lambda z, rng: 0.0,
    )
    run = ag.simulate(Witness(), ag.Bandit(family, THETA, [[1.0, 0.0]]), 1)
    found = run.constants(ag.Ball(2, 3.0))
    assert (found.R_mu, found.kappa) == pytest.approx((0.25, 2 + 2 * np.cosh(4)))


def test_many_arms_are_never_held_at_once():
    run = ag.simulate(Witness(), ag.Bandit(ag.Poisson(), THETA, ag.RandomArms(1000)), 600, seed=0)
    offers = np.array(run.policy.offers)
    tracemalloc.start()
    found = run.constants(ag.Ball(2, 3.0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.8 * offers.nbytes
    assert found.kappa_star == pytest.approx(1 / np.exp((offers @ THETA).max(axis=1)).mean())
    assert found.R_mu == pytest.approx(np.exp(3 * np.linalg.norm(offers, axis=2).max()))


def test_constants_beyond_a_float_are_infinite():
    policy = ag.OFUGLB(ag.Poisson(), ag.Ball(1, 1000.0))
    found = ag.simulate(policy, ag.Bandit(ag.Poisson(), [0.0], [[1.0]]), 1).constants()
    assert dataclasses.astuple(found) == (1, 1, np.inf, np.inf)


def test_a_missing_or_wrong_space_is_refused():
    run = ag.simulate(Witness(), ag.Bandit(ag.Poisson(), THETA, ag.RandomArms(2)), 2)
    with pytest.raises(TypeError, match="space must be"):
        run.constants()
    with pytest.raises(ValueError, match="dimension 3"):
        run.constants(ag.Ball(3, 1.0))


def test_a_run_pickles_even_if_its_bandit_does_not():
    policy = ag.OFUGLB(ag.Bernoulli(), BOX)
    run = ag.simulate(policy, ag.Bandit(ag.Bernoulli(), THETA, ARMS["random"]), 5)
    assert pickle.loads(pickle.dumps(run)).constants() == run.constants()
    run = ag.simulate(policy, ag.Bandit(ag.Bernoulli(), THETA, ARMS["varying number"]), 5)
    restored = pickle.loads(pickle.dumps(run))
    np.testing.assert_array_equal(restored.regret, run.regret)
    with pytest.raises(ValueError, match="without its bandit"):
        restored.constants()
