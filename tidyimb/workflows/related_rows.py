"""What `fit(data, group=, time=)` does to a workflow, and the check that other rows obey it."""

import datetime as dt
from typing import TYPE_CHECKING

import attrs
import numpy as np
import polars as pl

from tidyimb.core.errors import ArgumentError
from tidyimb.data.frames import pick
from tidyimb.data.relations import RelatedBy, RowRelations, read_gap
from tidyimb.data.training import GROUP, PREDICTOR, TIME
from tidyimb.formula import Formula
from tidyimb.recipes.recipe import Recipe
from tidyimb.selectors import named_columns

if TYPE_CHECKING:
    from tidyimb.workflows.workflow import Workflow

_TOLERATED_SHARE = 0.1  # a few ids are shared by chance, as names are


def with_stated_relations(
    workflow: "Workflow",
    frame: pl.DataFrame,
    carried: RelatedBy,
    group: str | None,
    time: str | None,
    gap: float | dt.timedelta | None,
) -> "Workflow":
    """The workflow with all that is known of how these rows are related, so that it refits in the same way."""
    stated = RelatedBy(group=group, time=time)
    RowRelations().read(frame, stated).check_readable()
    if workflow._outcome_column(frame) in stated.columns:
        raise ArgumentError("The outcome cannot also be the `group` or the `time`.")
    preprocessor = workflow._preprocessor()
    for role, name in ((GROUP, group), (TIME, time)):
        if name is not None:
            preprocessor = _out_of_dot(preprocessor, frame, name, role)
    workflow = attrs.evolve(
        workflow, preprocessor=preprocessor, related_by=stated.or_else(workflow.related_by)
    )
    related_by = workflow._related_by(frame, carried)
    if gap is not None:
        if not related_by.is_timed:
            raise ArgumentError("`gap` is a stretch of time, so it needs `time` too.")
        related_by = attrs.evolve(related_by, gap=read_gap(gap, frame, related_by.time))
    return attrs.evolve(workflow, related_by=related_by)


def _out_of_dot(
    preprocessor: Recipe | Formula, frame: pl.DataFrame, name: str, role: str
) -> Recipe | Formula:
    """A column that is a predictor only because `.` takes everything stops being one."""
    if isinstance(preprocessor, Formula):
        is_in_dot = name not in preprocessor.columns and name in preprocessor.terms(frame.columns).columns
        return preprocessor.without(name) if is_in_dot else preprocessor
    selectors = [each.columns for each in preprocessor.role_updates] + [
        each.columns for each in preprocessor.steps
    ]
    named = {each for selector in selectors for each in named_columns(selector)}
    named.update(preprocessor.formula.columns if preprocessor.formula else ())
    if name in named or preprocessor._roles_for(frame).get(name) != PREDICTOR:
        return preprocessor
    return preprocessor.update_role(name, new_role=role)


def describe_leak(related_by: RelatedBy, training: pl.DataFrame, held: pl.DataFrame) -> str | None:
    """How rows that should be new to the model are related to its training rows, if they are."""
    columns = [name for name in related_by.columns if name in training and name in held]
    if not columns or held.is_empty():
        return None
    both = pl.concat([pick(training, columns), pick(held, columns)], how="vertical_relaxed")
    relations, is_held = RowRelations().read(both, related_by), np.arange(both.height) >= training.height
    if related_by.time is not None and (times := relations.times) is not None:
        # Later rows of a known group are what a forecast meets, so groups may then be shared.
        share = np.mean(times[is_held] < times[~is_held].max())
        found = f"come before the last training row by {related_by.time!r}"
    elif (groups := relations.group_ids) is not None:
        share = np.isin(groups[is_held], groups[~is_held]).mean()
        found = f"have the same {related_by.group!r} as a training row"
    else:
        return None
    return f"{share:.0%} of the held-out rows {found}" if share > _TOLERATED_SHARE else None
