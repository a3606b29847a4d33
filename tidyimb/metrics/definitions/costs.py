"""The cost of each kind of mistake."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import Number, OneOf
from tidyimb.core.errors import ArgumentError
from tidyimb.data.frames import EagerFrame, as_frame, require_columns
from tidyimb.data.outcome import find_class

Costs: TypeAlias = "Mapping[Any, float] | EagerFrame"

_CELLS = {"tp": (0, 0), "fp": (0, 1), "fn": (1, 0), "tn": (1, 1)}


def cost_matrix(costs: "Costs | None", levels: Sequence[str]) -> Floats:
    """Laid out like the confusion table, with the event first."""
    if costs is None:
        return 1 - np.eye(len(levels))
    if isinstance(costs, Mapping):
        entries = list(costs.items())
    else:
        frame = as_frame(costs, "costs")
        require_columns(frame.columns, ["truth", "estimate", "cost"])
        entries = [
            ((truth, guess), cost) for truth, guess, cost in frame.select("truth", "estimate", "cost").rows()
        ]
    by_name = any(isinstance(key, str) for key, _ in entries)
    matrix, given = (1 - np.eye(len(levels))) * by_name, set()
    for key, cost in entries:
        Number().check(f"costs[{key!r}]", cost)
        if (cell := _cell(key, levels)) in given:
            raise ArgumentError(f"`costs` gives the pair {key!r} twice.")
        matrix[cell] = cost
        given.add(cell)
    return matrix


def _cell(key: object, levels: Sequence[str]) -> tuple[int, int]:
    if isinstance(key, tuple) and len(key) == 2:
        truth, estimate = (levels.index(find_class(level, levels, "costs")) for level in key)
        return estimate, truth
    if len(levels) > 2:
        raise ArgumentError(
            f"With {len(levels)} classes, the keys of `costs` are (truth, estimate) pairs, not {key!r}."
        )
    OneOf(*_CELLS).check("a key of costs", key)
    return _CELLS[str(key)]
