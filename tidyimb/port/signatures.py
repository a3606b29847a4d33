"""What tidyimb's own signatures say about a tidymodels function, so that a new one needs no table here."""

import inspect
import re
from collections.abc import Callable
from typing import Any

import attrs

import tidyimb as ti
from tidyimb.port.values import Kind, Value

_OWNERS = (
    *("Recipe", "FittedRecipe", "Workflow", "WorkflowFit", "ModelSpec", "ModelFit", "Tailor", "FittedTailor"),
    *("TuneResults", "LastFit", "RaceResults", "WorkflowSet", "ConfusionMatrix", "ParameterSet"),
    *("DataStack", "ModelStack", "StackFit"),
)
_NOT_TIDYMODELS = {
    "load",
    "save",
    "apply",
    "call",
    "explain",  # in R, DALEX's or dplyr's, which take other things
    "partial_dependence",
    "filter",
    "get",
    "history",
    "start",
    "train",
    "values",
    "factor",
}
_RETURNS = {"DataFrame": Kind.FRAME, "ggplot": Kind.PLOT, "float": Kind.SCALAR, "None": Kind.NOTHING}


@attrs.frozen
class Signature:
    parameters: dict[str, inspect.Parameter]
    returns: str

    @classmethod
    def of(cls, function: Callable[..., Any], is_method: bool = False) -> "Signature":
        signature = inspect.signature(function)
        parameters = list(signature.parameters.items())[is_method:]
        return cls(dict(parameters), str(signature.return_annotation))

    def of_kind(self, *kinds: object) -> list[str]:
        return [name for name, parameter in self.parameters.items() if parameter.kind in kinds]

    @property
    def is_verb(self) -> bool:
        """Whether the function passes its first argument on to the method of the same name."""
        return bool(self.of_kind(inspect.Parameter.POSITIONAL_ONLY))

    def annotation(self, name: str) -> str:
        return str(self.parameters[name].annotation) if name in self.parameters else ""

    @property
    def result_name(self) -> str:
        return str(re.findall(r"\w+", re.split(r"[|\[]", self.returns)[0])[-1])

    def result(self, code: str, receiver: Value) -> Value:
        name = self.result_name
        if name in ("Self", "Finalized"):
            return receiver.with_code(code)
        if name in ("Metric", "MetricSet"):
            return Value(code, Kind.METRIC)
        if name in _RETURNS:
            return Value(code, _RETURNS[name])
        if name in ti.__all__ and isinstance(owner := getattr(ti, name), type):
            return Value(code, Kind.OBJECT, detail=owner, model=receiver.model)
        return Value(code, Kind.UNKNOWN if name == "Any" or len(name) == 1 else Kind.OBJECT)


def function_named(name: str) -> Callable[..., Any] | None:
    found = getattr(ti, name) if name in ti.__all__ and name not in _NOT_TIDYMODELS else None
    return found if callable(found) and not isinstance(found, type) else None


def owners_of(name: str) -> list[type]:
    """The classes that have this verb as a method."""
    if name in _NOT_TIDYMODELS or name.startswith("_"):
        return []
    return [getattr(ti, owner) for owner in _OWNERS if callable(getattr(getattr(ti, owner), name, None))]
