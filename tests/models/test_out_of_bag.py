"""A forest's out-of-bag predictions, and tailors that learn from them."""

import pickle

import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import from_r, score, simulated

DATA = simulated(300, 100).with_columns(site=pl.format("s{}", pl.int_range(400) % 40))
FOREST = ti.rand_forest(trees=200, seed=1)
SEARCH = ti.tailor(seed=1).adjust_probability_threshold(maximize=ti.j_index)
PLAIN = ti.recipe("y ~ x1 + x2")


@pytest.mark.parametrize(
    ("case", "formula", "probability", "name"),
    [
        ("probability", "Class ~ .", True, "Brier score"),
        ("votes", "Class ~ .", False, "error rate"),
        ("regression", "A ~ .", True, "mean squared error"),
    ],
)
def test_the_error_is_near_rangers(case, formula, probability, name):
    fit = ti.rand_forest(seed=1).set_args(probability=probability).fit(formula, ti.datasets.two_class_dat())
    assert fit.glance()["oob_metric"].item() == name
    assert fit.glance()["oob_error"].item() == pytest.approx(from_r("out_of_bag")[case], rel=0.04)


def test_a_row_is_scored_only_by_trees_that_did_not_draw_it():
    noise = simulated(300, 300, shift=0)
    fit = FOREST.set_args(min_n=1).fit("y ~ .", noise)
    assert score(ti.roc_auc(fit.augment(noise), "y")) == 1
    assert score(ti.roc_auc(fit.oob_predictions(), "y")) == pytest.approx(0.5, abs=0.08)
    assert fit.oob_predictions()["y"].to_list() == noise["y"].to_list()


def test_one_tree_leaves_out_the_share_that_a_bootstrap_does():
    found = ti.rand_forest(trees=1, seed=1).fit("x1 ~ x2", simulated(2000, 1000)).oob_predictions()
    assert found[".pred"].is_not_null().mean() == pytest.approx(np.exp(-1), abs=0.02)


@pytest.mark.parametrize(
    "fit",
    [
        lambda: ti.workflow(PLAIN.step_upsample(), FOREST).fit(DATA),
        lambda: ti.workflow(PLAIN, FOREST).fit(DATA, group="site"),
        lambda: ti.workflow(PLAIN, FOREST.set_args(oob_error=False)).fit(DATA),
        lambda: ti.workflow("y ~ .", FOREST.set_args(respect_unordered_factors="order")).fit(DATA),
        lambda: ti.workflow(PLAIN, ti.logistic_reg()).fit(DATA),
        lambda: pickle.loads(pickle.dumps(ti.workflow(PLAIN, FOREST).fit(DATA))),
    ],
)
def test_fits_without_them(fit):
    with pytest.raises(ti.ArgumentError, match="no out-of-bag predictions"):
        fit().oob_predictions()


def test_there_is_no_error_if_every_tree_draws_every_event():
    fit = FOREST.fit("y ~ .", simulated(390, 10), case_weights=ti.balanced_weights())
    assert fit.glance()["oob_error"].item() is None


def test_a_tailor_learns_from_them():
    fit = ti.workflow(PLAIN.step_normalize(), FOREST, SEARCH).fit(DATA)
    assert "Learned from 400 rows out of bag." in repr(fit)
    assert fit.threshold == SEARCH.fit(fit.oob_predictions(), "y").threshold


@pytest.mark.parametrize(
    ("recipe", "model", "relation"),
    [
        (PLAIN.step_smote(), FOREST, {}),
        (PLAIN.step_downsample(), FOREST, {}),
        (ti.recipe("y ~ .").step_lencode_glm(), FOREST, {}),
        (PLAIN.add_case_weights(ti.wce_weights(seed=1)), FOREST, {}),
        (PLAIN.add_case_weights({"b": 50}), FOREST, {}),  # nearly every tree draws every event
        (PLAIN, FOREST.set_args(trees=40), {}),
        ("y ~ .", FOREST.set_engine("randomForest"), {}),  # it orders the levels by their outcomes
        (PLAIN, FOREST, {"group": "site"}),
        (PLAIN, FOREST, {"time": "x2"}),
    ],
)
def test_a_tailor_uses_folds_where_they_would_mislead(recipe, model, relation):
    assert "folds" in repr(ti.workflow(recipe, model, SEARCH).fit(DATA, **relation).extract_tailor())


def test_sizes_from_one_fit_learn_what_separate_fits_do():
    workflow, folds = (
        ti.workflow(PLAIN, FOREST.set_args(trees=ti.tune()), SEARCH),
        ti.vfold_cv(DATA, v=2, seed=1),
    )
    shared, apart = (
        workflow.tune_grid(
            folds,
            grid=ti.expand_grid(trees=[20, 150, 200]),
            control=ti.control_grid(share=share, extract=repr),
        )
        .collect_extracts()[".extracts"]
        .to_list()
        for share in (True, False)
    )
    assert shared == apart
    assert sum("rows out of bag" in text for text in shared) == 4
