"""A file of a run's finished trials, from which the run can go on.

After a first line that marks it, each line is a checksum and a JSON record: the run's description, or a trial. The file
only ever grows, and a line that fails its checksum is passed over, so a run may be killed at any moment.
"""

import json
import os
import sys
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

import tidyimb
from tidyimb.core.errors import ArgumentError
from tidyimb.core.random import stream_for
from tidyimb.core.random.stream import Snapshot
from tidyimb.metrics.metric import as_metric_set
from tidyimb.splits.nested import NestedResamples
from tidyimb.splits.resamples import Resamples
from tidyimb.tuning.execution.control import Control
from tidyimb.tuning.execution.digest import digest
from tidyimb.tuning.execution.jobs import estimator_parts
from tidyimb.tuning.execution.records import from_record, to_record, trial_from_record, trial_to_record
from tidyimb.tuning.execution.study import Metrics
from tidyimb.tuning.execution.trials import Trial
from tidyimb.workflows.estimator import Estimator

_FIRST_LINE = b"tidyimb checkpoint 1\n"
_SEED_HINT = " A script without set_seed() draws {} anew each time."
_CODE_HINT = " Your own functions count by their code and by the variables that they read."
_HINTS = {
    "other resamples": _SEED_HINT.format("them"),
    "another workflow": _SEED_HINT.format("a sampler's seed") + _CODE_HINT,
    "other metrics": _CODE_HINT,
}


class Task(NamedTuple):
    """What a search was asked to do with one workflow, apart from which candidates to try."""

    workflow: Estimator
    resamples: Resamples | NestedResamples
    metrics: Metrics
    control: Control


def describe_run(tasks: Mapping[str, Task], seed: int | None) -> dict[str, str]:
    """A digest of everything that decides a trial's result, each under the words for a run that differs in it."""
    each = tasks.values()
    resamples = dict.fromkeys(task.resamples for task in each)
    parts = {
        "another version of tidyimb, Polars or Python": (
            tidyimb.__version__,
            pl.__version__,
            sys.version_info[:2],
        ),
        "other data": [(r.outer if isinstance(r, NestedResamples) else r).data for r in resamples],
        "other resamples": [list(_splits_of(r)) for r in resamples],
        "another workflow": [
            (id, estimator_parts(task.workflow), task.control.event_level) for id, task in tasks.items()
        ],
        "other metrics": [None if task.metrics is None else as_metric_set(task.metrics) for task in each],
        "another `save_pred` or `extract`": [(task.control.save_pred, task.control.extract) for task in each],
        "another `seed`": None if seed is None else int(seed),
    }
    return {difference: digest(part) for difference, part in parts.items()}


def _splits_of(resamples: Resamples | NestedResamples) -> Iterator[str]:
    if isinstance(resamples, NestedResamples):
        yield from _splits_of(resamples.outer)
        for inner in resamples.inner_resamples:
            yield from _splits_of(inner)
    else:
        yield from (digest((s.analysis_rows, s.assessment_rows, s._related_by)) for s in resamples)


class Checkpoint:
    """Opening it refuses the file of any other run, and changes nothing."""

    def __init__(self, path: str | os.PathLike[str], run: Mapping[str, str]) -> None:
        self._path, self._run = Path(path).expanduser().absolute(), run
        self.stream = stream_for(None).snapshot()  # the random state in which the run first began
        self.is_new = True
        self._trials: dict[str, Any] = {}
        for record in self._records():
            if "run" in record and self.is_new:
                self._refuse_other_run(record["run"])
                self.stream, self.is_new = Snapshot(*from_record(record["stream"])), False
            self._trials |= record.get("trials", {})
        self._start = {"run": run, "stream": to_record(list(self.stream))}
        # Part of every key, so that even two runs that begin one file at once cannot mix their trials.
        self._prefix = digest(dict(run))

    def check_writable(self) -> None:
        """Before the first fit, rather than after it."""
        self._append(b"")

    def get(self, key: str) -> Trial | None:
        record = self._trials.get(self._prefix + key)
        return None if record is None else trial_from_record(record)

    def add(self, trials: Sequence[tuple[str, Trial]]) -> None:
        """A failure is not kept, since its cause, such as a lack of memory, may have passed by the next run."""
        if done := {self._prefix + key: trial_to_record(trial) for key, trial in trials if trial.score}:
            self._append((_line(self._start) if self.is_new else b"") + _line({"trials": done}))
            self.is_new = False

    def _records(self) -> Iterator[dict[str, Any]]:
        with self._as_argument_error():
            if not self._path.exists():
                return
            if not self._path.is_file():
                raise ArgumentError(f"`checkpoint` must name a file, but {str(self._path)!r} is not one.")
            with self._path.open("rb") as file:
                if not _FIRST_LINE.startswith(file.read(len(_FIRST_LINE))):
                    raise ArgumentError(
                        f"{str(self._path)!r} is not a checkpoint, and was left as it is. Name another file."
                    )
                for line in file:
                    checksum, _, text = line.rstrip().partition(b" ")
                    if text and checksum == _checksum(text):
                        yield json.loads(text)

    def _refuse_other_run(self, earlier: Mapping[str, str]) -> None:
        for difference in (name for name, value in self._run.items() if earlier.get(name) != value):
            raise ArgumentError(
                f"The checkpoint {str(self._path)!r} is of a run with {difference}, and was left as it is. "
                f"Name another file, or delete that one to start again.{_HINTS.get(difference, '')}"
            )

    def _append(self, lines: bytes) -> None:
        with self._as_argument_error(), self._path.open("ab") as file:
            file.write(_FIRST_LINE[file.tell() :] + lines)

    @contextmanager
    def _as_argument_error(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ArgumentError(
                f"Cannot use the checkpoint {str(self._path)!r}: {error.strerror}."
            ) from error


def _line(record: Mapping[str, Any]) -> bytes:
    """The line break comes first, so that it ends any line that a killed run left half written."""
    text = json.dumps(record, separators=(",", ":")).encode()
    return b"\n" + _checksum(text) + b" " + text


def _checksum(text: bytes) -> bytes:
    return b"%08x" % zlib.crc32(text)
