"""A duration is a number of days. The expected values come from the same call on a column of those numbers."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import tidyimb as ti
from tests.helpers import ignore_warnings
from tests.models.test_contract import SPECS
from tests.persist.cases import _quick
from tests.recipes.examples import DATA
from tests.recipes.test_checklist import EXAMPLES
from tidyimb.data.durations import days_of

pytestmark = ignore_warnings

# In 1024ths of a day, which both a float and a number of milliseconds hold exactly.
DAYS = DATA.with_columns((pl.col("positive") * 1024).ceil() / 1024)
ROWS = DAYS.select("positive", "normal", "y")


def as_durations(frame, unit="us"):
    milliseconds = (pl.col("positive") * 86_400_000).cast(pl.Int64).cast(pl.Duration("ms"))
    return frame.with_columns(milliseconds.dt.cast_time_unit(unit))


def assert_same_days(found, expected):
    days = pl.selectors.duration().dt.total_days(fractional=True)
    assert_frame_equal(found.with_columns(days), expected, rel_tol=1e-9, abs_tol=1e-9)


@pytest.mark.parametrize(
    "example",
    # An expression sees the duration itself.
    [
        e
        for e in EXAMPLES
        if "positive" in e.columns and not e.step.startswith(("step_mutate", "step_filter"))
    ],
    ids=lambda example: example.step,
)
def test_every_step_reads_days(example):
    data = DAYS.select(*example.columns, "y")
    new = data.with_columns(pl.when(pl.int_range(pl.len()) % 9 > 0).then("positive"))
    recipe = example.added_to(ti.recipe("y ~ ."), example.columns)
    found, expected = recipe.prep(as_durations(data)), recipe.prep(data)
    assert_same_days(found.juice(), expected.juice())
    assert_same_days(found.bake(as_durations(new, "ns").lazy()).collect(), expected.bake(new))


@pytest.mark.parametrize(
    "name",
    [name for name, spec in SPECS.items() if "classification" in spec._possible_modes and spec.name != "mlp"],
)
def test_every_model_reads_days(name):
    def predictions(training, new):
        ti.set_seed(1)
        return _quick(SPECS[name]).fit("y ~ .", training).augment(new).drop("positive")

    assert_frame_equal(predictions(as_durations(ROWS), as_durations(ROWS, "ms")), predictions(ROWS, ROWS))


@pytest.mark.parametrize(
    "terms",
    [
        "positive * normal",
        "log(positive) + I(-positive^2)",
        "poly(positive, 2)",
        "scale(positive)",
        "I(positive > 2)",
    ],
)
def test_formulas_read_days(terms):
    found, expected = (ti.logistic_reg().fit(f"y ~ {terms}", rows) for rows in (as_durations(ROWS), ROWS))
    assert_frame_equal(found.tidy(), expected.tidy())
    assert_frame_equal(
        found.predict(as_durations(ROWS, "ns").to_pandas(), "prob"), expected.predict(ROWS, "prob")
    )


@pytest.mark.parametrize(
    "add",
    [
        lambda recipe: recipe.step_smote(seed=1),
        lambda recipe: recipe.step_smote(seed=1).step_normalize(),
        lambda recipe: recipe.step_center(skip=True).step_scale(),
        lambda recipe: recipe.step_impute_linear("normal").step_range(),
    ],
)
def test_workflows_read_days(add):
    gappy = ROWS.with_columns(pl.when(pl.int_range(pl.len()) > 3).then("normal"))
    workflow = ti.workflow(add(ti.recipe("y ~ .")), ti.logistic_reg())
    found = workflow.fit(as_durations(ROWS)).predict(as_durations(gappy, "ms").lazy(), "prob").collect()
    assert_frame_equal(found, workflow.fit(ROWS).predict(gappy, "prob"))


STAYS = pl.DataFrame(
    {"came": dt.date(2024, 2, 27), "left": [dt.date(2024, 2, 28), dt.date(2024, 3, 3), None]}
)


def test_the_difference_of_two_dates():
    recipe = ti.recipe("~ .", STAYS).step_mutate(stay='"left" - came').step_impute_mean()
    assert recipe.prep().bake(STAYS)["stay"].to_list() == [1, 5, 3]


@given(st.integers(-9 * 10**12, 9 * 10**12))
def test_every_time_unit_gives_the_same_days(milliseconds):
    duration = pl.Series([milliseconds]).cast(pl.Duration("ms"))
    days = [days_of(duration.dt.cast_time_unit(unit))[0] for unit in ("ms", "us", "ns")]
    np.testing.assert_allclose(days, milliseconds / 86_400_000, rtol=1e-15)


@pytest.mark.parametrize(
    "preprocessor", ["y ~ .", ti.recipe("y ~ .").step_normalize()], ids=["formula", "recipe"]
)
def test_numbers_and_durations_do_not_stand_for_each_other(preprocessor):
    workflow = ti.workflow(preprocessor, ti.logistic_reg())
    with pytest.raises(ti.DataError, match=r"'positive' was Duration.*does not say its unit"):
        workflow.fit(as_durations(ROWS)).predict(ROWS)
    with pytest.raises(ti.DataError, match=r"'positive' was Float64.*unit of training"):
        workflow.fit(ROWS).predict(as_durations(ROWS))


def test_a_duration_that_the_unit_of_training_cannot_hold():
    prepped = ti.recipe("y ~ .").step_normalize().prep(as_durations(ROWS, "ns"))
    with pytest.raises(ti.DataError, match="'positive' was Duration"):
        prepped.bake(ROWS.with_columns(positive=dt.timedelta(days=200_000)))


def test_a_value_without_a_result_is_named_in_days():
    prepped = ti.recipe("y ~ .").step_log("positive").prep(as_durations(ROWS))
    with pytest.warns(ti.TidyimbWarning, match="undefined for -2 in 'positive'"):
        prepped.bake(ROWS.with_columns(positive=dt.timedelta(days=-2)))


def test_an_expression_cannot_compare_a_duration_with_a_number():
    def flags(text):
        return ti.recipe("~ .", STAYS).step_mutate(flag=text).prep().juice()["flag"].to_list()

    assert flags("\"left\" - came > INTERVAL '3 days'") == [False, True, None]
    assert flags('"left" - came > 0') == [True, True, None]
    with pytest.raises(ti.ArgumentError, match="compares a duration with a number"):
        flags('CASE WHEN 3 <= "left" - came THEN 1 ELSE 0 END')


@pytest.mark.parametrize(
    "finish",
    [
        lambda recipe: recipe.step_mutate(rate="normal / positive"),
        lambda recipe: recipe.step_mutate(long="positive > 1"),
        lambda recipe: recipe.step_interact("~ normal:positive").step_rm("positive"),
    ],
)
def test_a_selector_takes_a_duration_that_is_later_read_as_a_number(finish):
    recipe = finish(ti.recipe("y ~ .").step_center())
    assert_frame_equal(recipe.prep(as_durations(ROWS)).juice(), recipe.prep(ROWS).juice())


def test_a_model_of_a_duration_can_be_saved(tmp_path):
    fit = ti.logistic_reg().fit("y ~ .", rows := as_durations(ROWS))
    ti.save(fit, path := tmp_path / "fit.tidyimb")
    assert_frame_equal(
        ti.load(path).augment(as_durations(ROWS, "ns")).drop("positive"), fit.augment(rows).drop("positive")
    )


def test_the_summary_calls_a_duration_numeric():
    assert ti.recipe("y ~ positive", as_durations(ROWS)).summary()["type"][0] == "numeric"


def test_a_time_of_day_is_not_a_number():
    data = DATA.select("normal", "y", at=pl.col("moment").dt.time())
    assert ti.recipe("y ~ .", data).step_normalize().prep().juice()["at"].equals(data["at"])
    with pytest.raises(ti.DataError, match=r"cannot use at.*step_time\(\)"):
        ti.logistic_reg().fit("y ~ .", data)
