"""Every rival and preset, with what it accepts."""

from dataclasses import dataclass, field

import anyglm as ag
import pytest
from anyglm import baselines

BERNOULLI, GAUSSIAN, POISSON = ag.Bernoulli(), ag.Gaussian(0.7), ag.Poisson()
ALL = (BERNOULLI, GAUSSIAN, POISSON)
PUBLISHED = {"preset": "published"}
WITHOUT_SET = (
    baselines.Thompson,
    baselines.EVILL,
    baselines.DiscountedThompson,
    baselines.Greedy,
    baselines.Uniform,
)


@dataclass(frozen=True)
class Entry:
    kind: type
    families: tuple = ALL
    options: dict = field(default_factory=dict)
    ball_only: bool = False  # such rivals also need ||x|| <= 1
    exposure: str = "any"  # or "whole", or "one"

    def __call__(self, family, space, **options):
        return self.kind(family, space, **{**self.options, **options})

    def __str__(self):
        return "-".join([self.kind.__name__, *filter(str.isalpha, map(str, self.options.values()))])


RIVALS = [
    Entry(baselines.OFULogPlus, (BERNOULLI,), {}, True, "whole"),
    Entry(baselines.EMK),
    Entry(baselines.EMK, ALL, {"weights": "bias"}, False, "one"),
    Entry(baselines.ECOLog, (BERNOULLI,), {}, True, "one"),
    Entry(baselines.ECOLog, (BERNOULLI,), PUBLISHED, True, "one"),
    Entry(baselines.GLOC, (BERNOULLI, GAUSSIAN), {}, True, "one"),
    Entry(baselines.OL2M, (BERNOULLI,), {}, True, "one"),
    Entry(baselines.LogisticUCB1, (BERNOULLI,), {}, True, "whole"),
    Entry(baselines.LogisticUCB1, (BERNOULLI,), PUBLISHED, True, "whole"),
    Entry(baselines.RSGLinCB, (BERNOULLI,), {"horizon": 1000}, True, "one"),
    Entry(baselines.RSGLinCB, (BERNOULLI,), {"horizon": 1000, "preset": "tuned"}, True, "one"),
    Entry(baselines.GLMUCB, (BERNOULLI, GAUSSIAN), {}, True, "whole"),
    Entry(baselines.OFUL),
    Entry(baselines.GLBOMD, ALL, {}, True, "one"),
    Entry(baselines.GLBOMD, ALL, {"preset": "tuned"}, True, "one"),
    Entry(baselines.Thompson, ALL, {"seed": 1}),
    Entry(baselines.EVILL, ALL, {"seed": 1}),
    Entry(baselines.DiscountedThompson, ALL, {"discount": 0.99, "seed": 1}),
    Entry(baselines.Greedy),
    Entry(baselines.Uniform, ALL, {"seed": 1}),
]


def each_rival(where=lambda rival: True):
    return pytest.mark.parametrize("rival", [r for r in RIVALS if where(r)], ids=str)


def each_pairing(where=lambda rival, family: True):
    """Parametrise a test by each rival with each family that it accepts."""
    return pytest.mark.parametrize(
        ("rival", "family"),
        [
            pytest.param(rival, family, id=f"{rival}-{type(family).__name__}")
            for rival in RIVALS
            for family in rival.families
            if where(rival, family)
        ],
    )


def same_state(a, b):
    """Whether two policies have learned the same, bit for bit."""

    def learned(policy):
        parts = [policy, getattr(policy, "confidence_set", policy)]
        return [{k: v.tobytes() for k, v in p.__getstate__()["learned"].items()} for p in parts]

    return learned(a) == learned(b)
