"""Reminders for the summary. Each points to a section of docs/from-r.md, which has the full list."""

import re
from collections.abc import Iterator, Mapping, Sequence

import tidyimb as ti
from tidyimb.core.placeholders import Tune
from tidyimb.port.r.tree import RCall
from tidyimb.port.rehearsal import literal_of, spec_of
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Value

_REMINDERS = {
    "step_bsmote step_nearmiss step_tomek step_adasyn step_smotenc step_rose": "gives other rows (Samplers)",
    "step_smote": "gives R's rows only where no distances are tied (Samplers)",
    "step_impute_knn": "draws no random numbers for a factor's vote, so its ties and later draws differ (Steps)",
    "step_impute_bag": "draws other samples, so its values differ (Steps)",
    "step_lencode_glm": "gives a level with one class a moderate value (Steps)",
    "step_select": "keeps the outcome, even if it is not selected (Steps)",
    "step_holiday": "takes a date-time's local day (Steps)",
    "grid_latin_hypercube": "draws another design (Resampling and tuning)",
    "tune_race_win_loss": "keeps a best candidate whose score never changes (Resampling and tuning)",
    "demographic_parity": "is not 0 with more than two classes (Metrics)",
    "step_impute_linear": "also imputes when a predictor has missing values (Steps)",
    "conf_mat_resampled": "averages over all resamples (Resampling and tuning)",
    "sliding_index sliding_period": "leaves out a resample with nothing to assess (Splits and data)",
    "cal_plot_breaks": "draws each bin's mean probability, and with rare events makes bins of equal counts (Metrics)",
    "cal_plot_windowed": "makes windows of equal counts if events are rare (Metrics)",
    "cal_plot_logistic": "has a wider ribbon (Metrics)",
    "cal_estimate_isotonic cal_validate_isotonic": "gives a step its own height, not that of the one below (Metrics)",
    "cal_estimate_isotonic_boot cal_validate_isotonic_boot": "draws other samples (Metrics)",
    "cal_estimate_multinomial cal_validate_multinomial": "fits another curve, unless smooth = FALSE (Metrics)",
    "rand_forest bag_tree mlp svm_linear svm_poly svm_rbf": "has its own engine, so its fit differs (Models)",
    "boost_tree naive_Bayes": "can differ in its fit (Models)",
    "auto_ml": "fits its own portfolio in place of H2O's, so all its numbers differ (Models)",
    "tune_bayes": "tries other candidates (Resampling and tuning)",
    "blend_predictions": "blends log-odds, and chooses its penalty by log loss on folds (Stacks)",
    "step_predictor_best": "does not count the columns that its score cannot judge (Steps)",
    "f_meas": "is 0, not missing, when no event is predicted (Metrics)",
    "adjust_probability_calibration": "fits another curve (Metrics)",
    "adjust_equivocal_zone": "marks rows in `.equivocal`, and metrics still score them (Metrics)",
    "importance_weights frequency_weights": "leaves a plain column, until add_case_weights names it (Ported code)",
}
_BY_FUNCTION = {name: text for names, text in _REMINDERS.items() for name in names.split()}
_FIRST_LEVELS = ("0", "class1")  # of 0 and 1, and of modeldata's classes
_NO_INTERCEPT = re.compile(r"(- *1|[+~] *0)(?![\w.])")
_LARGEST_READY_DESIGN = 100
_RESAMPLING = ("fit_resamples", "last_fit", "tune_", "workflow_map")


def note_function(function: str, scope: Scope) -> None:
    if function in _BY_FUNCTION:
        scope.differs(f"{function}() {_BY_FUNCTION[function]}.")


def note_call(
    function: str,
    named: Mapping[str, str],
    positional: Sequence[str],
    spec: ti.ModelSpec | None,
    scope: Scope,
) -> None:
    """The differences that only some arguments meet."""
    values = {name: literal_of(code) for name, code in named.items()}
    for text in (
        *_of_searches(function, values, positional, spec, scope),
        *_of_steps(function, values, named, scope),
        *(_of_models(spec, scope) if spec and function in (spec.name, "set_engine", "set_args") else ()),
    ):
        scope.differs(text)
    if spec and spec.engine == "glmnet" and _NO_INTERCEPT.search(named.get("formula", "")):
        scope.differs("the formula removes glmnet's intercept, which parsnip keeps (Models).")


