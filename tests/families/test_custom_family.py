import copy
import pickle
import warnings

import anyglm as ag
import numpy as np
import pytest
from families import custom_families as custom
from reference import families
from scipy import optimize, stats
from scipy.special import expit
from spaces.with_faces import SETS, rows

TWINS = [(ag.Bernoulli(), custom.bernoulli), (ag.Poisson(), custom.poisson)]
SPACES = [
    ag.Ball(3, 3.0),
    ag.Box([0, -1, -2], [2, 1, 0.5]),
    ag.Polytope([[1, 1, 0], [0, -1, 1]], [0.5, 0.2], 3.0),
]
# With an intercept and a covariate in [-1, 1], x.theta stays in [-3.6, -0.2].
NEGATIVE = ag.Box([-3.0, -0.6], [-0.8, 0.6])


def intercept_and_covariate(rng, n):
    return np.column_stack([np.ones(n), rng.uniform(-1, 1, n)])


@pytest.mark.parametrize("n", [0, 2, 300, 20_000])
@pytest.mark.parametrize("space", SPACES, ids=lambda s: type(s).__name__)
@pytest.mark.parametrize(
    ("kind", "constant"),
    [(ag.LikelihoodRatioSet, 1), (ag.LikelihoodRatioSet, None), (ag.EllipsoidalSet, 1)],
)
@pytest.mark.parametrize(("built_in", "make"), TWINS)
def test_twins_give_the_built_in_answers(built_in, make, kind, constant, space, n):
    rng = np.random.default_rng(n)
    X, r = rows(rng, built_in, np.array([0.3, 0.1, -0.5]), n)
    expected, found = kind(built_in, space), kind(make(constant), space)
    for cs in (expected, found):
        cs.update(X, r, exposure=2)
    x = rng.normal(size=(6, 3))
    assert found.squared_radius == pytest.approx(expected.squared_radius, abs=1e-6)
    assert found.loss(found.mle) == pytest.approx(expected.loss(expected.mle), abs=1e-6)
    np.testing.assert_allclose(found.mle, expected.mle, atol=1e-6)
    np.testing.assert_allclose(found.upper(x), expected.upper(x), atol=1e-6, rtol=0)
    assert found.maximize(x[0]).status == "converged"


@pytest.mark.parametrize("constant", [1, None])
def test_twin_makes_the_built_in_choices(constant):
    bandit = ag.Bandit(ag.Bernoulli(), [1.0, -2.0], ag.RandomArms(8))
    runs = [
        ag.simulate(ag.OFUGLB(family, ag.Ball(2, 3.0)), bandit, 300, seed=1)
        for family in (ag.Bernoulli(), custom.bernoulli(constant))
    ]
    np.testing.assert_array_equal(runs[0].choices, runs[1].choices)


@pytest.mark.parametrize("n", [1, 30, 3000])
@pytest.mark.parametrize(("built_in", "make"), TWINS)
def test_mixture_threshold_is_just_above_the_exact_one(built_in, make, n):
    X, r = rows(np.random.default_rng(n), built_in, np.array([0.5]), n)
    cs = ag.MixtureSet(make(), ag.Ball(1, 2.0), prior_scale=1.0)
    cs.update(X, r)
    grid = np.linspace(-7, 7, 2801)
    log_weights = stats.norm.logpdf(grid) - families.loss(built_in, X, r, grid[:, None])
    exact = np.log(20) - np.logaddexp.reduce(log_weights) - np.log(grid[1] - grid[0])
    assert 0 <= cs.loss(cs.mle) + cs.squared_radius - exact < 0.5


@pytest.mark.parametrize("kind", SETS)
def test_functions_see_blocks_and_batching_changes_nothing(kind):
    sizes = []

    def counted(z):
        sizes.append(len(z))
        return np.exp(z)

    family = ag.CustomFamily(counted, np.exp, np.exp, self_concordance=1)
    X, r = rows(np.random.default_rng(0), ag.Poisson(), np.array([0.5, -0.5]), 30_000)
    whole, pieces = kind(family, ag.Ball(2, 2.0)), kind(family, ag.Ball(2, 2.0))
    sizes.clear()
    whole.update(X, r)
    upper = whole.upper([1, 0])
    assert len(sizes) < len(X) / 30
    for part in np.split(np.arange(len(X)), [1, 2, 3, 50, 51, 7000]):
        pieces.update(X[part], r[part])
        pieces.upper([1, 0])
    assert pieces.upper([1, 0]) == upper


