"""What a workflow must know when scikit-learn replaces the outcome's labels by 0, 1, ... before it fits."""

import inspect
import traceback
from collections.abc import Iterator, Mapping
from types import FrameType
from typing import Any

import attrs
import numpy as np
import pandas as pd
import polars as pl

from tidyimb.core.errors import DataError
from tidyimb.data.levels import label_of
from tidyimb.models.sklearn.engine import SklearnEngine
from tidyimb.recipes.steps.filter.rows import FittedNaomit
from tidyimb.workflows.fitted import WorkflowFit
from tidyimb.workflows.workflow import Workflow

_RECODING_MODULES = ("sklearn.ensemble", "sklearn.multiclass")
_FOR_THE_EVENT = ("postprocessor", "loss", "scale_pos_weight", "class_cost", "votes")


def recoding_frames() -> list[FrameType]:
    """The callers that belong to an ensemble, a multiclass wrapper or `cross_val_predict`, the outermost last.

    Their codes cannot be told from a user's own 0 and 1, and scikit-learn has no other way to ask.
    """
    return [
        frame
        for frame, _ in traceback.walk_stack(inspect.currentframe())
        if frame.f_globals.get("__name__", "").startswith(_RECODING_MODULES)
        or frame.f_code.co_qualname.partition(".")[0] == "cross_val_predict"
    ]


def original_outcome(frames: list[FrameType]) -> Any:
    """The `y` that the user passed, or None if that call is in another thread or process."""
    calls = [frame for frame in frames if frame.f_code.co_name in ("fit", "cross_val_predict")]
    if not calls:
        return None
    # The call may have replaced its `y` by an array, but scikit-learn's decorators still hold their arguments.
    decorator = calls[-1].f_back
    while decorator is not None and {"args", "kwargs"} <= (variables := decorator.f_locals).keys():
        for argument in (variables["kwargs"].get("y"), *variables["args"]):
            if isinstance(getattr(argument, "dtype", None), pl.Enum | pd.CategoricalDtype):
                return argument
        decorator = decorator.f_back
    y = calls[-1].f_locals.get("y")
    return y.toarray() if y is not None and hasattr(y, "toarray") else y


def in_code_order(labels: pl.Series, y: Any) -> pl.Series:
    """The distinct `labels` of the array-like `y`, in NumPy's order, in which scikit-learn numbers them."""
    firsts = (labels.is_first_distinct() & labels.is_not_null()).arg_true().to_numpy()
    return labels.gather(firsts[np.argsort(np.ravel(y)[firsts])])


def may_be_codes(y: Any, classes: pl.Series | None) -> bool:
    """Codes come as an array of integers, from 0 to one less than the number of classes."""
    if not isinstance(y, np.ndarray) or y.dtype.kind not in "iu" or y.min(initial=0) < 0:
        return False
    return classes is None or bool(y.max(initial=0) < len(classes))


def decoded(codes: pl.Series, classes: pl.Series) -> pl.Series | None:
    """The labels, if there is a code for each class. `classes` come from `in_code_order`."""
    if codes.unique().sort().to_list() != list(range(len(classes))):
        return None
    return classes.gather(codes)


def check_codes_suffice(workflow: Workflow, codes: pl.Series, classes: int) -> None:
    """Refuse a workflow whose fit depends on which label each code stands for. `y` had so many `classes`, or more."""
    labels, parts = set(map(label_of, codes.unique())), list(_parts("workflow", workflow))
    named = [numbers for part in parts if (numbers := _numbers_named(*part))]
    if labels in named and classes <= len(labels):
        return  # it names 0, 1, ... themselves, so they are the labels
    if workflow.event_choice or named:
        raise lost_labels("The workflow names a class.", codes, classes)
    # Of 0 and 1 the event is 1, but of other labels it is the rarer.
    if _uses_event(workflow) and len(labels) == 2 and 2 * codes.sum() >= len(codes):
        raise lost_labels("The workflow depends on which class is the event.", codes, classes)


def check_order_is_not_needed(workflow: Workflow) -> None:
    """For a `y` of two classes that may have been ordered before scikit-learn made it an array."""
    if _uses_event(workflow) and not workflow.event_choice:
        raise DataError(
            "The workflow depends on which class is the event, and scikit-learn's workers do not learn whether "
            "`y` was ordered. Give the workflow event= and as_sklearn() classes=, or use n_jobs=1."
        )


def _uses_event(workflow: Workflow) -> bool:
    return not workflow.extract_spec_parsnip()._backend.needs_events or any(
        name in _FOR_THE_EVENT and part is not None for name, part in _parts("workflow", workflow)
    )


def check_recipe_ignores_labels(fit: WorkflowFit, codes: pl.Series, classes: int) -> None:
    for trained in fit.recipe.steps if fit.recipe else ():
        read = {name for names in (trained.columns, *trained.lineage.values()) for name in names}
        rewrites = trained.step.drops_rows or fit.outcome.name in trained.lineage
        if rewrites and fit.outcome.name in read and not isinstance(trained.fitted, FittedNaomit):
            raise lost_labels(f"{trained.step.title}() reads the outcome.", codes, classes)


def _parts(name: object, part: Any) -> Iterator[tuple[object, Any]]:
    """Every value within a specification, with the name of its field or argument."""
    yield name, part
    if attrs.has(type(part)):
        part = attrs.asdict(part, recurse=False)
    elif isinstance(part, SklearnEngine):
        part = part.estimator.get_params()
    elif hasattr(part, "get_params") and not isinstance(part, type):
        part = part.get_params()
    elif isinstance(part, tuple | list):
        part = dict(enumerate(part))
    for key, value in part.items() if isinstance(part, Mapping) else ():
        yield from _parts(key, value)


def _numbers_named(name: object, part: Any) -> set[str]:
    """The numbered classes in a mapping by class, such as weights, or by pair of classes, such as costs."""
    if name == "costs" and hasattr(part, "columns"):
        keys = [*part["truth"], *part["estimate"]]
    elif isinstance(part, Mapping):
        keys = [each for key in part for each in (key if isinstance(key, tuple) else [key])]
    else:
        return set()
    return {label for label in map(label_of, keys) if label.lstrip("-").isdigit()}


def lost_labels(problem: str, codes: pl.Series, classes: int) -> DataError:
    if (count := codes.n_unique()) < classes:
        return DataError(
            f"{problem} But scikit-learn has passed {count} numbered classes of the {classes}, as its one-vs-rest "
            "and one-vs-one wrappers do, and it does not say which. Fit the workflow without the wrapper, or name "
            "no class, as with balanced_weights(). Otherwise, see that every fold has every class."
        )
    return DataError(
        f"{problem} scikit-learn's ensembles and cross_val_predict() may replace the labels by 0, 1 and so on, "
        "so list all the labels of `y`, as in as_sklearn(workflow, classes=[0, 1])."
    )
