"""A workflow's probabilities for rows that it has not seen."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Floats, Ints
from tidyimb.core.cache import UNSHARED, Stages
from tidyimb.core.errors import DataError, error_context, warn, without_warnings
from tidyimb.core.random import twister_for
from tidyimb.core.text import format_list, pluralize
from tidyimb.data.frames import pick
from tidyimb.data.levels import codes_of, new_levels
from tidyimb.data.outcome import Classes, EventChoice
from tidyimb.data.predictions import for_classes
from tidyimb.postprocess.adjustment import HeldOut
from tidyimb.splits.folds import classes_too_small, deal_by_class
from tidyimb.splits.raw import RawRows

if TYPE_CHECKING:
    from tidyimb.workflows.fitted import WorkflowFit

# Is given each fold's fit, and the rows that it was trained on.
OnFold = Callable[["WorkflowFit", pl.DataFrame], None]


def rows_for_tailor(
    fit: "WorkflowFit",
    training: RawRows,
    calibration: pl.DataFrame | None,
    smaller: Sequence[int] = (),
    stages: Stages = UNSHARED,
) -> Sequence[HeldOut | None]:
    """`held_out_rows`, if the workflow has a tailor that learns."""
    if (tailor := fit.workflow.postprocessor) is None or not tailor.needs_rows(fit.model.follows_shares):
        return [None] * (len(smaller) + 1)
    tailor.check_outcome(fit.outcome)
    return held_out_rows(fit, training, calibration, int(tailor.folds), tailor.seed, smaller, stages)


def held_out_rows(
    fit: "WorkflowFit",
    training: RawRows,
    calibration: pl.DataFrame | None,
    folds: int,
    seed: int | None,
    smaller: Sequence[int] = (),
    stages: Stages = UNSHARED,
    on_fold: OnFold | None = None,
) -> list[HeldOut]:
    """The model's probabilities, before any tailor: for `calibration`, or else out of fold for `training`.

    There is one result for each size, as in `ModelFit.scores_by_size`.
    """
    classes, weights = fit.outcome, fit.workflow.frequency_weights
    assert isinstance(classes, Classes)
    if calibration is None:
        cases = stages.once(("cases", training, weights), lambda: training.repeated(weights))
        with error_context("the held-out folds"):
            frame, truth = cases.frame, true_codes(fit, classes, cases.frame)
            found = _out_of_fold(
                fit, cases, _dealt(classes, cases, truth, folds, seed), smaller, stages, on_fold
            )
            return _usable(fit, classes, frame, truth, found)
    with error_context("data_calibration"):
        truth = true_codes(fit, classes, calibration)
        inputs = "unseen", training, calibration, fit.predictors
        stages.once(inputs, lambda: _check_unseen(fit, training.frame, calibration))
        scores = fit.model.scores_by_size(fit.baked(calibration, stages), smaller)
        return _usable(fit, classes, calibration, truth, [each.values for each in scores])


def _usable(
    fit: "WorkflowFit", classes: Classes, frame: pl.DataFrame, truth: Ints, found: list[Floats]
) -> list[HeldOut]:
    unscored, weights = np.isnan(found[0][:, 0]) & (truth >= 0), fit.workflow.frequency_weights
    if unscored.any():
        causes = "; ".join(fit.describe_faults(frame.filter(unscored))) or "levels that other folds lack"
        warn(f"{pluralize(unscored.sum(), 'held-out row')} could not be scored, and are left out: {causes}.")
    frequencies = None if weights is None else weights.read(frame)
    return [HeldOut.of(classes, truth, probabilities, frequencies) for probabilities in found]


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


def true_codes(fit: "WorkflowFit", classes: Classes, frame: pl.DataFrame) -> Ints:
    if (truth := fit.truth(frame)) is None:
        raise DataError(f"The rows have no outcome {classes.name!r}.")
    if fit.recipe is not None:  # rows that the recipe filters out are not learned from here either
        truth = truth.zip_with(pl.Series(fit.recipe.passes_filters(frame)), truth.clear(len(truth)))
    if unknown := new_levels(truth, classes.levels):
        raise DataError(
            f"{classes.name!r} has the class {format_list(unknown)}, which the model was not trained on."
        )
    return codes_of(truth, classes.levels)


def _dealt(classes: Classes, raw: RawRows, truth: Ints, folds: int, seed: int | None) -> Ints:
    codes = truth + 1  # rows without a class are dealt too
    too_small = classes_too_small(codes, raw.families, len(classes.levels) + 1)
    if scarce := [classes.levels[code - 1] for code in too_small if code]:
        raise DataError(
            f"Class {format_list(scarce)} has too few rows to hold one out. Pass data_calibration."
        )
    return deal_by_class(codes, raw.families, folds, twister_for(seed))


def _out_of_fold(
    fit: "WorkflowFit",
    raw: RawRows,
    dealt: Ints,
    smaller: Sequence[int],
    stages: Stages,
    on_fold: OnFold | None,
) -> list[Floats]:
    """Each fold is cut from the raw rows, and the recipe runs anew on the rest."""
    workflow = attrs.evolve(fit.workflow, event_choice=EventChoice(fit.event))
    found = [np.full((len(dealt), len(fit.classes)), np.nan, order="F") for _ in range(len(smaller) + 1)]

    def score_fold(held: Bools) -> None:
        rest, rows = stages.once(
            ("fold", raw, held.tobytes()), lambda: (raw.where(~held), raw.frame.filter(held))
        )
        partial = workflow.fit_model(rest, stages)
        if on_fold is not None:
            on_fold(partial, rest.frame)
        scores = partial.model.scores_by_size(partial.baked(rows, stages), smaller)
        for target, each in zip(found, scores, strict=True):
            target[np.flatnonzero(held)] = for_classes(each.values, partial.classes, fit.classes)

    with without_warnings():  # the fit to all rows has given them
        for fold in (folds := np.flatnonzero(np.bincount(dealt))):
            with error_context(f"fold {fold + 1} of {len(folds)}"):
                score_fold(dealt == fold)
    return found
