"""Boxes and polytopes as parameter spaces, against CVXPY."""

import itertools

import anyglm as ag
import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import cvx
from spaces.with_faces import FAMILIES, SETS, SPACES, rows


def reference_upper(cs, X, r, x):
    if isinstance(cs, ag.EllipsoidalSet):
        return cvx.maximize_over_ellipsoid(cs.space, cs.mle, cs.matrix, cs.squared_radius, x).value
    return cvx.maximize(cs.family, cs.space, X, r, x, cs.loss(cs.mle) + cs.squared_radius).value


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize(("dim", "n"), [(2, 150), (6, 4), (20, 120)])
@pytest.mark.parametrize("make", SPACES)
def test_least_loss_and_upper(make, dim, n, name):
    rng, family = np.random.default_rng([dim, SPACES.index(make), len(name)]), FAMILIES[name]
    space, theta = make(rng, dim)
    X, r = rows(rng, family, theta, n)
    least = cvx.least_loss(family, space, X, r).value
    # A face's own normal has a whole face of maximisers.
    normal = (
        max(space.A, key=lambda a: a.any()) if isinstance(space, ag.Polytope) else np.eye(dim)[0]
    )
    directions = rng.permutation([rng.normal(size=dim), -np.ones(dim), normal / abs(normal).max()])
    for kind, x in zip(SETS, directions, strict=True):
        cs = kind(family, space)
        cs.update(X, r)
        assert space.contains(cs.mle)
        np.testing.assert_allclose(
            [cs.loss(cs.mle), *cs.least_loss_bounds], least, atol=1e-6, rtol=0
        )
        assert -1e-7 < cs.upper(x) - reference_upper(cs, X, r, x) < 1e-6
        best = cs.maximize(x)
        assert best.status == "converged"
        assert space.contains(best.theta)


@pytest.mark.parametrize("make", SPACES)
def test_without_rows_the_set_is_the_space(make):
    rng = np.random.default_rng(0)
    space, _ = make(rng, 5)
    cs, x, theta = ag.LikelihoodRatioSet(ag.Poisson(), space), rng.normal(size=5), cp.Variable(5)
    assert cs.upper(x) == pytest.approx(cvx.support(space, x).value, abs=1e-7)
    nearest = cvx.solve(cp.Minimize(cp.sum_squares(theta)), cvx.in_space(space, theta), theta)
    np.testing.assert_allclose(cs.mle, nearest, atol=1e-5)


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("make", SPACES)
def test_of_several_mles_the_shortest(make, name):
    rng, family = np.random.default_rng(SPACES.index(make)), FAMILIES[name]
    space, truth = make(rng, 6)
    X = rng.normal(size=(3, 6)) / 2
    cs = ag.LikelihoodRatioSet(family, space)
    cs.update(X, 50 * family.mean(X @ truth), exposure=50)  # so that truth is an MLE
    theta = cp.Variable(6)
    same = [X @ theta == X @ truth, *cvx.in_space(space, theta)]
    shortest = cvx.solve(cp.Minimize(cp.sum_squares(theta)), same, theta)
    np.testing.assert_allclose(cs.mle, shortest, atol=1e-5)


@pytest.mark.parametrize("kind", SETS)
def test_data_that_push_the_mle_into_a_corner(kind):
    cs = kind(ag.Bernoulli(), ag.Box([0, -1, 1], [2, 0.5, 3]))
    cs.update(np.eye(3), [0, 1, 0], exposure=1)
    np.testing.assert_allclose(cs.mle, [0, 0.5, 1], atol=1e-12)
    assert cs.mle_on_boundary
    corner = cs.maximize([-1, 1, -1])
    assert corner.value == pytest.approx(-0.5)
    assert corner.on_boundary


