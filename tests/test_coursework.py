"""Smaller functions and arguments that R courses use."""

import subprocess
import sys

import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import assert_same_values, from_r, ignore_warnings, unpack

pytestmark = ignore_warnings

R = from_r("coursework")
TRAIN, NEW = unpack(R["train"]), unpack(R["new"])
CLASSES = ti.logistic_reg().fit("y ~ x + flag", TRAIN).augment(TRAIN)
AMOUNTS = ti.linear_reg().fit("amount ~ x", TRAIN).augment(TRAIN)


@pytest.mark.parametrize(
    ("case", "rows", "arguments", "estimate"),
    [
        ("classes", CLASSES, ["y", ".pred_class"], None),
        ("classes", CLASSES, ["y"], None),
        ("probabilities", CLASSES, ["y", ".pred_class", ".pred_yes"], None),
        ("three", unpack(R["three"]), ["grade", ti.col_range(".pred_low", ".pred_high")], ".pred_class"),
        ("amounts", AMOUNTS, ["amount"], ".pred"),
        ("amounts", AMOUNTS, ["amount"], None),
    ],
)
def test_metrics_gives_rs_table(case, rows, arguments, estimate):
    assert_same_values(ti.metrics(rows, *arguments, estimate=estimate), unpack(R["metrics"][case]), rtol=1e-7)


def test_metrics_takes_groups():
    assert ti.metrics(CLASSES.group_by("flag"), "y")["flag"].to_list() == [0, 1, 0, 1]


def test_the_package_of_metrics_does_not_hide_the_function():
    subprocess.run(
        [sys.executable, "-c", "import tidyimb as ti; ti.accuracy; assert callable(ti.metrics)"], check=True
    )


@pytest.mark.parametrize(
    "y", [TRAIN["y"], TRAIN.select("y"), TRAIN["y"].alias("the outcome"), TRAIN["y"].to_pandas()]
)
def test_fit_xy_gives_rs_coefficients(y):
    fit = ti.logistic_reg().fit_xy(TRAIN.select("x", "shop"), y)
    assert_same_values(fit.tidy().select("term", "estimate"), unpack(R["fit_xy"]), rtol=1e-6)


def test_fit_xy_takes_a_list_and_checks_it():
    spec, x = ti.linear_reg(), TRAIN.select("x")
    assert spec.fit_xy(x, TRAIN["amount"].to_list()).predict(x).equals(AMOUNTS.select(".pred"))
    with pytest.raises(ti.DataError, match="but `y` has 2"):
        spec.fit_xy(x, [1, 2])
    with pytest.raises(ti.DataError, match="holds the outcome"):
        spec.fit_xy(TRAIN, TRAIN["amount"])


def test_variables_choose_the_columns():
    workflow = ti.workflow(spec=ti.logistic_reg()).add_variables("y", ["x", "flag"])
    found = workflow.fit(TRAIN).predict(TRAIN.select("x", "flag").head(5), "prob")
    assert_same_values(found, unpack(R["variables"]), rtol=1e-7)
    assert workflow.fit_resamples(ti.vfold_cv(TRAIN, 2)).collect_notes().is_empty()
    everything = ti.workflow(spec=ti.logistic_reg()).add_variables("y", ti.everything())
    assert everything.fit(TRAIN.select("y", "x")).predictors == ["x"]


@pytest.mark.parametrize(
    ("name", "draw"),
    [
        ("loo_cv", lambda: ti.loo_cv(NEW)),
        ("validation_split", lambda: ti.validation_split(TRAIN, 0.8, strata="y")),
    ],
)
def test_resamples_hold_out_rs_rows(name, draw):
    ti.set_seed(3)
    resamples = draw()
    assert resamples.ids["id"].to_list() == R[name]["ids"]
    assert [split.assessment_rows.tolist() for split in resamples] == R[name]["rows"]


def test_leaving_one_out_predicts_every_row():
    control = ti.control_resamples(save_pred=True)
    results = ti.null_model().fit_resamples(
        "y ~ x", ti.loo_cv(TRAIN.head(20)), metrics=ti.accuracy, control=control
    )
    assert sorted(results.collect_predictions()[".row"]) == list(range(20))


def test_results_can_be_narrowed_to_some_candidates(capsys):
    spec = ti.logistic_reg(penalty=ti.tune(), engine="glmnet")
    grid = pl.DataFrame({"penalty": [0.001, 0.01, 0.1]})
    results = spec.tune_grid("y ~ x + flag", ti.vfold_cv(TRAIN, 2), grid=grid)
    table, best = results.collect_metrics(), results.select_best()
    small = pl.col("penalty") < 0.05
    assert results.filter_parameters(small).collect_metrics().equals(table.filter(small))
    chosen = ti.filter_parameters(results, parameters=best).collect_metrics()
    assert chosen.equals(table.filter(penalty=best["penalty"].item()))
    with pytest.raises(ti.ArgumentError, match="No candidate"):
        results.filter_parameters(pl.col("penalty") > 1)
    ti.show_notes(results)
    assert capsys.readouterr().out == "No fit left a note.\n"

    fit = spec.update(best).fit("y ~ x + flag", TRAIN)
    assert ti.vi(fit, lambda_=best["penalty"]).row(0)[::2] == ("x", "NEG")
    with pytest.raises(ti.ArgumentError, match="Fit it again"):
        ti.vi(fit, lambda_=7)


def test_each_different_note_is_shown_once(capsys):
    twins = TRAIN.with_columns(twin=pl.col("x"))
    ti.logistic_reg().fit_resamples("y ~ x + twin", ti.vfold_cv(twins, 3)).show_notes()
    (line,) = capsys.readouterr().out.splitlines()
    assert line.startswith("warning: ")
    assert "twin" in line


def test_engines_are_listed_by_mode():
    assert ("ranger", "regression") in ti.show_engines("rand_forest").rows()
    with pytest.raises(ti.ArgumentError, match="rand_forest"):
        ti.show_engines("random_forest")


def test_further_selectors():
    prepped = ti.recipe("y ~ .", TRAIN.with_columns(X=True)).prep()
    assert prepped.juice(ti.any_of(["shop", "absent", "x"])).columns == ["shop", "x"]
    assert prepped.juice(ti.all_factor_predictors()).columns == ["shop", "grade"]
    assert prepped.juice(ti.all_logical(), ti.all_factor()).columns == ["X", "shop", "grade", "y"]


def test_rs_redundant_arguments_are_accepted_only_where_they_hold():
    assert ti.logistic_reg().fit("y ~ x + flag", TRAIN, family="binomial").augment(TRAIN).equals(CLASSES)
    with pytest.raises(ti.ArgumentError, match="family='poisson'"):
        ti.linear_reg().fit("amount ~ x", TRAIN, family="poisson")
    prepped = ti.recipe("y ~ .", TRAIN).prep()
    assert ti.bake(prepped, TRAIN, composition="tibble").equals(TRAIN)
    with pytest.raises(ti.ArgumentError, match="composition"):
        prepped.bake(TRAIN, composition="matrix")


def test_importance_can_stand_upright_in_another_colour():
    fit = ti.logistic_reg().fit("y ~ x + flag", TRAIN)
    figure = ti.vip(fit, horizontal=False, aesthetics={"fill": "navy"}).draw()
    assert [label.get_text() for label in figure.axes[0].get_xticklabels()] == ["x", "flag"]
