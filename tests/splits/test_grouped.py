import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tidyimb as ti
from tests.helpers import ignore_warnings
from tests.splits.related_rows import DATA, R

SEEDS = st.integers(0, 10**6)


def visits(events, each=12):
    """A unit for each number in `events`, with that many events among its rows."""
    unit = np.repeat(np.arange(len(events)), each)
    return pl.DataFrame({"unit": unit, "y": (np.arange(len(unit)) % each < np.array(events)[unit]) * 1})


def events_in(folds):
    return sorted(split.assessment()["y"].sum() for split in folds)


@ignore_warnings
@pytest.mark.parametrize("case", R["three_way"], ids=lambda case: str(case["arguments"]))
def test_three_way_splits_equal_r(case):
    ti.set_seed(case["seed"])
    split = ti.group_initial_validation_split(DATA, **case["arguments"])
    assert {part: rows.tolist() for part, rows in split.rows.items()} == case["parts"]
    assert ti.runif(1)[0] == pytest.approx(case["after"], abs=1e-14)


@given(SEEDS, st.sampled_from(["groups", "observations"]))
def test_events_are_spread_evenly_when_the_outcome_varies_within_groups(seed, balance):
    options = {"v": 5, "balance": balance, "strata": "y", "seed": seed}
    folds = ti.group_vfold_cv(visits([1] * 12 + [0] * 48), "unit", **options)
    assert events_in(folds) == [2, 2, 2, 3, 3]
    assert [len(split.assessment_rows) for split in folds] == [144] * 5
    assert (
        events_in(ti.group_vfold_cv(visits([10, 9, 6, 5] + [1] * 20 + [0] * 36), "unit", **options))
        == [10] * 5
    )


@given(SEEDS)
def test_initial_splits_share_out_the_events(seed):
    data = visits([9, 8, 3] + [1] * 20 + [0] * 77)
    split = ti.group_initial_split(data, "unit", strata="y", seed=seed)
    assert (split.testing()["y"].sum(), split.testing().height) == (10, 300)
    split = ti.group_initial_validation_split(data, "unit", (0.5, 0.25), strata="y", seed=seed)
    assert [data["y"][rows].sum() for rows in split.rows.values()] == [20, 10, 10]
    assert (
        ti.group_initial_split(visits([2, 1] + [0] * 30), "unit", 0.9, strata="y", seed=seed)
        .testing()["y"]
        .sum()
        == 1
    )


@ignore_warnings
@given(st.lists(st.integers(2, 30), min_size=12, max_size=30), st.integers(2, 6), SEEDS)
def test_mixed_groups_stay_whole_and_no_fold_could_be_spared_a_group(sizes, v, seed):
    random = np.random.default_rng(seed)
    unit = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    y = pl.Series(random.choice(3, len(unit), p=[0.7, 0.2, 0.1])).replace(1, None)
    data = pl.DataFrame(
        {"unit": np.append(unit, [0] * 40), "y": y.extend_constant(0, 39).extend_constant(2, 1)}
    )
    folds = ti.group_vfold_cv(data, "unit", v, strata="y", seed=seed)
    assert sorted(row for split in folds for row in split.assessment_rows) == list(range(data.height))
    for split in [*folds, ti.group_initial_split(data, "unit", strata="y", seed=seed)]:
        assert not set(split.analysis()["unit"]) & set(split.assessment()["unit"])
    events = events_in(folds)
    assert events[-1] - events[0] <= data.group_by("unit").sum()["y"].max()


def test_repeats_differ_even_if_no_two_groups_have_as_many_events():
    folds = ti.group_vfold_cv(visits(range(1, 21), each=60), "unit", 4, 3, strata="y", seed=1)
    assert len({tuple(split.assessment_rows) for split in folds}) > 8


def test_a_missing_or_blank_id_is_a_group_of_its_own():
    folds = ti.group_vfold_cv(pl.DataFrame({"id": ["a", None, " ", "a", None, ""]}), "id")
    assert sorted(split.assessment_rows.tolist() for split in folds) == [[0, 3], [1], [2], [4], [5]]


def test_too_few_groups_with_events_are_named_as_the_cause():
    with pytest.warns(
        ti.TidyimbWarning, match="In 2 of 5 .*'1' occurs in only 3 groups of 'unit'. Lower `v`"
    ):
        ti.group_vfold_cv(visits([9, 9, 9] + [0] * 30), "unit", 5, strata="y")
    with pytest.warns(ti.TidyimbWarning, match="testing set .*'1' occurs in only 1 group of 'unit'"):
        ti.group_initial_split(visits([9] + [0] * 30), "unit", strata="y")
    with pytest.raises(ti.DataError, match="smallest stratum of 'y' has 3 groups"):
        ti.group_vfold_cv(visits([9, 9, 9] + [0] * 30), "unit", strata="y")
    with pytest.raises(ti.DataError, match="'unit' has 2 groups, too few to split 3 ways"):
        ti.group_initial_validation_split(visits([1, 1]), "unit")
    with pytest.raises(ti.DataError, match="the 3 groups of 'unit' leaves none for validation"):
        ti.group_initial_validation_split(visits([1, 1, 1]), "unit", (0.9, 0.05))
