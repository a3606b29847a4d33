"""Base R: making vectors and lists."""

from functools import reduce

import attrs

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.plain_vectors import is_named, unnamed
from tidyimb.port.r.tree import Node, RConstant, call_name, make_call
from tidyimb.port.scope import Scope
from tidyimb.port.values import (
    Element,
    Kind,
    Untranslatable,
    Value,
    commas,
    constant,
    integers,
    keywords,
    mapping,
)
from tidyimb.port.vectors import (
    SINGLE,
    as_character,
    as_count,
    as_list,
    as_scalar,
    elementwise,
    mark_across_rows,
    series_code,
)

_BLANKS: dict[object, tuple[str, Element]] = {
    "numeric": ("0.0", "number"),
    "double": ("0.0", "number"),
    "integer": ("0", "number"),
    "character": ("''", "text"),
    "logical": ("False", "logical"),
}


@rule("list")
def _list(args: Arguments, scope: Scope) -> Value:
    items = [(name, scope.value(node)) for name, node in args.items]
    item, names = common_item([value for _, value in items]), [name for name, _ in items if name]
    if not names:
        return Value(f"[{commas(value.code for _, value in items)}]", Kind.LIST, detail=item)
    if len(set(names)) < len(items):
        raise Untranslatable("the items do not each have a name of their own")
    return Value(mapping({str(name): value.code for name, value in items}), Kind.DICT, detail=item)


def common_item(values: list[Value]) -> Value | None:
    """What is known of every item of a list."""
    return reduce(Value.merge, values) if values and all(map(values[0].same_kind, values)) else None


@rule("c")
def _combine(args: Arguments, scope: Scope) -> Value:
    if any(name for name, _ in args.items):
        return _list(args, scope)
    return _joined([scope.value(node) for node in args.unnamed], scope)


@rule("append", "x values")
def _append(args: Arguments, scope: Scope) -> Value:
    return _joined([scope.value(args["x"]), scope.value(args["values"])], scope)


def _joined(values: list[Value], scope: Scope) -> Value:
    values = [each for each in values if each != constant(None)]
    if values and all(each.kind is Kind.DICT and not is_named(each) for each in values):
        item = common_item([each.detail or Value("") for each in values])
        return Value(f"dict({commas(f'**{each.code}' for each in values)})", Kind.DICT, detail=item)
    values = [unnamed(each) for each in values]
    if any(each.kind is Kind.COLUMN for each in values):
        mark_across_rows(scope)
        values = [
            Value(series_code(each, scope), Kind.SERIES, each.element) if each.kind is Kind.COLUMN else each
            for each in values
        ]
    elements = {value.element for value in values} - {None}
    if lists := [each for each in values if each.kind is Kind.LIST]:
        codes = [each.code if each.kind in SINGLE else f"*{as_list(each)}" for each in values]
        known = [each.detail for each in lists if each.detail] if lists == values else []
        return Value(f"[{commas(codes)}]", Kind.LIST, detail=common_item(known))
    if len(elements) > 1:  # R converts all the items to one type
        elements = {"text" if "text" in elements else "number"}
        values = [_converted(each, "text" in elements, scope) for each in values]
    codes = [each.code if each.kind in SINGLE else f"*{as_list(each)}" for each in values]
    return Value(
        f"[{commas(codes)}]",
        Kind.VECTOR,
        next(iter(elements), None),
        never_na=all(each.never_na for each in values),
        is_integer=bool(values) and all(each.is_integer for each in values),
    )


def _converted(value: Value, to_text: bool, scope: Scope) -> Value:
    if to_text:
        return as_character(value, scope)
    return (
        elementwise(value, lambda x: f"{x}.cast(float)", "number", scope)
        if value.element == "logical"
        else value
    )


