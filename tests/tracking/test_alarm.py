"""The alarm of `Tracking`: silent while nothing changes, and prompt when something does."""

import anyglm as ag
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, optimize, stats

BERNOULLI = ag.Bernoulli()
FAMILIES = [BERNOULLI, ag.Poisson(), ag.Gaussian(0.5), ag.Gamma(2.0), ag.NegativeBinomial(3.0)]
MODELS = [*zip(FAMILIES, FAMILIES, strict=True), (ag.Gaussian(None), ag.Gaussian(0.5))]
TRIANGLE = ag.Polytope([[-1, 0], [0, -1], [1, 1]], [3, 3, 3], 7.0)
SPACES = [ag.Ball(2, 4.0), ag.Box([-3, -3], [3, 4]), TRIANGLE, ag.Unbounded(2)]
JUMP = np.repeat([[2.0, 0.0], [-2.0, 1.0]], 400, axis=0)


def evidence(tracking):
    return tracking._native.evidence()


@pytest.mark.parametrize("space", SPACES, ids=lambda space: type(space).__name__)
@pytest.mark.parametrize(("family", "truth"), MODELS, ids=repr)
def test_a_jump_is_found_once_and_the_new_set_holds_the_new_parameter(family, truth, space):
    tracking = ag.Tracking(ag.SievedMix(family, space))
    run = ag.simulate(tracking, ag.Bandit(truth, JUMP, ag.RandomArms(5)), 800, seed=0)
    (alarm,) = run.policy.changes
    assert 400 < alarm < 600 and run.first_miss == 400
    assert run.policy.confidence_set.n == 800 - alarm
    assert run.policy.confidence_set.contains(JUMP[-1])


@pytest.mark.parametrize("make", [ag.OFUGLB, ag.OFUGLBe, ag.OFUMix])
def test_an_optimistic_policy_plays_as_it_does_alone_between_the_alarms(make):
    model = BERNOULLI, ag.Ball(2, 3.0)
    tracking, alone, rng = ag.Tracking(make(*model)), make(*model, 0.025), np.random.default_rng(0)
    for theta in JUMP[200:600]:
        arms = rng.uniform(-0.7, 0.7, (4, 2))
        assert (arm := tracking.select(arms)) == alone.select(arms)
        before, reward = tracking.changes, rng.random() < BERNOULLI.mean(arms[arm] @ theta)
        tracking.update(arms[arm], reward), alone.update(arms[arm], reward)
        if tracking.changes != before:
            alone = make(*model, 0.025)
    assert len(tracking.changes) == 1


@pytest.mark.parametrize(("family", "truth"), MODELS, ids=repr)
def test_false_alarms_and_lost_parameters_together_stay_below_delta(family, truth):
    tracking = ag.Tracking(ag.SievedMix(family, ag.Ball(1, 2.0), delta=0.5))
    bandit = ag.Bandit(truth, [0.5], [[1.0], [0.9]])
    runs = [ag.simulate(tracking, bandit, 150, seed=0, repeat=k) for k in range(40)]
    assert sum(bool(run.policy.changes) for run in runs) <= 10
    assert sum(bool(run.policy.changes) or not run.covered for run in runs) <= 20


DENSITIES = {
    "Bernoulli": lambda r, w, z: stats.binom.logpmf(r, w, 1 / (1 + np.exp(-z))),
    "Poisson": lambda r, w, z: stats.poisson.logpmf(r, w * np.exp(z)),
    "Gaussian": lambda r, w, z: stats.norm.logpdf(r, w * z, 0.5 * np.sqrt(w)),
    "Gamma": lambda r, w, z: stats.gamma.logpdf(r, 2 * w, scale=np.exp(z) / 2),
    "NegativeBinomial": lambda r, w, z: stats.nbinom.logpmf(r, 3 * w, 3 / (3 + np.exp(z))),
}


