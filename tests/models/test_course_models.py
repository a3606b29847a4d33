"""Tied neighbours, glmnet's path, intervals for predictions, and the models of counts and of shrunken covariances."""

import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import assert_same_values, from_r, simulated, unpack

R = from_r("course_models")
TRAIN, TEST = unpack(R["train"]), unpack(R["test"])


def check_against_r(case, rtol, **options):
    spec = getattr(ti, case["model"])(**dict(case["arguments"]))
    given = dict(case["options"])
    spec = spec.set_engine(case["engine"] or spec.engine, **given, **options)
    found = spec.fit(case["formula"], TRAIN.head(case["rows"])).predict(
        TEST, case["type"], **dict(case["more"])
    )
    assert_same_values(found, unpack(case["predictions"]), rtol=rtol)


def title(case):
    return f"{case['model']}-{case['formula']}-{case['type']}"


@pytest.mark.parametrize("case", R["ties"] + R["exact"], ids=title)
def test_predictions_are_rs(case):
    check_against_r(case, 1e-9)


@pytest.mark.parametrize("case", R["paths"], ids=title)
def test_the_path_gives_glmnets_predictions(case):
    check_against_r(case, 1e-8, use_path=True)


def test_ties_fall_as_in_r_after_normalising():
    recipe = ti.recipe("amount ~ u + tenths + work").step_dummy("work", one_hot=True).step_normalize()
    fit = ti.workflow(recipe, ti.nearest_neighbor("regression")).fit(TRAIN)
    assert_same_values(fit.predict(TEST), unpack(R["after_recipe"]))


def test_tied_neighbours_do_not_depend_on_the_batch_or_on_tuning():
    spec, folds = ti.nearest_neighbor("regression", neighbors=ti.tune()), ti.vfold_cv(TRAIN, 2, seed=1)
    tuned = spec.tune_grid("amount ~ u + v", folds, grid=pl.DataFrame({"neighbors": [2, 12]}))
    alone = spec.set_args(neighbors=2).fit_resamples("amount ~ u + v", folds)
    assert tuned.collect_metrics()["mean"].head(2).to_list() == alone.collect_metrics()["mean"].to_list()
    fit = spec.set_args(neighbors=4).fit("amount ~ u + v", TRAIN)
    assert fit.predict(TEST.tail(3)).equals(fit.predict(TEST).tail(3))


def test_poisson_inference_is_rs():
    fit = ti.poisson_reg().fit("visits ~ a + u + work", TRAIN)
    assert_same_values(fit.tidy(conf_int=True), unpack(R["poisson"]["tidy"]), rtol=1e-6)
    assert_same_values(fit.glance(), unpack(R["poisson"]["glance"]))


def test_upsampling_can_resample_the_larger_class_as_r_does():
    recipe = ti.recipe("y ~ amount").step_upsample("y", over_ratio=0.8, resample_larger=True, seed=3)
    assert_same_values(recipe.prep(TRAIN).juice(), unpack(R["upsampled"]))


@pytest.mark.parametrize("seed", range(3))
def test_intervals_nest_and_follow_the_rows(seed):
    data = simulated(40, seed=seed)
    fit = ti.workflow(ti.recipe("x1 ~ x2").step_normalize(), ti.linear_reg()).fit(data)
    (low, high), (lower, higher) = (fit.predict(data, type).to_numpy().T for type in ("conf_int", "pred_int"))
    assert (np.diff([lower, low, fit.predict(data)[".pred"], high, higher], axis=0) > 0).all()
    with pytest.warns(ti.TidyimbWarning, match="null predictions: missing values in 'x2'"):
        found = fit.predict(pl.DataFrame({"x2": [None, data["x2"][0]]}).lazy(), "conf_int").collect()
    assert found[".pred_lower"].to_list() == [None, pytest.approx(low[0])]


def test_a_tree_leaves_out_a_column_without_values():
    with pytest.warns(ti.TidyimbWarning, match="leaves out 'note'"):
        fit = ti.decision_tree().fit(
            "y ~ a + note", TRAIN.with_columns(note=pl.lit(None, pl.Enum(["p", "q"])))
        )
    assert fit.predict(TEST, "prob").equals(ti.decision_tree().fit("y ~ a", TRAIN).predict(TEST, "prob"))


def test_sorted_levels_read_text_as_a_factor():
    data = TRAIN.with_columns(y=pl.when(y="sick").then(pl.lit("yes")).otherwise(pl.lit("no")))
    fit = ti.workflow("y ~ a", ti.logistic_reg(), event_level="sorted").fit(data)
    assert (fit.event, fit.tidy()["estimate"][1] > 0) == ("no", True)
    assert ti.workflow("amount ~ a", ti.linear_reg(), event_level="sorted").fit(data).event is None


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ti.poisson_reg().fit("a ~ b", TRAIN), "cannot be negative, but 'a'"),
        (lambda: ti.discrim_regularized(frac_identity=0).fit("y ~ a", TRAIN), "`frac_common_cov` needs"),
        (lambda: ti.logistic_reg().fit("y ~ a", TRAIN).predict(TEST, "pred_int"), "Only linear regression"),
        (lambda: ti.discrim_linear().fit("y ~ a", TRAIN).predict(TEST, "conf_int"), 'engines "lm" and "glm"'),
        (lambda: ti.linear_reg().fit("b ~ a", TRAIN).predict(TEST, "conf_int", level=95), "`level`"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ti.TidyimbError, match=message):
        call()
