"""Finding the truth, the predictions and the event in a frame."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
import polars as pl
from numpy.typing import NDArray

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.errors import DataError
from tidyimb.core.text import format_list, suggestion
from tidyimb.data.frames import require_columns, values_of
from tidyimb.data.levels import codes_of, observed_levels
from tidyimb.data.matrices import floats_of
from tidyimb.data.outcome import (
    count_classes,
    default_event,
    warn_if_majority,
    with_first,
)
from tidyimb.data.predictions import (
    EQUIVOCAL,
    EVENT,
    PRED,
    PRED_CLASS,
    PRED_SCORE,
    PROBABILITY_PREFIX,
    probability_column,
    set_column,
)
from tidyimb.metrics.labels import all_levels, level_named_by
from tidyimb.metrics.request import MetricArguments, MetricInputs
from tidyimb.metrics.scored import ScoredClasses, ScoredNumbers
from tidyimb.selectors import as_selector


@attrs.frozen
class ClassColumns:
    """Where the classes and their probabilities are, and which class is the event."""

    request: MetricArguments
    needs: MetricInputs
    levels: tuple[str, ...]  # the event first
    order: tuple[str, ...]  # as the outcome has them
    estimate: str | None
    probabilities: dict[str, str]  # by level
    event_only: bool  # score the event against all the other classes together
    is_from_fit: bool = False  # whether a fit named the event; an average can then still be asked for
    others: tuple[str, ...] = ()  # further columns that the metrics read

    @property
    def reads_all_probabilities(self) -> bool:
        return not self.event_only or (self.is_from_fit and len(self.probabilities) == len(self.levels))

    @property
    def used(self) -> list[str]:
        """The columns in which a row needs a value."""
        return [self.request.truth, *filter(None, [self.estimate]), *self._score_columns, *self.others]

    @property
    def _score_columns(self) -> list[str]:
        if not self.probabilities:
            return []
        if self.reads_all_probabilities:
            return [self.probabilities[level] for level in self.levels]
        return [self.probabilities.get(self.levels[0]) or self.probabilities[self.levels[1]]]

    def read(self, frame: pl.DataFrame) -> ScoredClasses | None:
        request, event, columns = self.request, self.levels[0], self._score_columns
        if (complete := request.complete_rows(frame, self.used)) is None:
            return None
        probabilities = [self._probabilities(complete, name) for name in columns]
        if columns and event not in self.probabilities:
            probabilities = [1 - probabilities[0]]
        if len(columns) > 1 and self.needs.probabilities and np.abs(sum(probabilities) - 1).max() > 0.05:
            raise DataError(f"The probabilities in {format_list(columns)} do not add up to 1 in every row.")
        truth, predicted = self._codes(complete, request.truth), self._codes(complete, self.estimate)
        return ScoredClasses(
            self.levels,
            self.order,
            truth,
            predicted,
            probabilities,
            self.event_only,
            weights=request.weights(complete),
            columns=read_others(complete, self.others),
        )

    def _codes(self, frame: pl.DataFrame, name: str | None) -> Ints:
        return np.empty(0, np.int64) if name is None else codes_of(values_of(frame, name), self.levels)

    def _probabilities(self, frame: pl.DataFrame, name: str) -> Floats:
        bounded = self.needs.probabilities or level_named_by(name, self.levels) is not None
        return read_probabilities(frame, name, bounded=bounded)


def read_others(frame: pl.DataFrame, names: Sequence[str]) -> dict[str, NDArray[Any]]:
    """Numbers of any type become floats."""
    found = {name: values_of(frame, name) for name in names}
    return {
        name: (values.cast(pl.Float64) if values.dtype.is_numeric() else values).to_numpy()
        for name, values in found.items()
    }


def read_probabilities(frame: pl.DataFrame, name: str, *, bounded: bool = True) -> Floats:
    values = values_of(frame, name)
    if not values.dtype.is_numeric():
        raise DataError(f"Column {name!r} must hold probabilities, but is {values.dtype}.")
    scores = values.cast(pl.Float64).to_numpy()
    if bounded:
        for extreme in (np.fmin.reduce(scores, initial=0), np.fmax.reduce(scores, initial=1)):
            if not 0 <= extreme <= 1:
                raise DataError(f"Column {name!r} holds {extreme}, but probabilities lie between 0 and 1.")
    return scores


@attrs.frozen
class NumberColumns:
    request: MetricArguments
    estimate: str
    others: tuple[str, ...] = ()

    @property
    def used(self) -> list[str]:
        return [self.request.truth, self.estimate, *self.others]

    def read(self, frame: pl.DataFrame) -> ScoredNumbers | None:
        if (complete := self.request.complete_rows(frame, self.used)) is None:
            return None
        truth, predicted = (_finite_numbers(complete, name) for name in self.used[:2])
        return ScoredNumbers(
            truth,
            predicted,
            weights=self.request.weights(complete),
            columns=read_others(complete, self.others),
        )


def _finite_numbers(frame: pl.DataFrame, name: str) -> Floats:
    values = values_of(frame, name)
    if not values.dtype.is_numeric() or np.isinf(numbers := floats_of(values)).any():
        raise DataError(f"Column {name!r} ({values.dtype}) must hold finite numbers for a regression metric.")
    return numbers


def find_columns(
    frame: pl.DataFrame, request: MetricArguments, needs: MetricInputs, others: Sequence[str] = ()
) -> ClassColumns | NumberColumns:
    """`others` are any further columns that the metrics read."""
    if not needs.numbers:
        return find_class_columns(frame, request, needs, others)
    given = as_selector(request.columns).resolve(frame.schema, {})
    if len(given) > 1:
        raise DataError(f"A regression metric takes one column of predictions, not {format_list(given)}.")
    return NumberColumns(request, request.estimate or next(iter(given), PRED), tuple(others))


def find_class_columns(
    frame: pl.DataFrame, request: MetricArguments, needs: MetricInputs, others: Sequence[str] = ()
) -> ClassColumns:
    given = as_selector(request.columns).resolve(frame.schema, {})
    estimate = _estimate_column(frame, request, needs, given) if needs.classes else None
    scores = _score_columns(frame, request, given, estimate) if needs.scores else []
    levels = all_levels(frame, request.truth, estimate, scores)
    named = level_named_by(scores[0], levels) if len(scores) == 1 else None
    given_event = request.choice.among(levels) or named
    fit_event = None if given_event else _event_from_event_column(frame, levels)
    event = given_event or fit_event or _event_from_pred_class(frame, levels)
    if event is None:
        event = _event_from_truth(frame, request, levels, matters=needs.event or len(scores) == 1)
    event_only = len(levels) == 2 or request.choice.names(event) or (named or fit_event) is not None

    probabilities = {}
    if needs.scores:
        probabilities = _match_scores(frame, request.truth, scores, levels, event)
        _check_all_found(probabilities, levels, event, event_only)
    ordered = with_first(event, levels), tuple(levels)
    if EQUIVOCAL in others:
        _require_decisions(frame, [EQUIVOCAL], "adjust_equivocal_zone")
    if needs.sets:
        _require_decisions(frame, sets := [*map(set_column, levels)], "adjust_conformal_sets")
        others = [*others, *sets]
    return ClassColumns(
        request, needs, *ordered, estimate, probabilities, event_only, fit_event is not None, tuple(others)
    )


def _require_decisions(frame: pl.DataFrame, names: Sequence[str], adjustment: str) -> None:
    if missing := [name for name in names if name not in frame]:
        raise DataError(
            f"The data have no column {format_list(missing)}. Use augment() on a fit whose tailor has {adjustment}()."
        )


def _estimate_column(
    frame: pl.DataFrame, request: MetricArguments, needs: MetricInputs, given: list[str]
) -> str:
    """The column of predicted classes: by keyword, by position, or else `.pred_class`."""
    schema = frame.schema
    if len(given) > 1:
        given = [name for name in given if not schema[name].is_float()]
    elif needs.scores:
        given = [name for name in given if name == PRED_CLASS or not schema[name].is_numeric()]
    estimate = request.estimate or next(iter(given), PRED_CLASS)
    if estimate == PRED_CLASS and estimate not in schema:
        raise DataError(f"The data have no {PRED_CLASS!r} column. Use augment(), or name one with estimate=.")
    values = values_of(frame, estimate)
    if values.dtype.is_float() and (values != values.round()).any():
        raise DataError(f"Column {estimate!r} holds fractions, but this metric needs predicted classes.")
    return estimate


def _score_columns(
    frame: pl.DataFrame, request: MetricArguments, given: list[str], estimate: str | None
) -> list[str]:
    """The columns of probabilities that the user named, if any."""
    if estimate is None and request.estimate is not None and not given:
        require_columns(frame.columns, given := [request.estimate])
    scores = [name for name in given if name not in (estimate, PRED_CLASS)]
    if estimate is None and given and not scores:
        raise DataError(f"{PRED_CLASS!r} holds classes, but this metric needs probabilities.")
    return scores


def _event_from_event_column(frame: pl.DataFrame, levels: list[str]) -> str | None:
    """The class in `.event`, unless the rows come from fits with different ones."""
    found = observed_levels(values_of(frame, EVENT)) if EVENT in frame and len(levels) > 2 else []
    return found[0] if len(found) == 1 and found[0] in levels else None


def _event_from_pred_class(frame: pl.DataFrame, levels: list[str]) -> str | None:
    """A fit lists its event first in `.pred_class`."""
    dtype = frame.schema.get(PRED_CLASS)
    if isinstance(dtype, pl.Enum) and set(order := dtype.categories) == set(levels):
        return str(order[0])
    return None


def _event_from_truth(
    frame: pl.DataFrame, request: MetricArguments, levels: list[str], *, matters: bool
) -> str:
    truth = values_of(frame, request.truth)
    counts = count_classes(codes_of(truth, levels), len(levels), request.frequencies(frame))
    declared = isinstance(truth.dtype, pl.Enum)
    if declared and matters:
        warn_if_majority(request.truth, levels, counts)
    return default_event(levels, counts, declared)


def _match_scores(
    frame: pl.DataFrame, truth: str, scores: list[str], levels: list[str], event: str
) -> dict[str, str]:
    """Each class's column: by name where the names tell, and otherwise by position."""
    standard = {level: probability_column(level) for level in levels if probability_column(level) in frame}
    if not scores:
        return standard
    named = {level: name for name in scores if (level := level_named_by(name, levels)) is not None}
    if len(named) == len(scores):
        return {level: name for level, name in standard.items() if level == event} | named
    for name in scores:
        if name.startswith(PROBABILITY_PREFIX) and name != PRED_SCORE and name not in named.values():
            raise DataError(
                f"{name!r} names no class of {truth!r}. {suggestion(name, map(probability_column, levels))}"
            )
    if len(scores) == 1:
        return {event: scores[0]}
    if len(scores) != len(levels):
        raise DataError(
            f"The classes {format_list(levels)} need one column each, but got {format_list(scores)}."
        )
    if isinstance(frame.schema[truth], pl.String | pl.Categorical):
        raise DataError(
            f"Cannot tell which of {format_list(scores)} goes with which class. "
            f"Name them after the classes, or give {truth!r} their order with factor()."
        )
    return dict(zip(levels, scores, strict=True))


def _check_all_found(found: dict[str, str], levels: list[str], event: str, event_only: bool) -> None:
    if found and len(levels) == 2:  # either column gives the other
        return
    if missing := [
        probability_column(level) for level in ([event] if event_only else levels) if level not in found
    ]:
        raise DataError(
            f"No probabilities were found in {format_list(missing)}. Use augment(), or name the columns."
        )
