"""Following each input through a recipe's steps, to find the labels that it had in training."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from tidyimb.data.schema import Labels

if TYPE_CHECKING:
    from tidyimb.recipes.fitted import TrainedStep


def labels_of_inputs(inputs: Iterable[str], steps: Sequence["TrainedStep"], of_outputs: Labels) -> Labels:
    """They come from the first step that knows them, or else from `of_outputs`, which a model knows.

    An input gets no labels, and so `()`, if a step such as `step_mutate` reads it and nothing knows them.
    """
    found: dict[str, Sequence[str]] = {}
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
            found |= {followed[name]: () for name in read if name in followed}
            in_place = [] if trained.lineage or trained.step.drops_rows else trained.columns
            renamed, gone = {}, [*trained.removed, *trained.lineage, *in_place]
        for name in gone:
            followed.pop(name, None)
        followed |= renamed
    return found | {source: of_outputs[name] for name, source in followed.items() if name in of_outputs}
