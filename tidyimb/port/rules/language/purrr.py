"""purrr's maps and the `apply` family, as comprehensions."""

from collections.abc import Sequence

import attrs

from tidyimb.port.arguments import STATEMENT_RULES, Arguments, match, rule
from tidyimb.port.passed_code import check_repeatable
from tidyimb.port.plain_vectors import is_named, unnamed
from tidyimb.port.r.tree import (
    Argument,
    Node,
    RCall,
    RConstant,
    RFunction,
    RName,
    all_names,
    assigned_name,
    call_name,
    make_call,
    name_of,
    operands,
)
from tidyimb.port.rules.language.control import items_of
from tidyimb.port.rules.language.replacement import translate_replacement
from tidyimb.port.rules.vectors.matrices import as_matrix
from tidyimb.port.rules.vectors.named import matrix
from tidyimb.port.runtime.vectors.matrices import Matrix
from tidyimb.port.scope import Scope
from tidyimb.port.values import Element, Kind, Untranslatable, Value, commas, frame, integers
from tidyimb.port.vectors import as_count, as_scalar, mark_across_rows, series_code

_ELEMENTS: dict[str, Element] = {
    "dbl": "number",
    "int": "number",
    "chr": "text",
    "lgl": "logical",
    "vec": None,
}
_SUFFIXES = ["", "_df", "_dfr", "_dfc", *(f"_{name}" for name in _ELEMENTS)]
_SHORTHAND = [[".x", ".", "..1"], [".y", "..2"]]
_WITH_OWN_COLUMNS = ("$", "filter", "select", "mutate", "summarise", "summarize", "arrange", "count", "pull")
_LONG_VECTORS = {
    "c",
    "range",
    "quantile",
    "coef",
    "sample",
    "rep",
    "seq",
    ":",
    "rnorm",
    "runif",
    "rbinom",
    "rexp",
}


def as_lambda(function: Node) -> tuple[list[str], Node]:
    """The names for the argument, and the body, of `\\(x) f(x)`, `~ f(.x)` or `f`."""
    if isinstance(function, RFunction) and len(function.parameters) == 1:
        inner = operands(function.body, "{")
        return [str(function.parameters[0].name)], inner[0] if len(inner) == 1 else function.body
    if len(negated := operands(function, "negate", "Negate")) == 1:
        names, body = as_lambda(negated[0])
        return names, make_call("!", body)
    [body, *_] = operands(function, "~") or [RCall(function, (Argument(RName(".x")),))]
    return [".x", "."], body


@attrs.frozen
class _Source:
    """Something to loop over."""

    code: str
    item: Value
    names: str = ""  # code for its names, if it has some


@attrs.frozen
class _Loop:
    """A comprehension, without its brackets."""

    result: Value
    last: Node  # the R code of the result
    targets: str
    source: str
    steps: str  # the clauses for the statements before the result
    named: str  # the dict that is looped over, if there is just that
    names: str

    def listed(self, code: str) -> str:
        return f"[{code} for {self.targets} in {self.source}{self.steps}]"

    def collected(self, item: Value, kind: Kind, scope: Scope) -> Value:
        """A list or a vector, with the names of what was looped over."""
        if self.named:
            key = scope.fresh_name("key", "label")
            code = f"{{{key}: {item.code} for {key}, {self.targets} in {self.named}.items(){self.steps}}}"
        elif self.names:
            code = f"set_names({self.listed(item.code)}, {self.names})"
        elif kind is Kind.VECTOR:
            return Value(self.listed(item.code), kind, item.element)
        else:
            return Value(self.listed(item.code), kind, detail=item)
        return Value(code, Kind.DICT, detail=item)


def _source(values: Value, scope: Scope) -> _Source:
    if values.kind is Kind.COLUMN:
        kind = Kind.LIST if values.detail else Kind.SERIES
        values = Value(series_code(values, scope), kind, values.element, detail=values.detail)
    if values.kind is Kind.UNKNOWN:
        raise Untranslatable(f"a function is applied to each part of {values.kind.value}")
    if values.kind is Kind.FRAME:  # a named list of its columns
        values = Value(f"{values.code}.to_dict()", Kind.DICT, detail=Value("", Kind.SERIES))
    return _Source(*items_of(values), f"list({values.code})" if values.kind is Kind.DICT else "")


