"""Folds for an engine that learns its probabilities from held-out rows, when the recipe has a sampler.

Folds of the sampled rows would hold out synthetic rows that lie between training rows, or only the easy rows that a
cleaning step has left. So the raw rows are cut, and the recipe runs anew on each fold's training part.
"""

from typing import TYPE_CHECKING

import attrs

from tidyimb.core.errors import DataError, warn, without_warnings
from tidyimb.core.keys import Run
from tidyimb.core.random import Stream
from tidyimb.data.outcome import Classes, EventChoice
from tidyimb.models.engine import Problem
from tidyimb.models.fitting import ModelData, learn_design
from tidyimb.splits.holdout import raw_classes
from tidyimb.splits.inner import inner_splits
from tidyimb.splits.raw import RawRows
from tidyimb.workflows.held_out import cut_fold
from tidyimb.workflows.preprocessing import bake_holdout, preprocess_usable_rows

if TYPE_CHECKING:
    from tidyimb.workflows.workflow import Workflow


def unsampled_folds(
    workflow: "Workflow", rows: RawRows, design: ModelData, seed: int, run: Run
) -> list[Problem]:
    """Each fold's training rows, with its held-out rows as their `holdout`. None if the engine needs no folds."""
    engine, outcome = workflow.extract_spec_parsnip()._backend, design.input.outcome
    if not engine.probability_folds or not isinstance(outcome, Classes):
        return []
    rows = run(RawRows.repeated, rows, workflow._frequency_weights)
    levels, codes = raw_classes(rows.frame, workflow._outcome_column(rows.frame))
    labels = levels if set(levels) == set(outcome.levels) else ()  # a step may have recoded or filtered them
    splits = inner_splits(codes, rows.relations, Stream(seed), folds=engine.probability_folds, labels=labels)
    workflow, folds = attrs.evolve(workflow, event_choice=EventChoice()), []
    try:
        for training, held in splits:
            with without_warnings():  # the fit to all the rows has given them
                inner_rows, held_rows = cut_fold(rows, training, held, run)
                recipe, data, event = preprocess_usable_rows(workflow, inner_rows, run)
                inner = run(learn_design, data, workflow._formula, engine, "classification", event)
                holdout = inner.input.holdout_problem(bake_holdout(workflow, recipe, held_rows), engine)
            if inner.problem.classes != outcome.levels:
                raise DataError("A class has too few rows.")
            folds.append(attrs.evolve(inner.problem, holdout=holdout, seed=design.problem.seed))
    except DataError as error:
        warn(
            "The probabilities come from sampled rows and may be overconfident, because the recipe fails on "
            f"part of the data: {error}"
        )
        return []
    return folds
