"""`tune()` placeholders, and the one walk that finds and fills them in any spec."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import attrs

from tidyimb.core.errors import ArgumentError
from tidyimb.core.text import listing

Spec = TypeVar("Spec")


@attrs.frozen(repr=False)
class Tune:
    id: str = ""

    def __repr__(self) -> str:
        return f"tune({self.id!r})" if self.id else "tune()"


def tune(id: str = "") -> Any:
    """Mark an argument whose value is to be chosen later.

    `id` names the parameter, and defaults to the argument's name. A spec cannot be fitted until
    `finalize_workflow` has given every placeholder a value.
    """
    return Tune(id)


@attrs.frozen
class SearchRange:
    """Where to look for a good value of an argument. With `log10`, the ends are exponents."""

    low: float
    high: float
    whole: bool = False
    log10: bool = False


def searched(low: float, high: float, *, whole: bool = False, log10: bool = False) -> dict[str, SearchRange]:
    """The attrs metadata that gives a field its default search range."""
    return {"search": SearchRange(low, high, whole, log10)}


@attrs.frozen
class Placeholder:
    id: str
    argument: str
    search: SearchRange | None


def find_placeholders(spec: object) -> list[Placeholder]:
    found: list[Placeholder] = []

    def note(placeholder: Placeholder, value: Tune) -> Tune:
        found.append(placeholder)
        return value

    _rewrite(spec, note)
    return found


def fill_placeholders(spec: Spec, values: Mapping[str, object]) -> Spec:
    """A copy of `spec` in which the placeholders named in `values` have those values."""
    filled: Spec = _rewrite(spec, lambda placeholder, value: values.get(placeholder.id, value))
    return filled


def refuse_placeholders(spec: object) -> None:
    if found := find_placeholders(spec):
        raise ArgumentError(
            f"Cannot fit while these arguments are tune(): {listing(p.id for p in found)}. "
            "Give them values, for example with finalize_workflow()."
        )


def _rewrite(
    node: Any,
    replace: Callable[[Placeholder, Tune], object],
    argument: str = "",
    search: SearchRange | None = None,
) -> Any:
    """Rebuild only the branches in which a placeholder changed."""
    if isinstance(node, Tune):
        return replace(Placeholder(node.id or argument, argument, search), node)
    if isinstance(node, tuple | list):
        items = [_rewrite(item, replace, argument, search) for item in node]
        return node if all(new is old for new, old in zip(items, node, strict=True)) else type(node)(items)
    if isinstance(node, dict):
        entries = {key: _rewrite(value, replace, str(key)) for key, value in node.items()}
        return node if all(entries[key] is value for key, value in node.items()) else entries
    if attrs.has(type(node)):
        changes = {}
        for field in attrs.fields(type(node)):
            old = getattr(node, field.name)
            new = _rewrite(old, replace, field.name, field.metadata.get("search"))
            if new is not old:
                changes[field.alias] = new
        return attrs.evolve(node, **changes) if changes else node
    return node
