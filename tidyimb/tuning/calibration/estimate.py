"""Learning a calibration from held-out predictions."""

from functools import partial

from tidyimb.core.checks import FLAG, Number, OneOf, public
from tidyimb.core.random import stream_for
from tidyimb.data.case_weights import WeightColumn
from tidyimb.postprocess.calibration import isotonic_curve, sigmoid_curve
from tidyimb.postprocess.calibrators import (
    IdentityMap,
    LinearMap,
    LogisticMap,
    MultinomialMap,
    bagged_isotonic_curve,
    for_each_class,
)
from tidyimb.selectors import Columns
from tidyimb.tuning.calibration.calibrator import Calibrator
from tidyimb.tuning.calibration.predictions import PredictionData, Predictions
from tidyimb.tuning.results.predictions import Values

_TIMES = Number(at_least=1, at_most=10_000, whole=True)


@public
def cal_estimate_logistic(
    data: PredictionData,
    truth: str = "",
    estimate: "Columns | None" = None,
    smooth: bool = True,
    parameters: Values = None,
    *,
    case_weights: str | WeightColumn | None = None,
    by: "Columns | None" = None,
) -> Calibrator:
    """Calibrate two classes by a logistic regression on the probability itself, as R's probably does.

    Pass the result to :func:`cal_apply`. With rare events :func:`cal_estimate_beta` usually does better, since it
    works on the logarithms. To make calibration part of a fit that can be tuned and saved, use a tailor's
    `adjust_probability_calibration`.

    Args:
        data: Predictions for rows that the model has not seen, or resampling results with saved predictions. Each
            candidate, by `.config`, gets a calibration of its own.
        truth: The column of true outcomes. Resampling results know it.
        estimate: The columns of probabilities. By default `.pred_<level>` for each class.
        smooth: Fit a penalised spline, as mgcv's `gam` does, which need not keep the ranking. Otherwise a line.
        parameters: The candidates to take from tuning results, as from `select_best`.
        case_weights: A column of weights. Resampling results bring their frequency weights.
        by: Columns whose groups are each calibrated alone.

    >>> fit = ti.logistic_reg().fit("Survival ~ .", data=ti.datasets.haberman())
    >>> ti.cal_estimate_logistic(fit.augment(ti.datasets.haberman()), "Survival")
    Calibration of '.pred_Died'...: logistic spline, from 306 rows
    """
    FLAG.check("smooth", smooth)
    given = Predictions.of(data, truth, case_weights, by, parameters)
    fit = partial(LogisticMap.of, smooth=smooth)
    return Calibrator._learn("logistic spline" if smooth else "logistic", given, estimate, fit)


@public
def cal_estimate_isotonic(
    data: PredictionData,
    truth: str = "",
    estimate: "Columns | None" = None,
    parameters: Values = None,
    *,
    case_weights: str | WeightColumn | None = None,
    by: "Columns | None" = None,
) -> Calibrator:
    """Calibrate by the best rising curve, in flat steps joined by lines. It needs hundreds of events.

    Each of more than two classes is calibrated against the rest, and the results are scaled to add up to 1. With few
    events, use :func:`cal_estimate_beta`.

    Args:
        data: Predictions for rows that the model has not seen, or resampling results with saved predictions.
        truth: The column of true outcomes. Resampling results know it.
        estimate: The columns of probabilities. By default `.pred_<level>` for each class.
        parameters: The candidates to take from tuning results, as from `select_best`.
        case_weights: A column of weights. Resampling results bring their frequency weights.
        by: Columns whose groups are each calibrated alone.

    Returns:
        A :class:`Calibrator`, for :func:`cal_apply`.

    >>> scores = pl.DataFrame({"y": [0, 1, 0, 1], ".pred_1": [0.1, 0.2, 0.3, 0.4]})
    >>> ti.cal_apply(scores, ti.cal_estimate_isotonic(scores, "y"))[".pred_1"].to_list()
    [0.0, 0.5, 0.5, 1.0]
    """
    given = Predictions.of(data, truth, case_weights, by, parameters)
    return Calibrator._learn("isotonic", given, estimate, partial(for_each_class, fit=isotonic_curve))


