"""Base R: making vectors, mathematics, text and random draws."""

from functools import reduce

import attrs

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.differences import note_doubles, note_scalar_arithmetic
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
    as_expr,
    as_list,
    as_scalar,
    elementwise,
    mark_across_rows,
    numeric,
    operand,
    polars_value,
    size,
    vectorised,
)

_TEXT_METHODS = {"tolower": "to_lowercase()", "toupper": "to_uppercase()", "nchar": "len_chars().cast(int)"}


@rule("c list")
def _combine(args: Arguments, scope: Scope) -> Value:
    items = [(name, scope.value(node)) for name, node in args.items]
    values, is_list = [value for _, value in items], args.function == "list"
    item = reduce(Value.merge, values) if values and all(map(values[0].same_kind, values)) else None
    if any(name for name, _ in items):
        if not all(name for name, _ in items):
            raise Untranslatable("only some of the items have names")
        return Value(mapping({str(name): value.code for name, value in items}), Kind.DICT, detail=item)
    if is_list:
        return Value(f"[{commas(value.code for value in values)}]", Kind.LIST, detail=item)
    elements = {value.element for value in values} - {None}
    if len(elements) > 1:
        raise Untranslatable("c() would convert its items to one type")
    codes = [
        each.code if each.kind in SINGLE else f"*{as_list(each)}" for each in values if each != constant(None)
    ]
    return Value(
        f"[{commas(codes)}]",
        Kind.VECTOR,
        next(iter(elements), None),
        never_na=all(each.never_na for each in values),
        is_integer=bool(values) and all(each.is_integer for each in values),
    )


@rule(": seq", "from to by length.out")
def _seq(args: Arguments, scope: Scope) -> Value:
    with scope.masked(None):
        start, to = scope.value(args["from"]), scope.value(args["to"])
        options = {
            name.replace(".", "_"): as_scalar(scope.value(args[name]))
            for name in ("by", "length.out")
            if name in args
        }
    if not options and type(start.literal) is type(to.literal) is int and start.literal <= to.literal:
        code = f"list(range({start.code}, {to.literal + 1}))"
        return integers(code, Kind.VECTOR, start.is_position)
    code = f"seq({commas([as_scalar(start), as_scalar(to)], keywords(options))})"
    is_integer = not options and type(start.literal) is int
    return Value(code, Kind.VECTOR, "number", never_na=True, is_integer=is_integer)


@rule("seq_len seq_along", "x")
def _seq_along(args: Arguments, scope: Scope) -> Value:
    last = (as_count if args.function == "seq_len" else size)(scope.value(args["x"]))
    return integers(f"list(range(1, {last} + 1))", Kind.VECTOR, is_position=True)


@rule("rep", "x times each")
def _repeat(args: Arguments, scope: Scope) -> Value:
    value = scope.value(args["x"])
    code, item = as_list(value), scope.fresh_name("item", "each")
    if "each" in args:
        code = f"[{item} for {item} in {code} for _ in range({as_count(scope.value(args['each']))})]"
    times = scope.value(args["times"]) if "times" in args else None
    if times and isinstance(times.literal, list) and times.literal[1:]:
        code = f"[{item} for {item}, times in zip({code}, {times.code}, strict=True) for _ in range(times)]"
    elif times:
        code = f"({code} * {as_count(times)})"
    return Value(code, Kind.VECTOR, value.element)


@rule("numeric", "length")
def _zeros(args: Arguments, scope: Scope) -> Value:
    length = as_count(scope.value(args["length"])) if "length" in args else 0
    return Value(f"([0.0] * {length})", Kind.VECTOR, "number")


