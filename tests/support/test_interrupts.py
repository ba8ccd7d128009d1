"""`uninterrupted`: signals wait for the block, arrive once, and find their handlers restored."""

import doctest
import signal
import subprocess
import sys
import threading
import time

import anyglm as ag
import numpy as np
import pytest
from anyglm._base import interrupts
from anyglm._base.interrupts import uninterrupted


@pytest.fixture
def handle():
    earlier = {}
    yield lambda number, handler: earlier.setdefault(number, signal.signal(number, handler))
    for number, handler in earlier.items():
        signal.signal(number, handler)


def test_every_signal_waits_for_the_outermost_block(handle):
    steps = []

    def stop(*_):
        steps.append("terminated")
        raise SystemExit

    handle(signal.SIGTERM, stop)
    handle(signal.SIGINT, lambda *_: steps.append("interrupted"))
    with pytest.raises(SystemExit), uninterrupted():
        with uninterrupted():
            for number in (signal.SIGINT, signal.SIGINT, signal.SIGTERM):
                signal.raise_signal(number)
        steps.append("finished")
    assert steps == ["finished", "terminated", "interrupted"]
    assert signal.getsignal(signal.SIGTERM) is stop


def test_a_second_ctrl_c_ends_a_block_that_hangs(monkeypatch, handle):
    handle(signal.SIGINT, signal.default_int_handler)
    monkeypatch.setattr(interrupts, "PATIENCE_SECONDS", 0.01)
    steps = []
    with pytest.raises(KeyboardInterrupt), uninterrupted():
        for step in range(2):
            signal.raise_signal(signal.SIGINT)
            steps.append(step)
            time.sleep(0.02)
    assert steps == [0]


def test_a_block_in_another_thread_holds_nothing_back(handle):
    handle(signal.SIGINT, signal.default_int_handler)
    inside, done = threading.Event(), threading.Event()

    def work():
        with uninterrupted():
            inside.set()
            done.wait()

    (thread := threading.Thread(target=work)).start()
    inside.wait()
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
    finally:
        done.set()
        thread.join()


def test_the_first_step_can_be_stopped_and_then_changes_nothing(handle):
    handle(signal.SIGINT, signal.default_int_handler)
    is_armed = False

    def mean(z):
        if is_armed:
            signal.raise_signal(signal.SIGINT)
        return z

    family = ag.CustomFamily(lambda z: z**2 / 2, mean, np.ones_like, self_concordance=0)
    cs, steps, is_armed = ag.MixtureSet(family, ag.Ball(1, 3.0)), [], True
    with pytest.raises(KeyboardInterrupt), uninterrupted() as block:
        block.first(cs._native.update, np.ones((5, 1)), np.ones(5), None)
        steps.append("recorded")
    assert (cs.n, steps) == (0, [])

    is_armed = False
    with pytest.raises(KeyboardInterrupt), uninterrupted() as block:
        block.first(cs._native.update, np.ones((5, 1)), np.ones(5), None)
        signal.raise_signal(signal.SIGINT)
        steps.append("recorded")
    assert (cs.n, steps) == (5, ["recorded"])


C_HANDLER = """
import faulthandler, signal
import anyglm as ag, pandas as pd

signal.signal(signal.SIGINT, lambda *_: print("Python's handler ran"))
faulthandler.register(signal.SIGINT, chain=True)
table = pd.DataFrame({"x": [0.0, 1.0], "y": [0, 1]})
ag.OFUMix(ag.Bernoulli(), ag.Ball(1, 3.0)).update(table[["x"]], table["y"])
ag.AnytimeGLM("y ~ x", ag.Bernoulli(), bound=5).update(table)
signal.raise_signal(signal.SIGINT)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="faulthandler cannot register a signal")
def test_a_handler_written_in_c_outlives_an_update_from_a_table():
    child = subprocess.run([sys.executable, "-c", C_HANDLER], capture_output=True, text=True)
    assert "most recent call first" in child.stderr
    assert (child.returncode, child.stdout) == (0, "Python's handler ran\n")


def test_the_example_passes_where_ctrl_c_is_ignored(handle):
    handle(signal.SIGINT, signal.SIG_IGN)  # as in a background job
    assert doctest.testmod(interrupts) == (0, 3)
    assert signal.getsignal(signal.SIGINT) is signal.SIG_IGN
