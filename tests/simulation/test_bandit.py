"""The kinds of arms, and the distributions of all that the simulator draws."""

import anyglm as ag
import numpy as np
import pytest
from anyglm import _core
from reference.problems import each, in_ball
from scipy import stats

# Seeded, so a pass is for good; a wrong distribution gives p-values far below this.
SIGNIFICANCE = 1e-3


class FirstArm:
    def __init__(self):
        self.offers = []

    def select(self, arms):
        self.offers.append(arms)
        return 0

    def update(self, x, reward):
        pass


def offers(arms, horizon, dim=2, seed=0):
    bandit = ag.Bandit(ag.Gaussian(), np.ones(dim), arms)
    return ag.simulate(FirstArm(), bandit, horizon, seed).policy.offers


def rewards(family, z, count=200_000):
    policy = ag.OFUGLB(ag.Gaussian(), ag.Ball(1, 1e3))  # it has one arm, and takes any reward
    return ag.simulate(policy, ag.Bandit(family, [z], [[1.0]]), count, seed=0).rewards


def test_fixed_and_scheduled_arms_are_offered_as_given():
    table = in_ball(np.random.default_rng(0), 24, 2).reshape(6, 4, 2)
    np.testing.assert_array_equal(offers(table[0], 3), [table[0]] * 3)
    np.testing.assert_array_equal(offers(table, 5), table[:5])
    np.testing.assert_array_equal(offers(np.asfortranarray(table), 6), table)
    with pytest.raises(ValueError, match="6 rounds, but the horizon is 7"):
        offers(table, 7)


def test_a_function_gets_the_round_and_a_seeded_generator_and_may_vary_k():
    def arms(round, rng):
        return rng.normal(size=(round + 1, 2))

    first, again, other = (offers(arms, 4, seed=seed) for seed in (0, 0, 1))
    assert [len(offer) for offer in first] == [1, 2, 3, 4]
    np.testing.assert_equal(first, again)
    assert not np.isin(np.concatenate(first), np.concatenate(other)).any()


@pytest.mark.parametrize(
    ("arms", "cause"),
    [
        (np.zeros((0, 2)), "empty"),
        (np.ones((3, 4)), "dimension"),
        (np.ones(2), "shape"),
        ([[1, 0], [np.nan, 1]], "nan in row 1"),
    ],
)
def test_bad_arms_are_refused_as_a_table_and_from_a_function(arms, cause):
    with pytest.raises(ValueError, match=cause):
        ag.Bandit(ag.Gaussian(), [1, 0], arms)
    with pytest.raises(ValueError, match=cause):
        offers(lambda round, rng: arms, 2)


@each("theta", [[], [np.nan, 1], [[1.0, 2.0]], 3.0])
def test_a_bad_theta_is_refused(theta):
    with pytest.raises(ValueError, match="theta"):
        ag.Bandit(ag.Gaussian(), theta, ag.RandomArms(2))


def test_a_bandit_keeps_its_own_arrays():
    theta, arms = np.ones(2), np.eye(2)
    bandit = ag.Bandit(ag.Gaussian(), theta, arms)
    theta[:], arms[:] = 7, 7
    assert (bandit.theta.tolist(), bandit.arms.tolist()) == ([1, 1], [[1, 0], [0, 1]])


@each("dim", [1, 2, 3, 20])
def test_random_arms_are_uniform_in_the_ball(dim):
    arms = np.concatenate(offers(ag.RandomArms(1001), 40, dim))
    norms = np.linalg.norm(arms, axis=1)
    assert norms.max() <= 1
    assert stats.kstest(norms**dim, "uniform").pvalue > SIGNIFICANCE
    marginal = stats.beta((dim + 1) / 2, (dim + 1) / 2, loc=-1, scale=2)
    for along in (arms[:, -1], arms.sum(axis=1) / np.sqrt(dim)):
        assert stats.kstest(along, marginal.cdf).pvalue > SIGNIFICANCE
    assert stats.pearsonr(arms[1:, 0], arms[:-1, -1]).pvalue > SIGNIFICANCE


def test_random_directions_are_uniform_on_their_sphere():
    bandit = ag.Bandit(ag.Gaussian(), ag.RandomDirection(3, 2.0), ag.RandomArms(1))
    thetas = np.array([ag.simulate(FirstArm(), bandit, 1, 0, repeat=i).theta for i in range(800)])
    np.testing.assert_allclose(np.linalg.norm(thetas, axis=1), 2)
    assert stats.kstest(thetas[:, 0], stats.uniform(-2, 4).cdf).pvalue > SIGNIFICANCE


def fits_counts(values, distribution):
    """A chi-squared test on bins between quantiles, with narrow ones in the tails."""
    tail = np.geomspace(20 / len(values), 0.02, 8)
    edges = np.unique(distribution.ppf([*tail, *np.linspace(0.03, 0.97, 60), *(1 - tail)]))
    expected = np.diff([0, *distribution.cdf(edges), 1]) * len(values)
    observed = np.bincount(np.searchsorted(edges, values), minlength=len(expected))
    return stats.chisquare(observed, expected).pvalue > SIGNIFICANCE


def test_normals_are_normal_far_into_the_tails():
    assert fits_counts(_core.normals(4_000_000, [1, 2, 3, 4]), stats.norm())


def test_gaussian_rewards():
    values = rewards(ag.Gaussian(0.3), -2.0)
    assert fits_counts(values, stats.norm(-2.0, 0.3))
    assert stats.pearsonr(values[1:], values[:-1]).pvalue > SIGNIFICANCE


@each("z", [-6.0, 0.0, 1.5])
def test_bernoulli_rewards(z):
    values = rewards(ag.Bernoulli(), z)
    assert set(values) == {0, 1}
    test = stats.binomtest(int(values.sum()), len(values), 1 / (1 + np.exp(-z)))
    assert test.pvalue > SIGNIFICANCE


@each("mean", [0.05, 3.0, 29.9, 30.1, 500.0, 1e9])
def test_poisson_rewards(mean):
    values = rewards(ag.Poisson(), np.log(mean))
    assert (values == np.round(values)).all()
    assert fits_counts(values, stats.poisson(mean))


def test_a_poisson_mean_too_large_to_draw_is_refused():
    with pytest.raises(ValueError, match="Poisson count"):
        rewards(ag.Poisson(), 800.0, count=1)
