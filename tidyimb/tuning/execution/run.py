"""Running the trials that a search has asked for."""

from collections.abc import Callable, Collection, Sequence
from contextlib import closing
from typing import NoReturn

import attrs

from tidyimb.core.checks import check_type
from tidyimb.core.errors import ArgumentError, every_warning
from tidyimb.core.threads import one_blas_thread
from tidyimb.splits.nested import NestedResamples
from tidyimb.splits.resamples import Resamples
from tidyimb.splits.split import Split
from tidyimb.tuning.execution.cluster import Shipment
from tidyimb.tuning.execution.control import Control
from tidyimb.tuning.execution.folds import Fold
from tidyimb.tuning.execution.jobs import Job, Place, plan_jobs
from tidyimb.tuning.execution.parameters import CONFIG
from tidyimb.tuning.execution.progress import progress
from tidyimb.tuning.execution.table import TrialTable
from tidyimb.tuning.execution.workers import FinishedJob, Pace, run_jobs


def read_resamples(resamples: object) -> Resamples:
    if isinstance(resamples, Split):
        raise ArgumentError(
            "`resamples` is one split. Use vfold_cv() on its training rows, or last_fit() on it."
        )
    if isinstance(resamples, NestedResamples):
        raise ArgumentError("Nested resamples are for tune_nested(). Their outer ones are in `.outer`.")
    if hasattr(resamples, "get_n_splits") and not isinstance(resamples, Resamples):
        raise ArgumentError("A scikit-learn splitter has no rows. Pass sklearn_resamples(data, splitter).")
    check_type("resamples", resamples, Resamples, "made by a function such as vfold_cv()")
    assert isinstance(resamples, Resamples)
    return resamples


def run_trials(
    tables: Sequence[TrialTable],
    folds: Sequence[Fold],
    names: Sequence[str] = (),
    control: Control | None = None,
) -> list[TrialTable]:
    """Run every trial that has not been run, as one batch of work. `names` are the tables', for `verbose`.

    `control` says how to use the machine, and is by default the first table's. It runs them all or raises: a search
    that can do with fewer uses a `Runner`.
    """
    control = control or tables[0].study.scoring.control
    if control.checkpoint is not None:
        raise ArgumentError("Only a search, such as fit_resamples() or tune_grid(), takes a `checkpoint`.")
    if control.time_limit is not None and len(folds) > 1:
        refuse_time_limit()
    finished: list[FinishedJob] = []

    def keep(job: FinishedJob) -> bool:
        finished.append(job)
        return True

    with closing(Shipment()) as shipment:
        run_due(tables, folds, due_trials(tables), keep, names, control, shipment, "fastest")
    return with_trials(tables, finished)


def refuse_time_limit() -> NoReturn:
    raise ArgumentError("This run needs every one of its fits, so leave `time_limit` out of the control.")


def due_trials(
    tables: Sequence[TrialTable], resamples: Sequence[Collection[int]] | None = None
) -> list[tuple[int, Place]]:
    """The resample and the place of each trial that has not been run, on all resamples or on each table's own."""
    return [
        (fold, Place(number, position))
        for number, table in enumerate(tables)
        for fold in (range(len(table.trials)) if resamples is None else resamples[number])
        for position, trial in enumerate(table.trials[fold])
        if trial.status == "not run"
    ]


def run_due(
    tables: Sequence[TrialTable],
    folds: Sequence[Fold],
    due: Sequence[tuple[int, Place]],
    keep: Callable[[FinishedJob], bool],
    names: Sequence[str],
    control: Control | None,
    shipment: Shipment,
    pace: Pace,
) -> None:
    """Hand each job to `keep` as it finishes, for as long as that answers True."""
    if not due:
        return
    studies, is_due = [table.study for table in tables], set(due)
    control = control or studies[0].scoring.control
    jobs = plan_jobs(studies, sorted({place for _, place in due}), folds[0].split.data.height)
    by_fold = [
        [
            Job(left)
            for job in jobs
            if (left := {place: each for place, each in job.candidates.items() if (fold, place) in is_due})
        ]
        for fold in range(len(folds))
    ]
    # The first two are held throughout, or each job would set and restore them.
    with (
        every_warning(),
        one_blas_thread(),
        closing(run_jobs(by_fold, folds, control.workers, shipment, pace)) as finished,
        progress(sum(map(len, by_fold)), "fit", control) as advance,
    ):
        for job in finished:
            goes_on = keep(job)
            (study, position), *others = sorted(job.trials)
            first = " ".join([*names[study : study + 1], studies[study].grid[CONFIG][position]]).lstrip()
            advance(f"resample {job.fold + 1}: {first}" + f" and {len(others):,} more" * bool(others))
            if not goes_on:
                return


def with_trials(tables: Sequence[TrialTable], finished: Sequence[FinishedJob]) -> list[TrialTable]:
    trials = [list(map(list, table.trials)) for table in tables]
    for fold, done in finished:
        for (study, position), trial in done.items():
            trials[study][fold][position] = trial
    return [attrs.evolve(table, trials=its) for table, its in zip(tables, trials, strict=True)]
