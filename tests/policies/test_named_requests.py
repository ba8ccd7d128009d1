"""Tables keep their columns' meaning in a batch of requests, and as items to compare."""

import pickle

import anyglm as ag
import numpy as np
import pandas as pd
import polars as pl
import pytest
from anyglm import preferences
from scipy import sparse
from sklearn.gaussian_process.kernels import RBF

ARMS = pd.DataFrame(np.eye(3), columns=list("abc"))
REVERSED = ARMS[["c", "b", "a"]]


@pytest.fixture
def policy():
    policy = ag.SievedMix(ag.Bernoulli(), ag.Ball(3, 4.0))
    policy.update(ARMS, [90, 50, 10], exposure=100)
    return policy


def choices_of_each_kind(policy, requests):
    return [
        policy.select_many(requests).tolist(),
        ag.Exploring(policy, 1e-9, seed=0).select_many(requests).tolist(),
        [decision.arm for decision in ag.DelayedFeedback(policy, 60).select_many(requests)],
    ]


def test_each_request_is_read_as_select_reads_it(policy):
    requests = [REVERSED, pl.from_pandas(REVERSED), sparse.csr_array(np.eye(3)[::-1])]
    assert choices_of_each_kind(policy, requests) == [[0, 0, 2]] * 3


def test_inputs_of_one_number_may_be_flat():
    policy = ag.Sieved(ag.KernelSet(ag.Bernoulli(), RBF(0.2), [0.1, 0.9], 4.0))
    policy.update([0.1, 0.9], [10, 90], exposure=100)
    assert choices_of_each_kind(policy, [[0.1, 0.9], [0.9, 0.1]]) == [[1, 0]] * 3
    assert ag.DelayedFeedback(policy, 60).issue(0.3)

    class Flat:
        family = ag.Bernoulli()

        def offer(self, round, rng):
            return [0.1, 0.9], [0.1, 0.9]

    assert ag.simulate(policy, Flat(), 5, seed=0).choices.tolist() == [1] * 5


@pytest.mark.parametrize("items", [REVERSED, pl.from_pandas(REVERSED), dict(REVERSED.iterrows())])
def test_items_are_read_by_name(policy, items):
    assert preferences.winner(policy.confidence_set, items) == 0


def test_a_restored_search_gives_back_its_actions():
    search = ag.BestArmSearch(ag.PerAction(ag.OFUMix(ag.Bernoulli(), ag.Ball(1, 3.0)), 2))
    restored = pickle.loads(pickle.dumps(search))
    assert restored.per_action.add_action() == 2 and restored.actions == 3
