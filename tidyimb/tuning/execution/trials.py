"""Fitting and scoring one job on one resample."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple, TypeVar

import attrs
import polars as pl

from tidyimb.core.errors import DataError, TidyimbError, every_warning
from tidyimb.core.keys import Run
from tidyimb.core.random import own_stream
from tidyimb.models.predictor import Predictor
from tidyimb.splits.raw import RawRows
from tidyimb.splits.split import Split
from tidyimb.tuning.execution.assessment import Assessment, Score
from tidyimb.tuning.execution.folds import Fold
from tidyimb.tuning.execution.jobs import Candidate, Job, Place
from tidyimb.workflows.cache import StageCache
from tidyimb.workflows.estimator import SharedFit
from tidyimb.workflows.workflow import Workflow

Result = TypeVar("Result")
Status = Literal["done", "failed", "not run", "dropped"]


class Note(NamedTuple):
    location: Literal["fit", "assessment", "extract"]
    type: Literal["error", "warning"]
    note: str


@attrs.frozen(eq=False)
class Trial:
    """One candidate on one resample. It is "dropped" if the search has decided never to run it."""

    status: Status = "not run"
    notes: Sequence[Note] = ()
    score: Score | None = None  # once it is done
    extracted: Any = None
    fit: Predictor | None = None

    @property
    def was_run(self) -> bool:
        return self.status in ("done", "failed")


def run_job(job: Job, fold: Fold, cache: StageCache) -> dict[Place, Trial]:
    """A trial for each of the job's candidates."""
    trials: dict[Place, Trial] = {}
    while left := {place: each for place, each in job.candidates.items() if place not in trials}:
        trials |= _from_one_fit(Job(left), fold, cache)
    return trials


def _from_one_fit(job: Job, fold: Fold, cache: StageCache) -> dict[Place, Trial]:
    """If the largest model fails or warns, smaller ones are left out, since they may not."""
    largest, notes = job.largest, list[Note]()
    cache = cache if largest.scoring.control.share else StageCache(fold.seed)
    run = cache.next_fit(
        has_inner_folds=any(each._may_hold_out_rows for each in largest.estimator._workflows)
    )
    with own_stream(fold.seed):
        assessment = attempt(lambda: _fit_and_predict(job, fold, run), "fit", notes)
    serves_all = assessment is not None and {note.note for note in notes} <= run.warnings
    trials = {}
    for place, candidate in job.candidates.items():
        if serves_all or candidate.size == largest.size:
            with own_stream(fold.seed):  # an `extract` may draw
                trials[place] = (
                    Trial("failed", notes) if assessment is None else _trial(assessment, candidate, [*notes])
                )
    return trials


def _fit_and_predict(job: Job, fold: Fold, run: Run) -> tuple[SharedFit, Assessment]:
    sizes = sorted({candidate.size for candidate in job.candidates.values() if candidate.size})
    training, rows = run(_rows_of, fold.split)
    estimator = job.largest.estimator._map_workflows(partial(_with_tailor_seed, fold.tailor_seed))
    shared = estimator._fit_shared(training, fold.calibration, run, sizes[:-1])
    predictions, name = shared.predict(rows), shared.fit.outcome.name
    if (truth := shared.truth(rows)) is None:
        raise DataError(f"The assessment rows have no outcome {name!r}.")
    return shared, Assessment(
        rows, truth.alias(name), predictions, estimator._workflows[0]._frequency_weights
    )


def _rows_of(split: Split) -> tuple[RawRows, pl.DataFrame]:
    return split._training_rows(), split.assessment()


def _trial(fitted: tuple[SharedFit, Assessment], candidate: Candidate, notes: list[Note]) -> Trial:
    (shared, assessment), scoring = fitted, candidate.scoring
    if (fit := attempt(lambda: shared.finish(candidate.estimator), "fit", notes)) is None:
        return Trial("failed", notes)
    if (
        score := attempt(lambda: assessment.score(shared, fit, candidate.size, scoring), "assessment", notes)
    ) is None:
        return Trial("failed", notes)
    extract = scoring.control.extract
    extracted = None if extract is None else attempt(lambda: extract(fit), "extract", notes)
    return Trial("done", notes, score, extracted, fit if scoring.keeps_fit else None)


def attempt(action: Callable[[], Result], location: Any, notes: list[Note]) -> Result | None:
    result, failure = None, None
    with every_warning() as caught:
        try:
            result = action()
        except Exception as error:  # an engine or a user's function may raise anything
            failure = str(error) if isinstance(error, TidyimbError) else f"{type(error).__name__}: {error}"
    notes += [Note(location, "warning", text) for text in dict.fromkeys(map(str, caught))]
    notes += [] if failure is None else [Note(location, "error", failure)]
    return result


def _with_tailor_seed(seed: int | None, workflow: Workflow) -> Workflow:
    """With the same inner folds for every tailor, their recipes can be shared too."""
    if (tailor := workflow.postprocessor) is None or tailor.seed is not None:
        return workflow
    return attrs.evolve(workflow, postprocessor=attrs.evolve(tailor, seed=seed))
