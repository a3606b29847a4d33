"""Matrices of numbers: making them, their parts and their names. They have no arithmetic but `%*%`."""

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.plain_vectors import unnamed
from tidyimb.port.r.tree import Argument, RCall, RConstant, RName, make_call
from tidyimb.port.rules.vectors.named import first_is, matrix
from tidyimb.port.runtime.vectors.matrices import Matrix
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, commas, frame, integers, keywords
from tidyimb.port.vectors import as_list, as_scalar

_IS_MATRIX = first_is(lambda value: value.detail is Matrix)
_PROPERTIES = {
    "nrow": integers("{}.values.shape[0]"),
    "ncol": integers("{}.values.shape[1]"),
    "length": integers("{}.values.size"),
    "dim": integers("list({}.values.shape)", Kind.VECTOR),
    "colnames": Value("{}.columns", Kind.VECTOR, "text"),
    "rownames": Value("{}.rows", Kind.VECTOR, "text"),
    "as.numeric": Value("{}.flat()", Kind.SERIES, "number"),
    "t": matrix("{}.transpose()"),
}


def as_matrix(value: Value) -> str:
    if value.detail is Matrix:
        return value.code
    if value.kind is Kind.FRAME:
        return f"Matrix.of_columns({value.code})"
    return f"Matrix.filled({_numbers(value)})"


def _numbers(value: Value) -> str:
    if value.detail is Matrix:
        return value.code
    if value.element == "text" or (value := unnamed(value)).kind not in (
        Kind.SCALAR,
        Kind.VECTOR,
        Kind.SERIES,
    ):
        raise Untranslatable("only a matrix of numbers is translated")
    return value.code


@rule("matrix", "data nrow ncol byrow")
def _matrix(args: Arguments, scope: Scope) -> Value:
    data = [_numbers(scope.value(args["data"]))] if "data" in args else []
    options = {name: as_scalar(scope.value(node)) for name, node in args.named.items() if name != "data"}
    return matrix(f"Matrix.filled({commas(data, keywords(options))})")


@rule("%*%", "x y")
def _product(args: Arguments, scope: Scope) -> Value:
    if (left := scope.value(args["x"])).detail is not Matrix:
        raise Untranslatable("`%*%` is translated with a matrix on its left")
    return matrix(f"({left.code} @ {as_matrix(scope.value(args['y']))})")


@rule(" ".join(_PROPERTIES), "x", when=_IS_MATRIX)
def _property(args: Arguments, scope: Scope) -> Value:
    template = _PROPERTIES[args.function]
    return template.with_code(template.code.format(scope.code(args["x"])))


@rule("rownames<-", "x value", when=_IS_MATRIX)
def _assign_row_names(args: Arguments, scope: Scope) -> Value:
    return matrix(f"{scope.code(args['x'])}.named(rows={as_list(scope.value(args['value']))})")


@rule(
    "as.data.frame as_tibble data.frame",
    "x rownames",
    when=lambda call, scope: (
        len(call.arguments) == 1 + any(each.name == "rownames" for each in call.arguments)
        and _IS_MATRIX(call, scope)
    ),
)
def _to_frame(args: Arguments, scope: Scope) -> Value:
    if args.function == "data.frame":
        scope.differs("data.frame() keeps a matrix's names as they are, and calls unnamed columns V1, V2.")
    return frame(
        f"{scope.code(args['x'])}.to_frame({scope.code(args['rownames']) if 'rownames' in args else ''})"
    )


@rule("kable", "x ...", when=_IS_MATRIX)
def _table(args: Arguments, scope: Scope) -> Value:
    labelled = RCall(RName("as_tibble"), (Argument(args["x"]), Argument(RConstant(" "), "rownames")))
    return scope.value(RCall(RName("kable"), (Argument(labelled), *args.dots)))


def part_of_matrix(owner: Value, indices: list[Value | None], drop: bool) -> Value:
    """As in R, one row or column is a vector."""
    if len(indices) != 2:
        raise Untranslatable("a matrix needs two indices")
    code = f"{owner.code}.at({commas(each.code if each else '...' for each in indices)})"
    singles = sum(is_one_place(each) for each in indices if each) if drop else 0
    if not singles:
        return matrix(code)
    return Value(
        f"{code}.flat()" + ".item()" * (singles == 2), (Kind.SERIES, Kind.SCALAR)[singles - 1], "number"
    )


def is_one_place(index: Value) -> bool:
    """Whether an index chooses exactly one item. A single number is taken to be positive unless it has a sign."""
    return index.kind is Kind.SCALAR and index.element != "logical" and not index.code.startswith("(-")


@rule("as.matrix t", "x")
def _converted(args: Arguments, scope: Scope) -> Value:
    if (value := scope.value(args["x"])).kind is Kind.FRAME:
        scope.differs(f"{args.function}() stops at a column of text, where R makes all the values text.")
    return matrix(as_matrix(value) + ".transpose()" * (args.function == "t"))


def _has_matrix(call: RCall, scope: Scope) -> bool:
    return any(_IS_MATRIX(make_call(call.name, node), scope) for node in call.operands)


@rule("cbind rbind", when=_has_matrix)
def bind_matrices(args: Arguments, scope: Scope) -> Value:
    parts = []
    for name, node in args.items:
        if (value := scope.value(node)).detail is Matrix:
            parts.append(value.code + ".transpose()" * (args.function == "rbind"))
        else:
            _numbers(value)
            label = name or (node.name if isinstance(node, RName) else "")
            parts.append(f"Matrix.of_columns({{{label!r}: {value.code}}})")
    return matrix(f"Matrix.side_by_side({commas(parts)})" + ".transpose()" * (args.function == "rbind"))


@rule("as.table", "x", when=_IS_MATRIX)
def _as_table(args: Arguments, scope: Scope) -> Value:
    if {"as.data.frame", "data.frame", "as_tibble"} & scope.mentioned:
        scope.differs("as.table() leaves a matrix, which as a frame is wide, where R's table is long.")
    return scope.value(args["x"])
