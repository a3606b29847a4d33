import pickle

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import tidyimb as ti
from tests.helpers import simulated

DATA = simulated(160, 40)
X, Y = DATA.drop("y"), DATA["y"]
GLM = ti.workflow("y ~ .", ti.logistic_reg())
PEER = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12)

OUTCOMES = {
    "text": Y,
    "event first": Y.cast(pl.Enum(["b", "a"])),
    "pandas": Y.to_pandas().astype("category"),
    "numbers": (Y == "b").to_numpy() * 2.0 + 1,
    "Boolean": (Y == "b").to_numpy(),
    "list": Y.to_list(),
}


@pytest.mark.parametrize("kind", OUTCOMES)
@pytest.mark.parametrize("x", [X, X.to_pandas(), X.to_numpy()], ids=["polars", "pandas", "array"])
def test_cross_validation_equals_scikit_learns_own_model(x, kind):
    y = OUTCOMES[kind]
    for scoring in ("roc_auc", "neg_log_loss", "accuracy"):
        expected = cross_val_score(PEER, X.to_numpy(), np.asarray(y), scoring=scoring, cv=2)
        assert cross_val_score(ti.as_sklearn(GLM), x, y, scoring=scoring, cv=2) == pytest.approx(expected)


def test_grid_search_sets_tuned_arguments():
    model = ti.nearest_neighbor(neighbors=ti.tune("k"), weight_func="rectangular").set_engine(
        "kknn", scale=False
    )
    ks = np.array([1, 5, 21])
    ours = GridSearchCV(ti.as_sklearn(ti.workflow("y ~ .", model)), {"k": ks}, scoring="roc_auc").fit(X, Y)
    peer = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": ks}, scoring="roc_auc").fit(X, Y)
    assert ours.cv_results_["mean_test_score"] == pytest.approx(peer.cv_results_["mean_test_score"])
    assert ours.best_estimator_.workflow_.extract_spec_parsnip().neighbors == peer.best_params_["n_neighbors"]
    assert "GridSearchCV" in ours._repr_html_()


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.DataFrame.to_pandas], ids=["polars", "pandas"])
def test_permutation_importance_of_raw_columns_with_text_and_gaps(convert):
    rng = np.random.default_rng(0)
    x = X.select(
        pl.when(pl.int_range(200) % 9 > 0).then("x1"),
        kind=pl.Series(rng.choice(["u", "v", None], 200).tolist()),
        unused=1,
    )
    recipe = ti.recipe("y ~ x1 + kind").step_impute_median().step_unknown().step_dummy().step_smote()
    fitted = ti.as_sklearn(ti.workflow(recipe, ti.logistic_reg())).fit(convert(x), Y)
    found = permutation_importance(fitted, convert(x), Y, scoring="roc_auc", random_state=0).importances_mean
    assert found[0] > 0.1 > abs(found[1]) > found[2] == 0


def test_predict_follows_the_threshold_and_the_event():
    post = ti.tailor().adjust_probability_threshold(0.1)
    fitted = ti.as_sklearn(ti.workflow("y ~ .", ti.logistic_reg(), post, event="a")).fit(X, Y)
    assert (
        fitted.predict(X).tolist()
        == np.where(clone(PEER).fit(X, Y).predict_proba(X)[:, 0] >= 0.1, "a", "b").tolist()
    )


def test_sample_weights_and_an_outcome_left_in_x():
    weights = np.arange(200) % 3 + 1
    expected = clone(PEER).fit(X, Y, weights).predict_proba(X)
    assert ti.as_sklearn(GLM).fit(DATA, Y, weights).predict_proba(DATA) == pytest.approx(expected)


def test_an_array_takes_the_names_of_the_recipes_data():
    workflow = ti.workflow(ti.recipe("y ~ x2", DATA), ti.logistic_reg())
    expected = clone(PEER).fit(X[["x2"]], Y).predict_proba(X[["x2"]])
    assert ti.as_sklearn(workflow).fit(X.to_numpy(), Y).predict_proba(X) == pytest.approx(expected)


def test_regression():
    estimator = ti.as_sklearn(ti.workflow("x1 ~ .", ti.linear_reg()))
    assert is_regressor(estimator)
    x, y = X[["x2"]], X["x1"].to_numpy()
    assert cross_val_predict(estimator, x, y) == pytest.approx(cross_val_predict(LinearRegression(), x, y))


def test_clones_and_pickles_repeat_a_random_fit_and_leave_the_stream_alone():
    estimator = ti.as_sklearn(ti.workflow("y ~ .", ti.rand_forest(trees=5)))
    assert is_classifier(estimator)
    ti.set_seed(42)
    first = clone(estimator).fit(X, Y).predict_proba(X)
    assert ti.sample_int(10, 3).tolist() == [1, 5, 10]  # as in R
    assert np.array_equal(pickle.loads(pickle.dumps(estimator)).fit(X, Y).predict_proba(X), first)
    assert not np.array_equal(estimator.set_params(random_state=7).fit(X, Y).predict_proba(X), first)
    assert CalibratedClassifierCV(estimator, cv=2).fit(X, Y).predict_proba(X).shape == (200, 2)


def test_other_containers_give_the_same_fit():
    def fitted(rows):
        return ti.as_sklearn(GLM).fit(rows, Y).predict_proba(rows)

    mixed = X.with_columns(kind=pl.Series(["u", "v"] * 100))
    assert np.allclose(fitted(mixed.rows()), fitted(mixed))
    assert np.allclose(fitted(mixed.lazy()), fitted(mixed))
    assert np.allclose(fitted(csr_array(X.to_numpy())), fitted(X))


def test_refusals():
    with pytest.raises(ti.DataError, match="'y', which is the outcome's name"):
        ti.as_sklearn(GLM).fit(X.rename({"x2": "y"}), Y)
    with pytest.raises(NotFittedError):
        ti.as_sklearn(GLM).predict(X)
    with pytest.raises(ti.ArgumentError, match="'penalty' is not marked tune"):
        ti.as_sklearn(GLM).set_params(penalty=1)
    with pytest.raises(ti.DataError, match='set_mode."regression"'):
        ti.as_sklearn(ti.workflow("y ~ .", ti.rand_forest())).fit(X, X["x1"])
    with pytest.raises(ti.DataError, match="200 rows, but `y` has 5"):
        ti.as_sklearn(GLM).fit(X, Y[:5])
    with pytest.raises(ti.ArgumentError, match="Transform `y`"):
        ti.as_sklearn(ti.workflow("log(y) ~ .", ti.linear_reg())).fit(X, X["x1"].abs())
    with pytest.raises(ti.DataError, match="no null class"), pytest.warns(ti.TidyimbWarning, match="'x1'"):
        ti.as_sklearn(GLM).fit(X, Y).predict(X.with_columns(x1=None))
