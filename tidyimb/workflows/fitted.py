"""A fitted workflow."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Literal, overload

import attrs
import polars as pl

from tidyimb.core.arrays import Bools, Floats
from tidyimb.core.checks import public_methods
from tidyimb.core.errors import ArgumentError
from tidyimb.core.keys import Run, run_directly
from tidyimb.core.saved import saved_as
from tidyimb.core.text import indented
from tidyimb.data.frames import AnyFrame, pick
from tidyimb.data.outcome import Outcome
from tidyimb.data.schema import Labels, Schema, with_trained_types
from tidyimb.data.summaries.training import TrainingSummary
from tidyimb.data.training import OUTCOME
from tidyimb.models.engine import EngineFit, RawPredictions
from tidyimb.models.fitted import ConfMethod, ModelFit
from tidyimb.models.spec import ModelSpec
from tidyimb.postprocess.adjustment import HeldOut, TailorInputs
from tidyimb.postprocess.tailor import FittedTailor, Tailor
from tidyimb.recipes.fitted import FittedRecipe
from tidyimb.recipes.input_labels import labels_of_inputs
from tidyimb.recipes.recipe import Recipe
from tidyimb.verbs.functions import applicable
from tidyimb.workflows.tailored import Tailored

if TYPE_CHECKING:
    from plotnine import ggplot

    from tidyimb.workflows.workflow import Workflow


@saved_as("fitted_workflow")
@public_methods
@attrs.frozen(repr=False, eq=False)
class WorkflowFit(Tailored):
    """A workflow after fitting. It takes raw rows, and keeps only what its steps and model have learned.

    :meth:`Workflow.fit` makes one. Predicting bakes the rows with the trained recipe, without its samplers, and then
    applies the model and any tailor. :func:`save` writes it to a file.

    >>> wf = ti.workflow(ti.recipe("Survival ~ .").step_normalize(), ti.logistic_reg())
    >>> fit = wf.fit(ti.datasets.haberman())
    >>> fit.predict({"Age": 45, "OpYear": 62, "AxNodes": 30}).item()
    'Died'
    """

    workflow: "Workflow"
    recipe: FittedRecipe | None
    model: ModelFit
    tailor: FittedTailor | None = None
    trained_on: TrainingSummary | None = None

    @property
    def outcome(self) -> Outcome:
        """The outcome's name and, for classes, its levels and its event."""
        return self.model.outcome

    @property
    def _extra_types(self) -> list[str]:
        return [*self.model._extra_types, *self._tailor_types]

    @property
    def threshold(self) -> float | None:
        """The probability from which a row is called an event. None if no one threshold decides."""
        return self.model.threshold if self.tailor is None else self.tailor.threshold

    def _scores(self, frame: pl.DataFrame) -> RawPredictions:
        return self._adjusted(self.model._scores(self._baked(frame)))

    def _linear_model(self, frame: pl.DataFrame, type: str) -> tuple[EngineFit, Floats, Bools]:
        if self.tailor is not None and type != "raw":
            raise ArgumentError(
                "The model's intervals do not allow for a tailor. Ask a workflow without one."
            )
        return self.model._linear_model(self._baked(frame), type)

    def _adjusted(self, scores: RawPredictions) -> RawPredictions:
        return (
            scores
            if self.tailor is None
            else RawPredictions(self.tailor._apply(scores.values), scores.extras)
        )

    def _with_tailor(self, tailor: Tailor | None, rows: HeldOut | None) -> "WorkflowFit":
        """The last stage of a fit. `rows` are for a tailor that learns."""
        if tailor is None:
            return self
        tailor._check_frequencies(self.workflow._frequency_weights)
        model, classes = self.model, tailor._check_outcome(self.outcome)
        inputs = TailorInputs(classes, model.natural_shares, model.trained_shares, rows, model.follows_shares)
        return attrs.evolve(self, tailor=tailor._learn(inputs))

    @property
    def predictors(self) -> list[str]:
        if self.recipe is None:
            return self.model.predictors
        sources = self.recipe._sources_of(self.model.predictors)
        return [name for name in self.recipe.inputs if name in sources]

    @property
    def _input_types(self) -> Schema:
        if self.recipe is None:
            return self.model._input_types
        unused = set(self.recipe._optional_inputs) - set(self.predictors)
        steps = reversed(self.recipe._applied_steps)
        seen = {name: levels for each in steps for name, levels in each.fitted.seen_levels().items()}
        return {
            name: pl.Enum(seen[name]) if dtype == pl.String and name in seen else dtype
            for name, dtype in self.recipe.inputs.items()
            if name not in unused
        }

    def _truth(self, frame: pl.DataFrame, run: Run = run_directly) -> pl.Series | None:
        if self.recipe is None:
            return self.model._truth(frame)
        outcomes = [name for name, role in self.recipe.input_roles.items() if role == OUTCOME]
        if not all(name in frame for name in outcomes):
            return None
        if self.workflow.model_formula is None and self.recipe._leaves_alone(outcomes):
            return self.model._truth(self._matched(frame, outcomes))
        recipe, frame = self.recipe, self._matched(frame, self.recipe.inputs)
        return self.model._truth(recipe._bake_with_skipped_steps(frame, every_row=True, run=run))

    def _describe_null_causes(self, frame: pl.DataFrame) -> list[str]:
        causes = []
        if (recipe := self.recipe) is not None:
            types = self._input_types  # an outcome of another type is no fault here
            read = pick(self._matched(frame, types), types)
            causes = recipe._describe_new_levels(read) + recipe._describe_undefined(read)
        return causes + self.model._describe_null_causes(self._baked(frame))

    def tidy(
        self,
        *,
        exponentiate: bool = False,
        conf_int: bool = False,
        conf_level: float = 0.95,
        conf_method: ConfMethod = "profile",
        data: "AnyFrame | None" = None,
    ) -> pl.DataFrame:
        """The model's coefficients for the columns that the recipe made, as :meth:`ModelFit.tidy` gives them.

        Args:
            exponentiate: Give odds ratios. As in R, `std.error` stays on the log-odds scale.
            conf_int: Add `conf.low` and `conf.high`.
            conf_level: Their confidence level.
            conf_method: "profile" for R's profile-likelihood limits, or "wald".
            data: The training frame, for profiling a fit that was loaded or unpickled, and so has no rows.

        >>> fit = ti.workflow("Survival ~ .", ti.logistic_reg()).fit(ti.datasets.haberman())
        >>> fit.tidy().columns
        ['term', 'estimate', 'std.error', 'statistic', 'p.value']
        """
        return self.model.tidy(
            exponentiate=exponentiate,
            conf_int=conf_int,
            conf_level=conf_level,
            conf_method=conf_method,
            data=data,
        )

    def glance(self) -> pl.DataFrame:
        """One row that describes the model's fit, as :meth:`ModelFit.glance` gives it.

        >>> fit = ti.workflow("Survival ~ .", ti.logistic_reg()).fit(ti.datasets.haberman())
        >>> fit.glance()["nobs"].item()
        306
        """
        return self.model.glance()

    def oob_predictions(self) -> pl.DataFrame:
        """A forest's out-of-bag predictions, before any tailor: see :meth:`ModelFit.oob_predictions`.

        >>> fit = ti.workflow("Survival ~ .", ti.rand_forest(trees=50, seed=1)).fit(ti.datasets.haberman())
        >>> fit.oob_predictions().columns
        ['.pred_class', '.pred_Died', '.pred_Survived', 'Survival']
        """
        return self.model.oob_predictions()

    def history(self) -> pl.DataFrame:
        """The model's loss after each epoch or boosting round, as :meth:`ModelFit.history` gives it.

        >>> spec = ti.boost_tree(trees=3).set_engine("xgboost", history=True)
        >>> ti.workflow("Survival ~ .", spec).fit(ti.datasets.haberman()).history().columns
        ['iteration', 'training']
        """
        return self.model.history()

    def autoplot(self, depth: int | None = None) -> "ggplot":
        """Draw the model's tree, as :meth:`ModelFit.autoplot` does. It shows baked columns, and no tailor.

        Args:
            depth: The most splits to draw above a node. By default, as many as give at most 16 branches.

        >>> plot = ti.workflow("Class ~ .", ti.decision_tree()).fit(ti.datasets.two_class_dat()).autoplot(depth=2)
        """
        return self.model.autoplot(depth)

    @overload
    def extract_recipe(self, *, estimated: Literal[True] = True) -> FittedRecipe: ...
    @overload
    def extract_recipe(self, *, estimated: Literal[False]) -> Recipe: ...
    def extract_recipe(self, *, estimated: bool = True) -> FittedRecipe | Recipe:
        """The trained recipe, which can bake rows and show what each step learned.

        Args:
            estimated: With False, give the recipe as it was before training.

        >>> wf = ti.workflow(ti.recipe("Survival ~ .").step_normalize(), ti.logistic_reg())
        >>> fit = wf.fit(ti.datasets.haberman())
        >>> fit.extract_recipe().tidy(1).row(0)[:2]
        ('Age', 'mean')
        """
        untrained = self.workflow.preprocessor
        if self.recipe is None or not isinstance(untrained, Recipe):
            raise ArgumentError("This workflow has a formula, not a recipe.")
        return self.recipe if estimated else untrained

    def extract_preprocessor(self) -> Recipe | str:
        """The recipe, untrained, or the formula.

        >>> fit = ti.workflow("Survival ~ .", ti.logistic_reg()).fit(ti.datasets.haberman())
        >>> fit.extract_preprocessor()
        'Survival ~ .'
        """
        return self.workflow.extract_preprocessor()

    def extract_tailor(self) -> FittedTailor:
        """The fitted tailor, which shows the threshold or the calibration that it learned.

        >>> post = ti.tailor().adjust_probability_threshold(0.3)
        >>> fit = ti.workflow("Survival ~ .", ti.logistic_reg(), post).fit(ti.datasets.haberman())
        >>> fit.extract_tailor().threshold
        0.3
        """
        if self.tailor is None:
            raise ArgumentError("This workflow has no tailor.")
        return self.tailor

    def extract_spec_parsnip(self) -> ModelSpec:
        """The specification of the model that was fitted.

        >>> fit = ti.workflow("Survival ~ .", ti.logistic_reg()).fit(ti.datasets.haberman())
        >>> fit.extract_spec_parsnip()
        logistic_reg().set_engine('glm')  # classification, by NumPy
        """
        return self.model.spec

    def extract_fit_parsnip(self) -> ModelFit:
        """The fitted model, which takes rows that the recipe has already baked.

        >>> wf = ti.workflow(ti.recipe("Survival ~ .").step_normalize(), ti.logistic_reg())
        >>> fit = wf.fit(ti.datasets.haberman())
        >>> fit.extract_fit_parsnip().predict({"Age": 0.0, "OpYear": 0.0, "AxNodes": 3.0}).item()
        'Died'
        """
        return self.model

    def extract_fit_engine(self) -> EngineFit:
        """The engine's own fit, an :class:`EngineFit`, which works on arrays and holds what was learned.

        >>> fit = ti.workflow("Survival ~ .", ti.logistic_reg()).fit(ti.datasets.haberman())
        >>> isinstance(fit.extract_fit_engine(), ti.EngineFit)
        True
        """
        return self.model.extract_fit_engine()

    def _baked(self, frame: pl.DataFrame, run: Run = run_directly) -> pl.DataFrame:
        if (recipe := self.recipe) is None:
            return frame
        unused = [name for name in recipe._optional_inputs if name not in self.model.input.design.inputs]
        frame = self._matched(frame, recipe.inputs.keys() - unused)
        return recipe._apply(frame, unused, every_row=True, run=run)

    def _matched(self, frame: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
        """Match these inputs to the labels of training, some of which the model knows and the recipe does not."""
        inputs = self.extract_recipe().inputs
        return with_trained_types(frame, {name: inputs[name] for name in names}, self._input_labels)

    @cached_property
    def _input_labels(self) -> Labels:
        recipe, classes = self.extract_recipe(), {self.outcome.name: self.classes} if self.classes else {}
        of_model = {**self.model.input.design.input_labels, **classes}
        return labels_of_inputs(recipe.inputs, recipe._applied_steps, of_model)

    def __repr__(self) -> str:
        parts = self.workflow._describe_parts()
        if self.recipe is not None:
            parts[0] = repr(self.recipe)
        return "\n".join(
            ["Fitted workflow", *map(indented, [*parts, self.model, *filter(None, [self.tailor])])]
        )


@overload
def extract_recipe(fit: WorkflowFit, *, estimated: Literal[True] = True) -> FittedRecipe: ...
@overload
def extract_recipe(fit: WorkflowFit, *, estimated: Literal[False]) -> Recipe: ...
def extract_recipe(fit: WorkflowFit, *, estimated: bool = True) -> FittedRecipe | Recipe:
    """A fitted workflow's trained recipe, which can bake rows and show what each step learned.

    Args:
        fit: A fitted workflow, or the result of :func:`last_fit`.
        estimated: With False, give the recipe as it was before training.

    >>> wf = ti.workflow(ti.recipe("Survival ~ .").step_normalize(), ti.logistic_reg())
    >>> fit = wf.fit(ti.datasets.haberman())
    >>> ti.extract_recipe(fit).tidy(1).row(0)[:2]
    ('Age', 'mean')
    """
    fit = applicable(fit, "extract_recipe")
    return fit.extract_recipe() if estimated else fit.extract_recipe(estimated=False)


def extract_preprocessor(workflow: "Workflow | WorkflowFit") -> Recipe | str:
    """A workflow's untrained recipe, or its formula.

    Args:
        workflow: A workflow, fitted or not, or the result of :func:`last_fit`.

    >>> ti.extract_preprocessor(ti.workflow("y ~ a + b", ti.logistic_reg()))
    'y ~ a + b'
    """
    return applicable(workflow, "extract_preprocessor").extract_preprocessor()


def extract_spec_parsnip(x: "Workflow | WorkflowFit | ModelFit") -> ModelSpec:
    """The model specification of a workflow or a fit.

    Args:
        x: A workflow, a fitted workflow or model, or the result of :func:`last_fit`.

    >>> ti.extract_spec_parsnip(ti.workflow("y ~ .", ti.logistic_reg()))
    logistic_reg().set_engine('glm')  # classification, by NumPy
    """
    return applicable(x, "extract_spec_parsnip").extract_spec_parsnip()


def extract_tailor(fit: WorkflowFit) -> FittedTailor:
    """A fitted workflow's tailor, which shows the threshold or the calibration that it learned.

    Args:
        fit: A fitted workflow, or the result of :func:`last_fit`.

    >>> post = ti.tailor().adjust_probability_threshold(0.3)
    >>> fit = ti.workflow("Survival ~ .", ti.logistic_reg(), post).fit(ti.datasets.haberman())
    >>> ti.extract_tailor(fit).threshold
    0.3
    """
    return applicable(fit, "extract_tailor").extract_tailor()


def extract_fit_parsnip(fit: WorkflowFit) -> ModelFit:
    """A fitted workflow's model, a :class:`ModelFit`, which takes rows that the recipe has already baked.

    Args:
        fit: A fitted workflow, or the result of :func:`last_fit`.

    >>> fit = ti.workflow("Survival ~ .", ti.logistic_reg()).fit(ti.datasets.haberman())
    >>> ti.extract_fit_parsnip(fit).predictors
    ['Age', 'OpYear', 'AxNodes']
    """
    return applicable(fit, "extract_fit_parsnip").extract_fit_parsnip()


def extract_fit_engine(fit: WorkflowFit | ModelFit) -> EngineFit:
    """The engine's own fit, an :class:`EngineFit`, which works on arrays and holds what was learned.

    Args:
        fit: A fitted workflow or model, or the result of :func:`last_fit`.

    >>> fit = ti.workflow("Survival ~ .", ti.logistic_reg()).fit(ti.datasets.haberman())
    >>> isinstance(ti.extract_fit_engine(fit), ti.EngineFit)
    True
    """
    return applicable(fit, "extract_fit_engine").extract_fit_engine()
