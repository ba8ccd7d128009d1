import itertools
import pickle
from types import SimpleNamespace

import anyglm as ag
import numpy as np
import pytest
from anyglm import baselines
from families import custom_families as custom
from reference import families
from scipy import optimize
from spaces.with_faces import FAMILIES, SPACES, rows


def ellipsoidal(family, space):
    return ag.Optimistic(ag.EllipsoidalSet(family, space))


POLICIES = [ag.OFUGLB, ag.OFUMix, ag.OFUGLBe, ellipsoidal]
DISC = ag.Ball(2, 1.0)


def directions(dim, count):
    if dim == 2:
        angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
        return np.column_stack([np.cos(angles), np.sin(angles)])
    normals = np.random.default_rng(0).normal(size=(count, dim))
    return normals / np.linalg.norm(normals, axis=1, keepdims=True)


def best_score(policy, arms):
    return policy.scores(arms[[policy.select(arms)]])[0]


def after_play(make, family, dim, rounds):
    """Play on the ball leaves a set with several far points of nearly one length."""
    bandit = ag.Bandit(family, ag.RandomDirection(dim, 1.5), ag.Ball(dim, 1.0))
    return ag.simulate(make(family, ag.Ball(dim, 4.0)), bandit, rounds, seed=dim).policy


def check_ball(policy, count, radius=1.0):
    dim = policy.space.dim
    arms, grid = ag.Ball(dim, radius), directions(dim, count)
    best = policy.best_arm(arms)
    np.testing.assert_array_equal(best.arm, policy.select_from(arms))
    assert arms.contains(best.arm)
    assert best.score == policy.scores([best.arm])[0]
    assert best.status == "converged"
    assert 0 <= best.gap <= 1e-6 * max(1, best.score)
    near = best.arm / radius + grid[::10] * np.geomspace(1e-4, 0.7, len(grid[::10]))[:, None]
    for rivals in (grid, near / np.linalg.norm(near, axis=1, keepdims=True)):
        assert best_score(policy, radius * rivals) <= best.score + best.gap + 2e-8 * radius


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("make", POLICIES)
@pytest.mark.parametrize(("dim", "rounds"), [(2, 5), (2, 400), (3, 250)])
def test_no_direction_beats_the_arm_after_play(dim, rounds, make, name):
    check_ball(after_play(make, FAMILIES[name], dim, rounds), 10_000)


@pytest.mark.parametrize("name", ["bernoulli", "poisson"])
def test_the_score_is_the_longest_point_by_root_finding(name):
    bandit = ag.Bandit(FAMILIES[name], ag.RandomDirection(2, 1.5), DISC)
    run = ag.simulate(ag.OFUMix(bandit.family, ag.Ball(2, 4.0)), bandit, 500, seed=2)
    cs = run.policy.confidence_set
    level, mle = cs.loss(cs.mle) + cs.squared_radius, cs.mle

    def length(angle):
        ray = np.array([np.cos(angle), np.sin(angle)])
        step = optimize.brentq(
            lambda t: families.loss(cs.family, run.features, run.rewards, mle + t * ray) - level,
            0,
            20,
            xtol=1e-13,
        )
        return np.linalg.norm(mle + step * ray)

    angles = np.linspace(0, 2 * np.pi, 360)
    start = max(angles, key=length)
    top = optimize.minimize_scalar(lambda a: -length(a), bounds=(start - 0.02, start + 0.02))
    assert -top.fun < cs.space.radius
    assert run.policy.best_arm(DISC).score == pytest.approx(-top.fun, abs=1e-6)


@pytest.mark.parametrize("dim", [1, 2, 3])
@pytest.mark.parametrize("make_space", SPACES)
def test_parameter_spaces_with_faces(make_space, dim):
    rng = np.random.default_rng([dim, SPACES.index(make_space)])
    for make, n in zip(POLICIES, rng.permutation([0, 3, 40, 400]), strict=True):
        family = rng.choice(list(FAMILIES.values()))
        space, theta = make_space(rng, dim)
        policy = make(family, space)
        policy.update(*rows(rng, family, theta, n))
        check_ball(policy, 500, radius=rng.choice([0.1, 1, 20]))


@pytest.mark.parametrize("dim", [2, 3])
@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("exposure", [0, 300, 1e6])
def test_round_sets(exposure, name, dim):
    family = FAMILIES[name]
    for make, space in itertools.product(POLICIES, [ag.Ball(dim, 3), ag.Box([0] * dim, [2] * dim)]):
        policy = make(family, space)
        X = np.vstack([np.eye(dim), -np.eye(dim)])
        policy.update(X, np.full(2 * dim, exposure * family.mean(0.0)), exposure=exposure)
        check_ball(policy, 200)


