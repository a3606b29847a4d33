"""The loops behind interventional Shapley values of trees. `shapley.py` has the method."""

from typing import Any

import numpy as np

from tidyimb.numerics.trees.compiled import Kernel, helper

Array = Any
u = np.uint64  # as an index, it spares Numba the test for a negative one

WORD = 64  # a set of players is one word, and a set of background rows is two
_CACHED = 1024  # sets of players whose shares of the current leaf are remembered


@Kernel
def longest_path(ends: Array, splits: Array) -> int:
    """The most splits above any leaf."""
    above, longest = np.zeros(len(splits), np.int64), 0
    for tree in range(len(ends)):
        root = ends[tree - 1, 0] if tree else 0
        for node in range(root, ends[tree, 0]):
            longest = max(longest, above[node] + 1)
            for side in range(1, 4):
                child = splits[node, side]
                if child >= 0:
                    above[root + child] = max(above[root + child], above[node] + 1)
    return longest


@helper
def _count(bits: Any) -> Any:
    """The number of set bits. The compiler knows this pattern, and makes one instruction of it."""
    bits -= (bits >> u(1)) & u(0x5555555555555555)
    bits = (bits & u(0x3333333333333333)) + ((bits >> u(2)) & u(0x3333333333333333))
    return (((bits + (bits >> u(4))) & u(0x0F0F0F0F0F0F0F0F)) * u(0x0101010101010101)) >> u(56)


@helper
def _lowest(bits: Any) -> Any:
    """The position of the lowest set bit."""
    return _count(~bits & (bits - u(1)))


@helper
def _side(value: float, is_level: bool, threshold: float, sides: Array) -> int:
    """As in `walker.py`. `sides` are the tree's own."""
    if not is_level:
        return (value > threshold) + 2 * (value != value)
    return int(sides[u(threshold + value)]) if value >= 0 and threshold + value < len(sides) else 2


@helper
def _group_background(low: Any, high: Any, failing: Array, slots: int, groups: Array, sizes: Array) -> int:
    """Group these background rows by the set of players on which they fail, and count the groups."""
    found = 0
    while low | high:
        word, bit = (0, _lowest(low)) if low else (1, _lowest(high))
        failed, same_low, same_high = u(0), low, high
        for slot in range(slots):
            fails = (failing[slot, word] >> bit) & u(1)
            failed |= fails << u(slot)
            same_low &= failing[slot, 0] ^ (fails - u(1))
            same_high &= failing[slot, 1] ^ (fails - u(1))
        groups[found], sizes[found] = failed, _count(same_low) + _count(same_high)
        low, high, found = low & ~same_low, high & ~same_high, found + 1
    return found


@helper
def _share_out(
    failed: Any, groups: Array, sizes: Array, found: int, weights: Array, slots: int, shares: Array, at: Any
) -> None:
    """Each player's share of a leaf, summed over the background, for a row that fails on the players `failed`."""
    for slot in range(slots):
        shares[at, slot] = 0
    against, loss = _count(failed), 0.0
    for group in range(found):
        needed = groups[group]
        if not needed & failed:
            helping = _count(needed)
            gain = sizes[group] * weights[helping, against]
            loss += sizes[group] * weights[against, helping]
            while needed:
                shares[at, _lowest(needed)] += gain
                needed &= needed - u(1)
    while failed:
        shares[at, _lowest(failed)] = -loss
        failed &= failed - u(1)


