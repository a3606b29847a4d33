"""`poly()` and `scale()`: the functions of a formula that learn from the training rows."""

from typing import TypeGuard

import numpy as np

from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.data.durations import predictor_kind
from tidyimb.data.matrices import floats_of
from tidyimb.data.numbers import has_distinct
from tidyimb.data.training import TrainingData
from tidyimb.formula.contrasts import is_contrasts
from tidyimb.formula.functions import BASIS_EXAMPLES, evaluate
from tidyimb.formula.polynomials import DEGREE, Polynomials
from tidyimb.formula.syntax import Call, Constant, Flag, Node

_DEFAULTS: dict[str, dict[str, int]] = {
    "poly": {"degree": 1, "raw": False},
    "scale": {"center": True, "scale": True},
}


def is_basis(node: Node) -> TypeGuard[Call]:
    return isinstance(node, Call) and node.function in BASIS_EXAMPLES


def source_of(variable: Node) -> Node:
    """What a basis is computed from. Any other variable is its own source."""
    return variable.arguments[0] if is_basis(variable) or is_contrasts(variable) else variable


def settings_of(call: Call) -> dict[str, int]:
    settings = dict(_DEFAULTS[call.function])
    for keyword, argument in list(zip(call.keywords, call.arguments, strict=True))[1:]:
        match argument:
            case Constant(degree) if call.function == "poly" and keyword in ("", "degree"):
                DEGREE.check("degree", degree)
                settings["degree"] = int(degree)
            case Flag() if keyword in settings and keyword != "degree":
                settings[keyword] = argument.value
            case _:
                raise ArgumentError(f"Cannot read {call}. Write it like {BASIS_EXAMPLES[call.function]}.")
    return settings


def learn_basis(call: Call, data: TrainingData) -> Polynomials:
    settings, source = settings_of(call), source_of(call)
    values = evaluate(source, data.repeated().frame).drop_nulls()
    if predictor_kind(values.dtype) != "numeric":
        raise DataError(f"{call} needs numbers, but {source} is {values.dtype}.")
    x = floats_of(values)
    if np.isinf(x).any():
        raise DataError(
            f"{call} needs finite numbers, but {source} holds {x[np.isinf(x)][0]}. Replace those."
        )
    if call.function == "poly":
        degree = settings["degree"]
        return Polynomials.raw(degree) if settings["raw"] else Polynomials.orthogonal(str(source), x, degree)
    if not has_distinct(x, 2):
        raise DataError(f"Cannot compute {call}, since {source} does not vary. Leave it out.")
    centre = float(x.mean()) if settings["center"] else 0.0
    unit = float(np.sqrt(np.square(x - centre).sum() / (len(x) - 1))) if settings["scale"] else 1.0
    return Polynomials([[centre]], unit, [1.0])