@pytest.mark.parametrize("dim", [2, 3])
def test_a_family_without_self_concordance(dim):
    X, r = rows(np.random.default_rng(dim), ag.Bernoulli(), np.full(dim, 0.7), 500)
    policies = [ag.OFUGLB(f, ag.Ball(dim, 5.0)) for f in (custom.bernoulli(None), ag.Bernoulli())]
    for policy in policies:
        policy.update(X, r)
    found, expected = (policy.best_arm(ag.Ball(dim, 1.0)) for policy in policies)
    assert found.status == "converged"
    assert found.score == pytest.approx(expected.score, abs=1e-6)


def test_a_family_that_is_finite_on_part_of_the_line():
    family = custom.exponential()
    policy = ag.OFUGLB(family, ag.Box([-3, -3], [-0.2, -0.2]))
    bandit = ag.Bandit(family, [-1.0, -2.0], ag.Box([0.5, 0.1], [1, 1]))
    run = ag.simulate(policy, bandit, 100, seed=0)
    np.testing.assert_array_equal(run.features[-1], [0.5, 0.1])
    check_ball(run.policy, 100)


@pytest.mark.parametrize("dim", [1, 3, 6, 12])
@pytest.mark.parametrize("make", POLICIES)
def test_a_box_of_arms_against_all_its_corners(make, dim):
    rng = np.random.default_rng(dim)
    policy = make(ag.Bernoulli(), ag.Ball(dim, 3.0))
    policy.update(*rows(rng, ag.Bernoulli(), rng.normal(size=dim) / np.sqrt(dim), 20 * dim**2))
    lower = rng.uniform(-1, 0.2, dim)
    arms = ag.Box(lower, lower + rng.uniform(0.1, 1.5, dim))
    best = policy.best_arm(arms)
    np.testing.assert_array_equal(best.arm, policy.select_from(arms))
    corners = np.array(list(itertools.product(*zip(arms.lower, arms.upper, strict=True))))
    assert (corners == best.arm).all(axis=1).any()
    top = best_score(policy, corners) if dim > 6 else policy.scores(corners).max()
    assert top - 1e-6 <= best.score <= top + 1e-6
    assert best.status == ("converged" if dim <= 10 or best.gap < 1e-6 else "inexact")
    assert best.gap < best.score
    assert best_score(policy, rng.uniform(arms.lower, arms.upper, (100, dim))) < best.score


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("make", [ag.OFUGLB, ag.OFUMix, ellipsoidal])
@pytest.mark.parametrize("dim", [4, 8])
def test_beyond_three_dimensions_the_gap_covers_what_other_climbs_find(dim, make, name):
    rng, family = np.random.default_rng(dim), FAMILIES[name]
    policy = make(family, ag.Ball(dim, 4.0))
    policy.update(*rows(rng, family, rng.normal(size=dim) / 8, 3000))
    best = policy.best_arm(ag.Ball(dim, 1.0))
    np.testing.assert_array_equal(best.arm, policy.select_from(ag.Ball(dim, 1.0)))
    for theta in directions(dim, 4):
        for _ in range(15):
            theta = policy.confidence_set.maximize(theta).theta
        assert np.linalg.norm(theta) <= best.score + min(best.gap, 1e-3) + 1e-9
    assert best.gap < 0.5 * best.score or best.score + best.gap == pytest.approx(4.0)
    if name == "gaussian" or make is ellipsoidal:
        assert best.status == "converged"


def test_an_empty_set_plays_greedily_after_one_warning():
    policy = ag.OFUMix(ag.Gaussian(), ag.Ball(2, 1.0), prior_scale=100.0)
    policy.update(np.eye(2), [30, -40])
    with pytest.warns(ag.GuaranteeWarning, match="empty"):
        np.testing.assert_allclose(policy.select_from(DISC), [0.6, -0.8])
    assert policy.best_arm(DISC).status == "converged"
    np.testing.assert_array_equal(policy.select_from(ag.Box([-1, -2], [3, 4])), [3, -2])


@pytest.mark.parametrize("arms", [DISC, ag.Ball(3, 1), ag.Ball(5, 1), ag.Box([-1, 0], [1, 1])])
@pytest.mark.parametrize("make", POLICIES)
def test_the_arm_depends_on_the_rows_alone(make, arms):
    fresh = make(ag.Poisson(), ag.Ball(arms.dim, 3.0))
    bandit = ag.Bandit(ag.Poisson(), ag.RandomDirection(arms.dim, 1.0), arms)
    run = ag.simulate(fresh, bandit, 120, seed=0)
    fresh.update(run.features[:-1], run.rewards[:-1])
    np.testing.assert_array_equal(fresh.select_from(arms), run.features[-1])
    restored = pickle.loads(pickle.dumps(run.policy)).best_arm(arms)
    np.testing.assert_array_equal(restored.arm, run.policy.select_from(arms))
    assert restored.gap == run.policy.best_arm(arms).gap


