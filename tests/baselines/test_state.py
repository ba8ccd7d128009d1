"""A rival's answers depend on its rows and its seed, and not on batching, questions or pickling."""

import copy
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import anyglm as ag
import numpy as np
import pytest
from anyglm import baselines
from baselines.lineup import BERNOULLI, RIVALS, each_pairing, each_rival, same_state
from reference import families
from reference.problems import box, each, fed, in_ball, polytope, rows
from scipy.optimize import brentq
from soak.signal_timer import interrupt_timer

# These choose from a Newton step and its error bound when they can.
ESTIMATING = (
    baselines.Thompson,
    baselines.EVILL,
    baselines.GLMUCB,
    baselines.LogisticUCB1,
    baselines.Greedy,
)

each_randomised = each_rival(lambda rival: "seed" in rival.options)


def play(policy, rng, rounds, theta):
    choices = []
    for _ in range(rounds):
        arms = in_ball(rng, 8, len(theta))
        choices.append(policy.select(arms))
        x = arms[choices[-1]]
        policy.update(x, families.sample(policy.family, rng, x @ theta))
    return choices


def assert_select_is_the_argmax(policy, rounds):
    """`select` leans on caches, and `scores` solves from scratch. A copy keeps the two apart."""
    rng, dim = np.random.default_rng(0), policy.space.dim
    witness, theta = copy.deepcopy(policy), np.full(dim, 0.5 * policy.space.radius / np.sqrt(dim))
    for round_ in range(rounds):
        arms = in_ball(rng, 6, dim)
        if round_ % 2:  # near ties
            arms = 0.9 * arms[0] + 10 ** rng.uniform(-5, -1) * arms
        scores, choice = witness.scores(arms), policy.select(arms)
        assert scores[choice] >= scores.max() - 1e-6
        assert witness.select(arms) == choice
        reward = families.sample(policy.family, rng, arms[choice] @ theta)
        policy.update(arms[choice], reward), witness.update(arms[choice], reward)


@each_pairing()
@each("dim", [2, 5])
def test_select_is_the_argmax_of_scores(rival, family, dim):
    assert_select_is_the_argmax(rival(family, ag.Ball(dim, 3.0)), 120)


@each_pairing(lambda rival, family: not rival.ball_only and family == BERNOULLI)
@each("make_space", [box, polytope])
def test_other_spaces(rival, family, make_space):
    assert_select_is_the_argmax(rival(family, make_space(3, 3.0)), 40)


def close_call(policy, arms, lead):
    """Two arms far apart, of which the second scores `lead` more."""
    low, middle, high = arms[np.argsort(policy.scores(arms))]

    def excess(share):
        return np.diff(policy.scores([middle, low + share * (high - low)]))[0] - lead

    if not excess(0) < 0 < excess(1):
        return np.array([low, high] if lead > 0 else [high, low])
    return np.array([middle, low + brentq(excess, 0, 1, xtol=1e-12) * (high - low)])


@each_pairing(lambda rival, _: rival.kind in ESTIMATING)
@each("rows_before", [0, 1000])
def test_an_estimate_never_decides_a_close_call_wrongly(rival, family, rows_before):
    rng = np.random.default_rng(1)
    X, r, _ = rows(family, rng, rows_before + 600, 2, 2.0)
    policy = fed(rival(family, ag.Ball(2, 3.0)), X[:rows_before], r[:rows_before])
    witness = copy.deepcopy(policy)
    for start in range(rows_before, len(r), 4):
        for learner in (policy, witness):
            learner.update(X[start : start + 4], r[start : start + 4])
        lead = rng.choice([-1, 1]) * 10 ** rng.uniform(-5.5, -1.5)
        arms = close_call(witness, in_ball(rng, 3, 2), lead)
        assert policy.select(arms) == witness.select(arms) == (lead > 0)


@each_pairing()
def test_a_pickled_copy_goes_on_bit_for_bit(rival, family):
    theta, policy = np.array([2.0, -1.0]), rival(family, ag.Ball(2, 4.0))
    for seed, rounds in enumerate([0, 150, 150]):
        resumed = pickle.loads(pickle.dumps(policy))
        assert type(resumed) is rival.kind and repr(resumed) == repr(policy)
        a, b = (play(p, np.random.default_rng(seed), rounds + 1, theta) for p in (policy, resumed))
        assert a == b and same_state(policy, resumed)
        assert policy.scores(np.eye(2)).tolist() == resumed.scores(np.eye(2)).tolist()


@each_rival()
def test_a_saved_file_goes_on_bit_for_bit(rival, tmp_path):
    theta, policy = np.array([2.0, -1.0]), rival(BERNOULLI, ag.Ball(2, 4.0))
    play(policy, np.random.default_rng(0), 100, theta)
    ag.save(policy, tmp_path / "policy")
    loaded = ag.load(tmp_path / "policy")
    a, b = (play(p, np.random.default_rng(1), 50, theta) for p in (policy, loaded))
    assert type(loaded) is rival.kind and a == b and same_state(policy, loaded)


