from tests.recipes.examples import NUMERIC, Example


def interact(recipe, names):
    return recipe.step_interact("~ " + ":".join("`" + name.replace("`", r"\`") + "`" for name in names))


EXAMPLES = [
    Example("step_normalize", NUMERIC),
    Example("step_center", NUMERIC),
    Example("step_scale", NUMERIC),
    Example("step_range", NUMERIC),
    Example("step_log", ("positive", "count")),
    Example("step_sqrt", ("positive", "count")),
    Example("step_BoxCox", NUMERIC),
    Example("step_YeoJohnson", NUMERIC),
    Example("step_poly", NUMERIC),
    Example("step_ns", NUMERIC),
    Example("step_discretize", NUMERIC),
    Example("step_interact", NUMERIC, interact, selects=False),
    Example("step_pca", NUMERIC, takes_nulls=False),
]
