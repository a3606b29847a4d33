"""Ranking candidates on the same rows. One that lacks a resample or a row that another has is incomplete."""

import numpy as np

from tidyimb.core.arrays import Bools, Floats, Ints
from tidyimb.core.errors import DataError
from tidyimb.metrics.metric import Metric

UNSCORED_REMEDY = "Impute missing values, and give new levels a place with step_novel()."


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
    return np.lexsort((metric._loss(mean), skipped, counts == 0, ~is_complete)), is_complete
