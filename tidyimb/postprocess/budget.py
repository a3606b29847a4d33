"""Flagging only as many rows as can be dealt with."""

from typing import TYPE_CHECKING, Literal

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Floats, Ints
from tidyimb.core.checks import Number, OneOf, check_type
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list, pluralize
from tidyimb.data.frames import frame_of, values_of
from tidyimb.data.outcome import Classes
from tidyimb.data.schema import Schema
from tidyimb.postprocess.adjustment import Adjustment, FittedAdjustment, TailorInputs, require_event
from tidyimb.postprocess.decisions import Decisions

if TYPE_CHECKING:
    from tidyimb.postprocess.tailor import Tailor

Period = Literal["hour", "day", "week", "month"]
Ties = Literal["spread", "first", "all", "none"]

_DURATIONS = {"hour": "1h", "day": "1d", "week": "1w", "month": "1mo"}
_DATED = (pl.Date, pl.Datetime)


def adjust_budget(
    self: "Tailor",
    k: int | None = None,
    *,
    prop: float | None = None,
    by: str | list[str] | None = None,
    period: Period | None = None,
    ties: Ties = "spread",
) -> "Tailor":
    """Call only the top `k` rows events, among all that are predicted together or in each group of them.

    Alone, it flags the rows with the highest probabilities. After a threshold it keeps the highest of those that reach
    it, and after :meth:`adjust_costs` those that are expected to save most, so that a quiet day may get fewer.

    A row's class then depends on the others, so predict a whole group at once. A `LazyFrame`, and a file in
    `tidyimb predict`, are ranked whole, and must fit in memory.

    Args:
        k: The most rows to flag. It can be tuned.
        prop: In place of `k`, a share of the rows, rounded down. It means the same in a resample as in a test set.
            It can be tuned.
        by: Columns whose groups each get the budget, such as the day. Missing values are a group too.
        period: Cut dates or times in `by` into each "hour", "day", "week" (from Monday) or "month".
        ties: What to do when rows tie for the last places. "spread" takes them at even steps through the tied rows, so
            that a table sorted by its outcome gains nothing, and "first" takes the earliest. "all" may exceed the
            budget, and "none" may leave some of it; with these two, the order of the rows does not matter.

    Returns:
        The tailor with the adjustment added.

    >>> scores = pl.DataFrame({"y": [1, 0, 0, 1], ".pred_1": [0.4, 0.3, 0.1, 0.2], "day": [1, 1, 2, 2]})
    >>> ti.tailor().adjust_budget(1, by="day").fit(scores, "y").predict(scores)[".pred_class"].to_list()
    ['1', '0', '0', '1']
    """
    if (k is None) == (prop is None):
        raise ArgumentError("Pass either `k`, a number of rows, or `prop`, a share of them.")
    check_type("by", by, (str, list, tuple, type(None)), "a column's name or a list of names")
    names = None if by is None else [by] if isinstance(by, str) else list(by)
    for name in names or ():
        check_type("each of by", name, str, "a column's name")
    if period is not None and not names:
        raise ArgumentError("`period` needs `by`, the column of dates or times.")
    return self._add(Budget(k=k, prop=prop, by=names, period=period, ties=ties))


@saved_as("adjustment.budget")
@attrs.frozen(kw_only=True, repr=False)
class Budget(Adjustment):
    name = "adjust_budget"
    stage = 4
    has_threshold = False

    k: int | None = attrs.field(
        validator=Number(at_least=0, whole=True, optional=True), metadata=searched(1, 100, whole=True)
    )
    prop: float | None = attrs.field(
        validator=Number(at_least=0, at_most=1, optional=True), metadata=searched(0.01, 0.5)
    )
    by: list[str] | None
    period: Period | None = attrs.field(validator=OneOf(None, *_DURATIONS))
    ties: Ties = attrs.field(validator=OneOf("spread", "first", "all", "none"))

    def check(self, classes: Classes) -> None:
        require_event(classes, "A budget")

    def fit(self, inputs: TailorInputs) -> FittedAdjustment:
        return FittedBudget(self, inputs.has_rule)

    def groups(self, frame: pl.DataFrame) -> Ints:
        """For each row, the position of the first row of its group."""
        if not self.by:
            return np.zeros(frame.height, np.int64)
        keys = [self._in_periods(name, values_of(frame, name)) for name in self.by]
        if self.period and frame.height and not any(key.dtype in _DATED for key in keys):
            raise DataError(
                f"`period` needs dates, times or ISO text, which {format_list(self.by)} does not hold."
            )
        table = frame_of([key.alias(f"key{place}") for place, key in enumerate(keys)], frame.height)
        first_rows = table.with_row_index().select(pl.col("index").min().over(table.columns))
        return first_rows.to_series().cast(pl.Int64).to_numpy()

    def _in_periods(self, name: str, values: pl.Series) -> pl.Series:
        times = _as_datetimes(values)
        if (period := self.period) is None:
            if times.dtype == pl.Datetime and (times != times.dt.truncate("1d")).any():
                raise DataError(
                    f"{name!r} has times of day, so nearly every row would get a budget of its own. "
                    'Give adjust_budget() a `period`, such as "day".'
                )
            return values
        return times.dt.truncate(_DURATIONS[period]) if times.dtype in _DATED else values


