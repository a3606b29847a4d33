"""Harrell's bootstrap correction for the optimism of scoring a model on its own training rows."""

from collections.abc import Iterator

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints, other_rows
from tidyimb.core.checks import Number, public
from tidyimb.core.errors import ArgumentError, DataError, warn, without_warnings
from tidyimb.core.keys import run_directly
from tidyimb.core.random import own_stream, stream_for
from tidyimb.data.frames import AnyFrame, as_frame
from tidyimb.data.outcome import Classes
from tidyimb.data.relations import RelatedBy, group_ids_of, mark_of
from tidyimb.metrics.definitions.numeric_metrics import rsq
from tidyimb.metrics.definitions.probability_metrics import roc_auc
from tidyimb.metrics.metric import MetricSet, metric_set, plan_columns
from tidyimb.recipes.recipe import Recipe
from tidyimb.splits.raw import RawRows
from tidyimb.splits.resamples import APPARENT, Resamples, numbered_ids
from tidyimb.splits.split import Resample
from tidyimb.tuning.execution.assessment import Score, score_predictions
from tidyimb.tuning.execution.control import Control, read_control, takes_control
from tidyimb.tuning.execution.folds import folds_of
from tidyimb.tuning.execution.parameters import read_grid
from tidyimb.tuning.execution.run import run_trials
from tidyimb.tuning.execution.study import Metrics, Study, workflow_and_rows
from tidyimb.tuning.execution.table import MAX_TRIALS, TrialTable
from tidyimb.tuning.search.grid import refuse_tuning
from tidyimb.verbs.methods import Resampled

_TIMES = Number(at_least=2, at_most=MAX_TRIALS, whole=True)
_ROWS_IN_A_BATCH, _FEWEST_IN_A_BATCH = 5_000_000, 8  # the predictions of one batch of fits are held at once
# A model is taken to learn by heart if its ROC AUC or R² drops this much on the rows that a sample leaves out.
# The bootstrap copes with such a drop in a regression, unless that fits almost perfectly.
_DROP, _ALMOST_PERFECT, _PROBES = 0.05, 0.97, 10
_REGRESSIONS = ("logistic_reg", "multinom_reg", "linear_reg", "discrim_linear")


@public
@takes_control
def bootstrap_optimism(
    object: Resampled,
    preprocessor: "Recipe | str | AnyFrame | None" = None,
    data: "AnyFrame | None" = None,
    *,
    metrics: Metrics = None,
    times: int = 200,
    group: str | None = None,
    control: Control | None = None,
    seed: int | None = None,
) -> pl.DataFrame:
    """Estimate how a workflow fitted to all of `data` would do on new rows, without holding any out.

    The whole workflow, with its recipe, sampler and tailor, is refitted to each bootstrap sample. A refit's optimism
    is its metric on that sample less its metric on `data` (Harrell, Lee and Mark, 1996). Call it as
    `bootstrap_optimism(workflow, data)` or `bootstrap_optimism(model, preprocessor, data)`.

    It suits regressions. For a model that learns its rows by heart, as a forest does, it corrects too little and
    warns: use :func:`fit_resamples`. Rows that are related by time are refused.

    Args:
        object: A workflow or a stack, or a model if a `preprocessor` follows.
        preprocessor: For a model, its recipe or formula. For a workflow, the data may stand here.
        data: All the rows.
        metrics: As for :func:`fit_resamples`.
        times: The number of bootstrap samples.
        group: The column of units, such as patients, that are drawn whole. By default the workflow's or the split's.
        control: From :func:`control_resamples`, for `workers` and `progress`.
        seed: Fixes the samples and the fits.

    Returns:
        For each metric: `.apparent`, on the training rows; the mean `.optimism`; and `.estimate`, the first less the
        second. `n` samples gave a value. `std_err` is the error that more samples would remove, and is no measure of
        the estimate's uncertainty.

    >>> wf = ti.workflow("Survival ~ .", ti.logistic_reg())
    >>> found = ti.bootstrap_optimism(wf, ti.datasets.haberman(), metrics=ti.cal_slope, times=20, seed=1)
    >>> round(found[".apparent"].item(), 4), found[".estimate"].item() < 1
    (1.0, True)
    """
    _TIMES.check("times", times)
    workflow, rows = workflow_and_rows(object, preprocessor, data)
    refuse_tuning(workflow, "Give them values with finalize_workflow(), or use tune_nested().")
    frame, first = as_frame(rows), workflow._workflows[0]
    related_by = first._related_by(frame, RelatedBy(group=group).or_else(mark_of(frame)))
    if related_by.is_timed:
        raise ArgumentError(
            "These rows are related by time, which a bootstrap would mix. Use time_vfold_cv()."
        )
    if group is not None and related_by.group != group:
        raise ArgumentError(f"The workflow's rows are grouped by {related_by.group!r}, so leave `group` out.")
    frame = RawRows(frame).repeated(first._frequency_weights).frame  # it is cases that are drawn
    control = attrs.evolve(read_control(control), save_pred=True)
    with own_stream(seed):
        study = Study.of(
            workflow, *read_grid(workflow, 1, None, frame), frame, metrics, control, run_directly
        )
        refits = _Refits(study, frame, related_by)
        if not (to_all := refits.run([APPARENT], [every_row := np.arange(frame.height)])):
            raise DataError(refits.notes[-1])
        ((_, apparent),), optimism, unseen = to_all, list[Floats](), list[Floats]()
        for drawn, score in refits.on_samples(int(times)):
            optimism.append(refits.rescore(score, drawn) - np.array(score.estimates, np.float64))
            if len(unseen) < _PROBES:
                unseen.append(refits.probe(score, other_rows(drawn, frame.height)))
    if not optimism:
        raise DataError(f"The fit failed on every bootstrap sample. {refits.notes[-1]}")
    if refits.notes:
        warn(
            f"{len(refits.notes):,} of {int(times) + 1:,} fits left a note, and {int(times) - len(optimism):,} failed. "
            f"The first: {refits.notes[0]}"
        )
    model = first.extract_spec_parsnip().name
    _warn_if_by_heart(model, refits.probe(apparent, every_row).item(), np.concatenate(unseen))
    return _summary(study, apparent, np.array(optimism))


