"""The one name that a metric has in a verdict, a plot, the report and the terminal."""

from tidyimb.metrics.metric import Metric

_NAMES = {
    "average_precision": "average precision",
    "bal_accuracy": "balanced accuracy",
    "brier_class": "Brier score",
    "cal_slope": "calibration slope",
    "classification_cost": "expected cost",
    "decision_cost": "average cost",
    "detection_prevalence": "share flagged",
    "g_mean": "G-mean",
    "gain_capture": "gain capture",
    "j_index": "Youden's J",
    "kap": "kappa",
    "mae": "mean absolute error",
    "mcc": "Matthews correlation",
    "min_class_coverage": "lowest coverage of a class",
    "mn_log_loss": "log loss",
    "money_saved": "money saved",
    "npv": "negative predictive value",
    "oe_ratio": "observed / expected",
    "ppv": "positive predictive value",
    "pr_auc": "precision-recall area",
    "reportable_rate": "share decided",
    "rmse": "RMSE",
    "roc_auc": "AUC",
    "rsq": "R²",
    "sens": "sensitivity",
    "set_coverage": "coverage of the sets",
    "set_size": "size of the sets",
    "spec": "specificity",
}


def readable_name(metric: Metric) -> str:
    """A user's own metric keeps the name that they gave it."""
    if metric.name == "f_meas":
        return f"F{metric.options.get('beta', 1):g}"
    return _NAMES.get(metric.name, metric.label)
