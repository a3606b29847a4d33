"""A candidate must not win by leaving the hard rows unscored."""

import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import ignore_warnings

pytestmark = ignore_warnings

AUC, PLAIN, GLM = ti.metric_set(ti.roc_auc), ti.recipe("y ~ ."), ti.logistic_reg()


def half_with_gaps():
    """The rows that lack `lab` are the ones that cannot be predicted."""
    random = np.random.default_rng(0)
    y, hard = random.random(600) < 0.2, random.random(600) < 0.5
    x = random.normal(size=600) + np.where(hard, 0, 3) * y
    return pl.DataFrame(
        {"x": x, "lab": np.where(hard, np.nan, random.normal(size=600)), "y": y * 1}
    ).fill_nan(None)


DATA = half_with_gaps()
FOLDS = ti.vfold_cv(DATA, v=3, seed=1)


def resampled(recipes, folds=FOLDS):
    return ti.workflow_set(recipes, {"glm": GLM}).workflow_map("fit_resamples", resamples=folds, metrics=AUC)


def test_a_set_ranks_and_refits_the_workflow_that_scores_every_row():
    with pytest.warns(
        ti.TidyimbWarning, match="leaves rows unscored which another scores cannot win: see 'plain_glm'"
    ):
        results = resampled({"plain": PLAIN, "imputed": PLAIN.step_impute_median()})
    ranked = results.rank_results()
    assert ranked["wflow_id"].to_list() == ["imputed_glm", "plain_glm"]
    assert ranked["mean"][1] > ranked["mean"][0] + 0.1
    assert results.fit_best().predict(DATA).null_count().item() == 0
    assert results.autoplot().data["wflow_id"].to_list() == ["imputed_glm"]


def test_results_of_separate_runs_are_ranked_on_the_same_rows_too():
    formulas = {"both": "y ~ x + lab", "alone": "y ~ x"}
    runs = {id: GLM.fit_resamples(formula, FOLDS, metrics=AUC) for id, formula in formulas.items()}
    assert ti.as_workflow_set(runs).rank_results()["wflow_id"][0] == "alone"


def test_new_levels_count_like_missing_values():
    data = DATA.with_row_index().select(
        "x",
        "y",
        site=pl.when(pl.col("lab").is_null()).then(pl.col("index")).otherwise(pl.col("index") % 2).cast(str),
    )
    pooled = PLAIN.step_novel().step_other(threshold=0.05).step_dummy().step_zv()
    flows = {"plain": ti.workflow("y ~ .", ti.decision_tree()), "pooled": ti.workflow(pooled, GLM)}
    results = ti.as_workflow_set(flows).workflow_map(resamples=ti.vfold_cv(data, v=3, seed=1), metrics=AUC)
    ranked = results.rank_results()
    assert ranked["wflow_id"][0] == "pooled"
    assert ranked["mean"][1] > ranked["mean"][0]


def tuned_offsets():
    """With an offset of 0, the log is undefined for the hard rows, which only the assessment rows have."""
    data = DATA.with_columns(lab=pl.col("lab").abs().fill_null(0))
    easy, hard = data["lab"].gt(0).arg_true().to_numpy(), data["lab"].eq(0).arg_true().to_numpy()
    parts = [{"analysis": easy[k::2], "assessment": [*easy[1 - k :: 2], *hard]} for k in (0, 1)]
    folds = ti.manual_rset([ti.make_splits(part, data) for part in parts], ["a", "b"])
    flow = ti.workflow(PLAIN.step_log("lab", offset=ti.tune()), GLM)
    return flow, folds, flow.tune_grid(folds, grid=pl.DataFrame({"offset": [0.0, 1.0]}), metrics=AUC)


def test_no_selection_takes_a_candidate_that_skips_rows():
    flow, folds, results = tuned_offsets()
    assert results.collect_metrics()["mean"].arg_max() == 0
    for chosen in (
        results.select_best(),
        results.show_best(n=1),
        results.select_by_one_std_err("offset"),
        results.select_by_pct_loss("offset", limit=90),
    ):
        assert chosen["offset"].item() == 1
    assert results.fit_best().extract_preprocessor().steps[0].offset == 1
    assert results.filter_parameters(pl.col("offset") == 0).select_best()["offset"].item() == 0
    ranges = flow.extract_parameter_set_dials().update(offset=ti.threshold((0.5, 1)))
    assert (
        flow.tune_bayes(folds, initial=results, param_info=ranges, iter=1).select_best()["offset"].item() > 0
    )


def test_a_comparison_calls_the_skipping_model_incomplete():
    models = {"glm": GLM, "tree": ti.decision_tree()}
    found = ti.compare_strategies(PLAIN, FOLDS, models, ["weights"], seed=1)
    assert found.winner[0] == "tree"
    assert found.table.filter(model="glm")["finding"].to_list() == ["incomplete"] * 2
    assert "for some rows that others score" in found.verdict


def test_a_strategy_gets_no_interval_against_other_rows():
    found = ti.compare_strategies(PLAIN, FOLDS, GLM, {"imputed": PLAIN.step_impute_median()}, seed=1)
    assert found.table[".difference"].null_count() == 2


def test_rows_that_nobody_scores_are_held_against_nobody():
    ranked = resampled({"plain": PLAIN, "blind": ti.recipe("y ~ lab")}).rank_results()
    assert ranked["wflow_id"].to_list() == ["plain_glm", "blind_glm"]


def test_candidates_with_different_gaps_cannot_be_ranked():
    data = DATA.with_columns(other=pl.col("lab").reverse())
    results = resampled({"a": "y ~ x + lab", "b": "y ~ x + other"}, ti.vfold_cv(data, v=3, seed=1))
    with pytest.raises(ti.DataError, match="Every candidate leaves rows unscored.*step_novel"):
        results.rank_results()


def test_workflows_that_count_other_cases_cannot_be_ranked():
    data = DATA.with_columns(n=pl.col("lab").is_not_null().cast(int))
    counted = ti.recipe("y ~ x + n").add_case_weights(ti.frequency_weights("n"))
    with pytest.raises(ti.DataError, match="other frequency weights"):
        resampled({"all": "y ~ x", "easy": counted}, ti.vfold_cv(data, v=3, seed=1)).rank_results()
