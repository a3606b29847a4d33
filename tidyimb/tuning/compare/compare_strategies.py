"""Is imbalance really a problem here? Crossing models with strategies, each with its threshold moved."""

from collections.abc import Mapping, Sequence

import polars as pl

from tidyimb.core.checks import OPEN_PROPORTION, Number, check_type, public
from tidyimb.core.errors import ArgumentError, error_context, without_warnings
from tidyimb.core.random import own_stream, upcoming_seeds
from tidyimb.data.outcome import Classes, EventLevel, Label
from tidyimb.metrics.definitions.probability_metrics import average_precision, brier_class, roc_auc
from tidyimb.metrics.definitions.rates import f_meas, precision, recall
from tidyimb.metrics.metric import Metric, MetricSet, as_metric_set, metric_set
from tidyimb.models.null.spec import null_model
from tidyimb.models.spec import ModelSpec
from tidyimb.postprocess.tailor import Tailor, tailor
from tidyimb.postprocess.threshold import Search
from tidyimb.recipes.recipe import Recipe
from tidyimb.splits.resamples import Resamples
from tidyimb.tuning.compare.comparison import SMALLEST_GAIN, StrategyComparison
from tidyimb.tuning.compare.default_models import DEFAULT_MODELS, known_models
from tidyimb.tuning.compare.repeats import ComparisonDesign, Seeds
from tidyimb.tuning.compare.strategies import UNTREATED, Strategies, imbalance_strategies
from tidyimb.tuning.execution.control import Control, read_control
from tidyimb.tuning.execution.outcome import outcome_of
from tidyimb.tuning.execution.run import read_resamples
from tidyimb.tuning.execution.study import Metrics
from tidyimb.tuning.results.selection import metric_column
from tidyimb.tuning.search.grid import refuse_tuning
from tidyimb.tuning.sets.workflow_set import named
from tidyimb.workflows.workflow import workflow

DEFAULT_METRICS = metric_set(average_precision, roc_auc, brier_class, f_meas, precision, recall)
_MOST_NUMBERED_CLASSES = 10
THRESHOLD_FOLDS = 3  # inside each resample, where other resamples cannot give its threshold
MAX_REPEATS = 3


