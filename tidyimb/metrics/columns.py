"""Finding the truth, the predictions and the event in a frame."""

from collections.abc import Sequence

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.checks import check_type
from tidyimb.core.errors import DataError, warn
from tidyimb.core.text import counted, listing
from tidyimb.data.case_weights import WeightColumn
from tidyimb.data.frames import require_columns, values_of
from tidyimb.data.levels import codes_of, levels_of, sorted_labels
from tidyimb.data.outcome import (
    EventChoice,
    check_spellings,
    classes_in,
    count_classes,
    default_event,
    warn_if_majority,
    with_first,
)
from tidyimb.data.predictions import PRED_CLASS, PROBABILITY_PREFIX, probability_column
from tidyimb.metrics.scored import ScoredClasses
from tidyimb.selectors import Columns, as_selector

_PAIRS = (["0", "1"], ["False", "True"])  # one of these alone implies the other


@attrs.frozen
class Needs:
    """What a set of metrics reads."""

    classes: bool = False
    scores: bool = False
    probabilities: bool = False  # scores that must lie between 0 and 1
    event: bool = False  # whether the choice of event changes a result


@attrs.frozen
class Request:
    """The columns and options that a user passed to a metric."""

    truth: str
    columns: tuple[Columns, ...] = ()
    estimate: str | None = None
    case_weights: str | WeightColumn | None = None
    choice: EventChoice = attrs.field(factory=EventChoice)
    na_rm: bool = True

    def __attrs_post_init__(self) -> None:
        check_type("truth", self.truth, str, "the name of the outcome column")
        check_type("estimate", self.estimate, (str, type(None)), "a column name")
        check_type("case_weights", self.case_weights, (str, WeightColumn, type(None)), "a column name")

    def weights(self, frame: pl.DataFrame) -> Floats | None:
        column = WeightColumn(self.case_weights) if isinstance(self.case_weights, str) else self.case_weights
        return None if column is None else column.read(frame)

    def complete_rows(self, frame: pl.DataFrame, used: Sequence[str]) -> pl.DataFrame | None:
        """The rows without missing values; None if there are gaps and `na_rm` is off."""
        require_columns(frame.columns, used)
        if gappy := [name for name in dict.fromkeys(used) if frame.get_column(name).null_count()]:
            if not self.na_rm:
                return None
            complete = frame.drop_nulls(pl.selectors.by_name(gappy))
            warn(
                f"Dropped {counted(frame.height - complete.height, 'row')} with no value in {listing(gappy)}."
            )
            frame = complete
        if frame.is_empty():
            raise DataError("There are no complete rows to score.")
        return frame


@attrs.frozen
class ClassColumns:
    """Where the classes and their probabilities are, with the event settled."""

    request: Request
    needs: Needs
    levels: tuple[str, ...]  # the event first
    estimate: str | None
    probabilities: dict[str, str]  # by level
    event_only: bool

    def read(self, frame: pl.DataFrame) -> ScoredClasses | None:
        request, (event, *others) = self.request, self.levels
        if not self.probabilities:
            columns = []
        elif not self.event_only:
            columns = [self.probabilities[level] for level in self.levels]
        else:
            columns = [self.probabilities.get(event) or self.probabilities[others[0]]]
        complete = request.complete_rows(frame, [request.truth, *filter(None, [self.estimate]), *columns])
        if complete is None:
            return None
        probabilities = [self._probabilities(complete, name) for name in columns]
        if columns and event not in self.probabilities:
            probabilities = [1 - probabilities[0]]
        if len(columns) > 1 and self.needs.probabilities and np.abs(sum(probabilities) - 1).max() > 0.05:
            raise DataError(f"The probabilities in {listing(columns)} do not add up to 1 in every row.")
        truth, predicted = self._codes(complete, request.truth), self._codes(complete, self.estimate)
        return ScoredClasses(
            self.levels, truth, predicted, probabilities, request.weights(complete), self.event_only
        )

    def _codes(self, frame: pl.DataFrame, name: str | None) -> Ints:
        return np.empty(0, np.int64) if name is None else codes_of(values_of(frame, name), self.levels)

    def _probabilities(self, frame: pl.DataFrame, name: str) -> Floats:
        values = values_of(frame, name)
        if not values.dtype.is_numeric():
            raise DataError(f"Column {name!r} must hold probabilities, but is {values.dtype}.")
        scores = values.cast(pl.Float64).to_numpy()
        if self.needs.probabilities or _level_of(name) in self.levels:
            for extreme in (scores.min(), scores.max()):
                if not 0 <= extreme <= 1:
                    raise DataError(
                        f"Column {name!r} holds {extreme}, but probabilities lie between 0 and 1."
                    )
        return scores


def find_class_columns(frame: pl.DataFrame, request: Request, needs: Needs) -> ClassColumns:
    estimate, scores = _sort_columns(frame, request, needs)
    truth = values_of(frame, request.truth)
    levels = _all_levels(frame, request.truth, estimate, scores)
    event = request.choice.among(levels)
    named = _level_of(scores[0]) if len(scores) == 1 else None
    if named not in levels:
        named = None
    if event is None:
        event = named or _event_of_fit(frame, levels)
    if event is None:
        counts = count_classes(codes_of(truth, levels), len(levels), _frequencies(frame, request))
        event = default_event(levels, counts, isinstance(truth.dtype, pl.Enum))
        if isinstance(truth.dtype, pl.Enum) and (needs.event or (len(scores) == 1)):
            warn_if_majority(request.truth, levels, counts)
    event_only = len(levels) == 2 or named is not None or request.choice.event is not None
    probabilities = _match_probabilities(frame, scores, levels, event, event_only) if needs.scores else {}
    return ClassColumns(request, needs, with_first(event, levels), estimate, probabilities, event_only)


