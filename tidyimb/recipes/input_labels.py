"""Following each input through a recipe's steps, to find the labels that it had in training."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, cast

import attrs
import polars as pl

from tidyimb.data.schema import Labels
from tidyimb.data.spellings import ComparedLabels
from tidyimb.recipes.sql.expression import BoundExpression
from tidyimb.recipes.step import FittedStep

if TYPE_CHECKING:
    from tidyimb.recipes.fitted import TrainedStep

_TESTS_TEXT = re.compile(r" [=!]=v? |\.(sql_is_in|is_in|replace|contains|starts_with|ends_with)")


def labels_of_inputs(inputs: Iterable[str], steps: Sequence["TrainedStep"], of_outputs: Labels) -> Labels:
    """They come from the first step that knows them, or else from `of_outputs`, which a model knows.

    If a step such as `step_mutate` reads an input and nothing knows its labels, it gets `ComparedLabels`.
    """
    found: dict[str, Sequence[str]] = {}
    comparisons: list[tuple[str, str]] = []
    followed = {name: name for name in inputs}  # the input that each column still is
    for trained in steps:
        fitted = trained.fitted
        for name, levels in fitted.seen_levels().items():
            if name in followed:
                found[followed.pop(name)] = levels
        if fitted.keeps_labels:
            renamed = {new: followed[old] for old, new in fitted.new_names.items() if old in followed}
            gone = trained.removed + list(fitted.new_names)
        else:
            read = {name for names in (trained.columns, *trained.lineage.values()) for name in names}
            found |= {followed[name]: ComparedLabels() for name in read if name in followed}
            comparisons += [(followed[name], text) for name, text in _comparisons(fitted) if name in followed]
            in_place = [] if trained.lineage or trained.step.drops_rows else trained.columns
            renamed, gone = {}, [*trained.removed, *trained.lineage, *in_place]
        for name in gone:
            followed.pop(name, None)
        followed |= renamed
    found |= {source: of_outputs[name] for name, source in followed.items() if name in of_outputs}
    return found | {
        name: ComparedLabels.of(name, [*comparisons, *((name, text) for text in labels)])
        for name, labels in found.items()
        if isinstance(labels, ComparedLabels)
    }


def _comparisons(part: object) -> Iterator[tuple[str, str]]:
    """Each column that a fitted step's expressions compare with some text, and that text."""
    if isinstance(part, BoundExpression):
        yield from _text_arguments(part.expression.compile())
    elif isinstance(part, FittedStep) and attrs.has(type(part)):
        yield from _comparisons(attrs.astuple(cast(Any, part), recurse=False))
    elif isinstance(part, list | tuple):
        for item in part:
            yield from _comparisons(item)


def _text_arguments(expr: pl.Expr) -> Iterator[tuple[str, str]]:
    """The text that `==`, `is_in` and the like test a column for."""
    parts = expr.meta.pop()
    columns = [part.meta.output_name() for part in parts if part.meta.is_column()]
    literals = [part for part in parts if part.meta.is_literal()]
    if len(columns) == 1 == len(parts) - len(literals) and _TESTS_TEXT.search(str(expr)):
        for value in (value for literal in literals for value in pl.select(literal).to_series().to_list()):
            items = value if isinstance(value, list) else [value]
            yield from ((columns[0], item) for item in items if isinstance(item, str))
    for part in parts:
        yield from _text_arguments(part)
