"""Letting fits that start alike share their first stages."""

import copy
import threading
import zlib
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

import attrs

from tidyimb.core.errors import TidyimbError, collected_warnings, warn
from tidyimb.core.keys import fingerprint
from tidyimb.core.random import Seed, own_stream, seed_like
from tidyimb.core.threads import stop_if_asked

Result = TypeVar("Result")


class StageCache:
    """The results of stages, for a series of fits to one resample.

    A stage's key is its function and its arguments. Settings count by value, and an earlier stage's result by
    identity, which stands for that stage's key. An entry is kept only while a running fit, or the one before it, has
    used it. So memory does not grow with the number of fits, and fits that start alike must follow each other.
    """

    def __init__(self, seed: Seed | None) -> None:
        self._seed = seed  # each stage's own follows from it, so that it draws the same whichever fit runs it
        self._lock = threading.Lock()
        self._entries: WeakValueDictionary[Hashable, _Entry] = WeakValueDictionary()
        self._latest: dict[bool, list[_Entry]] = {}

    def next_fit(self, *, has_inner_folds: bool = False) -> "CachedRun":
        """Fits with inner folds are a series of their own, so that one without does not free those folds."""
        with self._lock:
            earlier, self._latest[has_inner_folds] = self._latest.get(has_inner_folds, []), []
            return CachedRun(self, self._latest[has_inner_folds], earlier)

    def entry(self, key: Hashable, stream: int) -> "_Entry":
        seed = self._seed
        if seed is not None and stream:
            seed = seed_like(seed, zlib.crc32(f"{seed} {stream}".encode()) // 2)
        with self._lock:
            return self._entries.setdefault((key, stream), _Entry(seed))

    def __reduce__(self) -> tuple[Any, ...]:
        return StageCache, (self._seed,)


@attrs.frozen(eq=False)
class CachedRun:
    """Runs one fit's stages through the cache, and keeps their entries alive."""

    cache: StageCache
    used: list["_Entry"]
    used_by_last_fit: list["_Entry"]

    def __call__(self, stage: Callable[..., Result], /, *arguments: Any, stream: int = 0) -> Result:
        stop_if_asked()
        self.used.append(entry := self.cache.entry((stage, fingerprint(arguments)), stream))
        return entry.get_or_compute(lambda: stage(*arguments))

    @property
    def warnings(self) -> set[str]:
        """Those that its stages gave."""
        return {message for entry in self.used for message in entry.warnings}


class _Entry:
    """Computed by whichever thread asks first. Every fit that uses it gets its warnings and its error."""

    def __init__(self, seed: Seed | None) -> None:
        self._seed, self._lock = seed, threading.Lock()
        self._outcome: tuple[Any, TidyimbError | None] | None = None
        self.warnings: list[str] = []

    def get_or_compute(self, compute: Callable[[], Result]) -> Result:
        with self._lock:
            if self._outcome is None:
                with own_stream(self._seed), collected_warnings() as caught:
                    try:
                        self._outcome = compute(), None
                    except TidyimbError as failure:
                        self._outcome = None, copy.copy(failure)  # without the traceback, which holds rows
                self.warnings = [str(warning) for warning in caught]
        for message in self.warnings:
            warn(message)
        value, error = self._outcome
        if error is not None:
            raise copy.copy(error)  # each fit adds its own fold to the message
        return cast(Result, value)
