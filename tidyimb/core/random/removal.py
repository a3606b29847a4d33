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

    # Turn t moves the item in slot n-1-t. An earlier turn may have put it there: follow that trail back.
    origin = turns.copy()
    into_tail = positions >= n - size
    filled_by = np.full(size, -1)
    np.maximum.at(filled_by, n - 1 - positions[into_tail], turns[into_tail])
    origin[filled_by >= 0] = filled_by[filled_by >= 0]
    while not np.array_equal(origin, earlier := origin[origin]):
        origin = earlier
    moved = n - 1 - origin

    # A position drawn again yields whatever the previous draw of it moved in.
    slots, order = np.divmod(np.sort(positions * size + turns), max(size, 1))
    repeats = np.flatnonzero(slots[1:] == slots[:-1])
    taken = positions.copy()
    taken[order[repeats + 1]] = moved[order[repeats]]
    return taken


def remove_by_shifting(positions: Ints, n: int) -> Ints:
    """The items taken from 0..n-1 when later items close up each hole.

    >>> remove_by_shifting(np.array([1, 1, 0]), 4).tolist()
    [1, 2, 0]
    """
    size = len(positions)
    ranks = np.zeros(1 << max(size - 1, 0).bit_length(), np.int64)
    ranks[:size] = positions
    spacing = n + len(ranks)

    # Merge neighbouring runs of turns, restating the later run's ranks in the list that the earlier one saw.
    width = 1
    while width < size:
        runs = ranks.reshape(-1, 2, width)[: -(-size // (2 * width))]
        run = np.arange(len(runs))[:, None]
        survivors_before = np.sort(runs[:, 0], axis=1) - np.arange(width) + run * spacing
        runs[:, 1] += (
            np.searchsorted(survivors_before.ravel(), runs[:, 1] + run * spacing, "right") - run * width
        )
        width *= 2
    return ranks[:size]
