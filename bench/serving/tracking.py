"""`Tracking`: false alarms, regret in changing worlds, the alarm's delay, a real log, and its cost.

python bench/serving/tracking.py {unchanged | regret | alarms | football CSV | cost} [--runs N]
"""

import argparse
import pickle
import time

import anyglm as ag
import numpy as np
import pandas as pd
from anyglm import baselines

BERNOULLI = ag.Bernoulli()
DISCOUNTS = (0.97, 0.994, 0.997, 0.999, 0.9997, 1.0)


def logit(rates):
    return np.log(rates) - np.log1p(-np.asarray(rates))


def turning(norm):
    angle = np.linspace(0, 2 * np.pi, 6000)
    path = norm * np.column_stack([np.cos(angle), np.sin(angle)])
    return ag.Bandit(BERNOULLI, path, ag.RandomArms(50, fixed=True, unit=True))


def jumping(arms, every=2000):
    return ag.Bandit(BERNOULLI, ag.RandomDirection(5, 3.0, every=every), arms)


def banners(before, after, rounds):
    return ag.Bandit(BERNOULLI, np.repeat(logit([before, after]), rounds, axis=0), np.eye(5))


def worlds():
    """The bandit, the radius of the policies' ball, the rounds, and the rounds between jumps."""
    swapped = banners([0.05, 0.08, 0.11, 0.06, 0.05], [0.05, 0.08, 0.05, 0.06, 0.12], 10_000)
    fixed = ag.RandomArms(20, fixed=True, unit=True)
    return {
        "turning, norm 1": (turning(1), 2, 6000, None),
        "turning, norm 5": (turning(5), 6, 6000, None),
        "jumping, fresh arms": (jumping(ag.RandomArms(20)), 4, 8000, 2000),
        "jumping, fixed arms": (jumping(fixed), 4, 8000, 2000),
        "five banners": (swapped, 7, 20_000, 10_000),
        "no change": (jumping(ag.RandomArms(20), None), 4, 8000, None),
    }


def mean_regrets(policies, bandit, rounds, runs, seed=0):
    study = ag.compare(policies, bandit, rounds, runs, seed=seed, points=1, progress=False)
    return {name: regret[:, -1].mean() for name, regret in study.regret.items()}


def regret(runs=30):
    print("| world | Tracking | best discounted Thompson | plain | restarts at the true times |")
    for name, (bandit, radius, rounds, period) in worlds().items():
        model = BERNOULLI, ag.Ball(bandit.dim, radius)
        plain = ag.SievedMix(*model)
        policies = {"ours": ag.Tracking(plain), "plain": plain}
        policies |= {str(g): baselines.DiscountedThompson(*model, g) for g in DISCOUNTS}
        if period:
            policies["restarts"] = baselines.Restarting(plain, period)
        found = mean_regrets(policies, bandit, rounds, runs)
        best = min(map(str, DISCOUNTS), key=found.get)
        print(
            f"| {name} | {found['ours']:.0f} | {found[best]:.0f} ({best}) | {found['plain']:.0f} "
            f"| {found.get('restarts', np.nan):.0f} |"
        )


def unchanged(runs=1000):
    print("| family | runs with an alarm | with an alarm or a lost parameter | regret over plain |")
    families = BERNOULLI, ag.Poisson(), ag.Gaussian(), ag.Gamma(2.0), ag.NegativeBinomial(2.0)
    for truth, family in [*zip(families, families, strict=True), (families[2], ag.Gaussian(None))]:
        bandit = ag.Bandit(truth, ag.RandomDirection(3, 2.0), ag.RandomArms(10))
        plain = ag.SievedMix(family, ag.Ball(3, 3.0))
        measures = {
            "alarm": lambda run: bool(getattr(run.policy, "changes", ())),
            "lost": lambda run: not run.covered,
        }
        policies = {"ours": ag.Tracking(plain), "plain": plain}
        study = ag.compare(policies, bandit, 1000, runs, seed=0, points=1, measures=measures)
        alarm, lost = (study.measures[name]["ours"] > 0 for name in measures)
        ratio = study.regret["ours"].mean() / study.regret["plain"].mean()
        print(f"| {family} | {alarm.sum()} | {(alarm | lost).sum()} | {ratio:.2f} |")


