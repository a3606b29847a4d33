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
_LARGEST_RANK, _NO_ROW = (1 << 32) - 1, 1 << 62
_HISTOGRAM, _BITMAP, _USED, _CONTENTS = range(4)  # the rows of `bins`
_LEFT, _RIGHT, _MISSING = 2, 4, 8  # a bit for each child of a split


class Rules(NamedTuple):
    classes: int  # 0 for regression
    mtry: int
    largest_leaf: int  # a node of no more rows is not split
    smallest_leaf: int
    depth: int
    random_cuts: bool


class _Node(NamedTuple):
    start: int  # of its part of `rows` and `loads`
    end: int
    size: int  # in drawn rows
    amount: int  # the sum of their outcomes
    squares: int  # with three or more classes, the sum of the squares of their counts
    classes: int
    bits: int  # of a load that hold the count


class _Binning(NamedTuple):
    """A rank's bin is `((rank + offset) >> shift) + 1`."""

    column: int
    offset: int
    shift: int
    levels: int  # for a random set of levels, a bit for each that is in the second of two bins
    cut: float  # for a random cut, which has a bin on each side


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
def _fitted_binning(ranks: Array, column: int, rows: Array, start: int, end: int) -> _Binning:
    """The finest that fits the node's ranks into the bins."""
    low, high = _LARGEST_RANK, 0
    for i in range(start, end):
        rank = np.int64(ranks[u(column), rows[u(i)]])
        low, high = min(low, (rank - 1) & _LARGEST_RANK), max(high, rank)
    shift = 0
    while (high - low) >> shift > _BINS - 2:
        shift += 1
    return _Binning(column, -low - 1, shift, 0, 0.0)


@helper
def _bin_of(binning: _Binning, rank: Any, value: float) -> int:
    if not rank:
        return 0
    if binning.levels:
        return 1 + ((binning.levels >> int(value)) & 1)
    at: int = ((rank + binning.offset) >> binning.shift) + 1
    return at


@helper
def _load_rows(times_drawn: Array, y: Array, classes: int, bits: int, rows: Array, loads: Array) -> int:
    """List the rows that were drawn, and give their number."""
    distinct = 0
    for row in range(len(y)):
        count, label = np.int64(times_drawn[row]), int(y[row]) if classes else 0
        rows[u(distinct)] = row
        loads[u(distinct)] = count + ((label if classes > 2 else count * label) << bits)
        distinct += count > 0
    return distinct


@helper
def _node_of(loads: Array, start: int, end: int, classes: int, bits: int, class_sizes: Array) -> _Node:
    total, squares, mask = 0, 0, (1 << bits) - 1
    for i in range(start, end):
        total += loads[u(i)]
    if classes > 2:
        for label in range(classes):
            class_sizes[label] = 0
        for i in range(start, end):
            class_sizes[u(loads[u(i)] >> bits)] += loads[u(i)] & mask
        for label in range(classes):
            squares += class_sizes[label] * class_sizes[label]
    return _Node(start, end, total & mask, total >> bits, squares, classes, bits)


@helper
def _is_pure(node: _Node) -> bool:
    if node.classes > 2:
        return node.squares == node.size * node.size
    return node.amount == 0 or (node.classes == 2 and node.amount == node.size)


@helper
def _fill_bins(
    x: Array,
    ranks: Array,
    rows: Array,
    loads: Array,
    node: _Node,
    binning: _Binning,
    bins: Array,
    links: Array,
) -> int:
    """List the bins that have rows, in order and with their contents, and give their number.

    A bin's content is the sum of its rows' loads. With three or more classes it is a link to its last row, which has
    one in `links` to the row before.
    """
    used_words = 0
    for i in range(node.start, node.end):
        cell = u(binning.column), rows[u(i)]
        at = _bin_of(binning, np.int64(ranks[cell]), x[cell] if binning.levels else 0.0)
        if node.classes > 2:
            links[u(i)], bins[_HISTOGRAM, u(at)] = bins[_HISTOGRAM, u(at)], i + 1
        else:
            bins[_HISTOGRAM, u(at)] += loads[u(i)]
        bins[_BITMAP, u(at >> 6)] |= 1 << (at & 63)
        used_words |= 1 << (at >> 6)
    used = 0
    while used_words:
        place = _lowest_bit(used_words)
        word, bins[_BITMAP, u(place)] = bins[_BITMAP, u(place)], 0
        used_words &= used_words - 1
        while word:
            at = 64 * place + _lowest_bit(word)
            bins[_USED, u(used)], bins[_CONTENTS, u(used)] = at, bins[_HISTOGRAM, u(at)]
            bins[_HISTOGRAM, u(at)] = 0
            word &= word - 1
            used += 1
    return used


