"""A/A tests read 14 times."""

import anyglm as ag
import numpy as np
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::anyglm.GuaranteeWarning")

RUNS, LOOKS = 20, 14
ARMS = np.array(["A", "B"])


def alarms(draw, family, method, **columns):
    """The share of runs in which some look excludes zero. `draw` gives all the rows of a run."""
    found = 0
    for seed in range(RUNS):
        model = ag.AnytimeGLM("y ~ arm", family, bound=20, levels={"arm": ARMS})
        model.update(draw(np.random.default_rng(seed)), **columns)
        path = model.path("B", "A", method=method, looks=LOOKS)
        found += bool((path["lower"] * path["upper"] > 0).any())
    return found / RUNS


def revenue(rng):
    visitors = rng.integers(800, 1200, 2 * LOOKS)
    totals = [rng.lognormal(3.5, 1.2, buyers).sum() for buyers in rng.binomial(visitors, 0.05)]
    return {"arm": np.tile(ARMS, LOOKS), "y": totals, "visitors": visitors}


def visits(rng):
    user = rng.integers(0, 200, 2000)
    return {
        "arm": ARMS[user % 2],
        "y": rng.binomial(1, rng.beta(0.2, 0.4, 200)[user]),
        "user": user,
    }


def counts(rng):
    return {"arm": np.tile(ARMS, LOOKS), "y": rng.negative_binomial(20, 20 / 520, 2 * LOOKS)}


@pytest.mark.parametrize("method", ["exact", "asymptotic"])
def test_skewed_revenue_as_daily_totals(method):
    assert alarms(revenue, ag.Gaussian(sigma=None), method, exposure="visitors") <= 0.05


def test_ten_rows_for_each_user():
    assert alarms(visits, ag.Bernoulli(), "asymptotic", cluster="user") <= 0.05
    assert alarms(visits, ag.Bernoulli(), "asymptotic") >= 0.2


@pytest.mark.parametrize("method", ["exact", "asymptotic"])
def test_overdispersed_counts_with_the_negative_binomial(method):
    assert alarms(counts, ag.NegativeBinomial(20.0), method) <= 0.05
