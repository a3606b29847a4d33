"""The one path from raw rows to a fit. A model's `fit`, a workflow's `fit` and every resample take it."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.errors import error_context, without_warnings
from tidyimb.core.keys import Run, run_directly
from tidyimb.core.text import pluralize
from tidyimb.data.outcome import EventChoice
from tidyimb.data.predictions import for_classes
from tidyimb.models.engine import RawPredictions
from tidyimb.models.fitted import ModelFit
from tidyimb.models.fitting import fit_engine, learn_design
from tidyimb.models.source import TrainingSource
from tidyimb.postprocess.adjustment import HeldOut
from tidyimb.recipes.checking import without_checks
from tidyimb.splits.holdout import cut_holdout
from tidyimb.splits.inner import InnerSplits
from tidyimb.splits.raw import RawRows
from tidyimb.workflows.estimator import SharedFit
from tidyimb.workflows.fitted import WorkflowFit
from tidyimb.workflows.held_out import (
    check_unseen,
    cut_fold,
    out_of_bag_rows,
    splits_for_tailor,
    true_codes,
    usable_rows,
)
from tidyimb.workflows.leaks import check_outcome_is_intact
from tidyimb.workflows.preprocessing import bake_holdout, preprocess_usable_rows
from tidyimb.workflows.unsampled_folds import unsampled_folds

if TYPE_CHECKING:
    from tidyimb.workflows.workflow import Workflow

Size = int | None  # of a submodel: its number of trees or neighbours
# Is given each inner fit, and the rows that it was trained on.
OnFold = Callable[[WorkflowFit, pl.DataFrame], None]


@without_checks()
def fit_pipeline(
    workflow: "Workflow",
    rows: RawRows,
    calibration: pl.DataFrame | None = None,
    run: Run = run_directly,
    smaller: Sequence[int] = (),
) -> "PipelineFit":
    """Fit a workflow. `finish()` on the result gives the fitted workflow.

    Tuning passes a cache as `run`, so that candidates share their first stages, and the `smaller` numbers of trees or
    neighbours that it wants from the same fit.
    """
    spec, formula, weights = workflow.extract_spec_parsnip(), workflow._formula, workflow._frequency_weights
    engine, arguments = spec._backend, spec._all_arguments
    # From here on the rows know their groups and times, which every split of them obeys.
    workflow = workflow._carrying(workflow._related_by(rows.frame, rows.relations.related_by, run))
    rows = run(RawRows.related, rows, workflow.related_by)

    # 1. Holdout. Rows for early stopping are set aside first, so that no step and no sampler sees them.
    with error_context(f"{spec.name}()"):
        engine.check(arguments)
        share = engine.holdout_share(arguments, rows.case_count(weights))
        seed = spec._draw_seed() if share or engine.is_random else 0
        training, holdout = rows, None
        if share:
            columns = workflow._outcome_column(rows.frame), workflow._used_columns(rows.frame)
            training, holdout = run(cut_holdout, rows, weights, *columns, share, seed, engine.needs_events)

    # 2. Recipe: the roles, each step, and the workflow's case weights.
    recipe, data, event = preprocess_usable_rows(workflow, training, run)
    validation = None if holdout is None else bake_holdout(workflow, recipe, holdout)

    with error_context(f"{spec.name}()"):
        # 3. Design: the event, and the predictors as a matrix.
        design = run(learn_design, data, formula, engine, spec._mode_for(data, formula), event)
        # 4. Engine. One that learns its probabilities out of fold needs folds that were cut before any sampler.
        is_sampled = data.unsampled is not None
        folds = unsampled_folds(workflow, training, design, seed, run) if is_sampled else ()
        model = fit_engine(spec, design, seed, validation, run, folds, smaller)
    if recipe is not None:
        check_outcome_is_intact(recipe, model.outcome)
    source = TrainingSource(workflow._preprocessing(), design.problem if model.engine_fit.profiles else None)
    fit = PipelineFit(WorkflowFit(workflow, recipe, attrs.evolve(model, source=source)), smaller, run)

    # 5. Tailor. It learns from rows that the model has not seen, for which stages 1 to 4 may run on inner folds.
    tailor = workflow.postprocessor
    if tailor is None or not tailor._needs_rows(model.follows_shares):
        return fit
    tailor._check_outcome(model.outcome)
    held_out = {} if calibration is not None else out_of_bag_rows(fit.fit, data)
    if len(held_out) <= len(smaller):
        held_out = fit.predict_held_out(rows, calibration, int(tailor.folds), tailor.seed) | held_out
    return attrs.evolve(fit, held_out=held_out)


@attrs.frozen(eq=False)
class PipelineFit(SharedFit):
    """One fit of a model, which serves the workflows that differ only in its size or in their tailor."""

    fit: WorkflowFit  # without its tailor
    smaller: Sequence[int]
    run: Run
    held_out: Mapping[Size, HeldOut] = attrs.field(factory=dict)
    _submodels: dict[Size, ModelFit] = attrs.field(factory=dict, init=False)

    def finish(self, workflow: Any = None) -> WorkflowFit:
        """The fitted workflow, by default the one that was fitted, once its tailor has learned."""
        workflow = (workflow or self.fit.workflow)._carrying(self.fit.workflow.related_by)
        if (size := workflow._size) not in self._submodels:
            self._submodels[size] = self.fit.model._submodel(size)
        fit = WorkflowFit(workflow, self.fit.recipe, self._submodels[size])
        return fit._with_tailor(workflow.postprocessor, self.held_out.get(size))

    def predict(self, frame: pl.DataFrame) -> dict[Size, RawPredictions]:
        found = self.fit.model._scores_by_size(self.fit._baked(frame, self.run), self.smaller)
        return dict(zip([*self.smaller, self.fit.workflow._size], found, strict=True))

    def adjusted(self, fit: Any, predictions: RawPredictions) -> RawPredictions:
        adjusted: RawPredictions = fit._adjusted(predictions)
        return adjusted

    def truth(self, frame: pl.DataFrame) -> pl.Series | None:
        return self.fit._truth(frame, self.run)

    @without_checks()
    def predict_held_out(
        self,
        rows: RawRows,
        calibration: pl.DataFrame | None,
        folds: int,
        seed: int | None,
        on_fold: OnFold | None = None,
    ) -> dict[Size, HeldOut]:
        """The model's probabilities, before any tailor: for `calibration`, or else out of fold for `rows`."""
        fit = self.fit
        if calibration is not None:
            with error_context("data_calibration"):
                truth = true_codes(fit, calibration)
                self.run(check_unseen, fit.predictors, fit.workflow.related_by, rows.frame, calibration)
                found = {size: each.values for size, each in self.predict(calibration).items()}
                return usable_rows(fit, calibration, truth, found, "of data_calibration")
        cases = self.run(RawRows.repeated, rows, fit.workflow._frequency_weights)
        with error_context("the held-out folds"):
            truth = true_codes(fit, cases.frame)
            splits = splits_for_tailor(fit, cases, truth, folds, seed)
            found = self._out_of_fold(cases, splits, on_fold)
            source = f"in {pluralize(len(splits), 'fold')}, held out {cases.relations.describe()}"
            return usable_rows(fit, cases.frame, np.where(splits.is_held_out, truth, -1), found, source)

    def _out_of_fold(self, rows: RawRows, splits: InnerSplits, on_fold: OnFold | None) -> dict[Size, Floats]:
        """Each fold is cut from the raw rows, and the recipe runs anew on the rest."""
        fit, shape = self.fit, (rows.frame.height, len(self.fit.classes))
        workflow = attrs.evolve(fit.workflow, postprocessor=None, event_choice=EventChoice(fit.event))
        found = {size: np.full(shape, np.nan, order="F") for size in [*self.smaller, workflow._size]}
        for number, (training, held) in enumerate(splits, 1):
            # The fit to all the rows has given any warnings.
            with without_warnings(), error_context(f"fold {number} of {len(splits)}"):
                inner_rows, held_rows = cut_fold(rows, training, held, self.run)
                inner = fit_pipeline(workflow, inner_rows, None, self.run, self.smaller)
                if on_fold is not None:
                    on_fold(inner.fit, inner_rows.frame)
                for size, each in inner.predict(held_rows).items():
                    found[size][np.flatnonzero(held)] = for_classes(
                        each.values, inner.fit.classes, fit.classes
                    )
                del inner  # or two models would be in memory while the next is fitted
        return found
