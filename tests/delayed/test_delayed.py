"""DelayedFeedback: what the policy is told, when, and that coverage holds because of it."""

import copy
import heapq
import math
import pickle
import time

import anyglm as ag
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

ARMS = np.eye(2)


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


class Recorder:
    """Plays arm 0 and keeps what it is told."""

    def __init__(self):
        self.rows = []

    def select(self, arms):
        return 0

    def update(self, x, reward):
        self.rows.append((x[0], reward))


def bernoulli_policy():
    return ag.OFUMix(ag.Bernoulli(), ag.Ball(2, 5.0))


def loses_theta(make, seed, delayed):
    """One visitor a second. Clicks come within seconds; a non-click is known after the window."""
    window, theta, rng = 300, np.array([-1.0, -1.5]), np.random.default_rng(seed)
    clock, policy = Clock(), make(ag.Bernoulli(), ag.Ball(2, 4.0))
    feedback, arrivals = ag.DelayedFeedback(policy, window, clock=clock), []
    chances = ag.Bernoulli().mean(theta)
    for second in range(700):
        clock.now = second
        while arrivals and arrivals[0][0] <= second:
            _, _, arm, ticket, clicked = heapq.heappop(arrivals)
            if not delayed:
                policy.update(ARMS[arm], clicked)
            elif clicked:
                feedback.report(ticket)
        arm, ticket = feedback.select(ARMS) if delayed else (policy.select(ARMS), None)
        clicked = rng.random() < chances[arm]
        wait = rng.uniform(0, 10) if clicked else window
        heapq.heappush(arrivals, (second + wait, second, arm, ticket, clicked))
        if not policy.confidence_set.contains(theta):
            return True
    assert policy.confidence_set.n >= 400
    return False


@pytest.mark.parametrize("make", [ag.OFUMix, ag.OFUGLB])
def test_early_clicks_break_coverage_unless_they_are_held(make):
    runs = range(100)
    held, at_once = (sum(loses_theta(make, seed, d) for seed in runs) for d in (True, False))
    print(f"{make.__name__} lost theta in {held} runs through the window, {at_once} without it")
    assert held <= 5
    assert at_once >= 95


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 4), st.none() | st.integers(0, 12)), max_size=25))
def test_rows_leave_in_order_with_the_reward_of_their_window(script):
    clock, recorder = Clock(), Recorder()
    feedback = ag.DelayedFeedback(recorder, 6, clock=clock, default_reward=-1)
    starts = np.cumsum([gap for gap, _ in script], dtype=int).tolist()
    waits, tickets = [wait for _, wait in script], []
    for clock.now in range(max(starts, default=0) + 13):  # noqa: B020
        for row in np.flatnonzero(np.equal(starts, clock.now)):
            tickets.append(feedback.select([[row]]).ticket)
        for row, wait in enumerate(waits):
            if wait is not None and starts[row] + wait == clock.now:
                assert feedback.report(tickets[row], wait) == (wait < 6)
        feedback.release()
        assert len(recorder.rows) == sum(start + 6 <= clock.now for start in starts)
        assert feedback.pending + feedback.released == len(tickets)
    assert recorder.rows == [(i, -1 if w is None or w >= 6 else w) for i, w in enumerate(waits)]
    assert feedback.late_reports == sum(w is not None and w >= 6 for w in waits)


def test_a_set_gets_exposures_and_the_last_report():
    clock, model = Clock(), (ag.Poisson(), ag.Ball(2, 3.0))
    feedback = ag.DelayedFeedback(ag.MixtureSet(*model), 10, clock=clock)
    x = np.array([1.0, 0.5])
    ticket = feedback.issue(x, exposure=20)
    x[:] = 0  # the caller's array is hers again
    assert all(feedback.report(ticket, total) for total in (3, 7, 7))
    clock.now = 10
    assert feedback.release() == 1
    direct = ag.MixtureSet(*model)
    direct.update([1.0, 0.5], 7, exposure=20)
    assert feedback.policy.upper(ARMS).tolist() == direct.upper(ARMS).tolist()
    with pytest.raises(TypeError, match="cannot choose.*issue"):
        feedback.select(ARMS)


def test_select_top_gives_each_arm_a_ticket():
    clock, policy = Clock(), bernoulli_policy()
    feedback = ag.DelayedFeedback(policy, 1, clock=clock)
    arms = np.array([[0.1, 0.0], [1.0, 0.0], [0.0, 0.5]])
    shown = feedback.select_top(arms, 2)
    assert [decision.arm for decision in shown] == [1, 2]
    feedback.report(shown[1].ticket)
    clock.now = 1
    feedback.release()
    assert np.sign(policy.confidence_set.mle).tolist() == [-1, 1]


def test_the_default_clock_is_the_time_of_day(monkeypatch):
    monkeypatch.setattr(time, "time", clock := Clock())
    feedback = ag.DelayedFeedback(bernoulli_policy(), 60)
    feedback.select(ARMS)
    assert feedback.release() == 0
    clock.now = 60
    assert feedback.release() == 1


