"""Solves seeded random problems with hostile numerics and checks every certificate.

python bench/robustness/soak.py [--problems 100000] [--most-rows 400] [--jobs 2] [--unbounded]
"""

import argparse
import sys
import time
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

sys.path[:0] = [str(Path(__file__).parents[2] / folder) for folder in ("tests/soak", "tests")]
from certificate_checks import check, check_long  # noqa: E402
from hostile_problems import make_long_problem, make_problem  # noqa: E402
from unbounded_problems import check_unbounded, make_unbounded_problem  # noqa: E402

MPMATH_EVERY, LONG_EVERY = 100, 25


def examine(seed: int, most_rows: int, unbounded: bool) -> tuple[Counter, float, list[str]]:
    long, readings, limited = not unbounded and seed % LONG_EVERY == 1, 0, 0
    make = make_unbounded_problem if unbounded else make_problem
    problem = make_long_problem(seed) if long else make(seed, most_rows)
    use_mpmath = not unbounded and seed % MPMATH_EVERY == 0
    start = time.process_time()
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            if unbounded:
                faults, results, limited = check_unbounded(problem)
            elif long:
                faults, results, readings = check_long(problem)
            else:
                faults, results = check(problem, use_mpmath)
        except Exception as error:
            faults, results = [repr(error)], []
    inexact = [best.gap / max(1, abs(best.value)) for best in results if best.status != "converged"]
    counts = Counter(
        problems=1,
        in_mpmath=use_mpmath,
        long_problems=long,
        those_that_read_the_cubic_model=readings > 0,
        brackets_of_third_order=readings,
        empty_sets=not results and not faults,
        solves=len(results),
        infinite_ends=sum(best.gap == np.inf for best in results),
        those_set_by_the_limit=limited,
        inexact_solves=len(inexact),
        problems_with_an_inexact_solve=bool(inexact),
        faults=len(faults),
    )
    notes = [f"FAULT {fault}; {problem}" for fault in set(faults)]
    notes += [f"inexact by {max(inexact):.1e}; {problem}"] if inexact else []
    return counts, 0 if use_mpmath else time.process_time() - start, notes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=100_000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--most-rows", type=int, default=400)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--unbounded", action="store_true", help="problems on Unbounded instead")
    parser.add_argument("--verbose", action="store_true", help="list the inexact solves too")
    args = parser.parse_args()

    totals, slowest = Counter(), 0.0
    seeds = range(args.first_seed, args.first_seed + args.problems)
    with ProcessPoolExecutor(args.jobs, initializer=threadpool_limits, initargs=(1,)) as pool:
        for counts, seconds, notes in pool.map(
            examine, seeds, repeat(args.most_rows), repeat(args.unbounded), chunksize=100
        ):
            totals.update(counts)
            slowest = max(slowest, seconds)
            for note in notes:
                if args.verbose or note.startswith("FAULT"):
                    print(note, flush=True)
    for name, count in totals.items():
        print(f"{name.replace('_', ' '):32}{int(count):>9,}")
    print(f"solves that reach the tolerance {1 - totals['inexact_solves'] / totals['solves']:9.3%}")
    print(f"slowest problem, with its check {slowest:8.2f}s")
    return 1 if totals["faults"] else 0


if __name__ == "__main__":
    sys.exit(main())