def _parameters(function: Node, count: int, extra: Sequence[Argument]) -> tuple[list[list[str]], Node]:
    """The names for each argument, and the body."""
    for each in extra:
        check_repeatable(each.value or function)
    if isinstance(function, RFunction):
        names = [str(each.name) for each in function.parameters]
        if len(names) < count or "..." in names:
            raise Untranslatable("the function does not take the arguments that it is given")
        given = {str(each.name): each.value for each in function.parameters[count:]}
        given |= match("the function", extra, names[count:]).named
        first = [make_call("<-", RName(str(name)), node) for name, node in given.items() if node]
        body = operands(function.body, "{") or [function.body]
        return [[name] for name in names[:count]], make_call("{", *first, *body)
    aliases = [*_SHORTHAND, *([f"..{at + 1}"] for at in range(2, count))][:count]
    if formula := operands(function, "~"):
        if extra:
            raise Untranslatable("further arguments are not translated for a formula")
        return aliases, formula[0]
    if any(all_names(each.value) & {".x", ".y"} for each in extra if each.value):
        raise Untranslatable("a further argument uses `.x`, which the translation needs")
    return aliases, RCall(function, (*(Argument(RName(names[0])) for names in aliases), *extra))


def _loop(sources: list[_Source], function: Node, extra: Sequence[Argument], scope: Scope) -> _Loop:
    parameters, body = _parameters(function, len(sources), extra)
    *statements, last = operands(body, "{") or [body]
    last = next(iter(operands(last, "return")), last)
    own = {name for names in parameters for name in names}
    own |= {assigned_name(sides[0]) for each in statements if (sides := operands(each, "<-"))}
    if scope.mask and (_read_outside_verbs(body) - own) & (scope.columns | set(scope.mask.bound)):
        raise Untranslatable("a function that is applied to each row reads a whole column")
    outer, scope.variables = scope.variables, dict(scope.variables)
    try:
        targets = [
            scope.bind(names[0], source.item) for names, source in zip(parameters, sources, strict=True)
        ]
        for names in parameters:
            scope.variables |= dict.fromkeys(names, scope.variables[names[0]])
        with scope.masked(None):
            steps = "".join(_step(each, outer, scope) for each in statements)
            result = (
                scope.translate(last, scope) if call_name(last) in ("cat", "message") else scope.value(last)
            )
    finally:
        scope.variables = outer
    code = f"zip({commas(each.code for each in sources)}, strict=True)" if sources[1:] else sources[0].code
    named = code.removesuffix(".values()") if sources[0].names and not sources[1:] else ""
    return _Loop(result, last, commas(targets), code, steps, named, sources[0].names)


def _read_outside_verbs(node: Node) -> set[str]:
    """Its names, but for those in a formula, after `$` or in a verb, which belong to another frame."""
    if not isinstance(node, RCall):
        return all_names(node)
    parts = [] if node.name == "~" else node.operands[:1] if node.name in _WITH_OWN_COLUMNS else node.operands
    return set[str]().union(*map(_read_outside_verbs, parts))


def _step(statement: Node, outer: dict[str, Value], scope: Scope) -> str:
    """`for x in [value]` gives a name to a value inside a comprehension."""
    if len(sides := operands(statement, "<-")) != 2:
        if call_name(statement) not in ("set.seed", "cat", "message"):
            raise Untranslatable("a function without a name can only assign values. Give it a name")
        return f" for _ in [{scope.translate(statement, scope).code}]"
    name, value = (
        translate_replacement(sides[0], sides[1], scope)
        if name_of(sides[0]) is None
        else (str(name_of(sides[0])), scope.value(sides[1]))
    )
    # Under the same Python name, earlier reads of the outer variable would refer to this one.
    python = scope.python_name(f"{name} " if name in outer else name)
    scope.variables[name] = value.with_code(python)
    return f" for {python} in [{value.code}]"


