"""BestArmSearch stops exactly when its rule says, soon, and seldom wrongly."""

import pickle

import anyglm as ag
import numpy as np
import pytest
from reference import families
from reference.problems import each, each_family, each_set, fed, in_ball, rows, threshold
from scipy import optimize

BERNOULLI, GAUSSIAN = ag.Bernoulli(), ag.Gaussian()


def close_arms(angle, dim):
    return np.vstack([np.eye(dim), np.r_[np.cos(angle), np.sin(angle), np.zeros(dim - 2)]])


def samples(search, arms, means, pick=None, slack=None, batch=10, most=3000):
    """The samples until there is a winner, and the winner, when each reward is its mean."""
    for t in range(most):
        if (found := search.winner(arms, slack)) is not None:
            return t * batch, found
        k = search.select(arms) if pick is None else pick(t)
        action = {"action": k} if search.actions else {}
        search.update(arms[k], batch * means[k], exposure=batch, **action)
    pytest.fail("the search did not stop")


@each_family
@each_set
@each("dim", [2, 6])
def test_the_winner_is_that_of_the_solved_ends(family, make_set, dim):
    rng = np.random.default_rng(dim)
    cs = fed(make_set(family, ag.Ball(dim, 3.0)), *rows(family, rng, 300, dim, norm=2.0)[:2])
    search = ag.BestArmSearch(cs)
    for _ in range(5):
        arms = in_ball(rng, 6, dim)
        leader = (arms @ cs.mle).argmax()
        excess = cs.upper(np.delete(arms, leader, axis=0) - arms[leader]).max()
        assert search.winner(arms, max(0, excess + 1e-5)) == leader
        assert excess < 1e-5 or search.winner(arms, excess - 1e-5) is None


def test_it_plays_the_arm_that_separates_the_two_best():
    arms, theta = close_arms(0.2, 5), np.r_[2.0, np.zeros(4)]
    found = [
        samples(
            ag.BestArmSearch(ag.MixtureSet(GAUSSIAN, ag.Ball(5, 3.0))), arms, arms @ theta, pick
        )
        for pick in (None, lambda t: t % 6)
    ]
    assert found[0][1] == found[1][1] == 0 and found[0][0] < 0.35 * found[1][0]


def test_wrong_winners_are_rare_and_a_run_records_its_stop():
    arms, wrong, stops = np.array([[1.0], [-1.0]]), 0, []
    search = ag.BestArmSearch(ag.MixtureSet(GAUSSIAN, ag.Ball(1, 2.0), delta=0.6))
    for repeat in range(100):
        run = ag.simulate(search, ag.Bandit(GAUSSIAN, [0.1], arms), 300, seed=0, repeat=repeat)
        if (stop := run.policy.stopped_at) is not None:
            stops.append(stop)
            wrong += run.choices[stop] != 0
            before = pickle.loads(pickle.dumps(search))
            before.update(run.features[: stop - 1], run.rewards[: stop - 1])
            assert before.winner(arms) is None
    assert search.stopped_at is None and len(stops) > 30 and 0 < wrong < 30


@each("slack", [{"slack": 0.3}, {}])
def test_tied_arms_do_not_starve_a_third(slack):
    search = ag.BestArmSearch(ag.MixtureSet(GAUSSIAN, ag.Ball(3, 3.0)), **slack)
    assert samples(search, np.eye(3), [1, 1, 0.5], slack=0.3)[1] in (0, 1)
    assert search.winner(np.eye(3), 0) is None


def test_one_arm_copies_and_rare_clicks():
    search = ag.BestArmSearch(ag.MixtureSet(BERNOULLI, ag.Ball(2, 9.0)))
    assert search.winner([[1, 0]]) == search.winner([[1, 0], [1, 0]]) == 0
    arms = np.array([[1.0, 0], [0, 1], [0, 1]])
    search.update(arms[1], 0, exposure=100)
    assert samples(search, arms, [0.01, 0.02, 0.02], batch=100)[1] == 1
    assert search.select(arms) == 1 and search.scores(arms).tolist() == [0, 1, 0]


def test_an_empty_set_names_no_winner():
    search = ag.BestArmSearch(ag.MixtureSet(GAUSSIAN, ag.Ball(2, 1.0)))
    search.update(np.eye(2), [0, 5000], exposure=1000)
    with pytest.raises(ag.EmptySetError):
        search.winner(np.eye(2))
    assert search.select(np.eye(2)) in (0, 1) and search.stopped_at is None


def pair_excess(behind, ahead, contexts, delta):
    """The largest difference under the product of two martingales, by SciPy."""
    level = sum(threshold(cs) + np.log(cs.delta) for cs in (behind, ahead)) - np.log(delta)
    dim, radius = behind.space.dim, behind.space.radius

    def room(v):
        a, b = v[:dim], v[dim:]
        return [level - behind.loss(a) - ahead.loss(b), radius**2 - a @ a, radius**2 - b @ b]

    gain = np.r_[contexts[0], -contexts[1]]
    best = optimize.minimize(
        lambda v: -gain @ v,
        np.r_[behind.mle, ahead.mle],
        method="SLSQP",
        constraints={"type": "ineq", "fun": room},
        options={"ftol": 1e-9},
    )
    return -best.fun


