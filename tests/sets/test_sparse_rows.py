"""Sparse rows give the answers of dense ones, in memory that grows with their nonzeros."""

import copy
import pickle

import anyglm as ag
import numpy as np
import pytest
from anyglm import baselines
from anyglm._base.sparse_rows import SparseRows
from families import custom_families
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import families
from reference.problems import FAMILIES, POLICIES, each, each_set, each_space, fed
from scipy import sparse

CLOSE = {"rtol": 3e-6, "atol": 3e-6}
OTHER_FAMILIES = [ag.NegativeBinomial(2.0), ag.Gamma(3.0), custom_families.poisson()]
FORMATS = [
    getattr(sparse, f"{name}_{kind}")
    for name in ("csr", "csc", "coo", "lil", "dok", "dia", "bsr")
    for kind in ("matrix", "array")
]


def problem(family, count=300, dim=9, seed=0, repeats=False, heavy=False):
    """Some rows are zero, and some have exposure 0."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (count, dim)) * (rng.random((count, dim)) < 0.3) / np.sqrt(dim)
    X = X[rng.integers(min(count, 25), size=count)] if repeats else X
    w = rng.choice([0, 1, 1, 3, 1e7 if heavy else 2], count)
    z = X @ rng.normal(size=dim) / 2
    if family in FAMILIES:
        return X, families.sample(family, rng, z, w), w
    if isinstance(family, ag.Gamma):
        return X, rng.gamma(3 * w, np.exp(z) / 3), w
    return X, 1.0 * rng.poisson(w * np.exp(z)), w


def answers(cs, x):
    point = np.full(cs.space.dim, 0.1)
    found = [cs.n, cs.squared_radius, cs.loss(point), *cs.gradient(point), *cs.hessian(point).flat]
    found += [*cs.mle, *cs.lower(x), *cs.upper(x)]
    if hasattr(cs, "p_value"):
        found.append(cs.p_value(x[0], 0.2))
    return found


def assert_same(make, X, r, w):
    arms = X[np.flatnonzero(X.any(axis=1))[:2]]
    cs = fed(make(), sparse.csr_array(X), r, w)
    assert "rows.starts" in cs._native.state()
    expected = answers(fed(make(), X, r, w), arms)
    np.testing.assert_allclose(answers(cs, sparse.csr_matrix(arms)), expected, **CLOSE)


@each_set
@each("family", FAMILIES + OTHER_FAMILIES)
@each("kind", ["plain", "repeats", "heavy"])
def test_every_set_and_family_answers_as_for_dense_rows(make_set, family, kind):
    heavy = kind == "heavy" and not isinstance(family, ag.CustomFamily)
    data = problem(family, repeats=kind != "plain", heavy=heavy)
    assert_same(lambda: make_set(family, ag.Ball(9, 4.0)), *data)


def test_so_does_the_set_for_an_unknown_variance():
    data = problem(FAMILIES[1])
    assert_same(lambda: ag.MixtureSet(ag.Gaussian(sigma=None), ag.Ball(9, 4.0)), *data)


@each_space
@pytest.mark.parametrize(("count", "dim"), [(40, 2), (2500, 43), (30, 70)])
def test_and_every_space_and_shape(make_space, count, dim):
    data = problem(FAMILIES[0], count, dim)
    assert_same(lambda: ag.MixtureSet(FAMILIES[0], make_space(dim, 5.0)), *data)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.sampled_from(FAMILIES), st.integers(1, 1200), st.integers(1, 40), st.booleans())
def test_the_passes_agree_with_numpy(family, count, dim, repeats):
    X, r, w = problem(family, count, dim, seed=count, repeats=repeats)
    cs = fed(ag.LikelihoodRatioSet(family, ag.Ball(dim, 4.0)), sparse.coo_array(X), r, w)
    theta = np.linspace(-2, 3, dim)
    close = {"rtol": 1e-11, "atol": 1e-10}
    np.testing.assert_allclose(cs.loss(theta), families.loss(family, X, r, theta, w), **close)
    np.testing.assert_allclose(
        cs.gradient(theta), families.gradient(family, X, r, theta, w), **close
    )
    np.testing.assert_allclose(cs.hessian(theta), families.hessian(family, X, theta, w), **close)


RIVALS = [baselines.Thompson, baselines.Greedy, baselines.EMK, baselines.OFUL, baselines.GLBOMD]


@each("make", [*POLICIES, *RIVALS, baselines.ECOLog, baselines.GLMUCB, baselines.OFULogPlus])
def test_policies_choose_as_for_dense_rows(make):
    dense, thin = (make(FAMILIES[0], ag.Ball(9, 4.0)) for _ in "ab")
    dense.reseed(0), thin.reseed(0)
    X, r, _ = problem(FAMILIES[0], 1000)
    r = np.minimum(r, 1)
    dense.update(X[:200], r[:200]), thin.update(sparse.csr_array(X[:200]), r[:200])
    for start in range(200, 1000, 10):
        arms = sparse.csr_matrix(X[start : start + 10])
        i = thin.select(arms)
        assert i == dense.select(X[start : start + 10])
        dense.update(X[start + i], r[start + i]), thin.update(arms[i], r[start + i])


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
@each("kind", FORMATS)
@each("dtype", [bool, np.int8, np.float32])
def test_every_format_is_read_and_copied(kind, dtype):
    X, r, w = problem(FAMILIES[0], 40)
    X = (X > 0).astype(dtype)
    expected, cs = (ag.MixtureSet(FAMILIES[0], ag.Ball(9, 4.0)) for _ in "ab")
    expected.update(sparse.csr_array(X, dtype=float), r, exposure=w)
    matrix = kind(X)
    cs.update(matrix, r, exposure=w)
    assert (matrix.toarray() == X).all()
    np.testing.assert_equal(cs._native.state(), expected._native.state())
    np.testing.assert_array_equal(cs.upper(kind(X[:2])), cs.upper(X[:2]))


def test_duplicates_disorder_stored_zeros_and_vectors():
    cs = ag.LikelihoodRatioSet(ag.Gaussian(), ag.Ball(3, 4.0))
    matrix = sparse.csr_array(([1.0, 0.0, 2.0, 3.0], [2, 1, 0, 2], [0, 4]), shape=(1, 3))
    cs.update(matrix, [1.0])
    assert matrix.indices.tolist() == [2, 1, 0, 2]
    cs.update(sparse.coo_array(np.array([2.0, 0, 4])), 1.0)
    cs.update(sparse.csr_array((0, 3)), [])
    np.testing.assert_array_equal(cs.hessian([0, 0, 0]), 2 * np.outer([2, 0, 4], [2, 0, 4]))
    assert cs.upper(sparse.coo_array(np.array([0, 1.0, 0]))) == cs.upper([0, 1, 0])


@each_set
@each("family", FAMILIES)
def test_batches_later_formats_and_saving_change_no_bit(make_set, family, tmp_path):
    X, r, w = problem(family, 1500, 30, repeats=family is FAMILIES[2], heavy=True)
    whole = fed(make_set(family, ag.Ball(30, 4.0)), sparse.csr_array(X), r, w)
    cs = make_set(family, ag.Ball(30, 4.0))
    for k, part in enumerate(np.array_split(np.arange(1500), 7)):
        cs.update(X[part] if k % 2 else sparse.csc_array(X[part]), r[part], exposure=w[part])
        cs = [copy.deepcopy(cs), pickle.loads(pickle.dumps(cs)), cs][k % 3]
    ag.save(cs, tmp_path / "set.anyglm")
    np.testing.assert_equal(ag.load(tmp_path / "set.anyglm")._native.state(), whole._native.state())


def test_a_set_that_began_dense_stays_so():
    X, r, w = problem(FAMILIES[0])
    whole, cs = (ag.MixtureSet(FAMILIES[0], ag.Ball(9, 4.0)) for _ in "ab")
    fed(fed(cs, X[:20], r[:20], w[:20]), sparse.csr_array(X[20:]), r[20:], w[20:])
    np.testing.assert_equal(cs._native.state(), fed(whole, X, r, w)._native.state())


def test_the_state_grows_with_the_nonzeros():
    X = sparse.random_array((5000, 500), density=0.004, rng=0)
    state = fed(ag.LikelihoodRatioSet(ag.Gaussian(), ag.Ball(500, 4.0)), X, np.ones(5000))
    assert sum(map(len, state._native.state().values())) < 2 * X.nnz + 3 * 5000 + 1100


def damaged():
    matrix = sparse.csr_array(np.eye(3))
    matrix.indices[1] = 7
    return matrix


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (sparse.csr_array(np.diag([1, np.nan, 1])), "nan in row 1, column 1"),
        (sparse.csc_array(np.diag([1, 1, 1e31])), "row 2, column 2"),
        (sparse.eye_array(3, 4), "dimension 4, but the parameter has dimension 3"),
        (sparse.eye_array(3, 10**9), "dimension 1000000000; the limit"),
        (sparse.eye_array(2, 3), "lengths differ"),
        (sparse.eye_array(3) * 1j, "real numbers"),
        (damaged(), "damaged sparse matrix"),
        (SparseRows(np.array([0, 2, 1, 2]), np.zeros(2, np.int32), np.ones(2), 3), "damaged"),
    ],
)
def test_bad_rows_are_named_and_change_nothing(X, message):
    cs = ag.MixtureSet(ag.Bernoulli(), ag.Ball(3, 4.0))
    before = cs._native.state()
    with pytest.raises((ValueError, TypeError), match=message):
        cs.update(X, [0, 1, 0])
    np.testing.assert_equal(cs._native.state(), before)


def test_too_many_sparse_arms_are_refused_at_once():
    with pytest.raises(ValueError, match="give it in parts"):
        ag.OFUMix(ag.Bernoulli(), ag.Ball(500, 4.0)).select(sparse.coo_array((10**7, 500)))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("rows.starts", [0, 2, 1, 3]),
        ("rows.starts", []),
        ("rows.columns", [0, 3, 1]),
        ("rows.columns", [0, -1e300, 1]),
        ("rows.values", [1, np.inf, 1]),
        ("rows.exposures", [1, 0, 1]),
        ("rows.responses", [1]),
    ],
)
def test_a_damaged_state_is_refused(name, values):
    cs, other = (ag.MixtureSet(ag.Bernoulli(), ag.Ball(3, 4.0)) for _ in "ab")
    state = fed(cs, sparse.eye_array(3), [0, 1, 0])._native.state()
    with pytest.raises(ValueError, match="damaged"):
        other._native.restore(state | {name: np.array(values, float)})


def test_each_action_keeps_its_rows_sparse():
    X, r, w = problem(FAMILIES[0])
    dense, thin = (ag.PerAction(ag.SievedMix(FAMILIES[0], ag.Ball(9, 4.0)), 3) for _ in "ab")
    dense.update(X, r, exposure=w, action=np.arange(300) % 3)
    thin.update(sparse.csr_array(X), r, exposure=w, action=np.arange(300) % 3)
    context = X[np.flatnonzero(X.any(axis=1))[:1]]
    dense.update(context, 1.0, action=1), thin.update(sparse.csr_matrix(context), 1.0, action=1)
    assert all("rows.starts" in each.confidence_set._native.state() for each in thin.policies)
    np.testing.assert_allclose(
        thin.scores(sparse.csr_matrix(context)), dense.scores(context[0]), **CLOSE
    )


def test_wrappers_take_a_row_of_a_sparse_matrix():
    X, space = sparse.csr_matrix(np.eye(3)), ag.Ball(3, 4.0)
    server = ag.DelayedFeedback(ag.Exploring(ag.OFUMix(ag.Bernoulli(), space), 0.0), 60.0)
    server.issue(X[0])
    assert server.select(X.multiply([1, 2, 1]).tocsr()).arm == 1 and server.pending == 2
    by_action = ag.DelayedFeedback(ag.PerAction(ag.OFUMix(ag.Bernoulli(), space), 2), 60.0)
    assert by_action.select(X[1]).arm == 0
    focus, dense = (ag.FocusedInterval(ag.Bernoulli(), space, c) for c in (X[1], [0, 1, 0]))
    focus.update(X, [3, 5, 7], 10), dense.update(X.toarray(), [3, 5, 7], 10)
    np.testing.assert_allclose(focus.interval(), dense.interval(), **CLOSE)
