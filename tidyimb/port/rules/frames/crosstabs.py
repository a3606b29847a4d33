"""Tables of counts: base R's table() and janitor's tabyl()."""

from collections.abc import Callable

import attrs

from tidyimb.port.arguments import CONDITIONAL_RULES, Arguments, rule
from tidyimb.port.passed_code import check_repeatable
from tidyimb.port.plain_vectors import is_named, named_vector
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
from tidyimb.port.rules.vectors.named import matrix
from tidyimb.port.scope import Scope
from tidyimb.port.selection import names_of
from tidyimb.port.values import Kind, Untranslatable, Value, commas, constant, frame, keywords, mapping
from tidyimb.port.vectors import as_list, series_code


@attrs.frozen
class Table:
    """A frame that stands for a table or a matrix of R's. Its first column has the labels of its rows."""

    variables: tuple[str, ...] = ()  # what was counted, as R names it

    def value(self, code: str) -> Value:
        return Value(code, Kind.TABLE, detail=self)


MATRIX = Table()
_MAKERS = ("table", "xtabs", "prop.table", "proportions", "addmargins", "cor", "cov")


def has_labels(value: Value) -> bool:
    return value.kind is Kind.FRAME or is_named(value) or isinstance(value.detail, Table)


def each_number(whole: Value, apply: Callable[[Value], Value], scope: Scope) -> Value:
    """A frame, a table or a named vector with the same labels."""
    if not is_named(whole):
        column, cells = (
            scope.fresh_name("x", "col", "values"),
            "pl.all()" if whole.kind is Kind.FRAME else "~cs.first()",
        )
        code = apply(Value(column, Kind.COLUMN, "number")).code
        return whole.with_code(f"{whole.code}.pipe(across, {cells}, lambda {column}: {code})")
    key, item = scope.fresh_name("key", "label"), scope.fresh_name("item", "each")
    code = apply(whole.detail.with_code(item)).code
    return named_vector(f"{{{key}: {code} for {key}, {item} in {whole.code}.items()}}")


def _may_be_table(node: Node | None, scope: Scope) -> bool:
    if isinstance(node, RName):
        return isinstance(scope.variables.get(node.name, Value("")).detail, Table)
    if call_name(node) in _MAKERS:
        return True
    return any(_may_be_table(each, scope) for each in operands(node, "(", "round", "sort", "*", "/"))


def _is_of_table(call: RCall, scope: Scope) -> bool:
    first = call.operands[0] if call.operands else None
    return _may_be_table(first, scope) and isinstance(scope.value(first).detail, Table)


def _table(node: Node, scope: Scope) -> Value:
    if not isinstance((value := scope.value(node)).detail, Table):
        raise Untranslatable(f"{value.kind.value} is used as a table of counts")
    return value


@rule("table", "... useNA")
def _count_values(args: Arguments, scope: Scope) -> Value:
    values = [scope.value(node) for _, node in args.items]
    if not 1 <= len(values) <= 2:
        raise Untranslatable("table() is translated for one or two vectors")
    use_na = scope.literal(args.get("useNA"), "no")
    codes = [series_code(value, scope) for value in values] + [f"use_na={use_na!r}"] * (use_na != "no")
    names = (
        name or (node.name if isinstance(node, RName) else f"Var{i}")
        for i, (name, node) in enumerate(args.items, 1)
    )
    return Table(variables=tuple(names)).value(f"cross_table({commas(codes)})")


@rule("prop.table proportions", "x margin")
def _proportions(args: Arguments, scope: Scope) -> Value:
    margin = f", {scope.code(args['margin'])}" if "margin" in args else ""
    if not margin and not _may_be_table(args["x"], scope):
        check_repeatable(args["x"])
        return scope.value(make_call("/", args["x"], make_call("sum", args["x"])))
    table = _table(args["x"], scope)
    return table.with_code(f"{table.code}.pipe(proportions{margin})")


@rule("addmargins", "A")
def _add_margins(args: Arguments, scope: Scope) -> Value:
    table = _table(args["A"], scope)
    where = ["row", "col"][: len(table.detail.variables)]
    return table.with_code(f"{table.code}.pipe(adorn_totals, {where}, name='Sum')")


@rule("round", "x digits", when=_is_of_table)
def _round_table(args: Arguments, scope: Scope) -> Value:
    table = _table(args["x"], scope)
    return table.with_code(
        f"{table.code}.pipe(adorn_rounding, {scope.code(args['digits']) if 'digits' in args else 0})"
    )


@rule(
    "as.data.frame data.frame",
    "x",
    when=lambda call, scope: not call.arguments[1:] and _is_of_table(call, scope),
)
def _table_as_frame(args: Arguments, scope: Scope) -> Value:
    table = _table(args["x"], scope)
    if not (names := list(table.detail.variables)):
        return frame(f"{table.code}.drop(cs.first())")
    scope.note_column("Freq", "number")
    return frame(f"{table.code}.pipe(table_as_frame, {names})")


@rule("sort", "x decreasing", when=_is_of_table)
def _sort_table(args: Arguments, scope: Scope) -> Value:
    if len((table := _table(args["x"], scope)).detail.variables) != 1:
        raise Untranslatable("sort() is translated for a table of one variable")
    down = bool(scope.literal(args.get("decreasing")))
    return table.with_code(f"{table.code}.sort(pl.last(), descending={down}, maintain_order=True)")


@rule("diag", "x", when=_is_of_table)
def _diagonal(args: Arguments, scope: Scope) -> Value:
    if len((table := _table(args["x"], scope)).detail.variables) == 1:
        raise Untranslatable("diag() of one variable's counts makes a matrix")
    return Value(f"pl.Series({table.code}.drop(cs.first()).to_numpy().diagonal())", Kind.SERIES, "number")