@rule(": seq seq.int", "from to by length.out along.with")
def _seq(args: Arguments, scope: Scope) -> Value:
    if args.function == ":" and scope.mask and list(args.named.values()) == [RConstant(1), make_call("n")]:
        return scope.value(make_call("row_number"))  # which also counts within groups
    values = {name: one_value(node, scope) for name, node in args.named.items() if name != "along.with"}
    if "along.with" in args:
        values["length.out"] = one_value(make_call("length", args["along.with"]), scope)
    if list(values) == ["from"]:
        if (last := values["from"]).kind is not Kind.SCALAR:
            raise Untranslatable("seq() of one vector depends on its length. Use seq_along() or seq_len()")
        values = {"from": constant(1), "to": last}
    options = {
        name.replace(".", "_"): as_scalar(values[name]) for name in ("by", "length.out") if name in values
    }
    if "length_out" in options and not {"from", "to"} <= set(values):
        span = f"({options['length_out']} - 1) * {options.pop('by', 1)}"
        if "to" in values:
            values["from"] = Value(f"{as_scalar(values['to'])} - {span}")
        else:
            values["to"] = Value(f"{as_scalar(values.setdefault('from', constant(1)))} + {span}")
    start, to = values.get("from", constant(1)), values.get("to", constant(1))
    if not options and type(start.literal) is type(to.literal) is int and start.literal <= to.literal:
        code = f"list(range({start.code}, {to.literal + 1}))"
        return integers(code, Kind.VECTOR, start.is_position)
    code = f"seq({commas([as_scalar(start), as_scalar(to)], keywords(options))})"
    is_integer = not options and type(start.literal) is int
    is_position = not options and start.is_position and to.is_position
    return Value(code, Kind.VECTOR, "number", never_na=True, is_integer=is_integer, is_position=is_position)


def one_value(node: Node, scope: Scope) -> Value:
    """An option such as a length, which inside a verb may be computed from the columns, as `n()` is."""
    if (value := unnamed(scope.value(node))).kind is not Kind.COLUMN:
        return value
    mark_across_rows(scope)
    rows = scope.frame_in_mask()
    code = f"{rows}.height" if call_name(node) == "n" else f"{rows}.select({value.code}).item()"
    return attrs.evolve(value, code=code, kind=Kind.SCALAR)


@rule("seq_len seq_along", "x")
def _seq_along(args: Arguments, scope: Scope) -> Value:
    count = args["x"] if args.function == "seq_len" else make_call("length", args["x"])
    last = one_value(count, scope)
    code = as_count(last) if args.function == "seq_len" else last.code
    return integers(f"list(range(1, {code} + 1))", Kind.VECTOR, is_position=True)


@rule("rep_len", "x length.out")
@rule("rep rep.int", "x times length.out each")
def _repeat(args: Arguments, scope: Scope) -> Value:
    value = unnamed(scope.value(args["x"]))
    options = {name: one_value(node, scope) for name, node in args.named.items() if name != "x"}
    if value.kind is Kind.SCALAR and list(options) == ["times"]:
        return Value(f"([{value.code}] * {as_count(options['times'])})", Kind.VECTOR, value.element)
    if value.kind is Kind.COLUMN:
        mark_across_rows(scope)
        value = Value(series_code(value, scope), Kind.SERIES, value.element)
    code = value.code if value.kind is Kind.SERIES else as_list(value)  # a factor stays one
    codes = keywords({name.replace(".", "_"): each.code for name, each in options.items()})
    kind = value.kind if value.kind in (Kind.SERIES, Kind.LIST) else Kind.VECTOR
    return Value(f"rep({commas([code], codes)})", kind, value.element, detail=value.detail)


@rule("vector", "mode length")
@rule("numeric double integer character logical", "length")
def _blanks(args: Arguments, scope: Scope) -> Value:
    mode = scope.literal(args.get("mode"), "logical") if args.function == "vector" else args.function
    if mode != "list" and str(mode) not in _BLANKS:
        raise Untranslatable(f"a vector of the mode {mode!r} has no translation")
    blank, element = _BLANKS.get(mode, ("None", None))
    code = f"([{blank}] * {as_count(one_value(args['length'], scope))})" if "length" in args else "[]"
    # A script often fills a logical vector with other things.
    return Value(code, Kind.LIST if mode == "list" else Kind.VECTOR, None if mode == "logical" else element)


@rule("setdiff intersect union", "x y")
def _sets(args: Arguments, scope: Scope) -> Value:
    values, others = (unnamed(scope.value(args[name])) for name in ("x", "y"))
    if Kind.FRAME in (values.kind, others.kind):
        raise Untranslatable(f"{args.function}() is translated for vectors")
    if args.function == "union":
        both = _joined([values, others], scope)
        return both.with_code(f"list(dict.fromkeys({both.code}))")
    code = f"set_{args.function.removeprefix('set')}({as_list(values)}, {as_list(others)})"
    return Value(code, Kind.VECTOR, values.element, never_na=values.never_na, is_integer=values.is_integer)
