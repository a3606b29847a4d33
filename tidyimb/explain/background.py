"""The reference rows of an explanation: some of the user's, or rows drawn from what a fit knows of its training."""

import numpy as np
import polars as pl

from tidyimb.core.arrays import Ints
from tidyimb.core.errors import ArgumentError, DataError, error_context
from tidyimb.core.random import Stream
from tidyimb.core.text import format_list
from tidyimb.data.frames import AnyFrame, as_frame, values_of, with_columns
from tidyimb.data.outcome import Classes
from tidyimb.explain.rows import inputs_of, is_scored, null_causes, warn_of_unscored
from tidyimb.models.predictor import Predictor
from tidyimb.workflows.frequencies import frequency_weights_in
from tidyimb.workflows.summarising import summary_of

_SCORED_FOR_EACH_KEPT, _MOST_SCORED = 20, 10_000
_MOST_SYNTHETIC = 2000  # a summary has no detail that more would show


def reference_rows(
    fit: Predictor, data: "AnyFrame | None", argument: str, most: int, stream: Stream
) -> tuple[pl.DataFrame, Ints | None]:
    """At most so many rows that the fit can score, and their positions in `data` if that is given.

    Of more, it takes rows at even steps from the lowest prediction to the highest. With a rare event, the mean
    prediction of a simple random sample would be far from that of all the rows.
    """
    if data is None:
        return _rows_from_summary(fit, argument, most, stream), None
    frame = as_frame(data, argument, copy=False)
    positions = _draw_cases(fit, frame, max(most, min(most * _SCORED_FOR_EACH_KEPT, _MOST_SCORED)), stream)
    frame = inputs_of(fit, frame)[positions]
    predictions = fit._scores(frame).values
    if not (scored := is_scored(predictions)).any():
        cause = null_causes(fit, frame) if frame.height else "it has none"
        raise DataError(f"No row of `{argument}` can be scored: {cause}.")
    warn_of_unscored(fit, frame, scored, f"taken from `{argument}` cannot be scored, and are left out")
    kept = np.flatnonzero(scored)
    if len(kept) > most:
        scores = (
            predictions[kept, fit.outcome.event_index]
            if isinstance(fit.outcome, Classes)
            else predictions[kept]
        )
        steps = ((np.arange(most) + 0.5) * len(kept) / most).astype(np.int64)
        kept = np.sort(kept[scores.argsort(kind="stable")[steps]])
    return frame[kept], positions[kept]


def _draw_cases(fit: Predictor, frame: pl.DataFrame, most: int, stream: Stream) -> Ints:
    """The row of each of at most so many cases. With the fit's frequency weights, a row is several."""
    weights = frequency_weights_in(fit, frame)
    ends = None if weights is None else np.append(0, weights.read(frame).cumsum())
    total = frame.height if ends is None else int(ends[-1])
    if total <= most:
        cases = np.arange(total)
    else:  # one from each of equal stretches
        cases = np.minimum(
            ((np.arange(most) + stream.uniform(most)) * total / most).astype(np.int64), total - 1
        )
    return cases if ends is None else ends.searchsorted(cases, side="right") - 1


def _rows_from_summary(fit: Predictor, argument: str, count: int, stream: Stream) -> pl.DataFrame:
    """Synthetic rows, in which each variable is missing as often as in training if the fit can score that."""
    if (summary := summary_of(fit)) is None:
        raise ArgumentError(
            f"This fit has no summary of its training rows, as those from older files and from resamples have not. "
            f"Pass rows like them as `{argument}`."
        )
    if unknown := [
        name for name in fit.predictors if name not in summary.columns or not summary.columns[name].is_known
    ]:
        raise DataError(
            f"The fit's summary has no values of {format_list(unknown)}, since too few training rows shared any. "
            f"Pass rows like the training rows as `{argument}`."
        )
    frame = summary.simulate(min(count, _MOST_SYNTHETIC), seed=stream.library_seed())
    unread = (
        pl.lit(None, dtype).alias(name) for name, dtype in fit._input_types.items() if name not in frame
    )
    frame = frame.with_columns(unread)
    with error_context(f"scoring rows drawn from the fit's summary, for want of `{argument}`"):
        frame = frame.filter(is_scored(fit._scores(frame).values))
    if frame.is_empty():
        raise DataError(f"The fit cannot score rows drawn from its summary. Pass real ones as `{argument}`.")
    for name, column in summary.columns.items():
        if missing := round(frame.height * column.missing / column.rows):
            with_missing = (
                values_of(frame, name).scatter(stream.distinct(frame.height, missing), None).alias(name)
            )
            changed = with_columns(frame, [with_missing])
            if is_scored(fit._scores(changed.filter(with_missing.alias("").is_null())).values).all():
                frame = changed
    return frame
