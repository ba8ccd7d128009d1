"""DelayedFeedback outlives a clock that is wrong, and restarts."""

import copy
import warnings

import anyglm as ag
import pytest

DAY = 86_400


class Service:
    """One decision a second. Each earns its reward five seconds later, within a window of ten."""

    def __init__(self, now):
        self.now, self.tickets, self.rewards = now, [], []
        self.feedback = ag.DelayedFeedback(self, 10, clock=lambda: self.now)

    def __deepcopy__(self, memo):
        return self

    def select(self, arms):
        return 0

    def update(self, x, reward):
        self.rewards.append(reward)

    def run(self, seconds):
        for _ in range(seconds):
            self.now += 1
            self.tickets.append(self.feedback.select([[1.0]]).ticket)
            if len(self.tickets) > 5:
                self.feedback.report(self.tickets[-6])


@pytest.mark.parametrize("error", [DAY, -DAY, 12, -12])
@pytest.mark.parametrize("seconds", [1, 30])
def test_learning_goes_on_after_wrong_readings(error, seconds):
    service = Service(1e9)
    service.run(20)
    with pytest.warns(ag.GuaranteeWarning, match="clock went back by") as caught:
        service.now += error
        service.run(seconds)
        service.now -= error
        service.run(40)
    assert len(caught) == 1
    assert service.feedback.pending == 10
    # Only a jump ahead, which looks like a quiet spell, closes windows before their rewards come.
    assert service.rewards.count(0) == (5 if error > 0 else 0)


def test_a_monotonic_clock_survives_reboots_and_no_ticket_repeats():
    service = Service(5e6)
    service.run(20)
    saved = service.feedback
    for _ in range(3):
        service.now, service.feedback = 30.0, copy.deepcopy(saved)
        with pytest.warns(ag.GuaranteeWarning, match="clock went back"):
            service.run(25)
        assert (service.feedback.pending, service.feedback.released) == (10, 35)
    assert len(set(service.tickets)) == len(service.tickets) == 95


def test_no_ticket_repeats_while_a_short_step_back_is_waited_out():
    service = Service(100.0)
    service.run(1)
    service.now -= 5
    first, second = (copy.deepcopy(service.feedback).issue([1.0]) for _ in range(2))
    assert first != second


def test_a_file_keeps_the_corrected_time_and_the_open_tickets(tmp_path):
    now = 1e6
    feedback = ag.DelayedFeedback(ag.OFUMix(ag.Bernoulli(), ag.Ball(1, 3.0)), 10, clock=lambda: now)
    feedback.release()
    now = 0.0
    with pytest.warns(ag.GuaranteeWarning):
        ticket = feedback.issue([1.0])
    ag.save(feedback, tmp_path / "file")
    feedback, now = ag.load(tmp_path / "file", functions={"clock": lambda: now}), 9.0
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert feedback.report(ticket)
        now = 10.0
        assert feedback.release() == 1


def test_a_row_is_kept_when_the_policy_itself_raises_keyboard_interrupt():
    def interrupted(x, reward):
        raise KeyboardInterrupt

    service = Service(0.0)
    service.run(2)
    service.now, service.update = 20.0, interrupted
    with pytest.raises(KeyboardInterrupt):
        service.feedback.release()
    del service.update
    assert service.feedback.release() == len(service.rewards) == 2


def test_a_select_that_is_interrupted_at_its_end_holds_no_decision(monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    service = Service(0.0)
    service.run(2)
    monkeypatch.setattr("anyglm.serving.delayed.Decision", interrupted)
    with pytest.raises(KeyboardInterrupt):
        service.feedback.select([[1.0]])
    assert service.feedback.pending == 2
