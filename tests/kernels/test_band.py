"""The band against independent solutions, and the inequalities that it rests on."""

import anyglm as ag
import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.kernels import cone_ends, grid, random_function
from scipy import stats
from sklearn.gaussian_process.kernels import RBF, DotProduct, Matern
from sklearn.metrics.pairwise import rbf_kernel

MATERN = Matern(0.2, nu=2.5)
FAMILIES = {
    "bernoulli": (ag.Bernoulli(), lambda mean: stats.bernoulli(mean)),
    "gaussian": (ag.Gaussian(0.3), lambda mean: stats.norm(mean, 0.3)),
    "unknown": (ag.Gaussian(sigma=None), lambda mean: stats.norm(mean, 0.3)),
    "poisson": (ag.Poisson(), lambda mean: stats.poisson(mean)),
    "counts": (ag.NegativeBinomial(2.0), lambda mean: stats.nbinom(2, 2 / (2 + mean))),
    "gamma": (ag.Gamma(3.0), lambda mean: stats.gamma(3, scale=mean / 3)),
}


def gaussian_problem(kernel, domain, sigma, count, seed=0):
    rng = np.random.default_rng(seed)
    f, rows = random_function(kernel, domain.shape[1], 2.0, rng), rng.choice(len(domain), count)
    return rows, f(domain[rows]) + sigma * rng.normal(size=count)


@pytest.mark.parametrize(
    "kernel, domain, sigma",
    [
        (RBF(0.2), grid(40, 1), 0.5),
        (MATERN, grid(30, 1), 0.1),
        (RBF(0.3), grid(6, 2), 1.0),
        (DotProduct(1.0) ** 2, grid(5, 2), 0.3),
    ],
)
def test_gaussian_ends_are_those_of_the_cone_program(kernel, domain, sigma):
    rows, y = gaussian_problem(kernel, domain, sigma, 40)
    cs = ag.KernelSet(ag.Gaussian(sigma), kernel, domain, 3.0, 0.1, 0.8)
    cs.update(domain[rows], y)
    asked, picks = domain[::7], np.eye(len(domain))[::7]
    directions = [*picks, *(picks[1:3] - picks[0])]
    expected = cone_ends(kernel, domain, rows, y, sigma, 3.0, 0.1, 0.8, directions)
    found = [[*end(asked), *end(asked[1:3], against=asked[0])] for end in (cs.lower, cs.upper)]
    assert np.abs(found - expected).max() < 1e-5


@pytest.mark.parametrize("name", FAMILIES)
def test_a_smaller_cutoff_moves_no_end(name):
    family, law = FAMILIES[name]
    rng, domain = np.random.default_rng(1), grid(40, 1)
    X = rng.choice(domain, 100)
    r = law(family.mean(random_function(RBF(0.2), 1, 2.0, rng)(X))).rvs(random_state=rng)
    cut, whole = (ag.KernelSet(family, RBF(0.2), domain, 3.0, **o) for o in ({}, {"cutoff": 0}))
    assert cut.rank < 22 and whole.rank == 40 and cut.prior_scale == whole.prior_scale
    ends = []
    for cs in (cut, whole):
        cs.update(X, r)
        ends.append(np.array([cs.lower(domain[::8]), cs.upper(domain[::8])]))
    assert whole.allowance == 0 < cut.allowance < 0.01
    assert (np.abs(ends[0] - ends[1]) < 0.01 * (ends[1][1] - ends[1][0])).all()


def test_without_rows_the_band_is_the_ball_however_coarse_the_points():
    kernel, inputs = 4.0 * MATERN, np.array([[0.0], [0.37], [50.0]])
    cs = ag.KernelSet(ag.Poisson(), kernel, [[0.0], [1.0]], 1.5)
    assert cs.upper(inputs) == pytest.approx(3.0) and cs.lower(inputs) == pytest.approx(-3.0)
    assert cs.residual(inputs)[[0, 2]] == pytest.approx([0.0, 3.0])


def test_the_residual_covers_rounding_against_fifty_digits():
    """The worst f at x has the norm of k(x, .) less its interpolant through the pivots."""
    points, inputs = np.linspace(0, 1, 40), [0.013, 0.5, 1.1, 1.6]
    cs = ag.KernelSet(ag.Gaussian(), RBF(0.2), points, 1.0)
    pivots = points[cs.residual(points) == 0]
    with mpmath.workdps(50):

        def gram(A, B):
            scale = 2 * mpmath.mpf(0.2) ** 2
            return mpmath.matrix(
                [[mpmath.exp(-((mpmath.mpf(a) - b) ** 2) / scale) for b in B] for a in A]
            )

        inverse = mpmath.matrix(cs.features(pivots).tolist()) ** -1
        assert max(mpmath.eigsy(inverse * gram(pivots, pivots) * inverse.T)[0]) <= 1
        for x in inputs:
            a = mpmath.matrix([cs.features(x).tolist()]) * inverse
            worst = 1 - 2 * (a * gram(pivots, [x]))[0] + (a * gram(pivots, pivots) * a.T)[0]
            assert 0 < mpmath.sqrt(worst) <= cs.residual(x) < 10 * mpmath.sqrt(worst) + 1e-6


