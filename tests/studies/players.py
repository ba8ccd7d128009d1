"""Policies and settings for the studies' tests, importable by worker processes."""

import os
import time
from pathlib import Path

import anyglm as ag
import numpy as np

FAMILY, SPACE = ag.Bernoulli(), ag.Ball(2, 4.0)
BANDIT = ag.Bandit(FAMILY, ag.RandomDirection(2, 3.0), ag.RandomArms(5))


class Explorer:
    """A randomised policy in Python."""

    def __init__(self, epsilon=0.2):
        self.epsilon, self.direction, self.rng = epsilon, np.zeros(2), np.random.default_rng()

    def reseed(self, seed):
        self.rng = np.random.default_rng(seed)

    def select(self, arms):
        if self.rng.random() < self.epsilon:
            return self.rng.integers(len(arms))
        return np.argmax(arms @ self.direction)

    def update(self, x, reward):
        self.direction += (reward - 0.5) * x


class Scripted(Explorer):
    """Plays as `Explorer`. As a run starts it logs the repeat, and does what a file tells it."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.repeat, self.started = Path(folder), None, False

    def reseed(self, seed):
        super().reseed(seed)
        self.repeat = seed.spawn_key[0] if seed.spawn_key else None

    def select(self, arms):
        if not self.started:
            self.started = True
            with open(self.folder / "log", "a") as log:
                log.write(f"{self.repeat}\n")
            if (self.folder / f"raise-{self.repeat}").exists():
                raise ZeroDivisionError(f"unlucky in {self.repeat}")
            if (order := self.folder / f"die-{self.repeat}").exists():
                order.unlink()
                os._exit(1)
            if (self.folder / f"hang-{self.repeat}").exists():
                time.sleep(120)
        return super().select(arms)

    def played(self):
        log = self.folder / "log"
        return [int(line) for line in log.read_text().split()] if log.exists() else []


class Dawdler(Scripted):
    """Ten thousand rounds of it take longer than any test waits."""

    def update(self, x, reward):
        time.sleep(0.02)


def field():
    return {
        "OFUGLB": ag.OFUGLB(FAMILY, SPACE),
        "OFUMix": ag.OFUMix(FAMILY, SPACE),
        "explorer": Explorer(),
    }


def study_of(policies, **options):
    settings = {"bandit": BANDIT, "horizon": 300, "repeats": 6, "seed": 7, "points": 50}
    return ag.compare(policies, **{**settings, **options})


def assert_same(study, other):
    assert study.names == other.names
    assert not study.failures and not other.failures
    assert study.rounds.tobytes() == other.rounds.tobytes()
    assert study.theta.tobytes() == other.theta.tobytes()
    for name in study.names:
        assert study.regret[name].tobytes() == other.regret[name].tobytes()
        np.testing.assert_array_equal(study.first_miss[name], other.first_miss[name])
        np.testing.assert_array_equal(study.covered[name], other.covered[name])


class Drifting:
    """An open environment, whose parameter turns by `speed` in each round."""

    family = FAMILY

    def __init__(self, speed=0.02):
        self.speed = speed

    def reset(self, rng):
        self.angle = rng.uniform(0, 2 * np.pi)

    @property
    def theta(self):
        return 3 * np.array([np.cos(self.angle), np.sin(self.angle)])

    def offer(self, round, rng):
        self.angle += self.speed
        arms = rng.uniform(-0.7, 0.7, (5, 2))
        return arms, FAMILY.mean(arms @ self.theta)
