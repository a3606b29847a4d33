"""A recipe and models that work on most tables as they come."""

from collections.abc import Sequence

import polars as pl

from tidyimb.core.checks import OneOf
from tidyimb.data.frames import kind_of, values_of
from tidyimb.data.levels import levels_of
from tidyimb.formula.syntax import Name
from tidyimb.report.calls import ScriptCall, call
from tidyimb.tuning.compare.default_models import known_models

_RARE_LEVEL = 0.01


def default_recipe(data: pl.DataFrame, outcome: str, set_aside: Sequence[str]) -> ScriptCall:
    """It gives complete numbers on one scale, as SMOTE needs, and can score rows with gaps or new levels."""
    predictors = {name: values_of(data, name) for name in data.columns if name not in (outcome, *set_aside)}
    kinds = {kind_of(values.dtype) for values in predictors.values()}
    recipe = call("recipe", " - ".join([f"{Name(outcome)} ~ .", *(str(Name(name)) for name in set_aside)]))
    if finite := {name: _if_finite(name) for name, values in predictors.items() if has_infinities(values)}:
        recipe = recipe.then("step_mutate", **finite)
    if ticks := [name for name, values in predictors.items() if _is_ticked_or_blank(values)]:
        recipe = recipe.then("step_indicate_na", *ticks, keep_original_cols=False)
    if "date" in kinds:
        recipe = recipe.then("step_date", label=False, keep_original_cols=False)
    if "logical" in kinds:
        recipe = recipe.then("step_integer", call("all_logical_predictors"), zero_based=True)
    if kinds != {"nominal"}:
        recipe = recipe.then("step_impute_median")
    if "nominal" in kinds:
        nominal = [values for values in predictors.values() if kind_of(values.dtype) == "nominal"]
        taken = {level for values in nominal for level in levels_of(values)}
        new, missing, other = (_unused_level(word, taken) for word in ("new", "missing", "other"))
        recipe = recipe.then("step_novel", new_level=new).then("step_unknown", new_level=missing)
        recipe = recipe.then("step_other", threshold=_RARE_LEVEL, other=other).then("step_dummy")
    return recipe.then("step_zv").then("step_normalize")


def _unused_level(word: str, taken: set[str]) -> str:
    level = f"({word})"
    while level in taken:
        level = f"({level})"
    return level


def has_infinities(values: pl.Series) -> bool:
    return values.dtype.is_float() and values.is_infinite().any()


def _if_finite(name: str) -> str:
    """As SQL, which a saved model can hold."""
    column = '"' + name.replace('"', '""') + '"'
    return f"CASE WHEN ABS({column}) < 1e308 THEN {column} END"


def _is_ticked_or_blank(values: pl.Series) -> bool:
    """Filling the gaps with its one value would erase all that such a column says."""
    return kind_of(values.dtype) != "nominal" and values.has_nulls() and values.drop_nulls().n_unique() == 1


def default_models(names: Sequence[str], classes: int) -> dict[str, ScriptCall]:
    known = known_models(classes)
    for name in names:
        OneOf(*known).check("models", name)
    return {name: call(known[name][0].__name__, **known[name][1]) for name in names}
