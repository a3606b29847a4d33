"""Reading a tree as conditions on named columns."""

from collections.abc import Sequence

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.saved import saved_as
from tidyimb.numerics.trees.arrays import COLUMN, LEFT, MISSING, Trees

LOGICAL = ("FALSE", "TRUE")  # the levels of a Boolean column


def number_text(value: float, digits: int) -> str:
    """To so many significant digits, but with at least one decimal, which may be all that tells two years apart."""
    whole = len(f"{abs(value):.0f}")
    return f"{value:.{max(digits, whole + 1) if whole < 15 else digits}g}"


@attrs.frozen
class Comparison:
    name: str
    operator: str
    cut: float

    def test(self, digits: int, most_levels: int) -> str:
        whole_digits = len(f"{abs(self.cut):.0f}")  # a large cut, such as a time, keeps its fraction
        return f"{self.operator} {number_text(self.cut, min(max(digits, whole_digits + 2), 15))}"

    def sql(self) -> str:
        return f"{_quoted(self.name)} {self.operator} {self.cut:.15g}"


@attrs.frozen
class Membership:
    name: str
    levels: Sequence[str]
    is_logical: bool = False
    operator = "in"

    def test(self, digits: int, most_levels: int) -> str:
        rest = f" and {len(self.levels) - most_levels:,} more" if len(self.levels) > most_levels else ""
        return f"= {', '.join(self.levels[:most_levels])}{rest}"

    def sql(self) -> str:
        if self.is_logical:
            return f"{_quoted(self.name)} = {self.levels[0]}"
        labels = ", ".join(_quoted(level, "'") for level in self.levels)
        return f"{_quoted(self.name)} IN ({labels})"


Condition = Comparison | Membership


def _quoted(text: str, mark: str = '"') -> str:
    return mark + text.replace(mark, 2 * mark) + mark


@attrs.frozen(eq=False)
class Node:
    position: int  # in the tree's arrays
    number: int  # R's: the children of n are 2n and 2n + 1
    parent: "Node | None"
    condition: Condition | None  # that leads here from the parent
    size: int
    risk: float
    is_leaf: bool
    hidden_leaves: int  # below a split whose children are not listed

    @property
    def depth(self) -> int:
        return self.number.bit_length() - 1

    def rule(self) -> str:
        """The conditions from the root as SQL, without those that a later one implies."""
        path, node = [], self
        while node.parent and node.condition:
            path.append(node.condition)
            node = node.parent
        latest = {(each.name, each.operator): each for each in reversed(path)}
        return " AND ".join(each.sql() for each in latest.values()) or "TRUE"


@saved_as("engine.rpart_outline")
@attrs.frozen(eq=False)
class Outline:
    """What reading a tree takes, beyond its `Trees`. The arrays list each node before its descendants."""

    names: tuple[str, ...]
    levels: tuple[tuple[str, ...], ...]  # of each column
    entries: Ints  # how the `Trees` refer to the node, as a child
    sizes: Ints
    risks: Floats

    def suits(self, trees: Trees) -> bool:
        """Whether every node but the first is the child of just one other."""
        entries, shapes = self.entries, {each.shape for each in (self.entries, self.sizes, self.risks)}
        if shapes != {trees.values.shape[:1]} or {len(self.names), len(self.levels)} != {trees.width}:
            return False
        if not entries.dtype == self.sizes.dtype == np.int64 or self.risks.dtype != np.float64:
            return False
        if len(trees) != 1 or entries.max() >= len(trees.splits):
            return False
        children = trees.splits[entries[entries >= 0], LEFT:MISSING]
        is_distinct = np.diff(np.sort(entries)).all()
        return bool(is_distinct) and np.array_equal(np.sort(children, axis=None), np.sort(entries[1:]))

    def nodes(self, trees: Trees, depth: int | None) -> list[Node]:
        by_entry, leaves_before = self.entries.argsort(), np.append(0, np.cumsum(self.entries < 0))
        sorted_entries, found = self.entries[by_entry], []
        # Each with where its descendants end, its number, its parent and its condition.
        waiting: list[tuple[int, int, int, Node | None, Condition | None]]
        waiting = [(0, len(self.entries), 1, None, None)]
        while waiting:
            position, end, number, parent, condition = waiting.pop()
            split = int(self.entries[position])
            is_cut_short = split >= 0 and number.bit_length() - 1 == depth
            hidden = int(leaves_before[end] - leaves_before[position]) if is_cut_short else 0
            size, risk = int(self.sizes[position]), float(self.risks[position])
            found.append(node := Node(position, number, parent, condition, size, risk, split < 0, hidden))
            if split >= 0 and not is_cut_short:
                children = by_entry[sorted_entries.searchsorted(trees.splits[split, LEFT:MISSING])].tolist()
                (first, to_first), (second, to_second) = sorted(
                    zip(children, self._conditions(trees, split), strict=True), key=lambda pair: pair[0]
                )
                waiting.append((second, end, 2 * number + 1, node, to_second))
                waiting.append((first, second, 2 * number, node, to_first))
        return found

    def _conditions(self, trees: Trees, split: int) -> Sequence[Condition]:
        """For going left, and right."""
        column, threshold = int(trees.splits[split, COLUMN]), trees.thresholds[split]
        name, levels = self.names[max(column, ~column)], self.levels[max(column, ~column)]
        if column < 0:
            sides = trees.level_sides[int(threshold) :][: len(levels)]
            return [
                Membership(name, [levels[code] for code in np.flatnonzero(sides == side)]) for side in (0, 1)
            ]
        if levels == LOGICAL:
            return [Membership(name, [level], is_logical=True) for level in LOGICAL]
        return [
            Comparison(name, operator, float(np.nextafter(threshold, np.inf)) + 0.0)
            for operator in ("<", ">=")
        ]
