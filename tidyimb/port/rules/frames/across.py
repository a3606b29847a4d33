"""One function applied to many columns: across(), if_any(), if_all(), and the older _all, _at and _if verbs."""

from collections.abc import Sequence

import attrs

from tidyimb.port.arguments import Arguments, match, rule
from tidyimb.port.conversions import is_method_chain, replace_name, split_conversions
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
    walk,
)
from tidyimb.port.rules.frames.groups import ROWWISE, over
from tidyimb.port.rules.language.purrr import as_lambda
from tidyimb.port.rules.vectors.factors import FACTORS, element_type
from tidyimb.port.scope import DataMask, Scope
from tidyimb.port.selection import choice_code, names_code, plain_names, polars_selector, predicate_name
from tidyimb.port.values import Element, Kind, Untranslatable, Value, commas, quoted
from tidyimb.port.vectors import as_expr, mark_across_rows, vectorised

_EVERYTHING = make_call("everything")
_ELEMENTS: dict[str, Element] = {"is.numeric": "number", "is.character": "text", "is.logical": "logical"}


def function_of(function: Node, more: Sequence[Argument] = ()) -> tuple[list[str], Node]:
    """As `as_lambda`, with further arguments for a function that is named."""
    function = RName(name) if (name := name_of(function)) else function
    if more and not isinstance(function, RName):
        raise Untranslatable("further arguments are translated only for a function that is named")
    return ([".x"], RCall(function, (Argument(RName(".x")), *more))) if more else as_lambda(function)


@attrs.frozen
class Across:
    columns: Node
    parameter: str  # what the results call the column
    results: list[tuple[str, Value]]  # each with its new name, in which {.col} stands for the old one
    groups: tuple[str, ...]  # which are never chosen

    @classmethod
    def of(cls, call: RCall, groups: tuple[str, ...], scope: Scope) -> "Across":
        args = match(call.name, call.arguments, [".cols", ".fns", "...", ".names"])
        columns, function = args.get(".cols") or _EVERYTHING, args[".fns"]
        is_list = isinstance(function, RCall) and function.name in ("list", "c", "lst")
        functions = function.arguments if isinstance(function, RCall) and is_list else (Argument(function),)
        template = str(scope.literal(args.get(".names"), "{.col}_{.fn}" if is_list else "{.col}"))
        template = template.replace("{col}", "{.col}").replace("{fn}", "{.fn}")
        if "{" in template.replace("{.col}", "").replace("{.fn}", ""):
            raise Untranslatable("across() makes names from code in braces")
        parameter, mask = scope.fresh_name("x", "col", "values"), scope.mask or DataMask()
        column, outer = Value(parameter, Kind.COLUMN, _ELEMENTS.get(predicate_name(columns))), mask.bound
        results = []
        for number, each in enumerate(functions, 1):
            parameters, body = function_of(each.value or RConstant(None), args.dots)
            mask.bound = outer | dict.fromkeys(parameters, column)
            label = each.name or (call_name(function) == "lst" and name_of(each.value)) or str(number)
            results.append((template.replace("{.fn}", label), vectorised(scope.value(body))))
            _note_results(columns, *results[-1], body, scope)
        mask.bound = outer
        if not results:
            raise Untranslatable("across() has no function")
        return cls(columns, parameter, results, () if groups == ROWWISE else groups)

    def expressions(self, scope: Scope, within: str = "") -> str:
        """Arguments for `with_columns`, `select` or `agg`."""
        if plain := self._one_expression(scope, within):
            return plain
        name, made = scope.fresh_name("name", "column"), []
        for template, value in self.results:
            code = value.code if value.kind is Kind.SERIES else as_expr(value) + within
            pieces = [repr(piece) if piece else "" for piece in template.split("{.col}")]
            label = " + ".join(filter(None, f"\0{name}\0".join(pieces).split("\0")))
            made.append(f"{replace_name(code, self.parameter, f'pl.col({name})')}.alias({label})")
        loop = f"for {name} in {names_code([self.columns], scope)}"
        loop += f" if {name} not in {list(self.groups)}" * bool(self.groups)
        each = scope.fresh_name("each", "made")
        return f"*({each} {loop} for {each} in ({commas(made)}))" if made[1:] else f"*({made[0]} {loop})"

    def step(self, scope: Scope, within: str) -> str:
        """What mutate() does to its frame."""
        [(template, value), *others], mask = self.results, scope.mask or DataMask()
        if others or template != "{.col}" or self._one_expression(scope, within):
            return f".with_columns({self.expressions(scope, within)})"
        split = split_conversions(value.code, scope.frame_name) if value.kind is Kind.SERIES else None
        if not split and mask.uses_frame:
            return f".with_columns({self.expressions(scope, within)})"
        source, steps = (split.source, split.steps) if split else (as_expr(value) + within, ())
        calls = [f"across, {{}}, lambda {self.parameter}: {source}"] * (source != f"({self.parameter})")
        calls += [f"convert, {{}}, {step}" for step in steps]
        if calls[1:] and any(call_name(node) == "where" for node in walk(self.columns)):
            return f".with_columns({self.expressions(scope, within)})"  # the first call may change the choice
        mask.uses_frame = False
        columns = choice_code([self.columns], scope)
        if self.groups:
            columns = f"ti.all_of({columns}) - {list(self.groups)}"
        return "".join(f".pipe({call.replace('{}', columns, 1)})" for call in calls)

    def _one_expression(self, scope: Scope, within: str) -> str | None:
        [(template, value), *others] = self.results
        selector = polars_selector([self.columns], scope)
        if others or not selector or value.kind is not Kind.COLUMN or template.count("{.col}") != 1:
            return None
        if not is_method_chain(value.code, self.parameter):
            return None
        if self.groups and not plain_names([self.columns], scope):
            selector += f".exclude({quoted(self.groups)})"
        prefix, suffix = template.split("{.col}")
        if prefix and suffix:
            return None
        names = f".name.prefix({prefix!r})" * bool(prefix) + f".name.suffix({suffix!r})" * bool(suffix)
        return replace_name(value.code, self.parameter, selector) + within + names


