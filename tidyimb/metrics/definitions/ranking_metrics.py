"""Metrics of one part of the ranking, such as its top."""

import math

import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import FLAG, POSITIVE, Number
from tidyimb.core.errors import ArgumentError
from tidyimb.metrics.definitions.probability_metrics import area
from tidyimb.metrics.tables import ScoreTable

_ONE_CLASS = "the rows are all of one class"
_NO_EVENT = "no row is an event"


@area(_ONE_CLASS, of_event=True)
def partial_roc_auc(table: ScoreTable, *, max_fpr: float = 0.1, standardize: bool = True) -> Floats:
    """The area under the ROC curve up to the false positive rate `max_fpr`, for when few false alarms are affordable.

    With `standardize`, it is rescaled so that guessing gives 0.5 and a perfect model 1 (McClish, 1989), as
    scikit-learn does. Otherwise it is the area itself, which is at most `max_fpr`.

    >>> ti.partial_roc_auc.vec([1, 0, 1, 0], [0.9, 0.8, 0.7, 0.1], max_fpr=0.5, standardize=False)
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


@area(_ONE_CLASS, of_event=False)
def ks_statistic(table: ScoreTable) -> Floats:
    """The Kolmogorov-Smirnov statistic: the most by which recall exceeds the false positive rate at any threshold.

    It is one-sided, so a model that ranks the classes the wrong way round gets 0.

    >>> ti.ks_statistic.vec([1, 0, 1, 0], [0.9, 0.8, 0.7, 0.1])
    0.5
    """
    widest: Floats = (table.recall - table.false_positive_rate).max(axis=-1)
    return widest


@area("no row has any weight", of_event=True)
def precision_at_k(table: ScoreTable, *, k: float = 0.1) -> Floats:
    """The share of events among the `k` rows with the highest scores.

    `k` is a count, or if it is below 1 a share of the rows, which is not rounded. A count beyond the rows takes them
    all. Rows that tie at the cut share the places that are left, so the result is the mean over every way to break the
    tie. With case weights, a row takes as many places as its weight. In tuning, a count applies to each assessment
    set, so a share is usually what you want: `metric_tweak("precision_at_2%", precision_at_k, k=0.02)`.

    >>> ti.precision_at_k.vec([1, 1, 0, 0], [0.9, 0.5, 0.5, 0.1], k=2)
    0.75
    """
    found, flagged = _top(table, k)
    return found / flagged


@area(_NO_EVENT, of_event=True)
def recall_at_k(table: ScoreTable, *, k: float = 0.1) -> Floats:
    """The share of all events that are among the `k` highest scores. `k` and ties are as for `precision_at_k`.

    >>> ti.recall_at_k.vec([1, 0, 1, 0], [0.9, 0.8, 0.7, 0.1], k=0.25)
    0.5
    """
    return _top(table, k)[0] / table.tp[..., -1]


@area(_NO_EVENT, of_event=True, range=(0, math.inf))
def lift_at_k(table: ScoreTable, *, k: float = 0.1) -> Floats:
    """`precision_at_k` over the share of events in all the rows. Guessing gives 1.

    >>> ti.lift_at_k.vec([1, 0, 0, 0], [0.9, 0.8, 0.7, 0.1], k=2)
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
