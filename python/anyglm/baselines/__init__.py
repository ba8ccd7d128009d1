"""The published algorithms that ours are compared with, all native.

Each is used like any other `anyglm.Policy`, and most take ``(family, space)`` first.

>>> import anyglm as ag
>>> bandit = ag.Bandit(ag.Bernoulli(), [3.0, 4.0], ag.RandomArms(10))
>>> rival = ag.baselines.ECOLog(ag.Bernoulli(), ag.Ball(2, 6.0))
>>> ag.simulate(rival, bandit, 1000, seed=0).first_miss is None
True
"""

from anyglm.baselines.ellipsoidal import (
    GLBOMD,
    GLMUCB,
    GLOC,
    OFUL,
    OL2M,
    ECOLog,
    Ellipsoid,
    LogisticUCB1,
    RSGLinCB,
)
from anyglm.baselines.forgetting import Restarting, SlidingWindow
from anyglm.baselines.lgpucb import LGPUCB
from anyglm.baselines.likelihood_ratio import EMK, EMKSet, OFULogPlus, OFULogPlusSet
from anyglm.baselines.without_set import EVILL, DiscountedThompson, Greedy, Thompson, Uniform

__all__ = [
    "EMK",
    "EVILL",
    "GLBOMD",
    "GLMUCB",
    "GLOC",
    "LGPUCB",
    "OFUL",
    "OL2M",
    "DiscountedThompson",
    "ECOLog",
    "EMKSet",
    "Ellipsoid",
    "Greedy",
    "LogisticUCB1",
    "OFULogPlus",
    "OFULogPlusSet",
    "RSGLinCB",
    "Restarting",
    "SlidingWindow",
    "Thompson",
    "Uniform",
]
