"""The loops that grow a forest's trees.

A column is known by the ranks of its values, from 1, with 0 for missing. To try it at a node, the node's rows are added
into a histogram, and only the bins that have rows are visited, through a bitmap. Each rank has a bin of its own, unless
the node's ranks span more than there are bins. Then neighbouring ranks share one, until a later node tells them apart.

Each distinct row of a bootstrap has one whole number, its *load*. The low bits say how often it was drawn. The high
bits hold that count times its outcome, so one addition sums both, or with three or more classes just its class.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from tidyimb.numerics.trees.compiled import Kernel, helper

Array = Any
u = np.uint64  # as an index, it spares Numba the test for a negative one

MOST_PARTED_LEVELS = 53  # as in ranger: a threshold has that many bits
_BINS = 4096  # 64 words of 64 bits. The first is for missing values
_MOST_OUTCOME_BITS = 40
_LARGEST_RANK = (1 << 32) - 1


class Rules(NamedTuple):
    classes: int  # 0 for regression
    mtry: int
    largest_leaf: int  # a node of no more rows is not split
    smallest_leaf: int
    depth: int
    random_cuts: bool


@intrinsic
def _lowest_bit(_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, True))

    return types.int64(word), generate


@helper
def _random(state: Array) -> float:
    """Between 0 and 1, by SplitMix64 (Steele, Lea and Flood, 2014)."""
    state[0] += -0x61C8864680B583EB
    z = (u(state[0]) ^ (u(state[0]) >> u(30))) * u(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> u(27))) * u(0x94D049BB133111EB)
    return ((z ^ (z >> u(31))) >> u(11)) / 2.0**53


@helper
def _bit_length(number: int) -> int:
    bits = 0
    while number >> bits:
        bits += 1
    return bits


@helper
def _load_amounts(y: Array, rows: Array, loads: Array, start: int, end: int, bits: int) -> float:
    """Put a numeric outcome into the loads, as a whole number of the unit that is returned: 0 if it is constant."""
    low, high = np.inf, -np.inf
    for i in range(start, end):
        low, high = min(low, y[rows[u(i)]]), max(high, y[rows[u(i)]])
    unit = (high - low) / (1 << min(62 - 2 * bits, _MOST_OUTCOME_BITS))
    if unit > 0:
        for i in range(start, end):
            count = loads[u(i)] & ((1 << bits) - 1)
            loads[u(i)] = count + (count * int((y[rows[u(i)]] - low) / unit) << bits)
    return unit


@helper
def _random_cut(x: Array, ranks: Array, column: int, rows: Array, start: int, end: int, place: float) -> Any:
    """A value at this `place` between the node's least and greatest, and the highest rank that is not above it."""
    low, high, rank = np.inf, -np.inf, 0
    for i in range(start, end):
        value = x[u(column), rows[u(i)]]
        low, high = value if value < low else low, value if value > high else high
    cut = low * (1 - place) + high * place if low < high else low
    for i in range(start, end):
        row = rows[u(i)]
        rank = max(rank, ranks[u(column), row] * (x[u(column), row] <= cut))
    return cut, rank


@helper
def _random_levels(x: Array, column: int, rows: Array, start: int, end: int, state: Array) -> int:
    """A bit for each level that is to go right. Each side gets some of the node's levels, if it has several."""
    present = 0
    for i in range(start, end):
        code = x[u(column), rows[u(i)]]
        present |= 1 << int(code) if code == code else 0
    while True:
        chosen = int(_random(state) * 2.0**MOST_PARTED_LEVELS)
        if chosen and (0 < chosen & present < present or not present & (present - 1)):
            return chosen


@helper
def _binning(ranks: Array, column: int, rows: Array, start: int, end: int) -> Any:
    """The offset and the shift that fit the node's ranks into the bins."""
    low, high = _LARGEST_RANK, 0
    for i in range(start, end):
        rank = np.int64(ranks[u(column), rows[u(i)]])
        low, high = min(low, (rank - 1) & _LARGEST_RANK), max(high, rank)
    shift = 0
    while (high - low) >> shift > _BINS - 2:
        shift += 1
    return -low - 1, shift