def _is_cell(call: RCall, scope: Scope) -> bool:
    indices = [each.value for each in call.arguments[1:]]
    is_written = all(isinstance(each, RConstant) and constant(each.value).is_position for each in indices)
    if not (indices and is_written and _is_of_table(call, scope)):
        return False
    return len(indices) == (1 if _is_one_way(call.operands[0], scope) else 2)


def _is_one_way(node: Node, scope: Scope) -> bool:
    return len(_table(node, scope).detail.variables) == 1


@rule("[ [[", "x i j", when=_is_cell)
def _cell(args: Arguments, scope: Scope) -> Value:
    table = _table(args["x"], scope)
    row, column = scope.value(args["i"]).literal - 1, scope.literal(args.get("j"), 1)
    return Value(f"{table.code}[{row}, {column}]", Kind.SCALAR, "number")


def _is_named_part(call: RCall, scope: Scope) -> bool:
    indices = [each.value for each in call.arguments[1:]]
    is_named = all(each is None or (isinstance(each, RConstant) and name_of(each)) for each in indices)
    return len(indices) == 2 and indices[1] is not None and is_named and _is_of_table(call, scope)


def _named_part(call: RCall, scope: Scope) -> Value:
    """A column, or one cell."""
    row, column = (name_of(each.value) for each in call.arguments[1:])
    cells = f"dict({scope.code(call.operands[0])}.select(pl.first().cast(str).alias(''), {column!r}).rows())"
    return named_vector(cells) if row is None else Value(f"{cells}[{row!r}]", Kind.SCALAR, "number")


def _is_of_two_way(call: RCall, scope: Scope) -> bool:
    return _is_of_table(call, scope) and not _is_one_way(call.operands[0], scope)


def _other_part(call: RCall, scope: Scope) -> Value:
    """As of a matrix, in which one index counts down the columns."""
    cells = f"table_matrix({scope.code(call.operands[0])})"
    whole = matrix(cells) if call.arguments[2:] else Value(f"{cells}.flat()", Kind.SERIES, "number")
    with scope.standing_in(whole) as name:
        return scope.value(attrs.evolve(call, arguments=(Argument(name), *call.arguments[1:])))


CONDITIONAL_RULES.setdefault("[", []).extend([(_is_named_part, _named_part), (_is_of_two_way, _other_part)])


@rule("rowSums colSums", "x", when=_is_of_two_way)
def _margin(args: Arguments, scope: Scope) -> Value:
    turned = ".transpose()" * (args.function == "rowSums")
    return named_vector(f"table_matrix({scope.code(args['x'])}){turned}.to_frame().sum().row(0, named=True)")


@rule("names", "x", when=_is_of_table)
def _labels(args: Arguments, scope: Scope) -> Value:
    if len((table := _table(args["x"], scope)).detail.variables) != 1:
        raise Untranslatable("names() is translated for a table of one variable")
    return Value(f"as_text({table.code}.to_series())", Kind.SERIES, "text")


@rule("tabyl", "dat var1 var2 show_na show_missing_levels")
def _tabyl(args: Arguments, scope: Scope) -> Value:
    if nodes := [args[name] for name in ("var1", "var2") if name in args]:
        code, names = scope.data(args["dat"]).code, names_of(nodes, scope)
    else:
        names = [deparse(args["dat"]) if name_of(args["dat"]) or operands(args["dat"], "$") else "."]
        code = f"pl.DataFrame({mapping({names[0]: series_code(scope.value(args['dat']), scope)})})"
    options = {name: scope.code(node) for name, node in args.named.items() if name.startswith("show")}
    scope.columns.update(["n", "percent"] * (len(names) == 1))
    return frame(f"{code}.pipe(tabyl, {commas(map(repr, names), keywords(options))})")


@rule("adorn_totals", "dat where fill na.rm name")
@rule("adorn_percentages", "dat denominator")
@rule("adorn_pct_formatting", "dat digits rounding affix_sign")
@rule("adorn_rounding", "dat digits rounding")
def _adorn(args: Arguments, scope: Scope) -> Value:
    if scope.literal(args.get("rounding"), "half to even") != "half to even" or "na.rm" in args:
        raise Untranslatable(f"{args.function}() is translated only with its usual rounding and `na.rm`")
    options = {name: scope.code(node) for name, node in args.named.items() if name not in ("dat", "rounding")}
    if "where" in args:
        options["where"] = as_list(scope.value(args["where"]))
    return frame(f"{scope.data(args['dat']).code}.pipe({commas([args.function], keywords(options))})")


@rule("adorn_ns", "dat position")
def _adorn_counts(args: Arguments, scope: Scope) -> Value:
    """R keeps the counts in an attribute. Here they are computed again, from the start of the same pipe."""
    node = args["dat"]
    while inner := operands(node, "adorn_pct_formatting", "adorn_rounding"):
        node = inner[0]
    if not (inner := operands(node, "adorn_percentages")):
        raise Untranslatable(
            "adorn_ns() is translated in the same pipe as adorn_percentages(), after any totals"
        )
    if scope.may_use_rng(counts := scope.data(inner[0])):
        raise Untranslatable("adorn_ns() would run a function twice. Assign the counts first")
    position = [f"position={scope.code(args['position'])}"] if "position" in args else []
    return frame(f"{scope.data(args['dat']).code}.pipe(adorn_ns, {commas([counts.code], position)})")


@rule("adorn_title", "dat ...")
def _adorn_title(args: Arguments, scope: Scope) -> Value:
    scope.shows_less("adorn_title() adds no title.")
    return scope.data(args["dat"])
