"""Function spellings of the methods that several types share: `fit(wf, train)` is `wf.fit(train)`."""

from typing import ParamSpec, Protocol, TypeVar

from tidyimb.metrics.confusion import ConfusionMatrix
from tidyimb.models.fitted import ModelFit
from tidyimb.models.predictor import Predictor
from tidyimb.recipes.fitted import FittedRecipe
from tidyimb.verbs.functions import applicable
from tidyimb.verbs.signatures import with_parameters_of
from tidyimb.workflows.workflow import Workflow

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


@with_parameters_of(Workflow.fit, takes_more=True)
def fit(spec: _Fits[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """Fit a workflow or a model: see :meth:`Workflow.fit` and :meth:`ModelSpec.fit`."""
    return applicable(spec, "fit").fit(*args, **kwargs)


@with_parameters_of(Predictor.predict, takes_more=True)
def predict(fitted: _Predicts[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """Predict new rows: see :meth:`WorkflowFit.predict`."""
    return applicable(fitted, "predict").predict(*args, **kwargs)


@with_parameters_of(Predictor.augment, takes_more=True)
def augment(fitted: _Augments[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """Put predictions beside new rows: see :meth:`WorkflowFit.augment`."""
    return applicable(fitted, "augment").augment(*args, **kwargs)


@with_parameters_of(FittedRecipe.tidy, ModelFit.tidy, takes_more=True)
def tidy(x: _Tidies[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """A fit's coefficients, a recipe's steps or a confusion matrix's cells, as a frame."""
    return applicable(x, "tidy").tidy(*args, **kwargs)


@with_parameters_of(ModelFit.glance)
def glance(fitted: _Glances[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """One row that describes a fit: see :meth:`ModelFit.glance`."""
    return applicable(fitted, "glance").glance(*args, **kwargs)


@with_parameters_of(ConfusionMatrix.summary)
def summary(x: _Summarises[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """A recipe's columns with their types and roles, or a confusion matrix's metrics."""
    return applicable(x, "summary").summary(*args, **kwargs)
