"""A finished fit, or a recipe, in scikit-learn's terms. Importing this loads scikit-learn."""

import re
from collections.abc import Sequence
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd
import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from tidyimb.core.arrays import Floats
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.random import own_stream
from tidyimb.core.text import format_list
from tidyimb.data.frames import as_frame, pick
from tidyimb.data.levels import codes_of
from tidyimb.data.predictions import PRED
from tidyimb.data.training import OUTCOME, PREDICTOR
from tidyimb.models.predictor import Predictor
from tidyimb.recipes.fitted import FittedRecipe
from tidyimb.recipes.recipe import Recipe
from tidyimb.workflows.fitted import WorkflowFit
from tidyimb.workflows.sklearn_estimators import (
    TakesRawRows,
    Tuned,
    class_labels,
    class_probabilities,
    frame_from,
    series_from,
    with_outcome,
)

_WHOLE_WORKFLOW = "Give as_sklearn() the whole workflow, with sklearn_model() for a scikit-learn model."


class _Frozen(TakesRawRows):
    """Like scikit-learn's `FrozenEstimator`: neither cloning nor `fit` changes what it has learned."""

    def fit(self, X: Any, y: Any = None, **options: Any) -> Self:
        return self

    def __sklearn_clone__(self) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    @property
    def _schema(self) -> dict[str, pl.DataType]:
        raise NotImplementedError

    @property
    def feature_names_in_(self) -> Any:
        """The columns that it reads, in the order in which an array must have them."""
        return np.array(list(self._schema), object)

    @property
    def n_features_in_(self) -> int:
        return len(self._schema)


class _FrozenFit(_Frozen):
    def __init__(self, fitted: Predictor) -> None:
        self.fitted = fitted

    @property
    def _schema(self) -> dict[str, pl.DataType]:
        return dict(self.fitted._input_types)

    def _predicted(self, X: Any, type: Any) -> pl.DataFrame:
        predicted: pl.DataFrame = self.fitted.predict(frame_from(X, self._schema), type)
        return predicted

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"as_sklearn({type(self.fitted).__name__})"


class FrozenClassifier(ClassifierMixin, _FrozenFit):  # type: ignore[misc]
    @classmethod
    def of(cls, fitted: Predictor, classes: pl.Series | None) -> Self:
        estimator, known = cls(fitted), fitted.classes
        # Sorted, as scikit-learn expects, whichever class is the event.
        estimator.classes_ = np.sort(
            _typed_labels(fitted) if classes is None else classes.drop_nulls().to_numpy()
        )
        codes = codes_of(pl.Series(estimator.classes_.tolist()), known).tolist()
        if sorted(codes) != list(range(len(known))):
            raise ArgumentError(f"`classes` must be the fit's classes, {format_list(known)}, in any order.")
        estimator._labels = [known[code] for code in codes]
        return estimator

    def predict_proba(self, X: Any) -> Floats:
        return class_probabilities(self._predicted(X, "prob"), self._labels)

    def predict(self, X: Any) -> Any:
        return class_labels(self._predicted(X, "class"), self._labels, self.classes_)


class FrozenRegressor(RegressorMixin, _FrozenFit):  # type: ignore[misc]
    def predict(self, X: Any) -> Floats:
        return self._predicted(X, "numeric")[PRED].to_numpy()


def _typed_labels(fit: Predictor) -> Any:
    """A fit keeps its classes as text, and only a recipe remembers the outcome's type."""
    labels, recipe = fit.classes, fit.recipe if isinstance(fit, WorkflowFit) else None
    dtype = None if recipe is None else recipe.inputs.get(fit.outcome.name)
    if not isinstance(dtype, pl.String | pl.Enum | pl.Categorical):
        if set(labels) == {"False", "True"}:
            return np.array([label == "True" for label in labels])
        if all(re.fullmatch(r"-?[1-9]\d{0,17}|0", label) for label in labels):
            return np.array([int(label) for label in labels])
    return np.array(labels, object)


class _Bakes(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    recipe_: FittedRecipe
    _schema: Any  # which names the columns of an array

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        frame = frame_from(X, self._schema)
        return self._like(X, self.recipe_.bake(frame), frame.height)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        check_is_fitted(self)
        return np.array([name for name, role in self.recipe_.roles.items() if role == PREDICTOR], object)

    def _like(self, X: Any, baked: pl.DataFrame, height: int) -> Any:
        """The predictors, in pandas if `X` is."""
        if baked.height != height:
            raise DataError(f"The recipe drops rows, which a transformer cannot. {_WHOLE_WORKFLOW}")
        predictors = pick(baked, self.get_feature_names_out())
        return predictors.to_pandas().set_axis(X.index) if isinstance(X, pd.DataFrame) else predictors


class FrozenRecipe(_Frozen, _Bakes):
    def __init__(self, recipe: FittedRecipe) -> None:
        self.recipe = recipe

    @property
    def recipe_(self) -> FittedRecipe:  # type: ignore[override]
        return self.recipe

    @property
    def _schema(self) -> dict[str, pl.DataType]:
        unread = self.recipe._optional_inputs
        return {name: dtype for name, dtype in self.recipe.inputs.items() if name not in unread}

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return "as_sklearn(FittedRecipe)"


class RecipeTransformer(Tuned, _Bakes):
    _own_parameters: Sequence[str] = ("recipe", "random_state")

    def __init__(self, recipe: Recipe, random_state: int | None = None, **tuned: Any) -> None:
        self.recipe, self.random_state, self._tuned = recipe, random_state, tuned

    def fit(self, X: Any, y: Any = None) -> Self:
        self._prep(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """The rows as a workflow's model would get them: a target encoding has not seen their own outcomes."""
        return self._like(X, *self._prep(X, y))

    def _prep(self, X: Any, y: Any) -> tuple[pl.DataFrame, int]:
        recipe: Recipe = self._filled()
        self._check_pairing(X, y, None, None)
        outcome, known = _outcome_of(recipe), recipe.data
        frame = frame_from(
            X, None if known is None else {n: t for n, t in known.schema.items() if n != outcome}
        )
        self._schema, self.n_features_in_ = frame.schema, frame.width
        if outcome is not None and (y is not None or outcome not in frame):
            frame = with_outcome(frame, outcome, series_from(y))
        with own_stream(self.random_state):
            trained = recipe.prep(as_frame(frame))
        self.recipe_ = attrs.evolve(trained, processed=None)
        return trained.juice(), frame.height

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return "as_sklearn(Recipe)"


def check_keeps_rows(recipe: Recipe) -> None:
    for step in recipe.steps:
        if step.balances or step.drops_rows:
            raise ArgumentError(
                f"A transformer cannot change the rows or their weights, as {step.title}() does. {_WHOLE_WORKFLOW}"
            )
    if recipe.weight_column is not None:
        raise ArgumentError(f"A transformer cannot hand case weights to the model. {_WHOLE_WORKFLOW}")


def _outcome_of(recipe: Recipe) -> str | None:
    columns = recipe.formula.columns if recipe.formula else None
    roles = recipe._roles_for(pl.DataFrame(schema=columns))
    return next((name for name, role in roles.items() if role == OUTCOME), None)
