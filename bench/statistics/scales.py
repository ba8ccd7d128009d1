"""What too small and too large a bound S and prior scale cost, where the true parameter is known.

python bench/statistics/scales.py [--runs N] [--dim D]
"""

import argparse
import warnings

import anyglm as ag
import numpy as np

FAMILY, NORM, ROUNDS = ag.Bernoulli(), 4.0, 2000
# S as a multiple of the true norm, and the prior scale as one of the true norm over sqrt(d).
SETTINGS = [
    *((bound, None) for bound in (0.25, 0.5, 1, 2, 10, 100)),
    (100, 1),
    *((2, scale) for scale in (0.1, 0.3, 1, 10)),
]


def width(space, prior_scale, rows):
    """Of the first coefficient's interval after randomly chosen arms; NaN if the set is empty."""
    found = ag.MixtureSet(FAMILY, space, prior_scale=prior_scale)
    found.update(rows.features, rows.rewards)
    axis = np.eye(space.dim)[0]
    return np.nan if found.is_empty else found.upper(axis) - found.lower(axis)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("--dim", type=int, default=5)
    args = parser.parse_args()
    warnings.simplefilter("ignore", ag.GuaranteeWarning)
    bandit = ag.Bandit(FAMILY, ag.RandomDirection(args.dim, NORM), ag.RandomArms(20))
    uniform = ag.baselines.Uniform(FAMILY, ag.Ball(args.dim, NORM))
    logs = [ag.simulate(uniform, bandit, ROUNDS, 1, repeat=i) for i in range(args.runs)]

    print(f"d = {args.dim}, true norm {NORM:g}, {args.runs} runs of {ROUNDS:,} rounds\n")
    print("| S | prior scale | coverage | width | empty | SievedMix | OFUMix |")
    print("|--:" * 7 + "|")
    for bound, scale in SETTINGS:
        space = ag.Ball(args.dim, bound * NORM)
        prior = scale and scale * NORM / np.sqrt(args.dim)
        policies = [make(FAMILY, space, prior_scale=prior) for make in (ag.SievedMix, ag.OFUMix)]
        sieved, optimist = ag.compare(policies, bandit, ROUNDS, args.runs, 0).summary().values()
        widths = np.array([width(space, prior, rows) for rows in logs])
        known = widths[~np.isnan(widths)]
        print(
            f"| {bound:g} | {scale or 'default'} | {sieved.coverage:.0%} "
            f"| {f'{np.median(known):.2f}' if len(known) else '-'} | {np.isnan(widths).mean():.0%} "
            f"| {sieved.regret:.1f} ± {sieved.regret_se:.1f} "
            f"| {optimist.regret:.1f} ± {optimist.regret_se:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
