"""Sizes past the limits, lack of memory, Ctrl-C and exit, each in a process of its own."""

import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).parents[1]
each = pytest.mark.parametrize
linux = pytest.mark.skipif(sys.platform != "linux", reason="it uses /proc and resource limits")

PRELUDE = """
import copy, pickle, threading, time, warnings
import numpy as np, numpy.random, anyglm as ag

family, space, rng = ag.Bernoulli(), ag.Ball(2, 3.0), np.random.default_rng(0)
policy, bandit = ag.OFUGLB(family, space), ag.Bandit(family, [1.0, 1.0], ag.RandomArms(5))
"""
CAPS = """
import resource

UNCAPPED = (resource.getrlimit(resource.RLIMIT_AS)[1],) * 2

def cap_memory(spare):
    if spare is None:  # the cap is still in force, so this must allocate nothing
        return resource.setrlimit(resource.RLIMIT_AS, UNCAPPED)
    with open("/proc/self/statm") as file:
        used = int(file.read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + spare, UNCAPPED[1]))

def cap_cpu(seconds):
    limit = int(time.process_time()) + seconds
    resource.setrlimit(resource.RLIMIT_CPU, (limit, limit))

def sparse_file(size):
    with open("large.csv", "wb") as file:
        file.truncate(size)
    return "large.csv"
"""


