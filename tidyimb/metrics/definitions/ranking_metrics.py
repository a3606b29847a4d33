"""Metrics of one part of the ranking, such as its top."""

import math

import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import FLAG, POSITIVE, Number
from tidyimb.core.errors import ArgumentError
from tidyimb.metrics.definitions.probability_metrics import area
from tidyimb.metrics.metric import NO_EVENT, ONE_CLASS
from tidyimb.metrics.tables import ScoreTable


@area(ONE_CLASS, of_event=True)
def partial_roc_auc(table: ScoreTable, *, max_fpr: float = 0.1, standardize: bool = True) -> Floats:
    """The area under the ROC curve up to a false positive rate, for when few false alarms are affordable.

    It runs from 0 to 1, and higher is better. With rare events, only the far left of the curve is of use, and
    :func:`roc_auc` mostly measures the rest.

    Args:
        max_fpr: The false positive rate at which the area ends, above 0 and at most 1.
        standardize: Rescale the area so that guessing gives 0.5 and a perfect model 1, as scikit-learn does. With
            False it is the area itself, which is at most `max_fpr`.

    References:
        McClish (1989), "Analyzing a portion of the ROC curve".

    >>> rows = pl.DataFrame({"y": [1, 0, 1, 0, 0], ".pred_1": [0.9, 0.6, 0.4, 0.2, 0.1]})
    >>> round(ti.partial_roc_auc(rows, "y")[".estimate"].item(), 3)
    0.737
    >>> ti.partial_roc_auc_vec([1, 0, 1, 0], [0.9, 0.8, 0.7, 0.1], max_fpr=0.5, standardize=False)
    0.25
    """
    Number(above=0, at_most=1).check("max_fpr", max_fpr)
    FLAG.check("standardize", standardize)
    rates, rises = table.false_positive_rate, np.diff(table.recall, prepend=0)
    taken = _share_of_steps(rates, max_fpr)
    heights = table.recall - rises + taken * rises / 2
    found: Floats = (np.diff(rates, prepend=0) * taken * heights).sum(axis=-1)
    by_chance = max_fpr**2 / 2
    return (1 + (found - by_chance) / (max_fpr - by_chance)) / 2 if standardize else found


@area(ONE_CLASS, of_event=False)
def ks_statistic(table: ScoreTable) -> Floats:
    """The Kolmogorov-Smirnov statistic: the most by which recall exceeds the false positive rate at any threshold.

    It runs from 0 to 1, and higher is better. It is the :func:`j_index` at the best threshold, and does not depend
    on the class balance. With few events, that choice of threshold flatters it. It is one-sided, so a model that
    ranks the classes the wrong way round gets 0.

    >>> rows = pl.DataFrame({"y": [1, 0, 1, 0, 0], ".pred_1": [0.9, 0.6, 0.4, 0.2, 0.1]})
    >>> round(ti.ks_statistic(rows, "y")[".estimate"].item(), 3)
    0.667
    >>> ti.ks_statistic_vec([1, 0, 1, 0], [0.9, 0.8, 0.7, 0.1])
    0.5
    """
    widest: Floats = (table.recall - table.false_positive_rate).max(axis=-1)
    return widest


@area("no row has any weight", of_event=True)
def precision_at_k(table: ScoreTable, *, k: float = 0.1) -> Floats:
    """The share of events among the `k` rows with the highest scores.

    It runs from 0 to 1, and higher is better. Use it when only so many rows can be checked. Guessing gives the share
    of events, and if there are fewer than `k` events even a perfect model stays below 1. See also
    :func:`recall_at_k` and :func:`lift_at_k`.

    Args:
        k: A number of rows, or if it is below 1 a share of them, which is not rounded. A number beyond the rows
            takes them all. Rows that tie at the cut share the places that are left, and a row takes as many places
            as its case weight. In tuning, a number applies to each assessment set, so a share is usually what you
            want. Fix it with :func:`metric_tweak`.

    >>> rows = pl.DataFrame({"y": [1, 0, 1, 0, 0], ".pred_1": [0.9, 0.6, 0.4, 0.2, 0.1]})
    >>> round(ti.precision_at_k(rows, "y", k=3)[".estimate"].item(), 3)
    0.667
    >>> ti.precision_at_k_vec([1, 1, 0, 0], [0.9, 0.5, 0.5, 0.1], k=2)  # two rows tie for the second place
    0.75
    """
    found, flagged = _top(table, k)
    return found / flagged


