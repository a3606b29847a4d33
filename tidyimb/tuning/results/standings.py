"""Ranking candidates on the same rows. One that lacks a resample or a row that another has is incomplete."""

from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING

import numpy as np

from tidyimb.core.arrays import Bools, Floats, Ints
from tidyimb.core.errors import DataError
from tidyimb.metrics.metric import Metric

if TYPE_CHECKING:
    from tidyimb.tuning.results.tune_results import TuneResults

UNSCORED_REMEDY = "Impute missing values, and give new levels a place with step_novel()."


def skipped_rows(results: Sequence["TuneResults"]) -> Ints:
    """For each candidate of these results, how many held-out rows it leaves unscored that another scores."""
    skipped = np.zeros(sum(each.study.grid.height for each in results), np.int64)
    for parts in zip(*(each.held_out_trials for each in results), strict=True):
        trials = [trial for part in parts for trial in part]
        unscored = {place: t.unscored for place, t in enumerate(trials) if t.estimates is not None}
        if any(map(len, unscored.values())):
            by_all = len(reduce(np.intersect1d, unscored.values()))
            skipped[list(unscored)] += [len(rows) - by_all for rows in unscored.values()]
    return skipped


def complete_candidates(estimates: Floats, skipped: Ints) -> Bools:
    """From estimates by resample and candidate. A resample on which none has a value is held against none."""
    has_value = ~np.isnan(estimates)
    return np.asarray(has_value[has_value.any(axis=1)].all(axis=0) & has_value.any() & (skipped == 0))


def rank_candidates(estimates: Floats, skipped: Ints, metric: Metric) -> tuple[Ints, Bools]:
    """The candidates from best to worst, and which are complete. Incomplete ones go by the rows that they skip."""
    has_value, is_complete = ~np.isnan(estimates), complete_candidates(estimates, skipped)
    if not has_value.any():
        raise DataError(f"No candidate has a value for {metric}. See collect_notes().")
    if not is_complete.any():
        lack = (
            f"leaves rows unscored that another scores, so they cannot be ranked. {UNSCORED_REMEDY}"
            if skipped.any()
            else f"lacks {metric} on a resample where another has it."
        )
        raise DataError(f"Every candidate {lack} See collect_notes().")
    counts = has_value.sum(axis=0)
    mean = np.nansum(estimates, axis=0) / np.where(counts, counts, np.nan)
    losses = -mean if metric.direction == "maximize" else mean
    return np.lexsort((losses, skipped, counts == 0, ~is_complete)), is_complete
