"""Indicators of holidays."""

import datetime as dt
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Ints
from tidyimb.core.checks import FLAG, check_type
from tidyimb.core.errors import ArgumentError
from tidyimb.core.limits import check_size
from tidyimb.core.saved import saved_as
from tidyimb.core.text import call_text, suggestion
from tidyimb.data.frames import values_of, with_columns
from tidyimb.data.times import local_times
from tidyimb.data.training import PREDICTOR, TrainingData
from tidyimb.recipes.step import FittedStep, Step, check_new_names
from tidyimb.recipes.steps.expand.dates import predictors_or_time
from tidyimb.recipes.steps.expand.holiday_rules import RULES, years_of
from tidyimb.selectors import Columns, all_date, terms_of

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe

OwnHolidays: TypeAlias = Mapping[str, Iterable[dt.date | str] | dt.date]


def step_holiday(
    self: "Recipe",
    *columns: Columns,
    role: str = PREDICTOR,
    holidays: str | OwnHolidays | Sequence[str | OwnHolidays] = ("LaborDay", "NewYearsDay", "ChristmasDay"),
    keep_original_cols: bool = True,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Add a column such as `date_ChristmasDay` for each holiday: 1 on that day, and otherwise 0.

    A Datetime counts on its local day, in the time zone that it had in training. A missing date gives missing
    values. A holiday that falls on a weekend is not moved to the weekday on which it is observed. Follow this
    step with :meth:`step_zv`, which drops the holidays that the training rows do not have.

    Args:
        columns: Date or Datetime columns. By default, those that are predictors or have the role "time".
        role: The role of the new columns.
        holidays: Names from :func:`list_holidays`; or a mapping from a name of your own to its dates, as `date`
            objects or as text such as "2024-11-01"; or a list of both. Your dates do not repeat, so give those
            of the years that you will predict too. "LaborDay" is 1 May, unlike "USLaborDay".
        keep_original_cols: Whether the dates stay. Models cannot use them, so pass False unless they have
            another role or a later step drops them.
        skip: Whether to apply the step to the training rows only.
        id: A name for the step, for `tidy`.

    Returns:
        The recipe with the step added. Its `tidy` table has each column in `terms` and each name in `holiday`.

    >>> from datetime import date
    >>> sales = pl.DataFrame({"day": [date(2024, 11, 28), date(2024, 11, 29)]})
    >>> holidays = ["USThanksgivingDay", {"sale": ["2024-11-29", "2025-11-28"]}]
    >>> rec = ti.recipe("~ .", sales).step_holiday(holidays=holidays, keep_original_cols=False)
    >>> rec.prep().juice().to_dict(as_series=False)
    {'day_USThanksgivingDay': [1, 0], 'day_sale': [0, 1]}
    """
    names, own_dates = _read_holidays(holidays)
    step = Holiday(
        columns=columns or predictors_or_time(all_date()),
        role=role,
        holidays=names,
        own_dates=own_dates,
        keep_original_cols=keep_original_cols,
        skip=skip,
        id=id,
    )
    return self.add_step(step)


def _read_holidays(holidays: Any) -> tuple[tuple[str, ...], dict[str, list[str]]]:
    wanted = "names from list_holidays(), or a mapping from a name to dates"
    check_type("holidays", holidays, Iterable, wanted)
    names: list[str] = []
    own_dates: dict[str, list[str]] = {}
    for item in [holidays] if isinstance(holidays, str | Mapping) else holidays:
        check_type("holidays", item, (str, Mapping), wanted)
        names += [str(item)] if isinstance(item, str) else item
        if isinstance(item, Mapping):
            own_dates |= {name: _read_dates(name, dates) for name, dates in item.items()}
    if not names:
        raise ArgumentError(f"`holidays` is empty. Give {wanted}.")
    return tuple(names), own_dates


def _read_dates(name: object, dates: Any) -> list[str]:
    check_type("holidays", name, str, "a mapping whose keys are names")
    is_several = isinstance(dates, Iterable) and not isinstance(dates, str)
    return sorted({_read_date(name, date) for date in (dates if is_several else [dates])})


def _read_date(name: object, date: object) -> str:
    """As ISO text. Python, NumPy and pandas all print a date so, and a time after it."""
    try:
        if isinstance(date, str | dt.date | np.datetime64):
            return dt.datetime.fromisoformat(str(date)).date().isoformat()
    except ValueError:
        pass
    raise ArgumentError(f'The holiday {name!r} needs dates, or text such as "2024-11-01", not {date!r}.')


def _check_holidays(step: Any, _attribute: object, own_dates: Mapping[str, list[str]]) -> None:
    for name in step.holidays:
        if name not in own_dates and name not in RULES:
            raise ArgumentError(
                f"There is no holiday {name!r}. {suggestion(name, RULES)} list_holidays() has all names; "
                "for another, pass a mapping from its name to its dates."
            )
    for name, dates in own_dates.items():
        if list(dates) != _read_dates(name, dates):
            raise ArgumentError(f"The dates of the holiday {name!r} must be sorted ISO text.")


@saved_as("step.holiday")
@attrs.frozen(kw_only=True)
class Holiday(Step):
    accepts = ("date",)

    holidays: tuple[str, ...]
    own_dates: dict[str, list[str]] = attrs.field(validator=_check_holidays, hash=False)
    keep_original_cols: bool = attrs.field(validator=FLAG)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        check_size(data.frame.height, len(columns) * len(self.holidays), "Use fewer holidays.")
        check_new_names(data, (f"{name}_{holiday}" for name in columns for holiday in self.holidays))
        return FittedHoliday(columns, list(self.holidays), self.own_dates, self.keep_original_cols)

    def describe(self) -> str:
        count = len(self.holidays)
        shown = list(self.holidays) if count <= 3 else [*self.holidays[:2], f"and {count - 2} more"]
        return call_text(self.title, self.columns, holidays=shown, keep_original_cols=self.keep_original_cols)

    def tidy(self) -> pl.DataFrame:
        return pl.DataFrame(_table(terms_of(self.columns), self.holidays))


@saved_as("fitted.holiday")
@attrs.frozen
class FittedHoliday(FittedStep):
    columns: list[str]
    holidays: list[str]
    own_dates: dict[str, list[str]] = attrs.field(validator=_check_holidays)
    keep_original_cols: bool

    def bake(self, frame: pl.DataFrame) -> pl.DataFrame:
        added = [indicator for name in self.columns for indicator in self._indicators(frame, name)]
        return with_columns(frame, added, without=() if self.keep_original_cols else self.columns)

    def _indicators(self, frame: pl.DataFrame, name: str) -> Iterator[pl.Series]:
        days = local_times(values_of(frame, name)).dt.date().to_physical()
        years = np.unique(years_of(days.unique().drop_nulls().to_numpy().astype("M8[D]")))
        dates = {holiday: self._days_of(holiday, years) for holiday in self.holidays}
        # One pass finds the few rows that are on any holiday, and only those are searched for each.
        rows = days.is_in(np.concatenate(list(dates.values())).tolist()).arg_true().to_numpy()
        special, missing = days.gather(rows).to_numpy(), days.is_null()
        for holiday, its_days in dates.items():
            indicator = np.zeros(len(days), np.int32)
            indicator[rows[np.isin(special, its_days)]] = 1
            values = pl.Series(indicator)
            yield (values.set(missing, None) if days.has_nulls() else values).alias(f"{name}_{holiday}")

    def _days_of(self, holiday: str, years: Ints) -> Ints:
        """In days since 1970."""
        own = self.own_dates.get(holiday)
        return (RULES[holiday](years) if own is None else np.array(own, "M8[D]")).astype(np.int64)

    def lineage(self) -> dict[str, list[str]]:
        return {f"{name}_{holiday}": [name] for name in self.columns for holiday in self.holidays}

    def tidy(self) -> dict[str, Any]:
        return _table(self.columns, self.holidays)


def _table(terms: Sequence[str], holidays: Sequence[str]) -> dict[str, pl.Series]:
    return {
        "terms": pl.Series([term for term in terms for _ in holidays], dtype=pl.String),
        "holiday": pl.Series([*holidays] * len(terms), dtype=pl.String),
    }
