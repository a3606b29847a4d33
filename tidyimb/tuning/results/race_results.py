"""What a race has measured."""

from collections.abc import Sequence
from typing import Literal, Self

import attrs
import numpy as np
import polars as pl

from tidyimb.core.checks import FLAG, public_methods
from tidyimb.core.errors import ArgumentError, warn
from tidyimb.core.text import pluralize
from tidyimb.metrics.metric import Metric
from tidyimb.tuning.execution.table import TrialTable
from tidyimb.tuning.results.predictions import Values
from tidyimb.tuning.results.tune_results import TuneResults


@public_methods
@attrs.frozen(eq=False, repr=False, slots=False)
class RaceResults(TuneResults):
    """Like :class:`TuneResults`, for the candidates that finished a race.

    A dropped candidate's mean is over fewer resamples, so it is never ranked, chosen or plotted beside them.

    >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=4, strata="Survival", seed=1)
    >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
    >>> grid = pl.DataFrame({"neighbors": [1, 30]})
    >>> race = wf.tune_race_anova(folds, grid=grid, metrics=ti.brier_class, seed=1)
    >>> race.show_best()["neighbors"].to_list()
    [30]
    """

    _everyone: TrialTable  # `_table` has the finishers
    _order: Sequence[int]  # of the resamples
    _metric: Metric

    @classmethod
    def _of(cls, table: TrialTable, order: Sequence[int], metric: Metric) -> Self:
        return cls(table.take(np.flatnonzero(~table.is_dropped).tolist()), table, order, metric)

    def collect_metrics(
        self, *, summarize: bool = True, type: Literal["long", "wide"] = "long", all_configs: bool = False
    ) -> pl.DataFrame:
        """The metrics of the candidates that finished, as :meth:`TuneResults.collect_metrics` gives them.

        Args:
            summarize: With False, give the `.estimate` of each resample that was run, in place of their mean.
            type: "long" gives a row for each metric, and "wide" a column.
            all_configs: After a race, include the candidates that were dropped. `n` then shows how far each got.

        >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=4, strata="Survival", seed=1)
        >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
        >>> grid = pl.DataFrame({"neighbors": [1, 30]})
        >>> race = wf.tune_race_anova(folds, grid=grid, metrics=ti.brier_class, seed=1)
        >>> race.collect_metrics(all_configs=True).select("neighbors", "n").rows()
        [(1, 3), (30, 4)]
        """
        return self._view(all_configs).collect_metrics(summarize=summarize, type=type)

    def collect_predictions(
        self, *, summarize: bool = False, parameters: Values = None, all_configs: bool = False
    ) -> pl.DataFrame:
        """The saved predictions of the candidates that finished, as :meth:`TuneResults.collect_predictions` gives them.

        Args:
            summarize: Give a row that was assessed several times its mean.
            parameters: The candidates to take, as a mapping or a frame of their values, such as the result of
                `select_best`. By default, all.
            all_configs: After a race, include the candidates that were dropped.

        >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=4, strata="Survival", seed=1)
        >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
        >>> grid = pl.DataFrame({"neighbors": [1, 30]})
        >>> control = ti.control_race(save_pred=True)
        >>> race = wf.tune_race_anova(folds, grid=grid, metrics=ti.brier_class, control=control, seed=1)
        >>> race.collect_predictions()["neighbors"].unique().to_list()
        [30]
        """
        results = self._view(all_configs)
        if not all_configs:
            self._positions_of(parameters)
        return results.collect_predictions(summarize=summarize, parameters=parameters)

    def _view(self, all_configs: bool) -> TuneResults:
        FLAG.check("all_configs", all_configs)
        return self._whole if all_configs else TuneResults(self._table)

    @property
    def _whole(self) -> TuneResults:
        return TuneResults(self._everyone)

    def _positions_of(self, parameters: Values) -> Sequence[int]:
        if parameters is not None and self._everyone.is_dropped[self._whole._positions_of(parameters)].all():
            raise ArgumentError(
                "That candidate was dropped from the race. collect_metrics() and collect_predictions() show it with "
                "all_configs=True."
            )
        return super()._positions_of(parameters)

    def _check_ranking_by(self, metric: Metric) -> None:
        if metric.label != self._metric.label and self._everyone.is_dropped.any():
            warn(f"The race went by {self._metric}, so it may have dropped the best candidate by {metric}.")

    def _describe_candidates(self) -> str:
        left, everyone = self._table.study.grid.height, self._everyone.study.grid.height
        return f", for {left:,} of {pluralize(everyone, 'candidate')} left in a race by {self._metric}"
