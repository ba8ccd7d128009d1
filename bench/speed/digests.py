"""Runs of every policy, by which against_commit.py tells whether two builds play alike."""

import hashlib
import itertools
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import anyglm as ag
import numpy as np
from anyglm import baselines


def kernels() -> list[str]:
    return ag.build_info()["supported_kernels"]


def digests(horizon: int) -> dict[str, dict[str, str]]:
    """For each policy, family and setting that go together, a digest of each part of a run."""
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
