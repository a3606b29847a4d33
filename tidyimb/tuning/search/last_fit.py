"""The last fit: to all the training rows, scored once on the test rows."""

from functools import cached_property
from typing import Literal, NoReturn, cast, overload

import attrs
import numpy as np
import polars as pl

from tidyimb.core.checks import FLAG, check_type, public, public_methods
from tidyimb.core.errors import ArgumentError, DataError, warn
from tidyimb.core.keys import Run, run_directly
from tidyimb.core.random import SEED
from tidyimb.models.engine import EngineFit
from tidyimb.models.fitted import ModelFit
from tidyimb.models.spec import ModelSpec
from tidyimb.postprocess.tailor import FittedTailor
from tidyimb.recipes.fitted import FittedRecipe
from tidyimb.recipes.recipe import Recipe
from tidyimb.splits.resamples import Resamples
from tidyimb.splits.split import Split
from tidyimb.tuning.execution.control import Control, read_control, takes_control
from tidyimb.tuning.execution.folds import Fold
from tidyimb.tuning.execution.parameters import read_grid
from tidyimb.tuning.execution.run import run_trials
from tidyimb.tuning.execution.study import (
    Metrics,
    Study,
    warn_of_leak,
    warn_of_split_budget,
    workflow_and_rows,
)
from tidyimb.tuning.execution.table import TrialTable
from tidyimb.tuning.results.predictions import Values, in_front
from tidyimb.tuning.results.selection import MetricName
from tidyimb.tuning.results.tune_results import TuneResults
from tidyimb.tuning.search.grid import refuse_tuning
from tidyimb.verbs.methods import Resampled
from tidyimb.workflows.estimator import Estimator
from tidyimb.workflows.fitted import WorkflowFit
from tidyimb.workflows.summarising import own_scores, summarised
from tidyimb.workflows.workflow import Workflow


