"""Spreading jobs over threads, processes or a cluster."""

import math
import pickle
import threading
import time
import warnings
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from importlib import import_module
from itertools import islice, product
from typing import Any, NamedTuple

import attrs

from tidyimb.core.cache import Shelf
from tidyimb.core.errors import ArgumentError
from tidyimb.core.threads import one_blas_thread, sharing_cores, thread_count
from tidyimb.tuning.execution.folds import Fold
from tidyimb.tuning.execution.jobs import Job, Place
from tidyimb.tuning.execution.trials import Trial, run_job

_FEW_CELLS = 100_000  # up to here, NumPy's engines spend their time in Python, where threads only queue
_SECONDS_WORTH_PROCESSES = 8  # starting them takes about two
_BATCHES_PER_PROCESS = 3  # so that none is left to work alone for long
_SECONDS_FOR_IMPORTS = 2
_SECONDS_TO_STOP = 2
_MODULES = {
    "NumPy": ("scipy.interpolate", "scipy.optimize", "scipy.spatial"),
    "scikit-learn": ("sklearn.ensemble", "sklearn.cluster"),
    "xgboost": ("xgboost",),
    "torch": ("torch",),
}
_importing = threading.Lock()


class Done(NamedTuple):
    fold: int
    job: int
    trials: dict[Place, Trial]


@attrs.frozen(eq=False)
class _Batch:
    """Jobs on one fold, for one worker."""

    number: int
    fold: Fold
    shelf: Shelf
    jobs: dict[int, Job]

    def run(self, threads: int, stop: threading.Event | None = None) -> list[Done]:
        with sharing_cores(threads, stop), one_blas_thread():
            return [Done(self.number, n, run_job(job, self.fold, self.shelf)) for n, job in self.jobs.items()]


def run_jobs(jobs: Sequence[Job], folds: Sequence[Fold], workers: int | None) -> Generator[Done, None, None]:
    """Every job on every fold, in any order."""
    backend, offered = _joblib_settings()
    run = _Run(jobs, folds, min(int(workers or offered), len(jobs) * len(folds)))
    kind = type(backend).__name__
    if workers == 1 or folds[0].seed is None:  # without a seed, it draws from this thread's stream
        return run.here(may_move=False)
    if kind == "DaskDistributedBackend":
        return run.on_dask(backend)
    if run.workers == 1:
        return run.here(may_move=False)
    if backend is None:
        return run.in_threads() if any(map(run.suits_threads, jobs)) else run.here(may_move=True)
    return (
        run.in_threads() if kind == "ThreadingBackend" else run.in_processes(is_local=kind == "LokyBackend")
    )


def _joblib_settings() -> tuple[Any, int]:
    """The backend, if the user has chosen one with `parallel_config`, and the number of workers."""
    from joblib.parallel import get_active_backend

    backend, n_jobs = get_active_backend(prefer="processes")
    is_chosen = type(get_active_backend(prefer="threads")[0]) is type(backend)
    if type(backend).__name__ == "MultiprocessingBackend":
        raise ArgumentError(
            'joblib\'s "multiprocessing" backend forks, and Polars hangs after a fork. Use "loky".'
        )
    workers = backend.effective_n_jobs(n_jobs or -1) if is_chosen or n_jobs else thread_count()
    return backend if is_chosen else None, max(workers, 1)


