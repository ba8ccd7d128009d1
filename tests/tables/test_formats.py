"""Parquet, Excel, gzip and standard input give the CSV file's table, within the same limit."""

import datetime
import decimal
import gzip
import io
import random
import subprocess
import sys
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from anyglm.tables import MAX_FILE_BYTES, TableError, read_table, source

TABLE = {
    "city": ["Zürich", "São Paulo", "Zürich"],
    "price": [1.234, 0.1 + 0.2, 5e-7],
    "visitors": [1200, 13000, 900],
    "bought": [True, False, False],
    "day": ["2024-01-31", "2024-02-01", "2024-02-02"],
}
FRAME = pd.DataFrame(TABLE).assign(day=lambda frame: pd.to_datetime(frame["day"]))
CSV = FRAME.to_csv(index=False).encode()


def written(write, *args, **options):
    write(*args, file := io.BytesIO(), **options)
    return file.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    return written(book.save)


def parquet(**columns):
    return written(pq.write_table, pa.table(columns))


def delta_parquet(table):
    return written(pq.write_table, table, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY")


@pytest.fixture
def read(tmp_path):
    def read(content, *args, **options):
        (tmp_path / "table").write_bytes(content)
        return read_table(tmp_path / "table", *args, **options)

    return read


FILES = {
    "gzip": gzip.compress(CSV),
    "two gzip members": gzip.compress(CSV[:50]) + gzip.compress(CSV[50:]),
    "gzip of UTF-16": gzip.compress(CSV.decode().encode("utf-16")),
    "parquet": written(FRAME.to_parquet),
    "categories": written(
        FRAME.astype({"city": "category", "visitors": "category"}).to_parquet, row_group_size=2
    ),
    "plain text": written(FRAME.to_parquet, use_dictionary=False),
    "delta text": written(
        FRAME.to_parquet, use_dictionary=False, column_encoding={"city": "DELTA_BYTE_ARRAY"}
    ),
    "polars": written(pl.from_pandas(FRAME).cast({"day": pl.Date}).write_parquet),
    "xlsx": written(FRAME.to_excel, index=False),
    "xlsx, off the corner": written(FRAME.to_excel, index=False, startrow=3, startcol=2),
}


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("form", FILES)
def test_every_format_gives_the_clean_table(read, monkeypatch, form, piped):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FILES[form])))
    found = read_table("-", list(TABLE)) if piped else read(FILES[form], list(TABLE))
    expected = read(CSV)
    pd.testing.assert_frame_equal(found.set_axis(expected.index), expected, rtol=1e-15, atol=0)
    assert list(read(FILES[form]))[-5:] == list(TABLE)


def test_a_sheet_is_read_as_people_lay_it_out(read):
    rows = [["May sales"], [], ["Shop", "Price"], ["A", 1.234, None, "a note"], ["B\nC", "2"], []]
    found = read(workbook(Sales=[*rows, ["D", 3]], Empty=[], hidden=rows), ["shop", "price"])
    assert found.to_dict() == {"shop": {4: "A", 5: "B\nC", 7: "D"}, "price": {4: 1.234, 5: 2, 7: 3}}
    for last, message in [
        (["Total", 3.234], "line 7: 'Total'"),
        (["D", "#DIV/0!"], "line 7: '#DIV/0!'"),
        (["D", "=1+1"], "line 7: the formula in column 'Price' was never calculated"),
    ]:
        with pytest.raises(TableError, match=message):
            read(workbook(Sales=[*rows, last]), ["shop", "price"])


@pytest.mark.parametrize("make", [lambda x: workbook(a=zip(["x", *x])), lambda x: parquet(x=x)])
def test_a_stored_number_needs_no_decimal_mark_but_text_does(read, make):
    for mark in (None, ".", ","):
        assert read(make([1.234, 5.0]), decimal=mark)["x"].tolist() == [1.234, 5]
    with pytest.raises(TableError, match="ambiguous"):
        read(make(["1.234", "5"]))
    assert read(make(["1.234", "5"]), decimal=",")["x"].tolist() == [1234, 5]


