"""`autoplot`, and the errors for a verb that is given the wrong kind of object."""

from functools import singledispatch
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

from tidyimb.core.errors import ArgumentError, NotFittedError
from tidyimb.verbs.habits import HintsAtMethods
from tidyimb.verbs.signatures import with_parameters_of

if TYPE_CHECKING:
    from plotnine import ggplot


def _plot_options(
    x: object,
    type: str | None = None,
    *,
    metric: Any = None,
    rank_metric: Any = None,
    id: str | None = None,
    select_best: bool = False,
    depth: int | None = None,
    n: int | None = None,
    num_features: int | None = None,
) -> None:
    """What the plots take between them. They belong to a higher layer, and load with the first plot."""


@with_parameters_of(_plot_options, takes_more=True)
def autoplot(x: object, /, *args: Any, **kwargs: Any) -> "ggplot":
    """Draw the usual plot of a result: `autoplot(x)` is `x.autoplot()`, and also takes frames.

    Each kind of result takes only the options that name it below. To change a plot, add plotnine's parts to it with
    `+`.

    Args:
        x: A confusion matrix, tuning results, a workflow set, a comparison, a stack or a fitted tree. Or the frame that
            a function such as :func:`roc_curve`, :func:`threshold_perf`, :func:`explain` or :func:`drift` gives.
        type: The kind of plot, where there are several: for a confusion matrix "mosaic" or "heatmap", for tuning
            results "marginals", "performance" or "parameters", and for a stack "performance", "members" or "weights".
        metric: For tuning results, a workflow set or a comparison, the metric or metrics to show.
        rank_metric: For a workflow set, the metric that ranks.
        id: For a workflow set, the one workflow to show.
        select_best: For a workflow set, show only each workflow's best candidate.
        depth: For a tree, the most splits to draw above a node.
        n: For a stack's weights, the most members to show.
        num_features: For explanations and importances, the most variables to show.
        kwargs: The options of any other plot.

    Returns:
        A plotnine `ggplot`. A notebook shows it, and its `save` writes a file.

    >>> fit = ti.workflow("Survival ~ .", ti.logistic_reg()).fit(ti.datasets.haberman())
    >>> plot = ti.autoplot(ti.roc_curve(fit.augment(ti.datasets.haberman()), "Survival"))
    """
    # It registers each type's plot, so that lower layers can offer `.autoplot()`.
    import_module("tidyimb.plots")
    return plot_of(x, *args, **kwargs)


@singledispatch
def plot_of(x: object, /, *args: Any, **kwargs: Any) -> "ggplot":
    raise ArgumentError(f"autoplot() has no plot for a {type(x).__name__}.")


class Unfitted(HintsAtMethods):
    """The base of specifications. Asking one for a method of its fitted form gets a pointer."""

    if not TYPE_CHECKING:  # or type checkers would accept any attribute

        def __getattr__(self, name: str) -> Any:
            if name in ("predict", "augment", "glance", "bake", "juice") or name.startswith("extract_"):
                raise NotFittedError(_not_applicable(self, name))
            return super().__getattr__(name)


T = TypeVar("T")


def applicable(x: T, verb: str) -> T:
    """`x`, once it is known to have the method `verb`."""
    if not hasattr(x, verb):
        raise ArgumentError(_not_applicable(x, verb))
    return x


def _not_applicable(x: object, verb: str) -> str:
    earlier = next((step for step in ("fit_members", "fit", "prep") if hasattr(x, step)), None)
    hint = f" Call {earlier}() on it first." if earlier else ""
    return f"{verb}() does not apply to a {type(x).__name__}.{hint}"
