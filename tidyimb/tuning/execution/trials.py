"""Fitting and scoring one job on one fold."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Ints
from tidyimb.core.cache import IdentityKey, Shelf, Stages
from tidyimb.core.errors import DataError, TidyimbError, every_warning
from tidyimb.core.random import own_stream
from tidyimb.core.text import format_list
from tidyimb.data.case_weights import WeightColumn
from tidyimb.data.frames import pick
from tidyimb.data.levels import new_levels
from tidyimb.data.outcome import Classes, Outcome
from tidyimb.data.predictions import class_predictions, event_columns, for_classes
from tidyimb.data.training import missing_rows
from tidyimb.metrics.columns import find_columns
from tidyimb.metrics.metric import Metric
from tidyimb.metrics.request import Request
from tidyimb.models.engine import RawPredictions
from tidyimb.postprocess.adjustment import HeldOut
from tidyimb.splits.raw import RawRows
from tidyimb.tuning.execution.folds import Fold
from tidyimb.tuning.execution.jobs import Candidate, Job, Place
from tidyimb.tuning.execution.study import Scoring
from tidyimb.workflows.fitted import WorkflowFit
from tidyimb.workflows.held_out import rows_for_tailor
from tidyimb.workflows.workflow import Workflow

Result = TypeVar("Result")

_NO_ROWS = np.empty(0, np.int64)


class Note(NamedTuple):
    location: Literal["fit", "assessment", "extract"]
    type: Literal["error", "warning"]
    note: str


@attrs.frozen(eq=False)
class Trial:
    """How one candidate did on one fold. If it failed, it has notes alone."""

    notes: Sequence[Note] = ()
    estimates: Sequence[float | None] | None = None  # in the order of the metric set's `members`
    estimators: Sequence[str] = ()
    unscored: Ints = _NO_ROWS  # the positions of the assessment rows that the metrics left out
    threshold: float | None = None
    predictions: pl.DataFrame | None = None  # with the truth
    extracted: Any = None
    fit: WorkflowFit | None = None


def run_job(job: Job, fold: Fold, shelf: Shelf) -> dict[Place, Trial]:
    """A trial for each of the job's candidates."""
    trials: dict[Place, Trial] = {}
    while left := {place: each for place, each in job.candidates.items() if place not in trials}:
        trials |= _from_one_fit(Job(left), fold, shelf)
    return trials


def _from_one_fit(job: Job, fold: Fold, shelf: Shelf) -> dict[Place, Trial]:
    """If the largest model fails or warns, smaller ones are left out, since they may not."""
    largest, notes = job.largest, list[Note]()
    shelf = shelf if largest.scoring.control.share else Shelf(fold.seed)
    stages = shelf.next_fit(has_inner_folds=largest.workflow.learns_from_held_out)
    with own_stream(fold.seed):
        shared = _attempt(lambda: _SharedFit.of(job, fold, stages), "fit", notes)
    serves_all = shared is not None and {note.note for note in notes} <= stages.warnings
    trials = {}
    for place, candidate in job.candidates.items():
        if serves_all or candidate.size == largest.size:
            with own_stream(fold.seed):  # an `extract` may draw
                trials[place] = Trial(notes) if shared is None else shared.trial(candidate, [*notes])
    return trials


def _attempt(action: Callable[[], Result], location: Any, notes: list[Note]) -> Result | None:
    result, failure = None, None
    with every_warning() as heard:
        try:
            result = action()
        except Exception as error:  # an engine or a user's function may raise anything
            failure = str(error) if isinstance(error, TidyimbError) else f"{type(error).__name__}: {error}"
    notes += [Note(location, "warning", text) for text in dict.fromkeys(map(str, heard))]
    notes += [] if failure is None else [Note(location, "error", failure)]
    return result


