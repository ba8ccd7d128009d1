"""Every way of saving a table gives the same frame, or a message with the line and the cause."""

import csv
import io
import os
import random
import unicodedata
import warnings

import pandas as pd
import pytest
from anyglm.tables import MAX_FILE_BYTES, TableError, read_table, source
from hypothesis import given, settings
from hypothesis import strategies as st

CLEAN = """city,price,visitors,bought
Zürich,1.5,1200,yes
São Paulo,-0.125,13000,no
Zürich,1234.5,900,no
New York,3,20,yes
"""
EXPECTED = {
    "city": ["Zürich", "São Paulo", "Zürich", "New York"],
    "price": [1.5, -0.125, 1234.5, 3.0],
    "visitors": [1200, 13000, 900, 20],
    "bought": [True, False, False, True],
}
HEADER, BODY = CLEAN.split("\n", 1)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def read(content, *args, **options):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, *args, **options)

    return read


def each_cell(change, separator=","):
    return "\n".join(separator.join(map(change, row.split(","))) for row in CLEAN.splitlines())


SAME_TABLE = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "utf-8 mark": CLEAN.encode("utf-8-sig"),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-32": CLEAN.encode("utf-32"),
    "separate accents": unicodedata.normalize("NFD", CLEAN),
    "invisible spaces": CLEAN.replace("New York", "\u200bNew\xa0York"),
    "semicolons": CLEAN.replace(",", ";"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": EUROPEAN,
    "decimal commas with tabs": EUROPEAN.replace(";", "\t"),
    "quoted decimal commas": each_cell(lambda cell: f'"{cell.replace(".", ",")}"'),
    "thousands points": EUROPEAN.replace("1200", "1.200").replace("1234", "1.234"),
    "thousands spaces": EUROPEAN.replace("1200", "1\xa0200").replace("1234", "1\u202f234"),
    "thousands commas": CLEAN.replace("1200", '"1,200"'),
    "typographic signs": CLEAN.replace("-", "−").replace("900", "９００"),
    "exponents": CLEAN.replace("1234.5", "1.2345E+03"),
    "spaces": each_cell(lambda cell: f" {cell}\xa0 "),
    "spaces around quotes": each_cell(lambda cell: f' "{cell}" '),
    "padding": each_cell(lambda cell: cell + "\0"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n  \n,,,\n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "title": "Shop report,,,\n,,,\n" + CLEAN,
    "title with separators": "Shop report, May; draft\n\n" + EUROPEAN,
    "title with quotes": '"Shop" report\n' + CLEAN,
    "comments": "# Exported: 2024-06-20\n# a, b, c, d\n" + CLEAN,
    "group names": "Details,,Values,\n" + CLEAN,
    "separator hint": "sep=;\n" + EUROPEAN,
    "code fence": f"```csv\n{CLEAN}```\n",
    "joined files": CLEAN.replace("New York", f"\ufeff{HEADER}\nNew York"),
    "TRUE and FALSE": CLEAN.replace("yes", "TRUE").replace("no", "False"),
    "WAHR and FALSCH": EUROPEAN.replace("yes", "WAHR").replace("no", "FALSCH"),
}


@pytest.mark.parametrize("columns", [None, list(EXPECTED)], ids=["all", "named"])
@pytest.mark.parametrize("form", SAME_TABLE)
def test_every_form_gives_the_clean_table(read, form, columns):
    assert read(SAME_TABLE[form], columns).to_dict("list") == EXPECTED


REFUSED = [
    ("", "empty"),
    (HEADER, "line 1: the header has no rows"),
    (BODY, "no row of column names|no column is named"),
    (BODY + CLEAN, "line 1 looks like data, but the header is on line 5"),
    (CLEAN.replace("price", "cost"), "line 1: no column is named 'price'.*'cost'"),
    (CLEAN.replace("\n", ",price\n"), "columns 2 and 5 are both named 'price'"),
    (CLEAN.replace("1.5", "1,5"), "line 2: 5 cells.*names 4"),
    (CLEAN.replace(",20,yes\n", ",2"), "line 5: 3 cells"),
    (CLEAN + "Source: the shop\n", "line 6: 1 cell,"),
    (CLEAN + "Total,1238.875,15120,yes\n", "line 6: 'Total' marks a row of totals"),
    (CLEAN + ",1238.875,15120,yes\n", "line 6: .*totals"),
    (f"{HEADER}\nname,$,people,-\n{BODY}", r"line 2: '\$' in column 'price'"),
    (CLEAN.replace("900", ""), "line 4: column 'visitors' has no value"),
    (CLEAN.replace("900", "n/a"), "line 4: 'n/a' in column 'visitors' marks a missing value"),
    (CLEAN.replace("900", "#DIV/0!"), "line 4: '#DIV/0!'"),
    (CLEAN.replace("900", "inf"), "line 4: 'inf'"),
    (CLEAN.replace("900", "1e999"), "line 4: '1e999'.*too large"),
    (CLEAN.replace("900", "9_00"), "line 4: '9_00'"),
    (CLEAN.replace("900", "9²"), "line 4: '9²'"),
    (CLEAN.replace("900", "=1+1"), r"line 4: '=1\+1'.*not a plain number"),
    (CLEAN.replace("-0.125", "(0.125)"), r"line 3: '\(0.125\)'"),
    (CLEAN.replace("0,", "0 kg,"), "line 2: '1200 kg'"),
    (CLEAN.replace("New York", "NA"), "line 5: 'NA'.*keep it as a label"),
    (EUROPEAN.replace("1234,5", "1234.5"), "line 4: '1234.5'.*'1,5' on line 2"),
    (CLEAN.replace("São", '"São'), "line 3: a quotation mark is not closed"),
    (CLEAN.replace("São", '"São').replace("York", 'York"'), "line 3: .*runs to line 5"),
    (CLEAN.replace("900", "9\x0000"), "line 4: a NUL byte"),
    (CLEAN.encode("utf-16")[:-1], "line 1: a NUL byte.*damaged"),
    (b"PK\x03\x04" + bytes(50), "workbook"),
    (b"\xd0\xcf\x11\xe0" + bytes(50), "an .xls workbook"),
    (CLEAN.replace("900", "?"), r"line 4: '\?'.*--drop-missing"),
    (CLEAN.replace("New York", "?"), r"line 5: '\?'.*--drop-missing"),
]


@pytest.mark.parametrize(("content", "message"), REFUSED, ids=[case[1] for case in REFUSED])
def test_a_refusal_names_the_line_and_the_cause(read, content, message):
    with pytest.raises(TableError, match=message):
        read(content, list(EXPECTED))


@pytest.mark.parametrize(
    ("content", "with_point", "with_comma"),
    [
        ("x;y\n1.234;1\n5;0\n", 1.234, 1234),
        ("x\ty\n1,234\t1\n5\t0\n", 1234, 1.234),
        ('x,y\n"1,234",1\n5,0\n', 1234, 1.234),
        ("x;version\n1.234;1.5\n5;1.6\n", 1.234, 1234),
        ('x,items\n1.234,"1,2"\n5,"3,4"\n', 1.234, 1234),
    ],
)
def test_a_number_with_two_readings_needs_the_decimal_mark(read, content, with_point, with_comma):
    with pytest.raises(TableError, match="line 2: .*ambiguous.*--decimal"):
        read(content, ["x"])
    assert read(content, ["x"], decimal=".")["x"].tolist() == [with_point, 5]
    assert read(content, ["x"], decimal=",")["x"].tolist() == [with_comma, 5]


def test_a_point_between_commas_is_a_decimal_mark(read):
    assert read("x,y\n1.234,1\n5,0\n")["x"].tolist() == [1.234, 5]


def test_two_possible_separators_need_a_choice(read):
    content = "name;weight, kg\nA;light, dry\n"
    with pytest.raises(TableError, match="give the separator"):
        read(content)
    assert list(read(content, separator=";")) == ["name", "weight, kg"]
    assert list(read(content, ["name"])) == ["name"]


def test_one_column_and_aligned_columns(read):
    assert read("y\n1,5\n2\n", ["y"])["y"].tolist() == [1.5, 2]
    assert read("y\n1\n2\n")["y"].tolist() == [1, 2]
    assert read(" x    y\n10  0.5\n 2    1 \n", ["x", "y"])["y"].tolist() == [0.5, 1]


def test_legacy_encodings_are_announced_or_declared(read):
    with pytest.warns(UnicodeWarning, match="Windows-1252.*'Zürich' on line 2"):
        assert read(CLEAN.encode("cp1252")).to_dict("list") == EXPECTED
    japanese = "city,y\n東京,1\n大阪,0\n".encode("shift_jis")
    assert read(japanese, encoding="shift_jis")["city"].tolist() == ["東京", "大阪"]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert read(japanese, ["y"])["y"].tolist() == [1, 0]
    with pytest.raises(TableError, match="no encoding has that name"):
        read(japanese, encoding="rot13")


def test_the_index_is_the_line_of_the_file(read):
    frame = read('Title\n\nnote,y\n"two\nlines",1\n\nplain,0\n')
    assert frame.index.name == "line"
    assert frame["note"].to_dict() == {4: "two\nlines", 7: "plain"}


def test_named_columns_ignore_case_and_faults_in_other_columns(read):
    frame = read("NOTE,Y,y2,y2\n12 kg,1,,\n5,0,,\n", ["y"])
    assert frame.to_dict("list") == {"y": [1, 0]}
    assert read("Unit Price,y\n3,1\n", ["unit_price"]).to_dict("list") == {"unit_price": [3]}
    assert read("x,X\n1,2\n", ["X"])["X"].tolist() == [2]


def test_labels_are_never_merged(read):
    frame = read("a,b,c,d\n01,1.1,2.0,NA\n1,1.10,10,no\n", labels=["a", "b", "c", "d"])
    assert frame.to_dict("list") == {
        "a": ["01", "1"],
        "b": ["1.1", "1.10"],
        "c": [2, 10],
        "d": ["NA", "no"],
    }


def test_a_column_of_numbers_refuses_text(read):
    with pytest.raises(TableError, match="line 4: 'maybe'.*neither true nor false"):
        read("y,x\nyes,1\nno,1\nmaybe,1\n", numbers=["y"])
    with pytest.raises(TableError, match="line 2: 'A'"):
        read("y,x\nA,1\nB,1\n", numbers=["y"])


def test_missing_values_are_nan_when_all_columns_are_read(read):
    frame = read(",x,note\n0,,a\n1,2,\n2,NA,b\n")
    assert list(frame) == ["Unnamed: 0", "x", "note"]
    assert frame["x"].isna().tolist() == [True, False, True]
    assert frame["note"].isna().tolist() == [False, True, False]


def test_a_large_file_is_refused_unread(tmp_path):
    path = tmp_path / "large.csv"
    with path.open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(TableError, match="larger than the limit"):
        read_table(path)


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/zero")
def test_a_stream_without_end_is_refused(monkeypatch):
    monkeypatch.setattr(source, "MAX_FILE_BYTES", 2**23)
    with pytest.raises(TableError, match="larger than the limit"):
        read_table("/dev/zero")


def test_a_file_of_many_blocks_matches_pandas(read):
    rng = random.Random(0)
    rows = (f'{rng.gauss(0, 1)!r},"{"word " * 40}\n{row}!"\n' for row in range(6000))
    content = "x,note\n" + "".join(rows)
    expected = pd.read_csv(io.StringIO(content), converters={"x": float})
    assert read(content).to_dict("list") == expected.to_dict("list")


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    rows=st.lists(
        st.tuples(st.floats(-1e9, 1e9), st.text('ab ,;|\t"é', max_size=8)), min_size=1, max_size=6
    ),
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_a_written_table_is_read_back_or_called_ambiguous(
    read, rows, separator, decimal, encoding, quoting
):
    rows = [(number, f"<{label}>") for number, label in rows]
    file = io.StringIO()
    csv.writer(file, delimiter=separator, quoting=quoting).writerows(
        [("x", "label"), *((repr(number).replace(".", decimal), label) for number, label in rows)]
    )
    try:
        frame = read(file.getvalue().encode(encoding), ["x", "label"])
    except TableError as error:
        assert "ambiguous" in str(error)
    else:
        assert list(frame.itertuples(index=False, name=None)) == rows


def test_damaged_files_give_a_table_or_a_clear_error(read):
    rng = random.Random(0)
    seeds = [form if isinstance(form, bytes) else form.encode() for form in SAME_TABLE.values()]
    debris = [bytes([byte]) for byte in b'",;\t|\n\r\x00 .-e9\xff\xc3\x1b#'] + [b"9" * 5000, b""]
    outcomes = set()
    for _ in range(1000):
        data = bytearray(rng.choice(seeds))
        for _ in range(rng.randint(1, 6)):
            start = rng.randrange(len(data) + 1)
            data[start : start + rng.choice([0, 1, 1, 40])] = rng.choice(debris)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UnicodeWarning)
            try:
                outcomes.add(len(read(bytes(data), rng.choice([None, ["price", "city"]]))) > 0)
            except TableError as error:
                assert str(error).isprintable() and len(str(error)) < 1500
                outcomes.add("refused")
    assert outcomes == {True, "refused"}
