import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import tidyimb as ti
from tests.helpers import ignore_warnings, simulated, unpack
from tests.tuning.examples import (
    FOLDS,
    GLM,
    KNN,
    R_FORMULA,
    ROWS,
    SAVING,
    R,
    assert_as_in_r,
    next_draw,
    r_folds,
    r_grid_results,
)

BASE, NEIGHBORS = ti.recipe("y ~ ."), ti.workflow("y ~ .", KNN)


def test_a_grid_over_step_model_and_threshold_equals_r():
    results, expected = r_grid_results(), R["grid"]
    assert_as_in_r(results.collect_metrics(), expected["summary"])
    assert_as_in_r(results.collect_metrics(summarize=False), expected["each"])
    assert_as_in_r(results.collect_metrics(type="wide"), expected["wide"])
    firsts = results.collect_predictions().unique(["id", ".config"], keep="first", maintain_order=True)
    assert_as_in_r(firsts, expected["first_predictions"])


def test_a_grid_of_a_given_size_and_the_stream_equal_r():
    model, folds = KNN.set_args(dist_power=ti.tune()), r_folds()
    ti.set_seed(3)
    results = ti.tune_grid(model, R_FORMULA, folds, grid=5, metrics=ti.roc_auc)
    assert_as_in_r(results.collect_metrics(), R["sized"]["summary"])
    assert next_draw() == R["sized"]["next_draw"]


def test_a_threshold_adjusts_classes_as_tailor_does():
    scores, tailor = unpack(R["tailor"]["scores"]), ti.tailor().adjust_probability_threshold(0.3)
    assert_as_in_r(tailor.fit(scores, "y").predict(scores), R["tailor"]["adjusted"])


def boosted(**engine_args):
    return ti.workflow(BASE, ti.boost_tree(trees=3).set_engine("xgboost", **engine_args))


KINDS = {
    "step": (lambda v: ti.workflow(BASE.step_pca(num_comp=v), GLM), [1, 2]),
    "sampler": (lambda v: ti.workflow(BASE.step_smote(over_ratio=v, seed=1), GLM), [0.7, 1.0]),
    "scheme": (
        lambda v: ti.workflow(BASE.add_case_weights(ti.effective_number_weights(v)), GLM),
        [0.5, 0.99],
    ),
    "mapping": (lambda v: ti.workflow(BASE, GLM).add_case_weights({"a": 1, "b": v}), [1, 4]),
    "loss": (lambda v: boosted(loss=ti.focal_loss(gamma=v)), [0, 2]),
    "model": (lambda v: ti.workflow(BASE, ti.nearest_neighbor(weight_func=v)), ["rectangular", "triangular"]),
    "engine": (lambda v: boosted(scale_pos_weight=v), [1, 5]),
    "threshold": (lambda v: ti.workflow(BASE, GLM, ti.tailor().adjust_probability_threshold(v)), [0.1, 0.6]),
    "list": (lambda v: ti.workflow(BASE, ti.mlp(hidden_units=v, epochs=3)), [[2, 3], [4]]),
}


@ignore_warnings
@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_argument_gives_what_its_values_give_alone(kind):
    make, values = KINDS[kind]
    options = {"metrics": ti.metric_set(ti.recall, ti.brier_class), "seed": 1}
    tuned = make(ti.tune("v")).tune_grid(FOLDS, grid=pl.DataFrame({"v": values}), **options)
    alone = [
        make(value).fit_resamples(FOLDS, **options).collect_metrics()["mean"].to_list() for value in values
    ]
    assert alone[0] != alone[1]
    np.testing.assert_allclose(tuned.collect_metrics()["mean"], np.ravel(alone))
    assert tuned._positions_of({"v": tuple(values[0]) if kind == "list" else values[0]}) == [0]


@settings(max_examples=6, deadline=None, derandomize=True, database=None)
@given(st.lists(st.integers(1, 30), min_size=1, max_size=11, unique=True))
def test_candidates_are_numbered_in_sorted_order_whatever_the_grid_order(values):
    table = NEIGHBORS.tune_grid(
        FOLDS, grid=pl.DataFrame({"neighbors": values}), metrics=ti.accuracy
    ).collect_metrics()
    width = len(str(len(values)))
    expected = [(k, f"pre0_mod{number:0{width}}_post0") for number, k in enumerate(sorted(values), 1)]
    assert table["neighbors", ".config"].rows() == expected


def test_mtry_runs_up_to_the_number_of_columns_that_the_model_sees():
    folds = ti.vfold_cv(ROWS.with_columns(g=pl.Series(list("uvw") * 30)), v=2, seed=1)
    results = ti.rand_forest(mtry=ti.tune(), trees=2).tune_grid(BASE.step_dummy(), folds, grid=2)
    assert sorted(set(results.collect_metrics()["mtry"])) == [1, 5]
    assert ti.extract_parameter_set_dials(results)["mtry"].is_known