@attrs.frozen(eq=False)
class _Refits:
    """Fits to some of the rows, each of which predicts them all."""

    study: Study
    frame: pl.DataFrame
    related_by: RelatedBy
    notes: list[str] = attrs.field(factory=list, init=False)  # one from each fit that warned or failed

    def on_samples(self, times: int) -> Iterator[tuple[Ints, Score]]:
        group, height = self.related_by.group, self.frame.height
        units = np.arange(height) if group is None else group_ids_of(self.frame, group)
        if (count := int(units.max()) + 1) < 2:
            raise DataError(f"A bootstrap needs at least two {'rows' if group is None else 'groups'}.")
        names, size = numbered_ids("Bootstrap", times), max(_ROWS_IN_A_BATCH // height, _FEWEST_IN_A_BATCH)
        for start in range(0, times, size):
            batch = names[start : start + size]
            copies = (np.bincount(stream_for(None).integers(count, count), minlength=count) for _ in batch)
            yield from self.run(batch, [np.repeat(np.arange(height), each[units]) for each in copies])

    def run(self, names: list[str], samples: list[Ints]) -> list[tuple[Ints, Score]]:
        """The samples whose fit worked, with its score on all the rows."""
        every_row = np.arange(self.frame.height)
        splits = tuple(
            Resample(self.frame, {"training": rows, "testing": every_row}, related_by=self.related_by)
            for rows in samples
        )
        resamples = Resamples(self.frame, splits, pl.DataFrame({"id": names}), "Bootstrap sampling")
        (table,) = run_trials([TrialTable.not_run(self.study, resamples)], folds_of(resamples))
        trials = [trial for (trial,) in table.trials]
        self.notes.extend(trial.notes[0 if trial.score else -1].note for trial in trials if trial.notes)
        return [(rows, trial.score) for rows, trial in zip(samples, trials, strict=True) if trial.score]

    def rescore(self, score: Score, rows: Ints, metrics: MetricSet | None = None) -> Floats:
        assert score.predictions is not None
        scoring, weights = self.study.scoring, self.study.workflow._workflows[0]._frequency_weights
        scoring = scoring if metrics is None else attrs.evolve(scoring, metrics=metrics)
        with without_warnings():  # the run has noted any rows without a prediction
            found = score_predictions(score.predictions[rows], score.threshold, weights, scoring)
        return np.array(found.estimates, np.float64)

    def probe(self, score: Score, rows: Ints) -> Floats:
        """A metric that reaches 1 on rows that were learned by heart."""
        has_classes = isinstance(self.study.scoring.outcome, Classes)
        return self.rescore(score, rows, metric_set(roc_auc if has_classes else rsq))


def _warn_if_by_heart(model: str, apparent: float, unseen: Floats) -> None:
    known = unseen[~np.isnan(unseen)]
    is_flexible = model not in _REGRESSIONS or apparent > _ALMOST_PERFECT
    if is_flexible and len(known) and apparent - known.mean() > _DROP:
        warn(
            "The model learns its training rows by heart, at least in part. The bootstrap then corrects too little, "
            "since most of the rows that it scores were in the sample. Use fit_resamples()."
        )


def _summary(study: Study, apparent: Score, optimism: Floats) -> pl.DataFrame:
    """`optimism` is by sample and metric."""
    values = pl.DataFrame(
        {
            ".apparent": pl.Series(apparent.estimates, dtype=pl.Float64),
            "each": [pl.Series(column).drop_nans() for column in optimism.T],
        }
    )
    each = pl.col("each").list
    names = plan_columns(list(zip(study.scoring.metrics._members, apparent.estimators, strict=True)))
    return names.hstack(
        values.select(
            ".apparent",
            each.mean().alias(".optimism"),
            (pl.col(".apparent") - each.mean()).alias(".estimate"),
            n=each.len().cast(pl.Int64),
            std_err=each.std() / each.len().sqrt(),
        )
    )
