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

BERNOULLI, DISC = ag.Bernoulli(), ag.Ball(2, 3.0)


def replay(policy, arms, rounds, stride):
    """Check a run's choices against solved ends. Returns how many the sieve changed."""
    dim = policy.space.dim
    theta = np.full(dim, -1.5 / np.sqrt(dim))
    run = ag.simulate(policy, ag.Bandit(policy.family, theta, arms), rounds, seed=dim)
    cs, small, changed = copy.deepcopy(policy.confidence_set), sieve.small_set(policy), 0
    for t, choice in enumerate(run.choices):
        offered = arms if arms.ndim == 2 else arms[t]
        if (t < 30 or t % stride == 0) and not cs.is_empty:
            high, low = cs.upper(offered), cs.lower(offered)
            changed += sieve.check_choice(choice, high, low, small.upper(offered), policy.alpha)
            if cs.contains(theta):
                loss = (offered @ theta).max() - offered[choice] @ theta
                assert loss <= (high[choice] - low[choice] + 1e-6) / policy.alpha
            # A copy has no brackets at hand.
            fresh = ag.Sieved(copy.deepcopy(cs), alpha=policy.alpha, optimism=policy.optimism)
            assert fresh.select(offered) == choice
        for learner in (cs, small):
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
    assert replay(fine, fresh[0], 150, 15) + replay(fine, fresh, 150, 15) > 0


@each("family", [ag.NegativeBinomial(2.0), ag.Gamma(3.0)])
def test_the_other_families(family):
    arms = in_ball(np.random.default_rng(0), 6, 2)
    assert replay(ag.SievedMix(family, DISC, alpha=0.8, optimism=0), arms, 200, 10) > 0


@each("count", [300, 3000])
def test_a_crowd_of_arms(count):
    rng = np.random.default_rng(count)
    X, r, _ = rows(BERNOULLI, rng, 60, 5)
    policy = fed(ag.SievedMix(BERNOULLI, ag.Ball(5, 3.0), alpha=0.95, optimism=0.01), X, r)
    cs, arms = policy.confidence_set, in_ball(rng, count, 5)
    ranks = fed(sieve.small_set(policy), X, r).upper(arms)
    sieve.check_choice(policy.select(arms), cs.upper(arms), cs.lower(arms), ranks, policy.alpha)


@each_family
def test_scores_against_cvxpy(family):
    rng, space = np.random.default_rng(3), ag.Ball(3, 3.0)
    X, r, _ = rows(family, rng, 200, 3, norm=2.0)
    policy, arms = fed(ag.SievedMix(family, space, alpha=0.1), X, r), in_ball(rng, 6, 3)
    cs = policy.confidence_set

    def ends(directions, level):
        return np.array([cvx.maximize(family, space, X, r, x, level)[0] for x in directions])

    kept = sieve.margins(ends(arms, threshold(cs)), -ends(-arms, threshold(cs)), 0.1) >= 0
    expected = ends(arms[kept], cs.loss(cs.mle) + 0.3 * np.log(203))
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
    with pytest.raises(TypeError, match="cannot choose from an infinite"):
        policy.select_from(DISC)
    with pytest.raises(TypeError, match="no action"):
        policy.update([1, 0], 1, action=0)
