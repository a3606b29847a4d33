"""A workflow before fitting."""

import datetime as dt
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs
import polars as pl

from tidyimb.core.checks import check_type, public, public_methods
from tidyimb.core.errors import ArgumentError, warn
from tidyimb.core.keys import Run, run_directly
from tidyimb.core.placeholders import fill_checked, refuse_placeholders
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list, indented
from tidyimb.data.case_weights import WeightColumn
from tidyimb.data.frames import AnyFrame, as_frame
from tidyimb.data.outcome import EventChoice, Label, WorkflowEventLevel
from tidyimb.data.relations import NOT_RELATED, RelatedBy, mark_of
from tidyimb.data.training import OUTCOME, PREDICTOR, TrainingData
from tidyimb.formula import Formula
from tidyimb.models.spec import ModelSpec, check_spec, read_parameters
from tidyimb.models.xy import refuse_separate_outcome
from tidyimb.postprocess.tailor import Tailor
from tidyimb.recipes.recipe import Recipe
from tidyimb.recipes.related_rows import related_by_roles
from tidyimb.recipes.roles import RoleUpdate
from tidyimb.selectors import Columns, as_selector
from tidyimb.splits.raw import RawRows
from tidyimb.verbs.functions import applicable
from tidyimb.weights.schemes import Weights, WeightScheme, as_weights, refuse_second
from tidyimb.workflows.estimator import Estimator, SharedFit
from tidyimb.workflows.fitted import WorkflowFit
from tidyimb.workflows.pipeline import fit_pipeline
from tidyimb.workflows.preprocessing import preprocess_usable_rows
from tidyimb.workflows.related_rows import with_stated_relations
from tidyimb.workflows.summarising import summarised, workflow_scores


