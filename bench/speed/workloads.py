"""What against_commit.py has each build do. Only the builds' own processes import anyglm."""

import hashlib
import itertools
import time
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np

Work = Callable[[], object]


def kernels() -> list[str]:
    import anyglm as ag

    return ag.build_info()["supported_kernels"]


def digests(horizon: int) -> dict[str, dict[str, str]]:
    """For each policy, family and setting that go together, a digest of each part of a run."""
    import anyglm as ag

    warnings.simplefilter("ignore")
    found = {}
    for name, make, family, (space, arms, share) in _pairings():
        try:
            policy = make(family, space)
            bandit = ag.Bandit(family, ag.RandomDirection(space.dim, 1.0), arms)
            run = ag.simulate(policy, bandit, int(share * horizon), seed=1, progress=False)
        except (ValueError, TypeError):  # a pairing that has no meaning
            continue
        parts = {"arms": run.features, "rewards": run.rewards, "regret": run.regret}
        parts["scores"] = run.policy.scores(run.features[:5])
        if isinstance(cs := getattr(run.policy, "confidence_set", None), ag.ConfidenceSet):
            parts |= {"mle": cs.mle, "radius": cs.squared_radius}
            parts["bounds"] = [] if cs.is_empty else cs.lower(np.eye(space.dim))
        found[name] = {
            part: hashlib.sha256(np.asarray(values).tobytes()).hexdigest()
            for part, values in parts.items()
        }
    return found


def _pairings() -> Iterator[tuple[str, Any, Any, tuple[Any, Any, float]]]:
    import anyglm as ag
    from anyglm import baselines

    policies = {name: getattr(ag, name) for name in ("OFUGLB", "OFUGLBe", "OFUMix")}
    for name in ("OFULogPlus", "EMK", "ECOLog", "GLMUCB", "OFUL", "GLBOMD", "Greedy"):
        policies[name] = getattr(baselines, name)
    for name in ("Thompson", "EVILL", "Uniform"):
        policies[name] = partial(getattr(baselines, name), seed=0)
    policies |= {
        "OFUGLB, paper": partial(ag.OFUGLB, lipschitz="paper"),
        "Optimistic": lambda family, space: ag.Optimistic(ag.EllipsoidalSet(family, space)),
        "EMK, bias": partial(baselines.EMK, weights="bias"),
        "RSGLinCB": partial(baselines.RSGLinCB, horizon=1000),
        "RSGLinCB, tuned": partial(baselines.RSGLinCB, horizon=1000, preset="tuned"),
        "GLBOMD, tuned": partial(baselines.GLBOMD, preset="tuned"),
    }
    families = [ag.Bernoulli(), ag.Gaussian(0.7), ag.Poisson()]
    families.append(ag.CustomFamily(np.exp, np.exp, np.exp, self_concordance=1.0))
    fixed = np.random.default_rng(0).uniform(-0.5, 0.5, (8, 4))
    settings = {  # the space, the arms, and the share of the horizon
        "d = 2": (ag.Ball(2, 4.0), ag.RandomArms(10), 1.0),
        "d = 10": (ag.Ball(10, 3.0), ag.RandomArms(20), 0.3),
        "fixed arms": (ag.Ball(4, 3.0), fixed, 1.0),
        "box": (ag.Box([-2, -1, -1], [1, 2, 1]), ag.RandomArms(5), 0.3),
        "polytope": (ag.Polytope([[1, 1, 0], [0, -1, 1]], [1.5, 1.5], 3.0), ag.RandomArms(5), 0.3),
        "ball of arms": (ag.Ball(3, 3.0), ag.Ball(3, 1.0), 0.1),
    }
    for policy, family, setting in itertools.product(policies, families, settings):
        name = f"{policy}; {type(family).__name__}; {setting}"
        yield name, policies[policy], family, settings[setting]


def seconds(name: str, quick: bool) -> float:
    """The CPU time of one row's work, without its preparation."""
    work = _prepared(name, quick)
    start = time.thread_time()
    work()
    return time.thread_time() - start


@cache
def _prepared(name: str, quick: bool) -> Work:
    return TIMED[name](10**5 if quick else 10**6)


def _rounds(longest: int, family: str = "Bernoulli", horizon: int = 10**6, **others: Any) -> Work:
    import anyglm as ag
    from rounds import Setting

    setting = Setting(family=getattr(ag, family)(), horizon=min(horizon, longest), **others)
    return partial(setting.run, 0)


def _python_loop(_: int) -> Work:
    from rounds import Setting

    rng = np.random.default_rng(0)
    arms = rng.uniform(-0.7, 0.7, (10_000, 10, 2))
    rewards = (1.0 * (rng.logistic(size=(10_000, 10)) < arms @ [3.0, 4.0])).tolist()

    def play() -> None:
        policy = Setting().policy()
        for offer, reward in zip(arms, rewards, strict=True):
            i = policy.select(offer)
            policy.update(offer[i], reward[i])

    return play


def _mle(rows: int, family: str) -> Work:
    import anyglm as ag

    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 20)) / np.sqrt(20)
    z = X @ rng.normal(size=20)
    r = 1.0 * (rng.poisson(np.exp(z)) if family == "Poisson" else rng.logistic(size=rows) < z)

    def fit() -> object:
        cs = ag.LikelihoodRatioSet(getattr(ag, family)(), ag.Ball(20, 20.0))
        cs.update(X, r)
        return cs.mle

    return fit


def _contains(longest: int) -> Work:
    from rounds import Setting

    cs = Setting().run(0)[0].policy.confidence_set
    box = cs.lower(np.eye(2)), cs.upper(np.eye(2))
    return partial(cs.contains, np.random.default_rng(0).uniform(*box, (longest // 10, 2)))


def _pass(_: int) -> Work:
    from rounds import Setting

    cs, theta = Setting().run(0)[0].policy.confidence_set, np.array([3.0, 4.0])
    return lambda: [cs.hessian(theta) for _ in range(100)]


_TENTH = {"dim": 10, "arms": 20, "horizon": 4000}
TIMED: dict[str, Callable[[int], Work]] = {
    "d = 2, 10 arms, T = 10^4": partial(_rounds, horizon=10**4),
    "d = 2, S = 10": partial(_rounds, horizon=10**4, radius=10),
    "d = 10, 20 arms, T = 4,000": partial(_rounds, **_TENTH),
    "d = 20, 20 arms, T = 4,000": partial(_rounds, dim=20, arms=20, horizon=4000),
    "Poisson, d = 2, S = 3": partial(_rounds, family="Poisson", horizon=3000, radius=3),
    "long run, d = 2": _rounds,
    "long run, 20 fixed arms, d = 20": partial(_rounds, dim=20, arms=20, fixed_arms=True),
    "long run, Gaussian, d = 20": partial(_rounds, family="Gaussian", dim=20, arms=20),
    "1,000 arms, d = 2": partial(_rounds, horizon=10**4, arms=1000),
    "OFUMix, d = 2": partial(_rounds, horizon=10**4, mixture=True),
    "OFUMix, d = 10": partial(_rounds, mixture=True, **_TENTH),
    "select + update from Python": _python_loop,
    "logistic MLE, d = 20": partial(_mle, family="Bernoulli"),
    "Poisson MLE, d = 20": partial(_mle, family="Poisson"),
    "contains": _contains,
    "pass": _pass,
}
