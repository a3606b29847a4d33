import numpy as np
import polars as pl
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, SGDClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import tidyimb as ti
from tests.helpers import score, simulated

pytestmark = pytest.mark.filterwarnings("ignore:.*'C' was deprecated")  # from scikit-learn 1.10

DATA = simulated(90, 30)
X, Y = DATA.drop("y").to_numpy(), DATA["y"].to_numpy()
GAPPY = DATA.with_columns(pl.col("x1").shift(3))


def chance(fit, data=DATA):
    return fit.predict(data, "prob")[".pred_b"].to_numpy()


@pytest.mark.parametrize("levels", [["a", "b"], ["b", "a"]])
def test_it_equals_the_estimator_with_class_weights_by_label(levels):
    estimator = LogisticRegression(C=0.1, class_weight={"b": 3}, tol=1e-10)
    fit = ti.sklearn_model(estimator).fit("y ~ .", ti.factor(DATA, "y", levels), event="b")
    assert not hasattr(estimator, "coef_")
    assert chance(fit) == pytest.approx(estimator.fit(X, Y).predict_proba(X)[:, 1], abs=1e-6)
    assert fit.extract_fit_engine().estimator.coef_ == pytest.approx(estimator.coef_, abs=1e-6)
    assert fit.extract_fit_engine().importance() == pytest.approx(
        estimator.coef_[0] * X.std(axis=0), abs=1e-6
    )


def test_a_numeric_label_in_class_weight_is_a_label_not_a_code():
    data = DATA.with_columns(y=pl.col("y").replace_strict({"a": 1, "b": 2}))
    estimator = LogisticRegression(class_weight={1: 5}, tol=1e-10)
    found = ti.sklearn_model(estimator).fit("y ~ .", data).predict(data, "prob")[".pred_2"].to_numpy()
    assert found == pytest.approx(estimator.fit(X, data["y"].to_numpy()).predict_proba(X)[:, 1], abs=1e-6)


def test_the_spec_does_not_follow_later_changes_to_the_estimator():
    estimator = LogisticRegression(C=2)
    spec = ti.sklearn_model(estimator)
    estimator.set_params(C=5)
    assert spec.set_args(tol=0.1).fit("y ~ .", DATA).extract_fit_engine().estimator.C == 2


def test_regression():
    spec = ti.sklearn_model(LinearRegression())
    data = pl.DataFrame({"x": [0, 1, 2, 3], "y": [1, 3, 5, 7]})
    assert spec.mode == "regression"
    assert spec.fit("y ~ x", data).predict(pl.DataFrame({"x": [10]})).item() == pytest.approx(21)


def test_a_pipelines_weights_go_to_its_last_step_or_are_refused():
    pipeline = make_pipeline(StandardScaler(copy=False), make_pipeline(LogisticRegression(tol=1e-10)))
    fit = ti.sklearn_model(pipeline).fit("y ~ .", DATA, case_weights={"b": 3})
    scaled = StandardScaler().fit_transform(X)
    peer = LogisticRegression(tol=1e-10).fit(scaled, Y, sample_weight=np.where(Y == "b", 2, 2 / 3))
    assert chance(fit) == pytest.approx(peer.predict_proba(scaled)[:, 1], abs=1e-6)
    with pytest.raises(ti.ArgumentError, match="cannot use case weights"):
        ti.sklearn_model(make_pipeline(PCA(), KNeighborsClassifier())).fit(
            "y ~ .", DATA, case_weights={"b": 3}
        )


@pytest.mark.parametrize(
    ("estimator", "allowed"),
    [
        (DecisionTreeClassifier(), True),
        (make_pipeline(StandardScaler(), DecisionTreeClassifier()), True),
        (make_pipeline(SimpleImputer(), LogisticRegression()), True),
        (make_pipeline(PCA(), DecisionTreeClassifier()), False),
        (make_pipeline(StandardScaler(), LogisticRegression()), False),
    ],
)
def test_missing_values(estimator, allowed):
    if allowed:
        assert np.isfinite(chance(ti.sklearn_model(estimator).fit("y ~ .", GAPPY), GAPPY)).all()
    else:
        with pytest.raises(ti.DataError, match="missing values in 'x1'"):
            ti.sklearn_model(estimator).fit("y ~ .", GAPPY)


