"""Sieved makes the choices of its definition, and keeps its bound on each round's loss."""

import copy
import pickle

import anyglm as ag
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import cvx, sieve
from reference.problems import (
    FAMILIES,
    ball,
    box,
    each,
    each_family,
    each_set,
    fed,
    in_ball,
    polytope,
    rows,
    threshold,
)
from scipy.special import expit

BERNOULLI, DISC = ag.Bernoulli(), ag.Ball(2, 3.0)


def replay(policy, arms, rounds, stride):
    """Check a run's choices against solved ends. Returns how many the sieve changed."""
    dim = policy.space.dim
    theta = np.full(dim, -1.5 / np.sqrt(dim))
    run = ag.simulate(policy, ag.Bandit(policy.family, theta, arms), rounds, seed=dim)
    cs, fit, changed = copy.deepcopy(policy.confidence_set), sieve.fit_for(policy), 0
    for t, choice in enumerate(run.choices):
        offered = arms if arms.ndim == 2 else arms[t]
        if (t < 30 or t % stride == 0) and not cs.is_empty:
            high, low = cs.upper(offered), cs.lower(offered)
            ranks = sieve.indices([fit] * len(offered), offered, policy.optimism)
            changed += sieve.check_choice(choice, high, low, ranks, policy)
            if cs.contains(theta):
                z = np.array([(offered @ theta).max(), offered[choice] @ theta])
                ends = np.array([high[choice] + 1e-6, low[choice]])
                by_means = [expit(z), expit(ends)] if policy.family == BERNOULLI else [z, ends]
                assert any(
                    policy.alpha * (best - own) <= top - bottom
                    for (best, own), (top, bottom) in ([z, ends], by_means)
                )
            # A policy that gets the rows at once has no brackets at hand.
            fresh = fed(copy.deepcopy(policy), run.features[:t], run.rewards[:t])
            assert fresh.select(offered) == choice
        for learner in (cs, fit):
            learner.update(run.features[t], run.rewards[t])
    return changed


@each_family
@each_set
@pytest.mark.parametrize(("dim", "make_space"), [(2, ball), (3, polytope), (4, box), (8, ball)])
def test_choices_are_the_best_of_the_solved_sieve(family, make_set, dim, make_space):
    rng, space = np.random.default_rng(dim), make_space(dim, 3.0)
    fresh = in_ball(rng, 150 * 6, dim).reshape(150, 6, dim)
    replay(ag.Sieved(make_set(family, space)), fresh, 150, 15)
    fine = ag.Sieved(make_set(family, space), alpha=0.9, optimism=0.01)
    replay(fine, fresh[0], 150, 15), replay(fine, fresh, 150, 15)


@each("family", [*FAMILIES, ag.NegativeBinomial(2.0), ag.Gamma(3.0)])
def test_a_dropped_favourite_gives_way_to_the_highest_arm(family):
    arms = in_ball(np.random.default_rng(0), 6, 2)
    assert replay(ag.SievedMix(family, DISC, alpha=0.95, optimism=0), arms, 200, 4) > 0


def test_an_arm_that_is_nearly_sure_to_pay_is_kept():
    """Its upper end is far below the untried arm's, but its mean is not."""
    policy = fed(ag.SievedMix(BERNOULLI, ag.Ball(2, 100.0), optimism=0), [[1, 0]], [97], 100)
    cs, arms = policy.confidence_set, np.eye(2)
    assert sieve.margins(cs.upper(arms), cs.lower(arms), policy.alpha)[0] < -10
    assert policy.select(arms) == 0


@each("count", [300, 3000])
def test_a_crowd_of_arms(count):
    rng = np.random.default_rng(count)
    X, r, _ = rows(BERNOULLI, rng, 60, 5)
    policy = fed(ag.SievedMix(BERNOULLI, ag.Ball(5, 3.0), alpha=0.95, optimism=0.01), X, r)
    cs, arms = policy.confidence_set, in_ball(rng, count, 5)
    ranks = sieve.indices([fed(sieve.fit_for(policy), X, r)] * count, arms, policy.optimism)
    sieve.check_choice(policy.select(arms), cs.upper(arms), cs.lower(arms), ranks, policy)


@each_family
def test_scores_against_cvxpy(family):
    rng, space = np.random.default_rng(3), ag.Ball(3, 3.0)
    X, r, _ = rows(family, rng, 200, 3, norm=2.0)
    policy, arms = fed(ag.SievedMix(family, space, alpha=0.1), X, r), in_ball(rng, 6, 3)
    cs = policy.confidence_set

    def ends(directions, level):
        return np.array([cvx.maximize(family, space, X, r, x, level)[0] for x in directions])

    kept = sieve.margins(ends(arms, threshold(cs)), -ends(-arms, threshold(cs)), 0.1, family) >= 0
    expected = sieve.indices([fed(sieve.fit_for(policy), X, r)] * 6, arms, 0.3)[kept]
    scores = policy.scores(arms)
    assert not kept.all() and np.isneginf(scores[~kept]).all()
    np.testing.assert_allclose(scores[kept], expected, atol=1e-5)
    assert policy.select(arms) == scores.argmax()


