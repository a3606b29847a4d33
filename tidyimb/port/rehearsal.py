"""Making specifications while porting, from the arguments that are spelt out, so that tidyimb checks them now.

Nothing of the script is run: only tidyimb's own constructors are called, on literals, and no data is read.
"""

import ast
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from inspect import Parameter
from types import NoneType, UnionType
from typing import Any, Literal, Self, Union, get_args, get_origin

import attrs

import tidyimb as ti
from tidyimb.core.checks import OneOf, check_keywords
from tidyimb.core.errors import without_warnings
from tidyimb.core.placeholders import Tune
from tidyimb.core.random import own_stream
from tidyimb.port.scope import Scope
from tidyimb.port.signatures import Signature, function_named, owners_of
from tidyimb.port.values import Untranslatable, Value

COMPUTED = Tune("computed")  # stands for an argument that is not spelt out, since every validator accepts it
_SPEC_VERBS = ("set_engine", "set_mode", "set_args", "update")
_CONSTRUCTED = ("ModelSpec", "Parameter", "Control")
_LINEAR_ONLY = ("penalty", "mixture", "regularization_method")


class KnownModel(str):
    """The name of a model, for `Value.model`, with as much of its specification as the script spells out."""

    spec: ti.ModelSpec

    @classmethod
    def of(cls, spec: ti.ModelSpec) -> Self:
        name = cls(spec.name)
        name.spec = spec
        return name


def spec_of(value: Value) -> ti.ModelSpec | None:
    return value.model.spec if isinstance(value.model, KnownModel) else None


def literal_of(code: str) -> Any:
    """The value that the code spells out, or a placeholder."""
    try:
        return ast.literal_eval(code)
    except (ValueError, TypeError, SyntaxError):
        return ti.tune() if re.fullmatch(r"ti\.tune\([^()]*\)", code) else COMPUTED


def rehearsed(name: str, codes: Mapping[str, str], signature: Signature, result: Value) -> Value:
    """The result of a call with these arguments by name, with what is now known of its model."""
    values = {key: literal_of(code) for key, code in codes.items()}
    spelt = {key: value for key, value in values.items() if not isinstance(value, Tune)}
    computed = values.keys() - spelt.keys()
    seedless = {key: value for key, value in values.items() if key != "seed"}
    function, spec = function_named(name), spec_of(result)
    with _as_untranslatable(f"{name}()"):
        for key, value in spelt.items():
            if key in signature.parameters and (choices := _choices(signature.parameters[key].annotation)):
                OneOf(*choices).check(key, value)
        if name in _SPEC_VERBS and result.detail is ti.ModelSpec and spec:
            if {"engine", "mode", "parameters"} & computed:
                return attrs.evolve(result, model=str(result.model))
            return attrs.evolve(result, model=KnownModel.of(getattr(spec, name)(**seedless)))
        if function and signature.result_name in _CONSTRUCTED and not owners_of(name):
            if signature.result_name != "ModelSpec":
                _attempt(function, signature, spelt, is_whole=not computed)
            elif not ({"engine", "mode"} | set(_required(signature))) & computed:
                return attrs.evolve(result, model=KnownModel.of(function(**seedless)))
        elif name.startswith(("step_", "check_")) and "columns" in signature.parameters:
            step = getattr(ti.recipe("y ~ ."), name)
            _attempt(lambda **given: step("x", **given), signature, spelt, is_whole=not computed)
        elif name == "step_interact":
            _attempt(ti.recipe("y ~ .").step_interact, signature, spelt, is_whole=not computed)
        elif name.startswith("adjust_"):
            _attempt(getattr(ti.tailor(), name), signature, spelt, is_whole=not computed)
        elif isinstance(function, ti.Metric):
            check_keywords(
                name, [key for key in codes if key not in signature.parameters], list(function.options)
            )
    return result


def ready_to_fit(value: Value, scope: Scope) -> Value:
    """A model where it is used, when its engine is settled. Arguments that R's engine would ignore are cleared."""
    if value.detail is not ti.ModelSpec or (spec := spec_of(value)) is None:
        return value
    is_plain = spec.engine in ("glm", "lm", "MASS")
    ignored = [name for name in _LINEAR_ONLY if is_plain and spec._arguments.get(name)]
    ignored += ["mixture"] if spec.engine == "nnet" and spec._arguments.get("mixture") else []
    if (
        spec.name == "boost_tree"
        and spec._arguments.get("stop_iter")
        and not spec.engine_args.get("validation")
    ):
        if isinstance(stop_iter := spec._arguments["stop_iter"], Tune) and stop_iter != COMPUTED:
            raise Untranslatable("`stop_iter` is tuned without `validation` rows for it to watch")
        scope.differs(
            "without `validation`, all trees are grown. R stops if its training loss stalls (Models)."
        )
        ignored.append("stop_iter")
    if (spec.name, spec.engine) == ("multinom_reg", "nnet"):
        scope.differs("R's nnet can stop short of the best fit, and then agrees to only two or three digits.")
    spec = spec.set_args(**dict.fromkeys(ignored))
    unsettled = [name for name, each in spec._all_arguments.items() if isinstance(each, Tune)]
    try:
        spec._backend.check(spec._all_arguments | dict.fromkeys(unsettled))
    except ti.TidyimbError as error:
        if not any(name in str(error) for name in unsettled):
            raise Untranslatable(f"{spec.name}(): {error}") from None
    prior = spec.engine_args.get("prior")
    if isinstance(prior, list) and len(set(map(str, prior))) > 1:
        raise Untranslatable("`prior` follows the order of the levels. In tidyimb, give it by class")
    code = (
        f"{value.code}.set_args({', '.join(f'{name}=None' for name in ignored)})" if ignored else value.code
    )
    return attrs.evolve(value, code=code, model=KnownModel.of(spec))


def _attempt(
    function: Callable[..., Any], signature: Signature, spelt: dict[str, Any], is_whole: bool
) -> None:
    """With some arguments left out, only an error about one of the others counts."""
    if set(_required(signature)) <= spelt.keys():
        try:
            function(**spelt)
        except ti.TidyimbError as error:
            if is_whole or any(f"`{name}`" in str(error) for name in spelt):
                raise


def _required(signature: Signature) -> list[str]:
    names = signature.of_kind(Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
    return [name for name in names if signature.parameters[name].default is Parameter.empty]


def _choices(annotation: Any) -> list[Any]:
    """The values of a type that lists them all. Otherwise none."""
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    if get_origin(annotation) not in (Union, UnionType):
        return []
    parts = [[None] if each is NoneType else _choices(each) for each in get_args(annotation)]
    return [choice for part in parts for choice in part] if all(parts) else []


@contextmanager
def _as_untranslatable(call: str) -> Iterator[None]:
    """Steps draw their ids, which must not move the stream of whoever is porting."""
    try:
        with own_stream(1), without_warnings():
            yield
    except (ti.TidyimbError, TypeError) as error:
        raise Untranslatable(str(error) if call in str(error) else f"{call}: {error}") from None
