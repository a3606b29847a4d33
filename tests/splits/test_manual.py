import numpy as np
import polars as pl
import pytest

import tidyimb as ti

DATA = pl.DataFrame({"x": [10, 11, 12, 13, 14], "y": list("ababa")})


def split_of(analysis, assessment, data=DATA):
    return ti.make_splits({"analysis": analysis, "assessment": assessment}, data)


@pytest.mark.parametrize("container", [list, tuple, np.array, pl.Series])
def test_rows_keep_their_order_and_copies(container):
    split = split_of(container([3, 0, 3]), container([4, 1]))
    assert split.analysis()["x"].to_list() == [13, 10, 13]
    assert split.assessment()["x"].to_list() == [14, 11]
    assert split._training_rows().relations.unit_ids.tolist() == [3, 0, 3]


def test_later_changes_to_the_numbers_do_not_reach_the_split():
    rows = np.array([0, 1])
    split = split_of(rows, [2])
    rows[0] = 2
    assert split.analysis_rows.tolist() == [0, 1]


def test_two_frames_are_stacked():
    split = ti.make_splits(DATA.tail(3), DATA.head(2).select("y", "x"))
    assert split.analysis().equals(DATA.tail(3))
    assert split.assessment().equals(DATA.head(2))


def test_manual_resamples_keep_their_ids_rows_and_data():
    resamples = ti.manual_rset([split_of([0, 1], [2]), ti.initial_time_split(DATA)], ["early", "late"])
    assert resamples.ids["id"].to_list() == ["early", "late"]
    assert [split.assessment_rows.tolist() for split in resamples] == [[2], [3, 4]]
    assert all(split.data.equals(resamples.data) for split in resamples)


def test_only_the_apparent_split_may_overlap():
    drawn = ti.bootstraps(pl.DataFrame({"x": range(30)}), 2, apparent=True, seed=1)
    assert len(ti.manual_rset(drawn, drawn.ids["id"])) == 3
    with pytest.raises(ti.DataError, match="'c' has 30 rows in both"):
        ti.manual_rset(drawn, ["a", "b", "c"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: split_of([0, 1, 2], [2, 3]), "1 row in both analysis and assessment.*: 2"),
        (lambda: split_of([1, 2], [5]), "include 5, but the data have rows 0 to 4"),
        (lambda: split_of([-1], [2]), "include -1"),
        (lambda: split_of([], [2]), "no analysis rows"),
        (lambda: split_of([0], [2, 2]), "must not repeat"),
        (lambda: split_of([0.5], [2]), "whole numbers"),
        (lambda: split_of([0, None], [2]), "whole numbers"),
        (lambda: split_of([[0], [1, 3]], [2]), "whole numbers"),
        (lambda: split_of(0, [2]), "not this int"),
        (lambda: split_of(DATA["x"] < 12, [2]), "For a mask"),
        (lambda: ti.make_splits({"train": [0], "test": [1]}, DATA), "not 'train', 'test'"),
        (lambda: ti.make_splits({"analysis": [0], "assessment": [1]}), "`data` must be"),
        (lambda: ti.make_splits({"analysis": [0]}, assessment=DATA), "only `data`"),
        (lambda: ti.make_splits(DATA, DATA, assessment=DATA), "only `assessment`"),
        (lambda: ti.make_splits(DATA, DATA.drop("y")), "differ in 'y'"),
        (lambda: ti.make_splits(DATA, DATA.cast({"x": pl.String})), "differ in 'x'"),
        (lambda: ti.manual_rset([], []), "empty"),
        (lambda: ti.manual_rset(split_of([0], [1]), ["a"]), "a list of splits"),
        (lambda: ti.manual_rset([DATA], ["a"]), "results of make_splits"),
        (lambda: ti.manual_rset([split_of([0], [1])], [1]), "strings"),
        (lambda: ti.manual_rset([split_of([0], [1])], ["a", "b"]), "2 names for 1 split"),
        (lambda: ti.manual_rset([split_of([0], [1])] * 2, ["a", "a"]), "more than once"),
        (
            lambda: ti.manual_rset([split_of([0], [1], d) for d in (DATA, DATA[::-1])], ["a", "b"]),
            "other data",
        ),
        (lambda: ti.manual_rset([ti.initial_validation_split(DATA)], ["a"]), "three-way"),
    ],
)
def test_bad_requests(call, message):
    with pytest.raises(ti.TidyimbError, match=message):
        call()
