"""A policy written in Python is one of the core's, and what it returns is checked."""

import anyglm as ag
import numpy as np
import pytest
from anyglm._base.adapter import native_of


class Own:
    def __init__(self, choice=1):
        self.choice, self.calls = choice, []

    def select(self, arms):
        return self.choice

    def update(self, x, reward, **options):
        self.calls.append((x.shape, np.shape(reward), list(options)))


def test_only_a_policy_with_python_code_is_adapted():
    class Subclass(ag.OFUMix):
        def select(self, arms):
            return 1

    plain, own = (make(ag.Bernoulli(), ag.Ball(2, 3.0)) for make in (ag.OFUMix, Subclass))
    assert native_of(plain) is plain._native
    assert (native_of(plain).select(np.eye(2)), native_of(own, 2).select(np.eye(2))) == (0, 1)


def test_rows_arrive_in_one_call_with_only_the_options_that_they_need():
    native = native_of(policy := Own(), 2)
    native.update(np.ones(2), np.ones(1), None)
    native.update(np.eye(2), np.ones(2), np.full(2, 3.0))
    assert policy.calls == [((2,), (), []), ((2, 2), (2,), ["exposure"])]


@pytest.mark.parametrize(("choice", "error"), [(2, ValueError), (-1, ValueError), (0.5, TypeError)])
def test_a_choice_that_is_no_arm_is_refused(choice, error):
    with pytest.raises(error, match="the policy"):
        native_of(Own(choice), 2).select(np.eye(2))


@pytest.mark.parametrize("theta", [[1.0, 0.5], [2.9, 0.0]])
def test_the_coverage_of_a_user_s_set_is_followed_without_a_pass(theta, monkeypatch):
    class Shows:
        def __init__(self, inner):
            self.inner, self.confidence_set = inner, inner.confidence_set

        def select(self, arms):
            return self.inner.select(arms)

        def update(self, x, reward):
            self.inner.update(x, reward)

    monkeypatch.setattr(ag.MixtureSet, "contains", None)  # it costs a pass over the rows
    policy = ag.OFUMix(ag.Gaussian(0.6), ag.Ball(2, 3.0), delta=0.9)
    bandit = ag.Bandit(ag.Gaussian(), theta, ag.RandomArms(3))
    own, built_in = (ag.simulate(each, bandit, 200, seed=0) for each in (Shows(policy), policy))
    assert own.first_miss == built_in.first_miss and own.covered is built_in.covered is not None
