from sklearn.preprocessing import PolynomialFeatures

from tests.recipes.examples import NOMINAL, NUMERIC, Example


def mutated(recipe, names):
    return recipe.step_mutate(ratio=f'"{names[0]}" / "{names[1]}"') if names else recipe.step_mutate()


EXAMPLES = [
    Example("step_rm", NOMINAL),
    Example("step_select", NUMERIC + NOMINAL),
    Example("step_zv", NUMERIC + NOMINAL),
    Example("step_nzv", NUMERIC + NOMINAL, lambda recipe, names: recipe.step_nzv(list(names), freq_cut=1.2)),
    Example("step_corr", NUMERIC, lambda recipe, names: recipe.step_corr(list(names), threshold=0.01)),
    Example("step_lincomb", NUMERIC, takes_nulls=False),
    Example("step_predictor_best", NUMERIC + NOMINAL),
    Example("step_date", ("day",)),
    Example("step_time", ("moment",)),
    Example(
        "step_holiday",
        ("day",),
        lambda recipe, names: recipe.step_holiday(
            list(names), holidays=["Easter", "USMemorialDay", {"sale": ["2020-05-14", "2022-04-30"]}]
        ),
    ),
    Example("step_naomit", NUMERIC + NOMINAL),
    Example("step_filter", NUMERIC, lambda recipe, names: recipe.step_filter(*(f'"{n}" > 0' for n in names))),
    Example("step_mutate", NUMERIC, mutated),
    Example(
        "step_sklearn",
        NUMERIC,
        lambda recipe, names: recipe.step_sklearn(PolynomialFeatures(), list(names)),
        takes_nulls=False,
    ),
]
