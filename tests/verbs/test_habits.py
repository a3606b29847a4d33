"""Names and calls from other libraries get a hint, and arrays and lists of metrics just work."""

import re
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

import tidyimb as ti
from tidyimb.verbs import habits

DATA = ti.datasets.haberman()
X, Y = DATA.drop("Survival").to_numpy(), DATA["Survival"].to_numpy()
WORKFLOW = ti.workflow("Survival ~ .", ti.logistic_reg())
FOLDS = ti.vfold_cv(DATA, v=2, strata="Survival", seed=1)


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("random_forest", "Use ti.rand_forest()."),
        ("RandomForestClassifier", "Use ti.rand_forest()."),
        ("train_test_split", "Use ti.initial_split("),
        ("f1_score", "Use ti.f_meas()."),
        ("step_normalise", "ti.recipe(...).step_normalize()"),
        ("add_model", "ti.workflow().add_model()"),
        ("set_sed", "Did you mean 'set_seed'?"),
        ("naive_bayes", "Did you mean 'naive_Bayes'?"),
    ],
)
def test_a_missing_name_points_to_the_right_one(name, hint):
    assert not hasattr(ti, name)
    with pytest.raises(AttributeError, match=re.escape(hint)):
        getattr(ti, name)


def test_a_name_like_no_other_gets_no_guess():
    with pytest.raises(AttributeError, match=r"has no attribute 'zebra'\.$"):
        _ = ti.zebra


def test_hints_name_only_what_exists_and_stand_only_for_what_does_not():
    owners = (
        ti,
        ti.Recipe,
        ti.FittedRecipe,
        ti.Tailor,
        ti.WorkflowFit,
        ti.ModelSpec,
        ti.TuneResults,
        ti.Split,
    )
    for call in [*habits._CALLS, *habits._METHODS]:
        for name in re.findall(r"(\w+)\(", call):
            assert any(hasattr(owner, name) for owner in owners), call
    assert not {name for typed in habits._CALLS.values() for name in typed.split()} & set(ti.__all__)


def test_a_hint_loads_no_library():
    code = "import sys, tidyimb as ti; hasattr(ti, 'random_forest'); print({'numpy', 'polars'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_a_missing_method_points_to_the_right_one():
    fit = WORKFLOW.fit(DATA)
    for owner, name, hint in [
        (fit, "predict_proba", 'predict(new_data, type="prob")'),
        (fit.extract_fit_parsnip(), "coef_", "tidy()"),
        (fit, "agument", "Did you mean 'augment'?"),
        (WORKFLOW, "predict_proba", 'a fit\'s predict(new_data, type="prob")'),
        (WORKFLOW, "predict", "Call fit() on it first."),
        (WORKFLOW.fit_resamples(FOLDS), "best_params_", "select_best()"),
    ]:
        assert not hasattr(owner, name)
        with pytest.raises(AttributeError, match=re.escape(hint)):
            getattr(owner, name)


def test_an_error_inside_a_property_is_not_hidden():
    class Broken(habits.HintsAtMethods):
        @property
        def size(self):
            return None.height

    with pytest.raises(AttributeError, match="height"):
        _ = Broken().size


@pytest.mark.parametrize("y", [Y, Y[:, None], list(Y), DATA["Survival"], DATA.select("Survival")])
def test_fit_with_x_and_y_points_to_fit_xy(y):
    stack = ti.stacks().add_candidates(WORKFLOW, "a").add_candidates(WORKFLOW, "b").blend_predictions()
    for spec in (WORKFLOW, ti.logistic_reg(), stack):
        for x in (X, DATA.drop("Survival")):
            with pytest.raises(ti.ArgumentError, match=r"fit_xy\(X, y\)"):
                spec.fit(x, y)


