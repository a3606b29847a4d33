import bz2
import contextlib
import csv
import gzip
import io
import subprocess
import sys
from datetime import UTC, date, datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import tidyimb as ti
from tidyimb.core.errors import without_warnings
from tidyimb.files.formats.delimited.blocks import BlockParser
from tidyimb.files.formats.delimited.dialect import Dialect
from tidyimb.files.layout.header import TableLayout

CLEAN = """id,city,weight,seen,ill
007,Köln,61.5,2024-01-31,true
012,"Paris, TX",,2024-02-01,false
120,,1070,2024-03-15,false
"""
SEMICOLONS = CLEAN.replace(",", ";").replace("; ", ", ").replace(".", ",")
FRAME = pl.DataFrame(
    {
        "id": ["007", "012", "120"],
        "city": ["Köln", "Paris, TX", None],
        "weight": [61.5, None, 1070],
        "seen": [date(2024, 1, 31), date(2024, 2, 1), date(2024, 3, 15)],
        "ill": [True, False, False],
    }
)
RESAVED = {
    "clean": CLEAN,
    "decimal commas": SEMICOLONS,
    "thousands": SEMICOLONS.replace("1070", "1.070"),
    "tabs": SEMICOLONS.replace(";", "\t"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-32": CLEAN.encode("utf-32"),
    "gzip": gzip.compress(CLEAN.encode("utf-16")),
    "bzip2": bz2.compress(CLEAN.encode()),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "NA": CLEAN.replace(",,", ",NA,"),
    "N/A": CLEAN.replace(",,", ",N/A,"),
    "title": "Visits in May\n\n" + CLEAN,
    "padded title": "Visits;;;;\nExported;2024-05-01;;;\n;;;;\n" + SEMICOLONS,
    "comment": "# Made by hand, in May, 2024\n" + CLEAN,
    "sep line": "sep=;\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("\n012", "\n,,,,\n \n012") + ",,,,\n\n",
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "padding": SEMICOLONS.replace(";", " ; "),
    "logicals": CLEAN.replace("true", "TRUE").replace("false", "False"),
    "separate accents": CLEAN.replace("ö", "o\u0308"),
    "index": "".join(f"{i - 1 if i else ''},{line}\n" for i, line in enumerate(CLEAN.splitlines())),
}


@pytest.mark.parametrize("form", RESAVED)
def test_a_resaved_file_gives_the_clean_frame(saved, form):
    path = saved(RESAVED[form])
    assert_frame_equal(ti.read_data(path), FRAME)
    assert_frame_equal(ti.scan_data(path).collect(), FRAME)
    assert_frame_equal(ti.scan_data(path, types=FRAME.schema).collect(), FRAME)


def test_windows_text_is_read_with_a_warning_that_shows_the_guess(saved):
    path = saved(CLEAN.encode("cp1252"))
    with pytest.warns(ti.TidyimbWarning, match="'Köln'.*encoding='cp1252'") as heard:
        assert_frame_equal(ti.read_data(path), FRAME)
    assert len(heard) == 1
    assert ti.read_data(saved("город\nОмск\n".encode("cp1251")), encoding="cp1251").item() == "Омск"


def test_short_utf8_is_not_taken_for_windows_text(saved):
    assert ti.read_data(saved("id,naïve,y\n5,°C,0.0\n")).to_dicts() == [{"id": 5, "naïve": "°C", "y": 0}]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-be"])
def test_an_encoding_that_the_start_does_not_show_must_be_named(saved, encoding):
    path = saved(("a,b\n" + "1,x\n" * 70_000 + "2,é\n").encode(encoding))
    with pytest.raises(ti.DataError, match="encoding="):
        ti.read_data(path)
    assert ti.read_data(path, encoding=encoding)["b"][-1] == "é"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("name", ["b", "bb", "bbb"])
def test_the_sample_for_the_encoding_may_end_within_a_character(saved, encoding, name):
    path = saved((f"a,{name}\n" + "1,😀语😀😀😀\n" * 15_000).encode(encoding))
    assert ti.read_data(path)[name].unique().to_list() == ["😀语😀😀😀"]


@pytest.mark.usefixtures("small_blocks")
def test_a_late_point_among_decimal_commas_sets_off_thousands(saved):
    path = saved("a;b\n" + "1,5;x\n" * 300 + "1.070;x\n")
    for frame in (ti.read_data(path), ti.scan_data(path).collect()):
        assert frame["a"].gather([0, 300]).to_list() == [1.5, 1070]


@pytest.mark.parametrize(
    ("text", "message", "options", "values"),
    [
        ("a;b\n1.234;x\n", "'1.234'.*decimal=", {"decimal": ","}, [1234]),
        ('a,b\n"1,234",x\n', "'1,234'.*decimal=", {"decimal": ","}, [1.234]),
        ("a;b\n1,5;2.5\n", "both decimal points", {"decimal": ","}, [1.5]),
        ("a\n01/02/2024\n", "'01/02/2024'.*date_format=", {"date_format": "%d/%m/%Y"}, [date(2024, 2, 1)]),
        ("a\n1\n?\n3\n", r"'\?', first in data row 2.*null_values=", {"null_values": "?"}, [1, None, 3]),
        ("a\n1\n2\n3+\n", r"'3\+'.*types=", {"types": {"a": pl.String}}, ["1", "2", "3+"]),
        ("a\nEU\nNA\nAS\n", r"null_values=\[\]", {"null_values": []}, ["EU", "NA", "AS"]),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "Line 3.*fill=True", {"fill": True}, [1, 4, 6]),
        ("a,b\n1,2\n3,4\n5,6,7\n", "Line 4.*3 cells", {"n_max": 2}, [1, 3]),
        ("a,a\n1,2\n", "the name 'a'.*skip=1", {"skip": 1, "col_names": ["a", "b"]}, [1]),
        ("a,2023,2024\nx,1,2\ny,3,4\n", "header or data.*col_names=", {"col_names": True}, ["x", "y"]),
        ("x,u\nx,v\ny,u\n", "header or data", {"col_names": ["a", "b"]}, ["x", "x", "y"]),
        ("a,b\nx,1\ny,2\nTotal,3\n", "totals.*n_max=2", {"n_max": 2}, ["x", "y"]),
        ("a,b\nkg,cm\n1,2\n3,4\n", "Line 2.*units", {"skip": 2, "col_names": ["a", "b"]}, [1, 3]),
        ('a,b\n"x,1\ny,2\n', "Line 2.*quote=''", {"quote": ""}, ['"x', "y"]),
        (
            "a\n2024-01-31\n2024-02-30\n",
            "'2024-02-30'",
            {"types": {"a": pl.String}},
            ["2024-01-31", "2024-02-30"],
        ),
    ],
)
def test_an_ambiguous_file_names_the_argument_that_settles_it(saved, text, message, options, values):
    path = saved(text)
    with pytest.raises(ti.DataError, match=message):
        ti.read_data(path)
    assert ti.read_data(path, **options)["a"].to_list() == values


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["12345678901234567890123", "1"], ["12345678901234567890123", "1"]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["1.234", "2"], [1.234, 2.0]),
        (["1e+05", "-Inf", "NaN"], [1e5, float("-inf"), None]),
        (['"1,234.5"', "−2"], [1234.5, -2.0]),
        (["T", "F"], ["T", "F"]),
        (["None", "Mild", "NA"], ["None", "Mild", None]),
        (['5" nail', '6" nail'], ['5" nail', '6" nail']),
        (["1/31/2024", "2/1/2024"], [date(2024, 1, 31), date(2024, 2, 1)]),
        (["31 Jan 2024", "1 February 2024"], [date(2024, 1, 31), date(2024, 2, 1)]),
        (["2024-01-31 10:30", "2024-02-01"], [datetime(2024, 1, 31, 10, 30), datetime(2024, 2, 1)]),
        (["2024-01-31T10:30:00+01:00"], [datetime(2024, 1, 31, 9, 30, tzinfo=UTC)]),
    ],
)
def test_values(saved, cells, values):
    text = "^a.*$,*\n" + "".join(f"{cell},{row}\n" for row, cell in enumerate(cells))
    assert ti.read_data(saved(text)).to_series().to_list() == values


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize(
    ("late", "values"),
    [
        ("0.5", [7.0, 0.5]),
        ("007", ["7", "007"]),
        ("NA", [7, None]),
        ("9" * 20, ["7", "9" * 20]),
        (" 8 ", [7, 8]),
    ],
)
def test_a_value_that_first_appears_late_decides_the_type(saved, late, values):
    frame = ti.read_data(saved("a,b\n" + "7,x\n" * 300 + f"{late},x\n" + "7,x\n" * 100))
    assert frame["a"].gather([0, 300]).to_list() == values


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize(
    ("late", "message"),
    [
        ("7", "Line 302"),
        ("7;x;y", "Line 302"),
        ("?;x", "data row 301"),
        ("1.234;x", "decimal="),
        ('7;"x', "Line 302"),
    ],
)
def test_a_fault_that_first_appears_late_is_found(saved, late, message):
    with pytest.raises(ti.DataError, match=message):
        ti.read_data(saved("a;b\n" + "7;x\n" * 300 + f"{late}\n" + "7;x\n" * 100))


