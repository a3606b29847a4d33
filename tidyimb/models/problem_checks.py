"""Input checks and helpers for the engines written in NumPy."""

import numpy as np

from tidyimb.core.arrays import Bools, Floats
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.text import format_list
from tidyimb.models.engine import Arguments, Engine, Problem, refuse_arguments

_LARGEST_SQUARES = 1e250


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
    """Refuse columns whose squares overflow or underflow, which would pass for constant or collinear."""
    for name, column in zip([*problem.names, problem.outcome.name], [*problem.x.T, problem.y], strict=True):
        if np.isnan(squares := np.einsum("i,i", column, column)):
            column = column[~np.isnan(column)]
            squares = np.einsum("i,i", column, column)
        if not 1 / _LARGEST_SQUARES < squares < _LARGEST_SQUARES and column.any():
            raise DataError(
                f"The values of {name!r} are too large or too small to compute with. Rescale them."
            )


def varying_columns(problem: Problem) -> Bools:
    """A missing value does not count as variation."""
    varying: Bools = np.fmin.reduce(problem.x) < np.fmax.reduce(problem.x)
    if not varying.any():
        raise DataError(f"Every predictor is constant: {format_list(problem.names)}.")
    return varying


def weights_or_ones(weights: Floats | None, problem: Problem) -> Floats:
    return np.ones(len(problem.y)) if weights is None else weights


def count_cases(problem: Problem) -> int:
    return len(problem.y) if problem.frequencies is None else int(problem.frequencies.sum())
