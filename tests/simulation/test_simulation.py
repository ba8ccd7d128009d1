import copy
import subprocess
import sys
import threading
import warnings

import anyglm as ag
import numpy as np
import pytest
from reference import families
from reference.problems import each, each_family, each_policy, each_space, in_ball

FAMILY, SPACE = ag.Bernoulli(), ag.Ball(2, 6.0)
BANDIT = ag.Bandit(FAMILY, ag.RandomDirection(2, 5.0), ag.RandomArms(10))


class Random:
    def __init__(self):
        self.rng, self.offers = np.random.default_rng(0), []

    def reseed(self, seed):
        self.rng = np.random.default_rng(seed)

    def select(self, arms):
        self.offers.append(arms)
        return self.rng.integers(len(arms))

    def update(self, x, reward):
        pass


class InPython:
    """A built-in policy behind a Python class."""

    def __init__(self, policy):
        self.policy, self.confidence_set = policy, policy.confidence_set

    def select(self, arms):
        return self.policy.select(arms)

    def update(self, x, reward):
        self.policy.update(x, reward)


def assert_same(run, other):
    for name in ("regret", "choices", "features", "rewards", "theta", "first_miss"):
        np.testing.assert_array_equal(getattr(run, name), getattr(other, name))


@each_family
def test_a_run_records_what_was_played_and_its_regret(family):
    arms, theta = in_ball(np.random.default_rng(0), 1000, 3).reshape(200, 5, 3), [1.0, -1.0, 0.5]
    policy = ag.OFUMix(family, ag.Ball(3, 2.0))
    run = ag.simulate(policy, ag.Bandit(family, theta, arms), 200, seed=0)
    means, played = families.twin(family).mean(arms @ theta), (np.arange(200), run.choices)
    np.testing.assert_array_equal(run.features, arms[played])
    np.testing.assert_allclose(run.regret, np.cumsum(means.max(axis=1) - means[played]), atol=1e-12)
    expected = families.loss(family, run.features, run.rewards, theta)
    assert run.policy.confidence_set.loss(theta) == pytest.approx(expected)


def test_every_policy_meets_the_same_parameter_arms_and_noise():
    family = ag.Gaussian()
    bandit = ag.Bandit(family, ag.RandomDirection(2, 5.0), ag.RandomArms(10))
    random = ag.simulate(Random(), bandit, 300, seed=3)
    noise = random.rewards - random.features @ random.theta
    for make_policy in (ag.OFUGLB, ag.OFUGLBe, ag.OFUMix):
        run = ag.simulate(make_policy(family, SPACE), bandit, 300, seed=3)
        np.testing.assert_array_equal(run.theta, random.theta)
        offered = np.array(random.policy.offers)[np.arange(300), run.choices]
        np.testing.assert_array_equal(run.features, offered)
        np.testing.assert_allclose(run.rewards - run.features @ run.theta, noise, atol=1e-12)


def test_a_longer_run_begins_as_the_shorter_one():
    short, long = (ag.simulate(ag.OFUMix(FAMILY, SPACE), BANDIT, T, seed=0) for T in (100, 500))
    np.testing.assert_array_equal(long.regret[:100], short.regret)


def test_a_seed_may_be_an_int_a_numpy_int_or_a_seed_sequence():
    sequence = np.random.SeedSequence(5)
    first, *others = (
        ag.simulate(Random(), BANDIT, 50, seed) for seed in (5, np.uint8(5), sequence, sequence)
    )
    for run in others:
        assert_same(run, first)


def test_repeats_seeds_and_spawned_sequences_never_share_a_stream():
    seeds = [0, 1, 2**32, 2**70, None, None, *np.random.SeedSequence(0).spawn(2)]
    runs = [ag.simulate(Random(), BANDIT, 30, seed, repeat=i) for seed in seeds for i in range(3)]
    arms = np.array([run.policy.offers for run in runs]).reshape(-1, 2)
    assert len(np.unique(arms, axis=0)) == len(arms)
    for name in ("theta", "choices"):
        assert len({getattr(run, name).tobytes() for run in runs}) == len(runs)


@each_policy
def test_it_plays_a_copy_that_keeps_what_the_policy_had_learned(make_policy):
    policy = make_policy(FAMILY, SPACE)
    policy.update(np.eye(2), [1, 0])
    run = ag.simulate(policy, BANDIT, 50, seed=0)
    assert (policy.confidence_set.n, run.policy.confidence_set.n) == (2, 52)
    assert_same(ag.simulate(policy, BANDIT, 50, seed=0), run)


@each_policy
def test_the_native_loop_plays_as_a_python_policy_does(make_policy):
    policy = make_policy(FAMILY, SPACE)
    assert_same(*(ag.simulate(p, BANDIT, 200, seed=0) for p in (policy, InPython(policy))))


def test_a_subclass_that_overrides_select_is_obeyed():
    class Stubborn(ag.OFUGLB):
        def select(self, arms):
            return 3

    assert set(ag.simulate(Stubborn(FAMILY, SPACE), BANDIT, 20, seed=0).choices) == {3}


