"""Spreading jobs over threads, processes or a cluster."""

import math
import pickle
import threading
import time
import warnings
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from importlib import import_module
from itertools import islice, zip_longest
from typing import Any, Literal, NamedTuple

import attrs

from tidyimb.core.errors import ArgumentError
from tidyimb.core.memory import available_memory
from tidyimb.core.threads import one_blas_thread, sharing_cores, thread_count
from tidyimb.tuning.execution.cluster import Shipment, received_folds
from tidyimb.tuning.execution.folds import Fold
from tidyimb.tuning.execution.jobs import Job, Place
from tidyimb.tuning.execution.trials import Trial, run_job
from tidyimb.workflows.cache import StageCache

_FEW_CELLS = 100_000  # up to here, NumPy's engines spend their time in Python, where threads only queue
_MANY_CELLS = 2_000_000
_BATCHES_PER_PROCESS = 3  # so that none is left to work alone for long
_STEADY_BATCHES_PER_PROCESS = 30
_SECONDS_TO_STOP = 2
_BYTES_PER_CELL = 64  # a fit with an oversampler holds about eight copies, as floats
_LITTLE_MEMORY = 100_000_000
_importing = threading.Lock()

# At some cost in shared work, "steady" hands in results often, and "in order" also takes one fold after another.
Pace = Literal["fastest", "steady", "in order"]


class FinishedJob(NamedTuple):
    fold: int
    trials: dict[Place, Trial]


@attrs.frozen(eq=False)
class _Batch:
    """Jobs on one fold, for one worker."""

    number: int
    fold: Fold
    cache: StageCache
    jobs: Sequence[Job]

    def run(self, threads: int, stop: threading.Event | None = None) -> list[FinishedJob]:
        with sharing_cores(threads, stop), one_blas_thread():
            return [FinishedJob(self.number, run_job(job, self.fold, self.cache)) for job in self.jobs]


def run_jobs(
    jobs: Sequence[Sequence[Job]], folds: Sequence[Fold], workers: int | None, shipment: Shipment, pace: Pace
) -> Generator[FinishedJob, None, None]:
    """Each fold's jobs, in any order."""
    backend, offered = _joblib_settings(folds[0])
    work = _Work(jobs, folds, min(int(workers or offered), sum(map(len, jobs))), pace)
    kind = type(backend).__name__
    if workers == 1 or folds[0].seed is None:  # without a seed, it draws from this thread's stream
        return work.here()
    if kind == "DaskDistributedBackend":
        return work.on_dask(backend, shipment)
    if work.workers <= 1 or (backend is None and not workers and not work.suits_threads):
        return work.here()
    if backend is None or kind == "ThreadingBackend":
        return work.in_threads()
    return work.in_processes(is_local=kind == "LokyBackend")


