"""Gathering a stack's candidates."""

from collections import Counter
from collections.abc import Sequence
from itertools import count
from typing import Any

import attrs
import polars as pl

from tidyimb.core.checks import check_type, public, public_methods
from tidyimb.core.errors import ArgumentError, DataError, error_context, warn
from tidyimb.core.text import format_list, indented, pluralize
from tidyimb.metrics.metric import as_metric_set
from tidyimb.stacking.blend import Method
from tidyimb.stacking.blender import PENALTIES, Blender
from tidyimb.stacking.candidates import Candidate, SharedResults, check_same_weights, read_results
from tidyimb.stacking.fitted import StackFit, parameter_table
from tidyimb.stacking.held_out import without_repeats
from tidyimb.stacking.model_stack import ModelStack
from tidyimb.tuning.execution.control import Control, control_bayes, control_grid, read_control
from tidyimb.tuning.execution.study import Metrics
from tidyimb.tuning.results.tune_results import TuneResults
from tidyimb.tuning.sets.workflow_set import WorkflowSet
from tidyimb.verbs.functions import applicable
from tidyimb.workflows.workflow import Workflow


@public_methods
@attrs.frozen(repr=False, eq=False)
class DataStack:
    """The candidates of a stack, with their held-out predictions. Each method returns a new object.

    :func:`stacks` makes an empty one.

    >>> age, nodes = (ti.workflow(f"Survival ~ {x}", ti.logistic_reg()) for x in ("Age", "AxNodes"))
    >>> candidates = ti.stacks().add_candidates(age, "age").add_candidates(nodes, "nodes")
    >>> candidates
    Stack of 2 candidates
      age: 1 candidate
      nodes: 1 candidate
    """

    _candidates: tuple[Candidate, ...] = ()
    _resampled: SharedResults | None = None

    def add_candidates(
        self, candidates: TuneResults | WorkflowSet | Workflow, name: str | None = None
    ) -> "DataStack":
        """Add every candidate of a run, or of a workflow set's runs.

        All must share their rows, resamples, outcome and event. A candidate that lacks a resample, because it failed
        or lost a race, is left out, and so is one that predicts just what another does.

        Args:
            candidates: The results of `tune_grid`, `tune_bayes`, a race or `fit_resamples`, run with
                :func:`control_stack_grid`; or a workflow set that holds such results. A stack can instead be made of
                workflows that have not been run, or a set of them. It then learns its blend in `fit(data)`.
            name: What to call them, by default their model's name. A tuned candidate's own name adds its `.config`. The
                workflows of a set go by their ids.

        >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
        >>> results = ti.logistic_reg().fit_resamples("Survival ~ .", folds, control=ti.control_grid(save_pred=True))
        >>> ti.stacks().add_candidates(results, "glm")
        Stack of 1 candidate
          glm: 1 candidate
          Outcome: Survival, held out by 3-fold cross-validation using stratification
        """
        wanted = "the results of tuning or resampling, a workflow set or a workflow"
        check_type("candidates", candidates, (TuneResults, WorkflowSet, Workflow), wanted)
        check_type("name", name, (str, type(None)), "text. Add one set of candidates at a time")
        sources: dict[str, Any]
        if isinstance(candidates, WorkflowSet):
            sources = dict(candidates._all_results() if candidates.results else candidates.workflows)
        else:
            sources = {name or self._free_name(candidates): candidates}
        stack, complete = self, 0
        for source, each in sources.items():
            if source in self._sources:
                raise ArgumentError(
                    f"The stack already has candidates called {source!r}. Pass another `name`."
                )
            with error_context(source):
                added, resampled = (
                    read_results(each, source) if isinstance(each, TuneResults) else _unrun(each, source)
                )
                stack, complete = stack._with(added, resampled), complete + len(added)
        if not complete:
            raise DataError("No candidate has been fitted to every resample. See collect_notes().")
        if repeats := len(self._candidates) + complete - len(stack._candidates):
            warn(
                f"The stack leaves out {pluralize(repeats, 'candidate')} with the same predictions as another."
            )
        return stack

    def blend_predictions(
        self,
        penalty: float | Sequence[float] = PENALTIES,
        mixture: float | Sequence[float] = 1,
        non_negative: bool = True,
        metric: Metrics = None,
        control: Control | None = None,
        times: int = 5,
        *,
        method: Method = "calibrated",
        folds: int = 5,
        seed: int | None = None,
    ) -> ModelStack:
        """Weigh the candidates by an elastic net on their held-out predictions. Those with a weight are the members.

        A blend always keeps a member: a penalty that would remove them all is passed over, or lowered with a warning.

        Args:
            penalty: The values to try, on glmnet's scale. A larger one keeps fewer members. It may be `tune()`.
            mixture: The values to try, from 1 for the lasso to 0 for ridge, which spreads the weight more evenly.
            non_negative: Whether to rule out negative weights.
            metric: What chooses among those values; of a list or a set, the first. By default `mn_log_loss`, or `rmse`.
            control: Accepted for R code.
            times: The number of resamples that choose, from repeats of five stratified folds of the held-out rows. They
                keep groups whole and go forward in time if the candidates' resamples did.
            method: "calibrated" sums the members' log-odds, and refits the overall slope without the penalty, so the
                probabilities are right even after samplers. "glmnet" is R's regression on the probabilities.
            folds: The number of inner folds that give the held-out predictions when the stack is fitted to other rows,
                as in `fit`, `fit_resamples` and `last_fit`.
            seed: For those folds and resamples, and for members that have no seed of their own.

        Returns:
            A :class:`ModelStack`, for `fit_members` or `fit`.

        >>> age, nodes = (ti.workflow(f"Survival ~ {x}", ti.logistic_reg()) for x in ("Age", "AxNodes"))
        >>> candidates = ti.stacks().add_candidates(age, "age").add_candidates(nodes, "nodes")
        >>> stack = candidates.blend_predictions(penalty=0.001, folds=2, times=1, seed=1)
        >>> stack
        Stack, whose members have not been fitted
          2 candidates: 'age', 'nodes'
        """
        read_control(control)
        if len(self._candidates) < 2:
            raise ArgumentError(
                f"A blend needs two candidates, but the stack has {len(self._candidates)}. Use add_candidates()."
            )
        if isinstance(metric, Sequence):
            metric = as_metric_set(metric, "metric")
        blender = Blender(
            penalty=penalty,
            mixture=mixture,
            non_negative=non_negative,
            metric=metric,
            times=times,
            method=method,
        )
        return ModelStack(self._candidates, blender, folds, seed, resampled=self._resampled)._with_blend()

    def collect_parameters(self, candidates: str) -> pl.DataFrame:
        """List each `member` that was added under one name, with its tuned values.

        Args:
            candidates: The name under which the candidates were added.

        >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
        >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
        >>> grid, control = pl.DataFrame({"neighbors": [15, 45]}), ti.control_stack_grid()
        >>> candidates = ti.stacks().add_candidates(wf.tune_grid(folds, grid=grid, control=control), "knn")
        >>> candidates.collect_parameters("knn")["neighbors"].to_list()
        [15, 45]
        """
        return parameter_table([each.label for each in self._candidates], candidates, None)

    @property
    def _sources(self) -> Counter[str]:
        return Counter(each.label.source for each in self._candidates)

    def _free_name(self, given: TuneResults | Workflow) -> str:
        workflow = given._table.study.workflow._workflows[0] if isinstance(given, TuneResults) else given
        model, taken = workflow.extract_spec_parsnip().name, self._sources
        return next(name for n in count(1) if (name := model if n == 1 else f"{model}_{n}") not in taken)

    def _with(self, added: list[Candidate], resampled: SharedResults | None) -> "DataStack":
        if self._candidates and (resampled is None) != (self._resampled is None):
            raise ArgumentError(
                "A stack takes either results or workflows that have not been run. Resample this workflow too."
            )
        if not added:
            return self
        candidates = (*self._candidates, *added)
        if repeated := [name for name, n in Counter(each.label.name for each in candidates).items() if n > 1]:
            raise ArgumentError(
                f"Two candidates would be called {format_list(repeated)}. Pass another `name`."
            )
        if resampled is None:
            _check_agreement(added[0].workflow, candidates[0].workflow)
            return DataStack(candidates)
        resampled = resampled if self._resampled is None else self._resampled.joined(resampled)
        distinct = without_repeats(resampled.predicted)
        kept = tuple(each for each in candidates if each.label.name in distinct)
        return DataStack(kept, attrs.evolve(resampled, predicted=distinct))

    def __repr__(self) -> str:
        lines = [f"{source}: {pluralize(n, 'candidate')}" for source, n in self._sources.items()]
        if (resampled := self._resampled) is not None:
            lines.append(f"Outcome: {resampled.outcome.name}, held out by {resampled.resamples.title}")
        return "\n".join([f"Stack of {pluralize(len(self._candidates), 'candidate')}", *map(indented, lines)])


