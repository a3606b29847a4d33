"""Why something cannot be saved, and the way round."""

from tidyimb.core.errors import ArgumentError, NotFittedError
from tidyimb.persist.faults import Unsavable
from tidyimb.persist.kinds import full_name

_PICKLE = "Or keep the fit with pickle, which is safe only for your own files and the same library versions."
_OWN_MODEL = f"{{name}} is a model or engine of your own, and a saved file holds no code. Use a built-in one. {_PICKLE}"
_SKLEARN_MODEL = (
    "sklearn_model() cannot be saved, because scikit-learn's estimators have no safe format that outlasts an "
    f"upgrade. Use a built-in model, such as rand_forest() or boost_tree(). {_PICKLE}"
)

# By the class of the value, or its nearest base.
_REASONS = {
    "tidyimb.models.sklearn.spec.SklearnModel": _SKLEARN_MODEL,
    "tidyimb.models.sklearn.engine.EstimatorFit": _SKLEARN_MODEL,
    "tidyimb.models.spec.ModelSpec": _OWN_MODEL,
    "tidyimb.models.engine.Engine": _OWN_MODEL,
    "tidyimb.models.engine.EngineFit": _OWN_MODEL,
    "tidyimb.recipes.steps.mutate.transformer.FittedSklearn": (
        "scikit-learn's transformers have no safe format that outlasts an upgrade. Use a built-in step, or "
        f"transform the columns before the recipe. {_PICKLE}"
    ),
    "tidyimb.recipes.step.FittedStep": (
        "{name} is a class of your own, and a saved file holds no code. Use built-in steps, such as "
        f"step_mutate() with SQL text, or compute the columns before the recipe. {_PICKLE}"
    ),
    "polars.expr.expr.Expr": (
        "A Polars expression has no format that outlasts an upgrade of Polars. Write it as SQL text, as in "
        'step_mutate(ratio="a / b") or step_filter("a > 0"), and fit again.'
    ),
}


def refuse(value: object) -> Unsavable:
    reasons = (_REASONS.get(full_name(base)) for base in type(value).__mro__)
    usual = f"A saved file has no place for a {{name}}. Use numbers, text and built-in parts. {_PICKLE}"
    return Unsavable(next(filter(None, reasons), usual).format(name=type(value).__name__))


def not_a_fit(value: object) -> ArgumentError:
    name = type(value).__name__
    if isinstance(value, str) or hasattr(value, "__fspath__"):
        return ArgumentError("The fit comes first, and then the path.")
    if name == "LastFit":
        return ArgumentError(f"A {name} holds rows and scores. Save its fit, from extract_workflow().")
    if hasattr(value, "collect_metrics"):
        return ArgumentError(f"A {name} holds only scores. Fit the workflow that you choose, and save that.")
    verb = next((verb for verb in ("prep", "fit") if hasattr(value, verb)), None)
    if verb and type(value).__module__.startswith("tidyimb."):
        return NotFittedError(
            f"This {name} has learned nothing yet. Call {verb}() on it, and save the result."
        )
    return ArgumentError(f"`fit` must be a fitted workflow, model, recipe, tailor or quantifier, not {name}.")
