"""`preferences` on a kernel set."""

import anyglm as ag
import numpy as np
import pandas as pd
import pytest
from anyglm import preferences
from reference.ranking import gains_of_pairs
from scipy.special import expit
from sklearn.gaussian_process.kernels import Matern

KERNEL, SETTINGS = Matern(0.4, nu=2.5), np.linspace(0, 1, 9)


def utility(x):
    return 1.5 * np.exp(-(((x - 0.62) / 0.3) ** 2))


def new_set(points=SETTINGS):
    return ag.KernelSet(ag.Bernoulli(), KERNEL, points, 5.0)


@pytest.mark.parametrize("goal", ["best", "all"])
def test_duels_find_an_inner_peak(goal):
    rng, cs = np.random.default_rng(0), new_set()
    while (found := preferences.winner(cs, SETTINGS, slack=0.1)) is None and cs.n < 400:
        x, y = preferences.next_pair(cs, SETTINGS, goal=goal)
        cs.update(x, rng.binomial(100, expit(utility(x) - utility(y))), against=y, exposure=100)
    assert found == 0.625
    gaps = utility(SETTINGS) - utility(0.0)
    assert (cs.lower(SETTINGS, against=0.0) <= gaps).all()
    assert (gaps <= cs.upper(SETTINGS, against=0.0)).all()


def test_the_next_pair_has_the_largest_gain_for_a_gaussian_process():
    cs, first, second = new_set(), [0, 2, 8], [8, 7, 5]
    cs.update(SETTINGS[first], [3, 10, 12], against=SETTINGS[second], exposure=20)
    means = expit(cs.estimate(SETTINGS[first], against=SETTINGS[second]))
    prior, duels = KERNEL(SETTINGS[:, None]), np.eye(9)[first] - np.eye(9)[second]
    noise = np.diag(1 / (20 * means * (1 - means)))
    known = prior @ duels.T @ np.linalg.solve(duels @ prior @ duels.T + noise, duels @ prior)
    posterior = prior - known
    shrunk = known @ np.linalg.solve(prior, cs.estimate(SETTINGS))
    pairs = np.transpose(np.triu_indices(9, 1))
    gains = gains_of_pairs(np.eye(9)[pairs[:, 0]] - np.eye(9)[pairs[:, 1]], shrunk, posterior, 9)
    assert preferences.next_pair(cs, SETTINGS) == tuple(SETTINGS[pairs[gains.argmax()]])


def test_items_come_in_every_form():
    cs = new_set()
    assert preferences.next_pair(cs, [0.1, 0.4, 0.9]) == (0.1, 0.9)
    assert preferences.next_pair(cs, [[0.1], [0.4], [0.9]]) == (0, 2)
    assert preferences.next_pair(cs, {"low": 0.1, "mid": 0.4, "high": 0.9}) == ("low", "high")
    points = pd.DataFrame({"heat": [0, 0, 1.0], "time": [0, 1, 0.0]}, index=list("abc"))
    cs = new_set(points)
    cs.update([[0, 1]] * 2, [900, 900], against=[[0, 0], [1, 0]], exposure=1000)
    assert preferences.winner(cs, points) == preferences.winner(cs, points[["time", "heat"]]) == "b"


@pytest.mark.parametrize(
    ("items", "message"),
    [(["a", "b"], "needs its input"), (np.eye(2), "2 columns"), ([0.1, np.nan], "missing")],
)
def test_items_without_an_input_are_refused(items, message):
    with pytest.raises(ValueError, match=message):
        preferences.next_pair(new_set(), items)
