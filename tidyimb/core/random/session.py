"""The one stream that `set_seed` drives, and the order in which recipes draw from it."""

import os
import string
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol

import attrs

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.checks import Number, public
from tidyimb.core.errors import ArgumentError, user_frame
from tidyimb.core.limits import MAX_CELLS
from tidyimb.core.random.lecuyer import LecuyerSeed
from tidyimb.core.random.stream import Seed, Stream, seed_like

SEED = Number(at_least=-(2**31) + 1, at_most=2**31 - 1, whole=True, optional=True)
_SIZE = Number(at_least=0, at_most=MAX_CELLS, whole=True)
_MAX_ITEMS = 1_000  # a longer list or dict holds data, not recipes
_ID_CHARACTERS = string.ascii_letters + string.digits


@attrs.frozen(eq=False)
class Chain:
    """The seeds and ids of steps that were added one after another in a single expression."""

    words: list[int]  # what they took from the stream
    wanted: tuple[tuple[bool, bool], ...]  # whether each step needs a seed, and an id
    drawn: tuple[tuple[int | None, str | None], ...]


class _Session:
    def __init__(self, seed: Seed) -> None:
        self.restart(seed)

    def restart(self, seed: Seed) -> None:
        self.seed, self.is_repeatable = seed, True
        self._stream: Stream | None = None
        self.open_chain: Chain | None = None  # set only while nothing else has drawn since

    @property
    def stream(self) -> Stream:
        self._stream = self._stream or Stream(self.seed)
        return self._stream


def _unpredictable_seed() -> int:
    return int.from_bytes(os.urandom(4))


_MAIN = _Session(_unpredictable_seed())  # one for all threads
_MAIN.is_repeatable = False
_session: ContextVar[_Session] = ContextVar("session", default=_MAIN)


@contextmanager
def own_stream(seed: Seed | None) -> Iterator[None]:
    """Within the block, this thread draws from a new stream. Without a seed, nothing changes."""
    if not isinstance(seed, LecuyerSeed):
        SEED.check("seed", seed)
    token = _session.set(_session.get() if seed is None else _Session(seed))
    try:
        yield
    finally:
        _session.reset(token)


def for_current_generator(seed: int) -> Seed:
    """R's `set.seed` keeps the kind of generator, so within a resample the same seed gives other draws."""
    SEED.check("seed", seed)
    return seed_like(_session.get().seed, seed)


@contextmanager
def _rewound_afterwards() -> Iterator[Stream]:
    """The stream, which then goes back to where it was, as R's does while it tunes."""
    stream = stream_for(None)
    start = stream.snapshot()
    yield stream
    stream.restore(start)


def upcoming_seeds(count: int) -> list[int]:
    """Seeds that follow from the stream, which stays where it is."""
    with _rewound_afterwards() as stream:
        seeds: list[int] = stream.integers(2**31 - 1, count).tolist()
    return seeds


def resample_seeds(count: int) -> list[LecuyerSeed]:
    """Those that tune gives its resamples. The stream stays where it is."""
    with _rewound_afterwards() as stream:
        seed = int(stream.uniform(1)[0] * (2**32 - 1))  # as R seeds a generator that it switches to
    return LecuyerSeed.of(seed).substreams(count)


@public
def set_seed(seed: int | None) -> None:
    """Restart the random stream, as R's `set.seed` does.

    Splits, samplers and random models all draw from this stream, unless they are given a `seed` of their own. NumPy's
    and Python's generators are not affected.

    Args:
        seed: A whole number, or None for an unpredictable one.

    >>> ti.set_seed(42)
    >>> ti.sample_int(10, 3).tolist()
    [1, 5, 10]
    """
    SEED.check("seed", seed)
    session = _session.get()
    session.restart(seed_like(session.seed, _unpredictable_seed() if seed is None else seed))
    session.is_repeatable = seed is not None


def has_drawn_without_seed() -> bool:
    """Whether this script would draw other numbers if it were run again."""
    session = _session.get()
    return not session.is_repeatable and session._stream is not None


