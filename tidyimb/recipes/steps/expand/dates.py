"""Features of dates."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import attrs
import numpy as np
import polars as pl

from tidyimb.core.checks import FLAG, OneOf, check_type
from tidyimb.core.saved import saved_as
from tidyimb.data.frames import col, values_of, with_columns
from tidyimb.data.times import local_times
from tidyimb.data.training import PREDICTOR, TrainingData
from tidyimb.recipes.step import FittedStep, Step, check_new_names
from tidyimb.selectors import Columns, all_date_predictors, terms_of

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe


def _decimal_year(date: pl.Expr) -> pl.Expr:
    start = date.dt.truncate("1y")
    elapsed, length = ((end - start).dt.total_microseconds() for end in (date, start.dt.offset_by("1y")))
    return date.dt.year() + elapsed / length


_FEATURES: Mapping[str, Callable[[pl.Expr], pl.Expr]] = {
    "year": lambda date: date.dt.year(),
    "doy": lambda date: date.dt.ordinal_day(),
    "mday": lambda date: date.dt.day(),
    "week": lambda date: (date.dt.ordinal_day() + 6) // 7,
    "decimal": _decimal_year,
    "semester": lambda date: (date.dt.month() + 5) // 6,
    "quarter": lambda date: date.dt.quarter(),
    "dow": lambda date: date.dt.weekday() % 7 + 1,
    "month": lambda date: date.dt.month(),
}
_LABELS = {
    "dow": "Sunday Monday Tuesday Wednesday Thursday Friday Saturday",
    "month": "January February March April May June July August September October November December",
}


def step_date(
    self: "Recipe",
    *columns: Columns,
    role: str = PREDICTOR,
    features: str | Sequence[str] = ("dow", "month", "year"),
    abbr: bool = True,
    label: bool = True,
    ordinal: bool = False,
    keep_original_cols: bool = True,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Add a column such as `visit_month` for each feature of each date.

    A Datetime is read in the time zone that it had in training. For the time of day, see :meth:`step_time`, and for
    holidays, :meth:`step_holiday`.

    Args:
        columns: Date or Datetime columns. By default, those that are predictors or have the role "time".
        role: The role of the new columns.
        features: Any of "year", "semester", "quarter", "month", "week" (seven-day periods from 1 January), "doy"
            (day of the year), "mday" (day of the month), "dow" (day of the week, from Sunday) and "decimal" (the
            year with its fraction).
        abbr: Cut the names of days and months to three letters.
        label: Give "dow" and "month" as Enums of English names. Otherwise they are numbers from 1.
        ordinal: Accepted for R code. An Enum is always ordered, so it shows only in `tidy`.
        keep_original_cols: Whether the dates stay. Models cannot use them, so pass False unless they have another
            role or a later step drops them.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has each column in `terms`, each feature in
        `value`, and `ordinal`.

    >>> from datetime import date
    >>> visits = pl.DataFrame({"visit": [date(2024, 3, 1)]})
    >>> ti.recipe("~ .", visits).step_date(keep_original_cols=False).prep().juice().to_dicts()
    [{'visit_dow': 'Fri', 'visit_month': 'Mar', 'visit_year': 2024}]
    """
    check_type("features", features, (str, list, tuple), "a list of names")
    step = Date(
        columns=columns or all_date_predictors(),
        role=role,
        features=(features,) if isinstance(features, str) else tuple(features),
        abbr=abbr,
        label=label,
        ordinal=ordinal,
        keep_original_cols=keep_original_cols,
        skip=skip,
        id=id,
    )
    return self.add_step(step)


@saved_as("step.date")
@attrs.frozen(kw_only=True)
class Date(Step):
    accepts = ("date",)

    features: tuple[str, ...] = attrs.field(validator=attrs.validators.deep_iterable(OneOf(*_FEATURES)))
    abbr: bool = attrs.field(validator=FLAG)
    label: bool = attrs.field(validator=FLAG)
    ordinal: bool = attrs.field(validator=FLAG)
    keep_original_cols: bool = attrs.field(validator=FLAG)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        check_new_names(data, (f"{name}_{feature}" for name in columns for feature in self.features))
        labels = {
            feature: [name[:3] if self.abbr else name for name in names.split()]
            for feature, names in _LABELS.items()
            if self.label
        }
        return FittedDate(columns, list(self.features), labels, self.ordinal, self.keep_original_cols)

    def tidy(self) -> pl.DataFrame:
        return pl.DataFrame(_table(terms_of(self.columns), self.features, self.ordinal))


@saved_as("fitted.date")
@attrs.frozen
class FittedDate(FittedStep):
    columns: list[str]
    features: list[str]
    labels: dict[str, list[str]]
    ordinal: bool
    keep_original_cols: bool

    @cached_property
    def _expressions(self) -> dict[str, list[pl.Expr]]:
        return {
            name: [self._feature(name, feature).alias(f"{name}_{feature}") for feature in self.features]
            for name in self.columns
        }

    def _feature(self, name: str, feature: str) -> pl.Expr:
        values = _FEATURES[feature](col(name))
        if labels := self.labels.get(feature):
            return values.replace_strict(dict(enumerate(labels, 1)), return_dtype=pl.Enum(labels))
        return values if feature == "decimal" else values.cast(pl.Int32)  # Int8 would overflow in arithmetic

    def bake(self, frame: pl.DataFrame) -> pl.DataFrame:
        added = [feature for name in self.columns for feature in self._features(frame, name)]
        return with_columns(frame, added, without=() if self.keep_original_cols else self.columns)

    def _features(self, frame: pl.DataFrame, name: str) -> list[pl.Series]:
        dates, expressions = values_of(frame, name), self._expressions[name]
        if "decimal" not in self.features:  # it alone counts the hour that daylight saving skips
            dates = local_times(dates).dt.date()
        if (calendar := _calendar_of(dates)) is None:
            return dates.to_frame(name).with_columns(expressions).get_columns()[1:]
        days, positions = calendar
        return days.to_frame(name).select(expressions)[positions].get_columns()

    def lineage(self) -> dict[str, list[str]]:
        return {f"{name}_{feature}": [name] for name in self.columns for feature in self.features}

    def tidy(self) -> dict[str, Any]:
        return _table(self.columns, self.features, self.ordinal)


def _calendar_of(dates: pl.Series) -> tuple[pl.Series, pl.Series] | None:
    """Every day in their range and each date's position in it, if the dates far outnumber the days."""
    if dates.dtype != pl.Date or not dates.count():
        return None
    numbers = dates.cast(pl.Int32)
    first, last = cast("list[int]", [numbers.min(), numbers.max()])
    if 4 * (last - first + 1000) >= len(dates):
        return None
    days = pl.Series(np.arange(first, last + 1, dtype=np.int32)).cast(pl.Date)
    return days, (numbers - first).reinterpret(signed=False)


def feature_table(terms: Iterable[str], features: Sequence[str]) -> dict[str, pl.Series]:
    pairs = sorted((term, feature) for term in terms for feature in features)
    return {
        "terms": pl.Series([term for term, _ in pairs], dtype=pl.String),
        "value": pl.Series([feature for _, feature in pairs], dtype=pl.String),
    }


def _table(terms: Iterable[str], features: Sequence[str], ordinal: bool) -> dict[str, Any]:
    table = feature_table(terms, features)
    return table | {"ordinal": pl.Series([ordinal] * len(table["terms"]), dtype=pl.Boolean)}
