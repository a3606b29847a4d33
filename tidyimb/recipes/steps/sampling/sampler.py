"""What all sampling steps share: reading the classes, and turning a `Sample` back into a frame."""

from functools import cached_property
from typing import Any, ClassVar

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.checks import COUNT, POSITIVE, check_type
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.placeholders import searched
from tidyimb.core.random import SEED, Stream, stream_for
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list
from tidyimb.data.durations import from_days, predictor_kind
from tidyimb.data.frames import as_floats, frame_of, pick, with_columns
from tidyimb.data.levels import codes_of, observed_levels
from tidyimb.data.matrices import columns_from
from tidyimb.data.training import CASE_WEIGHTS, OUTCOME, PREDICTOR, TIME, TrainingData
from tidyimb.recipes.statistics import check_complete, check_finite
from tidyimb.recipes.step import FittedStep, Step, check_new_names
from tidyimb.samplers.sample import ClassLabels, Sample
from tidyimb.samplers.scale import Scaled, column_sizes
from tidyimb.samplers.thinning import cases_after_oversampling, cases_after_undersampling
from tidyimb.selectors import Columns, Selector, all_outcomes, as_selector

_DROP_DATES = "Use step_date(keep_original_cols=False), step_time(keep_original_cols=False) or step_rm()"
INDICATOR = "indicator"
NEIGHBORS: dict[str, Any] = {"validator": COUNT, "metadata": searched(1, 10, whole=True)}


@attrs.frozen(eq=False)
class SamplerData:
    """The training rows as a sampler sees them."""

    data: TrainingData
    column: str
    labels: ClassLabels
    takes_nominal: bool

    @cached_property
    def numeric(self) -> list[str]:
        """In the frame's order."""
        kinds = ("numeric",) if self.takes_nominal else ("numeric", "logical")
        roles = self.data.roles
        return [
            name
            for name, dtype in self.data.schema.items()
            if roles.get(name) == PREDICTOR and predictor_kind(dtype) in kinds and name != self.column
        ]

    @cached_property
    def nominal(self) -> list[str]:
        """The other predictors."""
        taken = {self.column, *self.numeric}
        return [name for name in self.data.predictors if name not in taken]

    @property
    def inherited(self) -> list[str]:
        """What a synthetic row takes from its seed row, beside its class. Later steps may read the time."""
        roles = (OUTCOME, CASE_WEIGHTS, INDICATOR, TIME)
        return [name for name, role in self.data.roles.items() if role in roles and name != self.column]

    def coordinates(self) -> Floats:
        """The predictors, for a sampler that needs them all to be numbers."""
        if self.nominal:
            is_nominal = self.data.of_kind("nominal", self.nominal)
            remedy = "Add step_dummy() first" if is_nominal else _DROP_DATES
            raise DataError(
                f"Distances need numeric predictors, unlike {format_list(is_nominal or self.nominal)}. {remedy}."
            )
        return self.numbers()

    def numbers(self) -> Floats:
        return self.scaled.x

    @cached_property
    def scaled(self) -> Scaled:
        x = self.data.matrix(self.numeric)
        if not np.isfinite(sizes := column_sizes(x)).all():
            check_complete(
                self.data, self.numeric, "Impute them first, for example with step_impute_median()."
            )
            check_finite(self.data, self.numeric)
        self._check_present()
        return Scaled.of(x, sizes, self.numeric)

    def codes(self) -> Ints:
        """The nominal predictors, as integer codes."""
        self._check_present()
        if dates := self.data.of_kind("date", self.nominal) + self.data.of_kind("other", self.nominal):
            raise DataError(f"{format_list(dates)} is neither numeric nor nominal. {_DROP_DATES}.")
        codes = np.empty((self.data.frame.height, len(self.nominal)), np.int64, order="F")
        for name, target in zip(self.nominal, codes.T, strict=True):
            values = self.data.values(name)
            target[:] = codes_of(values, observed_levels(values))
        return codes

    def _check_present(self) -> None:
        if not self.numeric and not self.nominal:
            raise DataError("There are no predictors to measure distances with.")
        check_complete(self.data, self.nominal, "Fill them first, with step_impute_mode() or step_unknown().")


def sampler_fields(
    columns: Columns, indicator_column: str | None, skip: bool, seed: int | None, id: str | None
) -> dict[str, Any]:
    """The arguments that every sampling step has."""
    return {"columns": columns, "indicator_column": indicator_column, "skip": skip, "seed": seed, "id": id}


def _outcome_by_default(columns: Columns) -> Selector:
    return all_outcomes() if isinstance(columns, tuple) and not columns else as_selector(columns)


