# The public names. `__init__.py` reads this list, and so do type checkers and editors.
from . import datasets
from .core.errors import ArgumentError, DataError, TidyimbError, TidyimbWarning
from .core.placeholders import tune
from .core.random import runif, sample_int, set_seed
from .core.verbs import augment, autoplot, fit, glance, predict, summary, tidy
from .data.case_weights import frequency_weights, importance_weights
from .data.factors import factor
from .data.training import TrainingData
from .datasets import simulate_imbalanced
from .engines.base import Engine, EngineFit, Problem
from .engines.losses import focal_loss, weighted_cross_entropy
from .metrics.by_group import metrics_by_group
from .metrics.class_metrics import accuracy, decision_cost, g_mean, kap, mcc
from .metrics.confusion import ConfusionMatrix, class_report, conf_mat
from .metrics.curves import gain_curve, lift_curve, pr_curve, roc_curve
from .metrics.custom import metric_tweak, new_class_metric, new_numeric_metric, new_prob_metric
from .metrics.decisions import decision_curve, threshold_perf
from .metrics.fairness import demographic_parity, equal_opportunity, equalized_odds
from .metrics.intervals import compare_metrics, metric_intervals
from .metrics.metric import Metric, MetricSet, metric_set
from .metrics.numeric_metrics import mae, rmse, rsq
from .metrics.probability_metrics import (
    average_precision,
    brier_class,
    classification_cost,
    gain_capture,
    mn_log_loss,
    pr_auc,
    roc_auc,
)
from .metrics.rates import (
    bal_accuracy,
    detection_prevalence,
    f_meas,
    j_index,
    npv,
    ppv,
    precision,
    recall,
    sens,
    sensitivity,
    spec,
    specificity,
)
from .metrics.tables import Counts
from .metrics.vector_forms import (
    accuracy_vec,
    average_precision_vec,
    bal_accuracy_vec,
    brier_class_vec,
    classification_cost_vec,
    decision_cost_vec,
    detection_prevalence_vec,
    f_meas_vec,
    g_mean_vec,
    gain_capture_vec,
    j_index_vec,
    kap_vec,
    mae_vec,
    mcc_vec,
    mn_log_loss_vec,
    npv_vec,
    ppv_vec,
    pr_auc_vec,
    precision_vec,
    recall_vec,
    rmse_vec,
    roc_auc_vec,
    rsq_vec,
    sens_vec,
    sensitivity_vec,
    spec_vec,
    specificity_vec,
)
from .models.anomalies import aakr, aann, isolation_forest
from .models.boosting import boost_tree
from .models.ensembles import balanced_bagging, undersample_ensemble
from .models.estimator import sklearn_model
from .models.fitted import ModelFit
from .models.forests import balanced_rand_forest, rand_forest
from .models.generative import discrim_linear, discrim_quad, naive_Bayes
from .models.linear import linear_reg, logistic_reg, multinom_reg
from .models.neighbors import nearest_neighbor
from .models.networks import mlp
from .models.null import null_model
from .models.spec import ModelSpec
from .models.svm import svm_linear, svm_poly, svm_rbf
from .models.trees import bag_tree, decision_tree
from .plots.calibration import cal_plot_breaks, cal_plot_windowed
from .plots.importance import vip
from .postprocess.tailor import FittedTailor, Tailor, tailor
from .postprocess.two_class import make_two_class_pred
from .quantify.fitted import QuantifierFit
from .quantify.quantifier import Quantifier, quantifier
from .recipes.fitted import FittedRecipe, bake, juice
from .recipes.recipe import Recipe, prep, recipe
from .recipes.step import FittedStep, Step
from .selectors import (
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
from .splits.grouped import group_initial_split, group_vfold_cv
from .splits.initial import (
    initial_split,
    initial_time_split,
    initial_validation_split,
    initial_validation_time_split,
)
from .splits.manual import make_splits, manual_rset, validation_set
from .splits.repeated import bootstraps, mc_cv
from .splits.resamples import Resamples
from .splits.split import Split, analysis, assessment, testing, training, validation
from .splits.vfold import vfold_cv
from .weights.schemes import balanced_weights, effective_number_weights, inverse_frequency_weights
from .workflows.fitted import (
    WorkflowFit,
    extract_fit_engine,
    extract_fit_parsnip,
    extract_preprocessor,
    extract_recipe,
    extract_spec_parsnip,
    extract_tailor,
)
from .workflows.importance import vi
from .workflows.pilot_weights import focal_weights, wce_weights
from .workflows.workflow import Workflow, finalize_workflow, workflow

__version__: str

__all__ = [
    "ArgumentError",
    "ConfusionMatrix",
    "Counts",
    "DataError",
    "Engine",
    "EngineFit",
    "FittedRecipe",
    "FittedStep",
    "FittedTailor",
    "Metric",
    "MetricSet",
    "ModelFit",
    "ModelSpec",
    "Problem",
    "Quantifier",
    "QuantifierFit",
    "Recipe",
    "Resamples",
    "Selector",
    "Split",
    "Step",
    "Tailor",
    "TidyimbError",
    "TidyimbWarning",
    "TrainingData",
    "Workflow",
    "WorkflowFit",
    "aakr",
    "aann",
    "accuracy",
    "accuracy_vec",
    "all_date_predictors",
    "all_logical_predictors",
    "all_nominal",
    "all_nominal_predictors",
    "all_numeric",
    "all_numeric_predictors",
    "all_of",
    "all_outcomes",
    "all_predictors",
    "analysis",
    "assessment",
    "augment",
    "autoplot",
    "average_precision",
    "average_precision_vec",
    "bag_tree",
    "bake",
    "bal_accuracy",
    "bal_accuracy_vec",
    "balanced_bagging",
    "balanced_rand_forest",
    "balanced_weights",
    "boost_tree",
    "bootstraps",
    "brier_class",
    "brier_class_vec",
    "cal_plot_breaks",
    "cal_plot_windowed",
    "class_report",
    "classification_cost",
    "classification_cost_vec",
    "col_range",
    "compare_metrics",
    "conf_mat",
    "contains",
    "datasets",
    "decision_cost",
    "decision_cost_vec",
    "decision_curve",
    "decision_tree",
    "demographic_parity",
    "detection_prevalence",
    "detection_prevalence_vec",
    "discrim_linear",
    "discrim_quad",
    "effective_number_weights",
    "ends_with",
    "equal_opportunity",
    "equalized_odds",
    "everything",
    "extract_fit_engine",
    "extract_fit_parsnip",
    "extract_preprocessor",
    "extract_recipe",
    "extract_spec_parsnip",
    "extract_tailor",
    "f_meas",
    "f_meas_vec",
    "factor",
    "finalize_workflow",
    "fit",
    "focal_loss",
    "focal_weights",
    "frequency_weights",
    "g_mean",
    "g_mean_vec",
    "gain_capture",
    "gain_capture_vec",
    "gain_curve",
    "glance",
    "group_initial_split",
    "group_vfold_cv",
    "has_role",
    "importance_weights",
    "initial_split",
    "initial_time_split",
    "initial_validation_split",
    "initial_validation_time_split",
    "inverse_frequency_weights",
    "isolation_forest",
    "j_index",
    "j_index_vec",
    "juice",
    "kap",
    "kap_vec",
    "lift_curve",
    "linear_reg",
    "logistic_reg",
    "mae",
    "mae_vec",
    "make_splits",
    "make_two_class_pred",
    "manual_rset",
    "matches",
    "mc_cv",
    "mcc",
    "mcc_vec",
    "metric_intervals",
    "metric_set",
    "metric_tweak",
    "metrics_by_group",
    "mlp",
    "mn_log_loss",
    "mn_log_loss_vec",
    "multinom_reg",
    "naive_Bayes",
    "nearest_neighbor",
    "new_class_metric",
    "new_numeric_metric",
    "new_prob_metric",
    "npv",
    "npv_vec",
    "null_model",
    "ppv",
    "ppv_vec",
    "pr_auc",
    "pr_auc_vec",
    "pr_curve",
    "precision",
    "precision_vec",
    "predict",
    "prep",
    "quantifier",
    "rand_forest",
    "recall",
    "recall_vec",
    "recipe",
    "rmse",
    "rmse_vec",
    "roc_auc",
    "roc_auc_vec",
    "roc_curve",
    "rsq",
    "rsq_vec",
    "runif",
    "sample_int",
    "sens",
    "sens_vec",
    "sensitivity",
    "sensitivity_vec",
    "set_seed",
    "simulate_imbalanced",
    "sklearn_model",
    "spec",
    "spec_vec",
    "specificity",
    "specificity_vec",
    "starts_with",
    "summary",
    "svm_linear",
    "svm_poly",
    "svm_rbf",
    "tailor",
    "testing",
    "threshold_perf",
    "tidy",
    "training",
    "tune",
    "undersample_ensemble",
    "validation",
    "validation_set",
    "vfold_cv",
    "vi",
    "vip",
    "wce_weights",
    "weighted_cross_entropy",
    "workflow",
]
