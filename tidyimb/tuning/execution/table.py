"""The table of trials under every search: each candidate on each resample, with its status."""

from collections.abc import Collection, Sequence
from functools import cached_property, reduce
from itertools import product
from typing import Self

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Floats, Ints
from tidyimb.core.errors import ArgumentError
from tidyimb.splits.resamples import APPARENT, Resamples
from tidyimb.tuning.execution.study import Study
from tidyimb.tuning.execution.trials import Status, Trial

MAX_TRIALS = 1_000_000


@attrs.frozen(eq=False)
class TrialTable:
    study: Study
    resamples: Resamples
    trials: Sequence[Sequence[Trial]]  # by resample, then by candidate

    @classmethod
    def not_run(cls, study: Study, resamples: Resamples) -> Self:
        return cls(study, resamples, [[Trial()] * study.grid.height] * len(resamples))

    def with_candidates(self, grid: pl.DataFrame) -> Self:
        """With more candidates, which have not been run."""
        added = self.study.with_grid(grid)
        study = attrs.evolve(
            added,
            grid=pl.concat([self.study.grid, grid], how="vertical_relaxed"),
            candidates=[*self.study.candidates, *added.candidates],
        )
        return type(self)(study, self.resamples, [[*row, *[Trial()] * grid.height] for row in self.trials])

    def take(self, positions: Sequence[int]) -> Self:
        trials = [[row[position] for position in positions] for row in self.trials]
        return type(self)(self.study.with_grid(self.study.grid[list(positions)]), self.resamples, trials)

    def without(self, positions: Collection[int]) -> Self:
        """With these candidates dropped from the resamples that they have not been run on."""
        trials = list(map(list, self.trials))
        for row, position in product(trials, positions):
            row[position] = row[position] if row[position].was_run else Trial("dropped")
        return attrs.evolve(self, trials=trials)

    def count(self, status: Status) -> int:
        return sum(trial.status == status for row in self.trials for trial in row)

    @cached_property
    def was_run(self) -> Bools:
        """By resample and candidate."""
        return np.array([[trial.was_run for trial in row] for row in self.trials])

    @cached_property
    def is_dropped(self) -> Bools:
        """By candidate."""
        return np.asarray(
            np.any([[trial.status == "dropped" for trial in row] for row in self.trials], axis=0)
        )

    @cached_property
    def estimates(self) -> Floats:
        """By resample, candidate and metric. NaN where a trial is not done or a metric is undefined."""
        missing = [None] * len(self.study.scoring.metrics._members)
        return np.array(
            [[t.score.estimates if t.score else missing for t in row] for row in self.trials], np.float64
        )

    @cached_property
    def estimators(self) -> Sequence[str]:
        unknown = [""] * len(self.study.scoring.metrics._members)
        return next((trial.score.estimators for row in self.trials for trial in row if trial.score), unknown)

    @cached_property
    def held_out_resamples(self) -> list[int]:
        """All but a bootstrap's apparent resample."""
        return [number for number, name in enumerate(self.resamples.ids["id"]) if name != APPARENT]

    @cached_property
    def held_out(self) -> Floats:
        return self.estimates[self.held_out_resamples]

    @cached_property
    def skipped(self) -> Ints:
        return skipped_rows([self])

    @cached_property
    def counts(self) -> Ints:
        counts: Ints = (~np.isnan(self.held_out)).sum(axis=0)
        return counts

    @cached_property
    def mean(self) -> Floats:
        mean: Floats = np.nansum(self.held_out, axis=0) / np.where(self.counts, self.counts, np.nan)
        return mean

    @cached_property
    def std_err(self) -> Floats:
        counts = self.counts
        with np.errstate(invalid="ignore"):  # a metric can be infinite
            squares = np.nansum((self.held_out - self.mean) ** 2, axis=0)
        return np.asarray(np.sqrt(squares / np.where(counts > 1, counts * (counts - 1), np.nan)))


def skipped_rows(tables: Sequence[TrialTable]) -> Ints:
    """For each candidate of these tables, how many held-out rows it leaves unscored that another scores."""
    skipped = np.zeros(sum(table.study.grid.height for table in tables), np.int64)
    for resample in tables[0].held_out_resamples:
        trials = [trial for table in tables for trial in table.trials[resample]]
        unscored = {place: trial.score.unscored for place, trial in enumerate(trials) if trial.score}
        if any(map(len, unscored.values())):
            by_all = len(reduce(np.intersect1d, unscored.values()))
            skipped[list(unscored)] += [len(rows) - by_all for rows in unscored.values()]
    return skipped


def check_trials(candidates: int, folds: int) -> None:
    if candidates * folds > MAX_TRIALS:
        raise ArgumentError(
            f"{candidates:,} candidates on {folds:,} resamples are over the limit of {MAX_TRIALS:,} fits. "
            "Use a smaller grid, or tune_bayes()."
        )
