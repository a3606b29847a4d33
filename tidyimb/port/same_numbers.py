"""Arguments that are left out because they change no result, and those that are added to get R's numbers."""

import ast

import attrs

import tidyimb as ti
from tidyimb.port.r.tree import Argument, Node, RCall, RConstant, call_name, name_of
from tidyimb.port.rehearsal import literal_of
from tidyimb.port.scope import Scope
from tidyimb.port.signatures import Signature

# The runtime has R's version of these.
OWN_STEPS = {"step_impute_mode": "impute_mode", "step_impute_knn": "impute_knn"}
NAMES_ARE_COLUMNS = ("step_mutate", "crossing", "expand_grid")  # their arguments' names are not options
_NO_EFFECT = {
    *(
        "verbose",
        "verbose_iter",
        "verbose_elim",
        "quiet",
        "log_changes",
        "pkgs",
        "backend_options",
        "parallel_over",
    ),
    *("sparse", "trained", "save_gp_scoring", "save_history"),
}
# Of an engine: what it prints or keeps, and its threads.
_NO_EFFECT_IN_ENGINES = {
    *(
        "verbosity",
        "silent",
        "print_every_n",
        "do.trace",
        "trace.it",
        "num.threads",
        "num_threads",
        "nthread",
    ),
    *(
        "n_jobs",
        "cores",
        "x",
        "y",
        "qr",
        "keep.forest",
        "write.forest",
        "save.memory",
        "proximity",
        "localImp",
    ),
    *("local.importance", "type.measure"),
}
_IGNORED_IN_R = {  # R's dots take them
    *(("initial_time_split", "strata"), ("prep", "data"), ("augment", "type")),
    ("collect_metrics", "metric"),
}
# R's parameters before the dots, which may be shortened, and after them. Its dots ignore any other name.
_RUN = "object preprocessor model resamples split"
_SEARCH = "param_info grid metrics eval_time control"
_PARAMETERS_IN_R = {
    **dict.fromkeys(("tune_grid", "tune_race_anova", "tune_race_win_loss"), (_RUN, _SEARCH)),
    "fit_resamples": (_RUN, "metrics eval_time control"),
    "last_fit": (_RUN, "metrics eval_time control add_validation_set"),
    "tune_bayes": (_RUN, "iter param_info metrics eval_time objective initial control"),
    "recipe": ("x formula data vars roles", "strings_as_factors"),
    "initial_split": ("data prop strata breaks pool", ""),
    "vfold_cv": ("data v repeats strata breaks pool", ""),
}
_FAMILIES = {
    "logistic_reg": ("binomial", "logit"),
    "linear_reg": ("gaussian", "identity"),
    "poisson_reg": ("poisson", "log"),
    "multinom_reg": ("multinomial", "logit"),
}
_OBJECTIVES = ("binary:logistic", "multi:softprob", "reg:squarederror", "reg:linear", "binary", "regression")
_EVENT_METRICS = ("sens", "sensitivity", "spec", "specificity", "precision", "recall", "ppv", "npv", "f_meas")
_CLASSIFICATION_HINTS = {
    "roc_auc",
    "roc_curve",
    "accuracy",
    "conf_mat",
    ".pred_class",
    "logistic_reg",
    "multinom_reg",
}


def effective(function: str, arguments: tuple[Argument, ...], model: str) -> tuple[Argument, ...]:
    """Without those that cannot change a result."""
    if function in NAMES_ARE_COLUMNS:
        return arguments
    no_effect = _NO_EFFECT | (_NO_EFFECT_IN_ENGINES if function in ("set_engine", "set_args") else set())
    return tuple(
        each for each in arguments if each.name not in no_effect and not _is_default(function, each, model)
    )


