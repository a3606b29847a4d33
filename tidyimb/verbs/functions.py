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
    """The usual plot of a confusion matrix, a curve, a table of intervals or a run's results, as a plotnine object."""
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