@public
def cal_estimate_isotonic_boot(
    data: PredictionData,
    truth: str = "",
    estimate: "Columns | None" = None,
    times: int = 10,
    parameters: Values = None,
    *,
    case_weights: str | WeightColumn | None = None,
    by: "Columns | None" = None,
    seed: int | None = None,
) -> Calibrator:
    """The mean of :func:`cal_estimate_isotonic` over `times` bootstrap samples, which ties fewer scores.

    Args:
        data: Predictions for rows that the model has not seen, or resampling results with saved predictions.
        truth: The column of true outcomes. Resampling results know it.
        estimate: The columns of probabilities. By default `.pred_<level>` for each class.
        times: The number of bootstrap samples.
        parameters: The candidates to take from tuning results, as from `select_best`.
        case_weights: A column of weights. Resampling results bring their frequency weights.
        by: Columns whose groups are each calibrated alone.
        seed: Fixes the samples. By default they follow `set_seed`.

    Returns:
        A :class:`Calibrator`, for :func:`cal_apply`.

    >>> scores = pl.DataFrame({"y": [0, 1, 0, 1], ".pred_1": [0.1, 0.2, 0.3, 0.4]})
    >>> ti.cal_estimate_isotonic_boot(scores, "y", times=25, seed=1).method
    'bootstrapped isotonic'
    """
    _TIMES.check("times", times)
    given = Predictions.of(data, truth, case_weights, by, parameters)
    is_frequency = isinstance(given.case_weights, WeightColumn) and given.case_weights.is_frequency
    curve = partial(
        bagged_isotonic_curve, times=int(times), stream=stream_for(seed), is_frequency=is_frequency
    )
    return Calibrator._learn("bootstrapped isotonic", given, estimate, partial(for_each_class, fit=curve))


@public
def cal_estimate_beta(
    data: PredictionData,
    truth: str = "",
    shape_params: int = 2,
    location_params: int = 1,
    estimate: "Columns | None" = None,
    parameters: Values = None,
    *,
    case_weights: str | WeightColumn | None = None,
    by: "Columns | None" = None,
) -> Calibrator:
    """Beta calibration (Kull et al., 2017): a logistic regression on log(p) and log(1 - p) that keeps the ranking.

    It has at most three coefficients, so it suits rare events. More than two classes are treated as by
    :func:`cal_estimate_isotonic`.

    Args:
        data: Predictions for rows that the model has not seen, or resampling results with saved predictions.
        truth: The column of true outcomes. Resampling results know it.
        shape_params: 2 bends the two ends separately. 1 fits a line to the log-odds, which is Platt's scaling.
        location_params: 1 fits an intercept. 0 leaves a probability of 0.5 where it is, so it cannot undo a sampler.
        estimate: The columns of probabilities. By default `.pred_<level>` for each class.
        parameters: The candidates to take from tuning results, as from `select_best`.
        case_weights: A column of weights. Resampling results bring their frequency weights.
        by: Columns whose groups are each calibrated alone.

    Returns:
        A :class:`Calibrator`, for :func:`cal_apply`.

    >>> scores = pl.DataFrame({"y": [1, 0, 0, 0, 1, 1, 1, 0], ".pred_1": [0.1] * 4 + [0.9] * 4})
    >>> calibrator = ti.cal_estimate_beta(scores, "y", shape_params=1)
    >>> round(ti.cal_apply(scores, calibrator)[".pred_1"][0], 4)
    0.25
    """
    OneOf(1, 2).check("shape_params", shape_params)
    OneOf(0, 1).check("location_params", location_params)
    given = Predictions.of(data, truth, case_weights, by, parameters)
    curve = partial(
        sigmoid_curve, method="beta" if shape_params == 2 else "logistic", has_intercept=bool(location_params)
    )
    return Calibrator._learn("beta", given, estimate, partial(for_each_class, fit=curve))