def without_ignored(call: RCall, scope: Scope) -> RCall:
    """Without the names that R does not read, such as `metric` for `metrics`."""
    if call.name not in _PARAMETERS_IN_R:
        return call
    before, after = (names.split() for names in _PARAMETERS_IN_R[call.name])
    kept = []
    for each in call.arguments:
        if not each.name or each.name in after or any(name.startswith(each.name) for name in before):
            kept.append(each)
        elif each.name not in _NO_EFFECT:
            scope.shows_less(f"{call.name}() has no `{each.name}`. It is left out, since R does not read it.")
    return attrs.evolve(call, arguments=tuple(kept))


def _is_default(function: str, argument: Argument, model: str) -> bool:
    """Whether it asks for what tidyimb does anyway, or R ignores it."""
    name, node = argument.name, argument.value
    if name == "family" and model in _FAMILIES:
        family, link = _FAMILIES[model]
        links = map(name_of, node.operands) if isinstance(node, RCall) else ()
        return family in (name_of(node), call_name(node)) and all(each == link for each in links)
    if function == "set_engine":
        is_kept_frame = name == "model" and model in _FAMILIES
        return is_kept_frame or (name == "objective" and name_of(node) in _OBJECTIVES)
    if function == "step_stopwords":
        return (name, name_of(node)) in (("language", "en"), ("stopword_source", "snowball"))
    if function == "step_tokenize":
        return (name, name_of(node)) == ("engine", "tokenizers")
    if (function, name) in _IGNORED_IN_R:
        return True
    if name == "control" and call_name(node) in ("control_workflow", "control_parsnip"):
        return "catch" not in _options_of(node)
    if name == "blueprint" and call_name(node) == "default_recipe_blueprint":
        return _options_of(node) <= {"allow_novel_levels"}
    if function == "predict" and name == "std_error":
        return node == RConstant(False)
    is_retained = name in ("strings_as_factors", "fresh") and node == RConstant(True)
    return function in ("prep", "recipe") and is_retained


def _options_of(call: Node | None) -> set[str | None]:
    return {each.name for each in call.arguments} if isinstance(call, RCall) else set()


def added(
    function: str, codes: dict[str, str], positional: list[str], signature: Signature
) -> dict[str, str]:
    """The arguments that undo a deliberate difference."""
    if "pool" in signature.parameters and codes.get("strata", "None") != "None" and "pool" not in codes:
        return {"pool": "0.1"}
    is_own_class = (codes.get("estimate") or "".join(positional)) not in ("", "'.pred_class'")
    if function in _EVENT_METRICS and is_own_class and "event_level" not in codes:
        return {"event_level": "'first'"}  # or else a `.pred_class` in the same frame would name the event
    if function == "step_upsample":
        ratio = literal_of(codes.get("over_ratio", "1"))
        return {} if isinstance(ratio, int | float) and ratio >= 1 else {"resample_larger": "True"}
    if function in ("step_lencode_glm", "step_lencode_mixed"):
        return {"folds": "None"}
    if function == "set_engine" and literal_of(codes.get("engine", "None")) == "glmnet":
        return {"use_path": "True"}
    return {}


def may_classify_text(scope: Scope) -> bool:
    """Whether an outcome may be text, which R's workflows make a factor with sorted levels."""
    return bool(scope.outcomes) and (scope.classifies or bool(_CLASSIFICATION_HINTS & scope.mentioned))


def with_sorted_levels(code: str, owner: object, scope: Scope) -> str:
    """The code of a workflow or a set. A chain may name its outcome after it has begun."""
    if owner not in (ti.Workflow, ti.WorkflowSet) or not may_classify_text(scope) or "event_level=" in code:
        return code
    if not code.startswith(("ti.workflow(", "ti.workflow_set(")):
        return code
    if code.startswith("ti.workflow()"):
        return code.replace("()", "(event_level='sorted')", 1)
    return f"{code[:-1]}, event_level='sorted')" if _is_one_call(code) else code


def _is_one_call(code: str) -> bool:
    call = ast.parse(code, mode="eval").body
    return isinstance(call, ast.Call) and ast.unparse(call.func) in ("ti.workflow", "ti.workflow_set")
