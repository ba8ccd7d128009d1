"""Ordinary data that break other libraries, for every family, set, space and optimistic policy."""

import anyglm as ag
import numpy as np
import pytest
from reference import cvx, families, precise
from reference.precise import mp
from reference.problems import (
    each,
    each_family,
    each_policy,
    each_set,
    each_space,
    each_sublevel_set,
    fed,
    in_ball,
    on_sphere,
    rows,
    threshold,
)

pytestmark = pytest.mark.filterwarnings("error::anyglm.GuaranteeWarning")


def assert_certified(cs, directions):
    """Finite, converged bounds with a witness in the set, and a lazy choice that agrees."""
    assert np.isfinite([*cs.mle, *cs.least_loss_bounds, cs.squared_radius]).all()
    for x in [*directions, *-directions]:
        best = cs.maximize(x)
        assert best.status == "converged", (x, best)
        assert cs.contains(best.theta)
        assert x @ cs.mle <= cs.upper(x) < np.inf
    scores = cs.upper(directions)
    chosen = scores[ag.Optimistic(cs).select(directions)]
    assert chosen >= scores.max() - 1e-6 * max(1, abs(scores.max()))


@each_family
@each_set
@each_space
def test_with_no_rows_upper_is_the_maximum_over_the_space(family, make_set, make_space):
    cs = make_set(family, make_space(3, 2.0))
    cs.update(np.empty((0, 3)), [])
    x = np.array([1.0, 2.0, 0.5])
    assert cs.upper(x) == pytest.approx(cvx.support(cs.space, x).value, abs=1e-6)
    assert cs.maximize(x).on_boundary
    assert (cs.n, cs.mle.tolist(), cs.is_empty, cs.mle_on_boundary) == (0, [0, 0, 0], False, False)


@each_family
@each_policy
@each_space
@each("X", [[], [[0.6, -0.8]], [[0, 0]], [[0, 0], [1, 0], [0, 0]], [[1e-200, 0]], [[5e-324, 1]]])
def test_few_rows_zero_rows_and_a_zero_arm(family, make_policy, make_space, X):
    policy = fed(make_policy(family, make_space(2, 3.0)), np.reshape(X, (-1, 2)), np.ones(len(X)))
    arms = np.array([[0.0, 0.0], [1e-300, 0.0], [1.0, 0.0], [0.0, -0.5]])
    scores = policy.scores(arms)
    assert np.isfinite(scores).all()
    assert scores[0] == 0
    assert policy.select(arms) == np.argmax(scores)
    assert policy.select(np.zeros((3, 2))) == 0


@each_set
@each_space
@each("radius", [1.0, 6.0, 100.0, 5000.0])
def test_separated_data_put_the_mle_on_the_boundary(make_set, make_space, radius):
    cs = make_set(ag.Bernoulli(), make_space(1, radius))
    cs.update([[-1], [-0.5], [0.5], [1]], [0, 0, 1, 1])
    assert cs.mle_on_boundary
    assert cs.mle[0] == pytest.approx(cvx.support(cs.space, np.ones(1)).value)
    assert_certified(cs, np.eye(1))


@each("family", [ag.Bernoulli(), ag.Poisson()])
@each_sublevel_set
@each_space
def test_an_arm_without_clicks_has_its_upper_end_from_the_data(family, make_set, make_space):
    cs = make_set(family, make_space(2, 15.0))
    cs.update(np.repeat(np.eye(2), 300, axis=0), np.r_[np.zeros(300), np.arange(300) % 5 == 0])
    top, bottom = cs.maximize([1.0, 0.0]), cs.maximize([-1.0, 0.0])
    assert top.value < -1.5
    assert not top.on_boundary
    assert bottom.value > 8
    assert bottom.on_boundary


@each_family
@each_set
@each_space
def test_identical_columns_leave_each_coefficient_wide_and_their_sum_tight(
    family, make_set, make_space
):
    X, r, _ = rows(family, np.random.default_rng(0), 200, 1, w=10_000)
    cs = fed(make_set(family, make_space(2, 4.0)), np.hstack([X, X]), r, 10_000)
    assert cs.mle[0] == pytest.approx(cs.mle[1], abs=1e-9)  # the shortest of the minimisers
    assert cs.upper([1, 0]) - cs.lower([1, 0]) > 3
    assert cs.upper([1, 1]) - cs.lower([1, 1]) < 0.3
    assert_certified(cs, np.array([[1.0, 0], [1, 1], [1, -1]]))


