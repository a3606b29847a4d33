"""A quantifier before fitting."""

import datetime as dt
from typing import Literal

import attrs

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import OPEN_PROPORTION, Number, OneOf, check_type, public, public_methods
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.placeholders import refuse_placeholders
from tidyimb.core.random import SEED
from tidyimb.core.text import indented
from tidyimb.data.frames import AnyFrame, as_frame
from tidyimb.data.outcome import Classes, Outcome
from tidyimb.postprocess import calibration as curves
from tidyimb.postprocess.adjustment import HeldOut
from tidyimb.postprocess.tailor import tailor
from tidyimb.postprocess.threshold import ThresholdAdjustment
from tidyimb.quantify.adjusted import AbovePrior, AdjustedCount, OwnThreshold, Probabilities
from tidyimb.quantify.correction import (
    adjusted_rows,
    assumed_shares,
    learn_correction,
    sets_probabilities,
    warn_if_biased,
)
from tidyimb.quantify.counting import CountOfClasses, SumOfProbabilities
from tidyimb.quantify.estimate import PrevalenceEstimator
from tidyimb.quantify.fitted import METHODS, QuantifierFit, headline
from tidyimb.quantify.likelihood import MaximumLikelihood
from tidyimb.quantify.refit_gap import RefitGap
from tidyimb.quantify.untailored import Quantifiable, StatedRelations, Untailored, UntailoredWorkflow
from tidyimb.verbs.functions import Unfitted
from tidyimb.workflows.tailored import Tailored
from tidyimb.workflows.workflow import Workflow

Method = Literal["cc", "pcc", "acc", "pacc", "emq"]

MAX_CLASSES = 200  # the rates have a covariance matrix for each class


@public_methods
@attrs.frozen(repr=False)
class Quantifier(Unfitted):
    """A workflow or a stack, and a way to turn its predictions into a count for each class.

    :func:`quantifier` makes one, and describes its attributes.

    >>> ti.quantifier(ti.workflow("Class ~ .", ti.logistic_reg()), "emq").method
    'emq'
    """

    workflow: Workflow | Quantifiable
    method: Method = attrs.field(validator=OneOf(*METHODS))
    level: float = attrs.field(validator=OPEN_PROPORTION)
    calibration: curves.Method | None = attrs.field(validator=OneOf("logistic", "isotonic", "beta", None))
    folds: int | None = attrs.field(validator=Number(at_least=2, at_most=100, whole=True, optional=True))
    seed: int | None = attrs.field(validator=SEED)

    def fit(
        self,
        data: AnyFrame,
        data_calibration: "AnyFrame | None" = None,
        *,
        group: str | None = None,
        time: str | None = None,
        gap: float | dt.timedelta | None = None,
    ) -> QuantifierFit:
        """Fit the workflow, and learn how it errs on rows that it has not seen.

        The workflow's own tailor learns from the same predictions.

        Args:
            data: The training rows, with the outcome.
            data_calibration: Other labelled rows, from which to learn the errors. By default each fold of `data` is
                held out in turn.
            group: The column of units, such as patients, whose rows stay in one fold.
            time: The column of times. Each fold is then predicted from earlier rows.
            gap: The time to leave between those earlier rows and the fold, as in :meth:`Workflow.fit`.

        Returns:
            A :class:`QuantifierFit`, whose `predict` counts the classes in new rows.

        >>> data = ti.datasets.two_class_dat()
        >>> spec = ti.quantifier(ti.workflow("Class ~ .", ti.logistic_reg()))
        >>> fit = spec.fit(data.head(400), data.slice(400, 200))
        >>> fit.predict(data.tail(191)).columns
        ['.class', '.prevalence', '.count', '.lower', '.upper']
        """
        refuse_placeholders(self)
        frame, stated = as_frame(data), StatedRelations(group, time, gap)
        held = None if data_calibration is None else as_frame(data_calibration, "data_calibration")
        own = self.workflow.postprocessor
        settings = own or tailor()
        if isinstance(self.workflow, Workflow):
            untailored: Untailored = UntailoredWorkflow.of(self.workflow, frame, stated)
        else:
            untailored = self.workflow._fit_untailored(frame, stated)
        classes = settings._check_outcome(_check_outcome(untailored.fit.outcome))

        folds, seed = int(self.folds or settings.folds), settings.seed if self.seed is None else self.seed
        refit_gap = RefitGap(untailored.fit, classes)
        on_fold = None if self.method in ("cc", "pcc") else refit_gap.record
        inputs = untailored.tailor_inputs(held, folds, seed, on_fold)
        rows, fit = inputs.rows(), untailored.fit if own is None else untailored.with_tailor(own, inputs)

        if self.method in ("cc", "acc") and not fit._follows_threshold:
            raise ArgumentError(
                f"The method {self.method!r} counts rows at one threshold, which this tailor does not have. "
                'Remove its costs, budget or class thresholds, or use "emq".'
            )
        correction, predicted = None, adjusted_rows(rows, fit.tailor)
        if self.calibration is not None and not sets_probabilities(own):
            shares = assumed_shares(inputs, fit.tailor) if inputs.trained_shares is not None else None
            after_tailor = attrs.evolve(inputs, held_out=predicted, trained_shares=shares)
            correction = learn_correction(after_tailor, self.calibration)
        last = correction or fit.tailor
        corrected = adjusted_rows(predicted, correction)
        if correction is None and self.method in ("pcc", "emq"):
            warn_if_biased(corrected, own)
        refit_gap = refit_gap.after(fit.tailor, correction)
        estimator = self._learn(fit, predicted, corrected, assumed_shares(inputs, last), refit_gap)
        return QuantifierFit(
            self.method, self.level, fit, classes, correction, estimator, str(rows.describe())
        )

    def _learn(
        self, fit: Tailored, own: HeldOut, corrected: HeldOut, prior: Floats, refit_gap: RefitGap
    ) -> PrevalenceEstimator:
        event, post = own.classes.event_index, self.workflow.postprocessor
        match self.method:
            case "cc":
                return CountOfClasses(own.classes, fit.threshold, SumOfProbabilities.of(corrected))
            case "pcc":
                return SumOfProbabilities.of(corrected)
            case "acc" if post and any(isinstance(each, ThresholdAdjustment) for each in post.adjustments):
                assert fit.threshold is not None
                return AdjustedCount.of(OwnThreshold(event, fit.threshold), own, corrected, refit_gap)
            case "acc":
                return AdjustedCount.of(AbovePrior(event, prior.tolist()), own, corrected, refit_gap)
            case "pacc":
                return AdjustedCount.of(Probabilities(), own, corrected, refit_gap)
            case "emq":
                return MaximumLikelihood.of(corrected, prior, refit_gap)

    def __repr__(self) -> str:
        is_own = sets_probabilities(self.workflow.postprocessor)
        calibration = "left to the workflow's tailor" if is_own else self.calibration or "none"
        lines = [f"Calibration: {calibration}", self.workflow]
        return "\n".join([f"Quantifier: {headline(self.method, self.level)}", *map(indented, lines)])