@public
def compare_strategies(
    recipe: Recipe,
    resamples: Resamples,
    models: Mapping[str, ModelSpec] | Sequence[ModelSpec] | ModelSpec | None = None,
    strategies: Strategies = None,
    metrics: Metrics = None,
    *,
    threshold: Metric | Tailor = f_meas,
    level: float = 0.95,
    smallest_gain: float = SMALLEST_GAIN,
    max_repeats: int = MAX_REPEATS,
    event: Label | None = None,
    event_level: EventLevel | None = None,
    control: Control | None = None,
    seed: int | None = None,
) -> StrategyComparison:
    """Find out whether any remedy for imbalance does better than just moving the threshold.

    Every model is resampled untreated and with each strategy. Each fold's threshold is learned from held-out
    predictions for the other folds' rows. Comparisons that are close are then repeated on new folds.

    Args:
        recipe: The preprocessing, without a sampler or class weights. SMOTE and its kin need complete numbers.
        resamples: Best made by `vfold_cv` or `group_vfold_cv`. Others, such as folds in time order, are not repeated,
            get wider intervals, and learn each threshold from inner folds.
        models: By default a lightly penalised logistic (or multinomial) regression, and 100 rounds of shallow boosted
            trees, as in `tidyimb compare`.
        strategies: As for :func:`imbalance_strategies`.
        metrics: The first ranks the table. By default `average_precision`, `roc_auc`, `brier_class`, `f_meas`,
            `precision` and `recall`.
        threshold: The class metric that the threshold serves, or a tailor of your own, say for costs. The verdict
            rests on this metric and on the one that ranks.
        event: The class to find. Among three or more classes, it is scored against the rest. Without it, they have
            no threshold, and each metric is an average over them.
        level: The confidence in all of the verdict's intervals together.
        smallest_gain: The smallest gain that matters, as a share of the untreated score. A strategy that is neither
            better nor worse has "no gain worth having" if the data rule that out for the metric that ranks, and is
            otherwise "unclear".
        max_repeats: The most repeats of the cross-validation that a close comparison gets, those in `resamples`
            included. With 1, none is added.
        event_level: R's way to choose the event: the "first" or "second" level of the outcome.
        control: From :func:`control_grid`, say for `workers`. Predictions are always saved.
        seed: For the samplers, the models and any further folds.

    >>> data = ti.simulate_imbalanced(600, prevalence=0.1, noise=0.4)
    >>> folds = ti.vfold_cv(data, v=5, strata="class")
    >>> found = ti.compare_strategies(ti.recipe("class ~ ."), folds, ti.logistic_reg(), ["smote", "weights"])
    >>> found.helps, found.winner
    (False, ('logistic_reg', 'none'))
    """
    OPEN_PROPORTION.check("level", level)
    Number(at_least=0, at_most=1).check("smallest_gain", smallest_gain)
    Number(at_least=1, at_most=100, whole=True).check("max_repeats", max_repeats)
    check_type("threshold", threshold, (Metric, Tailor), "a metric such as f_meas, or a tailor()")
    resamples = read_resamples(resamples)
    with own_stream(seed):
        # First, so that no model's fits depend on which strategies are tried.
        seeds = Seeds(*upcoming_seeds(4))
        recipes = imbalance_strategies(recipe, strategies)
        if len(recipes) == 1:
            raise ArgumentError(f"`strategies` needs one besides {UNTREATED!r}.")
        probe = workflow(recipe, null_model("classification"), event=event, event_level=event_level)
        refuse_tuning(probe, "Give them values with finalize_recipe().")
        with without_warnings():  # the run gives them
            outcome = outcome_of(probe, resamples.training)
        assert isinstance(outcome, Classes)
        refuse_amounts(outcome, resamples.data.schema.get(outcome.name, pl.String()))

        post, goal = _read_threshold(threshold, outcome)
        scores = _default_metrics(goal) if metrics is None else as_metric_set(metrics)
        ranked_by = scores._members[metric_column(scores, None)]
        _check_has_one_good_side(ranked_by)
        if goal is not None and goal.name not in [metric.name for metric in scores.metrics]:
            scores = metric_set(*scores.metrics, goal)
        specs = named("models", _default_models(outcome) if models is None else models, ModelSpec, "models")
        cells = {f"{model}, {strategy}": (model, strategy) for model in specs for strategy in recipes}
        workflows = {
            id: workflow(
                recipes[strategy],
                specs[model].set_mode("classification"),
                post,
                event=event,
                event_level=event_level,
            )
            for id, (model, strategy) in cells.items()
        }
        for id, each in workflows.items():
            with error_context(id):
                refuse_tuning(each, "Choose their values first, with tune_grid().")
        goals = [] if goal is None else [scores._members[metric_column(scores, goal)]]
        design = ComparisonDesign(
            cells, list(dict.fromkeys([ranked_by, *goals])), level, smallest_gain, int(max_repeats), seeds
        )
        return design.run(workflows, resamples, scores, read_control(control))


def refuse_amounts(outcome: Classes, dtype: pl.DataType) -> None:
    if len(outcome.levels) > _MOST_NUMBERED_CLASSES and dtype.is_numeric():
        raise ArgumentError(f"Imbalance is a matter of classes, but {outcome.name!r} is an amount.")


def _check_has_one_good_side(metric: Metric) -> None:
    if metric._ideal is not None:
        raise ArgumentError(
            f"{metric} can be too high or too low, so a verdict cannot rest on it. "
            "To see it in the table, put it in `metrics` after one such as brier_class."
        )


def _read_threshold(threshold: Metric | Tailor, outcome: Classes) -> tuple[Tailor | None, Metric | None]:
    """The tailor for every workflow, and the metric that its threshold serves."""
    if isinstance(threshold, Tailor):
        return threshold, next(
            (each.goal for each in threshold.adjustments if isinstance(each, Search)), None
        )
    _check_has_one_good_side(threshold)
    if not outcome.has_event:
        return None, threshold
    goal = {threshold.direction: threshold}
    return tailor(folds=THRESHOLD_FOLDS).adjust_probability_threshold(**goal), threshold  # type: ignore[arg-type]


def _default_metrics(goal: Metric | None) -> MetricSet:
    """The threshold's metric replaces one of its name, since it may have other options."""
    return metric_set(
        *(goal if goal and goal.name == each.name else each for each in DEFAULT_METRICS.metrics)
    )


def _default_models(outcome: Classes) -> list[ModelSpec]:
    chosen = map(known_models(len(outcome.levels)).__getitem__, DEFAULT_MODELS)
    return [function(**arguments) for function, arguments in chosen]
