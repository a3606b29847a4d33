"""Ordered factors. An Enum does not say that it is one, so a formula names them in `contr.poly()`."""

from typing import TypeGuard

import numpy as np

from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.formula.polynomials import Polynomials
from tidyimb.formula.syntax import Call, Constant, Name, Node

CONTRASTS = "contr.poly"
MAX_ORDERED_LEVELS = 95  # as in R


def is_contrasts(node: Node) -> TypeGuard[Call]:
    return isinstance(node, Call) and node.function == CONTRASTS


def declared_by(call: Call) -> list[str]:
    names = []
    for keyword, argument in zip(call.keywords, call.arguments, strict=True):
        match keyword, argument:
            case "", Name(name) | Constant(str(name)):
                names.append(name)
            case _:
                raise ArgumentError(f"Cannot read {call}. Write it like {CONTRASTS}(grade, size).")
    return names


def contrasts_of(variable: Node) -> Call:
    """The variable that stands for an ordered factor's polynomials."""
    return Call(CONTRASTS, (variable,))


def learn_contrasts(variable: Node, count: int) -> Polynomials:
    """Polynomials of a level's position."""
    if count > MAX_ORDERED_LEVELS:
        raise DataError(
            f"{variable} has {count:,} levels, and polynomial contrasts take at most {MAX_ORDERED_LEVELS}. "
            "Make it a number instead."
        )
    return Polynomials.orthogonal(str(variable), np.arange(float(count)), count - 1)


def contrast_name(call: Call, index: int) -> str:
    """R's names: grade.L, grade.Q, grade.C, grade^4 and so on."""
    return f"{call.arguments[0]}{('.L', '.Q', '.C')[index] if index < 3 else f'^{index + 1}'}"
