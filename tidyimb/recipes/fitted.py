"""A recipe after training."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, cast, overload

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Ints
from tidyimb.core.checks import Number, OneOf, public, public_methods
from tidyimb.core.errors import ArgumentError, warn
from tidyimb.core.keys import IdentityKey, Run, run_directly
from tidyimb.core.saved import is_built_in, saved_as
from tidyimb.core.text import format_list, pluralize
from tidyimb.data.durations import with_days
from tidyimb.data.frames import AnyFrame, EagerFrame, as_frame, in_batches, pick
from tidyimb.data.rows import select_copy
from tidyimb.data.schema import Labels, Schema, conform, describe_new_levels, with_novel_hint
from tidyimb.data.training import PREDICTOR, Roles
from tidyimb.recipes.hints import missing_attribute, trained_hint
from tidyimb.recipes.input_labels import labels_of_inputs
from tidyimb.recipes.roles import describe_roles, summarise
from tidyimb.recipes.step import ROW, FittedStep, Step
from tidyimb.selectors import Columns, as_selector
from tidyimb.verbs.functions import applicable

Composition = Literal["tibble", "data.frame"]

_NO_CHANGE = FittedStep()
_LINE_WIDTH = 90  # a notebook breaks longer lines in the middle of a word


@saved_as("recipe.trained_step")
@attrs.frozen(eq=False)
class TrainedStep:
    step: Step
    fitted: FittedStep
    columns: list[str]  # those that it selected
    lineage: Mapping[str, Sequence[str]]
    added: list[str]
    removed: list[str]
    rescaled_outcomes: list[str]

    @property
    def numeric_columns(self) -> tuple[str, ...]:
        """Those that it reads in days if they are durations."""
        return tuple(self.columns) if self.step._takes_numbers else ()


@saved_as("fitted_recipe")
@public_methods
@attrs.frozen(repr=False, eq=False)
class FittedRecipe:
    """A recipe whose steps have learned from training rows, and can be applied to others.

    It comes from :meth:`Recipe.prep`, or from `extract_recipe()` on a fitted workflow.

    >>> ti.recipe("Survival ~ .").step_impute_median().prep(ti.datasets.haberman())
    Recipe trained on 306 rows
      Columns: 3 predictors, 1 outcome
      1. step_impute_median(all_numeric_predictors()) on 'Age', 'OpYear', 'AxNodes'
    """

    inputs: Schema
    input_roles: Roles
    rows: int
    outputs: Schema
    roles: Roles
    steps: tuple[TrainedStep, ...] = ()
    processed: pl.DataFrame | None = None

    @overload
    def bake(
        self, new_data: pl.LazyFrame, *columns: Columns, composition: Composition = "tibble"
    ) -> pl.LazyFrame: ...
    @overload
    def bake(
        self, new_data: "EagerFrame | None", *columns: Columns, composition: Composition = "tibble"
    ) -> pl.DataFrame: ...
    def bake(
        self, new_data: "AnyFrame | None", *columns: Columns, composition: Composition = "tibble"
    ) -> pl.DataFrame | pl.LazyFrame:
        """Apply the trained steps to `new_data`.

        Samplers and class weights act only while training, so this gives one row for each row of `new_data`, in
        order. Only a filter with `skip=False` drops rows.

        Args:
            new_data: A Polars or pandas frame, which may lack the outcome and other columns that are not
                predictors. A `LazyFrame` stays lazy and streams. None gives the training rows as the model sees
                them, like :meth:`juice`.
            columns: The columns to return, by name or with selectors. By default, all.
            composition: Accepted for R code. The result is always a Polars frame.

        >>> patients = ti.datasets.haberman()
        >>> trained = ti.recipe("Survival ~ .").step_downsample(seed=1).prep(patients)
        >>> trained.bake(patients).height, trained.bake(None).height
        (306, 162)
        """
        OneOf("tibble", "data.frame").check("composition", composition)
        if isinstance(new_data, pl.LazyFrame):
            return in_batches(new_data, lambda batch: self.bake(batch, *columns))
        if new_data is None:
            return self.juice(*columns)
        frame = as_frame(new_data, "new_data")
        # Nulls cannot stand in for a column by which rows are dropped: every row would go.
        deciding = {name for each in self._applied_steps if each.step.drops_rows for name in each.columns}
        expected = {*frame.columns, *deciding, *self._sources_of(deciding)}
        baked = self._apply(frame, [name for name in self._optional_inputs if name not in expected])
        if any(column.null_count() for column in baked.get_columns()):
            if found := self._describe_new_levels(frame):
                warn(f"Levels that training did not have became null: {'; '.join(found)}.")
            if found := self._describe_undefined(frame):
                warn(f"Some values became null: {'; '.join(found)}.")
        return self._choose(baked, columns)

    def juice(self, *columns: Columns) -> pl.DataFrame:
        """The training rows after every step, samplers and weights included.

        It is the same as `bake(None)`. A recipe that was trained with `retain=False`, or in a workflow, keeps no
        rows.

        Args:
            columns: The columns to return, by name or with selectors. By default, all.

        >>> trained = ti.recipe("Survival ~ .").step_upsample(seed=1).prep(ti.datasets.haberman())
        >>> trained.juice(ti.all_predictors()).shape
        (450, 3)
        """
        if self.processed is None:
            raise ArgumentError(
                "This recipe kept no training rows, as a workflow's never does. To see them, prep() the recipe."
            )
        return self._choose(self.processed.clone(), columns)

    def summary(self) -> pl.DataFrame:
        """The `variable`, `type`, `role` and `source` of each column after the steps.

        >>> trained = ti.recipe("survived ~ age + sex").step_dummy().prep(ti.datasets.titanic())
        >>> trained.summary().select("variable", "source").rows()
        [('age', 'original'), ('survived', 'original'), ('sex_male', 'derived')]
        """
        return summarise(self.outputs, self.roles, self.inputs)

    def tidy(
        self, number: int | None = None, id: str | None = None, *, type: str | None = None
    ) -> pl.DataFrame:
        """A table of the steps, or of what one step has learned.

        Args:
            number: The position of one step, from 1.
            id: In place of `number`, the step's id.
            type: Which table to give, for a step that has several, as :meth:`Recipe.step_pca` has.

        Returns:
            For all steps, their `number`, `operation`, `type`, `trained`, `skip` and `id`. For one step, the
            columns that its own help lists, and its `id`.

        >>> trained = ti.recipe("Survival ~ .").step_impute_median(id="medians").prep(ti.datasets.haberman())
        >>> trained.tidy(id="medians").select("terms", "value").rows()
        [('Age', 52.0), ('OpYear', 63.0), ('AxNodes', 1.0)]
        """
        specs = [trained.step for trained in self.steps]
        if number is None and id is None:
            return steps_table(specs, trained=True)
        trained = self.steps[step_index(specs, number, id)]
        tables = {} if type is None else trained.fitted.tidy_types()
        if type is not None:
            OneOf(*tables).check("type", type)
        table = pl.DataFrame(tables[type] if type else trained.fitted.tidy() or {"terms": trained.columns})
        return table.cast({pl.Null: pl.String}).with_columns(
            id=pl.repeat(trained.step.id, table.height, dtype=pl.String, eager=True)
        )

    @cached_property
    def _applied_steps(self) -> list[TrainedStep]:
        return [trained for trained in self.steps if not trained.step.skip]

    @cached_property
    def _steps_for_new_data(self) -> list[TrainedStep]:
        """A skipped step still turns durations into days, since that is how later ones know them."""
        return [
            attrs.evolve(trained, fitted=_NO_CHANGE) if trained.step.skip else trained
            for trained in self.steps
            if not trained.step.skip or (trained.numeric_columns and not trained.step.drops_rows)
        ]

    @cached_property
    def _optional_inputs(self) -> list[str]:
        """The columns that no predictor is computed from, and that no check reads."""
        sources = self._sources_of(name for name, role in self.roles.items() if role == PREDICTOR)
        checked = {name for each in self._applied_steps for name in each.fitted.required_columns()}
        sources |= checked | self._sources_of(checked)
        return [name for name, role in self.input_roles.items() if role != PREDICTOR and name not in sources]

    @cached_property
    def _input_labels(self) -> Labels:
        return labels_of_inputs(self.inputs, self._applied_steps, {})

    def _sources_of(self, outputs: Iterable[str], *, skipped_too: bool = False) -> set[str]:
        """The input columns from which these outputs are computed."""
        names = set(outputs)
        for trained in reversed(self.steps if skipped_too else self._applied_steps):
            names = {source for name in names for source in trained.lineage.get(name, [name])}
        return names

    def _apply(
        self, frame: pl.DataFrame, absent: Sequence[str], *, every_row: bool = False, run: Run = run_directly
    ) -> pl.DataFrame:
        """Run the steps, without the optional columns in `absent`."""
        baked = _bake_steps(self._steps_for_new_data, self._enter(frame, absent, run), every_row, run)
        stand_ins = self._touched.intersection(absent)
        return pick(baked, (name for name in baked.columns if name not in stand_ins)) if stand_ins else baked

    def _bake_with_skipped_steps(
        self, frame: pl.DataFrame, *, every_row: bool = False, run: Run = run_directly
    ) -> pl.DataFrame:
        """Apply the skipped steps too, so that the outcome is on the model's scale. Samplers still do nothing."""
        return _bake_steps(self.steps, self._with_every_input(frame, run), every_row, run)

    def _leaves_alone(self, names: Iterable[str]) -> bool:
        """Whether these inputs come out of every step as they went in."""
        wanted = set(names)
        return wanted <= self.inputs.keys() and all(
            is_built_in(type(each.step))
            and (
                each.step.balances
                or wanted.isdisjoint([*each.columns, *each.lineage, *each.added, *each.removed])
            )
            for each in self.steps
        )

    def _passes_filters(self, frame: pl.DataFrame) -> Bools:
        """Which rows the steps that drop rows would let through to training."""
        last = max(
            (number for number, trained in enumerate(self.steps, 1) if trained.step.drops_rows), default=0
        )
        if not last:
            return np.ones(frame.height, bool)
        kept = _bake_steps(
            self.steps[:last], self._with_every_input(frame).with_row_index(ROW), every_row=False
        )
        return np.bincount(kept[ROW].to_numpy(), minlength=frame.height) > 0

    def _follow_rows(self, frame: pl.DataFrame) -> tuple[Ints, Ints, pl.DataFrame]:
        """The positions of the rows that reach the first sampler or class weights, and of those that no later
        `step_naomit` drops, with the latter baked."""
        first = next((place for place, each in enumerate(self.steps) if each.step.balances), len(self.steps))
        reaching = _bake_steps(
            self.steps[:first], self._with_every_input(frame).with_row_index(ROW), every_row=False
        )
        later = [
            each for each in self.steps[first:] if not each.step.drops_rows or each.step.type == "naomit"
        ]
        baked = _bake_steps(later, reaching, every_row=False)
        return reaching[ROW].to_numpy(), baked[ROW].to_numpy(), baked

    def _absent_from(self, frame: pl.DataFrame) -> list[str]:
        present = set(frame.columns)
        return [name for name in self._optional_inputs if name not in present]

    def _with_every_input(self, frame: pl.DataFrame, run: Run = run_directly) -> pl.DataFrame:
        return run(_checked_inputs, frame, self.inputs, self._absent_from(frame), self._input_labels)

    def _describe_new_levels(self, frame: pl.DataFrame) -> list[str]:
        """The levels in `frame` that a step turns into null."""
        phrases = [
            phrase
            for trained, rows in self._inputs_of_steps(frame, lambda fitted: fitted.known_levels())
            for phrase in describe_new_levels(rows, trained.fitted.known_levels())
        ]
        return with_novel_hint(phrases)

    def _describe_undefined(self, frame: pl.DataFrame) -> list[str]:
        """The numbers in `frame` that a step turns into null."""
        return [
            f"{trained.step.title}() is undefined for {value:g} in {name!r}"
            for trained, rows in self._inputs_of_steps(frame, lambda fitted: fitted.undefined())
            for name, value in trained.fitted.undefined_values(rows).items()
        ]

    def _inputs_of_steps(
        self, frame: pl.DataFrame, is_wanted: Callable[[FittedStep], object]
    ) -> Iterator[tuple[TrainedStep, pl.DataFrame]]:
        """Each wanted step, with the rows as they reach it."""
        frame, done = self._enter(frame, self._absent_from(frame)), 0
        for position, trained in enumerate(self._steps_for_new_data):
            if is_wanted(trained.fitted):
                frame = _bake_steps(self._steps_for_new_data[done:position], frame, every_row=False)
                done = position
                yield trained, with_days(frame, trained.numeric_columns)

    @cached_property
    def _touched(self) -> set[str]:
        read = [
            names for trained in self._applied_steps for names in (trained.columns, *trained.lineage.values())
        ]
        return set().union(*read)

    def _enter(self, frame: pl.DataFrame, absent: Sequence[str], run: Run = run_directly) -> pl.DataFrame:
        """Nulls stand in for an absent column only if a step would transform it."""
        unneeded = set(absent) - self._touched
        needed = {name: dtype for name, dtype in self.inputs.items() if name not in unneeded}
        return run(
            _checked_inputs, frame, needed, [name for name in absent if name in needed], self._input_labels
        )

    def _choose(self, frame: pl.DataFrame, columns: tuple[Columns, ...]) -> pl.DataFrame:
        return (
            select_copy(frame, as_selector(columns).resolve(frame.schema, self.roles)) if columns else frame
        )

    if not TYPE_CHECKING:  # or type checkers would accept any attribute

        def __getattr__(self, name: str) -> Any:
            if hint := trained_hint(name):
                raise missing_attribute(self, name, hint)
            return object.__getattribute__(self, name)

    def _repr_html_(self) -> str:
        from tidyimb.recipes.notebook import recipe_html  # it imports the samplers

        return recipe_html(self)

    def __repr__(self) -> str:
        lines = [
            f"Recipe trained on {pluralize(self.rows, 'row')}",
            f"  Columns: {describe_roles(self.input_roles)}",
        ]
        for number, trained in enumerate(self.steps, 1):
            call = f"  {number}. {trained.step.describe()}"
            columns = f"on {format_list(trained.columns) or 'no columns'}"
            fits = len(call) + len(columns) < _LINE_WIDTH
            lines += [f"{call} {columns}"] if fits else [call, f"       {columns}"]
        return "\n".join(lines)


