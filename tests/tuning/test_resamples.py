import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from sklearn.metrics import roc_auc_score

import tidyimb as ti
from tests.helpers import ignore_warnings, simulated, unpack
from tests.tuning.examples import (
    FOLDS,
    GLM,
    KNN,
    R_FORMULA,
    R_ROWS,
    ROWS,
    SAVING,
    R,
    assert_as_in_r,
    folds_from,
    next_draw,
    uneven_folds,
)

SCHEMES = {
    "vfold": lambda: ti.vfold_cv(R_ROWS, v=4, strata="y"),
    "repeats": lambda: ti.vfold_cv(R_ROWS, v=2, repeats=2),
    "bootstraps": lambda: ti.bootstraps(R_ROWS, times=3, apparent=True),
    "validation": lambda: ti.validation_set(ti.initial_validation_split(R_ROWS)),
    "regression": lambda: ti.vfold_cv(R_ROWS, v=3),
}


@pytest.mark.parametrize("scheme", SCHEMES)
def test_metrics_and_the_stream_equal_r(scheme):
    model = (ti.linear_reg(), "amount ~ x1 + x2") if scheme == "regression" else (GLM, R_FORMULA)
    ti.set_seed(2)
    results, expected = ti.fit_resamples(*model, SCHEMES[scheme]()), R["resamples"][scheme]
    assert_as_in_r(results.collect_metrics(), expected["summary"])
    assert_as_in_r(results.collect_metrics(summarize=False), expected["each"])
    assert next_draw() == expected["next_draw"]


def test_frequency_weights_count_in_the_fit_and_the_metrics_as_in_r():
    workflow = ti.workflow(R_FORMULA, GLM).add_case_weights(ti.frequency_weights("times"))
    metrics = ti.metric_set(ti.accuracy, ti.mn_log_loss, ti.roc_auc)
    results = workflow.fit_resamples(ti.vfold_cv(R_ROWS, v=3, seed=2), metrics=metrics, control=SAVING)
    assert_as_in_r(results.collect_metrics(), R["weighted"]["summary"])
    assert_as_in_r(results.collect_metrics(summarize=False), R["weighted"]["each"])
    assert results.conf_mat_resampled()["Freq"].sum() == pytest.approx(R_ROWS["times"].sum() / 3)


@ignore_warnings
def test_predictions_and_confusion_matrices_equal_r():
    expected = R["predictions"]
    repeated = GLM.fit_resamples(R_FORMULA, ti.vfold_cv(R_ROWS[:24], v=2, repeats=2, seed=2), control=SAVING)
    assert_as_in_r(repeated.collect_predictions(), expected["each"])
    assert_as_in_r(repeated.collect_predictions(summarize=True).sort("y", ".row"), expected["averaged"])
    # R sums over a repeat's two folds.
    assert (2 * repeated.conf_mat_resampled()["Freq"]).equals(unpack(expected["confusion"])["Freq"])
    boots = GLM.fit_resamples(R_FORMULA, ti.bootstraps(R_ROWS, times=3, seed=2), control=SAVING)
    assert_as_in_r(boots.conf_mat_resampled(), expected["bootstrap_confusion"])


def test_every_spelling_and_pandas_give_the_same():
    workflow = ti.workflow("y ~ .", GLM)
    first, *others = [
        workflow.fit_resamples(FOLDS),
        ti.fit_resamples(workflow, resamples=FOLDS),
        GLM.fit_resamples("y ~ .", FOLDS),
        ti.fit_resamples(GLM, preprocessor=ti.recipe("y ~ ."), resamples=FOLDS),
        workflow.fit_resamples(ti.vfold_cv(ROWS.to_pandas(), v=3, strata="y", seed=1)),
    ]
    for other in others:
        assert_frame_equal(ti.collect_metrics(other), first.collect_metrics())


@settings(max_examples=8, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 1000), st.integers(2, 4))
def test_each_fold_is_a_plain_fit_scored_as_scikit_learn_does(seed, v):
    data = simulated(50, 25, shift=0.5, seed=seed)
    folds, workflow = ti.vfold_cv(data, v=v, strata="y", seed=seed), ti.workflow("y ~ .", GLM)
    results, scores, areas = (
        workflow.fit_resamples(folds, metrics=ti.roc_auc, control=SAVING),
        np.zeros(75),
        [],
    )
    for split in folds:
        scored = workflow.fit(split.analysis()).augment(split.assessment())
        scores[split.assessment_rows] = scored[".pred_b"]
        areas.append(roc_auc_score(scored["y"] == "b", scored[".pred_b"]))
    expected = np.mean(areas), v, np.std(areas, ddof=1) / v**0.5
    assert results.collect_metrics()["mean", "n", "std_err"].row(0) == pytest.approx(expected)
    np.testing.assert_allclose(results.augment()[".pred_b"], scores)
    assert results.augment()[data.columns].equals(data)


def test_smote_and_a_forest_find_nothing_in_noise():
    workflow = ti.workflow(ti.recipe("y ~ .").step_smote(seed=1), ti.rand_forest(trees=25))
    folds = ti.vfold_cv(simulated(285, 15, columns=5, shift=0), v=5, strata="y", seed=1)
    results = workflow.fit_resamples(folds, metrics=ti.roc_auc, control=SAVING, seed=1)
    assert results.collect_metrics()["mean"].item() == pytest.approx(0.5, abs=0.15)
    assert sorted(results.collect_predictions()[".row"]) == list(range(300))