@saved_as("workflow")
@public_methods
@attrs.frozen(repr=False)
class Workflow(Estimator):
    """A recipe or a formula, a model, and any tailor and case weights, which are fitted and resampled as one.

    :func:`workflow` makes one. Each method returns a new workflow, and :meth:`fit` returns a :class:`WorkflowFit`.

    >>> ti.workflow().add_formula("y ~ .").add_model(ti.logistic_reg())
    Workflow
      Formula: y ~ .
      Model: logistic_reg().set_engine('glm')  # classification, by NumPy
    """

    preprocessor: Recipe | Formula | None = None
    model: ModelSpec | None = None
    model_formula: Formula | None = None
    postprocessor: Tailor | None = None
    weight_column: WeightColumn | None = None
    weight_scheme: WeightScheme | None = None
    event_choice: EventChoice = attrs.field(factory=EventChoice)
    related_by: RelatedBy = NOT_RELATED

    def __attrs_post_init__(self) -> None:
        if isinstance(self.preprocessor, Recipe):
            if self.weight_column is not None and self.weight_column != self.preprocessor.weight_column:
                refuse_second(self.preprocessor.weight_column, self.weight_column)
            if self.weight_scheme is not None:
                refuse_second(self.preprocessor._weight_scheme, self.weight_scheme)

        if (
            isinstance(self.preprocessor, Formula)
            and self.model_formula is not None
            and self.preprocessor.computed
        ):
            raise ArgumentError(
                f"The model's formula would discard {format_list(self.preprocessor.computed)} of the workflow's "
                "formula. Put every term in one of them."
            )

    def add_recipe(self, recipe: Recipe) -> "Workflow":
        """Preprocess with a recipe. The workflow trains it at each fit, so resamples never share what it learns.

        Args:
            recipe: A recipe that has not been prepped.

        >>> ti.workflow().add_recipe(ti.recipe("y ~ .").step_normalize())
        Workflow
          Recipe: y ~ .
            1. step_normalize(all_numeric_predictors(), na_rm=True)
          Model: none
        """
        check_type("recipe", recipe, Recipe, "a recipe that has not been prepped")
        return self._add_preprocessor(recipe)

    def remove_recipe(self) -> "Workflow":
        """Drop the recipe, if there is one.

        >>> ti.workflow(ti.recipe("y ~ .")).remove_recipe()
        Workflow
          Preprocessor: none
          Model: none
        """
        return attrs.evolve(self, preprocessor=None) if isinstance(self.preprocessor, Recipe) else self

    def update_recipe(self, recipe: Recipe) -> "Workflow":
        """Replace the recipe, and keep the other parts.

        Args:
            recipe: A recipe that has not been prepped.

        >>> rec = ti.recipe("y ~ .")
        >>> len(ti.workflow(rec).update_recipe(rec.step_smote()).extract_preprocessor().steps)
        1
        """
        return self.remove_recipe().add_recipe(recipe)

    def add_formula(self, formula: str) -> "Workflow":
        """Choose the outcome and the predictors with a formula, in place of a recipe.

        Args:
            formula: The outcome and the predictors, such as `"y ~ a * b + log(c)"`.

        >>> ti.workflow().add_formula("y ~ a * b").extract_preprocessor()
        'y ~ a * b'
        """
        return self._add_preprocessor(Formula.parse(formula))

    def remove_formula(self) -> "Workflow":
        """Drop the formula, if there is one.

        >>> ti.workflow("y ~ .").remove_formula()
        Workflow
          Preprocessor: none
          Model: none
        """
        return attrs.evolve(self, preprocessor=None) if isinstance(self.preprocessor, Formula) else self

    def update_formula(self, formula: str) -> "Workflow":
        """Replace the formula, and keep the other parts.

        Args:
            formula: The outcome and the predictors, such as `"y ~ a * b + log(c)"`.

        >>> ti.workflow("y ~ .").update_formula("y ~ a").extract_preprocessor()
        'y ~ a'
        """
        return self.remove_formula().add_formula(formula)

    def add_variables(self, outcomes: Columns, predictors: Columns) -> "Workflow":
        """Preprocess only by choosing the columns. This adds a recipe that has these roles and no steps.

        Args:
            outcomes: The outcome's column.
            predictors: The predictors, as names or a selector. The outcome is never among them.

        >>> wf = ti.workflow().add_variables("Survival", ["Age", "AxNodes"]).add_model(ti.logistic_reg())
        >>> wf.fit(ti.datasets.haberman()).predictors
        ['Age', 'AxNodes']
        """
        chosen = {PREDICTOR: predictors, OUTCOME: outcomes}  # so the outcome is never a predictor
        roles = tuple(RoleUpdate(as_selector(columns), role, None) for role, columns in chosen.items())
        return self._add_preprocessor(Recipe(None, role_updates=roles))

    def add_model(self, spec: ModelSpec, formula: str | None = None) -> "Workflow":
        """Add the model.

        Args:
            spec: A model, such as `ti.logistic_reg()`.
            formula: A formula for the model alone, which is applied to the columns that the preprocessor gives.

        >>> ti.workflow("y ~ .").add_model(ti.logistic_reg()).extract_spec_parsnip()
        logistic_reg().set_engine('glm')  # classification, by NumPy
        """
        check_spec(spec)
        if self.model is not None:
            raise ArgumentError("The workflow already has a model. Replace it with update_model().")
        return attrs.evolve(
            self, model=spec, model_formula=None if formula is None else Formula.parse(formula)
        )

    def remove_model(self) -> "Workflow":
        """Drop the model, if there is one.

        >>> ti.workflow("y ~ .", ti.logistic_reg()).remove_model()
        Workflow
          Formula: y ~ .
          Model: none
        """
        return attrs.evolve(self, model=None, model_formula=None)

    def update_model(self, spec: ModelSpec, formula: str | None = None) -> "Workflow":
        """Replace the model and its formula, and keep the other parts.

        Args:
            spec: A model, such as `ti.logistic_reg()`.
            formula: A formula for the model alone, which is applied to the columns that the preprocessor gives.

        >>> ti.workflow("y ~ .", ti.logistic_reg()).update_model(ti.rand_forest()).extract_spec_parsnip().name
        'rand_forest'
        """
        return self.remove_model().add_model(spec, formula)

    def add_tailor(self, tailor: Tailor) -> "Workflow":
        """Adjust the model's predictions with a :func:`tailor`, as by a threshold or a calibration.

        Args:
            tailor: A tailor that has not been fitted.

        >>> post = ti.tailor().adjust_probability_threshold(0.3)
        >>> ti.workflow("Survival ~ .", ti.logistic_reg()).add_tailor(post).fit(ti.datasets.haberman()).threshold
        0.3
        """
        check_type("tailor", tailor, Tailor, "a tailor() that has not been fitted")
        if self.postprocessor is not None:
            raise ArgumentError("The workflow already has a tailor. Replace it with update_tailor().")
        return attrs.evolve(self, postprocessor=tailor)

    def remove_tailor(self) -> "Workflow":
        """Drop the tailor, if there is one.

        >>> post = ti.tailor().adjust_probability_threshold(0.3)
        >>> ti.workflow("Survival ~ .", ti.logistic_reg(), post).remove_tailor().fit(ti.datasets.haberman()).threshold
        0.5
        """
        return attrs.evolve(self, postprocessor=None)

    def update_tailor(self, tailor: Tailor) -> "Workflow":
        """Replace the tailor, and keep the other parts.

        Args:
            tailor: A tailor that has not been fitted.

        >>> wf = ti.workflow("Survival ~ .", ti.logistic_reg(), ti.tailor().adjust_probability_threshold(0.3))
        >>> wf.update_tailor(ti.tailor().adjust_probability_threshold(0.2)).fit(ti.datasets.haberman()).threshold
        0.2
        """
        return self.remove_tailor().add_tailor(tailor)

    def add_case_weights(self, weights: Weights = None) -> "Workflow":
        """Weigh the training rows, as :meth:`Recipe.add_case_weights` does. A scheme comes after the whole recipe.

        Args:
            weights: A column of weights, a mapping from classes to weights, or a scheme. By default each class gets the
                same total.

        >>> wf = ti.workflow("Survival ~ 1", ti.logistic_reg()).add_case_weights()
        >>> wf.fit(ti.datasets.haberman()).predict({"Age": 50}, "prob")[".pred_Died"].round(2).item()
        0.5
        """
        added = as_weights(weights)
        if isinstance(added, WeightColumn):
            refuse_second(self.weight_column, added)
            return attrs.evolve(self, weight_column=added)
        refuse_second(self.weight_scheme, added)
        return attrs.evolve(self, weight_scheme=added)

    def remove_case_weights(self) -> "Workflow":
        """Drop the workflow's case weights. Those of its recipe stay.

        >>> ti.workflow("y ~ .").add_case_weights().remove_case_weights()
        Workflow
          Formula: y ~ .
          Model: none
        """
        return attrs.evolve(self, weight_column=None, weight_scheme=None)

    def update_case_weights(self, weights: Weights = None) -> "Workflow":
        """Replace the workflow's case weights.

        Args:
            weights: A column of weights, a mapping from classes to weights, or a scheme. By default each class gets the
                same total.

        >>> ti.workflow("y ~ .").add_case_weights().update_case_weights({"Died": 4})
        Workflow
          Formula: y ~ .
          Case weights: {'Died': 4}
          Model: none
        """
        return self.remove_case_weights().add_case_weights(weights)

    def finalize_workflow(self, parameters: Mapping[str, Any] | pl.DataFrame) -> "Workflow":
        """Give values to the `tune()` placeholders, so that the workflow can be fitted.

        The result of `select_best` also passes on the group and time of the resamples.

        Args:
            parameters: The values by id, as a mapping or a frame of one row, such as the result of `select_best`.

        >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
        >>> wf.finalize_workflow({"neighbors": 25}).extract_spec_parsnip().neighbors
        25
        """
        return fill_checked(self, read_parameters(parameters))._carrying(mark_of(parameters))

    def fit(
        self,
        data: AnyFrame,
        data_calibration: "AnyFrame | None" = None,
        *,
        group: str | None = None,
        time: str | None = None,
        gap: float | dt.timedelta | None = None,
    ) -> WorkflowFit:
        """Train the preprocessor on `data`, fit the model to its result, and then any tailor.

        Early stopping, tailors, target encoding and an SVM's probabilities all learn from rows that are held out
        from the model. `group` and `time` say how to choose those, and the fit's `workflow` remembers them. They can
        also come from a recipe's roles, or from the split that gave `data`. A `.` in the formula leaves out the
        columns that you name here.

        Args:
            data: The training rows.
            data_calibration: Other rows, for a tailor that must learn. Without them it uses out-of-fold predictions.
            group: A column whose rows stay together, such as the patient.
            time: A column of dates or numbers. The model is then judged only on later rows than it was fitted to.
            gap: How long a label takes to arrive: a `timedelta`, a number of days, or for numbers in their own
                units. Training rows that close to a held-out period are left out of its model.

        >>> visits = ti.datasets.haberman().with_columns(patient=pl.int_range(pl.len()) // 3)
        >>> post = ti.tailor(seed=1).adjust_probability_calibration()
        >>> ti.workflow("Survival ~ .", ti.logistic_reg(), post).fit(visits, group="patient").extract_tailor()
        Fitted tailor
          ...
          Learned from 306 rows in 5 folds, held out in whole groups of 'patient'.
        """
        refuse_separate_outcome(data_calibration)
        if data_calibration is not None and not self._may_hold_out_rows:
            warn("`data_calibration` is not used, because the workflow has no tailor that learns.")
        self.extract_spec_parsnip()
        refuse_placeholders(self)
        held = None if data_calibration is None else as_frame(data_calibration, "data_calibration")
        workflow, rows = with_stated_relations(self, as_frame(data), group, time, gap)
        return workflow._fit_final(rows, held)

    def extract_preprocessor(self) -> Recipe | str:
        """The recipe, untrained, or the formula.

        >>> ti.workflow("y ~ a + b").extract_preprocessor()
        'y ~ a + b'
        """
        preprocessor = self._preprocessor()
        return preprocessor if isinstance(preprocessor, Recipe) else str(preprocessor)

    def extract_spec_parsnip(self) -> ModelSpec:
        """The model specification.

        >>> ti.workflow("y ~ .", ti.logistic_reg()).extract_spec_parsnip()
        logistic_reg().set_engine('glm')  # classification, by NumPy
        """
        if self.model is None:
            raise ArgumentError("The workflow has no model. Use add_model().")
        return self.model

    @property
    def _workflows(self) -> Sequence["Workflow"]:
        return [self]

    def _map_workflows(self, change: Callable[["Workflow"], "Workflow"]) -> "Workflow":
        return change(self)

    def _fit_rows(
        self, rows: RawRows, calibration: pl.DataFrame | None = None, run: Run = run_directly
    ) -> WorkflowFit:
        return fit_pipeline(self._without_rows(), rows, calibration, run).finish()

    def _fit_final(self, rows: RawRows, calibration: pl.DataFrame | None = None) -> WorkflowFit:
        pipeline = fit_pipeline(self._without_rows(), rows, calibration)
        fit = pipeline.finish()
        scores = workflow_scores(fit, rows.frame, calibration, pipeline.held_out.get(self._size))
        return summarised(fit, [self], rows.frame, scores)

    def _fit_shared(
        self, rows: RawRows, calibration: pl.DataFrame | None, run: Run, smaller: Sequence[int]
    ) -> SharedFit:
        return fit_pipeline(self, rows, calibration, run, smaller)

    def _related_by(
        self, frame: pl.DataFrame, carried: RelatedBy = NOT_RELATED, run: Run = run_directly
    ) -> RelatedBy:
        """How these rows are related, by what the workflow was told, its recipe's roles and what a split `carried`."""
        recipe = self.preprocessor
        roles = recipe._roles_for(frame) if isinstance(recipe, Recipe) and recipe.role_updates else {}
        return run(related_by_roles, dict(roles), frame, self.related_by, carried)

    def _carrying(self, related_by: RelatedBy) -> "Workflow":
        found = self.related_by.or_else(related_by)
        return self if found == self.related_by else attrs.evolve(self, related_by=found)

    @property
    def _size(self) -> int | None:
        return self.extract_spec_parsnip()._size

    @property
    def _formula(self) -> Formula | None:
        """The one that the model reads, if any."""
        return self.model_formula or (self.preprocessor if isinstance(self.preprocessor, Formula) else None)

    @property
    def _may_hold_out_rows(self) -> bool:
        return self.postprocessor is not None and self.postprocessor._needs_rows()

    @property
    def _weights(self) -> WeightColumn | None:
        """Its own column of weights, or its recipe's."""
        return self.weight_column or getattr(self.preprocessor, "weight_column", None)

    @property
    def _frequency_weights(self) -> WeightColumn | None:
        return self._weights if self._weights and self._weights.is_frequency else None

    def _outcome_column(self, frame: pl.DataFrame) -> str | None:
        """The raw column from which the outcome comes."""
        preprocessor = self._preprocessor()
        if isinstance(preprocessor, Formula):
            return next(iter(preprocessor.outcome_columns), None)
        roles = preprocessor._roles_for(frame)
        return next((name for name, role in roles.items() if role == OUTCOME), None)

    def _used_columns(self, frame: pl.DataFrame) -> list[str]:
        """The raw columns that the model may depend on."""
        preprocessor = self._preprocessor()
        if isinstance(preprocessor, Formula):
            return [*preprocessor.outcome_columns, *preprocessor.terms(frame.columns).columns]
        roles = preprocessor._roles_for(frame)
        return [name for name, role in roles.items() if role in (PREDICTOR, OUTCOME) and name in frame]

    def _preprocessing(self) -> "Workflow":
        """Only the parts that decide which rows the model is given."""
        return attrs.evolve(self, model=None, postprocessor=None, event_choice=EventChoice())

    def _model_rows(self, spec: ModelSpec, frame: pl.DataFrame) -> TrainingData:
        rows = RawRows(frame).related(self.related_by)
        return preprocess_usable_rows(attrs.evolve(self, model=spec), rows)[1]

    def _without_rows(self) -> "Workflow":
        recipe = self.preprocessor
        return attrs.evolve(self, preprocessor=recipe._without_rows()) if isinstance(recipe, Recipe) else self

    def _preprocessor(self) -> Recipe | Formula:
        if self.preprocessor is None:
            raise ArgumentError("The workflow has no preprocessor. Use add_recipe() or add_formula().")
        return self.preprocessor

    def _add_preprocessor(self, preprocessor: Recipe | Formula) -> "Workflow":
        if self.preprocessor is not None:
            kind = "recipe" if isinstance(self.preprocessor, Recipe) else "formula"
            raise ArgumentError(f"The workflow already has a {kind}. Use update_{kind}() or remove_{kind}().")
        return attrs.evolve(self, preprocessor=preprocessor)

    def _describe_parts(self) -> list[str]:
        """The lines of the repr that come before the model."""
        is_formula = isinstance(self.preprocessor, Formula)
        lines = [
            f"Formula: {self.preprocessor}" if is_formula else str(self.preprocessor or "Preprocessor: none")
        ]
        return lines + [
            f"Case weights: {w!r}" for w in (self.weight_column, self.weight_scheme) if w is not None
        ]

    def __repr__(self) -> str:
        lines = [*self._describe_parts(), f"Model: {self.model or 'none'}"]
        if self.model_formula is not None:
            lines.append(f"Model formula: {self.model_formula}")
        if self.postprocessor is not None:
            lines.append(repr(self.postprocessor))
        if choice := self.event_choice:
            lines.append(
                f"Event: the {choice.event_level} level" if choice.event_level else f"Event: {choice.event!r}"
            )
        if self.related_by:
            lines.append(f"Rows are held out {self.related_by.describe()}.")
        return "\n".join(["Workflow", *map(indented, lines)])


