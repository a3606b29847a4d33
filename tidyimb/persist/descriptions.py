"""Text that is saved in place of code that predictions do not need. It prints, but cannot be refitted."""

import re
from collections.abc import Callable
from typing import Any, NoReturn

import attrs
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.errors import ArgumentError
from tidyimb.core.saved import saved_as
from tidyimb.data.schema import Schema
from tidyimb.data.training import OUTCOME, Roles, TrainingData
from tidyimb.postprocess.adjustment import Adjustment, FittedAdjustment, TailorInputs
from tidyimb.recipes.fitted import FittedRecipe
from tidyimb.recipes.step import FittedStep, Step
from tidyimb.selectors import Selector
from tidyimb.weights.schemes import WeightScheme

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")  # it would differ from run to run
_MAX_LENGTH = 2_000


@saved_as("described.selector")
@attrs.frozen(repr=False)
class DescribedSelector(Selector):
    text: str

    def resolve(self, schema: Schema, roles: Roles) -> list[str]:
        _refuse_refit(self.text)

    def __repr__(self) -> str:
        return self.text


@saved_as("described.weights")
@attrs.frozen(repr=False)
class DescribedScheme(WeightScheme):
    text: str

    def row_weights(self, data: TrainingData) -> Floats:
        _refuse_refit(self.text)

    def __repr__(self) -> str:
        return self.text


@saved_as("described.adjustment")
@attrs.frozen(kw_only=True, repr=False)
class DescribedAdjustment(Adjustment):
    text: str
    name: str  # type: ignore[misc]
    stage: int  # type: ignore[misc]

    def needs_rows(self, follows_shares: bool) -> bool:
        return True

    def fit(self, inputs: TailorInputs) -> FittedAdjustment:
        _refuse_refit(self.text)

    def __repr__(self) -> str:
        return self.text


@saved_as("described.step")
@attrs.frozen(kw_only=True)
class DescribedStep(Step):
    text: str
    name: str
    drops_rows: bool  # type: ignore[misc]

    @property
    def type(self) -> str:
        return self.name

    def select(self, data: TrainingData) -> list[str]:
        _refuse_refit(self.text)

    def describe(self) -> str:
        return self.text


@saved_as("described.fitted_step")
@attrs.frozen
class DescribedFittedStep(FittedStep):
    """Leaves the rows unchanged."""

    table: dict[str, list[Any]] | None

    def tidy(self) -> dict[str, list[Any]] | None:
        return self.table


def describe(value: object, can_save: Callable[[object], bool]) -> object | None:
    """What to save in place of `value`, or None if nothing will do."""
    match value:
        case Selector():
            return DescribedSelector(_stable_text(repr(value)))
        case WeightScheme():
            return DescribedScheme(_stable_text(repr(value)))
        case Adjustment():
            return DescribedAdjustment(text=_stable_text(repr(value)), name=value.name, stage=value.stage)
        case Step():
            shared = {name: getattr(value, name) for name in ("columns", "role", "skip", "id", "drops_rows")}
            return DescribedStep(text=_stable_text(value.describe()), name=value.type, **shared)
        case FittedRecipe():
            steps = tuple(
                each
                if _is_needed(value, position) or can_save(each.fitted)
                else attrs.evolve(each, fitted=_without_code(each.fitted, can_save))
                for position, each in enumerate(value.steps)
            )
            return attrs.evolve(value, steps=steps)
    return None


def _is_needed(recipe: FittedRecipe, position: int) -> bool:
    """A skipped step is needed if it changes the outcome, since residuals are on the model's scale."""
    trained = recipe.steps[position]
    if all(
        getattr(type(trained.fitted), name) is getattr(FittedStep, name) for name in ("bake", "expressions")
    ):
        return False
    if not trained.step.skip:
        return True
    if trained.step.drops_rows:
        return False
    outcomes = {
        name for name, role in (*recipe.input_roles.items(), *recipe.roles.items()) if role == OUTCOME
    }
    read_later = {
        name
        for later in recipe.steps[position + 1 :]
        for names in (later.columns, *later.lineage.values())
        for name in names
    }
    outcomes |= recipe._sources_of(outcomes, skipped_too=True)
    return bool(outcomes & {*trained.columns, *trained.added} or read_later & set(trained.added))


def _without_code(fitted: FittedStep, can_save: Callable[[object], bool]) -> DescribedFittedStep:
    table = pl.DataFrame(given).to_dict(as_series=False) if (given := fitted.tidy()) else None
    return DescribedFittedStep(table if can_save(table) else None)


def _stable_text(text: str) -> str:
    text = _ADDRESS.sub("", text)
    return text if len(text) <= _MAX_LENGTH else f"{text[:_MAX_LENGTH]}..."


def _refuse_refit(text: str) -> NoReturn:
    raise ArgumentError(
        f"This comes from a saved file, which kept only the description of {text}, because that is code. "
        "The loaded fit can predict, but to fit again, build this part anew."
    )
