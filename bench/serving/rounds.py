"""What a round costs through the wrappers, and with a policy of one's own.

python bench/serving/rounds.py
"""

import time

import anyglm as ag
import numpy as np

FAMILY, ROUNDS, REPEATS = ag.Bernoulli(), 20_000, 3


def plain_loop(policy, arms, clicks):
    for offered, clicked in zip(arms, clicks, strict=True):
        policy.update(offered[policy.select(offered)], clicked)


def delayed_loop(policy, arms, clicks, **options):
    now = 0.0
    feedback = ag.DelayedFeedback(policy, 100, clock=lambda: now, **options)
    for offered, clicked in zip(arms, clicks, strict=True):
        now += 1
        feedback.report(feedback.select(offered).ticket, clicked)


def delay_table():
    print("| policy | d, arms | plain, microseconds | delayed, over plain |\n|---|---|--:|--:|")
    for make in (ag.OFUMix, ag.SievedMix):
        for dim, count in ((2, 10), (5, 20), (50, 200)):
            rng, rounds = np.random.default_rng(0), ROUNDS // (1 if dim < 50 else 50)
            arms = list(rng.uniform(-1, 1, (rounds, count, dim)) / np.sqrt(dim))
            clicks = (rng.random(rounds) < 0.7).astype(float).tolist()
            for offered in arms:
                offered[:, 0] = np.abs(offered[:, 0])
            best = {plain_loop: np.inf, delayed_loop: np.inf}
            for loop in [*best] * REPEATS:
                policy, start = make(FAMILY, ag.Ball(dim, 4.0)), time.process_time()
                loop(policy, arms, clicks)
                best[loop] = min(best[loop], time.process_time() - start)
            plain, ratio = 1e6 * best[plain_loop] / rounds, best[delayed_loop] / best[plain_loop]
            print(f"| {make.__name__} | {dim}, {count} | {plain:.1f} | {ratio:.1f} |")


class Own:
    """It shows its set, so every round checks that the set holds the parameter."""

    def __init__(self):
        self.inner = ag.OFUMix(FAMILY, ag.Ball(5, 4.0))
        self.confidence_set = self.inner.confidence_set

    def select(self, arms):
        return self.inner.select(arms)

    def update(self, x, reward):
        self.inner.update(x, reward)


def own_policy():
    bandit = ag.Bandit(FAMILY, ag.RandomDirection(5, 3.0), ag.RandomArms(20))
    for horizon in (2_000, 40_000):
        seconds = min(ag.simulate(Own(), bandit, horizon, seed=0).seconds for _ in range(3))
        print(f"a policy of one's own, T = {horizon:,}: {1e6 * seconds / horizon:.1f} microseconds")


if __name__ == "__main__":
    delay_table()
    own_policy()
