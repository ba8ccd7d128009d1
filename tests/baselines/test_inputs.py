"""Awkward data simply works. What a rival cannot take is refused by name, and changes nothing."""

import copy

import anyglm as ag
import numpy as np
import pytest
from anyglm import _core, baselines
from anyglm._base.arguments import seed_words
from baselines.lineup import (
    ALL,
    BERNOULLI,
    POISSON,
    WITHOUT_SET,
    each_pairing,
    each_rival,
    same_state,
)
from numpy.testing import assert_allclose
from reference import families, rivals
from reference.problems import box, each, fed, in_ball, polytope, rows

BALL = ag.Ball(2, 4.0)
ARMS = np.array([[1.0, 0.0], [0.0, 1.0], [-0.6, 0.8], [0.0, 0.0]])
BY_ROW = (baselines.EMK, baselines.DiscountedThompson)  # they count rows, and not trials


def assert_answers(policy, arms=ARMS):
    scores = policy.scores(arms)
    assert np.isfinite(scores).all()
    assert scores[policy.select(arms)] >= scores.max() - 1e-6 * max(1, abs(scores.max()))


def assert_refused(policy, message, X, r, exposure=None):
    before = copy.deepcopy(policy)
    with pytest.raises(ValueError, match=message):
        policy.update(X, r, exposure=exposure)
    assert same_state(policy, before)


@each_pairing()
def test_no_rows_a_zero_row_and_one_row(rival, family):
    policy = rival(family, BALL)
    assert_answers(policy)
    assert_answers(fed(policy, np.empty((0, 2)), np.empty(0)))
    assert_answers(fed(policy, [0.0, 0.0], 1))
    assert_answers(fed(policy, [1.0, 0.0], 1))


@each_rival()
@each("radius", [0.01, 5.0, 100.0])
def test_separated_rows(rival, radius):
    X, r = np.tile([[-1.0], [-0.5], [0.5], [1.0]], (50, 1)), np.tile([0, 0, 1, 1], 50)
    assert_answers(fed(rival(BERNOULLI, ag.Ball(1, radius)), X, r), np.array([[-1.0], [1.0]]))


@each_pairing()
@each("count", [3, 300])
def test_identical_columns_and_more_columns_than_rows(rival, family, count):
    rng = np.random.default_rng(0)
    X, r, _ = rows(family, rng, count, 3)
    policy = fed(rival(family, ag.Ball(6, 4.0)), np.hstack([X, X]) / np.sqrt(2), r)
    assert_answers(policy, in_ball(rng, 5, 6))


@each_pairing(lambda _, family: family == POISSON)
@each("counts", [[0, 0, 0], [0, 1, 1e6]])
@pytest.mark.filterwarnings("ignore:the confidence set is empty")
def test_extreme_counts(rival, family, counts):
    policy = rival(family, ag.Ball(2, 50.0))
    for _ in range(5):
        assert_answers(fed(policy, ARMS[:3], counts))


@each_pairing(lambda rival, family: family == POISSON and not rival.ball_only)
def test_predictors_that_overflow(rival, family):
    policy = rival(family, ag.Ball(2, 50.0))
    for x, count in [([1.0, 0.0], 1e6), ([100.0, 0.0], 3), ([0.0, 100.0], 2), ([-100.0, 1.0], 0)]:
        assert_answers(fed(policy, x, count), 100 * ARMS)


@each_pairing(lambda rival, _: not rival.ball_only)
def test_columns_of_very_different_scales(rival, family):
    rng = np.random.default_rng(0)
    X = np.array([3000, 0.001]) * rng.normal(1, 0.2, (200, 2))
    r = families.sample(family, rng, X @ [3e-4, 1.0])
    policy = fed(rival(family, BALL), X, r)
    assert_answers(policy, X[:10])
    if rival.kind in (baselines.Thompson, baselines.EVILL):
        normals = _core.normals(4, seed_words(np.random.SeedSequence(1)))[2:]
        theta = getattr(rivals, rival.kind.__name__.lower())(family, X, r, normals)
        assert_allclose(policy.scores(X[:10]), X[:10] @ theta, atol=1e-7)


@each_pairing(lambda rival, _: rival.exposure != "one" and rival.kind not in BY_ROW)
def test_exposure_stands_for_repeated_rows(rival, family):
    X, r = ARMS[:3], np.array([0.25, 0.5, 0.75])
    repeated = fed(rival(family, BALL), X.repeat(400, axis=0), r.repeat(400))
    assert_allclose(
        fed(rival(family, BALL), X, 400 * r, 400).scores(ARMS), repeated.scores(ARMS), atol=2e-6
    )


