"""Whether a model does clearly worse on later rows than shuffled folds say."""

import re
import shlex
from typing import NamedTuple

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.errors import TidyimbError, without_warnings
from tidyimb.core.random import own_stream
from tidyimb.data.frames import kind_of, values_of
from tidyimb.data.levels import codes_of
from tidyimb.data.relations import group_ids_of
from tidyimb.metrics.definitions.probability_metrics import roc_auc
from tidyimb.metrics.metric import metric_set
from tidyimb.report.table.folds import FoldPlan
from tidyimb.splits.resamples import Resamples
from tidyimb.splits.split import Resample
from tidyimb.workflows.workflow import Workflow

_SMALLEST_FALL, _STANDARD_ERRORS = 0.03, 3
_FOLDS, _MOST_DATES = 5, 3
_BIRTH = re.compile(r"birth|born|(?<![a-z])dob(?![a-z])", re.IGNORECASE)


class Drift(NamedTuple):
    time: str
    later: float  # the ROC AUC forward in time
    fall: float  # from shuffled folds that train on as many rows

    def remark(self, subject: str, shuffled: float) -> str:
        return (
            f"Scores fall when later rows are held out. {subject} is {shuffled:.3f} on shuffled folds, but "
            f"{self.later:.3f} forward in time by {self.time!r}. If the model is for future rows, pass "
            f"--time {shlex.quote(self.time)}."
        )


def find_drift(workflow: Workflow, data: pl.DataFrame, plan: FoldPlan) -> Drift | None:
    """The largest clear fall, by any of the first few dates. `plan` has the shuffled folds."""
    dates = [
        name for name, dtype in data.schema.items() if kind_of(dtype) == "date" and not _BIRTH.search(name)
    ]
    workflow, found = attrs.evolve(workflow, postprocessor=None), []  # a threshold changes no ranking
    for time in dates[:_MOST_DATES]:
        dated = data.filter(values_of(data, time).is_not_null())
        try:
            with without_warnings(), own_stream(plan.seed):
                found.append(
                    _drift_by(time, workflow, dated, plan) if 2 * dated.height > data.height else None
                )
        except TidyimbError:  # the events span too few periods to tell
            continue
    return max(filter(None, found), key=lambda drift: drift.fall, default=None)


def _drift_by(time: str, workflow: Workflow, data: pl.DataFrame, plan: FoldPlan) -> Drift | None:
    forward = attrs.evolve(plan, time=time, count=_FOLDS).fitted_to(data, may_lower=True).resamples(data)
    shuffled = _thinned(attrs.evolve(plan, count=len(forward)).resamples(data), forward, plan)
    later, usual = (_areas(workflow, folds) for folds in (forward, shuffled))
    if len(later) < len(forward) or len(usual) < len(forward):
        return None
    # With no drift, both have the area of the shuffled folds.
    classes, area = codes_of(values_of(data, plan.outcome), plan.levels), float(usual.mean())
    units = np.arange(data.height) if plan.group is None else group_ids_of(data, plan.group)
    variance = sum(
        _variance_of_area(area, classes[split.assessment_rows], units[split.assessment_rows])
        for split in (*forward, *shuffled)
    )
    fall, error = area - later.mean(), np.sqrt(variance) / len(forward)
    return Drift(time, later.mean(), fall) if fall >= max(_SMALLEST_FALL, _STANDARD_ERRORS * error) else None


def _thinned(folds: Resamples, like: Resamples, plan: FoldPlan) -> Resamples:
    """Forward folds train on fewer rows, which alone lowers a score. So these train on as few."""
    data, random, splits = folds.data, np.random.default_rng(abs(plan.seed)), []
    units = np.arange(data.height) if plan.group is None else group_ids_of(data, plan.group)
    for split, other in zip(folds, like, strict=True):
        rows = split.analysis_rows
        rows = rows[np.argsort(random.permutation(data.height)[units[rows]])][: len(other.analysis_rows)]
        parts = {"training": np.sort(rows), "testing": split.assessment_rows}
        splits.append(Resample(data, parts, related_by=split._related_by))
    return Resamples(data, tuple(splits), folds.ids, folds.title)


def _areas(workflow: Workflow, folds: Resamples) -> Floats:
    results = workflow.fit_resamples(folds, metrics=metric_set(roc_auc))
    return results.collect_metrics(summarize=False)[".estimate"].drop_nulls().to_numpy()


def _variance_of_area(area: float, classes: Ints, units: Ints) -> float:
    """Hanley and McNeil's (1982), for the rarest class against the rest. A group counts as one case."""
    is_rare = classes == np.bincount(classes).argmin()
    events, others = (max(len(np.unique(units[side])), 1) for side in (is_rare, ~is_rare))
    pairs = (events - 1) * (area / (2 - area) - area**2) + (others - 1) * (2 * area**2 / (1 + area) - area**2)
    return (area * (1 - area) + pairs) / (events * others)