def test_the_sheet_is_found_by_its_columns_or_its_name(read):
    content = workbook(Notes=[["about"], ["text"]], May=[["x"], [1]], June=[["x", "y"], [2, 3]])
    assert read(content, ["y"])["y"].tolist() == [3]
    assert read(content, ["x"], sheet="May")["x"].tolist() == [1]
    with pytest.raises(TableError, match="'May', 'June' all have these columns.*--sheet"):
        read(content, ["x"])
    with pytest.raises(TableError, match="no sheet is named 'July'.*'Notes'"):
        read(content, sheet="July")
    with pytest.raises(TableError, match="no workbook"):
        read(CSV, sheet="May")


def xlsxwriter_book(rows, merge=None):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        if merge:
            sheet.merge_range(merge, "")
        for line, row in enumerate(rows):
            sheet.write_row(line, 0, row)
    return file.getvalue()


def edited(content, old, new):
    with (
        zipfile.ZipFile(io.BytesIO(content)) as given,
        zipfile.ZipFile(file := io.BytesIO(), "w") as to,
    ):
        for name in given.namelist():
            to.writestr(name, given.read(name).replace(old, new))
    return file.getvalue()


FORMULAS = [["v", "spent", "y"], ["A", 5, "=IF(B2>0,1,0)"], ["B", 0, "=IF(B3>0,1,0)"]]
FLAG = b' fullCalcOnLoad="1"'


@pytest.mark.parametrize(
    "content",
    [
        xlsxwriter_book(FORMULAS),
        xlsxwriter_book([*FORMULAS[:1], ["A", 5, "{=B2*1}"]]),
        workbook(a=FORMULAS),
        edited(workbook(a=[*FORMULAS[:1], ['="A"', "=5", "=1"], ["B", 0, 0]]), FLAG, b""),
    ],
    ids=["placeholders", "array", "no values", "a whole row, unflagged"],
)
def test_a_formula_that_was_never_calculated_is_refused(read, content):
    with pytest.raises(TableError, match="line 2: the formula in column 'y' .* save it"):
        read(content, ["y"], drop_missing=True)


def test_calculated_and_unused_formulas_do_no_harm(read):
    assert read(xlsxwriter_book(FORMULAS), ["spent"])["spent"].tolist() == [5, 0]
    assert read(edited(xlsxwriter_book(FORMULAS), FLAG, b""))["y"].tolist() == [0, 0]


def test_escaped_characters_do_not_split_a_label(read):
    rows = [["v\r"], ["A"], ["A\r"], ["B\r\nC"], ["B\nC"]]
    assert read(xlsxwriter_book(rows))["v"].tolist() == ["A", "A", "B\nC", "B\nC"]


@pytest.mark.parametrize("error", ["#SPILL!", "#REF!", "#N/A", "#CALC!"])
@pytest.mark.parametrize("labels", [[], ["v"]])
def test_an_error_cell_is_never_a_label(read, error, labels):
    content = workbook(a=[["v", "y"], ["A", 1], [error, 0], ["#1", 1]])
    with pytest.raises(TableError, match="line 3: .* marks a missing value"):
        read(content, ["v"], labels=labels)
    assert read(content, labels=labels)["v"].isna().tolist() == [False, True, False]
    with pytest.warns(UserWarning, match="dropped 1 of 3"):
        assert read(content, ["v"], labels=labels, drop_missing=True)["v"].tolist() == ["A", "#1"]


@pytest.mark.parametrize("day", ["2025-03-01", 7])
def test_a_merged_day_belongs_to_each_of_its_rows(read, day):
    rows = [["day", "v", "y"], [day, "A", 1], [None, "B", 2], [None, "C", 3], [day, "A", 4]]
    assert read(xlsxwriter_book(rows, "A2:A4"), ["day", "y"])["day"].tolist() == [day] * 4
    with pytest.raises(TableError, match="line 4: column 'day' has no value"):
        read(xlsxwriter_book(rows, "A2:A3"), ["day", "y"])


