"""Steps that remove columns or rows, or derive columns."""

import datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tidyimb as ti
from tests.helpers import assert_same_values, from_r, ignore_warnings, unpack
from tidyimb.core.placeholders import SearchRange, find_placeholders
from tidyimb.recipes.steps.filter.correlations import correlations

R = from_r("columns")
TRAIN, NEW, DATES = (unpack(R[name]) for name in ("train", "new", "dates"))
COUNTED = TRAIN.with_columns(n=pl.Series(R["counts"]))
COMPLETE = ["a", "b", "c", "d", "e", "copy", "total", "zero", "flag"]
FEATURES = ["year", "doy", "mday", "week", "decimal", "semester", "quarter", "dow", "month"]

rec, dated = ti.recipe("y ~ .", TRAIN), ti.recipe("y ~ .", DATES)
counted = ti.recipe("y ~ .", COUNTED).add_case_weights(ti.frequency_weights("n"))
CASES = {
    "rm": rec.step_rm("d", ti.starts_with("c")),
    "select": rec.step_select("d", "y", ti.starts_with("c")),
    "zv": rec.step_zv(),
    "zv_group": rec.step_zv(group="y"),
    "nzv": rec.step_nzv(),
    "nzv_loose": rec.step_nzv(freq_cut=1.01, unique_cut=20),
    "nzv_few": rec.step_nzv(unique_cut=3),
    "nzv_counted": counted.step_nzv("flag", "edge", "text"),
    "corr": rec.step_corr(),
    "corr_pair": rec.step_corr("a", "b"),
    "corr_counted": counted.step_corr("a", "b", "c", "d", "e", "total", threshold=0.6),
    "lincomb": rec.step_lincomb(COMPLETE),
    "lincomb_reversed": rec.step_lincomb(COMPLETE[::-1]),
    "naomit": rec.step_naomit(),
    "naomit_new": rec.step_naomit("gappy", skip=False),
    "filter": rec.step_filter("a > 0", "gappy < 1"),
    "filter_new": rec.step_filter("a > -1", "gappy < 1", skip=False),
    "filter_across": rec.step_filter("a > 0", "c < avg(c)"),
    "mutate": rec.step_mutate(ratio="a/b", a="ratio + gappy", high="a > 1", none="zero/zero"),
    "date": dated.step_date(),
    "date_all": dated.step_date("when", features=FEATURES, abbr=False, keep_original_cols=False),
    "date_numbers": dated.step_date("when", features=["month", "dow"], label=False, ordinal=True),
}


def removed(recipe, data=None):
    return recipe.prep(data).tidy(1)["terms"].to_list()


@ignore_warnings
@pytest.mark.parametrize("case", R["cases"])
def test_bake_and_tidy_are_rs(case):
    prepped, expected = CASES[case].prep(), R["cases"][case]
    baked, baked_in_r = prepped.bake(DATES if case.startswith("date") else NEW), unpack(expected["baked"])
    assert_same_values(baked, baked_in_r)
    assert all(baked[s.name].dtype == s.dtype for s in baked_in_r if isinstance(s.dtype, pl.Enum))
    assert prepped.juice().height == expected["rows"]
    table = prepped.tidy(1).drop("id").with_columns(pl.col("terms").str.replace("avg", "mean"))
    assert_same_values(table, unpack(expected["tidy"]))


@ignore_warnings
@pytest.mark.parametrize("case", R["correlated"], ids=lambda case: str([*case["arguments"].values()]))
def test_corr_removes_what_r_does(case):
    assert removed(rec.step_corr(**case["arguments"])) == case["removed"]


@pytest.mark.parametrize("method", ["pearson", "spearman", "kendall"])
def test_correlations_equal_those_of_pandas(method):
    frame = TRAIN.select("a", "e", "gappy", "flag", far=pl.col("c") + 1e6)
    np.testing.assert_allclose(
        correlations(frame.to_numpy(), method), frame.to_pandas().corr(method), atol=1e-8
    )


@given(st.integers(0, 1000), st.floats(0.05, 0.95))
def test_no_correlation_over_the_threshold_is_left(seed, threshold):
    rng = np.random.default_rng(seed)
    data = pl.DataFrame(rng.normal(size=(30, 5)) @ rng.normal(size=(5, 5)))
    left = ti.recipe("~ .").step_corr(threshold=threshold).prep(data).juice().to_numpy()
    assert np.abs(np.triu(np.atleast_2d(np.corrcoef(left.T)), 1)).max() <= threshold


@given(st.integers(0, 1000), st.integers(1, 6), st.integers(2, 12))
def test_lincomb_leaves_as_many_columns_as_the_rank(seed, rank, rows):
    rng = np.random.default_rng(seed)
    data = pl.DataFrame(rng.normal(size=(rows, rank)) @ rng.normal(size=(rank, 6)), orient="row")
    assert (
        ti.recipe("~ .").step_lincomb(max_steps=1).prep(data).juice().columns
        == data.columns[: min(rank, rows)]
    )