@each_family
@each("make", [ag.SievedMix, ag.OFUGLB])
@each("dim", [1, 3])
@each("first", [1, 2])
def test_the_pair_test_against_scipy(family, make, dim, first):
    rng = np.random.default_rng(dim)
    policy = ag.PerAction(make(family, ag.Ball(dim, 2.0)), first)
    if first == 1:
        policy.add_action()
    theta = np.full(dim, 0.5)
    for action, count in enumerate([40, 400]):
        X = in_ball(rng, count, dim)
        policy.update(X, families.sample(family, rng, X @ theta), action=action)
    sets = [member.confidence_set for member in policy.policies]
    for contexts in in_ball(rng, 8, dim).reshape(4, 2, dim):
        order = np.argsort([x @ cs.mle for x, cs in zip(contexts, sets, strict=True)])
        behind, ahead = (sets[k] for k in order)
        budget = 0.045 if order[0] < first else behind.delta
        delta = budget * ahead.delta / (0.05 - behind.delta)
        excess = pair_excess(behind, ahead, contexts[order], delta)
        search = ag.BestArmSearch(policy)
        assert search.winner(contexts, max(0, excess + 1e-3)) == order[1]
        assert excess < 1e-5 or search.winner(contexts, excess - 1e-5) is None


def test_other_sets_are_compared_by_their_own_ends():
    policy = ag.PerAction(ag.OFUGLBe(GAUSSIAN, ag.Ball(1, 2.0)), 2)
    policy.update([[1.0], [1.0]], [0, 30], exposure=100, action=[0, 1])
    behind, ahead = (member.confidence_set for member in policy.policies)
    excess, search = behind.upper([1]) - ahead.lower([1]), ag.BestArmSearch(policy)
    assert search.winner([1], excess + 1e-9) == 1 and search.winner([1], excess - 1e-9) is None


def test_a_search_across_actions_beats_turns_and_takes_new_actions():
    def search():
        return ag.BestArmSearch(ag.PerAction(ag.SievedMix(BERNOULLI, ag.Ball(1, 3.0)), 8))

    means, ones, adaptive = [0.2] * 6 + [0.4, 0.5], np.ones((8, 1)), search()
    cost, found = samples(adaptive, ones, means, batch=20)
    assert found == 7 and cost < samples(search(), ones, means, lambda t: t % 8, batch=20)[0] / 2
    twin, policy = pickle.loads(pickle.dumps([adaptive, adaptive.per_action]))
    assert twin.winner([1]) == 7 and policy.add_action() == 8
    assert twin.winner([1]) is None and twin.select([1]) == 8


def test_refusals():
    space = ag.Ball(2, 3.0)
    search = ag.BestArmSearch(ag.MixtureSet(BERNOULLI, space))
    across = ag.BestArmSearch(ag.PerAction(ag.OFUMix(BERNOULLI, space), 3))
    rivals = ag.PerAction(ag.baselines.Thompson(BERNOULLI, space), 2)
    for call, error, message in [
        (lambda: search.winner(np.eye(2), -1), ValueError, "slack"),
        (lambda: search.winner(np.eye(3)), ValueError, "arms"),
        (lambda: search.update([1, 0], 1, action=0), TypeError, "no action"),
        (lambda: across.update([1, 0], 1), ValueError, "needs the action"),
        (lambda: across.winner(np.eye(2)), ValueError, "3 actions"),
        (lambda: ag.BestArmSearch(search.confidence_set, slack=np.nan), ValueError, "slack"),
        (lambda: ag.BestArmSearch(ag.OFUMix(BERNOULLI, space)), TypeError, "its confidence_set"),
        (lambda: ag.BestArmSearch(rivals), TypeError, "Thompson has none"),
    ]:
        with pytest.raises(error, match=message):
            call()


@pytest.mark.parametrize("make_set", [ag.MixtureSet, ag.LikelihoodRatioSet])
@pytest.mark.parametrize(("radius", "outcomes"), [(4.0, {1, "too small"}), (4.603, {1})])
def test_too_small_a_space_names_no_wrong_arm(make_set, radius, outcomes):
    """The true parameter has a norm of 4.603, so the second ball has it on its boundary."""
    arms, rates = np.array([[1.0, 0.0], [1.0, 1.0]]), [0.01, 0.013]
    for seed in range(6):
        rng = np.random.default_rng(seed)
        search = ag.BestArmSearch(make_set(ag.Bernoulli(), ag.Ball(2, radius)))
        try:
            while (found := search.winner(arms)) is None and search.confidence_set.n < 3000:
                arm = search.select(arms)
                search.update(arms[arm], rng.binomial(300, rates[arm]), exposure=300)
        except ag.EmptySetError as error:
            found = "too small" if "too small" in str(error) else None
        assert found in outcomes


@pytest.mark.parametrize("per_action", [False, True])
def test_a_search_needs_no_bound(per_action):
    rng, rates = np.random.default_rng(0), [0.0, 0.3, 0.2]
    arms = np.ones((3, 1)) if per_action else np.diag([1e-5, 1.0, 1e5])
    learner = ag.MixtureSet(ag.Bernoulli(), ag.Unbounded(arms.shape[1]))
    search = ag.BestArmSearch(ag.PerAction(ag.Sieved(learner), 3) if per_action else learner)
    for _ in range(300):
        arm = search.select(arms)
        action = {"action": arm} if per_action else {}
        search.update(arms[arm], rng.binomial(20, rates[arm]), exposure=20, **action)
    assert search.winner(arms) == 1 and search.stopped_at < 200


def test_a_column_that_has_not_varied_yet_is_explored():
    """The two extreme prices, which come first, have the same square."""
    rng, prices = np.random.default_rng(0), np.linspace(-1, 1, 6)
    arms = np.column_stack([np.ones(6), prices, prices**2])
    search = ag.BestArmSearch(ag.MixtureSet(ag.Bernoulli(), ag.Unbounded(3)), slack=0.05)
    for _ in range(300):
        arm = arms[search.select(arms)]
        rate = search.family.mean(arm @ [-0.5, 0.7, -1.5])
        search.update(arm, rng.binomial(50, rate), exposure=50)
    assert search.winner(arms) == 3
