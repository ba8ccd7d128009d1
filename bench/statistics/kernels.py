"""KernelSet: its coverage, its ends against a cone program, and its regret beside the rivals'.

python bench/statistics/kernels.py [--only coverage|ends|regret|rival] [--runs N] [--problems 0 1 2]
"""

import argparse
import itertools
import sys
import warnings
from pathlib import Path

import anyglm as ag
import numpy as np
from anyglm.baselines import LGPUCB, Thompson
from scipy.special import expit
from sklearn.gaussian_process.kernels import RBF, Matern

sys.path.append(str(Path(__file__).parents[2] / "tests"))
from reference.kernels import cone_ends, grid, random_function  # noqa: E402
from reference.problems import in_ball  # noqa: E402

CLICKS, NORM, BOUND = ag.Bernoulli(), 3.0, 4.0
PROBLEMS = [
    ("RBF 0.2, 100 points on a line", RBF(0.2), grid(100, 1)),
    ("RBF 0.3, 14 x 14", RBF(0.3), grid(14, 2)),
    ("Matern 5/2, 0.2, 100 points on a line", Matern(0.2, nu=2.5), grid(100, 1)),
]


class Fixed:
    """The same arms and means in every round."""

    def __init__(self, family, arms, values):
        self.family, self.arms, self.means = family, arms, family.mean(values)

    def offer(self, round, rng):
        return self.arms, self.means


def table(*columns):
    print(f"\n| {' | '.join(columns)} |\n|---|{'--:|' * (len(columns) - 1)}")


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def coverage(runs, horizon=150):
    """f has the whole norm that the set allows. Half of the arms are points, and half are not.

    The band is watched at the arms in every round, and at the end at two inputs that are new.
    """
    table("kernel", "inputs", "points", "runs that miss", "final width", "allowance")
    for name, kernel in [("RBF 0.3", RBF(0.3)), ("Matern 5/2, 0.3", Matern(0.3, nu=2.5))]:
        for dim, side in [(1, 16), (1, 2), (2, 6), (2, 2)]:
            points = grid(side, dim)
            families = CLICKS, ag.Gaussian(0.3)
            policies = [ag.Optimistic(ag.KernelSet(f, kernel, points, NORM)) for f in families]
            misses, widths, allowances = 0, [], []
            for seed in range(runs):
                rng, policy = np.random.default_rng(seed), policies[seed % 2]
                f = random_function(kernel, dim, NORM, rng)
                arms = np.vstack([rng.permutation(points)[:5], rng.random((5, dim))])
                run = ag.simulate(policy, Fixed(policy.family, arms, f(arms)), horizon, seed)
                cs, asked = run.policy.confidence_set, rng.random((2, dim))
                if cs.is_empty:
                    misses += 1
                    continue
                lower, upper = cs.lower(asked), cs.upper(asked)
                misses += not (
                    run.covered and (lower <= f(asked)).all() and (f(asked) <= upper).all()
                )
                widths.append((upper - lower).mean())
                allowances.append(cs.allowance)
            shares = f"{np.mean(widths):.2f}", f"{np.median(allowances):.2g}"
            row(name, dim, len(points), f"{misses} of {runs}", *shares)


def rival_coverage(runs, rounds=100):
    """LGPUCB's band with a linear kernel, watched at ten arms while the trials grow to a billion.

    That many are needed before the theorem's band says anything at S = 6.
    """
    table("S", "ridge", "runs that miss", "final width", "runs that miss with beta = 1")
    for bound, ridge in itertools.product([1, 6], [1e-6, 1e-3, 0.1]):
        misses, widths = {None: 0, 1.0: 0}, []
        for seed, beta in itertools.product(range(runs), misses):
            rng = np.random.default_rng(seed)
            arms = in_ball(rng, 10, 2)
            means = expit(arms @ (bound * in_ball(rng, 1, 2)[0]))
            rival = LGPUCB(CLICKS, lambda A, B: A @ B.T, arms, bound, ridge=ridge, beta=beta)
            for trials in np.geomspace(1, 2e8, rounds).astype(int):
                arm = rival.select(arms)
                rival.update(arms[arm], rng.binomial(trials, means[arm]), exposure=trials)
                lower, upper = rival.band(arms)
                if (means < lower).any() or (upper < means).any():
                    misses[beta] += 1
                    break
            if beta is None:
                widths.append(np.median(upper - lower))
        row(bound, ridge, misses[None], f"{np.median(widths):.2g}", misses[1.0])