def _of_searches(
    function: str,
    values: Mapping[str, object],
    positional: Sequence[str],
    spec: ti.ModelSpec | None,
    scope: Scope,
) -> Iterator[str]:
    def note(text: str) -> str:
        return f"{function}() {text} (Resampling and tuning)."

    is_design = function == "grid_space_filling"
    size = values.get("size", 5) if is_design else values.get("grid", 10)
    is_search = function in ("tune_grid", "tune_race_anova", "tune_race_win_loss") or (
        function == "workflow_map" and values.get("fn") != "fit_resamples" and "tune" in scope.mentioned
    )
    if is_design or (is_search and isinstance(size, int)):
        tuned = sum(each == ti.tune() for each in spec._all_arguments.values()) if spec else 0
        is_drawn = values.get("type") in ("latin_hypercube", "max_entropy")
        if is_drawn or (isinstance(size, int) and size > _LARGEST_READY_DESIGN):
            yield note("draws another design")
        elif (len(positional) if is_design else tuned) < 2:
            yield note("spaces the values evenly if there is only one parameter, where R draws them")
    if function.startswith("group_") and "strata" in values:
        yield note("bins numeric strata, and never splits a group to pool them")
    if function == "vfold_cv" and values.get("repeats", 1) != 1 and "tune_race_anova" in scope.mentioned:
        yield note("is repeated, and a race takes each resample alone")
    if function == "metric_set" and positional[1:] and positional[0] == "ti.pr_auc":
        yield note("starts with pr_auc, so the second metric ranks unless one is named")
    if function == "finalize" and "rbf_sigma" in scope.mentioned | set(spec._arguments if spec else ()):
        yield note("leaves the range of rbf_sigma alone")
    if function == "collect_predictions" and values.get("summarize") is True and scope.classifies:
        yield "collect_predictions() gives averaged rows in the data's order, and R by class (Ported code)."
    if function == "option_add" and "grid" in values:
        yield note("comes before the same option in workflow_map()")
    if "adjust_probability_threshold" in scope.mentioned:
        if function == "collect_predictions" and values.get("summarize") is True:
            yield note("takes the class from the tailor's threshold")
        if function == "nearest_neighbor" and isinstance(values.get("neighbors"), Tune):
            yield note("gives each tuned threshold its own result")


def _of_steps(
    function: str, values: Mapping[str, object], named: Mapping[str, str], scope: Scope
) -> Iterator[str]:
    ratio = values.get("over_ratio", values.get("under_ratio"))
    if isinstance(ratio, float) and ratio * 64 % 1:  # a product with any other is exact
        yield f"{function}() may keep one row more than R, which rounds its target down (Samplers)."
    if function in ("step_naomit", "step_filter") and values.get("skip") is False:
        yield f"{function}() drops rows in bake(), but not in predictions (Steps)."
    if function == "step_interact" and re.search(r"(?<![\w.])\.(?![\w.])", named.get("terms", "")):
        yield "step_interact() leaves the outcome out of `.` (Steps)."
    if function == "step_impute_mode" and any(name.startswith(_RESAMPLING) for name in scope.mentioned):
        yield "step_impute_mode() breaks a tie with other random numbers inside a resample (Steps)."
    if function == "step_pca" and values.get("threshold") == 1:
        yield "step_pca() keeps every component at a threshold of 1 (Steps)."
    if function == "step_zv" and "group" in values:
        yield "step_zv() ignores empty groups (Steps)."
    if function == "step_tf" and values.get("weight_scheme") == "double normalization":
        yield "step_tf() gives a row without tokens `weight`, where R gives NaN (Steps)."
    if function in ("brier_class", "brier_class_vec") and "case_weights" in values:
        yield f"{function}() takes weights as repeated rows (Metrics)."


def _of_models(spec: ti.ModelSpec, scope: Scope) -> Iterator[str]:
    if spec.engine == "glmnet" and spec.name == "multinom_reg":
        yield "with collinear columns, multinomial glmnet agrees with R to only about five digits (Models)."
    if spec._arguments.get("weight_func") == "rectangular" and spec.mode != "regression":
        yield "in a tied vote of neighbours, the class is the event, not that of the nearer rows (Models)."
    if spec.name == "decision_tree" and spec.mode == "classification":
        yield "with three or more classes, a tree orders a factor of over 16 levels, where R tries every set (Models)."
    if spec.name in ("decision_tree", "nearest_neighbor") and {"ordered", "as.ordered"} & scope.mentioned:
        yield f"{spec.name}() takes an ordered factor as unordered (Models)."


def note_scored_column(named: Mapping[str, str], positional: Sequence[str], scope: Scope) -> None:
    """R takes one column of probabilities to be the first level's, whatever its name."""
    columns = map(literal_of, positional)
    levels = [each[6:] for each in columns if isinstance(each, str) and each.startswith(".pred_")]
    levels = [level for level in levels if level != "class"]
    if len(levels) == 1 and "event_level" not in named and levels[0].lower() not in _FIRST_LEVELS:
        scope.differs(
            f"`.pred_{levels[0]}` is scored as the chance of {levels[0]!r}. Unless that is the first level, "
            "R scores it as the other class's (Metrics)."
        )


def note_importance(call: RCall, scope: Scope) -> None:
    spec = spec_of(scope.value(call.operands[0]))
    if (
        spec
        and spec.engine == "glmnet"
        and not any(each.name in ("lambda", "method") for each in call.arguments)
    ):
        scope.differs(
            f"{call.name}() takes the fitted penalty. Without `lambda`, R takes its path's smallest (Ported code)."
        )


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