def _single(result: Value, element: Element) -> Value:
    result = unnamed(result)
    if result.kind not in (Kind.SCALAR, Kind.VECTOR, Kind.SERIES, Kind.UNKNOWN):
        raise Untranslatable(f"the function gives {result.kind.value}, where one value is needed")
    return Value(as_scalar(result), Kind.SCALAR, element or result.element)


def _purrr_result(loop: _Loop, args: Arguments, scope: Scope) -> Value:
    suffix, result = args.function.partition("_")[2], loop.result
    if suffix in _ELEMENTS:
        return loop.collected(_single(result, _ELEMENTS[suffix]), Kind.VECTOR, scope)
    if result.kind is Kind.NOTHING:
        raise Untranslatable("it uses the value of a call that has none in Python")
    if not suffix:
        return loop.collected(result, Kind.LIST, scope)
    if result.kind in (Kind.SCALAR, Kind.VECTOR, Kind.SERIES) and loop.names:  # each is a column
        return frame(f"pl.DataFrame({loop.collected(result, Kind.LIST, scope).code}, strict=False)")
    if result.kind is Kind.DICT:
        result = frame(f"pl.DataFrame({result.code}, strict=False)")
    if suffix == "dfc":
        return _stacked(
            Value(loop.listed(result.code), Kind.LIST, detail=result), None, scope, is_sideways=True
        )
    if ".id" not in args:
        return _stacked(Value(loop.listed(result.code), Kind.LIST, detail=result), None, scope)
    return _stacked(loop.collected(result, Kind.LIST, scope), scope.code(args[".id"]), scope, as_text=True)


def _stacked(
    frames: Value, label: str | None, scope: Scope, is_sideways: bool = False, as_text: bool = False
) -> Value:
    """A list of frames as one. `label` names a first column with each one's name or position."""
    if frames.kind not in (Kind.LIST, Kind.DICT) or (frames.detail or frame("")).kind not in (
        Kind.FRAME,
        Kind.UNKNOWN,
    ):
        raise Untranslatable("only frames can be stacked")
    if label is None:
        code = items_of(frames)[0]
        return frame(f"pl.concat({code}, how='horizontal')" if is_sideways else f"bind_rows(*{code})")
    pairs = f"{frames.code}.items()" if frames.kind is Kind.DICT else f"enumerate({frames.code}, 1)"
    key, rows = scope.fresh_name("key", "label"), scope.frame_name
    value = f"str({key})" if as_text and frames.kind is Kind.LIST else key
    labelled = f"{rows}.select(pl.lit({value}).alias({label}), pl.all())"
    return frame(f"bind_rows(*[{labelled} for {key}, {rows} in {pairs}])")


def _purrr_loop(args: Arguments, scope: Scope) -> _Loop:
    function = args[".f"]
    if isinstance(function, RConstant):  # a name or a position picks that part of each item
        function = make_call("~", make_call("[[", RName(".x"), function))
    if args.function.startswith("p"):
        return _row_loop(args, scope)
    sources = [_source(scope.value(args[name]), scope) for name in (".x", ".y") if name in args]
    is_indexed = args.function.startswith("i")
    if is_indexed or (sources[1:] and sources[0].names):  # it is read twice
        check_repeatable(args[".x"])
    if is_indexed and sources[0].names:
        sources.append(_Source(sources[0].names, Value("", Kind.SCALAR, "text", never_na=True)))
    elif is_indexed:
        sources.append(_Source(f"range(1, len({sources[0].code}) + 1)", integers("", is_position=True)))
    return _loop(sources, function, args.dots, scope)


def _row_loop(args: Arguments, scope: Scope) -> _Loop:
    """pmap(), which passes a frame's columns or a list's items by name, or else by position."""
    function, table = args[".f"], args[".l"]
    if isinstance(table, RCall) and table.name == "list" and not any(each.name for each in table.arguments):
        return _loop(
            [_source(scope.value(node), scope) for node in table.operands], function, args.dots, scope
        )
    own = scope.variables.get(name_of(function) or "", Value("")).detail
    definition = function if isinstance(function, RFunction) else getattr(own, "function", None)
    if (
        definition is None
        or not isinstance(table, RName)
        or any(each.value for each in definition.parameters)
    ):
        raise Untranslatable(
            "pmap() is translated for a list(), or a variable and a function without defaults"
        )
    columns = [make_call("[[", table, RConstant(each.name)) for each in definition.parameters]
    return _loop([_source(scope.value(node), scope) for node in columns], function, args.dots, scope)


