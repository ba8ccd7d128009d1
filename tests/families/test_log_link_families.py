"""NegativeBinomial and Gamma, against SciPy's densities, statsmodels, CVXPY and quadrature."""

import pickle

import anyglm as ag
import cvxpy as cp
import mpmath
import numpy as np
import pytest
import statsmodels.api as sm
from anyglm.cli import main
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import cvx
from scipy import stats
from scipy.special import logsumexp

FAMILIES = [ag.NegativeBinomial(0.7), ag.NegativeBinomial(25), ag.Gamma(0.6), ag.Gamma(8)]
SETS = [ag.LikelihoodRatioSet, ag.EllipsoidalSet, ag.MixtureSet]
each_family = pytest.mark.parametrize("family", FAMILIES, ids=repr)


def law(family, z, w=1.0):
    k = family.shape
    if isinstance(family, ag.Gamma):
        return stats.gamma(w * k, scale=np.exp(z) / k)
    return stats.nbinom(w * k, k / (k + np.exp(z)))


def true_loss(family, X, r, w, theta):
    given_z = law(family, np.asarray(theta) @ X.T, w)
    return -(given_z.logpdf(r) if isinstance(family, ag.Gamma) else given_z.logpmf(r)).sum(-1)


def convex_loss(family, X, r, w, theta):
    k, z = family.shape, X @ theta
    if isinstance(family, ag.Gamma):
        return k * (r @ cp.exp(-z) + w @ z)
    return (r + w * k) @ cp.logistic(z - np.log(k)) - r @ (z - np.log(k))


def data(family, rows, dim, seed, exposed=True):
    rng = np.random.default_rng(seed)
    X = np.column_stack([np.ones(rows), rng.normal(size=(rows, dim - 1)) / np.sqrt(dim)])
    w = rng.integers(1, 4, rows).astype(float) if exposed else np.ones(rows)
    return X, law(family, X @ rng.uniform(-1, 1, dim), w).rvs(random_state=rng) * 1.0, w


def filled(kind, family, X, r, w, radius=4.0):
    cs = kind(family, ag.Ball(X.shape[1], radius))
    cs.update(X, r, exposure=w)
    return cs


@each_family
def test_the_loss_is_the_negative_log_density(family):
    X, r, w = data(family, 300, 3, 0)
    thetas = np.random.default_rng(1).normal(size=(5, 3))
    constant = filled(ag.MixtureSet, family, X, r, w).loss(thetas) - true_loss(
        family, X, r, w, thetas
    )
    assert np.ptp(constant) < 1e-8
    z = np.linspace(-2, 2, 5)
    assert family.mean(z) == pytest.approx(law(family, z).mean())
    assert family.variance(z) == pytest.approx(law(family, z).var())


@each_family
@pytest.mark.parametrize("kind", SETS)
def test_estimates_match_statsmodels(family, kind):
    X, r, w = data(family, 3000, 5, 2, exposed=False)
    theirs = (
        sm.families.Gamma(sm.families.links.Log())
        if isinstance(family, ag.Gamma)
        else sm.families.NegativeBinomial(alpha=1 / family.shape)
    )
    expected = sm.GLM(r, X, theirs).fit(tol=1e-13).params
    assert filled(kind, family, X, r, w).mle == pytest.approx(expected, abs=1e-6)


@each_family
@pytest.mark.parametrize("kind", [ag.LikelihoodRatioSet, ag.MixtureSet])
@pytest.mark.parametrize(("rows", "dim"), [(6, 2), (120, 4)])
def test_bounds_match_cvxpy(family, kind, rows, dim):
    X, r, w = data(family, rows, dim, 3)
    cs, theta = filled(kind, family, X, r, w), cp.Variable(dim)
    loss = convex_loss(family, X, r, w, theta)
    theta.value = cs.mle
    inside = [(loss - loss.value - cs.squared_radius) / rows <= 0, *cvx.in_space(cs.space, theta)]
    for x in np.random.default_rng(4).normal(size=(2, dim)):
        best = x @ cvx.solve(cp.Maximize(x @ theta), inside, theta)
        assert best - 1e-6 <= cs.upper(x) <= best + 1e-5


@each_family
def test_the_ellipsoid_holds_the_likelihood_ratio_set(family):
    X, r, w = data(family, 400, 3, 5)
    inner, outer = (filled(kind, family, X, r, w) for kind in SETS[:2])
    directions = np.random.default_rng(6).normal(size=(20, 3))
    assert (outer.upper(directions) >= inner.upper(directions) - 1e-6).all()


@each_family
@pytest.mark.parametrize("rows", [1, 7, 60])
def test_the_mixture_is_never_below_its_exact_threshold(family, rows):
    X, r, w = data(family, rows, 2, 7)
    cs = filled(ag.MixtureSet, family, X, r, w)
    axis, step = np.linspace(-4, 4, 121, retstep=True)
    offsets = 0.3 * np.sinh(axis)
    grid = cs.mle + np.stack(np.meshgrid(offsets, offsets), -1).reshape(-1, 2)
    volumes = np.outer(*[0.3 * np.cosh(axis) * step] * 2).ravel()
    prior = stats.norm.logpdf(grid, scale=cs.prior_scale).sum(-1)
    exact = -np.log(cs.delta) - logsumexp(prior - true_loss(family, X, r, w, grid), b=volumes)
    ours = true_loss(family, X, r, w, cs.mle) + cs.squared_radius
    assert exact <= ours <= exact + 3


