from tests.recipes.examples import NOMINAL, NUMERIC, Example
from tests.recipes.examples.nominal import with_arguments


def renamed(recipe, names):
    return recipe.step_rename(**dict(zip(["first", "second"], names, strict=False)))


EXAMPLES = [
    with_arguments("step_mutate_at", ("count", "text", "day", "normal"), fn="factor"),
    Example("step_bin2factor", ("count",)),
    Example("step_factor2string", NOMINAL),
    Example("step_ordinalscore", ("level",)),
    Example("step_rename", ("normal", "text"), renamed),
    with_arguments("step_cut", NUMERIC, breaks=[0.5, 1], include_outside_range=True),
    with_arguments("step_bs", NUMERIC, deg_free=5),
    with_arguments("step_spline_natural", NUMERIC, deg_free=3),
    Example("step_lencode_mixed", NOMINAL),
    Example("step_auto_encode", ("normal", "text", "level", "moment")),
    with_arguments("step_auto_encode", ("normal", "text", "level", "day"), method="trees"),
    with_arguments("step_auto_encode", ("normal", "text"), method="rotated"),
    with_arguments("step_lencode_mixed", NOMINAL, folds=None),
]
