"""The predictions that a run has saved."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import attrs
import numpy as np
import polars as pl

from tidyimb.core.checks import FLAG
from tidyimb.core.errors import ArgumentError, DataError, warn, without_warnings
from tidyimb.core.text import format_list, pluralize
from tidyimb.data.frames import col, pick
from tidyimb.data.outcome import Classes
from tidyimb.data.predictions import EVENT, PRED, PRED_CLASS, class_predictions, probability_column
from tidyimb.metrics.confusion import conf_mat
from tidyimb.splits.resamples import APPARENT

if TYPE_CHECKING:
    from tidyimb.tuning.results.tune_results import TuneResults

ROW = ".row"
_THRESHOLD = ".threshold"

Values: TypeAlias = Mapping[str, Any] | pl.DataFrame | None


def collect_predictions(
    self: "TuneResults", *, summarize: bool = False, parameters: Values = None
) -> pl.DataFrame:
    """The predictions for each resample's assessment rows, which need `control_grid(save_pred=True)`.

    Args:
        summarize: Give a row that was assessed several times its mean, and the class that follows from that. What a
            tailor decides otherwise, as by costs or a budget, is what it decided most often.
        parameters: The candidates to take, as a mapping or a frame of their values, such as the result of
            `select_best`. By default, all.

    Returns:
        The predictions, the resample's name, the outcome, the candidate, and in `.row` the position in the resampled
        frame, from 0.

    >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
    >>> results = ti.logistic_reg().fit_resamples("Survival ~ .", folds, control=ti.control_grid(save_pred=True))
    >>> results.collect_predictions().columns
    ['.pred_class', '.pred_Died', '.pred_Survived', 'id', 'Survival', '.row', '.config']
    """
    FLAG.check("summarize", summarize)
    positions = self._positions_of(parameters)
    if summarize:
        parts = {(0, each): part for each in positions if (part := _averaged(self, each)) is not None}
    else:
        parts = {(fold, each): part for each in positions for fold, part in _saved(self, each)}
    if not parts:
        raise DataError("These candidates failed on every resample. See collect_notes().")
    table = pl.concat(parts.values(), how="vertical_relaxed")
    folds, candidates = np.repeat(list(parts), [part.height for part in parts.values()], axis=0).T
    ids = [] if summarize else self._table.resamples.ids[folds].get_columns()
    labels = self._labelled(pl.DataFrame(), candidates)
    refuse_clashes(table, [column.name for column in (*ids, *labels)])
    columns, predicted = table.get_columns(), len(_predicted(self, table))
    return pl.DataFrame([*columns[:predicted], *ids, *columns[predicted:], *labels])


def refuse_clashes(table: pl.DataFrame, added: Iterable[str]) -> None:
    if clashes := [name for name in added if name in table]:
        raise DataError(f"The column {format_list(clashes)} would clash with one of the results. Rename it.")


def augment(self: "TuneResults", *, parameters: Values = None) -> pl.DataFrame:
    """The resampled frame with one candidate's held-out predictions in front. It needs `save_pred=True`.

    Args:
        parameters: The candidate's values, as a mapping or a frame of one row. By default, the best by the first
            metric.

    >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
    >>> results = ti.logistic_reg().fit_resamples("Survival ~ .", folds, control=ti.control_grid(save_pred=True))
    >>> results.augment().columns[:4]
    ['.pred_class', '.pred_Died', '.pred_Survived', 'Age']
    """
    data = self._table.resamples.data
    chosen = self.select_best() if parameters is None and self._table.study.space else parameters
    if (averaged := _averaged(self, _only_position(self, chosen))) is None:
        raise DataError("This candidate failed on every resample. See collect_notes().")
    if unassessed := data.height - averaged.height:
        warn(f"Predictions are null for {pluralize(unassessed, 'row')} that no resample has scored.")
    every_row = pl.DataFrame({ROW: np.arange(data.height)}).join(averaged, ROW, "left", maintain_order="left")
    return in_front(self, every_row.drop(ROW), data)


def in_front(results: "TuneResults", predictions: pl.DataFrame, data: pl.DataFrame) -> pl.DataFrame:
    added = pick(predictions, _predicted(results, predictions))
    if PRED in added:
        truth = predictions.get_column(results._table.study.scoring.outcome.name)
        added = added.hstack([(truth - added[PRED]).alias(".resid")])
    if clashes := [name for name in added.columns if name in data]:
        raise DataError(
            f"The data already have {format_list(clashes)}. Drop or rename the earlier predictions."
        )
    return added.hstack(data)


def conf_mat_resampled(self: "TuneResults", *, parameters: Values = None, tidy: bool = True) -> Any:
    """One candidate's confusion matrix, averaged over the resamples. It needs `save_pred=True`.

    Args:
        parameters: The candidate's values, as from `select_best`. It is needed only if there are several.
        tidy: With False, give a :class:`ConfusionMatrix` in place of a frame.

    Returns:
        A frame with `Prediction`, `Truth` and the mean count, `Freq`.

    >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
    >>> results = ti.logistic_reg().fit_resamples("Survival ~ .", folds, control=ti.control_grid(save_pred=True))
    >>> round(results.conf_mat_resampled()["Freq"].sum())
    102
    """
    FLAG.check("tidy", tidy)
    if not isinstance(outcome := self._table.study.scoring.outcome, Classes):
        raise ArgumentError(f"A confusion matrix needs classes, but {outcome.name!r} is an amount.")
    parts = [part for _, part in _saved(self, _only_position(self, parameters), apparent=False)]
    if not parts:
        raise DataError("This candidate failed on every resample. See collect_notes().")
    with without_warnings():  # the run has noted any rows without a prediction
        total = conf_mat(
            pl.concat(parts, how="vertical_relaxed"),
            outcome.name,
            case_weights=self._table.study.workflow._workflows[0]._frequency_weights,
        )
    mean = attrs.evolve(total, counts=total.counts / len(parts))
    if not tidy:
        return mean
    levels = pl.Series(mean.levels, dtype=pl.Enum(mean.levels))
    predicted, true = np.indices(mean.counts.shape).reshape(2, -1)
    return pl.DataFrame({"Prediction": levels[predicted], "Truth": levels[true], "Freq": mean.counts.ravel()})


def _only_position(results: "TuneResults", parameters: Values) -> int:
    if len(positions := results._positions_of(parameters)) > 1:
        raise ArgumentError(
            f"There are {len(positions):,} candidates. Choose one, as in parameters=results.select_best()."
        )
    return positions[0]


def _saved(results: "TuneResults", position: int, *, apparent: bool = True) -> list[tuple[int, pl.DataFrame]]:
    if not results._table.study.scoring.control.save_pred:
        raise ArgumentError("No predictions were saved. Run with control=control_grid(save_pred=True).")
    return [
        (fold, part.hstack([pl.Series(ROW, results._table.resamples[fold].assessment_rows)]))
        for fold, name in enumerate(results._table.resamples.ids["id"])
        if (score := results._table.trials[fold][position].score) and (part := score.predictions) is not None
        if apparent or name != APPARENT
    ]


def _averaged(results: "TuneResults", position: int) -> pl.DataFrame | None:
    parts = [
        part.with_columns(pl.lit(score.threshold, pl.Float64).alias(_THRESHOLD))
        for fold, part in _saved(results, position, apparent=False)
        if (score := results._table.trials[fold][position].score)
    ]
    if not parts:
        return None
    table, outcome = pl.concat(parts, how="vertical_relaxed"), results._table.study.scoring.outcome
    numbers = {*_predicted(results, table), _THRESHOLD} - {PRED_CLASS, EVENT}

    def merged(name: str) -> pl.Expr:
        if name == PRED_CLASS:  # a tie goes to the event
            return col(name).drop_nulls().mode().sort().first()
        if name not in numbers:
            return col(name).first()
        return col(name).mean() >= 0.5 if table.schema[name] == pl.Boolean else col(name).mean()

    scores = [score for trials in results._table.trials if (score := trials[position].score)]
    follows_threshold = isinstance(outcome, Classes) and all(score.follows_threshold for score in scores)
    kept = [
        col(name).first() if name == PRED_CLASS and follows_threshold else merged(name)
        for name in table.columns
        if name != ROW
    ]
    table = table.group_by(ROW).agg(kept).sort(ROW).select(pl.selectors.by_name(table.columns))
    if isinstance(outcome, Classes) and follows_threshold:
        probabilities = pick(table, map(probability_column, outcome.levels)).to_numpy()
        thresholds = None if table[_THRESHOLD].has_nulls() else table[_THRESHOLD].to_numpy()
        table = table.with_columns(class_predictions(outcome, probabilities, thresholds))
    return table.drop(_THRESHOLD)


def _predicted(results: "TuneResults", table: pl.DataFrame) -> list[str]:
    """A trial's predictions come before its truth."""
    return table.columns[: table.columns.index(results._table.study.scoring.outcome.name)]
