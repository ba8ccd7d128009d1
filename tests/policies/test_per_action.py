"""PerAction applies its members' rule across the actions, and shares delta among them."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import anyglm as ag
import numpy as np
import pandas as pd
import pytest
from anyglm import baselines
from reference import families, sieve
from reference.problems import each, each_family, in_ball, on_sphere, optimistic_ellipsoid
from soak.signal_timer import interrupt_timer

BERNOULLI, DISC = ag.Bernoulli(), ag.Ball(2, 3.0)


def sets_of(policy):
    return [member.confidence_set for member in policy.policies]


def counts(policy):
    return [cs.n for cs in sets_of(policy)]


def mixed(actions=3, **options):
    return ag.PerAction(ag.SievedMix(BERNOULLI, DISC, **options), actions)


def play(policy, rounds, seed=0, visit=lambda *_: None):
    """Each action has its own row in odd rounds, and one action joins midway."""
    rng, dim = np.random.default_rng(seed), policy.space.dim
    thetas, choices = 2 * on_sphere(rng, policy.actions + 1, dim), []
    for t in range(rounds):
        if t == rounds // 2:
            policy.add_action()
        contexts = in_ball(rng, policy.actions, dim)
        context = contexts if t % 2 else contexts[0]
        action = policy.select(context)
        contexts = np.broadcast_to(context, contexts.shape)
        reward = families.sample(policy.family, rng, contexts[[action]] @ thetas[action])[0]
        visit(t, contexts, action, reward)
        policy.update(context, reward, action=action)
        choices.append(action)
    return choices


def ends(sets, contexts, side="upper"):
    return np.array([getattr(cs, side)(x) for cs, x in zip(sets, contexts, strict=False)])


@each_family
@each("make", [ag.OFUMix, ag.OFUGLB, ag.OFUGLBe, optimistic_ellipsoid, baselines.EMK])
@each("dim", [2, 6])
def test_optimism_follows_the_solved_scores(family, make, dim):
    policy = ag.PerAction(make(family, ag.Ball(dim, 3.0)), 4)

    def check(t, contexts, action, _):
        if t % 5 == 0:
            members = zip(policy.policies, contexts, strict=True)
            scores = np.array([member.scores([x])[0] for member, x in members])
            assert action == np.argmax(scores >= scores.max() - 5e-7)
            assert policy.scores(contexts).tolist() == scores.tolist()
            assert (np.diff(scores[policy.select_top(contexts, policy.actions)]) < 1e-6).all()

    play(policy, 100, visit=check)


@each_family
@each("dim", [1, 2, 6])
@pytest.mark.parametrize(("alpha", "optimism"), [(0.2, 0.3), (0.9, 0.01)])
def test_the_sieve_follows_the_solved_ends(family, dim, alpha, optimism):
    pattern = ag.SievedMix(family, ag.Ball(dim, 3.0), alpha=alpha, optimism=optimism)
    policy = ag.PerAction(pattern, 4)
    fits = [sieve.fit_for(pattern) for _ in range(5)]

    def check(t, contexts, action, reward):
        if t % 3 == 0:
            high, low = ends(sets_of(policy), contexts), ends(sets_of(policy), contexts, "lower")
            ranks = sieve.indices(fits[: policy.actions], contexts, optimism)
            sieve.check_choice(action, high, low, ranks, pattern)
            scores, top = policy.scores(contexts), policy.select_top(contexts, policy.actions)
            assert scores[action] >= scores.max() - 1e-6
            assert top[0] == action and sorted(top) == list(range(policy.actions))
        fits[action].update(contexts[action], reward)

    play(policy, 150, visit=check)


def test_a_crowd_of_actions():
    rng, policy = np.random.default_rng(0), mixed(200, alpha=1)
    policy.update(in_ball(rng, 900, 2), rng.integers(2, size=900), action=np.arange(900) % 200)
    for x in in_ball(rng, 5, 2):
        scores = np.array([cs.upper(x) for cs in sets_of(policy)])
        assert policy.select(x) == np.argmax(scores >= scores.max() - 5e-7)


def test_the_shares_of_delta_never_pass_it():
    policy = mixed(4, delta=0.2)
    for _ in range(1000):
        policy.add_action()
    deltas = [cs.delta for cs in sets_of(policy)]
    assert deltas[:5] == pytest.approx([0.045] * 4 + [0.004])
    assert 0.1999 < sum(deltas) < 0.2


def test_the_sets_together_keep_their_parameters():
    rng, lost = np.random.default_rng(0), []
    for _ in range(60):
        policy = ag.PerAction(ag.OFUMix(ag.Gaussian(), ag.Ball(1, 2.0), delta=0.6), 5)
        means, missed = rng.uniform(-1, 1, 8), False
        for t in range(150):
            if t % 40 == 39:
                policy.add_action()
            k = policy.select([1.0])
            policy.update([1.0], rng.normal(means[k]), action=k)
            missed = missed or not policy.policies[k].confidence_set.contains(means[[k]])
            if missed:
                break
        lost.append(missed)
    assert 0.05 < np.mean(lost) <= 0.6


@each("make", [baselines.OFUL, baselines.Thompson, baselines.Greedy, baselines.ECOLog])
def test_rivals_for_each_action(make):
    policy = ag.PerAction(make(BERNOULLI, DISC), 3)

    def check(t, contexts, action, _):
        scores = [m.scores([x])[0] for m, x in zip(policy.policies, contexts, strict=True)]
        assert policy.scores(contexts).tolist() == scores
        assert policy.select(contexts) == np.argmax(scores)

    play(policy, 40, visit=check)


def test_each_action_has_its_own_random_stream():
    def choices(seed):
        policy = ag.PerAction(baselines.Thompson(BERNOULLI, DISC, seed=seed), 3)
        policy.add_action()
        return [policy.select([1.0, 0.0]) for _ in range(400)]

    assert choices(1) == choices(1) != choices(2)
    assert np.bincount(choices(1)).min() > 70


@each("make", [ag.SievedMix, ag.OFUGLB, baselines.Thompson, baselines.OFUL])
def test_copies_go_on_alike(make, tmp_path):
    policy = ag.PerAction(make(BERNOULLI, DISC), 3)
    play(policy, 40)
    ag.save(policy, tmp_path / "policy")
    twins = [
        copy.deepcopy(policy),
        pickle.loads(pickle.dumps(policy)),
        ag.load(tmp_path / "policy"),
    ]
    expected = play(policy, 40, seed=1)
    for twin in twins:
        assert play(twin, 40, seed=1) == expected
        assert repr(twin.policies) == repr(policy.policies)


@each("space", [DISC, ag.Unbounded(2)])
def test_a_batch_is_its_rows(space):
    rng = np.random.default_rng(0)
    batch, single = (ag.PerAction(ag.SievedMix(BERNOULLI, space), 3) for _ in range(2))
    X, w, taken = in_ball(rng, 50, 2), rng.integers(0, 4, 50), rng.integers(3, size=50)
    r = rng.binomial(w, 0.4)
    batch.update(X, r, exposure=w, action=pd.Series(taken))
    for i in range(50):
        single.update(X[i], r[i], exposure=w[i], action=taken[i])
    assert counts(batch) == counts(single)
    assert batch.scores([0.3, 0.4]).tolist() == single.scores([0.3, 0.4]).tolist()


def test_columns_are_matched_by_name_for_every_action():
    policy = mixed()
    policy.update(pd.DataFrame({"a": [1.0], "b": [0.0]}), [90], exposure=100, action=0)
    for each_policy in (policy, pickle.loads(pickle.dumps(policy))):
        new, swapped = each_policy.add_action(), pd.Series({"b": 0.0, "a": 1.0})
        each_policy.update(swapped, 90, exposure=100, action=new)
        assert sets_of(each_policy)[new].lower(swapped) > 0 and sets_of(each_policy)[new].mle[0] > 1
        assert each_policy.scores(swapped).tolist() == each_policy.scores([1, 0]).tolist()


@pytest.mark.parametrize(
    ("x", "r", "action", "error", "message"),
    [
        ([1, 0], 1, None, ValueError, "needs the action"),
        ([1, 0], 1, 3, ValueError, "action is 3 in row 0"),
        ([1, 0], 1, -1, ValueError, "action is -1"),
        ([1, 0], 1, 10**30, ValueError, "action is"),
        ([1, 0], 1, True, TypeError, "index"),
        ([1, 0], 1, "a", TypeError, "action"),
        (np.eye(2), [1, 1], [0, 0.5], ValueError, "action is 0.5 in row 1"),
        (np.eye(2), [1, 1], [0, np.nan], ValueError, "row 1"),
        (np.eye(2), [1, 1], [0, 7], ValueError, "action is 7 in row 1"),
        (np.eye(2), [1, 1], [0, 1, 2], ValueError, "lengths differ"),
        (np.eye(2), [1, 7], [0, 1], ValueError, "r is 7 in row 1"),
        ([[1, 0], [0, 2]], [1, 1], [0, 1], ValueError, "row 1"),  # too long for "paper"
    ],
)
def test_bad_rows_change_nothing(x, r, action, error, message):
    policy = ag.PerAction(ag.OFUGLB(BERNOULLI, DISC, lipschitz="paper"), 3)
    with pytest.raises(error, match=message):
        policy.update(x, r, action=action)
    assert counts(policy) == [0, 0, 0]


def test_bad_contexts_and_patterns():
    class Own(ag.OFUMix):
        def select(self, arms):
            return 0

    used = ag.OFUMix(BERNOULLI, DISC)
    used.update([1, 0], 1)
    for call, error, message in [
        (lambda: mixed().select(np.eye(2)), ValueError, r"3 actions.*\(3, 2\), got \(2, 2\)"),
        (lambda: mixed().select([1, 2, 3]), ValueError, "context"),
        (lambda: mixed().select([1, np.nan]), ValueError, "context"),
        (lambda: mixed().select_top([1, 0], 4), ValueError, "k must"),
        (lambda: mixed(0), ValueError, "actions must lie"),
        (lambda: mixed(10**9), ValueError, "actions must lie"),
        (lambda: ag.PerAction(used, 2), ValueError, "already learned"),
        (lambda: ag.PerAction(used.confidence_set, 2), TypeError, "built-in policy"),
        (lambda: ag.PerAction(mixed(), 2), TypeError, "PerAction"),
        (lambda: ag.PerAction(ag.BestArmSearch(mixed()), 2), TypeError, "BestArmSearch"),
        (lambda: ag.PerAction(Own(BERNOULLI, DISC), 2), TypeError, "its own select"),
    ]:
        with pytest.raises(error, match=message):
            call()


@each("make", [ag.OFUMix, ag.SievedMix])
def test_an_empty_set_warns_and_counts_as_its_estimate(make):
    policy = ag.PerAction(make(ag.Gaussian(), ag.Ball(1, 1.0)), 2)
    policy.update([[1.0], [1.0]], [0, 5000], exposure=1000, action=[0, 1])
    with pytest.warns(ag.GuaranteeWarning, match="empty"):
        assert policy.select([1.0]) == 1
    assert policy.select([-1.0]) == 0


def test_ctrl_c_leaves_all_of_a_batch_or_none():
    rng, policy = np.random.default_rng(0), ag.PerAction(baselines.EMK(BERNOULLI, DISC), 4)
    X, r, taken = in_ball(rng, 2000, 2), rng.integers(2, size=2000), np.arange(2000) % 4
    for seconds in np.linspace(0.001, 0.03, 8):
        with interrupt_timer() as arm, pytest.raises(KeyboardInterrupt):
            arm(seconds)
            while True:
                policy.update(X, r, action=taken)
        assert len(set(counts(policy))) == 1


def test_threads_lose_no_row():
    policy = mixed()

    def work(seed):
        rng = np.random.default_rng(seed)
        policy.add_action()
        for x in in_ball(rng, 60, 2):
            policy.update(x, rng.integers(2), action=policy.select(x))
            policy.policies[0].confidence_set.upper(x)
        policy.update(np.eye(2), [0, 1], action=[0, 1])
        return copy.deepcopy(policy).actions

    with ThreadPoolExecutor(8) as pool:
        assert max(pool.map(work, range(8))) == 11
    assert sum(counts(policy)) == 8 * 62


def test_without_a_bound_units_and_origins_change_no_choice():
    rng = np.random.default_rng(0)
    X = np.column_stack([np.ones(400), rng.normal(size=(400, 3))])
    labels, runs = (X[:, 1:] + 0.3 * rng.normal(size=(400, 3))).argmax(axis=1), []
    for rows in (X, (X + [0, 50, 2000, 0]) * [1, 1e-6, 1, 1e6]):
        policy = ag.PerAction(ag.SievedMix(BERNOULLI, ag.Unbounded(4)), 3)
        runs.append(ag.simulate(policy, ag.LabelledData(rows, labels), 400, seed=0))
    assert runs[0].rewards.mean() > 0.7
    assert (runs[0].choices == runs[1].choices).mean() > 0.97
    twin = pickle.loads(pickle.dumps(runs[1].policy))
    for policy in (runs[1].policy, twin):
        policy.update(rows[:200], labels[:200] == 0, action=0)
    assert twin.scores(rows[0]).tolist() == runs[1].policy.scores(rows[0]).tolist()


def test_a_new_best_action_is_not_starved():
    rng, rates = np.random.default_rng(0), [0.01, 0.02, 0.03, 0.06]
    policy = ag.PerAction(ag.SievedMix(BERNOULLI, ag.Ball(1, 6.0)), 3)
    policy.update([[1.0]] * 3, [100, 200, 300], exposure=10_000, action=[0, 1, 2])
    policy.update([1.0], 0, exposure=40, action=policy.add_action())
    for _ in range(1000):
        action = policy.select([1.0])
        policy.update([1.0], rng.random() < rates[action], action=action)
    assert counts(policy)[3] > 700