@each_pairing(lambda rival, _: rival.exposure != "one")
def test_huge_exposure(rival, family):
    policy = fed(rival(family, BALL), ARMS[0], 3e8, 1e9)
    assert_answers(policy)
    assert_answers(fed(policy, ARMS[:3], [3e8, 1, 0], [1e9, 2, 1]))


@each_pairing()
def test_exposure_zero_is_no_row(rival, family):
    policy = fed(rival(family, BALL), [[0.6, 0.0], [9.0, 9.0]], [1, 0], [1, 0])
    assert same_state(policy, fed(rival(family, BALL), [0.6, 0.0], 1))


@each_rival()
def test_changing_and_duplicate_arms(rival):
    rng = np.random.default_rng(0)
    policy = fed(rival(BERNOULLI, BALL), *rows(BERNOULLI, rng, 100, 2, 2.0)[:2])
    for count in (10, 1, 3, 10_000):
        arms = in_ball(rng, count, 2)
        choice = policy.select(np.vstack([arms, arms]))
        assert 0 <= choice < (2 * count if rival.kind is baselines.Uniform else count)


@each_pairing(lambda rival, _: rival.kind not in WITHOUT_SET)
def test_optimists_try_a_new_direction(rival, family):
    r = families.sample(family, np.random.default_rng(0), np.zeros(500))
    policy = fed(rival(family, BALL), np.tile(ARMS[0], (500, 1)), r)
    assert policy.select(ARMS[:2]) == 1


@each_rival()
def test_array_types_and_later_changes(rival):
    X, r = np.array([[1, 0], [0, 1], [0, -1]]), np.array([1, 0, 1])
    expected = fed(rival(BERNOULLI, BALL), X.astype(float), r.astype(float))
    mine = np.asfortranarray(X, dtype=np.float32), r.astype(bool)[:, None]
    for given in [(X.tolist(), r.tolist()), (X[::-1].copy()[::-1], r), mine]:
        policy = fed(rival(BERNOULLI, BALL), *given)
        assert same_state(policy, expected)
    mine = X.astype(float), r.astype(float)
    policy = fed(rival(BERNOULLI, BALL), *mine)
    mine[0][:], mine[1][:] = 0, 0
    assert same_state(policy, expected)


@each_rival()
def test_bad_rows_are_refused(rival):
    X, r, _ = rows(BERNOULLI, np.random.default_rng(0), 10, 2)
    policy, row_7 = fed(rival(BERNOULLI, BALL), X, r), np.arange(10) == 7
    assert_refused(policy, "nan in row 7", np.where(row_7[:, None], np.nan, X), r)
    for value in (np.inf, 7, -1):
        assert_refused(policy, f"r is {value} in row 7", X, np.where(row_7, value, r))
    assert_refused(policy, "exposure is -1 in row 7", X, r, np.where(row_7, -1, 1))
    assert_refused(policy, "exposure 0", X, np.ones(10), np.where(row_7, 0, 1))
    assert_refused(policy, "dimension 3", np.zeros((10, 3)), r)
    assert_refused(policy, "lengths differ", X, r[:9])
    name = rival.kind.__name__
    if rival.ball_only:
        long = np.where(row_7[:, None], [0.0, 1.5], X)
        assert_refused(policy, rf"norm 1.5 in row 7: {name} needs \|\|x\|\| <= 1", long, r)
        policy.update(np.float32([0.6, 0.8]), 1)
    if rival.exposure != "any":
        odd = 2 if rival.exposure == "one" else 2.5
        assert_refused(policy, f"exposure is {odd} in row 7: {name}", X, r, np.where(row_7, odd, 1))
    for arms, message in [
        (np.empty((0, 2)), "empty"),
        ([[np.nan, 0]], "nan"),
        ([[1]], "dimension"),
    ]:
        with pytest.raises(ValueError, match=message):
            policy.select(arms)


@each_rival()
def test_unsupported_families_and_spaces_are_refused(rival):
    name = rival.kind.__name__
    for family in set(ALL) - set(rival.families):
        with pytest.raises(ValueError, match=f"{name} is for .* is {type(family).__name__}"):
            rival(family, BALL)
    for make_space in (box, polytope) if rival.ball_only else ():
        with pytest.raises(ValueError, match=f"{name} needs a Ball"):
            rival(BERNOULLI, make_space(2, 3.0))
    with pytest.raises(TypeError, match="family must be"):
        rival("bernoulli", BALL)
    with pytest.raises(TypeError, match="space must be"):
        rival(BERNOULLI, 4.0)


