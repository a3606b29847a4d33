"""The rows from which a tailor or a quantifier learns, which the model must not have seen."""

from collections.abc import Mapping

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Floats, Ints
from tidyimb.core.errors import DataError, warn
from tidyimb.core.keys import Run
from tidyimb.core.random import twister_for
from tidyimb.core.text import format_list, pluralize
from tidyimb.data.frames import frame_of, pick, values_of
from tidyimb.data.levels import codes_of, new_levels
from tidyimb.data.outcome import Classes
from tidyimb.data.relations import UNRELATED, RelatedBy, times_of
from tidyimb.data.training import TrainingData
from tidyimb.postprocess.adjustment import HeldOut, SourceRows
from tidyimb.splits.inner import InnerSplits, inner_splits, unsplittable_classes
from tidyimb.splits.leaks import describe_leak
from tidyimb.splits.raw import RawRows
from tidyimb.weights.schemes import SCHEME_COLUMN
from tidyimb.workflows.fitted import WorkflowFit

_ENOUGH_TREES = 30  # with fewer, a row's prediction is much noisier than the whole forest's


def true_codes(fit: WorkflowFit, frame: pl.DataFrame) -> Ints:
    if (truth := fit._truth(frame)) is None:
        raise DataError(f"The rows have no outcome {fit.outcome.name!r}.")
    if fit.recipe is not None:  # rows that the recipe filters out are not learned from here either
        truth = truth.zip_with(pl.Series(fit.recipe._passes_filters(frame)), truth.clear(len(truth)))
    if unknown := new_levels(truth, fit.classes):
        raise DataError(
            f"{fit.outcome.name!r} has the class {format_list(unknown)}, which the model was not trained on."
        )
    return codes_of(truth, fit.classes)


def out_of_bag_rows(fit: WorkflowFit, data: TrainingData) -> dict[int | None, HeldOut]:
    """A forest's own held-out predictions, for each size at which they can stand in for those of inner folds.

    They cannot if a row's outcome has shaped its predictors or its weight, or if a sampler has chosen the rows.
    """
    steps = [] if fit.recipe is None else [each.step for each in fit.recipe.steps]
    has_row_weights = SCHEME_COLUMN in data.frame and data.weigh_classes is None
    oob = fit.model.engine_fit.out_of_bag()
    if (
        oob is None
        or data.unsampled is not None
        or has_row_weights
        or any(s._may_read_outcome for s in steps)
    ):
        return {}
    assert isinstance(fit.outcome, Classes)
    by_size = [*oob.smaller.items(), (fit.workflow._size, oob)]
    return {
        size: HeldOut.of(fit.outcome, each.truth.astype(np.int64), each.values, None, each.source)
        for size, each in by_size
        if each.fewest_trees is None or each.fewest_trees >= _ENOUGH_TREES
    }


def splits_for_tailor(
    fit: WorkflowFit, rows: RawRows, truth: Ints, folds: int, seed: int | None
) -> InnerSplits:
    if scarce := [
        fit.classes[code] for code in unsplittable_classes(truth, rows.relations, len(fit.classes))
    ]:
        raise DataError(
            f"Class {format_list(scarce)} has too few rows to hold one out. Pass data_calibration."
        )
    return inner_splits(truth, rows.relations, twister_for(seed), folds=folds, labels=fit.classes)


def cut_fold(rows: RawRows, training: Bools, held: Bools, run: Run) -> tuple[RawRows, pl.DataFrame]:
    return run(_cut_fold, rows, training.tobytes(), held.tobytes())  # a cache compares bytes by value


def _cut_fold(rows: RawRows, training: bytes, held: bytes) -> tuple[RawRows, pl.DataFrame]:
    return rows.where(np.frombuffer(training, bool)), rows.frame.filter(np.frombuffer(held, bool))


def check_unseen(
    predictors: list[str], related_by: RelatedBy, training: pl.DataFrame, calibration: pl.DataFrame
) -> None:
    _check_unrelated(related_by, training, calibration)
    schema = {name: dtype for name, dtype in training.schema.items() if calibration.schema.get(name) == dtype}
    if not set(predictors) <= set(schema):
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


def _check_unrelated(related_by: RelatedBy, training: pl.DataFrame, calibration: pl.DataFrame) -> None:
    """By the columns that both frames have. The two may differ in their types, levels and time zones."""
    frames, height = (training, calibration), training.height
    shared = {*training.columns} & {*calibration.columns}
    group, time = (name if name in shared else None for name in (related_by.group, related_by.time))
    if time is not None:
        relations = attrs.evolve(
            UNRELATED.read(training, RelatedBy(time=time, gap=related_by.gap)),
            times=np.concatenate([times_of(each, time) for each in frames]),
        )
    elif group is not None and not related_by.in_row_order:
        ids = [values_of(each, group) for each in frames]
        common = pl.Float64 if all(each.dtype.is_numeric() for each in ids) else pl.String
        both = pl.concat(ids if ids[0].dtype == ids[1].dtype else [each.cast(common) for each in ids])
        relations = UNRELATED.read(frame_of([both.alias(group)], len(both)), RelatedBy(group=group))
    else:
        return
    if leak := describe_leak(relations, np.arange(height), height + np.arange(calibration.height)):
        raise DataError(
            f"{leak}, which would flatter the model. Split the rows {related_by.describe()}, "
            "or let the tailor learn out of fold."
        )


def usable_rows(
    fit: WorkflowFit, frame: pl.DataFrame, truth: Ints, by_size: Mapping[int | None, Floats], source: str
) -> dict[int | None, HeldOut]:
    assert isinstance(fit.outcome, Classes)
    unscored = np.isnan(next(iter(by_size.values()))[:, 0]) & (truth >= 0)
    weights = fit.workflow._frequency_weights
    if unscored.any():
        causes = (
            "; ".join(fit._describe_null_causes(frame.filter(unscored))) or "levels that other folds lack"
        )
        warn(f"{pluralize(unscored.sum(), 'held-out row')} could not be scored, and are left out: {causes}.")
    frequencies = None if weights is None else weights.read(frame)
    raw = SourceRows.of(frame)
    return {
        size: HeldOut.of(fit.outcome, truth, found, frequencies, source, raw)
        for size, found in by_size.items()
    }
