"""What `fit(data, group=, time=)` does to a workflow."""

import datetime as dt
from typing import TYPE_CHECKING

import attrs
import polars as pl

from tidyimb.core.errors import ArgumentError
from tidyimb.data.relations import RelatedBy, mark_of, read_gap
from tidyimb.data.training import GROUP, PREDICTOR, TIME
from tidyimb.formula import Formula
from tidyimb.recipes.recipe import Recipe
from tidyimb.selectors import named_columns
from tidyimb.splits.raw import RawRows

if TYPE_CHECKING:
    from tidyimb.workflows.workflow import Workflow

_DATE_STEPS = ("date", "time", "holiday")


def with_stated_relations(
    workflow: "Workflow",
    frame: pl.DataFrame,
    group: str | None,
    time: str | None,
    gap: float | dt.timedelta | None,
) -> tuple["Workflow", RawRows]:
    """The workflow and the rows, each with all that is known of how they are related. So it refits in the same way."""
    stated = RelatedBy(group=group, time=time)
    rows = RawRows(frame).related(stated)
    rows.relations.check_readable()
    if workflow._outcome_column(frame) in stated.columns:
        raise ArgumentError("The outcome cannot also be the `group` or the `time`.")
    preprocessor = workflow._preprocessor()
    for role, name in ((GROUP, group), (TIME, time)):
        if name is not None:
            preprocessor = _out_of_dot(preprocessor, frame, name, role)
    workflow = attrs.evolve(
        workflow, preprocessor=preprocessor, related_by=stated.or_else(workflow.related_by)
    )
    related_by = workflow._related_by(frame, mark_of(frame))
    if gap is not None:
        if not related_by.is_timed:
            raise ArgumentError("`gap` is a stretch of time, so it needs `time` too.")
        related_by = attrs.evolve(related_by, gap=read_gap(gap, frame, related_by.time))
    return attrs.evolve(workflow, related_by=related_by), rows.related(related_by)


def _out_of_dot(
    preprocessor: Recipe | Formula, frame: pl.DataFrame, name: str, role: str
) -> Recipe | Formula:
    """A column that is a predictor only because `.` takes everything stops being one."""
    if isinstance(preprocessor, Formula):
        is_in_dot = name not in preprocessor.columns and name in preprocessor.terms(frame.columns).columns
        return preprocessor.without(name) if is_in_dot else preprocessor
    # A filter only reads a column, and a date's features are predictors whatever its role.
    steps = [each for each in preprocessor.steps if not each.drops_rows and each.type not in _DATE_STEPS]
    selectors = [each.columns for each in preprocessor.role_updates] + [each.columns for each in steps]
    named = {each for selector in selectors for each in named_columns(selector)}
    named.update(preprocessor.formula.columns if preprocessor.formula else ())
    if name in named or preprocessor._roles_for(frame).get(name) != PREDICTOR:
        return preprocessor
    return preprocessor.update_role(name, new_role=role)