def _unrun(workflow: Workflow, name: str) -> tuple[list[Candidate], None]:
    check_type("candidates", workflow, Workflow, "workflows")
    return [Candidate.of(name, name, workflow, {})], None


def _check_agreement(new: Workflow, first: Workflow) -> None:
    """As far as can be told without rows."""
    check_same_weights(new._frequency_weights, first._frequency_weights)
    if new.event_choice and new.event_choice != first.event_choice:
        raise ArgumentError(
            "The first workflow chooses the stack's event. Give the others the same, or none."
        )


@public
def stacks() -> DataStack:
    """Start a stack: a model that blends the predictions of several workflows.

    Add candidates that have been resampled with :meth:`DataStack.add_candidates`, weigh them with
    :meth:`DataStack.blend_predictions`, and fit those that got a weight with :meth:`ModelStack.fit_members`. The
    weights come only from predictions for rows that each candidate had not seen. Unlike models gain the most.
    See :doc:`/stacks`.

    >>> data = ti.datasets.haberman()
    >>> folds, control = ti.vfold_cv(data, v=5, strata="Survival", seed=1), ti.control_stack_grid()
    >>> smote = ti.workflow(ti.recipe("Survival ~ .").step_smote(seed=1), ti.logistic_reg())
    >>> knn = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
    >>> fit = (
    ...     ti.stacks()
    ...     .add_candidates(smote.fit_resamples(folds, control=control), "smote")
    ...     .add_candidates(knn.tune_grid(folds, grid=pl.DataFrame({"neighbors": [15, 45]}), control=control), "knn")
    ...     .blend_predictions(seed=1)
    ...     .fit_members()
    ... )
    >>> fit.predict(data, "prob").columns
    ['.pred_Died', '.pred_Survived']
    """
    return DataStack()


