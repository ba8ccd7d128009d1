"""Sends real signals at random moments of update, release, select and save. Not on Windows.

python bench/robustness/interrupts.py [--interrupts 1000] [--rows 200000]

After each, the work is finished and compared with an undisturbed run. A difference ends the script.
"""

import argparse
import math
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path[0] = str(Path(__file__).parents[2] / "tests")  # this folder's soak.py would hide its soak
from soak.ctrl_c import SCENES, at_random_moments  # noqa: E402


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--interrupts", type=int, default=1000, help="in all")
    parser.add_argument("--rows", type=int, default=200_000, help="of a batch")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, each = np.random.default_rng(options.seed), math.ceil(options.interrupts / len(SCENES))
    print("| scene | interrupts survived | commonest places |\n|---|--:|---|")
    for scene in SCENES:
        with tempfile.TemporaryDirectory() as folder:
            places = at_random_moments(scene(Path(folder), options.rows), each, rng)
        commonest = ", ".join(f"{name} {count}" for name, count in places.most_common(3))
        print(f"| {scene.__name__} | {places.total()} | {commonest} |", flush=True)


if __name__ == "__main__":
    main()
