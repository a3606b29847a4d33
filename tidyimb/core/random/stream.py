"""R's generator and sampling algorithms, a whole array at a time.

Each method takes exactly as many words from the generator as R's loop would, so later draws agree too.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISeedSequence

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.random.removal import remove_by_shifting, remove_by_swapping

_HASHING_FROM = 10**7  # above this, R draws a small sample by rejecting repeats
_ALIAS_FROM = 200  # above this, R draws weighted samples by Walker's alias method
_POWERS = np.cumprod([1] + [69069] * (51 + 624), dtype=np.uint32)
_WORTH_ARRAYS = 24
_BATCH = 1 << 14  # small enough for the pointer chasing to stay in cache


class _Blank(ISeedSequence):
    """Spares NumPy the work of hashing a seed, whose result R's state then replaces."""

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        return [0] * n_words


class Stream:
    """The Mersenne Twister as R seeds it. Indices start at 0."""

    def __init__(self, seed: int) -> None:
        # R applies x -> 69069 x + 1 to the seed again and again, modulo 2 ** 32, and drops the first 51 results.
        words = _POWERS[1:] * np.uint32(int(seed) % 2**32) + _POWERS[:-1].cumsum(dtype=np.uint32)
        self._generator = np.random.MT19937(_Blank())  # type: ignore[arg-type]
        self.restore(_state(words[51:], 624))

    def snapshot(self) -> Mapping[str, Any]:
        state = self._generator.state["state"]
        return _state(state["key"], state["pos"])

    def restore(self, snapshot: Any) -> None:
        self._generator.state = snapshot

    def uniform(self, size: int) -> Floats:
        # R never returns exactly 0.
        return np.maximum(self._words(size), 0.5) * 2.0**-32

    def integers(self, n: int, size: int) -> Ints:
        """`sample.int(n, size, replace = TRUE)`."""
        found = [np.empty(0, np.int64)]
        while size:
            attempts = self._attempts(n, size)
            found.append(attempts.compress(attempts < n))
            size -= len(found[-1])
        return np.concatenate(found)

    def integer(self, n: int) -> int:
        """`sample.int(n, 1)`, without the cost of arrays."""
        draw, words = self._generator.random_raw, range(_words_per_attempt(n))
        while True:
            attempt = _join([draw() for _ in words], n)
            if attempt < n:
                return int(attempt)

    def distinct(self, n: int, size: int) -> Ints:
        """`sample.int(n, size)`."""
        if n > _HASHING_FROM and size <= n / 2:
            return self._distinct_by_rejection(n, size)
        return remove_by_swapping(self._shrinking_integers(n, size), n)

    def weighted_integers(self, n: int, size: int) -> Ints:
        """`sample.int(n, size, replace = TRUE, prob = rep(1, n))`: equal weights change R's algorithm."""
        if n > _ALIAS_FROM:
            return self._integers_with_gaps(n, size)
        return np.ceil(self.uniform(size) * n).astype(np.int64) % n

    def weighted_distinct(self, n: int, size: int) -> Ints:
        """`sample.int(n, size, prob = rep(1, n))`."""
        positions = np.ceil(self.uniform(size) * np.arange(n, n - size, -1)).astype(np.int64) - 1
        return (remove_by_shifting(positions, n) + 1) % n  # R's sort of equal weights gives 1, ..., n-1, 0

    def library_seed(self) -> int:
        """A seed for a library that has a generator of its own."""
        return self.integer(2**31 - 1)

    def _words(self, size: int) -> Ints:
        return self._generator.random_raw(size).view(np.int64)

    def _attempts(self, n: int, size: int) -> Ints:
        """Integers below the power of two that covers `n`; R rejects those that reach `n`."""
        width = _words_per_attempt(n)
        attempts: Ints = _join(self._words(size * width).reshape(size, width).T, n)
        return attempts

    def _shrinking_integers(self, n: int, size: int) -> Ints:
        """One integer below n, one below n - 1, and so on."""
        found = [np.empty(0, np.int64)]
        while size:
            with_same_bits = n - (1 << (n - 1).bit_length()) // 2
            count = min(size, with_same_bits, _BATCH)
            if count < _WORTH_ARRAYS:
                found.append(np.array([self.integer(n - turn) for turn in range(count)]))
            else:
                found.append(_accepted(self._attempts(n, count), n))
            n, size = n - len(found[-1]), size - len(found[-1])
        return np.concatenate(found)

    def _distinct_by_rejection(self, n: int, size: int) -> Ints:
        found = np.empty(0, np.int64)
        while len(found) < size:
            drawn = np.concatenate([found, self.integers(n, size - len(found))])
            found = drawn[np.sort(np.unique(drawn, return_index=True)[1])]
        return found

    def _integers_with_gaps(self, n: int, size: int) -> Ints:
        """Integers below `n`, each followed by one unused word."""
        width = _words_per_attempt(n)
        found, words = [np.empty(0, np.int64)], np.empty(0, np.int64)
        while size:
            words = np.concatenate([words, self._words(min(size, _BATCH) * (width + 1) - len(words))])
            attempts = _join(np.lib.stride_tricks.sliding_window_view(words[:-1], width).T, n)
            following = np.arange(len(attempts)) + width + (attempts < n)
            visited = _path_from_zero(following)
            drawn = attempts[visited]
            found.append(drawn[drawn < n])
            size -= len(found[-1])
            words = words[following[visited[-1]] :]
        return np.concatenate(found)


def _accepted(attempts: Ints, n: int) -> Ints:
    """The attempts under a bound that starts at `n`, and that each of them lowers by one."""
    accepted = attempts < n - np.arange(len(attempts))  # even if all before them are
    doubtful = np.flatnonzero(~accepted & (attempts < n))
    room = n - attempts[doubtful] - accepted.cumsum()[doubtful]
    # Each guess corrects the next; this settles in a few rounds.
    guess = room > 0
    while (guess != (revised := room > guess.cumsum() - guess)).any():
        guess = revised
    accepted[doubtful] = guess
    return attempts.compress(accepted)


def _state(key: Any, position: int) -> Mapping[str, Any]:
    """NumPy restores a list far sooner than an array."""
    return {"bit_generator": "MT19937", "state": {"key": key.tolist(), "pos": position}}


def _words_per_attempt(n: int) -> int:
    return (n - 1).bit_length() // 16 + 1


def _join(words: Any, n: int) -> Any:
    """Join the top 16 bits of some words, or rows of words, and keep as many bits as `n` needs."""
    joined = words[0] >> 16
    for piece in words[1:]:
        joined = (joined << 16) | (piece >> 16)
    return joined & ((1 << (n - 1).bit_length()) - 1)


def _path_from_zero(following: Ints) -> Ints:
    """0, following[0], following[following[0]], ... up to the end: in long strides, then the steps between."""
    end = len(following)
    jumps = [np.append(np.minimum(following, end), end)]
    for _ in range(end.bit_length() // 3):
        jumps.append(jumps[-1].take(jumps[-1]))
    stride, marks = jumps.pop().data, [0]
    while marks[-1] < end:
        marks.append(stride[marks[-1]])
    path = np.array(marks)
    for jump in reversed(jumps):
        path = np.column_stack([path, jump.take(path)]).ravel()
    return path[path < end]
