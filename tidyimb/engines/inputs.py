"""Checks and readings of a problem that the engines written in NumPy share."""

import numpy as np

from tidyimb.core.arrays import Bools, Floats
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.text import listing
from tidyimb.engines.base import Arguments, Engine, Problem, refuse_arguments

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
            f"The outcome has {len(problem.classes)} classes, {listing(problem.classes)}, not two. "
            "Use multinom_reg()."
        )


def require_moderate_values(problem: Problem) -> None:
    """Squares of the others overflow or vanish, and a column would pass for constant or collinear."""
    names, columns = [*problem.names, problem.outcome.name], [*problem.x.T, problem.y]
    for name, column in zip(names, columns, strict=True):
        squares = np.einsum("i,i", column, column)
        if np.isnan(squares):
            column = column[~np.isnan(column)]
            squares = np.einsum("i,i", column, column)
        if not 1 / _LARGEST_SQUARES < squares < _LARGEST_SQUARES and column.any():
            raise DataError(
                f"The values of {name!r} are too large or too small to compute with. Rescale them."
            )


def varying_columns(problem: Problem) -> Bools:
    """A missing value does not count as variation."""
    varying = np.array([_varies(column[:_FIRST_ROWS]) or _varies(column) for column in problem.x.T])
    if not varying.any():
        raise DataError(f"Every predictor is constant: {listing(problem.names)}.")
    return varying


def _varies(values: Floats) -> bool:
    return bool(np.fmin.reduce(values) < np.fmax.reduce(values))


def or_ones(weights: Floats | None, problem: Problem) -> Floats:
    return np.ones(len(problem.y)) if weights is None else weights


def count_cases(problem: Problem) -> int:
    return len(problem.y) if problem.frequencies is None else int(problem.frequencies.sum())
