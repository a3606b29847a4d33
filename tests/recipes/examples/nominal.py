from tests.recipes.examples import NOMINAL, NUMERIC, Example


def with_arguments(step, columns, **arguments):
    return Example(step, columns, lambda recipe, names: getattr(recipe, step)(list(names), **arguments))


EXAMPLES = [
    Example("step_dummy", NOMINAL),
    with_arguments("step_dummy", NOMINAL, contrasts="contr.poly"),
    Example("step_impute_mean", (*NUMERIC, "count")),
    Example("step_impute_median", (*NUMERIC, "count")),
    Example("step_impute_mode", NOMINAL),
    Example("step_impute_knn", ("text", "normal", "count", "level")),
    Example("step_impute_linear", (*NUMERIC, "count")),
    Example("step_impute_bag", ("text", "normal", "count", "level")),
    Example("step_indicate_na", ("normal", "text", "day")),
    Example("step_unknown", NOMINAL),
    Example("step_novel", NOMINAL),
    Example("step_other", NOMINAL),
    with_arguments("step_relevel", ("level",), ref_level="high"),
    Example("step_integer", ("text", "count", "day", "normal")),
    with_arguments("step_num2factor", ("count",), levels=["one", "two", "three"]),
    Example("step_string2factor", NOMINAL),
    Example("step_lencode_glm", NOMINAL),
]
