"""A bar that is not shown leaves no trace in the process."""

import subprocess
import sys

SCRIPT = """
import multiprocessing, sys, threading
import anyglm as ag

policy = ag.OFUMix(ag.Gaussian(), ag.Ball(1, 2.0))
bandit = ag.Bandit(ag.Gaussian(), [1.0], ag.RandomArms(2))
for progress in (False, None):
    ag.simulate(policy, bandit, 200_000, progress=progress)
    ag.compare([policy], bandit, 5, progress=progress)
    ag.replay(policy, [[1.0], [0.5]], [0, 1], [1.0, 0.0], progress=progress)
assert threading.active_count() == 1 and "tqdm" not in sys.modules
multiprocessing.set_start_method("spawn")
"""


def test_no_bar_means_no_thread_and_no_start_method():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
