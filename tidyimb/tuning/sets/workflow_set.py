"""Many workflows, run on the same rows and ranked."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, Literal, cast

import attrs
import polars as pl

from tidyimb.core.checks import FLAG, OneOf, check_keywords, check_type, public, public_methods
from tidyimb.core.errors import ArgumentError, DataError, error_context
from tidyimb.core.text import format_list, pluralize
from tidyimb.data.outcome import Label, WorkflowEventLevel
from tidyimb.data.relations import NOT_RELATED
from tidyimb.dials.parameter_set import ParameterSet
from tidyimb.metrics.metric import as_metric_set
from tidyimb.models.spec import ModelSpec
from tidyimb.postprocess.tailor import Tailor
from tidyimb.recipes.recipe import Recipe
from tidyimb.tuning.execution.parameters import CONFIG, ITERATION
from tidyimb.tuning.results.display import Titled
from tidyimb.tuning.results.predictions import refuse_clashes
from tidyimb.tuning.results.selection import MetricName, MetricNames
from tidyimb.tuning.results.tune_results import TuneResults
from tidyimb.tuning.sets.mapping import OPTIONS, Function, run_each
from tidyimb.tuning.sets.ranking import comparable_results, ranking_of
from tidyimb.verbs.functions import autoplot
from tidyimb.weights.schemes import Weights
from tidyimb.workflows.estimator import Estimator
from tidyimb.workflows.fitted import WorkflowFit
from tidyimb.workflows.workflow import Workflow, workflow

if TYPE_CHECKING:
    from plotnine import ggplot


@public_methods
@attrs.frozen(eq=False, repr=False)
class WorkflowSet(Titled):
    """Workflows by id, with their options and, after `workflow_map`, their results. Join two with `+`.

    :func:`workflow_set` and :func:`as_workflow_set` make one. Each method returns a new set, or a table.

    >>> workflows = ti.workflow_set({"age": "Survival ~ Age", "all": "Survival ~ ."}, {"glm": ti.logistic_reg()})
    >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
    >>> results = workflows.workflow_map("fit_resamples", resamples=folds, metrics=ti.roc_auc)
    >>> results.rank_results()["wflow_id"].to_list()
    ['all_glm', 'age_glm']
    """

    workflows: Mapping[str, Estimator]
    options: Mapping[str, Mapping[str, Any]] = attrs.field(factory=dict)
    results: Mapping[str, TuneResults] = attrs.field(factory=dict)

    @property
    def wflow_id(self) -> list[str]:
        """The ids, in order."""
        return list(self.workflows)

    def option_add(self, *, id: str | Sequence[str] | None = None, **options: Any) -> "WorkflowSet":
        """Give some workflows arguments of their own, which `workflow_map` prefers to those that it is given.

        Args:
            id: The id of a workflow, or a list of them. By default, all.
            options: Arguments of the function that will run, such as `grid` or `param_info`.

        >>> models = {"knn": ti.nearest_neighbor(neighbors=ti.tune()), "glm": ti.logistic_reg()}
        >>> ti.workflow_set({"all": "y ~ ."}, models).option_add(id="all_knn", grid=20).options
        {'all_knn': {'grid': 20}}
        """
        check_keywords("option_add()", options, {name for names in OPTIONS.values() for name in names})
        if options.get("metrics") is not None:  # a list could be changed later
            options["metrics"] = as_metric_set(options["metrics"])
        added = {each: {**self.options.get(each, {}), **options} for each in self._ids(id)}
        return attrs.evolve(self, options={**self.options, **added})

    def workflow_map(
        self, fn: Function = "tune_grid", *, verbose: bool = False, seed: int | None = None, **options: Any
    ) -> "WorkflowSet":
        """Resample or tune every workflow of a set.

        Each gives what it would alone after `set_seed(seed)`, but they share the cores and the first steps of their
        recipes. A workflow with nothing to tune is just resampled.

        Args:
            fn: "tune_grid", "fit_resamples", "tune_bayes", "tune_race_anova", "tune_race_win_loss" or "last_fit".
            verbose: Write the progress to standard error.
            seed: The seed from which every workflow starts. By default it comes from the stream of `set_seed`.
            options: The function's arguments, such as `resamples`, `metrics`, `grid` and `control`. Those from
                `option_add` take their place.

        Returns:
            The set with its results, for `rank_results`, `autoplot` and `fit_best`.

        >>> workflows = ti.workflow_set({"age": "Survival ~ Age", "all": "Survival ~ ."}, {"glm": ti.logistic_reg()})
        >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
        >>> results = workflows.workflow_map("fit_resamples", resamples=folds, metrics=ti.roc_auc)
        >>> results.collect_metrics().select("wflow_id", "n").rows()
        [('age_glm', 3), ('all_glm', 3)]
        """
        return attrs.evolve(self, results=run_each(self.workflows, self.options, fn, options, verbose, seed))

    def collect_metrics(
        self, *, summarize: bool = True, type: Literal["long", "wide"] = "long"
    ) -> pl.DataFrame:
        """Every workflow's metrics under its `wflow_id`, without the parameters.

        Args:
            summarize: With False, give the `.estimate` of each resample that was run, in place of their mean.
            type: "long" gives a row for each metric, and "wide" a column.

        >>> workflows = ti.workflow_set({"age": "Survival ~ Age", "all": "Survival ~ ."}, {"glm": ti.logistic_reg()})
        >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
        >>> results = workflows.workflow_map("fit_resamples", resamples=folds, metrics=ti.roc_auc)
        >>> results.collect_metrics().select("wflow_id", pl.col("mean").round(2)).rows()
        [('age_glm', 0.45), ('all_glm', 0.67)]
        """
        return self._stacked(lambda results: results.collect_metrics(summarize=summarize, type=type))

    def collect_predictions(
        self, *, summarize: bool = True, select_best: bool = False, metric: MetricName = None
    ) -> pl.DataFrame:
        """Every workflow's saved predictions, under its `wflow_id`. They need `control_grid(save_pred=True)`.

        Args:
            summarize: Give a row that was assessed several times its mean.
            select_best: For a workflow set, take only each workflow's best candidate.
            metric: The metric by which `select_best` chooses. By default it is the first that was measured.

        >>> workflows = ti.workflow_set({"age": "Survival ~ Age", "all": "Survival ~ ."}, {"glm": ti.logistic_reg()})
        >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
        >>> results = workflows.workflow_map(resamples=folds, control=ti.control_grid(save_pred=True))
        >>> results.collect_predictions().filter(wflow_id="age_glm").height
        306
        """
        FLAG.check("select_best", select_best)

        def saved(results: TuneResults) -> pl.DataFrame:
            best = results.select_best(metric) if select_best else None
            return results.collect_predictions(summarize=summarize, parameters=best)

        return self._stacked(saved, _has_a_fit)

    def collect_notes(self) -> pl.DataFrame:
        """Every workflow's errors and warnings.

        >>> workflows = ti.workflow_set({"age": "Survival ~ Age", "all": "Survival ~ ."}, {"glm": ti.logistic_reg()})
        >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
        >>> results = workflows.workflow_map("fit_resamples", resamples=folds, metrics=ti.roc_auc)
        >>> results.collect_notes().height
        0
        """
        return self._stacked(TuneResults.collect_notes)

    def collect_extracts(self) -> pl.DataFrame:
        """What the control's `extract` function gave for every fit.

        >>> workflows = ti.workflow_set({"age": "Survival ~ Age", "all": "Survival ~ ."}, {"glm": ti.logistic_reg()})
        >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
        >>> control = ti.control_grid(extract=lambda fit: len(fit.predictors))
        >>> workflows.workflow_map(resamples=folds, control=control).collect_extracts()[".extracts"].to_list()
        [1, 1, 1, 3, 3, 3]
        """
        return self._stacked(TuneResults.collect_extracts)

    def rank_results(self, rank_metric: MetricName = None, *, select_best: bool = False) -> pl.DataFrame:
        """Rank the candidates of all the workflows of a set together.

        A candidate that lacks a resample, or leaves rows unscored that another scores, comes after the complete ones.
        One that a race has dropped is left out.

        Args:
            rank_metric: The metric that ranks, or its name. By default it is the first that was measured.
            select_best: Keep only each workflow's best candidate.

        Returns:
            A row for each candidate and metric, with `wflow_id`, `.config`, `.metric`, `mean`, `std_err`, `n`,
            `preprocessor`, `model` and `rank`.

        >>> workflows = ti.workflow_set({"age": "Survival ~ Age", "all": "Survival ~ ."}, {"glm": ti.logistic_reg()})
        >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
        >>> results = workflows.workflow_map("fit_resamples", resamples=folds, metrics=ti.roc_auc)
        >>> results.rank_results().select("rank", "wflow_id").rows()
        [(1, 'all_glm'), (2, 'age_glm')]
        """
        FLAG.check("select_best", select_best)
        compared = attrs.evolve(self, results=comparable_results(self._all_results()))
        ranking = ranking_of(compared.results, rank_metric)
        if select_best:
            ranking = ranking.unique("wflow_id", keep="first", maintain_order=True)
        table = compared._stacked(TuneResults.collect_metrics).rename({"preproc": "preprocessor"})
        ranked = ranking.with_columns(rank=pl.int_range(1, pl.len() + 1)).join(
            table, ["wflow_id", CONFIG], maintain_order="left_right"
        )
        measures = [name for name in (".metric", ".by", "mean", "std_err", "n") if name in table]
        return ranked.select("wflow_id", CONFIG, *measures, "preprocessor", "model", "rank")

    def fit_best(self, metric: MetricName = None, *, add_validation_set: bool = False) -> WorkflowFit:
        """Fit the best candidate of all the workflows to all the rows that were resampled.

        Args:
            metric: The metric that ranks, or its name. By default it is the first that was measured.
            add_validation_set: If the candidates were scored on a `validation_set`, train on its rows too.

        Returns:
            A :class:`WorkflowFit`, ready to predict.

        >>> workflows = ti.workflow_set({"age": "Survival ~ Age", "all": "Survival ~ ."}, {"glm": ti.logistic_reg()})
        >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
        >>> results = workflows.workflow_map("fit_resamples", resamples=folds, metrics=ti.roc_auc)
        >>> results.fit_best().predictors
        ['Age', 'OpYear', 'AxNodes']
        """
        id, config, _ = ranking_of(self._all_results(), metric).row(0)
        results = self.results[id]
        return results.fit_best(
            parameters=results._table.study.grid.filter(pl.col(CONFIG) == config),
            add_validation_set=add_validation_set,
        )

    def extract_workflow(self, id: str) -> Workflow:
        """One workflow, unfitted. Once it has been run, it keeps the resamples' group and time.

        Args:
            id: The id of one workflow in a set.

        >>> workflows = ti.workflow_set({"age": "Survival ~ Age", "all": "Survival ~ ."}, {"glm": ti.logistic_reg()})
        >>> workflows.extract_workflow("age_glm").extract_preprocessor()
        'Survival ~ Age'
        """
        OneOf(*self.workflows).check("id", id)
        related_by = self.results[id]._related_by if id in self.results else NOT_RELATED
        return cast(Workflow, self.workflows[id]._map_workflows(lambda each: each._carrying(related_by)))

    def extract_workflow_set_result(self, id: str) -> TuneResults:
        """One workflow's :class:`TuneResults`, from a set that has been run.

        Args:
            id: The id of one workflow in a set.

        >>> workflows = ti.workflow_set({"age": "Survival ~ Age", "all": "Survival ~ ."}, {"glm": ti.logistic_reg()})
        >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
        >>> results = workflows.workflow_map("fit_resamples", resamples=folds, metrics=ti.roc_auc)
        >>> results.extract_workflow_set_result("age_glm").collect_metrics()["n"].item()
        3
        """
        OneOf(*self.workflows).check("id", id)
        return self.filter(id)._all_results()[id]

    def extract_parameter_set_dials(self, id: str) -> ParameterSet:
        """One workflow's parameters, with their default ranges.

        Args:
            id: The id of one workflow in a set.

        >>> workflows = ti.workflow_set({"all": "y ~ ."}, {"knn": ti.nearest_neighbor(neighbors=ti.tune())})
        >>> list(workflows.extract_parameter_set_dials("all_knn"))
        ['neighbors']
        """
        return self.extract_workflow(id).extract_parameter_set_dials()

    def filter(self, id: str | Sequence[str]) -> "WorkflowSet":
        """Keep only some of the workflows, with their options and results.

        Args:
            id: The id of a workflow, or a list of them.

        >>> workflows = ti.workflow_set({"age": "Survival ~ Age", "all": "Survival ~ ."}, {"glm": ti.logistic_reg()})
        >>> workflows.filter("age_glm").wflow_id
        ['age_glm']
        """
        ids = self._ids(id)
        return WorkflowSet(*({each: part[each] for each in ids if each in part} for part in self._parts()))

    def autoplot(
        self,
        rank_metric: MetricName = None,
        metric: MetricNames = None,
        id: str | None = None,
        select_best: bool = False,
    ) -> "ggplot":
        """Plot each candidate's metrics by its rank.

        Args:
            rank_metric: The metric that ranks. By default it is the first that was measured.
            metric: The metric or metrics to show. By default, all.
            id: Show only this workflow, with its metrics against its parameters.
            select_best: Show only each workflow's best candidate.

        >>> workflows = ti.workflow_set({"age": "Survival ~ Age", "all": "Survival ~ ."}, {"glm": ti.logistic_reg()})
        >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
        >>> results = workflows.workflow_map("fit_resamples", resamples=folds, metrics=ti.roc_auc)
        >>> plot = results.autoplot()
        """
        return autoplot(self, rank_metric, metric, id, select_best)

    def __add__(self, other: "WorkflowSet") -> "WorkflowSet":
        check_type("other", other, WorkflowSet, "another workflow set")
        _check_distinct([*self.workflows, *other.workflows])
        return WorkflowSet(*({**a, **b} for a, b in zip(self._parts(), other._parts(), strict=True)))

    def __len__(self) -> int:
        return len(self.workflows)

    def __iter__(self) -> Iterator[str]:
        return iter(self.workflows)

    def _parts(self) -> list[Mapping[str, Any]]:
        return [self.workflows, self.options, self.results]

    def _ids(self, id: str | Sequence[str] | None) -> list[str]:
        ids = list(
            self.workflows
            if id is None
            else id
            if isinstance(id, Iterable) and not isinstance(id, str)
            else [id]
        )
        if not ids:
            raise ArgumentError("`id` is empty.")
        for each in ids:
            OneOf(*self.workflows).check("id", each)
        return ids

    def _all_results(self) -> Mapping[str, TuneResults]:
        if missing := [id for id in self.workflows if id not in self.results]:
            raise ArgumentError(
                f"There are no results for {format_list(missing)}. Use what workflow_map() returns."
            )
        return self.results

    def _stacked(
        self, table_of: Callable[[TuneResults], pl.DataFrame], is_wanted: Callable[[TuneResults], bool] = bool
    ) -> pl.DataFrame:
        tables = []
        for id, results in self._all_results().items():
            if is_wanted(results):
                with error_context(id):
                    tables.append(_labelled(table_of(results), id, results))
        if not tables:
            raise DataError("Every fit of these workflows failed. See collect_notes().")
        # Enums join only if their levels agree, which they do not for other outcomes or events.
        dtypes = {(name, dtype) for table in tables for name, dtype in table.schema.items()}
        names = [name for name, _ in dtypes]
        as_text = pl.selectors.by_name({name for name in names if names.count(name) > 1}, require_all=False)
        tables = [table.cast({as_text & pl.selectors.enum(): pl.String}) for table in tables]
        return pl.concat(tables, how="diagonal_relaxed")

    def _heading(self) -> str:
        return f"A set of {pluralize(len(self), 'workflow')}"

    def _shown(self) -> pl.DataFrame:
        rows = [
            (
                id,
                *_kinds(each),
                ", ".join(each.extract_parameter_set_dials()),
                ", ".join(self.options.get(id, {})),
                pluralize(self.results[id]._table.study.grid.height, "candidate")
                if id in self.results
                else "",
            )
            for id, each in self.workflows.items()
        ]
        return pl.DataFrame(
            rows, ["wflow_id", "preproc", "model", "tuned", "options", "result"], orient="row"
        )


@public
def workflow_set(
    preproc: Mapping[str, Recipe | str] | Sequence[Recipe | str] | Recipe | str,
    models: Mapping[str, ModelSpec] | Sequence[ModelSpec] | ModelSpec,
    cross: bool = True,
    case_weights: Weights = None,
    *,
    postprocessor: Tailor | None = None,
    event: Label | None = None,
    event_level: WorkflowEventLevel | None = None,
) -> WorkflowSet:
    """Combine recipes or formulas with models, to compare them on the same resamples.

    Run the set with :func:`workflow_map`, and read it with :func:`rank_results`. Each workflow's id joins the names of
    its preprocessor and its model.

    Args:
        preproc: Recipes or formulas, as a mapping from names, a list or just one.
        models: Models, as a mapping from names, a list or just one.
        cross: Whether to combine each preprocessor with each model. Otherwise they are paired off in order.
        case_weights: Weights for every workflow, as for `add_case_weights`.
        postprocessor: A tailor for every workflow.
        event: The class that counts as the event in every workflow.
        event_level: R's way to choose the event, as in :func:`workflow`.

    Returns:
        A :class:`WorkflowSet`.

    >>> base = ti.recipe("Survival ~ .")
    >>> ti.workflow_set({"plain": base, "smote": base.step_smote()}, [ti.logistic_reg(), ti.rand_forest()]).wflow_id
    ['plain_logistic_reg', 'plain_rand_forest', 'smote_logistic_reg', 'smote_rand_forest']
    """
    FLAG.check("cross", cross)
    left = named("preproc", preproc, (Recipe, str), "recipes or formulas").items()
    right = named("models", models, ModelSpec, "models such as logistic_reg()").items()
    is_crossed = cross or 1 in (len(left), len(right))
    if not is_crossed and len(left) != len(right):
        raise ArgumentError(f"Cannot pair off {len(left)} preprocessors with {len(right)} models.")
    pairs = list(product(left, right) if is_crossed else zip(left, right, strict=True))
    _check_distinct(ids := [f"{first}_{second}" for (first, _), (second, _) in pairs])
    made = [workflow(a, b, postprocessor, event=event, event_level=event_level) for (_, a), (_, b) in pairs]
    weighted = made if case_weights is None else [each.add_case_weights(case_weights) for each in made]
    return WorkflowSet(dict(zip(ids, weighted, strict=True)))


@public
def as_workflow_set(
    workflows: Mapping[str, Workflow | TuneResults] | None = None, /, **by_id: Workflow | TuneResults
) -> WorkflowSet:
    """Make a set of workflows that you already have, or of their results.

    Args:
        workflows: A mapping from ids to workflows, or to the results of resampling or tuning them.
        by_id: More of them, as keywords.

    Returns:
        A :class:`WorkflowSet`.

    >>> plain = ti.workflow("y ~ .", ti.logistic_reg())
    >>> ti.as_workflow_set(plain=plain, weighted=plain.add_case_weights()).wflow_id
    ['plain', 'weighted']
    """
    check_type("workflows", workflows, (Mapping, type(None)), "a mapping from ids to workflows")
    members = named(
        "workflows", {**(workflows or {}), **by_id}, (Estimator, TuneResults), "workflows or their results"
    )
    for id, each in members.items():
        for part in each._workflows if isinstance(each, Estimator) else ():
            with error_context(id):
                part.extract_spec_parsnip()
                part.extract_preprocessor()
    results = {id: each for id, each in members.items() if isinstance(each, TuneResults)}
    unfitted = {
        id: each._table.study.workflow if isinstance(each, TuneResults) else each
        for id, each in members.items()
    }
    return WorkflowSet(unfitted, results=results)


def named(
    argument: str,
    given: object,
    kind: type | tuple[type, ...],
    wanted: str,
) -> dict[str, Any]:
    """Items without names get R's: their kind, numbered by position where several have one kind."""
    items: list[Any] = list(
        given.values()
        if isinstance(given, Mapping)
        else given
        if isinstance(given, list | tuple)
        else [given]
    )
    if not items:
        raise ArgumentError(f"`{argument}` is empty.")
    for item in items:
        check_type(argument, item, kind, wanted)
    if isinstance(given, Mapping):
        return {str(name): item for name, item in given.items()}
    kinds = [item.name if isinstance(item, ModelSpec) else _preprocessor_kind(item) for item in items]
    return {
        name if kinds.count(name) == 1 else f"{name}_{position}": item
        for position, (name, item) in enumerate(zip(kinds, items, strict=True), 1)
    }


