"""Each rival computes what its formulas say."""

import anyglm as ag
import numpy as np
import pytest
from anyglm import _core, baselines
from anyglm._base.arguments import seed_words
from numpy.testing import assert_allclose
from reference import cvx, families, rivals
from reference.problems import each, each_family, each_space, fed, in_ball, on_sphere, rows
from reference.problems import threshold as threshold_of
from scipy import stats

BERNOULLI = ag.Bernoulli()
# (d, S, the true norm): the second has its parameter outside the ball, so that projections act.
each_problem = each("problem", [(2, 3.0, 2.0), (3, 0.7, 3.0)])


def data(family, problem, count=80):
    dim, radius, norm = problem
    rng = np.random.default_rng(dim)
    X, r, _ = rows(family, rng, count, dim, norm)
    return ag.Ball(dim, radius), X, r, in_ball(rng, 6, dim)


def assert_same_ellipsoid(policy, expected, rtol=1e-7):
    actual = policy.ellipsoid
    assert_allclose(actual.centre, expected.centre, atol=rtol)
    assert_allclose(actual.matrix, expected.matrix, rtol=rtol, atol=rtol)
    assert actual.radius == pytest.approx(expected.radius, rel=rtol)


@each_problem
def test_ofulog_plus(problem):
    space, X, r, arms = data(BERNOULLI, problem, 600)
    policy = fed(baselines.OFULogPlus(BERNOULLI, space, 0.1), X, r)
    level = cvx.least_loss(BERNOULLI, space, X, r).value
    level += rivals.ofulog_plus_squared_radius(space.radius, X, 0.1)
    assert threshold_of(policy.confidence_set) == pytest.approx(level, abs=1e-5)
    expected = [cvx.maximize(BERNOULLI, space, X, r, x, level).value for x in arms[:2]]
    assert_allclose(policy.scores(arms[:2]), expected, atol=1e-5)


@each_family
@each_problem
@each("options", [{}, {"weights": "bias", "ridge": 2.0}])
def test_emk(family, problem, options):
    space, X, r, arms = data(family, problem, 60)
    policy = fed(baselines.EMK(family, space, 0.1, **options), X, r)
    u, level = rivals.emk(family, space.radius, X, r, 0.1, **options)
    cs = policy.confidence_set
    assert cs.n == len(r)
    assert_allclose(cs.loss(arms), families.loss(family, X, u * r, arms, u), rtol=1e-10)
    assert threshold_of(cs) == pytest.approx(level, abs=1e-3)  # predictions are good to 5e-5
    expected = cvx.maximize(family, space, X, u * r, arms[0], threshold_of(cs), u).value
    assert policy.scores(arms[:1])[0] == pytest.approx(expected, abs=1e-5)


def test_emk_keeps_its_accuracy_while_the_anchor_rests():
    rng = np.random.default_rng(0)
    X, r, _ = rows(BERNOULLI, rng, 4000, 2, 2.0)
    cs = fed(baselines.EMKSet(BERNOULLI, ag.Ball(2, 4.0)), X[:3900], r[:3900])
    for s in range(3900, 4000):
        before = threshold_of(cs)
        cs.update(X[s], r[s])
        if s % 10 == 0:
            prediction = rivals.fit(BERNOULLI, X[:s], r[:s], 2 / 16)
            expected = families.loss(BERNOULLI, X[s : s + 1], r[s : s + 1], prediction)
            assert threshold_of(cs) - before == pytest.approx(expected, abs=5e-5)


@each_problem
def test_ecolog(problem):
    space, X, r, arms = data(BERNOULLI, problem)
    r[::7] = 0.5
    policy = fed(baselines.ECOLog(BERNOULLI, space, 0.1), X, r)
    expected = rivals.ecolog(space.radius, X, r, 0.1)
    assert_same_ellipsoid(policy, expected)
    assert_allclose(policy.scores(arms), expected.scores(arms), atol=1e-7)


@each_problem
@each("preset", ["theory", "published"])
@each("name", ["ECOLog", "GLOC", "OL2M", "LogisticUCB1"])
def test_the_rivals_of_the_papers_repository(problem, preset, name):
    space, X, r, arms = data(BERNOULLI, problem, 300 if name == "LogisticUCB1" else 60)
    policy = fed(getattr(baselines, name)(BERNOULLI, space, 0.1, preset=preset), X, r)
    given = space.radius, X, r
    expected = {
        "ECOLog": lambda: (rivals.ecolog if preset == "theory" else rivals.published_ecolog)(
            *given, 0.1
        ),
        "GLOC": lambda: rivals.gloc(BERNOULLI, *given, 0.1, preset),
        "OL2M": lambda: rivals.ol2m(*given, 0.1),
        "LogisticUCB1": lambda: rivals.logistic_ucb1(*given, 10_000, 0.1, preset),
    }[name]()
    on_mean = preset == "published" or name == "LogisticUCB1"
    scores = expected.scores_on_mean(arms) if on_mean else expected.scores(arms)
    assert_allclose(policy.scores(arms), scores, rtol=1e-7)
    stretch = 4 if name == "LogisticUCB1" else 1  # from the mean to x.theta
    assert_same_ellipsoid(policy, expected._replace(radius=stretch * expected.radius))


@each_problem
def test_gloc_on_gaussian_rewards(problem):
    family = ag.Gaussian(0.7)
    space, X, r, _ = data(family, problem)
    policy = fed(baselines.GLOC(family, space), X, r)
    assert_same_ellipsoid(policy, rivals.gloc(family, space.radius, X, r))


