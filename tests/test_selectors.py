import datetime

import polars as pl
import polars.selectors as cs
import pytest

import tidyimb as ti

DATA = pl.DataFrame(
    {
        "id": [1],
        "Age": [30],
        "age.group": pl.Series(["young"], dtype=pl.Enum(["young"])),
        "city": ["Oslo"],
        "flag": [True],
        "day": [datetime.date(2020, 1, 1)],
        "^x$": [0.5],
        "y": [1],
    }
)
PREPPED = ti.recipe("y ~ .", DATA).update_role("id", new_role="id").prep()


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        ([ti.all_predictors()], "Age age.group city flag day ^x$"),
        ([ti.all_outcomes()], "y"),
        ([ti.all_numeric()], "id Age ^x$ y"),
        ([ti.all_numeric_predictors()], "Age ^x$"),
        ([ti.all_nominal()], "age.group city"),
        (
            [ti.all_nominal_predictors(), ti.all_logical_predictors(), ti.all_date_predictors()],
            "age.group city flag day",
        ),
        ([ti.has_role("id")], "id"),
        ([ti.starts_with("age")], "Age age.group"),
        ([ti.starts_with("age", ignore_case=False)], "age.group"),
        ([ti.ends_with(["ty", "ag"])], "city flag"),
        ([ti.contains(".")], "age.group"),
        ([ti.matches("^.a")], "day"),
        ([ti.col_range("city", "day")], "city flag day"),
        ([ti.col_range("day", "city")], "day flag city"),
        (["y", ["^x$", "y"]], "y ^x$"),
        ([-ti.all_predictors()], "id y"),
        ([ti.all_numeric(), -ti.all_outcomes()], "id Age ^x$"),
        ([ti.all_numeric(), -ti.all_of("id", "y")], "Age ^x$"),
        (["city", ~ti.all_predictors()], "city id y"),
        ([ti.all_numeric() - "id" - ti.all_outcomes()], "Age ^x$"),
        ([ti.all_numeric() & ti.starts_with("a")], "Age"),
        (["flag" | ti.all_outcomes()], "flag y"),
        ([ti.everything() - ti.all_predictors()], "id y"),
        ([cs.integer()], "id Age y"),
        ([ti.all_predictors() & cs.integer()], "Age"),
        ([pl.col("city")], "city"),
    ],
    ids=lambda value: repr(value).partition(" at 0x")[0],
)
def test_selection(selection, expected):
    assert PREPPED.juice(*selection).columns == expected.split()


@pytest.mark.parametrize("selector", ["cty", -ti.all_of("cty"), ti.col_range("Age", "cty")])
def test_a_misspelt_name_gets_a_suggestion(selector):
    with pytest.raises(ti.DataError, match="Did you mean 'city'"):
        PREPPED.juice(selector)


def test_a_polars_selector_with_an_unknown_name_is_our_error():
    with pytest.raises(ti.DataError, match="cty"):
        PREPPED.juice(cs.by_name("cty"))


def test_a_bad_pattern_is_an_argument_error():
    with pytest.raises(ti.ArgumentError, match="regular expression"):
        ti.matches("(")
