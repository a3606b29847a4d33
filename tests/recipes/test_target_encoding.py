"""step_lencode_glm."""

import math

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import roc_auc_score

import tidyimb as ti
from tests.helpers import from_r, unpack

R = from_r("nominal_steps")
DATA = unpack(R["supervised"])
RECIPES = {
    "classes": ti.recipe("y ~ shop"),
    "weighted": ti.recipe("y ~ shop").add_case_weights("weight"),
    "amounts": ti.recipe("amount ~ shop"),
}


def many_levels(levels, effect=0.0, rows=6000):
    rng = np.random.default_rng(0)
    codes = rng.integers(0, levels, rows)
    log_odds = -2.5 + effect * rng.normal(size=levels)[codes]
    return pl.DataFrame({"x": codes.astype(str), "y": (rng.logistic(size=rows) < log_odds).astype(int)})


def training_auc(data, **arguments):
    return roc_auc_score(
        data["y"], ti.recipe("y ~ x", data).step_lencode_glm(**arguments).prep().juice()["x"]
    )


@pytest.mark.parametrize("folds", [5, None])
@pytest.mark.parametrize("name", RECIPES)
def test_new_data_get_the_coefficients_of_glm_in_r(name, folds):
    prepped, expected = RECIPES[name].step_lencode_glm(folds=folds).prep(DATA), R["encodings"][name]
    assert prepped.tidy(1)["level"].to_list() == [*"abcdefghijkl", "..new"]
    np.testing.assert_allclose(prepped.tidy(1)["value"], expected, atol=1e-8)
    baked = prepped.bake(pl.DataFrame({"shop": [*"abcdefghijkl", "unseen", None]}))
    np.testing.assert_allclose(baked["shop"], [*expected, expected[-1]], atol=1e-8)


def test_without_folds_the_training_rows_are_baked_like_any_others():
    prepped = RECIPES["classes"].step_lencode_glm(folds=None).prep(DATA)
    assert_frame_equal(prepped.juice(), prepped.bake(DATA))


@pytest.mark.parametrize("levels", [600, 2000, 100_000])
def test_noise_does_not_look_predictive(levels):
    assert training_auc(many_levels(levels), folds=None) > 0.75
    assert training_auc(many_levels(levels)) == pytest.approx(0.5, abs=0.05)


def test_signal_survives():
    assert training_auc(many_levels(100, effect=1.5)) > 0.75


def test_a_level_with_one_class_counts_one_more_case():
    data = pl.DataFrame({"x": list("aaabbbbc"), "y": ["no"] * 6 + ["yes"] * 2})
    values = ti.recipe("y ~ x", data).step_lencode_glm().prep().tidy(1)["value"]
    assert values[:3].to_list() == pytest.approx(
        [math.log(0.25 / 3.75), math.log(1 / 3), math.log(1.25 / 0.75)]
    )


def test_the_seed_is_drawn_like_a_samplers():
    def seed_of(step):
        ti.set_seed(3)
        return getattr(ti.recipe("y ~ shop"), step)().steps[0].seed

    def juiced(seed):
        return RECIPES["classes"].step_lencode_glm(seed=seed).prep(DATA).juice()

    assert seed_of("step_lencode_glm") == seed_of("step_upsample")
    assert juiced(1).equals(juiced(1))
    assert not juiced(1).equals(juiced(2))


def test_frequency_weights_are_repeated_rows():
    counts, recipe = np.arange(DATA.height) % 3 + 1, RECIPES["classes"].step_lencode_glm()
    weighted = recipe.add_case_weights(ti.frequency_weights("n")).prep(DATA.with_columns(n=counts))
    repeated = recipe.prep(DATA[np.repeat(np.arange(DATA.height), counts)])
    assert_frame_equal(weighted.juice().drop("n"), repeated.juice())
    assert_frame_equal(weighted.tidy(1), repeated.tidy(1))


def test_rows_without_an_outcome_teach_nothing():
    gappy = pl.concat([DATA, DATA.head(30).with_columns(y=None)], how="vertical_relaxed")
    values = RECIPES["classes"].step_lencode_glm().prep(gappy).tidy(1)["value"]
    np.testing.assert_allclose(values, R["encodings"]["classes"], atol=1e-8)


def test_a_workflow_predicts_without_the_outcome():
    data = many_levels(100, effect=1.5)
    fit = ti.workflow(ti.recipe("y ~ x").step_lencode_glm().step_smote(), ti.logistic_reg()).fit(data)
    assert roc_auc_score(data["y"], fit.augment(data.drop("y"))[".pred_1"]) > 0.75


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        (ti.recipe("y ~ shop").step_upsample().step_lencode_glm(), "before the sampler"),
        (ti.recipe("shop ~ y").step_lencode_glm(), "'shop' must be numeric or have two classes"),
        (ti.recipe("y ~ shop").step_lencode_glm(ti.all_nominal()), "cannot encode itself"),
        (ti.recipe("~ shop").step_lencode_glm(), "one column, but chooses none"),
    ],
)
def test_mistakes_are_named(recipe, message):
    with pytest.raises(ti.TidyimbError, match=message):
        recipe.prep(DATA)
