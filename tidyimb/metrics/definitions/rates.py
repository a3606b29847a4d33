"""Class metrics that are a formula for one class against the rest. More classes are averaged."""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import OPEN_PROPORTION, POSITIVE
from tidyimb.metrics.metric import NO_EVENT, ONE_CLASS, Direction, Metric, average_classes, metric
from tidyimb.metrics.request import MetricInputs
from tidyimb.metrics.scored import ConfusionTables
from tidyimb.metrics.tables import Counts


@attrs.frozen
class _Averaged:
    formula: Callable[..., Floats]
    columns: tuple[str, ...] = ()  # whose sums the formula takes after the counts

    def __call__(self, tables: ConfusionTables, estimator: str, **options: Any) -> Floats:
        cells = [tables.counts, *map(tables.sum_of, self.columns)]
        if estimator == "binary":
            return self.formula(*map(Counts.of_event, cells), **options)
        counts, *sums = map(Counts.per_class, cells)
        if estimator == "micro":
            return self.formula(*map(Counts.pooled, [counts, *sums]), **options)
        return average_classes(
            self.formula(counts, *sums, **options), counts.tp + counts.fn, tables.levels, estimator
        )


def rate(
    undefined_when: str, direction: Direction = "maximize", range: tuple[float, float] = (0, 1)
) -> Callable[[Callable[..., Floats]], Metric]:
    needs, estimators = MetricInputs(classes=True, event=True), ("macro", "macro_weighted", "micro")
    return metric(
        direction, needs, range=range, estimators=estimators, undefined_when=undefined_when, adapt=_Averaged
    )


def _sensitivity(counts: Counts) -> Floats:
    return counts.tp / (counts.tp + counts.fn)


def _specificity(counts: Counts) -> Floats:
    return counts.tn / (counts.tn + counts.fp)


def _at_prevalence(counts: Counts, prevalence: float | None) -> Counts:
    """The counts that the same test would give where events have this share."""
    if prevalence is None:
        return counts
    OPEN_PROPORTION.check("prevalence", prevalence)
    tp, tn = _sensitivity(counts) * prevalence, _specificity(counts) * (1 - prevalence)
    return Counts(tp, 1 - prevalence - tn, prevalence - tp, tn)


@rate("no row is predicted to be an event")
def precision(counts: Counts) -> Floats:
    """The share of predicted events that are events: `tp / (tp + fp)`.

    It runs from 0 to 1, and higher is better. It falls as events get rarer, even if the model is as good as before,
    so compare it only between data with one share of events. Guessing gives that share. It is null if no row is
    flagged. Read it with :func:`recall`, which it trades against. :func:`ppv` gives it at another prevalence.

    >>> rows = pl.DataFrame({"y": [1] * 4 + [0] * 16, ".pred_class": [1, 1, 1, 0] + [1, 1] + [0] * 14})
    >>> round(ti.precision(rows, "y")[".estimate"].item(), 3)
    0.6
    >>> ti.precision_vec([1] + [0] * 99, [1] * 100)  # flagging every row gives the share of events
    0.01
    """
    return counts.tp / (counts.tp + counts.fp)


@rate(NO_EVENT)
def recall(counts: Counts) -> Floats:
    """The share of events that are predicted to be events: `tp / (tp + fn)`.

    It runs from 0 to 1, and higher is better. It looks only at the events, so the class balance does not change its
    meaning, but with few events it is noisy, as :func:`metric_intervals` shows. A model that is trained on rare
    events often has a recall near 0 at the threshold 0.5. Flagging every row gives 1, so read it with
    :func:`precision` or :func:`spec`.

    >>> rows = pl.DataFrame({"y": [1] * 4 + [0] * 16, ".pred_class": [1, 1, 1, 0] + [1, 1] + [0] * 14})
    >>> round(ti.recall(rows, "y")[".estimate"].item(), 3)
    0.75
    >>> ti.recall_vec([1] + [0] * 99, [0] * 100)  # 99% accurate, and finds nothing
    0.0
    """
    return _sensitivity(counts)


