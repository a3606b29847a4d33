"""The one name that a metric has in a verdict, a plot, the report and the terminal."""

from tidyimb.metrics.metric import Metric

_NAMES = {
    "average_precision": "average precision",
    "bal_accuracy": "balanced accuracy",
    "brier_class": "Brier score",
    "classification_cost": "expected cost",
    "decision_cost": "average cost",
    "detection_prevalence": "share flagged",
    "g_mean": "G-mean",
    "gain_capture": "gain capture",
    "j_index": "Youden's J",
    "kap": "kappa",
    "mcc": "Matthews correlation",
    "mn_log_loss": "log loss",
    "npv": "negative predictive value",
    "ppv": "positive predictive value",
    "pr_auc": "precision-recall area",
    "roc_auc": "AUC",
    "sens": "sensitivity",
    "spec": "specificity",
}


def readable_name(metric: Metric) -> str:
    """A user's own metric keeps the name that they gave it."""
    if metric.name == "f_meas":
        return f"F{metric.options.get('beta', 1):g}"
    return _NAMES.get(metric.name, metric.label)
