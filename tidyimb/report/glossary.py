"""What the report's terms mean, for a reader who is no statistician."""

from tidyimb.metrics.metric import Metric
from tidyimb.tuning.compare.strategies import UNTREATED
from tidyimb.tuning.compare.verdict import BETTER, INCOMPLETE, MIXED, NO_GAIN, UNCLEAR, WORSE

MODELS = {
    "logistic": "logistic regression",
    "boosting": "boosting (boosted trees)",
    "forest": "a random forest",
}
STRATEGIES = {
    UNTREATED: "leaves the data as they are: this is the model alone, or untreated",
    "upsample": "repeats rows of the rarer classes",
    "downsample": "drops rows of the commoner classes",
    "smote": "makes up rows of the rarer classes, between real ones",
    "smote_enn": "makes up rows as smote does, then drops rows that their neighbours contradict",
    "adasyn": "makes up rows of the rarer classes where they are hardest to tell apart",
    "weights": "makes each row of a rarer class count for more",
}
FINDINGS = {
    BETTER: "beats the same model alone by more than chance",
    WORSE: "falls behind the same model alone by more than chance",
    MIXED: "is better by one score and worse by the other",
    NO_GAIN: "may change the scores a little, but the data rule out a gain that matters",
    UNCLEAR: "may or may not help: the data are too few to tell",
    INCOMPLETE: "was not compared, because some of its results are missing",
}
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