@helper
def _better_cut(
    best: float,
    bins: Array,
    used: int,
    links: Array,
    loads: Array,
    node: _Node,
    class_sizes: Array,
    on_left: Array,
    smallest_leaf: int,
) -> tuple[float, int, bool]:
    """The score of the best cut, its last bin on the left, and whether missing values go left.

    The bin is -1 unless the cut beats `best`. Missing values are tried on the right, and then on the left.
    """
    has_missing, found, missing_go_left = int(bins[_USED, 0] == 0), -1, False
    bits, mask = node.bits, (1 << node.bits) - 1
    for attempt in range(1 + has_missing if used > 1 else 0):
        left, left_squares, right_squares = 0, 0, node.squares
        for label in range(node.classes if node.classes > 2 else 0):
            on_left[label] = 0
        first = has_missing - attempt
        for place in range(first, first + used - 1):
            if node.classes > 2:
                link = bins[_CONTENTS, u(place)]
                while link:
                    moved, label = loads[u(link - 1)] & mask, u(loads[u(link - 1)] >> bits)
                    left_squares += moved * (moved + 2 * on_left[label])
                    right_squares += moved * (moved - 2 * (class_sizes[label] - on_left[label]))
                    on_left[label] += moved
                    left, link = left + moved, links[u(link - 1)]
                left_size, right_size = float(left), float(node.size - left)
                above = left_squares * right_size + right_squares * left_size
            else:
                left += bins[_CONTENTS, u(place)]
                left_size, right_size = float(left & mask), float(node.size - (left & mask))
                above = ((left >> bits) * float(node.size) - node.amount * left_size) ** 2
            below = left_size * right_size  # dividing only for a new best is far quicker
            if above > best * below and min(left_size, right_size) >= smallest_leaf and bins[_USED, u(place)]:
                best, found = above / below, bins[_USED, u(place)]
                missing_go_left = attempt == 1 if has_missing else left_size >= right_size
    return best, found, missing_go_left


@helper
def _divide(
    x: Array,
    ranks: Array,
    rows: Array,
    loads: Array,
    node: _Node,
    binning: _Binning,
    last_bin: int,
    missing_go_left: bool,
    spare: Array,
) -> tuple[int, float]:
    """Put the left child's rows first. Gives where they end, and the threshold midway between the two sides."""
    middle, right, last_left, first_right = node.start, 0, 0, _NO_ROW  # those two hold a rank above a row
    for i in range(node.start, node.end):  # the rows keep their order, so that memory is read forwards
        row, load = rows[u(i)], loads[u(i)]
        rank = np.int64(ranks[u(binning.column), row])
        at = _bin_of(binning, rank, x[u(binning.column), row] if binning.levels else 0.0)
        goes_left = (at <= last_bin) & ((at > 0) | missing_go_left)
        rows[u(middle)], loads[u(middle)] = row, load
        spare[u(right), 0], spare[u(right), 1] = row, load
        last_left = max(last_left, (rank << 31 | row) if at <= last_bin else 0)
        first_right = min(first_right, (rank << 31 | row) if at > last_bin else _NO_ROW)
        middle, right = middle + goes_left, right + 1 - goes_left
    for i in range(right):
        rows[u(middle + i)], loads[u(middle + i)] = spare[i, 0], spare[i, 1]
    if first_right == _NO_ROW:  # only missing values go right
        return middle, np.inf
    low, high = x[binning.column, last_left & 0x7FFFFFFF], x[binning.column, first_right & 0x7FFFFFFF]
    return middle, low / 2 + high / 2 if low <= low / 2 + high / 2 < high else low


@helper
def _fill_leaf(y: Array, rows: Array, loads: Array, node: _Node, values: Array, leaf: int) -> None:
    for i in range(node.start, node.end):
        count, outcome = loads[u(i)] & ((1 << node.bits) - 1), y[rows[u(i)]]
        if node.classes > 2:
            values[leaf, u(outcome)] += count
        else:
            values[leaf, 0] += count * outcome
    for output in range(values.shape[1]):
        values[leaf, output] /= node.size


