"""One way to read a frame of predictions or resampling results."""

from typing import Self, TypeAlias

import attrs
import polars as pl

from tidyimb.core.errors import ArgumentError
from tidyimb.data.case_weights import WeightColumn
from tidyimb.metrics.groups import MetricData, read_grouped
from tidyimb.selectors import Columns
from tidyimb.tuning.execution.parameters import CONFIG
from tidyimb.tuning.results.predictions import Values
from tidyimb.tuning.results.tune_results import TuneResults

PredictionData: TypeAlias = "MetricData | TuneResults"


@attrs.frozen(eq=False)
class Predictions:
    frame: pl.DataFrame
    truth: str
    case_weights: str | WeightColumn | None
    keys: list[str]  # the columns of its groups, among them `.config` if there are several candidates

    @classmethod
    def of(
        cls,
        data: PredictionData,
        truth: str = "",
        case_weights: str | WeightColumn | None = None,
        by: "Columns | None" = None,
        parameters: Values = None,
    ) -> Self:
        """Results give their held-out predictions, each row once, with their own outcome and frequency weights."""
        if isinstance(data, TuneResults):
            study = data._table.study
            truth = truth or study.scoring.outcome.name
            case_weights = case_weights or study.workflow._workflows[0]._frequency_weights
            data = data.collect_predictions(summarize=True, parameters=parameters)
        elif parameters is not None:
            raise ArgumentError("`parameters` chooses among tuning results. Filter a frame instead.")
        frame, keys = read_grouped(data, by)
        has_candidates = CONFIG in frame and CONFIG not in keys and frame[CONFIG].drop_nulls().n_unique() > 1
        return cls(frame, truth, case_weights, [CONFIG, *keys] if has_candidates else keys)
