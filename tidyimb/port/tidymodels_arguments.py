"""The arguments of a call to tidymodels, matched against tidyimb's signature and translated."""

from inspect import Parameter
from itertools import takewhile

import attrs

import tidyimb as ti
from tidyimb.port.arguments import DOTS, match, unknown_argument
from tidyimb.port.differences import note_scored_column
from tidyimb.port.fitting import (
    recipe_for_model,
)
from tidyimb.port.list_columns import note_list_column
from tidyimb.port.r.tree import Argument, Node, RCall, RConstant, RName, call_name, deparse, name_of, operands
from tidyimb.port.rehearsal import ready_to_fit
from tidyimb.port.resampling import resampling_argument
from tidyimb.port.rules.data.saving import refuse_if_from_file
from tidyimb.port.rules.language.purrr import as_lambda
from tidyimb.port.same_numbers import (
    NAMES_ARE_COLUMNS,
    added,
    effective,
)
from tidyimb.port.scope import DataMask, Scope
from tidyimb.port.selection import selections
from tidyimb.port.signatures import Signature, function_named
from tidyimb.port.values import Kind, Untranslatable, Value, commas, keywords, quoted
from tidyimb.port.vectors import as_expr, as_scalar, mark_across_rows, series_code

RECEIVERS = ("object", "x", "recipe", ".data", "split")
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
RUNS = ("last_fit", "fit_resamples", "tune_")
_TAKE_MODELS = ("workflow", "add_model", "update_model")


@attrs.frozen
class Given:
    """A call's arguments in Python."""

    codes: list[str]  # as they are written
    named: dict[str, str]  # by parameter or option
    positional: list[str]  # those that R's dots took
    model: str  # of a specification among them


def translate_arguments(
    function: str,
    arguments: tuple[Argument, ...],
    signature: Signature,
    scope: Scope,
    receiver: Value | None = None,
) -> Given:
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
    if function.startswith(RUNS) and receiver and receiver.detail is ti.Workflow:
        # R's method for a workflow has no preprocessor, and tidyimb's then takes the rows first.
        ordered = [name for name in ordered if name != "preprocessor"]
    args = match(function, renamed, [*ordered, DOTS, *signature.of_kind(Parameter.KEYWORD_ONLY)])
    extra = [node for name, node in args.items if not name]
    options = {name: node for name, node in args.items if name}
    if options and not signature.of_kind(Parameter.VAR_KEYWORD):
        raise unknown_argument(function, next(iter(options)))
    if extra and not rest and function.startswith(RUNS):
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
    return Given(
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
        if name in RECEIVERS and name not in signature.parameters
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
