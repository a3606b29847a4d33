"""What every step must do."""

import re
from collections.abc import Callable, Collection
from functools import cached_property

import attrs
import polars as pl
from polars.testing import assert_frame_equal

import tidyimb as ti
from tidyimb.core.checks import check_type, public
from tidyimb.core.errors import without_warnings
from tidyimb.core.saved import saved_name
from tidyimb.data.frames import as_frame, require_columns
from tidyimb.testing.runner import expect, expect_equal, expect_error, pickled, reloaded, run_checks

AddStep = Callable[[ti.Recipe, list[str]], ti.Recipe]

ODD_NAMES = ["^p.*$", "*", "a `b` <c>[0]", "values"]
_ROUNDING = 1e-12


@public
def check_step(
    add: AddStep,
    data: pl.DataFrame,
    outcome: str,
    *,
    takes_nulls: bool = True,
    skip: Collection[str] = (),
    allow_warnings: Collection[str] = (),
) -> None:
    """Check that a step keeps the rules in :doc:`/own-steps`, which also lists the checks. It calls `set_seed`.

    Args:
        add: A function that takes a recipe and a list of column names, and appends the step for those columns.
            A step's method, such as `ti.Recipe.step_center`, is such a function.
        data: A small frame without nulls. The step is given every column but the outcome.
        outcome: The name of the outcome.
        takes_nulls: Whether the step can train on a column with nulls. Otherwise it must raise a `DataError`
            that names the column.
        skip: The names of checks to leave out, such as "empty_selection" for a step that selects no columns.
        allow_warnings: Regular expressions for the warnings to accept, searched in "<check>: <message>".
            Any other warning is a failure.

    Raises:
        AssertionError: It names each check that failed, with its rule and what happened.

    >>> from tidyimb.testing import check_step
    >>> data = ti.datasets.haberman()
    >>> check_step(lambda recipe, columns: recipe.step_range(columns, max=5), data, "Survival")
    """
    if not callable(add) or isinstance(add, type):
        raise ti.ArgumentError(
            "`add` must be a function, as in lambda recipe, names: recipe.step_log(names)."
        )
    check_type("outcome", outcome, str, "the name of a column")
    require_columns((data := as_frame(data)).columns, [outcome])
    checks = _StepChecks(add, data, outcome, takes_nulls)
    run_checks(checks, checks.recipe.steps[0].title, skip, allow_warnings)


