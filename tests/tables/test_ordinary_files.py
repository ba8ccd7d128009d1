"""Labels that look like numbers, awkward quoted cells, R's files, and rows with gaps."""

import csv
import itertools
import warnings

import pytest
from anyglm.tables import TableError, read_table
from hypothesis import given, settings
from hypothesis import strategies as st


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def read(content, *args, **options):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, *args, **options).to_dict("list")

    return read


def column(cells):
    return "x,y\n" + "".join(f"{cell},1\n" for cell in cells)


@pytest.mark.parametrize("columns", [None, ["x"]])
@pytest.mark.parametrize(
    "labels",
    [
        "<25|25-29|>35",
        "control|5mg|10mg",
        "3G|4G|wifi",
        "3G|4G|5G",
        "<=50K|>50K",
        "1st|2nd|3rd",
        "18-24|65+|65+",
        "01.02.2024|02.02.2024",
        "1.2.0|1.10.3",
    ],
)
def test_labels_with_digits_are_labels(read, labels, columns):
    cells = labels.split("|") * 3
    assert read(column(cells), columns)["x"] == cells


@pytest.mark.parametrize("columns", [None, ["x"]])
@pytest.mark.parametrize("amounts", ["$12|$15|$12", "12 kg|900 g", "5%|10%", "2K|3M", "<5|<5|7.2"])
def test_amounts_are_still_refused(read, amounts, columns):
    with pytest.raises(TableError, match="line 2: .*not a plain number"):
        read(column(amounts.split("|")), columns)


def test_one_word_does_not_turn_many_amounts_into_labels(read):
    with pytest.raises(TableError, match="not a plain number"):
        read(column([*(f"${price}" for price in range(40)), "ask"]), ["x"])


def test_words_among_numbers_are_text_unless_the_column_is_asked_for(read):
    content = column(["call back", "4"])
    assert read(content)["x"] == ["call back", "4"]
    for options in ({"columns": ["x"]}, {"numbers": ["x"]}):
        with pytest.raises(TableError, match="line 2: 'call back'"):
            read(content, **options)


@pytest.mark.parametrize(
    "address",
    [
        "12 Main St, Apt 4\nSpringfield, IL",
        "Main St, 12\nSpringfield, IL",
        "12 Main St\nSpringfield, IL, 62701",
        "Ann Lee\n12 Main St, Apt 4, Rear\nSpringfield, IL, USA",
        "x" * 200_000,
        "a long, long line\n" * 100_000,
    ],
    ids=len,
)
@pytest.mark.parametrize("position", range(3))
def test_an_unused_quoted_cell_may_hold_anything(read, address, position):
    rows = [["v", "y"], ["A", "1"], ["B", "0"], ["A", "0"], ["B", "1"]]
    for row, note in zip(rows, ["note", "", f'"{address}"', "none", ""], strict=True):
        row.insert(position, note)
    limit = csv.field_size_limit()
    found = read("\n".join(map(",".join, rows)), ["v", "y"])
    assert found == {"v": list("ABAB"), "y": [1, 0, 0, 1]}
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize(
    "content",
    [
        'note,y\n"Main St, 12\nMadrid",1\nnone,0\n',
        'note,y\n"Main St,\nMadrid",1\nnone,0\n',
        'y,note\n1,"Main St\n12, Madrid"\n0,none\n',
        'y;note\n1;"Main St\nMadrid;Spain"\n0;none\n',
    ],
)
def test_an_address_is_not_taken_for_rows_in_the_smallest_file(read, content):
    assert read(content, ["y"]) == {"y": [1, 0]}


def test_stray_quotes_are_caught_where_every_comma_has_a_space(read):
    with pytest.raises(TableError, match="line 2: .*holds whole rows"):
        read('v,note,y\nA, "ditto, 0\nB, 5", 1\n', ["v", "y"])


@pytest.mark.parametrize("between", ["", "\n", "B,no note,oops\n", "C,,1\nC,,0\n"])
def test_stray_quotes_in_an_unused_column_never_swallow_rows(read, between):
    with pytest.raises(TableError, match="line 3: .*holds whole rows"):
        read(f'v,note,y\nA,,1\nB,"ditto,0\n{between}A,5",1\nB,,1\n', ["v", "y"])


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    cells=st.lists(st.text('a ,;\t"\n', max_size=7), min_size=1, max_size=4),
    separator=st.sampled_from(",;\t "),
    padding=st.sampled_from(["", " ", "\t", " \t "]),
)
def test_nothing_edits_the_inside_of_a_quoted_cell(read, cells, separator, padding):
    cells = ['5" , red', 'said "no" \nagain', *(f"[{cell}]".replace("\n", "\na") for cell in cells)]
    padding = padding.replace(separator, "")
    quoted = (padding + '"' + cell.replace('"', '""') + '"' + padding for cell in cells)
    content = f"y{separator}x\n" + "".join(f"1{separator}{cell}\n" for cell in quoted)
    assert read(content, ["x", "y"], separator=separator)["x"] == cells


