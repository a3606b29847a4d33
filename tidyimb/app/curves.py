"""The ROC and precision-recall curves, each with a dot at the threshold."""

from tidyimb.app.fitting import ExperimentFit, count_events
from tidyimb.app.scoring import ThresholdScores
from tidyimb.app.svg import Axes, circle, path


def roc_plot(fitted: ExperimentFit, scores: ThresholdScores) -> str:
    axes = _axes("1 − specificity", "Recall")
    recall, specificity = scores.metrics["recall"] or 0, scores.metrics["specificity"] or 0
    description = (
        f"ROC curve with an area of {scores.metrics['roc_auc']:.3f}. "
        f"The threshold gives recall {recall:.3f} and specificity {specificity:.3f}."
    )
    lines = [
        path("chance", axes.line([0, 1], [0, 1])),
        path("curve", axes.line(*fitted.roc)),
    ]
    return axes.draw(description, [*lines, path("current", axes.marks(1 - specificity, recall, circle(5.5)))])


def precision_recall_plot(fitted: ExperimentFit, scores: ThresholdScores) -> str:
    axes = _axes("Recall", "Precision")
    recall, precision = scores.metrics["recall"] or 0, scores.metrics["precision"]
    reached = (
        "flags no row" if precision is None else f"gives recall {recall:.3f} and precision {precision:.3f}"
    )
    description = (
        f"Precision-recall curve with an average precision of {scores.metrics['average_precision']:.3f}. "
        f"The threshold {reached}."
    )
    share = count_events(fitted.predictions) / fitted.predictions.height
    lines = [
        path("chance", axes.line([0, 1], [share, share])),
        path("curve", axes.line(*fitted.precision_recall)),
    ]
    # Where no row is flagged, the dot is hollow and sits where the curve starts.
    style, height = ("current undefined", 1.0) if precision is None else ("current", precision)
    return axes.draw(description, [*lines, path(style, axes.marks(recall, height, circle(5.5)))])


def _axes(x_label: str, y_label: str) -> Axes:
    return Axes(200, 130, -0.04, 1.04, (0, 0.5, 1), x_label, y_label)