@attrs.frozen(eq=False)
class _SharedFit:
    """A job's largest model, with what each size of it predicts."""

    fit: WorkflowFit
    rows: pl.DataFrame  # for assessment
    truth: pl.Series
    by_size: dict[int | None, tuple[RawPredictions, HeldOut | None]]
    measured: dict[tuple[IdentityKey, Metric, str], float | None] = attrs.field(factory=dict)

    @classmethod
    def of(cls, job: Job, fold: Fold, stages: Stages) -> "_SharedFit":
        split = fold.split
        sizes = sorted({candidate.size for candidate in job.candidates.values()}, key=lambda size: size or 0)
        raw, rows = stages.once(
            "split", lambda: (RawRows(split.analysis(), split.families, split), split.assessment())
        )
        fit = _seeded(job.largest.workflow, fold).fit_model(raw, stages)
        smaller = [size for size in sizes[:-1] if size]
        held_out = rows_for_tailor(fit, raw, fold.calibration, smaller, stages)
        scores = fit.model.scores_by_size(fit.baked(rows, stages), smaller)
        if (truth := fit.truth(rows, stages)) is None:
            raise DataError(f"The assessment rows have no outcome {fit.outcome.name!r}.")
        by_size = dict(zip(sizes, zip(scores, held_out, strict=True), strict=True))
        return cls(fit, rows, truth.alias(fit.outcome.name), by_size)

    def trial(self, candidate: Candidate, notes: list[Note]) -> Trial:
        workflow, scoring, model = candidate.workflow, candidate.scoring, self.fit.model
        (scores, held_out), extract = self.by_size[candidate.size], scoring.control.extract
        if extract or scoring.keeps_fit:  # nothing else needs the smaller model itself
            model = model.reduced(candidate.size)
        untailored = WorkflowFit(workflow, self.fit.recipe, model)
        fit = _attempt(lambda: untailored.with_tailor(workflow.postprocessor, held_out), "fit", notes)
        if fit is None:
            return Trial(notes)
        trial = _attempt(lambda: self._assessed(fit, scores, scoring), "assessment", notes)
        if trial is None:
            return Trial(notes)
        extracted = None if extract is None else _attempt(lambda: extract(fit), "extract", notes)
        return attrs.evolve(trial, notes=notes, extracted=extracted, fit=fit if scoring.keeps_fit else None)

    def _assessed(self, fit: WorkflowFit, model_scores: RawPredictions, scoring: Scoring) -> Trial:
        scores, outcome, metrics = fit.adjusted(model_scores), scoring.outcome, scoring.metrics
        columns = fit.columns_of(scores, self.rows)
        threshold = fit.threshold
        if isinstance(outcome, Classes) and fit.classes != outcome.levels:
            threshold = threshold if outcome.is_named and fit.event == outcome.event else None
            widened = for_classes(scores.values, fit.classes, outcome.levels)
            columns["class"], columns["prob"] = class_predictions(outcome, widened, threshold), []
        predicted = [column for type, of_type in columns.items() if type != "residuals" for column in of_type]
        weights = fit.workflow.frequency_weights
        needed = [
            *(name for metric in metrics.members for name in metric.by),
            *([weights.column] if weights else []),
        ]
        others = [self.rows.get_column(name) for name in dict.fromkeys(needed) if name != outcome.name]
        frame = pl.DataFrame([*predicted, *event_columns(outcome, len(self.truth)), self.truth, *others])

        try:
            found = find_columns(frame, Request(outcome.name, case_weights=weights), metrics.joint_needs)
        except DataError:
            _refuse_new_classes(self.truth, outcome)
            raise
        plan, scored = metrics.plan(found, [], None, {}), found.read(frame)

        def estimate(metric: Metric, estimator: str) -> float | None:
            if scored is None:
                return None
            key = IdentityKey(model_scores.values), metric, estimator
            # A threshold leaves the probabilities as they were. A missing value comes with a warning to repeat.
            is_reusable = scores.values is model_scores.values and not metric.needs.classes
            if is_reusable and self.measured.get(key) is not None:
                return self.measured[key]
            value = metric.value(metric.view(scored, found, frame), estimator)
            if is_reusable:
                self.measured[key] = value
            return value

        return Trial(
            estimates=[estimate(*pair) for pair in plan],
            estimators=[estimator for _, estimator in plan],
            unscored=_unscored_rows(frame, found.used, weights),
            threshold=threshold,
            predictions=frame if scoring.control.save_pred else None,
        )


def _unscored_rows(frame: pl.DataFrame, used: list[str], weights: WeightColumn | None) -> Ints:
    unscored = missing_rows(pick(frame, dict.fromkeys(used)))
    return np.flatnonzero(unscored if weights is None else unscored & (weights.read(frame) > 0))


def _refuse_new_classes(truth: pl.Series, outcome: Outcome) -> None:
    if isinstance(outcome, Classes) and (unknown := new_levels(truth, outcome.levels)):
        raise DataError(
            f"The rows to assess have the class {format_list(unknown)} of {outcome.name!r}, but no training rows reach "
            "the model with it. A recipe filters only training rows, so drop the class before splitting the data."
        ) from None


def _seeded(candidate: Workflow, fold: Fold) -> Workflow:
    """With the same inner folds for every tailor, their recipes can be shared too."""
    if (tailor := candidate.postprocessor) is None or tailor.seed is not None:
        return candidate
    return attrs.evolve(candidate, postprocessor=attrs.evolve(tailor, seed=fold.tailor_seed))
