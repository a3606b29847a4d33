"""Features of the time of day."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
import polars as pl
from numpy.typing import NDArray

from tidyimb.core.arrays import Ints
from tidyimb.core.checks import FLAG, OneOf, check_type
from tidyimb.core.errors import DataError
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list
from tidyimb.data.frames import has_time_of_day, values_of, with_columns
from tidyimb.data.times import local_times
from tidyimb.data.training import PREDICTOR, TrainingData
from tidyimb.recipes.step import FittedStep, Step, check_new_names
from tidyimb.recipes.steps.expand.dates import feature_table, predictors_or_time
from tidyimb.selectors import Columns, all_datetime, terms_of

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe

_SECOND = 10**9
_MINUTE, _HOUR = 60 * _SECOND, 3600 * _SECOND

# From the nanoseconds that the clock shows since midnight.
_FEATURES: Mapping[str, Callable[[Ints], NDArray[Any]]] = {
    "am": lambda clock: clock < 12 * _HOUR,
    "hour": lambda clock: (clock // _HOUR).astype(np.int32),
    "hour12": lambda clock: ((clock // _HOUR).astype(np.int32) + 11) % 12 + 1,
    "minute": lambda clock: (clock // _MINUTE).astype(np.int32) % 60,
    "second": lambda clock: clock % _MINUTE / _SECOND,
    "decimal_day": lambda clock: clock / _HOUR,
}
_KNOWN_FEATURES = attrs.validators.deep_iterable(OneOf(*_FEATURES))


def step_time(
    self: "Recipe",
    *columns: Columns,
    role: str = PREDICTOR,
    features: str | Sequence[str] = ("hour", "minute", "second"),
    keep_original_cols: bool = True,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Add a column such as `arrival_hour` for each feature of each time of day.

    A Datetime is read from the clock of the time zone that it had in training, with daylight saving. A missing
    time gives missing features. For the day, see :meth:`step_date` and :meth:`step_holiday`.

    Args:
        columns: Datetime or Time columns. By default, those that are predictors or have the role "time".
        role: The role of the new columns.
        features: Any of "hour" (0 to 23), "hour12" (1 to 12), "am" (true before noon), "minute", "second" (with
            its fraction) and "decimal_day" (the hour with its fraction, so 18.5 at half past six in the evening).
        keep_original_cols: Whether the times stay. Models cannot use them, so pass False unless they have
            another role or a later step drops them.
        skip: Whether to apply the step to the training rows only.
        id: A name for the step, for `tidy`.

    Returns:
        The recipe with the step added. Its `tidy` table has each column in `terms` and each feature in `value`.

    >>> from datetime import datetime
    >>> visits = pl.DataFrame({"arrival": [datetime(2024, 3, 1, 18, 30)]})
    >>> rec = ti.recipe("~ .", visits).step_time(features=["hour", "decimal_day"], keep_original_cols=False)
    >>> rec.prep().juice().to_dicts()
    [{'arrival_hour': 18, 'arrival_decimal_day': 18.5}]
    """
    check_type("features", features, (str, list, tuple), "a list of names")
    step = Time(
        columns=columns or predictors_or_time(all_datetime()),
        role=role,
        features=(features,) if isinstance(features, str) else tuple(features),
        keep_original_cols=keep_original_cols,
        skip=skip,
        id=id,
    )
    return self.add_step(step)


@saved_as("step.time")
@attrs.frozen(kw_only=True)
class Time(Step):
    features: tuple[str, ...] = attrs.field(validator=_KNOWN_FEATURES)
    keep_original_cols: bool = attrs.field(validator=FLAG)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        if wrong := [name for name in columns if not has_time_of_day(data.schema[name])]:
            raise DataError(
                f"This step needs Datetime or Time columns, unlike {format_list(wrong)} "
                f"({data.schema[wrong[0]]}). Convert them, or leave them out."
            )
        check_new_names(data, (f"{name}_{feature}" for name in columns for feature in self.features))
        return FittedTime(columns, list(self.features), self.keep_original_cols)

    def tidy(self) -> pl.DataFrame:
        return pl.DataFrame(feature_table(terms_of(self.columns), self.features))


@saved_as("fitted.time")
@attrs.frozen
class FittedTime(FittedStep):
    columns: list[str]
    features: list[str] = attrs.field(validator=_KNOWN_FEATURES)
    keep_original_cols: bool

    def bake(self, frame: pl.DataFrame) -> pl.DataFrame:
        added = [feature for name in self.columns for feature in self._features(frame, name)]
        return with_columns(frame, added, without=() if self.keep_original_cols else self.columns)

    def _features(self, frame: pl.DataFrame, name: str) -> Iterable[pl.Series]:
        times = local_times(values_of(frame, name)).dt.time()
        clock = times.to_physical().fill_null(0).to_numpy()
        for feature in self.features:
            values = pl.Series(_FEATURES[feature](clock))
            yield (values.set(times.is_null(), None) if times.has_nulls() else values).alias(
                f"{name}_{feature}"
            )

    def lineage(self) -> dict[str, list[str]]:
        return {f"{name}_{feature}": [name] for name in self.columns for feature in self.features}

    def tidy(self) -> dict[str, Any]:
        return feature_table(self.columns, self.features)
