"""Base R: joining and writing text."""

import re

import attrs

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.differences import note_doubles
from tidyimb.port.plain_vectors import unnamed
from tidyimb.port.r.tree import RCall, RConstant
from tidyimb.port.scope import Scope
from tidyimb.port.values import Element, Kind, Untranslatable, Value, commas, keywords
from tidyimb.port.vectors import (
    SINGLE,
    as_character,
    as_expr,
    elementwise,
    mark_across_rows,
    numeric,
    polars_value,
    series_code,
    vectorised,
)

_TEXT_METHODS = {"tolower": "to_lowercase()", "toupper": "to_uppercase()", "nchar": "len_chars().cast(int)"}


@rule(" ".join(_TEXT_METHODS), "x")
def _text_method(args: Arguments, scope: Scope) -> Value:
    value, method = as_character(scope.value(args["x"]), scope), _TEXT_METHODS[args.function]
    element: Element = "number" if args.function == "nchar" else "text"
    return elementwise(
        value, lambda x: f"{x}{'.cast(str)' * (value.kind in SINGLE)}.str.{method}", element, scope
    )


@rule("paste paste0 cat message", "... sep collapse")
def _paste(args: Arguments, scope: Scope) -> Value:
    if args.get("collapse") not in (None, RConstant(None)):
        return _collapsed(args, scope)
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


def _collapsed(args: Arguments, scope: Scope) -> Value:
    others = {name: node for name, node in args.named.items() if name != "collapse"}
    texts, between = _paste(attrs.evolve(args, named=others), scope), scope.code(args["collapse"])
    mark_across_rows(scope)
    if texts.kind is Kind.COLUMN:
        return texts.with_code(f"{texts.code}.str.join({between})")
    return (
        Value(f"{between}.join({texts.code})", Kind.SCALAR, "text", never_na=True)
        if texts.kind is Kind.SERIES
        else texts
    )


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


@rule("format", "x digits nsmall big.mark scientific trim")
def _format(args: Arguments, scope: Scope) -> Value:
    value = unnamed(scope.value(args["x"]))
    if value.element == "text" or ("digits" in args and scope.value(args["digits"]).element == "text"):
        raise Untranslatable("format() is translated for numbers")
    options = {name.replace(".", "_"): scope.code(node) for name, node in args.named.items() if name != "x"}
    mark_across_rows(scope)  # all the numbers get one width
    code = value.code if value.kind in SINGLE else series_code(value, scope)
    kind = Kind.SCALAR if value.kind in SINGLE else Kind.SERIES
    return Value(f"format_numbers({commas([code], keywords(options))})", kind, "text", never_na=True)


def _has_date_layout(call: RCall, scope: Scope) -> bool:
    return any(isinstance(each, RConstant) and "%" in str(each.value) for each in call.operands[1:])


@rule("format strftime", "x format", when=_has_date_layout)
def _format_date(args: Arguments, scope: Scope) -> Value:
    if not set(re.findall("%(.)", layout := str(scope.literal(args["format"])))) <= set("YymdjbBaAHMS"):
        raise Untranslatable(f"the layout {layout!r} has no translation")
    return elementwise(scope.value(args["x"]), lambda x: f"{x}.dt.to_string({layout!r})", "text", scope)


@rule("percent", "x accuracy")
def _percent(args: Arguments, scope: Scope) -> Value:
    value = numeric(scope.value(args["x"]))
    if "accuracy" in args:
        return Value(f"as_percent({value.code}, {scope.code(args['accuracy'])})", value.kind, "text")
    mark_across_rows(scope)  # all the numbers get the same decimals
    kind = value.kind if value.kind in SINGLE else Kind.SERIES
    return Value(f"as_percent({value.code if kind in SINGLE else series_code(value, scope)})", kind, "text")