@attrs.frozen
class _StepChecks:
    add: AddStep
    data: pl.DataFrame
    outcome: str
    takes_nulls: bool

    @property
    def columns(self) -> list[str]:
        return [name for name in self.data.columns if name != self.outcome]

    def recipe_for(self, columns: list[str]) -> ti.Recipe:
        ti.set_seed(1)
        return self.add(ti.recipe(f"`{self.outcome}` ~ ."), columns)

    @cached_property
    def recipe(self) -> ti.Recipe:
        return self.recipe_for(self.columns)

    @cached_property
    def prepped(self) -> ti.FittedRecipe:
        return self.recipe.prep(self.data)

    @cached_property
    def baked(self) -> pl.DataFrame:
        return self.prepped.bake(self.data)

    def check_empty_selection(self) -> None:
        """An empty selection must change nothing."""
        prepped = self.recipe_for([]).prep(self.data)
        expect_equal(prepped.bake(self.data), self.data)
        expect_equal(prepped.juice(), self.data)
        expect(prepped.tidy(1).is_empty(), "tidy() has rows.")

    def check_missing_column(self) -> None:
        """New data without a selected column must be refused by name."""
        name = self.columns[0]
        expect_error(lambda: self.prepped.bake(self.data.drop(name)), ti.DataError, re.escape(repr(name)))

    def check_no_outcome(self) -> None:
        """New data must not need the outcome."""
        expect_equal(self.prepped.bake(self.data.drop(self.outcome)), self.baked.drop(self.outcome))

    def check_batches(self) -> None:
        """A row must bake the same in a batch of any size."""
        for rows in (0, 1):
            expect_equal(self.prepped.bake(self.data.head(rows)), self.baked.head(rows), _ROUNDING)
        short = pl.concat([self.data.clear(1), self.data.head(120)])
        tall = pl.concat([pl.concat([short] * 300, rechunk=True)] * 3, rechunk=False)
        expect_equal(self.prepped.bake(tall), pl.concat([self.prepped.bake(short)] * 900), _ROUNDING)

    def check_one_training_row(self) -> None:
        """Training on one row must work, or raise a DataError."""
        try:
            with without_warnings():  # constant columns and new levels are to be expected
                _expect_no_nan(self.recipe.prep(self.data.head(1)).bake(self.data))
        except ti.TidyimbError as error:
            expect(str(error).startswith(self.recipe.steps[0].title), f"The step is not named: {error}")

    def check_nulls_in_new_data(self) -> None:
        """A row of nulls must leave the other rows alone."""
        baked = self.prepped.bake(pl.concat([self.data.clear(1), self.data]))
        expect_equal(baked.tail(-1), self.baked, _ROUNDING)
        _expect_no_nan(baked)

    def check_nulls_in_training(self) -> None:
        """Nulls in training must be handled, or with takes_nulls=False be refused by name."""
        name = self.columns[0]
        with_nulls = self.data.with_columns(self.data[name].shift(3))
        if self.takes_nulls:
            baked = self.recipe.prep(with_nulls).bake(self.data)
            expect(sum(baked.null_count().row(0)) < self.data.height / 4, "Complete rows bake to null.")
            _expect_no_nan(baked)
        else:
            expect_error(lambda: self.recipe.prep(with_nulls), ti.DataError, re.escape(repr(name)))

    def check_odd_names(self) -> None:
        """Column names such as "*" must be taken literally."""
        names = dict(zip(self.columns, ODD_NAMES, strict=False))
        data = self.data.rename(names)
        prepped = self.recipe_for([names.get(name, name) for name in self.columns]).prep(data)
        for odd, plain in ((prepped.juice(), self.prepped.juice()), (prepped.bake(data), self.baked)):
            expect_equal(odd.rename(dict(zip(odd.columns, plain.columns, strict=True))), plain, _ROUNDING)

    def check_lazy_and_pandas(self) -> None:
        """Lazy and pandas frames must bake like a DataFrame."""
        expect_equal(self.prepped.bake(self.data.lazy()).collect(), self.baked, _ROUNDING)
        from_pandas = self.prepped.bake(self.data.to_pandas())
        assert_frame_equal(from_pandas.cast(self.baked.schema), self.baked, rel_tol=1e-9, abs_tol=_ROUNDING)

    def check_repeatable(self) -> None:
        """Training again must give the same rows, and leave the data unchanged."""
        data = pickled(self.data)  # a deep copy
        expect_equal(self.recipe.prep(data).juice(), self.prepped.juice())
        expect_equal(data, self.data)

    def check_pickling(self) -> None:
        """A trained step must survive pickling."""
        expect_equal(pickled(self.prepped).bake(self.data), self.baked)

    def check_saving(self) -> None:
        """A step with a saved name must bake the same after save() and load()."""
        if saved_name(self.recipe.steps[0]) or saved_name(self.prepped.steps[0].fitted):
            expect_equal(reloaded(self.prepped).bake(self.data), self.baked)

    def check_repr_and_tidy(self) -> None:
        """The step must print as a call, and its tidy() table must start with `terms`."""
        step = self.recipe.steps[0]
        for stage in (self.recipe, self.prepped):
            expect(f"1. {step.title}(" in repr(stage) and " at 0x" not in repr(stage), repr(stage))
            expect(stage.tidy()["type"].to_list() == [step.type], "tidy() has another type.")
            columns = stage.tidy(1).columns
            expect((columns[0], columns[-1]) == ("terms", "id"), f"tidy(1) has the columns {columns}.")


def _expect_no_nan(frame: pl.DataFrame) -> None:
    names = [column.name for column in frame if column.dtype.is_float() and column.is_nan().any()]
    expect(not names, f"{names} have NaN. Give null instead.")
