"""A child that is forked while another thread is inside a call raises, and never hangs."""

import os
import subprocess
import sys

import pytest

PRELUDE = """
import os, signal, threading, warnings
import anyglm as ag

warnings.simplefilter("ignore", DeprecationWarning)  # Python's own, about fork with threads
inside, leave = threading.Event(), threading.Event()

def stall(*_, **__):
    if threading.current_thread().name == "busy":
        inside.set()
        leave.wait()
    return 5.0

def in_child(call):
    if (pid := os.fork()) == 0:
        signal.alarm(10)
        try:
            call()
            print("works", flush=True)
        except RuntimeError as error:
            print("raises" if "was forked while" in str(error) else error, flush=True)
        os._exit(0)
    assert os.waitpid(pid, 0)[1] == 0, "the child hung"

def start(call):
    (thread := threading.Thread(target=call, name="busy", daemon=True)).start()
    inside.wait()
    return thread

def new_policy():
    return ag.OFUGLB(ag.Bernoulli(), ag.Ball(1, 3.0), squared_radius=stall)
"""
FORKS = """
idle = new_policy()
idle.update([1.0], 1)
thread = start(call)
in_child(call)
in_child(lambda: idle.scores([[1.0]]))
leave.set()
thread.join()
in_child(call)
"""
CALLS = {
    "policy": "it = new_policy()\ncall = lambda: (it.update([1.0], 1), it.scores([[1.0]]))",
    "delayed": "call = ag.DelayedFeedback(new_policy(), 1, clock=stall).release",
    "model": (
        "it = ag.AnytimeGLM('y ~ 1', ag.Gaussian(), bound=3)\n"
        "def call():\n"
        "    with it._lock:\n"
        "        stall(it.update({'y': [1.0]}))"
    ),
}
WAITS = """
from soak.signal_timer import interrupt_timer

policy = new_policy()
start(lambda: (policy.update([1.0], 1), policy.scores([[1.0]])))
try:
    with interrupt_timer() as arm:
        arm(0.1)
        policy.scores([[1.0]])
except KeyboardInterrupt:
    leave.set()
    print(policy.select([[0.0], [1.0]]))
"""


def output_of(script):
    command = [sys.executable, "-c", PRELUDE + script]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("name", CALLS)
def test_only_the_object_that_was_in_use_is_refused(name):
    assert output_of(CALLS[name] + FORKS) == ["raises", "works", "works"]


def test_a_wait_for_another_thread_hears_ctrl_c():
    assert output_of(WAITS) == ["1"]
