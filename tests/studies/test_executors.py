import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import anyglm as ag
import numpy as np
import pytest
from studies.players import FAMILY, SPACE, Explorer, Scripted, assert_same, field, study_of

SPAWN = multiprocessing.get_context("spawn")
PRELUDE = """
import multiprocessing, signal, sys
from concurrent.futures import ProcessPoolExecutor
from studies.players import *
signal.signal(signal.SIGINT, signal.default_int_handler)
policy = {policy}(sys.argv[1])
"""
# Windows cannot send Ctrl-C to one process alone.
INTERRUPTS_ITSELF = """
import threading, time
def interrupt():
    while not policy.played():
        time.sleep(0.02)
    time.sleep(0.5)
    signal.raise_signal(signal.SIGINT)
threading.Thread(target=interrupt, daemon=True).start()
"""


@pytest.fixture(scope="module")
def serial():
    return study_of(field())


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    from dask.distributed import Client, LocalCluster

    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=str(tmp_path_factory.mktemp("dask")),
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def start(tmp_path):
    """Starts a script that has `policy`, and waits until it has begun so many runs."""
    children = []

    def start(policy, script, runs):
        command = [sys.executable, "-c", PRELUDE.format(policy=policy) + script, str(tmp_path)]
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
        child = subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)
        children.append(child)
        deadline = time.monotonic() + 90
        while len(Scripted(tmp_path).played()) < runs:
            assert child.poll() is None, child.stderr.read()
            assert time.monotonic() < deadline
            time.sleep(0.02)
        return child

    yield start
    for child in children:
        child.kill()
        child.wait()
        child.stderr.close()


@pytest.mark.parametrize("n_jobs", [2, -1])
def test_threads_give_the_same_bits(serial, n_jobs):
    assert_same(study_of(field(), n_jobs=n_jobs), serial)


def test_a_spawned_pool_gives_the_same_bits_and_reports_what_it_cannot_be_sent(serial):
    with ProcessPoolExecutor(2, mp_context=SPAWN) as pool:
        assert_same(study_of(field(), executor=pool), serial)
        local = ag.OFUGLB(FAMILY, SPACE, squared_radius=lambda *_: 9.0)
        with pytest.warns(ag.FailedRunWarning, match="'local', repeat 0.*lambda"):
            study = study_of({"local": local, "explorer": Explorer()}, executor=pool)
    np.testing.assert_array_equal(study.regret["explorer"], serial.regret["explorer"])


def test_a_broken_pool_keeps_its_finished_runs_for_the_resume(tmp_path):
    policies = {"mortal": Scripted(tmp_path)}
    (tmp_path / "die-3").touch()
    with (
        ProcessPoolExecutor(1, mp_context=SPAWN) as pool,
        pytest.warns(ag.FailedRunWarning, match="BrokenProcessPool"),
    ):
        study = study_of(policies, executor=pool, checkpoint=tmp_path / "saved")
    assert [failure.repeat for failure in study.failures] == [3, 4, 5]
    assert_same(study_of(policies, checkpoint=tmp_path / "saved"), study_of({"mortal": Explorer()}))
    assert policies["mortal"].played() == [0, 1, 2, 3, 3, 4, 5]


def test_an_executor_that_is_shut_down_is_an_error():
    with ThreadPoolExecutor(1) as pool:
        pass
    with pytest.raises(RuntimeError, match="shutdown"):
        study_of(field(), executor=pool)


def test_a_dask_cluster_gives_the_same_bits(serial, client):
    assert_same(study_of(field(), executor=client.get_executor()), serial)
    with pytest.raises(TypeError, match="get_executor"):
        study_of(field(), executor=client)


def test_dask_takes_lambdas(client):
    options = {
        "policies": [ag.OFUGLB(FAMILY, SPACE, squared_radius=lambda n, *_: 5 + np.log1p(n))],
        "bandit": ag.Bandit(FAMILY, [1.0, 2.0], lambda round, rng: rng.normal(size=(3, 2))),
    }
    assert_same(study_of(**options, executor=client.get_executor()), study_of(**options))


def test_losing_a_dask_worker_changes_nothing(serial, client, tmp_path):
    (tmp_path / "die-3").touch()
    mortal = Scripted(tmp_path)
    assert_same(study_of({**field(), "explorer": mortal}, executor=client.get_executor()), serial)
    assert mortal.played().count(3) >= 2
    client.wait_for_workers(2, timeout=90)


def test_a_killed_study_resumes_to_the_same_bits(serial, start, tmp_path):
    (tmp_path / "hang-3").touch()
    script = "study_of({**field(), 'explorer': policy}, checkpoint=sys.argv[1] + '/saved')"
    child = start("Scripted", script, runs=4)
    child.kill()
    child.wait()
    (tmp_path / "hang-3").unlink()
    policy = Scripted(tmp_path)
    resumed = study_of({**field(), "explorer": policy}, checkpoint=tmp_path / "saved", n_jobs=2)
    assert_same(resumed, serial)
    assert sorted(policy.played()) == [0, 1, 2, 3, 3, 4, 5]


# Left to finish, each of these would outlast the wait many times over.
@pytest.mark.parametrize(
    "script",
    [
        "study_of([policy], horizon=10**4)",
        "study_of([ag.OFUGLB(FAMILY, SPACE), policy], horizon=10**4, repeats=10**4, n_jobs=2)",
        "with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context('spawn')) as pool:\n"
        "    study_of([policy], horizon=10**4, executor=pool)",
    ],
    ids=["serial", "threads", "processes"],
)
def test_ctrl_c_stops_runs_that_have_begun(start, script):
    if sys.platform == "win32":
        child = start("Dawdler", INTERRUPTS_ITSELF + script, runs=1)
    else:
        child = start("Dawdler", script, runs=1)
        child.send_signal(signal.SIGINT)
    _, errors = child.communicate(timeout=30)
    assert errors.rstrip().endswith("KeyboardInterrupt")