@each_family
@each_set
@each_space
def test_more_columns_than_rows(family, make_set, make_space):
    rng = np.random.default_rng(0)
    X, r, _ = rows(family, rng, 4, 30, w=100_000)
    cs = fed(make_set(family, make_space(30, 8.0)), X, r, 100_000)
    np.testing.assert_allclose(cs.mle, np.linalg.pinv(X) @ X @ cs.mle, atol=1e-8)
    assert (cs.upper(X) - cs.lower(X) < 2).all()
    assert cs.upper(np.eye(30)[0]) > 1
    assert_certified(cs, np.array([X[0], np.eye(30)[0]]))


@each_set
@each_space
@pytest.mark.parametrize(
    ("X", "r", "radius"),
    [
        ([[1, 0], [1, 1], [1, 2]] * 20, [0] * 60, 6.0),
        ([[1, 0], [1, 1], [1, 2]] * 20, [0] * 60, 500.0),
        ([[1, 0], [1, 1], [1, 2]], [0, 1, 1e6], 50.0),
        ([[1, 300], [1, -200], [1, 900]], [3, 0, 7], 6.0),
    ],
)
def test_poisson_zeros_huge_counts_and_predictors_that_overflow(make_set, make_space, X, r, radius):
    cs = fed(make_set(ag.Poisson(), make_space(2, radius)), X, r)
    assert_certified(cs, np.array([[1.0, 0], [0, 1], X[-1]]))


@each_set
@each_space
def test_a_poisson_loss_that_underflows_between_two_steep_walls(make_set, make_space):
    cs = fed(make_set(ag.Poisson(), make_space(2, 1000.0)), [[1, 1e6], [1, -1e6]], [0, 0])
    assert_certified(cs, np.eye(2))


def precise_maximum(cs, X, r, x, start):
    """Newton's method in 50 digits on the optimality conditions, with L = U active."""
    on_sphere = np.linalg.norm(start) > cs.space.radius * (1 - 1e-7)
    level, gradient = threshold(cs), cs.gradient(start)
    normals = np.column_stack([gradient, start][: 1 + on_sphere])
    scale = np.abs(X).max(axis=0)
    guess = np.linalg.lstsq(normals / scale[:, None], x / scale, rcond=None)[0]

    def conditions(a, b, weight, pull=0):
        loss, gradient, _ = precise.expansion(cs.family, X, r, [a, b])
        balance = [x[j] - weight * gradient[j] - pull * t for j, t in enumerate((a, b))]
        return [*balance, loss - level, a * a + b * b - cs.space.radius**2][: 3 + on_sphere]

    root = mp.findroot(conditions, [*start, *guess], tol=1e-30)
    assert min(root[2:]) > 0  # so, by convexity, this is the maximum
    return float(mp.fdot(x, root[:2])), on_sphere


@each_family
@each_sublevel_set
@each("radius", [5.0, 1e5])
def test_a_column_near_3000_beside_one_near_a_thousandth(family, make_set, radius):
    rng = np.random.default_rng(0)
    X = rng.normal([3000, 0.001], [300, 0.001], size=(40, 2))
    r = families.sample(family, rng, X @ [2e-4, 1.0])
    cs = fed(make_set(family, ag.Ball(2, radius)), X, r)
    for x in np.array([[3000.0, 0.0], [-3000.0, 0.0]]):
        best = cs.maximize(x)
        expected, on_sphere = precise_maximum(cs, X, r, x, best.theta)
        assert (
            best.value - 1e-9 <= expected <= cs.upper(x) <= expected + 1e-6 * max(1, abs(expected))
        )
        assert on_sphere or radius > 5
    top = cs.maximize([0.0, 1.0])
    assert top.on_boundary == (top.value > 0.999 * radius)
    assert top.on_boundary or radius > 5
    assert_certified(cs, np.eye(2))


@each_family
@each_set
@each_space
def test_columns_of_very_different_sizes_on_every_set_and_space(family, make_set, make_space):
    rng = np.random.default_rng(1)
    X = rng.normal([3000, 0.001, 1], [300, 0.001, 0], size=(200, 3))
    cs = fed(
        make_set(family, make_space(3, 5.0)), X, families.sample(family, rng, X @ [2e-4, 1, 0])
    )
    assert_certified(cs, np.vstack([np.eye(3), X[0]]))
    assert cs.maximize([0, 1, 0]).on_boundary


