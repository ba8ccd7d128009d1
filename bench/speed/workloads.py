"""The work that table.py sets beside peers, and that against_commit.py times in two builds."""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import anyglm as ag
import numpy as np
import players
import problems
from problems import Problem, direction
from rounds import Setting

MakePolicy = Callable[..., Any]  # from a family and a space
POLICIES: dict[str, MakePolicy] = {
    "SievedMix": ag.SievedMix,
    "OFUMix": ag.OFUMix,
    "OFUGLB": ag.OFUGLB,
    "Thompson": partial(ag.baselines.Thompson, seed=0),
}
OURS = ("SievedMix", "OFUMix", "OFUGLB")


@dataclass(frozen=True)
class Workload:
    """A problem, the space for it, and the policies that play it. Both are made when needed."""

    problem: Callable[[], Problem]
    space: Callable[[int], ag.Space]
    policies: tuple[str, ...] = tuple(POLICIES)
    options: tuple[tuple[str, float], ...] = ()

    def seconds_by_round(self, policy: str, share: float = 1, block: int = 50) -> np.ndarray:
        problem = self.problem()
        made = POLICIES[policy](problem.family, self.space(problem.dim), **dict(self.options))
        rounds = max(block, int(share * problem.horizon))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return players.seconds_by_round(players.ours(made, problem), problem, rounds, block)


def ball(radius: float) -> Callable[[int], ag.Space]:
    return partial(ag.Ball, radius=radius)


def cube(dim: int) -> ag.Space:
    return ag.Box([-1.0] * dim, [1.0] * dim)


def simplex(dim: int) -> ag.Space:
    """theta >= 0, with a sum of at most d."""
    return ag.Polytope(np.vstack([-np.eye(dim), np.ones(dim)]), [0] * dim + [dim], dim)


def fresh(dim: int, horizon: int, count: int = 20) -> Workload:
    return Workload(partial(problems.fresh, 5 * direction(dim), horizon, count), ball(6))


def of_family(family: str) -> Workload:
    return Workload(partial(problems.fresh, 2 * direction(10), 4000, family=family), ball(3))


def per_action(table: str, columns: str) -> Workload:
    space = (lambda dim: ag.Unbounded(dim)) if columns == "raw" else ball(15)
    problem = partial(problems.rows_as_contexts, table, columns, 10_000)
    return Workload(problem, space, ("SievedMix",))


NEAR_A_CORNER = partial(problems.fresh, 0.9 * np.sign(direction(20)), 4000)
IN_THE_SIMPLEX = partial(problems.fresh, 9 * direction(10) ** 2, 4000)
PENBASED = partial(problems.rows_as_arms, "penbased", 3, 3000)
SEPARABLE = partial(problems.separable, 60, 500)
ONE_PRIOR = (("prior_scale", 4.0),)
TABLES = ("letter", "penbased", "satimage")

WORKLOADS = {
    "fresh arms, d = 2": fresh(2, 10_000, count=10),
    "fresh arms, d = 5": fresh(5, 4000),
    "fresh arms, d = 10": fresh(10, 4000),
    "fresh arms, d = 20": fresh(20, 4000),
    "fresh arms, d = 20, ten times the rounds": fresh(20, 40_000),
    "fresh arms, d = 50": fresh(50, 4000),
    "1,000 fresh arms, d = 2": fresh(2, 2000, count=1000),
    "20 fixed arms, d = 20": Workload(
        partial(problems.fixed, 5 * direction(20), 4000, 20), ball(6)
    ),
    "10,000 fixed arms, d = 10": Workload(
        partial(problems.fixed, 5 * direction(10), 2000, 10_000), ball(6)
    ),
    "10,000 fixed arms, norm 2": Workload(
        partial(problems.fixed, 2 * direction(10), 2000, 10_000), ball(6)
    ),
    **{f"{name}, d = 10": of_family(name) for name in list(problems.FAMILIES)[1:]},
    "rare clicks, d = 10": Workload(partial(problems.rare_clicks, 10, 4000), ball(6)),
    "a heavy tail, d = 10": Workload(partial(problems.heavy_tailed, 10, 4000), ball(6)),
    "a heavy tail, ten times the rounds": Workload(
        partial(problems.heavy_tailed, 10, 40_000), ball(6)
    ),
    "S = 10,000, d = 10": Workload(
        partial(problems.fresh, 3 * direction(10), 4000), ball(1e4), OURS[:2], ONE_PRIOR
    ),
    "a box, d = 20": Workload(NEAR_A_CORNER, cube, OURS),
    "the ball around that box": Workload(NEAR_A_CORNER, ball(20**0.5), OURS),
    "a simplex, d = 10": Workload(IN_THE_SIMPLEX, simplex, OURS),
    "the ball around that simplex": Workload(IN_THE_SIMPLEX, ball(10), OURS),
    "arms from penbased, S = 15": Workload(PENBASED, ball(15)),
    "arms from penbased, S = 1,000": Workload(PENBASED, ball(1000), OURS[:2], ONE_PRIOR),
    "separable, d = 60, S = 30": Workload(SEPARABLE, ball(30), OURS[:2], ONE_PRIOR),
    "separable, d = 60, S = 1,000": Workload(SEPARABLE, ball(1000), OURS[:2], ONE_PRIOR),
    **{f"labels of {name}": per_action(name, "standardised") for name in TABLES},
    **{f"labels of {name}, raw": per_action(name, "raw") for name in TABLES},
    **{f"labels of {name}, a heavy tail": per_action(name, "heavy") for name in TABLES},
}


