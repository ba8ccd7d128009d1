"""`MixtureSet` and `OFUMix` with `Gaussian(sigma=None)`."""

import pickle

import anyglm as ag
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats

UNKNOWN = ag.Gaussian(sigma=None)
PRECISION_PRIORS = [(0.5, 1 / 256, 1 / 16), (4, 2, 3 / 16), (512, 512, 1 / 2)]


def rows(n, d=3, sigma=1.0, seed=0):
    rng = np.random.default_rng(seed)
    X, w = rng.normal(size=(n, d)), rng.uniform(0.5, 3, n)
    return X, w * (X @ np.full(d, 3 / np.sqrt(d))) + sigma * np.sqrt(w) * rng.normal(size=n), w


def fed(X, r, w, radius=50.0, family=UNKNOWN, **options):
    cs = ag.MixtureSet(family, ag.Ball(X.shape[1], radius), **options)
    cs.update(X, r, exposure=w)
    return cs


def least_log_ratios(X, r, w, theta):
    """Each prior's weighted likelihood ratio, from SciPy's densities, at its least over sigma."""
    X, r = X * np.sqrt(w)[:, None], r / np.sqrt(w)
    for k in range(-2, 8):
        shape = np.eye(len(r)) + 4 * 8.0**k * X @ X.T
        length, log_det = r @ np.linalg.solve(shape, r), np.linalg.slogdet(shape)[1]
        for a, b, weight in PRECISION_PRIORS:

            def log_ratio(log_sigma, a=a, b=b, length=length, log_det=log_det):
                # The mixture is a multivariate t, which sees r through its whitened length.
                scale = np.exp(2 * log_sigma) * b / a
                point = np.r_[np.sqrt(length), np.zeros(len(r) - 1)]
                mixed = stats.multivariate_t.logpdf(point, shape=scale * np.eye(len(r)), df=2 * a)
                null = stats.norm.logpdf(r, X @ theta, np.exp(log_sigma)).sum()
                return mixed - log_det / 2 - null

            least = optimize.minimize_scalar(log_ratio, bounds=(-8, 12), method="bounded").fun
            yield least + np.log(weight / 3 / 2 ** abs(k))


@pytest.mark.parametrize(("n", "sigma"), [(8, 1.0), (30, 0.05), (45, 3.0)])
def test_the_boundary_is_where_the_best_prior_reaches_one_over_delta(n, sigma):
    X, r, w = rows(n, d=2, sigma=sigma)
    end = fed(X, r, w).maximize([1.0, -0.3])
    assert not end.on_boundary
    # Stirling's bounds and the choice of one c give up a little, on the wide side.
    assert np.log(20) - 1e-4 <= max(least_log_ratios(X, r, w, end.theta)) <= np.log(20) + 0.3


def test_the_level_for_many_rows_matches_quadrature_over_the_precision():
    X, r, w = rows(3000, d=1)
    cs = fed(X, r, w, prior_scale=3.0)
    x, y = X[:, 0] * np.sqrt(w), r / np.sqrt(w)
    loss = ((y - x * cs.upper([1.0])) ** 2).sum() / 2
    penalized = (y @ y - (x @ y) ** 2 / (x @ x + 1 / 9)) / 2
    share = np.linspace(0.5, 1.5, 4001)

    def log_ratio(u):
        terms = stats.gamma.logpdf(share, 512, scale=1 / 512) + 1500 * np.log(share)
        terms += u * (loss - share * penalized)
        return special.logsumexp(terms) + np.log(share[1] - share[0])

    least = optimize.minimize_scalar(log_ratio, bounds=(0.5, 2), method="bounded").fun
    total = least - np.log1p(9 * x @ x) / 2 + np.log(1 / 2 / 3)
    assert np.log(20) - 1e-4 <= total <= np.log(20) + 1e-3


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(-6, 9), st.sampled_from([12, 200]), st.integers(0, 99))
def test_the_set_follows_the_units_of_the_response(power, n, seed):
    X, r, w = rows(n, seed=seed)
    unit, axes = 10.0**power, np.eye(3)
    plain, scaled = fed(X, r, w), fed(X, r * unit, w, radius=1000 * unit)
    assert scaled.squared_radius == pytest.approx(plain.squared_radius * unit**2, rel=1e-6)
    np.testing.assert_allclose(scaled.upper(axes), plain.upper(axes) * unit, rtol=1e-5, atol=1e-6)
    assert scaled.p_value(axes[0], unit) == pytest.approx(plain.p_value(axes[0], 1.0), rel=1e-4)


@pytest.mark.parametrize("n", [10, 60, 2000])
def test_the_p_value_is_delta_at_the_ends(n):
    X, r, w = rows(n)
    cs, x = fed(X, r, w, delta=0.1), np.array([1.0, -1.0, 0.5])
    assert cs.p_value(x, cs.upper(x), "less") == pytest.approx(0.1, rel=1e-3)
    assert cs.p_value(x, cs.lower(x)) == pytest.approx(0.1, rel=1e-3)
    assert cs.p_value(x, cs.lower(x), "less") == cs.p_value(x, x @ cs.mle) == 1
    np.testing.assert_allclose(cs.mle, np.linalg.solve(X.T * w @ X, X.T @ r), atol=1e-9)


@pytest.mark.parametrize(("d", "sigma"), [(2, 1.0), (3, 1.0), (3, 1e-4), (3, 3.0), (20, 1.0)])
@pytest.mark.parametrize("n", [1000, 20_000])
def test_from_a_thousand_rows_it_is_nearly_as_narrow_as_for_a_known_sigma(n, d, sigma):
    X, r, w = rows(n, d, sigma)
    unknown, known = (fed(X, r, w, 4.0, family) for family in (UNKNOWN, ag.Gaussian(sigma)))
    x = np.eye(d)[0]
    assert 0.9 < (unknown.upper(x) - unknown.lower(x)) / (known.upper(x) - known.lower(x)) < 1.15


