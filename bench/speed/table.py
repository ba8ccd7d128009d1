"""Prints the tables of docs/benchmarks/speed.md. Each ratio is measured side by side, in CPU time.

python bench/speed/table.py [--only PART ...] [--rows PATTERN] [--quick] [--plot FILE]

The headline is the worst ratio of one of our rounds to the fastest peer's on the same problem.
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Callable

import anyglm as ag
import libraries
import memory
import numpy as np
import players
import rounds
import workloads
from threadpoolctl import threadpool_limits

PAIRS = {
    "published": rounds.published_rows,
    "horizon": rounds.cost_rows,
    "mle": libraries.mle_rows,
    "contains": libraries.contains_rows,
    "kernels": libraries.kernel_rows,
    "memory": memory.memory_rows,
}
PEERS = ["LinUCB in NumPy", "gittins", "Vowpal Wabbit", "pymab"]


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---|" + "--:|" * (len(cells) - 1))


def microseconds(seconds: float | None) -> str:
    return "" if seconds is None else f"{1e6 * seconds:,.{int(seconds < 1e-5)}f}"


def quickest(
    workload: workloads.Workload, share: float, turns: int
) -> tuple[dict[str, np.ndarray], dict[str, float]]:
    """Our rounds' seconds, and the peers' usual ones. All take turns, and each keeps its least."""
    problem = workload.problem()
    block = 1 if problem.per_action else 50
    ours, peers = defaultdict(list), defaultdict(list)
    for _ in range(turns):
        for policy in workload.policies:
            ours[policy].append(workload.seconds_by_round(policy, share, block))
        for peer, make in players.peers_for(problem).items():
            peers[peer].append(players.usual_seconds(make(problem), problem))
    return (
        {policy: min(runs, key=np.mean) for policy, runs in ours.items()},
        {peer: min(runs) for peer, runs in peers.items()},
    )


def beside_peers(wanted: Callable[[str], object], share: float, turns: int) -> None:
    """A label's row also gives its growth, from the second tenth of the rounds to the last, and its
    spread, the 99th percentile of a round over the median."""
    ratios: dict[str, dict[str, float]] = {policy: {} for policy in workloads.OURS}
    print_header("µs a round", *workloads.POLICIES, *PEERS, "growth", "spread")
    for name in filter(wanted, workloads.WORKLOADS):
        workload = workloads.WORKLOADS[name]
        ours, peers = quickest(workload, share, turns)
        seconds = {policy: float(each.mean()) for policy, each in ours.items()}
        cells = [
            microseconds((seconds | peers).get(each)) for each in [*workloads.POLICIES, *PEERS]
        ]
        steadiness = ["", ""]
        if workload.problem().per_action:
            each = ours["SievedMix"]
            tenths = [part.mean() for part in np.array_split(each, 10)]
            steadiness = [
                f"{tenths[-1] / tenths[1]:.2f}",
                f"{np.percentile(each, 99) / np.median(each):.0f}",
            ]
        print_row(name, *cells, *steadiness)
        for policy in ratios.keys() & seconds:
            ratios[policy][name] = seconds[policy] / min(peers.values())

    print_header("our time over the fastest peer's", "worst", "median", "best")
    for policy, found in ratios.items():
        if found:
            worst, best = (
                f"{found[k]:.2f} ({k})"
                for k in (max(found, key=found.get), min(found, key=found.get))
            )
            print_row(policy, worst, f"{np.median(list(found.values())):.2f}", best)


def main() -> None:
    parts = ["peers", "alone", *PAIRS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=parts, default=parts)
    parser.add_argument("--rows", default="", metavar="PATTERN", help="of the first two parts")
    parser.add_argument("--quick", action="store_true", help="one repeat, and fewer rounds or rows")
    parser.add_argument("--plot", metavar="FILE", help="also draw a round's cost in T, d and K")
    args = parser.parse_args()
    wanted, turns = re.compile(args.rows).search, 1 if args.quick else 3

    if "mle" in args.only:
        import glum  # noqa: F401  (its thread pool must exist before it can be limited)

    print(ag.build_info())
    with threadpool_limits(1):
        if "peers" in args.only:
            beside_peers(wanted, 0.1 if args.quick else 1, turns)
        if "alone" in args.only:
            print_header("work that no peer does", "µs")
            for name in filter(wanted, workloads.WITHOUT_PEERS):
                print_row(name, microseconds(min(workloads.seconds(name) for _ in range(turns))))
        for part in filter(PAIRS.__contains__, args.only):
            print_header("work", "against", "ours and theirs", "ratio")
            for row in PAIRS[part](1 if args.quick else 4):
                print_row(*row)
        if args.plot:
            rounds.plot_scaling(args.plot)


if __name__ == "__main__":
    main()
