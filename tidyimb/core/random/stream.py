"""R's sampling algorithms, a whole array at a time.

Each method uses up exactly as many of the generator's words as R's loop would, so later draws agree too. One that
cannot know how many it needs takes too many, and puts back the rest.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tidyimb.core.arrays import Bools, Floats, Ints
from tidyimb.core.random.lecuyer import Lecuyer, LecuyerSeed
from tidyimb.core.random.rejection import join, under_falling_bound, with_gaps, words_per_attempt
from tidyimb.core.random.removal import remove_by_shifting, remove_by_swapping
from tidyimb.core.random.twister import Twister

Seed: TypeAlias = int | LecuyerSeed  # a plain number is for the Mersenne Twister

_HASHING_FROM = 10**7  # above this, R draws a small sample by rejecting repeats
ALIAS_FROM = 200  # above this, R draws weighted samples by Walker's alias method
_SMALL_N = 1024  # batches shrink with n, so the last draws come from a loop
_BATCH = 1 << 14  # small enough to stay in cache
_NO_WORDS = np.empty(0, np.int64)


def seed_like(other: Seed, seed: int) -> Seed:
    """`seed`, for the same kind of generator as `other`."""
    return LecuyerSeed.of(seed) if isinstance(other, LecuyerSeed) else seed


class Snapshot(NamedTuple):
    state: Any
    unused: Ints


class Stream:
    """Draws from one of R's generators. Indices start at 0."""

    def __init__(self, seed: Seed) -> None:
        self._seed = seed
        self._unused = _NO_WORDS  # these come before the generator's next
        self._lock = threading.Lock()  # users' threads share a stream, and no two may get the same words

    @cached_property
    def _generator(self) -> Twister | Lecuyer:
        return Lecuyer(self._seed) if isinstance(self._seed, LecuyerSeed) else Twister(self._seed)

    def reseed(self, seed: int) -> None:
        """`set.seed(seed)`, which keeps the kind of generator."""
        self.restore(Stream(seed_like(self._seed, seed)).snapshot())

    def snapshot(self) -> Snapshot:
        return Snapshot(self._generator.state, self._unused)

    def restore(self, snapshot: Snapshot) -> None:
        self._generator.state, self._unused = snapshot

    def put_back(self, words: Ints | list[int]) -> None:
        """Make these the next words."""
        if len(words):
            with self._lock:
                self._unused = np.concatenate([words, self._unused])

    def uniform(self, size: int) -> Floats:
        return self._generator.uniforms(self._words(size))

    @contextmanager
    def one_at_a_time(self, likely: int) -> Iterator[Callable[[], float]]:
        """A function that gives the next uniform number, for a method that needs about `likely` of them."""
        words, waiting = _NO_WORDS, list[float]()

        def uniform() -> float:
            nonlocal words
            if not waiting:
                words = self._words(min(likely + 4, _BATCH))
                waiting.extend(self._generator.uniforms(words)[::-1].tolist())
            return waiting.pop()

        try:
            yield uniform
        finally:
            self.put_back(words[len(words) - len(waiting) :])

    def integers(self, n: int, size: int) -> Ints:
        """`sample.int(n, size, replace = TRUE)`."""
        return self._integers(n, size, lambda attempts: (attempts < n).nonzero()[0])

    def integer(self, n: int, used: list[int] | None = None) -> int:
        """`sample.int(n, 1)`. The words that it takes are added to `used`."""
        while True:
            words = self._words(words_per_attempt(n))
            if used is not None:
                used += words.tolist()
            if (attempt := join(self._generator.leading_bits(words).tolist(), n)) < n:
                return int(attempt)

    def distinct(self, n: int, size: int) -> Ints:
        """`sample.int(n, size)`."""
        if _is_hashed(n, size):
            return self._distinct_by_rejection(n, size)
        return remove_by_swapping(self._shrinking_integers(n, size), n)

    def chosen(self, n: int, size: int) -> Bools:
        """Which numbers `distinct` would draw."""
        is_chosen = np.zeros(n, bool)
        is_chosen[self.distinct(n, size)] = True
        return is_chosen

    def first_of_shuffle(self, n: int, size: int) -> Ints:
        """`head(sample.int(n), size)`."""
        return remove_by_swapping(self._shrinking_integers(n, n)[:size], n)

    def weighted_integers(self, n: int, size: int) -> Ints:
        """`sample.int(n, size, replace = TRUE, prob = rep(1, n))`: equal weights change R's algorithm."""
        if n > ALIAS_FROM:
            return self._integers(n, size, partial(with_gaps, n=n), gap=1)
        return np.ceil(self.uniform(size) * n).astype(np.int64) % n

    def weighted_distinct(self, n: int, size: int) -> Ints:
        """`sample.int(n, size, prob = rep(1, n))`."""
        positions = np.ceil(self.uniform(size) * np.arange(n, n - size, -1)).astype(np.int64) - 1
        taken = remove_by_shifting(positions, n) + 1
        taken[taken == n] = 0  # R's sort of equal weights gives 1, ..., n-1, 0
        return taken

    def library_seed(self) -> int:
        """A seed for a library that has a generator of its own."""
        return self.integer(2**31 - 1)

    def _words(self, size: int) -> Ints:
        with self._lock:
            words, self._unused = self._unused[:size], self._unused[size:]
            if len(words) == size:
                return words
            fresh = self._generator.words(size - len(words))
        return np.concatenate([words, fresh]) if len(words) else fresh

    def _integers(self, n: int, size: int, accept: Callable[[Ints], Ints], gap: int = 0) -> Ints:
        found, done = np.empty(size, np.int64), 0
        while done < size:
            batch = self._batch(n, size - done, accept, gap=gap)
            found[done : done + len(batch)] = batch
            done += len(batch)
        return found

    def _batch(
        self, n: int, wanted: int, accept: Callable[[Ints], Ints], *, most: int = _BATCH, gap: int = 0
    ) -> Ints:
        """Up to `wanted` of the next attempts at an integer below `n`, of which `accept` gives the positions.

        With a `gap` of unused words after each success, an attempt may begin at any word.
        """
        width = words_per_attempt(n)
        count = min((wanted << (n - 1).bit_length()) // n * 9 // 8 + 16, most)  # likely to be enough
        step, count = (1, count * (width + gap)) if gap else (width, count)
        words = self._words(step * (count - 1) + width + gap)
        pieces = self._generator.leading_bits(words)
        attempts: Ints = join([pieces[first::step][:count] for first in range(width)], n)
        accepted = accept(attempts)[:wanted]
        used = step * accepted[-1] + width + gap if len(accepted) else width
        self.put_back(words[used:])
        return attempts.take(accepted)

    def _shrinking_integers(self, n: int, size: int) -> Ints:
        """One integer below n, one below n - 1, and so on."""
        found = [_NO_WORDS]
        while size:
            if n <= _SMALL_N:
                found.append(self._shrinking_by_loop(n, size))
            else:
                half = (1 << (n - 1).bit_length()) // 2  # from there on, attempts have one bit fewer
                accept = partial(under_falling_bound, n=n)
                found.append(self._batch(n, min(size, n - half), accept, most=min(half // 2, _BATCH)))
            n, size = n - len(found[-1]), size - len(found[-1])
        return np.concatenate(found)

    def _shrinking_by_loop(self, n: int, wanted: int) -> Ints:
        """Up to `wanted` of them, for an `n` so small that an attempt is one word."""
        words, found = self._words(3 * wanted // 2 + 16), []
        pieces = iter(self._generator.leading_bits(words).tolist())
        mask, end = (1 << (n - 1).bit_length()) - 1, n - wanted
        for piece in pieces:
            if (attempt := piece & mask) < n:
                found.append(attempt)
                if (n := n - 1) == end:
                    break
                if n - 1 <= mask >> 1:
                    mask >>= 1
        self.put_back(words[len(words) - len(list(pieces)) :])
        return np.array(found, np.int64)

    def _distinct_by_rejection(self, n: int, size: int) -> Ints:
        found = np.empty(0, np.int64)
        while len(found) < size:
            drawn = np.concatenate([found, self.integers(n, size - len(found))])
            found = drawn[np.sort(np.unique(drawn, return_index=True)[1])]
        return found


def _is_hashed(n: int, size: int) -> bool:
    return n > _HASHING_FROM and size <= n / 2