@each_family
@each("dim", [2, 6])
def test_alpha_one_is_optimism(family, dim):
    space = ag.Ball(dim, 3.0)
    bandit = ag.Bandit(family, ag.RandomDirection(dim, 2.0), ag.RandomArms(10))
    sieved, optimist = (
        ag.simulate(policy, bandit, 500, seed=0).choices
        for policy in (ag.SievedMix(family, space, alpha=1), ag.OFUMix(family, space))
    )
    assert sieved.tolist() == optimist.tolist()


def test_the_sieve_rescues_greedy_play():
    """The best arm starts unluckily, and greedy play never returns to it."""
    bandit = ag.Bandit(BERNOULLI, [0.0, 1.5], np.eye(2))
    greedy, sieved = (
        ag.simulate(fed(policy, np.eye(2), [3, 0], 4), bandit, 10_000, seed=0).regret[-1]
        for policy in (
            ag.baselines.Greedy(BERNOULLI, DISC),
            ag.SievedMix(BERNOULLI, DISC, optimism=0),
        )
    )
    assert sieved < greedy / 3


@each("unit", [1e-3, 1, 1e3])
def test_an_unknown_variance_costs_little_in_any_unit(unit):
    noise, space = ag.Gaussian(0.5 * unit), ag.Ball(2, 4.0 * unit)
    bandit = ag.Bandit(noise, ag.RandomDirection(2, 3.0 * unit), ag.RandomArms(10))
    policies = {
        "known": ag.SievedMix(noise, space, tolerance=1e-9),
        "unknown": ag.SievedMix(ag.Gaussian(None), space, tolerance=1e-9),
    }
    regret = ag.compare(policies, bandit, 500, 10, seed=0, n_jobs=1).regret
    assert regret["unknown"][:, -1].mean() < 1.5 * regret["known"][:, -1].mean()


def test_less_regret_than_thompson():
    space = ag.Ball(2, 4.0)
    bandit = ag.Bandit(BERNOULLI, ag.RandomDirection(2, 3.0), ag.RandomArms(10))
    policies = [ag.SievedMix(BERNOULLI, space), ag.baselines.Thompson(BERNOULLI, space)]
    regret = ag.compare(policies, bandit, 2000, 30, seed=1, n_jobs=1).regret
    assert regret["SievedMix"][:, -1].mean() < 0.85 * regret["Thompson"][:, -1].mean()


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.sampled_from(FAMILIES),
    st.integers(1, 6),
    st.integers(0, 40),
    st.floats(0.01, 1),
    st.sampled_from([0, 0.05, 0.3, 5]),
    st.integers(1, 12),
)
def test_select_top_repeats_select(family, dim, count, alpha, optimism, k):
    rng = np.random.default_rng(count)
    policy = ag.SievedMix(family, ag.Ball(dim, 3.0), alpha=alpha, optimism=optimism)
    policy.update(*rows(family, rng, count, dim)[:2])
    arms, left = in_ball(rng, 12, dim), list(range(12))
    arms[5], arms[7] = arms[2], 0
    expected = [left.pop(policy.select(arms[left])) for _ in range(k)]
    assert policy.select_top(arms, k).tolist() == expected


def test_ties_new_directions_and_changing_counts():
    policy = ag.SievedMix(BERNOULLI, DISC)
    assert (
        policy.select(np.eye(2)) == policy.select(np.zeros((3, 2))) == policy.select([[1, 1]]) == 0
    )
    policy.update(np.tile([1.0, 0.0], (500, 1)), np.arange(500) % 2)
    assert policy.select(np.eye(2)) == 1
    assert policy.select(np.repeat(np.eye(2), 5000, axis=0)) == 5000


def test_extreme_counts():
    policy = ag.SievedMix(ag.Poisson(), ag.Ball(3, 50.0))
    policy.update(np.eye(3), [0, 1, 1e6])
    assert policy.select(np.eye(3)) == 2 and policy.select(20 * np.eye(3)) == 2


def test_an_empty_set_gives_one_warning_and_greedy_play():
    policy = fed(ag.SievedMix(ag.Gaussian(), ag.Ball(2, 1.0)), np.eye(2), [0, 5000], 1000)
    with pytest.warns(ag.GuaranteeWarning, match="empty"):
        assert policy.select(np.eye(2)) == 1
    assert pickle.loads(pickle.dumps(policy)).select(np.eye(2)) == 1


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"alpha": 0}, ValueError, "alpha must be above 0"),
        ({"alpha": 1.5}, ValueError, "alpha"),
        ({"alpha": np.nan}, ValueError, "alpha"),
        ({"alpha": "0.2"}, TypeError, "alpha"),
        ({"optimism": -1}, ValueError, "optimism"),
        ({"optimism": np.inf}, ValueError, "optimism"),
    ],
)
def test_bad_settings(options, error, message):
    with pytest.raises(error, match=message):
        ag.SievedMix(BERNOULLI, DISC, **options)


