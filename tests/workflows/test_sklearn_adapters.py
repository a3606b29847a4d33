import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.decomposition import PCA
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import tidyimb as ti
from tests.helpers import simulated

DATA = simulated(150, 50, columns=3).with_columns(g=pl.Series(list("uvwu") * 50))
X = DATA.drop("y").to_pandas().set_axis(range(500, 700))


@pytest.mark.parametrize("labels", [("no", "yes"), ("z", "a"), (0, 1), (10, 2), (False, True)])
@pytest.mark.parametrize("preprocessor", ["y ~ .", ti.recipe("y ~ .")])
def test_a_fit_answers_in_the_labels_of_y(labels, preprocessor):
    data = DATA.with_columns(pl.col("y").replace_strict(["a", "b"], labels))
    post = ti.tailor().adjust_probability_threshold(0.2)
    fit = ti.workflow(preprocessor, ti.logistic_reg(), post).fit(data)
    estimator, p = ti.as_sklearn(fit), fit.predict(data, "prob")[f".pred_{labels[1]}"].to_numpy()
    assert [(type(each), each) for each in estimator.classes_.tolist()] == [
        (type(x), x) for x in sorted(labels)
    ]
    assert estimator.predict(X).tolist() == [labels[int(each >= 0.2)] for each in p]
    auc = get_scorer("roc_auc")(estimator, X, data["y"].to_numpy())
    assert auc == pytest.approx(roc_auc_score(DATA["y"] == "b", p))


def test_a_fit_stays_as_it_is_and_takes_arrays():
    estimator = ti.as_sklearn(fit := ti.logistic_reg().fit("y ~ g + x2", DATA))
    assert is_classifier(estimator)
    refitted = clone(estimator).fit(X.head(5), list("ababa"))
    array = X[list(estimator.feature_names_in_)].to_numpy()
    np.testing.assert_array_equal(refitted.predict_proba(array)[:, 1], fit.predict(DATA, "prob")[".pred_b"])
    found = permutation_importance(
        estimator, X, DATA["y"].to_numpy(), scoring="roc_auc", n_repeats=1, random_state=0
    )
    assert (found.importances_mean[0], found.importances_mean.argmax()) == (0, 1)


def test_a_regression_and_named_classes():
    regressor = ti.as_sklearn(fit := ti.linear_reg().fit("x1 ~ x2", DATA))
    assert is_regressor(regressor)
    assert regressor.score(X, X["x1"]) == pytest.approx(fit.glance()["r.squared"].item())
    digits = ti.logistic_reg().fit("y ~ .", DATA.with_columns(pl.col("y").replace({"a": "0", "b": "1"})))
    assert ti.as_sklearn(digits, classes=["1", "0"]).classes_.tolist() == ["0", "1"]
    with pytest.raises(ti.ArgumentError, match="must be the fit's classes"):
        ti.as_sklearn(digits, classes=[1, 2])


def test_a_recipe_is_tuned_in_a_pipeline():
    recipe = ti.recipe("y ~ .").step_rm("g").step_center().step_pca(num_comp=ti.tune())
    ours = make_pipeline(ti.as_sklearn(recipe), LogisticRegression())
    theirs, y = make_pipeline(PCA(), LogisticRegression()), DATA["y"].to_numpy()
    options = {"scoring": "neg_log_loss", "cv": 2}
    found = GridSearchCV(ours, {"recipetransformer__num_comp": [1, 2]}, **options).fit(X, y)
    expected = GridSearchCV(theirs, {"pca__n_components": [1, 2]}, **options).fit(X.drop(columns="g"), y)
    scores = (each.cv_results_["mean_test_score"] for each in (found, expected))
    np.testing.assert_allclose(*scores, rtol=1e-6)


def test_fit_transform_gives_the_rows_that_a_model_would_get():
    recipe = ti.recipe("y ~ .").step_lencode_mixed("g", seed=1)
    trained, transformer = recipe.prep(DATA), ti.as_sklearn(recipe)
    assert_frame_equal(transformer.fit_transform(DATA.drop("y"), DATA["y"]), trained.juice().drop("y"))
    assert_frame_equal(transformer.transform(DATA), trained.bake(DATA).drop("y"))
    assert transformer.recipe_.processed is None
    assert list(transformer.transform(X).index) == list(X.index)


def test_a_trained_recipe_stays_as_it_is():
    trained = ti.recipe("y ~ .").step_dummy().step_normalize().step_smote().prep(DATA)
    transformer = clone(ti.as_sklearn(trained))
    assert_frame_equal(transformer.fit_transform(X.head(3).to_numpy()), trained.bake(DATA.head(3)).drop("y"))
    assert transformer.get_feature_names_out().tolist() == ["x1", "x2", "x3", "g_v", "g_w"]


@pytest.mark.parametrize(
    "recipe",
    [
        ti.recipe("y ~ .").step_upsample(),
        ti.recipe("y ~ .").step_naomit("x1"),
        ti.recipe("y ~ .").add_case_weights(),
    ],
)
def test_a_recipe_that_changes_rows_is_refused(recipe):
    with pytest.raises(ti.ArgumentError, match="A transformer cannot"):
        ti.as_sklearn(recipe)
