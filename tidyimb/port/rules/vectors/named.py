"""Names of vectors and lists. A named vector is a dict of single values."""

from collections.abc import Callable

import attrs

from tidyimb.port.arguments import Arguments, Condition, Translation, rule
from tidyimb.port.plain_vectors import is_named, unnamed
from tidyimb.port.r.tree import Node, RCall, RName, all_names, call_name
from tidyimb.port.runtime.vectors.matrices import Matrix
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value
from tidyimb.port.vectors import as_list

# Calls that may give a named vector, a list, a matrix or a model, whatever their first argument is.
_MAKERS = {
    *(
        "lm",
        "glm",
        "prcomp",
        "kmeans",
        "cor",
        "tapply",
        "step",
        "stepAIC",
        "extract_fit_engine",
        "matrix",
        "as.matrix",
        "t",
        "c",
        "list",
        "setNames",
        "set_names",
    ),
    *("sapply", "vapply", "lapply", "apply", "replicate", "map", "map_dbl", "map_int", "map_chr", "map_lgl"),
}
# Calls that may give one if their first argument is one.
_PASSERS = {
    *("(", "$", "[", "[[", "pluck", "update", "summary", "coef", "coefficients", "confint", "vcov", "anova"),
    *("predict", "cbind", "rbind", "exp", "round", "signif", "abs", "sort", "rev", "which", "unlist"),
}


def matrix(code: str) -> Value:
    return Value(code, Kind.OBJECT, detail=Matrix)


def container(node: Node | None, scope: Scope) -> Value:
    """A value that may be a fit, a list or a frame. Inside a verb, a variable of such a kind is not a column."""
    root = _root(node)
    name = root.name if isinstance(root, RName) else ""
    kind = scope.variables.get(name, Value("")).kind
    is_hidden = name in scope.columns or (scope.mask is not None and name in scope.mask.bound)
    reads_columns = (
        call_name(node) != "$" and node is not None and bool(all_names(node) & scope.columns - {name})
    )
    if not reads_columns and (
        kind is Kind.OBJECT or (kind in (Kind.LIST, Kind.DICT, Kind.FRAME) and not is_hidden)
    ):
        with scope.masked(None):
            return scope.value(node)
    return scope.value(node)


def _root(node: Node | None) -> Node | None:
    while isinstance(node, RCall) and node.name in _PASSERS and node.operands:
        node = node.operands[0]
    return node


def first_is(test: Callable[[Value], bool]) -> Condition:
    """A rule's condition on its first argument, which is translated only if it may be a list or an object."""

    def applies(call: RCall, scope: Scope) -> bool:
        named = [each.value for each in call.arguments if each.name in ("x", "object")]
        node = next(iter(named or [each.value for each in call.arguments if not each.name]), None)
        root = _root(node)
        known = scope.variables.get(root.name if isinstance(root, RName) else call_name(root), Value(""))
        if call_name(root) not in _MAKERS and known.kind not in (
            Kind.OBJECT,
            Kind.LIST,
            Kind.DICT,
            Kind.FUNCTION,
        ):
            return False
        try:
            return test(container(node, scope))
        except Untranslatable:
            return False

    return applies


def each_named(value: Value, apply: Callable[[Value], Value], scope: Scope) -> Value:
    key, item = scope.fresh_name("key", "label"), scope.fresh_name("item", "each")
    result = apply(value.detail.with_code(item))
    return Value(
        f"{{{key}: {result.code} for {key}, {item} in {value.code}.items()}}", Kind.DICT, detail=result
    )


def keeps_shape(apply: Callable[[Value, Arguments, Scope], Value]) -> Translation:
    """Makes a function of each number in `x` serve named vectors, frames and matrices too."""

    def translation(args: Arguments, scope: Scope) -> Value:
        if is_named(value := scope.value(args["x"])):
            return each_named(value, lambda item: apply(item, args, scope), scope)
        if value.kind is not Kind.FRAME and value.detail is not Matrix:
            return apply(value, args, scope)
        column = scope.fresh_name("column", "values")
        code = apply(Value(column, Kind.SERIES), args, scope).code
        if value.detail is Matrix:
            return matrix(f"{value.code}.map(lambda {column}: {code})")
        return value.with_code(f"pl.DataFrame([{code} for {column} in {value.code}])")

    return translation


