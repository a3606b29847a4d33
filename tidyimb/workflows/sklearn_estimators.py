"""The estimators that `as_sklearn` makes. Importing this loads scikit-learn."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import attrs
import numpy as np
import pandas as pd
import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted

from tidyimb.core.arrays import Floats
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.placeholders import fill_checked, find_placeholders, refuse_placeholders
from tidyimb.core.random import own_stream
from tidyimb.core.text import pluralize, suggestion
from tidyimb.data.frames import as_frame, values_of
from tidyimb.data.levels import codes_of, label_of, labelled, new_levels
from tidyimb.data.outcome import Mode
from tidyimb.data.predictions import PRED, PRED_CLASS, probability_column
from tidyimb.data.relations import UNRELATED, RowRelations, group_ids_of
from tidyimb.data.vectors import check_indexes
from tidyimb.formula import Formula
from tidyimb.formula.syntax import Name
from tidyimb.splits.raw import RawRows
from tidyimb.workflows.estimator import Estimator
from tidyimb.workflows.fitted import WorkflowFit
from tidyimb.workflows.recoded_labels import (
    check_codes_suffice,
    check_order_is_not_needed,
    check_recipe_ignores_labels,
    decoded,
    in_code_order,
    lost_labels,
    may_be_codes,
    original_outcome,
    recoding_frames,
)
from tidyimb.workflows.workflow import Workflow

_WEIGHTS = ".sample_weight"


class TakesRawRows(BaseEstimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags


class Tuned(TakesRawRows):
    """Its parameters are its own, of which the first is a specification, and the ids of that one's `tune()`."""

    _own_parameters: Sequence[str]
    _tuned: dict[str, Any]
    _is_clone = False

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._own_parameters} | self._tuned

    def set_params(self, **params: Any) -> Self:
        for name in self._own_parameters:
            setattr(self, name, params.pop(name, getattr(self, name)))
        owner = self._own_parameters[0]
        ids = [placeholder.id for placeholder in find_placeholders(getattr(self, owner))]
        for name in (name for name in params if name not in ids):
            raise ArgumentError(f"{name!r} is not marked tune() in the {owner}. {suggestion(name, ids)}")
        self._tuned = self._tuned | params
        return self

    def __sklearn_clone__(self) -> Self:
        clone: Self = super().__sklearn_clone__()
        clone._is_clone = True
        return clone

    def _filled(self) -> Any:
        values = {
            id: value.item() if isinstance(value, np.generic) else value for id, value in self._tuned.items()
        }
        return fill_checked(getattr(self, self._own_parameters[0]), values)

    def _check_pairing(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> None:
        # scikit-learn's tools pair rows by position, and some shuffle `y` on purpose.
        if not self._is_clone:
            check_indexes({"X": X, "y": y, "sample_weight": sample_weight, "groups": groups})


class _WorkflowEstimator(Tuned):
    _own_parameters = ("workflow", "random_state", "classes")
    # With metadata routing, the groups that a splitter gets reach the inner splits too.
    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self, workflow: Estimator, random_state: int | None = None, classes: Any = None, **tuned: Any
    ) -> None:
        self.workflow, self.random_state, self.classes, self._tuned = workflow, random_state, classes, tuned

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"as_sklearn({self.workflow._workflows[0].extract_spec_parsnip().name} workflow)"

    def _workflow(self, mode: Mode) -> Estimator:
        filled: Estimator = self._filled()
        return filled._map_workflows(
            lambda each: attrs.evolve(each, model=each.extract_spec_parsnip().set_mode(mode))
        )

    def _fit(self, workflow: Estimator, X: Any, truth: pl.Series, sample_weight: Any, groups: Any) -> None:
        outcome = _outcome_name(first := workflow._workflows[0])
        known = getattr(first.preprocessor, "data", None)
        frame = frame_from(
            X,
            None
            if known is None
            else {name: dtype for name, dtype in known.schema.items() if name != outcome},
        )
        self._schema, self.n_features_in_ = frame.schema, frame.width
        frame = with_outcome(frame, outcome, truth)
        if sample_weight is not None:
            frame = frame.with_columns(pl.Series(_WEIGHTS, np.asarray(sample_weight, np.float64)))
            workflow = workflow._map_workflows(lambda each: each.add_case_weights(_WEIGHTS))
        refuse_placeholders(workflow)
        with own_stream(self.random_state):
            self.workflow_ = workflow._fit_final(RawRows(as_frame(frame), _relations(groups, frame.height)))

    def _predicted(self, X: Any, type: Any) -> pl.DataFrame:
        check_is_fitted(self)
        predicted: pl.DataFrame = self.workflow_.predict(frame_from(X, self._schema), type)
        return predicted


