"""The usual remedies for imbalance, each as an ending for a recipe."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

import attrs

from tidyimb.core.checks import OneOf, check_type, public
from tidyimb.core.errors import ArgumentError, error_context
from tidyimb.core.random import own_stream
from tidyimb.recipes.recipe import Recipe
from tidyimb.recipes.steps.sampling.sampler import Sampler

Strategy: TypeAlias = str | Recipe | Callable[[Recipe], Recipe]
Strategies: TypeAlias = Sequence[str] | Mapping[str, Strategy] | str | None

UNTREATED = "none"
_USUAL: Mapping[str, Callable[[Recipe], Recipe]] = {
    UNTREATED: lambda recipe: recipe,
    "upsample": Recipe.step_upsample,
    "downsample": Recipe.step_downsample,
    "smote": Recipe.step_smote,
    "smote_enn": Recipe.step_smote_enn,
    "adasyn": Recipe.step_adasyn,
    "weights": Recipe.add_case_weights,
}


@public
def imbalance_strategies(
    recipe: Recipe, strategies: Strategies = None, *, seed: int | None = None
) -> dict[str, Recipe]:
    """The recipe as it is, under the name "none", and with each strategy added. This suits `workflow_set`.

    Args:
        recipe: The preprocessing, without a sampler or class weights.
        strategies: A list of some of "upsample", "downsample", "smote", "smote_enn", "adasyn" and "weights"; by default
            all. Or a mapping from names of your own to one of those, to a function that adds steps to the recipe, or to
            a whole other recipe.
        seed: Fixes the samplers. By default they draw from the stream of `set_seed`.

    Returns:
        A dict of recipes by name. :func:`compare_strategies` also runs them, and says whether any helps.

    >>> own = {"half": lambda rec: rec.step_smote(over_ratio=0.5), "balanced": "weights"}
    >>> list(ti.imbalance_strategies(ti.recipe("y ~ .").step_normalize(), own))
    ['none', 'half', 'balanced']
    """
    check_type("recipe", recipe, Recipe, "a recipe that has not been prepped")
    if recipe._weight_scheme is not None or any(isinstance(step, Sampler) for step in recipe.steps):
        raise ArgumentError(
            "The recipe already has a sampler or class weights, so nothing would be left untreated. "
            "Move them to `strategies`."
        )
    check_type(
        "strategies", strategies, (list, tuple, str, Mapping, type(None)), "a list of names or a mapping"
    )
    if not isinstance(strategies, Mapping):
        names = _USUAL if strategies is None else [strategies] if isinstance(strategies, str) else strategies
        for name in names:
            check_type("strategies", name, str, 'names, or a mapping such as {"mine": function}')
        strategies = {name: name for name in names}
    if strategies.get(UNTREATED, UNTREATED) not in (UNTREATED, recipe):
        raise ArgumentError(f"The name {UNTREATED!r} is for the recipe as it is. Give that strategy another.")
    with own_stream(seed):
        return {UNTREATED: recipe} | {
            str(name): _applied(recipe, name, each) for name, each in strategies.items()
        }


def _applied(recipe: Recipe, name: str, strategy: Strategy) -> Recipe:
    if isinstance(strategy, str):
        OneOf(*_USUAL).check("strategies", strategy)
        strategy = _USUAL[strategy]
    with error_context(f"The strategy {name!r}"):
        # Ending the chain keeps the seeds of the recipe's own steps, which every strategy must share.
        result = strategy(attrs.evolve(recipe, chain=None)) if callable(strategy) else strategy
        check_type("strategies", result, Recipe, "a recipe, or a function that returns one")
    return result