@attrs.frozen(eq=False)
class _Run:
    jobs: Sequence[Job]
    folds: Sequence[Fold]
    workers: int
    finished: set[tuple[int, int]] = attrs.field(factory=set)  # folds and jobs, so that a move repeats none

    @property
    def left(self) -> int:
        return len(self.jobs) * len(self.folds) - len(self.finished)

    @property
    def threads(self) -> int:
        """For each worker's engine."""
        return max(thread_count() // self.workers, 1)

    @property
    def libraries(self) -> set[str]:
        return {library for job in self.jobs for library in job.libraries}

    def suits_threads(self, job: Job) -> bool:
        engine, (rows, columns) = (
            job.largest.workflow.extract_spec_parsnip().backend,
            self.folds[0].split.data.shape,
        )
        return engine.releases_gil or (engine.library == "NumPy" and rows * columns > _FEW_CELLS)

    def here(self, *, may_move: bool) -> Generator[Done, None, None]:
        """In the calling thread, until it is clear that processes would repay their start."""
        seconds = first_seconds = 0.0
        for batch in self._single_jobs(folds_at_once=1):
            start = time.perf_counter()
            results = batch.run(thread_count())
            seconds += time.perf_counter() - start
            first_seconds = first_seconds or seconds
            yield from self._noted(results)
            # The first job also pays for imports, so it counts only if it alone took long.
            later = len(self.finished) - 1
            pace = (seconds - first_seconds) / later if later else seconds - _SECONDS_FOR_IMPORTS
            if may_move and self.left > 1 and pace * self.left > _SECONDS_WORTH_PROCESSES:
                may_move = False
                # A fit's own errors are notes, so this is pickling or a lost process. Go on here with what is left.
                with suppress(Exception):
                    yield from self.in_processes(is_local=True)

    def in_threads(self) -> Generator[Done, None, None]:
        from joblib import Parallel, delayed

        _load(self.libraries)
        threads, stop, idle = self.threads, threading.Event(), threading.Semaphore(self.workers)

        def run(batch: _Batch) -> list[Done]:
            with idle:
                return batch.run(threads, stop)

        parallel = Parallel(self.workers, "threading", "generator_unordered", batch_size=1)
        results = parallel(map(delayed(run), self._single_jobs(folds_at_once=self.workers)))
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

    def in_processes(self, *, is_local: bool) -> Generator[Done, None, None]:
        from joblib import Parallel, delayed

        parallel = Parallel(self.workers, return_as="generator_unordered", batch_size=1)
        threads = self.threads if is_local else 1
        # loky takes a large import for a leak, and replaces the worker. The run restores the filters.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        with closing(parallel(delayed(batch.run)(threads) for batch in self._batches())) as results:
            for finished in results:
                yield from self._noted(finished)

    def on_dask(self, backend: Any) -> Generator[Done, None, None]:
        """Through the backend's own client. joblib would wait for ever for a task that Dask has given up on."""
        client, batches, libraries = backend.client, iter(self._batches()), self.libraries
        wait, pack = import_module("distributed").wait, import_module("cloudpickle").dumps
        options = {"pure": False, **backend.submit_kwargs}
        running: set[Any] = set()
        try:
            with backend.retrieval_context():
                while self.left:
                    # Each task carries the data, so the scheduler gets only a few at a time.
                    for batch in islice(batches, 2 * self.workers - len(running)):
                        running.add(client.submit(_run_packed, pack(batch), libraries, **options))
                    for future in wait(running, return_when="FIRST_COMPLETED").done:
                        yield from self._noted(future.result())
                        running.remove(future)
        finally:
            client.cancel(list(running))

    def _batches(self) -> list[_Batch]:
        """What is left to do. Processes share no stages, so each gets as much of a fold as it can."""
        size, batches = math.ceil(self.left / (_BATCHES_PER_PROCESS * self.workers)), []
        for number, fold in enumerate(self.folds):
            left = [(n, job) for n, job in enumerate(self.jobs) if (number, n) not in self.finished]
            parts = math.ceil(len(left) / size)
            for part in range(parts):
                jobs = dict(left[part * len(left) // parts : (part + 1) * len(left) // parts])
                batches.append(_Batch(number, fold, Shelf(fold.seed), jobs))
        return batches

    def _noted(self, results: list[Done]) -> list[Done]:
        self.finished.update((done.fold, done.job) for done in results)
        return results

    def _single_jobs(self, folds_at_once: int) -> Iterator[_Batch]:
        """Folds take turns, so that one thread seldom waits for a stage that another is working on."""
        for first in range(0, len(self.folds), folds_at_once):
            folds = list(enumerate(self.folds[first : first + folds_at_once], first))
            turn = [(number, fold, Shelf(fold.seed)) for number, fold in folds]
            for (number, job), on_fold in product(enumerate(self.jobs), turn):
                if (on_fold[0], number) not in self.finished:
                    yield _Batch(*on_fold, {number: job})


def _run_packed(packed: bytes, libraries: Iterable[str]) -> list[Done]:
    """Unpickling imports libraries, and Dask would do it in one thread while a fit imports them in another."""
    _load(libraries)
    with _importing:
        batch: _Batch = pickle.loads(packed)
    return batch.run(threads=1)


def _load(libraries: Iterable[str]) -> None:
    """Two threads that import parts of one library at once can each find the other's half done."""
    with _importing:
        for library in sorted(libraries):
            for module in _MODULES.get(library, ()):
                import_module(module)