sens = attrs.evolve(
    recall,
    name="sens",
    doc="""Sensitivity, the share of events that are predicted to be events: `tp / (tp + fn)`.

    It runs from 0 to 1, and higher is better. It is :func:`recall` under the name that medicine uses, and does not
    depend on how rare the events are. Flagging every row gives 1, so read it with :func:`spec`.

    >>> rows = pl.DataFrame({"y": [1] * 4 + [0] * 16, ".pred_class": [1, 1, 1, 0] + [1, 1] + [0] * 14})
    >>> round(ti.sens(rows, "y")[".estimate"].item(), 3)
    0.75
    >>> ti.sens_vec([1, 1, 0, 0], [1, 0, 0, 0])
    0.5
    """,
)
sensitivity = attrs.evolve(
    recall,
    name="sensitivity",
    doc="""The long name of :func:`sens`, the share of events that are predicted to be events: `tp / (tp + fn)`.

    It runs from 0 to 1, and higher is better. It does not depend on how rare the events are. Read it with
    :func:`specificity`.

    >>> rows = pl.DataFrame({"y": [1] * 4 + [0] * 16, ".pred_class": [1, 1, 1, 0] + [1, 1] + [0] * 14})
    >>> round(ti.sensitivity(rows, "y")[".estimate"].item(), 3)
    0.75
    >>> ti.sensitivity_vec([1, 1, 0, 0], [1, 0, 0, 0])
    0.5
    """,
)


@rate("every row is an event")
def spec(counts: Counts) -> Floats:
    """Specificity, the share of the other rows that are not predicted to be events: `tn / (tn + fp)`.

    It runs from 0 to 1, and higher is better. With rare events, a high value can still mean that most alarms are
    false: if 1% of rows are events, a specificity of 0.95 gives at least five false alarms for each true one.
    :func:`precision` shows that. Flagging no row gives 1, so read it with :func:`sens`.

    >>> rows = pl.DataFrame({"y": [1] * 4 + [0] * 16, ".pred_class": [1, 1, 1, 0] + [1, 1] + [0] * 14})
    >>> round(ti.spec(rows, "y")[".estimate"].item(), 3)
    0.875
    >>> ti.spec_vec([1] + [0] * 99, [0] * 100)
    1.0
    """
    return _specificity(counts)


specificity = attrs.evolve(
    spec,
    name="specificity",
    doc="""The long name of :func:`spec`, the share of the other rows that are not flagged: `tn / (tn + fp)`.

    It runs from 0 to 1, and higher is better. With rare events, a high value can still mean that most alarms are
    false, so read it with :func:`sensitivity` and :func:`precision`.

    >>> rows = pl.DataFrame({"y": [1] * 4 + [0] * 16, ".pred_class": [1, 1, 1, 0] + [1, 1] + [0] * 14})
    >>> round(ti.specificity(rows, "y")[".estimate"].item(), 3)
    0.875
    >>> ti.specificity_vec([1] + [0] * 99, [0] * 100)
    1.0
    """,
)


@rate("no row is predicted to be an event")
def ppv(counts: Counts, *, prevalence: float | None = None) -> Floats:
    """The positive predictive value, the share of predicted events that are events: `tp / (tp + fp)`.

    It runs from 0 to 1, and higher is better. It equals :func:`precision`, and falls as events get rarer. If the
    test rows have more events than real ones will, as in a case-control study, pass the real `prevalence`.

    Args:
        prevalence: The share of events, between 0 and 1, at which to work it out from the sensitivity and the
            specificity. By default the share in these rows.

    >>> rows = pl.DataFrame({"y": [1] * 4 + [0] * 16, ".pred_class": [1, 1, 1, 0] + [1, 1] + [0] * 14})
    >>> round(ti.ppv(rows, "y")[".estimate"].item(), 3)
    0.6
    >>> round(ti.ppv_vec(rows["y"], rows[".pred_class"], prevalence=0.01), 3)
    0.057
    """
    counts = _at_prevalence(counts, prevalence)
    return counts.tp / (counts.tp + counts.fp)


@rate("every row is predicted to be an event")
def npv(counts: Counts, *, prevalence: float | None = None) -> Floats:
    """The negative predictive value, the share of predicted non-events that are correct: `tn / (tn + fn)`.

    It runs from 0 to 1, and higher is better. With rare events it is near 1 for any model, since flagging no row
    already gives 1 minus the share of events. Compare it with that figure. See also :func:`ppv`.

    Args:
        prevalence: The share of events, between 0 and 1, at which to work it out from the sensitivity and the
            specificity. By default the share in these rows.

    >>> rows = pl.DataFrame({"y": [1] * 4 + [0] * 16, ".pred_class": [1, 1, 1, 0] + [1, 1] + [0] * 14})
    >>> round(ti.npv(rows, "y")[".estimate"].item(), 3)
    0.933
    >>> ti.npv_vec([1] + [0] * 99, [0] * 100)
    0.99
    """
    counts = _at_prevalence(counts, prevalence)
    return counts.tn / (counts.tn + counts.fn)


