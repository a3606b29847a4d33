"""Calls to tidymodels, matched against tidyimb's signatures."""

import re
from inspect import Parameter

import attrs

import tidyimb as ti
from tidyimb.port.agua import without_h2o
from tidyimb.port.arguments import DOTS, match, unknown_argument
from tidyimb.port.differences import note_function
from tidyimb.port.r.tree import Argument, Node, RCall, RConstant, RName, call_name, deparse, name_of, operands
from tidyimb.port.resampling import resampling_argument
from tidyimb.port.scope import DataMask, Scope
from tidyimb.port.selection import selections
from tidyimb.port.signatures import Signature, function_named, owners_of
from tidyimb.port.values import Kind, Untranslatable, Value, commas, keywords, quoted
from tidyimb.port.vectors import as_expr, as_scalar, mark_across_rows, series_code

_RECEIVERS = ("object", "x", "recipe", ".data", "split")
_COLUMNS = {
    "truth",
    "estimate",
    "strata",
    "group",
    "case_weights",
    "weights",
    "outcome",
    "simplest_first",
    "index",
}
_RENAMED = {"lambda": "lambda_", "col": "weights", "_data": "data", "_by": "by"}
_NO_EFFECT = {"verbose", "verbose_iter", "quiet", "log_changes", "pkgs"}
_FOR_ONE_CLASS = {"scale_pos_weight", "monotone_constraints", "pos_bagging_fraction", "neg_bagging_fraction"}
_CLASSIFIERS = {"logistic_reg", "multinom_reg", "naive_Bayes", "discrim_linear", "discrim_quad"}
_AS_FUNCTIONS = {"training", "testing", "validation", "analysis", "assessment"}


def has(name: str) -> bool:
    return bool(function_named(name) or owners_of(name))


def metric_named(name: str) -> Value | None:
    """A metric, as in metric_set(accuracy)."""
    return Value(f"ti.{name}", Kind.METRIC) if isinstance(function_named(name), ti.Metric) else None


def metric_call(metric: Value, call: RCall, scope: Scope) -> Value:
    """A call to a metric or a set of them, which all take the same arguments."""
    signature = Signature.of(ti.accuracy)
    return Value(_call_code(metric.code, _arg_codes(call.name, call.arguments, signature, scope)), Kind.FRAME)


def _call_code(function: str, codes: list[str]) -> str:
    """A chain that makes the first argument goes on with `pipe`, so that it still reads from left to right."""
    if codes and re.match(r"\w+\.(augment|collect_predictions)\(", codes[0]) and ".group_by(" not in codes[0]:
        return f"{codes[0]}.pipe({commas([function], codes[1:])})"
    return f"{function}({commas(codes)})"


def translate_call(call: RCall, scope: Scope) -> Value:
    name, function, owners = call.name, function_named(call.name), owners_of(call.name)
    if name == "make_splits":
        raise Untranslatable("make_splits() counts rows from 0 in tidyimb")
    if name == "auto_ml":
        call = without_h2o(call, call.arguments)
    note_function(name, scope)
    scope.classifies |= name in _CLASSIFIERS or RConstant("classification") in call.operands
    if (name == "add_variables" or RConstant("outcome") in call.operands) and call.operands[1:]:
        scope.note_outcome(name_of(call.operands[1]))
    if function and (not owners or name in _AS_FUNCTIONS):
        signature = Signature.of(function)
        if "kwargs" not in signature.parameters:
            code = _call_code(f"ti.{name}", _arg_codes(name, call.arguments, signature, scope))
            return _with_known_engine(signature.result(code, Value("", model=name)), call, scope)
    first = next((each for each in call.arguments if each.name in _RECEIVERS[:4]), None)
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
    if receiver.kind is Kind.FRAME and name == "summary":
        scope.differs("summary() of a frame is Polars' describe() (Ported code).")
        return Value(f"{receiver.code}.describe()", Kind.TABLE)
    if name.startswith(("last_fit", "fit_resamples", "tune_grid", "tune_race")) and receiver.detail in (
        ti.WorkflowFit,
        ti.ModelFit,
    ):
        raise Untranslatable(f"{name}() is given a fit, where it needs one that has not been fitted")
    if receiver.kind is Kind.FRAME and name == "autoplot":
        return Value(f"ti.autoplot({receiver.code})", Kind.PLOT)
    if receiver.kind is Kind.OBJECT and callable(getattr(receiver.detail, name, None)):
        owners = [receiver.detail]
    elif receiver.kind is not Kind.UNKNOWN:
        if not function or "kwargs" in (signature := Signature.of(function)).parameters:
            raise Untranslatable(
                f"{name}() is not translated for {getattr(receiver.detail, '__name__', 'this')}"
            )
        code = _call_code(f"ti.{name}", _arg_codes(name, call.arguments, signature, scope))
        return signature.result(code, receiver)
    return _with_known_engine(_method(receiver, name, rest, owners, scope), call, scope)