@pytest.mark.usefixtures("small_blocks")
def test_accents_line_breaks_and_line_ends_may_straddle_blocks(saved):
    text = "a,b\r\n" + "1,x\r\n" * 100 + '2,"é\r\n€,"\r\n' * 300
    for encoding in ("utf-8", "utf-16"):
        assert ti.read_data(saved(text.encode(encoding)))["b"].to_list() == ["x"] * 100 + ["é\n€,"] * 300
    with pytest.warns(ti.TidyimbWarning, match="not UTF-8"):
        assert ti.read_data(saved(text.encode("cp1252")))["b"][-1] == "é\n€,"


def test_a_file_without_a_header(saved):
    path = saved("30,0.5,'-1'\n31,1.5,'1'\n", "cases.data")
    with pytest.warns(ti.TidyimbWarning, match="looks like data"):
        assert ti.read_data(path).to_dict(as_series=False) == {
            "X1": [30, 31],
            "X2": [0.5, 1.5],
            "X3": [-1, 1],
        }
    assert ti.read_data(path, col_names=["a", "b", "c"]).shape == (2, 3)
    with pytest.raises(ti.DataError, match="2 names, but the table has 3"):
        ti.read_data(path, col_names=["a", "b"])


def test_aligned_columns(saved):
    assert ti.read_data(saved("  a   b\n  1  22\n 11   2\n", "a.txt")).rows() == [(1, 22), (11, 2)]


