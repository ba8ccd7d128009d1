"""Lazy selection makes the choices of the full algorithm, from brackets that are all true."""

import copy
from functools import partial

import anyglm as ag
import numpy as np
import pytest
from reference import cvx, families
from reference.problems import (
    box,
    each,
    each_family,
    each_policy,
    fed,
    in_ball,
    on_sphere,
    polytope,
    rows,
)

TOLERANCE = 1e-6
# A solved score is an upper bound, and this close to the truth.
SOLVED = TOLERANCE / 10


def replay(policy, dim, arms, rounds, checked):
    """Simulate, then repeat the run from Python and solve every arm in the `checked` rounds."""
    bandit = ag.Bandit(policy.family, np.full(dim, -1.5 / np.sqrt(dim)), arms)
    run = ag.simulate(policy, bandit, rounds, seed=dim)
    solver = copy.deepcopy(policy)  # never selects, so it shares no cache with the player
    bracketed = 0
    for t in range(rounds):
        offered = arms if arms.ndim == 2 else arms[t]
        choice, brackets = policy._native.select_audited(offered)
        assert choice == run.choices[t], t
        bracketed += np.isfinite(brackets).any()
        if t in checked:
            scores = solver.scores(offered)
            assert scores[choice] >= scores.max() - TOLERANCE, t
            assert (brackets[:, 0] <= scores + 1e-9).all(), t
            assert (brackets[:, 1] >= scores - SOLVED).all(), t
        for learner in (policy, solver):
            learner.update(run.features[t], run.rewards[t])
    assert np.linalg.matrix_rank(run.features[: rounds // 4]) < dim or bracketed > rounds / 2


def offers(kind, rounds, count, dim):
    rng = np.random.default_rng(dim)
    if kind == "fixed":
        return in_ball(rng, count, dim)
    return in_ball(rng, rounds * count, dim).reshape(rounds, count, dim)


@each_family
@each_policy
@each("kind", ["fixed", "fresh"])
@pytest.mark.parametrize(("dim", "rounds", "stride"), [(2, 1200, 5), (5, 500, 5), (20, 250, 10)])
def test_every_choice_and_bracket_on_a_ball(family, make_policy, kind, dim, rounds, stride):
    policy = make_policy(family, ag.Ball(dim, 3.0))
    checked = {*range(100 // stride), *range(0, rounds, stride)}
    replay(policy, dim, offers(kind, rounds, 8, dim), rounds, checked)


@each("family", [ag.Bernoulli(), ag.Poisson()])
@each("make_policy", [ag.OFUGLB, ag.OFUMix])
@pytest.mark.parametrize(("dim", "rounds", "stride"), [(5, 6000, 10), (12, 9000, 60)])
def test_every_choice_and_bracket_of_third_order(family, make_policy, dim, rounds, stride):
    policy = make_policy(family, ag.Ball(dim, 3.0))
    replay(policy, dim, offers("fresh", rounds, 10, dim), rounds, range(0, rounds, stride))
    assert policy._native.cubic_readings() > rounds / 10


@each_family
@each_policy
@each("make_space", [box, polytope])
@each("dim", [2, 5])
def test_every_choice_and_bracket_on_spaces_with_faces(family, make_policy, make_space, dim):
    policy = make_policy(family, make_space(dim, 2.0))
    replay(policy, dim, offers("fresh", 300, 6, dim), 300, range(0, 300, 4))


@each_family
@each_policy
def test_long_arms_and_many_arms(family, make_policy):
    arms = offers("fresh", 60, 150, 2) * [3.0, 0.2]
    replay(make_policy(family, ag.Ball(2, 2.0)), 2, arms, 60, range(0, 60, 6))


@each_family
def test_ofuglb_plays_as_the_published_method_solved_by_cvxpy(family):
    space, arms = ag.Ball(2, 3.0), offers("fresh", 91, 4, 2)
    run = ag.simulate(ag.OFUGLB(family, space), ag.Bandit(family, [1.5, -2.0], arms), 91, seed=0)
    for t in (0, 3, 30, 90):
        X, r = run.features[:t], run.rewards[:t]
        level = cvx.least_loss(family, space, X, r).value + families.squared_radius(family, 3, X, r)
        scores = [cvx.maximize(family, space, X, r, x, level).value for x in arms[t]]
        assert scores[run.choices[t]] >= max(scores) - 1e-5


@each_family
@each_policy
@each("dim", [2, 6])
def test_near_ties_are_settled_to_the_tolerance(family, make_policy, dim):
    rng = np.random.default_rng(dim)
    policy = fed(make_policy(family, ag.Ball(dim, 3.0)), *rows(family, rng, 400, dim)[:2])
    directions = on_sphere(rng, 40, dim)
    scores = policy.scores(directions)
    level = (directions / scores[:, None])[scores > 0.3][:8]  # each of these scores 1
    assert policy.select(level) == 0
    for winner in range(len(level)):
        arms = level.copy()
        arms[winner] *= 1 + 2 * TOLERANCE
        assert policy.select(arms) == winner


@each_family
@each_policy
@each("k", [1, 5, 80])
@pytest.mark.parametrize(("dim", "count"), [(3, 100), (8, 100), (13, 4000)])
def test_select_top_follows_the_scores(family, make_policy, k, dim, count):
    rng = np.random.default_rng(k)
    policy = fed(make_policy(family, ag.Ball(dim, 3.0)), *rows(family, rng, count, dim)[:2])
    for arms in in_ball(rng, 80, dim), on_sphere(rng, 80, dim):
        arms[70] = arms[3]
        scores = policy.scores(arms)
        for pick in policy.select_top(arms, k):
            assert pick == np.argmax(scores >= scores.max() - TOLERANCE / 2)
            scores[pick] = -np.inf


@pytest.mark.parametrize(
    "make", [ag.OFUMix, ag.OFUGLBe, ag.SievedMix, partial(ag.baselines.Thompson, seed=1)]
)
@each("dim", [2, 7])
def test_select_many_is_as_many_calls_of_select(make, dim):
    family, rng = ag.Bernoulli(), np.random.default_rng(dim)
    policy = fed(make(family, ag.Ball(dim, 3.0)), *rows(family, rng, 900, dim)[:2])
    twin, requests = copy.deepcopy(policy), offers("fresh", 50, 9, dim)
    spoiled = requests.copy()
    spoiled[-1, -1, -1] = np.nan
    with pytest.raises(ValueError, match="finite"):
        policy.select_many(spoiled)
    with pytest.raises(ValueError, match="shape"):
        policy.select_many(requests[0])
    assert policy.select_many(requests[:0]).shape == (0,)
    assert list(policy.select_many(requests)) == [twin.select(arms) for arms in requests]


@each("family", [ag.Bernoulli(), ag.Poisson()])
def test_bounds_from_shared_gradient_passes_match_cvxpy_and_a_solve_alone(family):
    rng, space = np.random.default_rng(0), ag.Ball(12, 4.0)
    X, r = rows(family, rng, 2100, 12)[:2]
    cs, arms = fed(ag.LikelihoodRatioSet(family, space), X, r), in_ball(rng, 37, 12)
    together = cs.upper(arms)
    assert list(together) == [cs.upper(x) for x in arms]
    level = cs.loss(cs.mle) + cs.squared_radius
    exact = cvx.maximize(family, space, X, r, arms[0], level).value
    assert together[0] == pytest.approx(exact, abs=1e-5)


@each_family
@each("make_set", [ag.LikelihoodRatioSet, ag.EllipsoidalSet, ag.MixtureSet])
def test_a_policy_shares_its_set_and_scores_by_upper(family, make_set):
    rng, cs = np.random.default_rng(0), make_set(family, ag.Ball(3, 3.0))
    policy, arms = ag.Optimistic(cs), in_ball(rng, 20, 3)
    for learner in (policy, cs, policy):
        learner.update(*rows(family, rng, 100, 3, norm=0.0)[:2])
        np.testing.assert_array_equal(policy.scores(arms), cs.upper(arms))
        assert policy.select(arms) == np.argmax(cs.upper(arms))
    assert cs.n == 300
