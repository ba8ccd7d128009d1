"""What a decision records, batches of them, and decisions among actions."""

import copy
import pickle

import anyglm as ag
import numpy as np
import pytest

FAMILY, SPACE = ag.Bernoulli(), ag.Ball(3, 5.0)
ARMS = np.eye(3)


def test_a_decision_is_still_a_pair():
    decision = ag.DelayedFeedback(ag.Exploring(ag.OFUMix(FAMILY, SPACE), 1.0), 60).select(ARMS)
    arm, ticket = decision
    assert decision == (arm, ticket) == ag.Decision(arm=arm, ticket=ticket)
    assert decision._asdict() == {"arm": arm, "ticket": ticket}
    twins = pickle.loads(pickle.dumps(decision)), copy.copy(decision), decision._replace(ticket="")
    assert [twin.probability for twin in twins] == [1 / 3] * 3


def test_a_probability_that_is_not_known_is_none():
    def probability(policy, arms=ARMS):
        return ag.DelayedFeedback(policy, 60).select(arms).probability

    thompson = ag.baselines.Thompson(FAMILY, SPACE)
    assert probability(ag.SievedMix(FAMILY, SPACE)) == 1
    assert probability(ag.PerAction(ag.OFUMix(FAMILY, SPACE), 2), ARMS[0]) == 1
    assert probability(thompson) is None
    assert probability(ag.PerAction(thompson, 2), ARMS[0]) is None


def test_logged_probabilities_weigh_each_arm_alike():
    now, rng = 0, np.random.default_rng(0)
    policy = ag.Exploring(ag.SievedMix(FAMILY, SPACE), 0.3, seed=0)
    feedback = ag.DelayedFeedback(policy, 50, count_pending=True, clock=lambda: now)
    weights = np.zeros(3)
    for now in range(4000):  # noqa: B007
        arm, ticket = decision = feedback.select(ARMS)
        feedback.report(ticket, rng.random() < [0.2, 0.3, 0.8][arm])
        weights[arm] += 1 / decision.probability
    np.testing.assert_allclose(weights / 4000, 1, atol=0.15)  # three standard errors


@pytest.mark.parametrize("count_pending", [False, True])
def test_select_many_is_so_many_selects_or_none(count_pending):
    def service():
        policy = ag.Exploring(ag.OFUMix(FAMILY, SPACE), 0.2, seed=0)
        return ag.DelayedFeedback(policy, 60, count_pending=count_pending, clock=lambda: 0)

    requests = np.random.default_rng(0).normal(size=(30, 4, 3))
    together, apart = service(), service()
    assert together.select_many(requests) == [apart.select(request) for request in requests]
    requests[7, 1, 0] = np.nan
    with pytest.raises(ValueError, match="row 1"):
        together.select_many(requests)
    with pytest.raises(ValueError, match=r"shape \(B, K, d\)"):
        together.select_many(ARMS)
    assert together.pending == 30


def test_each_row_reaches_its_own_action(tmp_path):
    now = 0
    policy = ag.PerAction(ag.OFUMix(FAMILY, SPACE), 2)
    feedback = ag.DelayedFeedback(policy, 10, clock=lambda: now)
    first, second = feedback.select_top(ARMS[:2], 2)
    feedback.report(second.ticket)
    feedback.issue(ARMS[2], action=policy.add_action())
    (third,) = feedback.select_many([[0.0, 0.0, 1.0]])
    ag.save(feedback, tmp_path / "file")
    loaded = ag.load(tmp_path / "file", functions={"clock": lambda: 10})
    assert (first.arm, second.arm, third.arm, loaded.release()) == (0, 1, 0, 4)
    signs = [np.sign(each.confidence_set.mle.round(3)).tolist() for each in loaded.policy.policies]
    assert signs == [[-1, 0, -1], [0, 1, 0], [0, 0, -1]]


def test_an_action_is_needed_where_there_are_actions_and_only_there():
    feedback = ag.DelayedFeedback(ag.PerAction(ag.OFUMix(FAMILY, SPACE), 2), 10)
    with pytest.raises(TypeError, match="action must be an integer"):
        feedback.issue(ARMS[0])
    with pytest.raises(ValueError, match="action must lie between 0 and 1"):
        feedback.issue(ARMS[0], action=2)
    with pytest.raises(ValueError, match="there are 2 actions"):
        feedback.select(ARMS)
    assert feedback.pending == 0
    with pytest.raises(TypeError, match="takes no action"):
        ag.DelayedFeedback(ag.OFUMix(FAMILY, SPACE), 10).issue(ARMS[0], action=0)
