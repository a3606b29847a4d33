"""Factors and conversions. They depend on a column's values or type, so they work on Series."""

import attrs

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.differences import note_function, note_scalar_arithmetic
from tidyimb.port.plain_vectors import unnamed
from tidyimb.port.r.tree import Node, RConstant, call_name, name_of, operands, walk
from tidyimb.port.scope import Scope
from tidyimb.port.values import Element, Kind, Untranslatable, Value, commas, integers, keywords, mapping
from tidyimb.port.vectors import as_character, as_list, mark_across_rows, numeric, series_code, vectorised

FACTORS = (
    *(
        "factor",
        "as.factor",
        "as_factor",
        "ordered",
        "as.ordered",
        "relevel",
        "droplevels",
        "cut",
        "cut_number",
        "cut_interval",
        "recode_factor",
    ),
    *(
        "fct_relevel",
        "fct_reorder",
        "fct_rev",
        "fct_infreq",
        "fct_inorder",
        "fct_drop",
        "fct_recode",
        "fct_collapse",
    ),
    *("fct_lump", "fct_lump_n", "fct_lump_prop", "fct_lump_min", "fct_lump_lowfreq", "fct_other"),
    *("fct_na_value_to_level", "fct_explicit_na"),
)
_SUMMARIES = ("median", "mean", "sum", "min", "max")


def element_type(node: Node, value: Value) -> Element:
    """A factor is compared by its labels."""
    return value.element or ("text" if call_name(node) in FACTORS else None)


def _levels_and_labels(args: Arguments, scope: Scope) -> list[str]:
    return keywords({name: _whole_list(args[name], scope) for name in ("levels", "labels") if name in args})


def _whole_list(node: Node, scope: Scope) -> str:
    """A vector that may be computed from a column, as in levels = unique(x)."""
    value = scope.value(node)
    if value.kind is Kind.DICT:  # R ignores the names
        return f"list({value.code}.values())"
    return f"{series_code(value, scope)}.to_list()" if value.kind is Kind.COLUMN else as_list(value)


def _first(args: Arguments, scope: Scope) -> str:
    """The factor, which forcats calls `f` or `.f`."""
    return series_code(scope.value(args.get("f") or args.get(".f") or args["x"]), scope)


def _options(args: Arguments, scope: Scope, *names: str) -> list[str]:
    with scope.masked(None):
        return keywords({name.replace(".", "_"): scope.code(args[name]) for name in names if name in args})


def _made_by(function: str, *parts: list[str]) -> Value:
    return Value(f"{function}({commas(*parts)})", Kind.SERIES)


@rule("factor", "x levels labels ... ordered order")
@rule("as.factor droplevels ordered as.ordered", "x levels labels")
@rule("fct_drop", "f")
def _factor(args: Arguments, scope: Scope) -> Value:
    if args.unnamed:
        raise Untranslatable("factor() has no counterpart for `exclude`")
    scope.literal(args.get("ordered") or args.get("order"))  # ordered.py needs it written out
    value = scope.value(node := args.get("f") or args["x"])
    if args.function == "droplevels" and value.kind is Kind.FRAME:
        rows = scope.frame_name
        step = f"{rows}.with_columns(map(as_factor, {rows}.select(cs.enum())))"
        return value.with_code(f"{value.code}.pipe(lambda {rows}: {step})")
    if args.function == "as.factor" and call_name(node) in FACTORS:  # it keeps unused levels
        return value
    if scope.mask and not scope.mask.has_frame and value.kind is Kind.COLUMN:
        return _factor_in_step(value, args, scope)
    return _made_by("as_factor", [series_code(value, scope)], _levels_and_labels(args, scope))


def _factor_in_step(value: Value, args: Arguments, scope: Scope) -> Value:
    if "levels" not in args:
        if "labels" in args:
            raise Untranslatable("factor() in a step needs `levels` to go with its `labels`")
        scope.differs("factor() in a step gives text, so numbers as levels sort as text (Ported code).")
        return Value(f"{value.code}.cast(str)", Kind.COLUMN)
    levels = scope.value(args["levels"])
    is_plain = levels.element == "text" and "TRUE" not in levels.code
    text, old = (
        value.code + ".cast(str)" if is_plain else f"as_text({value.code})",
        f"as_text({as_list(levels)})",
    )
    if "labels" not in args:
        return Value(f"{text}.cast(pl.Enum({old}), strict=False)", Kind.COLUMN)
    new = f"as_text({as_list(scope.value(args['labels']))})"
    dtype = f"pl.Enum({new}.unique(maintain_order=True))"
    return Value(f"{text}.replace_strict({old}, {new}, default=None).cast({dtype})", Kind.COLUMN)