@each_rival(lambda rival: rival.kind not in WITHOUT_SET)
@each("delta", [0, 1, np.nan])
def test_bad_delta(rival, delta):
    with pytest.raises(ValueError, match="delta must"):
        rival(BERNOULLI, BALL, delta=delta)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("EMK", {"weights": "none"}, "weights must be 'uniform' or 'bias', got 'none'"),
        ("EMK", {"ridge": 0}, "ridge must be positive"),
        ("GLBOMD", {"preset": "best"}, "preset must be 'theory' or 'tuned', got 'best'"),
        ("ECOLog", {"preset": "tuned"}, "preset must be 'theory' or 'published', got 'tuned'"),
        ("DiscountedThompson", {"discount": 0}, "discount must be above 0 and at most 1"),
        ("DiscountedThompson", {"discount": 1.01}, "discount must be above 0 and at most 1"),
        ("RSGLinCB", {"horizon": 0}, "horizon must lie between"),
        ("OFUL", {"ridge": -1}, "ridge must be positive"),
        ("GLMUCB", {"ridge": np.inf}, "ridge must be positive"),
        ("Thompson", {"scale": 0}, "scale must be positive"),
        ("EVILL", {"ridge": np.nan}, "ridge must be positive"),
    ],
)
def test_bad_options(name, options, message):
    with pytest.raises(ValueError, match=message):
        getattr(baselines, name)(BERNOULLI, BALL, **options)


def test_constants_that_overflow_are_refused():
    with pytest.raises(ValueError, match="radius 800 is too large for GLMUCB"):
        baselines.GLMUCB(BERNOULLI, ag.Ball(2, 800.0))
    with pytest.raises(ValueError, match="radius 800 is too large for GLBOMD"):
        baselines.GLBOMD(POISSON, ag.Ball(2, 800.0))
    assert_answers(baselines.GLBOMD(BERNOULLI, ag.Ball(2, 800.0)))  # it needs only the greatest
    assert_answers(fed(baselines.EMK(BERNOULLI, ag.Ball(2, 800.0), weights="bias"), ARMS[0], 1))


def test_ofulog_plus_gives_no_p_value():
    with pytest.raises(ValueError, match="p_value needs"):
        baselines.OFULogPlusSet(BERNOULLI, BALL).p_value([1.0, 0.0])


def custom(twin, **options):
    return ag.CustomFamily(twin.log_partition, twin.mean, twin.slope, **options)


@each_pairing(lambda _, family: family == POISSON)
def test_a_custom_family_plays_as_the_built_in_one(rival, family):
    X, r, _ = rows(family, np.random.default_rng(0), 60, 2)
    expected = fed(rival(family, BALL), X, r).scores(ARMS)
    policy = fed(rival(custom(families.POISSON, self_concordance=1.0), BALL), X, r)
    assert_allclose(policy.scores(ARMS), expected, rtol=2e-3, atol=1e-6)  # C is bounded on a grid
    assert_answers(policy)


@each_rival(lambda rival: rival.families == ALL)
def test_a_family_on_half_the_line(rival):
    exponential = ag.CustomFamily(lambda z: -np.log(-z), lambda z: -1 / z, lambda z: z**-2)
    space = ag.Box([-5.0], [-0.2])
    if rival.exposure == "one" or rival.kind is baselines.DiscountedThompson:
        with pytest.raises(ValueError, match=r"needs a Ball|whole line"):
            rival(exponential, space)
        return
    waits = np.random.default_rng(0).exponential(0.5, 50)
    policy = fed(rival(exponential, space), np.ones((50, 1)), waits)
    assert_answers(policy, np.array([[1.0], [0.5]]))
    if rival.kind not in (baselines.OFUL, baselines.Uniform):
        assert -3 < policy.scores([[1.0]])[0] < -0.5
        assert_refused(policy, "in row 1.*domain", [[1.0], [-1.0]], [1, 1])


def test_glbomd_needs_self_concordance():
    with pytest.raises(ValueError, match="GLBOMD needs a self-concordant family"):
        baselines.GLBOMD(custom(families.POISSON), BALL)


@each_rival(lambda rival: rival.families == ALL and rival.kind is not baselines.Uniform)
def test_a_family_that_raises_changes_nothing(rival):
    calls_left = [np.inf]

    def mean(z):
        calls_left[0] -= 1
        if calls_left[0] < 0:
            raise ZeroDivisionError
        return np.exp(z)

    family = ag.CustomFamily(np.exp, mean, np.exp, self_concordance=1.0)
    X, r, _ = rows(POISSON, np.random.default_rng(0), 12, 2)
    expected = fed(rival(family, BALL), X, r)
    expected.select(ARMS)
    for calls in range(0, 60, 3):
        policy = rival(family, BALL)
        calls_left[0] = calls
        for action in (lambda p: p.update(X, r), lambda p: p.select(ARMS)):
            try:
                action(policy)
            except ZeroDivisionError:
                calls_left[0] = np.inf
                action(policy)
        calls_left[0] = np.inf
        assert same_state(policy, expected)
