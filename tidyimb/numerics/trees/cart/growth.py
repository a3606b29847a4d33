"""Growing a tree only as far as it is asked for, and giving its pruned form as `Trees`."""

import math
import threading
from collections.abc import Sequence
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from tidyimb.core.arrays import Floats, Ints, row_blocks, rows_by_code
from tidyimb.core.limits import check_size
from tidyimb.core.threads import in_threads, stop_if_asked
from tidyimb.numerics.trees.arrays import Trees
from tidyimb.numerics.trees.cart import search
from tidyimb.numerics.trees.cart.ordering import sorted_rows
from tidyimb.numerics.trees.cart.pruning import BRANCH, prune

_MANY_LEVELS = "Does a predictor have more levels than you expect? If it is an identifier, leave it out."


@attrs.frozen(eq=False)
class SortedRows:
    """Training rows, listed in each numeric column's order."""

    x: Floats  # a row for each column
    y: Floats
    classes: int  # 0 for regression
    level_counts: Ints
    order: NDArray[np.int32]

    @classmethod
    def of(cls, x: Floats, y: Floats, classes: int, level_counts: Sequence[int]) -> Self:
        check_size(max(level_counts), classes, _MANY_LEVELS)
        columns, order = np.ascontiguousarray(x.T, np.float64).view(), np.empty(x.shape[::-1], np.int32)
        columns.flags.writeable = False  # some are, and Numba would compile for each kind

        def sort(block: slice) -> None:
            for column in range(len(columns))[block]:
                order[column] = np.arange(len(x)) if level_counts[column] else sorted_rows(columns[column])

        in_threads(sort, row_blocks(len(columns), len(x), cells=1 << 16))
        return cls(columns, y, classes, np.array(level_counts, np.int64), order)


@attrs.frozen(eq=False)
class PrunedTree:
    """Its arrays have a row for each node, each before its descendants. So has `trees.values`."""

    trees: Trees
    entries: Ints  # how `trees` refers to the node, as a child
    sizes: Ints
    risks: Floats  # the weight of the misclassified rows, or the squared error
    importance: Floats  # of each column
    root_can_split: bool


class Growth:
    """A tree that keeps each split that it has found, for any later pruning. Threads may share it."""

    def __init__(
        self, rows: SortedRows, min_leaf: int, *, weights: Floats | None = None, copies: Ints | None = None
    ) -> None:
        """Give `weights`, which do not count in the sizes of nodes, or each row's `copies`, which do."""
        height, ones = len(rows.y), np.ones(len(rows.y))
        if copies is None:
            order, given, sizes = rows.order.copy(), np.arange(height), ones
        else:
            drawn = copies > 0
            order = np.compress(drawn.take(rows.order).ravel(), rows.order).reshape(len(rows.order), -1)
            given, sizes = np.flatnonzero(drawn), copies.astype(np.float64)
        # Squares must not overflow, and dividing by a power of two changes no rounding.
        self._y_unit, self._weight_unit = 1.0 if rows.classes else _unit(rows.y), _unit(weights)
        masses = sizes if weights is None else np.maximum(weights / self._weight_unit, 1e-100)
        cases = np.column_stack([rows.y / self._y_unit, masses, sizes])
        factors = _class_factors(rows.y, masses, rows.classes, are_whole=weights is None)
        self._sample = search.Sample(rows.x, cases, order, rows.level_counts, *factors, float(min_leaf))
        self._scratch = _scratch(rows, given)
        self._nodes, self._values = np.zeros(1, search.NODE), np.zeros((1, max(rows.classes, 1)))
        self._nodes["end"], self._nodes["ceiling"] = len(given), np.inf
        self._rules, self._levels = np.zeros(0, search.RULE), np.zeros(0, np.int32)
        self._progress = np.array([(1, 0, 0, 0)], search.PROGRESS)
        self._lock = threading.Lock()

    def pruned(self, cost_complexity: float, min_split: int, max_depth: int) -> PrunedTree:
        """The same tree, whatever has been asked for before."""
        limits = float(min_split), int(max_depth)
        with self._lock:
            nodes = self._grown(float(cost_complexity), *limits)
            kept, price = np.empty(len(nodes), np.int64), float(cost_complexity) * float(nodes["risk"][0])
            count = prune(nodes, price, *limits, np.zeros(len(nodes), BRANCH), kept)
            return self._assembled(nodes, kept[:count])

    def _grown(self, cost_complexity: float, min_split: float, max_depth: int) -> NDArray[Any]:
        stack, used = np.zeros(max_depth + 2, np.int64), self._progress[0]
        used["waiting"] = 1
        while used["waiting"]:
            stop_if_asked()
            self._values = _with_room(self._values, used["nodes"] + 2)
            self._nodes = _with_room(self._nodes, used["nodes"] + 2)
            self._rules = _with_room(self._rules, used["rules"] + search.MOST_RULES)
            self._levels = _with_room(self._levels, used["levels"] + len(self._scratch.listed))
            found = self._nodes, self._values, self._rules, self._levels
            search.grow(
                self._sample,
                self._scratch,
                *found,
                stack,
                self._progress,
                cost_complexity,
                min_split,
                max_depth,
            )
        return self._nodes[: used["nodes"]]

    def _assembled(self, nodes: NDArray[Any], kept: Ints) -> PrunedTree:
        places = np.full(len(nodes), -1)
        places[kept] = np.arange(len(kept))
        child, sizes = nodes["child"][kept], nodes["size"][kept].astype(np.int64)
        splits = np.flatnonzero((child > 0) & (places[child] >= 0))
        first, second, counts = places[child[splits]], places[child[splits] + 1], nodes["rules"][kept[splits]]
        rules = self._rules.take(_ranges(nodes["first_rule"][kept[splits]], counts))
        entries, ends = ~np.arange(len(kept)), counts.cumsum()
        entries[splits] = ends - counts

        # After the last surrogate, a row goes to the larger child. If they are as large, it stays.
        missing = np.arange(1, len(rules) + 1)
        larger = np.where(sizes[first] > sizes[second], entries[first], entries[second])
        missing[ends - 1] = np.where(sizes[first] == sizes[second], ~splits, larger)
        children = entries[first].repeat(counts), entries[second].repeat(counts)
        low, high = np.where(rules["low_side"], children[::-1], children)
        level_starts, level_sides = self._level_sides(rules)
        has_levels = rules["levels"] > 0
        trees = Trees(
            len(self._sample.x),
            np.array([[len(rules), len(kept), len(level_sides)]], np.int64),
            np.column_stack(
                [np.where(has_levels, ~rules["column"], rules["column"]), low, high, missing]
            ).astype(np.int32),
            np.where(has_levels, level_starts, np.nextafter(rules["cut"], -np.inf)),  # a tie goes high
            level_sides,
            self._values[kept] * self._y_unit,
        )
        credits = np.bincount(rules["column"], rules["credit"], trees.width)
        with np.errstate(over="ignore"):
            risks, importance = (
                each * self._weight_unit * self._y_unit * self._y_unit
                for each in (nodes["risk"][kept], credits)
            )
        return PrunedTree(trees, entries, sizes, risks, importance, bool(nodes["child"][0] > 0))

    def _level_sides(self, rules: NDArray[Any]) -> tuple[Ints, NDArray[np.uint8]]:
        """Where each rule's levels start, and their sides. A level that its node did not have counts as missing."""
        widths = self._sample.level_counts[rules["column"]]
        check_size(int(np.count_nonzero(widths)), int(widths.max(initial=0)), _MANY_LEVELS)
        starts, sides = widths.cumsum() - widths, np.full(widths.sum(), search.UNSENT, np.uint8)
        listed = self._levels[_ranges(rules["first_level"], rules["levels"])]
        sides[starts.repeat(rules["levels"]) + (listed >> 1)] = listed & 1
        return starts, sides


