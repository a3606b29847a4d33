"""Measuring by resampling whether a calibration helps."""

from collections.abc import Callable
from typing import Any, TypeAlias

import attrs
import polars as pl

from tidyimb.core.checks import FLAG, check_type, public, public_methods
from tidyimb.core.errors import ArgumentError, DataError, summarised_warnings, warn, without_warnings
from tidyimb.core.text import pluralize
from tidyimb.data.levels import codes_of, labelled, new_levels
from tidyimb.data.predictions import PRED, PRED_CLASS
from tidyimb.metrics.definitions.numeric_metrics import rmse
from tidyimb.metrics.definitions.probability_metrics import brier_class
from tidyimb.metrics.metric import as_metric_set
from tidyimb.selectors import Columns
from tidyimb.splits.resamples import APPARENT, Resamples
from tidyimb.tuning.calibration import estimate as estimators
from tidyimb.tuning.calibration.calibrator import Calibrator
from tidyimb.tuning.calibration.predictions import Predictions
from tidyimb.tuning.execution.parameters import CONFIG
from tidyimb.tuning.execution.study import Metrics
from tidyimb.tuning.results.display import Titled
from tidyimb.tuning.results.predictions import ROW, refuse_clashes
from tidyimb.tuning.results.tune_results import TuneResults

Resampled: TypeAlias = Resamples | TuneResults

_TYPES = pl.Enum(["uncalibrated", "calibrated"])


@public_methods
@attrs.frozen(eq=False, repr=False, slots=False)
class CalibrationResults(Titled):
    """What the `cal_validate_*` functions give: metrics on each resample, before and after calibration.

    >>> scores = pl.DataFrame({"y": [0, 0, 0, 1] * 10, ".pred_1": 0.75})
    >>> folds = ti.vfold_cv(scores, v=2, strata="y", seed=1)
    >>> ti.cal_validate_isotonic(folds, "y").collect_metrics()[".type"].to_list()
    ['uncalibrated', 'calibrated']
    """

    _title: str
    _ids: list[str]
    _metrics: pl.DataFrame
    _predictions: pl.DataFrame | None

    def collect_metrics(self, *, summarize: bool = True) -> pl.DataFrame:
        """The `mean`, `n` and `std_err` of each metric, before and after calibration, as `.type` says.

        Args:
            summarize: With False, give the `.estimate` of each resample that was run, in place of their mean.

        >>> scores = pl.DataFrame({"y": [0, 0, 0, 1] * 10, ".pred_1": 0.75})
        >>> folds = ti.vfold_cv(scores, v=2, strata="y", seed=1)
        >>> ti.cal_validate_isotonic(folds, "y").collect_metrics().select(".type", pl.col("mean").round(2)).rows()
        [('uncalibrated', 0.44), ('calibrated', 0.19)]
        """
        FLAG.check("summarize", summarize)
        if not summarize:
            return self._metrics.clone()
        values = pl.col(".estimate")
        keys = [name for name in self._metrics.columns if name not in (*self._ids, ".estimate")]
        return self._metrics.group_by(keys, maintain_order=True).agg(
            mean=values.mean(), n=values.count().cast(pl.Int64), std_err=values.std() / values.count().sqrt()
        )

    def collect_predictions(self) -> pl.DataFrame:
        """Each resample's assessment rows, once for each `.type`. It needs `save_pred=True`.

        >>> scores = pl.DataFrame({"y": [0, 0, 0, 1] * 10, ".pred_1": 0.75})
        >>> folds = ti.vfold_cv(scores, v=2, strata="y", seed=1)
        >>> ti.cal_validate_isotonic(folds, "y", save_pred=True).collect_predictions().height
        80
        """
        if self._predictions is None:
            raise ArgumentError("No predictions were saved. Pass save_pred=True.")
        return self._predictions.clone()

    def _heading(self) -> str:
        return self._title

    def _shown(self) -> pl.DataFrame:
        return self.collect_metrics()


@public
def cal_validate_logistic(
    data: Resampled,
    truth: str = "",
    estimate: "Columns | None" = None,
    metrics: Metrics = None,
    save_pred: bool = False,
    **options: Any,
) -> CalibrationResults:
    """Learn :func:`cal_estimate_logistic` on each resample's analysis rows, and score it on the assessment rows.

    Args:
        data: The results of `fit_resamples` with saved predictions, whose own resamples are used again, so that groups
            and times are obeyed. Or resamples of a frame of held-out predictions.
        truth: The column of true outcomes. Results know it.
        estimate: The columns of probabilities. By default `.pred_<level>` for each class.
        metrics: By default `brier_class`, or for regression `rmse`. Class metrics score the likeliest class after
            calibration, whatever threshold was used before it.
        save_pred: Keep the predictions, for `collect_predictions`.
        options: Those of the `cal_estimate_*` function, such as `smooth`, `by` and `case_weights`.

    >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
    >>> wf = ti.workflow(ti.recipe("Survival ~ .").step_upsample(), ti.logistic_reg())
    >>> results = wf.fit_resamples(folds, control=ti.control_resamples(save_pred=True))
    >>> scores = ti.cal_validate_logistic(results, smooth=False).collect_metrics()
    >>> scores.select(".type", pl.col("mean").round(1)).rows()
    [('uncalibrated', 0.2), ('calibrated', 0.2)]
    """
    return _validate(estimators.cal_estimate_logistic, data, truth, estimate, metrics, save_pred, options)