@public_methods
@attrs.frozen(eq=False, repr=False, slots=False)
class LastFit(TuneResults):
    """A fitted workflow, with its metrics and predictions for the test rows.

    :func:`last_fit` makes one.

    >>> split = ti.initial_split(ti.datasets.haberman(), strata="Survival", seed=1)
    >>> final = ti.logistic_reg().last_fit("Survival ~ .", split)
    >>> final.augment().height, final.extract_workflow().event
    (78, 'Died')
    """

    def collect_metrics(
        self, *, summarize: bool = True, type: Literal["long", "wide"] = "long"
    ) -> pl.DataFrame:
        """Each metric's `.estimate` on the test rows.

        Args:
            summarize: With False, add the column `id`, as other results have.
            type: "long" gives a row for each metric, and "wide" a column.

        >>> split = ti.initial_split(ti.datasets.haberman(), strata="Survival", seed=1)
        >>> final = ti.logistic_reg().last_fit("Survival ~ .", split)
        >>> final.collect_metrics().columns
        ['.metric', '.estimator', '.estimate', '.config']
        """
        FLAG.check("summarize", summarize)
        table = super().collect_metrics(summarize=False, type=type)
        return table.drop("id") if summarize else table

    def augment(self, *, parameters: Values = None) -> pl.DataFrame:
        """The test rows, with their predictions in front.

        Args:
            parameters: It is there to match other results. A last fit has only one candidate, so leave it out.

        >>> split = ti.initial_split(ti.datasets.haberman(), strata="Survival", seed=1)
        >>> final = ti.logistic_reg().last_fit("Survival ~ .", split)
        >>> final.augment().columns[:4]
        ['.pred_class', '.pred_Died', '.pred_Survived', 'Age']
        """
        self._positions_of(parameters)
        if (score := self._table.trials[0][0].score) is None or score.predictions is None:
            raise self._failure()
        return in_front(self, score.predictions, self._table.resamples[0].testing())

    def fit_best(
        self, metric: MetricName = None, parameters: Values = None, *, add_validation_set: bool = False
    ) -> NoReturn:
        """Always raise an error, since this would train on the test rows. Use :meth:`extract_workflow`.

        Args:
            metric: Not used.
            parameters: Not used.
            add_validation_set: Not used.

        >>> split = ti.initial_split(ti.datasets.haberman(), strata="Survival", seed=1)
        >>> final = ti.logistic_reg().last_fit("Survival ~ .", split)
        >>> final.fit_best()
        Traceback (most recent call last):
        tidyimb.core.errors.ArgumentError: ...Test rows must neither choose a model nor train ...
        """
        raise ArgumentError(
            "Test rows must neither choose a model nor train it. Use extract_workflow() on the last fit, "
            "or fit_best() on the results of resampling."
        )

    def extract_workflow(self) -> WorkflowFit:  # type: ignore[override]
        """The fitted workflow. Its :func:`training_summary` has the scores of the test rows.

        >>> split = ti.initial_split(ti.datasets.haberman(), strata="Survival", seed=1)
        >>> final = ti.logistic_reg().last_fit("Survival ~ .", split)
        >>> final.extract_workflow().predict({"Age": 45, "OpYear": 62, "AxNodes": 30}).item()
        'Died'
        """
        return self._fit

    @cached_property
    def _fit(self) -> WorkflowFit:
        if (fit := self._table.trials[0][0].fit) is None:
            raise self._failure()
        split, workflow = self._table.resamples[0], self._table.study.workflow
        scores = own_scores(fit, split.testing(), "test rows", workflow._workflows[0]._frequency_weights)
        fit = summarised(fit, workflow._workflows, split.training(), scores)
        if not isinstance(fit, WorkflowFit) or not isinstance(workflow, Workflow):
            return cast(WorkflowFit, fit)
        model = fit.model
        # A fit from another process comes back without the rows that its profile intervals need.
        if model.engine_fit.profiles and model.source and model.source.reference is None:
            problem = model._training_problem(split.training())
            model = attrs.evolve(model, source=attrs.evolve(model.source, reference=problem))
        as_written = workflow._without_rows()._carrying(fit.workflow.related_by)
        return attrs.evolve(fit, workflow=as_written, model=model)

    @overload
    def extract_recipe(self, *, estimated: Literal[True] = True) -> FittedRecipe: ...
    @overload
    def extract_recipe(self, *, estimated: Literal[False]) -> Recipe: ...
    def extract_recipe(self, *, estimated: bool = True) -> FittedRecipe | Recipe:
        """The recipe, as trained on the training rows.

        Args:
            estimated: With False, give the recipe as it was before training.

        >>> split = ti.initial_split(ti.datasets.haberman(), strata="Survival", seed=1)
        >>> final = ti.logistic_reg().last_fit(ti.recipe("Survival ~ .").step_normalize(), split)
        >>> final.extract_recipe().tidy(1).row(0)[:2]
        ('Age', 'mean')
        """
        fit = self.extract_workflow()
        return fit.extract_recipe() if estimated else fit.extract_recipe(estimated=False)

    def extract_preprocessor(self) -> Recipe | str:
        """The recipe, untrained, or the formula.

        >>> split = ti.initial_split(ti.datasets.haberman(), strata="Survival", seed=1)
        >>> final = ti.logistic_reg().last_fit("Survival ~ .", split)
        >>> final.extract_preprocessor()
        'Survival ~ .'
        """
        return self.extract_workflow().extract_preprocessor()

    def extract_spec_parsnip(self) -> ModelSpec:
        """The specification of the model that was fitted.

        >>> split = ti.initial_split(ti.datasets.haberman(), strata="Survival", seed=1)
        >>> final = ti.logistic_reg().last_fit("Survival ~ .", split)
        >>> final.extract_spec_parsnip()
        logistic_reg().set_engine('glm')  # classification, by NumPy
        """
        return self.extract_workflow().extract_spec_parsnip()

    def extract_fit_parsnip(self) -> ModelFit:
        """The fitted model, which takes rows that the recipe has already baked.

        >>> split = ti.initial_split(ti.datasets.haberman(), strata="Survival", seed=1)
        >>> final = ti.logistic_reg().last_fit("Survival ~ .", split)
        >>> final.extract_fit_parsnip().tidy()["term"].to_list()
        ['(Intercept)', 'Age', 'OpYear', 'AxNodes']
        """
        return self.extract_workflow().extract_fit_parsnip()

    def extract_fit_engine(self) -> EngineFit:
        """The engine's own fit, an :class:`EngineFit`, which works on arrays and holds what was learned.

        >>> split = ti.initial_split(ti.datasets.haberman(), strata="Survival", seed=1)
        >>> final = ti.logistic_reg().last_fit("Survival ~ .", split)
        >>> isinstance(final.extract_fit_engine(), ti.EngineFit)
        True
        """
        return self.extract_workflow().extract_fit_engine()

    def extract_tailor(self) -> FittedTailor:
        """The fitted tailor, which shows the threshold or the calibration that it learned.

        >>> split = ti.initial_split(ti.datasets.haberman(), strata="Survival", seed=1)
        >>> wf = ti.workflow("Survival ~ .", ti.logistic_reg(), ti.tailor().adjust_probability_threshold(0.3))
        >>> wf.last_fit(split).extract_tailor().threshold
        0.3
        """
        return self.extract_workflow().extract_tailor()

    def _failure(self) -> DataError:
        return DataError(f"The fit failed: {self._table.trials[0][0].notes[-1].note}")