@each_family
@each_problem
def test_discounted_thompson(family, problem):
    space, X, r, arms = data(family, problem)
    policy = baselines.DiscountedThompson(family, space, 0.95, ridge=0.5, scale=1.5, seed=3)
    normals = _core.normals(space.dim, seed_words(np.random.SeedSequence(3)))
    theta = rivals.discounted_thompson(family, X, r, normals, 0.95, 0.5, 1.5)
    assert_allclose(fed(policy, X, r).scores(arms), arms @ theta, atol=1e-7)


def test_discounted_thompson_on_gaussian_rewards_is_thompson_on_weighted_rows():
    family = ag.Gaussian(0.7)
    space, X, r, arms = data(family, (3, 2.0, 2.0))
    weights = 0.9 ** np.arange(len(r))[::-1]
    forgetting = fed(baselines.DiscountedThompson(family, space, 0.9, seed=3), X, r)
    weighted = fed(baselines.Thompson(family, space, seed=3), X, weights * r, weights)
    assert_allclose(forgetting.scores(arms), weighted.scores(arms), atol=1e-9)


@each("radius", [1.0, 30.0])
def test_ecolog_on_separated_rows(radius):
    X = on_sphere(np.random.default_rng(0), 40, 2)
    r = 1.0 * (X[:, 0] > 0)
    policy = fed(baselines.ECOLog(BERNOULLI, ag.Ball(2, radius)), X, r)
    assert_same_ellipsoid(policy, rivals.ecolog(radius, X, r))


@each_family
@each_problem
@each("preset", ["theory", "tuned"])
def test_glbomd(family, problem, preset):
    space, X, r, arms = data(family, problem)
    policy = fed(baselines.GLBOMD(family, space, 0.1, preset=preset), X, r)
    expected = rivals.glbomd(family, space.radius, X, r, 0.1, preset)
    assert_same_ellipsoid(policy, expected)
    assert_allclose(policy.scores(arms), expected.scores(arms), atol=1e-7)


@each_family
@each_problem
def test_oful(family, problem):
    space, X, r, arms = data(family, problem)
    policy = fed(baselines.OFUL(family, space, 0.1, ridge=2.0), 5 * X, r)
    expected = rivals.oful(family, space.radius, 5 * X, r, 0.1, 2.0)
    assert_same_ellipsoid(policy, expected)
    assert_allclose(policy.scores(arms), expected.scores(arms), atol=1e-9)


@each("family", [BERNOULLI, ag.Gaussian(0.7)])
@each_problem
def test_glmucb(family, problem):
    space, X, r, arms = data(family, problem)
    policy = fed(baselines.GLMUCB(family, space, 0.1, ridge=2.0), X, r)
    scores, ellipsoid = rivals.glmucb(family, space.radius, X, r, arms, 0.1, 2.0)
    assert_same_ellipsoid(policy, ellipsoid)
    assert_allclose(policy.scores(arms), scores, atol=1e-8)


@pytest.mark.parametrize(
    ("preset", "theta", "horizon", "delta", "expected_events"),
    [
        ("theory", [2.0, -2.0], 500, 0.05, {"warm_up"}),
        ("theory", [0.01, -0.01], 500, 0.05, {"refits"}),
        ("tuned", [2.5, -2.0], 500, 0.05, {"warm_up", "refits"}),
        ("tuned", [5.0], 1, 0.9, {"warm_up", "refits", "dropped"}),
    ],
)
def test_rsglincb_plays_as_its_twin(preset, theta, horizon, delta, expected_events):
    space = ag.Ball(len(theta), 1.2 * np.linalg.norm(theta))
    bandit = ag.Bandit(BERNOULLI, theta, ag.RandomArms(6))
    policy = baselines.RSGLinCB(BERNOULLI, space, delta, horizon=horizon, preset=preset)
    twin = rivals.RSGLinCB(space.radius, space.dim, horizon, delta, preset)
    run, expected = (ag.simulate(p, bandit, 500, seed=0) for p in (policy, twin))
    assert run.choices.tolist() == expected.choices.tolist()
    twin = expected.policy
    twin.select(np.zeros((1, space.dim)))  # its refit waits for a round
    assert_same_ellipsoid(run.policy, rivals.Ellipsoid(twin.centre, twin.Ht, twin.beta), 1e-4)
    assert {e for e in ("warm_up", "refits", "dropped") if getattr(twin, e)} == expected_events


@each_family
@each_problem
@each("name", ["Thompson", "EVILL"])
def test_perturbed_fits(family, problem, name):
    space, X, r, arms = data(family, problem)
    policy = fed(getattr(baselines, name)(family, space, ridge=0.5, scale=1.5, seed=3), X, r)
    draws = _core.normals(3 * space.dim, seed_words(np.random.SeedSequence(3)))
    for normals in draws.reshape(3, -1):
        expected = arms @ getattr(rivals, name.lower())(family, X, r, normals, 0.5, 1.5)
        assert_allclose(policy.scores(arms), expected, atol=1e-8)
        assert policy.select(arms) == np.argmax(expected)


@each_family
@each_space
def test_greedy(family, make_space):
    _, X, r, arms = data(family, (3, 1.0, 2.0))
    space = make_space(3, 1.5)
    expected = arms @ cvx.least_loss(family, space, X, r).theta
    assert_allclose(fed(baselines.Greedy(family, space), X, r).scores(arms), expected, atol=1e-4)


def test_uniform():
    policy = baselines.Uniform(BERNOULLI, ag.Ball(1, 1.0), seed=0)
    pairs = np.array([policy.select(np.arange(4.0)[:, None]) for _ in range(8000)]).reshape(-1, 2)
    assert stats.chisquare(np.bincount(pairs @ [4, 1], minlength=16)).pvalue > 0.01
