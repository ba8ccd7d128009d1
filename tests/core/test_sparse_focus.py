"""A focused interval keeps sparse rows by their nonzeros, and gives the dense rows' answers."""

import pickle

import anyglm as ag
import numpy as np
import pytest
from scipy import sparse


def factor_rows(family, count=3000, levels=12):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=count), np.eye(levels)[rng.integers(levels, size=count)]])
    mean = family.mean(X @ np.linspace(0.5, -0.5, levels + 1))
    if family == ag.Gaussian():
        return X, rng.normal(mean)
    return X, rng.poisson(mean) if family == ag.Poisson() else rng.random(count) < mean


@pytest.mark.parametrize("family", [ag.Bernoulli(), ag.Poisson(), ag.Gaussian()])
def test_sparse_rows_give_the_dense_interval_in_any_batches_and_after_a_pickle(family):
    X, r = factor_rows(family)
    contrast = np.eye(X.shape[1])[0]
    dense, whole, pieces = (
        ag.FocusedInterval(family, ag.Ball(13, 4.0), contrast) for _ in range(3)
    )
    dense.update(X, r)
    whole.update(sparse.csr_array(X), r)
    pieces.update(sparse.csr_array(X[:700]), r[:700])
    pieces = pickle.loads(pickle.dumps(pieces))
    assert pieces.interval()[0] < 0.5
    pieces.update(X[700:], r[700:])

    assert whole.interval() == pytest.approx(dense.interval(), abs=1e-4)
    assert whole.p_value(0.3) == pytest.approx(dense.p_value(0.3), rel=0.05)
    assert pieces.interval() == whole.interval()