@saved_as("adjusted.budget")
@attrs.frozen
class FittedBudget(FittedAdjustment):
    name = "budget"
    compares_rows = True

    budget: Budget
    only_limits: bool  # whether a row must have been flagged by an earlier rule too

    @property
    def has_threshold(self) -> bool:  # type: ignore[override]
        return self.only_limits

    @property
    def columns(self) -> Schema:
        return dict.fromkeys(self.budget.by or (), pl.Null())

    def decide(self, decisions: Decisions, frame: pl.DataFrame) -> Decisions:
        event = decisions.classes.event_index
        costs = decisions.expected_costs
        groups = self.budget.groups(frame)
        is_other = np.arange(len(decisions.classes.levels)) != event
        priority, is_fallback = decisions.of_event, is_other
        if costs is not None:
            cheapest_other = costs[:, is_other].min(axis=1)
            priority = cheapest_other - costs[:, event]
            is_fallback = is_other & (costs == cheapest_other[:, None])
        fallback = np.where(is_fallback, decisions.probabilities, -1).argmax(axis=1)
        rows = np.flatnonzero(decisions.chosen == event if self.only_limits else decisions.chosen >= 0)
        sizes = np.bincount(groups)
        k, prop = self.budget.k, self.budget.prop or 0
        places = np.floor(sizes * prop + 1e-9) if k is None else sizes.clip(max=min(int(k), frame.height))
        is_top = _top(priority[rows], groups[rows], places.astype(np.int64), self.budget.ties)
        chosen = np.where(decisions.chosen == event, fallback, decisions.chosen)
        chosen[rows[is_top]] = event
        return attrs.evolve(decisions, chosen=chosen)

    def describe(self) -> str:
        k, prop, period = self.budget.k, self.budget.prop or 0, self.budget.period
        size = f"{100 * prop:g}% of rows" if k is None else pluralize(k, "row")
        where = f" in each {period or 'group'} of {format_list(self.columns)}" if self.columns else ""
        return f"Budget: {'at most ' * self.only_limits}the top {size}{where}"


def _as_datetimes(values: pl.Series) -> pl.Series:
    """ISO text as date-times, and times of day as those of one day. Anything else stays as it is."""
    if values.dtype == pl.Time:
        return values.to_physical().cast(pl.Datetime("ns"))
    return _read_iso_hours(values) if values.dtype == pl.String else values


def _read_iso_hours(text: pl.Series) -> pl.Series:
    """The day and the hour as they are written, for times from a CSV file or JSON. Other text stays as it is."""
    if not text.filter(text != "").str.contains(r"^\d{4}-\d\d-\d\d($|[T ]\d\d)").all():
        return text
    hours = text.str.slice(0, 10) + " " + text.str.slice(11, 2).str.pad_start(2, "0") + ":00"
    return hours.str.to_datetime("%Y-%m-%d %H:%M", strict=False)


def _top(priority: Floats, groups: Ints, places: Ints, ties: Ties) -> Bools:
    """Whether each row gets one of its group's `places`."""
    table, limit = pl.DataFrame({"priority": priority, "group": groups}), places[groups]

    def ranks(rows: pl.DataFrame, method: Literal["min", "max", "ordinal"]) -> Ints:
        rank = pl.col("priority").rank(method, descending=True).over("group")
        return rows.select(rank.cast(pl.Int64)).to_series().to_numpy()

    is_top = (first := ranks(table, "min")) <= limit  # with every row that ties for a place
    rows = np.flatnonzero(is_top)
    last, own = ranks(table[rows], "max"), ranks(table[rows], "ordinal")
    is_top[rows] = _wins_tie(first[rows], last, own, limit[rows], ties)
    return is_top


def _wins_tie(first: Ints, last: Ints, own: Ints, limit: Ints, ties: Ties) -> Bools:
    """From the `first` and `last` rank of the rows with which each ties, and its `own` in the order of the rows."""
    if ties != "spread":
        return np.asarray({"all": first, "none": last, "first": own}[ties] <= limit)
    tied, position = last - first + 1, own - first
    left = (limit - first + 1).clip(0, tied)
    # A row is taken where its running share of the places left, rounded, goes up.
    before, after = ((2 * each * left + tied) // (2 * tied) for each in (position, position + 1))
    return np.asarray(after > before)
