"""What nested resampling has measured."""

from collections.abc import Sequence
from typing import Any, Literal

import attrs
import polars as pl

from tidyimb.core.checks import public_methods
from tidyimb.tuning.execution.parameters import CONFIG
from tidyimb.tuning.results.display import Titled
from tidyimb.tuning.results.tune_results import TuneResults


@attrs.frozen(eq=False)
class Choice:
    """What tuning found in one outer resample."""

    values: dict[str, Any]
    inner_metrics: pl.DataFrame


@public_methods
@attrs.frozen(eq=False, repr=False)
class NestedResults(Titled):
    """How a tuning procedure did on each outer resample, and what it chose there. :func:`tune_nested` makes it.

    >>> halves = lambda rows: ti.vfold_cv(rows, v=2, strata="Survival", seed=1)
    >>> nested = ti.nested_cv(ti.datasets.haberman(), halves, halves)
    >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
    >>> grid = pl.DataFrame({"neighbors": [1, 25]})
    >>> results = wf.tune_nested(nested, grid=grid, metrics=ti.brier_class)
    >>> results.collect_parameters().rows()
    [('Fold1', 25), ('Fold2', 25)]
    """

    _scores: TuneResults  # with the procedure as its one candidate
    _choices: Sequence[Choice | None]  # None where tuning failed, or was not run

    def collect_metrics(
        self, *, summarize: bool = True, type: Literal["long", "wide"] = "long"
    ) -> pl.DataFrame:
        """Each metric's `mean` and `std_err` over the outer resamples, which estimate how the whole procedure does.

        Args:
            summarize: With False, give the `.estimate` of each resample that was run, in place of their mean.
            type: "long" gives a row for each metric, and "wide" a column.

        >>> halves = lambda rows: ti.vfold_cv(rows, v=2, strata="Survival", seed=1)
        >>> nested = ti.nested_cv(ti.datasets.haberman(), halves, halves)
        >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
        >>> grid = pl.DataFrame({"neighbors": [1, 25]})
        >>> results = wf.tune_nested(nested, grid=grid, metrics=ti.brier_class)
        >>> results.collect_metrics().select(".metric", "n").rows()
        [('brier_class', 2)]
        """
        return self._scores.collect_metrics(summarize=summarize, type=type).drop(CONFIG)

    def collect_predictions(self, *, summarize: bool = False) -> pl.DataFrame:
        """The predictions for the outer assessment rows, which need `control_grid(save_pred=True)`.

        Args:
            summarize: Give a row that was assessed several times its mean.

        >>> halves = lambda rows: ti.vfold_cv(rows, v=2, strata="Survival", seed=1)
        >>> nested = ti.nested_cv(ti.datasets.haberman(), halves, halves)
        >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
        >>> grid = pl.DataFrame({"neighbors": [1, 25]})
        >>> results = wf.tune_nested(nested, grid=grid, control=ti.control_grid(save_pred=True))
        >>> results.collect_predictions().height
        306
        """
        return self._scores.collect_predictions(summarize=summarize).drop(CONFIG)

    def collect_parameters(self) -> pl.DataFrame:
        """The values that were chosen in each outer resample. If they differ widely, the choice is unstable.

        >>> halves = lambda rows: ti.vfold_cv(rows, v=2, strata="Survival", seed=1)
        >>> nested = ti.nested_cv(ti.datasets.haberman(), halves, halves)
        >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
        >>> grid = pl.DataFrame({"neighbors": [1, 25]})
        >>> results = wf.tune_nested(nested, grid=grid, metrics=ti.brier_class)
        >>> results.collect_parameters().rows()
        [('Fold1', 25), ('Fold2', 25)]
        """
        return self._by_resample(
            [pl.DataFrame([choice.values]) if choice else None for choice in self._choices]
        )

    def collect_inner_metrics(self) -> pl.DataFrame:
        """For each outer resample, every candidate's means over the inner resamples. The best of them flatter.

        >>> halves = lambda rows: ti.vfold_cv(rows, v=2, strata="Survival", seed=1)
        >>> nested = ti.nested_cv(ti.datasets.haberman(), halves, halves)
        >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
        >>> grid = pl.DataFrame({"neighbors": [1, 25]})
        >>> results = wf.tune_nested(nested, grid=grid, metrics=ti.brier_class)
        >>> results.collect_inner_metrics().select("id", "neighbors").rows()
        [('Fold1', 1), ('Fold1', 25), ('Fold2', 1), ('Fold2', 25)]
        """
        return self._by_resample([choice.inner_metrics if choice else None for choice in self._choices])

    def collect_notes(self) -> pl.DataFrame:
        """Each different error and warning of each outer resample, with those from its tuning.

        >>> halves = lambda rows: ti.vfold_cv(rows, v=2, strata="Survival", seed=1)
        >>> nested = ti.nested_cv(ti.datasets.haberman(), halves, halves)
        >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
        >>> grid = pl.DataFrame({"neighbors": [1, 25]})
        >>> results = wf.tune_nested(nested, grid=grid, metrics=ti.brier_class)
        >>> results.collect_notes().height
        0
        """
        return self._scores.collect_notes().drop(CONFIG)

    def show_notes(self, n: int = 10) -> None:
        """Print the different errors and warnings of the run, each once.

        Args:
            n: The most notes to print.

        >>> halves = lambda rows: ti.vfold_cv(rows, v=2, strata="Survival", seed=1)
        >>> nested = ti.nested_cv(ti.datasets.haberman(), halves, halves)
        >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
        >>> grid = pl.DataFrame({"neighbors": [1, 25]})
        >>> results = wf.tune_nested(nested, grid=grid, metrics=ti.brier_class)
        >>> results.show_notes()
        No fit left a note.
        """
        self._scores.show_notes(n)

    def collect_extracts(self) -> pl.DataFrame:
        """In `.extracts`, what the control's `extract` function gave for each outer fit.

        >>> halves = lambda rows: ti.vfold_cv(rows, v=2, strata="Survival", seed=1)
        >>> nested = ti.nested_cv(ti.datasets.haberman(), halves, halves)
        >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
        >>> grid = pl.DataFrame({"neighbors": [1, 25]})
        >>> control = ti.control_grid(extract=lambda fit: fit.extract_spec_parsnip().neighbors)
        >>> wf.tune_nested(nested, grid=grid, control=control).collect_extracts()[".extracts"].to_list()
        [25, 25]
        """
        return self._scores.collect_extracts().drop(CONFIG)

    def augment(self) -> pl.DataFrame:
        """The resampled frame with the outer predictions in front. It needs `save_pred=True`.

        >>> halves = lambda rows: ti.vfold_cv(rows, v=2, strata="Survival", seed=1)
        >>> nested = ti.nested_cv(ti.datasets.haberman(), halves, halves)
        >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
        >>> grid = pl.DataFrame({"neighbors": [1, 25]})
        >>> results = wf.tune_nested(nested, grid=grid, control=ti.control_grid(save_pred=True))
        >>> results.augment().columns[:4]
        ['.pred_class', '.pred_Died', '.pred_Survived', 'Age']
        """
        return self._scores.augment()

    def conf_mat_resampled(self, *, tidy: bool = True) -> Any:
        """The confusion matrix, averaged over the outer resamples. It needs `save_pred=True`.

        Args:
            tidy: With False, give a :class:`ConfusionMatrix` in place of a frame.

        >>> halves = lambda rows: ti.vfold_cv(rows, v=2, strata="Survival", seed=1)
        >>> nested = ti.nested_cv(ti.datasets.haberman(), halves, halves)
        >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
        >>> grid = pl.DataFrame({"neighbors": [1, 25]})
        >>> results = wf.tune_nested(nested, grid=grid, control=ti.control_grid(save_pred=True))
        >>> results.conf_mat_resampled()["Freq"].sum()
        153.0
        """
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
