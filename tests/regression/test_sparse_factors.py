"""A factor of many levels is held by its nonzeros, and gives the answers of dense rows."""

import pickle

import anyglm as ag
import numpy as np
import pandas as pd
import pytest
from anyglm._base.sparse_rows import SparseRows
from anyglm.inference.columns import Columns
from anyglm.inference.regression import design
from reference.problems import each

pytestmark = pytest.mark.filterwarnings("ignore::anyglm.GuaranteeWarning")
LEVELS = {"shop": [f"s{k}" for k in range(36)], "arm": ["A", "B"]}


def frame(count=3000, seed=0):
    rng = np.random.default_rng(seed)
    shop, arm = rng.integers(36, size=count), rng.integers(2, size=count)
    x, views = rng.integers(-2, 3, count) / 1.0, rng.integers(0, 6, count)
    p = 1 / (1 + np.exp(-np.sin(shop) / 2 - 0.3 * arm - 0.2 * x))
    columns = {"shop": np.array(LEVELS["shop"])[shop], "arm": np.array(LEVELS["arm"])[arm]}
    numbers = {"x": x, "views": views, "y": rng.binomial(views, p), "user": np.arange(count) // 9}
    return pd.DataFrame(columns | numbers)


def model(formula="y ~ arm + x + shop", family=None):
    levels = {name: each for name, each in LEVELS.items() if name in formula}
    return ag.AnytimeGLM(formula, family or ag.Bernoulli(), bound=10, levels=levels)


@pytest.fixture
def dense(monkeypatch):
    """Calls a function while every design is dense."""

    def call(function):
        with monkeypatch.context() as patch:
            patch.setattr(design, "_SPARSE_FROM_DIM", 10**9)
            return function()

    return call


@each("terms", ["shop", "0 + shop", "x * shop + arm", "arm:shop", "x:arm:shop + I(x ** 2)"])
def test_the_rows_are_those_of_the_dense_coding(terms):
    coding, columns = model(f"y ~ {terms}")._design, Columns(frame(500))
    rows, expected = coding.rows(columns), coding.matrix(columns)
    assert isinstance(rows, SparseRows) and len(rows.values) == np.count_nonzero(expected)
    np.testing.assert_array_equal(rows, expected)
    distinct, positions = coding.distinct_rows(columns)
    np.testing.assert_array_equal(distinct[positions], expected)


def test_sparse_rows_index_and_multiply_as_arrays():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 7)) * (rng.random((30, 7)) < 0.3)
    rows, other = SparseRows.of_dense(X), rng.normal(size=(7, 4))
    for key in (slice(3, 17), slice(5, 5), X[:, 0] > 0, np.array([4, 4, 0]), (slice(None), 2)):
        np.testing.assert_array_equal(rows[key], X[key])
    np.testing.assert_array_equal(SparseRows.joined([rows[:9], rows[9], rows[10:]]), X)
    np.testing.assert_allclose(rows @ other, X @ other, atol=1e-14)
    np.testing.assert_allclose(rows @ other[:, 0], X @ other[:, 0], atol=1e-14)


def answers(fitted, method):
    effect = fitted.contrast("B", "A", method=method)
    path = fitted.path("B", "A", method=method, looks=2)
    predicted = fitted.predict(frame(2, seed=5), method)
    return [effect.lower, effect.upper, effect.p_value, *path.lower, *predicted.to_numpy().flat]


@pytest.mark.parametrize(
    ("family", "method", "cluster"),
    [
        (ag.Bernoulli(), "exact", None),
        (ag.Bernoulli(), "focused", None),
        (ag.Bernoulli(), "asymptotic", "user"),
        (ag.Poisson(), "asymptotic", None),
        (ag.Gaussian(sigma=None), "exact", None),
    ],
)
def test_every_method_answers_as_for_dense_rows(dense, family, method, cluster):
    def fit():
        fitted, rows = model(family=family), frame()
        for part in (rows[:1000], rows[1000:]):
            fitted.update(part, exposure="views", cluster=cluster)
        return "rows.starts" in fitted._set._native.state(), answers(fitted, method)

    (is_sparse, found), (was_sparse, expected) = fit(), dense(fit)
    assert is_sparse and not was_sparse
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)


def test_a_model_is_saved_by_its_nonzeros(tmp_path):
    fitted = model().update(frame(), trials="views")
    ag.save(fitted, tmp_path / "model.anyglm")
    loaded = ag.load(tmp_path / "model.anyglm")
    assert len(pickle.dumps(fitted)) < 8 * fitted.n * len(fitted.terms) / 2
    for each_model in (fitted, loaded):
        each_model.update(frame(200, seed=1), trials="views")
    assert answers(loaded, "asymptotic") == answers(fitted, "asymptotic")
    assert len(pickle.loads(pickle.dumps(model())).update(frame(9), trials="views").terms) == 38


def test_a_model_that_was_saved_with_dense_rows_goes_on(dense):
    loaded = pickle.loads(dense(lambda: pickle.dumps(model().update(frame(), trials="views"))))
    loaded.update(frame(200, seed=1), trials="views")
    fresh = model().update(pd.concat([frame(), frame(200, seed=1)]), trials="views")
    np.testing.assert_allclose(answers(loaded, "exact"), answers(fresh, "exact"), atol=1e-5)


def test_damaged_rows_and_overflows_are_refused():
    state = model().update(frame(50), trials="views").__getstate__()
    state["rows"]["columns"] = state["rows"]["columns"] + 1000
    with pytest.raises(ValueError, match="damaged"):
        model().__setstate__(state)
    with pytest.raises(ValueError, match="row 0: an interaction overflows"):
        model("y ~ shop + x:views").update({"y": 1, "shop": "s3", "x": 1e200, "views": 1e200})
