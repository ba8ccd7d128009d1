"""MixtureSet on Unbounded, against quadrature, Clarabel and linear programs."""

import copy
import pickle

import anyglm as ag
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import unbounded as twin
from reference.problems import each, fed
from scipy import sparse

each_family = pytest.mark.parametrize("family", twin.FAMILIES, ids=repr)
INF = np.inf


def mixture(family, X, r, w=None, **options):
    return fed(ag.MixtureSet(family, ag.Unbounded(X.shape[1]), **options), X, r, w)


def rows(family, seed, count, dim):
    rng = np.random.default_rng(seed)
    X = np.column_stack([np.ones(count), rng.normal(size=(count, dim - 1))])
    theta = rng.normal(size=dim) / np.sqrt(dim)
    return X, twin.sample(family, rng, X @ theta), theta


def ends(cs, xs):
    return np.array([cs.lower(xs), cs.upper(xs)])


@pytest.mark.parametrize("family", twin.FAMILIES[:-1], ids=repr)
@pytest.mark.parametrize("count, dim, most", [(1, 1, 2), (40, 1, 0.2), (300, 2, 0.3)])
def test_the_level_is_just_above_the_exact_mixtures(family, count, dim, most):
    X, r, _ = rows(family, count, count, dim)
    cs = mixture(family, X, r)
    assert 0 <= twin.level(cs, X, r) - twin.exact_level(cs, X, r) < most


@pytest.mark.parametrize("count, dim", [(5, 9), (200, 9)])
def test_the_gaussian_level_is_just_above_the_closed_form(count, dim):
    X, r, _ = rows(ag.Gaussian(0.7), 0, count, dim)
    X[:6, -1] = 0
    cs = mixture(ag.Gaussian(0.7), X, r + 30)
    assert 0 <= twin.level(cs, X, r + 30) - twin.gaussian_level(cs, X, r + 30) < 25 / count


@each_family
@pytest.mark.parametrize("count, dim", [(3, 5), (9, 4), (150, 3)])
def test_ends_are_clarabels_or_else_infinite(family, count, dim):
    X, r, _ = rows(family, dim, count, dim)
    cs = mixture(family, X, r)
    for x in [X[0], -X[1], np.eye(dim)[1], X[1] - X[2]]:
        best = cs.maximize(x)
        assert cs.contains(best.theta)
        if twin.is_open(family, X, r, x) or (twin.is_unknown(family) and count < dim):
            assert (cs.upper(x), best.gap, best.on_boundary) == (INF, INF, True)
        else:
            expected = twin.maximize(family, X, r, x, twin.level(cs, X, r))
            assert cs.upper(x) == pytest.approx(expected, rel=1e-5, abs=1e-5)


@each_family
@each("layout", [np.asarray, sparse.csr_array])
def test_units_and_origins_of_columns_move_no_end(family, layout):
    X, r, _ = rows(family, 1, 700, 4)
    change = np.diag([1, 1e-6, 3.7e6, -0.3])
    change[0, 1:] = [0.002, -1e11, 2020]
    xs = np.vstack([np.eye(4), X[:2]])
    plain = ends(mixture(family, layout(X), r), xs)
    moved = ends(mixture(family, layout(X @ change), r), xs @ change)
    assert (np.abs(moved - plain) < 1e-4 * (plain[1] - plain[0])).all()


@pytest.mark.parametrize("unit", [1e-9, 1e9])
@pytest.mark.parametrize("known", [True, False])
def test_gaussian_responses_may_have_any_units(unit, known):
    X, r, _ = rows(ag.Gaussian(1.0), 2, 200, 3)
    plain = mixture(ag.Gaussian(1.0 if known else None), X, r + 1e5)
    scaled = mixture(ag.Gaussian(unit if known else None), X, (r + 1e5) * unit)
    np.testing.assert_allclose(ends(scaled, np.eye(3)) / unit, ends(plain, np.eye(3)), atol=1e-5)
    assert np.ptp(ends(plain, np.eye(3)), axis=0).max() < 1.5


