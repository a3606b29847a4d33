"""The one way in which studies are run, whichever function asked."""

from collections.abc import Sequence
from contextlib import closing

from tidyimb.core.checks import check_type
from tidyimb.core.errors import ArgumentError, every_warning
from tidyimb.core.threads import one_blas_thread
from tidyimb.splits.resamples import Resamples
from tidyimb.splits.split import Split
from tidyimb.tuning.execution.folds import Fold
from tidyimb.tuning.execution.jobs import Job, plan_jobs
from tidyimb.tuning.execution.parameters import CONFIG
from tidyimb.tuning.execution.progress import progress
from tidyimb.tuning.execution.study import Study
from tidyimb.tuning.execution.trials import Trial
from tidyimb.tuning.execution.workers import run_jobs

MAX_TRIALS = 1_000_000

Trials = list[list[Trial]]  # by fold, then by candidate


def read_resamples(resamples: object) -> Resamples:
    if isinstance(resamples, Split):
        raise ArgumentError(
            "`resamples` is one split. Use vfold_cv() on its training rows, or last_fit() on it."
        )
    check_type("resamples", resamples, Resamples, "made by a function such as vfold_cv()")
    assert isinstance(resamples, Resamples)
    return resamples


def check_trials(candidates: int, folds: int) -> None:
    if candidates * folds > MAX_TRIALS:
        raise ArgumentError(
            f"{candidates:,} candidates on {folds:,} resamples are over the limit of {MAX_TRIALS:,} fits. "
            "Use a smaller grid, or tune_bayes()."
        )


def run_studies(studies: Sequence[Study], folds: Sequence[Fold], names: Sequence[str] = ()) -> list[Trials]:
    """The first study's control says how to use the machine. `names` are for `verbose`."""
    jobs, control = plan_jobs(studies, folds[0].split.data.height), studies[0].scoring.control
    found = [[[Trial()] * len(study.candidates) for _ in folds] for study in studies]
    # The first two are held throughout, or each job would set and restore them.
    with (
        every_warning(),
        one_blas_thread(),
        closing(run_jobs(jobs, folds, control.workers)) as results,
        progress(len(jobs) * len(folds), "fit", control) as advance,
    ):
        for fold, job, trials in results:
            for (study, position), trial in trials.items():
                found[study][fold][position] = trial
            advance(f"resample {fold + 1}: {_describe(jobs[job], studies, names)}")
    return found


def _describe(job: Job, studies: Sequence[Study], names: Sequence[str]) -> str:
    (study, position), *others = job.candidates
    first = " ".join([*names[study : study + 1], studies[study].grid[CONFIG][position]])
    return f"{first} and {len(others):,} more" if others else first