def test_a_sampler_that_fails_for_some_candidates_does_not_hide_the_range_of_mtry():
    workflow = ti.workflow(BASE.step_smote(neighbors=ti.tune()), ti.rand_forest(mtry=ti.tune(), trees=2))
    with pytest.warns(ti.TidyimbWarning, match="cannot win"):
        results = workflow.tune_grid(ti.vfold_cv(simulated(40, 4), v=2, strata="y", seed=1), grid=2)
    assert results.select_best()["neighbors"].item() == 1


def test_param_info_sets_the_range():
    ranges = NEIGHBORS.extract_parameter_set_dials().update(neighbors=ti.neighbors((20, 22)))
    assert set(NEIGHBORS.tune_grid(FOLDS, grid=3, param_info=ranges).collect_metrics()["neighbors"]) == {
        20,
        21,
        22,
    }


def test_pandas_serves_for_grids_and_chosen_values():
    grid = pl.DataFrame({"neighbors": [7, 3]})
    results = ti.tune_grid(NEIGHBORS, FOLDS, grid=grid.to_pandas(), control=SAVING)
    assert_frame_equal(results.collect_metrics(), KNN.tune_grid("y ~ .", FOLDS, grid=grid).collect_metrics())
    assert results.collect_predictions(parameters=grid[:1].to_pandas())["neighbors"].to_list() == [7] * 90


@pytest.mark.parametrize("id", ["*", "^k.*$", "-k", "<i>k</i> & more", "x1"])
def test_an_id_may_be_any_text(id):
    model = ti.nearest_neighbor(neighbors=ti.tune(id))
    results = model.tune_grid("y ~ .", FOLDS, grid=pl.DataFrame({id: [1, 15]}), control=SAVING)
    assert results.select_by_pct_loss(id, limit=99).row(0, named=True) == {
        id: 1,
        ".config": "pre0_mod1_post0",
    }
    assert results.augment().height == 90
    assert "<i>" not in results._repr_html_()


def test_a_repeated_row_and_nothing_to_tune_are_warned_of():
    with pytest.warns(ti.TidyimbWarning, match="repeats 1 row"):
        assert NEIGHBORS.tune_grid(FOLDS, grid=pl.DataFrame({"neighbors": [3, 3]})).show_best().height == 1
    with pytest.warns(ti.TidyimbWarning, match="one candidate"):
        GLM.tune_grid("y ~ .", FOLDS)


def test_a_model_and_a_recipe_each_take_their_own_values():
    values = {"neighbors": 3, "num_comp": 2, ".config": "any"}
    assert ti.finalize_model(KNN, values) == ti.nearest_neighbor(neighbors=3)
    assert ti.finalize_recipe(BASE.step_pca(num_comp=ti.tune()), values).steps[0].num_comp == 2
    with pytest.raises(ti.ArgumentError, match="Did you mean 'neighbors'"):
        ti.finalize_model(KNN, {"neighbours": 3})


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        (0, "`grid` must be a whole number"),
        (2.5, "`grid` must be a whole number"),
        (True, "`grid` must be a whole number"),
        (10**7, "over the limit"),
        (None, "a size or a frame"),
        ([1, 2], "expand_grid"),
        ({"neighbors": [1, 2]}, "expand_grid"),
        (ti.parameters(ti.neighbors()), "param_info"),
        (pl.DataFrame({"neighbours": [1]}), "Did you mean 'neighbors'"),
        (pl.DataFrame(), "no column for 'neighbors'"),
        (pl.DataFrame({"neighbors": []}), "no rows"),
        (pl.DataFrame({"neighbors": [3, -1]}), "neighbors=-1.*at least 1"),
        (pl.DataFrame({"neighbors": [object()]}), "Python objects in 'neighbors'"),
    ],
)
def test_bad_grids_are_refused(grid, message):
    with pytest.raises(ti.ArgumentError, match=message):
        NEIGHBORS.tune_grid(FOLDS, grid=grid)


@pytest.mark.parametrize("id", ["mean", ".config", "y", "accuracy"])
def test_an_id_that_clashes_with_a_column_of_the_results_is_refused(id):
    model = ti.nearest_neighbor(neighbors=ti.tune(id))
    with pytest.raises(ti.ArgumentError, match=f"The id '{id}'"):
        model.tune_grid("y ~ .", FOLDS, grid=2, control=SAVING).collect_metrics(type="wide")


@pytest.mark.parametrize(
    ("verb", "option", "maker"),
    [
        (ti.tune_grid, "save_pred", "control_grid"),
        (ti.fit_resamples, "extract", "control_grid"),
        (ti.last_fit, "verbose", "control_grid"),
        (ti.tune_bayes, "no_improve", "control_bayes"),
    ],
)
def test_an_option_outside_its_control_is_shown_its_place(verb, option, maker):
    with pytest.raises(ti.ArgumentError, match=rf"control={maker}\({option}="):
        verb(ti.workflow("y ~ .", ti.logistic_reg()), **{option: True})
