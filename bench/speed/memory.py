"""The rows of bench/speed/table.py that concern a policy's memory. Linux only."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import anyglm as ag
import numpy as np
from published_method import random_arms
from rounds import Row, Setting

SETTINGS = {
    "fresh arms, d = 2": Setting(),
    "OFUMix, fresh arms, d = 2": Setting(mixture=True),
    "OFUMix, fresh arms, d = 5": Setting(5, 20, mixture=True),
    "OFUMix, fresh arms, d = 20": Setting(20, 20, mixture=True),
    "20 fixed arms, d = 20": Setting(20, 20, fixed_arms=True),
    "Gaussian, 20 arms, d = 20": Setting(20, 20, family=ag.Gaussian()),
}


def _resident(field: str) -> int:
    status = Path("/proc/self/status").read_text()
    return 1024 * int(status.split(f"{field}:")[1].split()[0])


def peak_growth(setting: Setting, horizons: list[int]) -> Iterator[tuple[int, int]]:
    """At each horizon, the rise of the process's peak memory and the bytes of the stored rows."""
    rng = np.random.default_rng(0)
    theta = np.full(setting.dim, 5 / np.sqrt(setting.dim))
    fixed = random_arms(setting.arms, setting.dim, rng)
    # In many dimensions the policy is asked for one choice in a hundred, to keep this quick.
    every = 1 if setting.dim == 2 else 100

    def play(policy: ag.Optimistic, rounds: int) -> None:
        for _ in range(rounds // every):
            arms = fixed if setting.fixed_arms else random_arms(setting.arms, setting.dim, rng)
            first = policy.select(arms)
            played = (
                arms[[first, *rng.integers(setting.arms, size=every - 1)]]
                if every > 1
                else arms[[first]]
            )
            policy.update(played, rng.uniform(size=every) < ag.Bernoulli().mean(played @ theta))

    play(setting.policy(), 2000)  # loads the code
    policy, start = setting.policy(), _resident("VmRSS")
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    for horizon in horizons:
        play(policy, horizon - policy.confidence_set.n)
        rows = policy.confidence_set._native.rows_stored()
        yield max(0, _resident("VmHWM") - start), rows * (setting.dim + 2) * 8


def memory_rows(repeats: int) -> Iterator[Row]:
    horizons = [10**5, 10**6] if repeats > 1 else [10**5]
    for name, setting in SETTINGS.items():
        output = subprocess.check_output([sys.executable, __file__, name, *map(str, horizons)])
        sizes = np.array(output.split(), dtype=float).reshape(-1, 2) / 1e6
        if setting.fixed_arms or setting.family == ag.Gaussian():
            growth = f"{sizes[-1, 0]:.2f} and {sizes[0, 0]:.2f} MB"
            yield (
                f"peak memory at T = {horizons[-1]:,}, {name}",
                "T = 100,000",
                growth,
                f"{sizes[-1, 0] - sizes[0, 0]:.2f} MB more",
            )
            continue
        for horizon, (peak, rows) in zip(horizons, sizes, strict=True):
            yield (
                f"peak memory at T = {horizon:,}, {name}",
                "its stored rows",
                f"{peak:.1f} and {rows:.1f} MB",
                f"{peak / rows:.2f} of the size",
            )


if __name__ == "__main__":
    for sizes in peak_growth(SETTINGS[sys.argv[1]], [int(word) for word in sys.argv[2:]]):
        print(*sizes)
