"""False verdicts on misleading data, and false doubts on sound data. See docs/benchmarks.md.

python bench/statistics/verdicts.py misleading | sound | waiting [--runs 500] [--only WORD]
"""

import argparse
import sys
import warnings
from pathlib import Path

import anyglm as ag
import numpy as np
from threadpoolctl import threadpool_limits

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests"))
from betting import trials  # noqa: E402


def table(kinds: dict, found, runs: int, only: str) -> None:
    for kind, cases in kinds.items():
        for trial, settings in cases if only in kind else ():
            share = trials.share_of_runs(trial, settings, runs, found)
            shown = ", ".join(f"{k}={getattr(v, '__name__', v)}" for k, v in settings.items())
            print(f"{share:6.1%}  {kind}: {shown}", flush=True)


def waiting(runs: int) -> None:
    print("2,000 visitors one at a time: width over that of 20 blocks, median and worst")
    for share, rate in [(0.5, 0.05), (0.5, 0.3), (0.05, 0.3)]:
        rngs = map(np.random.default_rng, range(runs))
        ratios = [trials.width_one_at_a_time(rng, share, rate) for rng in rngs]
        print(f"share {share}, rate {rate}: {np.median(ratios):.2f}, {max(ratios):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["misleading", "sound", "waiting"])
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--only", default="", help="the kinds whose name holds this word")
    args = parser.parse_args()
    warnings.simplefilter("ignore", ag.GuaranteeWarning)  # a result carries its doubts
    with threadpool_limits(1):
        if args.study == "misleading":
            table(trials.MISLEADING, lambda look: look.significant, args.runs, args.only)
        elif args.study == "sound":
            table(trials.SOUND, lambda look: look.doubts, args.runs, args.only)
        else:
            waiting(args.runs)


if __name__ == "__main__":
    main()