@pytest.mark.parametrize(
    ("arms", "best"), [(ag.Ball(2, 0.5), 2.5), (ag.Box([-1, -0.25], [0.5, 1]), 2.5)]
)
@pytest.mark.parametrize("make", [ag.OFUMix, baselines.EMK])
def test_regret_is_against_the_true_best_arm(make, arms, best):
    family = ag.Bernoulli()
    run = ag.simulate(make(family, ag.Ball(2, 6.0)), ag.Bandit(family, [3, -4], arms), 200, seed=0)
    losses = family.mean(best) - family.mean(run.features @ run.theta)
    np.testing.assert_allclose(run.regret, np.cumsum(losses), atol=1e-10)
    assert arms.contains(run.features).all()
    assert (run.choices == -1).all()


@pytest.mark.parametrize("name", FAMILIES)
def test_regret_on_the_unit_ball_grows_like_a_square_root(name):
    family = FAMILIES[name]
    bandit = ag.Bandit(family, ag.RandomDirection(2, 2.0), DISC)
    policy = ag.OFUMix(family, ag.Ball(2, 3.0))
    regret = np.mean([ag.simulate(policy, bandit, 2400, seed=s).regret for s in range(3)], axis=0)
    assert np.log(regret[-1] / regret[299]) / np.log(8) < 0.65  # with the logarithms in the radius


class Fixed:
    def __init__(self, arm):
        self.arm, self.seen = arm, []

    def select_from(self, arms):
        self.seen.append(arms)
        return self.arm

    def update(self, x, reward):
        pass


def test_python_policies():
    bandit = ag.Bandit(ag.Gaussian(), [3.0, 4.0], DISC)
    run = ag.simulate(Fixed([1, 0]), bandit, 10)
    assert run.regret[-1] == pytest.approx(20)
    assert run.policy.seen == [DISC] * 10
    assert ag.simulate(Fixed(np.float32([0.6, 0.8])), bandit, 10).regret[-1] < 1e-6

    class Timid(ag.OFUMix):
        def select_from(self, arms):
            return super().select_from(arms) / 2

    run = ag.simulate(Timid(ag.Gaussian(), ag.Ball(2, 6.0)), bandit, 10)
    np.testing.assert_allclose(np.linalg.norm(run.features, axis=1), 0.5)


@pytest.mark.parametrize(
    ("arm", "message"),
    [([1, 1], "outside"), ([np.nan, 0], "outside"), (0, "shape"), ([1, 0, 0], "shape")],
)
def test_a_python_policy_must_return_an_arm_of_the_set(arm, message):
    for arms in (DISC, ag.Box([-2, -2], [2, 0.5])):
        with pytest.raises(ValueError, match=message):
            ag.simulate(Fixed(arm), ag.Bandit(ag.Gaussian(), [3.0, 4.0], arms), 3)


def test_refusals():
    family, space = ag.Bernoulli(), ag.Ball(2, 3.0)
    policy, bandit = ag.OFUMix(family, space), ag.Bandit(family, [1.0, 0.0], DISC)
    for wrong in (ag.Polytope([[1, 0]], [0], 1.0), np.eye(2)):
        with pytest.raises(TypeError, match="Ball or a Box"):
            policy.select_from(wrong)
    with pytest.raises(TypeError, match="Ball or a Box"):
        ag.Bandit(family, [1.0, 0.0], ag.Polytope([[1, 0]], [0], 1.0))
    with pytest.raises(ValueError, match="dimension 3"):
        policy.best_arm(ag.Ball(3, 1.0))
    with pytest.raises(ValueError, match="dimension 3"):
        ag.Bandit(family, [1.0, 0.0], ag.Ball(3, 1.0))
    rival = SimpleNamespace(select=print, update=print)
    with pytest.raises(TypeError, match="cannot choose from an infinite arm set"):
        ag.PerAction(policy, actions=2).select_from(DISC)
    with pytest.raises(TypeError, match="with select_from and update"):
        ag.compare({"rival": rival}, bandit, horizon=5, repeats=2, seed=0)
    with pytest.raises(TypeError, match="with select and update"):
        ag.simulate(Fixed([1, 0]), ag.Bandit(family, [1.0, 0.0], np.eye(2)), 5)


def test_compare():
    bandit = ag.Bandit(ag.Gaussian(), ag.RandomDirection(2, 1.0), DISC)
    policy = ag.OFUMix(ag.Gaussian(), ag.Ball(2, 2.0))
    study = ag.compare({"ours": policy}, bandit, horizon=50, repeats=3, seed=0, n_jobs=2)
    assert study.regret["ours"][2, -1] == ag.simulate(policy, bandit, 50, 0, repeat=2).regret[-1]