def test_a_merged_amount_is_not_repeated(read):
    content = xlsxwriter_book([["v", "n", "day"], ["A", 2000, 1], ["B", None, 1]], "B2:B3")
    with pytest.raises(TableError, match="line 3: the number in column 'n' is merged"):
        read(content)
    assert read(content, ["v"])["v"].tolist() == ["A", "B"]


@pytest.mark.parametrize("scale", [0, 9])
def test_long_decimal_identifiers_stay_distinct(read, scale):
    ids = [10**16 + 1, 10**16 + 2, 0]
    content = parquet(id=pa.array(map(decimal.Decimal, ids), pa.decimal128(38, scale)))
    assert read(content, labels=["id"])["id"].tolist() == ids


def test_periods_are_months_in_a_fresh_process(tmp_path):
    pd.DataFrame({"month": pd.period_range("2024-01", periods=2, freq="M")}).to_parquet(
        tmp_path / "t"
    )
    code = "import sys, anyglm; print(*anyglm.read_table(sys.argv[1])['month'])"
    done = subprocess.run([sys.executable, "-c", code, tmp_path / "t"], capture_output=True)
    assert done.stdout.split() == [b"2024-01", b"2024-02"], done


@pytest.mark.parametrize("kind", [pa.binary(), pa.large_binary(), pa.binary(2)])
def test_binary_text_is_text(read, kind):
    assert read(parquet(x=pa.array([b"US", b"DE"], kind)))["x"].tolist() == ["US", "DE"]


def test_a_page_that_fails_its_checksum_is_refused(read):
    options = {"compression": "none", "write_statistics": False, "write_page_checksum": True}
    content = written(pq.write_table, pa.table({"x": [12345, 1]}), **options)
    flipped = content.replace((12345).to_bytes(8, "little"), (28729).to_bytes(8, "little"))
    assert read(content)["x"].tolist() == [12345, 1]
    with pytest.raises(TableError, match="CRC"):
        read(flipped)


@pytest.mark.parametrize("index", [pd.RangeIndex(3, 9, 2), pd.Index([3, 5, 7])])
def test_pandas_index_is_a_column(read, index):
    content = written(pd.DataFrame({"y": [1, 0, 1]}, index.rename("day")).to_parquet)
    assert read(content, ["day", "y"]).to_dict("list") == {"day": [3, 5, 7], "y": [1, 0, 1]}


def test_a_folder_of_parts_is_read_in_order_with_its_keys(tmp_path):
    with pytest.raises(TableError, match="no Parquet files"):
        read_table(tmp_path)
    for day, y in [(10, [0.5]), (9, [1, 2]), (11, [None])]:
        (tmp_path / f"day={day}").mkdir()
        pq.write_table(pa.table({"y": y}), tmp_path / f"day={day}" / "part-0.parquet")
    (tmp_path / "_SUCCESS").touch()
    found = read_table(tmp_path).fillna(-1)
    assert found.to_dict("list") == {"y": [1, 2, 0.5, -1], "day": [9, 9, 10, 11]}
    pq.write_table(pa.table({"z": [1]}), tmp_path / "day=9" / "part-1.parquet")
    with pytest.raises(TableError, match="has no column 'y'"):
        read_table(tmp_path, ["y"])
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(TableError, match="include old rows"):
        read_table(tmp_path)


def test_stored_numbers_never_become_a_python_object_for_each_row(read):
    rows = 300_000
    content = parquet(x=np.arange(rows) / 7)
    tracemalloc.start()
    found = read(content, ["x"])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert found["x"].iloc[-1] == (rows - 1) / 7 and peak < 2**23 + 4 * 8 * rows