def stream_for(seed: int | None) -> Stream:
    """A stream of its own for a seed, on the current kind of generator. Otherwise the shared one."""
    if seed is not None:
        return Stream(for_current_generator(seed))
    session = _session.get()
    session.open_chain = None
    return session.stream


def twister_for(seed: int | None) -> Stream:
    """Like `stream_for`, but a seed gives the same draws in a resample as outside. For draws that R does not make."""
    return stream_for(None) if seed is None else Stream(seed)


@public
def sample_int(n: int, size: int | None = None, replace: bool = False, *, seed: int | None = None) -> Ints:
    """Draw whole numbers from 1 to `n`, as R's `sample.int` does.

    The numbers are R's, so subtract 1 before using them as Python indices.

    Args:
        n: The largest number.
        size: How many to draw. The default is `n`, which gives a permutation.
        replace: Whether a number may be drawn more than once.
        seed: Fixes the draws. By default they come from the stream of `set_seed`.

    Returns:
        A NumPy array.

    >>> ti.sample_int(10, 3, seed=42).tolist()
    [1, 5, 10]
    """
    Number(at_least=1, at_most=2**52, whole=True).check("n", n)
    size = n if size is None else size
    _SIZE.check("size", size)
    if size > n and not replace:
        raise ArgumentError(f"Cannot draw {size:,} different integers from {n:,}. Pass replace=True.")
    stream = stream_for(seed)
    return (stream.integers if replace else stream.distinct)(int(n), int(size)) + 1


@public
def runif(n: int, min: float = 0.0, max: float = 1.0, *, seed: int | None = None) -> Floats:
    """Draw uniform numbers, as R's `runif` does.

    Args:
        n: How many to draw.
        min: The lower end of their range.
        max: The upper end.
        seed: Fixes the draws. By default they come from the stream of `set_seed`.

    Returns:
        A NumPy array.

    >>> ti.runif(2, seed=42).round(7).tolist()
    [0.914806, 0.9370754]
    """
    _SIZE.check("n", n)
    Number().check("min", min)
    Number(at_least=min).check("max", max)
    stream = stream_for(seed) if max > min else Stream(0)  # R draws nothing from an empty interval
    return min + (max - min) * stream.uniform(int(n))


class _HasChain(Protocol):
    @property
    def chain(self) -> Chain | None: ...


def extend_chain(recipe: _HasChain, *, seed: bool, id: bool) -> Chain:
    """Draw for a step added to `recipe`, in R's order.

    R evaluates a pipe lazily, so the last step of a chain draws first. To match, each new step rewinds the
    stream to the start of its chain and all the chain's steps draw again.
    """
    earlier, session = recipe.chain, _session.get()
    stream, wanted = session.stream, [(seed, id)]
    if earlier is not None and earlier is session.open_chain and not _is_stored_by_caller(recipe):
        wanted = [*earlier.wanted, *wanted]
        stream.put_back(earlier.words)
    words: list[int] = []
    drawn = [
        (
            stream.integer(100_000, words) + 1 if needs_seed else None,
            "".join(_ID_CHARACTERS[stream.integer(62, words)] for _ in range(5)) if needs_id else None,
        )
        for needs_seed, needs_id in reversed(wanted)
    ]
    session.open_chain = Chain(words, tuple(wanted), tuple(reversed(drawn)))
    return session.open_chain


def _is_stored_by_caller(recipe: _HasChain) -> bool:
    """Whether the caller holds the chain in a variable, list or dict. In R, storing it ends the pipe."""
    caller = user_frame()[0]
    variables = [*caller.f_locals.values(), *caller.f_globals.values()]
    for container in [
        value for value in variables if type(value) in (dict, list) and len(value) <= _MAX_ITEMS
    ]:
        variables += container.values() if isinstance(container, dict) else container
    return any(type(value) is type(recipe) and value.chain is recipe.chain for value in variables)
