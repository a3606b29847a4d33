"""Letting fits that start alike share their first stages."""

import copy
import threading
import zlib
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

import attrs

from tidyimb.core.errors import TidyimbError, collected_warnings, warn
from tidyimb.core.random import Seed, own_stream, seed_like
from tidyimb.core.threads import stop_if_asked

Result = TypeVar("Result")

ONLY_A_LABEL = {"label": True}  # the metadata of a field that changes no result


class IdentityKey:
    """Equal only to a wrapper of the very same object, which it keeps alive."""

    __slots__ = ("value",)

    def __init__(self, value: object) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, IdentityKey) and other.value is self.value


def fingerprint(value: Any) -> Any:
    """Equal only for specifications that are sure to do the same. Anything else is known by its identity."""
    kind = type(value)
    if value is None or kind in (str, bytes, int, float, bool, IdentityKey):
        return kind, value
    if kind in (tuple, list):
        return kind, *map(fingerprint, value)
    if kind is dict:
        return kind, *map(fingerprint, value.items())
    if "__attrs_attrs__" in vars(kind) and kind.__eq__ is not object.__eq__:  # type: ignore[comparison-overlap]
        fields = (field for field in attrs.fields(kind) if field.metadata != ONLY_A_LABEL)
        return kind, *(fingerprint(getattr(value, field.name)) for field in fields)
    return IdentityKey(value)


class Stages:
    """Runs the stages of a fit. These are not shared; a `Shelf` gives some that are."""

    def once(self, inputs: object, compute: Callable[[], Result], *, step: int = 0) -> Result:
        """`compute()`, which must depend on nothing but `inputs`. Each `step` of a recipe draws other numbers."""
        return compute()


UNSHARED = Stages()


class Shelf:
    """The stages of a series of fits. Each is kept only while a running fit, or the one before it, has used it.

    So memory does not grow with the number of fits, and fits that start alike must follow each other.
    """

    def __init__(self, seed: Seed | None) -> None:
        self.seed = seed  # a stage's own follows from it, so it draws the same whoever runs it
        self._lock = threading.Lock()
        self._stages: WeakValueDictionary[Hashable, _Stage] = WeakValueDictionary()
        self._latest: dict[bool, list[_Stage]] = {}

    def next_fit(self, *, has_inner_folds: bool = False) -> "SharedStages":
        """Fits with inner folds are a series of their own, so that one without does not let those folds go."""
        with self._lock:
            earlier, self._latest[has_inner_folds] = self._latest.get(has_inner_folds, []), []
            return SharedStages(self, self._latest[has_inner_folds], earlier)

    def stage(self, key: Hashable, step: int) -> "_Stage":
        seed = self.seed
        if seed is not None and step:
            seed = seed_like(seed, zlib.crc32(f"{seed} {step}".encode()) // 2)
        with self._lock:
            return self._stages.setdefault((key, step), _Stage(seed))

    def __reduce__(self) -> tuple[Any, ...]:
        return Shelf, (self.seed,)


@attrs.frozen(eq=False)
class SharedStages(Stages):
    """One fit's hold on a shelf."""

    shelf: Shelf
    used: list["_Stage"]
    used_by_last_fit: list["_Stage"]

    def once(self, inputs: object, compute: Callable[[], Result], *, step: int = 0) -> Result:
        stop_if_asked()
        self.used.append(stage := self.shelf.stage(fingerprint(inputs), step))
        return stage.result(compute)

    @property
    def warnings(self) -> set[str]:
        """Those that its stages gave."""
        return {message for stage in self.used for message in stage.warnings}


class _Stage:
    """Computed by whichever thread asks first. Every fit that uses it gets its warnings and its error."""

    def __init__(self, seed: Seed | None) -> None:
        self._seed, self._lock = seed, threading.Lock()
        self._outcome: tuple[Any, TidyimbError | None] | None = None
        self.warnings: list[str] = []

    def result(self, compute: Callable[[], Result]) -> Result:
        with self._lock:
            if self._outcome is None:
                with own_stream(self._seed), collected_warnings() as heard:
                    try:
                        self._outcome = compute(), None
                    except TidyimbError as failure:
                        self._outcome = None, copy.copy(failure)  # without the traceback, which holds rows
                self.warnings = [str(warning) for warning in heard]
        for message in self.warnings:
            warn(message)
        value, error = self._outcome
        if error is not None:
            raise copy.copy(error)  # its message gains the name of each fit's fold
        return cast(Result, value)