@public
def cal_validate_isotonic(
    data: Resampled,
    truth: str = "",
    estimate: "Columns | None" = None,
    metrics: Metrics = None,
    save_pred: bool = False,
    **options: Any,
) -> CalibrationResults:
    """Measure whether :func:`cal_estimate_isotonic` helps, on rows that it has not learned from.

    It learns on each resample's analysis rows, and is scored on the assessment rows, as in
    :func:`cal_validate_logistic`.

    Args:
        data: The results of `fit_resamples` with saved predictions, or resamples of a frame of held-out predictions.
        truth: The column of true outcomes. Resampling results know it.
        estimate: The columns of probabilities. By default `.pred_<level>` for each class.
        metrics: A metric, a list of them or a :func:`metric_set`. By default `brier_class`, or for regression `rmse`.
        save_pred: Keep the predictions, for `collect_predictions`.
        options: Those of :func:`cal_estimate_isotonic`, such as `by` and `case_weights`.

    Returns:
        :class:`CalibrationResults`, with the metrics before and after calibration.

    >>> scores = pl.DataFrame({"y": [0, 0, 0, 1] * 10, ".pred_1": 0.75})
    >>> found = ti.cal_validate_isotonic(ti.vfold_cv(scores, v=2, strata="y", seed=1), "y")
    >>> found.collect_metrics()["mean"].round(1).to_list()
    [0.4, 0.2]
    """
    return _validate(estimators.cal_estimate_isotonic, data, truth, estimate, metrics, save_pred, options)


@public
def cal_validate_isotonic_boot(
    data: Resampled,
    truth: str = "",
    estimate: "Columns | None" = None,
    metrics: Metrics = None,
    save_pred: bool = False,
    **options: Any,
) -> CalibrationResults:
    """Measure whether :func:`cal_estimate_isotonic_boot` helps, on rows that it has not learned from.

    It learns on each resample's analysis rows, and is scored on the assessment rows, as in
    :func:`cal_validate_logistic`.

    Args:
        data: The results of `fit_resamples` with saved predictions, or resamples of a frame of held-out predictions.
        truth: The column of true outcomes. Resampling results know it.
        estimate: The columns of probabilities. By default `.pred_<level>` for each class.
        metrics: A metric, a list of them or a :func:`metric_set`. By default `brier_class`, or for regression `rmse`.
        save_pred: Keep the predictions, for `collect_predictions`.
        options: Those of :func:`cal_estimate_isotonic_boot`, such as `times` and `seed`.

    Returns:
        :class:`CalibrationResults`, with the metrics before and after calibration.

    >>> scores = pl.DataFrame({"y": [0, 0, 0, 1] * 10, ".pred_1": 0.75})
    >>> found = ti.cal_validate_isotonic_boot(ti.vfold_cv(scores, v=2, strata="y", seed=1), "y", seed=1)
    >>> found.collect_metrics()["mean"].round(1).to_list()
    [0.4, 0.2]
    """
    return _validate(
        estimators.cal_estimate_isotonic_boot, data, truth, estimate, metrics, save_pred, options
    )


@public
def cal_validate_beta(
    data: Resampled,
    truth: str = "",
    estimate: "Columns | None" = None,
    metrics: Metrics = None,
    save_pred: bool = False,
    **options: Any,
) -> CalibrationResults:
    """Measure whether :func:`cal_estimate_beta` helps, on rows that it has not learned from.

    It learns on each resample's analysis rows, and is scored on the assessment rows, as in
    :func:`cal_validate_logistic`.

    Args:
        data: The results of `fit_resamples` with saved predictions, or resamples of a frame of held-out predictions.
        truth: The column of true outcomes. Resampling results know it.
        estimate: The columns of probabilities. By default `.pred_<level>` for each class.
        metrics: A metric, a list of them or a :func:`metric_set`. By default `brier_class`, or for regression `rmse`.
        save_pred: Keep the predictions, for `collect_predictions`.
        options: Those of :func:`cal_estimate_beta`, such as `shape_params` and `by`.

    Returns:
        :class:`CalibrationResults`, with the metrics before and after calibration.

    >>> scores = pl.DataFrame({"y": [0, 0, 0, 1] * 10, ".pred_1": 0.75})
    >>> found = ti.cal_validate_beta(ti.vfold_cv(scores, v=2, strata="y", seed=1), "y")
    >>> found.collect_metrics()["mean"].round(1).to_list()
    [0.4, 0.2]
    """
    return _validate(estimators.cal_estimate_beta, data, truth, estimate, metrics, save_pred, options)


