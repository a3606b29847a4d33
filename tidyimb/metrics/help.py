"""The signature and the help of each metric and of its `_vec` form.

A metric's docstring in the source has its formula, its own options and an example. The arguments that all share are
written here, once, and each metric gets those that apply to it.
"""

import functools
import inspect
import re
import textwrap
from collections.abc import Callable, Collection, Mapping
from typing import Any

from tidyimb.metrics.request import MetricInputs

_ONLY_FOR_CLASSES = ("estimator", "event", "event_level")

_signature = functools.cache(inspect.signature)


def with_own_options(
    method: Callable[..., Any],
    needs: MetricInputs,
    options: Mapping[str, Any],
    annotations: Mapping[str, Any],
) -> inspect.Signature:
    """The signature of a method of all metrics, with one metric's options in place of `**options`."""
    signature = _signature(method)
    left_out = ["self", "options", *(_ONLY_FOR_CLASSES if needs.numbers else ())]
    shared = {name: each for name, each in signature.parameters.items() if name not in left_out}
    own = (
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=default,
            annotation=annotations.get(name, inspect.Parameter.empty),
        )
        for name, default in options.items()
        if name not in shared
    )
    return signature.replace(parameters=sorted([*own, *shared.values()], key=lambda each: each.kind))


@functools.cache
def frame_help(doc: str, needs: MetricInputs, estimators: tuple[str, ...]) -> str:
    if needs.numbers:
        columns, estimate = "The column of predictions, which may be named here or as `estimate`.", "`.pred`"
    elif needs.scores:
        columns = (
            "The columns of probabilities, by name or selector. By default `.pred_<level>` for each class. A single "
            "`.pred_<level>` makes that level the event."
        )
        estimate = "those of `columns`"
    else:
        columns = "The column of predicted classes, which may be named here or as `estimate`."
        estimate = "`.pred_class`"
    first = {
        "data": "A frame with the outcome and the predictions, such as `augment` returns.",
        "truth": "The column of true outcomes.",
        "columns": columns,
    }
    last = {
        "estimate": f"The column of predictions. By default {estimate}.",
        **_shared(needs, estimators, "A column of weights"),
        "by": "Columns whose groups each get a row of the result.",
    }
    returns = (
        "A frame with `.metric`, `.estimator` and `.estimate`, which is null where the metric is undefined."
    )
    return _with_arguments(doc, first, last, returns)


def vector_help(name: str, doc: str, needs: MetricInputs, estimators: tuple[str, ...]) -> str:
    if needs.scores:
        estimate = (
            "The event's probabilities, or a frame or matrix with a column for each class. A frame's columns are "
            "matched by name. A matrix's follow an Enum's levels, or else sorted numbers."
        )
    else:
        estimate = f"The predicted {'numbers' if needs.numbers else 'classes'}, in the same order."
    first = {"truth": "The true outcomes, as a list, an array or a series.", "estimate": estimate}
    last = _shared(needs, estimators, "A vector of weights")
    text = _with_arguments(doc, first, last, "A number, or None where the metric is undefined.")
    return f"The form of :func:`{name}` that takes vectors and gives a number.\n\n{text}"


def _shared(needs: MetricInputs, estimators: Collection[str], weights: str) -> dict[str, str]:
    if "multiclass" in estimators:
        estimator = 'Rarely needed. With three or more classes and an event, "multiclass" scores all of them.'
    else:
        default, *others = (f'"{name}"' for name in estimators)
        estimator = (
            f"How to average over three or more classes: {default} (the default), {' or '.join(others)}."
        )
    arguments = {
        "estimator": estimator,
        "na_rm": "Drop rows that have a missing value, with a warning. With False, they make the result null.",
        "case_weights": f"{weights}. Whole weights equal repeated rows.",
        "event": "The class that counts as the event. By default that of the fit, or else an Enum's first level, True "
        "or 1, or the rarer class. Among three or more classes, it is scored against the rest.",
        "event_level": 'R\'s way to choose the event: the "first" or "second" level of `truth`.',
    }
    return {
        name: text for name, text in arguments.items() if not (needs.numbers and name in _ONLY_FOR_CLASSES)
    }


def _with_arguments(doc: str, first: Mapping[str, str], last: Mapping[str, str], returns: str) -> str:
    """`first` and `last` go round the entries of the docstring's own `Args:`, if it has any."""
    doc = inspect.cleandoc(doc)
    start = re.search(r"^(Args:|References:|>>>)|\Z", doc, re.MULTILINE)
    assert start is not None
    opening, rest, own = doc[: start.start()], doc[start.start() :], []
    if rest.startswith("Args:"):
        section, _, rest = rest.partition("\n\n")
        own = section.splitlines()[1:]
    lines = [opening.rstrip(), "", "Args:", *_entries(first), *own, *_entries(last)]
    return "\n".join([*lines, "", "Returns:", f"    {returns}", "", rest])


def _entries(arguments: Mapping[str, str]) -> list[str]:
    return [_entry(name, text) for name, text in arguments.items()]


@functools.cache
def _entry(name: str, text: str) -> str:
    return textwrap.fill(f"{name}: {text}", 112, initial_indent=" " * 4, subsequent_indent=" " * 8)
