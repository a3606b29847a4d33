"""A workflow's scores on each fold, and how they change when a block of rows is left out."""

from collections.abc import Iterable, Sequence
from typing import Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.errors import without_warnings
from tidyimb.data.frames import pick, values_of
from tidyimb.data.levels import codes_of
from tidyimb.data.outcome import Classes
from tidyimb.data.relations import group_ids_of
from tidyimb.data.training import missing_rows
from tidyimb.metrics.bootstrap.jackknife import without_each_block
from tidyimb.metrics.scored import ScoredClasses
from tidyimb.tuning.execution.assessment import prediction_columns
from tidyimb.tuning.execution.table import TrialTable

MOST_BLOCKS = 30


def assign_blocks(tables: Iterable[TrialTable], group: str | None, seed: int) -> Ints | None:
    """Each row's block. Blocks share out the rarest class evenly, and keep groups whole.

    None unless the resamples are known to be ordinary folds: others may hold out periods or sites, which blocks of
    random rows know nothing of.
    """
    if (table := _first_complete(tables)) is None or table.resamples._scheme is None:
        return None
    classes, data = _classes_of(table), table.resamples.data
    counts = np.bincount(classes[classes >= 0])
    units = np.arange(data.height) if group is None else group_ids_of(data, group)
    rare_rows = np.bincount(units, classes == np.where(counts, counts, np.inf).argmin())
    if (count := min(MOST_BLOCKS, int(np.count_nonzero(rare_rows)))) < 2:
        return None
    order = np.lexsort((np.random.default_rng(seed).random(len(rare_rows)), -rare_rows))
    blocks = np.empty(len(order), np.int64)
    blocks[order] = np.arange(len(order)) % count
    return blocks[units]


def ranked_events(tables: Iterable[TrialTable]) -> int | None:
    """How many rows of the rarest class are assessed beside rows of another. None if no workflow scored every fold."""
    if (table := _first_complete(tables)) is None:
        return None
    classes = _classes_of(table)
    is_ranked = np.zeros(len(classes), bool)
    for split in table.resamples._held_out:
        rows = split.assessment_rows[classes[split.assessment_rows] >= 0]
        is_ranked[rows] |= len(np.unique(classes[rows])) > 1
    return int(min(np.unique(classes[is_ranked], return_counts=True)[1], default=0))


def _first_complete(tables: Iterable[TrialTable]) -> TrialTable | None:
    return next((table for table in tables if all(trial.score for (trial,) in table.trials)), None)


def _classes_of(table: TrialTable) -> Ints:
    """From the predictions, since the recipe may have recoded the outcome. With an event, the others are one class."""
    outcome, classes = table.study.scoring.outcome, np.full(table.resamples.data.height, -1)
    assert isinstance(outcome, Classes)
    for split, (trial,) in zip(table.resamples, table.trials, strict=True):
        assert trial.score is not None and trial.score.predictions is not None  # noqa: PT018
        truth = values_of(trial.score.predictions, outcome.name)
        classes[split.assessment_rows] = codes_of(truth, outcome.event_first)
    return np.minimum(classes, 1) if outcome.has_event else classes


@attrs.frozen(eq=False)
class FoldScores:
    estimates: Floats  # by fold and metric
    jackknife: dict[int, Floats]  # for some of the metrics, by fold and by the block that is left out

    @classmethod
    def of(cls, table: TrialTable, metrics: Sequence[int], blocks: Ints | None) -> Self:
        """`metrics` are the positions of those that get a jackknife."""
        estimates = table.held_out[:, 0]
        if blocks is None:
            return cls(estimates, {})
        with without_warnings():  # the run has noted them
            found = np.array([_jackknife(table, fold, metrics, blocks) for fold in range(len(estimates))])
        # A fold with no event outside some block has nothing to say about that block.
        found = np.where(np.isfinite(found), found, estimates[:, metrics, None])
        return cls(estimates, dict(zip(metrics, found.swapaxes(0, 1), strict=True)))

    def joined(self, more: Self) -> Self:
        jackknife = {
            metric: np.vstack([own, more.jackknife[metric]]) for metric, own in self.jackknife.items()
        }
        return type(self)(np.vstack([self.estimates, more.estimates]), jackknife)


def _jackknife(table: TrialTable, fold: int, metrics: Sequence[int], blocks: Ints) -> Floats:
    study, score, count = table.study, table.trials[fold][0].score, int(blocks.max()) + 1
    values = np.full((len(metrics), count), np.nan)
    if score is None or (frame := score.predictions) is None:
        return values
    found = prediction_columns(frame, study.candidates[0]._workflows[0]._frequency_weights, study.scoring)
    if (scored := found.read(frame)) is None:
        return values
    rows = table.resamples[fold].assessment_rows[~missing_rows(pick(frame, dict.fromkeys(found.used)))]
    for place, position in enumerate(metrics):
        metric = study.scoring.metrics._members[position]
        with_groups = metric._add_groups(scored, found, frame)
        assert isinstance(with_groups, ScoredClasses)
        values[place] = without_each_block(
            metric, score.estimators[position], with_groups, blocks[rows], count
        )
    return values
