"""R's matching of arguments, and the registry of rules that use it."""

from collections.abc import Callable, Sequence

import attrs

from tidyimb.port.r.tree import Argument, Node, RCall
from tidyimb.port.scope import Scope
from tidyimb.port.values import Untranslatable, Value

DOTS = "..."


@attrs.frozen
class Arguments:
    """A call's arguments, by parameter."""

    function: str
    named: dict[str, Node]
    dots: list[Argument]

    def __getitem__(self, parameter: str) -> Node:
        if parameter not in self.named:
            raise Untranslatable(f"{self.function}() lacks `{parameter}`")
        return self.named[parameter]

    def __contains__(self, parameter: str) -> bool:
        return parameter in self.named

    def get(self, parameter: str) -> Node | None:
        return self.named.get(parameter)

    @property
    def items(self) -> list[tuple[str | None, Node]]:
        return [(each.name, each.value) for each in self.dots if each.value is not None]

    @property
    def unnamed(self) -> list[Node]:
        """The dots, where a name can only be an option that has no translation."""
        for name, _ in self.items:
            if name:
                raise unknown_argument(self.function, name)
        return [node for _, node in self.items]


def unknown_argument(function: str, name: str) -> Untranslatable:
    return Untranslatable(f"{function}() has no counterpart for `{name}`")


def match(function: str, arguments: Sequence[Argument], parameters: Sequence[str]) -> Arguments:
    """Exact names first, then unique prefixes, then positions. After the dots, only exact names match."""
    open_ = list(parameters[: parameters.index(DOTS)] if DOTS in parameters else parameters)
    args = [each for each in arguments if each.value is not None]
    named = {each.name: each.value for each in args if each.name and each.value and each.name in parameters}
    rest = [each for each in args if each.name not in named]
    if len(named) + len(rest) < len(args):
        raise Untranslatable(f"{function}() is given an argument twice")
    dots = []
    for each in sorted(rest, key=lambda each: each.name is None):
        fits = [name for name in open_ if name not in named and name.startswith(each.name or "")]
        if fits and each.value and (each.name is None or len(fits) == 1):
            named[fits[0]] = each.value
        elif DOTS in parameters:
            dots.append(id(each))
        elif each.name:
            raise unknown_argument(function, each.name)
        else:
            raise Untranslatable(f"{function}() has more arguments than can be translated")
    return Arguments(function, named, [each for each in rest if id(each) in dots])


Translation = Callable[[Arguments, Scope], Value]
Condition = Callable[[RCall, Scope], bool]
RULES: dict[str, Callable[[RCall, Scope], Value]] = {}
CONDITIONAL_RULES: dict[str, list[tuple[Condition, Callable[[RCall, Scope], Value]]]] = {}
STATEMENT_RULES: dict[str, Callable[[RCall, Scope], list[str]]] = {}  # these write whole lines


def rule(
    functions: str, parameters: str = DOTS, *, when: Condition | None = None, goes_first: bool = False
) -> Callable[[Translation], Translation]:
    """Register a translation of some R functions. A call with other than these parameters is refused.

    A rule with `when` is like an S3 method: it takes the calls that meet its condition, before any other rule.
    One that `goes_first` also comes before the other methods, as that of a subclass does.
    """

    def register(translation: Translation) -> Translation:
        def apply(call: RCall, scope: Scope) -> Value:
            return translation(match(call.name, call.arguments, parameters.split()), scope)

        for name in functions.split():
            if when:
                methods = CONDITIONAL_RULES.setdefault(name, [])
                methods.insert(0 if goes_first else len(methods), (when, apply))
            elif RULES.setdefault(name, apply) is not apply:
                raise ValueError(f"{name}() has two rules")
        return translation

    return register