def _scratch(rows: SortedRows, given: Ints) -> search.Scratch:
    height, outputs, counts = len(rows.y), max(rows.classes, 1), rows.level_counts
    candidates = np.zeros(len(counts), search.RULE)
    candidates["column"], candidates["first_level"] = np.arange(len(counts)), counts.cumsum() - counts
    return search.Scratch(
        known=np.empty((len(given), 4)),
        tally=np.empty((2, outputs)),
        table=np.zeros((counts.max(), 4 + outputs)),
        candidates=candidates,
        listed=np.empty(counts.sum(), np.int32),
        votes=np.empty((height, 3)),
        sides=np.empty(height, np.uint8),
        spare=given.astype(np.int32),
    )


def _class_factors(y: Floats, weights: Floats, classes: int, *, are_whole: bool) -> tuple[Floats, Floats]:
    """What multiplies each class's weight in the risk, and in the Gini index.

    They are a class's prior over its share, and so 1 but for rounding, which decides ties.
    """
    if not classes:
        return np.empty(0), np.empty(0)
    codes = y.astype(np.int64)
    totals = exact = np.bincount(codes, weights, classes)
    if not are_whole:
        exact = np.array([math.fsum(weights[rows].tolist()) for rows in rows_by_code(codes, classes)])
    priors, shares = exact / math.fsum(exact), np.where(totals > 0, totals / weights.cumsum()[-1], 1)
    losses = priors[:, None].repeat(classes - 1, axis=1)  # `cumsum` adds in order, and `sum` does not
    return priors / shares, losses.cumsum(axis=1)[:, -1] / (losses.cumsum()[-1] * shares)


def _unit(values: Floats | None) -> float:
    return 1.0 if values is None else math.ldexp(0.5, math.frexp(np.abs(values).max())[1])


def _with_room(array: NDArray[Any], needed: int) -> NDArray[Any]:
    if needed <= len(array):
        return array
    larger = np.zeros((max(2 * needed, 1024), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def _ranges(starts: Ints, counts: Ints) -> Ints:
    """So many consecutive numbers from each start."""
    return np.asarray(np.arange(counts.sum()) + (starts - counts.cumsum() + counts).repeat(counts))