def _checked_inputs(frame: pl.DataFrame, inputs: Schema, absent: list[str], labels: Labels) -> pl.DataFrame:
    nulls = [pl.lit(None, inputs[name]).alias(name) for name in absent]
    return conform(frame.with_columns(nulls) if nulls else frame, inputs, labels)


def _bake_steps(
    steps: Sequence[TrainedStep], frame: pl.DataFrame, every_row: bool, run: Run = run_directly
) -> pl.DataFrame:
    for trained in steps:
        if not (every_row and trained.step.drops_rows):
            fitted = IdentityKey(trained.fitted)  # comparing what it learned would be slow
            frame = run(_bake_step, fitted, frame, trained.numeric_columns)
    return frame


def _bake_step(fitted: IdentityKey, frame: pl.DataFrame, numeric_columns: tuple[str, ...]) -> pl.DataFrame:
    return cast(FittedStep, fitted.value).bake(with_days(frame, numeric_columns))


def steps_table(steps: Sequence[Step], *, trained: bool) -> pl.DataFrame:
    rows = [
        (number, step.title.partition("_")[0], step.type, trained, step.skip, step.id)
        for number, step in enumerate(steps, 1)
    ]
    schema = {"number": int, "operation": str, "type": str, "trained": bool, "skip": bool, "id": str}
    return pl.DataFrame(rows, schema, orient="row")


