"""Reminders for the summary. Each points to a section of docs/from-r.md, which has the full list."""

from tidyimb.port.scope import PortNote, Scope
from tidyimb.port.values import Kind, Value

_REMINDERS = {
    "step_bsmote step_nearmiss step_tomek step_adasyn step_smotenc step_rose": "gives other rows (Samplers)",
    "step_smote": "gives R's rows only where no distances are tied (Samplers)",
    "step_impute_knn step_impute_mode": "draws no random numbers, so later draws may differ (Steps)",
    "step_lencode_glm step_lencode_mixed": "cross-fits (Steps)",
    "step_impute_linear": "also imputes when a predictor has missing values (Steps)",
    "conf_mat_resampled": "averages over all resamples (Resampling and tuning)",
    "sliding_index sliding_period": "leaves out a resample with nothing to assess (Splits and data)",
    "cal_plot_breaks": "draws each bin's mean probability (Metrics)",
    "rand_forest bag_tree mlp svm_linear svm_poly svm_rbf": "has its own engine, so its fit differs (Models)",
    "boost_tree naive_Bayes": "can differ in its fit (Models)",
    "auto_ml": "fits its own portfolio in place of H2O's, so all its numbers differ (Models)",
    "tune_bayes": "tries other candidates (Resampling and tuning)",
    "blend_predictions": "blends log-odds, and chooses its penalty by log loss on folds (Stacks)",
    "step_predictor_best": "does not count the columns that its score cannot judge (Steps)",
    "f_meas": "is 0, not missing, when no event is predicted (Metrics)",
    "roc_auc roc_curve pr_auc pr_curve": "scores the level that its column names (Metrics)",
    "collect_predictions": "counts `.row` from 0 (Resampling and tuning)",
    "adjust_probability_calibration": "fits another curve (Metrics)",
    "importance_weights frequency_weights": "leaves a plain column, until add_case_weights names it (Ported code)",
}
_BY_FUNCTION = {name: text for names, text in _REMINDERS.items() for name in names.split()}


def note_function(function: str, scope: Scope) -> None:
    if function in _BY_FUNCTION:
        scope.differs(f"{function}() {_BY_FUNCTION[function]}.")


def note_scalar_arithmetic(value: Value, scope: Scope, may_divide_by_zero: bool = False) -> None:
    if value.kind is Kind.SCALAR and (may_divide_by_zero or not value.never_na):
        scope.differs(
            "arithmetic on a single value stops at NA or a division by 0, where R goes on (Ported code)."
        )


def note_doubles(value: Value, scope: Scope) -> None:
    if value.literal is None and value.element in ("number", None):
        scope.differs(
            "100000 is written as 1e+05, which R does unless it is stored as an integer (Ported code)."
        )


def note_events(scope: Scope) -> None:
    for name, line in scope.outcomes.items():
        if scope.classifies:
            text = f"unless `{name}` is a factor, its event is the rarer class, not the first (Ported code)."
            scope.notes.add(PortNote(line, "difference", text))
