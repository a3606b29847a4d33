"""Samplers, class weights and `adjust_prior` must not count rows that the model then drops."""

import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import ignore_warnings

pytestmark = ignore_warnings

GLM, PLAIN = ti.logistic_reg(), ti.recipe("y ~ .")


def noise_with_gaps(share=0.1):
    """`x` is missing in 70% of the events and 5% of the other rows."""
    random = np.random.default_rng(0)
    y = random.random(2000) < share
    x = np.where(random.random(2000) < np.where(y, 0.7, 0.05), np.nan, random.normal(size=2000))
    return pl.DataFrame({"x": x, "z": random.normal(size=2000), "y": y * 1}).fill_nan(None)


DATA = noise_with_gaps()
COMPLETE = DATA.drop_nulls()


def risks(fit, rows=COMPLETE):
    return fit.predict(rows, "prob")[".pred_1"].to_numpy()


BALANCED = {
    "recipe weights": lambda model: ti.workflow(PLAIN.add_case_weights(), model),
    "workflow weights": lambda model: ti.workflow("y ~ .", model).add_case_weights(),
    "upsample": lambda model: ti.workflow(PLAIN.step_upsample(seed=1), model),
    "downsample": lambda model: ti.workflow(PLAIN.step_downsample(seed=1).step_normalize(), model),
    "naomit afterwards": lambda model: ti.workflow(PLAIN.add_case_weights().step_naomit(), model),
}


@pytest.mark.parametrize("model", [GLM, ti.multinom_reg()], ids=lambda model: model.name)
@pytest.mark.parametrize("way", BALANCED)
def test_the_fit_is_the_one_to_the_complete_rows(way, model):
    flow = BALANCED[way](model)
    assert risks(flow.fit(DATA)) == pytest.approx(risks(flow.fit(COMPLETE)))
    assert risks(flow.fit(DATA)).mean() == pytest.approx(0.5, abs=0.03)


def test_one_warning_counts_the_raw_rows():
    with pytest.warns(ti.TidyimbWarning) as heard:
        BALANCED["upsample"](GLM).fit(DATA)
    (message,) = (str(each.message) for each in heard)
    assert f"leaves out {DATA['x'].null_count()} of 2,000 rows, for missing values in 'x'" in message


def test_values_that_a_formula_or_a_later_step_makes_missing_count_too():
    signed = DATA.with_columns(pl.col("x").abs().fill_null(-1))
    fit = GLM.fit("y ~ log(x)", signed, case_weights=ti.balanced_weights())
    assert risks(fit, signed.filter(pl.col("x") > 0)).mean() == pytest.approx(0.5, abs=0.03)
    recipe = PLAIN.step_upsample(seed=1).step_mutate(x="CASE WHEN x > 0 THEN x END")
    assert np.nanmean(risks(ti.workflow(recipe, GLM).fit(signed), signed)) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("later", [ti.Recipe.step_impute_median, lambda recipe: recipe.step_rm("x")])
def test_rows_whose_gaps_a_later_step_mends_are_kept(later):
    recipe = later(PLAIN.step_downsample(seed=1))
    assert ti.workflow(recipe, GLM).fit(DATA).glance()["nobs"].item() == 2 * DATA["y"].sum()


def test_an_engine_that_takes_gaps_keeps_their_rows():
    fit = BALANCED["downsample"](ti.decision_tree()).fit(DATA)
    assert fit.extract_recipe().tidy(1)["after"].to_list() == [DATA["y"].sum()] * 2


def test_steps_before_an_earlier_naomit_still_learn_from_every_row():
    recipe = PLAIN.step_center("z").step_naomit().step_upsample(seed=1)
    learned = ti.workflow(recipe, GLM).fit(DATA).extract_recipe().tidy(1)
    assert learned["value"].item() == pytest.approx(DATA["z"].mean())


@pytest.mark.parametrize("way", [*BALANCED, None])
def test_the_prior_is_that_of_the_rows_that_can_be_scored(way):
    flow = BALANCED[way](GLM) if way else ti.workflow(PLAIN, GLM)
    fit = flow.add_tailor(ti.tailor().adjust_prior()).fit(DATA)
    assert risks(fit).mean() == pytest.approx(COMPLETE["y"].mean(), rel=0.15)


def test_resamples_and_profile_limits_use_the_same_rows():
    flow, folds = BALANCED["upsample"](GLM), ti.vfold_cv(DATA, v=2, seed=1)
    saved = flow.fit_resamples(folds, control=ti.control_grid(save_pred=True)).collect_predictions()
    assert saved[".pred_1"].mean() == pytest.approx(0.5, abs=0.05)
    expected = flow.fit(COMPLETE).tidy(conf_int=True, data=COMPLETE)
    assert flow.fit(DATA).tidy(conf_int=True, data=DATA).equals(expected)


def test_the_event_stays_the_class_that_is_rarer_in_the_data():
    data = noise_with_gaps(0.6).with_columns(pl.col("y").replace_strict({1: "common", 0: "rare"}))
    assert BALANCED["recipe weights"](GLM).fit(data).event == "rare"


def test_a_class_without_complete_rows_is_named():
    data = DATA.with_columns(y=pl.when(pl.col("x").is_null()).then(2).otherwise("y").cast(str))
    with pytest.raises(ti.DataError, match="No usable rows are left in class '2'"):
        BALANCED["recipe weights"](ti.multinom_reg()).fit(data)