def test_a_box_written_as_a_polytope_gives_the_same_set():
    rng = np.random.default_rng(0)
    box, theta = SPACES[0](rng, 8)
    faces = ag.Polytope(np.vstack([np.eye(8), -np.eye(8)]), [*box.upper, *-box.lower], box.radius)
    X, r = rows(rng, ag.Poisson(), theta, 400)
    x = [*rng.normal(size=(20, 8)), *np.eye(8)]
    for kind in SETS:
        sets = [kind(ag.Poisson(), space) for space in (box, faces)]
        for cs in sets:
            cs.update(X, r)
        np.testing.assert_allclose(sets[0].upper(x), sets[1].upper(x), atol=1e-7)


@pytest.mark.parametrize("policy", [ag.OFUGLB, ag.OFUMix, ag.OFUGLBe])
@pytest.mark.parametrize("make", SPACES)
def test_policies_play_the_best_score(make, policy):
    rng = np.random.default_rng(SPACES.index(make))
    for dim, family in zip((2, 5, 20), rng.permutation(list(FAMILIES.values())), strict=True):
        space, theta = make(rng, dim)
        player = policy(family, space)
        for _ in range(25):
            arms, rewards = rows(rng, family, theta, 6)
            scores, choice = player.scores(arms), player.select(arms)
            assert scores[choice] >= scores.max() - 1e-6
            player.update(arms[choice], rewards[choice])


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 2**32), st.integers(1, 12), st.sampled_from([0, 1, 5, 200]), st.booleans())
def test_every_solve_is_certified(seed, dim, n, whole_numbers):
    rng = np.random.default_rng(seed)
    family = rng.choice(list(FAMILIES.values()))
    space, theta = rng.choice(SPACES)(rng, dim)
    X, r = rows(rng, family, theta + rng.normal(size=dim) / 4, n)  # often outside the space
    cs = rng.choice(SETS[:2])(family, space)
    cs.update(np.round(2 * X) if whole_numbers else X, r)
    assert np.ptp(cs.least_loss_bounds) < 1e-6
    for x in (rng.normal(size=dim), np.ones(dim), -np.eye(dim)[0]):
        best = cs.maximize(x)
        assert best.status == "converged"
        assert space.contains(best.theta)


def test_many_faces():
    signs = np.array(list(itertools.product([-1, 1], repeat=10)))
    cs = ag.MixtureSet(ag.Gaussian(), ag.Polytope(signs, np.ones(len(signs)), 2.0))
    x = np.random.default_rng(0).normal(size=(5, 10))
    np.testing.assert_allclose(cs.upper(x), abs(x).max(axis=1), atol=1e-8)  # the l1 ball


@pytest.mark.parametrize(
    ("A", "b", "message"),
    [
        ([[1, 0], [-1, 0]], [-1, -1], "empty"),
        ([[1, 1], [-1, 0], [0, -1]], [-0.1, 0, 0], "empty"),
        ([[1, 0]], [-3], "empty"),
        ([[1, 0], [0, 1]], [-1.5, -1.5], "empty"),  # only the ball rules it out
        ([[0, 0]], [-1], "empty"),
        ([[1, 2], [-1, -2]], [1, -1], "flat"),
        ([[1, 1], [-1, 0], [0, -1]], [0, 0, 0], "flat"),  # one point
        ([[1, 0]], [-2], "flat"),  # touches the ball
        ([[1, np.nan]], [1], "A"),
        ([[1, 0]], [1, 2], "b has 2"),
    ],
)
def test_refused_polytopes(A, b, message):
    with pytest.raises(ValueError, match=message):
        ag.Polytope(A, b, 2.0)


@pytest.mark.parametrize(
    ("lower", "upper", "message"),
    [
        ([0, 1], [1, 1], "flat"),
        ([0, 2], [1, 1], "empty"),
        ([0], [np.inf], "upper"),
        ([], [], "dim"),
    ],
)
def test_refused_boxes(lower, upper, message):
    with pytest.raises(ValueError, match=message):
        ag.Box(lower, upper)
