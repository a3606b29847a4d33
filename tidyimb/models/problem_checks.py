"""Checks and readings of a problem that the engines written in NumPy share."""

import numpy as np

from tidyimb.core.arrays import Bools, Floats
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.text import format_list
from tidyimb.models.engine import Arguments, Engine, Problem, refuse_arguments
from tidyimb.numerics.least_squares import sums_by_rows

_LARGEST_SQUARES = 1e250
_FIRST_ROWS = 256  # these settle most columns


def refuse_penalty(engine: Engine, arguments: Arguments) -> None:
    if arguments["penalty"]:
        raise ArgumentError(
            f'The engine "{engine.name}" is unpenalised. For penalty={arguments["penalty"]!r}, use "glmnet".'
        )
    refuse_arguments(engine, arguments, "mixture")


def require_two_classes(problem: Problem) -> None:
    if len(problem.classes) != 2:
        raise DataError(
            f"The outcome has {len(problem.classes)} classes, {format_list(problem.classes)}, not two. "
            "Use multinom_reg()."
        )


def require_moderate_values(problem: Problem) -> None:
    """Squares of the others overflow or vanish, and a column would pass for constant or collinear."""
    x, y, names = problem.x, problem.y, [*problem.names, problem.outcome.name]

    def squares(rows: slice) -> tuple[Floats, Floats]:
        return np.vecdot(x[rows].T, x[rows].T), y[rows] @ y[rows]

    with np.errstate(over="ignore"):
        sums = np.append(*sums_by_rows(squares, x, is_light=True))
    for position in np.flatnonzero(~_is_moderate(sums)):
        column = x[:, position] if position < x.shape[1] else y
        column = column[~np.isnan(column)]
        if not _is_moderate(np.einsum("i,i", column, column)) and column.any():
            raise DataError(
                f"The values of {names[position]!r} are too large or too small to compute with. Rescale them."
            )


def _is_moderate(squares: Floats) -> Bools:
    return (squares > 1 / _LARGEST_SQUARES) & (squares < _LARGEST_SQUARES)


def varying_columns(problem: Problem) -> Bools:
    """A missing value does not count as variation."""
    varying = _varies(problem.x[:_FIRST_ROWS])
    for column in np.flatnonzero(~varying):
        varying[column] = _varies(problem.x[:, column])
    if not varying.any():
        raise DataError(f"Every predictor is constant: {format_list(problem.names)}.")
    return varying


def _varies(values: Floats) -> Bools:
    return np.asarray(np.fmin.reduce(values) < np.fmax.reduce(values))


def or_ones(weights: Floats | None, problem: Problem) -> Floats:
    return np.ones(len(problem.y)) if weights is None else weights


def count_cases(problem: Problem) -> int:
    return len(problem.y) if problem.frequencies is None else int(problem.frequencies.sum())