@public
def control_stack_grid(**options: Any) -> Control:
    """:func:`control_grid` with `save_pred=True`, which a stack needs. `control_stack_resamples` is the same.

    Args:
        options: Those of :func:`control_grid`.

    >>> ti.control_stack_grid().save_pred
    True
    """
    return control_grid(**{"save_pred": True, **options})


control_stack_resamples = control_stack_grid


@public
def control_stack_bayes(**options: Any) -> Control:
    """:func:`control_bayes` with `save_pred=True`, which a stack needs.

    Args:
        options: Those of :func:`control_bayes`.

    >>> ti.control_stack_bayes(no_improve=5).save_pred
    True
    """
    return control_bayes(**{"save_pred": True, **options})


def collect_parameters(stack: DataStack | ModelStack | StackFit, candidates: str) -> pl.DataFrame:
    """List some of a stack's candidates, with their tuned values and, once it is blended, their weights in `coef`.

    Args:
        stack: A stack at any stage: with candidates only, blended, or fitted.
        candidates: The name under which the candidates were added.

    >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
    >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
    >>> grid, control = pl.DataFrame({"neighbors": [15, 45]}), ti.control_stack_grid()
    >>> candidates = ti.stacks().add_candidates(wf.tune_grid(folds, grid=grid, control=control), "knn")
    >>> ti.collect_parameters(candidates, "knn").columns
    ['member', 'neighbors']
    """
    return applicable(stack, "collect_parameters").collect_parameters(candidates)
