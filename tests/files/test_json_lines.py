import json
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tidyimb as ti


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize(
    ("early", "late", "expected"),
    [
        (1, 0.5, [1.0, 0.5]),
        (1, float("nan"), [1, None]),
        (1.5, "NA", [1.5, None]),
        (None, True, [None, True]),
        (1, 10**20 + 1, ["1", "100000000000000000001"]),
        ("10001", "NA", ["10001", "NA"]),
        ("2024-01-31", None, [date(2024, 1, 31), None]),
        ([1, 2], {"b": "é"}, ["[1, 2]", '{"b": "é"}']),
    ],
)
def test_every_row_counts_towards_the_type(saved, early, late, expected):
    path = saved("".join(json.dumps({"a": value}) + "\n" for value in [early] * 100 + [late]))
    assert ti.read_data(path)["a"].gather([0, 100]).to_list() == expected


@pytest.mark.usefixtures("small_blocks")
def test_keys_may_come_and_go(saved):
    frame = ti.scan_data(saved('{"a": 1}\n' * 100 + '\n{}\n{"b": "x", "a": 2}')).collect()
    assert frame.tail(3).rows() == [(1, None), (None, None), (2, "x")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 1}\n{"a": ', "Line 2.*cut short"),
        ('{"a": 1}\n[1]\n', "Line 2"),
        ('{\n  "a": [1]\n}', "not JSON Lines"),
        ('{"a": {"0": 1, "1": 2}, "b": {"0": 3, "1": 4}}', "not JSON Lines"),
        ('{"a": 1}\n{"a": 2}\n{"a": "?"}\n', "null_values="),
    ],
)
def test_faults_are_named(saved, text, message):
    with pytest.raises(ti.DataError, match=message):
        ti.read_data(saved(text))


CELLS = {
    "n": st.integers(-(2**63), 2**63 - 1),
    "x": st.floats(allow_nan=False),
    "^text$": st.text('a1 ,"\n\u2028é', min_size=1, max_size=4),
    "*": st.booleans(),
}


@settings(max_examples=50, deadline=None, derandomize=True, database=None)
@given(
    st.lists(st.fixed_dictionaries({name: st.none() | cells for name, cells in CELLS.items()}), min_size=1)
)
def test_round_trip(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "round_trip.jsonl"
    path.write_text("\n".join(json.dumps(row, ensure_ascii=False) for row in rows), encoding="utf-8")
    assert ti.read_data(path).to_dicts() == rows