def timed(work: Callable[[], object]) -> float:
    start = time.thread_time()
    work()
    return time.thread_time() - start


def simulated(policy: Any, arms: Any, theta: np.ndarray, horizon: int) -> float:
    bandit = ag.Bandit(ag.Bernoulli(), theta, arms)
    return timed(lambda: ag.simulate(policy, bandit, horizon, seed=0, progress=False)) / horizon


def ball_of_arms(dim: int, norm: float, horizon: int) -> float:
    policy = ag.OFUGLB(ag.Bernoulli(), ag.Ball(dim, 6.0))
    return simulated(policy, ag.Ball(dim, 1.0), norm * direction(dim), horizon)


def best_arm_search(horizon: int) -> float:
    search = ag.BestArmSearch(ag.MixtureSet(ag.Bernoulli(), ag.Ball(5, 6.0)))
    return simulated(search, ag.RandomArms(20), 5 * direction(5), horizon)


def simulation(**setting: Any) -> float:
    return Setting(**setting).run(0)[1]


def mle(family: str) -> float:
    rng, (law, sample) = np.random.default_rng(0), problems.FAMILIES[family]
    X = rng.normal(size=(200_000, 20)) / np.sqrt(20)
    r, cs = (
        1.0 * sample(rng, X @ rng.normal(size=20)),
        ag.LikelihoodRatioSet(law, ag.Ball(20, 20.0)),
    )
    return timed(lambda: (cs.update(X, r), cs.mle))


def among_candidates(picks: int, requests: int) -> float:
    """OFUMix with 100,000 rows of rare clicks at d = 30, after 20 requests that are not timed."""
    rng, problem = np.random.default_rng(0), problems.rare_clicks(30, 0, count=1000)
    policy = ag.OFUMix(ag.Bernoulli(), ag.Ball(30, 6.0))
    X, clicks = problem.draw(rng, 100)
    policy.update(X.reshape(-1, 30), clicks.ravel())
    seconds = []
    for arms, clicks in zip(*problem.draw(rng, 20 + requests), strict=True):
        seconds.append(timed(partial(policy.select_top, arms, picks if len(seconds) >= 20 else 1)))
        policy.update(arms[0], clicks[0])
    return float(np.mean(seconds[20:]))


def focused_summary(levels: int) -> float:
    rng = np.random.default_rng(0)
    shop, x = rng.integers(levels, size=20_000), rng.normal(size=20_000)
    z = 0.5 * rng.normal(size=levels)[shop] + 0.5 * x - 0.3
    declared = {"shop": list(range(levels))}
    model = ag.AnytimeGLM("y ~ x + C(shop)", ag.Bernoulli(), bound=2 * levels**0.5, levels=declared)
    model.update({"y": 1.0 * (rng.logistic(size=len(z)) < z), "x": x, "shop": shop})
    return timed(partial(model.summary, "focused"))


# Work that no peer does. Each gives the seconds of one round, request or summary.
WITHOUT_PEERS: dict[str, Callable[[], float]] = {
    **{
        f"OFUGLB, the ball of arms, d = {dim}, norm {norm}, T = {horizon:,}": partial(
            ball_of_arms, dim, norm, horizon
        )
        for dim, norm, horizon in [(5, 5, 10_000), (20, 5, 10_000), (5, 5, 30_000), (5, 2, 3000)]
    },
    **{f"BestArmSearch, d = 5, T = {T:,}": partial(best_arm_search, T) for T in (1000, 10_000)},
    "simulate, OFUGLB, d = 2": simulation,
    "simulate, OFUMix, d = 2": partial(simulation, mixture=True),
    **{
        f"simulate, {policy}, d = {dim}": partial(
            simulation, dim=dim, arms=20, horizon=4000, mixture=policy == "OFUMix"
        )
        for dim in (10, 20)
        for policy in OURS[1:]
    },
    **{
        f"{family} MLE, 200,000 rows, d = 20": partial(mle, family)
        for family in ("Bernoulli", "Poisson")
    },
    "select among 1,000 candidates": partial(among_candidates, 1, 50),
    "the top ten of 1,000 candidates": partial(among_candidates, 10, 10),
    **{f"focused summary, {k} levels": partial(focused_summary, k) for k in (10, 100)},
}

NAMES = [
    *(f"{policy}, {name}" for name, each in WORKLOADS.items() for policy in each.policies),
    *WITHOUT_PEERS,
]


def seconds(name: str, share: float = 1) -> float:
    """The mean CPU time of a round of one of NAMES. `share` shortens the rounds that peers play."""
    if name in WITHOUT_PEERS:
        return WITHOUT_PEERS[name]()
    policy, workload = name.split(", ", 1)
    return float(WORKLOADS[workload].seconds_by_round(policy, share).mean())
