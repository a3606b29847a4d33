"""Values that R takes wherever it takes a vector: a named vector, which is a dict, and a frame's one column."""

import attrs

from tidyimb.port.values import Kind, Value

ONE_COLUMN = "one column"  # the detail of `df[, "x"]`, which is a vector unless the frame is a tibble


def is_named(value: Value) -> bool:
    return value.kind is Kind.DICT and isinstance(value.detail, Value) and value.detail.kind is Kind.SCALAR


def named_vector(code: str) -> Value:
    return Value(code, Kind.DICT, detail=Value("", Kind.SCALAR, "number"))


def unnamed(value: Value) -> Value:
    """The plain vector in a named one, or in a frame's one column. Anything else stays as it is."""
    if is_named(value):
        item: Value = value.detail
        return attrs.evolve(item, code=f"list({value.code}.values())", kind=Kind.VECTOR, detail=None)
    if value.kind is Kind.FRAME and value.detail == ONE_COLUMN:
        return Value(f"{value.code}.to_series()", Kind.SERIES)
    return value
