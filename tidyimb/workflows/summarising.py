"""Giving a fit the summary of its training rows. Fits in resamples and inner folds get none."""

import platform
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.checks import check_type, public
from tidyimb.core.errors import DataError, without_warnings
from tidyimb.data.case_weights import WeightColumn
from tidyimb.data.frames import pick, values_of
from tidyimb.data.levels import codes_of
from tidyimb.data.outcome import count_classes
from tidyimb.data.summaries.columns import ColumnSummary, NumberSummary, summarise_column
from tidyimb.data.summaries.sampling import sampled_rows
from tidyimb.data.summaries.scores import ScoreSummary
from tidyimb.data.summaries.training import TrainingSummary
from tidyimb.models.predictor import Predictor
from tidyimb.postprocess.adjustment import HeldOut
from tidyimb.recipes.checking import without_checks
from tidyimb.workflows.fitted import WorkflowFit
from tidyimb.workflows.frequencies import frequency_weights_in

if TYPE_CHECKING:
    from tidyimb.workflows.workflow import Workflow

Fit = TypeVar("Fit", bound=Predictor)

# With enough rows for each coefficient, these score their training rows as they score new ones.
_LINEAR_MODELS = ("logistic_reg", "multinom_reg", "linear_reg", "discrim_linear", "svm_linear")
_ROWS_PER_COLUMN, _EVENTS_PER_COLUMN = 20, 10


@public
def training_summary(fit: Predictor) -> TrainingSummary:
    """What a fit remembers of its training: its versions, counts, notes and the distribution of each predictor.

    It holds no row, and is saved with the fit. :func:`drift` compares new rows with it. See :doc:`/monitoring`.

    Args:
        fit: A fitted model, workflow or stack, loaded or not.

    >>> fit = ti.logistic_reg().fit("Survival ~ .", ti.datasets.haberman())
    >>> summary = ti.training_summary(fit)
    >>> summary.rows, summary.events
    (306, 81)
    >>> summary.tidy().select("variable", "median").rows()
    [('Age', 52.0), ('OpYear', 63.0), ('AxNodes', 1.0)]
    """
    check_type("fit", fit, Predictor, "a fitted model, workflow or stack")
    if (summary := summary_of(fit)) is None:
        raise DataError(
            "This fit has no summary of its training rows. Files in formats 1 and 2 have none, and nor has a fit "
            "from a resample or a part of another fit. Fit it again, or use the training rows themselves."
        )
    return summary


def summary_of(fit: object) -> TrainingSummary | None:
    return getattr(fit, "trained_on", None)


def with_summary(fit: Fit, summary: TrainingSummary) -> Fit:
    """A fit of someone else's class may have no place for one."""
    part: Any = fit
    return attrs.evolve(part, trained_on=summary) if hasattr(fit, "trained_on") else fit


def summarised(
    fit: Fit, workflows: Sequence["Workflow"], frame: pl.DataFrame, scores: ScoreSummary | None
) -> Fit:
    """`frame` holds the raw rows to which the `workflows` were fitted."""
    weights = workflows[0]._frequency_weights
    frequencies = None if weights is None else weights.read(frame)
    counts = []
    if fit.classes and (truth := class_codes(fit, frame)) is not None:
        counts = count_classes(truth, len(fit.classes), frequencies).astype(np.int64).tolist()
    members: Iterable[Any] = getattr(fit, "member_fits", {"": fit}).values()
    summary = TrainingSummary(
        _versions(workflows),
        frame.height if frequencies is None else int(frequencies.sum()),
        dict(zip(fit.classes, counts, strict=False)),
        fit.event,
        _summarise_predictors(pick(frame, fit.predictors), frequencies),
        next((each.workflow.related_by.time for each in members if isinstance(each, WorkflowFit)), None),
        scores,
    )
    return with_summary(fit, summary)


def own_scores(
    fit: Predictor, frame: pl.DataFrame, source: str, weights: WeightColumn | None = None
) -> ScoreSummary | None:
    """The fit's scores for a sample of these rows, by class if they have the outcome."""
    frequencies = None if weights is None else weights.read(frame)
    with without_warnings(), without_checks():
        truth = class_codes(fit, frame) if fit.classes else None
        known = np.full(frame.height, -1) if truth is None else truth
        return ScoreSummary.of(
            fit.outcome, lambda rows: fit._scores(frame[rows]).values, known, frequencies, source, is_own=True
        )