def step_index(steps: Sequence[Step], number: int | None, id: str | None) -> int:
    if number is not None and id is not None:
        raise ArgumentError("Pass `number` or `id`, not both.")
    if number is not None:
        Number(at_least=1, at_most=len(steps), whole=True).check("number", number)
        return int(number) - 1
    ids = [step.id for step in steps]
    OneOf(*ids).check("id", id)
    return ids.index(id)


@overload
def bake(
    recipe: FittedRecipe, new_data: pl.LazyFrame, *columns: Columns, composition: Composition = "tibble"
) -> pl.LazyFrame: ...
@overload
def bake(
    recipe: FittedRecipe,
    new_data: "EagerFrame | None",
    *columns: Columns,
    composition: Composition = "tibble",
) -> pl.DataFrame: ...
@public
def bake(
    recipe: FittedRecipe, new_data: "AnyFrame | None", *columns: Columns, composition: Composition = "tibble"
) -> pl.DataFrame | pl.LazyFrame:
    """Apply a trained recipe to `new_data`. This is :meth:`FittedRecipe.bake` as a function.

    Samplers and class weights act only while training, so they leave new data alone.

    Args:
        recipe: A trained recipe, from :func:`prep`.
        new_data: A Polars or pandas frame, which may lack the outcome. A `LazyFrame` stays lazy and streams. None
            gives the training rows as the model sees them.
        columns: The columns to return, by name or with selectors. By default, all.
        composition: Accepted for R code. The result is always a Polars frame.

    >>> trained = ti.prep(ti.recipe("~ x", pl.DataFrame({"x": [10, 20, 30]})).step_center())
    >>> ti.bake(trained, pl.DataFrame({"x": [45]}))["x"].to_list()
    [25.0]
    """
    return applicable(recipe, "bake").bake(new_data, *columns, composition=composition)


def juice(recipe: FittedRecipe, *columns: Columns) -> pl.DataFrame:
    """The training rows after every step, samplers included. This is :meth:`FittedRecipe.juice` as a function.

    Args:
        recipe: A trained recipe, from :func:`prep`.
        columns: The columns to return, by name or with selectors. By default, all.

    >>> ti.juice(ti.prep(ti.recipe("Survival ~ .", ti.datasets.haberman()).step_upsample(seed=1))).shape
    (450, 4)
    """
    return applicable(recipe, "juice").juice(*columns)
