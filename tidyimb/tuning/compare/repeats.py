"""Running a comparison: every workflow on the given resamples, then more repeats where they may decide something."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Ints
from tidyimb.core.errors import each_warning_once, warn, without_warnings
from tidyimb.core.text import format_list
from tidyimb.metrics.metric import Metric, MetricSet
from tidyimb.splits.resamples import Resamples
from tidyimb.tuning.compare.comparison import StrategyComparison
from tidyimb.tuning.compare.fold_scores import FoldScores, assign_blocks
from tidyimb.tuning.compare.fold_thresholds import resample, studies_of
from tidyimb.tuning.compare.strategies import UNTREATED
from tidyimb.tuning.compare.verdict import NO_GAIN, UNCLEAR
from tidyimb.tuning.execution.control import Control
from tidyimb.tuning.execution.table import TrialTable, skipped_rows
from tidyimb.tuning.results.notes import report_notes
from tidyimb.tuning.results.tune_results import TuneResults
from tidyimb.tuning.sets.workflow_set import WorkflowSet
from tidyimb.workflows.workflow import Workflow


class Seeds(NamedTuple):
    fits: int
    blocks: int
    further_folds: int
    further_fits: int


@attrs.frozen(eq=False)
class ComparisonDesign:
    cells: Mapping[str, tuple[str, str]]  # the model and the strategy, by workflow id
    judged: Sequence[Metric]
    level: float
    smallest_gain: float
    max_repeats: int
    seeds: Seeds

    def run(
        self, workflows: Mapping[str, Workflow], resamples: Resamples, metrics: MetricSet, control: Control
    ) -> StrategyComparison:
        with each_warning_once():
            studies = studies_of(workflows, resamples, metrics, control, self.seeds.fits)
            tables = resample(studies, resamples, self.seeds.fits)
        report_notes(results := {id: TuneResults(table) for id, table in tables.items()})
        related_by = next(iter(results.values()))._related_by
        blocks = (
            None
            if related_by.is_timed
            else assign_blocks(tables.values(), related_by.group, self.seeds.blocks)
        )
        looks = self._looks(resamples) if blocks is not None else [1]
        comparison = StrategyComparison(
            WorkflowSet(workflows, results=results),
            self.cells,
            self.judged,
            self.level,
            self.smallest_gain,
            {id: self._scores(table, blocks) for id, table in tables.items()},
            looks,
        )
        if not (close := self._close(comparison, looks)):
            return comparison
        assert resamples._scheme is not None
        with without_warnings():  # the first folds have given them
            further = resamples._scheme.draw(
                resamples._data, repeats=looks[1] - looks[0], seed=self.seeds.further_folds
            )
            needed = {*close, *map(self._untreated, close)}
            more = resample(
                {id: studies[id] for id in studies if id in needed}, further, self.seeds.further_fits
            )
        # To leave out only the folds that failed could flatter a workflow.
        usable = [id for id in more if _are_comparable(more[id], more[self._untreated(id)])]
        if failed := [id for id in close if id not in usable]:
            warn(f"A further repeat could not score every fold, so none is used for {format_list(failed)}.")
        joined = {id: comparison._scores[id].joined(self._scores(more[id], blocks)) for id in usable}
        return attrs.evolve(comparison, scores={**comparison._scores, **joined})

    def _looks(self, resamples: Resamples) -> list[int]:
        """Each look at the findings widens every interval, so all the further repeats come at once."""
        assert resamples._scheme is not None
        given = len(resamples) // resamples._scheme.folds
        return (
            [given, self.max_repeats]
            if resamples._scheme.can_repeat and given < self.max_repeats
            else [given]
        )

    def _close(self, comparison: StrategyComparison, looks: Sequence[int]) -> list[str]:
        """Those that may hide a change that matters, and that the repeats could settle if all went well."""
        ranking = comparison._changes(self.judged[0])
        may_matter = ranking.select(
            pl.max_horizontal(pl.col(".lower", ".upper").abs())
            >= self.smallest_gain * pl.col("untreated").abs()
        ).to_series()
        at_best = comparison._findings_with(narrowing=math.sqrt(looks[0] / looks[-1]))
        findings = zip(self.cells, may_matter, comparison._findings, at_best, strict=True)
        return [
            id
            for id, matters, now, later in findings
            if matters and now in (UNCLEAR, NO_GAIN) and later != now
        ]

    def _untreated(self, id: str) -> str:
        return next(other for other, cell in self.cells.items() if cell == (self.cells[id][0], UNTREATED))

    def _scores(self, table: TrialTable, blocks: Ints | None) -> FoldScores:
        return FoldScores.of(
            table, list(map(list(table.study.scoring.metrics._members).index, self.judged)), blocks
        )


def _are_comparable(table: TrialTable, untreated: TrialTable) -> bool:
    are_done = all(trial.score for each in (table, untreated) for (trial,) in each.trials)
    return are_done and not np.any(skipped_rows([table, untreated]))