def _check_outcome(outcome: Outcome) -> Classes:
    if not isinstance(outcome, Classes):
        raise ArgumentError(
            f"A quantifier counts classes, but {outcome.name!r} is an amount. Use a classifier."
        )
    if len(outcome.levels) > MAX_CLASSES:
        raise DataError(
            f"{outcome.name!r} has {len(outcome.levels):,} classes, and a quantifier's limit is {MAX_CLASSES}. "
            "Merge the rare ones."
        )
    return outcome


@public
def quantifier(
    workflow: Workflow | Quantifiable,
    method: Method = "pcc",
    *,
    level: float = 0.95,
    calibration: curves.Method | None = "logistic",
    folds: int | None = None,
    seed: int | None = None,
) -> Quantifier:
    """Estimate how many rows of unlabelled data are in each class, with confidence limits.

    Use it when you need the total and not each row's class. Counting a classifier's predictions gives the wrong
    total, most of all for a rare class. These are the methods:

    - "cc" counts the classes that the workflow predicts. It is biased, and is here for comparison.
    - "pcc" adds up the probabilities.
    - "acc" corrects a count of predictions by the held-out true and false positive rates. Unless the workflow's
      tailor sets a threshold, it flags a row whose probability reaches the event's share.
    - "pacc" corrects the sum of the probabilities in the same way.
    - "emq" finds the shares under which the new rows are likeliest.

    "cc" and "pcc" assume that the prevalence has not shifted, and so do their limits. The others allow a shift, and
    assume that the rows of each class look as they did. They refuse a model that does no better than chance.

    Args:
        workflow: A workflow that has not been fitted. It may also be a stack, from `blend_predictions`, which is
            then made anew in each fold.
        method: "cc", "pcc", "acc", "pacc" or "emq".
        level: The confidence level of the limits.
        calibration: "logistic", "isotonic", "beta" or None: how the probabilities are first calibrated, which undoes
            samplers and weights. It is left out if the workflow's tailor calibrates them or names a prevalence.
        folds: The number of folds for the held-out predictions. By default the tailor's, or five.
        seed: Fixes the folds. By default the tailor's, or else it comes from the stream of `set_seed`.

    Returns:
        A :class:`Quantifier`, to `fit` to labelled rows.

    References:
        Forman (2008), "Quantifying counts and costs via classification". Saerens, Latinne and Decaestecker (2002),
        "Adjusting the outputs of a classifier to new a priori probabilities: a simple procedure".

    >>> wf = ti.workflow(ti.recipe("class ~ .").step_smote(), ti.logistic_reg())
    >>> fit = ti.quantifier(wf, "emq").fit(ti.simulate_imbalanced(2000, prevalence=0.05, noise=0.3))
    >>> found = fit.predict(ti.simulate_imbalanced(2000, prevalence=0.2, noise=0.3))
    >>> found.select(".class", pl.col(".prevalence").round(1)).rows()
    [('event', 0.2), ('other', 0.8)]
    """
    check_type(
        "workflow",
        workflow,
        (Workflow, Quantifiable),
        "a workflow() or a blended stack that has not been fitted",
    )
    spec = Quantifier(workflow, method, level, calibration, folds, seed)
    refuse_placeholders(attrs.evolve(spec, workflow=Workflow()))  # only the workflow can be finalized later
    return spec