def _method(
    receiver: Value, name: str, rest: tuple[Argument, ...], owners: list[type], scope: Scope
) -> Value:
    """After a line that was not translated, several classes may have the method. The first that fits serves."""
    refusal = Untranslatable(f"{name}() has no translation")
    for owner in owners:
        signature = Signature.of(getattr(owner, name), is_method=True)
        try:
            code = f"{receiver.code}.{name}({commas(_arg_codes(name, rest, signature, scope))})"
        except Untranslatable as error:
            refusal = error
            continue
        if name == "collect_predictions" and ".row" in scope.mentioned:
            code += ".with_columns(cs.by_name('.row', require_all=False) + 1)"
        if name == "tidy" and "Row" in scope.mentioned:
            code += ".with_columns(cs.by_name('Row', require_all=False) + 1)"
        result = signature.result(code, receiver)
        return Value(code) if owners[1:] and result.kind is Kind.OBJECT else result
    raise refusal


def _with_known_engine(value: Value, call: RCall, scope: Scope) -> Value:
    """An engine that tidyimb lacks is reported now, not when the script runs."""
    model = function_named(value.model) if value.detail is ti.ModelSpec else None
    if model and call.name == "set_engine" and call.operands[1:] and isinstance(call.operands[1], RConstant):
        try:
            model().set_engine(engine := call.operands[1].value)
            if engine == "lightgbm":
                _check_bonsai_arguments(model(), call)
        except (ti.TidyimbError, TypeError) as error:
            raise Untranslatable(str(error)) from None
    return value


def _check_bonsai_arguments(model: ti.ModelSpec, call: RCall) -> None:
    names = [_RENAMED.get(each.name, each.name) for each in call.arguments[2:] if each.name]
    for name in names:
        if name in _FOR_ONE_CLASS:
            raise Untranslatable(f"bonsai applies `{name}` to the second level, and tidyimb to the event")
    model.set_engine("lightgbm", **dict.fromkeys(name for name in names if name not in _NO_EFFECT))


def _arg_codes(
    function: str, arguments: tuple[Argument, ...], signature: Signature, scope: Scope
) -> list[str]:
    ordered = signature.of_kind(Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
    rest = "".join(signature.of_kind(Parameter.VAR_POSITIONAL))
    renamed = [
        attrs.evolve(each, name=each.name and _parameter_name(each.name, function, signature))
        for each in arguments
        if each.name not in _NO_EFFECT
    ]
    args = match(function, renamed, [*ordered, DOTS, *signature.of_kind(Parameter.KEYWORD_ONLY)])
    extra = [node for name, node in args.items if not name]
    options = {name: node for name, node in args.items if name}
    if options and not signature.of_kind(Parameter.VAR_KEYWORD):
        raise unknown_argument(function, next(iter(options)))
    if extra and not rest:
        raise Untranslatable(f"{function}() has more arguments than tidyimb's")
    if function.startswith(("step_", "check_")) and rest == "columns" and not extra:
        raise Untranslatable(f"{function}() selects nothing, so it does nothing in R")
    for name in signature.of_kind(Parameter.KEYWORD_ONLY):
        if name not in args and signature.parameters[name].default is Parameter.empty:
            raise Untranslatable(f"{function}() lacks `{name}`")
    codes = {name: _argument(function, name, node, signature, scope) for name, node in args.named.items()}
    by_name = {each.name for each in renamed}
    leading = []
    for name in ordered:
        if name not in codes or (name in by_name and not extra):
            break
        leading.append(codes.pop(name))
    if "Columns" in signature.annotation(rest) and function not in ("all_of", "any_of"):
        leading += selections(extra, scope)
    else:
        leading += [_argument(function, rest, node, signature, scope) for node in extra]
    for name, node in options.items():
        codes[name] = _in_step(node, scope) if function == "step_mutate" else _plain_argument(node, "", scope)
    if "pool" in signature.parameters and codes.get("strata", "None") != "None" and "pool" not in args:
        codes["pool"] = "0.1"
        scope.differs("pool=0.1 is R's default, which ignores a stratum under 10% (Splits and data).")
    if function == "add_candidates" and "candidates" in args and "name" not in args:
        codes["name"] = repr(deparse(args.named["candidates"]))  # R names them after their variable
    return [*leading, *keywords(codes)]


def _parameter_name(name: str, function: str, signature: Signature) -> str:
    if function in ("step_mutate", "crossing", "expand_grid"):
        return name  # it names a column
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
    if name == "fn" and node in (RName("factor"), RName("as.factor")):
        return "ti.factor"
    if name == "terms" and call_name(node) == "~":
        return repr(deparse(node))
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


def _plain_argument(node: Node, annotation: str, scope: Scope) -> str:
    value = scope.value(node)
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
