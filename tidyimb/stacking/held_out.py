"""Candidates' predictions for rows that they were not fitted to: made on inner folds, and lined up for a blend."""

from collections.abc import Hashable, Mapping
from functools import partial

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Floats, nonfinite_rows
from tidyimb.core.errors import DataError, TidyimbError, error_context, warn, without_warnings
from tidyimb.core.keys import Run
from tidyimb.core.random import own_stream, twister_for
from tidyimb.core.text import format_list, pluralize
from tidyimb.core.threads import in_threads, with_threads
from tidyimb.data.frames import values_of
from tidyimb.data.levels import codes_of, observed_levels
from tidyimb.data.outcome import Classes, Outcome
from tidyimb.data.predictions import for_classes
from tidyimb.recipes.checking import without_checks
from tidyimb.splits.inner import InnerSplits, inner_splits, unsplittable_classes
from tidyimb.splits.raw import RawRows
from tidyimb.splits.strata import is_classes
from tidyimb.stacking.blend import BlendRows
from tidyimb.tuning.execution.jobs import estimator_key
from tidyimb.workflows.cache import StageCache
from tidyimb.workflows.workflow import Workflow


@attrs.frozen(eq=False)
class Predicted:
    """One candidate's predictions for some rows, with their outcome as it reads it. Both are NaN where unknown."""

    truth: Floats  # amounts, or positions in the outcome's levels
    values: Floats

    @classmethod
    def unknown(cls, rows: int, outcome: Outcome) -> "Predicted":
        shape = (rows, len(outcome.levels)) if isinstance(outcome, Classes) else (rows,)
        return cls(np.full(rows, np.nan), np.full(shape, np.nan, order="F"))

    @property
    def is_scored(self) -> Bools:
        return ~nonfinite_rows(self.values.reshape(len(self.values), -1))


def truth_as_numbers(truth: pl.Series, outcome: Outcome) -> Floats:
    if not isinstance(outcome, Classes):
        return truth.cast(pl.Float64).to_numpy()
    codes = codes_of(truth, outcome.levels)
    return np.where(codes < 0, np.nan, codes)


def check_same_truth(by_name: Mapping[str, Predicted]) -> None:
    (first, one), *others = by_name.items()
    for name, other in others:
        if (np.abs(one.truth - other.truth) > 0).any():
            raise DataError(
                f"{name!r} and {first!r} predict different outcomes, because one transforms or recodes it. "
                "Do that in the data, or alike in every candidate."
            )


def rows_to_blend(
    by_name: Mapping[str, Predicted], outcome: Outcome, rows: RawRows, frequencies: Floats | None
) -> BlendRows:
    """The rows that every candidate has scored."""
    check_same_truth(by_name)
    truth = next(iter(by_name.values())).truth
    wanted = np.isfinite(truth) & (True if frequencies is None else frequencies > 0)
    gaps = {name: wanted & ~each.is_scored for name, each in by_name.items()}
    usable = wanted & ~np.any(list(gaps.values()), axis=0)
    culprits = format_list((name for name, missing in gaps.items() if missing.any()), 4)
    if culprits and not usable.any():
        raise DataError(f"No held-out row is scored by all of {culprits}. Impute their missing predictors.")
    if culprits:
        warn(
            f"The blend leaves out {np.sum(wanted & ~usable):,} of {pluralize(wanted.sum(), 'held-out row')}, which "
            f"{culprits} could not score. Nor can a stack with such a member: impute, or handle new levels."
        )
    found = BlendRows(outcome, truth, [each.values for each in by_name.values()], frequencies, rows.relations)
    found = found if usable.all() else found.where(usable)
    levels = outcome.levels if isinstance(outcome, Classes) else ()
    if absent := [level for level, count in zip(levels, found.class_counts, strict=True) if not count]:
        raise DataError(f"The held-out rows have no {format_list(absent)} to blend on. Hold out more rows.")
    return found


def without_repeats(by_name: Mapping[str, Predicted]) -> dict[str, Predicted]:
    """The first of any candidates that predict the same, as those that differ only in a threshold do."""
    kept: dict[str, Predicted] = {}
    by_sum: dict[float, list[Floats]] = {}
    for name, each in by_name.items():
        alike = by_sum.setdefault(float(np.nansum(each.values**2)), [])
        if not any(np.array_equal(each.values, other, equal_nan=True) for other in alike):
            alike.append(each.values)
            kept[name] = each
    return kept


