"""Calls to tidymodels, matched against tidyimb's signatures."""

import re
from inspect import Parameter
from itertools import chain, takewhile

import attrs

import tidyimb as ti
from tidyimb.port.agua import without_h2o
from tidyimb.port.arguments import DOTS, match, unknown_argument
from tidyimb.port.differences import note_call, note_function, note_importance, note_scored_column
from tidyimb.port.engines import is_replaced, with_known_engine
from tidyimb.port.fitting import (
    SAMPLES_NEW_ROWS,
    finalizes_another,
    recipe_for_model,
    starts_from_another,
    with_dates,
    with_draws_of_r,
)
from tidyimb.port.list_columns import note_list_column
from tidyimb.port.r.tree import Argument, Node, RCall, RConstant, RName, call_name, deparse, name_of, operands
from tidyimb.port.rehearsal import literal_of, ready_to_fit, rehearsed, spec_of
from tidyimb.port.resampling import resampling_argument
from tidyimb.port.rules.data.saving import refuse_if_from_file
from tidyimb.port.rules.language.purrr import as_lambda
from tidyimb.port.runtime.models.metrics import METRICS
from tidyimb.port.same_numbers import (
    NAMES_ARE_COLUMNS,
    OWN_STEPS,
    added,
    effective,
    may_classify_text,
    with_sorted_levels,
    without_ignored,
)
from tidyimb.port.scope import DataMask, Scope
from tidyimb.port.selection import selections
from tidyimb.port.signatures import Signature, function_named, owners_of
from tidyimb.port.values import Kind, Untranslatable, Value, commas, keywords, quoted
from tidyimb.port.vectors import as_expr, as_scalar, mark_across_rows, series_code
from tidyimb.tuning.sets.mapping import OPTIONS

_RECEIVERS = ("object", "x", "recipe", ".data", "split")
_RECEIVERS_OF = {"fit_xy": ("object",), "add_recipe": ("x",), "update_recipe": ("x",)}
_COLUMNS = {
    "truth",
    "estimate",
    "pred_class",
    "strata",
    "group",
    "case_weights",
    "weights",
    "outcome",
    "simplest_first",
    "index",
}
_RENAMED = {"lambda": "lambda_", "col": "weights", "_data": "data", "_by": "by"}
# Arguments' former names, by function.
_RETIRED = {
    ("initial_split", "p"): "prop",
    ("bake", "newdata"): "new_data",
    ("step_dummy", "preserve"): "keep_original_cols",
    ("step_pca", "num"): "num_comp",
    ("step_impute_knn", "K"): "neighbors",
    ("step_downsample", "ratio"): "under_ratio",
    ("step_upsample", "ratio"): "over_ratio",
    ("recipe", "x"): "data",
}
_RUNS = ("last_fit", "fit_resamples", "tune_")
_FROM_UNFITTED = (*_RUNS, "fit", "add_", "update_", "remove_", "finalize_")
_TAKE_MODELS = ("workflow", "add_model", "update_model")
_FOR_ONE_CLASS = {"scale_pos_weight", "monotone_constraints", "pos_bagging_fraction", "neg_bagging_fraction"}
_CLASSIFIERS = {
    "logistic_reg",
    "multinom_reg",
    "naive_Bayes",
    "discrim_linear",
    "discrim_quad",
    "discrim_regularized",
}
_ROWS_FROM_ONE = ".with_columns(cs.by_name('.row', require_all=False) + 1)"
_AS_FUNCTIONS = {"training", "testing", "validation", "analysis", "assessment"}


@attrs.frozen
class _Given:
    """A call's arguments in Python."""

    codes: list[str]  # as they are written
    named: dict[str, str]  # by parameter or option
    positional: list[str]  # those that R's dots took
    model: str  # of a specification among them


def has(name: str) -> bool:
    return bool(function_named(name) or owners_of(name))


