"""The test rows of a card, with their predictions."""

from typing import Self

import attrs
import polars as pl

from tidyimb.core.errors import DataError, without_warnings
from tidyimb.core.text import format_list, pluralize
from tidyimb.data.frames import require_columns, values_of, with_columns
from tidyimb.data.levels import codes_of
from tidyimb.data.outcome import Classes, count_classes
from tidyimb.data.predictions import PRED, PRED_CLASS
from tidyimb.data.relations import NOT_RELATED, RelatedBy
from tidyimb.data.summaries.columns import MIN_ROWS
from tidyimb.models.fitted import ModelFit
from tidyimb.models.predictor import Predictor
from tidyimb.report.parts.held_out import HeldOutRows, ScoredRows
from tidyimb.stacking.fitted import StackFit
from tidyimb.workflows.fitted import WorkflowFit
from tidyimb.workflows.frequencies import frequency_weights_in
from tidyimb.workflows.summarising import are_training_rows

_ROW_ORDER = ".row_order"


@attrs.frozen(eq=False)
class CardRows:
    """Those that have an outcome and a prediction. A row with a frequency weight is there so many times."""

    raw: pl.DataFrame
    scored: ScoredRows
    class_counts: dict[str, int]  # empty for regression
    held_out: HeldOutRows | None  # None for regression. Without an event, the rarest class stands in
    left_out: int
    related_by: RelatedBy
    lacking: list[str]  # columns that relate the fit's rows, but are not among these

    @classmethod
    def of(cls, fit: Predictor, test: pl.DataFrame, stated: RelatedBy, marked: RelatedBy) -> Self:
        require_columns(test.columns, stated.columns)
        weights = frequency_weights_in(fit, test)
        if fit.predictors and are_training_rows(fit, weights.repeat(test)[0] if weights else test):
            raise DataError("`test` has the training rows. Pass rows that the model has not seen.")
        predicted = fit.augment(test)
        with without_warnings():  # `augment` has given them
            truth = fit._truth(test)
        if truth is None:
            raise DataError(f"A model card needs the outcome {fit.outcome.name!r} in `test`.")
        predicted = with_columns(predicted, [truth.alias(fit.outcome.name)])
        if weights:
            test, positions = weights.repeat(test)
            predicted, truth = predicted[positions], truth.gather(positions)
        is_usable = truth.is_not_null() & predicted[PRED_CLASS if fit.classes else PRED].is_not_null()
        raw, predicted = test.filter(is_usable), predicted.filter(is_usable)
        if raw.height <= 2 * MIN_ROWS:
            raise DataError(
                f"`test` has {pluralize(raw.height, 'row')} with an outcome and a prediction. A model card needs over "
                f"{2 * MIN_ROWS}, or its figures would tell of single rows."
            )

        related_by = stated.or_else(relations_of(fit)).or_else(marked)
        group, time = (name if name in raw.columns else None for name in (related_by.group, related_by.time))
        if related_by.in_row_order and related_by.time is None:
            predicted, time = predicted.with_columns(pl.int_range(pl.len()).alias(_ROW_ORDER)), _ROW_ORDER
        scored, counts, held_out = ScoredRows(predicted, fit.outcome.name, group, time), {}, None
        if isinstance(classes := fit.outcome, Classes):
            counts = _count_classes(classes, values_of(predicted, classes.name))
            if not classes.has_event:
                classes = attrs.evolve(classes, event=min(filter(counts.get, counts), key=counts.__getitem__))
            held_out = HeldOutRows(predicted, classes, group, time)
        lacking = [name for name in related_by.columns if name not in raw]
        return cls(raw, scored, counts, held_out, test.height - raw.height, related_by, lacking)

    @property
    def has_event(self) -> bool:
        return self.held_out is not None and self.held_out.classes.has_event


def relations_of(fit: Predictor) -> RelatedBy:
    """How the fit's training rows were related. A stack's members all share that."""
    if isinstance(fit, StackFit):
        fit = fit._first_member
    if isinstance(fit, ModelFit) and fit.source is not None:
        return fit.source.preprocessor.related_by
    return fit.workflow.related_by if isinstance(fit, WorkflowFit) else NOT_RELATED


def _count_classes(classes: Classes, truth: pl.Series) -> dict[str, int]:
    codes = codes_of(truth, classes.event_first)
    if (codes < 0).any():
        raise DataError(
            f"{classes.name!r} has {format_list(truth.filter(codes < 0).unique(maintain_order=True))} in `test`, "
            f"but the fit's classes are {format_list(classes.levels)}."
        )
    sizes = count_classes(codes, len(classes.levels), None)
    counts = dict(zip(classes.event_first, map(int, sizes), strict=True))
    if max(counts.values()) == len(codes) or (classes.has_event and not counts[classes.event]):
        absent = [level for level, count in counts.items() if not count]
        raise DataError(f"`test` has no {format_list(absent)} that the fit can score. Use more rows.")
    return counts