@rule(" ".join(f"pmap{suffix}" for suffix in _SUFFIXES), ".l .f ... .id .progress")
@rule(" ".join(f"map2{suffix}" for suffix in _SUFFIXES), ".x .y .f ... .id .progress")
@rule(" ".join(f"{i}map{suffix}" for suffix in _SUFFIXES for i in ("", "i")), ".x .f ... .id .progress")
def _map(args: Arguments, scope: Scope) -> Value:
    result = _purrr_result(_purrr_loop(args, scope), args, scope)
    return _checked_for_verb(result, scope)


def _checked_for_verb(result: Value, scope: Scope) -> Value:
    if scope.mask and result.kind not in (Kind.VECTOR, Kind.SERIES, Kind.LIST) and not is_named(result):
        raise Untranslatable(f"{result.kind.value} cannot be a column")
    if scope.may_use_rng(result):
        mark_across_rows(scope)
    return result


def _walk(call: RCall, scope: Scope) -> list[str]:
    args = match(call.name, call.arguments, [".x", *[".y"] * (call.name == "walk2"), ".f", "..."])
    function, is_printed = _without_print(args[".f"])
    loop = _purrr_loop(attrs.evolve(args, named=args.named | {".f": function}), scope)
    code = loop.result.code
    if is_printed:
        code = f"({code}).show()" if loop.result.kind is Kind.PLOT else f"print({code})"
    if loop.steps:
        return [loop.listed(code)]
    return [f"for {loop.targets} in {loop.source}:", f"    {code}"]


def _without_print(function: Node) -> tuple[Node, bool]:
    """A function whose last step is print(), as one that gives what is printed."""
    if function == RName("print"):
        return make_call("~", RName(".x")), True
    body = function.body if isinstance(function, RFunction) else next(iter(operands(function, "~")), function)
    *first, last = operands(body, "{") or [body]
    if not (printed := operands(last, "print")):
        return function, False
    body = make_call("{", *first, printed[0])
    if isinstance(function, RFunction):
        return attrs.evolve(function, body=body), True
    return make_call("~", body), True


STATEMENT_RULES.update(dict.fromkeys(("walk", "walk2", "iwalk"), _walk))


def _simplified(loop: _Loop, scope: Scope) -> Value:
    """What sapply() gives: a vector for single values, a matrix for vectors, and otherwise a list."""
    result = loop.result
    if result.kind is Kind.SCALAR:
        return loop.collected(result, Kind.VECTOR, scope)
    if is_named(result) or result.kind is Kind.VECTOR or call_name(loop.last) in _LONG_VECTORS:
        return matrix(f"Matrix.of_columns({loop.collected(result, Kind.LIST, scope).code})")
    if unnamed(result).kind is Kind.SERIES:
        scope.differs("sapply() and similar functions stop here if the function gives more than one value.")
        return loop.collected(_single(result, None), Kind.VECTOR, scope)
    raise Untranslatable(
        f"sapply() and similar functions are not translated for a function that gives {result.kind.value}"
    )


def _base_function(node: Node) -> Node:
    return RName(node.value) if isinstance(node, RConstant) and isinstance(node.value, str) else node


@rule("lapply", "X FUN ...")
@rule("sapply", "X FUN ... simplify USE.NAMES")
@rule("vapply", "X FUN FUN.VALUE ... USE.NAMES")
def _lapply(args: Arguments, scope: Scope) -> Value:
    if name_of(args["FUN"]) in ("library", "require"):
        return Value("", Kind.NOTHING)
    source = _source(scope.value(args["X"]), scope)
    if args.function != "lapply" and source.item.element == "text" and not source.names:
        scope.shows_less(f"{args.function}() does not name its results after the text that it is given.")
    if not scope.literal(args.get("USE.NAMES"), True) and args.function == "vapply":
        source = attrs.evolve(source, names="")
    loop = _loop([source], _base_function(args["FUN"]), args.dots, scope)
    if args.function == "lapply" or not scope.literal(args.get("simplify"), True):
        return _checked_for_verb(_purrr_result(loop, attrs.evolve(args, function="map"), scope), scope)
    return _checked_for_verb(_simplified(loop, scope), scope)


