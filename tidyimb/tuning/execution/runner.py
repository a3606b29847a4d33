"""Running a search so that it loses nothing to Ctrl-C, to its time limit, or to the end of its process."""

import math
import sys
import time
import traceback
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from typing import Literal

from tidyimb.core.errors import warn
from tidyimb.core.random import for_current_generator, has_drawn_without_seed, own_stream, stream_for
from tidyimb.core.text import pluralize
from tidyimb.models.spec import read_parameters
from tidyimb.tuning.execution.checkpoint import Checkpoint, Task, describe_run
from tidyimb.tuning.execution.cluster import Shipment
from tidyimb.tuning.execution.control import Control
from tidyimb.tuning.execution.digest import digest
from tidyimb.tuning.execution.folds import Fold
from tidyimb.tuning.execution.jobs import Place
from tidyimb.tuning.execution.run import due_trials, refuse_time_limit, run_due, with_trials
from tidyimb.tuning.execution.table import TrialTable
from tidyimb.tuning.execution.workers import FinishedJob, Pace

# The modules that a call passes through on its way from the user to a search.
_ON_THE_WAY = (
    *(
        f"tidyimb.tuning.{name}"
        for name in ("search", "sets", "verbs", "execution.control", "execution.runner")
    ),
    "tidyimb.core.checks",
    "tidyimb.port.runtime",
)


class Runner:
    """Runs the trials of one search, in as many batches as it asks for. Once `stopped`, it fits nothing more."""

    def __init__(self, checkpoint: Checkpoint | None = None, *, may_stop: bool = True) -> None:
        self.stopped: Literal["Ctrl-C", "the time limit"] | None = None
        self.shipment = Shipment()
        self._checkpoint, self._may_stop = checkpoint, may_stop
        self._deadline, self._has_fitted = math.inf, False

    def start_clock(self, minutes: float | None) -> None:
        self._deadline = time.monotonic() + 60 * (minutes or math.inf)

    @property
    def is_late(self) -> bool:
        """Never while it is still catching up with its checkpoint, so that every run gets further than the last."""
        return time.monotonic() > self._deadline and (self._has_fitted or self._checkpoint is None)

    @contextmanager
    def clock_ignored(self) -> Iterator[None]:
        """For work that is of no use unless it is finished."""
        deadline, self._deadline = self._deadline, math.inf
        try:
            yield
        finally:
            self._deadline = deadline

    @contextmanager
    def until_interrupted(self) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt:
            if not self._may_stop:
                raise
            self.stopped = "Ctrl-C"

    def run(
        self,
        tables: Sequence[TrialTable],
        folds: Sequence[Fold],
        names: Sequence[str] = (),
        control: Control | None = None,
        *,
        resamples: Sequence[Collection[int]] | None = None,
        scope: str = "",
    ) -> list[TrialTable]:
        """Like `run_trials`, but some trials may be left as they were.

        Args:
            resamples: For each table, the positions of those to run. By default all.
            scope: Tells these tables from others of the same search, in the checkpoint.
        """
        checkpoint, is_timed = self._checkpoint, self._deadline < math.inf
        if is_timed and not self._may_stop:
            refuse_time_limit()
        finished: list[FinishedJob] = []
        key_of = _trial_keys(tables, folds, names, scope)
        with self.until_interrupted():
            due = [] if self.stopped else due_trials(tables, resamples)
            if checkpoint and due:
                checkpoint.check_writable()
                for fold, place in due:
                    if trial := checkpoint.get(key_of(fold, place)):
                        finished.append(FinishedJob(fold, {place: trial}))
                due = due_trials(with_trials(tables, finished), resamples)
            left = len(due)

            def keep(job: FinishedJob) -> bool:
                nonlocal left
                finished.append(job)
                if checkpoint:
                    checkpoint.add([(key_of(job.fold, place), trial) for place, trial in job.trials.items()])
                self._has_fitted, left = True, left - len(job.trials)
                return not (left and is_timed and self.is_late)

            if due and not (is_timed and self.is_late and self._has_fitted):
                pace: Pace = "in order" if is_timed else "steady" if checkpoint else "fastest"
                run_due(tables, folds, due, keep, names, control, self.shipment, pace)
            if left:
                self.stopped = "the time limit"
        return with_trials(tables, finished)

    def report(self, tables: Collection[TrialTable]) -> None:
        """Warn if the search was stopped. Ctrl-C before any fit has worked is an ordinary interruption."""
        if self.stopped is None:
            return
        done = sum(table.count("done") for table in tables)
        if self.stopped == "Ctrl-C" and not done:
            raise KeyboardInterrupt
        self.warn_of_stop(self.stopped, pluralize(done, "finished fit"))

    def warn_of_stop(self, cause: str, finished: str) -> None:
        remedy = (
            "Run it again to go on." if self._checkpoint else "With a `checkpoint`, a run can go on later."
        )
        warn(f"Stopped by {cause}, so the results hold only {finished}. {remedy}")


def _trial_keys(
    tables: Sequence[TrialTable], folds: Sequence[Fold], names: Sequence[str], scope: str
) -> Callable[[int, Place], str]:
    """Names for trials in a checkpoint. A candidate goes by its values, so a longer search finds those of a shorter."""

    @cache
    def of_candidate(place: Place) -> str:
        study = tables[place.study].study
        values = sorted(read_parameters(study.grid.row(place.position, named=True)).items())
        kept = study.scoring.control.save_pred, study.scoring.control.extract is None
        return digest((scope, "".join(names[place.study : place.study + 1]), values, kept))

    @cache
    def of_fold(fold: int) -> str:
        return digest((fold, folds[fold].seed, folds[fold].tailor_seed))

    return lambda fold, place: of_candidate(place) + of_fold(fold)


@contextmanager
def searching(tasks: Mapping[str, Task], seed: int | None) -> Iterator[Runner]:
    """A search's runner and its random stream. The first task's control has the checkpoint and the time limit."""
    control, checkpoint = next(iter(tasks.values())).control, None
    is_unrepeatable = has_drawn_without_seed()
    with ExitStack() as stack:
        stack.enter_context(own_stream(seed))
        if control.checkpoint is not None:
            checkpoint = Checkpoint(control.checkpoint, describe_run(tasks, seed))
            if checkpoint.is_new and is_unrepeatable:
                warn(
                    "Random numbers have been drawn without set_seed(). If the resamples or a sampler used them, a "
                    "new process will draw others, and cannot go on from the checkpoint. Call set_seed() first."
                )
            if digest(checkpoint.stream) != digest(stream_for(None).snapshot()):
                stack.enter_context(own_stream(for_current_generator(0)))
                stream_for(None).restore(checkpoint.stream)
        runner = Runner(checkpoint, may_stop=_is_called_by_user())
        runner.start_clock(control.time_limit)
        stack.enter_context(closing(runner.shipment))
        yield runner


def _is_called_by_user() -> bool:
    """Only a person can judge a partial result. A comparison, a report or a fit would take it for the whole."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(sys._getframe()))
    return all(name.startswith(_ON_THE_WAY) for name in modules if name.startswith("tidyimb."))