def metric_named(name: str) -> Value | None:
    """A metric, as in metric_set(accuracy)."""
    if name in METRICS:
        return Value(f"yardstick({name!r})", Kind.METRIC)
    return Value(f"ti.{name}", Kind.METRIC) if isinstance(function_named(name), ti.Metric) else None


def metric_call(metric: Value, call: RCall, scope: Scope) -> Value:
    """A call to a metric or a set of them, which all take the same arguments."""
    given = _translated(call.name, call.arguments, Signature.of(ti.accuracy), scope)
    return Value(_call_code(metric.code, given.codes), Kind.FRAME)


def _call_code(function: str, codes: list[str]) -> str:
    """A chain that makes the first argument goes on with `pipe`, so that it still reads from left to right."""
    if codes and re.match(r"\w+\.(augment|collect_predictions)\(", codes[0]) and ".group_by(" not in codes[0]:
        return f"{codes[0].removesuffix(_ROWS_FROM_ONE)}.pipe({commas([function], codes[1:])})"
    return f"{function}({commas(codes)})"


def translate_call(call: RCall, scope: Scope) -> Value:
    name, function, owners = call.name, function_named(call.name), owners_of(call.name)
    if name == "auto_ml":
        call = without_h2o(call, call.arguments)
    if name == "tune_bayes" and starts_from_another(call, scope):
        scope.differs("`initial` holds another workflow's scores, so the search makes a start of its own.")
        call = attrs.evolve(call, arguments=tuple(each for each in call.arguments if each.name != "initial"))
    call = with_known_engine(without_ignored(call, scope), scope)
    note_function(name, scope)
    if name in ("vi", "vip") and call.operands:
        note_importance(call, scope)
    scope.classifies |= name in _CLASSIFIERS or RConstant("classification") in call.operands
    if (name == "add_variables" or RConstant("outcome") in call.operands) and call.operands[1:]:
        scope.note_outcome(name_of(call.operands[1]))
    is_function = function and (not owners or name in _AS_FUNCTIONS) and not Signature.of(function).is_verb
    if function and (
        is_function or (name == "as_workflow_set" and all(each.name for each in call.arguments))
    ):
        return _function(call, Signature.of(function), Value("", model=name), scope)
    receivers = _RECEIVERS_OF.get(name, _RECEIVERS[:4])
    first = next((each for each in call.arguments if each.name in receivers), None)
    first = first or next((each for each in call.arguments if each.name is None), Argument(None))
    with scope.masked(None):
        receiver = scope.value(first.value)
    rest = tuple(each for each in call.arguments if each is not first)
    if receiver.model == "auto_ml" and name == "set_engine" and (ours := without_h2o(call, rest)) is not call:
        return (
            _method(receiver, ours.name, ours.arguments, [ti.ModelSpec], scope)
            if ours.arguments
            else receiver
        )
    if name == "set_engine" and is_replaced(receiver.model, call, scope):
        return receiver
    if receiver.kind is Kind.FRAME and name == "summary":
        scope.differs("summary() of a frame is Polars' describe() (Ported code).")
        return Value(f"{receiver.code}.describe()", Kind.TABLE)
    if receiver.detail is ti.WorkflowFit and name.startswith(_FROM_UNFITTED):  # R starts afresh too
        receiver = attrs.evolve(receiver, code=f"{receiver.code}.workflow", detail=ti.Workflow)
    if name.startswith(_RUNS) and (receiver.kind is Kind.FORMULA or receiver.detail is ti.Recipe):
        return translate_call(_with_model_first(call, first, rest, scope), scope)
    if receiver.detail is ti.ModelFit and name.startswith(_RUNS):
        raise Untranslatable(f"{name}() is given a fit, where it needs one that has not been fitted")
    if receiver.detail is ti.ModelSpec and name.startswith((*_RUNS, "fit")):
        receiver, rest = _with_preprocessor(ready_to_fit(receiver, scope), name, rest, scope)
    if receiver.detail is ti.LastFit and name == "augment":
        scope.differs(
            "augment() of a last fit keeps each prediction in its row. R's can mix them up (Ported code)."
        )
    if receiver.detail is ti.EngineFit and name == "predict":
        raise Untranslatable("predict() is translated for the whole fit, and not for this engine's")
    if receiver.kind is Kind.FRAME and name == "autoplot":
        return Value(f"ti.autoplot({receiver.code})", Kind.PLOT)
    if receiver.kind is Kind.OBJECT and callable(getattr(receiver.detail, name, None)):
        owners = [receiver.detail]
    elif receiver.kind is not Kind.UNKNOWN:
        if not function or (signature := Signature.of(function)).is_verb:
            what = getattr(receiver.detail, "__name__", receiver.kind.value)
            raise Untranslatable(f"{name}() is not translated for {what}")
        return _function(call, signature, receiver, scope)
    if name == "prep" and SAMPLES_NEW_ROWS in receiver.model and (rows := _training_rows(rest, scope)):
        receiver = attrs.evolve(receiver, model=f"recipe of {rows} {SAMPLES_NEW_ROWS}")
    if name == "bake" and SAMPLES_NEW_ROWS in receiver.model:
        return _sampled_rows(receiver, rest, scope)
    result = _method(receiver, name, rest, owners, scope)
    if finalizes_another(name, first.value, scope):
        arguments = result.code.removeprefix(f"{receiver.code}.{name}(")
        return result.with_code(f"finalized({receiver.code}, {arguments}")
    return with_draws_of_r(call, receiver, result, scope)


