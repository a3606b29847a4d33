"""A workflow's probabilities for rows that it has not seen."""

from typing import TYPE_CHECKING

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints, rows_by_code
from tidyimb.core.errors import DataError, blaming, warn, without_warnings
from tidyimb.core.random import stream_for
from tidyimb.core.text import counted, listing
from tidyimb.data.frames import pick
from tidyimb.data.levels import codes_of, new_levels
from tidyimb.data.outcome import Classes, EventChoice
from tidyimb.postprocess.adjustment import HeldOut
from tidyimb.splits.folds import deal_folds

if TYPE_CHECKING:
    from tidyimb.workflows.fitted import WorkflowFit


def held_out_rows(
    fit: "WorkflowFit", training: pl.DataFrame, calibration: pl.DataFrame | None, folds: int, seed: int | None
) -> HeldOut:
    """The model's probabilities, before any tailor: for `calibration`, or else out of fold for `training`."""
    classes = fit.outcome
    assert isinstance(classes, Classes)
    frame, weights = training if calibration is None else calibration, fit.workflow.frequency_weights
    if calibration is None and weights is not None:  # or a fold would take all the cases of a row at once
        frame = weights.repeat(frame)[0]
    with blaming("data_calibration" if calibration is not None else "the held-out folds"):
        truth = _true_codes(fit, classes, frame)
        if calibration is not None:
            _check_unseen(fit, training, calibration)
        if calibration is None:
            probabilities = _out_of_fold(fit, classes, frame, truth, folds, seed)
        else:
            probabilities = fit.model_scores(frame).values
        unscored = np.isnan(probabilities[:, 0]) & (truth >= 0)
        if unscored.any():
            causes = "; ".join(fit.describe_faults(frame.filter(unscored))) or "levels that other folds lack"
            warn(
                f"{counted(unscored.sum(), 'held-out row')} could not be scored, and are left out: {causes}."
            )
        return HeldOut.of(classes, truth, probabilities, None if weights is None else weights.read(frame))


def _check_unseen(fit: "WorkflowFit", training: pl.DataFrame, calibration: pl.DataFrame) -> None:
    schema = {name: dtype for name, dtype in training.schema.items() if calibration.schema.get(name) == dtype}
    if not set(fit.predictors) <= set(schema):
        return
    seen, given = (pick(frame, schema).hash_rows() for frame in (training, calibration))
    # With few different rows, new ones match by chance, as often as training rows match each other.
    by_chance, found = (
        float(np.mean(matches.to_numpy())) for matches in (seen.is_duplicated(), given.is_in(seen.implode()))
    )
    if found > 0.5 > 2 * by_chance or seen.equals(given):
        raise DataError(
            f"{found:.0%} of these are training rows, and they must be rows that the model has not seen. "
            "Leave the argument out to use out-of-fold predictions."
        )


def _true_codes(fit: "WorkflowFit", classes: Classes, frame: pl.DataFrame) -> Ints:
    if (truth := fit.truth(frame)) is None:
        raise DataError(f"The rows have no outcome {classes.name!r}.")
    if fit.recipe is not None:  # rows that the recipe filters out are not learned from here either
        truth = truth.zip_with(pl.Series(fit.recipe.passes_filters(frame)), truth.clear(len(truth)))
    if unknown := new_levels(truth, classes.levels):
        raise DataError(
            f"{classes.name!r} has the class {listing(unknown)}, which the model was not trained on."
        )
    return codes_of(truth, classes.levels)


def _out_of_fold(
    fit: "WorkflowFit", classes: Classes, frame: pl.DataFrame, truth: Ints, folds: int, seed: int | None
) -> Floats:
    """Each fold is cut from the raw rows, and the recipe runs anew on the rest."""
    groups = rows_by_code(truth + 1, len(classes.levels) + 1)
    if scarce := [level for level, rows in zip(classes.levels, groups[1:], strict=True) if len(rows) < 2]:
        raise DataError(f"Class {listing(scarce)} has too few rows to hold one out. Pass data_calibration.")
    dealt = deal_folds(groups, folds, stream_for(seed))
    workflow = attrs.evolve(fit.workflow, postprocessor=None, event_choice=EventChoice(classes.event))
    probabilities = np.full((frame.height, len(classes.levels)), np.nan)
    with without_warnings():  # the fit to all rows has given them
        for fold in np.unique(dealt):
            held = dealt == fold
            with blaming(f"fold {fold + 1} of {folds}"):
                partial = workflow.fit(frame.filter(~held))
                columns = [partial.classes.index(level) for level in classes.levels]
                probabilities[held] = partial.scores(frame.filter(held)).values[:, columns]
    return probabilities
