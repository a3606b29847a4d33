import polars as pl
import pytest

import tidyimb as ti


def column(counts):
    return "label,x\n" + "".join(f"{label},1\n" * count for label, count in counts.items())


@pytest.mark.parametrize(
    "counts",
    [
        {"AA": 18, "Aa": 9, "aa": 9},
        {"AA": 500, "aa": 1},
        {"AABB": 90, "aabb": 2},
        {"AaBb": 90, "AABb": 2},
        {"A": 50, "a": 1, "B": 50},
        {"mW": 50, "MW": 2},
        {"Mbps": 50, "MBps": 2},
        {"BRCA1": 50, "Brca1": 2},
        {"Polish": 20, "polish": 15},
    ],
)
def test_labels_that_may_differ_in_meaning_are_not_merged(saved, counts):
    path = saved(column(counts))
    for read in (ti.read_data, ti.scan_data):
        with pytest.raises(ti.DataError, match="one label or several.*types="):
            read(path)
    assert dict(ti.read_data(path, types={"label": pl.String})["label"].value_counts().rows()) == counts


@pytest.mark.parametrize(
    ("counts", "merged"),
    [
        ({"North": 30, "north": 2, "NORTH": 1, "South": 9}, {"North": 33, "South": 9}),
        ({"Type 2": 30, "type 2": 1}, {"Type 2": 31}),
        ({"No": 10, "NO": 9}, {"No": 19}),
        ({"M": 10, "m": 9, "F": 5}, {"M": 19, "F": 5}),
        ({">50K": 10, ">50K.": 9}, {">50K": 19}),
    ],
)
def test_misspellings_are_merged(saved, counts, merged):
    with pytest.warns(ti.TidyimbWarning, match="several ways"):
        assert dict(ti.read_data(saved(column(counts)))["label"].value_counts().rows()) == merged


def test_an_enum_merges_on_request(saved):
    frame = ti.read_data(saved(column({"NY": 3, "ny": 3})), types={"label": pl.Enum(["NY"])})
    assert frame["label"].to_list() == ["NY"] * 6


@pytest.mark.parametrize(("levels", "new"), [(["AA", "BB"], "aa"), (["A", "a", "B"], "b")])
def test_a_new_code_does_not_take_a_known_ones_spelling(saved, levels, new):
    assert ti.scan_data(saved(column({new: 1})), types={"label": pl.Enum(levels)}).collect()[0, 0] == new


@pytest.mark.usefixtures("small_blocks")
def test_a_late_code_keeps_its_case_in_a_stream(saved):
    assert ti.scan_data(saved(column({"mW": 300, "MW": 1}))).collect()[-1, 0] == "MW"