@Kernel
def add_leaf_shares(
    x: Array,
    background: Array,
    players: Array,
    ends: Array,
    splits: Array,
    thresholds: Array,
    level_sides: Array,
    values: Array,
    first: int,
    last: int,
    longest: int,
    weights: Array,
    totals: Array,
) -> None:
    """Add to `totals[output, player, row]` the trees from `first` to `last`, for up to 128 background rows.

    `x` and `background` have a row for each column. All rows go down every path together. Each player that the path
    has met takes a slot, which is a bit in the set of those on which a row has failed.
    """
    height, depths = x.shape[1], longest + 1
    # For each depth: the rows that can still get there, and for each the players on which it fails and the background
    # rows that fail on none of those.
    rows, next_nodes = np.empty((depths, height), np.uint32), np.empty((depths, height), np.int32)
    failed, partners = np.empty((depths, height), np.uint64), np.empty((depths, 2, height), np.uint64)
    counts, nodes, tried = np.empty(depths, np.int64), np.empty(depths, np.int64), np.empty(depths, np.int64)
    slots_above, slot_at = np.empty(depths, np.int64), np.empty(depths, np.int64)
    live, failing_before = np.empty((depths, 2), np.uint64), np.empty((depths, 2), np.uint64)
    going = np.empty((depths, 3, 2), np.uint64)  # the background rows that take each side
    player_in, failing = np.empty(WORD, np.int64), np.zeros((WORD, 2), np.uint64)  # by slot
    groups, sizes = np.empty(2 * WORD, np.uint64), np.empty(2 * WORD)
    keys, leaves_of_keys = np.zeros(_CACHED, np.uint64), np.zeros(_CACHED, np.int64)
    shares, leaves_met = np.empty((_CACHED, WORD)), 0

    live[0, 0] = live[0, 1] = 0
    for row in range(background.shape[1]):
        live[0, row // WORD] |= u(1) << u(row % WORD)
    for row in range(height):
        rows[0, row], failed[0, row] = row, 0
        partners[0, 0, row], partners[0, 1, row] = live[0, 0], live[0, 1]
    for tree in range(first, last):
        root = first_leaf = first_side = 0
        if tree:
            root, first_leaf, first_side = ends[tree - 1, 0], ends[tree - 1, 1], ends[tree - 1, 2]
        sides = level_sides[first_side : ends[tree, 2]]
        depth = 0 if ends[tree, 0] > root else -1
        counts[0], nodes[0], tried[0], slots_above[0] = height, root, 0, 0
        while depth >= 0:
            node, count, side = nodes[depth], counts[depth], tried[depth]
            if side == 0:  # just arrived: find the split's slot, and where everyone goes
                is_level = splits[node, 0] < 0
                column, threshold = ~splits[node, 0] if is_level else splits[node, 0], thresholds[node]
                slot = 0
                while slot < slots_above[depth] and player_in[slot] != players[column]:
                    slot += 1
                player_in[slot], slot_at[depth] = players[column], slot
                for place in range(count):
                    taken = _side(x[u(column), rows[depth, place]], is_level, threshold, sides)
                    next_nodes[depth, place] = splits[u(node), u(1 + taken)]
                for word in range(2):
                    failing_before[depth, word], bits = failing[slot, word], live[depth, word]
                    going[depth, 0, word] = going[depth, 1, word] = going[depth, 2, word] = 0
                    while bits:
                        bit = _lowest(bits)
                        taken = _side(background[u(column), u(word * WORD) + bit], is_level, threshold, sides)
                        going[depth, u(taken), word] |= u(1) << bit
                        bits &= bits - u(1)
            slot = slot_at[depth]
            failing[slot, 0], failing[slot, 1] = failing_before[depth, 0], failing_before[depth, 1]
            if side == 3:
                depth -= 1
                continue
            tried[depth], child = side + 1, splits[node, 1 + side]
            if (side > 0 and child == splits[node, 1]) or (side > 1 and child == splits[node, 2]):
                continue
            for other in range(3):
                if splits[node, 1 + other] != child:
                    failing[slot, 0] |= going[depth, other, 0]
                    failing[slot, 1] |= going[depth, other, 1]
            below, kept, slots = depth + 1, u(0), max(slots_above[depth], slot + 1)
            failing_low, failing_high, live_low, live_high = failing[slot, 0], failing[slot, 1], u(0), u(0)
            for place in range(count):
                own = failed[depth, place] | (u(next_nodes[depth, place] != child) << u(slot))
                if_failed = u(0) - ((own >> u(slot)) & u(1))
                low = partners[depth, 0, place] & ~(failing_low & if_failed)
                high = partners[depth, 1, place] & ~(failing_high & if_failed)
                rows[below, kept], failed[below, kept] = rows[depth, place], own
                partners[below, 0, kept], partners[below, 1, kept] = low, high
                live_low, live_high, kept = live_low | low, live_high | high, kept + u(low | high != 0)
            if kept and child >= 0:
                counts[below], nodes[below], tried[below], slots_above[below] = kept, root + child, 0, slots
                live[below, 0], live[below, 1], depth = live_low, live_high, below
            elif kept:
                found = _group_background(live_low, live_high, failing, slots, groups, sizes)
                leaves_met += 1
                for place in range(kept):
                    own = failed[below, place]
                    at = (own ^ (own >> u(10)) ^ (own >> u(20))) % u(_CACHED)
                    if leaves_of_keys[at] != leaves_met or keys[at] != own:
                        leaves_of_keys[at], keys[at] = leaves_met, own
                        _share_out(own, groups, sizes, found, weights, slots, shares, at)
                    for output in range(values.shape[1]):
                        value, row = values[u(first_leaf + ~child), output], rows[below, place]
                        for each in range(slots):
                            totals[output, u(player_in[each]), row] += value * shares[at, each]