def test_corr_names_a_column_without_correlations():
    with pytest.warns(ti.TidyimbWarning, match="such as those of 'zero'\\."):
        assert removed(rec.step_corr("a", "zero", "b")) == ["a"]


@ignore_warnings
@pytest.mark.parametrize("method", ["pearson", "spearman", "kendall"])
def test_corr_without_complete_rows(method):
    data = TRAIN.with_columns(c=pl.lit(None, pl.Float64))
    assert removed(rec.step_corr("a", "b", "c", use="na.or.complete", method=method), data) == []
    with pytest.raises(ti.DataError, match="No row has every value"):
        rec.step_corr(use="complete.obs", method=method).prep(data)


@ignore_warnings
@pytest.mark.parametrize(
    "add",
    [
        lambda recipe: recipe.step_nzv(unique_cut=3),
        lambda recipe: recipe.step_corr(threshold=0.6, method="spearman"),
    ],
)
def test_frequency_weights_equal_repeated_rows(add):
    assert removed(add(counted)) == removed(add(rec), TRAIN[np.repeat(np.arange(60), R["counts"])])


def test_zv_ignores_groups_that_have_no_rows():
    data = pl.DataFrame({"x": [1, 2, 3, 4], "g": list("aabb"), "h": list("ccdd"), "k": [1, 1, 2, 3]})
    assert removed(ti.recipe("~ .").step_zv(group=["g", "h"]), data) == ["k"]


def test_select_keeps_the_outcome_and_weights():
    prepped = counted.add_case_weights().step_select("b", "a").prep()
    assert prepped.juice().columns[:4] == ["b", "a", "y", "n"]
    assert prepped.summary()["role"].to_list().count("case_weights") == 2
    assert prepped.bake(NEW.drop("y")).columns == ["b", "a"]


def test_a_datetime_is_read_in_the_training_time_zone():
    times = [datetime.datetime(2020, 12, 31, 23, 30), datetime.datetime(2021, 7, 4, 6)]
    data = pl.DataFrame({"when": times}).with_columns(pl.col("when").dt.replace_time_zone("America/New_York"))
    prepped = ti.recipe("~ .").step_date(features=FEATURES, keep_original_cols=False).prep(data)
    in_utc = data.with_columns(pl.col("when").dt.convert_time_zone("UTC"))
    assert_same_values(prepped.bake(in_utc), unpack(R["timed"]), rtol=1e-12)


@ignore_warnings
def test_predictions_keep_the_rows_that_bake_drops():
    recipe = (
        ti.recipe("y ~ a + gappy").step_naomit(ti.everything(), skip=False).step_filter("a > -1", skip=False)
    )
    fit = ti.workflow(recipe, ti.logistic_reg()).fit(TRAIN)
    assert fit.predict(TRAIN.drop("y")).height == 60
    assert fit.extract_recipe().bake(TRAIN).height == ((TRAIN["a"] > -1) & TRAIN["gappy"].is_not_null()).sum()


def test_rows_are_not_all_dropped_for_want_of_an_outcome():
    for recipe in (rec.step_naomit("y", skip=False), rec.step_filter("y = 'yes'", skip=False)):
        with pytest.raises(ti.DataError, match="no column 'y'"):
            recipe.prep().bake(NEW.drop("y"))


def test_search_ranges_are_those_of_dials():
    recipe = rec.step_nzv(freq_cut=ti.tune(), unique_cut=ti.tune()).step_corr(threshold=ti.tune())
    ranges = [placeholder.search for placeholder in find_placeholders(recipe.steps)]
    assert ranges == [SearchRange(5, 25), SearchRange(0, 100), SearchRange(0, 1)]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (rec.step_rm, "Name the columns"),
        (rec.step_select, "Name the columns"),
        (lambda: rec.step_select(ti.starts_with("q")), "matches no column"),
        (lambda: counted.step_rm("n"), "holds case weights"),
        (lambda: rec.step_zv(group="txt"), "Did you mean 'text'"),
        (lambda: rec.step_nzv(unique_cut=101), "`unique_cut` must be"),
        (lambda: rec.step_corr(method="spearmen"), "Did you mean 'spearman'"),
        (lambda: rec.step_corr(use="all.obs"), "missing values in 'gappy', 'lone'"),
        (lambda: rec.step_mutate(a="a / 0").step_corr(), "'a' holds"),
        (lambda: dated.step_date(features="months"), "Did you mean 'month'"),
        (lambda: dated.step_date().step_date(), "'when_dow' would overwrite"),
        (lambda: rec.step_date("a"), "needs date columns"),
        (lambda: rec.step_filter("a > 100"), "No training rows are left"),
    ],
)
def test_refusals(build, message):
    with pytest.raises(ti.TidyimbError, match=message):
        build().prep()
