"""Base R: making vectors, mathematics, text and random draws."""

from tidyimb.port.arguments import Given, rule
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, constant, joined, keywords, mapping
from tidyimb.port.vectors import (
    SINGLE,
    across_rows,
    as_list,
    computable,
    elementwise,
    expression,
    numeric,
    operand,
    single,
    size,
    through_polars,
    whole,
)

_METHODS = {
    "ceiling": "ceil",
    "tolower": "str.to_lowercase",
    "toupper": "str.to_uppercase",
    "nchar": "str.len_chars",
}


@rule("c list")
def _combine(given: Given, scope: Scope) -> Value:
    items = [(name, scope.value(node)) for name, node in given.items]
    values, is_list = [value for _, value in items], given.function == "list"
    item = values[0] if values and all(map(values[0].is_like, values)) else None
    if any(name for name, _ in items):
        if not all(name for name, _ in items):
            raise Untranslatable("only some of the items have names")
        return Value(mapping({str(name): value.code for name, value in items}), Kind.DICT, detail=item)
    if is_list:
        return Value(f"[{joined(value.code for value in values)}]", Kind.LIST, detail=item)
    elements = {value.element for value in values} - {None}
    if len(elements) > 1:
        raise Untranslatable("c() would convert its items to one type")
    codes = [
        each.code if each.kind in SINGLE else f"*{as_list(each)}" for each in values if each != constant(None)
    ]
    return Value(f"[{joined(codes)}]", Kind.VECTOR, next(iter(elements), None))


@rule(": seq", "from to by length.out")
def _sequence(given: Given, scope: Scope) -> Value:
    with scope.masked(None):
        start, to = scope.value(given["from"]), scope.value(given["to"])
        options = {
            name.replace(".", "_"): single(scope.value(given[name]))
            for name in ("by", "length.out")
            if name in given
        }
    if not options and type(start.literal) is type(to.literal) is int and start.literal <= to.literal:
        code = f"list(range({start.code}, {to.literal + 1}))"
        return Value(code, Kind.VECTOR, "number", is_position=start.is_position)
    return Value(f"seq({joined([single(start), single(to)], keywords(options))})", Kind.VECTOR, "number")


@rule("seq_len seq_along", "x")
def _positions(given: Given, scope: Scope) -> Value:
    last = (whole if given.function == "seq_len" else size)(scope.value(given["x"]))
    return Value(f"list(range(1, {last} + 1))", Kind.VECTOR, "number", is_position=True)


@rule("rep", "x times each")
def _repeat(given: Given, scope: Scope) -> Value:
    value = scope.value(given["x"])
    code, item = as_list(value), scope.spare("item", "each")
    if "each" in given:
        code = f"[{item} for {item} in {code} for _ in range({whole(scope.value(given['each']))})]"
    times = scope.value(given["times"]) if "times" in given else None
    if times and isinstance(times.literal, list) and times.literal[1:]:
        code = f"[{item} for {item}, times in zip({code}, {times.code}, strict=True) for _ in range(times)]"
    elif times:
        code = f"({code} * {whole(times)})"
    return Value(code, Kind.VECTOR, value.element)


@rule("numeric", "length")
def _zeros(given: Given, scope: Scope) -> Value:
    length = whole(scope.value(given["length"])) if "length" in given else 0
    return Value(f"([0.0] * {length})", Kind.VECTOR, "number")


@rule("sqrt exp log10 log1p abs floor ceiling sin cos tolower toupper nchar", "x")
def _mathematics(given: Given, scope: Scope) -> Value:
    value, method = numeric(scope.value(given["x"])), _METHODS.get(given.function, given.function)
    if value.kind is Kind.SCALAR and not method.startswith("str"):
        return Value(f"{'math.' * (method != 'abs')}{method}({value.code})", Kind.SCALAR, "number")
    step = f".{method}()" + ".cast(int)" * (given.function == "nchar")
    step += ".fill_nan(None)" * (method in ("sqrt", "log10", "log1p"))
    if method.startswith("str"):
        step = f".cast(str){step}"
    return elementwise(value, lambda x: x + step, "text" if "case" in method else "number", scope)


@rule("log log2", "x base")
def _logarithm(given: Given, scope: Scope) -> Value:
    base = "2" if given.function == "log2" else scope.code(given["base"]) if "base" in given else ""
    return elementwise(
        numeric(scope.value(given["x"])), lambda x: f"{x}.log({base}).fill_nan(None)", "number", scope
    )


