"""Formulas, levels and frames: the features are formulaic's, and bad input is refused."""

import anyglm as ag
import formulaic
import numpy as np
import pandas as pd
import pytest
from anyglm.inference.columns import Columns
from anyglm.inference.regression.design import Design
from anyglm.inference.regression.formula import Formula

LEVELS = {"a": ["B", "A", "C"], "b": ["u", "v"], "slot": [3, 1, 2]}


def sample(n=20):
    rng = np.random.default_rng(0)
    columns = {name: rng.choice(levels, n) for name, levels in LEVELS.items()}
    columns |= {"x": rng.normal(size=n), "z": rng.uniform(1, 2, n), "unit price": rng.random(n)}
    return pd.DataFrame(columns | {"flag": rng.random(n) < 0.5, "y": rng.integers(0, 2, n)})


def model(formula="y ~ a + x", family=None):
    levels = {name: LEVELS[name] for name in Formula(formula).predictors if name in LEVELS}
    return ag.AnytimeGLM(formula, family or ag.Bernoulli(), bound=20, levels=levels)


@pytest.mark.parametrize(
    "terms",
    [
        "1",
        "x + a + flag",
        "0 + a + b",
        "a * b * x",
        "a:b",
        "0 + a:x + b",
        "a / x",
        "(a + b + z)**2 - a:z",
        "C(slot) + slot:x",
        "log(z) + np.sqrt(z):b + I(x**2 - 1 / z) + {x * z}",
        "`unit price` + I(`unit price` * 2):a",
        "I((x > 0) & (z < 1.5)) + I(b == 'v'):x + np.where(x > 0, z, -1) + np.clip(x, -1, 1)",
    ],
)
def test_features_are_those_of_formulaic(terms):
    formula, frame = Formula(f"y ~ {terms}"), sample(5000)
    design = Design(formula, {name: LEVELS[name] for name in formula.predictors if name in LEVELS})
    typed = frame.astype({name: pd.CategoricalDtype(levels) for name, levels in LEVELS.items()})
    expected = formulaic.model_matrix(terms, typed)
    assert design.names == list(expected.columns)
    np.testing.assert_allclose(design.matrix(Columns(frame)), expected.to_numpy(float), rtol=1e-14)


def test_awkward_column_names_are_kept_apart():
    formula = Formula("y ~ 0 + I(`a b` + `a b c` * `a-b`) + log2(`class`) + `it's`:`x:y`")
    design = Design(formula, {})
    row = {"a b": 1, "a b c": 2, "a-b": 3, "class": 4, "it's": 5, "x:y": 6}
    assert design.names == ["I(`a b` + `a b c` * `a-b`)", "log2(`class`)", "it's:x:y"]
    assert design.matrix(Columns(row)).tolist() == [[7, 2, 30]]


def test_column_order_batching_and_types_change_nothing():
    frame = sample()
    expected = model().update(frame).conf_int()
    one_by_one, as_dicts = model(), model()
    for row in range(len(frame)):
        one_by_one.update(frame.iloc[[row]])
        as_dicts.update(frame.iloc[row].to_dict())
    others = [
        frame[frame.columns[::-1]],
        frame.convert_dtypes(),
        frame.astype(object),
        frame.astype({"a": pd.CategoricalDtype(["C", "unused", "A", "B"]), "y": bool}),
        frame.set_axis([7] * len(frame)),
        frame.to_dict("list"),
    ]
    for other in [one_by_one, as_dicts, *(model().update(each) for each in others)]:
        pd.testing.assert_frame_equal(other.conf_int(), expected, atol=1e-6)


def test_later_changes_to_the_frame_change_nothing():
    columns = {"x": np.linspace(-1, 1, 400), "y": np.arange(400.0) % 2, "w": np.ones(400)}
    fitted = model("y ~ x").update(pd.DataFrame(columns, copy=False), trials="w")
    before = fitted.path("x", looks=3)
    for array in columns.values():
        array[:] = 0.5
    pd.testing.assert_frame_equal(fitted.path("x", looks=3), before)


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("a", "D", "'a' has the undeclared level 'D'; its levels are 'B', 'A', 'C'"),
        ("a", None, "'a' has a missing value"),
        ("x", np.nan, "'x' has a missing value"),
        ("x", pd.NA, "'x' has a missing value"),
        ("x", np.inf, "'x' has inf"),
        ("x", "1.5", "'x' has '1.5', which is not a number"),
        ("z", 0, r"'log\(z\)' is -inf"),
        ("y", np.nan, "'y' has a missing value"),
        ("y", 7, "'y' is 7, more successes than trials: column 'w' is 2"),
        ("y", -1, "'y' is -1, which is negative"),
        ("w", -2, "'w' is -2, which is negative"),
        ("w", 0, "'y' is 1, but column 'w' is 0"),
    ],
)
def test_a_bad_cell_is_named_and_adds_no_row(column, value, message):
    frame = sample().assign(y=1, w=2).astype(object)
    frame.loc[7, column] = value
    fitted = model("y ~ a + x + log(z)")
    for bad in (frame, frame.infer_objects()):
        with pytest.raises(ValueError, match=f"row 7: .*{message}"):
            fitted.update(bad, trials="w")
    assert fitted.n == 0
    assert fitted.path("x")["n"].tolist() == [0]