def log_density(law, family, z, r):
    chance = law(family.mean(z))
    return (chance.logpmf if hasattr(chance.dist, "pmf") else chance.logpdf)(r).sum()


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    st.sampled_from([name for name in FAMILIES if name != "unknown"]),
    st.sampled_from([2, 5, 9, 17]),
    st.sampled_from([1, 3, 40]),
    st.integers(0, 10**6),
)
def test_the_allowance_covers_the_loss_of_leaving_the_rest_out(name, side, distinct, seed):
    """A lone bump off the points puts as much of f in the residual as can be."""
    family, law = FAMILIES[name]
    rng, points = np.random.default_rng(seed), grid(side, 1)
    places = rng.random((distinct, 1))
    weights = np.linalg.solve(MATERN(points), MATERN(points, places[:1]))
    centres, weights = np.vstack([places[:1], points]), np.append(1, -0.999 * weights)
    weights *= rng.choice([-2, 2]) / np.sqrt(weights @ MATERN(centres) @ weights)
    cs = ag.KernelSet(family, MATERN, points, 2.0, delta=1e-6)
    theta = np.linalg.solve(cs.features(points), MATERN(points, centres) @ weights)
    X = rng.choice(places, 3000)
    z = MATERN(X, centres) @ weights
    r = law(family.mean(z)).rvs(random_state=rng)
    cs.update(X, r)
    lost = log_density(law, family, z, r) - log_density(law, family, cs.features(X) @ theta, r)
    assert lost <= cs.allowance
    assert cs.lower(X[0]) <= z[0] <= cs.upper(X[0])


@pytest.mark.parametrize("name", FAMILIES)
def test_coarse_points_widen_the_band_and_it_still_holds(name):
    family, law = FAMILIES[name]
    rng, inputs = np.random.default_rng(2), np.linspace(0.02, 0.98, 7)[:, None]
    f = random_function(MATERN, 1, 3.0, rng)
    X = rng.random((1500, 1))
    r = law(family.mean(f(X))).rvs(random_state=rng)
    widths = []
    for side in (3, 10, 40):
        cs = ag.KernelSet(family, MATERN, grid(side, 1), 3.0)
        cs.update(X, r)
        lower, upper = cs.lower(inputs), cs.upper(inputs)
        assert (lower <= f(inputs)).all() and (f(inputs) <= upper).all()
        widths.append((upper - lower).mean())
    assert widths[0] > widths[1] > widths[2] and widths[2] < 0.5 * widths[0]


@pytest.mark.parametrize("learner", [lambda cs: cs, ag.Optimistic])
def test_inputs_with_equal_features_are_not_merged(learner):
    """They mirror each other about the one point, and f may differ between them."""
    X, r, allowances = np.tile([0.25, 0.75], 200), np.tile([-1.0, 1.0], 200), []
    for second in (0.75, 0.75 + 1e-9):
        cs = ag.KernelSet(ag.Gaussian(0.1), RBF(3.0), [0.5], 20.0)
        assert cs.features(0.25) == cs.features(0.75)
        learner(cs).update(np.where(X < 0.5, X, second), r)
        allowances.append(cs.allowance)
    assert allowances[0] == pytest.approx(allowances[1], rel=1e-6)


def test_the_allowance_grows_as_a_root_where_inputs_repeat():
    cs, found = ag.KernelSet(ag.Poisson(), RBF(0.2), grid(100, 1), 30.0), []
    for _ in range(2):
        for _ in range(99 if found else 1):
            cs.update(cs.points, np.full(100, 20))
        found.append(cs.allowance)
    assert 5 * found[0] < found[1] < 20 * found[0] and found[1] < 1


def test_answers_do_not_depend_on_batching():
    rng = np.random.default_rng(3)
    X, r = rng.choice(rng.random((30, 1)), 120), rng.random(120) < 0.4
    whole, single = (ag.KernelSet(ag.Bernoulli(), MATERN, grid(12, 1), 3.0) for _ in range(2))
    whole.update(X, r)
    for x, reward in zip(X, r, strict=True):
        single.update(x, reward)
    assert whole.upper(X[:3]).tolist() == [single.upper(x) for x in X[:3]]


def test_a_kernel_that_rounds_badly_gets_a_larger_residual():
    """scikit-learn's pairwise kernel loses digits on inputs far from the origin."""
    points = 300 + grid(80, 1)
    rough = ag.KernelSet(ag.Gaussian(), lambda A, B: rbf_kernel(A, B, 12.5), points, 1.0)
    smooth = ag.KernelSet(ag.Gaussian(), RBF(0.2), points - 300, 1.0)
    inputs = np.linspace(0, 1, 500)
    assert 10 * smooth.residual(inputs).max() < rough.residual(300 + inputs).max() < 1e-3


def test_a_function_beyond_the_bound_empties_the_set():
    cs = ag.KernelSet(ag.Gaussian(0.1), RBF(0.2), grid(20, 1), 1.0)
    cs.update([0.5], 500.0, exposure=100)
    assert cs.is_empty
    with pytest.raises(ag.EmptySetError):
        cs.upper([0.5])