def test_labels_that_differ_in_case_take_the_commonest_spelling(saved):
    path = saved("y\nYes\n No\nyes\nNo \nYes\n")
    with pytest.warns(ti.TidyimbWarning, match="'yes' as 'Yes'"):
        assert ti.read_data(path)["y"].to_list() == ["Yes", "No", "Yes", "No", "Yes"]
    assert ti.read_data(path, types={"y": pl.String})["y"].n_unique() == 3


def test_a_number_can_mark_missing_values(saved):
    assert ti.read_data(saved("a,b\n-999,-999.0\n1,2.5\n"), null_values="-999").row(0) == (None, None)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (b"", "a.csv", "empty"),
        (b"\n \n", "a.csv", "empty"),
        (bytes(range(256)) * 4, "a.csv", "binary"),
        (b"\x01\x02\x03\x04" * 50, "a.csv", "binary"),
        (b'[{"a": 1}]', "a.csv", "JSON"),
        (b"<!DOCTYPE html>", "a.csv", "HTML"),
        (b"a,b\n1,2\n", "a.parquet", "promises Parquet"),
        (gzip.compress(CLEAN.encode())[:-20], "a.csv.gz", "cut short"),
        (CLEAN.encode("utf-16")[:-1], "a.csv", "cut short"),
        (b"x" * 5 * 2**20, "a.csv", "limit of 4 MiB"),
    ],
    ids=range(10),
)
@pytest.mark.parametrize("read", [ti.read_data, ti.scan_data])
def test_what_is_not_a_table_is_refused(saved, read, content, name, message):
    with pytest.raises(ti.DataError, match=f"{name}: .*{message}"):
        read(saved(content, name))


