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
    loaded, now = ag.load(tmp_path / "file", functions={"clock": lambda: now}), 10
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


@pytest.mark.parametrize("count_pending", [False, True])
@pytest.mark.parametrize("per_action", [False, True])
def test_only_available_arms_are_shown_with_their_stated_chances(per_action, count_pending):
    policy, arms = ag.SievedMix(FAMILY, SPACE), ARMS
    if per_action:
        policy, arms = ag.PerAction(policy, 3), ARMS[0]
    feedback = ag.DelayedFeedback(ag.Exploring(policy, 0.5, seed=0), 9, count_pending=count_pending)
    shown = [feedback.select(arms, available=[1, 2]) for _ in range(300)]
    assert {each.arm for each in shown} == {1, 2}
    assert {each.probability for each in shown} == {0.25, 0.75}
    assert np.mean([each.probability == 0.25 for each in shown]) == pytest.approx(0.25, abs=0.07)
    assert {each.arm for each in feedback.select_top(arms, 2, available=[0, 2])} == {0, 2}
    each_one = feedback.select_many([arms] * 3, available=np.eye(3, dtype=bool))
    assert [(each.arm, each.probability) for each in each_one] == [(0, 1), (1, 1), (2, 1)]
    with pytest.raises(ValueError, match="k must lie"):
        feedback.select_top(arms, 2, available=[1])
    assert feedback.pending == 305


class Last(ag.OFUMix):
    def select(self, arms):
        return len(arms) - 1


@pytest.mark.parametrize("explores", [False, True])
def test_a_subclass_s_select_makes_every_choice(explores):
    policy = ag.Exploring(Last(FAMILY, SPACE), 0.0) if explores else Last(FAMILY, SPACE)
    feedback = ag.DelayedFeedback(policy, 60)
    assert policy.select_many([ARMS]).tolist() == [2] == [feedback.select(ARMS).arm]
    assert [each.arm for each in feedback.select_many([ARMS] * 2)] == [2, 2]
    assert [each.arm for each in feedback.select_top(ARMS, 2)] == [2, 1]
    assert feedback.select(ARMS, available=[0, 1]).arm == 1
    assert ag.replay(policy, ARMS, [0, 1, 2], [0, 0, 1]).matched_rows.tolist() == [2]
    with pytest.raises(TypeError, match="count_pending"):
        ag.DelayedFeedback(policy, 60, count_pending=True)


def test_subclasses_with_only_their_own_update_count_pending_rows_and_know_their_chances():
    seen, now = [], 0

    def logging(base):
        class Logging(base):
            def update(self, x, r):
                seen.append(base)
                super().update(x, r)

        return Logging

    policy = logging(ag.Exploring)(logging(ag.OFUMix)(FAMILY, SPACE), 0.0)
    feedback = ag.DelayedFeedback(policy, 1, count_pending=True, clock=lambda: now)
    shown = feedback.select_many([ARMS] * 3)
    assert [(each.arm, each.probability) for each in shown] == [(0, 1), (1, 1), (2, 1)]
    now = 1
    assert feedback.release() == policy.confidence_set.n == 3
    assert seen == [ag.Exploring, ag.OFUMix] * 3


def test_a_live_ticket_cannot_be_guessed_from_its_time(monkeypatch):
    monkeypatch.setattr("time.time", lambda: 1e9)
    feedback = ag.DelayedFeedback(ag.OFUMix(FAMILY, SPACE), 60)
    marks = [feedback.select(ARMS).ticket.split("-")[1] for _ in range(600)]
    assert len(set(marks)) == 600
    assert not feedback.report(f"1-{marks[0]}") and feedback.report(f"1-{marks[1]}")