@rule("sqrt exp log10 log1p abs floor ceiling sin cos", "x")
def _mathematics(args: Arguments, scope: Scope) -> Value:
    value, method = numeric(scope.value(args["x"])), args.function.replace("ceiling", "ceil")
    if value.kind is Kind.SCALAR:
        note_scalar_arithmetic(value, scope)
        return Value(
            f"{'math.' * (method != 'abs')}{method}({value.code})", Kind.SCALAR, "number", never_na=True
        )
    step = f".{method}()" + ".fill_nan(None)" * (method in ("sqrt", "log10", "log1p"))
    return elementwise(value, lambda x: x + step, "number", scope)


@rule(" ".join(_TEXT_METHODS), "x")
def _text_method(args: Arguments, scope: Scope) -> Value:
    value, method = as_character(scope.value(args["x"]), scope), _TEXT_METHODS[args.function]
    element: Element = "number" if args.function == "nchar" else "text"
    return elementwise(
        value, lambda x: f"{x}{'.cast(str)' * (value.kind in SINGLE)}.str.{method}", element, scope
    )


@rule("log log2", "x base")
def _logarithm(args: Arguments, scope: Scope) -> Value:
    base = "2" if args.function == "log2" else scope.code(args["base"]) if "base" in args else ""
    return elementwise(
        numeric(scope.value(args["x"])), lambda x: f"{x}.log({base}).fill_nan(None)", "number", scope
    )


@rule("round", "x digits")
def _round(args: Arguments, scope: Scope) -> Value:
    value, digits = numeric(scope.value(args["x"])), scope.code(args["digits"]) if "digits" in args else ""
    if digits:
        return Value(f"rounded({value.code}, {digits})", value.kind, "number")
    note_scalar_arithmetic(value, scope)
    code = f"round({value.code})" if value.kind in SINGLE else f"{value.code}.round()"
    return Value(code, value.kind, "number")


@rule("is.na", "x")
def _is_missing(args: Arguments, scope: Scope) -> Value:
    answer = elementwise(scope.value(args["x"]), lambda x: f"{x}.is_null()", "logical", scope)
    return attrs.evolve(answer, never_na=True)


@rule("between", "x left right")
def _between(args: Arguments, scope: Scope) -> Value:
    limits = commas(operand(scope.value(args[name])) for name in ("left", "right"))
    return elementwise(scope.value(args["x"]), lambda x: f"{x}.is_between({limits})", "logical", scope)


@rule("str_detect", "string pattern")
def _detect(args: Arguments, scope: Scope) -> Value:
    pattern = scope.code(args["pattern"])
    return elementwise(
        as_character(scope.value(args["string"]), scope),
        lambda x: f"{x}.cast(str).str.contains({pattern})",
        "logical",
        scope,
    )


@rule("pmax pmin coalesce")
def _across_vectors(args: Arguments, scope: Scope) -> Value:
    values = [scope.value(node) for node in args.unnamed]
    code = f"pl.coalesce({commas(map(operand, values))})"
    if args.function != "coalesce":
        if any(each.element == "text" for each in values):
            raise Untranslatable("R orders text by its locale")
        if not any(each.element for each in values):
            scope.differs(f"{args.function}() orders text by code point, not by locale (Ported code).")
        if any(map(scope.may_use_rng, values)):
            raise Untranslatable(f"{args.function}() would run a function twice. Assign its result first")
        present = " & ".join(f"{as_expr(each)}.is_not_null()" for each in values if each.literal is None)
        code = f"pl.when({present or True}).then(pl.{args.function[1:]}_horizontal({commas(map(operand, values))}))"
    return polars_value(code, None, scope, *values)


@rule("paste paste0 cat message", "... sep")
def _paste(args: Arguments, scope: Scope) -> Value:
    values = [vectorised(scope.value(node)) for node in args.unnamed]
    separator = repr(scope.literal(args.get("sep"), " " * (args.function in ("paste", "cat"))))
    if any(value.kind not in SINGLE for value in values) and args.function != "cat":
        texts = [as_character(value, scope) for value in values]
        parts = commas(as_expr(each) + ".fill_null('NA')" * (not each.never_na) for each in texts)
        return polars_value(f"pl.concat_str({parts}, separator={separator})", "text", scope, *values)
    parts = commas(_pasted(value, 7 if args.function == "cat" else None, scope) for value in values)
    if args.function.startswith("paste"):
        return Value(f"{separator}.join([{parts}])", Kind.SCALAR, "text", never_na=True)
    options = ["end=''"] * (args.function == "cat") + [f"sep={separator}"] * (separator != "' '")
    return Value(f"print({commas(filter(None, [parts]), options)})", Kind.NOTHING)


