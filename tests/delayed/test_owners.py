"""A user's object that holds one of ours, to which it has given itself or one of its methods."""

import gc
import weakref

import anyglm as ag
import numpy as np
import pytest

FAMILY, SPACE, ARMS = ag.Bernoulli(), ag.Ball(2, 3.0), np.eye(2)


class Owner:
    def __init__(self, make):
        self.rows = 0
        self.held = make(self)

    def select(self, arms):
        return 0

    def update(self, x, reward):
        self.rows += 1

    def now(self):
        return self.rows

    def radius(self, *_):
        return 5.0

    def exp(self, z):
        return np.exp(z)

    def kernel(self, a, b):
        return a @ b.T


@pytest.mark.parametrize(
    "make",
    [
        lambda owner: ag.DelayedFeedback(owner, 60),
        lambda owner: ag.Exploring(owner, 0.1),
        lambda owner: ag.DelayedFeedback(ag.Exploring(owner, 0.1), 60, clock=owner.now),
        lambda owner: ag.OFUGLB(FAMILY, SPACE, squared_radius=owner.radius),
        lambda owner: ag.OFUGLB(ag.CustomFamily(owner.exp, owner.exp, owner.exp), SPACE),
        lambda owner: ag.Optimistic(ag.KernelSet(FAMILY, owner.kernel, ARMS, 3.0)),
    ],
)
def test_the_owner_lives_as_long_as_what_it_holds_and_no_longer(make):
    owner = Owner(make)
    held, alive = owner.held, weakref.ref(owner)
    del owner
    gc.collect()
    held.select(ARMS)
    del held
    gc.collect()
    assert alive() is None


class Late(Owner):
    def select(self, arms):
        arm, self.ticket = self.held.select(arms)
        return arm

    def update(self, x, reward):
        self.held.report(self.ticket, reward)
        self.rows += 1


def test_a_copy_of_the_owner_reads_its_own_clock():
    late = Late(lambda owner: ag.DelayedFeedback(ag.OFUMix(FAMILY, SPACE), 5, clock=owner.now))
    run = ag.simulate(late, ag.Bandit(FAMILY, [1.0, 0.0], ARMS), 20, seed=0)
    assert (run.policy.held.released, late.held.released) == (15, 0)


def test_a_subclass_may_keep_an_attribute_called_actions():
    class Logging(ag.OFUMix):
        def select(self, arms):
            self.actions = [*(self.actions or ()), super().select(arms)]
            return self.actions[-1]

    policy = Logging(FAMILY, SPACE)
    assert policy.select_top(ARMS, 2).tolist() == policy.select_top(ARMS, 2).tolist() == [0, 1]