@each_family
def test_no_rows_and_zero_rows_rule_nothing_out(family):
    cs = ag.MixtureSet(family, ag.Unbounded(2))
    for _ in range(2):
        assert ends(cs, [[1, 0], [0, 0]]).tolist() == [[-INF, 0], [INF, 0]]
        assert cs.contains([1e9, -1e9]) and not cs.is_empty and not cs.mle_on_boundary
        assert cs.p_value([1, 0]) == 1 and cs.mle.tolist() == [0, 0]
        cs.update(np.zeros((3, 2)), np.ones(3))


def test_ends_are_infinite_until_the_rows_bound_an_unknown_sigma():
    cs = mixture(ag.Gaussian(sigma=None), np.ones((1, 1)), [3.0])
    assert ends(cs, [1.0]).tolist() == [-INF, INF]
    cs.update(np.ones((9, 1)), 3 + np.sin(np.arange(9)))
    assert 0 < cs.lower([1.0]) < 3 < cs.upper([1.0]) < 7


def test_a_rare_level_without_events_leaves_the_other_ends_solved():
    rng = np.random.default_rng(10)
    chances = 1 / np.arange(1, 41) ** 1.5
    shops = np.eye(40)[rng.choice(40, size=3000, p=chances / chances.sum())]
    X, r = np.column_stack([shops, rng.normal(size=3000)]), rng.random(3000) < 0.05
    cs = mixture(ag.Bernoulli(), sparse.csr_array(X), r)
    assert (cs.lower(np.eye(41)[:40]) == -INF).tolist() == (r @ shops == 0).tolist()
    assert cs.mle_on_boundary and cs.maximize(np.eye(41)[40]).gap < 1e-6


def test_separated_rows_set_one_end_only():
    X, r = np.array([[-1.0], [-0.5], [0.5], [1.0]]), np.array([0, 0, 20.0, 20.0])
    cs = mixture(ag.Bernoulli(), X, r, np.full(4, 20))
    assert cs.mle_on_boundary and cs.upper([1]) == INF and 2 < cs.lower([1]) < 5
    assert cs.contains([1e25]) and not cs.contains([1.0])
    assert cs.p_value([1], 0) < 1e-6 and cs.p_value([1], 1e12) == 1
    assert np.isfinite(cs.hessian(cs.mle)).all()
    cs.update([1.0], 0)
    assert not cs.mle_on_boundary and cs.upper([1]) < 100


@each_family
def test_repeated_columns_leave_their_sum_as_tight_as_one_column(family):
    X, r, _ = rows(family, 3, 300, 3)
    wide = np.column_stack([X, X[:, 1], 0.1 * X[:, 1] + 0.7 * X[:, 2]])
    cs, plain = mixture(family, wide, r), mixture(family, X, r)
    np.testing.assert_allclose(ends(cs, wide[:3]), ends(plain, X[:3]), atol=0.02)
    assert ends(cs, [0, 1, 0, 0, 0]).tolist() == [-INF, INF]
    assert cs.mle[1] == pytest.approx(cs.mle[3]) and not cs.mle_on_boundary
    np.testing.assert_allclose(wide @ cs.mle, X @ plain.mle, atol=1e-7)


def test_dummies_that_add_up_are_recognised_beside_a_sorted_clock():
    rng = np.random.default_rng(4)
    days = np.arange(4000.0)
    shop = np.eye(3)[rng.integers(3, size=4000)]
    X = np.column_stack([1.7e9 + days / 7, days**2, np.ones(4000), shop])
    cs = mixture(ag.Poisson(), X, rng.poisson(2.0, 4000))
    assert cs.upper([0, 0, 0, 1, 0, 0]) == INF
    assert -0.3 < cs.lower([0, 0, 0, 1, -1, 0]) < 0 < cs.upper([0, 0, 0, 1, -1, 0]) < 0.3


@each_family
def test_a_column_that_first_appears_late(family):
    X, r, _ = rows(family, 5, 900, 3)
    X[:600, 2] = 0
    X[600, 2] = 1e-9  # a poor anchor
    cs = mixture(family, X[:600], r[:600])
    assert cs.upper([0, 0, 1]) == INF and cs.upper([0, 1, 0]) < 10
    cs.update(X[600:], r[600:])
    expected = twin.maximize(family, X, r, np.eye(3)[2], twin.level(cs, X, r))
    assert cs.upper([0, 0, 1]) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("tiny", [1e-14, 1e-40, 1e-300])
