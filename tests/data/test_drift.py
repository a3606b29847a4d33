"""A column that arrives with another type gives the same answer, or is refused by name."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tidyimb as ti
from tests.helpers import ignore_warnings
from tidyimb.data.spellings import match_spelling
from tidyimb.data.times import as_time_type

GLM, RECIPE = ti.logistic_reg(), ti.recipe("y ~ .")


def training(levels):
    """The first level has 2 events in 10 rows, the second 4, and so on."""
    levels = pl.Series("g", levels)
    y = [int(row < 2 * (number + 1)) for number in range(len(levels)) for row in range(10)]
    return pl.DataFrame({"g": levels.gather(np.repeat(np.arange(len(levels)), 10)), "y": y})


def risks(fit, values):
    new = pd.DataFrame({"g": values}) if isinstance(values, pd.Categorical) else pl.DataFrame({"g": values})
    found = fit.predict(new, "prob")
    if isinstance(new, pl.DataFrame):
        assert fit.predict(new.lazy(), "prob").collect().equals(found)
    return found[".pred_1"].to_list()


FITS = {
    "formula": lambda data: GLM.fit("y ~ g", data),
    "factor": lambda data: GLM.fit("y ~ factor(g)", data),
    "xy": lambda data: GLM.fit_xy(data.drop("y"), data["y"]),
    "novel": ti.workflow(RECIPE.step_novel().step_dummy().step_zv(), GLM).fit,
    "left to the model": ti.workflow(RECIPE.step_impute_mode().step_rename(h="g"), GLM).fit,
    "encoded": ti.workflow(RECIPE.step_lencode_glm(folds=None), GLM).fit,
    "integer": ti.workflow(RECIPE.step_integer().step_mutate_at(fn="factor"), GLM).fit,
    "compared": ti.workflow(RECIPE.step_mutate(z="g = 'x'").step_rm("z"), GLM).fit,
}
# The levels in training, and the first two as they arrive.
DRIFTS = [
    (["FALSE", "TRUE", "unknown"], [False, True]),
    (["false", "true"], [0, 1]),
    (["0", "1"], [False, True]),
    (["01", "002", "x"], [1, 2]),
    (["1.0", "2.50"], [1.0, 2.5]),
    (["0.1", "1e3"], pl.Series([0.1, 1000], dtype=pl.Float32)),
    (["1.5", "2"], [Decimal("1.50"), Decimal("2.00")]),
    (["FALSE", "TRUE"], ["False", "True"]),
    (["FALSE", "TRUE"], pd.Categorical([False, True])),
    (["01", "02"], pd.Categorical([1, 2])),
    (["(0.0, 1.0]", "(1.0, 2.0]"], pd.Categorical(pd.interval_range(0, 2))),
]


@pytest.mark.parametrize("name", FITS)
def test_labels_match_by_value(name):
    for number, (levels, values) in enumerate(DRIFTS):
        dtype = (pl.String, pl.Categorical, pl.Enum(levels))[number % 3 if name == "novel" else 0]
        fit = FITS[name](training(levels).cast({"g": dtype}))
        assert risks(fit, values) == pytest.approx([0.2, 0.4]), levels


def test_a_loaded_fit_matches_too(tmp_path):
    ti.save(FITS["novel"](training(["FALSE", "TRUE", "unknown"])), tmp_path / "fit")
    assert risks(ti.load(tmp_path / "fit"), [True]) == pytest.approx([0.4])


@pytest.mark.parametrize("values", [["FALSE", "true"], [0, 1], [0.0, 1.0], pd.Categorical([False, True])])
def test_a_boolean_takes_other_spellings(values):
    assert risks(FITS["formula"](training([False, True])), values) == pytest.approx([0.2, 0.4])


@pytest.mark.parametrize(
    "fit",
    [
        FITS["factor"],
        ti.workflow(RECIPE.step_mutate_at(fn="factor").step_novel().step_dummy().step_zv(), GLM).fit,
    ],
)
def test_numbers_that_are_levels_match_in_any_type(fit):
    types = [pl.Float32, pl.Float64, pl.Decimal(5, 2), pl.Decimal(9, 3)]
    text = pl.Series(["0.1", "2.3"])
    for trained in types:
        fitted = fit(training(text.cast(trained)))
        for found in types:
            assert risks(fitted, text.cast(found)) == pytest.approx([0.2, 0.4]), (trained, found)
    large = pl.Series([2**60, 2**60 + 1])
    assert risks(fit(training(large)), large.cast(pl.UInt64)) == pytest.approx([0.2, 0.4])


@pytest.mark.parametrize("name", ["formula", "novel"])
@pytest.mark.parametrize(
    ("levels", "values"),
    [
        (["1", "01"], [1]),
        (["true", "TRUE"], [True]),
        (["no", "yes"], [True]),
        (["10", "20"], [True]),
        (["a", "b"], [1]),
        (["a", "b"], [dt.date(2024, 1, 1)]),
        ([False, True], [2]),
        ([False, True], ["yes"]),
    ],
)
def test_what_is_in_doubt_is_refused(name, levels, values):
    with pytest.raises(ti.DataError, match="Column 'g'"):
        risks(FITS[name](training(levels)), values)


COMPARING = [
    *(
        ti.workflow(recipe, GLM).fit
        for recipe in [
            RECIPE.step_mutate(g="g = 'TRUE'"),
            RECIPE.step_mutate(z="g = 'TRUE'").step_rm("g"),
            RECIPE.step_rename(h="g").step_mutate(h="h IN ('TRUE', 'yes')"),
            RECIPE.step_mutate(g="CASE g WHEN 'FALSE' THEN 0 ELSE 1 END"),
            RECIPE.step_mutate(g=pl.col("g").is_in(["TRUE"])),
            RECIPE.step_mutate(g=pl.col("g").replace_strict({"TRUE": 1}, default=0)),
            RECIPE.step_mutate(g="LOWER(g) = 'true'"),
        ]
    ),
    lambda data: GLM.fit('y ~ I(g == "TRUE")', data),
    ti.workflow().add_recipe(RECIPE).add_model(GLM, formula='y ~ I(2 * ("FALSE" != g))').fit,
]


@pytest.mark.parametrize("fit", COMPARING)
def test_true_and_false_take_the_spelling_that_an_expression_compares_with(fit):
    fitted = fit(training(["FALSE", "TRUE"]))
    for values in (["FALSE", "TRUE"], ["False", "True"], ["false", "true"], pd.Categorical([False, True])):
        assert risks(fitted, values) == pytest.approx([0.2, 0.4]), values


@pytest.mark.parametrize("fit", COMPARING[-2:])
def test_two_spellings_that_training_told_apart_stay_apart(fit):
    levels = ["True", "TRUE"] if fit is COMPARING[-2] else ["False", "FALSE"]
    assert risks(fit(training(levels)), levels) == pytest.approx([0.2, 0.4])


def test_a_value_that_an_expression_fills_in_is_no_spelling():
    fit = ti.workflow(RECIPE.step_mutate(g="COALESCE(g, 'false')"), GLM).fit(
        training(["FALSE", "TRUE", None])
    )
    assert risks(fit, ["FALSE", "TRUE", None]) == pytest.approx([0.2, 0.4, 0.6])


def test_categories_of_numbers_match_the_text_that_they_are_compared_with():
    fit = ti.workflow(RECIPE.step_mutate(g="g = '01'"), GLM).fit
    assert risks(fit(training(["02", "01"])), pd.Categorical([2, 1])) == pytest.approx([0.2, 0.4])
    both = training(["1", "01"]).cast({"g": pl.Categorical})
    assert risks(fit(both), pd.Categorical(["1", "01"])) == pytest.approx([0.2, 0.4])


@pytest.mark.parametrize("fit", COMPARING)
def test_a_spelling_that_the_fit_needs_but_has_not_kept_is_refused(fit):
    with pytest.raises(ti.DataError, match="Column 'g'.*needs its spelling"):
        risks(fit(training(["FALSE", "TRUE"])), [True])


@pytest.mark.parametrize(
    ("levels", "values"),
    [
        (["AA", "Aa"], ["aa"]),
        (["AA", "Aa"], pd.Categorical(["aa"])),
        (["1.1", "1.2"], ["1.10"]),
        (["7", "8"], pd.Categorical(["007"])),
        (["01", "02"], [3]),
    ],
)
def test_other_labels_stay_new(levels, values):
    with pytest.warns(ti.TidyimbWarning, match="'g' has the new level.*step_novel"):
        assert risks(FITS["formula"](training(levels)), values) == [None]


def test_cells_keep_their_case_where_it_tells_levels_apart():
    cells = pl.Series(["aa", "bb", "01"])
    assert match_spelling(cells, ["AA", "Aa", "Bb"]).to_list() == ["aa", "bb", "01"]
    assert match_spelling(cells, ["AA", "Bb", "1"]).to_list() == ["AA", "Bb", "1"]


@ignore_warnings
@pytest.mark.parametrize("preprocessor", ["y ~ g", RECIPE.step_dummy()])
@pytest.mark.parametrize(
    ("trained", "found"),
    [(["FALSE", "TRUE"], [False, True]), (["00", "01"], [0, 1]), ([False, True], [0, 1])],
)
def test_an_outcome_matches_by_value(preprocessor, trained, found):
    def labelled(data, labels):
        return data.with_columns(y=pl.Series(labels).gather(data["y"]))

    data = training(["a", "b", "c"])
    workflow = ti.workflow(preprocessor, GLM, ti.tailor().adjust_probability_calibration())
    fits = [workflow.fit(labelled(data, trained), labelled(data[3:], each)) for each in (trained, found)]
    assert fits[1].augment(data).equals(fits[0].augment(data))


ZONES = [None, "UTC", "Europe/Berlin", "America/Sao_Paulo", "Pacific/Auckland"]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.dates(dt.date(1990, 1, 1), dt.date(2030, 1, 1)), st.sampled_from(ZONES), st.integers(0, 23))
def test_the_day_survives_any_change_of_type(day, zone, hour):
    zoned, naive = pl.Datetime("ns", zone), pl.Series([dt.datetime.combine(day, dt.time(hour))])
    for times in (pl.Series([day]), naive):
        converted = as_time_type(times, zoned)
        assert (converted.dtype, converted.dt.date().item()) == (zoned, day)
        assert as_time_type(converted, pl.Date()).item() == day
        assert as_time_type(converted, pl.Datetime("ms")).dt.date().item() == day


class TestTimes:
    @staticmethod
    def baked(trained, values):
        data = pl.DataFrame({"t": pl.Series([dt.date(2024, 1, 1)]).cast(trained), "y": 1})
        return RECIPE.step_date(features="mday").prep(data).bake(pl.DataFrame({"t": values}))["t_mday"].item()

    def test_a_midnight_that_clocks_skip(self):
        assert self.baked(pl.Datetime("us", "America/Sao_Paulo"), [dt.date(2018, 11, 4)]) == 4

    def test_another_zone_is_read_in_that_of_training(self):
        late = dt.datetime(2024, 1, 1, 23, 30, tzinfo=dt.UTC)
        assert self.baked(pl.Datetime("us", "Europe/Berlin"), [late]) == 2

    def test_a_date_out_of_range_is_refused(self):
        with pytest.raises(ti.DataError, match="Column 't'.*9999"):
            self.baked(pl.Datetime("ns"), [dt.date(9999, 12, 31)])


def test_a_lazy_bake_has_the_types_of_an_eager_one():
    fitted, new = RECIPE.prep(training(["1", "2"]).cast({"g": pl.Enum(["1", "2"])})), pl.DataFrame({"g": [2]})
    assert fitted.bake(new.lazy()).collect().to_dict(as_series=False) == {"g": ["2"]}
