import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from joblib import parallel_config
from scipy.sparse import csr_array
from sklearn import config_context
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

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


def _glm(weights=None, *, data=None, tailor=None, **event):
    workflow = ti.workflow(ti.recipe("y ~ .", data), ti.logistic_reg(), tailor, **event)
    return workflow if weights is None else workflow.add_case_weights(weights)


def _labelled(rare, common):
    return np.where(Y == "b", rare, common)


RECODERS = {
    "cross_val_predict": lambda model, y: cross_val_predict(
        model, X.to_pandas(), y, cv=2, method="predict_proba"
    ),
    "voting": lambda model, y: VotingClassifier([("a", model)], voting="soft").fit(X, y).predict_proba(X),
    "stacking": lambda model, y: StackingClassifier([("a", model)], cv=2).fit(X, y).predict_proba(X),
    "one against the rest": lambda model, y: OneVsRestClassifier(model).fit(X, y).predict_proba(X),
    "search within": lambda model, y: RECODERS["voting"](GridSearchCV(make_pipeline(model), {}, cv=2), y),
}


@pytest.mark.parametrize("name", RECODERS)
@pytest.mark.parametrize(("rare", "common"), [(1, 2), ("Died", "Survived")])
def test_weights_reach_their_class_when_labels_are_recoded(name, rare, common):
    run, y = RECODERS[name], _labelled(rare, common)
    expected = run(clone(PEER).set_params(class_weight={0: 9}), _labelled(0, 1))
    assert run(ti.as_sklearn(_glm({rare: 9}), classes=[common, rare]), y) == pytest.approx(expected, abs=1e-5)
    with pytest.raises(ValueError, match="names (a|the) class.*classes="):
        run(ti.as_sklearn(_glm({rare: 9})), y)


def test_an_ensemble_that_keeps_the_labels_is_not_decoded():
    def boosted(model):
        return AdaBoostClassifier(model, n_estimators=1).fit(X, _labelled(1, 2)).predict(X).tolist()

    found = boosted(ti.as_sklearn(_glm({1: 9}), classes=[1, 2]))
    assert found == boosted(clone(PEER).set_params(class_weight={1: 9}))


def test_the_event_survives_recoding():
    y, tailor = _labelled("Died", "Survived"), ti.tailor().adjust_probability_threshold(0.1)
    expected = np.where(clone(PEER).fit(X, y).predict_proba(X)[:, 0] >= 0.1, "Died", "Survived")
    known = ti.as_sklearn(_glm(data=X.with_columns(y=y), tailor=tailor))
    assert VotingClassifier([("a", known)]).fit(X, y).predict(X).tolist() == expected.tolist()
    with pytest.raises(ti.DataError, match="which class is the event"):
        VotingClassifier([("a", ti.as_sklearn(_glm(tailor=tailor)))]).fit(X, y)


AT_A_TENTH = _glm(tailor=ti.tailor().adjust_probability_threshold(0.1))
IS_FIRST = X["x1"].rank().to_numpy() + 150 * np.sin(np.arange(200)) > 90  # a slight majority
ENSEMBLES = {
    "voting": lambda model: VotingClassifier([("a", model)]),
    "bagging": lambda model: BaggingClassifier(model, 1, bootstrap=False),
    "boosting": lambda model: AdaBoostClassifier(model, n_estimators=1),
}


def _ordered(first, second):
    return pd.Series(pd.Categorical(np.where(IS_FIRST, first, second), [first, second], ordered=True))


@pytest.mark.parametrize("name", ENSEMBLES)
@pytest.mark.parametrize("labels", [("ill", "well"), (10, 2), (0, 1)])
@pytest.mark.parametrize("is_listed", [False, True])
def test_an_order_names_the_event_within_ensembles(name, labels, is_listed):
    y, model = _ordered(*labels), ti.as_sklearn(AT_A_TENTH, classes=labels if is_listed else None)
    expected = np.where(clone(PEER).fit(X, IS_FIRST).predict_proba(X)[:, 1] >= 0.1, *labels)
    wrapped = ENSEMBLES[name](model).fit(X.to_numpy(), y)
    fitted = wrapped.estimators_[0].workflow_
    assert fitted.outcome.event == str(labels[0])
    if name == "voting":
        assert wrapped.predict(X.to_numpy()).tolist() == expected.tolist()


