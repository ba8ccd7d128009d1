"""A round on a KernelSet, against OFUMix of an earlier build on the same features, and as T grows.

python bench/speed/kernel_rounds.py [OLD] [NEW] [--runs N] [--horizon T]

OLD and NEW are commits, or folders that hold a built anyglm. NEW defaults to the working tree.
"""

import argparse
import sys
import time
from pathlib import Path

import anyglm as ag
import numpy as np

sys.path.append(str(Path(__file__).parents[1]))
from builds import Build  # noqa: E402

POINTS, BOUND = np.linspace(0, 1, 100)[:, None], 4.0


def matern(A, B):
    scaled = np.sqrt(5) * np.abs(A - B.T) / 0.2
    return (1 + scaled + scaled**2 / 3) * np.exp(-scaled)


def new_set():
    return ag.KernelSet(ag.Bernoulli(), matern, POINTS, BOUND)


def features_and_scale():
    return new_set().features(POINTS), new_set().prior_scale


def play(policy, arms, seed, marks):
    """The CPU seconds up to each mark, for a function of norm 3."""
    rng = np.random.default_rng(seed)
    centres, weights = rng.random((12, 1)), rng.normal(size=12)
    weights *= 3 / np.sqrt(weights @ matern(centres, centres) @ weights)
    means, luck = ag.Bernoulli().mean(matern(POINTS, centres) @ weights), rng.random(marks[-1])
    start, seconds = time.process_time(), []
    for played in range(marks[-1]):
        arm = policy.select(arms)
        policy.update(arms[arm], float(luck[played] < means[arm]))
        if played + 1 in marks:
            seconds.append(time.process_time() - start)
    return np.array(seconds)


def on_features(features, scale, seed, marks):
    space = ag.Ball(features.shape[1], BOUND)
    return play(ag.OFUMix(ag.Bernoulli(), space, prior_scale=scale), features, seed, marks)


def on_kernel(name, seed, marks):
    return play(getattr(ag, name)(new_set()), POINTS, seed, marks)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", nargs="?", default="a190c80")
    parser.add_argument("new", nargs="?")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--horizon", type=int, default=30_000, help="of the one long run")
    args = parser.parse_args()

    with Build(args.old) as old, Build(args.new) as new:
        features, scale = new.call(features_and_scale)
        totals = sum(
            np.concatenate(
                [
                    old.call(on_features, features, scale, seed, [1000]),
                    *(new.call(on_kernel, name, seed, [1000]) for name in ("Optimistic", "Sieved")),
                ]
            )
            for seed in range(args.runs)
        )
        print(f"Rank {features.shape[1]}, 1,000 rounds\n\n| policy | ms a round | times faster |")
        print("|---|--:|--:|")
        for name, total in zip(
            (f"OFUMix, {args.old}", "Optimistic", "Sieved"), totals, strict=True
        ):
            print(f"| {name} | {total / args.runs:.2f} | {totals[0] / total:.1f} |", flush=True)

        marks = [mark for mark in (1000, 3000, 10_000, 30_000) if mark < args.horizon]
        marks.append(args.horizon)
        seconds = np.diff(new.call(on_kernel, "Optimistic", 0, marks), prepend=0)
        print("\n| rounds | Optimistic, ms a round |\n|---|--:|")
        for first, last, spent in zip([0, *marks], marks, seconds, strict=False):
            print(f"| {first:,} to {last:,} | {1e3 * spent / (last - first):.2f} |")


if __name__ == "__main__":
    main()
