from datetime import date, datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tidyimb as ti

WEKA = r"""% Visits, 100% made up
@RELATION 'visits'

@ATTRIBUTE 'body weight' NUMERIC  % in kg
@attribute n integer
@attribute risk {low, 'quite high',
    "it's 5%", '?'}
@attribute note string
@attribute day date "dd/MM/yyyy"
@attribute moment date
@DATA
61.5,1,low,'a, \'b\'',31/01/2024,2024-01-31T10:30:00
% a comment

?, 2, 'quite high', '007', ?, ?  % another
1e3	3	'?'	?	01/02/2024	?
{1 4, 2 "it's 5%", 3 x}
{}
"""
HEADER = "@relation r\n@attribute x real\n@attribute y {a, b}\n@data\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_weka(saved, encoding):
    path = saved(WEKA.replace("\n", "\r\n").encode(encoding), "visits.arff")
    frame = ti.read_data(path)
    assert frame.columns == ["body weight", "n", "risk", "note", "day", "moment"]
    assert frame.dtypes[:3] == [pl.Float64, pl.Int64, pl.Enum(["low", "quite high", "it's 5%", "?"])]
    assert frame.rows() == [
        (61.5, 1, "low", "a, 'b'", date(2024, 1, 31), datetime(2024, 1, 31, 10, 30)),
        (None, 2, "quite high", "007", None, None),
        (1000, 3, "?", None, date(2024, 2, 1), None),
        (0, 4, "it's 5%", "x", None, None),
        (0, 0, "low", None, None, None),
    ]
    assert ti.scan_data(path, n_max=2).collect().rows() == frame.rows()[:2]


@pytest.mark.usefixtures("small_blocks")
def test_keel_with_the_rare_class_as_the_event(saved):
    header = "@relation t\n@attribute U integer[0,9]\n@attribute V{very low,high}\n"
    header += "@attribute Class {negative,positive}\n@inputs U, V\n@outputs Class\n@data\n"
    rows = "1, very low, negative\n2, high, negative\n" * 40 + "1, high, positive\n2, very low, positive\n"
    frame = ti.read_data(saved(header + rows + "2.5, <null>, negative\n", "t.dat"))
    assert (frame.height, frame.row(0), frame.row(-1)) == (
        83,
        (1, "very low", "negative"),
        (2.5, None, "negative"),
    )
    assert ti.logistic_reg().fit("Class ~ V", frame.drop_nulls()).event == "positive"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "1,a\n2\n", "Line 6.*1 value.*2 attributes"),
        (HEADER + "1,c\n", "Line 5 has 'c' for 'y'"),
        (HEADER + "one,a\n", "'one' for 'x', which is not a number"),
        (HEADER + "{2 a}\n", "position from 0 to 1"),
        (HEADER + "1,a,{2.5}\n", "weight"),
        (HEADER.removesuffix("@data\n"), "no @data"),
        (HEADER.replace("real", "relational"), "'relational'"),
        (HEADER.replace(" y ", " x "), "named 'x'"),
    ],
)
def test_faults_are_named(saved, text, message):
    with pytest.raises(ti.DataError, match=message):
        ti.read_data(saved(text))


def test_a_sparse_file_is_held_to_the_limit_on_cells(saved, monkeypatch):
    monkeypatch.setattr("tidyimb.files.source.file.MAX_CELLS", 10)
    path = saved(HEADER + "{}\n" * 6)
    with pytest.raises(ti.DataError, match="more than 10 cells"):
        ti.read_data(path)
    assert ti.read_data(path, n_max=5).height == 5


TEXTS = st.none() | st.text(" ,'\"\\%?{}\té1", max_size=5)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(TEXTS, st.floats(allow_nan=False), TEXTS), max_size=4), st.booleans())
def test_round_trip(tmp_path_factory, rows, is_sparse):
    def cell(value):
        if isinstance(value, str):
            return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
        return "?" if value is None else repr(value)

    form = "{{0 {}, 1 {}, 2 {}}}\n" if is_sparse else "{},{},{}\n"
    text = "@relation r\n@attribute a string\n@attribute x real\n@attribute b string\n@data\n"
    path = tmp_path_factory.getbasetemp() / "round_trip.arff"
    path.write_text(text + "".join(form.format(*map(cell, row)) for row in rows), encoding="utf-8")
    assert ti.read_data(path).rows() == rows