def test_an_order_reaches_every_fold_of_a_parallel_run():
    model = ti.as_sklearn(ti.workflow("y ~ .", ti.boost_tree(trees=3).set_args(scale_pos_weight=5)))
    named = ti.as_sklearn(ti.workflow("y ~ .", model.workflow.model, event="ill"), classes=["ill", "well"])
    y = _ordered("ill", "well")
    with parallel_config("threading"):
        found, expected = (
            cross_val_predict(each, X.to_pandas(), y, cv=8, method="predict_proba", n_jobs=2)
            for each in (model, named)
        )
    assert found == pytest.approx(expected)


def test_an_order_that_workers_cannot_see_is_refused():
    bagging = BaggingClassifier(ti.as_sklearn(AT_A_TENTH, classes=["ill", "well"]), 2, n_jobs=2)
    with parallel_config("threading"), pytest.raises(ti.DataError, match="whether `y` was ordered.*event="):
        bagging.fit(X.to_numpy(), _ordered("ill", "well"))


@pytest.mark.parametrize("wrapper", [OneVsRestClassifier, OneVsOneClassifier])
@pytest.mark.parametrize("weights", [{0: 1, 1: 9}, {1: 9}])
@pytest.mark.parametrize("classes", [None, [0, 1, 2]])
def test_a_wrapper_that_splits_the_classes_takes_no_weights_by_class(wrapper, weights, classes):
    y = np.arange(200) % 3
    with pytest.raises(ti.DataError, match="2 numbered classes of the 3.*one-vs-rest"):
        wrapper(ti.as_sklearn(_glm(weights), classes=classes)).fit(X.to_numpy(), y)
    wrapper(ti.as_sklearn(_glm(ti.balanced_weights()), classes=classes)).fit(X.to_numpy(), y)


@pytest.mark.parametrize(
    "workflow",
    [
        _glm(event=1),
        _glm(event_level="first"),
        _glm(tailor=ti.tailor().adjust_prior({1: 0.1, 2: 0.9})),
        ti.workflow("y ~ .", ti.sklearn_model(LogisticRegression(class_weight={1: 9}))),
        ti.workflow(ti.recipe("y ~ .").step_filter("y = 1 OR x1 > 0"), ti.logistic_reg()),
    ],
)
def test_any_use_of_a_label_is_refused_if_the_labels_are_lost(workflow):
    with pytest.raises(ti.DataError, match="classes="):
        RECODERS["voting"](ti.as_sklearn(workflow), _labelled(1, 2))


def test_labels_that_are_surely_0_and_1_need_no_list():
    y, peer = _labelled(1, 0), clone(PEER).set_params(class_weight={1: 9})
    scores = [
        cross_val_score(each, X, y, scoring="neg_log_loss", cv=2)
        for each in (peer, ti.as_sklearn(_glm({1: 9})))
    ]
    assert scores[1] == pytest.approx(scores[0])
    run = RECODERS["cross_val_predict"]
    assert run(ti.as_sklearn(_glm({0: 1, 1: 9})), y) == pytest.approx(run(peer, y))


def test_clones_keep_their_metadata_requests():
    def scores(model):
        model, scorer = model.set_fit_request(sample_weight=True), get_scorer("neg_log_loss")
        scorer, weights = scorer.set_score_request(sample_weight=False), np.arange(200) % 3 + 1
        return cross_val_score(clone(model), X, Y, scoring=scorer, cv=2, params={"sample_weight": weights})

    with config_context(enable_metadata_routing=True):
        assert scores(ti.as_sklearn(GLM)) == pytest.approx(scores(clone(PEER)))


def test_a_pipeline_as_a_model_takes_weights_while_routing_is_on():
    pipeline = make_pipeline(StandardScaler(), PEER)
    expected = clone(PEER).set_params(class_weight={"b": 9}).fit(X, Y).predict_proba(X)[:, 1]
    with config_context(enable_metadata_routing=True):
        fit = ti.sklearn_model(pipeline).fit("y ~ .", DATA, case_weights={"b": 9})
        assert fit.predict(X, "prob")[".pred_b"].to_numpy() == pytest.approx(expected)