@attrs.frozen(kw_only=True)
class Sampler(Step):
    """A step that changes which rows the model is trained on."""

    balances = True
    reshapes: ClassVar[bool] = True  # whether it changes where a class's rows lie, and not just their number
    takes_nominal: ClassVar[bool] = False  # Booleans are then levels too, rather than the numbers 0 and 1
    takes_thinned: ClassVar[bool] = False  # whether it may follow `step_thin`

    columns: Selector = attrs.field(converter=_outcome_by_default)
    skip: bool = attrs.field(default=True)
    indicator_column: str | None = attrs.field()
    seed: int | None = attrs.field(validator=SEED)

    @skip.validator
    def _check_skip(self, _attribute: object, skip: object) -> None:
        if skip is not True:
            raise ArgumentError("`skip` must be True: sampling new data would make its metrics meaningless.")

    @indicator_column.validator
    def _check_indicator(self, _attribute: object, name: object) -> None:
        check_type("indicator_column", name, (str, type(None)), "a name for the new column")

    def sample(self, rows: SamplerData, stream: Stream) -> Sample:
        raise NotImplementedError

    def cases_after(self, rows: SamplerData, cases: Floats, sample: Sample) -> Ints:
        """How many cases each row of the sample stands for, if thinned rows stood for these."""
        raise NotImplementedError

    def train(self, data: TrainingData, columns: list[str]) -> tuple[FittedStep, TrainingData]:
        if len(columns) > 1:
            raise ArgumentError(f"A sampler takes one column of classes, but got {format_list(columns)}.")
        if not columns and self.columns == all_outcomes():
            raise DataError(
                "There is no outcome to balance. Has an earlier step, such as one on all_numeric(), removed it?"
            )
        if not columns:
            return FittedSampler("", [], [], []), data
        if data.is_thinned and not self.takes_thinned:
            raise ArgumentError("This sampler cannot allow for thinned rows. Leave out step_thin().")
        rows = self._read(data if data.is_thinned else data.repeated(), columns[0])
        labels, sample = rows.labels, self.sample(rows, stream_for(self.seed))
        if sample.synthetic is not None:
            sample = rows.scaled.restored(sample)
        source_row_ids = sample.source_row_ids(len(labels.codes))
        after = labels.take(source_row_ids).counts
        if lost := [name for name, count in zip(labels.names, after, strict=True) if not count]:
            raise DataError(
                f"It would remove every row of class {format_list(lost)}. Use other settings or another sampler."
            )
        frame = _assemble(rows, sample)
        if data.is_thinned and (cases := data.frequencies) is not None:
            counted = pl.Series(data.frequency_column, self.cases_after(rows, cases, sample))
            frame = with_columns(frame, [counted])
        result = rows.data.resampled(frame, source_row_ids)
        result = attrs.evolve(result, is_reshaped=data.is_reshaped or self.reshapes)
        if self.indicator_column is not None:
            check_new_names(result, [self.indicator_column])
            is_added = np.ones(len(source_row_ids), bool)
            is_added[
                np.unique(source_row_ids[: len(source_row_ids) - len(sample.seeds)], return_index=True)[1]
            ] = False
            result = result.with_frame(
                result.frame.with_columns(pl.Series(self.indicator_column, is_added)), INDICATOR
            )
        return FittedSampler(rows.column, labels.names, labels.counts.tolist(), after.tolist()), result

    def _read(self, data: TrainingData, column: str) -> SamplerData:
        names, codes = data.classes(column)
        if len(names) < 2:
            raise DataError(f"{column!r} has only the class {names[0]!r}, so there is nothing to balance.")
        return SamplerData(
            data, column, ClassLabels(names, codes, data.rarest(column, names, codes)), self.takes_nominal
        )


@attrs.frozen(kw_only=True)
class Oversampler(Sampler):
    over_ratio: float = attrs.field(validator=POSITIVE, metadata=searched(0.8, 1.2))

    def target(self, rows: SamplerData) -> int:
        return rows.labels.over_target(self.over_ratio, rows.data.frame.width)

    def cases_after(self, rows: SamplerData, cases: Floats, sample: Sample) -> Ints:
        return cases_after_oversampling(rows.labels, cases, sample, self.over_ratio, self.target(rows))


@attrs.frozen(kw_only=True)
class Undersampler(Sampler):
    under_ratio: float = attrs.field(validator=POSITIVE, metadata=searched(0.8, 1.2))

    def target(self, rows: SamplerData) -> int:
        return rows.labels.under_target(self.under_ratio)

    def cases_after(self, rows: SamplerData, cases: Floats, sample: Sample) -> Ints:
        return cases_after_undersampling(rows.labels, cases, sample, self.under_ratio)


@saved_as("fitted.sampler")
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


def _assemble(rows: SamplerData, sample: Sample) -> pl.DataFrame:
    """A synthetic row has its seed row's class and weights, and null in columns such as identifiers."""
    frame, count = rows.data.frame, len(sample.seeds)
    kept = frame if sample.kept is None else frame[sample.kept]
    if sample.synthetic is None and not count:
        return kept
    computed = [] if sample.synthetic is None else rows.numeric
    numbers = [] if sample.synthetic is None else columns_from(sample.synthetic, computed, may_have_nan=False)
    new = dict(zip(computed, numbers, strict=True))
    for name in computed:
        if isinstance(dtype := rows.data.schema[name], pl.Duration):  # as it will be in new data
            new[name] = from_days(new[name], dtype)
    floats = [name for name in computed if new[name].dtype != pl.Duration]
    if sample.donors is not None:
        for name, donors in zip(rows.nominal, sample.donors.T, strict=True):
            new[name] = frame.get_column(name)[donors]
    inherited = [name for name in {rows.column, *rows.nominal, *rows.inherited} if name not in new]
    new.update(zip(inherited, pick(frame, inherited)[sample.seeds].get_columns(), strict=True))
    added = frame_of(
        [
            new[name] if name in new else rows.data.values(name).clear(count).alias(name)
            for name in frame.columns
        ],
        count,
    )
    return as_floats(kept, floats).vstack(added)
