"""Calls to tidymodels, as tidyimb's functions and methods."""

import re
from itertools import chain

import attrs

import tidyimb as ti
from tidyimb.port.agua import without_h2o
from tidyimb.port.arguments import DOTS, match, unknown_argument
from tidyimb.port.differences import note_call, note_function, note_importance
from tidyimb.port.engines import is_replaced, with_known_engine
from tidyimb.port.fitting import (
    SAMPLES_NEW_ROWS,
    finalizes_another,
    recipe_for_model,
    starts_from_another,
    with_dates,
    with_draws_of_r,
)
from tidyimb.port.r.tree import Argument, RCall, RConstant, name_of
from tidyimb.port.rehearsal import literal_of, ready_to_fit, rehearsed, spec_of
from tidyimb.port.runtime.models.metrics import METRICS
from tidyimb.port.same_numbers import (
    OWN_STEPS,
    may_classify_text,
    with_sorted_levels,
    without_ignored,
)
from tidyimb.port.scope import Scope
from tidyimb.port.signatures import Signature, function_named, owners_of
from tidyimb.port.tidymodels_arguments import RECEIVERS, RUNS, Given, translate_arguments
from tidyimb.port.values import Kind, Untranslatable, Value, commas
from tidyimb.tuning.sets.mapping import OPTIONS

_RECEIVERS_OF = {"fit_xy": ("object",), "add_recipe": ("x",), "update_recipe": ("x",)}
_FROM_UNFITTED = (*RUNS, "fit", "add_", "update_", "remove_", "finalize_")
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


def has(name: str) -> bool:
    return bool(function_named(name) or owners_of(name))


def metric_named(name: str) -> Value | None:
    """A metric, as in metric_set(accuracy)."""
    if name in METRICS:
        return Value(f"yardstick({name!r})", Kind.METRIC)
    return Value(f"ti.{name}", Kind.METRIC) if isinstance(function_named(name), ti.Metric) else None


def metric_call(metric: Value, call: RCall, scope: Scope) -> Value:
    """A call to a metric or a set of them, which all take the same arguments."""
    given = translate_arguments(call.name, call.arguments, Signature.of(ti.accuracy), scope)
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
        call = call.without("initial")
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
    receivers = _RECEIVERS_OF.get(name, RECEIVERS[:4])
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
    if name.startswith(RUNS) and (receiver.kind is Kind.FORMULA or receiver.detail is ti.Recipe):
        return translate_call(_with_model_first(call, first, rest, scope), scope)
    if receiver.detail is ti.ModelFit and name.startswith(RUNS):
        raise Untranslatable(f"{name}() is given a fit, where it needs one that has not been fitted")
    if receiver.detail is ti.ModelSpec and name.startswith((*RUNS, "fit")):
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
    if not verb.startswith(RUNS) or given is None:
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
    given = translate_arguments(call.name, call.arguments, signature, scope, receiver)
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
            given = translate_arguments(name, rest, signature, scope, receiver)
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


def _with_plain_dates(given: Given) -> list[str]:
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


def _checked(name: str, given: Given, signature: Signature, result: Value, scope: Scope) -> Value:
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