def _fitting_in_memory(workers: int, fold: Fold) -> int:
    """Fewer, if their copies of the rows might not fit."""
    each = _BYTES_PER_CELL * math.prod(fold.split.data.shape)
    if workers * each <= _LITTLE_MEMORY:
        return workers
    return max(min(workers, available_memory() // each), 1)


def _joblib_settings(fold: Fold) -> tuple[Any, int]:
    """The backend, if the user has chosen one with `parallel_config`, and the number of workers."""
    from joblib.parallel import get_active_backend

    backend, n_jobs = get_active_backend(prefer="processes")
    is_chosen = type(get_active_backend(prefer="threads")[0]) is type(backend)
    if type(backend).__name__ == "MultiprocessingBackend":
        raise ArgumentError(
            'joblib\'s "multiprocessing" backend forks, and Polars hangs after a fork. Use "loky".'
        )
    if not is_chosen and not n_jobs:
        return None, _fitting_in_memory(thread_count(), fold)
    workers = backend.effective_n_jobs(n_jobs or -1)
    return backend if is_chosen else None, max(workers, 1)


@attrs.frozen(eq=False)
class _Work:
    jobs: Sequence[Sequence[Job]]  # by fold
    folds: Sequence[Fold]
    workers: int
    pace: Pace

    @property
    def threads(self) -> int:
        """For each worker's engine."""
        return max(thread_count() // self.workers, 1)

    @property
    def imports(self) -> set[str]:
        return {module for job in max(self.jobs, key=len) for module in job.imports}

    @property
    def suits_threads(self) -> bool:
        is_large = math.prod(self.folds[0].split.data.shape) > _FEW_CELLS
        engines = (engine for job in max(self.jobs, key=len) for engine in job.engines)
        return any(engine.releases_gil or (engine.library == "NumPy" and is_large) for engine in engines)

    def here(self) -> Generator[FinishedJob, None, None]:
        for batch in self._single_jobs(folds_at_once=1):
            yield from batch.run(thread_count())

    def in_threads(self) -> Generator[FinishedJob, None, None]:
        from joblib import Parallel, delayed

        _load(self.imports)
        threads, stop, idle = self.threads, threading.Event(), threading.Semaphore(self.workers)

        def run(batch: _Batch) -> list[FinishedJob]:
            with idle:
                return batch.run(threads, stop)

        # On one fold, the workers share its rows and the recipe's copies of them.
        is_large = math.prod(self.folds[0].split.data.shape) >= _MANY_CELLS
        folds_at_once = 1 if is_large or self.pace == "in order" else self.workers
        parallel = Parallel(self.workers, "threading", "generator_unordered", batch_size=1)
        results = parallel(map(delayed(run), self._single_jobs(folds_at_once)))
        try:
            for finished in results:
                yield from finished
        finally:
            # After Ctrl-C, or Python might exit while a thread is inside a library.
            stop.set()
            deadline = time.monotonic() + _SECONDS_TO_STOP
            for _ in range(self.workers):
                idle.acquire(timeout=max(deadline - time.monotonic(), 0))
            idle.release(self.workers)  # a thread that had already taken a job must get to see `stop`
            results.close()

    def in_processes(self, *, is_local: bool) -> Generator[FinishedJob, None, None]:
        from joblib import Parallel, delayed

        parallel = Parallel(self.workers, return_as="generator_unordered", batch_size=1)
        threads = self.threads if is_local else 1
        # loky takes a large import for a leak, and replaces the worker. The run restores the filters.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        with closing(parallel(delayed(batch.run)(threads) for batch in self._batches())) as results:
            for finished in results:
                yield from finished

    def on_dask(self, backend: Any, shipment: Shipment) -> Generator[FinishedJob, None, None]:
        """Through the backend's own client. joblib would wait for ever for a task that Dask has given up on."""
        client, batches, modules = backend.client, self._batches(), self.imports
        wait, pack = import_module("distributed").wait, import_module("cloudpickle").dumps
        options = {"pure": False, **backend.submit_kwargs}
        running: set[Any] = set()
        name = shipment.send(client, self.folds)
        try:
            with backend.retrieval_context():
                while True:
                    # Only a few at a time, so that they run in order.
                    for batch in islice(batches, 2 * self.workers - len(running)):
                        running.add(
                            client.submit(
                                _run_packed, name, batch.number, pack(batch.jobs), modules, **options
                            )
                        )
                    if not running:
                        return
                    for future in wait(running, return_when="FIRST_COMPLETED").done:
                        yield from future.result()
                        running.remove(future)
        finally:
            client.cancel(list(running))

    def _batches(self) -> Iterator[_Batch]:
        """Processes share no stages, so each gets as much of a fold as it can."""
        each = _BATCHES_PER_PROCESS if self.pace == "fastest" else _STEADY_BATCHES_PER_PROCESS
        size = math.ceil(sum(map(len, self.jobs)) / (each * self.workers))
        for number, (fold, jobs) in enumerate(zip(self.folds, self.jobs, strict=True)):
            parts = math.ceil(len(jobs) / size)
            for part in range(parts):
                its_jobs = jobs[part * len(jobs) // parts : (part + 1) * len(jobs) // parts]
                yield _Batch(number, fold, StageCache(fold.seed), its_jobs)

    def _single_jobs(self, folds_at_once: int) -> Iterator[_Batch]:
        """Folds take turns, so that one thread seldom waits for a stage that another is working on."""
        with_jobs = [number for number, jobs in enumerate(self.jobs) if jobs]
        for first in range(0, len(with_jobs), folds_at_once):
            numbers = with_jobs[first : first + folds_at_once]
            for turn in zip_longest(*map(self._jobs_of, numbers)):
                yield from filter(None, turn)

    def _jobs_of(self, number: int) -> Iterator[_Batch]:
        cache = StageCache(self.folds[number].seed)
        return (_Batch(number, self.folds[number], cache, [job]) for job in self.jobs[number])


def _run_packed(shipment: str, number: int, packed: bytes, modules: Iterable[str]) -> list[FinishedJob]:
    """Unpickling imports libraries, and Dask would do it in one thread while a fit imports them in another."""
    _load(modules)
    with _importing:
        fold, jobs = received_folds(shipment)[number], pickle.loads(packed)
    return _Batch(number, fold, StageCache(fold.seed), jobs).run(threads=1)


def _load(modules: Iterable[str]) -> None:
    """Two threads that import parts of one library at once can each find the other's half done."""
    with _importing:
        for module in sorted(modules):
            import_module(module)
