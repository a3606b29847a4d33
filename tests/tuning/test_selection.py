import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tidyimb as ti
from tests.helpers import ignore_warnings
from tests.tuning.examples import (
    FOLDS,
    GLM,
    KNN,
    R_ROWS,
    ROWS,
    R,
    assert_as_in_r,
    folds_from,
    r_grid_results,
    uneven_folds,
)
from tidyimb.tuning.results.standings import rank_candidates


def test_selectors_equal_r():
    results, expected = r_grid_results(), R["grid"]
    assert_as_in_r(ti.show_best(results, metric="f_meas", n=4), expected["show_best"])
    assert_as_in_r(ti.select_best(results, metric=ti.brier_class), expected["select_best"])
    for descending in ("-dist_power", -pl.col("dist_power")):
        assert_as_in_r(ti.select_by_one_std_err(results, descending), expected["one_std_err"])
    assert_as_in_r(
        ti.select_by_pct_loss(results, "num_comp", metric="brier_class", limit=10), expected["pct_loss"]
    )
    assert_as_in_r(ti.conf_mat_resampled(results, parameters=results.select_best()), expected["confusion"])


def test_fit_best_is_the_finalized_workflow_fitted_to_every_row():
    results = r_grid_results()
    expected = results.extract_workflow().finalize_workflow(results.select_best()).fit(R_ROWS).augment(R_ROWS)
    for fit in (ti.fit_best(results), results.fit_best(parameters=results.show_best(n=1))):
        assert fit.augment(R_ROWS).equals(expected)


def test_fit_best_adds_validation_rows_only_if_asked():
    split = ti.initial_validation_split(ROWS, seed=1)
    results = ti.linear_reg().fit_resamples("x1 ~ 1", ti.validation_set(split), metrics=ti.rmse)
    for add, rows in ((False, split.training()), (True, pl.concat([split.training(), split.validation()]))):
        assert results.fit_best(add_validation_set=add).tidy()["estimate"].item() == pytest.approx(
            rows["x1"].mean()
        )


def test_a_candidate_that_skips_the_hardest_fold_cannot_win():
    workflow = ti.workflow(ti.recipe("y ~ .").step_smote(neighbors=ti.tune(), seed=1), ti.nearest_neighbor())
    with pytest.warns(ti.TidyimbWarning, match="1 of 6 fits failed.*cannot win.*Fold1, neighbors=5"):
        results = workflow.tune_grid(
            uneven_folds(), grid=pl.DataFrame({"neighbors": [1, 5]}), metrics=ti.recall
        )
    shown = results.show_best()
    assert shown["neighbors", "n"].rows() == [(1, 3), (5, 2)]
    assert shown["mean"][1] > shown["mean"][0]
    assert results.select_best()["neighbors"].item() == 1
    assert results.select_by_one_std_err("-neighbors")["neighbors"].item() == 1
    assert results.select_by_pct_loss("-neighbors", limit=1000)["neighbors"].item() == 1
    assert results.fit_best().extract_preprocessor().steps[0].neighbors == 1


@settings(max_examples=50, deadline=None, derandomize=True, database=None)
@given(st.lists(st.lists(st.sampled_from([0, 0.25, 1, np.nan]), min_size=3, max_size=3), max_size=5))
def test_the_winner_is_the_first_complete_candidate_with_the_best_mean(others):
    candidates = [*others, [0.25, 0.25, 0.25]]
    totals = {position: sum(each) for position, each in enumerate(candidates) if not np.isnan(each).any()}
    for metric, best in ((ti.accuracy, max), (ti.brier_class, min)):
        assert rank_candidates(np.array(candidates).T, np.zeros(len(candidates), int), metric)[0][0] == best(
            totals, key=totals.get
        )


def test_pr_auc_does_not_rank_unasked():
    results = KNN.tune_grid("y ~ .", FOLDS, grid=2, metrics=ti.metric_set(ti.pr_auc, ti.roc_auc))
    with pytest.warns(ti.TidyimbWarning, match="Ranking by roc_auc"):
        assert set(results.show_best()[".metric"]) == {"roc_auc"}


@ignore_warnings
def test_nothing_is_chosen_without_values_or_a_standard_error():
    results = KNN.tune_grid("y ~ .", folds_from(ROWS.sort("y"), [0, 1, 2]), grid=2)
    with pytest.raises(ti.DataError, match="No candidate has a value for roc_auc"):
        results.select_best()
    with pytest.raises(ti.DataError, match="at least two resamples"):
        results.select_by_one_std_err("neighbors", metric="accuracy")
    assert "accuracy" in repr(results)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda x: x.select_best("fmeas"), "Did you mean 'f_meas'"),
        (lambda x: x.select_best(ti.recall), "'recall' was not measured"),
        (lambda x: x.show_best(3), "`metric` must be one metric"),
        (lambda x: x.show_best(n=0), "`n` must be"),
        (lambda x: x.fit_best(x.select_best()), "`metric` must be one metric.*not DataFrame"),
        (lambda x: x.fit_best("f_meas", x.select_best()), "not both"),
        (lambda x: x.fit_best(parameters=x.show_best()), "one row, not 5"),
        (lambda x: x.select_by_one_std_err(), "Name the parameters"),
        (lambda x: x.select_by_one_std_err("-numcomp"), "Did you mean 'num_comp'"),
        (lambda x: x.select_by_one_std_err(pl.col("numcomp")), "Did you mean 'num_comp'"),
        (lambda x: x.select_by_one_std_err(["num_comp"]), "separate arguments"),
        (lambda x: x.select_by_pct_loss("num_comp", limit=0), "`limit` must be"),
        (lambda x: x.conf_mat_resampled(), "12 candidates. Choose one"),
        (lambda x: x.collect_predictions(parameters={"num_comp": 2}), "No candidate has the values"),
        (lambda x: x.collect_predictions(parameters={"numcomp": 1}), "Did you mean 'num_comp'"),
        (lambda _: GLM.fit_resamples("y ~ .", FOLDS).select_by_pct_loss("k"), "Nothing was tuned"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(ti.ArgumentError, match=message):
        mistake(r_grid_results())