def are_training_rows(fit: Predictor, frame: pl.DataFrame) -> bool:
    """Whether these rows give the very summary that the fit has."""
    summary, weights = summary_of(fit), frequency_weights_in(fit, frame)
    if summary is None or not frame.height or not all(name in frame for name in summary.columns):
        return False
    frequencies = None if weights is None else weights.read(frame)
    if summary.rows != (frame.height if frequencies is None else frequencies.sum()):
        return False
    return _summarise_predictors(pick(frame, summary.columns), frequencies) == summary.columns


def stand_in_scores(
    fit: Predictor, truth: Ints, values: Floats, frequencies: Floats | None
) -> ScoreSummary | None:
    """From what the fits of folds, or the trees out of bag, gave before the tailor."""
    tailor = getattr(fit, "tailor", None)

    def predict(rows: Ints) -> Floats:
        adjusted: Floats = values[rows] if tailor is None else tailor._apply(values[rows])
        return adjusted

    return ScoreSummary.of(
        fit.outcome, predict, truth, frequencies, "rows held out in training", is_own=False
    )


def workflow_scores(
    fit: WorkflowFit, frame: pl.DataFrame, calibration: pl.DataFrame | None, held_out: HeldOut | None
) -> ScoreSummary | None:
    """The best scores at hand that do not flatter the model. Nothing is fitted to get them."""
    weights = fit.workflow._frequency_weights
    steps = [] if fit.recipe is None else [each.step for each in fit.recipe.steps]
    if held_out is not None and calibration is not None:
        return own_scores(fit, calibration, "calibration rows", weights)
    reads_outcome, width = any(step._may_read_outcome for step in steps), len(fit.model.input.design.columns)
    rows = frame.height if weights is None else weights.read(frame).sum()
    if fit.model.spec.name in _LINEAR_MODELS and not reads_outcome and rows >= _ROWS_PER_COLUMN * width:
        scores, shares = own_scores(fit, frame, "training rows", weights), fit.model.natural_shares
        has_few_events = shares is not None and rows * shares.min() < _EVENTS_PER_COLUMN * width
        return attrs.evolve(scores, by_class=None) if scores and has_few_events else scores
    if any(step.type == "filter" for step in steps):  # the rows that it keeps are not like new ones
        return None
    if held_out is not None:
        return stand_in_scores(fit, held_out.truth, held_out.probabilities, held_out.frequencies)
    oob = fit.model.engine_fit.out_of_bag()
    if oob is None or not fit.classes or reads_outcome or any(step.balances for step in steps):
        return None
    return stand_in_scores(fit, oob.truth.astype(np.int64), oob.values, None)


def class_codes(fit: Predictor, frame: pl.DataFrame) -> Ints | None:
    """Each row's position among the fit's classes, or -1. None if the rows have no outcome."""
    with without_warnings(), without_checks():
        truth = fit._truth(frame)
    return None if truth is None else codes_of(truth, fit.classes)


def _summarise_predictors(frame: pl.DataFrame, frequencies: Floats | None) -> dict[str, ColumnSummary]:
    sample = frame[sampled_rows(frame.height, frequencies)] if frame.width else frame
    found = {name: summarise_column(values_of(sample, name)) for name in frame.columns}
    return {
        name: column.with_limits(values_of(frame, name)) if isinstance(column, NumberSummary) else column
        for name, column in found.items()
        if column is not None
    }


def _versions(workflows: Sequence["Workflow"]) -> dict[str, str]:
    engines = (each.extract_spec_parsnip()._backend for each in workflows)
    # Every engine lists scipy, whether it uses it or not.
    libraries = {module.partition(".")[0] for engine in engines for module in engine.imports} - {"scipy"}
    names = dict.fromkeys(["tidyimb", "polars", "numpy", *sorted(libraries)])
    found = {name: getattr(sys.modules.get(name), "__version__", None) for name in names}
    return {"python": platform.python_version()} | {name: str(text) for name, text in found.items() if text}
