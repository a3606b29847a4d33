"""Which items leave a list when positions are removed one after another, without looping over them.

A turn is one removal.
"""

import numpy as np

from tidyimb.core.arrays import Ints

_TURNS_IN_A_RUN = 32


def remove_by_swapping(positions: Ints, n: int) -> Ints:
    """The items taken from 0..n-1 when the last item fills each hole.

    >>> remove_by_swapping(np.array([1, 1, 0]), 4).tolist()
    [1, 3, 0]
    """
    size = len(positions)
    # A position drawn again yields whatever the previous draw of it moved in.
    bits = size.bit_length()
    keys = np.sort(positions << bits | np.arange(size))
    slots, turns = keys >> bits, keys & ((1 << bits) - 1)
    repeats = (slots[1:] == slots[:-1]).nonzero()[0]
    taken = positions.copy()
    taken[turns[repeats + 1]] = _items_moved_on(turns[repeats], positions, n)
    return taken


def _items_moved_on(turns: Ints, positions: Ints, n: int) -> Ints:
    """The item that fills the hole on each of some turns, none of which takes the last item. Overwrites `turns`."""
    # Turn t moves the item in slot n-1-t, which an earlier turn may have put there.
    into_tail = (positions >= n - len(positions)).nonzero()[0]
    filled_on = np.full(len(positions), -1, np.min_scalar_type(-len(positions) - 1))
    filled_on[n - 1 - positions[into_tail]] = into_tail  # the last turn wins
    pending = np.arange(len(turns))
    while len(pending):  # follow each chain back to the turn that moved an untouched item
        earlier = filled_on.take(turns.take(pending))
        continues = (earlier >= 0).nonzero()[0]
        pending = pending.take(continues)
        turns[pending] = earlier.take(continues)
    return n - 1 - turns


def remove_by_shifting(positions: Ints, n: int) -> Ints:
    """The items taken from 0..n-1 when later items close up each hole.

    >>> remove_by_shifting(np.array([1, 1, 0]), 4).tolist()
    [1, 2, 0]
    """
    if not len(positions):
        return positions
    ranks, turns = _merged(positions, n)
    taken = np.empty_like(positions)
    taken[turns] = ranks
    return taken


def _merged(positions: Ints, n: int) -> tuple[Ints, Ints]:
    """The items that some turns take, in ascending order, and the turn that takes each.

    Runs of turns are merged in pairs, which restates the later run's ranks in the list that the earlier one saw.
    """
    size = len(positions)
    merges = (size // _TURNS_IN_A_RUN).bit_length()
    width = -(-size >> merges)
    padded = np.full(width << merges, n)  # these turns come last, and take nothing from the list
    padded[:size] = positions
    ranks = _short_runs(padded.reshape(-1, width).astype(np.min_scalar_type(2 * n + 2 * len(padded))))
    bits = len(padded).bit_length()
    keys = np.sort(ranks << bits | np.arange(len(padded)).reshape(-1, width))
    ranks, turns = keys >> bits, keys & ((1 << bits) - 1)
    for _ in range(merges):
        ranks, order = _merge_rows(ranks.reshape(-1, 2 * width), width)
        width *= 2
        turns = turns.take(order + np.arange(0, len(padded), width)[:, None])
    return ranks[0, :size], turns[0, :size]


def _short_runs(positions: Ints) -> Ints:
    """What each row of turns would take from the whole list, by putting its items back from last to first."""
    ranks = np.ascontiguousarray(positions.T)
    for turn in reversed(range(len(ranks) - 1)):
        later = ranks[turn + 1 :]
        later += later >= ranks[turn]
    return ranks.T.astype(np.int64, order="C")


def _merge_rows(ranks: Ints, split: int) -> tuple[Ints, Ints]:
    """Each row has two ascending runs. Gives the merged ranks, and the column that each came from."""
    columns, bits = np.arange(ranks.shape[1]), ranks.shape[1].bit_length()
    # An earlier hole sorts by the survivors before it, which is what a later rank counts.
    keys = ranks << bits
    keys += columns - (columns * (columns < split) << bits)
    keys.sort()
    order = keys & ((1 << bits) - 1)
    keys >>= bits
    keys += np.minimum(order, columns + split - order)  # the earlier holes before each
    return keys, order
