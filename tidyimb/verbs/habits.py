"""Hints for names that people type from habit or misspell. The names stay missing, so `hasattr` is False."""

from collections.abc import Collection, Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from tidyimb.core.text import nearest

# What to call, and the names that it has in scikit-learn, imbalanced-learn and the boosting libraries.
_CALLS = {
    "ti.rand_forest()": "random_forest RandomForestClassifier RandomForestRegressor",
    "ti.balanced_rand_forest()": "balanced_random_forest BalancedRandomForestClassifier",
    "ti.logistic_reg()": "logistic_regression LogisticRegression",
    "ti.linear_reg()": "linear_regression LinearRegression",
    'ti.linear_reg(engine="glmnet", penalty=..., mixture=...)': "Lasso Ridge ElasticNet",
    "ti.decision_tree()": "DecisionTreeClassifier DecisionTreeRegressor",
    "ti.boost_tree()": "xgboost XGBClassifier XGBRegressor GradientBoostingClassifier HistGradientBoostingClassifier",
    'ti.boost_tree(engine="lightgbm")': "lightgbm LGBMClassifier LGBMRegressor",
    "ti.nearest_neighbor()": "knn KNeighborsClassifier KNeighborsRegressor",
    "ti.svm_rbf()": "svm SVC SVR",
    "ti.svm_linear()": "LinearSVC",
    "ti.naive_Bayes()": "GaussianNB",
    "ti.discrim_linear()": "lda LinearDiscriminantAnalysis",
    "ti.discrim_quad()": "qda QuadraticDiscriminantAnalysis",
    "ti.mlp()": "neural_network MLPClassifier MLPRegressor",
    "ti.null_model()": "DummyClassifier DummyRegressor",
    "ti.stacks()": "StackingClassifier StackingRegressor",
    "ti.workflow(recipe, model)": "Pipeline make_pipeline",
    "ti.recipe(formula)": "ColumnTransformer make_column_transformer",
    "ti.initial_split(data, strata=...), and then its training() and testing()": "train_test_split",
    "ti.vfold_cv(data)": "KFold RepeatedKFold",
    "ti.vfold_cv(data, strata=...)": "StratifiedKFold RepeatedStratifiedKFold",
    "ti.group_vfold_cv(data, group)": "GroupKFold StratifiedGroupKFold",
    "ti.time_vfold_cv(data, time)": "TimeSeriesSplit",
    "ti.mc_cv(data)": "ShuffleSplit StratifiedShuffleSplit",
    "ti.loo_cv(data)": "LeaveOneOut",
    "ti.fit_resamples(workflow, resamples)": "cross_val_score cross_validate cross_val_predict",
    "ti.tune_grid(workflow, resamples)": "grid_search GridSearchCV RandomizedSearchCV",
    "ti.tune_race_anova(workflow, resamples)": "HalvingGridSearchCV",
    "ti.tailor().adjust_probability_calibration()": "CalibratedClassifierCV",
    "ti.tailor().adjust_probability_threshold()": "FixedThresholdClassifier TunedThresholdClassifierCV",
    "a recipe's step_normalize()": "StandardScaler",
    "a recipe's step_range()": "MinMaxScaler",
    "a recipe's step_dummy()": "OneHotEncoder get_dummies",
    "a recipe's step_impute_mean()": "SimpleImputer",
    "a recipe's step_impute_knn()": "KNNImputer",
    "a recipe's step_pca()": "PCA",
    "a recipe's step_smote()": "SMOTE",
    "a recipe's step_adasyn()": "ADASYN",
    "a recipe's step_upsample()": "RandomOverSampler",
    "a recipe's step_downsample()": "RandomUnderSampler",
    "a recipe's step_tomek()": "TomekLinks",
    "ti.f_meas()": "f1 f1_score fbeta_score",
    "ti.accuracy()": "accuracy_score",
    "ti.bal_accuracy()": "balanced_accuracy balanced_accuracy_score",
    "ti.precision()": "precision_score",
    "ti.recall()": "recall_score",
    "ti.roc_auc()": "auc roc_auc_score",
    "ti.average_precision()": "average_precision_score",
    "ti.pr_curve()": "precision_recall_curve",
    "ti.mn_log_loss()": "log_loss",
    "ti.brier_class()": "brier_score brier_score_loss",
    "ti.mcc()": "matthews_corrcoef",
    "ti.kap()": "kappa cohen_kappa_score",
    "ti.rmse()": "mean_squared_error root_mean_squared_error",
    "ti.mae()": "mean_absolute_error",
    "ti.conf_mat()": "confusion_matrix",
    "ti.conf_mat(...).summary()": "classification_report",
    'ti.predict(fit, new_data, type="prob")': "predict_proba",
}

