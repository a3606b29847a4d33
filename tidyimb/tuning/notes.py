"""Telling the user, once, what went wrong in a run."""

from collections.abc import Mapping

from tidyimb.core.errors import DataError, warn
from tidyimb.core.text import counted
from tidyimb.models.spec import read_parameters
from tidyimb.tuning.results import TuneResults
from tidyimb.tuning.study import describe_values


def report_notes(results: Mapping[str, TuneResults]) -> None:
    """By workflow id, which is empty for a lone workflow. It is an error only if no fit at all has worked."""
    trials = [
        (name, fold, position, trial)
        for name, result in results.items()
        for fold, row in enumerate(result.trials)
        for position, trial in enumerate(row)
    ]
    failed = [each for each in trials if each[-1].estimates is None]
    if not (noted := failed or [each for each in trials if each[-1].notes]):
        return
    name, fold, position, trial = noted[0]
    result = results[name]
    values = describe_values(read_parameters(result.study.grid.row(position, named=True)))
    place = ", ".join(filter(None, [name, " ".join(result.resamples.ids.row(fold)), values]))
    first = f"{place}: {trial.notes[-1 if failed else 0].note}"
    if len(failed) == len(trials):
        raise DataError(first if len(trials) == 1 else f"All {len(trials):,} fits failed. The first, {first}")
    what = "failed, and an incomplete candidate cannot win" if failed else "left a note"
    warn(
        f"{len(noted):,} of {counted(len(trials), 'fit')} {what}; collect_notes() has them all. The first, {first}"
    )