def test_parquet_types(read):
    content = parquet(
        single=pa.array([0.1, 0.2], pa.float32()),
        money=[decimal.Decimal("1.250"), decimal.Decimal("2.000")],
        large=[2**60 + 1, 1],
        raw=[b"A", b"B"],
        time=[datetime.datetime(2024, 1, 1, 9, 30), None],
        nested=[[1, 2], []],
    )
    assert read(content).iloc[0].tolist()[:5] == [0.1, 1.25, 2**60 + 1, "A", "2024-01-01 09:30:00"]
    with pytest.raises(TableError, match="line 2: column 'time' has no value"):
        read(content, ["time"])
    with pytest.raises(TableError, match="table: no column is named 'x'"):
        read(content, ["x"])


@pytest.mark.parametrize("form", ["gzip", "parquet", "xlsx"])
def test_a_damaged_file_gives_a_table_or_a_clear_error(read, form):
    rng = random.Random(0)
    with pytest.raises(TableError, match="damaged|cannot be read"):
        read(FILES[form][:-20])
    for _ in range(100):
        data = bytearray(FILES[form])
        data[rng.randrange(len(data))] = rng.randrange(256)
        try:
            assert len(read(bytes(data), ["price"])) <= 3
        except TableError as error:
            assert str(error).isprintable()


@pytest.mark.parametrize(
    "make",
    [
        lambda: gzip.compress(b"x\n" + b"1\n" * 600_000),
        lambda: parquet(x=np.zeros(200_000)),
        lambda: parquet(x=["word " * 2000] * 200),
        lambda: parquet(x=pa.array(["word " * 2000] * 200).dictionary_encode()),
        lambda: parquet(x=[["word " * 2000]] * 200),
        lambda: delta_parquet(pa.table({"x": ["word " * 2000] * 200})),
        lambda: workbook(a=[["x"], *[["word " * 2000]] * 200]),
        lambda: workbook(a=[["x"], *[{1: 1, 16_000: 1}] * 20]),
    ],
)
def test_the_limit_holds_after_unpacking(read, monkeypatch, make):
    monkeypatch.setattr(source, "MAX_FILE_BYTES", 2**20)
    assert len(content := make()) < 2**16
    with pytest.raises(TableError, match="larger than the limit .* once unpacked"):
        read(content)


CAPPED = """
import resource, sys
import pandas, anyglm as ag
ag.tables.source.MAX_FILE_BYTES = 2**28
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**27, used + 2**27))
for path in sys.argv[1:]:
    try:
        ag.read_table(path)
    except ag.tables.TableError as error:
        print(error)
"""


@pytest.mark.capped
@pytest.mark.skipif(sys.platform != "linux", reason="it uses /proc and resource limits")
def test_an_archive_past_the_limit_is_refused_in_little_memory(tmp_path):
    packed, book = tmp_path / "table.csv.gz", tmp_path / "table.xlsx"
    packed.write_bytes(gzip.compress(b"\n" * 2**22) * (8 * MAX_FILE_BYTES // 2**22))
    with zipfile.ZipFile(book, "w") as archive:
        archive.writestr("xl/workbook.xml", "")
        archive.infolist()[0].file_size = MAX_FILE_BYTES + 1
    done = subprocess.run([sys.executable, "-c", CAPPED, packed, book], capture_output=True)
    assert done.stdout.count(b"once unpacked") == 2, done.stderr


POOLED = """
import sys, pyarrow, anyglm as ag
try:
    ag.read_table(sys.argv[1])
except ag.tables.TableError as error:
    print(pyarrow.default_memory_pool().max_memory(), error)
"""


def test_a_long_repeated_text_is_measured_without_repeating_it(tmp_path):
    text = pa.DictionaryArray.from_arrays(np.zeros(2000, "int32"), ["w" * 2**20])
    pq.write_table(pa.table({"x": text}), path := tmp_path / "table", store_schema=False)
    done = subprocess.run([sys.executable, "-c", POOLED, path], capture_output=True)
    assert b"once unpacked" in done.stdout and int(done.stdout.split()[0]) < 2**25, done
