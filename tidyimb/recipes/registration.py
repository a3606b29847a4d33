"""Give `Recipe` a method for a step that is defined outside tidyimb."""

from inspect import Parameter, Signature, signature
from typing import Any, TypeVar

import attrs

from tidyimb.core.checks import check_keywords, public
from tidyimb.core.errors import ArgumentError, warn
from tidyimb.recipes.recipe import Recipe
from tidyimb.recipes.step import Step
from tidyimb.selectors import (
    Columns,
    all_nominal_predictors,
    all_numeric_predictors,
    all_predictors,
    as_selector,
)

StepClass = TypeVar("StepClass", bound=type[Step])

_BUILT_IN = frozenset(dir(Recipe))
_DEFAULT_COLUMNS: dict[object, Any] = {
    ("numeric",): all_numeric_predictors,
    ("nominal",): all_nominal_predictors,
}


@public
def register_step(cls: StepClass) -> StepClass:
    """Make a step of your own a method of every recipe: the class `Cap` becomes `recipe.step_cap(...)`.

    The method takes columns by position and the class's fields by keyword. Without columns it takes the default
    of the class's `columns` field, if any. Otherwise it takes the numeric or nominal predictors if the step
    `accepts` only those, or else all predictors. To save fits, also use :func:`saved_as`. See :doc:`/own-steps`.

    Args:
        cls: A subclass of :class:`Step`. It replaces any class registered under the same name, but never a
            built-in step: that gives a warning, and leaves your step to `add_step`.

    Returns:
        The class, so that this can be a decorator. It goes above `@attrs.frozen`.

    >>> import attrs
    >>> @ti.register_step
    ... @attrs.frozen(kw_only=True)
    ... class Cap(ti.Step):
    ...     accepts = ("numeric",)
    ...     quantile: float = 0.95
    >>> ti.recipe("y ~ .").step_cap(quantile=0.9)
    Recipe: y ~ .
      1. step_cap(all_numeric_predictors(), quantile=0.9)
    """
    if not (isinstance(cls, type) and issubclass(cls, Step)):
        raise ArgumentError(f"`cls` must be a subclass of Step, not {cls!r}.")
    name = object.__new__(cls).title  # its constructor may need arguments
    if name in _BUILT_IN:
        warn(f"{name}() is built in, and stays so. Rename {cls.__name__}, or pass it to add_step().")
        return cls

    def method(self: Recipe, *columns: Columns, **arguments: Any) -> Recipe:
        check_keywords(
            f"{name}()", arguments, [field.alias for field in attrs.fields(cls) if field.name != "columns"]
        )
        if columns or attrs.fields(cls).columns.default is attrs.NOTHING:
            arguments["columns"] = as_selector(columns or _DEFAULT_COLUMNS.get(cls.accepts, all_predictors)())
        return self.add_step(cls(**arguments))

    method.__name__, method.__qualname__, method.__doc__ = name, f"Recipe.{name}", cls.__doc__
    method.__signature__ = _with_fields(signature(method), cls)  # type: ignore[attr-defined]
    setattr(Recipe, name, public(method))
    return cls


def _with_fields(method: Signature, cls: type[Step]) -> Signature:
    """With the step's own arguments, and then those of every step, in place of `**arguments`."""
    fields = [each for each in signature(cls).parameters.values() if each.name != "columns"]
    fields.sort(key=lambda each: each.name in attrs.fields_dict(Step))
    *positional, _arguments = method.parameters.values()
    return method.replace(
        parameters=[*positional, *(each.replace(kind=Parameter.KEYWORD_ONLY) for each in fields)]
    )