@pytest.fixture
def python(tmp_path):
    path = os.pathsep.join([str(TESTS), *filter(None, [os.environ.get("PYTHONPATH")])])

    def run(*arguments, **environment):
        process = subprocess.run(
            [sys.executable, *map(str, arguments)],
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": path, **environment},
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert (process.returncode, process.stderr) == (0, ""), process.stdout
        return process.stdout

    return run


REFUSALS = {
    "ag.Ball(2001, 1.0)": "ValueError: dim .* 2,?000, got 2001",
    "ag.Ball(10**30, 1.0)": "ValueError: dim .* 2,?000",
    "ag.Box(-np.ones(10**6), np.ones(10**6))": "ValueError: dim .* 2,?000",
    "ag.Polytope(np.ones((1, 10**6)), [1.0], 1.0)": "ValueError: dim .* 2,?000",
    "ag.Polytope(np.ones((100_001, 2)), np.ones(100_001), 1.0)": "ValueError: A .* limit is 100000",
    "ag.RandomDirection(2001, 1.0)": "ValueError: dim .* 2,?000",
    "ag.RandomArms(10**7 + 1)": "ValueError: the number of arms .* 10,000,000",
    "policy.select(np.zeros((10**7 + 1, 2)))": "ValueError: .* arms; the limit is 10000000",
    "policy.update([1e31, 0.0], 1.0)": r"ValueError: X .* at most 1e\+30",
    "ag.simulate(policy, bandit, 10**9 + 1)": "ValueError: horizon .* 1,000,000,000",
    "ag.compare([policy], bandit, 10**9 + 1, repeats=1)": "ValueError: horizon .* 1,000,000,000",
    "ag.compare([policy], bandit, 1, repeats=10**7 + 1)": "ValueError: repeats .* 10,000,000",
    "ag.read_table(sparse_file(2**30 + 1))": "TableError: .* limit of 1,073,741,824 bytes",
    "ag.load(sparse_file(2**37))": "StorageError: .* not written by anyglm.save",
    # Within the limits, but not within the memory.
    "policy.select(np.broadcast_to(0.5, (10**9, 2)))": "MemoryError",
    "policy.update(np.broadcast_to(0.5, (10**9, 2)), np.broadcast_to(1.0, 10**9))": "MemoryError",
    "ag.simulate(policy, bandit, 10**9)": "MemoryError",
    "ag.compare([policy], bandit, 10**6, repeats=10**7)": "MemoryError",
    "ag.compare([policy], bandit, 10**9, repeats=2)": "FailedRunWarning: 2 of 2 .* MemoryError",
}


@linux
@pytest.mark.capped
def test_excess_is_refused_in_little_time_and_memory(python):
    script = f"""
warnings.simplefilter("error")
import pandas
before = pickle.dumps(policy)
cap_memory(2**28), cap_cpu(5)
for call in {list(REFUSALS)}:
    try:
        print(eval(call) and "accepted")
    except Exception as error:
        name = "MemoryError" if isinstance(error, MemoryError) else type(error).__name__
        print(f"{{name}}:", *str(error).split())
assert pickle.dumps(policy) == before
"""
    lines = python("-c", PRELUDE + CAPS + script).splitlines()
    for (call, pattern), line in zip(REFUSALS.items(), lines, strict=True):
        assert re.match(pattern, line), call


def test_the_limits_themselves_are_accepted(python):
    script = """
cs = ag.LikelihoodRatioSet(family, ag.Ball(2000, 1.0))
cs.update(np.eye(2000)[:3], np.ones(3))
arms = np.zeros((10**7, 1))
arms[-1] = 1.0
print(cs.n, ag.baselines.OFUL(family, ag.Ball(1, 1.0)).select(arms))
"""
    assert python("-c", PRELUDE + script) == "3 9999999\n"


@linux
@pytest.mark.capped
@each("kind", ["ag.OFUGLB", "ag.OFUGLBe", "ag.OFUMix", "ag.baselines.EMK", "ag.baselines.Thompson"])
def test_under_any_cap_on_memory_a_call_succeeds_or_changes_nothing(python, kind):
    script = f"""
X, r = rng.uniform(-0.5, 0.5, size=(100_000, 2)), rng.integers(2, size=100_000).astype(float)
policy = {kind}(family, space)
policy.update(X[:10], r[:10])
for call in (
    lambda: policy.update(X, r),
    lambda: copy.deepcopy(policy),
    lambda: ag.simulate(policy, bandit, 1, seed=0, progress=False),
):
    before = pickle.dumps(policy)
    for failures in range(1000):
        cap_memory(failures * 2**20)
        try:
            call()
            break
        except MemoryError:
            pass
        finally:
            cap_memory(None)
        assert pickle.dumps(policy) == before
    print(0 < failures < 999)
"""
    # Large blocks then go back to the system when freed, so that the cap counts them.
    assert python("-c", PRELUDE + CAPS + script, MALLOC_MMAP_THRESHOLD_="16384") == "True\n" * 3


@pytest.mark.capped
@pytest.mark.skipif(
    platform.libc_ver()[0] != "glibc" or not shutil.which("c++"), reason="needs glibc and c++"
)
def test_a_failed_allocation_anywhere_in_a_call_leaves_no_trace(python, tmp_path):
    source, library = TESTS / "core/failing_allocator.cpp", tmp_path / "allocator.so"
    subprocess.run(["c++", "-std=c++17", "-shared", "-fPIC", source, "-o", library], check=True)
    script = TESTS / "core/fail_allocations.py"
    assert python(script, 150, LD_PRELOAD=str(library)) == ""


# Uninterrupted, each of these takes more than 10 seconds of CPU time.
LONG_WORK = {
    "bounds": "cs = trained(ag.LikelihoodRatioSet, 30, 20_000); work = lambda: cs.upper(many)",
    "losses": "cs = trained(ag.LikelihoodRatioSet, 30, 200_000); work = lambda: cs.loss(many)",
    "mle": "cs = trained(ag.LikelihoodRatioSet, 2000, 10_000); work = lambda: cs.mle",
    "mixture": "cs = trained(ag.MixtureSet, 1000, 20_000); work = lambda: cs.squared_radius",
    "study": "work = lambda: ag.compare([policy], bandit, 10**5, repeats=10**4, n_jobs=2)",
}


@each("name", LONG_WORK)
def test_ctrl_c_stops_a_long_solve(python, name):
    script = f"""
from soak.signal_timer import interrupt_timer

def trained(kind, dim, rows):
    cs = kind(family, ag.Ball(dim, 6.0))
    cs.update(rng.normal(size=(rows, dim)) / dim**0.5, rng.integers(2, size=rows))
    return cs

many = rng.normal(size=(200_000, 30))
{LONG_WORK[name]}
began = time.process_time()
with interrupt_timer() as arm:
    try:
        arm(0.5)
        work()
    except KeyboardInterrupt:
        print("stopped" if time.process_time() < began + 10 else "finished")
"""
    assert python("-c", PRELUDE + script) == "stopped\n"


DAEMON_WORK = {
    "short calls": "policy.select(arms)",
    "a native loop": "ag.simulate(policy, bandit, 10**6, progress=False)",
    "a Python policy": "ag.simulate(First(), bandit, 10**6, progress=False)",
    "a Python radius": "own.update(arms[0], 1.0), own.squared_radius",
    "a Python family": "custom.loss(arms)",
}


@each("name", DAEMON_WORK)
def test_daemon_threads_do_not_spoil_the_exit(python, name):
    script = f"""
class First:
    def select(self, arms):
        time.sleep(1e-4)
        return 0

    def update(self, x, r):
        pass

class SlowExit:  # gives the threads time to ask for the GIL while the interpreter is going down
    def __del__(self, wait=threading.Event().wait):  # `time.sleep` fails by then on Windows
        wait(0.3)

def radius(*inputs):
    time.sleep(1e-4)
    return 9.0

arms = rng.normal(size=(5, 2))
own = ag.LikelihoodRatioSet(family, space, squared_radius=radius)
custom = ag.LikelihoodRatioSet(ag.CustomFamily(np.exp, np.exp, np.exp), space)
custom.update(rng.normal(size=(5000, 2)), np.ones(5000))
started = threading.Barrier(4)

def work():
    started.wait()
    while True:
        {DAEMON_WORK[name]}

for _ in range(3):
    threading.Thread(target=work, daemon=True).start()
started.wait()
time.sleep(0.1)
import sys, types
sys.modules["last"] = types.ModuleType("last")
sys.modules["last"].slow_exit = SlowExit()
print("done")
"""
    assert python("-c", PRELUDE + script) == "done\n"