@public
def cal_validate_multinomial(
    data: Resampled,
    truth: str = "",
    estimate: "Columns | None" = None,
    metrics: Metrics = None,
    save_pred: bool = False,
    **options: Any,
) -> CalibrationResults:
    """Measure whether :func:`cal_estimate_multinomial` helps, on rows that it has not learned from.

    It learns on each resample's analysis rows, and is scored on the assessment rows, as in
    :func:`cal_validate_logistic`.

    Args:
        data: The results of `fit_resamples` with saved predictions, or resamples of a frame of held-out predictions.
        truth: The column of true outcomes. Resampling results know it.
        estimate: The columns of probabilities. By default `.pred_<level>` for each class.
        metrics: A metric, a list of them or a :func:`metric_set`. By default `brier_class`, or for regression `rmse`.
        save_pred: Keep the predictions, for `collect_predictions`.
        options: Those of :func:`cal_estimate_multinomial`, such as `smooth` and `by`.

    Returns:
        :class:`CalibrationResults`, with the metrics before and after calibration.

    >>> scores = pl.DataFrame({"y": list("abcc") * 10, ".pred_a": 0.8, ".pred_b": 0.1, ".pred_c": 0.1})
    >>> found = ti.cal_validate_multinomial(ti.vfold_cv(scores, v=2, strata="y", seed=1), "y")
    >>> found.collect_metrics()["mean"].round(1).to_list()
    [0.6, 0.3]
    """
    return _validate(estimators.cal_estimate_multinomial, data, truth, estimate, metrics, save_pred, options)


@public
def cal_validate_linear(
    data: Resampled,
    truth: str = "",
    estimate: "Columns | None" = None,
    metrics: Metrics = None,
    save_pred: bool = False,
    **options: Any,
) -> CalibrationResults:
    """Measure whether :func:`cal_estimate_linear` helps, on rows that it has not learned from.

    It learns on each resample's analysis rows, and is scored on the assessment rows, as in
    :func:`cal_validate_logistic`.

    Args:
        data: The results of `fit_resamples` with saved predictions, or resamples of a frame of held-out predictions.
        truth: The column of true outcomes. Resampling results know it.
        estimate: The column of predictions. By default `.pred`.
        metrics: A metric, a list of them or a :func:`metric_set`. By default `brier_class`, or for regression `rmse`.
        save_pred: Keep the predictions, for `collect_predictions`.
        options: Those of :func:`cal_estimate_linear`, such as `smooth` and `by`.

    Returns:
        :class:`CalibrationResults`, with the metrics before and after calibration.

    >>> scores = pl.DataFrame({".pred": range(20), "y": range(3, 23)})
    >>> found = ti.cal_validate_linear(ti.vfold_cv(scores, v=2, seed=1), "y", smooth=False)
    >>> found.collect_metrics()["mean"].round(1).to_list()
    [3.0, 0.0]
    """
    return _validate(estimators.cal_estimate_linear, data, truth, estimate, metrics, save_pred, options)


@public
def cal_validate_none(
    data: Resampled,
    truth: str = "",
    estimate: "Columns | None" = None,
    metrics: Metrics = None,
    save_pred: bool = False,
    **options: Any,
) -> CalibrationResults:
    """Score the predictions as they are, in the same form as the other `cal_validate_*` functions.

    Args:
        data: The results of `fit_resamples` with saved predictions, or resamples of a frame of held-out predictions.
        truth: The column of true outcomes. Resampling results know it.
        estimate: The columns of probabilities. By default `.pred_<level>` for each class.
        metrics: A metric, a list of them or a :func:`metric_set`. By default `brier_class`, or for regression `rmse`.
        save_pred: Keep the predictions, for `collect_predictions`.
        options: Those of :func:`cal_estimate_none`, such as `by` and `case_weights`.

    Returns:
        :class:`CalibrationResults`, with the metrics before and after calibration.

    >>> scores = pl.DataFrame({"y": [0, 0, 0, 1] * 10, ".pred_1": 0.75})
    >>> found = ti.cal_validate_none(ti.vfold_cv(scores, v=2, strata="y", seed=1), "y")
    >>> found.collect_metrics()["mean"].round(1).to_list()
    [0.4, 0.4]
    """
    return _validate(estimators.cal_estimate_none, data, truth, estimate, metrics, save_pred, options)