def _pasted(value: Value, digits: int | None, scope: Scope) -> str:
    """Code for the text of each item."""
    if value.never_na and value.element == "text":
        form = "{}"
    elif value.never_na and value.is_integer:
        form = "str({})"
    else:
        form = f"text({{}}, {digits})" if digits else "text({})"
        note_doubles(value, scope)
    return (
        form.format(value.code)
        if value.kind in SINGLE
        else f"*({form.format('item')} for item in {value.code})"
    )


@rule("set.seed", "seed")
def _set_seed(args: Arguments, scope: Scope) -> Value:
    return Value(f"ti.set_seed({scope.code(args['seed'])})", Kind.NOTHING)


@rule("with_seed", "seed code")
def _with_seed(args: Arguments, scope: Scope) -> Value:
    if scope.mask:
        raise Untranslatable("a random draw inside a verb has no translation")
    value = scope.value(args["code"])
    return value.with_code(f"with_seed({scope.code(args['seed'])}, lambda: {value.code})")


@rule("suppressWarnings suppressMessages", "expr")
def _suppress(args: Arguments, scope: Scope) -> Value:
    return scope.value(args["expr"])


@rule("setdiff intersect", "x y")
def _sets(args: Arguments, scope: Scope) -> Value:
    values, others = scope.value(args["x"]), scope.value(args["y"])
    if values.element is None or values.element != others.element:
        raise Untranslatable(f"{args.function}() is translated for vectors that are known to have one type")
    item, test = scope.fresh_name("item", "each"), "not in" if args.function == "setdiff" else "in"
    code = f"[{item} for {item} in dict.fromkeys({as_list(values)}) if {item} {test} {as_list(others)}]"
    if scope.may_use_rng(others):
        raise Untranslatable(f"{args.function}() would run a function several times. Assign its result first")
    return attrs.evolve(values, code=code, kind=Kind.VECTOR, is_position=False)


@rule("sample sample.int", "x size replace")
def _sample(args: Arguments, scope: Scope) -> Value:
    if scope.mask:
        raise Untranslatable("a random draw inside a verb has no translation")
    if (values := scope.value(args["x"])).kind not in (*SINGLE, Kind.VECTOR, Kind.SERIES):
        raise Untranslatable(f"sample() is not translated for {values.kind.value}")
    options = {name: as_scalar(scope.value(node)) for name, node in args.named.items() if name != "x"}
    return Value(f"sample({commas([values.code], keywords(options))})", Kind.SERIES)


@rule("runif", "n min max")
def _uniform(args: Arguments, scope: Scope) -> Value:
    if scope.mask:  # R draws again in each group, and at each bake
        mark_across_rows(scope)
        scope.frame_in_mask()
    options = {name: as_scalar(scope.value(node)) for name, node in args.named.items()}
    options["n"] = as_count(scope.value(args["n"]))
    return Value(f"pl.Series(ti.runif({commas(keywords(options))}))", Kind.SERIES, "number")


@rule("listHolidays", "pattern")
def _list_holidays(args: Arguments, scope: Scope) -> Value:
    pattern = scope.code(args["pattern"]) if "pattern" in args else ""
    return Value(f"ti.list_holidays({pattern})", Kind.VECTOR, "text")


@rule("detectCores availableCores", "all.tests logical")
def _cores(args: Arguments, scope: Scope) -> Value:
    return Value("pl.thread_pool_size()", Kind.SCALAR, "number")
