"""Awkward names of columns, levels that are not text, and tables other than pandas'."""

import datetime

import anyglm as ag
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from anyglm.inference.columns import Columns
from anyglm.inference.regression.design import Design
from anyglm.inference.regression.formula import Formula


def features(terms, table, levels=None):
    design = Design(Formula(f"y ~ 0 + {terms}"), levels or {})
    return dict(zip(design.names, design.matrix(Columns(table)).T.tolist(), strict=True))


@pytest.mark.parametrize("form", ["{}", "`{}`"])
@pytest.mark.parametrize(
    "name", ["leaf.len", "x.1", "a.in.b", "yield", "कीमत", "ราคาน้ำ", "dose_µg", "nº", "größe.cm"]
)
def test_a_name_means_its_column_inside_a_function_too(name, form):
    table = {name: [1.0, 4.0], "leaf": 0.0, "no": 0.0, "dose_μg": 0.0}
    word = form.format(name)
    assert features(word, table) == {name: [1, 4]}
    assert [*features(f"sqrt({word}) + I(-{word} * 1.5e1)", table).values()] == [[1, 2], [-15, -60]]
    assert [*features(f"C({word})", table, {name: [4, 1]}).values()] == [[0, 1], [1, 0]]
    assert [*features(f"I({word} == 'a.b µ')", {name: ["a.b µ", "c"]}).values()] == [[1, 0]]


def test_terms_are_named_as_they_were_written():
    table = {"a.b": [1], "c.d": [1], "größe": [1]}
    found = features("log(a.b) + np.log(`c.d`) + log(`größe`)", table)
    assert list(found) == ["log(a.b)", "np.log(`c.d`)", "log(größe)"]


@pytest.mark.parametrize("term", ["I(flags & 4)", "I(flags | on)", "I(~flags)", "I(on & 2)"])
def test_logic_takes_only_truth_values(term):
    with pytest.raises(ValueError, match="takes truth values, not [24]"):
        features(term, {"flags": [0, 1, 2, 4], "on": [True] * 4})


def test_logic_and_the_advice_for_bits():
    table = {"flags": [0, 1, 2, 4], "on": [1, 0, 1, 1]}
    found = features("I((flags > 1) & on) + I(~on | (flags == 4)) + I(flags // 4 % 2)", table)
    assert [*found.values()] == [[0, 0, 1, 1], [0, 1, 0, 1], [0, 0, 0, 1]]


def test_a_row_that_repeats_a_used_label_is_refused():
    model = ag.AnytimeGLM("y ~ x", ag.Bernoulli(), bound=5)
    row = pd.Series([1, 2, 3], index=["y", "x", "x"])
    for call in (model.update, model.predict, lambda row: model.contrast(row, {"x": 0})):
        with pytest.raises(ValueError, match="several columns are named 'x'"):
            call(row)
    assert model.update(pd.Series([1, 2, 3, 4], index=["y", "x", "note", "note"])).n == 1


DAYS = [datetime.date(2024, 1, 31), datetime.date(2024, 2, 1)]
SINGLES = np.array([0.1, 0.2], np.float32)
DATES = [DAYS, pd.to_datetime(DAYS), np.array(DAYS, "datetime64[ns]"), list(map(str, DAYS))]


@pytest.mark.parametrize(
    ("levels", "cells", "term"),
    [
        *((each, cells, "x[T.0.2]") for each in ([0.1, 0.2], SINGLES) for cells in (each, SINGLES)),
        (SINGLES, [0.1, 0.2], "x[T.0.2]"),
        (SINGLES, SINGLES.astype(float), "x[T.0.2]"),
        (SINGLES.tolist(), SINGLES, f"x[T.{SINGLES[1].item()}]"),
        *((each, cells, "x[T.2024-02-01]") for each in DATES for cells in DATES),
    ],
)
def test_single_precision_and_dates_as_levels(levels, cells, term, tmp_path):
    model = ag.AnytimeGLM("y ~ x", ag.Poisson(), bound=9, levels={"x": levels})
    ag.save(model.update({"x": cells, "y": [10, 30]}), tmp_path / "model")
    model = ag.load(tmp_path / "model")
    assert model.conf_int().loc[term, "estimate"] == pytest.approx(np.log(3))
    assert model.contrast(cells[0], cells[1]).estimate == pytest.approx(-np.log(3))


@pytest.mark.parametrize("cell", [0.1000001, pd.Timestamp("2024-01-31 09:00")])
def test_a_near_miss_is_no_level(cell):
    with pytest.raises(ValueError, match="undeclared level"):
        features("x", {"x": [cell]}, {"x": [0.1, DAYS[0]]})


@pytest.mark.parametrize(
    "convert",
    [
        pl.DataFrame,
        lambda table: pl.DataFrame(table).cast({"v": pl.Categorical}),
        lambda table: pl.DataFrame(table).cast({"v": pl.Enum(["B", "A"])}),
        pa.table,
        pa.record_batch,
    ],
)
def test_polars_and_arrow_tables_are_frames(convert):
    table = {"v": list("ABAB"), "x": [0.5, 1, 2, 3], "y": [True, False, False, True]}
    ours, theirs = (
        ag.AnytimeGLM("y ~ v + x", ag.Bernoulli(), bound=5, levels={"v": ["A", "B"]}).update(each)
        for each in (table, convert(table))
    )
    pd.testing.assert_frame_equal(theirs.predict(convert(table)), ours.predict(table))
    rows = convert(table)[1:2], convert(table)[0:1]
    assert str(theirs.contrast(*rows)) == str(
        ours.contrast({"v": "B", "x": 1.0}, {"v": "A", "x": 0.5})
    )
    with pytest.raises(ValueError, match="row 1: column 'y' has a missing value"):
        theirs.update(convert(table | {"y": [True, None, False, True]}))


def test_a_lazy_frame_is_told_to_collect():
    with pytest.raises(TypeError, match=r"got polars.LazyFrame; collect\(\) it first"):
        Columns(pl.LazyFrame({"x": [1]}))
