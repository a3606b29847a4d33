"""The model's two stages of a fit: from training rows to arrays, and from arrays to a fitted engine."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import attrs

from tidyimb.core.keys import Run, run_directly
from tidyimb.data.outcome import Classes, EventChoice, Mode
from tidyimb.data.training import TrainingData
from tidyimb.formula import Formula
from tidyimb.models.engine import Engine, Problem
from tidyimb.models.fitted import ModelFit
from tidyimb.models.inputs import ModelInput

if TYPE_CHECKING:
    from tidyimb.models.spec import ModelSpec


@attrs.frozen(eq=False)
class ModelData:
    """Training rows, with the way in which a model reads them and the arrays that this gives."""

    data: TrainingData
    input: ModelInput
    problem: Problem


def learn_design(
    data: TrainingData, formula: Formula | None, engine: Engine, mode: Mode, choice: EventChoice
) -> ModelData:
    """Choose the event, and code the predictors as the engine needs. Without a formula, it uses each predictor."""
    model_input = ModelInput.learn(data, formula, engine, mode, choice)
    return ModelData(data, model_input, model_input.problem(data, engine))


def fit_engine(
    spec: "ModelSpec",
    design: ModelData,
    seed: int,
    holdout: TrainingData | None = None,
    run: Run = run_directly,
    folds: Sequence[Problem] = (),
    smaller: Sequence[int] = (),
) -> ModelFit:
    engine, arguments, data = spec._backend, spec._all_arguments, design.data
    held = None if holdout is None else design.input.holdout_problem(holdout, engine)
    problem = attrs.evolve(
        design.problem,
        seed=seed % 2**31,
        folds=folds,
        smaller=smaller,
        cached=partial(_run_on, run, design.problem),
    )
    engine_fit = engine.fit(problem.with_holdout(held), arguments)
    if not isinstance(problem.outcome, Classes):
        return ModelFit(spec, design.input, engine_fit)
    balance = engine.class_balance(problem, arguments)
    totals = design.input.natural_totals(data, engine), balance
    natural, trained = (None if total is None else total / total.sum() for total in totals)
    weighs_classes = balance is not None and (balance != problem.class_totals).any()
    repeats_rows = data.has_added_rows or data.is_thinned or problem.importance is not None or weighs_classes
    follows_shares = not data.is_reshaped and not (engine.fits_single_rows and repeats_rows)
    return ModelFit(spec, design.input, engine_fit, natural, trained, follows_shares)


def _run_on(run: Run, problem: Problem, function: Any, *arguments: Any) -> Any:
    return run(function, problem, *arguments)
