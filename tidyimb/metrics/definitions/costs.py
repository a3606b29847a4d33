"""The cost of each kind of mistake, which may depend on the row."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import Number, OneOf, check_type, public
from tidyimb.core.errors import ArgumentError
from tidyimb.core.placeholders import Tune, searched
from tidyimb.core.saved import saved_as
from tidyimb.core.text import call_text
from tidyimb.data.frames import EagerFrame, as_frame, require_columns
from tidyimb.data.outcome import find_class
from tidyimb.data.predictions import EQUIVOCAL
from tidyimb.metrics.scored import ConfusionTables

Costs: TypeAlias = "Mapping[Any, float | str | RowCost] | EagerFrame"
Cell: TypeAlias = tuple[int, int]  # the estimate and the truth, as in a confusion table

REFERRAL = "equivocal"  # the key of what it costs to leave a row undecided
_CELLS = {"tp": (0, 0), "fp": (0, 1), "fn": (1, 0), "tn": (1, 1)}


@saved_as("row_cost")
@attrs.frozen(repr=False)
class RowCost:
    """`plus`, and `times` the row's value in `column` if there is one."""

    column: str | None
    times: float = attrs.field(default=1, validator=Number(), metadata=searched(-1, 1, log10=True))
    plus: float = attrs.field(default=0, validator=Number())

    def of(self, values: Mapping[str, Floats], count: Floats | float = 1) -> Floats | float:
        """From each row's values; or from their sums, and the `count` of the rows in them."""
        return self.plus * count + (0 if self.column is None else self.times * values[self.column])

    def __repr__(self) -> str:
        return call_text("row_cost", self.column, times=self.times, plus=self.plus)


@public
def row_cost(column: str, *, times: float = 1, plus: float = 0) -> RowCost:
    """A cost that depends on the row: `times * column + plus`.

    It can stand for a number in the `costs` of :func:`decision_cost`, :func:`money_saved` and
    :meth:`Tailor.adjust_costs`. The name of a column alone is short for `row_cost(column)`.

    Args:
        column: The name of a numeric column, such as a payment's amount.
        times: What the column is multiplied by. In a tailor it can be `tune()`.
        plus: A fixed part, which is the same for every row.

    >>> costs = {"fn": "amount", "fp": ti.row_cost("amount", times=0.1, plus=5)}
    >>> rows = pl.DataFrame({"y": [1, 0], ".pred_class": [0, 1], "amount": [300, 50]})
    >>> ti.decision_cost(rows, "y", costs=costs)[".estimate"].item()
    155.0
    """
    check_type("column", column, str, "the name of a column")
    return RowCost(column, times, plus)


def as_mapping(costs: "Costs") -> dict[Any, Any]:
    """With R's frame of `truth`, `estimate` and `cost` turned into pairs."""
    if isinstance(costs, Mapping):
        return dict(costs)
    frame, found = as_frame(costs, "costs"), {}
    require_columns(frame.columns, ["truth", "estimate", "cost"])
    for truth, guess, cost in frame.select("truth", "estimate", "cost").rows():
        if (truth, guess) in found:
            raise ArgumentError(f"`costs` gives the pair {(truth, guess)!r} twice.")
        Number().check(f"costs[{(truth, guess)!r}]", cost)
        found[truth, guess] = cost
    return found


def cost_columns(costs: object) -> list[str]:
    """The columns that these costs read."""
    if not isinstance(costs, Mapping):
        return []
    names = [cost.column if isinstance(cost, RowCost) else cost for cost in costs.values()]
    columns = list(dict.fromkeys(name for name in names if isinstance(name, str)))
    return [*columns, EQUIVOCAL] if REFERRAL in costs else columns


def read_cost(key: object, cost: Any) -> RowCost:
    if isinstance(cost, RowCost):
        return cost
    if isinstance(cost, str):
        return RowCost(cost)
    if not isinstance(cost, Tune):
        try:
            Number().check(f"costs[{key!r}]", cost)
        except ArgumentError as error:
            raise ArgumentError(f"{error} It may also be a column's name or a row_cost().") from None
    return RowCost(None, plus=cost)


def cell_costs(costs: "Costs | None", levels: Sequence[str]) -> dict[Cell, RowCost]:
    """For `levels` with the event first. A cell that is left out costs nothing."""
    given = {key: cost for key, cost in as_mapping({} if costs is None else costs).items() if key != REFERRAL}
    found: dict[Cell, RowCost] = {}
    for key, cost in given.items():
        own = read_cost(key, cost)
        if (cell := _cell(key, levels)) in found:
            raise ArgumentError(f"`costs` gives the pair {key!r} twice.")
        found[cell] = own
    only_referral = isinstance(costs, Mapping) and list(costs) == [REFERRAL]
    if costs is None or only_referral or any(isinstance(key, str) for key in given):
        codes, one = range(len(levels)), RowCost(None, plus=1)
        return {(guess, truth): one for guess in codes for truth in codes if guess != truth} | found
    return found


def cost_matrix(costs: "Costs | None", levels: Sequence[str]) -> Floats:
    """Costs that are the same for every row, laid out like the confusion table, with the event first."""
    if names := cost_columns(costs):
        raise ArgumentError(
            f"These costs read {names[0]!r}, but here they must be numbers. Use decision_cost or money_saved."
        )
    return _fixed_parts(cell_costs(costs, levels), len(levels))


def total_cost(tables: ConfusionTables, costs: "Costs | None") -> Floats:
    """Of all the decisions in each table."""
    total: Floats = costs_by_estimate(tables, costs).sum(axis=-1)
    if not isinstance(costs, Mapping) or REFERRAL not in costs:
        return total
    if (left := tables.equivocal) is None:
        raise ArgumentError(f"The cost {REFERRAL!r} needs the predictions of adjust_equivocal_zone().")
    sums = {name: each.sum(axis=(-2, -1)) for name, each in left.sums.items()}
    referrals = read_cost(REFERRAL, costs[REFERRAL]).of(sums, left.counts.sum(axis=(-2, -1)))
    return np.asarray(total - costs_by_estimate(left, costs).sum(axis=-1) + referrals)


def costs_by_estimate(tables: ConfusionTables, costs: "Costs | None") -> Floats:
    """The total cost of the rows that were given each class, on the last axis."""
    cells = cell_costs(costs, tables.levels)
    totals: Floats = (tables.counts * _fixed_parts(cells, len(tables.levels))).sum(axis=-1)
    for (guess, truth), cost in cells.items():
        if cost.column is not None:
            totals[..., guess] += cost.times * tables.sum_of(cost.column)[..., guess, truth]
    return totals


def _fixed_parts(cells: Mapping[Cell, RowCost], classes: int) -> Floats:
    matrix = np.zeros((classes, classes))
    for cell, cost in cells.items():
        matrix[cell] = cost.plus
    return matrix


def _cell(key: object, levels: Sequence[str]) -> Cell:
    if isinstance(key, tuple) and len(key) == 2:
        truth, estimate = (levels.index(find_class(level, levels, "costs")) for level in key)
        return estimate, truth
    if len(levels) > 2:
        raise ArgumentError(
            f"With {len(levels)} classes, the keys of `costs` are (truth, estimate) pairs, not {key!r}."
        )
    OneOf(*_CELLS).check("a key of costs", key)
    return _CELLS[str(key)]
