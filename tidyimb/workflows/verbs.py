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
    """Fit a workflow or a model: `fit(wf, train)` is `wf.fit(train)`.

    The arguments below are those of :meth:`Workflow.fit`. A model takes a formula first, as in `fit(model, "y ~ .",
    train)`: see :meth:`ModelSpec.fit`.

    Args:
        spec: A workflow, a model, a stack, a tailor or a quantifier.
        data: The training rows.
        data_calibration: Other rows, for a tailor that must learn. Without them it uses out-of-fold predictions.
        group: A column whose rows stay together when the fit holds rows out, such as the patient.
        time: A column of dates or numbers. Rows that the fit holds out are then later than those it trains on.
        gap: How long an outcome takes to become known.
        kwargs: What the `fit` of another type takes, such as a model's `case_weights` and `event`.

    Returns:
        The fitted form of `spec`, which itself stays as it is.

    >>> ti.fit(ti.workflow("Survival ~ .", ti.logistic_reg()), ti.datasets.haberman()).event
    'Died'
    >>> ti.fit(ti.logistic_reg(), "Survival ~ Age", ti.datasets.haberman()).predictors
    ['Age']
    """
    return applicable(spec, "fit").fit(*args, **kwargs)


@with_parameters_of(Predictor.predict, takes_more=True)
def predict(fitted: _Predicts[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """Predict one row for each new row: `predict(fit, test)` is `fit.predict(test)`.

    Args:
        meth:`WorkflowFit.predict`: lists every type of prediction. :func:`augment` puts them beside the data.
        fitted: A fitted workflow, model, stack, tailor or quantifier.
        new_data: A frame, a dict for one row, or a list of dicts.
        type: "class" (the default) gives `.pred_class`, "prob" gives `.pred_<level>` for each class, and in regression
            "numeric" gives `.pred`.
        level: The confidence level of an interval.
        std_error: With an interval, add the linear predictor's `.std_error`.
        kwargs: What the `predict` of another type takes, such as a stack's `members`.

    >>> fit = ti.workflow("Survival ~ .", ti.logistic_reg()).fit(ti.datasets.haberman())
    >>> ti.predict(fit, ti.datasets.haberman(), type="prob").columns
    ['.pred_Died', '.pred_Survived']
    """
    return applicable(fitted, "predict").predict(*args, **kwargs)


@with_parameters_of(Predictor.augment, takes_more=True)
def augment(fitted: _Augments[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """Put predictions in front of the data, ready for metrics: `augment(fit, test)` is `fit.augment(test)`.

    Args:
        fitted: A fitted workflow, model or stack. Or the results of resampling or :func:`last_fit`, which have their
            own rows.
        new_data: For a fit, the rows to predict.
        kwargs: What the `augment` of another type takes, such as the `parameters` of tuning results.

    Returns:
        The rows with `.pred_class` and `.pred_<level>` for each class, or in regression with `.pred` and `.resid`.

    >>> fit = ti.workflow("Survival ~ .", ti.logistic_reg()).fit(ti.datasets.haberman())
    >>> ti.augment(fit, ti.datasets.haberman()).columns[:4]
    ['.pred_class', '.pred_Died', '.pred_Survived', 'Age']
    """
    return applicable(fitted, "augment").augment(*args, **kwargs)


@with_parameters_of(FittedRecipe.tidy, ModelFit.tidy, takes_more=True)
def tidy(x: _Tidies[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """Describe an object as a frame: `tidy(x)` is `x.tidy()`.

    A fit gives its coefficients, a recipe its steps, a tailor its adjustments, a stack its weights, resamples their
    rows, and a confusion matrix its cells.

    Args:
        x: The object to describe.
        number: For a recipe, the step to describe, from 1.
        id: For a recipe, the id of the step to describe.
        type: For a trained step with several tables, such as `step_pca`, the one to give.
        exponentiate: For a fit, give odds ratios.
        conf_int: For a fit, add `conf.low` and `conf.high`.
        conf_level: Their confidence level.
        conf_method: "profile" for R's profile-likelihood limits, or "wald".
        data: The training frame, for profiling a fit that was loaded.
        kwargs: What the `tidy` of another type takes, such as the `unique_ind` of resamples.

    >>> fit = ti.workflow("Survival ~ .", ti.logistic_reg()).fit(ti.datasets.haberman())
    >>> ti.tidy(fit)["term"].to_list()
    ['(Intercept)', 'Age', 'OpYear', 'AxNodes']
    """
    return applicable(x, "tidy").tidy(*args, **kwargs)


@with_parameters_of(ModelFit.glance)
def glance(fitted: _Glances[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """Describe a fit in one row: `glance(fit)` is `fit.glance()`.

    A regression gives its deviances, `logLik`, `AIC`, `BIC` and `nobs`, a forest its out-of-bag error, and a stack its
    number of members.

    Args:
        fitted: A fitted workflow, model or stack.

    >>> fit = ti.workflow("Survival ~ .", ti.logistic_reg()).fit(ti.datasets.haberman())
    >>> ti.glance(fit).select(pl.col("AIC").round(1), "nobs").row(0)
    (336.3, 306)
    """
    return applicable(fitted, "glance").glance(*args, **kwargs)


@with_parameters_of(ConfusionMatrix.summary)
def summary(x: _Summarises[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """List a recipe's columns and roles, or a confusion matrix's metrics: `summary(x)` is `x.summary()`.

    Args:
        x: A recipe, trained or not, or the result of :func:`conf_mat`.
        estimator: For a confusion matrix, how to average over more than two classes, such as "macro".
        prevalence: For a confusion matrix, the share of events that `ppv` and `npv` suppose. By default, the table's
            own.
        beta: For a confusion matrix, how many times as much recall counts as precision in `f_meas`.

    >>> ti.summary(ti.recipe("Survival ~ Age", ti.datasets.haberman())).select("variable", "role").rows()
    [('Age', 'predictor'), ('Survival', 'outcome')]
    """
    return applicable(x, "summary").summary(*args, **kwargs)
