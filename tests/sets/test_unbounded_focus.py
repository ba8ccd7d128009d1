"""FocusedInterval on Unbounded."""

import pickle

import anyglm as ag
import numpy as np
import pytest
from reference import unbounded as twin
from reference.problems import each_family, fed

EFFECT = np.eye(8)[1]


def trial(family, seed, count):
    """An intercept, a treatment whose effect is 0.3, and six covariates."""
    rng = np.random.default_rng(seed)
    X = np.column_stack([np.ones(count), rng.integers(2, size=count), rng.normal(size=(count, 6))])
    return X, twin.sample(family, rng, X @ [-1, 0.3, 0.2, 0.2, 0, 0, -0.3, 0.1])


def focused(family, X, r, contrast=EFFECT, space=None):
    return fed(ag.FocusedInterval(family, space or ag.Unbounded(len(contrast)), contrast), X, r)


@each_family
def test_it_is_as_narrow_as_with_a_good_bound_and_beats_the_joint_set(family):
    X, r = trial(family, 0, 20_000)
    focus, joint = focused(family, X, r), fed(ag.MixtureSet(family, ag.Unbounded(8)), X, r)
    lower, upper = focus.interval()
    assert lower < 0.3 < upper
    assert upper - lower < 1.1 * np.ptp(focused(family, X, r, space=ag.Ball(8, 2.0)).interval())
    assert upper - lower < 0.6 * (joint.upper(EFFECT) - joint.lower(EFFECT))
    assert focus.p_value(lower - 1e-3) < 0.05 < focus.p_value(lower + 1e-3)


@each_family
def test_units_and_origins_of_columns_move_no_end(family):
    X, r = trial(family, 1, 5000)
    change = np.diag([1, 1e-6, 3.7e6, -0.3, 1, 1, 1, 1])
    change[0, 1:4] = [0.002, -1e11, 2020]
    plain = focused(family, X, r).interval()
    moved = focused(family, X @ change, r, EFFECT @ change).interval()
    np.testing.assert_allclose(moved, plain, atol=1e-4 * np.ptp(plain), rtol=0)


def test_batches_questions_and_pickles_change_no_answer():
    X, r = trial(ag.Bernoulli(), 2, 3000)
    X[:1000, 1] = 0
    X[:, -1] = X[:, -2]
    focus = focused(ag.Bernoulli(), X[:0], r[:0])
    for rows in np.split(np.arange(3000), [1, 7, 300, 1000]):
        assert focus.interval() == (-np.inf, np.inf) and focus.p_value(5.0) == 1
        focus = fed(
            pickle.loads(pickle.dumps(focus)) if len(rows) == 700 else focus, X[rows], r[rows]
        )
    assert focus.interval() == focused(ag.Bernoulli(), X, r).interval()
    assert np.ptp(focus.interval()) < 1.5 and np.any(focus._native.bet(0)[0])


@pytest.mark.filterwarnings("ignore::anyglm.GuaranteeWarning")
def test_a_group_with_no_success_has_one_infinite_end():
    X, r = trial(ag.Bernoulli(), 3, 2000)
    focus = focused(ag.Bernoulli(), X, r * (1 - X[:, 1]))
    lower, upper = focus.interval()
    assert lower == -np.inf and -5 < upper < -1
    assert focus.p_value(0.0) < 1e-9 and focus.p_value(-1e6) == 1


def test_a_prior_scale_is_refused():
    assert ag.FocusedInterval(ag.Bernoulli(), ag.Unbounded(8), EFFECT).prior_scale is None
    with pytest.raises(ValueError, match="prior_scale needs a bounded space"):
        ag.FocusedInterval(ag.Bernoulli(), ag.Unbounded(8), EFFECT, prior_scale=1.0)
