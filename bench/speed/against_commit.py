"""Compares two builds: whether their runs are bit-identical, and the cost of each workload.

python bench/speed/against_commit.py OLD [NEW] [--only runs|speed] [--rows PATTERN] [--share 0.1]

OLD and NEW are commits, or folders that hold a built anyglm. NEW defaults to the working tree.
"""

import argparse
import re
import statistics
import sys
import time
from pathlib import Path

import digests
import workloads

sys.path.append(str(Path(__file__).parents[1]))
from builds import Build  # noqa: E402


def compare_runs(old: str, new: str | None, kernels: list[str], horizon: int) -> bool:
    """Plays all that the old build can play, and lists what the new one plays otherwise."""
    same = True
    for kernel in kernels:
        with Build(old, ANYGLM_KERNEL=kernel) as before, Build(new, ANYGLM_KERNEL=kernel) as after:
            expected, found = (each.call(digests.digests, horizon) for each in (before, after))
        differing = [name for name in expected if found.get(name) != expected[name]]
        print(f"{kernel}: {len(expected) - len(differing)} of {len(expected)} runs are identical")
        for name in differing:
            parts = [k for k, v in expected[name].items() if found.get(name, {}).get(k) != v]
            print(f"  {name}: {', '.join(parts)}")
        same = same and not differing
    return same


def compare_speed(old: str, new: str | None, args: argparse.Namespace) -> None:
    """The two take turns at going first, and each turn gives one ratio of CPU times."""
    print("\n| work | old, µs | new, µs | old / new | turns |\n|---|--:|--:|--:|--:|")
    with Build(old) as before, Build(new) as after:
        for name in filter(re.compile(args.rows).search, workloads.NAMES):
            times, end = {before: [], after: []}, time.monotonic() + args.seconds
            try:
                while not times[after] or time.monotonic() < end:
                    for each in (before, after) if len(times[after]) % 2 else (after, before):
                        times[each].append(1e6 * each.call(workloads.seconds, name, args.share))
            except RuntimeError as error:  # such as a name that the old build lacks
                print(f"| {name} | {str(error).splitlines()[-1]} | | | |")
                continue
            ratio = statistics.median(a / b for a, b in zip(*times.values(), strict=True))
            was, now = map(statistics.median, times.values())
            print(
                f"| {name} | {was:,.1f} | {now:,.1f} | {ratio:.2f} | {len(times[after])} |",
                flush=True,
            )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old")
    parser.add_argument("new", nargs="?")
    parser.add_argument("--only", choices=["runs", "speed"])
    parser.add_argument("--rows", default="", metavar="PATTERN", help="time only these")
    parser.add_argument("--seconds", type=float, default=2, help="of turns, for each row")
    parser.add_argument("--share", type=float, default=1, help="of the rounds of each run")
    args = parser.parse_args()

    with Build(args.old) as build:
        kernels = build.call(digests.kernels)
    same = True
    if args.only != "speed":
        same = compare_runs(args.old, args.new, kernels, int(1000 * args.share))
    if args.only != "runs":
        compare_speed(args.old, args.new, args)
    return 0 if same else 1


if __name__ == "__main__":
    sys.exit(main())