def test_negative_binomial_mle_matches_scipy():
    rng = np.random.default_rng(0)
    X = intercept_and_covariate(rng, 2000)
    r = rng.negative_binomial(custom.SIZE, 1 - np.exp(X @ [-1.2, 0.4]))
    cs = ag.LikelihoodRatioSet(custom.negative_binomial(), NEGATIVE)
    cs.update(X, r)
    expected = optimize.minimize(
        lambda theta: -stats.nbinom.logpmf(r, custom.SIZE, 1 - np.exp(X @ theta)).mean(),
        [-1.5, 0.0],
        method="Nelder-Mead",
        bounds=list(zip(NEGATIVE.lower, NEGATIVE.upper, strict=True)),
        options={"xatol": 1e-9, "fatol": 1e-15},
    )
    np.testing.assert_allclose(cs.mle, expected.x, atol=1e-6)


def test_exponential_interval_matches_a_root_finder():
    cs = ag.LikelihoodRatioSet(custom.exponential(), ag.Box([-50.0], [-0.01]))
    cs.update([1.0], 20.0, exposure=40)

    def excess(z):
        return -40 * np.log(z / -2) - 20 * (z + 2) - cs.squared_radius

    assert 0 <= optimize.brentq(excess, -50, -2, xtol=1e-13) - cs.lower([1]) < 1e-6
    assert 0 <= cs.upper([1]) - optimize.brentq(excess, -2, -0.01, xtol=1e-13) < 1e-6


@pytest.mark.parametrize(
    ("kind", "constant"), [(ag.LikelihoodRatioSet, None), (ag.EllipsoidalSet, 10.1)]
)
def test_negative_binomial_sets_cover_and_exclude(kind, constant):
    family, theta = custom.negative_binomial(constant), np.array([-1.2, 0.4])
    arms = intercept_and_covariate(np.random.default_rng(0), 5)
    policy = ag.Optimistic(kind(family, NEGATIVE, delta=0.2))
    runs = [
        ag.simulate(policy, ag.Bandit(family, theta, arms), 100, seed=seed) for seed in range(20)
    ]
    assert sum(run.first_miss is not None for run in runs) <= 4
    cs = runs[0].policy.confidence_set
    cs.update(arms, 1e5 * family.mean(arms @ theta), exposure=1e5)
    assert cs.contains([theta, theta + 0.2]).tolist() == [True, False]


def test_domains():
    assert custom.bernoulli().domain == (-np.inf, np.inf)
    assert custom.negative_binomial().domain == pytest.approx((-np.inf, 0), abs=1e-12)
    # |mu''| / mu' is 2 / |z| for the exponential, and coth(|z| / 2) for the negative binomial.
    assert custom.exponential(4).domain == pytest.approx((-np.inf, -0.5), abs=1e-6)
    assert custom.negative_binomial(5).domain[1] == pytest.approx(np.log(4 / 6), abs=1e-6)
    secant = ag.CustomFamily(lambda z: -np.log(np.cos(z)), np.tan, lambda z: np.cos(z) ** -2)
    assert secant.domain == pytest.approx((-np.pi / 2, np.pi / 2))
    np.testing.assert_array_equal(secant.log_partition([0, 2 * np.pi]), [0, np.inf])
    assert np.isnan(secant.mean(2 * np.pi))


@pytest.mark.parametrize(
    ("family", "space"),
    [
        (custom.exponential(), ag.Ball(2, 1.0)),
        (custom.exponential(), ag.Box([-2, -1], [-1, 1])),  # reaches 0 exactly
        (custom.exponential(), ag.Polytope([[1, 0]], [-1], 2.0)),
        (custom.exponential(4), ag.Box([-2, -0.6], [-1, 0.6])),  # finite, but R fails
    ],
)
def test_a_row_that_can_leave_the_domain_is_refused(family, space):
    cs = ag.LikelihoodRatioSet(family, space)
    with pytest.raises(ValueError, match=r"row 1, x.theta ranges.*domain"):
        cs.update([[1, 1], [1, 1]], [0, 1.0], exposure=[0, 1])
    assert cs.n == 0


