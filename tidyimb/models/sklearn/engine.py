"""The engine that runs any estimator with scikit-learn's interface."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, nonfinite_rows
from tidyimb.core.errors import ArgumentError, DataError, every_warning, warn
from tidyimb.core.estimators import seeded, translate_errors
from tidyimb.core.libraries import SKLEARN
from tidyimb.core.placeholders import Tune
from tidyimb.data.outcome import find_class
from tidyimb.models.engine import Arguments, Engine, EngineFit, Problem


@attrs.frozen(eq=False)
class EstimatorFit(EngineFit):
    estimator: Any
    classes: tuple[str, ...]
    """The labels that the estimator knows as 0, 1 and so on."""
    columns: list[int]  # the estimator's code for each of `Problem.classes`
    names: list[str] | None  # only for an estimator that is given a frame
    spread: Floats

    def predict(self, x: Floats) -> Floats:
        try:
            return self._predict(x)
        except DataError:
            if not (incomplete := nonfinite_rows(x)).any():
                raise
        # A pipeline may impute only some of the columns.
        result = np.full((len(x), len(self.classes)) if self.classes else len(x), np.nan)
        if not incomplete.all():
            result[~incomplete] = self._predict(x[~incomplete])
        return result

    def importance(self) -> Floats | None:
        """Its own, or else the size of its coefficients for standardised predictors."""
        if hasattr(self.estimator, "feature_importances_"):
            return np.asarray(self.estimator.feature_importances_, np.float64)
        if hasattr(self.estimator, "coef_"):
            return np.asarray(np.abs(np.atleast_2d(self.estimator.coef_)).mean(axis=0) * self.spread)
        return None

    def _predict(self, x: Floats) -> Floats:
        with translate_errors(self.estimator):
            if not self.classes:
                return np.asarray(
                    self.estimator.predict(_estimator_input(x, self.names)), np.float64
                ).reshape(len(x))
            found = np.asarray(self.estimator.predict_proba(_estimator_input(x, self.names)), np.float64)
            shares: Floats = found[:, self.columns]
        with np.errstate(invalid="ignore"):
            shares /= shares.sum(axis=1, keepdims=True)  # float32 probabilities do not quite sum to 1
        return shares


class SklearnEngine(Engine):
    """Its declarations are read from the estimator, once `parameters` are set on a copy."""

    name = "sklearn"
    imports = SKLEARN
    is_random = True
    fits_single_rows = True  # for all that is known of it

    def class_balance(self, problem: Problem, arguments: Arguments) -> Floats | None:
        parameters = self.estimator.get_params().items()
        reweighs = any(
            value
            for name, value in parameters
            if name.endswith(("class_weight", "priors", "sampling_strategy"))
        )
        return None if reweighs else problem.class_totals

    def __init__(self, original: Any, parameters: Arguments) -> None:
        from sklearn.base import clone

        self.original, self.estimator = original, clone(original)
        known = self.estimator.get_params()
        # A parameter of a step that is itself being replaced is not known yet.
        ready = {
            name: clone(value, safe=False)
            for name, value in parameters.items()
            if not isinstance(value, Tune)
            and (name in known or name.partition("__")[0] in parameters.keys() - {name})
        }
        with translate_errors(original):
            self.estimator.set_params(**ready)
        self.title = type(original).__name__
        self.arguments = tuple(self.estimator.get_params())
        self.library = type(original).__module__.partition(".")[0].replace("sklearn", "scikit-learn")
        kind = _tags(self.estimator).estimator_type
        if kind not in ("classifier", "regressor"):
            raise ArgumentError(
                f"{self.title} is not a classifier or a regressor. For a transformer, use step_sklearn()."
            )
        self.modes = ("classification",) if kind == "classifier" else ("regression",)
        self.missing = "allow" if _takes_missing(self.estimator) else "refuse"
        self.takes_weights = _weights_keyword(self.estimator) is not None

    def check(self, arguments: Arguments) -> None:
        if self.modes == ("classification",) and not hasattr(self.estimator, "predict_proba"):
            raise ArgumentError(
                f"This {self.title} has no predict_proba(), and the class must follow from a probability. "
                "Wrap it in CalibratedClassifierCV(), or for an SVM use svm_rbf(), svm_poly() or svm_linear()."
            )

    def fit(self, problem: Problem, arguments: Arguments) -> EstimatorFit:
        from sklearn import config_context
        from sklearn.base import clone

        estimator, classes, y = clone(self.estimator), problem.classes, problem.y
        if len(classes) == 2 and problem.event == 0:  # scikit-learn's positive class is 1
            classes, y = classes[::-1], 1 - y
        for name, value in estimator.get_params().items():
            if name.rpartition("__")[2] == "class_weight" and isinstance(value, Mapping):
                by_code = {classes.index(find_class(label, classes, name)): w for label, w in value.items()}
                estimator.set_params(**{name: by_code})
        names = problem.names if _selects_columns(estimator) else None
        keyword, weights = _weights_keyword(estimator), problem.scaled_weights
        extra = {} if keyword is None or weights is None else {keyword: weights}
        with (
            every_warning() as caught,
            translate_errors(estimator),
            seeded(estimator, problem.seed),
            # With routing on, weights would reach only the steps that have asked for them.
            config_context(enable_metadata_routing=False if extra else None),
        ):
            estimator.fit(
                _estimator_input(problem.x, names), y.astype(np.int64 if classes else np.float64), **extra
            )
        for message in dict.fromkeys(map(str, caught)):
            warn(f"{self.title} warns: {message}")
        columns = [classes.index(label) for label in problem.classes]
        spread = problem.x.std(axis=0) if hasattr(estimator, "coef_") else np.empty(0)
        return EstimatorFit(estimator, classes, columns, names, spread)


def _estimator_input(x: Floats, names: list[str] | None) -> Any:
    if names is not None:
        import pandas as pd

        return pd.DataFrame(x, columns=names, copy=True)
    view = x.view()
    view.flags.writeable = False  # so that a step with copy=False makes a copy after all
    return view


def _tags(estimator: Any) -> Any:
    from sklearn.utils import get_tags

    try:
        return get_tags(estimator)
    except AttributeError as error:
        raise ArgumentError(
            f"{type(estimator).__name__} has no scikit-learn tags. Derive it from BaseEstimator."
        ) from error


def _steps(estimator: Any) -> list[tuple[str, Any]]:
    """A pipeline's steps, less those that are switched off; none for anything else."""
    return [(name, step) for name, step in getattr(estimator, "steps", []) if hasattr(step, "fit")]


def _nested_estimators(estimator: Any) -> list[Any]:
    return [estimator, *estimator.get_params().values()]


def _selects_columns(estimator: Any) -> bool:
    from sklearn.compose import ColumnTransformer

    return any(isinstance(part, ColumnTransformer) for part in _nested_estimators(estimator))


def _takes_missing(estimator: Any) -> bool:
    """A pipeline's own tags do not tell."""
    if any(type(part).__module__.startswith("sklearn.impute") for part in _nested_estimators(estimator)):
        return True
    if steps := _steps(estimator):
        return all(_takes_missing(step) for _, step in steps)
    return bool(_tags(estimator).input_tags.allow_nan)


def _weights_keyword(estimator: Any) -> str | None:
    """A pipeline's weights go to its last step alone, as a recipe's importance weights do."""
    from sklearn.utils.validation import has_fit_parameter

    if steps := _steps(estimator):
        name, last = steps[-1]
        return None if (keyword := _weights_keyword(last)) is None else f"{name}__{keyword}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None
