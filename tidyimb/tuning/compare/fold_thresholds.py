"""Resampling workflows so that each fold's threshold is learned from the other folds' held-out predictions."""

from collections.abc import Mapping, Sequence

import attrs
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.errors import error_context
from tidyimb.core.random import own_stream
from tidyimb.data.frames import pick, values_of
from tidyimb.data.levels import codes_of
from tidyimb.data.outcome import Classes
from tidyimb.data.predictions import EQUIVOCAL, class_predictions, probability_column
from tidyimb.metrics.definitions.probability_metrics import brier_class
from tidyimb.metrics.metric import MetricSet, metric_set
from tidyimb.postprocess.adjustment import HeldOut, TailorInputs
from tidyimb.postprocess.threshold import FittedThreshold, Search
from tidyimb.splits.resamples import Resamples
from tidyimb.tuning.execution.assessment import Score, score_predictions
from tidyimb.tuning.execution.control import Control
from tidyimb.tuning.execution.folds import folds_of
from tidyimb.tuning.execution.run import run_trials
from tidyimb.tuning.execution.study import Study
from tidyimb.tuning.execution.table import TrialTable
from tidyimb.tuning.execution.trials import Trial, attempt
from tidyimb.tuning.search.grid import grid_study
from tidyimb.workflows.cache import StageCache
from tidyimb.workflows.workflow import Workflow


def studies_of(
    workflows: Mapping[str, Workflow], resamples: Resamples, metrics: MetricSet, control: Control, seed: int
) -> dict[str, Study]:
    cache, studies, control = StageCache(seed), {}, attrs.evolve(control, save_pred=True)
    for id, workflow in workflows.items():
        with error_context(id), own_stream(seed):
            studies[id] = grid_study(
                workflow, resamples, metrics=metrics, control=control, run=cache.next_fit()
            )
    return studies


def resample(studies: Mapping[str, Study], resamples: Resamples, seed: int) -> dict[str, TrialTable]:
    """The workflows have one tailor. Unless it only searches for a threshold, it learns from inner folds as usual."""
    with own_stream(seed):
        folds = folds_of(resamples)
    search = _lone_search(next(iter(studies.values()))) if resamples._scheme else None
    fitted = [study if search is None else _without_search(study) for study in studies.values()]
    tables = run_trials([TrialTable.not_run(study, resamples) for study in fitted], folds, list(studies))
    if search is None:
        return dict(zip(studies, tables, strict=True))
    # Popping frees each table's first predictions as soon as they have been scored again.
    return {id: _with_thresholds(tables.pop(0), study, search) for id, study in studies.items()}


def _workflow_of(study: Study) -> Workflow:
    return study.candidates[0]._workflows[0]


def _lone_search(study: Study) -> Search | None:
    if (tailor := _workflow_of(study).postprocessor) is None:
        return None
    learners = [each for each in tailor.adjustments if each.needs_rows(follows_shares=True)]
    if not learners or learners[0] is not tailor.adjustments[-1] or tailor._held_out_columns:
        return None
    return learners[0] if isinstance(learners[0], Search) else None


def _without_search(study: Study) -> Study:
    """Its metric is only a stand-in: the real ones could be undefined at a threshold of 0.5, and warn."""
    workflow = _workflow_of(study)
    assert workflow.postprocessor is not None
    earlier = workflow.postprocessor.adjustments[:-1]
    tailor = attrs.evolve(workflow.postprocessor, adjustments=earlier) if earlier else None
    return attrs.evolve(
        study,
        candidates=[attrs.evolve(workflow, postprocessor=tailor)],
        scoring=attrs.evolve(study.scoring, metrics=metric_set(brier_class)),
    )


def _with_thresholds(table: TrialTable, study: Study, search: Search) -> TrialTable:
    resamples, classes = table.resamples, study.scoring.outcome
    weights = _workflow_of(study)._frequency_weights
    assert isinstance(classes, Classes) and resamples._scheme is not None  # noqa: PT018
    frames = [trial.score.predictions if trial.score else None for (trial,) in table.trials]
    groups = [name for metric in study.scoring.metrics._members for name in metric.by]
    groups += [name for name in study.scoring.metrics._other_columns() if name != EQUIVOCAL]

    def threshold_from(others: Sequence[pl.DataFrame]) -> float:
        frame = pl.concat(others, how="vertical_relaxed")
        truth = codes_of(values_of(frame, classes.name), classes.levels)
        with error_context(f"{search.name}()"):
            rows = HeldOut.of(
                classes, truth, _probabilities(frame, classes), weights.read(frame) if weights else None
            )
            learned = search.fit(TailorInputs(classes, held_out=rows))
        assert isinstance(learned, FittedThreshold)
        return learned.threshold

    def score(fold: int, own: pl.DataFrame) -> Score:
        others = [frames[other] for other in resamples._same_repeat(fold) if other != fold]
        threshold = threshold_from([own.clear(), *(frame for frame in others if frame is not None)])
        frame = own.with_columns(class_predictions(classes, _probabilities(own, classes), threshold)[0])
        if absent := [name for name in dict.fromkeys(groups) if name not in frame]:
            frame = frame.hstack(pick(resamples.data, absent)[resamples[fold].assessment_rows])
        return score_predictions(frame, threshold, weights, study.scoring)

    def rescored(fold: int, trial: Trial) -> Trial:
        if (own := frames[fold]) is None:
            return trial
        notes = list(trial.notes)
        found = attempt(lambda: score(fold, own), "assessment", notes)
        status = "failed" if found is None else trial.status
        return attrs.evolve(trial, status=status, notes=list(dict.fromkeys(notes)), score=found)

    return TrialTable(
        study, resamples, [[rescored(fold, trial)] for fold, (trial,) in enumerate(table.trials)]
    )


def _probabilities(frame: pl.DataFrame, classes: Classes) -> Floats:
    return pick(frame, map(probability_column, classes.levels)).to_numpy()