@pytest.mark.parametrize("gap", ["\t", " \t", "\t "])
def test_a_tab_among_spaces_separates_too(read, gap):
    found = read(f'y city\n1{gap}"New York"\n0 Bern\n', ["y", "city"])
    assert found == {"y": [1, 0], "city": ["New York", "Bern"]}


@pytest.mark.parametrize("separator", " \t,;")
@pytest.mark.parametrize("columns", [None, ["y"], ["x", "y"]])
@pytest.mark.parametrize("names", [("1", "2"), ("Mazda RX4", "Valiant")])
def test_rs_row_names_have_no_header(read, separator, columns, names):
    content = '"x"|"y"\n"{}"|1|2\n"{}"|2|4\n'.format(*names).replace("|", separator)
    found = read(content, columns)
    assert found["y"] == [2, 4] and found.get("x", [1, 2]) == [1, 2]


def test_rs_file_of_one_column(read):
    assert read('"y"\n"1" 2\n"2" 4\n', ["y"]) == {"y": [2, 4]}


def test_unquoted_row_names_must_count_the_rows(read):
    assert read("x y\n1 7 2\n2 8 4\n", ["x", "y"]) == {"x": [7, 8], "y": [2, 4]}
    for content in ["x,y\n1,5,0\n2,5,1\n", "x y\nNew York 1\nSan Jose 2\n"]:
        with pytest.raises(TableError, match="line 2: 3 cells"):
            read(content, ["x", "y"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_a_small_table_of_symbols_is_not_taken_for_another_encoding(read, encoding):
    words = ["µg", "£", "–", "é", "°C"] + ["×", "✓", "≥65 y", "東京", "Москва"] * (
        "utf" in encoding
    )
    for word, rows in itertools.product(words, range(1, 4)):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            found = read(column([word] * rows).encode(encoding), labels=["x"])
        assert found["x"] == [word] * rows and len(caught) == (encoding == "cp1252")


def test_bytes_that_are_also_plausible_utf_16(read):
    assert read("µg;y\nµg;0\n".encode("cp1252"), ["y"]) == {"y": [0]}


def test_a_byte_order_mark_overrules_the_given_encoding(read):
    assert read(column("é").encode("utf-8-sig"), encoding="cp1251")["x"] == ["é"]
    with pytest.raises(TableError, match="the file is not in 'utf-8'"):
        read(column("é").encode("cp1252"), encoding="utf-8")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_without_a_mark_must_be_named(read, encoding):
    with pytest.raises(TableError, match="--encoding utf-16-le or utf-16-be"):
        read(column("é").encode(encoding))
    assert read(column("é").encode(encoding), encoding=encoding)["x"] == ["é"]


def test_no_installed_detector_is_asked(read, monkeypatch):
    monkeypatch.setattr("bs4.dammit._chardet_dammit", pytest.fail)
    assert read(b"x,y\n" + bytes(range(128, 256)) + b",1\n", ["y"]) == {"y": [1]}


GAPS = "v,x,y,note\nA,1,1,\nNA,2,0,\nB,?,1,\nB,4,,\nA,5,0,NA\n"


def test_rows_with_a_gap_in_a_used_column_are_dropped_and_counted(read):
    message = r"dropped 3 of 5 rows .*\(1 in 'v', 1 in 'x', 1 in 'y'\), the first on line 3"
    with pytest.warns(UserWarning, match=message) as caught:
        found = read(GAPS, ["v", "x", "y"], drop_missing=True)
    assert found == {"v": ["A", "A"], "x": [1, 5], "y": [1, 0]}
    assert caught[0].filename == __file__
    with pytest.raises(TableError, match="every row has a missing value"):
        read(GAPS, drop_missing=True)


def test_na_stays_a_label_among_words_but_not_among_numbers(read):
    with pytest.warns(UserWarning, match="dropped 1 of 5"):
        found = read(GAPS, ["v", "x"], labels=["v", "x"], drop_missing=True)
    assert found == {"v": ["A", "NA", "B", "A"], "x": [1, 2, 4, 5]}


def test_dropping_forgives_nothing_else(read):
    with pytest.warns(UserWarning), pytest.raises(TableError, match="line 5: 'oops'"):
        read(column(["1", "", "2", "oops"]), ["x"], drop_missing=True)


@pytest.mark.parametrize("word", ["Zürich", "Ávila", "voilà", "€"])
@pytest.mark.parametrize("first", ["utf-8", "utf-8-sig"])
def test_a_label_in_two_encodings_is_refused(read, word, first):
    mixed = column([word]).encode(first) + f"{word},0\n".encode("cp1252")
    with pytest.raises(TableError, match=f"line 2: '{word}' in column 'x' is UTF-8, but other"):
        read(mixed)
    assert read(mixed, ["y"]) == {"y": [1, 0]}


@pytest.mark.parametrize("word", ["„groß“", "Groß\xa0", "CAFÉ\xa0"])
def test_windows_1252_that_is_utf_8_only_in_part_is_read(read, word):
    with pytest.warns(UnicodeWarning):
        found = read(column([word, "Müller"]).encode("cp1252"))
    assert found["x"] == [word.strip(), "Müller"]