@pytest.mark.parametrize("family", FAMILIES, ids=repr)
@settings(derandomize=True, deadline=None, max_examples=6)
@given(st.integers(2, 200), st.floats(0.05, 0.95), st.floats(0.3, 3))
def test_a_row_s_evidence_is_just_below_its_value_by_quadrature(family, w, share, radius):
    r, space = max(1, int(w * share)), ag.Ball(1, radius)
    tracking = ag.Tracking(ag.OFUMix(family, space))
    tracking.update([1.0], r, exposure=w)
    density = DENSITIES[type(family).__name__]
    best = optimize.minimize_scalar(lambda z: -density(r, w, z), bounds=(-4.8, 4.8))
    prior = stats.norm(0, np.sqrt(ag.RunningFit(family, space).covariance[0, 0]))
    ratio = integrate.quad(
        lambda z: prior.pdf(z) * np.exp(density(r, w, z) + best.fun), -15, 15, points=[best.x, 0]
    )[0]
    if np.log(ratio) > -6:  # beyond that, a Gaussian forecast's wide part takes over
        assert np.log(ratio) - 0.5 < evidence(tracking) <= np.log(ratio) + 1e-6


@pytest.mark.parametrize("scale", [1e-3, 1, 1e6])
@pytest.mark.parametrize("is_known", [True, False])
def test_the_units_of_the_response_do_not_silence_it(is_known, scale):
    responses = scale * (np.random.default_rng(0).normal(size=1000) + np.repeat([50, 52], 500))
    tracking = ag.Tracking(ag.OFUMix(ag.Gaussian(scale if is_known else None), ag.Unbounded(1)))
    tracking.update(np.ones((1000, 1)), responses)
    assert 500 < tracking.changes[0] < 650


def test_heavy_rows_show_a_tiny_change():
    clicks = np.random.default_rng(0).binomial(10**9, np.repeat([0.01, 0.01005], 60))
    tracking = ag.Tracking(ag.OFUMix(BERNOULLI, ag.Ball(1, 6.0)))
    tracking.update(np.ones((120, 1)), clicks, exposure=10**9)
    assert len(tracking.changes) == 1 and 60 < tracking.changes[0] < 70


def test_a_space_that_is_too_small_or_an_outlier_is_not_taken_for_a_change():
    rng = np.random.default_rng(0)
    cramped = ag.Tracking(ag.OFUMix(BERNOULLI, ag.Ball(1, 1.0)))
    cramped.update(np.ones((3000, 1)), rng.random(3000) < 0.05)
    assert cramped.changes == () and cramped.confidence_set.is_empty
    spiked = ag.Tracking(ag.OFUMix(ag.Gaussian(), ag.Ball(1, 3.0)))
    spiked.update(np.ones((2000, 1)), rng.normal(size=2000) + 12 * (np.arange(2000) == 1000))
    assert spiked.changes == ()


def test_one_action_s_change_starts_all_the_actions_again():
    tracking = ag.Tracking(ag.PerAction(ag.SievedMix(BERNOULLI, ag.Ball(1, 4.0)), 2))
    assert tracking.add_action() == 2
    rng, actions = np.random.default_rng(0), np.arange(1800) % 3
    rates = np.where((actions == 2) & (np.arange(1800) >= 900), 0.8, 0.2)
    tracking.update(np.ones((1800, 1)), rng.random(1800) < rates, action=actions)
    (alarm,) = tracking.changes
    sets = [each.confidence_set for each in tracking.policy.policies]
    assert 900 < alarm < 1100 and sum(each.n for each in sets) == 1800 - alarm
    assert sum(each.delta for each in sets) < 0.025
    assert tracking.select([1.0]) == 2 and tracking.select([1.0], available=[0]) == 0


def test_a_leader_that_fell_is_rechecked_until_the_alarm_is_sure():
    rates = np.repeat([[0.05, 0.03, 0.12], [0.05, 0.12, 0.06]], 30_000, axis=0)
    bandit = ag.Bandit(BERNOULLI, np.log(rates / (1 - rates)), np.eye(3))
    run = ag.simulate(ag.Tracking(ag.SievedMix(BERNOULLI, ag.Ball(3, 6.0))), bandit, 60_000, seed=0)
    (alarm,) = run.policy.changes
    assert alarm > 30_000 and run.policy.confidence_set.contains(run.theta[-1])
    assert 0.01 < np.mean(run.choices[alarm - 1000 : alarm] == 2) < 0.3
