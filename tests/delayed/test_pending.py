"""`count_pending` spreads waiting decisions, and leaves the confidence set alone."""

import copy
import pickle

import anyglm as ag
import numpy as np
import pytest

FAMILY, SPACE = ag.Bernoulli(), ag.Ball(5, 6.0)
AXES = np.eye(5)


class Clock:
    now = 0

    def __call__(self):
        return self.now


def shares(feedback, arms, count):
    return np.bincount([feedback.select(arms).arm for _ in range(count)], minlength=5) / count


@pytest.mark.parametrize(
    ("policy", "arms"),
    [
        (ag.OFUMix(FAMILY, SPACE), AXES),
        (ag.OFUGLB(ag.Poisson(), SPACE), AXES),
        (ag.OFUGLBe(ag.Gaussian(), SPACE), AXES),
        (ag.SievedMix(ag.Gamma(2.0), SPACE), AXES),
        (ag.SievedMix(FAMILY, ag.Box([-5] * 5, [-3] * 5)), AXES),
        (ag.PerAction(ag.SievedMix(FAMILY, ag.Ball(1, 6.0)), 5), [1.0]),
        (ag.PerAction(ag.OFUMix(FAMILY, ag.Ball(1, 6.0)), 5), [1.0]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_equal_arms_share_the_waiting_users(policy, arms):
    before = pickle.dumps(policy)
    options = {"default_reward": 1.0, "clock": Clock()}
    assert shares(ag.DelayedFeedback(policy, 60, **options), arms, 50).max() == 1
    counting = ag.DelayedFeedback(policy, 60, count_pending=True, **options)
    assert shares(counting, arms, 500).tolist() == [0.2] * 5
    assert pickle.dumps(policy) == before


def test_no_waiting_user_goes_to_an_arm_that_the_sieve_drops():
    policy = ag.SievedMix(FAMILY, SPACE)
    policy.update(AXES, [500, 500, 500, 100, 100], exposure=1000)
    found = shares(ag.DelayedFeedback(policy, 60, count_pending=True), AXES, 300)
    np.testing.assert_allclose(found, [1 / 3, 1 / 3, 1 / 3, 0, 0], atol=0.01)


def test_a_lucky_start_does_not_take_every_waiting_user():
    for make in (ag.OFUMix, ag.SievedMix):
        policy = make(FAMILY, SPACE)
        policy.update(AXES, [3, 3, 3, 3, 4], exposure=10)
        found = shares(ag.DelayedFeedback(policy, 60, count_pending=True), AXES, 2000)
        assert found.argmax() == 4 and found.min() > 0.12


def fits_and_errors(family, radius, learned, pending, arms):
    """Each arm's fit, its standard error and rho. Rows are (x, w, r)."""
    fit, (x, w, _) = ag.RunningFit(family, ag.Ball(arms.shape[1], radius)), pending
    fit.update(learned[0], learned[2], learned[1])
    precision = np.linalg.inv(fit.covariance) + (x.T * w * family.slope(x @ fit.theta)) @ x
    errors = np.sqrt(np.sum(arms @ fit.covariance * arms, axis=1))
    narrower = np.sqrt(np.sum(arms * np.linalg.solve(precision, arms.T).T, axis=1))
    return arms @ fit.theta, errors, narrower / errors


def widened(fit, error, rho, scores, rows):
    """With pending rows, the favourite's depth is at least 0.3 log(n + 3)."""
    least = fit + error * np.sqrt(0.6 * np.log(np.add(rows, 3)))
    return fit, error, rho, np.where(np.isfinite(scores), np.maximum(scores, least), scores)


def narrowed(fit, error, rho, scores):
    contends = fit + 3 * error >= fit.max()
    kept = (rho * error / ((fit + error).max() - fit))[contends].max()
    lead = np.where(contends, rho, kept * rho) * (scores - fit)
    return np.where(scores < fit, kept * scores, kept * fit + lead)


@pytest.mark.parametrize("make", [ag.OFUMix, ag.OFUGLBe, ag.SievedMix])
@pytest.mark.parametrize("family", [FAMILY, ag.Poisson()], ids=repr)
def test_each_choice_is_the_best_of_the_narrowed_scores(make, family):
    rng, clock, rows, differing = np.random.default_rng(0), Clock(), [], 0
    policy = make(family, ag.Ball(3, 3.0))
    feedback = ag.DelayedFeedback(policy, 25, count_pending=True, clock=clock)
    for clock.now in range(90):
        arms, exposure = rng.uniform(-0.6, 0.6, (6, 3)), int(rng.integers(1, 5))
        arm, ticket = feedback.select(arms, exposure=exposure)
        table, done = np.reshape(rows, (-1, 5)), feedback.released
        parts = [(part[:, :3], part[:, 3], part[:, 4]) for part in (table[:done], table[done:])]
        found = *fits_and_errors(family, 3.0, *parts, arms), policy.scores(arms)
        expected = narrowed(*(widened(*found, done) if make is ag.SievedMix else found))
        if make is not ag.SievedMix or found[1].max() < 0.86:  # wider errors have a skew
            assert expected[arm] >= expected.max() - 0.02  # the anchor may lag the fit
        differing += arm != policy.select(arms)
        reward = rng.binomial(exposure, 0.5 + 0.7 * arms[arm, 0])
        feedback.report(ticket, reward)
        rows.append([*arms[arm], exposure, reward])
    assert differing > 5


def test_each_action_is_narrowed_by_its_own_rows():
    rng, clock, rows = np.random.default_rng(1), Clock(), []
    policy = ag.PerAction(ag.SievedMix(FAMILY, ag.Ball(2, 3.0)), 3)
    feedback = ag.DelayedFeedback(policy, 20, count_pending=True, clock=clock)
    for clock.now in range(70):
        if clock.now == 40:
            policy.add_action()
        context = rng.uniform(-1, 1, (1, 2))
        action, ticket = feedback.select(context[0])
        table, done, expected = np.reshape(rows, (-1, 5)), feedback.released, []
        for k in range(policy.actions):
            own = [part[part[:, 4] == k] for part in (table[:done], table[done:])]
            parts = [(part[:, :2], part[:, 2], part[:, 3]) for part in own]
            expected.append(fits_and_errors(FAMILY, 3.0, *parts, context))
        found, seen = np.hstack(expected), [each.confidence_set.n for each in policy.policies]
        expected = narrowed(*widened(*found, policy.scores(context[0]), seen))
        if ((found[1] < 0.86) | (found[0] >= 0)).all():  # otherwise a skew shortens the bonus
            lag = 0.1 if max(seen) > 10 else 1e-6  # up to then, each row moves the anchor
            assert expected[action] >= max(expected) - lag
        reward = rng.random() < 0.5 + 0.4 * context[0, action % 2]
        feedback.report(ticket, reward)
        rows.append([*context[0], 1, reward, action])


def play(feedback, clock, rounds, seed):
    rng, chosen = np.random.default_rng(seed), []
    for _ in range(rounds):
        clock.now += 1
        arms = rng.uniform(-0.5, 0.5, (5, 5))
        arm, ticket = feedback.select(arms)
        feedback.report(ticket, reward := rng.random() < 0.5 + arms[arm, 0])
        chosen.append((arm, arms[arm].tolist(), reward))
    return chosen


def test_the_set_is_that_of_the_released_rows_alone():
    clock = Clock()
    feedback = ag.DelayedFeedback(ag.SievedMix(FAMILY, SPACE), 40, count_pending=True, clock=clock)
    _, x, r = zip(*play(feedback, clock, 140, seed=0)[:100], strict=True)
    alone = ag.MixtureSet(FAMILY, SPACE)
    alone.update(x, r)
    assert feedback.policy.confidence_set.upper(AXES).tolist() == alone.upper(AXES).tolist()


def test_with_nothing_pending_the_choices_are_the_policys():
    runs = []
    for counts in (False, True):
        clock = Clock()
        feedback = ag.DelayedFeedback(
            ag.OFUMix(FAMILY, SPACE), 1, count_pending=counts, clock=clock
        )
        runs.append(play(feedback, clock, 60, seed=0))
    assert runs[0] == runs[1]


@pytest.mark.parametrize("per_action", [False, True])
def test_a_restart_changes_no_choice(per_action, tmp_path):
    clock, policy = Clock(), ag.SievedMix(FAMILY, SPACE)
    policy = ag.Exploring(ag.PerAction(policy, 5) if per_action else policy, 0.1, seed=0)
    feedback = ag.DelayedFeedback(policy, 40, count_pending=True, clock=clock)
    play(feedback, clock, 200, seed=0)
    ag.save(feedback, tmp_path / "file")
    loaded = ag.load(tmp_path / "file", functions={"clock": (later := copy.copy(clock))})
    assert loaded.count_pending
    assert play(loaded, later, 150, seed=1) == play(feedback, clock, 150, seed=1)


def test_rows_that_leave_the_queue_stop_counting():
    clock = Clock()
    feedback = ag.DelayedFeedback(ag.OFUMix(FAMILY, SPACE), 60, count_pending=True, clock=clock)
    feedback.issue(AXES[0], exposure=1e15)
    assert feedback.select(AXES).arm == 1
    with pytest.raises(ValueError):
        feedback.select_many([AXES, AXES, AXES * np.nan])
    assert [decision.arm for decision in feedback.select_top(AXES, 5)] == [2, 3, 4, 1, 0]
    feedback.discard_pending()
    assert feedback.select(AXES).arm == 0


def test_an_empty_set_still_warns():
    policy = ag.SievedMix(FAMILY, ag.Ball(2, 0.1))
    feedback = ag.DelayedFeedback(policy, 60, count_pending=True)
    feedback.select(np.eye(2))
    policy.update([0.0, 1.0], 1000, exposure=1000)
    with pytest.warns(ag.GuaranteeWarning, match="empty"):
        assert feedback.select(np.eye(2)).arm == 1


def test_a_policy_without_widths_is_refused():
    thompson = ag.baselines.Thompson(FAMILY, SPACE)
    for policy in (thompson, ag.PerAction(thompson, 2), ag.MixtureSet(FAMILY, SPACE)):
        with pytest.raises(TypeError, match="count_pending.*optimistic or sieved"):
            ag.DelayedFeedback(policy, 60, count_pending=True)
    with pytest.raises(TypeError, match="True or False"):
        ag.DelayedFeedback(ag.OFUMix(FAMILY, SPACE), 60, count_pending="no")