@helper
def _push(waiting: Array, top: int, start: int, end: int, depth: int, parent: int, sides: int) -> int:
    """Put a node on the stack. `sides` says which of its parent's children it is."""
    waiting[top, 0], waiting[top, 1], waiting[top, 2] = start, end, depth
    waiting[top, 3], waiting[top, 4] = parent, sides
    return top + 1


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
    (width, height), classes = ranks.shape, rules.classes
    bits, most = _bit_length(drawn.shape[1]), min(drawn.shape[1], height) + 1
    times_drawn, rows, links = (
        np.empty(height, np.uint32),
        np.empty(most, np.uint32),
        np.empty(most, np.uint32),
    )
    loads, spare, bins = (
        np.empty(most, np.int64),
        np.empty((most, 2), np.int64),
        np.empty((4, _BINS + 8), np.int64),
    )
    class_sizes, on_left = np.empty(classes, np.int64), np.empty(classes, np.int64)
    columns, state, waiting = np.empty(width, np.int64), np.empty(1, np.int64), np.empty((most, 5), np.int64)
    for at in range(_BINS):
        bins[_HISTOGRAM, at] = bins[_BITMAP, at] = 0
    for column in range(width):
        columns[column] = column
    state[0], split, leaf = seed, 0, 0

    for tree in range(len(drawn)):
        for row in range(height):
            times_drawn[row] = 0
        for at in range(drawn.shape[1]):
            row = u(drawn[tree, at])
            times_drawn[row] += 1
            in_bag[tree, row >> u(3)] |= 128 >> (drawn[tree, at] & 7)
        first_split, first_leaf = split, leaf
        top = _push(waiting, 0, 0, _load_rows(times_drawn, y, classes, bits, rows, loads), 0, 0, 0)
        while top:
            top -= 1
            start, end, depth = waiting[top, 0], waiting[top, 1], waiting[top, 2]
            unit = 1.0 if classes else _load_amounts(y, rows, loads, start, end, bits)
            node = _node_of(loads, start, end, classes, bits, class_sizes)
            may_split = (
                unit > 0 and not _is_pure(node) and node.size > rules.largest_leaf and depth < rules.depth
            )

            best, chosen, last_bin, missing_go_left = -1.0, _Binning(0, 0, 0, 0, 0.0), -1, False
            for attempt in range(rules.mtry if may_split else 0):
                other = attempt + int(_random(state) * (width - attempt))
                column = columns[u(other)]
                columns[u(other)], columns[attempt] = columns[attempt], column
                binning = _Binning(column, -1, 0, 0, 0.0)  # a bin for each rank
                if is_parted[u(column)]:
                    binning = _Binning(column, 0, 0, _random_levels(x, column, rows, start, end, state), 0.0)
                elif rules.random_cuts:
                    cut, rank = _random_cut(x, ranks, column, rows, start, end, _random(state))
                    binning = _Binning(column, _LARGEST_RANK - rank, 32, 0, cut)
                elif highest_ranks[u(column)] >= _BINS:
                    binning = _fitted_binning(ranks, column, rows, start, end)
                used = _fill_bins(x, ranks, rows, loads, node, binning, bins, links)
                best, found, side = _better_cut(
                    best, bins, used, links, loads, node, class_sizes, on_left, rules.smallest_leaf
                )
                if found >= 0:
                    chosen, last_bin, missing_go_left = binning, found, side

            for child in range(1, 4):
                if (waiting[top, 4] >> child) & 1:
                    splits[waiting[top, 3], child] = ~(leaf - first_leaf) if best < 0 else split - first_split
            if best < 0:
                _fill_leaf(y, rows, loads, node, values, leaf)
                leaf += 1
                continue
            middle, threshold = _divide(x, ranks, rows, loads, node, chosen, last_bin, missing_go_left, spare)
            splits[split, 0], thresholds[split] = chosen.column, threshold
            if threshold < np.inf and chosen.levels:
                splits[split, 0], thresholds[split] = ~chosen.column, chosen.levels
            elif threshold < np.inf and rules.random_cuts:
                thresholds[split] = chosen.cut
            gain = best - node.squares / node.size if classes > 2 else best / node.size * unit * unit
            gains[tree, chosen.column] += gain
            top = _push(
                waiting, top, middle, end, depth + 1, split, _RIGHT | _MISSING * (not missing_go_left)
            )
            top = _push(waiting, top, start, middle, depth + 1, split, _LEFT | _MISSING * missing_go_left)
            split += 1
        ends[tree, 0], ends[tree, 1] = split, leaf