def _validate(
    learn: Callable[..., Calibrator],
    data: Resampled,
    truth: str,
    estimate: "Columns | None",
    metrics: Metrics,
    save_pred: bool,
    options: dict[str, Any],
) -> CalibrationResults:
    FLAG.check("save_pred", save_pred)
    resamples, given = _resampled_predictions(data, truth, options.pop("case_weights", None))
    weights, ids = given.case_weights, resamples.ids
    if save_pred:
        _refuse_lost_columns(given, ids.columns)
    if learn is not estimators.cal_estimate_linear:
        given = _with_one_event(given, estimate)
    scores, predictions, failures = [], [], []
    with summarised_warnings(f"The {pluralize(len(resamples), 'resample')}"):
        for position, split in enumerate(resamples):
            if ids["id"][position] == APPARENT:
                continue
            try:
                training = given.frame[split.analysis_rows]
                if isinstance(data, TuneResults):  # rows that no resample has assessed are no surprise
                    training = training.drop_nulls(CONFIG)
                if training.is_empty():
                    raise DataError("No analysis row has a held-out prediction to learn from.")
                calibrator = learn(training, given.truth, estimate=estimate, case_weights=weights, **options)
                before = given.frame[split.assessment_rows]
                after = calibrator._apply(before, PRED_CLASS)
            except DataError as error:  # forward in time, the first analysis rows were never predicted
                failures.append(error)
                continue
            chosen = as_metric_set(
                (brier_class if calibrator.levels else rmse) if metrics is None else metrics
            )
            columns = [name for name in calibrator.columns if name in before and estimate is not None]
            for type, rows in zip(_TYPES.categories, (before, after), strict=True):
                labels = [
                    *(pl.lit(id[position]).alias(id.name) for id in ids),
                    pl.lit(type, _TYPES).alias(".type"),
                ]
                named = columns if chosen._joint_needs.scores or not calibrator.levels else []
                scores.append(chosen(rows, given.truth, *named, case_weights=weights).with_columns(labels))
                if save_pred:
                    predictions.append(rows.with_columns(*labels, pl.Series(ROW, split.assessment_rows)))
    if not scores:
        raise failures[0]
    if failures:
        warn(f"{pluralize(len(failures), 'resample')} could not be calibrated. {failures[0]}")
    first = pl.selectors.by_name(*ids.columns, ".metric", ".type")
    return CalibrationResults(
        f"Calibration ({calibrator.method}) on {resamples.title}.",
        ids.columns,
        pl.concat(scores).select(first, ~first).sort(".type", maintain_order=True),
        pl.concat(predictions, how="diagonal_relaxed") if save_pred else None,
    )


def _refuse_lost_columns(given: Predictions, ids: list[str]) -> None:
    """A frame from `collect_predictions` has the labels of earlier resamples, which may be replaced."""
    is_collected = ROW in given.frame
    refuse_clashes(given.frame, [name for name in (*ids, ".type") if name == given.truth or not is_collected])


def _with_one_event(given: Predictions, estimate: "Columns | None") -> Predictions:
    """With predicted classes that list the event first. Otherwise each part would take its own rarer class."""
    frame = given.frame
    if PRED in frame or isinstance(frame.schema.get(given.truth), pl.Enum):
        return given
    with without_warnings():  # the resamples give them
        unchanged = estimators.cal_estimate_none(
            frame, given.truth, estimate, case_weights=given.case_weights
        )
    if PRED_CLASS not in frame:
        return attrs.evolve(given, frame=unchanged._apply(frame, PRED_CLASS))
    levels = unchanged._classes(frame, PRED_CLASS).event_first
    if new_levels(frame[PRED_CLASS], levels):  # a class metric will say so
        return given
    relabelled = labelled(PRED_CLASS, codes_of(frame[PRED_CLASS], levels), levels)
    return attrs.evolve(given, frame=frame.with_columns(relabelled))


def _resampled_predictions(data: Resampled, truth: str, case_weights: Any) -> tuple[Resamples, Predictions]:
    """The resamples, and a frame with a row for each of theirs."""
    check_type(
        "data", data, (Resamples, TuneResults), "resampling results, or resamples such as vfold_cv() makes"
    )
    if isinstance(data, Resamples):
        resamples, given = data, Predictions.of(data.data, truth, case_weights)
    else:
        resamples, given = data._table.resamples, Predictions.of(data, truth, case_weights)
        every_row = pl.select(pl.int_range(resamples.data.height).alias(ROW))
        given = attrs.evolve(given, frame=every_row.join(given.frame, ROW, "left", maintain_order="left"))
    if given.keys:
        raise ArgumentError(
            "These are the predictions of several candidates. Keep one, as with "
            "results.filter_parameters(parameters=results.select_best())."
        )
    return resamples, given