def _sort_columns(frame: pl.DataFrame, request: Request, needs: Needs) -> tuple[str | None, list[str]]:
    """The column of predicted classes and the columns of scores, whether passed by position or by keyword."""
    schema = frame.schema
    given = as_selector(request.columns).resolve(schema, {})
    estimate = request.estimate
    if estimate is not None:
        require_columns(schema, [estimate])
        if not needs.classes and not given:
            given, estimate = [estimate], None
    scores = [name for name in given if schema[name].is_float() or (not needs.classes and name != PRED_CLASS)]
    if not needs.classes:
        if given and not scores:
            raise DataError(f"{PRED_CLASS!r} holds classes, but this metric needs probabilities.")
        return None, scores
    if estimate is None and not needs.scores and len(given) == 1:
        estimate, scores = given[0], []
    estimate = estimate or next((name for name in given if name not in scores), PRED_CLASS)
    if estimate not in schema:
        raise DataError(f"The data have no {PRED_CLASS!r} column. Use augment(), or name one with estimate=.")
    values = values_of(frame, estimate)
    if values.dtype.is_float() and (values != values.round()).any():
        raise DataError(f"Column {estimate!r} holds fractions, but this metric needs predicted classes.")
    return estimate, scores


def _all_levels(frame: pl.DataFrame, truth: str, estimate: str | None, scores: list[str]) -> list[str]:
    """The classes that occur or could have been predicted, in the truth's order."""
    values = values_of(frame, truth)
    seen = classes_in(truth, values)
    source = estimate or (PRED_CLASS if isinstance(frame.schema.get(PRED_CLASS), pl.Enum) else None)
    if source is None:
        possible = [level for name in scores or frame.columns if (level := _level_of(name)) is not None]
        possible = possible if len(possible) > 1 and set(seen) <= set(possible) else []
    elif isinstance((predicted := values_of(frame, source)).dtype, pl.Enum):
        possible = levels_of(predicted)
    else:
        possible = classes_in(source, predicted)
    if source is not None:
        is_closed = isinstance(frame.schema[source], pl.Enum)
        strangers = [level for level in seen if level not in possible]
        if strangers and (is_closed or (len(strangers) == len(seen) > 1 and possible)):
            raise DataError(
                f"{truth!r} has the class {listing(strangers)}, but {source!r} has only {listing(possible)}. "
                "Give both the same labels, for example with factor()."
            )
    found = dict.fromkeys(seen + possible)
    if len(found) < 2:
        found |= dict.fromkeys(
            levels_of(values) + next((pair for pair in _PAIRS if set(found) < set(pair)), [])
        )
    if not isinstance(values.dtype, pl.Enum):
        check_spellings(truth, list(found))
    if len(found) < 2 or not seen:
        raise DataError(f"{truth!r} needs at least two classes, but has {listing(seen) or 'no values'}.")
    order = (
        levels_of(values)
        if isinstance(values.dtype, pl.Enum) or len(found) == len(seen)
        else sorted_labels(found)
    )
    return [level for level in dict.fromkeys([*order, *found]) if level in found]


def _event_of_fit(frame: pl.DataFrame, levels: list[str]) -> str | None:
    """A fit lists its event first in `.pred_class`."""
    dtype = frame.schema.get(PRED_CLASS)
    if isinstance(dtype, pl.Enum) and set(order := dtype.categories) == set(levels):
        return str(order[0])
    return None


def _match_probabilities(
    frame: pl.DataFrame, scores: list[str], levels: list[str], event: str, event_only: bool
) -> dict[str, str]:
    found = {level: probability_column(level) for level in levels if probability_column(level) in frame}
    named = {_level_of(name): name for name in scores}
    if scores and all(level in levels for level in named):
        found = {level: name for level, name in found.items() if name in scores or level == event}
    elif len(scores) == len(levels):
        found = dict(zip(levels, scores, strict=True))
    elif len(scores) == 1:
        found = {event: scores[0]}
    elif scores:
        raise DataError(f"The classes {listing(levels)} need one column each, but got {listing(scores)}.")
    if event_only and (event in found or (found and len(levels) == 2)):
        return found
    if missing := [
        probability_column(level) for level in ([event] if event_only else levels) if level not in found
    ]:
        raise DataError(
            f"No probabilities were found in {listing(missing)}. Use augment(), or name the columns."
        )
    return found


def _frequencies(frame: pl.DataFrame, request: Request) -> Floats | None:
    weights = request.case_weights
    return weights.read(frame) if isinstance(weights, WeightColumn) and weights.is_frequency else None


def _level_of(column: str) -> str | None:
    is_probability = column.startswith(PROBABILITY_PREFIX) and column != PRED_CLASS
    return column.removeprefix(PROBABILITY_PREFIX) if is_probability else None
