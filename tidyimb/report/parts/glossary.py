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
}


def explain_metric(metric: Metric) -> str:
    if metric.name == "detection_prevalence":  # neither more nor less is better
        return _METRICS[metric.name]
    return f"{_METRICS.get(metric.name, '')} {metric._better.capitalize()} is better.".lstrip()
