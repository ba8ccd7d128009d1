"""Policies on a kernel set, and the set among the rest of the library."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import anyglm as ag
import numpy as np
import pytest
from anyglm.baselines import LGPUCB
from reference.kernels import grid, random_function
from scipy.special import expit
from sklearn.gaussian_process.kernels import RBF, Matern

MATERN = Matern(0.2, nu=2.5)
ARMS = grid(15, 1)
F = random_function(MATERN, 1, 3.0, np.random.default_rng(5))
POLICIES = [ag.Optimistic, ag.Sieved, ag.BestArmSearch]


def new_set(points=ARMS, family=None, kernel=MATERN, **options):
    return ag.KernelSet(family or ag.Bernoulli(), kernel, points, 4.0, **options)


class Clicks:
    family = ag.Bernoulli()

    def __init__(self, f=F, fresh=False):
        self.f, self.fresh = f, fresh

    def offer(self, round, rng):
        arms = rng.random((4, 1)) if self.fresh else ARMS
        return arms, expit(self.f(arms))


@pytest.mark.parametrize("points", [ARMS, grid(4, 1)])
def test_choices_follow_the_ends_with_their_residuals(points):
    rng, cs = np.random.default_rng(0), new_set(points, ag.Gaussian(0.1))
    optimist, sieved, dropped = ag.Optimistic(cs), ag.Sieved(cs, alpha=0.8), 0
    for _ in range(30):
        arms = np.vstack([rng.choice(ARMS, 4), rng.uniform(-0.1, 1.1, (3, 1)), points[:4]])
        choice, lower, upper = optimist.select(arms), cs.lower(arms), cs.upper(arms)
        assert choice == np.argmax(upper >= upper.max() - 5e-7)
        kept = upper >= 0.8 * upper.max() + 0.2 * lower.max() - 5e-7
        assert np.isfinite(sieved.scores(arms)).tolist() == kept.tolist()
        assert kept[sieved.select(arms)]
        dropped += (~kept).sum()
        x = rng.choice(points)
        optimist.update(x, F(x[None])[0] + 0.1 * rng.normal())
    assert dropped > 30


def test_an_input_far_from_the_points_is_tried():
    cs = new_set()
    cs.update(ARMS, np.full(15, 600), exposure=1000)
    assert ag.Optimistic(cs).select([0.5, 30.0]) == 1


def test_the_search_names_the_best_arm():
    rng, search = np.random.default_rng(1), ag.BestArmSearch(new_set(), slack=0.1)
    while search.winner(ARMS) is None and search.confidence_set.n < 500:
        x = ARMS[search.select(ARMS)]
        search.update(x, rng.binomial(500, expit(F(x[None])[0])), exposure=500)
    assert F(ARMS)[search.winner(ARMS)] > F(ARMS).max() - 0.1


def test_equal_residuals_do_not_cancel_in_a_difference():
    """Far inputs have the same features, 0, and the same residual."""
    cs = new_set(kernel=RBF(0.2))
    search = ag.BestArmSearch(cs)
    assert cs.upper(50.0, against=60.0) == pytest.approx(8.0)
    assert search.winner([50.0, 60.0], 7.9) is None and search.winner([50.0, 60.0], 8.1) == 0
    assert search.winner([50.0, 50.0]) == 0


@pytest.mark.parametrize("make", POLICIES)
@pytest.mark.parametrize("fresh", [False, True])
def test_a_simulation_is_the_loop_by_hand(make, fresh):
    run = ag.simulate(make(new_set()), Clicks(fresh=fresh), 60, seed=0)
    assert run.covered and run.features.shape == (60, 1)
    by_hand = make(new_set())
    for x, choice, reward in zip(run.features, run.choices, run.rewards, strict=True):
        assert fresh or by_hand.select(ARMS) == choice
        by_hand.update(x, reward)
    assert by_hand.scores(ARMS).tolist() == run.policy.scores(ARMS).tolist()


@pytest.mark.parametrize("seed", range(6))
def test_the_first_miss_is_the_first_round_whose_band_misses(seed):
    def tight():
        return new_set(delta=0.999, prior_scale=0.7)

    def rough(X):
        return F(X) + (seed % 3) * 2.0 * np.cos(14 * np.pi * X[:, 0])

    run = ag.simulate(ag.Exploring(ag.Optimistic(tight()), 0.5), Clicks(rough), 80, seed=seed)
    cs, first = tight(), None
    for played, (x, reward) in enumerate(zip(run.features, run.rewards, strict=True)):
        if ((cs.lower(ARMS) > rough(ARMS)) | (cs.upper(ARMS) < rough(ARMS))).any():
            first = played
            break
        cs.update(x, reward)
    assert run.first_miss == first and (first is None) == run.covered
    assert seed % 3 < 2 or first is not None


def test_a_study_compares_kernel_policies_and_resumes(tmp_path):
    def study():
        policies = {
            "ours": ag.Sieved(new_set()),
            "proven": LGPUCB(ag.Bernoulli(), MATERN, ARMS, 4.0),
            "narrow": LGPUCB(ag.Bernoulli(), MATERN, ARMS, 4.0, beta=0.05),
        }
        return ag.compare(policies, Clicks(), 200, 2, seed=0, n_jobs=2, checkpoint=tmp_path)

    first, again = study(), study()
    assert first.regret["ours"][:, -1].mean() < 0.6 * first.regret["proven"][:, -1].mean()
    assert [first.covered[name].mean() for name in ("ours", "proven", "narrow")] == [1, 1, 0]
    np.testing.assert_equal(dict(again.seconds), dict(first.seconds))


def test_a_linear_bandit_and_a_log_can_be_played():
    class Wrapped:
        def __init__(self):
            policy = ag.Optimistic(new_set())
            self.policy, self.confidence_set = policy, policy.confidence_set

        def select(self, arms):
            return self.policy.select(arms)

        def update(self, x, r):
            self.policy.update(x, r)

    bandit = ag.Bandit(ag.Bernoulli(), [2.0], ARMS)
    native, wrapped = (ag.simulate(p, bandit, 30, seed=0) for p in (Wrapped().policy, Wrapped()))
    assert native.choices.tolist() == wrapped.choices.tolist()
    assert native.covered is wrapped.covered is None

    rng = np.random.default_rng(0)
    actions = rng.integers(15, size=3000)
    means = expit(F(ARMS))
    result = ag.replay(ag.Sieved(new_set()), ARMS[:, 0], actions, rng.random(3000) < means[actions])
    assert result.reward > (means.mean() + means.max()) / 2


@pytest.mark.parametrize("make", [ag.Optimistic, ag.Sieved])
def test_delayed_feedback_spreads_its_pending_decisions(make):
    now, arms, distinct = [0.0], ARMS[:, 0] + 0.01, []
    for counted in (False, True):
        policy = make(new_set())
        policy.update(ARMS, np.full(15, 5), exposure=10)
        feedback = ag.DelayedFeedback(policy, 10, count_pending=counted, clock=lambda: now[0])
        with pytest.raises(ValueError, match="dimension"):
            feedback.issue([0.1, 0.2])
        distinct.append(len({feedback.select(arms).arm for _ in range(40)}))
        now[0] += 10
        assert feedback.release() == 40 and policy.confidence_set.n == 55
    assert distinct[0] == 1 and distinct[1] > 2
    assert ag.DelayedFeedback(new_set(), 10).issue([0.3])


def test_threads_lose_no_row():
    policy = ag.Optimistic(new_set(grid(6, 1)))

    def work(seed):
        rng = np.random.default_rng(seed)
        for _ in range(10):
            arms = rng.random((3, 1))
            policy.update(arms[policy.select(arms)], 1.0)
            policy.confidence_set.update(arms[0], 0.0)
            assert policy.confidence_set.upper(arms[1]) <= 4.000001

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert policy.confidence_set.n == 160


@pytest.mark.parametrize("family", [ag.Gamma(2.0), ag.Gaussian(sigma=None)])
def test_copies_go_on_alike_and_apart(family, tmp_path):
    policy = ag.Sieved(new_set(grid(40, 1), family, RBF(0.2)))
    policy.update([0.1, 0.5, 0.5], [1.0, 2.0, 0.7])
    ag.save(policy, path := tmp_path / "policy.anyglm")
    loaded = ag.load(path, functions={"kernel": RBF(0.2)})
    found = []
    for each in (loaded, copy.deepcopy(policy), pickle.loads(pickle.dumps(policy)), policy):
        each.update([0.5, 0.77], [1.5, 0.2])
        found.append((repr(each), each.confidence_set.n, *each.confidence_set.upper([0.2, 0.5])))
    assert len(set(found)) == 1 and found[0][1] == 5
    with pytest.raises(ag.StorageError, match="supply 'kernel' again"):
        ag.load(path)
    with pytest.raises(ag.StorageError, match="not the one that the features were made with"):
        ag.load(path, functions={"kernel": RBF(0.2001)})


def test_what_needs_a_parameter_space_is_refused():
    policy = ag.Optimistic(new_set())
    for method in (policy.select_from, policy.best_arm):
        with pytest.raises(TypeError, match="KernelSet cannot choose from a Ball or a Box"):
            method(ag.Box([0], [1]))
    with pytest.raises(TypeError, match="KernelSet cannot choose from a Ball or a Box"):
        ag.simulate(policy, ag.Bandit(ag.Bernoulli(), [1.0], ag.Box([0], [1])), 5)