def _labelled(table: pl.DataFrame, id: str, results: TuneResults) -> pl.DataFrame:
    """One workflow's table, with its id and kinds instead of its parameters."""
    rest = table.drop(pl.selectors.by_name(results._table.study.space), CONFIG, ITERATION, strict=False)
    preproc, model = _kinds(results._table.study.workflow)
    labels = table.select(pl.lit(id).alias("wflow_id"), CONFIG, preproc=pl.lit(preproc), model=pl.lit(model))
    refuse_clashes(rest, labels.columns)
    return labels.hstack(rest)


def _has_a_fit(results: TuneResults) -> bool:
    return any(trial.status == "done" for trials in results._table.trials for trial in trials)


def _preprocessor_kind(preprocessor: object) -> str:
    return "recipe" if isinstance(preprocessor, Recipe) else "formula"


def _kinds(each: Estimator) -> tuple[str, str]:
    first = each._workflows[0]
    model = first.extract_spec_parsnip().name if each is first else type(each).__name__
    return _preprocessor_kind(first.preprocessor), model


def _check_distinct(ids: list[str]) -> None:
    if repeated := [id for id in dict.fromkeys(ids) if ids.count(id) > 1]:
        raise ArgumentError(f"Several workflows have the id {format_list(repeated)}. Rename them.")
