"""R's names for the metrics of plain vectors."""

from tidyimb.metrics.definitions import (
    calibration_metrics,
    class_metrics,
    numeric_metrics,
    probability_metrics,
    ranking_metrics,
    rates,
)

precision_vec = rates.precision.vec
recall_vec = rates.recall.vec
sens_vec = rates.sens.vec
sensitivity_vec = rates.sensitivity.vec
spec_vec = rates.spec.vec
specificity_vec = rates.specificity.vec
ppv_vec = rates.ppv.vec
npv_vec = rates.npv.vec
f_meas_vec = rates.f_meas.vec
bal_accuracy_vec = rates.bal_accuracy.vec
j_index_vec = rates.j_index.vec
detection_prevalence_vec = rates.detection_prevalence.vec
accuracy_vec = class_metrics.accuracy.vec
kap_vec = class_metrics.kap.vec
mcc_vec = class_metrics.mcc.vec
g_mean_vec = class_metrics.g_mean.vec
decision_cost_vec = class_metrics.decision_cost.vec
roc_auc_vec = probability_metrics.roc_auc.vec
average_precision_vec = probability_metrics.average_precision.vec
pr_auc_vec = probability_metrics.pr_auc.vec
gain_capture_vec = probability_metrics.gain_capture.vec
brier_class_vec = probability_metrics.brier_class.vec
mn_log_loss_vec = probability_metrics.mn_log_loss.vec
classification_cost_vec = probability_metrics.classification_cost.vec
partial_roc_auc_vec = ranking_metrics.partial_roc_auc.vec
ks_statistic_vec = ranking_metrics.ks_statistic.vec
precision_at_k_vec = ranking_metrics.precision_at_k.vec
recall_at_k_vec = ranking_metrics.recall_at_k.vec
lift_at_k_vec = ranking_metrics.lift_at_k.vec
cal_intercept_vec = calibration_metrics.cal_intercept.vec
cal_slope_vec = calibration_metrics.cal_slope.vec
oe_ratio_vec = calibration_metrics.oe_ratio.vec
ici_vec = calibration_metrics.ici.vec
rmse_vec = numeric_metrics.rmse.vec
mae_vec = numeric_metrics.mae.vec
rsq_vec = numeric_metrics.rsq.vec