def test_a_polytope_keeps_the_predictor_inside_though_its_ball_does_not():
    cs = ag.EllipsoidalSet(custom.exponential(4), ag.Polytope([[1, 1], [1, -1]], [-0.5, -0.5], 4.0))
    cs.update([[1, 1], [1, -1]], [100, 50], exposure=100)
    np.testing.assert_allclose(cs.mle, [-1.5, 0.5], atol=1e-8)


def test_what_needs_the_constant_says_so():
    for kind in (ag.EllipsoidalSet, ag.MixtureSet, ag.OFUGLBe, ag.OFUMix):
        with pytest.raises(ValueError, match="self_concordance"):
            kind(custom.bernoulli(None), ag.Ball(2, 1.0))
    with pytest.raises(ValueError, match="whole line"):
        ag.MixtureSet(custom.exponential(4), NEGATIVE)


EXP = np.exp


@pytest.mark.parametrize(
    ("functions", "constant"),
    [
        ((lambda z: np.log(1 + EXP(z)), expit, lambda z: EXP(z) / (1 + EXP(z)) ** 2), 1),
        ((custom.softplus, expit, lambda z: expit(z) * (1 - expit(z))), 1),
        ((lambda z: np.log(np.cosh(z)), np.tanh, lambda z: 1 - np.tanh(z) ** 2), 2),
        ((lambda z: z * z / 2, lambda z: z, lambda z: 1), 0),
        ((lambda z: EXP(z, out=z), EXP, EXP), 1),  # overwrites its argument
    ],
)
def test_careless_formulas_work_on_the_whole_line_without_warnings(functions, constant):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        cs = ag.MixtureSet(ag.CustomFamily(*functions, self_concordance=constant), ag.Ball(1, 40))
        cs.update([1.0], 50, exposure=100)
        assert cs.family.mean(cs.mle) == pytest.approx([0.5])
        assert cs.lower([1]) < cs.mle[0] < cs.upper([1]) < 2


def test_overflow_inside_the_space_is_refused_not_taken_for_infinite_loss():
    naive = ag.CustomFamily(
        lambda z: np.log(1 + EXP(z)), expit, custom.sigmoid_slope, self_concordance=1
    )
    for kind in SETS:
        with pytest.raises(ValueError, match="domain"):
            kind(naive, ag.Ball(1, 1000.0)).update([1.0], 1)


