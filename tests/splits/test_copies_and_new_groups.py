import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tidyimb as ti

CELLS = st.one_of(st.none(), st.integers(0, 5))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1, max_size=15))
def test_rows_share_a_value_just_if_a_chain_of_copies_and_groups_joins_them(rows):
    data = pl.DataFrame(rows, dict.fromkeys(["*", "^b$", "who"], pl.Int64), orient="row")
    linked = np.array([[a[:2] == b[:2] or (a[2] is not None and a[2] == b[2]) for b in rows] for a in rows])
    found = ti.add_copy_groups(data, group="who")["copy_group"].to_numpy()
    assert np.array_equal(found[:, None] == found, np.linalg.matrix_power(linked, len(rows)))


def test_a_common_row_is_no_copy():
    data = pl.DataFrame({"x": [0, 0, 0, 7, 7]})
    assert ti.add_copy_groups(data, at_most=2, name="g")["g"].to_list() == [0, 1, 2, 3, 3]
    with pytest.raises(ti.ArgumentError, match="already have a column 'x'"):
        ti.add_copy_groups(data, name="x")
    with pytest.raises(ti.ArgumentError, match="No column is left"):
        ti.add_copy_groups(data, "x")


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(5, 200), st.integers(1, 4), st.integers(0, 3), st.integers(0, 100))
def test_assessed_rows_are_later_and_of_other_groups(groups, v, gap, seed):
    random = np.random.default_rng(seed)
    data = pl.DataFrame({"who": random.integers(0, groups, 300), "day": random.integers(0, 60, 300)})
    folds = ti.group_time_vfold_cv(data, "who", "day", v, gap=gap, seed=seed)
    for split, whole in zip(folds, ti.time_vfold_cv(data, "day", v, gap=gap), strict=True):
        earlier, later = split.analysis(), split.assessment()
        assert later["day"].min() - earlier["day"].max() > gap
        assert not set(earlier["who"]) & set(later["who"])
        assert {*earlier["who"], *later["who"]} == {*whole.analysis()["who"], *whole.assessment()["who"]}


def test_one_group_is_too_few():
    with pytest.raises(ti.DataError, match="'who' has too few groups"):
        ti.group_time_vfold_cv(pl.DataFrame({"who": 1, "day": range(9)}), "who", "day", 2)
