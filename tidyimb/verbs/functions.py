"""Function spellings of the methods that several types share: `fit(wf, train)` is `wf.fit(train)`."""

from functools import singledispatch
from importlib import import_module
from typing import TYPE_CHECKING, Any, ParamSpec, Protocol, TypeVar

from tidyimb.core.errors import ArgumentError, NotFittedError

if TYPE_CHECKING:
    from plotnine import ggplot

P = ParamSpec("P")
R = TypeVar("R", covariant=True)


class _Fits(Protocol[P, R]):
    def fit(self, *args: P.args, **kwargs: P.kwargs) -> R: ...


class _Predicts(Protocol[P, R]):
    def predict(self, *args: P.args, **kwargs: P.kwargs) -> R: ...


class _Augments(Protocol[P, R]):
    def augment(self, *args: P.args, **kwargs: P.kwargs) -> R: ...


class _Tidies(Protocol[P, R]):
    def tidy(self, *args: P.args, **kwargs: P.kwargs) -> R: ...


class _Glances(Protocol[P, R]):
    def glance(self, *args: P.args, **kwargs: P.kwargs) -> R: ...


class _Summarises(Protocol[P, R]):
    def summary(self, *args: P.args, **kwargs: P.kwargs) -> R: ...


def fit(spec: _Fits[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """Fit a workflow or a model: see :meth:`Workflow.fit` and :meth:`ModelSpec.fit`."""
    return applicable(spec, "fit").fit(*args, **kwargs)


def predict(fitted: _Predicts[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """Predict new rows: see :meth:`WorkflowFit.predict`."""
    return applicable(fitted, "predict").predict(*args, **kwargs)


def augment(fitted: _Augments[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """Put predictions beside new rows: see :meth:`WorkflowFit.augment`."""
    return applicable(fitted, "augment").augment(*args, **kwargs)


def tidy(x: _Tidies[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """A fit's coefficients, a recipe's steps or a confusion matrix's cells, as a frame."""
    return applicable(x, "tidy").tidy(*args, **kwargs)


def glance(fitted: _Glances[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """One row that describes a fit: see :meth:`ModelFit.glance`."""
    return applicable(fitted, "glance").glance(*args, **kwargs)


def summary(x: _Summarises[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """A recipe's columns with their types and roles, or a confusion matrix's metrics."""
    return applicable(x, "summary").summary(*args, **kwargs)


def autoplot(x: object, /, *args: Any, **kwargs: Any) -> "ggplot":
    """The usual plot of a confusion matrix, a curve, a table of intervals or a run's results, as a plotnine object."""
    # It registers each type's plot, so that lower layers can offer `.autoplot()`.
    import_module("tidyimb.plots")
    return plot_of(x, *args, **kwargs)


@singledispatch
def plot_of(x: object, /, *args: Any, **kwargs: Any) -> "ggplot":
    raise ArgumentError(f"autoplot() has no plot for a {type(x).__name__}.")


class Unfitted:
    """The base of specifications. Asking one for a method of its fitted form gets a pointer."""

    if not TYPE_CHECKING:  # or type checkers would accept any attribute

        def __getattr__(self, name: str) -> Any:
            if name in ("predict", "augment", "glance", "bake", "juice") or name.startswith("extract_"):
                raise NotFittedError(_not_applicable(self, name))
            return object.__getattribute__(self, name)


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
