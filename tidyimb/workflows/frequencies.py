"""Counting other rows as a fit counted its training rows, if it had frequency weights."""

import polars as pl

from tidyimb.data.case_weights import WeightColumn
from tidyimb.models.fitted import ModelFit
from tidyimb.models.predictor import Predictor
from tidyimb.workflows.fitted import WorkflowFit


def frequency_weights_in(fit: Predictor, frame: pl.DataFrame) -> WeightColumn | None:
    """The counts with which the fit was trained, if `frame` has their column. A stack's members all share them."""
    one = next(iter(getattr(fit, "member_fits", {}).values()), fit)
    weights = one.workflow._frequency_weights if isinstance(one, WorkflowFit) else None
    if isinstance(one, ModelFit) and one.source is not None:
        weights = getattr(one.source.preprocessor, "_frequency_weights", None)
    return weights if weights and weights.column in frame else None


def as_cases(fit: Predictor, frame: pl.DataFrame) -> pl.DataFrame:
    """Each row as often as its frequency weight says."""
    weights = frequency_weights_in(fit, frame) if frame.height else None
    return frame if weights is None else weights.repeat(frame)[0]