@rule("round", "x digits")
def _round(given: Given, scope: Scope) -> Value:
    value, digits = numeric(scope.value(given["x"])), scope.code(given["digits"]) if "digits" in given else ""
    if digits:
        return Value(f"rounded({value.code}, {digits})", value.kind, "number")
    code = f"round({value.code})" if value.kind in SINGLE else f"{value.code}.round()"
    return Value(code, value.kind, "number")


@rule("is.na", "x")
def _is_missing(given: Given, scope: Scope) -> Value:
    return elementwise(scope.value(given["x"]), lambda x: f"{x}.is_null()", "logical", scope)


@rule("between", "x left right")
def _between(given: Given, scope: Scope) -> Value:
    limits = joined(operand(scope.value(given[name])) for name in ("left", "right"))
    return elementwise(scope.value(given["x"]), lambda x: f"{x}.is_between({limits})", "logical", scope)


@rule("str_detect", "string pattern")
def _detect(given: Given, scope: Scope) -> Value:
    pattern = scope.code(given["pattern"])
    return elementwise(
        scope.value(given["string"]), lambda x: f"{x}.cast(str).str.contains({pattern})", "logical", scope
    )


@rule("pmax pmin coalesce")
def _across_vectors(given: Given, scope: Scope) -> Value:
    values = [scope.value(node) for node in given.unnamed]
    code = f"pl.coalesce({joined(map(operand, values))})"
    if given.function != "coalesce":
        if any(map(scope.may_draw, values)):
            raise Untranslatable(f"{given.function}() would run a function twice. Assign its result first")
        present = " & ".join(f"{expression(each)}.is_not_null()" for each in values if each.literal is None)
        code = f"pl.when({present or True}).then(pl.{given.function[1:]}_horizontal({joined(map(operand, values))}))"
    return through_polars(code, None, scope, *values)


@rule("paste paste0 cat message", "... sep")
def _text(given: Given, scope: Scope) -> Value:
    values = [computable(scope.value(node)) for node in given.unnamed]
    separator = repr(scope.literal(given.get("sep"), " " * (given.function in ("paste", "cat"))))
    if any(value.kind not in SINGLE for value in values) and given.function != "cat":
        parts = joined(f"{expression(value)}.cast(str).fill_null('NA')" for value in values)
        scope.differs("paste() of a column of decimals writes 1.0 where R writes 1 (Ported code).")
        return through_polars(f"pl.concat_str({parts}, separator={separator})", "text", scope, *values)
    digits = ", 7" * (given.function == "cat")
    parts = joined(
        each.code
        if isinstance(each.literal, str)
        else f"text({each.code}{digits})"
        if each.kind in SINGLE
        else f"*(text(item{digits}) for item in {each.code})"
        for each in values
    )
    if given.function.startswith("paste"):
        return Value(f"{separator}.join([{parts}])", Kind.SCALAR, "text")
    options = ["end=''"] * (given.function == "cat") + [f"sep={separator}"] * (separator != "' '")
    return Value(f"print({joined(filter(None, [parts]), options)})", Kind.NOTHING)


@rule("set.seed", "seed")
def _set_seed(given: Given, scope: Scope) -> Value:
    return Value(f"ti.set_seed({scope.code(given['seed'])})", Kind.NOTHING)


@rule("sample sample.int", "x size replace")
def _sample(given: Given, scope: Scope) -> Value:
    if scope.mask:
        raise Untranslatable("a random draw inside a verb has no translation")
    if (values := scope.value(given["x"])).kind not in (*SINGLE, Kind.VECTOR, Kind.SERIES):
        raise Untranslatable(f"sample() is not translated for {values.kind.value}")
    options = {name: single(scope.value(node)) for name, node in given.named.items() if name != "x"}
    return Value(f"sample({joined([values.code], keywords(options))})", Kind.SERIES)


@rule("runif", "n min max")
def _uniform(given: Given, scope: Scope) -> Value:
    if scope.mask:  # R draws again in each group, and at each bake
        across_rows(scope)
        scope.frame_in_mask()
    options = {name: single(scope.value(node)) for name, node in given.named.items()}
    options["n"] = whole(scope.value(given["n"]))
    return Value(f"pl.Series(ti.runif({joined(keywords(options))}))", Kind.SERIES, "number")


@rule("detectCores availableCores", "all.tests logical")
def _cores(given: Given, scope: Scope) -> Value:
    return Value("pl.thread_pool_size()", Kind.SCALAR, "number")
