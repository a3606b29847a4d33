"""Which of R's attempts at an integer below n succeed, found without looping over them.

An attempt is a number below the power of two that covers n, and R rejects one that reaches n.
"""

from typing import Any

import numpy as np

from tidyimb.core.arrays import Bools, Ints


def words_per_attempt(n: int) -> int:
    return (n - 1).bit_length() // 16 + 1


def join(pieces: Any, n: int) -> Any:
    """Join some pieces of 16 bits, or arrays of them, and keep as many bits as `n` needs."""
    joined = pieces[0]
    for piece in pieces[1:]:
        joined = joined << 16 | piece
    return joined & ((1 << (n - 1).bit_length()) - 1)


def under_falling_bound(attempts: Ints, n: int) -> Ints:
    """The positions of the attempts under a bound that starts at `n`, and that each of them lowers by one.

    >>> under_falling_bound(np.array([3, 3, 0, 2, 1]), 4).tolist()
    [0, 2, 4]
    """
    accepted = attempts < np.arange(n, n - len(attempts), -1)  # even if all before them are
    undecided = ((attempts < n) > accepted).nonzero()[0]
    room = n - attempts[undecided] - accepted.nonzero()[0].searchsorted(undecided)
    # Each guess corrects the next; this converges in a few rounds.
    guess = room > 0
    while (guess != (revised := room + guess > guess.cumsum())).any():
        guess = revised
    accepted[undecided] = guess
    return accepted.nonzero()[0]


def with_gaps(attempts: Ints, n: int) -> Ints:
    """The words at which successes begin, if one is skipped after each. `attempts` has one for every word.

    >>> with_gaps(np.array([0, 1, 2, 3, 3, 1]), 3).tolist()
    [0, 2, 5]
    """
    fits, width = attempts < n, words_per_attempt(n)
    if width == 1:
        return _alternate_in_runs(fits).nonzero()[0]
    visited = _path_from_zero(np.arange(width, len(attempts) + width) + fits)
    return visited[fits[visited]]


def _alternate_in_runs(flags: Bools) -> Bools:
    """The first, third, fifth and so on of each run of true flags, worked out on the bits of one long integer."""
    packed = np.packbits(flags, bitorder="little").tobytes()
    bits, even = int.from_bytes(packed, "little"), int.from_bytes(b"\x55" * len(packed), "little")
    starts = bits & ~(bits << 1)
    from_odd = bits & (bits + (starts & even))  # adding 1 at the start of a run clears it
    kept = (bits & even) ^ from_odd
    unpacked = np.unpackbits(np.frombuffer(kept.to_bytes(len(packed), "little"), np.uint8), bitorder="little")
    return unpacked.view(bool)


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