@public
def cal_estimate_multinomial(
    data: PredictionData,
    truth: str = "",
    estimate: "Columns | None" = None,
    smooth: bool = True,
    parameters: Values = None,
    *,
    case_weights: str | WeightColumn | None = None,
    by: "Columns | None" = None,
) -> Calibrator:
    """Calibrate more than two classes together, by a multinomial regression.

    Args:
        data: Predictions for rows that the model has not seen, or resampling results with saved predictions.
        truth: The column of true outcomes. Resampling results know it.
        estimate: The columns of probabilities. By default `.pred_<level>` for each class.
        smooth: Regress on the logarithms of the probabilities, which is Dirichlet calibration (Kull et al., 2019); R
            fits splines instead. With False, regress on the probabilities, as R does.
        parameters: The candidates to take from tuning results, as from `select_best`.
        case_weights: A column of weights. Resampling results bring their frequency weights.
        by: Columns whose groups are each calibrated alone.

    Returns:
        A :class:`Calibrator`, for :func:`cal_apply`.

    >>> scores = pl.DataFrame({"y": list("abcc"), ".pred_a": 0.4, ".pred_b": 0.4, ".pred_c": 0.2})
    >>> round(ti.cal_apply(scores, ti.cal_estimate_multinomial(scores, "y"))[".pred_c"][0], 4)
    0.5
    """
    FLAG.check("smooth", smooth)
    given = Predictions.of(data, truth, case_weights, by, parameters)
    fit = partial(MultinomialMap.of, smooth=smooth)
    return Calibrator._learn("Dirichlet" if smooth else "multinomial", given, estimate, fit)


@public
def cal_estimate_linear(
    data: PredictionData,
    truth: str = "",
    estimate: "Columns | None" = None,
    smooth: bool = True,
    parameters: Values = None,
    *,
    case_weights: str | WeightColumn | None = None,
    by: "Columns | None" = None,
) -> Calibrator:
    """Calibrate a regression, by regressing the outcome on its predictions.

    Args:
        data: Predictions for rows that the model has not seen, or resampling results with saved predictions.
        truth: The column of true outcomes. Resampling results know it.
        estimate: The column of predictions. By default `.pred`.
        smooth: Fit a penalised spline. Otherwise a line.
        parameters: The candidates to take from tuning results, as from `select_best`.
        case_weights: A column of weights. Resampling results bring their frequency weights.
        by: Columns whose groups are each calibrated alone.

    Returns:
        A :class:`Calibrator`, for :func:`cal_apply`.

    >>> scores = pl.DataFrame({"y": [2.0, 4.0, 6.0], ".pred": [1.0, 2.0, 3.0]})
    >>> ti.cal_apply(scores, ti.cal_estimate_linear(scores, "y", smooth=False))[".pred"].round(6).to_list()
    [2.0, 4.0, 6.0]
    """
    FLAG.check("smooth", smooth)
    given = Predictions.of(data, truth, case_weights, by, parameters)
    fit = partial(LinearMap.of, smooth=smooth)
    return Calibrator._learn("linear spline" if smooth else "linear", given, estimate, fit, "numbers")


@public
def cal_estimate_none(
    data: PredictionData,
    truth: str = "",
    estimate: "Columns | None" = None,
    parameters: Values = None,
    *,
    case_weights: str | WeightColumn | None = None,
    by: "Columns | None" = None,
) -> Calibrator:
    """A calibrator that changes nothing, to compare others with.

    Args:
        data: Predictions for rows that the model has not seen, or resampling results with saved predictions.
        truth: The column of true outcomes. Resampling results know it.
        estimate: The columns of probabilities. By default `.pred_<level>` for each class.
        parameters: The candidates to take from tuning results, as from `select_best`.
        case_weights: A column of weights. Resampling results bring their frequency weights.
        by: Columns whose groups are each calibrated alone.

    Returns:
        A :class:`Calibrator`, for :func:`cal_apply`.

    >>> scores = pl.DataFrame({"y": [0, 1], ".pred_1": [0.1, 0.2]})
    >>> ti.cal_apply(scores, ti.cal_estimate_none(scores, "y")).equals(scores)
    True
    """
    given = Predictions.of(data, truth, case_weights, by, parameters)
    return Calibrator._learn("none", given, estimate, lambda _: IdentityMap(), "either")