def test_paths_are_literal(saved, tmp_path):
    assert ti.read_data(saved("a\n1\n", "[x].csv")).item() == 1
    for path, message in [(tmp_path / "*.csv", "no such file"), (tmp_path, "folder")]:
        with pytest.raises(ti.DataError, match=message):
            ti.read_data(path)


def test_the_size_limit_counts_unpacked_bytes(saved, monkeypatch):
    monkeypatch.setattr("tidyimb.files.formats.delimited.file.MAX_BYTES", 1_000)
    path = saved(gzip.compress(b"a\n" + b"1\n" * 1_000))
    with pytest.raises(ti.DataError, match="scan_data"):
        ti.read_data(path)
    assert ti.scan_data(path).collect().height == 1_000


@pytest.mark.parametrize(
    "options",
    [
        {"separator": ";;"},
        {"encoding": "nope"},
        {"skip": -1},
        {"col_names": "a"},
        {"types": {"a": "x"}},
        {"sheet": 1},
    ],
)
def test_bad_arguments(saved, options):
    with pytest.raises(ti.ArgumentError, match=next(iter(options))):
        ti.read_data(saved(CLEAN), **options)


def test_a_csv_file_loads_no_library_for_other_kinds(saved):
    code = "import sys, tidyimb; tidyimb.read_data(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, saved(CLEAN)], text=True).split()
    assert not {"pandas", "rdata", "fastexcel"} & set(loaded)


ROWS = st.lists(
    st.tuples(
        st.integers(-(2**63), 2**63 - 1),
        st.floats(-1e15, 1e15).filter(lambda x: len(repr(x).partition(".")[2]) != 3),
        st.none() | st.text(" ,;\t|\"'\né语1", max_size=6).map(lambda text: f"x{text}x"),
        st.none() | st.dates(date(1000, 1, 1)),
    ),
    min_size=1,
    max_size=8,
)


@given(ROWS, st.sampled_from(",;\t|"), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.booleans())
def test_round_trip(tmp_path_factory, rows, separator, encoding, quote_all):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL)
    writer.writerows([("n", "x", "text", "day"), *rows])
    path = tmp_path_factory.getbasetemp() / "round_trip.csv"
    path.write_bytes(text.getvalue().encode(encoding))
    assert ti.read_data(path).rows() == rows


