"""Environments written in Python."""

import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor

import anyglm as ag
import numpy as np
import pytest
from studies.players import FAMILY, SPACE, Drifting, Explorer, assert_same

POLICY = ag.OFUMix(FAMILY, SPACE)
ARMS = np.array([[1.0, 0.0], [0.0, 1.0], [-0.6, 0.6]])


class Fixed:
    def __init__(self, family, means, arms=ARMS):
        self.family, self.means, self.arms = family, means, arms

    def offer(self, round, rng):
        return self.arms, self.means


@pytest.mark.parametrize(
    "family",
    [FAMILY, ag.Gaussian(0.5), ag.Poisson(), ag.Gamma(2.0), ag.NegativeBinomial(2.0)],
    ids=repr,
)
def test_a_bandit_written_by_hand_plays_as_the_built_in_one(family):
    theta, policy = np.array([0.5, 1.0]), ag.OFUMix(family, SPACE)
    environment = Fixed(family, family.mean(ARMS @ theta))
    environment.theta = theta
    ours = ag.simulate(policy, environment, 100, seed=1)
    built_in = ag.simulate(policy, ag.Bandit(family, theta, ARMS), 100, seed=1)
    for name in ("choices", "rewards", "features", "regret", "theta", "covered"):
        np.testing.assert_allclose(getattr(ours, name), getattr(built_in, name), err_msg=name)


def test_drift_shows_as_lost_coverage_and_leaves_the_original_alone():
    moving, still = Drifting(), Drifting(0.0)
    assert ag.simulate(POLICY, moving, 400, seed=0).first_miss > 0
    assert ag.simulate(POLICY, still, 400, seed=0).covered
    assert vars(moving) == {"speed": 0.02}


def test_an_environment_may_pay_its_own_rewards_and_remember_the_choices(tmp_path):
    class Tiring:
        theta = np.zeros(7)  # of its own model

        def reset(self, rng):
            self.left = np.array([1.0, 0.9, 0.2])

        def offer(self, round, rng):
            return ARMS[: 2 + round % 2], self.left[: 2 + round % 2]

        def reward(self, round, arm, rng):
            self.left[arm] /= 2
            return 2 * self.left[arm]

    class First(Explorer):
        def select(self, arms):
            return 0

    run = ag.simulate(First(), Tiring(), 3)
    np.testing.assert_allclose([run.rewards, run.regret], [[1, 0.5, 0.25], [0, 0.4, 1.05]])
    run = ag.simulate(ag.OFUMix(ag.Gaussian(), SPACE), Tiring(), 5)
    ag.save(run, tmp_path / "run")
    for each in (run, pickle.loads(pickle.dumps(run)), ag.load(tmp_path / "run")):
        assert each.covered is None and np.isnan(each.theta).all()
        with pytest.raises(ValueError, match="need a Bandit"):
            each.constants()


def test_workers_and_checkpoints_give_the_same_runs(tmp_path):
    def study(environment, repeats=3, **options):
        policies = {"ours": POLICY, "own": Explorer()}
        return ag.compare(policies, environment, 40, repeats, seed=5, **options)

    serial = study(Drifting())
    run = ag.simulate(POLICY, Drifting(), 40, seed=5, repeat=2)
    assert run.regret.tolist() == serial.regret["ours"][2].tolist()
    assert run.theta.tolist() == serial.theta[2].tolist() != serial.theta[1].tolist()
    assert_same(study(Drifting(), n_jobs=2), serial)
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        first = study(Drifting(), 2, executor=pool, checkpoint=tmp_path)
    resumed = study(Drifting(), checkpoint=tmp_path)
    assert_same(resumed, serial)
    assert resumed.seconds["ours"][:2].tolist() == first.seconds["ours"].tolist()
    with pytest.raises(ValueError, match="differs in its bandit"):
        study(Drifting(0.03), checkpoint=tmp_path)


@pytest.mark.parametrize("wrap", [lambda p: p, lambda p: ag.Exploring(p, 0.1)])
def test_each_action_may_have_its_own_parameter(wrap):
    class Contexts:
        family, theta = FAMILY, np.array([[2.0, 0.0], [-2.0, 1.0], [0.0, -2.0]])

        def offer(self, round, rng):
            context = rng.uniform(-1, 1, 2)
            return np.tile(context, (3, 1)), FAMILY.mean(self.theta @ context)

    class ByHand(ag.PerAction):
        def select(self, arms):
            return super().select(arms)

    native, by_hand = (
        ag.simulate(wrap(kind(ag.SievedMix(FAMILY, SPACE), 3)), Contexts(), 150, seed=0)
        for kind in (ag.PerAction, ByHand)
    )
    assert native.covered is by_hand.covered is True
    assert native.choices.tolist() == by_hand.choices.tolist()
    assert native.regret[-1] - native.regret[74] < 0.7 * native.regret[74]


@pytest.mark.parametrize(
    ("environment", "error", "message"),
    [
        (object(), TypeError, "an object with offer"),
        (Drifting, TypeError, "an object with offer"),
        (Fixed(None, [0.1] * 3), TypeError, "needs a `family`"),
        (Fixed(ag.CustomFamily(np.exp, np.exp, np.exp), [1] * 3), TypeError, "from its mean alone"),
        (Fixed(FAMILY, [0.1] * 2), ValueError, r"means of shape \(2,\)"),
        (Fixed(FAMILY, [], np.zeros((0, 2))), ValueError, "K and d at least 1"),
        (Fixed(FAMILY, [0.1] * 3, np.eye(3)), ValueError, "dimension 2.*dimension 3"),
        (Fixed(FAMILY, [0.1, 1.5, 0]), ValueError, "round 0.*arm 1 has the mean 1.5.*Bernoulli"),
        (Fixed(ag.Poisson(), [0.1, 0, -1]), ValueError, "arm 2 has the mean -1"),
        (Fixed(FAMILY, [np.nan, 0, 0]), ValueError, "arm 0 has the mean nan"),
        (Fixed(FAMILY, [0.1] * 3, ARMS * np.nan), ValueError, "round 0.*arms"),
    ],
)
def test_a_faulty_environment_is_named(environment, error, message):
    with pytest.raises(error, match=message):
        ag.simulate(POLICY, environment, 5)


def test_a_fault_in_a_later_round_fails_that_run():
    class Breaking(Fixed):
        def reward(self, round, arm, rng):
            return np.nan if round == 3 else 1

    with pytest.warns(ag.FailedRunWarning, match="in round 3 the environment's reward"):
        assert len(ag.compare([POLICY], Breaking(None, [1, 1, 1]), 5, 2).failures) == 2
