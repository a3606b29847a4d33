"""What a workflow must know when scikit-learn replaces the outcome's labels by 0, 1, ... before it fits."""

import inspect
from collections.abc import Iterator, Mapping
from typing import Any

import attrs
import numpy as np
import polars as pl

from tidyimb.core.errors import DataError
from tidyimb.data.levels import label_of
from tidyimb.models.sklearn.engine import Estimator
from tidyimb.recipes.steps.filter.rows import FittedNaomit
from tidyimb.workflows.fitted import WorkflowFit
from tidyimb.workflows.workflow import Workflow

_RECODING_MODULES = ("sklearn.ensemble", "sklearn.multiclass")
_FOR_THE_EVENT = ("postprocessor", "loss", "scale_pos_weight", "class_cost", "votes")


def caller_recodes_labels() -> bool:
    """Whether the running code was called by an ensemble, a multiclass wrapper or `cross_val_predict`.

    Their codes cannot be told from a user's own 0 and 1, and scikit-learn has no other way to ask.
    """
    frame = inspect.currentframe()
    while frame is not None:
        module, function = frame.f_globals.get("__name__", ""), frame.f_code.co_qualname.partition(".")[0]
        if module.startswith(_RECODING_MODULES) or function == "cross_val_predict":
            return True
        frame = frame.f_back
    return False


def may_be_codes(y: Any, classes: pl.Series | None) -> bool:
    """Codes come as an array of integers, from 0 to one less than the number of classes."""
    if not isinstance(y, np.ndarray) or y.dtype.kind not in "iu" or y.min(initial=0) < 0:
        return False
    return classes is None or bool(y.max(initial=0) < classes.drop_nulls().n_unique())


def decoded(codes: pl.Series, classes: pl.Series) -> pl.Series | None:
    """The labels, if there is a code for each class. scikit-learn numbers them in NumPy's order."""
    classes = classes.drop_nulls().unique()
    if codes.unique().sort().to_list() != list(range(len(classes))):
        return None
    return classes.gather(np.argsort(classes.to_numpy())).gather(codes)


def check_codes_suffice(workflow: Workflow, codes: pl.Series) -> None:
    """Refuse a workflow whose fit depends on which label each code stands for."""
    labels, parts = set(map(label_of, codes.unique())), list(_parts("workflow", workflow))
    named = [numbers for part in parts if (numbers := _numbers_named(*part))]
    if labels in named:
        return  # it names 0, 1, ... themselves, so they are the labels
    if workflow.event_choice or named:
        raise needs_classes("The workflow names a class.")
    uses_event = not workflow.extract_spec_parsnip().backend.needs_events or any(
        name in _FOR_THE_EVENT and part is not None for name, part in parts
    )
    # Of 0 and 1 the event is 1, but of other labels it is the rarer.
    if uses_event and len(labels) == 2 and 2 * codes.sum() >= len(codes):
        raise needs_classes("The workflow depends on which class is the event.")


def check_recipe_ignores_labels(fit: WorkflowFit) -> None:
    for trained in fit.recipe.steps if fit.recipe else ():
        read = {name for names in (trained.columns, *trained.lineage.values()) for name in names}
        rewrites = trained.step.drops_rows or fit.outcome.name in trained.lineage
        if rewrites and fit.outcome.name in read and not isinstance(trained.fitted, FittedNaomit):
            raise needs_classes(f"{trained.step.title}() reads the outcome.")


def _parts(name: object, part: Any) -> Iterator[tuple[object, Any]]:
    """Every value within a specification, with the name of its field or argument."""
    yield name, part
    if attrs.has(type(part)):
        part = attrs.asdict(part, recurse=False)
    elif isinstance(part, Estimator):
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


def needs_classes(problem: str) -> DataError:
    return DataError(
        f"{problem} scikit-learn's ensembles and cross_val_predict() may replace the labels by 0, 1 and so on, "
        "so list all the labels of `y`, as in as_sklearn(workflow, classes=[0, 1])."
    )