@attrs.frozen(eq=False)
class FinalSplit:
    """A first split as the one resample of a run."""

    resamples: Resamples
    training: pl.DataFrame
    validation: pl.DataFrame | None

    @classmethod
    def of(cls, split: object, add_validation_set: bool) -> "FinalSplit":
        check_type("split", split, Split, "made by a function such as initial_split()")
        assert isinstance(split, Split)
        FLAG.check("add_validation_set", add_validation_set)
        if add_validation_set and "validation" not in split.rows:
            raise ArgumentError("This split has no validation set to add.")
        parts = ["training", "validation"] if add_validation_set else ["training"]
        rows = {
            "training": np.concatenate([(split.as_drawn or split.rows)[part] for part in parts]),
            "testing": split.rows["testing"],
        }
        pair = Split(split.data, rows, related_by=split._related_by)
        resamples = Resamples(split.data, (pair,), pl.DataFrame({"id": ["train/test split"]}), "the last fit")
        is_spare = "validation" in split.rows and not add_validation_set
        return cls(resamples, pair.training(), split.validation() if is_spare else None)

    def fold(self, seed: int | None) -> Fold:
        SEED.check("seed", seed)
        return Fold(self.resamples[0], seed, calibration=self.validation)

    def study(
        self,
        workflow: Estimator,
        metrics: Metrics = None,
        control: Control | None = None,
        run: Run = run_directly,
    ) -> Study:
        refuse_tuning(workflow, "Give them values with finalize_workflow().")
        warn_of_leak(workflow, self.resamples)
        warn_of_split_budget(workflow, self.resamples)
        control = attrs.evolve(read_control(control), save_pred=True)
        study = Study.of(
            workflow, *read_grid(workflow, 1, None, self.training), self.training, metrics, control, run
        )
        return attrs.evolve(study, scoring=attrs.evolve(study.scoring, keeps_fit=True))


@public
@takes_control
def last_fit(
    object: Resampled,
    preprocessor: Recipe | str | Split | None = None,
    split: Split | None = None,
    *,
    metrics: Metrics = None,
    control: Control | None = None,
    add_validation_set: bool = False,
    seed: int | None = None,
) -> LastFit:
    """Fit to a split's training rows, and score its test rows.

    Call it once, when every choice has been made. It gives both the model to use and an honest estimate of how well it
    does.

    Args:
        object: A workflow or a stack, or a model if a `preprocessor` follows.
        preprocessor: For a model, its recipe or formula. For a workflow, the split may stand here.
        split: The result of a function such as :func:`initial_split`. If it has three parts, a tailor learns from the
            validation rows.
        metrics: A metric, a list of them or a :func:`metric_set`. By default `roc_auc`, `accuracy` and `brier_class`,
            or for regression `rmse` and `rsq`.
        control: From :func:`control_last_fit`. The predictions are always saved.
        add_validation_set: Train on the validation rows too. A tailor then learns out of fold.
        seed: Fixes the fit. By default it follows `set_seed`.

    Returns:
        A :class:`LastFit`, for `collect_metrics`, `augment` and `extract_workflow`.

    >>> split = ti.initial_split(ti.datasets.haberman(), strata="Survival")
    >>> final = ti.logistic_reg().last_fit("Survival ~ .", split)
    >>> final.collect_predictions().height, final.extract_workflow().event
    (78, 'Died')
    """
    workflow, rows = workflow_and_rows(object, preprocessor, split)
    final = FinalSplit.of(rows, add_validation_set)
    study = final.study(workflow, metrics, control)
    (table,) = run_trials([TrialTable.not_run(study, final.resamples)], [final.fold(seed)])
    for note in table.trials[0][0].notes:
        if note.type == "error" and note.location != "extract":
            raise DataError(note.note)
        warn(note.note)
    return LastFit(table)