def test_a_clock_that_steps_back_reopens_no_window():
    clock = Clock()
    feedback = ag.DelayedFeedback(Recorder(), 10, clock=clock)
    ticket = feedback.issue([1.0])
    clock.now = 10
    assert not feedback.report(ticket)
    clock.now = 5
    assert not feedback.report(ticket)
    feedback.issue([2.0])
    clock.now = 19
    feedback.release()
    assert feedback.policy.rows == [(1.0, 0.0)]


@pytest.mark.parametrize("how", ["save", "pickle", "deepcopy"])
def test_open_tickets_survive_a_restart(tmp_path, monkeypatch, how):
    monkeypatch.setattr(time, "time", clock := Clock())
    feedback = ag.DelayedFeedback(bernoulli_policy(), 10)
    tickets = [feedback.issue(ARMS[0]) for clock.now in range(15)]
    feedback.report(tickets[-1])
    ag.save(feedback, tmp_path / "state")
    twin = {
        "save": ag.load(tmp_path / "state"),
        "pickle": pickle.loads(pickle.dumps(feedback)),
        "deepcopy": copy.deepcopy(feedback),
    }[how]
    assert [twin.report(ticket) for ticket in tickets[3:7]] == [False, False, True, True]
    clock.now = 100
    assert (twin.release(), twin.released, feedback.released) == (10, 15, 5)
    assert twin.policy.confidence_set.mle[0] == pytest.approx(math.log(3 / 12))


def test_a_ticket_from_after_the_last_save_credits_no_other_decision():
    clock = Clock()
    crashed = ag.DelayedFeedback(bernoulli_policy(), 10, clock=clock)
    restarted = copy.deepcopy(crashed)
    lost = crashed.issue(ARMS[0])
    clock.now = 1
    restarted.issue(ARMS[1])
    assert not restarted.report(lost)


def test_discarding_drops_rewarded_rows_too():
    clock = Clock()
    feedback = ag.DelayedFeedback(Recorder(), 10, clock=clock)
    feedback.report(feedback.issue([1.0]))
    feedback.issue([2.0])
    assert feedback.discard_pending() == 2
    clock.now = 10
    assert (feedback.release(), feedback.policy.rows) == (0, [])


def test_a_row_that_the_policy_refuses_does_not_block_the_rest():
    clock, policy = Clock(), ag.OFUGLB(ag.Bernoulli(), ag.Ball(2, 5.0), lipschitz="paper")
    feedback = ag.DelayedFeedback(policy, 1, clock=clock)
    feedback.issue([3.0, 0.0])
    feedback.issue([1.0, 0.0])
    clock.now = 1
    with pytest.warns(ag.GuaranteeWarning, match="refused the row"):
        assert feedback.release() == 1
    assert (feedback.pending, policy.confidence_set.n) == (0, 1)


def test_a_row_is_kept_through_a_passing_failure():
    clock, recorder = Clock(), Recorder()
    feedback = ag.DelayedFeedback(recorder, 1, clock=clock)
    feedback.issue([1.0])
    feedback.issue([2.0])
    clock.now, recorder.update = 1, lambda x, reward: 1 / 0
    with pytest.raises(ZeroDivisionError):
        feedback.release()
    del recorder.update
    assert (feedback.release(), recorder.rows) == (2, [(1.0, 0.0), (2.0, 0.0)])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda f, t: f.report(t, 7), ValueError, "is 7 .* Bernoulli"),
        (lambda f, t: f.report(t, math.nan), ValueError, "finite"),
        (lambda f, t: f.report(t, [1, 0]), ValueError, "one number"),
        (lambda f, t: f.report(t + "\n"), ValueError, "not a ticket"),
        (lambda f, t: f.report(0), TypeError, "ticket must be"),
        (lambda f, t: f.select([]), ValueError, "arms is empty"),
        (lambda f, t: f.select([[1.0, math.nan]]), ValueError, "arms"),
        (lambda f, t: f.select(ARMS, exposure=-1), ValueError, "exposure is -1"),
        (lambda f, t: f.select_top(ARMS, 3), ValueError, "k must lie"),
        (lambda f, t: f.issue([1.0, 0.0, 0.0]), ValueError, "dimension"),
        (lambda f, t: f.issue(ARMS), ValueError, r"shape \(d,\)"),
        (lambda f, t: ag.DelayedFeedback(f.policy, 0), ValueError, "window must be positive"),
        (lambda f, t: ag.DelayedFeedback(f.policy, math.nan), ValueError, "window must be"),
        (lambda f, t: ag.DelayedFeedback(f.policy, 1, default_reward=2), ValueError, "default_r"),
        (lambda f, t: ag.DelayedFeedback(f.policy, 1, clock=3), TypeError, "clock must be"),
        (lambda f, t: ag.DelayedFeedback({}, 1), TypeError, "policy must have"),
        (
            lambda f, t: ag.DelayedFeedback(f.policy, 1, clock=lambda: math.inf).release(),
            ValueError,
            "time must be finite",
        ),
    ],
)
def test_bad_input_is_named_and_changes_nothing(call, error, message):
    feedback = ag.DelayedFeedback(bernoulli_policy(), 10, clock=Clock())
    ticket = feedback.select(ARMS).ticket
    before = pickle.dumps(feedback)
    with pytest.raises(error, match=message):
        call(feedback, ticket)
    assert pickle.dumps(feedback) == before