def test_other_refusals_and_repr():
    policy = ag.SievedMix(BERNOULLI, DISC, alpha=0.5)
    assert repr(eval(repr(policy), vars(ag))) == repr(policy) and "alpha=0.5" in repr(policy)
    with pytest.raises(TypeError, match="must be a set"):
        ag.Sieved(policy)
    with pytest.raises(TypeError, match="no action"):
        policy.update([1, 0], 1, action=0)


def test_an_unlucky_start_is_soon_forgiven():
    policy = fed(ag.SievedMix(BERNOULLI, DISC), np.eye(2), [0, 8], np.array([8, 20]))
    bandit = ag.Bandit(BERNOULLI, [0.0, -0.4], np.eye(2))
    regret = ag.compare([policy], bandit, 3000, 10, seed=0, n_jobs=1).regret["SievedMix"]
    assert np.median(regret[:, -1]) < 80  # never returning would cost 296


def test_an_arm_without_clicks_is_soon_given_up():
    bandit = ag.Bandit(BERNOULLI, [-9.0, -2.0], np.eye(2))
    run = ag.simulate(ag.SievedMix(BERNOULLI, ag.Ball(2, 10.0)), bandit, 5000, seed=0)
    assert (run.choices == 0).sum() < 80


def test_an_arm_of_zeros_may_lead():
    arms = np.vstack([np.zeros(2), np.eye(2)])
    run = ag.simulate(ag.SievedMix(BERNOULLI, DISC), ag.Bandit(BERNOULLI, [-1, -1], arms), 2000, 0)
    assert (run.choices == 0).mean() > 0.9


def test_rows_given_to_the_set_reach_the_favourite():
    policy = ag.SievedMix(BERNOULLI, DISC, alpha=1e-9)
    policy.update(np.eye(2), [30, 20], exposure=50)
    assert policy.select(np.eye(2)) == 0
    policy.confidence_set.update(np.eye(2), [500, 530], exposure=1000)
    assert policy.select(np.eye(2)) == 1


@each("arms", [ag.Ball(2, 1.0), ag.Box([-1, 0], [0.5, 1])])
@each("alpha", [0.2, 0.9])
def test_an_infinite_arm_set_passes_the_guard_on_a_fine_grid(arms, alpha):
    policy = ag.SievedMix(BERNOULLI, DISC, alpha=alpha)
    run = ag.simulate(policy, ag.Bandit(BERNOULLI, [1.0, -1.0], arms), 300, seed=0)
    grid = in_ball(np.random.default_rng(0), 300, 2) * 1.6
    grid = grid[arms.contains(grid)]
    for start in range(0, 300, 30):
        cs, offered = policy.confidence_set, np.vstack([run.features[start], grid])
        assert sieve.margins(cs.upper(offered), cs.lower(offered), alpha, BERNOULLI)[0] >= -1e-5
        policy.update(run.features[start : start + 30], run.rewards[start : start + 30])
    assert run.regret[-1] - run.regret[199] < run.regret[99]


@each("family", [BERNOULLI, ag.Poisson(), ag.Gaussian(), ag.Gaussian(None), ag.Gamma(2.0)])
def test_without_a_bound_the_means_pass_the_guard(family):
    world = ag.Gaussian() if family == ag.Gaussian(None) else family
    arms = in_ball(np.random.default_rng(1), 5, 3) * [1e-4, 1, 1e4]
    policy = ag.SievedMix(family, ag.Unbounded(3), alpha=0.7)
    run = ag.simulate(policy, ag.Bandit(world, [1e4, -1, 1e-4], arms), 90, seed=0)
    for t, choice in enumerate(run.choices):
        if t < 8 or t % 9 == 0:
            ends = policy.confidence_set.upper(arms), policy.confidence_set.lower(arms)
            high, low = (np.clip(end, -700, 700) for end in ends)
            means = family.mean(high), family.mean(low)
            assert sieve.margins(*means, 0.7)[choice] >= -1e-5 * max(1, means[0].max())
        policy.update(run.features[t], run.rewards[t])


@each("space", [DISC, ag.Unbounded(2)])
def test_the_best_corner_of_a_box_is_found(space):
    bandit = ag.Bandit(ag.Gaussian(), ag.RandomDirection(2, 2.0), ag.Box([-1, -1], [1, 1]))
    study = ag.compare([ag.SievedMix(ag.Gaussian(), space)], bandit, 500, 8, seed=0, n_jobs=1)
    assert study.regret["SievedMix"][:, -1].mean() < 40