def test_a_failed_fold_is_a_note_and_is_left_out():
    with pytest.warns(ti.TidyimbWarning, match="1 of 3 fits failed, so the means are over the others.*Fold1"):
        results = GLM.fit_resamples(ti.recipe("y ~ .").step_smote(), uneven_folds(), control=SAVING)
    assert results.collect_notes().filter(type="error")["id", "location"].rows() == [("Fold1", "fit")]
    assert results.collect_metrics()["n"].to_list() == [2, 2, 2]
    with pytest.warns(ti.TidyimbWarning, match="null for 24 rows"):
        assert results.augment()[".pred_class"].null_count() == 24


def test_when_every_fold_fails_the_error_names_class_fold_count_and_remedy():
    folds = ti.vfold_cv(simulated(30, 4), v=2, strata="y", seed=1)
    with pytest.raises(
        ti.DataError, match=r"All 2 fits failed.*Fold1: step_smote.*'b' has 2 rows.*neighbors=1"
    ):
        GLM.fit_resamples(ti.recipe("y ~ .").step_smote(), folds)


def test_a_metric_that_is_undefined_on_a_fold_is_null_there():
    folds = folds_from(ROWS.sort("y"), [0, 1, 2], [3, 4, 88, 89])
    with pytest.warns(ti.TidyimbWarning, match="Fold1.*roc_auc"):
        results = GLM.fit_resamples("y ~ .", folds, metrics=ti.metric_set(ti.roc_auc, ti.accuracy))
    assert results.collect_metrics()[".metric", "n"].rows() == [("accuracy", 2), ("roc_auc", 1)]
    assert results.collect_metrics(summarize=False, type="wide")["roc_auc"].is_null().to_list() == [
        True,
        False,
    ]


def test_fairness_metrics_read_a_column_that_is_no_predictor():
    folds = ti.vfold_cv(ROWS.with_columns(g=pl.int_range(90) % 2), v=2, seed=1)
    metrics = ti.metric_set(ti.accuracy, ti.demographic_parity("g"))
    results = GLM.fit_resamples("y ~ x1", folds, metrics=metrics, control=SAVING)
    rates = results.collect_predictions().group_by("id", "g").agg(rate=(pl.col(".pred_class") == "b").mean())
    gaps = rates.group_by("id").agg(pl.col("rate").max() - pl.col("rate").min())["rate"]
    assert results.show_best("demographic_parity")[".by", "mean"].row(0) == ("g", pytest.approx(gaps.mean()))


def test_extracts_and_residuals():
    control = ti.control_resamples(extract=lambda fit: fit.tidy()["estimate"].item(1), save_pred=True)
    results = ti.linear_reg().fit_resamples("x1 ~ x2", FOLDS, control=control)
    slopes = [np.polyfit(split.analysis()["x2"], split.analysis()["x1"], 1)[0] for split in FOLDS]
    assert results.collect_extracts()[".extracts"].to_list() == pytest.approx(slopes)
    table = results.augment()
    np.testing.assert_allclose(table[".pred"] + table[".resid"], ROWS["x1"])


@pytest.mark.parametrize("name", ["*", "^y.*$", "a b", "id", "mean"])
def test_the_outcome_may_have_any_name(name):
    folds = ti.vfold_cv(ROWS.rename({"y": name}), v=2, seed=1)
    results = GLM.fit_resamples(f"`{name}` ~ .", folds, control=SAVING)
    assert results.collect_predictions(summarize=True).get_column(name).to_list() == ROWS["y"].to_list()
    assert results.augment().columns == [".pred_class", ".pred_b", ".pred_a", "x1", "x2", "x3", name]


def test_results_print_escape_and_pickle():
    folds = ti.vfold_cv(ROWS.with_columns(pl.col("y").replace("b", "<b>")), v=2, seed=1)
    results = GLM.fit_resamples("y ~ .", folds, control=SAVING)
    assert repr(results).startswith("Results of 2-fold cross-validation. The event is '<b>'.")
    assert "<b>" not in results._repr_html_()
    assert pickle.loads(pickle.dumps(results)).collect_predictions().equals(results.collect_predictions())


def plain(**options):
    return GLM.fit_resamples("y ~ .", FOLDS, **options)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: GLM.fit_resamples(FOLDS), "needs a formula"),
        (lambda: GLM.fit_resamples(ti.recipe("y ~ .").prep(ROWS), FOLDS), "not been prepped"),
        (lambda: GLM.fit_resamples("y ~ .", ROWS), "vfold_cv.*not DataFrame"),
        (lambda: GLM.fit_resamples("y ~ .", FOLDS[0]), "one split"),
        (lambda: GLM.fit_resamples("yy ~ .", FOLDS), "Did you mean 'y'"),
        (lambda: KNN.fit_resamples("y ~ .", FOLDS), "'neighbors'. Use tune_grid"),
        (lambda: ti.workflow("y ~ .", GLM).fit_resamples("y ~ .", FOLDS), "its own preprocessor"),
        (lambda: ti.workflow("y ~ .").fit_resamples(FOLDS), "no model"),
        (lambda: ti.fit_resamples(GLM.fit("y ~ .", ROWS), FOLDS), "not been fitted"),
        (lambda: plain(metrics=ti.rmse), "holds classes, but rmse"),
        (lambda: plain(metrics=["recall"]), "metric_set"),
        (lambda: plain(metrics=ti.demographic_parity("sex")), "no column 'sex'"),
        (lambda: plain(control=ti.control_resamples), "not yet called"),
        (lambda: ti.control_resamples(savepred=True), "Did you mean 'save_pred'"),
        (lambda: ti.control_resamples(extract="tidy"), "must be a function"),
        (lambda: plain().collect_predictions(), "save_pred=True"),
        (lambda: plain().collect_extracts(), "extract="),
        (lambda: plain().collect_metrics(type="tall"), "'long', 'wide'"),
        (lambda: ti.collect_metrics(GLM), r"what fit_resamples\(\) or tune_grid\(\) returns"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(ti.TidyimbError, match=message):
        mistake()
