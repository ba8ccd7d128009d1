"""Prints the speed table of docs/benchmarks.md. Each ratio is measured side by side, in CPU time.

python bench/speed/table.py [--quick] [--only PART ...] [--plot FILE]
"""

import argparse

import anyglm as ag
import libraries
import memory
import rounds
from threadpoolctl import threadpool_limits

PARTS = {
    "published": rounds.published_rows,
    "costs": rounds.cost_rows,
    "loop": libraries.python_loop_rows,
    "mle": libraries.mle_rows,
    "contains": libraries.contains_rows,
    "kernels": libraries.kernel_rows,
    "memory": memory.memory_rows,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--quick", action="store_true", help="one repeat, and at most 10^5 rounds or rows"
    )
    parser.add_argument("--only", nargs="*", choices=PARTS, default=list(PARTS))
    parser.add_argument(
        "--plot", metavar="FILE", help="also draw the cost of a round in T, d and K"
    )
    args = parser.parse_args()

    import glum  # noqa: F401  (its thread pool must exist before it can be limited)

    print(ag.build_info(), "\n\n| work | against | ours and theirs | ratio |\n|---|---|--:|--:|")
    with threadpool_limits(1):
        for part in args.only:
            for row in PARTS[part](1 if args.quick else 8):
                print("|", " | ".join(row), "|", flush=True)
        if args.plot:
            rounds.plot_scaling(args.plot)


if __name__ == "__main__":
    main()
