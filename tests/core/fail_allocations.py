"""Fails the allocations of each call in turn, and prints every lasting effect that it finds.

test_limits.py runs it with failing_allocator.cpp preloaded. The argument is how many allocations
of each call to try; past the first few they are spread over the whole call.
"""

import contextlib
import ctypes
import sys
import warnings
from pathlib import Path

import anyglm as ag
import numpy as np
from anyglm import _core
from baselines.lineup import ALL, RIVALS
from reference import families
from reference.problems import in_ball

PROCESS = ctypes.CDLL(None)
COUNTDOWN = ctypes.c_long.in_dll(PROCESS, "countdown")
NEVER = 2**62


def aim_at_the_core():
    for line in Path("/proc/self/maps").read_text().splitlines():
        span, permissions = line.split()[:2]
        if line.endswith(Path(_core.__file__).name) and "x" in permissions:
            for name, address in zip(("code_begin", "code_end"), span.split("-"), strict=True):
                ctypes.c_size_t.in_dll(PROCESS, name).value = int(address, 16)


@contextlib.contextmanager
def failing(allocation):
    COUNTDOWN.value = allocation
    try:
        yield
    finally:
        COUNTDOWN.value = 0


def players():
    for family in ALL:
        for kind in (ag.OFUGLB, ag.OFUGLBe, ag.OFUMix):
            for space in (ag.Ball(2, 2.0), ag.Ball(5, 2.0), ag.Box([-1.0] * 3, [1.0] * 3)):
                yield kind, family, space
    for rival in RIVALS:
        for family in rival.families:
            yield rival, family, ag.Ball(5, 2.0)


def check(make, family, space, tries):
    """Yields a line for each call that a failure left unlike a call that was never made."""
    rng = np.random.default_rng(0)
    X, arms = in_ball(rng, 40, space.dim)[rng.integers(40, size=90)], in_ball(rng, 4, space.dim)
    r = families.sample(family, rng, X @ np.full(space.dim, 0.4))

    def trained():  # with warm caches, and rows that they have not seen
        policy = make(family, space)
        policy.update(X[:24], r[:24])
        policy.select(arms)
        policy.update(X[24:32], r[24:32])
        return policy

    def future(policy):
        answers = [policy.select(arms), *policy.scores(arms)]
        policy.update(X[-1], r[-1])
        return np.array([*answers, policy.select(arms), *policy.scores(arms)])

    calls = {
        "update": lambda policy: policy.update(X[32], r[32]),
        "update of a batch": lambda policy: policy.update(X[32:], r[32:]),
        "select": lambda policy: policy.select(arms),
        "scores": lambda policy: policy.scores(arms),
        "state": lambda policy: getattr(policy, "confidence_set", policy).__getstate__(),
    }
    if hasattr(trained(), "confidence_set"):
        calls["contains"] = lambda policy: policy.confidence_set.contains(arms)
    untouched = future(trained())
    for name, call in calls.items():
        policy = trained()
        with failing(NEVER):
            call(policy)
            count = NEVER - COUNTDOWN.value
        done, refusals = future(policy), 0
        spread = np.linspace(1, count, tries).astype(int)
        for allocation in sorted({*range(1, min(count, tries) + 1), *spread}):
            policy, expected = trained(), done
            try:
                with failing(allocation):
                    call(policy)  # it may succeed, when the memory was only to save time
            except MemoryError:
                expected, refusals = untouched, refusals + 1
            if not np.allclose(future(policy), expected, rtol=1e-6, atol=1e-6):
                yield f"{make} {family} {space}: {name}, allocation {allocation} of {count}"
        if refusals == 0:
            yield f"{make} {family} {space}: no failure reached {name}"


if __name__ == "__main__":
    warnings.simplefilter("ignore", ag.GuaranteeWarning)
    aim_at_the_core()
    for player in players():
        for line in check(*player, tries=int(sys.argv[1])):
            print(line, flush=True)
