"""One step from raw columns of any usual type to numbers, as the members of `auto_ml` get them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, get_args

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import OneOf
from tidyimb.core.errors import DataError
from tidyimb.core.limits import check_size
from tidyimb.core.random import SEED, twister_for
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list
from tidyimb.data.durations import predictor_kind
from tidyimb.data.frames import kind_of, with_columns
from tidyimb.data.levels import codes_of, has_at_most
from tidyimb.data.matrices import columns_from
from tidyimb.data.outcome import classes_in
from tidyimb.data.raw_columns import raw_numbers
from tidyimb.data.training import PREDICTOR, TrainingData
from tidyimb.numerics.encodings import Encoding, Method
from tidyimb.recipes.derived import numbered
from tidyimb.recipes.step import FittedStep, Step
from tidyimb.recipes.steps.encode.level_effects import LevelEffects, effect_count
from tidyimb.selectors import Columns, all_predictors

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe


def step_auto_encode(
    self: "Recipe",
    *columns: Columns,
    method: Method = "smooth",
    role: str = PREDICTOR,
    seed: int | None = None,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Turn columns of any usual type (default: all predictors) into numbers, as :func:`auto_ml` does for its members.

    It takes gaps, infinite values, which count as gaps, and new levels. A date adds its day of the week, day of the
    year and hour. Columns that never vary are dropped. `tidy` gives the `value`, the name of each new column, for each
    of the `terms`, which is null for a principal component.

    A level's *effect* says how the outcome differs there from its average, shrunk by the level's size. Levels with
    under three rows, and new ones, share an effect. As in `step_lencode_glm`, the training rows get their effects from
    other folds, which keep groups and copies whole and go forward in time. Case weights other than counts are not used.

    Args:
        columns: The columns to replace.
        method: "trees" leaves numbers and their gaps as they are, and gives a column of over two levels their effects.
            "smooth" suits linear models, kernels and networks. Each number becomes the mean of its standard score and
            its normal score, a gap becomes the median and sets an indicator, and the 30 commonest levels get dummies,
            to which a column with more adds their effects. "splines" is like "smooth", but gives each number up to
            eight piecewise linear columns, on which an unstandardised ridge regression is an additive model.
            "rotated" adds the first 20 principal components to "smooth", so that trees can cut at a slant.
        role: The role of the new columns.
        seed: Fixes the folds.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added.

    >>> recipe = ti.recipe("class ~ protocol + hour", ti.datasets.hpc_data()).step_auto_encode(method="trees")
    >>> recipe.prep().juice().columns
    ['class', 'hour', 'protocol_effect1', 'protocol_effect2', 'protocol_effect3', 'protocol_effect4']
    """
    step = AutoEncode(
        columns=columns or all_predictors(), method=method, role=role, seed=seed, skip=skip, id=id
    )
    return self.add_step(step)


@saved_as("step.auto_encode")
@attrs.frozen(kw_only=True)
class AutoEncode(Step):
    imports = ("scipy.linalg", "scipy.special")
    _may_read_outcome = True

    method: Method = attrs.field(validator=OneOf(*get_args(Method)))
    seed: int | None = attrs.field(validator=SEED)

    def train(self, data: TrainingData, columns: list[str]) -> tuple[FittedStep, TrainingData]:
        data = data if data.is_thinned else data.repeated()
        levels = {name: _levels(data, name) for name in columns}
        x = _raw_matrix(data.frame, levels)
        dated = [place for place, name in enumerate(columns) if kind_of(data.schema[name]) == "date"]
        encoding = Encoding.learn(x, [len(each or ()) for each in levels.values()], dated, self.method)
        check_size(len(x), encoding.width, 'Select fewer columns, or use method="smooth".')
        y, classes = _outcome(data, columns) if encoding.pooled else (np.empty(0), 0)
        seed = twister_for(self.seed).library_seed()
        effects, own = LevelEffects.learn(encoding.pooled, x, y, classes, data.relations, seed)
        taken = set(data.frame.columns) - set(columns)
        fitted = FittedAutoEncoding(levels, encoding, effects, _names(levels, encoding, classes, taken))
        return fitted, data.with_frame(fitted.replaced(data.frame, x, own), self.role)


@saved_as("fitted.auto_encoding")
@attrs.frozen(eq=False)
class FittedAutoEncoding(FittedStep):
    levels: dict[str, list[str] | None]  # of each selected column
    encoding: Encoding
    effects: LevelEffects
    sources: dict[str, list[str]]  # of each new column

    def bake(self, frame: pl.DataFrame) -> pl.DataFrame:
        x = _raw_matrix(frame, self.levels)
        return self.replaced(frame, x, self.effects.apply(self.encoding.pooled, x))

    def replaced(self, frame: pl.DataFrame, x: Floats, effects: Floats) -> pl.DataFrame:
        encoded = np.hstack([self.encoding.apply(x), effects])
        return with_columns(frame, columns_from(encoded, list(self.sources)), without=self.levels)

    def seen_levels(self) -> Mapping[str, Sequence[str]]:
        return {name: levels for name, levels in self.levels.items() if levels}

    def lineage(self) -> Mapping[str, Sequence[str]]:
        return self.sources

    def tidy(self) -> Mapping[str, Any]:
        return {
            "terms": [its[0] if len(its) == 1 else None for its in self.sources.values()],
            "value": list(self.sources),
        }


def _levels(data: TrainingData, name: str) -> list[str] | None:
    dtype = data.schema[name]
    if (kind := predictor_kind(dtype)) == "other" and dtype not in (pl.Time, pl.Null):
        raise DataError(f"Column {name!r} is {dtype}, which cannot be encoded. Convert it or leave it out.")
    return data.levels(name, unused=False) or [""] if kind == "nominal" else None


def _raw_matrix(frame: pl.DataFrame, levels: Mapping[str, Sequence[str] | None]) -> Floats:
    x = np.empty((frame.height, len(levels)), order="F")
    for target, (name, its) in zip(x.T, levels.items(), strict=True):
        target[:] = raw_numbers(frame.get_column(name), its)
    return x


def _outcome(data: TrainingData, columns: list[str]) -> tuple[Floats, int]:
    """As numbers, with the number of its classes."""
    if (name := data.outcome) in columns:
        raise DataError(f"The outcome {format_list([name])} cannot encode itself. Select predictors only.")
    values = data.values(name)
    if values.dtype.is_numeric() and not has_at_most(values, 2):
        return raw_numbers(values, None), 0
    classes = classes_in(name, values)
    return raw_numbers(values, classes) if classes else codes_of(values, classes) * np.nan, len(classes)


def _names(
    levels: Mapping[str, Sequence[str] | None], encoding: Encoding, classes: int, taken: set[str]
) -> dict[str, list[str]]:
    """Each new column's sources, by its name. A name that is taken gets underscores."""
    count, columns = effect_count(classes), list(levels)
    labels = [label for feature in encoding.features for label in feature.labels]
    labels += numbered("PC", encoding.loadings.shape[1])
    labels += (["effect"] if count == 1 else numbered("effect", count)) * len(encoding.pooled)
    names: dict[str, list[str]] = {}
    for source, label in zip(encoding.sources(count), labels, strict=True):
        name, sources = str(label), columns
        if source is not None:
            (column,) = sources = [columns[source.column]]
            label = (levels[column] or range(1, 8))[label] if isinstance(label, int) else label
            name = "_".join([column, *filter(None, [source.part, str(label)])])
        while name in taken or name in names:
            name += "_"
        names[name] = sources
    return names
