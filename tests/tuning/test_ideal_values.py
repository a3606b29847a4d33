"""Metrics that are best at 0 or 1, and can be too high or too low."""

import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import ignore_warnings, simulated
from tidyimb.tuning.search.bayes import _gains

DATA = simulated(400, 100)
FOLDS = ti.vfold_cv(DATA, v=5, strata="y", seed=1)
WORKFLOW = ti.workflow("y ~ .", ti.logistic_reg(penalty=ti.tune(), mixture=0).set_engine("glmnet"))
SHIFTED = ti.workflow(ti.recipe("y ~ .").step_downsample(under_ratio=ti.tune(), seed=1), ti.logistic_reg())
RATIOS = pl.DataFrame({"under_ratio": [1.0, 2.0, 4.0]})  # 4 leaves the classes as they are


def test_the_best_candidate_is_the_nearest_to_the_ideal():
    metrics = ti.metric_set(ti.cal_intercept, ti.oe_ratio)
    for event in "ab":  # too high for one class is too low for the other
        wf = ti.workflow(SHIFTED.preprocessor, ti.logistic_reg(), event=event)
        results = wf.tune_grid(FOLDS, grid=RATIOS, metrics=metrics)
        for metric in metrics.metrics:
            assert results.show_best(metric)["under_ratio"].to_list() == [4, 2, 1]


@ignore_warnings
def test_searches_aim_at_a_slope_of_1():
    grid = pl.DataFrame({"penalty": [1e-4, 0.3, 3.0]})
    results = WORKFLOW.tune_grid(FOLDS, grid=grid, metrics=ti.cal_slope)
    assert results.select_best()["penalty"].item() == 1e-4
    assert results.select_by_one_std_err("-penalty")["penalty"].item() == 1e-4
    raced = WORKFLOW.tune_race_anova(FOLDS, grid=grid, metrics=ti.cal_slope, seed=1)
    assert raced.select_best()["penalty"].item() == 1e-4

    np.testing.assert_allclose(_gains(results._table, 0), -(results.collect_metrics()["mean"] - 1).abs())


def test_losses_of_resamples_average_to_the_loss_of_their_mean():
    values = np.array([[0.5, 1.4], [1.3, 0.9]])
    np.testing.assert_allclose(ti.cal_slope._loss(values, values.mean(axis=0)).mean(axis=0), [0.1, 0.15])


def test_thresholds_and_verdicts_refuse_them():
    with pytest.raises(ti.TidyimbError, match="same at every threshold"):
        ti.tailor().adjust_probability_threshold(maximize=ti.oe_ratio)
    for arguments in ({"metrics": ti.cal_slope}, {"threshold": ti.oe_ratio}):
        with pytest.raises(ti.TidyimbError, match="too high or too low"):
            ti.compare_strategies(ti.recipe("y ~ ."), FOLDS, **arguments)


def test_a_comparison_shows_a_move_away_from_the_ideal_as_worse():
    metrics = ti.metric_set(ti.roc_auc, ti.cal_intercept)
    compared = ti.compare_strategies(
        ti.recipe("y ~ ."),
        FOLDS,
        models=[ti.logistic_reg()],
        strategies=["downsample"],
        metrics=metrics,
        seed=1,
    )
    change = compared._changes(ti.cal_intercept).filter(strategy="downsample")
    assert change[".difference"].item() < 0
    assert change["sign"].item() == -1