@area(NO_EVENT, of_event=True)
def recall_at_k(table: ScoreTable, *, k: float = 0.1) -> Floats:
    """The share of all events that are among the `k` rows with the highest scores.

    It runs from 0 to 1, and higher is better. Guessing gives the share of the rows that are taken, however rare the
    events are. It is one point of :func:`gain_curve`. See also :func:`precision_at_k`.

    Args:
        k: A number of rows, or if it is below 1 a share of them, which is not rounded. A number beyond the rows
            takes them all. Rows that tie at the cut share the places that are left, and a row takes as many places
            as its case weight. In tuning, a number applies to each assessment set, so a share is usually what you
            want. Fix it with :func:`metric_tweak`.

    >>> rows = pl.DataFrame({"y": [1, 0, 1, 0, 0], ".pred_1": [0.9, 0.6, 0.4, 0.2, 0.1]})
    >>> round(ti.recall_at_k(rows, "y", k=2)[".estimate"].item(), 3)
    0.5
    >>> ti.recall_at_k_vec([1, 0, 1, 0], [0.9, 0.8, 0.7, 0.1], k=0.75)
    1.0
    """
    return _top(table, k)[0] / table.tp[..., -1]


@area(NO_EVENT, of_event=True, range=(0, math.inf))
def lift_at_k(table: ScoreTable, *, k: float = 0.1) -> Floats:
    """:func:`precision_at_k` over the share of events in all the rows.

    It runs from 0 up, and higher is better. Guessing gives 1. It cannot pass 1 over the share of events, so rarer
    events allow a larger lift. It is one point of :func:`lift_curve`.

    Args:
        k: A number of rows, or if it is below 1 a share of them, which is not rounded. A number beyond the rows
            takes them all. Rows that tie at the cut share the places that are left, and a row takes as many places
            as its case weight. In tuning, a number applies to each assessment set, so a share is usually what you
            want. Fix it with :func:`metric_tweak`.

    >>> rows = pl.DataFrame({"y": [1, 0, 1, 0, 0], ".pred_1": [0.9, 0.6, 0.4, 0.2, 0.1]})
    >>> round(ti.lift_at_k(rows, "y", k=1)[".estimate"].item(), 3)
    2.5
    >>> ti.lift_at_k_vec([1, 0, 0, 0], [0.9, 0.8, 0.7, 0.1], k=0.5)
    2.0
    """
    (found, flagged), events, others = _top(table, k), table.tp[..., -1], table.fp[..., -1]
    return found / flagged * (events + others) / events


def _top(table: ScoreTable, k: float) -> tuple[Floats, Floats]:
    """The weight of the events among the top rows, and of all those rows."""
    POSITIVE.check("k", k)
    if k > 1 and k != int(k):
        raise ArgumentError(f"`k` must be a whole number of rows, or a share below 1, not {k!r}.")
    rows = table.tp + table.fp
    flagged = k * rows[..., -1:] if k < 1 else np.minimum(float(k), rows[..., -1:])
    return (np.diff(table.tp, prepend=0) * _share_of_steps(rows, flagged)).sum(axis=-1), flagged[..., 0]


def _share_of_steps(totals: Floats, limit: Floats | float) -> Floats:
    """How much of each step of a running total lies below the limit."""
    steps = np.diff(totals, prepend=0)
    shares: Floats = np.divide(limit - totals + steps, steps, out=np.zeros(steps.shape), where=steps > 0)
    return shares.clip(0, 1)
