"""What a quantifier needs of a workflow or a stack: a fit without its tailor, and predictions for unseen rows."""

import datetime as dt
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import attrs
import polars as pl

from tidyimb.postprocess.adjustment import TailorInputs
from tidyimb.postprocess.tailor import Tailor
from tidyimb.splits.raw import RawRows
from tidyimb.workflows.fitted import WorkflowFit
from tidyimb.workflows.pipeline import PipelineFit, fit_pipeline
from tidyimb.workflows.related_rows import with_stated_relations
from tidyimb.workflows.tailored import Tailored
from tidyimb.workflows.workflow import Workflow

# Is given each fold's fit, and the rows that it was trained on.
OnFold = Callable[[Tailored, pl.DataFrame], None]


class StatedRelations(NamedTuple):
    """The arguments of `fit` that say how rows are related."""

    group: str | None
    time: str | None
    gap: float | dt.timedelta | None


class Untailored:
    @property
    def fit(self) -> Tailored:
        raise NotImplementedError

    def tailor_inputs(
        self, calibration: pl.DataFrame | None, folds: int, seed: int | None, on_fold: OnFold | None
    ) -> TailorInputs:
        """With its predictions for `calibration`, or else out of fold for its own rows."""
        raise NotImplementedError

    def with_tailor(self, tailor: Tailor, inputs: TailorInputs) -> Tailored:
        raise NotImplementedError


class Quantifiable:
    """What a quantifier takes besides a workflow. A stack is one, from a higher layer."""

    __slots__ = ()

    postprocessor: Tailor | None

    def _fit_untailored(self, frame: pl.DataFrame, stated: StatedRelations) -> Untailored:
        raise NotImplementedError


@attrs.frozen(eq=False)
class UntailoredWorkflow(Untailored):
    pipeline: PipelineFit
    rows: RawRows

    @classmethod
    def of(cls, workflow: Workflow, frame: pl.DataFrame, stated: StatedRelations) -> Self:
        workflow, rows = with_stated_relations(workflow, frame, *stated)
        return cls(fit_pipeline(workflow.remove_tailor()._without_rows(), rows), rows)

    @property
    def fit(self) -> WorkflowFit:
        return self.pipeline.fit

    def tailor_inputs(
        self, calibration: pl.DataFrame | None, folds: int, seed: int | None, on_fold: OnFold | None
    ) -> TailorInputs:
        (unseen,) = self.pipeline.predict_held_out(self.rows, calibration, folds, seed, on_fold).values()
        model = self.fit.model
        return TailorInputs(
            unseen.classes, model.natural_shares, model.trained_shares, unseen, model.follows_shares
        )

    def with_tailor(self, tailor: Tailor, inputs: TailorInputs) -> WorkflowFit:
        return attrs.evolve(
            self.fit, workflow=self.fit.workflow.add_tailor(tailor), tailor=tailor._learn(inputs)
        )


def first_workflow(fit: Any) -> WorkflowFit:
    """The fit itself, or the member of a stack that reads the outcome and the frequency weights for it."""
    first: WorkflowFit = fit if isinstance(fit, WorkflowFit) else fit._first_member
    return first