def test_it_covers_under_greedy_play_where_a_guessed_sigma_does_not():
    theta, missed = np.array([2.0, -1.0, 2.0]), np.zeros(2)
    for seed in range(40):
        rng = np.random.default_rng(seed)
        sets = [ag.MixtureSet(f, ag.Ball(3, 4.0), delta=0.2) for f in (UNKNOWN, ag.Gaussian())]
        lost = np.zeros(2, dtype=bool)
        for arms in rng.normal(size=(100, 5, 3)):
            x = arms[np.argmax(arms @ sets[0].mle)]
            reward = x @ theta + 3 * rng.normal()
            for side, cs in enumerate(sets):
                cs.update(x, reward)
                lost[side] |= not cs.contains(theta)
        missed += lost
    assert missed[0] <= 0.2 * 40 < 0.75 * 40 < missed[1]


@pytest.mark.parametrize(
    ("X", "r"),
    [
        (np.zeros((0, 2)), []),
        ([[1.0, 0.0]], [3.0]),
        ([[1.0, 0.0], [1.0, 1.0]], [2.0, 2.1]),
        ([[1.0, 0.0], [0.0, 1.0]] * 100, [0.0] * 200),
        (np.zeros((50, 2)), np.arange(50.0)),
    ],
)
def test_rows_that_cannot_show_the_variance_rule_nothing_out(X, r):
    cs = fed(np.array(X), r, None, radius=5.0)
    np.testing.assert_allclose(cs.upper(np.eye(2)), 5, rtol=1e-5)
    np.testing.assert_allclose(cs.lower(np.eye(2)), -5, rtol=1e-5)
    assert cs.p_value([0.0, 1.0], 4.0) > 0.05 and cs.contains([3.0, -3.9])


def test_awkward_rows_get_tight_intervals_that_hold_the_truth():
    rng = np.random.default_rng(1)
    x, noise = rng.normal(size=500), rng.normal(size=500)
    for X, theta, contrast, sigma in [
        (np.c_[x, x], [1, 1], [1, 1], 1.0),
        (np.c_[3000 + x, 0.001 * noise[::-1]], [0.5, 3], [1, 0], 1.0),
        (np.c_[np.ones(500), x], [1e6, 2], [0, 1], 1e-2),
        (np.c_[np.ones(500), x], [3, 2], [0, 1], 0.0),
    ]:
        cs = fed(X, X @ theta + sigma * noise, None, radius=1e7)
        lower, upper = cs.lower(contrast), cs.upper(contrast)
        assert lower <= np.dot(contrast, theta) <= upper < lower + 1.5 * sigma + 1e-5


def test_a_space_that_misses_the_truth_empties_the_set():
    assert fed(*rows(500), radius=1.0).is_empty


@pytest.mark.parametrize(("d", "sigma"), [(2, 1.0), (2, 1e3), (6, 0.01), (6, 1.0)])
def test_lazy_selection_takes_the_arm_with_the_best_score(d, sigma):
    rng = np.random.default_rng(2)
    theta = np.full(d, 3 * max(sigma, 1) / np.sqrt(d))
    policy = ag.OFUMix(UNKNOWN, ag.Ball(d, 4 * max(sigma, 1)))
    for arms in rng.normal(size=(150, 8, d)):
        choice, scores = policy.select(arms), policy.scores(arms)
        assert scores[choice] >= scores.max() - 2e-6 * max(1, abs(scores.max()))
        policy.update(arms[choice], arms[choice] @ theta + sigma * rng.normal())


def test_ofumix_learns_at_any_noise_and_keeps_the_truth():
    for sigma in (0.05, 2.0):
        bandit = ag.Bandit(ag.Gaussian(sigma), ag.RandomDirection(3, 3.0), ag.RandomArms(10))
        unknown, known = (
            ag.simulate(ag.OFUMix(family, ag.Ball(3, 4.0)), bandit, 3000, seed=0)
            for family in (UNKNOWN, bandit.family)
        )
        assert unknown.covered and unknown.regret[-1] < 1.5 * known.regret[-1] + 30


def test_copies_and_batches_give_the_same_set(tmp_path):
    X, r, w = rows(300)
    whole, part = fed(X, r, w), fed(X[:100], r[:100], w[:100])
    assert part.squared_radius != whole.squared_radius
    ag.save(part, tmp_path / "set.anyglm")
    for copy in (ag.load(tmp_path / "set.anyglm"), pickle.loads(pickle.dumps(part)), part):
        assert copy.family == UNKNOWN != ag.Gaussian() and "sigma=None" in repr(copy)
        for row in range(100, 300):
            copy.update(X[row], r[row], exposure=w[row])
        assert copy.squared_radius == whole.squared_radius


@pytest.mark.parametrize(
    "make",
    [
        ag.LikelihoodRatioSet,
        ag.EllipsoidalSet,
        ag.OFUGLB,
        ag.OFUGLBe,
        *(
            getattr(ag.baselines, name)
            for name in ["EMK", "GLMUCB", "OFUL", "GLBOMD", "Thompson", "EVILL"]
        ),
        lambda family, space: ag.Bandit(family, [1.0, 0.0], ag.RandomArms(3)),
        lambda family, space: family.dispersion,
        lambda family, space: family.variance(0.0),
    ],
)
def test_whatever_needs_a_sigma_refuses(make):
    with pytest.raises(ValueError, match=r"\w+ needs a known sigma: Gaussian\(sigma=None\)"):
        make(UNKNOWN, ag.Ball(2, 3.0))
