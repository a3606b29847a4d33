"""Any scikit-learn estimator as a model."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import attrs

from tidyimb.core.checks import check_keywords, public
from tidyimb.core.errors import ArgumentError
from tidyimb.core.placeholders import Tune
from tidyimb.core.text import call_text
from tidyimb.models.engine import Engine
from tidyimb.models.sklearn.engine import SklearnEngine
from tidyimb.models.spec import AnyMode, ModelSpec


@attrs.frozen(kw_only=True, repr=False)
class SklearnModel(ModelSpec):
    """The estimator is the engine, and its parameters are the engine's arguments."""

    name = "sklearn_model"
    engines: ClassVar[Mapping[str, Engine]] = {}

    engine: SklearnEngine

    def __attrs_post_init__(self) -> None:
        # A parameter can change what the estimator takes, so the engine is made anew.
        engine = SklearnEngine(self.engine.original, self.engine_args)
        object.__setattr__(self, "engine", engine)
        check_keywords(engine.title, self.engine_args, engine.arguments)
        if self.mode not in (*engine.modes, "unknown"):
            raise ArgumentError(
                f"{engine.title} is for {engine.modes[0]}, so `mode` cannot be {self.mode!r}."
            )
        object.__setattr__(self, "mode", engine.modes[0])

    def set_engine(self, engine: str | Engine, *, seed: int | None = None, **engine_args: Any) -> Self:
        raise ArgumentError("The estimator is the engine of sklearn_model(). Change it with set_args().")

    def _call(self) -> str:
        given = self.engine_args | ({} if self.seed is None else {"seed": self.seed})
        return " ".join(call_text(self.name, self.engine.original, **given).split())


@public
def sklearn_model(
    estimator: Any, mode: AnyMode = "unknown", *, seed: int | None = None, **parameters: Any
) -> ModelSpec:
    """Use a scikit-learn classifier, regressor or pipeline as a model. Each fit works on a copy of it.

    - Predictors arrive as numbers, with nominal ones as dummies without the first level. A pipeline with a
      `ColumnTransformer` gets them as a pandas frame, so it can choose them by name.
    - Missing values are allowed if the estimator's tags say so, or if it holds one of scikit-learn's imputers.
    - Case weights go to `sample_weight` (in a pipeline, the last step's), and are refused if there is none.
    - With two classes the event is coded 1, and otherwise classes are numbered in the order of their levels.
      A `class_weight` mapping takes the labels as they are in the data.
    - A classifier needs `predict_proba`. Wrap any other in `CalibratedClassifierCV`.

    The fitted copy is `fit.extract_fit_engine().estimator`.

    Args:
        estimator: The estimator or pipeline, such as `ExtraTreesClassifier()`.
        mode: "classification" or "regression". By default it is the estimator's.
        seed: Fills any `random_state` that is unset. By default it comes from the stream of `set_seed`.
        parameters: The estimator's, as for `set_params`. They can be `tune()`, here or inside the estimator, and
            `set_args` changes them.

    >>> from sklearn.ensemble import ExtraTreesClassifier
    >>> ti.sklearn_model(ExtraTreesClassifier(), max_depth=ti.tune())
    sklearn_model(ExtraTreesClassifier(), max_depth=tune())  # classification, by scikit-learn
    """
    from sklearn.base import clone

    if isinstance(estimator, type):
        raise ArgumentError(f"`estimator` must be an instance. Did you mean {estimator.__name__}()?")
    if isinstance(estimator, ModelSpec) or not all(
        hasattr(estimator, name) for name in ("get_params", "fit")
    ):
        raise ArgumentError(f"`estimator` must be a scikit-learn classifier or regressor, not {estimator!r}.")
    tuned = {name: value for name, value in estimator.get_params().items() if isinstance(value, Tune)}
    given = tuned | parameters
    return SklearnModel(
        engine=SklearnEngine(clone(estimator), given), mode=mode, engine_args=given, seed=seed
    )
