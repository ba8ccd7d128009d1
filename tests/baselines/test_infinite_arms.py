"""The rivals on a ball or a box of arms."""

import copy
import itertools

import anyglm as ag
import numpy as np
import pytest
from anyglm import baselines
from baselines.lineup import BERNOULLI, WITHOUT_SET, each_pairing, each_rival
from reference.problems import each, fed, on_sphere, rows
from scipy import stats


def arm_set(kind, dim):
    """The set, and many of its arms: those of a box lie on its edges."""
    if kind == "ball":
        return ag.Ball(dim, 0.9), 0.9 * on_sphere(np.random.default_rng(0), 4000, dim)
    lower, upper = np.linspace(-0.5, 0.1, dim) / dim**0.5, np.full(dim, 0.9 / dim**0.5)
    corners = np.array(list(itertools.product(*zip(lower, upper, strict=True))))
    edges = [
        np.where(np.arange(dim) == j, value, corners)
        for j in range(dim)
        for value in np.linspace(lower[j], upper[j], 21)
    ]
    return ag.Box(lower, upper), np.concatenate(edges)


def has_own_search(rival):
    return rival.kind not in (baselines.Uniform, baselines.EMK, baselines.OFULogPlus)


@each_pairing(lambda rival, _: has_own_search(rival))
@each("kind", ["ball", "box"])
def test_no_arm_of_the_set_scores_more(rival, family, kind):
    for dim, count in [(1, 5), (2, 0), (2, 3000), (3, 40), (5, 3000)]:
        X, r, _ = rows(family, np.random.default_rng(dim), count, dim, 1.0)
        policy = fed(rival(family, ag.Ball(dim, 1.2)), X, r)
        arms, many = arm_set(kind, dim)
        witness, arm = copy.deepcopy(policy), policy.select_from(arms)
        chosen, *others = witness.scores(np.vstack([arm, many]))
        assert arms.contains(arm) and chosen >= max(others) - 1e-5 * max(1, abs(chosen))


@each_rival(lambda rival: "seed" in rival.options)
def test_a_choice_uses_up_a_draw(rival):
    policy = rival(BERNOULLI, ag.Ball(2, 2.0))
    assert len({tuple(policy.select_from(ag.Ball(2, 1.0))) for _ in range(10)}) == 10


def test_uniform_is_uniform():
    policy = baselines.Uniform(BERNOULLI, ag.Ball(3, 1.0), seed=0)
    ball = np.array([policy.select_from(ag.Ball(3, 2.0)) for _ in range(2000)]) / 2
    box = np.array([policy.select_from(ag.Box([-1, 0, 3], [1, 4, 4])) for _ in range(2000)])
    for shares in [np.linalg.norm(ball, axis=1) ** 3, *((box - [-1, 0, 3]) / [2, 4, 1]).T]:
        assert stats.kstest(shares, "uniform").pvalue > 1e-3
    assert stats.kstest(ball[:, 2], stats.beta(2, 2, loc=-1, scale=2).cdf).pvalue > 1e-3


def test_a_study_on_the_disc():
    space = ag.Ball(2, 3.0)
    policies = [
        make(BERNOULLI, space) for make in (baselines.Thompson, baselines.ECOLog, baselines.Uniform)
    ]
    bandit = ag.Bandit(BERNOULLI, ag.RandomDirection(2, 2.0), ag.Ball(2, 1.0))
    thompson, ecolog, uniform = ag.compare(policies, bandit, 500, 3, seed=0).summary().values()
    assert thompson.regret < ecolog.regret < uniform.regret and ecolog.coverage == 1


@each_rival()
def test_a_rival_that_needs_a_bound_says_so(rival):
    if rival.kind in WITHOUT_SET and rival.kind is not baselines.Greedy:
        bandit = ag.Bandit(BERNOULLI, [2.0, -1.0], ag.RandomArms(5))
        free, bounded = (
            ag.simulate(rival(BERNOULLI, space), bandit, 100, seed=0).choices.tolist()
            for space in (ag.Unbounded(2), ag.Ball(2, 4.0))
        )
        assert free == bounded
    else:
        with pytest.raises(ValueError, match=f"{rival.kind.__name__}(Set)? needs a bound"):
            rival(BERNOULLI, ag.Unbounded(2))