def test_columns_by_name_and_a_gap_that_the_pipeline_does_not_fill():
    columns = make_column_transformer((SimpleImputer(), ["x2"]), remainder="passthrough")
    fit = ti.sklearn_model(make_pipeline(columns, LogisticRegression())).fit("y ~ .", DATA)
    with pytest.warns(ti.TidyimbWarning, match="3 of 120 rows.*missing values in 'x1'"):
        assert np.isnan(chance(fit, GAPPY)).sum() == 3


def test_only_an_unset_random_state_is_seeded():
    def fitted(seed, random_state=None):
        forest = make_pipeline(ExtraTreesClassifier(3, max_depth=2, random_state=random_state))
        return chance(ti.sklearn_model(forest, seed=seed).fit("y ~ .", DATA)).tolist()

    assert fitted(1) == fitted(1) != fitted(2)
    assert fitted(1, 5) == fitted(2, 5)


def test_parameters_can_be_tuned_outside_and_inside_the_estimator():
    pipeline = Pipeline([("pca", PCA(ti.tune("size"))), ("model", LogisticRegression())])
    flow = ti.workflow("y ~ .", ti.sklearn_model(pipeline).set_args(model__C=ti.tune()))
    with pytest.raises(ti.ArgumentError, match="tune.*'size', 'model__C'"):
        flow.fit(DATA)
    fitted = flow.finalize_workflow({"size": 1, "model__C": 0.5}).fit(DATA).extract_fit_engine().estimator
    assert (fitted["pca"].n_components_, fitted["model"].C) == (1, 0.5)


def test_replacing_a_step_changes_what_is_accepted():
    spec = ti.sklearn_model(Pipeline([("model", LogisticRegression())]))
    changed = spec.set_args(model=KNeighborsClassifier()).set_args(model__n_neighbors=3)
    assert (spec._backend.takes_weights, changed._backend.takes_weights) == (True, False)
    assert changed.fit("y ~ .", DATA).extract_fit_engine().estimator["model"].n_neighbors == 3


def test_a_classifier_needs_probabilities():
    with pytest.raises(ti.ArgumentError, match="LinearSVC has no predict_proba.*CalibratedClassifierCV"):
        ti.sklearn_model(LinearSVC()).fit("y ~ .", DATA)
    for spec in (
        ti.sklearn_model(CalibratedClassifierCV(LinearSVC())),
        ti.sklearn_model(SGDClassifier(alpha=0.1), loss="log_loss"),
    ):
        assert score(ti.roc_auc(spec.fit("y ~ .", DATA).augment(DATA), "y")) > 0.75


def test_the_estimators_warnings_and_errors_become_ours():
    with pytest.warns(ti.TidyimbWarning, match="LogisticRegression warns: lbfgs failed to converge"):
        ti.sklearn_model(LogisticRegression(max_iter=1)).fit("y ~ .", DATA)
    with pytest.raises(ti.TidyimbError, match="LogisticRegression failed: The 'C' parameter"):
        ti.sklearn_model(LogisticRegression(), C=-1).fit("y ~ .", DATA)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ti.sklearn_model(LogisticRegression), r"Did you mean LogisticRegression\(\)"),
        (lambda: ti.sklearn_model("forest"), "not 'forest'"),
        (lambda: ti.sklearn_model(ti.logistic_reg()), "must be a scikit-learn"),
        (lambda: ti.sklearn_model(PCA()), "step_sklearn"),
        (lambda: ti.sklearn_model(LogisticRegression(), "regression"), "is for classification"),
        (lambda: ti.sklearn_model(LogisticRegression(), maxiter=5), "Did you mean 'max_iter'"),
        (lambda: ti.sklearn_model(LogisticRegression()).set_engine("glm"), "set_args"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(ti.ArgumentError, match=message):
        make()
