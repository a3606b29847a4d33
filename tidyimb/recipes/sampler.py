"""What all sampling steps share: reading the classes, and turning a `Sample` back into a frame."""

from typing import Any

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.random import SEED, Stream, stream_for
from tidyimb.core.text import listing
from tidyimb.data.frames import kind_of, number
from tidyimb.data.training import CASE_WEIGHTS, OUTCOME, TrainingData
from tidyimb.recipes.statistics import check_complete, check_finite
from tidyimb.recipes.step import FittedStep, Step
from tidyimb.samplers.sample import Labels, Sample


@attrs.frozen(eq=False)
class Rows:
    """The training rows as a sampler sees them."""

    data: TrainingData
    column: str
    labels: Labels

    @property
    def predictors(self) -> list[str]:
        return [name for name in self.data.predictors if name != self.column]

    def coordinates(self) -> Floats:
        """The predictors as numbers, for a sampler that measures distances."""
        names, schema = self.predictors, self.data.frame.schema
        if not names:
            raise DataError("There are no predictors to measure distances with.")
        if wrong := [name for name in names if kind_of(schema[name]) not in ("numeric", "logical")]:
            raise DataError(
                f"Distances need numeric predictors, unlike {listing(wrong)}. Add step_dummy() first."
            )
        check_complete(self.data, names, "Distances need every value, so impute them first.")
        check_finite(self.data, names)
        return self.data.matrix(names)


@attrs.frozen(kw_only=True)
class Sampler(Step):
    """A step that changes which rows the model is trained on."""

    skip: bool = attrs.field(default=True)
    seed: int | None = attrs.field(validator=SEED)

    @skip.validator
    def _check_skip(self, _attribute: object, skip: object) -> None:
        if skip is not True:
            raise ArgumentError("`skip` must be True: sampling new data would make its metrics meaningless.")

    def sample(self, rows: Rows, stream: Stream) -> Sample:
        raise NotImplementedError

    def train(self, data: TrainingData, columns: list[str]) -> tuple[FittedStep, TrainingData]:
        if len(columns) > 1:
            raise ArgumentError(f"A sampler takes one column of classes, but got {listing(columns)}.")
        if not columns:
            return FittedSampler("", [], [], []), data
        data = data.repeated()
        labels = Labels(*data.classes(columns[0]))
        if len(labels.names) < 2:
            raise DataError(
                f"{columns[0]!r} has only the class {labels.names[0]!r}, so there is nothing to balance."
            )
        rows = Rows(data, columns[0], labels)
        sample = self.sample(rows, stream_for(self.seed))
        kept = labels.codes if sample.kept is None else labels.codes[sample.kept]
        after = np.bincount(np.concatenate([kept, labels.codes[sample.seeds]]), minlength=len(labels.names))
        fitted = FittedSampler(rows.column, labels.names, labels.counts.tolist(), after.tolist())
        return fitted, data.resampled(_assemble(rows, sample))


@attrs.frozen
class FittedSampler(FittedStep):
    column: str
    levels: list[str]
    before: list[int]
    after: list[int]

    def tidy(self) -> dict[str, Any]:
        return {
            "terms": [self.column] * len(self.levels),
            "class": self.levels,
            "before": self.before,
            "after": self.after,
        }


def _assemble(rows: Rows, sample: Sample) -> pl.DataFrame:
    """A synthetic row has its seed row's class and weights, and null in columns such as identifiers."""
    frame = rows.data.frame
    kept = frame if sample.kept is None else frame[sample.kept]
    if sample.synthetic is None:
        return kept
    computed = dict(zip(rows.predictors, sample.synthetic.T, strict=True))

    def new_values(column: pl.Series) -> pl.Series:
        if column.name in computed:
            return pl.Series(column.name, computed[column.name])
        if column.name == rows.column or rows.data.roles[column.name] in (OUTCOME, CASE_WEIGHTS):
            return column.alias("").gather(sample.seeds).alias(column.name)
        return column.clear(len(sample.seeds))

    new = pl.DataFrame([new_values(column) for column in frame.get_columns()])
    return pl.concat([kept.with_columns(map(number, computed)), new])