@rule("as_factor", "x")
def _forcats_factor(args: Arguments, scope: Scope) -> Value:
    return _made_by("in_order_seen", [_first(args, scope)])


@rule("fct_inorder", "f ordered")
def _in_order(args: Arguments, scope: Scope) -> Value:
    if call_name(args["f"]) in FACTORS or name_of(args["f"]) in scope.factors:
        scope.differs("fct_inorder() drops unused levels (Ported code).")
    return _made_by("in_order_seen", [f"as_text({_first(args, scope)})"])


@rule("fct_rev fct_infreq", "f ... ordered")
def _in_another_order(args: Arguments, scope: Scope) -> Value:
    if args.unnamed:
        raise Untranslatable(f"{args.function}() is not translated with weights")
    return _made_by(args.function, [_first(args, scope)])


@rule("relevel", "x ref")
@rule("fct_relevel", ".f ... after")
def _relevel(args: Arguments, scope: Scope) -> Value:
    values = _first(args, scope)
    first = [scope.value(node) for node in ([args["ref"]] if "ref" in args else args.unnamed)]
    if any(each.element != "text" for each in first):
        raise Untranslatable("levels must be given by name")
    codes = [each.code if each.kind is Kind.SCALAR else f"*{as_list(each)}" for each in first]
    return _made_by("relevel", [values], codes, _options(args, scope, "after"))


@rule("fct_reorder", ".f .x .fun ... .desc .na_rm")
def _reorder(args: Arguments, scope: Scope) -> Value:
    summary = name_of(args.get(".fun")) if ".fun" in args else "median"
    if summary not in _SUMMARIES or any(name != "na.rm" for name, _ in args.items):
        raise Untranslatable(f"fct_reorder() is translated only for {', '.join(_SUMMARIES)}")
    options = ["descending=True"] * bool(scope.literal(args.get(".desc"), False))
    options += [f"summary={summary!r}"] * (summary != "median")
    return _made_by(
        "fct_reorder", [_first(args, scope), series_code(scope.value(args[".x"]), scope)], options
    )


@rule("fct_lump", "f n prop ... other_level")
@rule("fct_lump_n", "f n ... other_level")
@rule("fct_lump_prop", "f prop ... other_level")
@rule("fct_lump_min", "f min ... other_level")
@rule("fct_lump_lowfreq", "f ... other_level")
def _lump(args: Arguments, scope: Scope) -> Value:
    if args.unnamed:
        raise Untranslatable(f"{args.function}() is not translated with weights")
    mark_across_rows(scope)
    return _made_by(
        "fct_lump", [_first(args, scope)], _options(args, scope, "n", "prop", "min", "other_level")
    )


@rule("fct_other", "f keep drop other_level")
def _other(args: Arguments, scope: Scope) -> Value:
    chosen = keywords({name: _whole_list(args[name], scope) for name in ("keep", "drop") if name in args})
    return _made_by("fct_other", [_first(args, scope)], chosen, _options(args, scope, "other_level"))


@rule("fct_recode", ".f ...")
@rule("fct_collapse", ".f ... other_level")
def _rename_levels(args: Arguments, scope: Scope) -> Value:
    renames: dict[str, str | None] = {}
    for new, node in args.items:
        old = scope.literal(node)
        if new is None or not all(
            isinstance(each, str) for each in (old if isinstance(old, list) else [old])
        ):
            raise Untranslatable(f'{args.function}() needs each change written as new = "old"')
        renames |= dict.fromkeys(old if isinstance(old, list) else [str(old)], None if new == "NULL" else new)
    values = _first(args, scope)
    if "other_level" in args:
        values = _made_by(
            "fct_other", [values, repr(list(renames))], _options(args, scope, "other_level")
        ).code
    return _made_by("fct_recode", [values, repr(renames)])


@rule("fct_na_value_to_level", "f level")
@rule("fct_explicit_na", "f na_level")
def _missing_as_level(args: Arguments, scope: Scope) -> Value:
    if args.function == "fct_na_value_to_level":
        if "level" not in args:
            raise Untranslatable("an Enum cannot have NA as a level. Give `level` a name")
        return _made_by("fct_na_to_level", [_first(args, scope), scope.code(args["level"])])
    scope.differs("fct_explicit_na() adds its level even if no value is missing (Ported code).")
    level = scope.code(args.get("na_level") or RConstant("(Missing)"))
    return _made_by("fct_na_to_level", [_first(args, scope), level])


