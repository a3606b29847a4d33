"""What a fit's engine sees of raw rows, for tools that work on the engine itself."""

import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import FLAG, check_type, public
from tidyimb.core.errors import ArgumentError
from tidyimb.core.limits import check_size
from tidyimb.data.frames import AnyFrame, as_frame
from tidyimb.data.schema import conform
from tidyimb.explain.rows import is_scored, warn_of_unscored
from tidyimb.models.boosting.boosters import BoosterFit
from tidyimb.models.fitted import ModelFit
from tidyimb.models.predictor import Predictor
from tidyimb.workflows.fitted import WorkflowFit


@public
def engine_matrix(fit: Predictor, data: AnyFrame, *, for_booster: bool = False) -> tuple[Floats, list[str]]:
    """The matrix that a fit's engine takes for these rows, and the names of its columns.

    It is what the recipe and the formula make of the rows, dummies included, and `fit.extract_fit_engine().predict`
    takes it. A missing value is NaN. So is a new level, and a warning counts the rows that the fit would not score.

    Args:
        fit: A fitted model or workflow. For a stack, take one member with `extract_workflow`.
        data: Raw rows.
        for_booster: Give the matrix as xgboost's own `fit.extract_fit_engine().booster` takes it, as for shap's
            `TreeExplainer`. It is float32, and a column that needs more digits, such as a timestamp, is rescaled.

    >>> data = ti.datasets.credit_data().drop_nulls()
    >>> x, names = ti.engine_matrix(ti.logistic_reg().fit("Status ~ Age + Records", data), data.head(2))
    >>> names, x.tolist()
    (['(Intercept)', 'Age', 'Recordsyes'], [[1.0, 30.0, 0.0], [1.0, 58.0, 0.0]])
    """
    check_type("fit", fit, Predictor, "a fitted model or workflow")
    FLAG.check("for_booster", for_booster)
    frame = as_frame(data, copy=False)
    model, baked = model_and_rows(fit, frame)
    design, engine_fit = model.input.design, model.engine_fit
    if for_booster and not isinstance(engine_fit, BoosterFit):
        raise ArgumentError("This fit keeps no xgboost booster. Leave out `for_booster`.")
    check_size(frame.height, len(design.columns), "Take fewer rows at a time.")
    warn_of_unscored(fit, frame, is_scored(model._scores(baked).values), "would get null predictions")
    baked = conform(baked, design.inputs, design.input_labels)
    x = design.raw_matrix(baked) if model.spec._backend.takes_raw_columns else design.matrix(baked)
    if for_booster and isinstance(engine_fit, BoosterFit):
        x = engine_fit.columns.convert(x)
    return x, list(design.names)


def model_of(fit: Predictor) -> ModelFit | None:
    """None for something made of several, such as a stack."""
    model = fit.model if isinstance(fit, WorkflowFit) else fit
    return model if isinstance(model, ModelFit) else None


def model_and_rows(fit: Predictor, frame: pl.DataFrame) -> tuple[ModelFit, pl.DataFrame]:
    """The fit's model, and the rows as they reach it."""
    if (model := model_of(fit)) is None:
        raise ArgumentError("This fit has several engines. Take one member with extract_workflow().")
    return model, fit._baked(frame) if isinstance(fit, WorkflowFit) else frame
