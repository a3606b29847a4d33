"""What nested resampling has measured."""

from collections.abc import Sequence
from typing import Any, Literal

import attrs
import polars as pl

from tidyimb.core.checks import public_methods
from tidyimb.data.display import Titled
from tidyimb.tuning.execution.parameters import CONFIG
from tidyimb.tuning.results.tune_results import TuneResults


@attrs.frozen(eq=False)
class Choice:
    """What tuning found in one outer resample."""

    values: dict[str, Any]
    inner_metrics: pl.DataFrame


@public_methods
@attrs.frozen(eq=False, repr=False)
class NestedResults(Titled):
    """How a tuning procedure did on each outer resample, and what it chose there. :func:`tune_nested` makes it."""

    _scores: TuneResults  # with the procedure as its one candidate
    _choices: Sequence[Choice | None]  # None where tuning failed, or was not run

    def collect_metrics(
        self, *, summarize: bool = True, type: Literal["long", "wide"] = "long"
    ) -> pl.DataFrame:
        """Each metric's `mean` and `std_err` over the outer resamples. The options are those of `TuneResults`."""
        return self._scores.collect_metrics(summarize=summarize, type=type).drop(CONFIG)

    def collect_predictions(self, *, summarize: bool = False) -> pl.DataFrame:
        """The predictions for the outer assessment rows, which need `control_grid(save_pred=True)`."""
        return self._scores.collect_predictions(summarize=summarize).drop(CONFIG)

    def collect_parameters(self) -> pl.DataFrame:
        """The values that were chosen in each outer resample."""
        return self._by_resample(
            [pl.DataFrame([choice.values]) if choice else None for choice in self._choices]
        )

    def collect_inner_metrics(self) -> pl.DataFrame:
        """For each outer resample, every candidate's means over the inner resamples. The best of them flatter."""
        return self._by_resample([choice.inner_metrics if choice else None for choice in self._choices])

    def collect_notes(self) -> pl.DataFrame:
        """Each different error and warning of each outer resample, with those from its tuning."""
        return self._scores.collect_notes().drop(CONFIG)

    def show_notes(self, n: int = 10) -> None:
        """Print the first `n` different errors and warnings."""
        self._scores.show_notes(n)

    def collect_extracts(self) -> pl.DataFrame:
        """In `.extracts`, what the control's `extract` function gave for each outer fit."""
        return self._scores.collect_extracts().drop(CONFIG)

    def augment(self) -> pl.DataFrame:
        """The resampled frame with the outer predictions in front. It needs `save_pred=True`."""
        return self._scores.augment()

    def conf_mat_resampled(self, *, tidy: bool = True) -> Any:
        """The confusion matrix, averaged over the outer resamples. It needs `save_pred=True`."""
        return self._scores.conf_mat_resampled(tidy=tidy)

    @property
    def event(self) -> str | None:
        """The class that counts as the event in every resample, or None for regression."""
        return self._scores.event

    def _by_resample(self, tables: Sequence[pl.DataFrame | None]) -> pl.DataFrame:
        ids = self._scores._table.resamples.ids
        return pl.concat(
            (
                ids[[position] * table.height].hstack(table)
                for position, table in enumerate(tables)
                if table is not None
            ),
            how="diagonal_relaxed",
        )

    def _heading(self) -> str:
        return (
            f"{self._scores._heading()}\nEach resample was tuned anew; collect_parameters() has its choice."
        )

    def _shown(self) -> pl.DataFrame:
        return self.collect_metrics()
