"""`drift`: which predictors, and whether the score, have changed since training."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import OPEN_PROPORTION, Number, check_type, public
from tidyimb.core.errors import ArgumentError, DataError, error_context, without_warnings
from tidyimb.core.saved import is_built_in
from tidyimb.core.text import pluralize
from tidyimb.data.frames import AnyFrame, as_frame, require_columns, values_of, with_columns
from tidyimb.data.outcome import Classes
from tidyimb.data.records import Records, from_records
from tidyimb.data.schema import with_trained_types
from tidyimb.data.summaries.columns import MIN_ROWS, ColumnSummary, LevelSummary, summarise_column
from tidyimb.data.summaries.sampling import sampled_rows
from tidyimb.data.summaries.scores import ScoreSummary, score_of
from tidyimb.models.predictor import Predictor
from tidyimb.monitoring.prevalence import estimate_prevalence, unless_refuted
from tidyimb.monitoring.shares import Share, Shares, shares_of
from tidyimb.monitoring.significance import strongest_change
from tidyimb.recipes.checking import without_checks
from tidyimb.workflows.frequencies import as_cases
from tidyimb.workflows.summarising import are_training_rows, own_scores, summary_of, training_summary

Finding: TypeAlias = Shares | str  # text says why nothing could be compared

SCORE, PREVALENCE = ".score", ".prevalence"
_MAX_SCORED = 100_000
_SCHEMA = pl.Schema(
    {"variable": pl.String, "statistic": pl.Float64, "p.value": pl.Float64, "drifted": pl.Boolean}
    | {"change": pl.String}
    | dict.fromkeys(("reference", "new", "conf.low", "conf.high"), pl.Float64)
)
_NO_SCORES = "not compared: pass held-out rows, as drift(test, new, fit=fit) or save(held_out=test)"


@public
def drift(
    reference: "AnyFrame | Predictor",
    new: "AnyFrame | Records",
    *,
    fit: Predictor | None = None,
    alpha: float = 0.05,
    min_effect: float = 0.15,
) -> pl.DataFrame:
    """Find the predictors, and the score, whose distribution in new rows is not that of a reference.

    Each variable is reduced to shares of rows: those that are missing, below each of about 25 cuts, at each level, and
    at a rare or new level. Fisher's exact test compares each. Rows are taken to be independent. Dates that are simply
    later do not count as drift. `autoplot` draws the result, and :doc:`/monitoring` has the details.

    Args:
        reference: A fit, loaded or not, whose :func:`training_summary` is used; or a frame.
        new: The new rows, which need no outcome: a frame, or with a fit also dicts, as `predict` takes them.
            The fit's frequency weights count, if their column is there.
        fit: With a frame as the reference, a fit whose predictors and scores are compared. The frame should then
            hold rows that it has not seen, such as the test set.
        alpha: At most this chance that anything in the whole table is flagged, if nothing has changed.
        min_effect: The smallest `statistic` to flag, however many rows there are. The default is a move from 50% to
            57.5%, or from 5% to 8.8%, or a shift of a fifth of a standard deviation.

    Returns:
        A row for each `variable`, and with a fit for ".score". `change` names the share that moved most, from
        `reference` to `new`. `statistic` is the size of that move as Cohen's h, `p.value` is adjusted for the whole
        table, and `drifted` is null where nothing could be compared. For a classifier, the last row is ".prevalence",
        with the event's estimated share in `new`, and its 95% limits in `conf.low` and `conf.high`.

    >>> data = ti.datasets.two_class_dat()
    >>> fit = ti.logistic_reg().fit("Class ~ .", data.head(400), event="Class2")
    >>> later = data.tail(391).with_columns(pl.col("B") + 0.5)
    >>> ti.drift(fit, later).select("variable", "drifted").rows()
    [('A', False), ('B', True), ('.score', True), ('.prevalence', None)]
    """
    OPEN_PROPORTION.check("alpha", alpha)
    Number(at_least=0).check("min_effect", min_effect)
    check_type("fit", fit, (Predictor, type(None)), "a fitted model, workflow or stack")
    if isinstance(reference, Predictor):
        if fit is not None:
            raise ArgumentError(
                "The reference is a fit already. Leave `fit` out, or pass a frame as the reference."
            )
        fit, summary = reference, training_summary(reference)
        rows, scores, share = summary.rows, summary.scores, summary.prevalence
        columns = {name: summary.columns.get(name) for name in fit.predictors}
    else:
        if is_built_in(type(reference)) and not hasattr(reference, "training"):
            raise ArgumentError(f"`reference` must be a fit or a frame, not a {type(reference).__name__}.")
        frame = _read(reference, "reference", fit)
        with error_context("reference"):
            columns = {
                name: summarise_column(values_of(frame, name))
                for name in (fit.predictors if fit else frame.columns)
            }
            scores = None if fit is None else _reference_scores(fit, frame)
        rows, share = frame.height, None if scores is None else scores.prevalence
    if rows <= 2 * MIN_ROWS:
        raise DataError(f"The reference has {pluralize(rows, 'row')}, and needs over {2 * MIN_ROWS}.")
    if fit is not None and isinstance(new, Mapping | list | tuple):
        new = from_records(new, fit._input_types)
    frame = _read(new, "new", fit)
    if not frame.height:
        raise DataError("`new` has no rows.")
    if fit is not None or not any(name in frame for name in columns):
        require_columns(frame.columns, columns)

    findings = _compare_columns(columns, frame, getattr(summary_of(fit), "time", None))
    last: list[Mapping[str, object]] = []
    if fit is not None:
        score, prevalence = _judge_scores(fit, scores, frame)
        findings.append((SCORE, score))
        last = [{"variable": PREVALENCE, "reference": share, **prevalence}] if fit.classes else []
    tested = sum(isinstance(found, Shares) for _, found in findings)
    table = [
        {"variable": name}
        | (
            {"change": found}
            if isinstance(found, str)
            else strongest_change(found, tested, alpha, min_effect)
        )
        for name, found in findings
    ]
    if fit is not None and len(fit.classes) == 2:
        summarised = min((each.rows for each in columns.values() if each is not None), default=rows)
        last = [unless_refuted(last[0], table[:-1], (summarised, frame.height))]
    return pl.DataFrame([*table, *last], _SCHEMA)


def _read(data: object, argument: str, fit: Predictor | None) -> pl.DataFrame:
    """The fit's summary counts frequency weights as repeated rows, so what is compared with it must too."""
    frame = as_frame(data, argument, copy=False)
    return frame if fit is None else as_cases(fit, frame)


