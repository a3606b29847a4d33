"""Arguments of steps that hold several values: R's `options` lists, and vectors of numbers."""

from collections.abc import Iterable, Mapping
from typing import Any

import attrs

from tidyimb.core.checks import Number, check_keywords, check_type
from tidyimb.core.errors import ArgumentError

Options = Mapping[str, Any] | None


def read_options(options: Options, **defaults: Any) -> dict[str, Any]:
    """The defaults, with the given options in their place. Keys may keep R's dots, as in "scale."."""
    if options is None:
        return defaults
    check_type("options", options, Mapping, "a dict")
    given = {str(key).replace(".", "_").rstrip("_"): value for key, value in options.items()}
    try:
        check_keywords("`options`", given, defaults)
    except ArgumentError as error:
        raise ArgumentError(str(error)) from None  # so that the step is named too
    return defaults | given


def _sorted_numbers(values: Any, field: "attrs.Attribute[Any]") -> list[float] | None:
    if values is None:
        return None
    items = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    for item in items:
        Number().check(field.name, item)
    return sorted(map(float, items))


def _is_interval(_instance: object, field: "attrs.Attribute[Any]", ends: list[float] | None) -> None:
    if ends is None or len(ends) != 2 or ends[0] == ends[1]:
        raise ArgumentError(f"`{field.name}` must be two different numbers, not {ends}.")


def numbers_field() -> Any:
    """A field for None or some numbers, which it sorts."""
    return attrs.field(converter=attrs.Converter(_sorted_numbers, takes_field=True))


def interval_field(*, optional: bool = False) -> Any:
    """A field for the two ends of an interval, in either order."""
    return attrs.field(
        converter=attrs.Converter(_sorted_numbers, takes_field=True),
        validator=attrs.validators.optional(_is_interval) if optional else _is_interval,
    )