@pytest.mark.parametrize("y", [Y, Y[:, None]])
def test_fit_xy_on_arrays_agrees_with_scikit_learn(y):
    peer = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10).fit(X, Y)
    fit = ti.logistic_reg().fit_xy(X, y)
    found = fit.predict(X, type="prob").select(".pred_Died", ".pred_Survived").to_numpy()
    assert found == pytest.approx(peer.predict_proba(X), abs=1e-6)
    assert fit.augment(X[:2]).columns[-3:] == ["x0", "x1", "x2"]


@given(st.integers(1, 12), st.sampled_from("CF"), st.sampled_from([np.int8, np.float32, np.float64]))
def test_each_column_of_an_array_keeps_its_position(width, order, dtype):
    x = np.random.default_rng(width).integers(-9, 9, (30, width)).astype(dtype, order=order)
    slopes = np.arange(1.0, width + 1)
    fit = ti.linear_reg().fit_xy(x, x @ slopes + np.resize([1e-4, -1e-4], 30))  # an exact fit would warn
    assert fit.predict(np.eye(width))[".pred"].to_list() == pytest.approx(slopes, abs=1e-3)


def test_masked_values_are_missing():
    rows = np.ma.masked_array(X[:2], [[True, False, False], [False] * 3])
    with pytest.warns(ti.TidyimbWarning, match="1 of 2 rows"):
        assert ti.logistic_reg().fit_xy(X, Y).predict(rows).to_series().is_null().to_list() == [True, False]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.predict(X[:, :2]), "2 columns, but the model was fitted to 3"),
        (lambda fit: fit.predict(X[0]), r"reshape\(1, -1\)"),
        (lambda fit: fit.predict(X.astype(str)), "not of numbers"),
        (lambda _: WORKFLOW.fit(DATA).predict(X), "by name"),
        (lambda _: ti.logistic_reg().fit_xy(X, X), "must be one column"),
        (lambda _: ti.logistic_reg().fit_xy(X, Y[1:]), "306 rows, but `y` has 305"),
    ],
)
def test_an_array_that_could_be_misread_is_refused(call, message):
    with pytest.raises(ti.TidyimbError, match=message):
        call(ti.logistic_reg().fit_xy(X, Y))


def _blend(metrics):
    stack = ti.stacks()
    for name in ("Age", "AxNodes"):
        stack = stack.add_candidates(WORKFLOW.update_formula(f"Survival ~ {name}"), name)
    return stack.blend_predictions(0.001, metric=metrics, times=1, folds=2, seed=1).fit(DATA).blend_metrics()


def _calibration(metrics):
    results = WORKFLOW.fit_resamples(FOLDS, control=ti.control_grid(save_pred=True))
    return ti.cal_validate_beta(results, metrics=metrics).collect_metrics()


@pytest.mark.parametrize(
    "run",
    [
        lambda m: WORKFLOW.fit_resamples(FOLDS, metrics=m).collect_metrics(),
        lambda m: WORKFLOW.last_fit(FOLDS[0], metrics=m).collect_metrics(),
        lambda m: (
            ti.as_workflow_set(a=WORKFLOW).option_add(metrics=m).workflow_map(resamples=FOLDS).rank_results()
        ),
        lambda m: ti.bootstrap_optimism(WORKFLOW, DATA, metrics=m, times=3, seed=1),
        lambda m: ti.compare_strategies(
            ti.recipe("Survival ~ ."), FOLDS, ti.logistic_reg(), ["weights"], m, max_repeats=1, seed=1
        ).collect_metrics(),
        _calibration,
        _blend,
    ],
)
def test_a_list_of_metrics_is_a_metric_set(run):
    found = run([ti.brier_class, ti.roc_auc])
    assert found.filter(pl.col(".metric").is_in(["brier_class", "roc_auc"]))[".metric"].n_unique() == 2
    assert found.equals(run(ti.metric_set(ti.brier_class, ti.roc_auc)))


def test_a_step_can_be_looked_up_on_the_package_for_its_help():
    assert "over_ratio:" in ti.step_smote.__doc__