def _reference_scores(fit: Predictor, frame: pl.DataFrame) -> ScoreSummary | None:
    if are_training_rows(fit, frame):  # whose own scores may flatter the model
        return training_summary(fit).scores
    return own_scores(fit, frame, "reference rows")


def _compare_columns(
    columns: Mapping[str, ColumnSummary | None], frame: pl.DataFrame, time: str | None
) -> list[tuple[str, Finding]]:
    known = {name: column for name, column in columns.items() if column is not None and name in frame}
    labels = {
        name: list(each.counts)
        for name, each in known.items()
        if isinstance(each, LevelSummary) and each.counts
    }
    frame = with_columns(
        frame, (_at_precision(values_of(frame, name), known[name].dtype).alias(name) for name in known)
    )
    frame = with_trained_types(frame, {name: column.dtype for name, column in known.items()}, labels)
    return [
        (name, shares_of(known[name], values_of(frame, name), is_time=name == time))
        if name in known
        else (
            name,
            f"not compared: {'its type has no order or levels' if name in frame else 'the new rows lack it'}",
        )
        for name in columns
    ]


def _at_precision(values: pl.Series, dtype: pl.DataType) -> pl.Series:
    """So that a 0.1 which many rows share is the same number in single and double precision."""
    if values.dtype == dtype or not (values.dtype.is_float() and dtype.is_float()):
        return values
    return values.cast(pl.String).cast(dtype) if dtype == pl.Float64 else values.cast(dtype)


def _judge_scores(
    fit: Predictor, reference: ScoreSummary | None, frame: pl.DataFrame
) -> tuple[Finding, Mapping[str, object]]:
    """What became of the score, and the row of the prevalence."""
    unknown = {"change": "no estimate: the scores were not compared"}
    if reference is None:
        return _NO_SCORES, unknown
    try:
        with without_warnings(), without_checks():  # rows that fail a check are those most worth a look
            values = fit._scores(frame[sampled_rows(frame.height, most=_MAX_SCORED)]).values
    except DataError as error:
        return f"not compared: {error}", unknown
    if not len(values := values[np.isfinite(score_of(fit.outcome, values))]):
        return "not compared: no new row could be scored", unknown
    found = _compare_scores(fit, reference, values)
    if not isinstance(fit.outcome, Classes):
        return found, unknown
    return found, estimate_prevalence(fit.outcome, reference.by_class, values)


def _compare_scores(fit: Predictor, reference: ScoreSummary, values: Floats) -> Shares:
    scores, shares = score_of(fit.outcome, values), []
    if reference.distribution is not None:
        shares = shares_of(reference.distribution, pl.Series(scores)).shares[1:]  # none is missing
    if reference.mean is not None:
        # Probabilities vary less than a share of their size, which leaves room for the folds' fits to differ.
        expected, total = reference.mean * reference.rows, float(scores.sum(dtype=np.float64))
        shares.append(Share("mean probability", expected, reference.rows, total, len(scores)))
    return Shares(shares)
