"""R's tidymodels for Python, on Polars, made for imbalanced classification."""

from tidyimb import datasets, plots  # noqa: F401  (importing plots registers them with autoplot)
from tidyimb.core.errors import ArgumentError, DataError, TidyimbError, TidyimbWarning
from tidyimb.core.placeholders import tune
from tidyimb.core.random import runif, sample_int, set_seed
from tidyimb.core.verbs import augment, autoplot, fit, glance, predict, summary, tidy
from tidyimb.data.case_weights import frequency_weights, importance_weights
from tidyimb.data.factors import factor
from tidyimb.data.training import TrainingData
from tidyimb.datasets import simulate_imbalanced
from tidyimb.engines.base import Engine, EngineFit, Problem
from tidyimb.engines.losses import focal_loss, weighted_cross_entropy
from tidyimb.metrics.class_metrics import accuracy, precision, recall
from tidyimb.metrics.confusion import ConfusionMatrix, conf_mat
from tidyimb.metrics.metric import Metric, MetricSet, metric_set
from tidyimb.metrics.numeric_metrics import mae, rmse, rsq
from tidyimb.metrics.probability_metrics import brier_class, mn_log_loss, roc_auc
from tidyimb.models.anomalies import aakr, aann, isolation_forest
from tidyimb.models.boosting import boost_tree
from tidyimb.models.ensembles import balanced_bagging, undersample_ensemble
from tidyimb.models.estimator import sklearn_model
from tidyimb.models.fitted import ModelFit
from tidyimb.models.forests import balanced_rand_forest, rand_forest
from tidyimb.models.generative import discrim_linear, discrim_quad, naive_Bayes
from tidyimb.models.linear import linear_reg, logistic_reg, multinom_reg
from tidyimb.models.neighbors import nearest_neighbor
from tidyimb.models.networks import mlp
from tidyimb.models.null import null_model
from tidyimb.models.spec import ModelSpec
from tidyimb.models.svm import svm_linear, svm_poly, svm_rbf
from tidyimb.models.trees import bag_tree, decision_tree
from tidyimb.plots.importance import vip
from tidyimb.recipes.fitted import FittedRecipe, bake, juice
from tidyimb.recipes.recipe import Recipe, prep, recipe
from tidyimb.recipes.step import FittedStep, Step
from tidyimb.selectors import (
    Selector,
    all_date_predictors,
    all_logical_predictors,
    all_nominal,
    all_nominal_predictors,
    all_numeric,
    all_numeric_predictors,
    all_of,
    all_outcomes,
    all_predictors,
    col_range,
    contains,
    ends_with,
    everything,
    has_role,
    matches,
    starts_with,
)
from tidyimb.splits.initial import (
    Split,
    initial_split,
    initial_validation_split,
    testing,
    training,
    validation,
)
from tidyimb.weights.schemes import balanced_weights, effective_number_weights, inverse_frequency_weights
from tidyimb.workflows.fitted import (
    WorkflowFit,
    extract_fit_engine,
    extract_fit_parsnip,
    extract_preprocessor,
    extract_recipe,
    extract_spec_parsnip,
)
from tidyimb.workflows.importance import vi
from tidyimb.workflows.pilot_weights import focal_weights, wce_weights
from tidyimb.workflows.workflow import Workflow, finalize_workflow, workflow

__version__ = "0.1.0"

__all__ = [
    "ArgumentError",
    "ConfusionMatrix",
    "DataError",
    "Engine",
    "EngineFit",
    "FittedRecipe",
    "FittedStep",
    "Metric",
    "MetricSet",
    "ModelFit",
    "ModelSpec",
    "Problem",
    "Recipe",
    "Selector",
    "Split",
    "Step",
    "TidyimbError",
    "TidyimbWarning",
    "TrainingData",
    "Workflow",
    "WorkflowFit",
    "aakr",
    "aann",
    "accuracy",
    "all_date_predictors",
    "all_logical_predictors",
    "all_nominal",
    "all_nominal_predictors",
    "all_numeric",
    "all_numeric_predictors",
    "all_of",
    "all_outcomes",
    "all_predictors",
    "augment",
    "autoplot",
    "bag_tree",
    "bake",
    "balanced_bagging",
    "balanced_rand_forest",
    "balanced_weights",
    "boost_tree",
    "brier_class",
    "col_range",
    "conf_mat",
    "contains",
    "datasets",
    "decision_tree",
    "discrim_linear",
    "discrim_quad",
    "effective_number_weights",
    "ends_with",
    "everything",
    "extract_fit_engine",
    "extract_fit_parsnip",
    "extract_preprocessor",
    "extract_recipe",
    "extract_spec_parsnip",
    "factor",
    "finalize_workflow",
    "fit",
    "focal_loss",
    "focal_weights",
    "frequency_weights",
    "glance",
    "has_role",
    "importance_weights",
    "initial_split",
    "initial_validation_split",
    "inverse_frequency_weights",
    "isolation_forest",
    "juice",
    "linear_reg",
    "logistic_reg",
    "mae",
    "matches",
    "metric_set",
    "mlp",
    "mn_log_loss",
    "multinom_reg",
    "naive_Bayes",
    "nearest_neighbor",
    "null_model",
    "precision",
    "predict",
    "prep",
    "rand_forest",
    "recall",
    "recipe",
    "rmse",
    "roc_auc",
    "rsq",
    "runif",
    "sample_int",
    "set_seed",
    "simulate_imbalanced",
    "sklearn_model",
    "starts_with",
    "summary",
    "svm_linear",
    "svm_poly",
    "svm_rbf",
    "testing",
    "tidy",
    "training",
    "tune",
    "undersample_ensemble",
    "validation",
    "vi",
    "vip",
    "wce_weights",
    "weighted_cross_entropy",
    "workflow",
]