@each_family
@each_set
@each_space
def test_exposure_is_repeated_rows_and_exposure_zero_is_no_row(family, make_set, make_space):
    rng = np.random.default_rng(0)
    X, w, space = in_ball(rng, 4, 2), np.array([300, 1, 20, 70]), make_space(2, 3.0)
    singles = families.sample(family, rng, np.repeat(X @ [0.5, -1], w))
    totals = np.add.reduceat(singles, np.cumsum(w) - w)
    merged = fed(make_set(family, space), X, totals, w)
    repeated = fed(make_set(family, space), np.repeat(X, w, axis=0), singles)
    np.testing.assert_allclose(merged.mle, repeated.mle, atol=1e-9)
    np.testing.assert_allclose(merged.loss(X), repeated.loss(X), rtol=1e-12)

    before = merged.upper(X)
    merged.update([1e9, -1e9], 0, exposure=0)
    assert merged.n == 4
    np.testing.assert_array_equal(merged.upper(X), before)


@each_family
@each_set
@each_space
def test_an_exposure_of_a_billion(family, make_set, make_space):
    X, w = np.array([[1.0, 0.0], [1.0, 1.0], [0.3, -1.0]]), np.array([1e9, 1.0, 1.0])
    r = np.array([0.3e9, 1.0, 0.0])
    cs = fed(make_set(family, make_space(2, 4.0)), X, r, w)
    assert family.mean(cs.mle[0]) == pytest.approx(0.3, abs=1e-8)
    assert cs.loss(cs.mle) == pytest.approx(float(precise.loss(family, X, r, cs.mle, w)), rel=1e-15)
    assert 1e-5 < cs.upper([1, 0]) - cs.lower([1, 0]) < 1e-2
    assert_certified(cs, X)
    if make_set is not ag.EllipsoidalSet:  # the set's edge is where it should be, to many digits
        edge, least = (precise.loss(family, X, r, t, w) for t in (cs.maximize(X[0]).theta, cs.mle))
        assert float(edge - least) == pytest.approx(cs.squared_radius, abs=1e-4)


@each_family
@each_policy
@each_space
def test_the_number_of_arms_may_change_and_ties_go_to_the_lowest(family, make_policy, make_space):
    rng = np.random.default_rng(0)
    policy = fed(make_policy(family, make_space(2, 3.0)), *rows(family, rng, 200, 2)[:2])
    for count in (10, 1, 3, 10_000):
        distinct = in_ball(rng, min(count, 100), 2)
        picks = rng.integers(len(distinct), size=count)
        choice = policy.select(distinct[picks])
        assert choice == np.argmax(policy.scores(distinct)[picks])
        policy.update(distinct[picks[choice]], 1)
    assert policy.select(np.tile([0.3, 0.4], (5, 1))) == 0
    assert policy.select_top(np.tile([0.3, 0.4], (5, 1)), 3).tolist() == [0, 1, 2]


@each_family
@each_policy
@each("dim", [2, 5])
def test_exact_ties_between_different_arms_go_to_the_lowest(family, make_policy, dim):
    policy = make_policy(family, ag.Ball(dim, 3.0))
    assert policy.select(on_sphere(np.random.default_rng(0), 50, dim)) == 0
    policy.update(np.eye(dim), np.full(dim, 20), exposure=50)
    assert policy.select(np.eye(dim)) == policy.select(np.eye(dim)[::-1]) == 0


@each_family
@each_policy
@each_space
def test_a_new_orthogonal_arm_is_tried(family, make_policy, make_space):
    policy = make_policy(family, make_space(2, 3.0))
    policy = ag.simulate(policy, ag.Bandit(family, [0, 0], [[1, 0]]), 500, seed=0).policy
    assert policy.select(np.eye(2)) == 1


@each_family
@each("make_policy", [ag.OFUGLB, ag.OFUGLBe])
@each_space
def test_late_updates_in_any_order_give_the_same_set(family, make_policy, make_space):
    rng = np.random.default_rng(0)
    in_order, shuffled = (make_policy(family, make_space(3, 3.0)) for _ in range(2))
    offers = in_ball(rng, 250, 3).reshape(50, 5, 3)
    X = np.array([arms[shuffled.select(arms)] for arms in offers])[:40]
    r = families.sample(family, rng, X @ [1.0, 0.0, -1.0])
    in_order.update(X, r)
    for i in rng.permutation(40):
        shuffled.update(X[i], r[i])
    np.testing.assert_allclose(shuffled.scores(offers[0]), in_order.scores(offers[0]), atol=1e-7)


@each_policy
@each_space
def test_a_simulated_parameter_outside_the_space_warns_once(make_policy, make_space):
    policy = make_policy(ag.Bernoulli(), make_space(2, 3.0))
    with pytest.warns(ag.GuaranteeWarning, match="outside") as caught:
        run = ag.simulate(policy, ag.Bandit(ag.Bernoulli(), [3.1, 0], ag.RandomArms(3)), 30, seed=0)
    assert len(caught) == 1
    assert caught[0].filename == __file__
    assert run.first_miss == 0
