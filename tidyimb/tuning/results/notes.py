"""Telling the user, once, what went wrong in a run."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import NamedTuple

from tidyimb.core.errors import DataError, warn
from tidyimb.core.text import format_list, pluralize
from tidyimb.models.spec import read_parameters
from tidyimb.tuning.execution.parameters import CONFIG
from tidyimb.tuning.execution.runner import Runner
from tidyimb.tuning.execution.study import describe_values
from tidyimb.tuning.execution.table import skipped_rows
from tidyimb.tuning.execution.trials import Trial
from tidyimb.tuning.results.tune_results import TuneResults


class AllFitsFailed(DataError):
    """Its message quotes the first failure."""

    failures: Sequence[tuple[str, str]] = ()  # the workflow's id and the error, for every fit


class _Fit(NamedTuple):
    workflow_id: str
    fold: int
    position: int
    trial: Trial


def report_run(results: Mapping[str, TuneResults], runner: Runner) -> None:
    runner.report([each._whole._table for each in results.values()])
    report_notes(results)


def report_notes(results: Mapping[str, TuneResults]) -> None:
    """By workflow id, which is empty for a lone workflow. It is an error only if no fit at all has worked."""
    results = {name: result._whole for name, result in results.items()}
    fits = [
        _Fit(name, fold, position, trial)
        for name, result in results.items()
        for fold, row in enumerate(result._table.trials)
        for position, trial in enumerate(row)
        if trial.was_run
    ]
    failed = [fit for fit in fits if fit.trial.status == "failed"]
    if not (noted := failed or [fit for fit in fits if fit.trial.notes]):
        return
    name, fold, position, trial = noted[0]
    result = results[name]
    values = describe_values(read_parameters(result._table.study.grid.row(position, named=True)))
    place = ", ".join(filter(None, [name, " ".join(result._table.resamples.ids.row(fold)), values]))
    first = f"{place}: {trial.notes[-1 if failed else 0].note}"
    if len(failed) == len(fits):
        error = AllFitsFailed(
            first if len(fits) == 1 else f"All {len(fits):,} fits failed. The first, {first}"
        )
        error.failures = [(fit.workflow_id, fit.trial.notes[-1].note) for fit in failed]
        raise error
    if not failed:
        what = "left a note"
    elif len(results) == result._table.study.grid.height == 1:
        what = "failed, so the means are over the others"
    else:
        what = "failed, and an incomplete candidate cannot win"
    warn(
        f"{len(noted):,} of {pluralize(len(fits), 'fit')} {what}; collect_notes() has them all. "
        f"{_describe_skipping(results)}The first, {first}"
    )


def _describe_skipping(results: Mapping[str, TuneResults]) -> str:
    first, *others = results.values()
    if not all(each._table.resamples.equals(first._table.resamples) for each in others):
        return ""  # they are never ranked
    names = [name or config for name, each in results.items() for config in each._table.study.grid[CONFIG]]
    skipped = skipped_rows([each._table for each in results.values()])
    if not (skipping := dict.fromkeys(compress(names, skipped))):
        return ""
    return f"A candidate that leaves rows unscored which another scores cannot win: see {format_list(skipping)}. "