def ends(count=200, sigma=0.5):
    table("problem", "rank", "largest gap to CVXPY", "move at cutoff 0, of the width", "from 1e-4")
    for name, kernel, points in PROBLEMS:
        rng = np.random.default_rng(0)
        f, rows = (
            random_function(kernel, points.shape[1], NORM, rng),
            rng.choice(len(points), count),
        )
        y, asked = (
            f(points[rows]) + sigma * rng.normal(size=count),
            slice(0, None, len(points) // 5),
        )
        found, ranks = [], []
        for options in ({}, {"cutoff": 0}, {"cutoff": 1e-4}):
            cs = ag.KernelSet(ag.Gaussian(sigma), kernel, points, BOUND, **options)
            cs.update(points[rows], y)
            found.append(np.array([cs.lower(points[asked]), cs.upper(points[asked])]))
            ranks.append(cs.rank)
        picks = np.eye(len(points))[asked]
        expected = cone_ends(kernel, points, rows, y, sigma, BOUND, 0.05, cs.prior_scale, picks)
        moves = [(np.abs(found[i] - found[1]) / np.ptp(found[1], axis=0)).max() for i in (0, 2)]
        gap = np.abs(found[0] - expected).max()
        row(name, ranks[0], f"{gap:.1e}", f"{moves[0]:.1e}", f"{moves[1]:.1e} (rank {ranks[2]})")


def players(kernel, points, ridge):
    """Those on features are told the true parameter's space, and play the features as arms."""
    cs = ag.KernelSet(CLICKS, kernel, points, BOUND)
    space = ag.Ball(cs.rank, BOUND)
    return cs, {
        "Optimistic": ag.Optimistic(cs),
        "Sieved": ag.Sieved(cs),
        "OFUGLB": ag.OFUGLB(CLICKS, space),
        "Thompson": Thompson(CLICKS, space),
        "LGPUCB": LGPUCB(CLICKS, kernel, points, BOUND, ridge=ridge),
        "LGPUCB, beta = 1": LGPUCB(CLICKS, kernel, points, BOUND, ridge=ridge, beta=1.0),
    }


def regret(runs, chosen, ridge, horizon=1000):
    """Each cell has the mean regret, its standard error, and the runs whose set held throughout."""
    for count, (name, kernel, points) in enumerate(PROBLEMS[i] for i in chosen):
        cs, policies = players(kernel, points, ridge)
        if count == 0:
            table("problem", "rank", *policies, "Optimistic / OFUGLB", "/ LGPUCB")
        features, found = cs.features(points), {label: [] for label in policies}
        for seed in range(runs):
            values = random_function(kernel, points.shape[1], NORM, np.random.default_rng(seed))(
                points
            )
            pivots = cs.residual(points) == 0
            theta = np.linalg.solve(features[pivots], values[pivots])
            assert np.abs(expit(features @ theta) - expit(values)).max() < 1e-5
            for label, policy in policies.items():
                on_features = hasattr(policy, "space")
                world = (
                    ag.Bandit(CLICKS, theta, features)
                    if on_features
                    else Fixed(CLICKS, points, values)
                )
                run = ag.simulate(policy, world, horizon, seed)
                found[label].append((run.regret[-1], run.covered))
        means, cells = {}, []
        for label, results in found.items():
            regrets, covered = zip(*results, strict=True)
            means[label], error = np.mean(regrets), np.std(regrets, ddof=1) / np.sqrt(runs)
            held = "no set" if None in covered else f"{sum(covered)} of {runs}"
            cells.append(f"{means[label]:.0f} ± {error:.0f}, {held}")
        ratios = (means["Optimistic"] / means[label] for label in ("OFUGLB", "LGPUCB"))
        row(name, cs.rank, *cells, *(f"{ratio:.2f}" for ratio in ratios))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", choices=["coverage", "ends", "regret", "rival"])
    parser.add_argument("--runs", type=int, help="by default 500, 200 for rival, 30 for regret")
    parser.add_argument("--problems", type=int, nargs="+", default=[0, 1, 2], choices=[0, 1, 2])
    parser.add_argument("--ridge", type=float, default=0.1, help="LGPUCB's")
    args = parser.parse_args()
    warnings.filterwarnings("ignore", "the confidence set is empty")
    if args.only in (None, "coverage"):
        coverage(args.runs or 500)
    if args.only in (None, "rival"):
        rival_coverage(args.runs or 200)
    if args.only in (None, "ends"):
        ends()
    if args.only in (None, "regret"):
        regret(args.runs or 30, args.problems, args.ridge)


if __name__ == "__main__":
    main()
