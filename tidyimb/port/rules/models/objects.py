"""In R, results and workflow sets are tibbles and a fit is a list. Courses reach into them."""

from collections.abc import Callable

import attrs

import tidyimb as ti
from tidyimb.port.arguments import CONDITIONAL_RULES, Arguments, Condition, rule
from tidyimb.port.list_columns import note_list_column
from tidyimb.port.r.tree import (
    Argument,
    Node,
    RCall,
    RConstant,
    RName,
    all_names,
    call_name,
    make_call,
    name_of,
    operands,
)
from tidyimb.port.rules.language.indexing import PARTS
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, frame, integers

_RESULTS = (ti.TuneResults, ti.RaceResults, ti.LastFit)
_ROW_VERBS = ("filter", "slice", "slice_head", "slice_tail", "head", "arrange", "mutate", "anti_join", "[")
_MADE_BY: dict[str, type] = {
    **dict.fromkeys(("workflow_set", "as_workflow_set", "workflow_map", "option_add"), ti.WorkflowSet),
    **dict.fromkeys(
        ("tune_grid", "tune_bayes", "fit_resamples", "extract_workflow_set_result"), ti.TuneResults
    ),
    **dict.fromkeys(("vfold_cv", "bootstraps", "mc_cv", "loo_cv", "group_vfold_cv"), ti.Resamples),
    "last_fit": ti.LastFit,
}
_UNNESTED = {
    ".metrics": "collect_metrics(summarize=False)",
    ".predictions": "collect_predictions().pipe(stored_predictions)",
    ".notes": "collect_notes()",
    ".extracts": "collect_extracts()",
}


def _object(owner: type, code: str = "") -> Value:
    return Value(code, Kind.OBJECT, detail=owner)


_PARTS: dict[tuple[object, str], Value] = {
    **{
        (owner, name): Value(f"by_resample({{0}}.{table})", Kind.LIST, detail=frame(""))
        for owner in (ti.TuneResults, ti.RaceResults)
        for name, table in _UNNESTED.items()
        if name in (".metrics", ".predictions")
    },
    **{(owner, ".notes"): frame("{0}.collect_notes()") for owner in _RESULTS},
    **{(ti.LastFit, name): PARTS[ti.LastFit, name] for name in (".workflow", ".predictions", ".metrics")},
    (ti.Resamples, "splits"): PARTS[ti.Resamples, "splits"],
    **{(ti.Resamples, name): Value(f"{{0}}.ids[{name!r}]", Kind.SERIES, "text") for name in ("id", "id2")},
    (ti.WorkflowSet, "wflow_id"): Value("{0}.wflow_id", Kind.VECTOR, "text", never_na=True),
    (ti.WorkflowSet, "result"): Value(
        "list({0}.results.values())", Kind.LIST, detail=_object(ti.TuneResults)
    ),
    (ti.ModelFit, "spec"): _object(ti.ModelSpec, "{0}.extract_spec_parsnip()"),
    **{(ti.ModelSpec, name): Value(f"{{0}}.{name}", Kind.SCALAR, "text") for name in ("engine", "mode")},
    (ti.Recipe, "var_info"): frame("{0}.summary()"),
    (ti.FittedRecipe, "term_info"): frame("{0}.summary()"),
    (ti.FittedRecipe, "template"): frame("{0}.juice()"),
    (ti.ModelFit, "lvl"): Value("list({0}.classes)", Kind.VECTOR, "text"),
}

_PART_NAMES = {*_UNNESTED, "fit", *(name for _, name in _PARTS)}


def _class_of(node: Node | None, scope: Scope) -> object:
    """Without translating it, which at each link of a pipe would take exponential time."""
    while (
        call_name(node) in (*_ROW_VERBS, "bind_rows", "rbind", "(")
        and isinstance(node, RCall)
        and node.operands
    ):
        if _reads_workflows(node):
            return None
        node = node.operands[0]
    if isinstance(node, RName):
        value = scope.variables.get(node.name)
        return value.detail if value and value.kind is Kind.OBJECT else None
    return _MADE_BY.get(call_name(node))


def _reads_workflows(call: RCall) -> bool:
    """As in mutate(fit = map(info, ...)), after which a workflow set is a plain frame."""
    return call.name == "mutate" and any("info" in all_names(each) for each in call.operands[1:])


def first_is_object(*owners: type) -> Condition:
    return lambda call, scope: bool(call.operands) and _class_of(call.operands[0], scope) in owners


def _register(names: tuple[str, ...], when: Condition, translation: Callable[[RCall, Scope], Value]) -> None:
    """For a rule that needs the whole call."""
    for name in names:
        CONDITIONAL_RULES.setdefault(name, []).append((when, translation))


