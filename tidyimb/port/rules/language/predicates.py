"""Base R: the `is.*` tests."""

import attrs

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.plain_vectors import is_named, unnamed
from tidyimb.port.r.tree import name_of, operands
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, constant, frame
from tidyimb.port.vectors import as_list, elementwise, mark_across_rows, series_code

_TYPES = ("numeric", "character", "factor", "logical", "integer", "double")
_CONTAINERS = {
    "is.data.frame": (Kind.FRAME,),
    "is_tibble": (Kind.FRAME,),
    "is.list": (Kind.FRAME, Kind.LIST, Kind.DICT),
}


@rule("is.na", "x")
def _is_missing(args: Arguments, scope: Scope) -> Value:
    if (value := unnamed(scope.value(args["x"]))).kind is Kind.FRAME:
        return frame(f"{value.code}.select(pl.all().is_null())")
    return attrs.evolve(elementwise(value, lambda x: f"{x}.is_null()", "logical", scope), never_na=True)


@rule("anyNA", "x")
def _any_missing(args: Arguments, scope: Scope) -> Value:
    if (value := unnamed(scope.value(args["x"]))).kind is Kind.FRAME:
        return Value(f"any({value.code}.null_count().row(0))", Kind.SCALAR, "logical", never_na=True)
    mark_across_rows(scope)
    if value.kind is Kind.COLUMN:
        return Value(f"{value.code}.has_nulls()", Kind.COLUMN, "logical", never_na=True)
    return Value(f"{series_code(value, scope)}.has_nulls()", Kind.SCALAR, "logical", never_na=True)


@rule("is.finite is.infinite", "x")
def _is_finite(args: Arguments, scope: Scope) -> Value:
    step = f".cast(float).{args.function.replace('.', '_')}().fill_null(False)"
    answer = elementwise(unnamed(scope.value(args["x"])), lambda x: x + step, "logical", scope)
    return attrs.evolve(answer, never_na=True)


@rule(" ".join(f"is.{name}" for name in _TYPES), "x")
def _is_type(args: Arguments, scope: Scope) -> Value:
    if (value := unnamed(scope.value(args["x"]))).kind in (Kind.FRAME, Kind.LIST, Kind.DICT, Kind.OBJECT):
        return constant(False)
    if args.function in ("is.integer", "is.double"):
        scope.differs("a computed column of whole numbers can be an integer here, where R's is a double.")
    code = series_code(value, scope) if value.kind is Kind.COLUMN else value.code
    return Value(f"is_type({code}, {args.function[3:]!r})", Kind.SCALAR, "logical", never_na=True)


@rule(" ".join(_CONTAINERS), "x")
def _is_container(args: Arguments, scope: Scope) -> Value:
    if (value := scope.value(args["x"])).kind in (Kind.UNKNOWN, Kind.OBJECT, Kind.NULL) or is_named(value):
        raise Untranslatable(f"{args.function}() is not translated for {value.kind.value}")
    return constant(value.kind in _CONTAINERS[args.function])


@rule("is.null", "x")
def _is_null(args: Arguments, scope: Scope) -> Value:
    if len(sides := operands(args["x"], "$")) == 2:
        if (owner := scope.value(sides[0])).kind not in (Kind.DICT, Kind.FRAME):
            raise Untranslatable(f"is.null() is not translated for a part of {owner.kind.value}")
        name = name_of(sides[1])
        test = (
            f"{owner.code}.get({name!r}) is None"
            if owner.kind is Kind.DICT
            else f"{name!r} not in {owner.code}"
        )
        return Value(f"({test})", Kind.SCALAR, "logical", never_na=True)
    if (value := scope.value(args["x"])).kind is Kind.COLUMN:
        raise Untranslatable("is.null() is not translated for a column")
    if value.kind not in (Kind.NULL, Kind.UNKNOWN, Kind.FRAME, Kind.OBJECT) and not value.never_na:
        scope.differs("is.null() is also true of a single NA, and false of an empty c().")
    return Value(f"({value.code} is None)", Kind.SCALAR, "logical", never_na=True)


@rule("isTRUE isFALSE", "x")
def _is_true(args: Arguments, scope: Scope) -> Value:
    if (value := scope.value(args["x"])).element != "logical":
        raise Untranslatable(f"{args.function}() is translated for a value that is known to be logical")
    code = f"({as_list(value)} == [{args.function == 'isTRUE'}])"
    return Value(code, Kind.SCALAR, "logical", never_na=True)
