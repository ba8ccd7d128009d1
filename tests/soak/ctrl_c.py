"""Real signals during calls that change state. Each scene checks that nothing was half done."""

import copy
import itertools
import signal
import sys
import threading
import time
from collections import Counter

import anyglm as ag
import numpy as np
import pandas as pd
from soak.signal_timer import default_handler, interrupt_timer

ARMS = np.array([[1.0, 0.0], [0.0, 1.0], [0.6, 0.6]])


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


class Recorder:
    """A policy in Python, whose update has several steps."""

    def __init__(self):
        self.features, self.rewards = [], []

    def select(self, arms):
        return 0

    def update(self, x, reward):
        self.features.append(x.tolist())
        self.rewards.append(float(reward))


def new_policy():
    return ag.OFUMix(ag.Bernoulli(), ag.Ball(2, 5.0))


def is_free(owner):
    """Whether another thread could take the object's lock."""
    found = []

    def attempt():
        found.append(owner._lock.acquire(blocking=False))
        if found[0]:
            owner._lock.release()

    (thread := threading.Thread(target=attempt)).start()
    thread.join()
    return found[0]


class Scene:
    """`call` is interrupted. `check` finishes its work, and returns the answers."""

    def __init__(self, folder, rows):
        rng = np.random.default_rng(0)
        self.path, self.rows, self.clock = folder / "scene.anyglm", rows, Clock()
        self.frame = pd.DataFrame({"x": rng.normal(size=rows), "y": rng.random(rows) < 0.4})

    def reloaded(self, obj):
        ag.save(obj, self.path)
        return ag.load(self.path, functions={"clock": self.clock})

    def queue(self, policy, count):
        self.clock.now = 0.0
        feedback = ag.DelayedFeedback(policy, 10, clock=self.clock)
        for row in range(count):
            feedback.report(feedback.issue([1.0, row / count]), row % 2)
        self.clock.now = 10.0
        return feedback


class ModelUpdate(Scene):
    def start(self):
        self.subject = ag.AnytimeGLM("y ~ x", ag.Bernoulli(), bound=5).update(self.frame[:2])

    def call(self):
        self.subject.update(self.frame)

    def check(self):
        assert self.subject.n in (2, 2 + self.rows)
        if self.subject.n == 2:
            self.call()
        return self.reloaded(self.subject).conf_int("asymptotic").to_numpy().tolist()


class ExperimentUpdate(Scene):
    def start(self):
        self.subject = ag.Experiment("y", arm="arm", control=0, arms=[0, 1])
        self.days = self.frame.assign(arm=self.frame.index % 2, day=self.frame.index // 200)

    def call(self):
        self.subject.update(self.days, block="day")

    def check(self):
        assert self.subject.n in (0, self.rows)
        if self.subject.n == 0:
            self.call()
        return self.reloaded(self.subject).path(1).to_csv()


class FocusedQuestion(Scene):
    def start(self):
        self.subject = ag.FocusedInterval(ag.Bernoulli(), ag.Ball(2, 5.0), [1, 0])
        self.X = self.frame[["x"]].assign(one=1.0)

    def call(self):
        self.subject.update(self.X, self.frame["y"])
        self.subject.interval()

    def check(self):
        if self.subject.n == 0:
            self.call()
        return self.subject.n, self.subject.interval()


class NamedUpdate(Scene):
    def start(self):
        self.subject, self.X = new_policy(), self.frame[["x"]].assign(one=1.0)

    def call(self):
        self.subject.update(self.X, self.frame["y"])

    def check(self):
        assert self.subject.confidence_set.n in (0, self.rows)
        if self.subject.confidence_set.n == 0:
            assert "columns" not in self.subject.__getstate__()
            self.call()
        return self.subject.scores(self.X.iloc[:2, ::-1]).tolist()


class Release(Scene):
    def start(self):
        self.count = min(self.rows, 40)
        self.subject = self.queue(new_policy(), self.count)

    def call(self):
        self.subject.release()

    def check(self):
        feedback = self.reloaded(self.subject)
        assert feedback.released == feedback.policy.confidence_set.n
        feedback.release()
        return feedback.released, feedback.policy.scores(ARMS).tolist()


class ReleaseToPython(Release):
    def start(self):
        self.subject = self.queue(Recorder(), min(self.rows, 40))

    def check(self):
        self.subject.release()
        return self.subject.released, vars(self.subject.policy)


class Select(Release):
    def start(self):
        self.subject, self.shown = self.queue(new_policy(), 3), []

    def call(self):
        self.shown += self.subject.select_top(ARMS, 2)

    def check(self):
        # A caller that is interrupted just after the call loses both tickets; never one alone.
        self.subject.release()
        assert self.subject.pending in ((2,) if self.shown else (0, 2))
        assert all(self.subject.report(ticket) for _, ticket in self.shown)
        self.subject.discard_pending()
        return super().check()


class Save(Scene):
    def start(self):
        self.subject = self.queue(new_policy(), 4)
        ag.save({"feedback": copy.deepcopy(self.subject)}, self.path)
        self.subject.release()

    def call(self):
        ag.save({"feedback": self.subject, "x": self.frame["x"].to_numpy()}, self.path)

    def check(self):
        found = ag.load(self.path, functions={"clock": self.clock})
        assert found["feedback"].released == (4 if "x" in found else 0)
        assert not list(self.path.parent.glob(".*.tmp"))
        found["feedback"].release()
        return found["feedback"].policy.scores(ARMS).tolist()


SCENES = [ModelUpdate, NamedUpdate, Release, ReleaseToPython, Select, Save]
SCENES += [ExperimentUpdate, FocusedQuestion]


def undisturbed(scene):
    scene.start()
    began = time.perf_counter()
    scene.call()
    return time.perf_counter() - began, scene.check()


def at_random_moments(scene, count, rng):
    """Goes on until `count` interrupts have come out of the call. Returns their places."""
    seconds, expected = min((undisturbed(scene) for _ in range(3)), key=lambda pair: pair[0])
    places = Counter()
    with interrupt_timer() as arm:
        while places.total() < count:
            scene.start()
            try:
                arm(rng.uniform(0, 1.2 * seconds))
                scene.call()
                arm(None)
                time.sleep(0)  # a signal that was sent in time is raised by now
            except KeyboardInterrupt as error:
                if (place := _deepest_function_of_ours(error.__traceback__)) is not None:
                    places[place] += 1
            assert not hasattr(scene.subject, "_lock") or is_free(scene.subject)
            assert scene.check() == expected
    return places


def _deepest_function_of_ours(traceback):
    place = None
    while traceback is not None:
        if traceback.tb_frame.f_globals["__name__"].startswith("anyglm"):
            place = traceback.tb_frame.f_code.co_name
        traceback = traceback.tb_next
    return place


def at_every_line(scene, *modules):
    """Sends SIGINT before each line of these modules in turn. Returns how many there were."""
    _, expected = undisturbed(scene)
    for target in itertools.count():
        scene.start()
        lines = itertools.count()

        def trace(frame, event, _, lines=lines, target=target):
            if event == "line" and next(lines) == target:
                signal.raise_signal(signal.SIGINT)
            return trace if frame.f_globals["__name__"].endswith(modules) else None

        earlier = sys.gettrace()
        with default_handler():
            try:
                sys.settrace(trace)
                scene.call()
            except KeyboardInterrupt:
                pass
            else:
                assert next(lines) <= target, "the interrupt was swallowed"
                return target
            finally:
                sys.settrace(earlier)
        assert scene.check() == expected, f"after line {target}"
