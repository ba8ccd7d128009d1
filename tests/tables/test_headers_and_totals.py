"""No row of data is taken for the header, and no row of totals is taken for data."""

import io
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest
from anyglm.cli import main
from anyglm.tables import TableError, read_table


def typed(cell):
    return int(cell) if cell.isdigit() else cell or None


@pytest.fixture
def write(tmp_path):
    def write(lines, kind="csv"):
        path, lines = tmp_path / f"table.{kind}", lines.split(" / ")
        rows = [line.split(",") for line in lines]
        if kind == "csv":
            path.write_text("\n".join(lines))
        elif kind == "parquet":
            pd.DataFrame(rows[1:], columns=rows[0]).to_parquet(path)
        else:
            book = openpyxl.Workbook()
            for row in rows:
                book.active.append(list(map(typed, row)))
            book.save(path)
        return path

    return write


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("lines", "names", "first_line"),
    [
        ("v,y, / A,1,ok / B,0,ok / A,1,late", ["v", "y", "Unnamed: 2"], 2),
        ("v,y, / A,no,ok / B,yes,ok / A,no,late", ["v", "y", "Unnamed: 2"], 2),
        ("v,y, / Ann,Rome,ok / Bob,Oslo,late", ["v", "y", "Unnamed: 2"], 2),
        ("v,n,,y / A,5,x,1 / B,6,z,0", ["v", "n", "Unnamed: 2", "y"], 2),
        ("v,n,,y / A,5,,1 / B,6,,0", ["v", "n", "Unnamed: 2", "y"], 2),
        ("v,2024,2025 / A,1,3", ["v", "2024", "2025"], 2),
        ("Sales,, / v,2024,2025 / A,1,3 / B,2,4", ["v", "2024", "2025"], 3),
        ("Rows:,2,, / v,a,b,c / A,1,3,4 / B,2,4,5", ["v", "a", "b", "c"], 3),
        ("Sales, / v,y / A,1 / B,2", ["v", "y"], 3),
        ("Staff, / v,y / Ann,Rome / Bob,Oslo", ["v", "y"], 3),
    ],
)
def test_the_header_need_not_be_full_of_words(write, kind, lines, names, first_line):
    frame = read_table(write(lines, kind))
    assert list(frame) == names
    assert list(frame.index) == list(range(first_line, lines.count(" / ") + 2))
    assert read_table(write(lines, kind), ["v"]).index.equals(frame.index)


@pytest.mark.parametrize(
    "lines", ["A,1 / B,0 / A,1", "A,1.5 / B,2.5", "1,2 / 3,4", "Sales,, / A,1,2 / B,3,4"]
)
def test_a_table_without_a_header_is_refused(write, lines):
    with pytest.raises(TableError, match="no row of column names"):
        read_table(write(lines))


@pytest.mark.parametrize(
    "lines", ["v,y / A,1,5 / B,2,7", "v,y, / A,1,5, / B,2,5,", "v,y, / A,1, / B,2,5 / A,3,"]
)
@pytest.mark.parametrize("columns", [None, ["v", "y"]])
def test_a_shifted_cell_is_not_an_unnamed_column(write, lines, columns):
    with pytest.raises(TableError, match="cells, but the header"):
        read_table(write(lines), columns)


HEADER = "day,v,y,n"
FIRST, SECOND = (f"2025-03-0{day},A,100,1000 / 2025-03-0{day},B,130,1000" for day in "12")
TOTALS = "Total,A,200,2000 / Total,B,260,2000"
WEEKDAYS = f"{FIRST} / {SECOND}".replace("2025-03-01", "Mon").replace("2025-03-02", "Tue")
WITH_TOTALS = {
    "last": f"{FIRST} / {SECOND} / {TOTALS}",
    "first": f"{TOTALS} / {FIRST} / {SECOND}",
    "between": f"{FIRST} / {TOTALS} / {SECOND}",
    "among words": f"{WEEKDAYS} / {TOTALS}",
    "out of date": f"{WEEKDAYS} / {TOTALS} / Wed,A,90,900 / Wed,B,95,900",
    "of one day": "Mon,A,100,1000 / Mon,B,130,1000 / Total,A,100,1000 / Total,B,130,1000",
    "blank": f"{FIRST} / {SECOND} / {TOTALS.replace('Total', '')}",
    "margins": f"{FIRST} / {SECOND} / {TOTALS.replace('Total', 'All')}",
    "of each day": f"{FIRST} / 2025-03-01,Total,230,2000 / {SECOND} / 2025-03-02,Total,230,2000",
}


@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("place", WITH_TOTALS)
def test_totals_are_refused_wherever_they_stand(write, place, kind):
    with pytest.raises(TableError, match="marks a row of totals"):
        read_table(write(f"{HEADER} / {WITH_TOTALS[place]}", kind), ["v", "y", "n"])


@pytest.mark.parametrize(
    "command",
    [
        "fit --formula y~v --family bernoulli --bound 8 --trials n",
        "experiment --response y --arm v --control A --trials n",
        "experiment --response y --arm v --control A --trials n --block day",
    ],
)
def test_both_commands_refuse_totals(write, capsys, command):
    assert main([*command.split(), str(write(f"{HEADER} / {WITH_TOTALS['last']}"))]) == 2
    assert "line 6: 'Total' marks a row of totals" in capsys.readouterr().err


@pytest.mark.parametrize("rows", [12, 200])
def test_a_brand_a_rating_and_a_blank_are_data(tmp_path, rows):
    rng = np.random.default_rng(0)
    for _ in range(15):
        frame = pd.DataFrame(
            {
                "brand": ["Total", "Shell"] * (rows // 2),
                "rating": rng.permutation(["poor", "average", "good"] * rows)[:rows],
                "note": rng.choice(["", "all good"], rows),
                "y": rng.binomial(1000, 0.1, rows),
                "n": 1000,
            }
        )
        frame.to_csv(tmp_path / "table.csv", index=False)
        assert len(read_table(tmp_path / "table.csv", ["brand", "y", "n"])) == rows


def test_a_negative_number_is_no_flag(write, capsys):
    path = write("v,y / A,-5 / B,7 / A,3 / B,2")
    flags = "--response y --arm v --control A --bounds -1e3 1e3"
    assert main(["experiment", str(path), *flags.split()]) == 0, capsys.readouterr().err


def test_labels_keep_their_letters_in_an_ascii_locale(write, monkeypatch):
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(out := io.BytesIO(), "ascii"))
    path = write("v,y / A,1 / Zürich,0 / A,0 / Zürich,1", "xlsx")
    flags = "--response y --arm v --control A"
    assert main(["experiment", str(path), *flags.split()]) == 0
    assert "Zürich" in out.getvalue().decode()