def with_names(value: Value, names: Value) -> Value:
    if names.kind is Kind.NULL:
        return without_names(value)
    if value.kind is Kind.FRAME:
        if value.groups:
            raise Untranslatable("a grouped frame is given new names")
        return value.with_code(f"{value.code}.pipe(set_names, {as_list(unnamed(names))})")
    items = without_names(value)
    item = items.detail if items.kind is Kind.LIST else Value("", Kind.SCALAR, items.element)
    return Value(f"set_names({as_list(items)}, {as_list(unnamed(names))})", Kind.DICT, detail=item)


def without_names(value: Value) -> Value:
    if value.kind is Kind.DICT and not is_named(value):
        return Value(f"list({value.code}.values())", Kind.LIST, detail=value.detail)
    if (value := unnamed(value)).kind in (Kind.FRAME, Kind.OBJECT, Kind.UNKNOWN):
        raise Untranslatable(f"the names of {value.kind.value} have no translation")
    return value


@rule("names<- colnames<-", "x value")
def _assign_names(args: Arguments, scope: Scope) -> Value:
    value, names = scope.value(args["x"]), scope.value(args["value"])
    if value.detail is Matrix and args.function == "colnames<-":
        return matrix(f"{value.code}.named(columns={as_list(names)})")
    return with_names(attrs.evolve(value, kind=Kind.FRAME) if value.kind is Kind.UNKNOWN else value, names)


@rule("setNames", "object nm")
@rule("set_names", "x nm")
def _set_names(args: Arguments, scope: Scope) -> Value:
    value = scope.value(args.get("object") or args["x"])
    if "nm" not in args and scope.may_use_rng(value):
        raise Untranslatable("set_names() would run a function twice. Assign its result first")
    return with_names(value, scope.value(args["nm"]) if "nm" in args else value)


@rule("unname as.vector", "x")
def _unname(args: Arguments, scope: Scope) -> Value:
    value = scope.value(args["x"])
    if args.function == "as.vector" and value.detail is Matrix:
        return Value(f"{value.code}.flat()", Kind.SERIES)
    if args.function == "as.vector" and value.kind is Kind.SERIES and value.element is None:
        return value.with_code(f"{value.code}.to_frame().cast({{pl.Enum: pl.String}}).to_series()")
    return without_names(value)


@rule("names", "x", when=first_is(lambda value: value.kind is Kind.DICT))
def _names(args: Arguments, scope: Scope) -> Value:
    return Value(f"list({container(args['x'], scope).code})", Kind.VECTOR, "text", never_na=True)


@rule("unlist list_c flatten_dbl flatten_chr", "x use.names")
def _unlist(args: Arguments, scope: Scope) -> Value:
    value = scope.value(args["x"])
    if is_named(value) or value.kind in (Kind.SCALAR, Kind.VECTOR, Kind.SERIES):
        return value if scope.literal(args.get("use.names"), True) else unnamed(value)
    if value.kind not in (Kind.FRAME, Kind.LIST, Kind.DICT):
        raise Untranslatable(f"{args.function}() is not translated for {value.kind.value}")
    item = value.detail if isinstance(value.detail, Value) else Value("")
    if value.kind is Kind.LIST and item.kind is Kind.SCALAR:
        return Value(value.code, Kind.VECTOR, item.element)
    if item.kind is Kind.OBJECT:
        raise Untranslatable(f"{args.function}() is not translated for a list of objects")
    return Value(f"unlist({value.code})", Kind.SERIES, item.element)


@rule("as.list", "x")
def _as_list(args: Arguments, scope: Scope) -> Value:
    if (value := scope.value(args["x"])).kind is Kind.FRAME:
        return Value(f"{value.code}.to_dict()", Kind.DICT, detail=Value("", Kind.SERIES))
    if value.kind in (Kind.DICT, Kind.LIST):
        return value
    return Value(as_list(value), Kind.LIST, detail=Value("", Kind.SCALAR, value.element))


@rule("enframe", "x name value")
def _enframe(args: Arguments, scope: Scope) -> Value:
    columns = [scope.literal(args.get(each), each) for each in ("name", "value")]
    if is_named(value := scope.value(args["x"])):
        rows = f"list({value.code}.items())"
    elif value.kind in (Kind.VECTOR, Kind.SERIES):
        rows = f"list(enumerate({value.code}, 1))"
    else:
        raise Untranslatable("list columns have no translation")
    return Value(f"pl.DataFrame({rows}, {columns}, orient='row')", Kind.FRAME)


@rule(
    "as.data.frame as_tibble",
    "x",
    when=first_is(lambda value: value.kind is Kind.DICT and not is_named(value)),
)
def _list_as_frame(args: Arguments, scope: Scope) -> Value:
    return Value(f"pl.DataFrame({scope.code(args['x'])}, strict=False)", Kind.FRAME)
