"""Messages that say why something cannot be saved, and what to do instead."""

import tidyimb as ti
from tidyimb.core.errors import ArgumentError, NotFittedError
from tidyimb.core.saved import is_built_in
from tidyimb.models.predictor import Predictor
from tidyimb.persist.errors import Unsavable

_PICKLE = "Or keep the fit with pickle, which is safe only for your own files and the same library versions."


def refuse(value: object) -> Unsavable:
    name = type(value).__name__
    if isinstance(value, ti.ModelSpec) and value.name == "sklearn_model":
        reason = (
            "sklearn_model() cannot be saved, because scikit-learn's estimators have no safe format that outlasts an "
            "upgrade. Use a built-in model, such as rand_forest() or boost_tree()."
        )
    elif isinstance(value, ti.FittedStep) and is_built_in(
        type(value)
    ):  # only step_sklearn's has no saved name
        reason = (
            "scikit-learn's transformers have no safe format that outlasts an upgrade. Use a built-in step, or "
            "transform the columns before the recipe."
        )
    elif isinstance(value, ti.FittedStep | ti.ModelSpec | ti.Engine | ti.EngineFit | Predictor):
        reason = f'{name} is a class of your own. Mark it with @ti.saved_as("owner:name").'
    else:
        reason = f"A saved file has no place for a {name}. Use numbers, text, arrays and saved classes."
    return Unsavable(f"{reason} {_PICKLE}")


def not_a_fit(value: object) -> ArgumentError:
    name = type(value).__name__
    if isinstance(value, str) or hasattr(value, "__fspath__"):
        return ArgumentError("The fit comes first, and then the path.")
    if isinstance(value, ti.LastFit):
        return ArgumentError(f"A {name} holds rows and scores. Save its fit, from extract_workflow().")
    if hasattr(value, "collect_metrics"):
        return ArgumentError(f"A {name} holds only scores. Fit the workflow that you choose, and save that.")
    verb = next(
        (verb for verb in ("prep", "blend_predictions", "fit_members", "fit") if hasattr(value, verb)), None
    )
    if verb and is_built_in(type(value)):
        verb += "().fit_members" * (verb == "blend_predictions")
        return NotFittedError(
            f"This {name} has learned nothing yet. Call {verb}() on it, and save the result."
        )
    return ArgumentError(f"`fit` must be a fitted workflow, model, recipe, tailor or quantifier, not {name}.")
