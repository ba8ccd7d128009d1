"""What `count_pending` does to the spread of waiting users, to regret and to coverage.

python bench/statistics/pending.py [--runs N] [--rounds T]
"""

import argparse
import time

import anyglm as ag
import numpy as np

FAMILY, RADIUS, WINDOW = ag.Bernoulli(), 6.0, 500
AXES = np.eye(5)
MEANS = np.array([0.3, 0.35, 0.4, 0.45, 0.5])


def logit(p):
    return np.log(p / (1 - p))


def unit_rows(rng, count, dim):
    rows = rng.normal(size=(count, dim))
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def axes(rng):
    return logit(rng.permutation(MEANS)), lambda: AXES


def fixed_arms(rng):
    arms = unit_rows(rng, 20, 5)
    return 3 * unit_rows(rng, 1, 5)[0], lambda: arms


def fresh_arms(rng):
    return 3 * unit_rows(rng, 1, 5)[0], lambda: unit_rows(rng, 20, 5)


def contexts(rng):
    return 3 * unit_rows(rng, 5, 3), lambda: np.tile(unit_rows(rng, 1, 3), (5, 1))


PROBLEMS = {
    "5 axes, means 0.3 to 0.5": axes,
    "20 fixed arms, d = 5": fixed_arms,
    "20 fresh arms, d = 5": fresh_arms,
    "`PerAction`, 5 actions, d = 3": contexts,
}


def largest_share(make, learned, count_pending, seed):
    policy = make(FAMILY, ag.Ball(5, RADIUS))
    policy.update(
        np.tile(AXES, (learned, 1)), np.random.default_rng(seed).random(5 * learned) < 0.3
    )
    feedback = ag.DelayedFeedback(policy, 600, count_pending=count_pending)
    return np.bincount([feedback.select(AXES).arm for _ in range(5000)]).max() / 5000


def spread_table(runs):
    print("The largest share of 5,000 pending decisions, among five arms of mean 0.3\n")
    print("| policy | rows learned an arm | not counted | counted |\n|---|--:|--:|--:|")
    for make in (ag.OFUMix, ag.SievedMix):
        for learned in (0, 100, 1000):
            seeds = range(min(runs, 5) if learned else 1)
            counted = np.mean([largest_share(make, learned, True, seed) for seed in seeds])
            plain = largest_share(make, learned, False, 0)
            print(f"| {make.__name__} | {learned:,} | {plain:.0%} | {counted:.0%} |", flush=True)


def run(make, problem, count_pending, rounds, seed):
    """Regret, whether the sets held theta throughout, and the seconds that a decision took."""
    rng, now = np.random.default_rng(seed), 0
    theta, offer = problem(rng)
    policy = make(FAMILY, ag.Ball(theta.shape[-1], RADIUS))
    policy = ag.PerAction(policy, len(theta)) if theta.ndim == 2 else policy
    feedback = ag.DelayedFeedback(policy, WINDOW, count_pending=count_pending, clock=lambda: now)
    regret, seconds, played = 0.0, 0.0, []
    for now in range(rounds):  # noqa: B007
        arms = offer()
        means = 1 / (1 + np.exp(-np.sum(arms * theta, axis=1)))
        start = time.thread_time()
        arm, ticket = feedback.select(arms)
        seconds += time.thread_time() - start
        if reward := rng.random() < means[arm]:
            feedback.report(ticket)
        regret += means.max() - means[arm]
        played.append((arm, arms[arm], reward))
    return regret, is_covered(policy, theta, played[: feedback.released]), seconds / rounds


class Recorded:
    """Offers one recorded row in each round, so that `simulate` watches the set that they make."""

    def __init__(self, theta, rows):
        _, x, rewards = zip(*rows, strict=True)
        self.theta, self.x, self.rewards = theta, np.array(x), np.array(rewards)

    def offer(self, round, rng):
        return self.x[round : round + 1], np.zeros(1)

    def reward(self, round, arm, rng):
        return self.rewards[round]


def is_covered(policy, theta, rows):
    if theta.ndim == 2:
        return all(
            is_covered(each, theta[action], [row for row in rows if row[0] == action])
            for action, each in enumerate(policy.policies)
        )
    again = ag.OFUMix(FAMILY, policy.space, policy.confidence_set.delta)
    return not rows or ag.simulate(again, Recorded(theta, rows), len(rows)).covered


def regret_table(runs, rounds):
    print(f"\n{runs} runs of {rounds:,} decisions, {WINDOW} always pending: not counted, counted\n")
    print("| problem | policy | regret | paired gain | coverage | us a decision |")
    print("|---|---|--:|--:|--:|--:|")
    for name, problem in PROBLEMS.items():
        for make in (ag.OFUMix, ag.SievedMix):
            plain, counted = (
                np.array([run(make, problem, counts, rounds, seed) for seed in range(runs)])
                for counts in (False, True)
            )
            gain = plain[:, 0] - counted[:, 0]
            regret, coverage, seconds = np.column_stack([plain.mean(0), counted.mean(0)])
            print(
                f"| {name} | {make.__name__} | {regret[0]:.0f}, {regret[1]:.0f} "
                f"| {gain.mean():.0f} ± {gain.std(ddof=1) / np.sqrt(runs):.0f} "
                f"| {coverage[0]:.0%}, {coverage[1]:.0%} "
                f"| {1e6 * seconds[0]:.0f}, {1e6 * seconds[1]:.0f} |",
                flush=True,
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=3000)
    args = parser.parse_args()
    spread_table(args.runs)
    regret_table(args.runs, args.rounds)


if __name__ == "__main__":
    main()