@Kernel
def grow_trees(
    x: Array,
    ranks: Array,
    highest_ranks: Array,
    is_parted: Array,
    y: Array,
    drawn: Array,
    rules: Rules,
    seed: int,
    ends: Array,
    splits: Array,
    thresholds: Array,
    values: Array,
    gains: Array,
    in_bag: Array,
) -> None:
    """Grow a tree on each row of `drawn`, into the arrays from `ends` on. `x` and `ranks` have a row for each column.

    A column that `is_parted` gets random sets of its levels for cuts. Its splits have `~column`, and as their threshold
    a bit for each level that goes right. `gains` gets the squared error that each column's splits remove.
    `values`, `gains` and `in_bag` start as zeros.
    """
    width, height = ranks.shape
    size, classes, smallest = drawn.shape[1], rules.classes, rules.smallest_leaf
    bits, most = _bit_length(size), min(size, height) + 1
    mask, has_lists = (1 << bits) - 1, classes > 2
    rows, right_rows = np.empty(most, np.uint32), np.empty(most, np.uint32)
    loads, right_loads = np.empty(most, np.int64), np.empty(most, np.int64)
    times_drawn, links = np.empty(height, np.uint32), np.empty(most, np.uint32)
    histogram, words = np.empty(_BINS, np.int64), np.empty(_BINS // 64, np.int64)
    used_bins, contents = np.empty(_BINS, np.int64), np.empty(_BINS, np.int64)
    in_node, on_left = np.empty(classes + 1, np.int64), np.empty(classes + 1, np.int64)
    columns, waiting, state = np.empty(width, np.int64), np.empty(5 * most, np.int64), np.empty(1, np.int64)
    for at in range(_BINS):
        histogram[at] = words[at >> 6] = 0
    for column in range(width):
        columns[column] = column
    state[0], split, leaf = seed, 0, 0

    for tree in range(len(drawn)):
        for row in range(height):
            times_drawn[row] = 0
        for at in range(size):
            times_drawn[u(drawn[tree, at])] += 1
        distinct = 0
        for row in range(height):
            count, label = np.int64(times_drawn[row]), int(y[row]) if classes else 0
            rows[u(distinct)], loads[u(distinct)] = (
                row,
                count + ((label if has_lists else count * label) << bits),
            )
            in_bag[tree, u(row >> 3)] |= (count > 0) << (7 - (row & 7))
            distinct += count > 0

        # A node is its rows' start and end, its depth, its parent, and which of the parent's children it is, as bits.
        first_split, first_leaf, top = split, leaf, 5
        waiting[0], waiting[1], waiting[2], waiting[3], waiting[4] = 0, distinct, 0, 0, 0
        while top:
            top -= 5
            start, end, depth = waiting[top], waiting[top + 1], waiting[top + 2]
            parent, sides = waiting[top + 3], waiting[top + 4]
            unit = 1.0 if classes else _load_amounts(y, rows, loads, start, end, bits)
            total = squares = 0
            for i in range(start, end):
                total += loads[u(i)]
            count, amount = total & mask, total >> bits
            is_pure = unit == 0 or (classes == 2 and (amount == 0 or amount == count))
            if has_lists:
                for label in range(classes):
                    in_node[label] = 0
                for i in range(start, end):
                    in_node[u(loads[u(i)] >> bits)] += loads[u(i)] & mask
                for label in range(classes):
                    squares += in_node[label] * in_node[label]
                is_pure = squares == count * count

            may_split = not is_pure and count > rules.largest_leaf and depth < rules.depth
            best, best_column, best_rank, best_cut, missing_go_left = -1.0, 0, 0, 0.0, 0
            best_levels = 0
            for attempt in range(rules.mtry if may_split else 0):
                other = attempt + int(_random(state) * (width - attempt))
                column = columns[u(other)]
                columns[u(other)], columns[attempt] = columns[attempt], column
                offset, shift, cut, levels = -1, 0, 0.0, 0
                if is_parted[u(column)]:
                    levels = _random_levels(x, column, rows, start, end, state)
                elif rules.random_cuts:  # two bins, one on each side of the cut
                    cut, rank = _random_cut(x, ranks, column, rows, start, end, _random(state))
                    offset, shift = _LARGEST_RANK - rank, 32
                elif highest_ranks[u(column)] >= _BINS:
                    offset, shift = _binning(ranks, column, rows, start, end)

                # A bin sums its rows' loads, or with several classes links to its last row, and that to the one before.
                used_words = 0
                for i in range(start, end):
                    rank = np.int64(ranks[u(column), rows[u(i)]])
                    if levels and rank:
                        rank = 1 + ((levels >> int(x[u(column), rows[u(i)]])) & 1)
                    at = ((rank + offset) >> shift) + 1 if rank else 0
                    if has_lists:
                        links[u(i)], histogram[u(at)] = histogram[u(at)], i + 1
                    else:
                        histogram[u(at)] += loads[u(i)]
                    words[u(at >> 6)] |= 1 << (at & 63)
                    used_words |= 1 << (at >> 6)
                used = 0
                while used_words:
                    place = _lowest_bit(used_words)
                    word, words[u(place)] = words[u(place)], 0
                    used_words &= used_words - 1
                    while word:
                        at = 64 * place + _lowest_bit(word)
                        used_bins[u(used)], contents[u(used)], histogram[u(at)] = at, histogram[u(at)], 0
                        word &= word - 1
                        used += 1

                # Missing values, which are in the first bin, are tried on the right and then on the left.
                has_missing, found = int(used_bins[0] == 0), -1
                for left_too in range(1 + has_missing if used > 1 else 0):
                    left, left_squares, right_squares = 0, 0, squares
                    for label in range(classes if has_lists else 0):
                        on_left[label] = 0
                    for place in range(has_missing - left_too, used - 1 + has_missing - left_too):
                        if has_lists:
                            link = contents[u(place)]
                            while link:
                                moved, label = loads[u(link - 1)] & mask, loads[u(link - 1)] >> bits
                                before = on_left[u(label)]
                                left_squares += moved * (moved + 2 * before)
                                right_squares += moved * (moved - 2 * (in_node[u(label)] - before))
                                on_left[u(label)], left, link = (
                                    before + moved,
                                    left + moved,
                                    links[u(link - 1)],
                                )
                            left_count, right_count = float(left), float(count - left)
                            above = left_squares * right_count + right_squares * left_count
                        else:
                            left += contents[u(place)]
                            left_count, right_count = float(left & mask), float(count - (left & mask))
                            above = ((left >> bits) * float(count) - amount * left_count) ** 2
                        below = left_count * right_count  # dividing only for a new best is far quicker
                        if (
                            above > best * below
                            and min(left_count, right_count) >= smallest
                            and used_bins[u(place)]
                        ):
                            best, found = above / below, used_bins[u(place)]
                            missing_go_left = left_too if has_missing else left_count >= right_count
                if found >= 0:
                    best_levels = levels
                    best_column, best_rank, best_cut = (
                        column,
                        min((found << shift) - offset, 1 << 32) - 1,
                        cut,
                    )

            node = split - first_split if best >= 0 else ~(leaf - first_leaf)
            for side in range(1, 4):
                if (sides >> side) & 1:
                    splits[parent, side] = node
            if best < 0:
                for i in range(start, end):
                    weight, outcome = (loads[u(i)] & mask), y[rows[u(i)]]
                    values[leaf, u(outcome) if has_lists else u(0)] += (
                        weight if has_lists else weight * outcome
                    )
                for output in range(values.shape[1]):
                    values[leaf, output] /= count
                leaf += 1
                continue

            # Rows keep their order, so that memory is read forwards. The threshold is midway between the two sides.
            middle, right, last_left, first_right = start, 0, 0, 1 << 62
            for i in range(start, end):
                row, load = rows[u(i)], loads[u(i)]
                rank = np.int64(ranks[u(best_column), row])
                if best_levels and rank:
                    rank = 1 + ((best_levels >> int(x[u(best_column), row])) & 1)
                goes_left = (rank <= best_rank) & ((rank > 0) | (missing_go_left > 0))
                rows[u(middle)], loads[u(middle)], right_rows[u(right)], right_loads[u(right)] = (
                    row,
                    load,
                    row,
                    load,
                )
                last_left = max(last_left, (rank << 31 | row) if rank <= best_rank else 0)
                first_right = min(first_right, (rank << 31 | row) if rank > best_rank else 1 << 62)
                middle, right = middle + goes_left, right + 1 - goes_left
            for i in range(right):
                rows[u(middle + i)], loads[u(middle + i)] = right_rows[i], right_loads[i]
            threshold = best_cut
            if first_right == 1 << 62:  # only missing values go right
                threshold = np.inf
            elif not rules.random_cuts:
                low, high = x[best_column, last_left & 0x7FFFFFFF], x[best_column, first_right & 0x7FFFFFFF]
                threshold = low / 2 + high / 2 if low <= low / 2 + high / 2 < high else low
            splits[split, 0], thresholds[split] = best_column, threshold
            if best_levels and threshold < np.inf:
                splits[split, 0], thresholds[split] = ~best_column, best_levels
            gains[tree, best_column] += best - squares / count if has_lists else best / count * unit * unit
            for side in range(2):  # the left child is taken next
                waiting[top], waiting[top + 1] = (start, middle) if side else (middle, end)
                waiting[top + 2], waiting[top + 3] = depth + 1, split
                waiting[top + 4] = (4 >> side) | (8 if missing_go_left == side else 0)
                top += 5
            split += 1
        ends[tree, 0], ends[tree, 1] = split, leaf
