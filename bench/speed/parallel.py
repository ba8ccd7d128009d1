"""How `compare` scales: throughput on two threads against one, and the memory of a long study.

python bench/speed/parallel.py [--quick] [--only threads|memory]
"""

import argparse
import multiprocessing
import resource
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import anyglm as ag

FAMILY, SPACE = ag.Bernoulli(), ag.Ball(2, 6.0)
BANDIT = ag.Bandit(FAMILY, ag.RandomDirection(2, 5.0), ag.RandomArms(10))


def rounds_per_second(repeats, n_jobs):
    policies = [ag.OFUGLB(FAMILY, SPACE), ag.OFUMix(FAMILY, SPACE)]
    start = time.perf_counter()
    ag.compare(policies, BANDIT, 10_000, repeats, seed=0, n_jobs=n_jobs, progress=False)
    return len(policies) * repeats * 10_000 / (time.perf_counter() - start)


def threads(repeats, trials):
    """The two are timed in turn, so that a change in the machine's speed touches both."""
    rounds_per_second(2, n_jobs=2)
    pairs = [[rounds_per_second(repeats, n_jobs) for n_jobs in (1, 2)] for _ in range(trials)]
    one, two = map(statistics.median, zip(*pairs, strict=True))
    ratios = [double / single for single, double in pairs]
    print(f"OFUGLB and OFUMix, {repeats} repeats of 10,000 rounds, median of {trials} trials")
    print(f"  one thread   {one:12,.0f} rounds a second")
    print(f"  two threads  {two:12,.0f} rounds a second")
    print(f"  ratio {statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})")


def peak_megabytes(repeats, horizon):
    study = ag.compare([ag.OFUGLB(FAMILY, SPACE)], BANDIT, horizon, repeats, seed=0, n_jobs=2)
    assert not study.failures
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def memory(sizes):
    print("OFUGLB on two threads, peak resident memory of a new process")
    for repeats, horizon in sizes:
        with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as process:
            peak = process.submit(peak_megabytes, repeats, horizon).result()
        print(f"  {repeats:5,} repeats of {horizon:7,} rounds  {peak:6.0f} MB", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="small sizes, for a few seconds")
    parser.add_argument("--only", choices=["threads", "memory"])
    args = parser.parse_args()
    if args.only != "memory":
        threads(*((10, 3) if args.quick else (60, 7)))
    if args.only != "threads":
        memory([(2, 10), (10, 100_000), (40 if args.quick else 1000, 100_000)])


if __name__ == "__main__":
    main()
