"""Shapes, bad kernels and bad rows."""

import pickle

import anyglm as ag
import numpy as np
import pandas as pd
import pytest
from reference.kernels import grid
from scipy import sparse
from sklearn.gaussian_process.kernels import RBF, Matern

LINE = grid(20, 1)


def on_line(kernel, points=LINE, bound=3.0, family=None, **options):
    return ag.KernelSet(family or ag.Bernoulli(), kernel, points, bound, **options)


@pytest.mark.parametrize(
    "kernel, cause",
    [
        (lambda A, B: np.exp(-((A - B.T - 0.01) ** 2)), "not symmetric"),
        (lambda A, B: np.abs(A - B.T), "not positive semi-definite"),
        (lambda A, B: -RBF(0.2)(A, B), "not positive semi-definite"),
        (lambda A, B: 1.0 * (np.abs(A - B.T) < 0.2), "not positive semi-definite"),
        (lambda A, B: np.exp(-(np.abs((A - B.T) / 0.3) ** 3)), "not positive semi-definite"),
        (lambda A, B: np.tanh(2 * A @ B.T + 0.1), "not positive semi-definite"),
        (lambda A, B: np.full((len(A), len(B)), np.nan), "the kernel gives nan"),
        (lambda A, B: np.zeros((len(A), len(B))), "zero on all the points"),
        (lambda A, B: np.exp(-np.sum((A - B) ** 2)), r"matrix of shape \(20, 20\)"),
    ],
)
@pytest.mark.parametrize("options", [{}, {"cutoff": 0}])
def test_a_bad_kernel_is_refused(kernel, cause, options):
    with pytest.raises(ValueError, match=cause):
        on_line(kernel, **options)


@pytest.mark.parametrize(
    "options, error, cause",
    [
        ({"kernel": "rbf"}, TypeError, "kernel must be a function"),
        ({"kernel": RBF}, TypeError, "kernel must be a function"),
        ({"family": "bernoulli"}, TypeError, "family must be"),
        ({"family": ag.CustomFamily(np.exp, np.exp, np.exp)}, ValueError, "built-in families"),
        ({"points": []}, ValueError, "points is empty"),
        ({"points": [0.0, np.nan]}, ValueError, "points has nan in row 1"),
        ({"points": np.zeros((2, 2, 2))}, ValueError, "points must have shape"),
        ({"points": np.zeros(100_001)}, ValueError, "the limit is 100000"),
        ({"points": np.arange(2500.0), "cutoff": 0}, ValueError, "rank .* limit of 1999"),
        ({"points": np.arange(40_000.0) % 600, "cutoff": 0}, ValueError, "rank .* limit of 500"),
        ({"bound": 0.0}, ValueError, "bound must be positive"),
        ({"delta": 1.0}, ValueError, "delta"),
        ({"prior_scale": -1.0}, ValueError, "prior_scale"),
        ({"cutoff": 1.0}, ValueError, "cutoff"),
    ],
)
def test_a_bad_setting_is_refused(options, error, cause):
    with pytest.raises(error, match=cause):
        on_line(**{"kernel": RBF(0.2)} | options)


def test_pivoting_stops_at_the_limit_on_the_rank():
    with pytest.raises(ValueError, match="rank on these 2100 points passes the limit"):
        on_line(lambda A, B: A == B.T, np.arange(2100.0))


def test_a_bad_row_or_a_failing_kernel_changes_nothing():
    def kernel(A, B):
        if (A == 7).any():
            raise KeyError("no such input")
        return np.where((A == 8) & (B.T == 8), 1e-3, RBF(20.0)(A, B))

    cs = on_line(kernel)
    cs.update([0.11, 0.52], [1, 0])
    before = cs._native.state()
    for X, r, error, cause in [
        ([0.3, np.inf], [1, 0], ValueError, "X has inf in row 1"),
        ([0.3, 0.4], [1, 7], ValueError, "r is 7 in row 1"),
        ([0.3, 0.4], [1], ValueError, "lengths differ"),
        ([[0.3, 0.4]], [1], ValueError, "the points have dimension 1"),
        ([0.3, 7], [1, 0], KeyError, "no such input"),
        ([0.3, 8], [1, 0], ValueError, "not positive semi-definite"),
    ]:
        for learner in (cs, ag.Optimistic(cs), ag.BestArmSearch(cs)):
            with pytest.raises(error, match=cause):
                learner.update(X, r)
    with pytest.raises(ValueError, match="against has 3"):
        cs.update([0.3, 0.4], [1, 0], against=[0.1, 0.2, 0.3])
    np.testing.assert_equal(cs._native.state(), before)