class WorkflowClassifier(ClassifierMixin, _WorkflowEstimator):  # type: ignore[misc]
    _may_get_codes = False  # whether it was cloned by a tool that replaces labels by 0, 1, ...
    _original_classes: pl.Series | None = None  # of the `y` that this tool was given

    def __sklearn_clone__(self) -> Self:
        clone, frames = super().__sklearn_clone__(), recoding_frames()
        if not self._may_get_codes and (y := original_outcome(frames)) is not None:
            # Kept here too, since joblib makes a call's later clones in a thread that cannot see `y`.
            self._original_classes = in_code_order(series_from(y), y)
        if self._may_get_codes or frames:
            clone._may_get_codes, clone._original_classes = True, self._original_classes
        return clone

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        self._check_pairing(X, y, sample_weight, groups)
        workflow, truth = self._workflow("classification"), series_from(y)
        if type_of_target(truth.drop_nulls().to_numpy()) == "continuous":
            raise DataError('`y` holds amounts, not classes. Give the model set_mode("regression").')
        labels = self._restore_labels(workflow, y, truth) if self._may_get_codes else truth
        if labels is None:
            self._fit_to_codes(workflow, X, labels := truth, sample_weight, groups)
        else:
            self._fit(workflow, X, labels, sample_weight, groups)
        known = truth.is_not_null()
        self.classes_, firsts = np.unique(truth.filter(known).to_numpy(), return_index=True)
        self._labels = [label_of(label) for label in labels.filter(known).gather(firsts)]  # of `classes_`
        return self

    def _restore_labels(self, workflow: Estimator, y: Any, truth: pl.Series) -> pl.Series | None:
        """The outcome as the user passed it, with any order that names the event. None if only codes are known."""
        classes, original = self._listed_classes(), self._original_classes
        if original is None:
            for each in workflow._workflows if truth.n_unique() == 2 else ():
                check_order_is_not_needed(each)
        elif isinstance(original.dtype, pl.Enum):
            classes, levels = original, original.dtype.categories.to_list()
            if not may_be_codes(y, classes) and not new_levels(truth, levels):
                return labelled(truth.name, codes_of(truth, levels), levels)
        elif classes is not None and isinstance(classes.dtype, pl.Enum):
            classes = classes.cast(pl.String)  # only the order of `y` counts, as in a direct fit
        if not may_be_codes(y, classes):
            return truth
        return None if classes is None else decoded(truth, classes)

    def _listed_classes(self) -> pl.Series | None:
        if self.classes is None:
            return None
        labels = series_from(self.classes).drop_nulls()
        return in_code_order(labels, labels.to_numpy())

    def _fit_to_codes(
        self, workflow: Estimator, X: Any, codes: pl.Series, sample_weight: Any, groups: Any
    ) -> None:
        known = self._listed_classes(), self._original_classes
        classes = max((len(each) for each in known if each is not None), default=0)
        for each in workflow._workflows:
            check_codes_suffice(each, codes, classes)
        try:
            self._fit(workflow, X, codes, sample_weight, groups)
        except DataError as error:
            if "names the class" in str(error):
                raise lost_labels(str(error), codes, classes) from error
            raise
        if isinstance(self.workflow_, WorkflowFit):
            check_recipe_ignores_labels(self.workflow_, codes, classes)

    def predict_proba(self, X: Any) -> Floats:
        """The columns follow `classes_`, which is sorted as scikit-learn expects, whichever class is the event."""
        return class_probabilities(self._predicted(X, "prob"), self._labels)

    def predict(self, X: Any) -> Any:
        return class_labels(self._predicted(X, "class"), self._labels, self.classes_)


