"""The parameter that a `tune()` gets when the user names none."""

import math
from collections.abc import Callable
from typing import Any

import attrs

from tidyimb.core.placeholders import Placeholder
from tidyimb.dials import model_parameters as models
from tidyimb.dials import step_parameters as steps
from tidyimb.dials.constructors import qualitative
from tidyimb.dials.parameter import Parameter

# Arguments whose function in dials has another name.
_KNOWN_AS: dict[str, Callable[[], Parameter]] = {
    "margin": models.svm_margin,
    "trim": steps.trim_amount,
    "deg_free": steps.spline_degree,
}
# What the values of a mapping are, if not weights.
_MAPPINGS = {
    "over_ratio": "Ratio",
    "under_ratio": "Ratio",
    "costs": "Cost",
    "thresholds": "Threshold",
    "level": "Level",
}


def default_parameter(placeholder: Placeholder) -> Parameter | None:
    if (of_engine := _of_engine(placeholder)) is not None:
        return of_engine
    name, search = placeholder.argument, placeholder.search
    if search is not None:
        ends = search.low, None if math.isinf(search.high) else search.high
        return Parameter(name, _label(placeholder), ends, search.whole, search.log_base)
    return qualitative(name, _label(placeholder), placeholder.choices) if placeholder.choices else None


def _label(placeholder: Placeholder) -> str:
    name, search = placeholder.argument, placeholder.search
    if len(placeholder.path) > 1:
        return f"{_MAPPINGS.get(placeholder.path[0], 'Weight')} of {name}"
    if name == "sample_size" and search is not None and not search.whole:
        return models.sample_prop().label
    function = _KNOWN_AS.get(name) or getattr(models, name, None) or getattr(steps, name, None)
    is_parameter = getattr(function, "__module__", "") in (models.__name__, steps.__name__)
    return function().label if function and is_parameter else name


def _of_engine(placeholder: Placeholder) -> Parameter | None:
    """The range that a model's engine gives to one of its own arguments, or to one of the model's."""
    model: Any = placeholder.owner
    if not hasattr(model, "_backend"):
        return None
    argument, *keys = placeholder.path[1:] if placeholder.path[0] == "engine_args" else placeholder.path
    found: Parameter | None = model._backend.parameters(model._all_arguments, model.mode).get(argument)
    return attrs.evolve(found, label=_label(placeholder)) if found is not None and keys else found