def _with_model_first(call: RCall, preprocessor: Argument, rest: tuple[Argument, ...], scope: Scope) -> RCall:
    """The first versions of tune took the recipe or the formula before the model."""
    args = match(call.name, rest, ["model", DOTS])
    if scope.value(model := args["model"]).detail is not ti.ModelSpec:
        raise Untranslatable(f"{call.name}() lacks a model")
    arguments = (Argument(model), Argument(preprocessor.value, "preprocessor"), *args.dots)
    return attrs.evolve(call, arguments=arguments)


def _training_rows(rest: tuple[Argument, ...], scope: Scope) -> str | None:
    node = match("prep", rest, ["training", DOTS]).get("training")
    return scope.code(node) if node else None


def _sampled_rows(recipe: Value, rest: tuple[Argument, ...], scope: Scope) -> Value:
    """With skip = FALSE, R samples whatever it bakes. For the training rows, that repeats what `prep` did."""
    rows = scope.code(match("bake", rest, ["new_data"])["new_data"])
    if rows != "None" and not recipe.model.startswith(f"recipe of {rows} "):
        raise Untranslatable(
            "a sampler with skip = FALSE is translated only for baking the recipe's own rows"
        )
    return Value(f"{recipe.code}.juice()", Kind.FRAME)


def _with_preprocessor(
    model: Value, verb: str, rest: tuple[Argument, ...], scope: Scope
) -> tuple[Value, tuple[Argument, ...]]:
    """A model that is resampled becomes a workflow, if that must be told how to read a text outcome."""
    given = next((each for each in rest if each.name == "preprocessor"), None)
    given = given or next((each for each in rest if each.name is None), None)
    if not verb.startswith(_RUNS) or given is None:
        return model, rest
    preprocessor = scope.value(given.value)
    if not may_classify_text(scope):
        return model, rest
    code = with_sorted_levels(
        f"ti.workflow({recipe_for_model(preprocessor, scope)}, {model.code})", ti.Workflow, scope
    )
    return attrs.evolve(model, code=code, detail=ti.Workflow), tuple(
        each for each in rest if each is not given
    )