class WorkflowRegressor(RegressorMixin, _WorkflowEstimator):  # type: ignore[misc]
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        self._check_pairing(X, y, sample_weight, groups)
        self._fit(self._workflow("regression"), X, series_from(y), sample_weight, groups)
        return self

    def predict(self, X: Any) -> Floats:
        return self._predicted(X, "numeric")[PRED].to_numpy()


def class_probabilities(predicted: pl.DataFrame, labels: Sequence[str]) -> Floats:
    nothing = predicted.to_series() * 0  # for a class that the recipe filtered out
    columns = (predicted.get_column(probability_column(label), default=nothing) for label in labels)
    return np.column_stack([column.to_numpy() for column in columns])


def class_labels(predicted: pl.DataFrame, labels: Sequence[str], classes: Any) -> Any:
    """The predicted classes as the user's own values: `classes` has one for each of `labels`."""
    if unscored := predicted[PRED_CLASS].null_count():
        raise DataError(f"{pluralize(unscored, 'row')} cannot be scored, and scikit-learn has no null class.")
    return classes[codes_of(predicted[PRED_CLASS], labels)]


def with_outcome(frame: pl.DataFrame, outcome: str, truth: pl.Series) -> pl.DataFrame:
    if len(truth) != frame.height:
        raise DataError(f"`X` has {pluralize(frame.height, 'row')}, but `y` has {len(truth):,}.")
    # The outcome may be left in `X`, and scikit-learn may have recoded `y`, so only the counts must agree.
    if outcome in frame and values_of(frame, outcome).n_unique() != truth.n_unique():
        raise DataError(f"`X` has a predictor {outcome!r}, which is the outcome's name. Rename one of them.")
    return frame.with_columns(truth.alias(outcome))


def _outcome_name(workflow: Workflow) -> str:
    """The column that `y` stands for."""
    preprocessor = workflow.preprocessor
    formula = preprocessor if isinstance(preprocessor, Formula) else getattr(preprocessor, "formula", None)
    if formula is not None and not isinstance(formula.left, Name):
        raise ArgumentError(
            "scikit-learn would score against `y` as it is. Transform `y`, not the formula's outcome."
        )
    name = workflow._outcome_column(pl.DataFrame(schema=formula.columns if formula else None))
    if name is None:
        raise ArgumentError('The workflow needs an outcome, as in "y ~ .".')
    return name


def _relations(groups: Any, height: int) -> RowRelations:
    if groups is None:
        return UNRELATED
    if len(labels := series_from(groups)) != height:
        raise DataError(f"`X` has {pluralize(height, 'row')}, but `groups` has {len(labels):,}.")
    return RowRelations(group_ids_of(labels.to_frame("groups"), "groups"))


def series_from(y: Any) -> pl.Series:
    """A declared order of the classes is kept, since it names the event."""
    if y is None:
        raise ArgumentError("Pass the outcome as `y`.")
    if isinstance(y, pl.Series):
        return y
    column = y if isinstance(y, pd.Series) else pd.Series(np.ravel(y))
    return as_frame(column.to_frame("y")).to_series()


def frame_from(X: Any, schema: Mapping[str, pl.DataType] | None) -> pl.DataFrame:
    """An array's columns get their names from `schema`, by position."""
    if isinstance(X, pl.DataFrame | pl.LazyFrame | pd.DataFrame):
        return as_frame(X, "X", copy=False)
    # NumPy would turn the numbers in a list into text, if it has any text.
    array = (
        X.toarray()
        if hasattr(X, "toarray")
        else np.asarray(X, object if isinstance(X, list | tuple) else None)
    )
    if array.ndim != 2 or (schema is not None and array.shape[1] != len(schema)):
        raise DataError(
            f"`X` has the shape {array.shape}, but needs rows of {len(schema or '') or 'the'} predictors."
        )
    names = [f"x{position}" for position in range(array.shape[1])] if schema is None else list(schema)
    return as_frame(pd.DataFrame(array, columns=names).infer_objects())
