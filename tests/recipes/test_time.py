"""`step_time`, and the default selection that it shares with the other steps for dates."""

import datetime as dt
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tidyimb as ti
from tests.helpers import assert_same_values, from_r, unpack
from tests.recipes.examples import DATA

R = from_r("time_steps")
FEATURES = ["am", "hour", "hour12", "minute", "second", "decimal_day"]
INSTANTS = (pl.Series("when", R["seconds"], pl.Float64) * 1000).cast(pl.Int64).cast(pl.Datetime("ms", "UTC"))
EVERY_FEATURE = ti.recipe("y ~ .").step_time(features=FEATURES, keep_original_cols=False)
FORMS = {
    "zoned": lambda frame: frame,
    "naive": lambda frame: frame.with_columns(pl.col("when").dt.replace_time_zone(None)),
    "nanoseconds": lambda frame: frame.with_columns(pl.col("when").dt.cast_time_unit("ns")),
    "time": lambda frame: frame.with_columns(pl.col("when").dt.time()),
    "pandas": lambda frame: frame.to_pandas(),
    "pandas_time": lambda frame: frame.with_columns(pl.col("when").dt.time()).to_pandas(),
}


def in_zone(zone):
    when = INSTANTS.dt.convert_time_zone(zone)
    return pl.DataFrame({"when": when, "Due": when + dt.timedelta(minutes=90), "y": 1})


def test_the_defaults_and_tidy_are_rs():
    recipe, expected = ti.recipe("y ~ .", in_zone("UTC")).step_time("when", "Due"), R["time"]
    assert recipe.prep().juice().columns == expected["names"]
    assert_same_values(recipe.prep().juice().drop("when", "Due"), unpack(expected["baked"]))
    assert_same_values(recipe.prep().tidy(1).drop("id"), unpack(expected["tidy"]))
    assert_same_values(recipe.tidy(1).drop("id"), unpack(expected["untrained"]))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("zone", R["time_by_zone"])
def test_every_feature_is_rs(zone, form):
    data, expected = FORMS[form](in_zone(zone).drop("Due")), R["time_by_zone"][zone]["baked"]
    baked = EVERY_FEATURE.prep(data).bake(data)
    assert_same_values(baked, unpack(expected))
    types = {"logical": pl.Boolean, "integer": pl.Int32, "numeric": pl.Float64}
    assert baked.dtypes[1:] == [types[expected[name]["type"]] for name in baked.columns[1:]]


def test_new_data_are_read_in_the_zone_of_training():
    prepped = EVERY_FEATURE.prep(in_zone("America/New_York").drop("Due"))
    expected = unpack(R["time_by_zone"]["America/New_York"]["baked"])
    assert_same_values(prepped.bake(in_zone("Asia/Kathmandu").lazy()).collect(), expected)


@pytest.mark.parametrize("zone", R["time_by_zone"])
@pytest.mark.parametrize("year", [1919, 1985, 2021])
def test_many_rows_are_read_as_polars_reads_them(zone, year):
    start = dt.datetime(year, 1, 1)
    when = pl.datetime_range(start, start + dt.timedelta(400), "29m", time_zone="UTC", eager=True)
    when = when.dt.convert_time_zone(zone).extend_constant(None, 1)
    recipe = ti.recipe("~ .").step_time(features=["hour", "minute"]).step_date(features="doy")
    baked = recipe.prep(when.to_frame("when")).juice()
    assert baked["when_hour"].equals(when.dt.hour())
    assert baked["when_minute"].equals(when.dt.minute())
    assert baked["when_doy"].equals(when.dt.ordinal_day())


@given(st.datetimes(dt.datetime(1971, 1, 1), dt.datetime(2090, 1, 1)))
def test_the_clock_is_pythons(instant):
    local = instant.replace(tzinfo=dt.UTC).astimezone(ZoneInfo("Europe/Berlin"))
    when = pl.Series([instant]).dt.replace_time_zone("UTC").dt.convert_time_zone("Europe/Berlin")
    baked = EVERY_FEATURE.prep(pl.DataFrame({"when": when, "y": 1})).juice().row(0)
    second = local.second + local.microsecond / 1e6
    assert baked[1:5] == (local.hour < 12, local.hour, int(f"{local:%I}"), local.minute)
    assert baked[5:] == pytest.approx((second, local.hour + local.minute / 60 + second / 3600))


MIXED = in_zone("UTC").with_columns(
    day=pl.col("when").dt.date(), at=pl.col("when").dt.time(), noted=pl.col("when")
)


@pytest.mark.parametrize(
    ("step", "selected"),
    [
        ("step_date", {"when", "Due", "day"}),
        ("step_time", {"when", "Due", "at"}),
        ("step_holiday", {"when", "Due", "day"}),
    ],
)
def test_the_default_takes_suitable_predictors_and_the_time(step, selected):
    recipe = (
        ti.recipe("y ~ .", MIXED).update_role("when", new_role="time").update_role("noted", new_role="id")
    )
    prepped = getattr(recipe, step)(keep_original_cols=False).prep()
    assert set(prepped.tidy(1)["terms"]) == selected == set(MIXED.columns) - set(prepped.juice().columns)
    assert set(prepped.summary().filter(source="derived")["role"]) == {"predictor"}
    with pytest.raises(ti.DataError, match="no column 'when'"):
        prepped.bake(MIXED.drop("when"))


@pytest.mark.parametrize("step", ["step_date", "step_time", "step_holiday"])
def test_a_time_that_is_a_number_is_not_selected(step):
    recipe = ti.recipe("y ~ .", pl.DataFrame({"week": [1, 2], "y": 1})).update_role("week", new_role="time")
    assert getattr(recipe, step)().prep().juice().columns == ["week", "y"]


def test_a_synthetic_row_has_the_time_of_its_seed():
    recipe = ti.recipe("y ~ normal + moment", DATA).update_role("moment", new_role="time")
    rows = recipe.step_smote(seed=1).step_time().prep().juice().filter(y="yes")
    assert rows.height == 90
    assert set(rows["moment_hour"]) == set(DATA.filter(y="yes")["moment"].dt.hour())


@pytest.mark.parametrize(
    ("add", "message"),
    [
        (lambda recipe: recipe.step_time("day"), "needs Datetime or Time columns, unlike 'day'"),
        (lambda recipe: recipe.step_time(features="hours"), "Did you mean 'hour'"),
        (lambda recipe: recipe.step_time().step_time(), "'when_hour' would overwrite"),
    ],
)
def test_mistakes(add, message):
    with pytest.raises(ti.TidyimbError, match=message):
        add(ti.recipe("y ~ .", MIXED)).prep()
