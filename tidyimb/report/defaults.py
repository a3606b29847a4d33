"""A recipe and models that work on most tables as they come."""

from collections.abc import Sequence

import polars as pl

from tidyimb.core.checks import OneOf
from tidyimb.data.frames import kind_of
from tidyimb.formula.syntax import Name
from tidyimb.report.calls import Call, call

_RARE_LEVEL = 0.01


def default_recipe(schema: pl.Schema, outcome: str, set_aside: Sequence[str]) -> Call:
    """It gives complete numbers on one scale, as SMOTE needs, and can score rows with gaps or new levels."""
    kinds = {kind_of(dtype) for name, dtype in schema.items() if name not in (outcome, *set_aside)}
    recipe = call("recipe", " - ".join([f"{Name(outcome)} ~ .", *(str(Name(name)) for name in set_aside)]))
    if "date" in kinds:
        recipe = recipe.then("step_date", label=False, keep_original_cols=False)
    if "logical" in kinds:
        recipe = recipe.then("step_integer", call("all_logical_predictors"), zero_based=True)
    if kinds != {"nominal"}:
        recipe = recipe.then("step_impute_median")
    if "nominal" in kinds:
        # The brackets keep these apart from levels that the data have.
        recipe = recipe.then("step_novel", new_level="(new)").then("step_unknown", new_level="(missing)")
        recipe = recipe.then("step_other", threshold=_RARE_LEVEL, other="(other)").then("step_dummy")
    return recipe.then("step_zv").then("step_normalize")


def default_models(names: Sequence[str], classes: int) -> dict[str, Call]:
    linear = "logistic_reg" if classes == 2 else "multinom_reg"
    known = {
        # Only enough of a penalty to survive separation and collinear columns.
        "logistic": call(linear, engine="glmnet", penalty=0.0001, mixture=0),
        "boosting": call("boost_tree", trees=100, tree_depth=3, learn_rate=0.1),
        "forest": call("rand_forest", trees=200),
    }
    for name in names:
        OneOf(*known).check("models", name)
    return {name: known[name] for name in names}