def test_columns_whose_first_values_are_tiny_keep_the_span(tiny):
    X, r, _ = rows(ag.Gaussian(1.0), 5, 300, 4)
    X = X[:, [1, 2, 3, 0]]
    X[:2, :2] *= tiny
    wide = np.column_stack([X, X[:, 2] - 2 * X[:, 3]])
    cs, plain = mixture(ag.Gaussian(1.0), wide, r), mixture(ag.Gaussian(1.0), X, r)
    assert cs.upper(np.eye(5)[4]) == INF
    np.testing.assert_allclose(ends(cs, wide[5:8]), ends(plain, X[5:8]), atol=0.03)


@settings(max_examples=12, deadline=None, derandomize=True)
@given(
    st.sampled_from(twin.FAMILIES),
    st.sampled_from([np.asarray, sparse.csr_array]),
    st.lists(st.integers(0, 200), max_size=5),
    st.sampled_from([3, 40]),
)
def test_batches_questions_and_pickles_change_no_answer(family, layout, cuts, dim):
    X, r, _ = rows(family, 6, 200, dim)
    X[:70, -1] = 0
    X[150:, 1] *= 1e4
    X = layout(X)
    cs = ag.MixtureSet(family, ag.Unbounded(dim))
    for begin, end in zip([0, *sorted(cuts)], [*sorted(cuts), 200], strict=True):
        cs.update(X[begin:end], r[begin:end])
        cs = pickle.loads(pickle.dumps(cs)) if end % 2 else cs
        assert cs.squared_radius > 0
    whole = mixture(family, X, r)
    assert cs.squared_radius == whole.squared_radius
    assert cs.upper(np.eye(dim)[1]) == whole.upper(np.eye(dim)[1])


def test_sparse_rows_give_the_ends_of_dense_ones():
    rng = np.random.default_rng(7)
    factors = [np.eye(k)[rng.integers(k, size=3000)] for k in (25, 6)]
    X = np.column_stack([*factors, rng.integers(2015, 2025, 3000)])
    r, xs = rng.random(3000) < 0.3, np.vstack([X[:3], X[0] - X[1], np.eye(32)[[0, -1]]])
    dense, thin = (ends(mixture(ag.Bernoulli(), A, r), xs) for A in (X, sparse.csr_array(X)))
    np.testing.assert_allclose(thin, dense, rtol=1e-3)
    assert np.isinf(dense).sum() == 2


@each_family
def test_a_p_value_is_delta_at_an_end(family):
    X, r, _ = rows(family, 8, 200, 3)
    cs, x = mixture(family, X * [1, 1e5, 1], r), [0, 1e5, 1]
    assert cs.p_value(x, cs.upper(x)) == pytest.approx(0.05, rel=1e-3)
    assert cs.p_value(x, cs.lower(x), "greater") == pytest.approx(0.05, rel=1e-3)
    assert cs.p_value(x, cs.lower(x), "less") == 1
    assert cs.p_value(x, cs.upper(x) + 3) < 1e-9


@each_family
def test_lazy_choices_are_those_of_solved_scores(family):
    rng = np.random.default_rng(9)
    units = np.array([1e-4, 1, 1e5])
    policy, theta = ag.OFUMix(family, ag.Unbounded(3)), np.array([0.5, -1, 1]) / units
    for _ in range(60):
        arms = rng.normal(size=(6, 3)) * units
        scores = copy.deepcopy(policy).confidence_set.upper(arms)
        choice = policy.select(arms)
        assert choice == np.argmax(scores)
        policy.update(arms[choice], twin.sample(family, rng, arms[choice] @ theta))
    assert np.isfinite(scores).all() and policy.confidence_set.contains(theta)


@each("make_set", [ag.LikelihoodRatioSet, ag.EllipsoidalSet])
def test_the_papers_sets_say_that_they_need_a_bound(make_set):
    with pytest.raises(ValueError, match=f"{make_set.__name__} needs a bound"):
        make_set(ag.Bernoulli(), ag.Unbounded(2))


def test_a_prior_scale_is_refused():
    assert ag.MixtureSet(ag.Bernoulli(), ag.Unbounded(2)).prior_scale is None
    with pytest.raises(ValueError, match="prior_scale needs a bounded space"):
        ag.MixtureSet(ag.Bernoulli(), ag.Unbounded(2), prior_scale=1.0)
