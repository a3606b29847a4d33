import pickle
from functools import cache

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tidyimb as ti
from tests.helpers import ignore_warnings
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
    uneven_folds,
)

BASE = ti.recipe("y ~ .")
SET = ti.workflow_set({"all": "y ~ .", "one": "y ~ x1"}, {"glm": GLM, "knn": KNN})


@cache
def mapped():
    return SET.workflow_map(resamples=FOLDS, grid=2, control=SAVING, seed=1)


def test_metrics_ranks_and_the_stream_equal_r():
    workflows, folds = (
        ti.workflow_set({"all": R_FORMULA, "one": "y ~ x1"}, {"glm": GLM, "knn": KNN}),
        r_folds(),
    )
    ti.set_seed(5)
    grid, metrics = pl.DataFrame({"neighbors": [5, 15]}), ti.metric_set(ti.roc_auc, ti.brier_class)
    results = ti.workflow_map(workflows, resamples=folds, grid=grid, metrics=metrics)
    assert_as_in_r(ti.collect_metrics(results), R["set"]["metrics"])
    assert_as_in_r(ti.rank_results(results), R["set"]["ranked"])
    assert_as_in_r(results.rank_results("brier_class", select_best=True), R["set"]["best"])
    assert next_draw() == R["set"]["next_draw"]


def test_ids():
    assert ti.workflow_set([BASE, "y ~ .", BASE], GLM).wflow_id == [
        "recipe_1_logistic_reg",
        "formula_logistic_reg",
        "recipe_3_logistic_reg",
    ]
    assert list(ti.workflow_set({"a": BASE, "b": BASE}, {"c": GLM, "d": KNN}, cross=False)) == ["a_c", "b_d"]
    assert (SET.filter("one_knn") + SET.filter(["all_glm"])).wflow_id == ["one_knn", "all_glm"]


def test_each_workflow_gives_what_it_gives_alone():
    scaled = BASE.step_normalize()
    models = [GLM, ti.rand_forest(trees=2, mtry=ti.tune())]
    workflows = ti.workflow_set({"plain": scaled, "smote": scaled.step_smote()}, models)
    results = workflows.workflow_map(resamples=FOLDS, grid=2, seed=9)
    for id in workflows:
        workflow = ti.extract_workflow(workflows, id)
        ti.set_seed(9)
        alone = workflow.tune_grid(FOLDS, grid=2) if "forest" in id else workflow.fit_resamples(FOLDS)
        assert_frame_equal(
            ti.extract_workflow_set_result(results, id).collect_metrics(), alone.collect_metrics()
        )


def test_last_fits_equal_those_alone_and_choose_nothing():
    split, workflows = ti.initial_split(ROWS, seed=1), ti.workflow_set(BASE, [GLM, ti.rand_forest(trees=3)])
    results = workflows.workflow_map("last_fit", split=split, seed=2)
    for id in workflows:
        alone = workflows.extract_workflow(id).last_fit(split, seed=2)
        assert_frame_equal(results.extract_workflow_set_result(id).augment(), alone.augment())
    with pytest.raises(ti.ArgumentError, match="Test rows must neither choose"):
        results.fit_best()


def test_a_workflow_s_own_options_come_first():
    workflows = ti.option_add(SET, id="one_knn", grid=pl.DataFrame({"neighbors": [4]}))
    table = workflows.workflow_map(resamples=FOLDS, grid=3, metrics=ti.accuracy).collect_metrics()
    assert table["wflow_id"].to_list() == ["all_glm", *["all_knn"] * 3, "one_glm", "one_knn"]