def predict_out_of_fold(
    workflows: dict[str, Workflow], rows: RawRows, outcome: Outcome, folds: int, seed: int
) -> tuple[list[str], BlendRows]:
    """Fit every candidate on inner folds of the rows. Those that fail are left out, and the rest are named."""
    first = next(iter(workflows.values()))
    rows = rows.repeated(first._frequency_weights)
    splits = _splits(first, rows, outcome, folds, seed)
    found = {name: Predicted.unknown(rows.frame.height, outcome) for name in workflows}
    families, seeds = _families(workflows), twister_for(seed).integers(2**31 - 1, len(splits)).tolist()

    def fill(fold: tuple[int, tuple[Bools, Bools]]) -> dict[str, TidyimbError]:
        number, (training, held) = fold
        cache, failures = StageCache(seeds[number]), dict[str, TidyimbError]()
        predict = partial(_predict_family, rows.where(training), rows.frame.filter(held), outcome)
        waiting = families[::-1]
        while waiting:
            family = waiting.pop()
            try:
                # The fit to all the rows gives any warnings.
                with (
                    own_stream(seeds[number]),
                    without_warnings(),
                    error_context(f"fold {number + 1} of {len(splits)}"),
                ):
                    predicted = predict(family, cache.next_fit())
            except TidyimbError as error:
                *smaller, (largest, _) = family.items()
                failures[largest] = error.with_traceback(None)
                waiting += [dict(smaller)] if smaller else []
                continue
            for name, each in predicted.items():
                found[name].truth[held], found[name].values[held] = each.truth, each.values
        return failures

    def fill_on_one_thread(fold: tuple[int, tuple[Bools, Bools]]) -> dict[str, TidyimbError]:
        with with_threads(1):
            return fill(fold)

    opening, *later = enumerate(splits)
    # The first fold runs alone, since two threads must not import a library at once.
    by_fold = [fill(opening), *in_threads(fill_on_one_thread, later)]
    failures = {name: error for each in reversed(by_fold) for name, error in each.items()}
    if failed := [name for name in workflows if name in failures]:
        cause = f"{failed[0]}: {failures[failed[0]]}"
        if len(failed) == len(workflows):
            raise DataError(f"Every candidate failed. {cause}")
        warn(f"The blend leaves out {format_list(failed, 4)}, which could not be fitted. {cause}")
    usable = without_repeats({name: each for name, each in found.items() if name not in failures})
    return list(usable), rows_to_blend(usable, outcome, rows, None)


def _splits(first: Workflow, rows: RawRows, outcome: Outcome, folds: int, seed: int) -> InnerSplits:
    """Stratified by the raw outcome, whose labels a recipe may yet change."""
    codes, labels = np.full(rows.frame.height, -1), tuple[str, ...]()
    if isinstance(outcome, Classes) and (column := first._outcome_column(rows.frame)) is not None:
        values = values_of(rows.frame, column)
        labels = outcome.levels
        if set(raw := observed_levels(values)) >= set(labels):
            codes = codes_of(values, labels)
        else:
            labels = tuple(raw) if is_classes(values) else ()
            codes = codes_of(values, labels) if labels else codes
    scarce = (
        [labels[code] for code in unsplittable_classes(codes, rows.relations, len(labels))] if labels else []
    )
    if scarce and len(labels) == 2:
        raise DataError(f"Class {format_list(scarce)} has too few rows to hold one out, which a stack needs.")
    return inner_splits(codes, rows.relations, twister_for(seed), folds=folds, labels=labels)


def _families(workflows: Mapping[str, Workflow]) -> list[dict[str, Workflow]]:
    """One fit serves the workflows that differ only in their trees or neighbours. The largest comes last."""
    families: dict[Hashable, dict[str, Workflow]] = {}
    for name, each in workflows.items():
        model = each.extract_spec_parsnip()
        key = estimator_key(attrs.evolve(each, model=model._resized(model._size and 1)))
        families.setdefault(key, {})[name] = each
    return [dict(sorted(each.items(), key=lambda item: item[1]._size or 0)) for each in families.values()]


@without_checks()
def _predict_family(
    training: RawRows, held: pl.DataFrame, outcome: Outcome, family: Mapping[str, Workflow], run: Run
) -> dict[str, Predicted]:
    sizes = sorted({each._size for each in family.values() if each._size})
    shared = [*family.values()][-1]._fit_shared(training, None, run, sizes[:-1])
    by_size, truth = shared.predict(held), shared.truth(held)
    assert truth is not None  # these rows have the columns of those that it was fitted to
    numbers, found = truth_as_numbers(truth, outcome), {}
    for name, each in family.items():
        values = shared.adjusted(shared.finish(each), by_size[each._size]).values
        if isinstance(outcome, Classes):
            values = for_classes(values, shared.fit.classes, outcome.levels)
        found[name] = Predicted(numbers, values)
    return found
