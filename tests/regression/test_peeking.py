"""Experiments that are read 200 times. bench/statistics/peeking.py runs many more of them."""

import anyglm as ag
import numpy as np
import pytest
from scipy import stats

LOOKS, VIEWS = 200, 200


def experiment(seed, rates):
    """A model with one row per arm and day, and the clicks, of shape (LOOKS, 2)."""
    clicks = np.random.default_rng(seed).binomial(VIEWS, rates, size=(LOOKS, 2))
    model = ag.AnytimeGLM("y ~ arm", ag.Bernoulli(), bound=8, levels={"arm": ["A", "B"]})
    rows = {"arm": ["A", "B"] * LOOKS, "y": clicks.ravel(), "w": [VIEWS] * 2 * LOOKS}
    return model.update(rows, trials="w"), clicks


def wald_alarm(clicks):
    hits = clicks.cumsum(axis=0)
    misses = VIEWS * np.arange(1, LOOKS + 1)[:, None] - hits
    difference = np.diff(np.log(hits / misses), axis=1).ravel()
    error = np.sqrt((1 / hits + 1 / misses).sum(axis=1))
    return (np.abs(difference) > stats.norm.ppf(0.975) * error).any()


@pytest.mark.parametrize("method", ["exact", "asymptotic"])
def test_a_a_tests_rarely_raise_a_false_alarm(method):
    runs, alarms, wald_alarms = 40, 0, 0
    for seed in range(runs):
        model, clicks = experiment(seed, [0.1, 0.1])
        path = model.path("B", "A", method=method, looks=LOOKS)
        alarms += not ((path["lower"] <= 0) & (path["upper"] >= 0)).all()
        wald_alarms += wald_alarm(clicks)
    assert alarms <= 0.05 * runs
    assert wald_alarms >= 0.25 * runs


@pytest.mark.parametrize("method", ["exact", "asymptotic"])
def test_a_real_effect_is_found(method):
    for seed in range(5):
        result = experiment(seed, [0.1, 0.12])[0].contrast("B", "A", method=method)
        assert result.significant and result.lower > 0
