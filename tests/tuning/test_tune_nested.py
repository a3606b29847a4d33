from functools import partial

import numpy as np
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_validate
from sklearn.neighbors import KNeighborsClassifier

import tidyimb as ti
from tests.helpers import simulated

KNN = ti.workflow("y ~ .", ti.nearest_neighbor(neighbors=ti.tune(), weight_func="rectangular"))
GRID = pl.DataFrame({"neighbors": [1, 5, 25]})
FOLDS = partial(ti.vfold_cv, v=3, strata="y")
DATA = simulated(110, 40, columns=1)  # with one column, scaling cannot change the neighbours
NESTED = ti.nested_cv(DATA, FOLDS, FOLDS, seed=1)


def test_scores_and_choices_equal_scikit_learns():
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [5, 9, 15, 25]}, scoring="roc_auc")
    search.set_params(cv=StratifiedKFold(3))
    expected = cross_validate(search, DATA.drop("y"), DATA["y"], cv=StratifiedKFold(4), return_estimator=True)
    outside, inside = (partial(ti.sklearn_resamples, cv=StratifiedKFold(v), outcome="y") for v in (4, 3))
    grid = pl.DataFrame({"neighbors": [5, 9, 15, 25]})
    results = KNN.tune_nested(ti.nested_cv(DATA, outside, inside), grid=grid, metrics=ti.roc_auc)
    chosen = [fit.best_params_["n_neighbors"] for fit in expected["estimator"]]
    assert len(set(chosen)) > 1
    assert results.collect_parameters()["neighbors"].to_list() == chosen
    np.testing.assert_allclose(results.collect_metrics(summarize=False)[".estimate"], expected["test_score"])
    best = results.collect_inner_metrics().group_by("id", maintain_order=True).agg(pl.col("mean").max())
    np.testing.assert_allclose(best["mean"], [fit.best_score_ for fit in expected["estimator"]])


def test_on_noise_the_outer_score_is_at_chance_and_the_inner_one_flatters():
    grid, outer, inner = pl.DataFrame({"neighbors": range(1, 30, 2)}), [], []
    for seed in range(12):
        nested = ti.nested_cv(simulated(70, 20, columns=4, shift=0, seed=seed), FOLDS, FOLDS, seed=seed)
        results = KNN.tune_nested(nested, grid=grid, metrics=ti.roc_auc)
        outer.append(results.collect_metrics()["mean"][0])
        inner.append(results.collect_inner_metrics().group_by("id").agg(pl.col("mean").max())["mean"].mean())
    assert abs(np.mean(outer) - 0.5) < 0.05  # two standard errors
    assert np.mean(inner) > np.mean(outer) + 0.05


def test_a_function_may_select_and_the_refit_is_on_the_outer_analysis_rows():
    control = ti.control_grid(save_pred=True, extract=lambda fit: fit.event)
    results = ti.tune_nested(KNN, NESTED, grid=GRID, select=lambda _: {"neighbors": 7}, control=control)
    plain = ti.finalize_workflow(KNN, {"neighbors": 7}).fit_resamples(NESTED.outer, control=control)
    for verb in (ti.collect_metrics, ti.collect_predictions, ti.augment, ti.conf_mat_resampled):
        assert verb(results).equals(verb(plain).drop(".config", strict=False))
    assert results.collect_extracts()[".extracts"].to_list() == ["b"] * 3
    assert "Each resample was tuned anew" in repr(results)


def test_a_bayesian_search_adds_candidates_and_follows_the_seed():
    one_fold = ti.nested_cv(DATA, partial(ti.mc_cv, times=1), FOLDS)
    first, second = (KNN.tune_nested(one_fold, grid=3, iter=1, seed=2) for _ in range(2))
    assert first.collect_inner_metrics()[".iter"].unique().sort().to_list() == [0, 1]
    assert first.collect_inner_metrics().equals(second.collect_inner_metrics())


@pytest.mark.parametrize(("counts", "event"), [((40, 39), "b"), ((40, 20, 20), None)])
def test_every_resample_has_the_event_of_the_whole(counts, event):
    nested, seen = ti.nested_cv(simulated(*counts), partial(ti.vfold_cv, v=6), FOLDS), []
    results = KNN.tune_nested(
        nested, grid=GRID, select=lambda tuned: seen.append(tuned) or tuned.select_best()
    )
    assert {tuned.collect_metrics()[".estimator"][-1] for tuned in seen} == {
        results.collect_metrics()[".estimator"][-1]
    }
    assert event is None or {results.event, *(tuned.event for tuned in seen)} == {event}


def test_an_early_period_without_events_fails_alone():
    data = DATA.with_row_index("t").with_columns(y=pl.when(pl.col("t") < 50).then(pl.lit("a")).otherwise("y"))
    nested = ti.nested_cv(
        data, partial(ti.time_vfold_cv, time="t", v=2), partial(ti.time_vfold_cv, time="t", v=3)
    )
    with pytest.warns(ti.TidyimbWarning, match="1 of 2 fits failed.*Fold1: Tuning failed") as caught:
        results = KNN.tune_nested(nested, grid=GRID.head(2))
    assert len(caught) == 1
    assert results.collect_parameters()["id"].to_list() == ["Fold2"]
    assert results.collect_metrics()["n"].to_list() == [1, 1, 1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: KNN.tune_nested(NESTED.outer), r"made by nested_cv\(\)"),
        (lambda: ti.logistic_reg().tune_nested("y ~ .", NESTED), "No argument is marked tune"),
        (lambda: KNN.tune_nested(NESTED, select="roc_auc"), "`select` must be a function"),
        (lambda: KNN.tune_nested(NESTED, grid=GRID, select=ti.show_best), "one row, not 3"),
        (lambda: KNN.tune_nested(NESTED, grid=GRID, select=lambda _: {"k": 1}), "`select`.*'k'"),
        (lambda: KNN.tune_nested(NESTED, grid=GRID, select=lambda _: {}), "`select`.*'neighbors'"),
        (lambda: KNN.tune_nested(NESTED, grid=10**9), "over the limit"),
        (lambda: KNN.tune_nested(NESTED, save_pred=True), "option of the control"),
        (lambda: KNN.tune_grid(NESTED), "NestedResamples|tune_nested"),
    ],
)
def test_bad_requests(call, message):
    with pytest.raises(ti.TidyimbError, match=message):
        call()
