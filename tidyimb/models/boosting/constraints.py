"""Monotone and interaction constraints: from the names of predictors to the positions that the libraries take."""

from collections.abc import Mapping

import numpy as np

from tidyimb.core.arrays import Bools, Ints
from tidyimb.core.errors import ArgumentError
from tidyimb.core.text import suggestion
from tidyimb.formula.syntax import Name
from tidyimb.models.engine import Arguments, Problem

_MONOTONE, _INTERACTION = "monotone_constraints", "interaction_constraints"


def nominal_columns(problem: Problem) -> Bools:
    """A Boolean arrives as codes too, but it has an order and serves as a number."""
    is_coded = np.array(problem.level_counts) > 0
    is_coded[[column for column, levels in enumerate(problem.levels) if levels == ("FALSE", "TRUE")]] = False
    return is_coded


def check_constraints(arguments: Arguments) -> None:
    signs, groups = arguments.get(_MONOTONE), arguments.get(_INTERACTION)
    if signs is not None and not (
        isinstance(signs, Mapping)
        and all(
            isinstance(name, str) and np.isscalar(sign) and sign in (-1, 0, 1) for name, sign in signs.items()
        )
    ):
        raise ArgumentError(
            f'`{_MONOTONE}` must give predictors by name, each with 1 to rise or -1 to fall, as in {{"age": 1}}, '
            f"not {signs!r}."
        )
    if groups is not None and not (
        isinstance(groups, list | tuple)
        and all(
            isinstance(g, list | tuple) and g and all(isinstance(name, str) for name in g) for g in groups
        )
    ):
        raise ArgumentError(
            f'`{_INTERACTION}` must be lists of the predictors that may interact, as in [["age", "sex"]], '
            f"not {groups!r}."
        )


def monotone_signs(problem: Problem, arguments: Arguments) -> Ints:
    """For each column of `x`, the way in which the event's probability, or the outcome, may move as it rises."""
    signs, is_nominal = np.zeros(len(problem.names), np.int64), nominal_columns(problem)
    for name, sign in (arguments.get(_MONOTONE) or {}).items():
        signs[column := _position(problem, _MONOTONE, name)] = sign
        if sign and is_nominal[column]:
            raise ArgumentError(
                f"`{_MONOTONE}` names {name!r}, which is nominal. Code its order as numbers first."
            )
    if signs.any() and len(problem.classes) > 2:
        raise ArgumentError(
            f"`{_MONOTONE}` needs two classes or a number. The probabilities of {len(problem.classes)} classes "
            "cannot all rise together."
        )
    return signs


def interaction_groups(problem: Problem, arguments: Arguments) -> list[list[int]]:
    """The columns that may share a branch. One that is not named stands alone, where LightGBM would drop it."""
    if arguments.get(_INTERACTION) is None:
        return []
    groups = [sorted({_position(problem, _INTERACTION, name) for name in g}) for g in arguments[_INTERACTION]]
    named = {column for group in groups for column in group}
    return groups + [[column] for column in range(len(problem.names)) if column not in named]


def _position(problem: Problem, argument: str, name: str) -> int:
    """The design writes a name as a formula would, and calls a Boolean's dummy after its level."""
    for spelling in (str(Name(name)), name, f"{Name(name)}TRUE"):
        if spelling in problem.names:
            return problem.names.index(spelling)
    raise ArgumentError(
        f"`{argument}` names {name!r}, which is not among the model's columns after any recipe and dummies. "
        + suggestion(name, problem.names)
    )
