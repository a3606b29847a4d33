"""What a fitted workflow and a fitted stack leave to their tailor."""

import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.data.schema import Schema
from tidyimb.models.predictor import Predictor
from tidyimb.postprocess.tailor import FittedTailor


class Tailored(Predictor):
    tailor: FittedTailor | None

    @property
    def _tailor_types(self) -> list[str]:
        return [] if self.tailor is None else self.tailor._extra_types

    @property
    def _decision_types(self) -> Schema:
        return {} if self.tailor is None else self.tailor._columns

    @property
    def _compares_rows(self) -> bool:
        return self.tailor is not None and self.tailor._compares_rows

    @property
    def _follows_threshold(self) -> bool:
        return self.tailor is None or self.tailor._follows_threshold

    def _class_columns(self, probabilities: Floats, frame: pl.DataFrame | None) -> dict[str, list[pl.Series]]:
        if self.tailor is None:
            return super()._class_columns(probabilities, frame)
        return self.tailor._decide(probabilities, frame)