def test_a_new_process_goes_on_bit_for_bit():
    bandit = ag.Bandit(BERNOULLI, [2.0, -1.0], ag.RandomArms(5))
    policies = [ag.simulate(r(BERNOULLI, ag.Ball(2, 4.0)), bandit, 300, 0).policy for r in RIVALS]
    program = (
        "import anyglm as ag, pickle, sys; policies, bandit = pickle.load(sys.stdin.buffer); "
        "pickle.dump([ag.simulate(p, bandit, 300, 1).policy for p in policies], sys.stdout.buffer)"
    )
    given = pickle.dumps((policies, bandit))
    done = subprocess.run(
        [sys.executable, "-c", program], input=given, capture_output=True, check=True
    )
    for policy, resumed in zip(policies, pickle.loads(done.stdout), strict=True):
        assert same_state(ag.simulate(policy, bandit, 300, 1).policy, resumed)


@each_pairing()
def test_batches_and_questions_change_nothing(rival, family):
    X, r, _ = rows(family, np.random.default_rng(0), 200, 3, 2.0)
    X[100:] = X[:4].repeat(25, axis=0)  # so that stored rows merge
    r[100:] = r[:4].repeat(25)
    whole, asked = fed(rival(family, ag.Ball(3, 4.0)), X, r), rival(family, ag.Ball(3, 4.0))
    for i in range(len(r)):
        asked.update(X[i], r[i])
        if i % 7 == 0:
            asked.scores(X[:3])
    assert same_state(whole, asked)
    assert whole.scores(X[:5]).tolist() == asked.scores(X[:5]).tolist()


@each_rival()
def test_select_top_follows_the_scores(rival):
    rng = np.random.default_rng(0)
    X, r, _ = rows(BERNOULLI, rng, 100, 3, 2.0)
    policy, arms = fed(rival(BERNOULLI, ag.Ball(3, 4.0)), X, r), in_ball(rng, 12, 3)
    expected = np.argsort(-policy.scores(arms))[:5]
    assert policy.select_top(arms, 5).tolist() == expected.tolist()


@each_randomised
def test_seeds(rival):
    def draws(policy):
        return [policy.select(np.eye(4)) for _ in range(30)]

    def seeded(seed):
        return rival(BERNOULLI, ag.Ball(4, 2.0), seed=seed)

    expected = draws(seeded(5))
    assert len(set(expected)) == 4  # each choice has a draw of its own
    assert draws(seeded(np.int32(5))) == draws(seeded(np.random.SeedSequence(5))) == expected
    assert draws(seeded(6)) != expected and draws(seeded(None)) != draws(seeded(None))
    policy = seeded(None)
    policy.reseed(5)
    assert policy.select_top(np.eye(4), 2)[0] == expected[0] and draws(policy)[:-1] == expected[1:]
    with pytest.raises(TypeError, match="seed"):
        seeded(0.5)


@each_randomised
def test_a_simulation_reseeds_its_copy(rival):
    def choices(seed, repeat):
        policy = rival(BERNOULLI, ag.Ball(2, 2.0), seed=seed)
        bandit = ag.Bandit(BERNOULLI, [0.0, 0.0], np.eye(2))
        return ag.simulate(policy, bandit, 60, seed=0, repeat=repeat).choices.tolist()

    assert choices(1, 0) == choices(None, 0) != choices(1, 1)


@each_rival()
def test_eight_threads_lose_no_row(rival):
    policy, alone = (rival(BERNOULLI, ag.Ball(2, 3.0)) for _ in range(2))
    arms = np.array([[0.6, 0.8], [1.0, 0.0]])

    def work(target):
        for _ in range(40):
            target.select(arms)
            target.update(arms[0], 0.75)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, [policy] * 8))
    for _ in range(8):
        work(alone)
    assert same_state(policy, alone)


@each_rival(lambda rival: rival.kind in (baselines.ECOLog, baselines.EMK, baselines.RSGLinCB))
def test_an_interrupt_leaves_all_the_rows_or_none(rival):
    X, r, _ = rows(BERNOULLI, np.random.default_rng(0), 1000, 30, 2.0)
    policy, fresh = (rival(BERNOULLI, ag.Ball(30, 3.0)) for _ in range(2))
    batches = 0
    with interrupt_timer() as arm, pytest.raises(KeyboardInterrupt):
        arm(0.01)
        while True:
            batches += 1
            policy.update(X, r)
            policy.scores(X[:1])
    for _ in range(batches - 1):
        fresh.update(X, r)
    assert same_state(policy, fresh) or same_state(policy, fed(fresh, X, r))


@each_rival()
def test_a_damaged_state_is_refused(rival):
    X, r, _ = rows(BERNOULLI, np.random.default_rng(0), 20, 2)
    policy = fed(rival(BERNOULLI, ag.Ball(2, 3.0)), X, r)
    holder = getattr(policy, "confidence_set", policy)
    state = holder.__getstate__()
    for name in state["learned"]:
        learned = {k: v for k, v in state["learned"].items() if k != name}
        with pytest.raises(ValueError, match="damaged"):
            copy.copy(holder).__setstate__({**state, "learned": learned})