def test_bad_frames_are_refused():
    frame = sample()
    with pytest.raises(ValueError, match="no column is named 'x'"):
        model().update(frame.drop(columns="x"))
    with pytest.raises(ValueError, match="several columns are named 'x'"):
        model().update(frame.rename(columns={"z": "x"}))
    with pytest.raises(ValueError, match=r"row 0 \(index 5\): .*name the column of trials"):
        model().update(frame.assign(y=3).iloc[5:])
    with pytest.raises(ValueError, match="levels declared"):
        ag.AnytimeGLM("y ~ a", ag.Bernoulli(), bound=5).update(frame)
    with pytest.raises(ValueError, match="not a number"):
        model().update(frame.assign(x=pd.Timestamp("2024-01-01")))
    with pytest.raises(ValueError, match="cannot be compared with the text 'yes'"):
        model("I(y == 'yes') ~ x").update(frame)
    with pytest.raises(ValueError, match="row 0: an interaction overflows"):
        model("y ~ x:z").update(frame.assign(x=1e200, z=1e200))
    with pytest.raises(ValueError, match="not both"):
        model().update(frame, trials="z", exposure="z")
    with pytest.raises(TypeError, match="column's name"):
        model().update(frame, trials=frame["z"])
    with pytest.raises(TypeError, match="DataFrame"):
        model().update(frame.to_numpy())


def test_empty_frames_and_rows_without_exposure_are_no_rows():
    frame = sample().assign(w=1)
    padded = pd.concat([frame.assign(y=0, w=0), frame])
    fitted = model().update(frame.iloc[:0]).update(padded, trials="w")
    assert fitted.n == len(frame)
    pd.testing.assert_frame_equal(fitted.conf_int(), model().update(frame).conf_int())


@pytest.mark.parametrize(
    "term", ["scale(x)", "center(x)", "poly(x, 2)", "bs(x, df=4)", "I(x - x.mean())", "np.mean(x)"]
)
def test_transforms_that_depend_on_the_data_are_refused(term):
    with pytest.raises(ValueError, match="depends on the data"):
        model(f"y ~ {term}")


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("x + z", "response ~ terms"),
        ("", "response ~ terms"),
        ("y ~ (x", "cannot be read"),
        ("y ~ I(x +)", "cannot be read"),
        ("y + z ~ x", "one numeric response"),
        ("y ~ 0", "no terms"),
        ("y ~ .", "cannot be read"),
        ("y ~ x | z", "not supported"),
        ("y ~ 2:x", "inside I"),
        ("y ~ C(z)", "levels declared in advance"),
        ("y ~ C(a, Treatment('A'))", "the reference first"),
        ("y ~ offset(z)", "exposure"),
        ("y ~ log(x, z)", "takes 1"),
        ("y ~ I(a == 'D')", "'D' is not a level"),
        ("y ~ print(x)", "the functions are"),
        ("y ~ np.load(x)", "the functions are"),
        ("y ~ I(x.__class__)", "only columns"),
        ("y ~ I((x + 1).real)", "only columns"),
        ("y ~ I(x[0])", "only columns"),
        ("y ~ I([each for each in x])", "only columns"),
        ("y ~ (x + z + a + b)**9", "too many terms"),
        ("y ~ (x + z)**99", "from 1 to 9"),
        ("y ~ " + "*".join(f"x{i}" for i in range(40)), "too many terms"),
        ("y ~ I(" + "-" * 3000 + "x)", "nested too deeply"),
    ],
    ids=lambda text: text[:30],
)
def test_other_formulas_are_refused(formula, message):
    with pytest.raises(ValueError, match=message):
        model(formula)


@pytest.mark.parametrize(
    ("levels", "message"),
    [
        ({"a": ["A", "A"]}, "repeats"),
        ({"a": [1, "1"]}, "repeats"),
        ({"a": ["A"]}, "at least two"),
        ({"a": ["A", np.nan]}, "neither text nor a number"),
        ({"a": "AB"}, "must be a list"),
        ({"a": {"A", "B"}}, "reference level first"),
        ({"A": ["A", "B"]}, "does not use"),
        ({"a": range(5000)}, "more than .* coefficients"),
    ],
)
def test_bad_levels_are_refused(levels, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ag.AnytimeGLM("y ~ a", ag.Bernoulli(), bound=5, levels=levels)


@pytest.mark.parametrize(
    "options",
    [{"bound": 0}, {"bound": np.inf}, {"delta": 1}, {"prior_scale": -1}, {"effect_size": np.nan}],
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        ag.AnytimeGLM("y ~ x", ag.Bernoulli(), **{"bound": 5} | options)
