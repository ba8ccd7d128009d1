"""Slates, and one policy shared by the threads of a service."""

import copy
import itertools
import os
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import anyglm as ag
import numpy as np
import pytest
from anyglm import baselines

THREADS = 8
MODEL = ag.Bernoulli(), ag.Ball(3, 4.0)
OURS = [ag.OFUGLB, ag.OFUGLBe, ag.OFUMix]


@pytest.fixture(autouse=True)
def frequent_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def in_threads(work):
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(work, range(THREADS)))


def trained(make, rng):
    policy = make(*MODEL)
    policy.update(rng.uniform(-0.55, 0.55, (300, 3)), rng.random(300) < 0.3)
    return policy


@pytest.mark.parametrize("k", [1, 5, 64, 65, 100])
@pytest.mark.parametrize("make", [*OURS, baselines.OFUL, baselines.Greedy, baselines.Thompson])
def test_select_top_is_the_head_of_the_sorted_scores(make, k):
    rng = np.random.default_rng(k)
    policy, arms = trained(make, rng), rng.uniform(-0.55, 0.55, (100, 3))
    scores, best = copy.deepcopy(policy).scores(arms), copy.deepcopy(policy).select(arms)
    top = policy.select_top(arms, k)
    assert len(set(top)) == k and top[0] == best
    np.testing.assert_allclose(scores[top], np.sort(scores)[::-1][:k], rtol=0, atol=2e-6)


@pytest.mark.parametrize("k", [7, 80])
@pytest.mark.parametrize("make", OURS)
def test_select_top_gives_tied_arms_in_order(make, k):
    policy = trained(make, np.random.default_rng(0))
    arms = np.tile([[0.01, 0.0, 0.0], [0.9, 0.0, 0.0]], (40, 1))
    assert policy.select_top(arms, k).tolist() == [*range(1, 80, 2), *range(0, 80, 2)][:k]


@pytest.mark.parametrize(("k", "error"), [(0, ValueError), (4, ValueError), (1.5, TypeError)])
def test_select_top_refuses_a_wrong_count(k, error):
    with pytest.raises(error, match="k must"):
        ag.OFUMix(*MODEL).select_top(np.eye(3), k)


@pytest.mark.parametrize("make", [*OURS, baselines.EMK])
def test_threads_that_select_and_update_lose_no_row(make):
    policy = make(*MODEL)

    def serve(thread):
        rng, played = np.random.default_rng(thread), []
        for _ in range(60):
            arms = rng.uniform(-0.55, 0.55, (8, 3))
            x = arms[policy.select(arms) if thread % 2 else policy.select_top(arms, 3)[-1]]
            played.append([*x, rng.random() < 0.3])
            policy.update(x, played[-1][-1])
        return played

    rows, theta = np.vstack(in_threads(serve)), np.array([0.3, -1.0, 2.0])
    z = rows[:, :3] @ theta
    assert policy.confidence_set.n == THREADS * 60
    assert policy.confidence_set.loss(theta) == pytest.approx(
        np.sum(np.logaddexp(0, z) - rows[:, 3] * z), rel=1e-10
    )


@pytest.mark.parametrize("make", OURS)
def test_threads_get_the_answers_of_one_thread(make):
    rng = np.random.default_rng(0)
    policy, requests = trained(make, rng), rng.uniform(-0.55, 0.55, (40, 8, 3))
    alone = [copy.deepcopy(policy).select(arms) for arms in requests]
    assert in_threads(lambda _: [policy.select(arms) for arms in requests]) == [alone] * THREADS


def test_snapshots_of_a_busy_service_hold_each_row_once(tmp_path, monkeypatch):
    monkeypatch.setattr("time.time", itertools.count().__next__)
    policy = ag.OFUMix(*MODEL)
    feedback, arms = ag.DelayedFeedback(policy, window=100), np.eye(3)

    def through_a_file():
        # Windows cannot replace a file that another thread is reading.
        path = tmp_path / ("state" if os.name == "posix" else f"state {threading.get_ident()}")
        ag.save([policy, feedback], path)
        return ag.load(path)[1]

    snapshots = [
        through_a_file,
        lambda: pickle.loads(pickle.dumps(feedback)),
        lambda: copy.deepcopy(feedback),
    ]

    def serve(thread):
        tickets, counted = [], 0
        for request in range(150):
            tickets.append(feedback.select(arms).ticket)
            if request % 3 == 0:
                counted += feedback.report(tickets[-1])
            if request % 25 == thread:
                twin = snapshots[(request + thread) % 3]()
                assert twin.policy.confidence_set.n == twin.released
        return tickets, counted

    tickets, counted = zip(*in_threads(serve), strict=True)
    monkeypatch.setattr("time.time", lambda: 1e9)
    feedback.release()
    cs = policy.confidence_set
    assert len(set(itertools.chain(*tickets))) == cs.n == THREADS * 150
    assert sum(counted) + feedback.late_reports == THREADS * 50
    assert cs.n / 2 - cs.gradient(np.zeros(3)).sum() == pytest.approx(sum(counted))


@pytest.mark.parametrize("how", ["save", "pickle", "deepcopy"])
def test_a_release_cannot_come_between_the_two_halves_of_a_snapshot(tmp_path, monkeypatch, how):
    monkeypatch.setattr("time.time", lambda: 0.0)
    feedback = ag.DelayedFeedback(ag.OFUMix(*MODEL), window=1)
    feedback.select(np.eye(3))
    monkeypatch.setattr("time.time", lambda: 1.0)
    intruder = threading.Thread(target=feedback.release)

    class SlowToRead:
        """The set's native half, which gives another thread its chance before it is read."""

        def __init__(self, native):
            self.native = native

        def state(self):
            if intruder.ident is None:
                intruder.start()
                intruder.join(0.1)
            return self.native.state()

    cs = feedback.policy.confidence_set
    cs._native = SlowToRead(cs._native)
    if how == "save":
        ag.save(feedback, tmp_path / "state")
        twin = ag.load(tmp_path / "state")
    else:
        twin = pickle.loads(pickle.dumps(feedback)) if how == "pickle" else copy.deepcopy(feedback)
    intruder.join()
    assert (twin.pending, twin.policy.confidence_set.n, feedback.released) == (1, 0, 1)