def _part(call: RCall, scope: Scope) -> Value | None:
    """`x$name`, `x[["name"]]` or `pull(x, name)`, if it is a known part of one of tidyimb's objects."""
    if len(call.operands) != 2 or (name := name_of(call.operands[1])) not in _PART_NAMES:
        return None
    node = call.operands[0]
    if call.name == "[[" and isinstance(call.operands[1], RName):
        return None
    inner = operands(node, "$", "[[")
    # A workflow's model is $fit$fit.
    is_stage = name == "fit" and bool(inner[1:]) and name_of(inner[1]) == "fit"
    if name != "fit" and call_name(node) not in ("$", "[[", "pluck", "prep") and not _class_of(node, scope):
        return None
    if name == "fit" and not is_stage:
        return None
    try:
        with scope.masked(None):
            owner = scope.value(inner[0] if is_stage else node)
    except Untranslatable:
        return None
    if is_stage:
        code = f"{owner.code}.extract_fit_parsnip()"
        return attrs.evolve(owner, code=code, detail=ti.ModelFit) if owner.detail is ti.WorkflowFit else None
    part = _PARTS.get((owner.detail, str(name))) if owner.kind is Kind.OBJECT else None
    return part and attrs.evolve(part, code=part.code.format(owner.code), model=owner.model)


def _known_part(call: RCall, scope: Scope) -> Value:
    value = _part(call, scope)
    assert value is not None
    return value


_register(("$", "[[", "pull"), lambda call, scope: _part(call, scope) is not None, _known_part)


@rule("pluck", ".x ...", when=lambda call, scope: bool(_PART_NAMES & set(map(name_of, call.operands[1:]))))
def _pluck(args: Arguments, scope: Scope) -> Value:
    node = args[".x"]
    for index in args.unnamed:
        node = make_call("[[", node, index)
    return scope.value(node)


def _unnested_results(call: RCall, scope: Scope) -> Node | None:
    """The results in `unnest(results, .metrics)`, which may first have been through `select`."""
    if len(call.operands) != 2 or len(all_names(call.operands[1]) & _UNNESTED.keys()) != 1:
        return None
    [node, *_] = operands(call.operands[0], "select") or call.operands
    return node if _class_of(node, scope) in _RESULTS else None


def _unnest(call: RCall, scope: Scope) -> Value:
    [name] = all_names(call.operands[1]) & _UNNESTED.keys()
    scope.shows_less("unnest() of results has the resamples' ids, and none of R's other list columns.")
    return frame(f"{scope.value(_unnested_results(call, scope)).code}.{_UNNESTED[name]}")


_register(("unnest",), lambda call, scope: _unnested_results(call, scope) is not None, _unnest)


def _is_last_table(call: RCall, scope: Scope) -> bool:
    parts = operands(call.operands[0], "$") if call.operands else []
    is_table = bool(parts[1:]) and name_of(parts[1]) in (".metrics", ".predictions")
    return is_table and _class_of(parts[0], scope) is ti.LastFit


@rule("as.data.frame data.frame", "x", when=_is_last_table)
def _only_table(args: Arguments, scope: Scope) -> Value:
    """The list holds one frame."""
    return scope.value(make_call("[[", args["x"], RConstant(1)))


@rule("bind_rows rbind", when=first_is_object(ti.WorkflowSet))
def _bind_sets(args: Arguments, scope: Scope) -> Value:
    sets = [scope.value(node) for node in args.unnamed]
    if any(each.detail is not ti.WorkflowSet and each.kind is not Kind.UNKNOWN for each in sets):
        raise Untranslatable("a workflow set can be joined only with another")
    return _object(ti.WorkflowSet, f"({' + '.join(each.code for each in sets)})")


@rule("nrow", "x", when=first_is_object(ti.WorkflowSet, ti.Resamples))
def _size(args: Arguments, scope: Scope) -> Value:
    return integers(f"len({scope.value(args['x']).code})")


def _rows_of_set(call: RCall, scope: Scope) -> Value:
    """The verb acts on a frame of the ids."""
    rest = call.arguments[1:]
    if _reads_workflows(call):
        workflow = Value("", Kind.LIST, detail=_object(ti.Workflow))
        note_list_column("info", Value("", Kind.DICT, detail=workflow), scope)
        with scope.standing_in(frame(f"workflows_table({scope.code(call.operands[0])})")) as table:
            return scope.value(attrs.evolve(call, arguments=(Argument(table), *rest)))
    used = {name for each in rest if each.value for name in all_names(each.value)}
    made = {each.name for each in rest} if call.name == "mutate" else set()
    if used & {"info", "option", "result"} or made - {"wflow_id"}:
        raise Untranslatable(f"{call.name}() of a workflow set is translated only for its `wflow_id`")
    if call.name == "[" and (len(rest) != 2 or rest[1].value is not None):
        raise Untranslatable("only the rows of a workflow set can be chosen")
    with scope.masked(None):
        workflows = scope.value(call.operands[0])
    name = scope.fresh_name("ids", "id_rows")
    with scope.standing_in(frame(name)) as ids:
        kept = scope.data(attrs.evolve(call, arguments=(Argument(ids), *rest)))
    return _object(ti.WorkflowSet, f"workflow_rows({workflows.code}, lambda {name}: {kept.code})")


_register(_ROW_VERBS, first_is_object(ti.WorkflowSet), _rows_of_set)