@ignore_warnings
def test_workflows_that_fail_in_part_or_in_full_rank_last():
    recipes = {f"k{k}": BASE.step_smote(neighbors=k, seed=1) for k in (20, 5, 1)}
    workflows = ti.workflow_set(recipes, {"knn": ti.nearest_neighbor()})
    results = workflows.workflow_map(resamples=uneven_folds(), metrics=ti.recall, control=SAVING)
    ranked = results.rank_results()
    assert ranked["wflow_id", "n"].rows() == [("k1_knn", 3), ("k5_knn", 2), ("k20_knn", 0)]
    assert ranked["mean"][1] > ranked["mean"][0]
    assert results.fit_best().extract_preprocessor().steps[0].neighbors == 1
    assert results.collect_notes()["wflow_id"].to_list() == [*["k20_knn"] * 3, "k5_knn"]
    assert set(results.collect_predictions(select_best=True)["wflow_id"]) == {"k1_knn", "k5_knn"}
    with pytest.raises(ti.DataError, match="Every fit of these workflows failed"):
        results.filter("k20_knn").collect_predictions()


def test_predictions_of_all_candidates_or_the_best():
    assert mapped().collect_predictions().height == 6 * 90
    assert mapped().collect_predictions(select_best=True).height == 4 * 90
    assert mapped().collect_predictions().schema[".pred_class"] == pl.Enum(["b", "a"])


def test_results_with_other_events_stack_but_do_not_rank():
    runs = {
        event: ti.workflow("y ~ .", GLM, event=event).fit_resamples(FOLDS, control=SAVING) for event in "ab"
    }
    assert ti.as_workflow_set(runs).collect_predictions().height == 180
    with pytest.raises(ti.DataError, match="another outcome or event"):
        ti.as_workflow_set(runs).rank_results()


def test_one_result_can_be_taken_from_a_set_that_is_partly_run():
    results = GLM.fit_resamples("y ~ .", FOLDS)
    both = ti.as_workflow_set(done=results, waiting=ti.workflow(BASE, GLM))
    assert both.extract_workflow_set_result("done") is results


def test_sets_print_escape_and_pickle():
    assert "2 candidates" in repr(mapped())
    assert "<b>" not in ti.workflow_set({"<b>": BASE}, GLM)._repr_html_()
    assert pickle.loads(pickle.dumps(mapped())).rank_results().equals(mapped().rank_results())


def run_glm(formula="y ~ .", data=ROWS, seed=1):
    return GLM.fit_resamples(formula, ti.vfold_cv(data, v=2, seed=seed), control=SAVING)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: ti.workflow_set(GLM, BASE), "`preproc` must be recipes or formulas"),
        (lambda: ti.workflow_set(BASE, []), "`models` is empty"),
        (lambda: ti.workflow_set([BASE] * 2, [GLM] * 3, cross=False), "2 preprocessors with 3 models"),
        (lambda: ti.as_workflow_set(bare=ti.workflow("y ~ .")), "bare: The workflow has no model"),
        (lambda: SET + SET.filter("all_glm"), "Several workflows have the id 'all_glm'"),
        (lambda: SET.workflow_map(FOLDS), "followed by resamples="),
        (lambda: SET.workflow_map("tune_gird", resamples=FOLDS), "Did you mean 'tune_grid'"),
        (lambda: SET.workflow_map(), "resamples="),
        (lambda: SET.workflow_map(resamples=FOLDS, metric=ti.recall), "Did you mean 'metrics'"),
        (lambda: SET.workflow_map("fit_resamples", resamples=FOLDS), "all_knn: .*marked tune"),
        (lambda: SET.option_add(id=0, grid=2), "`id` cannot be 0"),
        (lambda: SET.extract_workflow("all_kn"), "Did you mean 'all_knn'"),
        (lambda: SET.rank_results(), r"Use what workflow_map\(\) returns"),
        (lambda: ti.select_best(mapped()), "for one workflow. Use rank_results"),
        (lambda: ti.as_workflow_set(a=run_glm(), b=run_glm(seed=2)).rank_results(), "other resamples"),
        (
            lambda: ti.as_workflow_set(
                a=run_glm("model ~ .", ROWS.rename({"y": "model"}))
            ).collect_predictions(),
            "'model' would clash",
        ),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(ti.TidyimbError, match=message):
        mistake()
