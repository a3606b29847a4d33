"""Which items leave a list when positions are removed one after another, without looping over them."""

import numpy as np

from tidyimb.core.arrays import Ints


def remove_by_swapping(positions: Ints, n: int) -> Ints:
    """The items taken from 0..n-1 when the last item fills each hole.

    >>> remove_by_swapping(np.array([1, 1, 0]), 4).tolist()
    [1, 3, 0]
    """
    size = len(positions)
    turns = np.arange(size)

    # Turn t moves the item in slot n-1-t, which an earlier turn may have put there.
    into_tail = np.flatnonzero((positions >= n - size) & (positions != n - 1 - turns))
    filled_by = np.full(size, -1)
    np.maximum.at(filled_by, n - 1 - positions[into_tail], into_tail)

    # A position drawn again yields whatever the previous draw of it moved in.
    bits = size.bit_length()
    keys = np.sort(positions << bits | turns)
    slots, order = keys >> bits, keys & ((1 << bits) - 1)
    repeats = np.flatnonzero(slots[1:] == slots[:-1])
    origin = order[repeats]
    trailing = np.arange(len(origin))
    while len(trailing):  # follow each trail back to the turn that moved an untouched item
        earlier = filled_by[origin[trailing]]
        goes_on = np.flatnonzero(earlier >= 0)
        trailing = trailing[goes_on]
        origin[trailing] = earlier[goes_on]
    taken = positions.copy()
    taken[order[repeats + 1]] = n - 1 - origin
    return taken


def remove_by_shifting(positions: Ints, n: int) -> Ints:
    """The items taken from 0..n-1 when later items close up each hole.

    >>> remove_by_shifting(np.array([1, 1, 0]), 4).tolist()
    [1, 2, 0]
    """
    size = len(positions)
    bits = max(size - 1, 0).bit_length()
    # Each entry holds a rank above a turn, so that a sort moves both.
    entries = np.arange(1 << bits)
    entries[:size] |= positions << bits
    entries[size:] |= n << bits

    # Merge neighbouring runs of turns, restating the later run's ranks in the list that the earlier one saw.
    width = 1
    while width < size:
        runs, places = entries.reshape(-1, 2, width)[: -(-size // (2 * width))], np.arange(width)
        keys = runs >> bits << 1
        keys[:, 0] -= 2 * places  # the survivors before each earlier hole
        keys[:, 1] += 1
        merged = np.sort(keys.reshape(len(runs), -1), axis=1)
        later = np.flatnonzero((merged & 1).astype(bool)).reshape(-1, width) & (2 * width - 1)
        runs[:, 1] += (later - places) << bits
        runs.reshape(len(runs), -1).sort(axis=1)
        width *= 2
    ranks = np.empty_like(entries)
    ranks[entries & ((1 << bits) - 1)] = entries >> bits
    return ranks[:size]
