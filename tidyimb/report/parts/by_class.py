"""Each class's own figures, which an average over the classes can hide."""

from typing import NamedTuple

from tidyimb.core.errors import without_warnings
from tidyimb.data.frames import values_of
from tidyimb.data.levels import codes_of
from tidyimb.data.predictions import probability_column
from tidyimb.metrics.definitions.probability_metrics import average_precision, roc_auc
from tidyimb.metrics.definitions.rates import precision, recall
from tidyimb.report.parts.held_out import HeldOutRows

CLASS_METRICS = (recall, precision, average_precision, roc_auc)


class ClassFigures(NamedTuple):
    level: str
    rows: int
    caught: int
    false_alarms: int
    scores: tuple[float | None, ...]  # by `CLASS_METRICS`


def figures_by_class(held_out: HeldOutRows) -> list[ClassFigures]:
    """Each class against the rest. Empty for two classes."""
    if len(held_out.classes.levels) == 2:
        return []
    confusion, predicted = held_out.confusion, held_out.frame
    codes, found = codes_of(values_of(predicted, held_out.classes.name), confusion.levels), []
    for code, level in enumerate(confusion.levels):
        rows, called = int(confusion.counts[:, code].sum()), int(confusion.counts[code].sum())
        caught = int(confusion.counts[code, code])
        probabilities = values_of(predicted, probability_column(level))
        with without_warnings():
            areas = [metric.vec(codes == code, probabilities) for metric in (average_precision, roc_auc)]
        rates = [caught / total if total else None for total in (rows, called)]
        found.append(ClassFigures(level, rows, caught, called - caught, (*rates, *areas)))
    return found
