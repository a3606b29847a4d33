"""Base R: making vectors, mathematics, text and random draws."""

from functools import reduce

import attrs

from tidyimb.port.arguments import Given, rule
from tidyimb.port.differences import note_doubles, note_scalar_arithmetic
from tidyimb.port.scope import Scope
from tidyimb.port.values import (
    Element,
    Kind,
    Untranslatable,
    Value,
    constant,
    integers,
    joined,
    keywords,
    mapping,
)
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
    written,
)

_TEXT_METHODS = {"tolower": "to_lowercase()", "toupper": "to_uppercase()", "nchar": "len_chars().cast(int)"}


@rule("c list")
def _combine(given: Given, scope: Scope) -> Value:
    items = [(name, scope.value(node)) for name, node in given.items]
    values, is_list = [value for _, value in items], given.function == "list"
    item = reduce(Value.or_else, values) if values and all(map(values[0].is_like, values)) else None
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
    return Value(
        f"[{joined(codes)}]",
        Kind.VECTOR,
        next(iter(elements), None),
        is_present=all(each.is_present for each in values),
        is_integer=bool(values) and all(each.is_integer for each in values),
    )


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
        return integers(code, Kind.VECTOR, start.is_position)
    code = f"seq({joined([single(start), single(to)], keywords(options))})"
    is_integer = not options and type(start.literal) is int
    return Value(code, Kind.VECTOR, "number", is_present=True, is_integer=is_integer)


@rule("seq_len seq_along", "x")
def _positions(given: Given, scope: Scope) -> Value:
    last = (whole if given.function == "seq_len" else size)(scope.value(given["x"]))
    return integers(f"list(range(1, {last} + 1))", Kind.VECTOR, is_position=True)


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


@rule("sqrt exp log10 log1p abs floor ceiling sin cos", "x")
def _mathematics(given: Given, scope: Scope) -> Value:
    value, method = numeric(scope.value(given["x"])), given.function.replace("ceiling", "ceil")
    if value.kind is Kind.SCALAR:
        note_scalar_arithmetic(value, scope)
        return Value(
            f"{'math.' * (method != 'abs')}{method}({value.code})", Kind.SCALAR, "number", is_present=True
        )
    step = f".{method}()" + ".fill_nan(None)" * (method in ("sqrt", "log10", "log1p"))
    return elementwise(value, lambda x: x + step, "number", scope)


@rule(" ".join(_TEXT_METHODS), "x")
def _text_method(given: Given, scope: Scope) -> Value:
    value, method = written(scope.value(given["x"]), scope), _TEXT_METHODS[given.function]
    element: Element = "number" if given.function == "nchar" else "text"
    return elementwise(
        value, lambda x: f"{x}{'.cast(str)' * (value.kind in SINGLE)}.str.{method}", element, scope
    )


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
    note_scalar_arithmetic(value, scope)
    code = f"round({value.code})" if value.kind in SINGLE else f"{value.code}.round()"
    return Value(code, value.kind, "number")


@rule("is.na", "x")
def _is_missing(given: Given, scope: Scope) -> Value:
    answer = elementwise(scope.value(given["x"]), lambda x: f"{x}.is_null()", "logical", scope)
    return attrs.evolve(answer, is_present=True)


@rule("between", "x left right")
def _between(given: Given, scope: Scope) -> Value:
    limits = joined(operand(scope.value(given[name])) for name in ("left", "right"))
    return elementwise(scope.value(given["x"]), lambda x: f"{x}.is_between({limits})", "logical", scope)


@rule("str_detect", "string pattern")
def _detect(given: Given, scope: Scope) -> Value:
    pattern = scope.code(given["pattern"])
    return elementwise(
        written(scope.value(given["string"]), scope),
        lambda x: f"{x}.cast(str).str.contains({pattern})",
        "logical",
        scope,
    )


@rule("pmax pmin coalesce")
def _across_vectors(given: Given, scope: Scope) -> Value:
    values = [scope.value(node) for node in given.unnamed]
    code = f"pl.coalesce({joined(map(operand, values))})"
    if given.function != "coalesce":
        if any(each.element == "text" for each in values):
            raise Untranslatable("R orders text by its locale")
        if not any(each.element for each in values):
            scope.differs(f"{given.function}() orders text by code point, not by locale (Ported code).")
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
        texts = [written(value, scope) for value in values]
        parts = joined(expression(each) + ".fill_null('NA')" * (not each.is_present) for each in texts)
        return through_polars(f"pl.concat_str({parts}, separator={separator})", "text", scope, *values)
    parts = joined(_pasted(value, 7 if given.function == "cat" else None, scope) for value in values)
    if given.function.startswith("paste"):
        return Value(f"{separator}.join([{parts}])", Kind.SCALAR, "text", is_present=True)
    options = ["end=''"] * (given.function == "cat") + [f"sep={separator}"] * (separator != "' '")
    return Value(f"print({joined(filter(None, [parts]), options)})", Kind.NOTHING)


def _pasted(value: Value, digits: int | None, scope: Scope) -> str:
    """Code for the text of each item."""
    if value.is_present and value.element == "text":
        form = "{}"
    elif value.is_present and value.is_integer:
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
def _set_seed(given: Given, scope: Scope) -> Value:
    return Value(f"ti.set_seed({scope.code(given['seed'])})", Kind.NOTHING)


@rule("with_seed", "seed code")
def _with_seed(given: Given, scope: Scope) -> Value:
    if scope.mask:
        raise Untranslatable("a random draw inside a verb has no translation")
    value = scope.value(given["code"])
    return value.with_code(f"with_seed({scope.code(given['seed'])}, lambda: {value.code})")


@rule("suppressWarnings suppressMessages", "expr")
def _quietly(given: Given, scope: Scope) -> Value:
    return scope.value(given["expr"])


@rule("setdiff intersect", "x y")
def _sets(given: Given, scope: Scope) -> Value:
    values, others = scope.value(given["x"]), scope.value(given["y"])
    if values.element is None or values.element != others.element:
        raise Untranslatable(f"{given.function}() is translated for vectors that are known to have one type")
    item, test = scope.spare("item", "each"), "not in" if given.function == "setdiff" else "in"
    code = f"[{item} for {item} in dict.fromkeys({as_list(values)}) if {item} {test} {as_list(others)}]"
    if scope.may_draw(others):
        raise Untranslatable(
            f"{given.function}() would run a function several times. Assign its result first"
        )
    return attrs.evolve(values, code=code, kind=Kind.VECTOR, is_position=False)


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