@rate(NO_EVENT)
def f_meas(counts: Counts, *, beta: float = 1) -> Floats:
    """The F measure, a harmonic mean of precision and recall. With `beta=1` it is F1, `2 tp / (2 tp + fp + fn)`.

    In general it is `(1 + beta²) tp / ((1 + beta²) tp + beta² fn + fp)`. It runs from 0 to 1, and higher is better.
    It ignores the true negatives, so the common class cannot inflate it. Like :func:`precision`, it falls as events
    get rarer, and it depends heavily on the threshold. It is 0 when there are events and none is found, even if none
    is predicted.

    Args:
        beta: How many times as much recall matters as precision. For a metric set, fix it with :func:`metric_tweak`.

    >>> rows = pl.DataFrame({"y": [1] * 4 + [0] * 16, ".pred_class": [1, 1, 1, 0] + [1, 1] + [0] * 14})
    >>> round(ti.f_meas(rows, "y")[".estimate"].item(), 3)
    0.667
    >>> round(ti.f_meas_vec(rows["y"], rows[".pred_class"], beta=2), 3)
    0.714
    """
    POSITIVE.check("beta", beta)
    events = counts.tp + counts.fn
    return np.where(
        events > 0, (1 + beta**2) * counts.tp / (beta**2 * events + counts.tp + counts.fp), np.nan
    )


@rate(ONE_CLASS)
def bal_accuracy(counts: Counts) -> Floats:
    """Balanced accuracy, the mean of sensitivity and specificity.

    It runs from 0 to 1, and higher is better. Both classes count equally, however rare one is, so guessing or always
    naming one class gives 0.5. With more classes it is that of each class against the rest, averaged, as in R. That
    differs from scikit-learn's, which is `recall` with `estimator="macro"`. See also :func:`j_index` and
    :func:`g_mean`.

    >>> rows = pl.DataFrame({"y": [1] * 4 + [0] * 16, ".pred_class": [1, 1, 1, 0] + [1, 1] + [0] * 14})
    >>> round(ti.bal_accuracy(rows, "y")[".estimate"].item(), 3)
    0.812
    >>> ti.bal_accuracy_vec([1] + [0] * 99, [0] * 100)
    0.5
    """
    return (_sensitivity(counts) + _specificity(counts)) / 2


@rate(ONE_CLASS, range=(-1, 1))
def j_index(counts: Counts) -> Floats:
    """Youden's J: `sensitivity + specificity - 1`.

    It runs from -1 to 1, and higher is better. Guessing gives 0, whatever the class balance. It ranks models as
    :func:`bal_accuracy` does. For calibrated probabilities it is highest at a threshold equal to the share of
    events, which with rare events flags many rows.

    References:
        Youden (1950), "Index for rating diagnostic tests".

    >>> rows = pl.DataFrame({"y": [1] * 4 + [0] * 16, ".pred_class": [1, 1, 1, 0] + [1, 1] + [0] * 14})
    >>> round(ti.j_index(rows, "y")[".estimate"].item(), 3)
    0.625
    >>> ti.j_index_vec([1] + [0] * 99, [0] * 100)
    0.0
    """
    return _sensitivity(counts) + _specificity(counts) - 1


@rate("there are no rows")
def detection_prevalence(counts: Counts) -> Floats:
    """The share of rows that are predicted to be events: `(tp + fp) / n`.

    It runs from 0 to 1. It measures the workload and not the quality of a model, although tuning follows R in
    assuming that higher is better. With rare events it is often near 0 at the threshold 0.5, and far above the share
    of events after a sampler. Use it as a limit in a threshold search, as in `at_most={detection_prevalence: 0.05}`.

    >>> rows = pl.DataFrame({"y": [1] * 4 + [0] * 16, ".pred_class": [1, 1, 1, 0] + [1, 1] + [0] * 14})
    >>> round(ti.detection_prevalence(rows, "y")[".estimate"].item(), 3)
    0.25
    >>> ti.detection_prevalence_vec([1] + [0] * 99, [0] * 100)
    0.0
    """
    return (counts.tp + counts.fp) / (counts.tp + counts.fp + counts.fn + counts.tn)
