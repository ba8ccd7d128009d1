"""Lazy selection after rows that leave its cached points far outside the set."""

import anyglm as ag
import numpy as np
import pytest
from reference import families
from reference.problems import each, each_policy, each_space, in_ball

pytestmark = pytest.mark.filterwarnings("ignore:the confidence set is empty")


def checked_choice(policy, arms):
    choice, brackets = policy._native.select_audited(arms)
    scores = policy.scores(arms)
    slack = 1e-6 * np.maximum(1, np.abs(scores))
    assert (brackets[:, 0] <= scores + slack).all()
    assert (brackets[:, 1] >= scores - slack).all()
    assert scores[choice] >= scores.max() - slack.max()
    return choice


def audit(policy, respond, seed):
    """Play 14 checked rounds on arms with small whole entries."""
    rng = np.random.default_rng(seed)
    for _ in range(14):
        arms = np.round(2 * in_ball(rng, 5, policy.space.dim))
        choice = checked_choice(policy, arms)
        w = np.round(10 ** rng.uniform(0, seed % 3))
        policy.update(arms[choice], respond(rng, arms[choice], w), exposure=w)


@each("family", [ag.Bernoulli(), ag.Poisson()])
@each_policy
@each_space
@pytest.mark.parametrize(("dim", "radius"), [(2, 100.0), (5, 1000.0), (9, 100.0)])
def test_in_a_large_space_where_the_first_mles_are_far_out(
    family, make_policy, make_space, dim, radius
):
    def from_the_model(rng, x, w):
        return families.sample(family, rng, -0.3 * x.sum(), w)

    for seed, respond in enumerate([from_the_model, lambda rng, x, w: 0.0] * 2):
        audit(make_policy(family, make_space(dim, radius)), respond, seed)


@each_policy
def test_on_separated_rows_whose_loss_is_next_to_nothing(make_policy):
    rng = np.random.default_rng(0)
    for _ in range(100):
        policy = make_policy(ag.Bernoulli(), ag.Ball(2, 6.0))
        for _ in range(5):
            arms = in_ball(rng, 5, 2) * [1, 30]
            x = arms[checked_choice(policy, arms)]
            policy.update(x, x[1] < 0)


@each_policy
@each("spread", [0, 3, 5])
def test_while_a_few_precise_rows_leave_directions_out(make_policy, spread):
    rng = np.random.default_rng(spread)
    for _ in range(10):
        policy = make_policy(ag.Gaussian(0.001), ag.Ball(6, 100.0))
        scales = 10 ** rng.uniform(-spread, spread, 6)
        for _ in range(5):
            arms = in_ball(rng, 5, 6) * scales
            policy.update(arms[checked_choice(policy, arms)], rng.normal(0, 0.001))


@each_policy
@each("gap", [0, 1e-10, 1e-8, 1e-7, 1e-6])
def test_on_rows_that_are_nearly_collinear(make_policy, gap):
    policy = make_policy(ag.Bernoulli(), ag.Ball(2, 5.0))
    policy.update([[0.5, 0.5], [0.5, 0.5 + gap]], [30, 60], exposure=100)
    checked_choice(policy, np.array([[0.7, -0.7], [-0.69, 0.69]]))


@each_policy
@each("gap", [0, 1e-12, 1e-11, 1e-10])
def test_on_nearly_collinear_rows_that_fit_closely(make_policy, gap):
    policy = make_policy(ag.Gaussian(), ag.Ball(2, 5.0))
    policy.update([[0.5, 0.5], [0.5, 0.5 + gap]], [100, 101], exposure=100)
    checked_choice(policy, np.array([[0.7, -0.7], [-0.69, 0.69]]))