@pytest.mark.parametrize(
    ("functions", "options", "message"),
    [
        ((np.sin, np.cos, lambda z: -np.sin(z)), {}, "not convex"),
        ((lambda z: -z * z, lambda z: -2 * z, lambda z: 2), {}, "not convex"),
        ((lambda z: -np.log(abs(z)), lambda z: -1 / z, lambda z: z**-2), {}, "not convex"),
        ((lambda z: z, lambda z: 1, lambda z: 0), {}, "slope is 0 everywhere"),
        ((EXP, lambda z: 1.0001 * EXP(z), EXP), {}, "mean is not the derivative"),
        ((custom.softplus, expit, expit), {}, "slope is not the derivative"),
        ((EXP, EXP, lambda z: z * np.nan), {}, "slope is NaN"),
        ((lambda z: z * np.nan, EXP, EXP), {}, "NaN or infinite at every z"),
        ((EXP, EXP, lambda z: EXP(z)[:-1]), {}, "slope returned shape"),
        ((EXP, EXP, EXP), {"self_concordance": 0.999}, "self_concordance=0.999 does not hold"),
        ((EXP, EXP, EXP), {"self_concordance": 0}, "does not hold"),
        (
            (lambda z: z**4, lambda z: 4 * z**3, lambda z: 12 * z**2),
            {"self_concordance": 100},
            "does not hold",
        ),
        ((EXP, EXP, EXP), {"self_concordance": -1}, "self_concordance must be"),
        ((EXP, EXP, EXP), {"self_concordance": np.nan}, "self_concordance must be"),
        ((EXP, EXP, EXP), {"dispersion": 0}, "dispersion"),
        ((EXP, 3, EXP), {}, "mean must be a function"),
        ((EXP, EXP, lambda z: None), {}, "slope must return an array"),
        ((EXP, EXP, lambda z: z + 1j), {}, "real numbers"),
        ((EXP, EXP, EXP), {"sample": 1}, "sample must be a function"),
    ],
)
def test_faulty_families_are_refused(functions, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ag.CustomFamily(*functions, **options)


def test_a_constant_that_holds_nowhere_is_refused():
    with pytest.raises(ValueError, match="does not hold"):
        custom.negative_binomial(1)


def test_dispersion_scales_the_loss():
    family = ag.CustomFamily(
        lambda z: z * z / 2, lambda z: z, np.ones_like, dispersion=4, self_concordance=0
    )
    X, r = rows(np.random.default_rng(0), ag.Gaussian(2), np.array([1.0, 0.0]), 200)
    sets = [ag.LikelihoodRatioSet(f, ag.Ball(2, 3.0)) for f in (family, ag.Gaussian(2))]
    for cs in sets:
        cs.update(X, r)
    assert sets[0].upper([1, 1]) == pytest.approx(sets[1].upper([1, 1]), abs=1e-6)


class Fuse:
    """exp, until its calls run out."""

    calls_left = np.inf
    fault = None

    def __call__(self, z):
        self.calls_left -= 1
        return np.exp(z) if self.calls_left >= 0 else self.fault(z)


def explode(z):
    raise ZeroDivisionError("the user's own")


@pytest.mark.parametrize(
    ("fault", "error"), [(explode, ZeroDivisionError), (lambda z: z * np.nan, ValueError)]
)
@pytest.mark.parametrize("kind", SETS)
def test_a_fault_at_any_call_reaches_the_caller_and_leaves_the_object_usable(kind, fault, error):
    fuse = Fuse()
    fuse.fault = fault
    family = ag.CustomFamily(fuse, np.exp, np.exp, self_concordance=1)
    X, r = rows(np.random.default_rng(0), ag.Poisson(), np.array([0.5, -0.5]), 40)

    def session(policy):
        cs = policy.confidence_set
        if cs.n == 0:
            policy.update(X, r)
        arm = policy.select_from(ag.Ball(2, 1.0))
        return policy.select(X), cs.upper([1, 0]), cs.squared_radius, *arm

    fuse.calls_left = 10**6
    expected = session(ag.Optimistic(kind(family, ag.Ball(2, 3.0))))
    for calls in np.unique(np.linspace(0, 10**6 - fuse.calls_left - 1, 25).astype(int)):
        policy, fuse.calls_left = ag.Optimistic(kind(family, ag.Ball(2, 3.0))), calls
        with pytest.raises(error):
            session(policy)
        fuse.calls_left = np.inf
        assert session(policy) == expected


def test_simulation_draws_from_sample():
    family = custom.exponential()
    policy = ag.OFUGLB(family, ag.Box([-4.0], [-0.5]))
    runs = [ag.simulate(policy, ag.Bandit(family, [-2.0], [[1.0]]), 500, seed=0) for _ in "ab"]
    np.testing.assert_array_equal(runs[0].rewards, runs[1].rewards)
    assert stats.kstest(runs[0].rewards, stats.expon(scale=0.5).cdf).pvalue > 0.01
    with pytest.raises(ValueError, match="x.theta = 2.*domain"):
        ag.simulate(policy, ag.Bandit(family, [-2.0], [[1.0], [-1.0]]), 5)


@pytest.mark.parametrize(
    ("sample", "message"),
    [(None, "give it sample="), (lambda z, rng: np.nan, "one finite"), (lambda *_: [1, 2], "one")],
)
def test_simulation_needs_a_sound_sample(sample, message):
    bandit = ag.Bandit(ag.CustomFamily(EXP, EXP, EXP, sample=sample), [1.0], [[1.0]])
    with pytest.raises(ValueError, match=message):
        ag.simulate(ag.OFUGLB(ag.Poisson(), ag.Ball(1, 2.0)), bandit, 5)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda p: pickle.loads(pickle.dumps(p))])
def test_copies_go_on_alike(clone):
    X, r = rows(np.random.default_rng(0), ag.Bernoulli(), np.array([1.0, -1.0]), 200)
    policy = ag.OFUMix(custom.bernoulli(), ag.Ball(2, 3.0))
    policy.update(X[:100], r[:100])
    other = clone(policy)
    assert other.family.domain == policy.family.domain
    for each in (policy, other):
        each.update(X[100:], r[100:])
    np.testing.assert_array_equal(other.scores(X[:5]), policy.scores(X[:5]))
