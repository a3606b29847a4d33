"""The estimators that `as_sklearn` makes. Importing this loads scikit-learn."""

from collections.abc import Mapping
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd
import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted

from tidyimb.core.arrays import Floats
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.placeholders import filled, find_placeholders
from tidyimb.core.random import own_stream
from tidyimb.core.text import counted, suggestion
from tidyimb.data.frames import as_frame, values_of
from tidyimb.data.levels import codes_of, label_of
from tidyimb.data.predictions import PRED, PRED_CLASS, probability_column
from tidyimb.formula import Formula
from tidyimb.formula.syntax import Name
from tidyimb.workflows.workflow import Workflow

_WEIGHTS = ".sample_weight"


class _WorkflowEstimator(BaseEstimator):  # type: ignore[misc]
    def __init__(self, workflow: Workflow, random_state: int | None = None, **tuned: Any) -> None:
        self.workflow, self.random_state, self._tuned = workflow, random_state, tuned

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"workflow": self.workflow, "random_state": self.random_state, **self._tuned}

    def set_params(self, **params: Any) -> Self:
        self.workflow = params.pop("workflow", self.workflow)
        self.random_state = params.pop("random_state", self.random_state)
        ids = [placeholder.id for placeholder in find_placeholders(self.workflow)]
        for name in (name for name in params if name not in ids):
            raise ArgumentError(f"{name!r} is not marked tune() in the workflow. {suggestion(name, ids)}")
        self._tuned = self._tuned | params
        return self

    def __sklearn_clone__(self) -> Self:
        return type(self)(**self.get_params())  # specifications are immutable, so they need no copy

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"as_sklearn({self.workflow.extract_spec_parsnip().name} workflow)"

    def _fit(self, X: Any, y: Any, sample_weight: Any, mode: Any) -> None:
        values = {
            id: value.item() if isinstance(value, np.generic) else value for id, value in self._tuned.items()
        }
        workflow, outcome = filled(self.workflow, values), _outcome_name(self.workflow)
        workflow = attrs.evolve(workflow, model=workflow.extract_spec_parsnip().set_mode(mode))
        known = getattr(workflow.preprocessor, "data", None)
        frame = _frame(
            X,
            None
            if known is None
            else {name: dtype for name, dtype in known.schema.items() if name != outcome},
        )
        self._schema, self.n_features_in_ = frame.schema, frame.width
        if len(truth := _series(y)) != frame.height:
            raise DataError(f"`X` has {counted(frame.height, 'row')}, but `y` has {len(truth):,}.")
        # The outcome may be left in `X`, and scikit-learn may have recoded `y`, so only the counts must agree.
        if outcome in frame and values_of(frame, outcome).n_unique() != truth.n_unique():
            raise DataError(
                f"`X` has a predictor {outcome!r}, which is the outcome's name. Rename one of them."
            )
        frame = frame.with_columns(truth.alias(outcome))
        if sample_weight is not None:
            frame = frame.with_columns(pl.Series(_WEIGHTS, np.asarray(sample_weight, np.float64)))
            workflow = workflow.add_case_weights(_WEIGHTS)
        with own_stream(self.random_state):
            self.workflow_ = workflow.fit(frame)

    def _predicted(self, X: Any, type: Any) -> pl.DataFrame:
        check_is_fitted(self)
        predicted: pl.DataFrame = self.workflow_.predict(_frame(X, self._schema), type)
        return predicted


class WorkflowClassifier(ClassifierMixin, _WorkflowEstimator):  # type: ignore[misc]
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        labels = _series(y).drop_nulls().to_numpy()
        if type_of_target(labels) == "continuous":
            raise DataError('`y` holds amounts, not classes. Give the model set_mode("regression").')
        self._fit(X, y, sample_weight, "classification")
        self.classes_ = np.unique(labels)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """The columns follow `classes_`, which is sorted as scikit-learn expects, whichever class is the event."""
        predicted = self._predicted(X, "prob")
        nothing = predicted.to_series() * 0  # for a class that the recipe filtered out
        columns = (
            predicted.get_column(probability_column(label_of(each)), default=nothing)
            for each in self.classes_
        )
        return np.column_stack([column.to_numpy() for column in columns])

    def predict(self, X: Any) -> Any:
        predicted = self._predicted(X, "class")[PRED_CLASS]
        if unscored := predicted.null_count():
            raise DataError(
                f"{counted(unscored, 'row')} cannot be scored, and scikit-learn has no null class."
            )
        return self.classes_[codes_of(predicted, [label_of(each) for each in self.classes_])]


class WorkflowRegressor(RegressorMixin, _WorkflowEstimator):  # type: ignore[misc]
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self._fit(X, y, sample_weight, "regression")
        return self

    def predict(self, X: Any) -> Floats:
        return self._predicted(X, "numeric")[PRED].to_numpy()


def _outcome_name(workflow: Workflow) -> str:
    """The column that `y` stands for."""
    preprocessor = workflow.preprocessor
    formula = preprocessor if isinstance(preprocessor, Formula) else getattr(preprocessor, "formula", None)
    if formula is not None and not isinstance(formula.left, Name):
        raise ArgumentError(
            "scikit-learn would score against `y` as it is. Transform `y`, not the formula's outcome."
        )
    name = workflow.outcome_column(pl.DataFrame(schema=formula.columns if formula else None))
    if name is None:
        raise ArgumentError('The workflow needs an outcome, as in "y ~ .".')
    return name


def _series(y: Any) -> pl.Series:
    """A declared order of the classes is kept, since it names the event."""
    if y is None:
        raise ArgumentError("Pass the outcome as `y`.")
    if isinstance(y, pl.Series):
        return y
    column = y if isinstance(y, pd.Series) else pd.Series(np.ravel(y))
    return as_frame(column.to_frame("y")).to_series()


def _frame(X: Any, schema: Mapping[str, pl.DataType] | None) -> pl.DataFrame:
    """An array's columns get their names from `schema`, by position."""
    if isinstance(X, pl.DataFrame | pl.LazyFrame | pd.DataFrame):
        return as_frame(X, "X")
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
