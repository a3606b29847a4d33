import warnings

import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import assert_same_values, from_r, simulated, unpack
from tests.recipes.examples import DATA
from tidyimb.port import port_script
from tidyimb.testing import check_step

R = from_r("checks")
TRAIN = unpack(R["train"])
BASE = ti.recipe("y ~ .", TRAIN).update_role("id", new_role="id")
RECIPES = {
    "range": BASE.check_range("x"),
    "range_slack": BASE.check_range("x", slack_prop=(0, 0.5)),
    "range_warn": BASE.check_range("x", warn=True),
    "range_skip": BASE.check_range("x", skip=True),
    "new_values": BASE.check_new_values("g"),
    "new_numbers": BASE.check_new_values("x"),
    "new_gaps": BASE.check_new_values("g", ignore_NA=False),
    "missing": BASE.check_missing("g", "id"),
    "cols": BASE.check_cols("id"),
}


def verdict(prepped, rows):
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", ti.TidyimbWarning)
            prepped.bake(rows)
    except ti.DataError:
        return "error"
    except ti.TidyimbWarning:
        return "warning"
    return "passes"


@pytest.mark.parametrize("name", RECIPES)
def test_verdicts_equal_r(name, tmp_path):
    ti.save(prepped := RECIPES[name].prep(), tmp_path / "fit")
    # R requires an id whether or not a check reads it.
    expected = R["verdicts"][name] | ({} if name in ("missing", "cols") else {"no_id": "passes"})
    for each in (prepped, ti.load(tmp_path / "fit")):
        assert {case: verdict(each, unpack(rows)) for case, rows in R["rows"].items()} == expected


def test_tidy_equals_r():
    prepped = BASE.check_range("x").check_new_values("g").check_missing("x").check_cols("x").prep()
    assert_same_values(prepped.tidy().drop("id"), unpack(R["tidy"]))
    assert prepped.tidy(2)["terms"].to_list() == ["g"]


@pytest.mark.parametrize(
    ("check", "columns"),
    [
        ("range", ["normal", "count"]),
        ("new_values", ["text", "level"]),
        ("missing", ["day"]),
        ("cols", ["text"]),
    ],
)
def test_the_rules_of_every_step(check, columns):
    failing_rows = ["batches", "nulls_in_new_data"] if check == "missing" else ["one_training_row"]
    data = DATA.select(*columns, "y")
    check_step(
        getattr(ti.Recipe, f"check_{check}"),
        data.with_columns(pl.concat([data[columns[0]].head(3), data[columns[0]].head(-3)])),
        "y",
        takes_nulls=check != "missing",
        skip=failing_rows,
    )


def test_a_workflow_checks_new_rows_and_not_its_own_folds():
    data = simulated(90, 30).with_columns(id=pl.int_range(120))
    recipe = ti.recipe("y ~ .").update_role("id", new_role="id").check_range(slack_prop=0)
    recipe = recipe.check_missing(ti.everything())
    fit = ti.workflow(recipe, ti.logistic_reg(), ti.tailor().adjust_probability_calibration()).fit(data)
    assert fit.predict(data.drop("y")).height == 120
    for rows, message in [
        (data.with_columns(x2=-99), r"check_range\(\): 'x2' reaches -99, below"),
        (data.with_columns(id=None), r"check_missing\(\): 'id' has missing values"),
        (data.drop("id"), "no column 'id'"),
    ]:
        with pytest.raises(ti.DataError, match=message):
            fit.predict(rows)


def test_a_value_in_another_type_is_not_new():
    data = pl.DataFrame({"code": ["01", "02"], "dose": pl.Series([0.1, 0.7], dtype=pl.Float32), "y": [1, 2]})
    prepped = ti.recipe("y ~ .").check_new_values("code", "dose").prep(data)
    assert prepped.bake(pl.DataFrame({"code": [2], "dose": [0.7]}))["code"].item() == "02"


@pytest.mark.parametrize("slack", [-1, (1, 2, 3), "wide"])
def test_bad_slack(slack):
    with pytest.raises(ti.ArgumentError, match="slack_prop"):
        BASE.check_range(slack_prop=slack)


def test_port_passes_them_through():
    code = (
        "recipe(y ~ ., df) |> check_range(x, slack_prop = c(0, 1)) |> check_new_values(g, ignore_NA = FALSE)"
    )
    text = port_script(f"df <- read_csv('a.csv')\nrec <- {code} |> check_missing(x) |> check_cols(g)").text
    for call in (
        'check_range("x", slack_prop=[0, 1])',
        'check_new_values("g", ignore_NA=False)',
        'check_cols("g")',
    ):
        assert f".{call}" in text
