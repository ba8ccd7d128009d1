"""Compares two builds: whether their runs are bit-identical, and the cost of each row of table.py.

python bench/speed/against_commit.py OLD [NEW] [--only runs|speed] [--rows TEXT] [--quick]

OLD and NEW are commits, or folders that hold a built anyglm. NEW defaults to the working tree.
"""

import argparse
import statistics
import sys
from pathlib import Path

import workloads

sys.path.append(str(Path(__file__).parents[1]))
from builds import Build  # noqa: E402


def compare_runs(old: str, new: str | None, kernels: list[str], horizon: int) -> bool:
    """Plays all that the old build can play, and lists what the new one plays otherwise."""
    same = True
    for kernel in kernels:
        with Build(old, ANYGLM_KERNEL=kernel) as before, Build(new, ANYGLM_KERNEL=kernel) as after:
            expected, found = (each.call(workloads.digests, horizon) for each in (before, after))
        differing = [name for name in expected if found.get(name) != expected[name]]
        print(f"{kernel}: {len(expected) - len(differing)} of {len(expected)} runs are identical")
        for name in differing:
            parts = [k for k, v in expected[name].items() if found.get(name, {}).get(k) != v]
            print(f"  {name}: {', '.join(parts)}")
        same = same and not differing
    return same


def compare_speed(old: str, new: str | None, kernels: list[str], args: argparse.Namespace) -> None:
    """The two take turns at going first, and each turn gives one ratio of CPU times."""
    print("\n| work | old, ms | new, ms | new / old, best times | median | quartiles |")
    print("|---|--:|--:|--:|--:|--:|")
    rows = [(name, name, {}) for name in workloads.TIMED if name != "pass"]
    rows += [(f"a pass, d = 2, {each}", "pass", {"ANYGLM_KERNEL": each}) for each in kernels]
    for label, name, environment in rows:
        if args.rows not in label:
            continue
        with Build(old, **environment) as before, Build(new, **environment) as after:
            times = {before: [], after: []}
            while len(times[after]) < 3 or sum(times[after]) < args.seconds:
                for each in (before, after) if len(times[after]) % 2 else (after, before):
                    times[each].append(each.call(workloads.seconds, name, args.quick))
        was, now = min(times[before]), min(times[after])
        ratios = [a / b for a, b in zip(times[after], times[before], strict=True)]
        low, median, high = statistics.quantiles(ratios, method="inclusive")
        print(
            f"| {label} | {1e3 * was:,.1f} | {1e3 * now:,.1f} | {now / was:.3f} | {median:.3f} "
            f"| {low:.2f} to {high:.2f} |",
            flush=True,
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old")
    parser.add_argument("new", nargs="?")
    parser.add_argument("--only", choices=["runs", "speed"])
    parser.add_argument("--rows", default="", metavar="TEXT", help="time the rows that hold it")
    parser.add_argument("--seconds", type=float, default=1, help="for each build and row")
    parser.add_argument("--quick", action="store_true", help="a tenth of the longest runs")
    args = parser.parse_args()

    with Build(args.old) as build:
        kernels = build.call(workloads.kernels)
    same = True
    if args.only != "speed":
        same = compare_runs(args.old, args.new, kernels, 100 if args.quick else 1000)
    if args.only != "runs":
        compare_speed(args.old, args.new, kernels, args)
    return 0 if same else 1


if __name__ == "__main__":
    sys.exit(main())