def alarms(runs=30):
    tracking, delays, others = ag.Tracking(ag.SievedMix(BERNOULLI, ag.Ball(5, 4.0))), [], 0
    for repeat in range(runs):
        run = ag.simulate(tracking, jumping(ag.RandomArms(20)), 8000, seed=0, repeat=repeat)
        jumps, first = np.unique(np.array(run.policy.changes) // 2000, return_index=True)
        found = np.array(run.policy.changes)[first[(jumps > 0) & (jumps < 4)]] % 2000
        delays, others = [*delays, *found], others + len(run.policy.changes) - len(found)
    print(f"found {len(delays)} of {3 * runs} jumps, with {others} other alarms")
    print("delay: median {:.0f}, 90th percentile {:.0f}".format(*np.percentile(delays, [50, 90])))

    after = [0.12, 0.03, 0.06, 0.09, 0.05]
    bandit = banners([0.03, 0.05, 0.12, 0.06, 0.09], after, 100_000)
    plain = ag.SievedMix(BERNOULLI, ag.Ball(5, 7.0))
    for policy in (ag.Tracking(plain), plain):
        ends = [ag.simulate(policy, bandit, 200_000, seed=0, repeat=k).policy for k in range(10)]
        held = sum(holds(each.confidence_set, logit(after)) for each in ends)
        changes = [getattr(each, "changes", None) for each in ends]
        print(f"{type(policy).__name__}: intervals hold the new rates in {held} of 10; {changes}")


def holds(confidence_set, theta):
    axes = np.eye(len(theta))
    return (confidence_set.lower(axes) <= theta).all() and (
        confidence_set.upper(axes) >= theta
    ).all()


def football(path):
    """Whether a match is drawn, and else who wins it, on home ground and on neutral ground."""
    matches = pd.read_csv(path).dropna(subset=["home_score"]).sort_values("date", kind="stable")
    lead = (matches["home_score"] - matches["away_score"]).to_numpy()
    ground = np.eye(2)[matches["neutral"].to_numpy(dtype=int)]
    for name, rows, wins in (
        ("draw", np.isfinite(lead), lead == 0),
        ("home win", lead != 0, lead > 0),
    ):
        for order in ("by date", "shuffled"):
            index = np.flatnonzero(rows)
            if order == "shuffled":
                np.random.default_rng(0).shuffle(index)
            tracking = ag.Tracking(ag.OFUMix(BERNOULLI, ag.Ball(2, 3.0)))
            tracking.update(ground[index], wins[index])
            dates = [matches["date"].iloc[index[count - 1]] for count in tracking.changes]
            at_home = np.where(ground[index, 0] == 1, wins[index], np.nan)
            spells = np.split(at_home, tracking.changes)
            rates = ", ".join(f"{np.nanmean(spell):.1%}" for spell in spells)
            print(f"{name}, {len(index):,} matches {order}: alarms at {dates}, at home {rates}")


def cost():
    print("| policy, d, arms | T | plain, microseconds | Tracking | ratio | ratio of sizes |")
    cases = [(ag.SievedMix, 5, 20, 10**4), (ag.SievedMix, 5, 20, 10**6)]
    cases += [(ag.SievedMix, 2, 10, 10**4), (ag.OFUMix, 2, 10, 10**4), (ag.OFUMix, 5, 20, 10**4)]
    for make, dim, arms, rounds in [*cases, (ag.SievedMix, 50, 200, 10**4)]:
        bandit = ag.Bandit(BERNOULLI, ag.RandomDirection(dim, 3.0), ag.RandomArms(arms))
        plain = make(BERNOULLI, ag.Ball(dim, 4.0))
        policies, seconds, sizes = (plain, ag.Tracking(plain)), np.zeros(2), np.zeros(2)
        repeats = 10 if rounds * dim < 10**5 else 1
        for repeat, side in np.ndindex(repeats, 2):
            start = time.process_time()
            run = ag.simulate(policies[side], bandit, rounds, seed=0, repeat=repeat)
            seconds[side] += time.process_time() - start
            sizes[side] = len(pickle.dumps(run.policy))
        first, second = 1e6 * seconds / (repeats * rounds)
        print(
            f"| {make.__name__}, {dim}, {arms} | {rounds:,} | {first:.1f} | {second:.1f} "
            f"| {second / first:.1f} | {sizes[1] / sizes[0]:.2f} |"
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (unchanged, regret, alarms, football, cost)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("csv", nargs="?", help="results.csv of martj42/international_results")
    parser.add_argument("--runs", type=int)
    args = parser.parse_args()
    parts[args.part](*(each for each in (args.csv, args.runs) if each is not None))