# The same for the methods and attributes of estimators and searches.
_METHODS = {
    'a fit\'s predict(new_data, type="prob")': "predict_proba predict_log_proba decision_function",
    "a metric on a fit's augment(), as in ti.roc_auc(fit.augment(test), truth)": "score",
    "a fit's tidy()": "coef_ intercept_",
    "ti.vi(fit)": "feature_importances_",
    "a fit's `classes`": "classes_",
    "a fit's `predictors`": "feature_names_in_ n_features_in_",
    "a tailor's adjust_probability_threshold()": "adjust_threshold",
    "a recipe's prep(), and then bake(new_data)": "transform fit_transform",
    "a recipe's prep(), and then bake(None)": "fit_resample",
    "a model's set_args(), or ti.as_sklearn() for scikit-learn's tools": "get_params set_params",
    "select_best() on the results of tuning": "best_params_",
    "show_best() on the results of tuning": "best_score_",
    "fit_best() on the results of tuning": "best_estimator_",
    "collect_metrics() on the results of tuning": "cv_results_",
}

# R's functions that are only methods here, by how their names begin: their class, and the call that makes one.
_CHAINS = {
    ("step_", "check_"): ("Recipe", "ti.recipe(...)"),
    ("adjust_",): ("Tailor", "ti.tailor()"),
    ("add_", "update_", "remove_"): ("Workflow", "ti.workflow()"),
    ("set_",): ("ModelSpec", "ti.logistic_reg()"),
}

_CUTOFF = 0.75  # among hundreds of names, one is always somewhat alike


def missing_name(name: str, names: Collection[str]) -> AttributeError:
    """The error for `ti.<name>`, given the names that the package has."""
    for prefixes, (kind, start) in _CHAINS.items():
        if name.startswith(prefixes):
            methods = [
                each for each in dir(getattr(import_module("tidyimb"), kind)) if each.startswith(prefixes)
            ]
            if (close := nearest(name, [*methods, *names], _CUTOFF)) in methods:
                return _missing("module 'tidyimb'", name, {f"the method {start}.{close}()": name}, names)
    return _missing("module 'tidyimb'", name, _CALLS, names)


def _missing(owner: str, name: str, habits: Mapping[str, str], names: Collection[str]) -> AttributeError:
    message = f"{owner} has no attribute {name!r}."
    if not name.startswith("_"):  # Python and IPython probe for such names
        if call := next((call for call, typed in habits.items() if name in typed.split()), None):
            message += f" Use {call}."
        elif close := nearest(name, [each for each in names if not each.startswith("_")], _CUTOFF):
            message += f" Did you mean {close!r}?"
    return AttributeError(message, name=name)  # with a name but no object, Python adds no guess of its own


class HintsAtMethods:
    """A base for public classes, whose missing attributes name the right one."""

    if not TYPE_CHECKING:  # or type checkers would accept any attribute

        def __getattr__(self, name: str) -> Any:
            if hasattr(type(self), name):  # a property raised the error, so let it show
                return object.__getattribute__(self, name)
            raise _missing(f"{type(self).__name__!r} object", name, _METHODS, dir(self)) from None
