"""Choices of columns, as names and tidyimb's selectors."""

import tidyimb as ti
from tidyimb.port.r.tree import (
    Argument,
    Node,
    RCall,
    RConstant,
    RName,
    call_name,
    deparse,
    make_call,
    name_of,
    operands,
)
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, commas, quoted
from tidyimb.port.vectors import as_list, as_scalar

_LAST_COLUMN = (make_call("last_col"), make_call("ncol", RName(".")))
PREDICATES = {
    "is.numeric": "ti.all_numeric()",
    "is.character": "cs.string()",
    "is.factor": "cs.enum()",
    "is.logical": "cs.boolean()",
    "is.integer": "cs.integer()",
    "is.double": "cs.float()",
}


def selections(nodes: list[Node], scope: Scope) -> list[str]:
    codes = []
    for node in nodes:
        is_plain = isinstance(node, RCall) and not any(each.name for each in node.arguments)
        inner = operands(node, "c", "vars") if is_plain else []
        codes += selections(inner, scope) if inner else [_selection(node, scope)]
    return codes


def plain_names(nodes: list[Node], scope: Scope) -> list[str] | None:
    """The names, if the choice is nothing but names."""
    names = []
    for node in nodes:
        if (inner := operands(node, "c", "vars")) and (found := plain_names(inner, scope)):
            names += found
        elif (name := name_of(node)) is not None and not (
            _holds_names(node, scope) or _is_bare_predicate(node)
        ):
            names.append(name)
        else:
            return None
    scope.columns.update(names)
    return names


def names_of(nodes: list[Node], scope: Scope) -> list[str]:
    if (names := plain_names(nodes, scope)) is None:
        raise Untranslatable("only plain column names are translated in this place")
    return names


def names_code(nodes: list[Node], scope: Scope) -> str:
    """Code for a list of names. It may name the frame, so it needs a mask."""
    if (names := plain_names(nodes, scope)) is not None:
        return repr(names)
    return f"chosen({scope.frame_in_mask()}, {commas(selections(nodes, scope))})"


def choice_code(nodes: list[Node], scope: Scope) -> str:
    """One argument for a runtime function that chooses columns itself."""
    codes = selections(nodes, scope)
    plain_names(nodes, scope)  # notes them as columns
    return codes[0] if len(codes) == 1 else f"[{commas(codes)}]"


def polars_selector(nodes: list[Node], scope: Scope) -> str | None:
    """The choice as one Polars expression, if Polars has one that keeps R's order."""
    if names := plain_names(nodes, scope):
        return f"pl.col({quoted(dict.fromkeys(names))})"
    if len(nodes) != 1:
        return None
    if (inner := operands(nodes[0], "-", "!"))[:1] and not inner[1:] and (names := plain_names(inner, scope)):
        return f"(~cs.by_name({quoted(names)}))"
    if nodes[0] == make_call("everything"):
        return "pl.all()"
    if (predicate := predicate_name(nodes[0])) not in PREDICATES:
        return None
    return _of_type(predicate, scope).replace("ti.all_numeric", "cs.numeric")


def _of_type(predicate: str, scope: Scope) -> str:
    if predicate in ("is.integer", "is.double"):
        scope.differs("a computed column of whole numbers can be an integer here, where R's is a double.")
    return PREDICATES[predicate]


def predicate_name(node: Node) -> str:
    """`is.numeric`, for where(is.numeric)."""
    return name_of((operands(node, "where") or [RConstant(None)])[0]) or ""


def _predicate(function: Node, scope: Scope) -> str:
    from tidyimb.port.rules.language.purrr import as_lambda  # the rules import this module

    (parameters, body), name = as_lambda(function), scope.fresh_name("x", "values")
    outer = scope.variables
    scope.variables = outer | dict.fromkeys(parameters, Value(name, Kind.SERIES))
    try:
        with scope.masked(None):
            return f"lambda {name}: {as_scalar(scope.value(body))}"
    finally:
        scope.variables = outer


def _is_bare_predicate(node: Node) -> bool:
    """R still takes select(is.numeric), with a warning."""
    return isinstance(node, RName) and node.name in PREDICATES


def _holds_names(node: Node, scope: Scope) -> bool:
    if not isinstance(node, RName) or node.name in scope.columns or node.name not in scope.variables:
        return False
    value = scope.variables[node.name]
    return value.kind in (Kind.SCALAR, Kind.VECTOR, Kind.SERIES) and value.element == "text"


def _selector(node: Node, scope: Scope) -> str:
    codes = selections([node], scope)
    return codes[0] if len(codes) == 1 and codes[0].startswith("ti.") else f"ti.all_of({commas(codes)})"


def _selection(node: Node, scope: Scope) -> str:
    if _is_bare_predicate(node):
        return _of_type(str(name_of(node)), scope)
    if name_of(node) is not None and not _holds_names(node, scope):
        return repr(name_of(node))
    match call_name(node), node.operands if isinstance(node, RCall) else [node]:
        case "", [RConstant(int(position))] if position > 0:
            return f"cs.by_index({position - 1})"
        case ":", [RConstant(int(first)), RConstant(int(last))] if 0 < first <= last:
            return f"cs.by_index(range({first - 1}, {last}))"
        case ":", [RConstant(int(first)), end] if first > 0 and end in _LAST_COLUMN:
            return f"(~cs.by_index(range({first - 1})))"
        case ":", [first_name, last_name] if name_of(first_name) and name_of(last_name):
            return f"ti.col_range({name_of(first_name)!r}, {name_of(last_name)!r})"
        case "!", [RCall(RName("!"), (Argument(RName() | RCall() as inner),))]:
            inner = (operands(inner, "!") or [inner])[0]  # `!!!` gives several names, as all_of() does
            return _selector(make_call("all_of", (operands(inner, "sym", "syms") or [inner])[0]), scope)
        case _ if node in _LAST_COLUMN:
            return "cs.last()"
        case "-" | "!" as sign, [inner]:
            return f"({sign.replace('!', '~')}{_selector(inner, scope)})"
        case "&" | "|" | "-" as operator, [left, right]:
            return f"({_selector(left, scope)} {operator} {_selector(right, scope)})"
        case "(", [inner]:
            return _selector(inner, scope)
        case "where", [RName(predicate)] if predicate in PREDICATES:
            return _of_type(predicate, scope)
        case "where", [predicate]:
            return f"ti.all_of(columns_where({scope.frame_in_mask()}, {_predicate(predicate, scope)}))"
    if scope.mask and isinstance(node, RName):
        scope.mask.variables.add(node.name)
    with scope.masked(None):
        value = scope.value(node)
    if value.detail is ti.Selector:
        return value.code
    if value.element != "text":
        raise Untranslatable(f"`{deparse(node)[:60]}` is not a choice of columns that can be translated")
    return value.code if value.kind is Kind.SCALAR else as_list(value)
