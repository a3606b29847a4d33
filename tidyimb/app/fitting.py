"""Simulating and fitting: the work that does not depend on the threshold."""

from functools import lru_cache

import attrs
import numpy as np
import polars as pl

import tidyimb as ti
from tidyimb.app.choices import MODELS, STRATEGIES, WEIGHTS, ModelChoice, StrategyChoice
from tidyimb.app.settings import TEST_ROWS, Experiment
from tidyimb.core.arrays import Floats
from tidyimb.core.errors import TidyimbError, every_warning
from tidyimb.core.random import own_stream
from tidyimb.core.text import pluralize
from tidyimb.plots.lines import step_points, visible_points

IS_EVENT = pl.col("class") == "event"
_GRID_POINTS = 101
_MORE_EVENTS = "Add training rows or raise the prevalence"


@attrs.frozen
class Failure:
    """A message that says why some settings give no result, and which control to change."""

    message: str
    detail: str = ""


@attrs.frozen(eq=False)
class ExperimentFit:
    training: pl.DataFrame  # with `uses`: how many times the model saw the row
    synthetic: pl.DataFrame
    predictions: pl.DataFrame  # for the test rows
    roc: tuple[Floats, Floats]  # the x and y of the line to draw
    precision_recall: tuple[Floats, Floats]
    axis_limit: float  # how far from 0 the plot extends
    grid: Floats
    surface: Floats  # the event's probability, by x2 and x1 on the grid
    warnings: tuple[str, ...] = ()


@lru_cache(maxsize=128)  # a fit takes under 1 MB
def fit_experiment(experiment: Experiment) -> ExperimentFit | Failure:
    """The result depends on `experiment` alone and is never changed, so students can share the cache."""
    model, strategy = MODELS[experiment.model], STRATEGIES[experiment.strategy]
    if experiment.strategy == WEIGHTS and not model.takes_weights:
        return Failure(f"{model.label} cannot use class weights. Choose another model or strategy.")
    # Steps draw their ids from the stream even when they have a seed.
    with own_stream(experiment.seed), every_warning() as caught:
        fitted = _fit(experiment, model, strategy)
    if isinstance(fitted, Failure):
        return fitted
    return attrs.evolve(fitted, warnings=tuple(dict.fromkeys(map(str, caught))))


def _fit(experiment: Experiment, model: ModelChoice, strategy: StrategyChoice) -> ExperimentFit | Failure:
    seed = experiment.seed
    train = _simulate(experiment, experiment.rows, seed)
    recipe = ti.recipe("class ~ .")
    if strategy.call is not None:
        recipe = strategy.call.make(recipe, seed=seed)
    given = f"these training rows, with {pluralize(count_events(train), 'event')}"
    try:
        sampled = recipe.prep(train).bake(None).select(train.columns)
    except TidyimbError as error:
        remedy = "Choose another strategy, or change the data: more events usually help"
        return Failure(f"{strategy.label} cannot work on {given}. {remedy}.", str(error))
    try:
        fit = ti.workflow(recipe, model.call.make(seed=seed)).fit(train)
    except TidyimbError as error:
        remedy = f"{_MORE_EVENTS}, or choose another model"
        return Failure(f"{model.label} cannot learn from {given}. {remedy}.", str(error))

    predictions = fit.augment(_simulate(experiment, TEST_ROWS, experiment.test_seed))
    uses = sampled.group_by(train.columns).len("uses")
    axis_limit = 1.1 + 1.75 * experiment.noise
    # Wider than the plot, so that a region's outer edge is not drawn.
    grid = np.linspace(-1.02 * axis_limit, 1.02 * axis_limit, _GRID_POINTS)
    points = pl.DataFrame({"x1": np.tile(grid, len(grid)), "x2": np.repeat(grid, len(grid))})
    return ExperimentFit(
        training=train.join(uses, train.columns, "left", maintain_order="left").fill_null(0),
        synthetic=sampled.join(train, train.columns, "anti", maintain_order="left"),
        predictions=predictions.select("class", ".pred_event"),
        roc=_roc_line(predictions),
        precision_recall=_precision_recall_line(predictions),
        axis_limit=axis_limit,
        grid=grid,
        surface=fit.augment(points)[".pred_event"].to_numpy().reshape(len(grid), -1),
    )


def _simulate(experiment: Experiment, rows: int, seed: int) -> pl.DataFrame:
    return ti.simulate_imbalanced(rows, experiment.prevalence, experiment.shape, experiment.noise, seed=seed)


def _roc_line(predictions: pl.DataFrame) -> tuple[Floats, Floats]:
    curve = ti.roc_curve(predictions, "class").reverse()
    x, y = 1 - curve["specificity"].to_numpy(), curve["sensitivity"].to_numpy()
    visible = visible_points(x, y)
    return x[visible], y[visible]


def _precision_recall_line(predictions: pl.DataFrame) -> tuple[Floats, Floats]:
    curve = ti.pr_curve(predictions, "class")
    return step_points(curve["recall"].to_numpy(), curve["precision"].to_numpy())


def count_events(rows: pl.DataFrame) -> int:
    return rows.filter(IS_EVENT).height