@each("choice", [10, -1, 0.5, None])
def test_a_choice_that_is_no_arm_is_refused(choice):
    policy = Random()
    policy.select = lambda arms: choice
    with pytest.raises((ValueError, TypeError), match=str(choice)):
        ag.simulate(policy, BANDIT, 5, seed=0)


def test_a_python_policy_cannot_alter_the_arms_or_the_record():
    class Scribbler(Random):
        def select(self, arms):
            choice = super().select(arms)
            arms[:] = 0
            return choice

        def update(self, x, reward):
            x[:] = 0

    assert_same(*(ag.simulate(policy, BANDIT, 20, seed=0) for policy in (Random(), Scribbler())))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"horizon": 0}, "horizon"),
        ({"horizon": 2.5}, "horizon"),
        ({"horizon": 10**15}, "horizon"),
        ({"seed": -1}, "seed"),
        ({"seed": 0.5}, "seed"),
        ({"repeat": -1}, "repeat"),
        ({"policy": ag.OFUGLB}, "policy"),
        ({"policy": ag.OFUGLB(FAMILY, ag.Ball(3, 6.0))}, "dimension"),
        ({"bandit": None}, "bandit"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        ag.simulate(**{"policy": Random(), "bandit": BANDIT, "horizon": 5, **arguments})


def first_miss_by_brute_force(policy, run):
    cs = copy.deepcopy(policy.confidence_set)
    for t, row in enumerate(zip(run.features, run.rewards, strict=True)):
        if not cs.contains(run.theta):
            return t
        cs.update(*row)
    return None if cs.contains(run.theta) else len(run.rewards)


@each_family
@each_space
@each("dim", [2, 4])
@each("make_policy", [ag.OFUGLB, ag.OFUGLBe, ag.OFUMix])
def test_first_miss_is_that_of_a_check_in_every_round(family, make_space, dim, make_policy):
    space = make_space(dim, 1.5)
    if make_policy is ag.OFUMix:
        policy = ag.OFUMix(family, space, delta=0.9, prior_scale=0.4)
    else:  # a radius that shrinks, so that theta is lost late
        policy = make_policy(family, space, squared_radius=lambda n, *_: 100 / (n + 1) ** 1.1)
    bandit = ag.Bandit(family, ag.RandomDirection(dim, 0.5), ag.RandomArms(5))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the confidence set is empty")
        runs = [ag.simulate(policy, bandit, 150, seed) for seed in range(8)]
    assert [run.first_miss for run in runs] == [first_miss_by_brute_force(policy, r) for r in runs]
    if make_policy is not ag.OFUGLBe:  # the ellipsoid is wide at any beta
        assert any(run.first_miss for run in runs)


def test_first_miss_of_an_ellipsoid_under_more_noise_than_it_assumes():
    policy = ag.OFUGLBe(ag.Gaussian(0.2), ag.Ball(2, 2.0))
    bandit = ag.Bandit(ag.Gaussian(1.0), [1.0, 0.0], ag.RandomArms(5))
    runs = [ag.simulate(policy, bandit, 150, seed) for seed in range(20)]
    assert [run.first_miss for run in runs] == [first_miss_by_brute_force(policy, r) for r in runs]
    assert len({run.first_miss for run in runs}) > 5


def test_other_threads_run_during_the_native_loop():
    policy, done = ag.OFUGLB(FAMILY, SPACE), []
    thread = threading.Thread(
        target=lambda: done.append(ag.simulate(policy, BANDIT, 100_000, 0, progress=False))
    )
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # now the thread keeps the GIL unless it gives it up
    try:
        thread.start()
        callers = set()
        while not done:
            frame = sys._current_frames().get(thread.ident)
            callers.add(frame and frame.f_code.co_name)
            thread.join(0.001)
    finally:
        sys.setswitchinterval(interval)
    assert "play" in callers


def test_progress_is_shown_on_request(capsys):
    ag.simulate(Random(), BANDIT, 5, seed=0)
    assert capsys.readouterr().err == ""
    ag.simulate(Random(), BANDIT, 5, seed=0, progress=True)
    assert "100%" in capsys.readouterr().err


ENDLESS = """
import signal, threading, numpy as np, anyglm as ag
signal.signal(signal.SIGINT, signal.default_int_handler)
family, rng = ag.Bernoulli(), np.random.default_rng(0)
policy = ag.OFUGLB(family, ag.Ball(30, 6.0))
bandit = ag.Bandit(family, ag.RandomDirection(30, 5.0), ag.RandomArms(50))
policy.update(rng.normal(size=(20_000, 30)), rng.integers(2, size=20_000))
arms = rng.normal(size=(200_000, 30))
threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
try:
    {work}
except KeyboardInterrupt:
    print("stopped", policy.select(np.outer([0, 1], np.ones(30))))
"""


@each("work", ["ag.simulate(policy, bandit, 10**6, progress=False)", "policy.scores(arms)"])
def test_ctrl_c_stops_hours_of_work_and_leaves_the_policy_usable(work):
    command = [sys.executable, "-c", ENDLESS.format(work=work)]
    process = subprocess.run(command, capture_output=True, text=True, timeout=30)
    assert process.stdout == "stopped 1\n", process.stderr
