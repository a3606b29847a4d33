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
from tidyimb.metrics.probability_metrics import brier_class, mn_log_loss, roc_auc
from tidyimb.models.fitted import ModelFit
from tidyimb.models.generative import discrim_linear, discrim_quad, naive_Bayes
from tidyimb.models.linear import linear_reg, logistic_reg, multinom_reg
from tidyimb.models.null import null_model
from tidyimb.models.spec import ModelSpec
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
    "bake",
    "balanced_weights",
    "brier_class",
    "col_range",
    "conf_mat",
    "contains",
    "datasets",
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
    "juice",
    "linear_reg",
    "logistic_reg",
    "matches",
    "metric_set",
    "mn_log_loss",
    "multinom_reg",
    "naive_Bayes",
    "null_model",
    "precision",
    "predict",
    "prep",
    "recall",
    "recipe",
    "roc_auc",
    "runif",
    "sample_int",
    "set_seed",
    "simulate_imbalanced",
    "starts_with",
    "summary",
    "testing",
    "tidy",
    "training",
    "tune",
    "validation",
    "wce_weights",
    "weighted_cross_entropy",
    "workflow",
]
