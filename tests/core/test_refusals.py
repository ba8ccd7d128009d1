"""Bad input raises, names its cause, and changes nothing."""

import contextlib

import anyglm as ag
import numpy as np
import pandas as pd
import pytest
from reference.problems import (
    FAMILIES,
    POLICIES,
    SETS,
    each,
    each_family,
    each_policy,
    each_set,
    fed,
    in_ball,
)

each_learner = each("make", SETS + POLICIES)
X = in_ball(np.random.default_rng(0), 10, 2)
R = np.arange(10.0) % 2


def trained(make, family):
    return fed(make(family, ag.Ball(2, 3.0)), X, R)


@contextlib.contextmanager
def refusal(learner, cause):
    cs = getattr(learner, "confidence_set", learner)
    before = cs._native.state(), cs.upper(X), cs.n
    with pytest.raises((ValueError, TypeError), match=cause):
        yield
    np.testing.assert_equal((cs._native.state(), cs.upper(X), cs.n), before)


def with_row_7(array, value):
    changed = array.astype(float if isinstance(value, float) else object)
    changed[7] = value
    return changed


@each_family
@each_learner
def test_a_value_that_is_missing_or_not_finite_is_named_by_its_row(family, make):
    learner, good = trained(make, family), {"X": X, "r": R, "exposure": np.ones(10)}
    for name, array in good.items():
        spoiled = [with_row_7(array, v) for v in (np.nan, np.inf, -np.inf, 1e300, None, pd.NA, "1")]
        for bad in [*spoiled, np.ma.masked_equal(with_row_7(array, 9.0), 9)]:
            with refusal(learner, f"^{name} .*row 7"):
                fed(learner, *{**good, name: bad}.values())


@each_learner
@pytest.mark.parametrize(
    ("family", "r", "w", "cause"),
    [
        (ag.Bernoulli(), 7.0, 1.0, "r is 7 in row 7.*between 0 and"),
        (ag.Bernoulli(), -1.0, 1.0, "r is -1 in row 7"),
        (ag.Bernoulli(), 5.0, 4.0, "r is 5 in row 7.*trials"),
        (ag.Poisson(), -2.0, 1.0, "r is -2 in row 7.*negative"),
        *((f, 0.0, -3.0, "exposure is -3 in row 7.*negative") for f in FAMILIES),
        *((f, 1.0, 0.0, "row 7.*exposure 0") for f in FAMILIES),
    ],
)
def test_an_impossible_response(make, family, r, w, cause):
    learner = trained(make, family)
    with refusal(learner, cause):
        learner.update(X, with_row_7(R, r), exposure=with_row_7(np.ones(10), w))


@each_learner
def test_rows_of_the_wrong_shape_or_type(make):
    learner = trained(make, ag.Bernoulli())
    for arguments, cause in [
        ((np.ones((10, 3)), R), "dimension 3.*dimension 2"),
        ((np.ones(3), 1), "dimension 3.*dimension 2"),
        ((X, R[:9]), "10 row.*9 value"),
        ((X, 1.0), "lengths differ"),
        ((X, R, np.ones(3)), "exposure has 3"),
        ((X, np.ones((5, 2))), "r must have shape"),
        ((X[None], R), "X must have shape"),
        ((1.0, 1.0), "X must have shape"),
        (([[1, 0], [1]], [0, 1]), "X .*(rectangular|not a number)"),
        ((X + 1j, R), "X must hold real numbers"),
        ((X[0], "yes"), "r must hold real numbers"),
        ((X[0], None), "r has None"),
    ]:
        with refusal(learner, cause):
            fed(learner, *arguments)


@each_policy
def test_bad_arms(make_policy):
    policy = trained(make_policy, ag.Bernoulli())
    for method in (policy.select, policy.scores, lambda arms: policy.select_top(arms, 1)):
        for arms, cause in [
            ([], "arms is empty"),
            (np.empty((0, 2)), "arms is empty"),
            (np.ones((4, 3)), "arms has dimension 3"),
            (np.ones(2), "arms must have shape"),
            (with_row_7(X, np.nan), "arms has nan in row 7"),
            (with_row_7(X, np.inf), "arms has inf in row 7"),
        ]:
            with refusal(policy, cause):
                method(arms)
    for k in (0, 11, 1.5):
        with refusal(policy, "k must"):
            policy.select_top(X, k)


@each_set
@each("method", ["upper", "lower", "maximize", "contains", "loss", "gradient", "hessian"])
def test_bad_queries(make_set, method):
    cs = trained(make_set, ag.Poisson())
    for point, cause in [([1, 2, 3], "dimension 3"), ([0, np.nan], "nan"), (X[None], "shape")]:
        with refusal(cs, cause):
            getattr(cs, method)(point)


@each_learner
def test_bad_settings(make):
    family, space = ag.Bernoulli(), ag.Ball(2, 3.0)
    for name, values in {
        "delta": [0, 1, -0.1, 5, np.nan, "0.05", None],
        "tolerance": [0, -1e-6, np.nan, np.inf],
    }.items():
        for value in values:
            with pytest.raises((ValueError, TypeError), match=name):
                make(family, space, **{name: value})
    with pytest.raises(TypeError, match="family"):
        make(ag.Bernoulli, space)
    with pytest.raises(TypeError, match="space"):
        make(family, 3.0)


@each("scale", [0, -1.0, np.nan, np.inf, 1e200])
def test_a_bad_prior_scale(scale):
    with pytest.raises(ValueError, match="prior_scale"):
        ag.MixtureSet(ag.Bernoulli(), ag.Ball(2, 3.0), prior_scale=scale)


@pytest.mark.parametrize(
    ("kind", "arguments", "cause"),
    [
        *((ag.Ball, (2, radius), "radius") for radius in (0, -1, np.nan, np.inf)),
        *((ag.Ball, (dim, 1.0), "dim") for dim in (0, -1, 2.5, 10**9)),
        (ag.Box, ([0, 1], [1, 1]), "flat.*coordinate 1"),
        (ag.Box, ([0, 2], [1, 1]), "empty.*coordinate 1"),
        (ag.Box, ([0, 0], [1, np.inf]), "upper"),
        (ag.Box, ([0, 0], [1]), "entries"),
        (ag.Polytope, ([[1, 0]], [1], 0.0), "radius"),
        (ag.Polytope, ([[1, 0], [-1, 0]], [-1, -1], 5.0), "empty"),
        (ag.Polytope, ([[1, 0]], [-6], 5.0), "empty"),
        (ag.Polytope, ([[1, 1], [-1, -1]], [1, -1], 5.0), "flat"),
    ],
)
def test_a_space_that_is_empty_flat_or_malformed(kind, arguments, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        kind(*arguments)