def _function(call: RCall, signature: Signature, receiver: Value, scope: Scope) -> Value:
    given = _translated(call.name, call.arguments, signature, scope, receiver)
    result = signature.result(_call_code(f"ti.{call.name}", given.codes), receiver)
    if call.name == "recipe":
        rows = [code for code in given.named.values() if code.isidentifier()]
        result = attrs.evolve(result, model=f"recipe of {commas(rows)}")
    if result.detail is ti.ModelSpec and literal_of(given.named.get("engine", "None")) == "glmnet":
        return _checked(
            call.name, given, signature, result.with_code(f"{result.code}.set_args(use_path=True)"), scope
        )
    return _checked(call.name, given, signature, result, scope)


def _method(
    receiver: Value, name: str, rest: tuple[Argument, ...], owners: list[type], scope: Scope
) -> Value:
    """After a line that was not translated, several classes may have the method. The first that fits serves."""
    refusal = Untranslatable(f"{name}() has no translation")
    if name in ("select_best", "show_best"):  # older versions of tune ignore unknown arguments
        rest = tuple(
            each for each in rest if not each.name or "metric".startswith(each.name) or each.name == "n"
        )
    for owner in owners:
        method = ti.ModelFit.tidy if (owner, name) == (ti.WorkflowFit, "tidy") else getattr(owner, name)
        signature = Signature.of(method, is_method=True)
        try:
            given = _translated(name, rest, signature, scope, receiver)
            receiver, takes_dates = with_dates(name, receiver, given.named.get("formula", ""), scope)
            codes = _with_plain_dates(given) if takes_dates else given.codes
            result = signature.result(f"{receiver.code}.{_method_code(name, codes)}", receiver)
            result = _checked(name, given, signature, result, scope)
        except Untranslatable as error:
            refusal = error
            continue
        if name == "collect_predictions":
            return result.with_code(result.code + _ROWS_FROM_ONE)
        if name == "tidy" and ("Row" in scope.mentioned or receiver.detail in (ti.Resamples, ti.Split)):
            return result.with_code(f"{result.code}.with_columns(cs.by_name('Row', require_all=False) + 1)")
        if name == "predict":
            return _prediction(result, literal_of(given.named.get("type", "None")), spec_of(receiver))
        return Value(result.code) if owners[1:] and result.kind is Kind.OBJECT else result
    raise refusal


def _with_plain_dates(given: _Given) -> list[str]:
    name = "data" if "data" in given.named else "new_data"
    rows = given.named.get(name, "")
    changed = {rows: f"dates_as_numbers({rows})", f"{name}={rows}": f"{name}=dates_as_numbers({rows})"}
    return [changed.get(code, code) for code in given.codes]


def _method_code(name: str, codes: list[str]) -> str:
    if name in OWN_STEPS:
        return f"add_step({OWN_STEPS[name]}({commas(codes)}))"
    return f"{name}({commas(codes)})"


def _prediction(result: Value, type: object, spec: ti.ModelSpec | None) -> Value:
    if type in ("raw", "conf_int", "pred_int") and spec and spec.engine not in ("lm", "glm"):
        raise Untranslatable(f'predict(type = "{type}") is translated only for the engines "lm" and "glm"')
    return Value(f"{result.code}.to_series()", Kind.SERIES, "number") if type == "raw" else result


def _checked(name: str, given: _Given, signature: Signature, result: Value, scope: Scope) -> Value:
    """The result, once tidyimb has accepted the arguments and the summary has its notes."""
    if name == "set_engine" and literal_of(given.named.get("engine", "None")) == "lightgbm":
        for option in sorted(_FOR_ONE_CLASS & given.named.keys()):
            raise Untranslatable(f"bonsai applies `{option}` to the second level, and tidyimb to the event")
    if name in ("workflow_map", "option_add"):
        for option in sorted(given.named.keys() - {*signature.parameters, *chain(*OPTIONS.values())}):
            raise unknown_argument(name, option)
    if result.detail is ti.Workflow and given.model:
        result = attrs.evolve(result, model=given.model)
    result = rehearsed(name, given.named, signature, result)
    note_call(name, given.named, given.positional, spec_of(result), scope)
    return result.with_code(with_sorted_levels(result.code, result.detail, scope))


