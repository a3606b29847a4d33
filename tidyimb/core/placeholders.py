"""`tune()` placeholders, and finding and filling them in any spec."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypeVar

import attrs

from tidyimb.core.errors import ArgumentError
from tidyimb.core.text import format_list, suggestion

Spec = TypeVar("Spec")


@attrs.frozen(repr=False)
class Tune:
    id: str = ""

    def __repr__(self) -> str:
        return f"tune({self.id!r})" if self.id else "tune()"


def tune(id: str = "") -> Any:
    """Mark an argument whose value `tune_grid` or `tune_bayes` is to choose.

    It can stand for an argument of a model, a step or a tailor. A specification cannot be fitted until
    :func:`finalize_workflow` has given every placeholder a value.

    Args:
        id: The name of the parameter in grids and results. By default it is the argument's name, so give one when two
            arguments share a name.

    >>> rec = ti.recipe("y ~ .").step_smote(neighbors=ti.tune("smote_neighbors"))
    >>> list(ti.workflow(rec, ti.nearest_neighbor(neighbors=ti.tune())).extract_parameter_set_dials())
    ['neighbors', 'smote_neighbors']
    """
    return Tune(id)


@attrs.frozen
class SearchRange:
    """Where to look for a good value of an argument.

    With `log_base`, the ends are exponents. An infinite `high` stands for the number of predictors.
    """

    low: float
    high: float
    whole: bool = False
    log_base: float | None = None


def searched(
    low: float, high: float, *, whole: bool = False, log10: bool = False, log2: bool = False
) -> dict[str, SearchRange]:
    """The attrs metadata that gives a field, such as an argument of your own step, its range for `tune()`.

    Args:
        low: The lower end.
        high: The upper end. Infinity stands for the number of predictors.
        whole: Whether to try only whole numbers.
        log10: Whether the ends are powers of 10, and the search is on that scale.
        log2: The same, for powers of 2.

    >>> import attrs
    >>> @attrs.frozen(kw_only=True)
    ... class Cap(ti.Step):
    ...     quantile: float = attrs.field(default=0.95, metadata=ti.searched(0.8, 1))
    """
    return {"search": SearchRange(low, high, whole, 10 if log10 else 2 if log2 else None)}


@attrs.frozen
class Placeholder:
    """A `tune()`, and what its place in a spec says about it."""

    id: str = ""
    argument: str = ""
    search: SearchRange | None = None
    choices: tuple[Any, ...] = ()  # of an argument that accepts only a few values
    is_named: bool = False  # whether the user chose the id
    owner: object = attrs.field(default=None, eq=False, repr=False)  # the step or model that holds it
    path: tuple[str, ...] = ()  # the owner's field, then any keys within it


def find_placeholders(spec: object) -> list[Placeholder]:
    found: list[Placeholder] = []

    def record(placeholder: Placeholder, value: Tune) -> Tune:
        found.append(placeholder)
        return value

    _rewrite(spec, record)
    return found


def fill_placeholders(spec: Spec, values: Mapping[str, object]) -> Spec:
    """A copy of `spec` in which the placeholders named in `values` have those values."""
    result: Spec = _rewrite(spec, lambda placeholder, value: values.get(placeholder.id, value))
    return result


def fill_checked(spec: Spec, values: Mapping[str, object]) -> Spec:
    """`fill_placeholders` for a user's values. One that matches no placeholder is an error."""
    ids = [placeholder.id for placeholder in find_placeholders(spec)]
    for name in (name for name in values if name not in ids):
        raise ArgumentError(f"No argument is marked tune() under the name {name!r}. {suggestion(name, ids)}")
    return fill_placeholders(spec, values)


def refuse_placeholders(spec: object) -> None:
    if found := find_placeholders(spec):
        raise ArgumentError(
            f"Cannot fit while these arguments are tune(): {format_list(p.id for p in found)}. "
            "Search with tune_grid(), or give them values with finalize_workflow()."
        )


_Place = tuple[object, Any, tuple[str, ...]]  # an owner, its field, and any keys within that


def _rewrite(
    node: Any, replace: Callable[[Placeholder, Tune], object], place: _Place = (None, None, ())
) -> Any:
    """Rebuild only the branches in which a placeholder changed."""
    if isinstance(node, Tune):
        return replace(_placeholder(node, *place), node)
    if isinstance(node, tuple | list):
        items = [_rewrite(item, replace, place) for item in node]
        return node if all(new is old for new, old in zip(items, node, strict=True)) else type(node)(items)
    if isinstance(node, dict):
        entries = {
            key: _rewrite(value, replace, (place[0], place[1], (*place[2], str(key))))
            for key, value in node.items()
        }
        return node if all(new is node[key] for key, new in entries.items()) else node | entries
    changes = {}
    for field in _fields(node.__class__):
        old = getattr(node, field.name)
        if (new := _rewrite(old, replace, (node, field, ()))) is not old:
            changes[field.alias] = new
    return attrs.evolve(node, **changes) if changes else node


@cache
def _fields(kind: type) -> list[Any]:
    """R lists a model's own arguments before its engine's."""
    return (
        sorted(attrs.fields(kind), key=lambda field: field.name == "engine_args") if attrs.has(kind) else []
    )


def _placeholder(value: Tune, owner: object, field: Any, keys: tuple[str, ...]) -> Placeholder:
    path = keys if field is None else (field.name, *keys)
    argument = path[-1] if path else ""
    choices = tuple(c for c in getattr(field and field.validator, "choices", ()) if c is not None)
    search = field and field.metadata.get("search")
    return Placeholder(value.id or argument, argument, search, choices, bool(value.id), owner, path)
