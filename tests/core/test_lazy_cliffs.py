"""The brackets hold on faces, crowds, ties and long rows."""

import anyglm as ag
import numpy as np
import pytest
from reference.problems import each, in_ball, on_sphere

pytestmark = pytest.mark.filterwarnings("ignore::anyglm.GuaranteeWarning")
each_optimist = each("make", [ag.OFUGLB, ag.OFUMix])


def checked_choice(policy, arms):
    """The choice and its brackets, after a check of both against the solved scores."""
    choice, brackets = policy._native.select_audited(arms)
    scores = policy.scores(arms)
    assert (brackets[:, 0] <= scores + 1e-9).all()
    assert (brackets[:, 1] >= scores - 1e-7 * np.maximum(1, np.abs(scores))).all()
    assert choice == np.argmax(scores >= scores.max() - 5e-7)
    return choice, brackets


def play(policy, offer, theta, rounds, stride):
    """Returns the share of the checked rounds in which the choice had a lower end."""
    rng, bracketed = np.random.default_rng(0), []
    for t in range(rounds):
        arms = offer(rng)
        if t % stride == stride - 1:
            choice, brackets = checked_choice(policy, arms)
            bracketed.append(np.isfinite(brackets[choice, 0]))
        else:
            choice = policy.select(arms)
        policy.update(arms[choice], float(rng.logistic() < arms[choice] @ theta))
    return np.mean(bracketed)


def cube(dim):
    return ag.Box([-1.0] * dim, [1.0] * dim), 0.9 * (-1) ** np.arange(dim)


def simplex(dim):
    faces = np.vstack([-np.eye(dim), np.ones(dim)])
    return ag.Polytope(faces, [0] * dim + [dim], dim), np.linspace(0, 1.5, dim)


def cut_ball(dim):
    """The ball and the faces both bind. One face is there twice, and one nearly so."""
    faces = np.random.default_rng(1).normal(size=(3 * dim, dim))
    faces[1], faces[2] = faces[0], faces[0] + 1e-6
    return ag.Polytope(faces, np.full(3 * dim, 2.0), 2.0), np.full(dim, 0.1)


@each_optimist
@each("shape", [cube, simplex, cut_ball])
@each("dim", [1, 3, 12])
def test_spaces_with_faces(make, shape, dim):
    space, theta = shape(dim)

    def offer(rng):
        return np.vstack([in_ball(rng, 18, dim), np.eye(dim)[rng.integers(dim)] / 2])

    assert play(make(ag.Bernoulli(), space), offer, theta, 900, 30) > 0


@each_optimist
@each("norm", [1.5, 5.0])
@each("space", [ag.Ball(6, 6.0), ag.Box([-5.0] * 6, [5.0] * 6)])
def test_a_crowd_of_fixed_unit_arms(make, norm, space):
    arms = on_sphere(np.random.default_rng(2), 200, 6)
    theta = np.full(6, norm / np.sqrt(6))
    assert play(make(ag.Bernoulli(), space), lambda _: arms, theta, 600, 47) > 0


@each("family", [ag.Poisson(), ag.Gaussian(), ag.NegativeBinomial(3.0)])
def test_old_planes_hold_after_surprising_rows_and_for_other_arms(family):
    rng = np.random.default_rng(3)
    policy, arms = ag.OFUGLB(family, ag.Ball(5, 3.0)), on_sphere(rng, 40, 5)
    policy.update(in_ball(rng, 300, 5), rng.poisson(1, 300))
    for t in range(25):
        checked_choice(policy, arms)
        policy.update(arms[t], 6.0 * (t % 2))
        arms[1:] = rng.permutation(arms[1:]) if t % 5 == 4 else arms[1:]


@each("family", [ag.Bernoulli(), ag.NegativeBinomial(2.0)])
def test_a_few_long_rows_leave_the_cubic_model_to_the_others(family):
    rng = np.random.default_rng(4)
    X = in_ball(rng, 12_000, 5)
    X[::150, 0] *= 300
    z = X @ [0.01, 1, -1, 0.5, 0]
    r = rng.logistic(size=len(z)) < z
    policy = ag.OFUMix(family, ag.Ball(5, 3.0))
    policy.update(X[:11_000], r[:11_000])
    for stop in range(11_050, 12_000, 50):
        arms = on_sphere(rng, 8, 5)
        arms *= rng.uniform(1, 1.02, (8, 1)) / np.abs(policy.scores(arms))[:, None]
        checked_choice(policy, arms)
        policy.update(X[stop - 50 : stop], r[stop - 50 : stop])
    assert policy._native.cubic_readings() > 50


@each("dim", [3, 10])
def test_a_huge_ball_that_stops_binding(dim):
    policy = ag.OFUMix(ag.Bernoulli(), ag.Ball(dim, 1e4), prior_scale=1.0)
    theta = np.full(dim, 3 / np.sqrt(dim))
    assert play(policy, lambda rng: in_ball(rng, 10, dim), theta, 1500, 60) > 0


@each_optimist
@each("family", [ag.Bernoulli(), ag.Gamma(2.0)])
def test_a_tied_arm_of_the_ball_is_repeated_only_while_it_is_the_best(make, family):
    space, arms = ag.Ball(3, 2.0), ag.Ball(3, 1.0)
    bandit = ag.Bandit(family, [1.0, -1.0, 1.0], arms)
    run = ag.simulate(make(family, space), bandit, 700, seed=0, progress=False)
    repeats = np.flatnonzero((run.features[1:] == run.features[:-1]).all(axis=1)) + 1
    assert len(repeats) > 50
    for t in repeats[::20]:
        policy = make(family, space)
        policy.update(run.features[:t], run.rewards[:t])
        np.testing.assert_array_equal(policy.select_from(arms), run.features[t])
        assert policy.scores(run.features[[t]])[0] >= 2.0 - 1e-6
