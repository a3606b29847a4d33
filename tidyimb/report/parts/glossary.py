"""What the scores mean, for a reader who is no statistician."""

from tidyimb.metrics.metric import Metric

_METRICS = {
    "average_precision": "How well the events are put at the top of the list, over all thresholds. "
    "Guessing gives about the share of rows that are events.",
    "roc_auc": "How often an event gets a higher probability than another row. Guessing gives 0.5.",
    "brier_class": "How far the probabilities are from what happened.",
    "f_meas": "Precision and recall in one figure, which is high only if both are.",
    "precision": "The share of flagged rows that are events.",
    "recall": "The share of events that are caught.",
    "decision_cost": "What the misses and false alarms cost, spread over all rows.",
    "detection_prevalence": "The share of rows that are flagged.",
    "spec": "The share of the other rows that are not flagged.",
    "accuracy": "The share of rows that get their true class.",
    "money_saved": "How much less the decisions on all these rows cost than flagging none, or with several classes "
    "than giving every row the same one.",
    "reportable_rate": "The share of rows that are not too close to call.",
    "set_coverage": "The share of rows whose set of possible classes holds the true one.",
    "min_class_coverage": "The coverage of the class for which it is lowest.",
    "set_size": "The mean number of classes in a row’s set.",
    "oe_ratio": "The number of events, over the number that the probabilities expect.",
    "cal_slope": "Under 1, high probabilities are too high and low ones too low. Over 1, they are too timid.",
    "rmse": "The root of the mean squared error, in which large errors count most.",
    "mae": "The mean size of an error.",
    "rsq": "The squared correlation of the predictions with the outcome.",
}


def explain_metric(metric: Metric) -> str:
    if metric.name == "detection_prevalence":  # neither more nor less is better
        return _METRICS[metric.name]
    return f"{_METRICS.get(metric.name, '')} {metric._better.capitalize()} is better.".lstrip()