def _translated(
    function: str,
    arguments: tuple[Argument, ...],
    signature: Signature,
    scope: Scope,
    receiver: Value | None = None,
) -> _Given:
    ordered = signature.of_kind(Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
    rest = "".join(signature.of_kind(Parameter.VAR_POSITIONAL))
    renamed = [
        attrs.evolve(each, name=each.name and _parameter_name(each.name, function, signature))
        for each in effective(function, arguments, receiver.model if receiver else "")
    ]
    if "truth" in signature.parameters and rest:  # older versions of yardstick took `estimate = c(...)`
        renamed = [
            Argument(each.value) if each.name == "estimate" and call_name(each.value) in ("c", ":") else each
            for each in renamed
        ]
    if function.startswith(_RUNS) and receiver and receiver.detail is ti.Workflow:
        # R's method for a workflow has no preprocessor, and tidyimb's then takes the rows first.
        ordered = [name for name in ordered if name != "preprocessor"]
    args = match(function, renamed, [*ordered, DOTS, *signature.of_kind(Parameter.KEYWORD_ONLY)])
    extra = [node for name, node in args.items if not name]
    options = {name: node for name, node in args.items if name}
    if options and not signature.of_kind(Parameter.VAR_KEYWORD):
        raise unknown_argument(function, next(iter(options)))
    if extra and not rest and function.startswith(_RUNS):
        scope.shows_less(f"`{deparse(extra[0])[:40]}` has no name, so {function}() leaves it out, as R does.")
        extra = []
    if extra and not rest:
        raise Untranslatable(f"{function}() has more arguments than tidyimb's")
    if function.startswith(("step_", "check_")) and rest == "columns" and not extra:
        raise Untranslatable(f"{function}() selects nothing, so it does nothing in R")
    for name in signature.of_kind(Parameter.KEYWORD_ONLY):
        if name not in args and signature.parameters[name].default is Parameter.empty:
            raise Untranslatable(f"{function}() lacks `{name}`")
    if function == "spec" and "truth" not in args:
        raise Untranslatable("spec() without `truth` is readr's, which has no translation")
    codes, model = {}, ""
    for name, node in args.named.items():
        refuse_if_from_file(name, node, scope)
        if function in _TAKE_MODELS and name in ("spec", "model"):
            value = ready_to_fit(scope.value(node), scope)
            codes[name], model = value.code, value.model
        else:
            codes[name] = _argument(function, name, node, signature, scope)
    if "Columns" in signature.annotation(rest) and function not in ("all_of", "any_of"):
        positional = selections(extra, scope)
    else:
        positional = [_argument(function, rest, node, signature, scope) for node in extra]
    for name, node in options.items():
        codes[name] = _in_step(node, scope) if function == "step_mutate" else _plain_argument(node, "", scope)
    codes |= added(function, codes, positional, signature)
    if function == "add_candidates" and "candidates" in args and "name" not in args:
        codes["name"] = repr(deparse(args.named["candidates"]))  # R names them after their variable
    metric = function_named(function)
    if "truth" in signature.parameters and (not isinstance(metric, ti.Metric) or metric.needs.scores):
        note_scored_column(codes, positional, scope)
    by_name = {each.name for each in renamed}
    leading = list(takewhile(lambda name: name in codes and (name not in by_name or bool(extra)), ordered))
    later = {name: code for name, code in codes.items() if name not in leading}
    return _Given(
        [*(codes[name] for name in leading), *positional, *keywords(later)], codes, positional, model
    )


def _parameter_name(name: str, function: str, signature: Signature) -> str:
    if function in NAMES_ARE_COLUMNS:
        return name
    if (function, name) in _RETIRED:
        return _RETIRED[function, name]
    name = _RENAMED.get(name.replace(".", "_"), name.replace(".", "_"))
    return (
        next(iter(signature.parameters), name)
        if name in _RECEIVERS and name not in signature.parameters
        else name
    )


def _argument(function: str, name: str, node: Node, signature: Signature, scope: Scope) -> str:
    annotation = signature.annotation(name)
    if node == RConstant(None):
        return "None"
    if code := resampling_argument(function, name, node, scope):
        return code
    if (function in ("step_filter", "step_mutate") and name in ("conditions", "aliased")) or name == "filter":
        return _in_step(node, scope)
    if name == "extract" and function.startswith("control_"):
        return _extractor(node, scope)
    if name == "fn" and node in (RName("factor"), RName("as.factor")):
        return "ti.factor"
    if name == "options" and function in ("step_bs", "step_ns") and isinstance(node, RCall):
        # R reads only the named options.
        node = attrs.evolve(node, arguments=tuple(each for each in node.arguments if each.name))
    if name == "terms" and isinstance(node, RCall) and node.name == "~":
        return repr(deparse(attrs.evolve(node, arguments=node.arguments[-1:])))  # R ignores a left side
    if name == "simplest_first" and (inner := operands(node, "desc", "-")):
        return repr(f"-{name_of(inner[0])}")
    names_column = name in _COLUMNS and "str" in annotation
    if names_column and (column := name_of(node)) is not None:
        is_frequency = name.endswith("weights") and column in scope.frequencies
        return f"ti.frequency_weights({column!r})" if is_frequency else repr(column)
    if names_column and call_name(node) == "$":
        raise Untranslatable(f"`{name}` is given values, where it needs a column's name")
    if "Columns" in annotation and function not in ("all_of", "any_of"):
        codes = selections(operands(node, "imp_vars") or [node], scope)
        return f"[{commas(codes)}]" if codes[1:] else codes[0]
    if name == "data" and function != "recipe":
        with scope.masked(None):
            data = scope.value(node)
        if data.groups and "GroupBy" in annotation:
            return f"{data.code}.sort([{quoted(data.groups)}], maintain_order=True).group_by({quoted(data.groups)})"
        if data.groups and "truth" in signature.parameters:
            raise Untranslatable(f"{function}() is not translated for a grouped frame")
        return data.code
    return _plain_argument(node, annotation, scope)


def _extractor(function: Node, scope: Scope) -> str:
    """The function that a control applies to each fitted workflow."""
    (parameters, body), name = as_lambda(function), scope.fresh_name("fit", "fitted")
    outer = scope.variables
    scope.variables = outer | dict.fromkeys(parameters, Value(name, Kind.OBJECT, detail=ti.WorkflowFit))
    try:
        result = scope.value(body)
    finally:
        scope.variables = outer
    note_list_column(".extracts", result.with_code(""), scope)
    return f"lambda {name}: {result.code}"


def _plain_argument(node: Node, annotation: str, scope: Scope) -> str:
    value = scope.value(node)
    if value.kind is Kind.FRAME and "Resamples" in annotation and "Frame" not in annotation:
        raise Untranslatable("a data frame is used as resamples")
    if value.detail is ti.Recipe:
        return recipe_for_model(value, scope)
    if value.kind is Kind.COLUMN:
        mark_across_rows(scope)
        return series_code(value, scope)
    if value.kind is Kind.SERIES and annotation and "Any" not in annotation:
        takes_many = any(each in annotation for each in ("Sequence", "Iterable", "Columns", "tuple"))
        return f"{value.code}.to_list()" if takes_many else as_scalar(value)
    return value.code


def _in_step(node: Node, scope: Scope) -> str:
    with scope.masked(mask := DataMask(has_frame=False)):
        value = scope.value(node)
    if mask.looks_across_rows:
        raise Untranslatable("a step's expression looks across rows, which tidyimb refuses")
    return as_expr(value)