@public
def workflow(
    preprocessor: Recipe | str | None = None,
    spec: ModelSpec | None = None,
    postprocessor: Tailor | None = None,
    *,
    event: Label | None = None,
    event_level: WorkflowEventLevel | None = None,
) -> Workflow:
    """Bundle a recipe or a formula with a model, and perhaps a tailor. Parts may also be added later.

    A workflow is fitted, resampled and tuned as one thing, so its samplers and steps learn only from the training rows
    of each fit. It is the counterpart of a scikit-learn `Pipeline`. To compare several, see :func:`workflow_set`.

    Args:
        preprocessor: A recipe that has not been prepped, or a formula such as `"y ~ ."`.
        spec: A model, such as `ti.logistic_reg()`.
        postprocessor: A :func:`tailor`, which adjusts the predictions.
        event: The class that counts as the event. By default it is the first level of an Enum, True or 1, or else the
            rarer class.
        event_level: R's way to choose the event: "first" or "second". "sorted" reads an outcome of text as R's recipes
            do, as a factor with sorted levels, and changes nothing for an Enum or a regression.

    Returns:
        A :class:`Workflow`.

    >>> rec = ti.recipe("Survival ~ .").step_normalize().step_smote().add_case_weights()
    >>> fit = ti.workflow(rec, ti.logistic_reg()).fit(ti.datasets.haberman())
    >>> fit.event
    'Died'
    """
    result = Workflow(event_choice=EventChoice(event, event_level))
    if isinstance(preprocessor, str):
        result = result.add_formula(preprocessor)
    elif preprocessor is not None:
        result = result.add_recipe(preprocessor)
    if postprocessor is not None:
        result = result.add_tailor(postprocessor)
    return result if spec is None else result.add_model(spec)


def finalize_workflow(workflow: Workflow, parameters: Mapping[str, Any] | pl.DataFrame) -> Workflow:
    """Give values to a workflow's `tune()` placeholders, so that it can be fitted.

    Args:
        workflow: A workflow or a stack with arguments marked `tune()`.
        parameters: The values by id, as a mapping or a frame of one row, such as the result of `select_best`.

    >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
    >>> ti.finalize_workflow(wf, {"neighbors": 25}).extract_spec_parsnip().neighbors
    25
    """
    return applicable(workflow, "finalize_workflow").finalize_workflow(parameters)
