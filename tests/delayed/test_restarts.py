"""A restart may lose reports. Whether a decision is then learned must not depend on its reward."""

import pickle

import anyglm as ag
import numpy as np
import pytest

WINDOW = 600
now = 0.0


def clock():
    return now


def set_clock(time):
    global now
    now = time


def service(decisions):
    set_clock(0.0)
    feedback = ag.DelayedFeedback(ag.OFUMix(ag.Bernoulli(), ag.Ball(1, 10.0)), WINDOW, clock=clock)
    return feedback, [feedback.select([[1.0]]).ticket for _ in range(decisions)]


@pytest.fixture(params=["file", "pickle"])
def saver(request, tmp_path):
    def save(feedback):
        if request.param == "pickle":
            data = pickle.dumps(feedback)
            return lambda: pickle.loads(data)
        ag.save(feedback, tmp_path / "file")
        return lambda: ag.load(tmp_path / "file", functions={"clock": clock})

    return save


@pytest.mark.parametrize("back_at", [60, WINDOW - 1, WINDOW + 1, 1e9])
def test_clicks_that_a_crash_lost_are_not_learned_as_non_clicks(saver, back_at):
    crashed, tickets = service(2000)
    assert all(map(crashed.report, tickets[:10]))
    load = saver(crashed)
    assert all(map(crashed.report, tickets[::2]))
    set_clock(back_at)
    feedback = load()
    assert feedback.pending == 2000
    feedback = saver(feedback)()  # a second restart, however quick, does not clear the doubt
    assert feedback.report(feedback.issue([1.0]))
    set_clock(back_at + WINDOW)
    feedback.release()
    assert (feedback.lost, feedback.released, feedback.pending) == (2000, 1, 0)
    assert feedback.policy.confidence_set.n == 1


@pytest.mark.parametrize("gap", [0, 20])
def test_a_quick_restart_loses_nothing_even_after_a_quiet_spell(saver, gap):
    stopped, tickets = service(2000)
    set_clock(300)
    load = saver(stopped)
    set_clock(300 + gap)
    feedback = load()
    set_clock(500)
    assert all(map(feedback.report, tickets[::2]))
    set_clock(WINDOW)
    assert (feedback.release(), feedback.lost) == (2000, 0)
    np.testing.assert_allclose(feedback.policy.confidence_set.mle, 0, atol=1e-9)


def test_rows_whose_window_had_closed_at_the_save_are_learned(saver):
    crashed, _ = service(3)
    set_clock(100)
    crashed.issue([1.0])
    set_clock(WINDOW)
    load = saver(crashed)
    set_clock(10 * WINDOW)
    feedback = load()
    assert (feedback.release(), feedback.lost) == (3, 1)


def test_a_clock_that_a_reboot_reset_hides_the_gap_so_the_rows_are_not_trusted(saver):
    crashed, _ = service(0)
    set_clock(5000)
    crashed.issue([1.0])
    load = saver(crashed)
    set_clock(30)
    feedback = load()
    with pytest.warns(ag.GuaranteeWarning, match="clock went back"):
        feedback.release()
    set_clock(30 + WINDOW)
    assert (feedback.release(), feedback.lost) == (0, 1)


def test_minutes_are_no_quick_restart_however_long_the_window(saver):
    set_clock(0.0)
    mailing = ag.DelayedFeedback(ag.OFUMix(ag.Bernoulli(), ag.Ball(1, 6.0)), 86_400, clock=clock)
    mailing.select_many(np.ones((100, 1, 1)))
    load = saver(mailing)
    set_clock(300)
    feedback = load()
    set_clock(86_400)
    assert (feedback.release(), feedback.lost) == (0, 100)