def test_a_kernel_that_was_changed_is_noticed():
    cs = on_line(kernel := RBF(0.2))
    kernel.set_params(length_scale=0.21)
    with pytest.raises(ValueError, match="not the one that the features were made with"):
        cs.upper(0.123)


def test_a_huge_bound_is_certified_or_refused():
    cs = on_line(RBF(0.2), bound=1000.0, family=ag.Poisson())
    cs.update(LINE, np.arange(20))
    assert cs.lower(LINE[10]) < np.log(10) < cs.upper(LINE[10]) < 5
    with pytest.raises(OverflowError, match="lower the bound"):
        cs.update([1.5], 3)
    assert cs.n == 20


def test_shapes_follow_the_points():
    flat, column = on_line(RBF(0.2), LINE.ravel()), on_line(RBF(0.2))
    for cs in (flat, column):
        cs.update(0.3, 1)
        cs.update([0.1, 0.2], [0, 1], exposure=2)
        cs.update(sparse.csr_array([[0.4], [0.0]]), [0, 1])
        assert cs.n == 5 and cs.upper([[0.3]]).shape == (1,) and cs.lower([0.3, 0.4]).shape == (2,)
        assert cs.features(0.3).shape == (cs.rank,) and cs.upper(np.empty((0, 1))).shape == (0,)
        assert cs.upper(0.3, against=[0.3, 0.9])[0] == 0
        assert ag.Optimistic(cs).select([0.1, 0.9]) == 1 and ag.Optimistic(cs).select([0.1]) == 0
    assert flat.upper([0.3]).tolist() == [flat.upper(0.3)] == [column.upper([0.3])]
    assert type(column.upper([0.3])) is float


def test_named_columns_are_matched_by_name():
    points = pd.DataFrame(grid(4, 2), columns=["heat", "time"])
    cs = on_line(Matern([0.3, 1.0], nu=1.5), points)
    cs.update(points[["time", "heat"]][:3], [9, 1, 4], exposure=10)
    twin = on_line(cs.kernel, points.to_numpy())
    twin.update(points.to_numpy()[:3], [9, 1, 4], exposure=10)
    for each in (cs, pickle.loads(pickle.dumps(cs))):
        assert each.upper(points[["time", "heat"]][:4]).tolist() == twin.upper(points[:4]).tolist()


def test_a_finite_domain_needs_no_kernel_beyond_its_points():
    table, calls = np.array([[2.0, 1, 0], [1, 2, 0], [0, 0, 0]]), []

    def kernel(A, B):
        calls.append(1)
        return table[np.ix_(A[:, 0].astype(int), B[:, 0].astype(int))]

    cs = on_line(kernel, [0, 1, 2, 1, 0])
    calls.clear()
    cs.update([0, 1, 2], [1, 0, 1])
    assert cs.rank == 2 and cs.upper(2) == 0 and cs.residual([0, 1, 2]).tolist() == [0, 0, 0]
    assert ag.Sieved(cs).select([1, 0, 2]) == 1 and not calls


def test_white_noise_is_refused_and_not_dropped():
    from sklearn.gaussian_process.kernels import RBF, WhiteKernel

    with pytest.raises(ValueError, match="WhiteKernel"):
        ag.KernelSet(ag.Gaussian(), RBF(0.3) + WhiteKernel(0.1), [0.0, 1.0], 3.0)
