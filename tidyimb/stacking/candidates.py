"""Reading a stack's candidates, and their held-out predictions, from the results of tuning."""

from collections.abc import Mapping
from typing import Any, Self

import attrs
import numpy as np

from tidyimb.core.errors import ArgumentError, DataError, warn
from tidyimb.core.placeholders import fill_placeholders
from tidyimb.core.text import format_list, pluralize
from tidyimb.data.case_weights import WeightColumn
from tidyimb.data.frames import pick
from tidyimb.data.outcome import Classes, Outcome
from tidyimb.data.predictions import PRED, probability_column
from tidyimb.data.relations import RelatedBy
from tidyimb.splits.raw import RawRows
from tidyimb.splits.resamples import Resamples
from tidyimb.stacking.blend import BlendRows
from tidyimb.stacking.fitted import CandidateLabel
from tidyimb.stacking.held_out import Predicted, check_same_truth, rows_to_blend, truth_as_numbers
from tidyimb.tuning.execution.parameters import CONFIG
from tidyimb.tuning.execution.table import TrialTable
from tidyimb.tuning.results.tune_results import TuneResults
from tidyimb.tuning.search.last_fit import LastFit
from tidyimb.workflows.workflow import Workflow


@attrs.frozen
class Candidate:
    label: CandidateLabel
    workflow: Workflow

    @classmethod
    def of(cls, name: str, source: str, workflow: Workflow, values: Mapping[str, Any]) -> Self:
        model = workflow.extract_spec_parsnip().name
        workflow.extract_preprocessor()  # raises if there is none
        return cls(CandidateLabel(name, source, model, dict(values)), workflow._without_rows())


@attrs.frozen(eq=False)
class SharedResults:
    """What the candidates predicted for the assessment rows of the resamples that they share."""

    resamples: Resamples
    outcome: Outcome
    weights: WeightColumn | None
    related_by: RelatedBy
    predicted: Mapping[str, Predicted]

    def joined(self, other: "SharedResults") -> "SharedResults":
        if not other.resamples.data.equals(self.resamples.data):
            raise DataError("These candidates were resampled on other rows than those already in the stack.")
        if not _are_same(self.resamples, other.resamples):
            raise DataError(
                "These candidates used other resamples than those already in the stack. Make the resamples once, "
                "and pass them to every run."
            )
        check_same_outcome(other.outcome, self.outcome)
        check_same_weights(other.weights, self.weights)
        check_same_truth(predicted := {**self.predicted, **other.predicted})
        return attrs.evolve(self, related_by=self.related_by.or_else(other.related_by), predicted=predicted)

    def rows_to_blend(self) -> BlendRows:
        rows = RawRows(self.resamples.data).related(self.related_by)
        frequencies = None if self.weights is None else self.weights.read(rows.frame)
        return rows_to_blend(self.predicted, self.outcome, rows, frequencies)


def check_same_outcome(new: Outcome, known: Outcome) -> None:
    if new != known:
        raise DataError(f"This predicts {_describe(new)}, but the stack predicts {_describe(known)}.")


def check_same_weights(new: WeightColumn | None, known: WeightColumn | None) -> None:
    if new != known:
        raise DataError(
            f"Every candidate must count the rows alike, but this has {new or 'no frequency weights'} and the "
            f"stack has {known or 'none'}."
        )


def _describe(outcome: Outcome) -> str:
    if not isinstance(outcome, Classes):
        return f"the amount {outcome.name!r}"
    event = f"the event {outcome.event!r}" if outcome.has_event else "no event"
    return f"{outcome.name!r} with {event} among {format_list(outcome.levels)}"


def _are_same(one: Resamples, other: Resamples) -> bool:
    return one is other or (
        one.equals(other)
        and all(np.array_equal(a.analysis_rows, b.analysis_rows) for a, b in zip(one, other, strict=True))
    )


def read_results(results: TuneResults, source: str) -> tuple[list[Candidate], SharedResults]:
    """The candidates that have been fitted to every resample. There may be none."""
    table, study = results._table, results._table.study
    if isinstance(results, LastFit):
        raise ArgumentError(
            "A last fit's predictions are for the test rows, which a blend must not learn from."
        )
    if not isinstance(workflow := results.extract_workflow(), Workflow):
        raise ArgumentError(f"A candidate must be a workflow, not a {type(workflow).__name__}.")
    if not study.scoring.control.save_pred:
        raise ArgumentError("These results have no predictions. Run with control=control_stack_grid().")
    _check_held_out(table)
    candidates, predicted, failed = [], {}, 0
    for position, row in enumerate(study.grid.iter_rows(named=True)):
        statuses = {table.trials[fold][position].status for fold in table.held_out_resamples}
        failed += "failed" in statuses  # to lose a race, or to run out of time, is no failure
        if statuses == {"done"}:
            name = f"{source}_{row[CONFIG]}" if study.space else source
            values = {id: row[id] for id in study.space}
            candidates.append(Candidate.of(name, source, fill_placeholders(workflow, values), values))
            predicted[name] = _mean_predictions(table, position)
    if failed:
        warn(
            f"The stack leaves out {pluralize(failed, 'candidate')} of {source!r} that failed on a resample."
        )
    weights, outcome = workflow._frequency_weights, study.scoring.outcome
    return candidates, SharedResults(table.resamples, outcome, weights, results._related_by, predicted)


def _check_held_out(table: TrialTable) -> None:
    for fold in table.held_out_resamples:
        split = table.resamples[fold]
        if np.isin(split.assessment_rows, split.analysis_rows).any():
            raise DataError(
                f"Resample {fold + 1} assesses rows that it was fitted to, which would favour the candidates that "
                "overfit. Use resamples that hold rows out, such as vfold_cv()."
            )


def _mean_predictions(table: TrialTable, position: int) -> Predicted:
    """A row that several resamples assess gets their mean."""
    outcome = table.study.scoring.outcome
    columns = list(map(probability_column, outcome.levels)) if isinstance(outcome, Classes) else [PRED]
    height = table.resamples.data.height
    truth = np.full(height, np.nan)
    sums, counts = np.zeros((height, len(columns)), order="F"), np.zeros(height)
    for fold in table.held_out_resamples:
        score, rows = table.trials[fold][position].score, table.resamples[fold].assessment_rows
        assert score is not None
        assert score.predictions is not None
        values = pick(score.predictions, columns).to_numpy()
        truth[rows] = truth_as_numbers(score.predictions.get_column(outcome.name), outcome)
        scored = ~np.isnan(values[:, 0])
        sums[rows[scored]] += values[scored]
        counts[rows[scored]] += 1
    means = sums / np.where(counts, counts, np.nan)[:, None]
    return Predicted(truth, means if isinstance(outcome, Classes) else means[:, 0])
