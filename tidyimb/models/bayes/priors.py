"""What the models that apply Bayes' rule share: class priors, and leaving out constant columns."""

from collections.abc import Callable, Mapping
from itertools import compress

import numpy as np

from tidyimb.core.arrays import Bools, Floats
from tidyimb.core.checks import POSITIVE, check_type
from tidyimb.core.errors import ArgumentError
from tidyimb.core.text import format_list
from tidyimb.data.outcome import count_classes, find_class
from tidyimb.models.engine import Arguments, Problem
from tidyimb.numerics.least_squares import by_rows
from tidyimb.numerics.likelihoods import softmax


def class_priors(problem: Problem, arguments: Arguments) -> Floats:
    """The classes' shares of the rows, unless the engine argument `prior` gives others."""
    classes, given = problem.classes, arguments.get("prior")
    if given is None:
        return count_classes(problem.codes, len(classes), None) / len(problem.y)
    check_type("prior", given, (Mapping, list, tuple), "a mapping from classes to probabilities")
    for value in given.values() if isinstance(given, Mapping) else given:
        POSITIVE.check("prior", value)
    if not isinstance(given, Mapping):
        if len(set(given)) > 1 or len(given) != len(classes):  # a list's order could be misread
            raise ArgumentError(
                f"Give `prior` as a mapping from each of {format_list(classes)} to its probability, not {given!r}."
            )
        given = dict(zip(classes, given, strict=True))
    by_label = {find_class(label, classes, "prior"): value for label, value in given.items()}
    if absent := [level for level in classes if level not in by_label]:
        raise ArgumentError(
            f"`prior` has no probability for {format_list(absent)}. Give one for every class."
        )
    priors = np.array([by_label[level] for level in classes], np.float64)
    return priors / float(priors.sum())


def posterior(scores_of: Callable[[Floats], Floats], x: Floats) -> Floats:
    """`scores_of` gives the log of each class's prior times its density, for a block of rows."""
    return np.concatenate(by_rows(lambda rows: softmax(scores_of(x[rows])), x))


def constant_note(problem: Problem, varying: Bools) -> str | None:
    if varying.all():
        return None
    return f"The fit leaves out what is constant: {format_list(compress(problem.names, ~varying))}."


def prior_lines(classes: tuple[str, ...], priors: Floats, notes: list[str]) -> str:
    shares = ", ".join(f"{level!r} {prior:.4g}" for level, prior in zip(classes, priors, strict=True))
    return "\n".join([f"Prior probabilities: {shares}", *notes])
