"""Argument checks, with messages that quote the bad value."""

import functools
import inspect
import math
from collections.abc import Callable, Collection, Mapping
from numbers import Real
from typing import Any, TypeVar, cast

import attrs

from tidyimb.core.errors import ArgumentError, user_frame
from tidyimb.core.placeholders import Tune
from tidyimb.core.text import suggestion

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)


@attrs.frozen
class Number:
    """The numbers that an argument accepts. Also serves as an attrs validator, which lets `tune()` pass."""

    at_least: float = -math.inf
    at_most: float = math.inf
    above: float = -math.inf
    below: float = math.inf
    whole: bool = False
    optional: bool = False

    def check(self, name: str, value: Any) -> None:
        if value is None and self.optional:
            return
        is_number = isinstance(value, Real) and not isinstance(value, bool)
        in_range = is_number and self.at_least <= value <= self.at_most and self.above < value < self.below
        if not in_range or (self.whole and value != int(value)):
            raise ArgumentError(f"`{name}` must be {self}, not {value!r}.")

    def __call__(self, _instance: object, attribute: Any, value: Any) -> None:
        if not isinstance(value, Tune):
            self.check(attribute.name, value)

    def __str__(self) -> str:
        bounds = {
            "at least": self.at_least,
            "above": self.above,
            "at most": self.at_most,
            "below": self.below,
        }
        limits = " and ".join(f"{word} {bound:,}" for word, bound in bounds.items() if math.isfinite(bound))
        kind = "a whole number" if self.whole else "a number"
        return f"{kind} that is {limits}" if limits else kind


POSITIVE = Number(above=0)
COUNT = Number(at_least=1, whole=True)
PROPORTION = Number(at_least=0, at_most=1)
OPEN_PROPORTION = Number(above=0, below=1)


def check_each(allowed: Number) -> Callable[[object, Any, Any], None]:
    """A validator for one number, or for a mapping from classes to numbers."""

    def check(_instance: object, attribute: Any, given: Any) -> None:
        for value in given.values() if isinstance(given, Mapping) else [given]:
            if not isinstance(value, Tune):
                allowed.check(attribute.name, value)

    return check


class OneOf:
    """The few values that an argument accepts. Also serves as an attrs validator."""

    def __init__(self, *choices: object) -> None:
        self.choices = choices

    def check(self, name: str, value: object) -> None:
        if value not in self.choices:
            hint = suggestion(value, map(str, self.choices))
            raise ArgumentError(f"`{name}` cannot be {value!r}. {hint}")

    def __call__(self, _instance: object, attribute: Any, value: Any) -> None:
        if not isinstance(value, Tune):
            self.check(attribute.name, value)


FLAG = OneOf(True, False)


def check_type(name: str, value: object, kind: type | tuple[type, ...], wanted: str) -> None:
    if not isinstance(value, kind):
        found = f"the function {value.__name__}, not yet called" if inspect.isfunction(value) else None
        raise ArgumentError(f"`{name}` must be {wanted}, not {found or type(value).__name__}.")


def check_keywords(owner: str, given: Collection[str], accepted: Collection[str]) -> None:
    for name in given:
        if name not in accepted:
            error = ArgumentError(f"{owner} has no argument {name!r}. {suggestion(name, accepted)}")
            error.has_context = True
            raise error from None


def public(function: Function) -> Function:
    """Mark a function that users call: argument errors name it, and misspelt keywords get a suggestion."""

    @functools.wraps(function)
    def checked(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except ArgumentError as error:
            is_called_by_user = user_frame()[1] == 2
            if is_called_by_user and not error.has_context and not function.__name__.startswith("_"):
                error.add_context(f"{function.__name__}()")
            raise
        except TypeError:
            _check_call(function, args, kwargs)
            raise

    return cast(Function, checked)


def _check_call(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    signature, title = inspect.signature(function), f"{function.__name__}()"
    parameters = [p for p in signature.parameters.values() if p.name != "self"]
    named = [p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    if all(parameter.kind is not parameter.VAR_KEYWORD for parameter in parameters):
        check_keywords(title, kwargs, named)
    try:
        signature.bind(*args, **kwargs)
    except TypeError as error:
        raise ArgumentError(f"{title}: {error}. It takes {', '.join(named)}.") from None


def public_methods(cls: Class) -> Class:
    """Apply `public` to each method without a leading underscore."""
    for name, member in list(vars(cls).items()):
        if inspect.isfunction(member) and (name == "__call__" or not name.startswith("_")):
            setattr(cls, name, public(member))
    return cls
