"""R's names for the metrics of plain vectors."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from tidyimb.metrics.definitions import (
    calibration_metrics,
    class_metrics,
    numeric_metrics,
    probability_metrics,
    ranking_metrics,
    rates,
)
from tidyimb.metrics.help import vector_help
from tidyimb.metrics.metric import Metric

Method = TypeVar("Method", bound=Callable[..., Any])


def _as_function(vec: Method) -> Method:
    """A metric's `vec`, with a name, a signature and a docstring of its own."""
    metric: Metric = cast(Any, vec).__self__

    def function(*args: Any, **kwargs: Any) -> Any:
        return vec(*args, **kwargs)

    function.__name__ = function.__qualname__ = f"{metric.name}_vec"
    function.__doc__ = vector_help(metric.name, metric.doc or "", metric.needs, metric.estimators)
    vars(function)["__signature__"] = metric._signature_of(Metric.vec)
    return cast(Method, function)


precision_vec = _as_function(rates.precision.vec)
recall_vec = _as_function(rates.recall.vec)
sens_vec = _as_function(rates.sens.vec)
sensitivity_vec = _as_function(rates.sensitivity.vec)
spec_vec = _as_function(rates.spec.vec)
specificity_vec = _as_function(rates.specificity.vec)
ppv_vec = _as_function(rates.ppv.vec)
npv_vec = _as_function(rates.npv.vec)
f_meas_vec = _as_function(rates.f_meas.vec)
bal_accuracy_vec = _as_function(rates.bal_accuracy.vec)
j_index_vec = _as_function(rates.j_index.vec)
detection_prevalence_vec = _as_function(rates.detection_prevalence.vec)
accuracy_vec = _as_function(class_metrics.accuracy.vec)
kap_vec = _as_function(class_metrics.kap.vec)
mcc_vec = _as_function(class_metrics.mcc.vec)
g_mean_vec = _as_function(class_metrics.g_mean.vec)
decision_cost_vec = _as_function(class_metrics.decision_cost.vec)
roc_auc_vec = _as_function(probability_metrics.roc_auc.vec)
average_precision_vec = _as_function(probability_metrics.average_precision.vec)
pr_auc_vec = _as_function(probability_metrics.pr_auc.vec)
gain_capture_vec = _as_function(probability_metrics.gain_capture.vec)
brier_class_vec = _as_function(probability_metrics.brier_class.vec)
mn_log_loss_vec = _as_function(probability_metrics.mn_log_loss.vec)
classification_cost_vec = _as_function(probability_metrics.classification_cost.vec)
partial_roc_auc_vec = _as_function(ranking_metrics.partial_roc_auc.vec)
ks_statistic_vec = _as_function(ranking_metrics.ks_statistic.vec)
precision_at_k_vec = _as_function(ranking_metrics.precision_at_k.vec)
recall_at_k_vec = _as_function(ranking_metrics.recall_at_k.vec)
lift_at_k_vec = _as_function(ranking_metrics.lift_at_k.vec)
cal_intercept_vec = _as_function(calibration_metrics.cal_intercept.vec)
cal_slope_vec = _as_function(calibration_metrics.cal_slope.vec)
oe_ratio_vec = _as_function(calibration_metrics.oe_ratio.vec)
ici_vec = _as_function(calibration_metrics.ici.vec)
rmse_vec = _as_function(numeric_metrics.rmse.vec)
mae_vec = _as_function(numeric_metrics.mae.vec)
rsq_vec = _as_function(numeric_metrics.rsq.vec)
