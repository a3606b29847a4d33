"""Running the trials that a search has asked for."""

from collections.abc import Sequence
from contextlib import closing

import attrs

from tidyimb.core.checks import check_type
from tidyimb.core.errors import ArgumentError, every_warning
from tidyimb.core.threads import one_blas_thread
from tidyimb.splits.nested import NestedResamples
from tidyimb.splits.resamples import Resamples
from tidyimb.splits.split import Split
from tidyimb.tuning.execution.control import Control
from tidyimb.tuning.execution.folds import Fold
from tidyimb.tuning.execution.jobs import Job, Place, plan_jobs
from tidyimb.tuning.execution.parameters import CONFIG
from tidyimb.tuning.execution.progress import progress
from tidyimb.tuning.execution.table import TrialTable
from tidyimb.tuning.execution.workers import run_jobs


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

    `control` says how to use the machine, and is by default the first table's.
    """
    studies, trials = [table.study for table in tables], [list(map(list, table.trials)) for table in tables]
    control = control or studies[0].scoring.control

    def is_due(place: Place, fold: int) -> bool:
        return trials[place.study][fold][place.position].status == "not run"

    places = [
        Place(number, position)
        for number, study in enumerate(studies)
        for position in range(study.grid.height)
    ]
    due = [place for place in places if any(is_due(place, fold) for fold in range(len(folds)))]
    jobs = plan_jobs(studies, due, folds[0].split.data.height)
    by_fold = [
        [Job(left) for job in jobs if (left := {p: c for p, c in job.candidates.items() if is_due(p, fold)})]
        for fold in range(len(folds))
    ]
    # The first two are held throughout, or each job would set and restore them.
    with (
        every_warning(),
        one_blas_thread(),
        closing(run_jobs(by_fold, folds, control.workers)) as finished,
        progress(sum(map(len, by_fold)), "fit", control) as advance,
    ):
        for fold, done in finished:
            for (study, position), trial in done.items():
                trials[study][fold][position] = trial
            (study, position), *others = sorted(done)
            first = " ".join([*names[study : study + 1], studies[study].grid[CONFIG][position]])
            advance(f"resample {fold + 1}: {first}" + f" and {len(others):,} more" * bool(others))
    return [attrs.evolve(table, trials=its) for table, its in zip(tables, trials, strict=True)]
