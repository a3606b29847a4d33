"""`step_holiday` and `list_holidays`."""

import datetime as dt
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tidyimb as ti
from tests.helpers import assert_same_values, from_r, unpack
from tests.persist.cases import edit_records, fit_of

R = from_r("time_steps")
DATES = pl.DataFrame({"when": pl.Series(R["days"]).str.to_date()}).with_columns(
    Due=pl.col("when") + dt.timedelta(7), y=1
)
dated = ti.recipe("y ~ .", DATES)
CASES = {
    "holiday": dated.step_holiday("when", "Due"),
    "holiday_us": dated.step_holiday("when", holidays=ti.list_holidays("US"), keep_original_cols=False),
}
AUTUMN = ("JPAutumnalEquinox", "JPShuubunNoHi")


def dates_of(holidays, first, last):
    days = pl.date_range(dt.date(first, 1, 1), dt.date(last, 12, 31), eager=True).alias("day")
    baked = ti.recipe("~ .", days.to_frame()).step_holiday(holidays=holidays).prep().juice().drop("day")
    return {column.name.removeprefix("day_"): days.filter(column == 1).to_list() for column in baked}


def read_calendar(text):
    year = None
    for date in text.split():
        year = int(date[:-4]) if date[:-4] else year + 1
        yield dt.date(year, int(date[-4:-2]), int(date[-2:]))


@pytest.mark.parametrize("case", CASES)
def test_bake_and_tidy_are_rs(case):
    prepped, expected = CASES[case].prep(), R[case]
    assert prepped.juice().columns == expected["names"]
    assert_same_values(prepped.bake(DATES).drop("when", "Due", strict=False), unpack(expected["baked"]))
    assert_same_values(prepped.tidy(1).drop("id"), unpack(expected["tidy"]))
    assert_same_values(CASES[case].tidy(1).drop("id"), unpack(expected["untrained"]))


def test_the_names_are_rs():
    assert ti.list_holidays() == list(R["calendar"])
    assert ti.list_holidays("US") == R["us"]
    with pytest.raises(ti.ArgumentError, match="not a valid regular expression"):
        ti.list_holidays("(")


def test_the_dates_of_111_years_are_rs():
    expected = {name: list(read_calendar(text)) for name, text in R["calendar"].items() if name not in AUTUMN}
    assert dates_of(list(expected), 1950, 2060) == expected


def test_the_autumn_equinox_follows_the_sun():
    """The days are those of the Python package holidays. R has the 23rd in 1979, 2012, 2020 and 2032."""
    unusual = {1979: 24} | dict.fromkeys(range(2012, 2041, 4), 22)
    expected = [dt.date(year, 9, unusual.get(year, 23)) for year in range(1976, 2041)]
    assert dates_of(AUTUMN, 1976, 2040) == dict.fromkeys(AUTUMN, expected)


@given(st.integers(1680, 2260))
def test_easter_is_that_of_pandas(year):
    assert dates_of("Easter", year, year) == {
        "Easter": [(pd.Timestamp(year, 1, 1) + pd.offsets.Easter()).date()]
    }


def test_a_datetime_counts_on_its_local_day():
    evenings = [dt.datetime(2013, 12, day, 22, tzinfo=ZoneInfo("America/New_York")) for day in (24, 25)]
    data = pl.DataFrame({"at": evenings})
    prepped = ti.recipe("~ .", data).step_holiday().prep()
    in_utc = data.with_columns(pl.col("at").dt.convert_time_zone("UTC")).to_pandas()
    assert prepped.bake(in_utc)["at_ChristmasDay"].to_list() == [0, 1]


OWN = [dt.date(2013, 3, 5), dt.date(2021, 6, 19)]


@pytest.mark.parametrize(
    "dates",
    [
        OWN,
        ["2021-06-19", "2013-03-05", "2013-03-05"],
        pl.Series(OWN),
        np.array(OWN, "M8[ns]"),
        pd.Series(pd.to_datetime(OWN)),
        pd.to_datetime(OWN).tz_localize("Asia/Tokyo"),
    ],
)
def test_holidays_of_ones_own(dates):
    found = dates_of([{"fair": dates}, "BoxingDay", {"Easter": "2014-01-02"}], 2013, 2021)
    assert list(found) == ["fair", "BoxingDay", "Easter"]
    assert (found["fair"], found["Easter"]) == (OWN, [dt.date(2014, 1, 2)])


@pytest.mark.parametrize(
    ("holidays", "message"),
    [
        ("Christmas", "no holiday 'Christmas'. Did you mean 'Christmas"),
        ([], "is empty"),
        (OWN, "or a mapping from a name to dates, not date"),
        (None, "or a mapping"),
        ({1: OWN}, "keys are names"),
        ({"fair": ["5/3/2013"]}, "'fair' needs dates.*'5/3/2013'"),
        ({"fair": [20130305]}, "needs dates"),
        ({"fair": [pd.NaT]}, "needs dates"),
        (["Easter", "Easter"], "'when_Easter' would overwrite"),
    ],
)
def test_mistakes(holidays, message):
    with pytest.raises(ti.TidyimbError, match=message):
        dated.step_holiday(holidays=holidays).prep()


@pytest.mark.parametrize(
    ("step", "change"),
    [
        ("holiday", {"holidays": ["Never"]}),
        ("holiday", {"own_dates": {"sale": ["today"]}}),
        ("holiday", {"own_dates": {"sale": ["20200514"]}}),
        ("holiday", {"columns": ["y"]}),
        ("time", {"features": ["week"]}),
        ("time", {"columns": ["y"]}),
    ],
)
def test_an_edited_file_is_refused(step, change, tmp_path):
    ti.save(fit_of(f"recipe-step_{step}"), path := tmp_path / "fit.tidyimb")
    edit_records(path, f"fitted.{step}", lambda record: record | change)
    with pytest.raises(ti.DataError, match="is damaged"):
        ti.load(path)
