"""The share of a study of short runs that is spent outside the round loop, in CPU time.

python bench/speed/short_runs.py [--repeats N]
"""

import argparse
import time

import anyglm as ag

FAMILY, HORIZON = ag.Bernoulli(), 50


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=10_000)
    repeats = parser.parse_args().repeats
    print(f"{repeats:,} runs of {HORIZON} rounds, d = 2, S = 6, 20 fresh arms\n")
    print("| policy | us a run in the loop | outside it | share outside |\n|---|--:|--:|--:|")
    bandit = ag.Bandit(FAMILY, ag.RandomDirection(2, 5.0), ag.RandomArms(20))
    for make in (ag.OFUMix, ag.OFUGLB):
        start = time.thread_time()
        study = ag.compare([make(FAMILY, ag.Ball(2, 6.0))], bandit, HORIZON, repeats, seed=0)
        total = 1e6 * (time.thread_time() - start) / repeats
        loop = 1e6 * study.seconds[make.__name__].mean()
        print(f"| {make.__name__} | {loop:.0f} | {total - loop:.0f} | {1 - loop / total:.0%} |")


if __name__ == "__main__":
    main()