@rule("recode recode_factor", ".x ... .default .missing .ordered")
def _recode(args: Arguments, scope: Scope) -> Value:
    if not args.items or not all(name for name, _ in args.items):
        raise Untranslatable(f"{args.function}() needs each change written as old = new")
    with scope.masked(None):
        changes = {str(name): scope.value(node) for name, node in args.items}
        options = {name[1:]: scope.code(args[name]) for name in (".default", ".missing") if name in args}
    if len(elements := {each.element for each in changes.values()} - {None}) != 1 or elements == {"logical"}:
        raise Untranslatable(
            f"{args.function}() is translated for new values that are all text or all numbers"
        )
    codes = {name: value.code for name, value in changes.items()}
    made = _made_by(
        "recode", [series_code(scope.value(args[".x"]), scope), mapping(codes)], keywords(options)
    )
    if args.function == "recode":
        return attrs.evolve(made, element=elements.pop())
    first = dict.fromkeys(code for code in [*codes.values(), *options.values()] if code != "None")
    scope.differs("recode_factor() has only the levels that occur (Ported code).")
    return _made_by("relevel", [made.code, f"*as_text([{commas(first)}])"])


@rule("cut", "x breaks labels include.lowest right dig.lab ordered_result")
def _cut(args: Arguments, scope: Scope) -> Value:
    value, breaks = vectorised(scope.value(args["x"])), unnamed(scope.value(args["breaks"]))
    if breaks.kind in (Kind.VECTOR, Kind.SERIES) and value.kind is Kind.COLUMN:
        values, kind = value.code, Kind.COLUMN
    else:
        mark_across_rows(scope)
        values, kind = series_code(value, scope), Kind.SERIES
    edges = series_code(breaks, scope) if breaks.kind is Kind.COLUMN else breaks.code
    gives_codes = "labels" in args and scope.value(args["labels"]).literal is False
    labels = "labels" in args and ("False" if gives_codes else _whole_list(args["labels"], scope))
    options = [f"labels={labels}"] * bool(labels) + _options(
        args, scope, "include.lowest", "right", "dig.lab"
    )
    return Value(f"cut({commas([values, edges], options)})", kind, "number" if gives_codes else None)


@rule("levels<-", "x value")
def _set_levels(args: Arguments, scope: Scope) -> Value:
    if call_name(args["value"]) == "list":
        raise Untranslatable("levels are set from a named list. Use fct_collapse()")
    return _made_by("with_levels", [_first(args, scope), as_list(scope.value(args["value"]))])


@rule("nlevels", "x")
def _count_levels(args: Arguments, scope: Scope) -> Value:
    return integers(f"len(levels({_first(args, scope)}) or [])")


@rule("levels", "x")
def _factor_levels(args: Arguments, scope: Scope) -> Value:
    return Value(f"levels({series_code(scope.value(args['x']), scope)})", Kind.VECTOR, "text")


@rule("as.numeric as.double as.integer", "x")
def _as_number(args: Arguments, scope: Scope) -> Value:
    value, is_whole = scope.value(args["x"]), args.function == "as.integer"
    may_be_duration = any(len(operands(node, "-")) == 2 for node in walk(args["x"]))
    if value.kind is Kind.SCALAR:
        if value.element is None and call_name(args["x"]) in ("[", "[["):
            raise Untranslatable("one value of a column is made a number, which for a factor is its code")
        note_scalar_arithmetic(value, scope)
        number = f"as_numeric({value.code})" if may_be_duration else value.code
        code = f"{'int' if is_whole else 'float'}({number})"
        return Value(code, Kind.SCALAR, "number", never_na=True, is_integer=is_whole)
    if value.element == "logical" or (value.element == "number" and not may_be_duration):
        value = numeric(value)
    else:
        value = vectorised(value)
        value = Value(f"as_numeric({value.code})", value.kind, "number")
    return attrs.evolve(value, code=value.code + ".cast(int)" * is_whole, is_integer=is_whole)


@rule("as.logical", "x")
def _as_logical(args: Arguments, scope: Scope) -> Value:
    value = vectorised(scope.value(args["x"]))
    return Value(f"to_logical({value.code})", value.kind, "logical")


@rule("as.character", "x")
def _as_character(args: Arguments, scope: Scope) -> Value:
    return as_character(scope.value(args["x"]), scope)


@rule("importance_weights frequency_weights", "x")
def _case_weight_column(args: Arguments, scope: Scope) -> Value:
    note_function(args.function, scope)
    return scope.value(args["x"])
