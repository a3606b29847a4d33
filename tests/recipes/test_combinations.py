"""What can go wrong only when steps follow one another."""

import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import simulated

NOISE = simulated(500, 100, shift=0).with_columns(y=(pl.col("y") == "b").cast(int))
BASE, LR = ti.recipe("y ~ ."), ti.logistic_reg()
LEVELS = pl.DataFrame(
    {"home": pl.Series(["rent", "own", None], dtype=pl.Enum(["own", "rent"])), "y": [0, 1, 0]}
)


@pytest.mark.parametrize("dtype", [pl.UInt8, pl.Boolean])
def test_an_expression_after_smote_gives_new_rows_the_values_of_training(dtype):
    data = NOISE.with_columns((pl.col("x1", "x2") > 0).cast(dtype))
    prepped = BASE.step_smote().step_mutate(gap="x1 - x2").prep(data)
    assert prepped.bake(data)["gap"].equals(prepped.juice()["gap"].head(600))
    assert set(prepped.bake(data)["gap"]) == {-1, 0, 1}


def test_copies_of_a_row_do_not_tell_the_pilot_its_class():
    scheme = ti.wce_weights(pilot=ti.nearest_neighbor(neighbors=1), seed=1)
    rows = BASE.step_upsample(seed=1).step_filter("x1 < 2").add_case_weights(scheme).prep(NOISE).juice()
    common, rare = rows.group_by("y").agg(pl.col(".case_weights").mean()).sort("y")[".case_weights"]
    assert rare > 2 * common  # on noise, a rare row's nearest stranger is nearly always common


@pytest.mark.parametrize("step", ["step_corr", "step_lincomb", "step_impute_median"])
def test_a_step_that_leaves_the_classes_alone_may_select_them(step):
    fit = ti.workflow(getattr(BASE, step)(ti.all_numeric()), LR).fit(NOISE)
    assert fit.tidy().equals(LR.fit("y ~ .", NOISE).tidy())


def test_target_encoding_may_follow_a_sampler_that_only_drops_rows():
    data = NOISE.with_columns(g=np.array(list("uvw") * 200))
    assert BASE.step_downsample().step_lencode_glm().prep(data).juice()["g"].dtype == pl.Float64


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        (BASE.step_mutate(x1="x1 + 2 * y", skip=True), "makes predictors from the outcome"),
        (BASE.step_rm(ti.all_outcomes()), r"step_rm\(\) removes the outcome 'y'"),
        (BASE.step_rm(ti.all_outcomes()).step_smote(), "no outcome to balance"),
        (BASE.step_poly("x1", skip=True), r"'x1_poly_1' is needed.*step_poly\(\)"),
        (BASE.step_poly("x1", skip=True).step_normalize(), r"step_normalize\(\): 'x1_poly_1' is needed"),
        (BASE.step_smote(indicator_column="new").step_mutate(copy="new"), r"'new' is needed.*step_smote\(\)"),
    ],
)
def test_a_recipe_that_cannot_serve_a_model_names_the_step(recipe, message):
    with pytest.raises(ti.DataError, match=message):
        ti.workflow(recipe, LR).fit(NOISE)


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        (BASE.step_filter("home != 'Rent'"), "Did you mean 'rent'"),
        (BASE.step_mutate(k=pl.when(pl.col("home") == "Rent").then(1).otherwise(0)), "Did you mean 'rent'"),
        (BASE.step_mutate(k="COALESCE(home, 'none')"), r"step_unknown\(\)"),
        (BASE.step_mutate(k=pl.col("home").fill_null("none")), r"step_unknown\(\)"),
    ],
)
def test_a_level_that_an_enum_lacks_is_not_passed_over(recipe, message):
    with pytest.raises(ti.TidyimbError, match=message):
        recipe.prep(LEVELS)


def test_known_levels_and_new_labels_are_fine():
    recipe = BASE.step_mutate(
        k="CASE WHEN home = 'rent' THEN 'Rent' ELSE 'no' END", home=pl.col("home").fill_null("own")
    )
    assert recipe.prep(LEVELS).juice("k", "home").rows() == [("Rent", "rent"), ("no", "own"), ("no", "own")]
