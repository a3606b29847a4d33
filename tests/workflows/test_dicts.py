"""Predicting from rows as they come from JSON."""

import datetime as dt
import json

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tidyimb as ti
from tests.helpers import ignore_warnings
from tests.recipes.examples import DATA

pytestmark = ignore_warnings

TRAIN = DATA.with_columns(pl.col("moment").dt.replace_time_zone("Asia/Tokyo"), flag=pl.col("count") > 1)
RECIPE = (
    ti.recipe("y ~ .")
    .step_date("day", features="doy", keep_original_cols=False)
    .step_time("moment", features="hour", keep_original_cols=False)
    .step_impute_mean("normal")
)
FIT = ti.workflow(RECIPE, ti.logistic_reg()).fit(TRAIN)
NEW = TRAIN.head(5).drop("y").with_columns(pl.when(pl.int_range(5) > 0).then("normal"))
ROWS = json.loads(json.dumps(NEW.to_dicts(), default=lambda value: value.isoformat()))
EXPECTED = FIT.predict(NEW, "prob")


def test_dicts_equal_the_frame():
    assert EXPECTED.null_count().row(0) == (0, 0)
    assert_frame_equal(FIT.predict(ROWS, "prob"), EXPECTED)
    assert_frame_equal(ti.predict(FIT, ROWS[0], "prob"), EXPECTED.head(1))
    assert_frame_equal(FIT.predict(NEW.to_dicts(), "prob"), EXPECTED)
    assert_frame_equal(FIT.predict(NEW.to_dict(as_series=False), "prob"), EXPECTED)
    assert_frame_equal(FIT.predict([], "prob"), EXPECTED.clear())


def test_augment_keeps_other_keys():
    found = FIT.augment([ROWS[0] | {"tags": ["a"], "id": 7}, ROWS[1]])
    assert found.select("day", "tags", "id").rows() == [
        (NEW["day"][0], ["a"], 7),
        (NEW["day"][1], None, None),
    ]


def test_each_row_may_have_its_own_offset():
    texts = ["2024-03-01T00:00:00Z", "2024-03-01T02:00:00+02:00", "2024-03-01 09:00", None]
    found = FIT.augment([ROWS[1] | {"moment": text} for text in texts])["moment"]
    assert found.to_list() == [dt.datetime(2024, 3, 1, tzinfo=dt.UTC)] * 3 + [None]


def test_whole_numbers_beside_fractions_and_numpy():
    values = [1, 2.5, np.float32(3), np.nan, None]
    assert FIT.augment([ROWS[1] | {"normal": each} for each in values])["normal"].to_list() == [
        1,
        2.5,
        3,
        None,
        None,
    ]


def test_a_stack():
    stack, folds = ti.stacks(), ti.vfold_cv(TRAIN, v=3, seed=1)
    for name, recipe in {"all": RECIPE, "one": "y ~ positive"}.items():
        results = ti.logistic_reg().fit_resamples(recipe, folds, control=ti.control_stack_resamples())
        stack = stack.add_candidates(results, name=name)
    stack = stack.blend_predictions().fit_members()
    assert_frame_equal(stack.predict(ROWS, "prob", members=True), stack.predict(NEW, "prob", members=True))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (ROWS[0] | {"day": "03/04/2024"}, "'day' must be ISO text .* not '03/04/2024'"),
        (ROWS[0] | {"day": 20240304}, "'day' must be ISO text"),
        (ROWS[0] | {"normal": "n/a"}, "'normal' must be a number or None, not the text 'n/a'"),
        ([ROWS[1], ROWS[1] | {"normal": {"a": 1}}], "'normal'"),
        (ROWS[0] | {"count": [1, 2]}, "'count' is a list of 2, unlike"),
        ([ROWS[0], {"positive": 1}], "Row 2 has no .* Give None"),
        ({"positiv": 1}, "no column 'positive'.* Did you mean 'positiv'"),
        ({}, "no column"),
        ([[1, 2]], "row 1 is a list"),
        (ROWS[0] | {1: 2}, "names of columns"),
    ],
)
def test_bad_rows(rows, message):
    with pytest.raises(ti.TidyimbError, match=message):
        FIT.predict(rows)