@rule("mapply Map", "FUN ...")
def _mapply(args: Arguments, scope: Scope) -> Value:
    for node in (nodes := args.unnamed):
        check_repeatable(node)
    if not nodes:
        raise Untranslatable(f"{args.function}() has nothing to loop over")
    loop = _loop(
        [_source(scope.value(node), scope) for node in nodes], _base_function(args["FUN"]), [], scope
    )
    return _checked_for_verb(
        _simplified(loop, scope)
        if args.function == "mapply"
        else loop.collected(loop.result, Kind.LIST, scope),
        scope,
    )


@rule("replicate", "n expr simplify")
def _replicate(args: Arguments, scope: Scope) -> Value:
    source = _Source(f"range({as_count(scope.value(args['n']))})", Value(""))
    loop = _loop([source], RFunction((Argument(None, "_"),), args["expr"]), [], scope)
    is_simple = scope.literal(args.get("simplify"), True)
    return _checked_for_verb(
        _simplified(loop, scope) if is_simple else loop.collected(loop.result, Kind.LIST, scope), scope
    )


@rule("apply", "X MARGIN FUN ...")
def _apply(args: Arguments, scope: Scope) -> Value:
    table, margin = scope.value(args["X"]), scope.literal(args["MARGIN"])
    if margin not in (1, 2) or (table.kind is not Kind.FRAME and table.detail is not Matrix):
        raise Untranslatable("apply() is translated for the rows or the columns of a frame or a matrix")
    if table.kind is Kind.FRAME and margin == 2:
        scope.differs("apply() leaves each column its type, where R makes all of them text if one is.")
        source = _source(table, scope)
    else:
        columns = f"{as_matrix(table)}{'.transpose()' * (margin == 1)}.to_frame().get_columns()"
        source = _Source(columns, Value("", Kind.SERIES, "number"))
    return _checked_for_verb(
        _simplified(_loop([source], _base_function(args["FUN"]), args.dots, scope), scope), scope
    )


@rule("list_rbind list_cbind", "x names_to")
def _list_bind(args: Arguments, scope: Scope) -> Value:
    label = scope.code(args["names_to"]) if "names_to" in args else None
    return _stacked(scope.value(args["x"]), label, scope, is_sideways=args.function == "list_cbind")


@rule("do.call", "what args")
def _do_call(args: Arguments, scope: Scope) -> Value:
    function, listed = _base_function(args["what"]), args["args"]
    if isinstance(listed, RCall) and listed.name == "list":
        return scope.value(RCall(function, listed.arguments))
    if (name := name_of(function)) == "c":
        return scope.value(make_call("unlist", listed))
    if name not in ("rbind", "bind_rows", "cbind", "bind_cols"):
        raise Untranslatable("do.call() is translated for list(), or to bind rows or columns")
    items = scope.value(listed)
    item = items.detail if items.kind in (Kind.LIST, Kind.DICT) and items.detail else Value("")
    if name[1:] == "bind" and unnamed(item).kind in (Kind.SCALAR, Kind.VECTOR, Kind.SERIES):
        return matrix(f"Matrix.of_columns({items.code})" + ".transpose()" * (name == "rbind"))
    return _stacked(items, None, scope, is_sideways=name in ("cbind", "bind_cols"))


@rule("split", "x f")
def _split(args: Arguments, scope: Scope) -> Value:
    whole, groups = unnamed(scope.value(args["x"])), series_code(scope.value(args["f"]), scope)
    item = frame("") if whole.kind is Kind.FRAME else Value("", Kind.SERIES, whole.element)
    code = whole.code if whole.kind is Kind.FRAME else series_code(whole, scope)
    return Value(f"split_by({code}, {groups})", Kind.DICT, detail=item)


@rule("keep discard", ".x .p")
def _keep(args: Arguments, scope: Scope) -> Value:
    chosen = make_call("where", args[".p"])
    return scope.value(
        make_call("select", args[".x"], chosen if args.function == "keep" else make_call("!", chosen))
    )
