"""Any array-like is read as its float64 copy, at the time of the call."""

import anyglm as ag
import numpy as np
import pandas as pd
from reference.problems import each, each_policy, each_set, fed

X = (np.random.default_rng(0).random((12, 3)) < 0.5).astype(float)
R = (np.arange(12) % 3 == 0).astype(float)
W = np.maximum(R, np.arange(12) % 4 > 0)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), offset=1).reshape(array.shape)


def nullable(array):
    return (pd.DataFrame(array) if array.ndim == 2 else pd.Series(array)).astype("Int64")


KINDS = {
    **{
        str(kind): lambda a, kind=kind: a.astype(kind)
        for kind in ("i8", "u1", "?", "f4", "f2", ">f8", "O")
    },
    "list": np.ndarray.tolist,
    "pandas": lambda a: (
        pd.DataFrame(a) if a.ndim == 2 else pd.Series(a, index=np.arange(len(a))[::-1])
    ),
    "nullable": nullable,
    "fortran": np.asfortranarray,
    "reversed": lambda a: np.flip(np.flip(a).copy()),
    "strided": lambda a: np.repeat(a, 2, axis=-1)[..., ::2],
    "read-only": read_only,
    "unaligned": unaligned,
    "masked": np.ma.masked_invalid,
}
each_kind = each("kind", KINDS)


@each_kind
@each_set
def test_sets(kind, make_set):
    convert, space = KINDS[kind], ag.Ball(3, 3.0)
    cs = fed(make_set(ag.Bernoulli(), space), convert(X), convert(R), convert(W))
    expected = fed(make_set(ag.Bernoulli(), space), X, R, W)
    for method in ("upper", "lower", "loss", "contains"):
        for points in (X, X[1]):
            answer = getattr(cs, method)(convert(points))
            np.testing.assert_array_equal(answer, getattr(expected, method)(points))


@each_kind
@each_policy
def test_policies(kind, make_policy):
    convert = KINDS[kind]
    policy, expected = (make_policy(ag.Poisson(), ag.Ball(3, 3.0)) for _ in range(2))
    for x, r in zip(X, R, strict=True):
        assert policy.select(convert(X)) == expected.select(X)
        policy.update(convert(x), convert(np.array([r])))
        expected.update(x, float(r))
    np.testing.assert_array_equal(policy.scores(convert(X)), expected.scores(X))


@each_set
def test_responses_and_exposures_may_be_columns(make_set):
    columns = fed(make_set(ag.Gaussian(), ag.Ball(3, 3.0)), X, R[:, None], W[:, None])
    flat = fed(make_set(ag.Gaussian(), ag.Ball(3, 3.0)), X, R, W)
    np.testing.assert_array_equal(columns.upper(X), flat.upper(X))


@each_set
def test_later_changes_to_the_callers_arrays_change_nothing(make_set):
    mine = X.copy(), R.copy(), W.copy()
    cs, expected = (fed(make_set(ag.Poisson(), ag.Ball(3, 3.0)), *d) for d in (mine, (X, R, W)))
    for array in mine:
        array[:] = np.nan
    cs.mle[:] = np.nan
    cs.maximize(X[1]).theta[:] = np.nan
    np.testing.assert_array_equal(cs.upper(X), expected.upper(X))