def _note_results(columns: Node, template: str, value: Value, body: Node, scope: Scope) -> None:
    names, element = plain_names([columns], scope), element_type(body, value)
    scope.converts_unnamed |= (
        names is None and element == "text" and predicate_name(columns) != "is.character"
    )
    for name in (template.replace("{.col}", each) for each in names or []):
        scope.note_column(name, element)
        (scope.factors.add if call_name(body) in FACTORS else scope.factors.discard)(name)


def across_step(call: RCall, groups: tuple[str, ...], scope: Scope) -> str:
    across = Across.of(call, groups, scope)
    return across.step(scope, over(groups, scope.mask or DataMask()))


@rule("if_any if_all")
def _if_any_or_all(args: Arguments, scope: Scope) -> Value:
    if scope.mask is None:
        raise Untranslatable(f"{args.function}() is used outside a verb")
    tests = Across.of(RCall(RName(args.function), tuple(args.dots)), (), scope).expressions(scope)
    return Value(f"pl.{args.function[3:]}_horizontal({tests})", Kind.COLUMN, "logical")


def columns_in(node: Node, scope: Scope) -> str | None:
    """The expressions of an across() or pick() that stands for a frame, as in rowSums(across(a:c))."""
    if scope.mask is None or not isinstance(node, RCall) or node.name not in ("across", "pick", "c_across"):
        return None
    if node.name == "across" and node.arguments[1:]:
        return Across.of(node, (), scope).expressions(scope)
    nodes = node.operands or [_EVERYTHING]
    used, selector = scope.mask.uses_frame, polars_selector(nodes, scope)
    code = selector or f"pl.col({names_code(nodes, scope)})"
    scope.mask.uses_names |= not selector
    scope.mask.uses_frame = used  # names are the same in every group
    return code


def _is_rowwise(call: RCall, scope: Scope) -> bool:
    return (
        scope.mask is not None
        and scope.mask.is_rowwise
        and (call.name == "c_across" or _has_columns(call, scope))
    )


def _has_columns(call: RCall, scope: Scope) -> bool:
    read = set[str]().union(*map(all_names, call.operands)) - {"NA", "-", "T", "F"}
    return bool(read - (set(scope.variables) - scope.columns))


@rule("c c_across", when=_is_rowwise)
def _values_of_row(args: Arguments, scope: Scope) -> Value:
    mark_across_rows(scope)
    if args.function == "c_across":
        codes = str(columns_in(make_call("c_across", *args.unnamed), scope))
    else:
        codes = commas(as_expr(scope.value(node)) for node in args.unnamed)
    return Value(f"pl.concat_list({codes}).explode()", Kind.COLUMN)


@rule("mutate_all summarise_all summarize_all", ".tbl .funs ...")
@rule("mutate_at summarise_at summarize_at", ".tbl .vars .funs ...")
@rule("mutate_if summarise_if summarize_if", ".tbl .predicate .funs ...")
def _scoped_verb(args: Arguments, scope: Scope) -> Value:
    columns = (
        make_call("where", args[".predicate"]) if ".predicate" in args else args.get(".vars") or _EVERYTHING
    )
    function = args[".funs"]
    options = list(args.dots)
    if isinstance(function, RCall) and function.name in ("list", "funs"):
        parts = [
            Argument(
                make_call("~", each.value)
                if function.name == "funs" and isinstance(each.value, RCall)
                else each.value,
                each.name,
            )
            for each in function.arguments
        ]
        if len(parts) == 1 and not parts[0].name:
            function = parts[0].value or function
        elif not all(each.name for each in parts):
            raise Untranslatable(f"{args.function}() is translated for a list of functions that have names")
        else:
            function = RCall(RName("list"), tuple(parts))
            if len(plain_names([columns], scope) or []) == 1:
                options.append(Argument(RConstant("{.fn}"), ".names"))
            elif parts[1:]:  # these verbs go function by function, and across() column by column
                scope.differs(f"{args.function}() orders its new columns by column, not by function.")
    across = RCall(RName("across"), (Argument(columns), Argument(function), *options))
    return scope.value(make_call(args.function.rpartition("_")[0], args[".tbl"], across))


@rule("select_if", ".tbl .predicate")
def _select_if(args: Arguments, scope: Scope) -> Value:
    return scope.value(make_call("select", args[".tbl"], make_call("where", args[".predicate"])))


@rule("group_by_at select_at", ".tbl .vars")
def _verb_at(args: Arguments, scope: Scope) -> Value:
    columns = args[".vars"] if args.function == "select_at" else make_call("across", args[".vars"])
    return scope.value(make_call(args.function.removesuffix("_at"), args[".tbl"], columns))


@rule("filter_at", ".tbl .vars .vars_predicate")
def _filter_at(args: Arguments, scope: Scope) -> Value:
    if len(test := operands(args[".vars_predicate"], "all_vars", "any_vars")) != 1:
        raise Untranslatable("the test must be in all_vars() or any_vars()")
    each = make_call(f"if_{call_name(args['.vars_predicate'])[:3]}", args[".vars"], make_call("~", test[0]))
    return scope.value(make_call("filter", args[".tbl"], each))
