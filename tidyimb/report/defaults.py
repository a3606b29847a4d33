"""A recipe and models that work on most tables as they come."""

from collections.abc import Sequence

import polars as pl

from tidyimb.core.checks import OneOf
from tidyimb.data.frames import kind_of, values_of
from tidyimb.data.levels import levels_of
from tidyimb.formula.syntax import Name
from tidyimb.report.calls import ScriptCall, call
from tidyimb.report.columns import column_kind
from tidyimb.tuning.compare.default_models import known_models

RARE_LEVEL = 0.01


def default_recipe(
    data: pl.DataFrame, outcome: str, set_aside: Sequence[str], max_rows: int | None = None, seed: int = 1
) -> ScriptCall:
    """It gives complete numbers on one scale, as SMOTE needs, and can score rows with gaps or new levels."""
    predictors = {name: values_of(data, name) for name in data.columns if name not in (outcome, *set_aside)}
    recipe = call("recipe", " - ".join([f"{Name(outcome)} ~ .", *(str(Name(name)) for name in set_aside)]))
    if max_rows is not None:
        recipe = recipe.then("step_thin", max_rows=max_rows, seed=seed)
    kind = {name: column_kind(values) for name, values in predictors.items()}
    kinds, clocks = set(kind.values()), [name for name in predictors if kind[name] == "clock"]
    numbers = {name: _if_finite(name) for name, values in predictors.items() if has_infinities(values)}
    if numbers := numbers | {name: _in_hours(name) for name in clocks if predictors[name].dtype != pl.Time}:
        recipe = recipe.then("step_mutate", **numbers)
    if ticks := [name for name, values in predictors.items() if _is_ticked_or_blank(values)]:
        recipe = recipe.then("step_indicate_na", *ticks, keep_original_cols=False)
    for name, values in predictors.items():
        if kind[name] in ("date", "clock") and name not in (*ticks, *numbers):
            recipe = _with_time_features(recipe, name, values, data.columns)
    if "logical" in kinds:
        recipe = recipe.then("step_integer", call("all_logical_predictors"), zero_based=True)
    if kinds != {"nominal"}:
        recipe = recipe.then("step_impute_median")
    if "nominal" in kinds:
        nominal = [values for name, values in predictors.items() if kind[name] == "nominal"]
        taken = {level for values in nominal for level in levels_of(values)}
        new, missing, other = (unused_level(word, taken) for word in ("new", "missing", "other"))
        recipe = recipe.then("step_novel", new_level=new).then("step_unknown", new_level=missing)
        recipe = recipe.then("step_other", threshold=RARE_LEVEL, other=other).then("step_dummy")
    return recipe.then("step_zv").then("step_normalize")


def _with_time_features(recipe: ScriptCall, name: str, values: pl.Series, taken: Sequence[str]) -> ScriptCall:
    """In place of a date or time. The table may have a feature already, under the name that it would get."""
    wanted = {}
    if values.dtype == pl.Time:
        wanted["step_time"] = ["decimal_day"]
    else:
        if values.dtype == pl.Datetime and values.dt.hour().drop_nulls().n_unique() > 1:
            wanted["step_time"] = ["hour"]
        wanted["step_date"] = ["dow", "month", "year"]
    for step, features in wanted.items():
        if new := [feature for feature in features if f"{name}_{feature}" not in taken]:
            recipe = recipe.then(
                step, name, features=new, **({"label": False} if step == "step_date" else {})
            )
    return recipe.then("step_rm", name)


def unused_level(word: str, taken: set[str]) -> str:
    level = f"({word})"
    while level in taken:
        level = f"({level})"
    return level


def has_infinities(values: pl.Series) -> bool:
    return values.dtype.is_float() and values.is_infinite().any()


def _if_finite(name: str) -> str:
    """As SQL, which a saved model can hold."""
    return f"CASE WHEN ABS({_quoted(name)}) < 1e308 THEN {_quoted(name)} END"


def _in_hours(name: str) -> str:
    """SQL that reads text such as 9:30 or 42:30:00."""
    hours, minutes, seconds = (
        f"TRY_CAST(SPLIT_PART(CAST({_quoted(name)} AS TEXT), ':', {place}) AS DOUBLE)" for place in (1, 2, 3)
    )
    return f"{hours} + {minutes} / 60 + COALESCE({seconds}, 0) / 3600"


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _is_ticked_or_blank(values: pl.Series) -> bool:
    """Filling the gaps with its one value would erase all that such a column says."""
    return kind_of(values.dtype) != "nominal" and values.has_nulls() and values.drop_nulls().n_unique() == 1


def default_models(names: Sequence[str], classes: int) -> dict[str, ScriptCall]:
    known = known_models(classes)
    for name in names:
        OneOf(*known).check("models", name)
    return {name: call(known[name][0].__name__, **known[name][1]) for name in names}