@given(st.text("ab1 0.,;\"'\n\r\t/-é", max_size=40))
def test_any_text_gives_a_frame_or_a_data_error(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.txt"
    path.write_bytes(text.encode())
    with contextlib.suppress(ti.DataError), without_warnings():
        assert ti.read_data(path).shape == ti.scan_data(path, types={}).collect().shape


@given(
    st.lists(
        st.sampled_from([",", ",", ",", "\n", "\n", "1", "0", "a", '"', '"', " ", "NA", ".", "\\"]),
        max_size=20,
    ),
    st.sampled_from(["x,y\n", "\nx,y\n", "x,y\n\n", "x,y"]),
)
def test_both_parsers_give_the_same_cells(pieces, start):
    parser = BlockParser(Dialect(",", '"', False), TableLayout(1, ("a", "b")), 2, False, ())
    block = (start + "".join(pieces) + "\n").encode()
    if (quick := parser.parse_regular(block, {})) is not None:
        trimmed = pl.all().str.strip_chars().replace("", None)
        assert_frame_equal(quick.select(trimmed), parser.parse_irregular(block, 1, None).select(trimmed))


def test_stray_quotes_do_not_join_rows(saved):
    with pytest.raises(ti.DataError, match="Line 2,002"):
        ti.read_data(saved("a,b\n" + "1,x\n" * 2_000 + '2,"y\n3,"z\n'))


def test_day_numbers_under_the_name_of_a_date_give_a_warning(saved):
    with pytest.warns(ti.TidyimbWarning, match="'visit_date'.*45292"):
        ti.read_data(saved("salary,visit_date\n45000,45292\n"))


def test_a_short_header_is_taken_for_row_names_with_a_warning(saved):
    path = saved("a b\nx 1 5\ny 2 5\n", "a.txt")
    with pytest.warns(ti.TidyimbWarning, match="row names"):
        assert ti.read_data(path).columns == ["row_names", "a", "b"]
    assert ti.read_data(path, col_names=True).row(0) == ("x", 1, 5)


def test_recent_day_numbers_give_a_warning_under_any_name(saved):
    rows = "".join(f"{45_292 + 7 * row},{40_000 + 500 * row},{45_001 + 3_000 * row}\n" for row in range(6))
    with pytest.warns(ti.TidyimbWarning, match="'seen'.*45292.*date_format='excel'") as heard:
        ti.read_data(saved("seen,salary,price\n" + rows))
    assert len(heard) == 1


def test_day_numbers_are_dates_only_when_the_user_says_so(saved):
    path = saved("day;time\n45292;45292,75\nNA;61\n")
    types = {"day": pl.Date, "time": pl.Datetime}
    with pytest.raises(ti.DataError, match="'45292'.*not a date.*'excel'"):
        ti.scan_data(path, types=types).collect()
    assert ti.read_data(path, types=types, date_format="excel").rows() == [
        (date(2024, 1, 1), datetime(2024, 1, 1, 18)),
        (None, datetime(1900, 3, 1)),
    ]
    with pytest.raises(ti.DataError, match="'20240101'"):
        ti.read_data(saved("day\n20240101\n"), types={"day": pl.Date}, date_format="excel")


@pytest.mark.parametrize(("late", "read"), [("a", "a"), ("c", "c"), (" b ", "b"), ("NA", None), ("", None)])
def test_a_label_may_first_appear_late_in_a_long_column(saved, late, read):
    frame = ti.read_data(saved("^x.*$,*\n" + "a,u\nb,\n" * 30_000 + f"{late},v\n"))
    assert frame.to_series(0).to_list() == ["a", "b"] * 30_000 + [read]
    assert frame.to_series(1).to_list() == ["u", None] * 30_000 + ["v"]


def test_rows_and_not_distinct_values_decide_what_a_column_mostly_holds(saved):
    words = "".join(f"{word}\n" for word in ("one", "two", "few", "many", "some", "all"))
    with pytest.raises(ti.DataError, match="numbers, but also 'one'.*data row 201"):
        ti.read_data(saved("a\n" + "1\n" * 200 + words))
    assert ti.read_data(saved("a\n" + "none\n" * 200 + "1\n2\n3\n")).dtypes == [pl.String]


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize(("late", "values"), [("007", ["7", "007"]), ("NA", [7, None]), ("0", [7, 0])])
def test_integers_beside_long_texts_and_codes(saved, late, values):
    for other in ("word " * 9 + "end", "0123"):
        frame = ti.read_data(saved("a,b\n" + f"7,{other}\n" * 100 + f"{late},{other}\n"))
        assert frame["a"].gather([0, 100]).to_list() == values
        assert frame["b"].unique().to_list() == [other]


def test_line_ends_may_be_mixed(saved):
    assert ti.read_data(saved("a\r\n1\r2\n3\r\n"))["a"].to_list() == [1, 2, 3]


@pytest.mark.usefixtures("small_blocks")
def test_line_numbers_count_empty_lines_and_breaks_within_cells(saved):
    text = "a,b\n" + "1,x\n" * 100 + '2,"y\nz"\n' * 100 + "3,x\n\n" * 100 + "4,x\n" * 100 + "5\n"
    with pytest.raises(ti.DataError, match="Line 602 "):
        ti.read_data(saved(text))
