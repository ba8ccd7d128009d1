"""Checks that a million select and update calls on fixed arms leave memory where it was.

    python bench/robustness/leaks.py [--quick]

It counts bytes in use by malloc (glibc 2.33 or later) and Python's own blocks, after a warm-up and
at the end. One leaked allocation in every hundred rounds would fail it.
"""

import argparse
import ctypes
import gc
import sys

import anyglm as ag
import numpy as np

DIM, ARMS, WARM_UP = 3, 10, 10_000
# The store of rows swings between compactions, and the solver keeps a bounded pool of points.
ALLOWED_BYTES, ALLOWED_BLOCKS = 100_000, 100


class MallocInfo(ctypes.Structure):
    _fields_ = [("counts", ctypes.c_size_t * 10)]


def in_use():
    gc.collect()
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = MallocInfo
    counts = mallinfo().counts
    mapped, on_heap = counts[4], counts[7]
    return np.array([mapped + on_heap, sys.getallocatedblocks()])


def growth(policy, rounds):
    rng = np.random.default_rng(0)
    arms = rng.uniform(-0.5, 0.5, size=(ARMS, DIM))
    means = policy.family.mean(arms @ np.ones(DIM))
    draw = {
        ag.Bernoulli: lambda mean: rng.random() < mean,
        ag.Gaussian: rng.normal,
        ag.Poisson: rng.poisson,
    }[type(policy.family)]

    def play(count):
        for _ in range(count):
            choice = policy.select(arms)
            policy.update(arms[choice], float(draw(means[choice])))
        return in_use()

    in_use()  # its first call allocates
    before = play(WARM_UP)
    return play(rounds) - before


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="play 20,000 rounds")
    rounds = 20_000 if parser.parse_args().quick else 1_000_000
    print(f"Growth over {rounds:,} rounds\n{'':20}{'bytes':>10}{'Python blocks':>16}")
    leaked = False
    for kind in (ag.OFUGLB, ag.OFUGLBe, ag.OFUMix):
        for family in (ag.Bernoulli(), ag.Gaussian(), ag.Poisson()):
            size, blocks = growth(kind(family, ag.Ball(DIM, 3.0)), rounds)
            print(f"{kind.__name__:10}{type(family).__name__:10}{size:10,}{blocks:16,}", flush=True)
            leaked |= size > ALLOWED_BYTES or blocks > ALLOWED_BLOCKS
    sys.exit("memory grew" if leaked else 0)


if __name__ == "__main__":
    main()
