"""List columns, which are Polars columns of Python objects. They are followed by name."""

from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Value

VECTOR_KINDS = (Kind.SCALAR, Kind.VECTOR, Kind.SERIES)


def note_list_column(name: str, item: Value | None, scope: Scope) -> None:
    scope.note_column(name, None)
    scope.list_items[name] = item or Value("")


def item_of(name: str | None, scope: Scope) -> Value | None:
    """None unless the latest column of this name is a list."""
    return scope.list_items.get(name or "")


def column_value(code: str, name: str | None, scope: Scope) -> Value:
    """A column taken from a frame: a Series, or a list."""
    item = item_of(name, scope)
    return Value(f"{code}.to_list()", Kind.LIST, detail=item) if item else Value(code, Kind.SERIES)
