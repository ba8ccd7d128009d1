"""Frames in memory: only the used columns matter, and blocks follow the order of time."""

import datetime

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from anyglm.inference.columns import Columns
from anyglm.inference.experiments.blocks import read_blocks


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical, pl.Enum(["B", "A"])])
def test_unused_polars_columns_may_be_of_any_type(kind):
    frame = pl.DataFrame(
        {
            "tags": [["x"], []],
            "id": pl.Series([2**100, 2**100 + 1], dtype=pl.Int128),
            "at": pl.Series([1, 2]).cast(pl.Time),
            "any": pl.Series([object(), object()], dtype=pl.Object),
            "v": pl.Series(["A", "B"], dtype=kind),
            "y": [True, False],
        }
    )
    columns = Columns(frame)
    assert columns.codes("v", ["B", "A"]).tolist() == [1, 0]
    assert columns.numbers("y").tolist() == [1, 0]
    assert columns.factorize("id")[1] == [2**100, 2**100 + 1]


def test_arrow_columns_are_converted_one_by_one():
    labels = pa.DictionaryArray.from_arrays(pa.array([1, 0], pa.uint32()), ["A", "B"])
    table = pa.table({"at": pa.array([1, 2], pa.time64("ns")), "v": labels})
    assert Columns(table).codes("v", ["A", "B"]).tolist() == [1, 0]


@pytest.mark.parametrize("convert", [lambda frame: frame, pa.table])
def test_a_named_index_is_a_column(convert):
    frame = pd.DataFrame({"day": [4, 2], "v": ["A", "B"], "y": [1, 0]}).set_index(["day", "v"])
    columns = Columns(convert(frame))
    assert columns.numbers("day").tolist() == [4, 2] and columns.equals("v", "B").tolist() == [0, 1]


def order(*labels):
    return read_blocks(Columns({"day": list(labels)}), "day")[0]


@pytest.mark.parametrize(
    "form",
    [
        "%m/%d/%Y",
        "%d/%m/%Y",
        "%d.%m.%Y",
        "%m/%d/%y",
        "%d-%m-%y",
        "%Y/%m/%d",
        "%Y-%m-%d",
        "%d %b %Y",
        "%d-%b-%y",
        "%B %d, %Y",
        "%m/%d/%Y %I:%M %p",
        "%d.%m.%Y %H:%M:%S",
    ],
)
def test_dates_are_taken_in_the_order_of_time(form):
    start = datetime.datetime(2024, 12, 28, 9)
    labels = [(start + datetime.timedelta(hours=29 * step)).strftime(form) for step in range(40)]
    assert order(*labels[1::2], *labels[::2]) == labels


def test_day_and_month_must_be_told_apart_only_where_it_matters():
    assert order("3/15/2025", "3/13/2025", "3/14/2025") == ["3/13/2025", "3/14/2025", "3/15/2025"]
    assert order("3/5/2025", "3/4/2025") == ["3/4/2025", "3/5/2025"]
    with pytest.raises(ValueError, match="'3/4/2025' comes before '4/3/2025' depends"):
        order("4/3/2025", "3/4/2025")


@pytest.mark.parametrize(
    "labels", [["May", "April"], ["b2", "b1"], ["good", "average"], ["2nd", "1st"]]
)
def test_other_labels_keep_their_order(labels):
    assert order(*labels) == labels


@pytest.mark.parametrize("labels", [["2025-03-01", "All"], ["Mon", "Total"], [1, "Summe"]])
def test_a_block_of_totals_is_refused(labels):
    with pytest.raises(ValueError, match="row 1: the block .* marks a row of totals"):
        order(*labels)