@each_family
def test_simulated_rewards_have_the_familys_law(family):
    bandit = ag.Bandit(family, [0.8], np.ones((1, 1)))
    rewards = ag.simulate(
        ag.baselines.Uniform(family, ag.Ball(1, 1)), bandit, 40_000, seed=0
    ).rewards
    points = law(family, 0.8).ppf(np.linspace(0.05, 0.99, 12))
    seen = (rewards[:, None] <= points).mean(0)
    assert seen == pytest.approx(law(family, 0.8).cdf(points), abs=0.01)


@pytest.mark.parametrize("family", [ag.NegativeBinomial(0.7), ag.Gamma(0.6)], ids=repr)
@pytest.mark.parametrize("policy", [ag.OFUMix, ag.OFUGLB, ag.OFUGLBe, ag.baselines.EMK])
def test_coverage_under_adaptive_play(family, policy):
    def misses(player):
        bandit = ag.Bandit(family, [1.0, -0.7], ag.RandomArms(5))
        runs = (ag.simulate(player, bandit, 150, seed=seed) for seed in range(100))
        return sum(run.first_miss is not None for run in runs)

    assert misses(policy(family, ag.Ball(2, 2.0), delta=0.2)) <= 20
    if policy is ag.OFUMix:  # with a shape that claims too little noise, the same check fails
        with pytest.warns(ag.GuaranteeWarning):
            assert misses(policy(type(family)(50), ag.Ball(2, 2.0), delta=0.2)) > 20


@each_family
@pytest.mark.parametrize("policy", [ag.OFUMix, ag.OFUGLB, ag.OFUGLBe])
@pytest.mark.parametrize("dim", [2, 6])
def test_lazy_choices_are_those_of_the_solved_scores(family, policy, dim):
    rng, player = np.random.default_rng(8), policy(family, ag.Ball(dim, 3.0))
    theta = rng.uniform(-1, 1, dim)
    for _ in range(25):
        arms = rng.normal(size=(6, dim)) / np.sqrt(dim)
        choice, brackets = player._native.select_audited(arms)
        scores = player.scores(arms)
        assert scores[choice] >= scores.max() - 1e-6
        assert (brackets[:, 0] <= scores + 1e-6).all() and (scores <= brackets[:, 1] + 1e-6).all()
        X = np.vstack([arms[choice], rng.normal(size=(30, dim)) / np.sqrt(dim)])
        player.update(X, law(family, X @ theta).rvs(random_state=rng))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.booleans(), st.integers(-2, 7), st.integers(0, 9), st.integers(-3, 7), st.integers(1, 200)
)
def test_extreme_shapes_exposures_and_units_keep_certified_ends(
    gamma, shape, exposure, units, rows
):
    family = (ag.Gamma if gamma else ag.NegativeBinomial)(1.1 * 10.0**shape)
    w = 10.0**exposure
    r = w * 10.0**units * np.random.default_rng(rows).uniform(0.9, 1.1, rows)
    cs = filled(ag.LikelihoodRatioSet, family, np.ones((rows, 1)), r, w, radius=30.0)
    with mpmath.workdps(60):
        k, total, size = mpmath.mpf(family.shape), mpmath.fsum(r), mpmath.mpf(w) * rows

        def loss(z):
            if gamma:
                return k * (total * mpmath.exp(-z) + size * z)
            return (total + size * k) * mpmath.log1p(mpmath.exp(z) / k) - total * z

        least = loss(mpmath.log(total / size))
        for end in (cs.lower([1.0]), cs.upper([1.0])):
            assert abs(end) >= 30 or loss(mpmath.mpf(end)) - least >= cs.squared_radius * (1 - 1e-9)
            inward = end + np.sign(cs.mle[0] - end) * min(1e-4, abs(end - cs.mle[0]))
            assert loss(mpmath.mpf(inward)) - least <= cs.squared_radius


@each_family
@pytest.mark.parametrize("kind", SETS)
def test_a_saved_set_goes_on_exactly(family, kind, tmp_path):
    X, r, w = data(family, 400, 2, 9)
    X = np.round(X)  # repeats, which merge
    cs = filled(kind, family, X[:300], r[:300], w[:300])
    ag.save(cs, tmp_path / "set")
    copies = [cs, pickle.loads(pickle.dumps(cs)), ag.load(tmp_path / "set")]
    for copy in copies:
        copy.update(X[300:], r[300:], exposure=w[300:])
    assert len({copy.upper([1.0, 1.0]) for copy in copies}) == 1


def test_bad_input_is_refused_by_name():
    space = ag.Ball(1, 2.0)
    with pytest.raises(ValueError, match="shape must be positive"):
        ag.Gamma(0)
    with pytest.raises(ValueError, match="r is 0 in row 1: a gamma response must be positive"):
        ag.MixtureSet(ag.Gamma(1), space).update([[1.0], [1.0]], [1.0, 0.0])
    with pytest.raises(ValueError, match="count must not be negative"):
        ag.MixtureSet(ag.NegativeBinomial(1), space).update([1.0], -1)
    with pytest.raises(ValueError, match="GLBOMD needs a family with its canonical link"):
        ag.baselines.GLBOMD(ag.Gamma(1), space)


def test_the_commands_take_a_shape(capsys):
    small = ["simulate", "-S", "2", "-T", "50", "--repeats", "2", "--family"]
    assert main([*small, "negative-binomial", "--shape", "3"]) == 0
    assert "NegativeBinomial rewards (shape = 3)" in capsys.readouterr().out
    assert main([*small, "gamma"]) != 0
    assert "needs --shape" in capsys.readouterr().err
